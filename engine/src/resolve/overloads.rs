//! Which of a function's overloads takes the arguments of a call.

use kenning_index_format::NodeKind;
use smallvec::SmallVec;

use super::calls::Site;
use super::{Callee, Def, Eval, Fit, Overloading, Value, ValueId, Values};
use crate::facts::{Expr, Name, Parameter, Takes};

/// More than the fit of any list of arguments can make up for.
const EXTENSION_HANDICAP: i32 = 1 << 20;

/// How well a function takes the arguments of a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    WrongCount,
    WrongType,
    Unlikely,
    Fits,
}

/// For each argument, the parameter that takes it.
pub(super) struct Placement<'w> {
    pub parameters: SmallVec<[Option<&'w Parameter>; 4]>,
    is_valid: bool,
    /// Defaults used and arguments gathered, each of which makes an overload a worse match.
    slack: i32,
}

impl<'w> Eval<'w> {
    /// The overloads that fit the arguments best; of those with the same parameters, the first.
    pub(super) fn choose(&mut self, overloads: &[Callee], site: Site<'w>) -> SmallVec<[Callee; 1]> {
        if let [only] = overloads {
            return SmallVec::from_elem(only.clone(), 1);
        }
        let mut by_count = overloads.iter().filter(|callee| self.accepts(callee, site));
        if let (Some(only), None) = (by_count.next(), by_count.next()) {
            return SmallVec::from_elem(only.clone(), 1);
        }
        let mut scores: Vec<(Match, i32)> = overloads.iter().map(|callee| self.score(callee, site)).collect();
        if self.semantics(site.file).nearer_overloads_hide {
            self.hide_inherited(overloads, site, &mut scores);
        }
        let top = scores.iter().copied().max();
        let mut best = SmallVec::new();
        let mut seen: Vec<Values> = Vec::new();
        for (callee, _) in overloads.iter().zip(scores).filter(|&(_, score)| Some(score) == top) {
            let erased = self.erased_parameters(callee);
            if !seen.contains(&erased) {
                seen.push(erased);
                best.push(callee.clone());
            }
            if self.semantics(callee.file).overloading == Overloading::None {
                break;
            }
        }
        best
    }

    /// Rules out the overloads of the classes above the nearest one that certainly takes the arguments.
    fn hide_inherited(&mut self, overloads: &[Callee], site: Site<'w>, scores: &mut [(Match, i32)]) {
        let fitting: SmallVec<[usize; 4]> = (0..overloads.len()).filter(|&at| scores[at].0 == Match::Fits).collect();
        let owners: SmallVec<[Option<Def>; 8]> = overloads.iter().map(|callee| self.owner_of(callee)).collect();
        if fitting.iter().all(|&at| owners[at] == owners[fitting[0]]) {
            return;
        }
        let mut depths = Vec::new();
        for &at in &fitting {
            // An override counts as the method of the class that first declared it.
            let erased = self.erased_parameters(&overloads[at]);
            let first = fitting.iter().copied().rfind(|&other| {
                owners[other].is_some_and(|owner| self.symbol(owner).kind == NodeKind::Class)
                    && self.erased_parameters(&overloads[other]) == erased
            });
            depths.push((at, owners.iter().position(|&owner| owner == owners[first.unwrap_or(at)])));
        }
        let is_certain = |&&(at, _): &&(usize, _)| {
            let placement = self.place(&overloads[at], site);
            self.fits(&overloads[at], site, &placement).into_iter().all(|fit| fit > Fit::MAYBE)
        };
        let Some(nearest) = depths.iter().filter(is_certain).map(|&(_, depth)| depth).min() else { return };
        depths.into_iter().filter(|&(_, depth)| depth > nearest).for_each(|(at, _)| scores[at].0 = Match::Unlikely);
    }

    fn owner_of(&mut self, callee: &Callee) -> Option<Def> {
        let def = self.function_def(callee)?;
        Some(Def { symbol: self.symbol(def).parent?, ..def })
    }

    /// How each argument fits the parameter that takes it.
    fn fits(&mut self, callee: &Callee, site: Site<'w>, placement: &Placement) -> SmallVec<[Fit; 4]> {
        let fit = |(&argument, parameter): (_, &Option<&Parameter>)| {
            let wanted = parameter.map_or(ValueId::UNKNOWN, |parameter| self.parameter_value(callee, parameter));
            let given = self.value(site.file, argument);
            self.fit(given, wanted)
        };
        site.args.iter().zip(&placement.parameters).map(fit).collect()
    }

    /// The overload that a function passed by name means, given the function type that is `wanted`.
    pub(super) fn passed_overload(&mut self, overloads: &[Callee], wanted: &Callee) -> Option<Def> {
        let given: Values = self.parameters(wanted).iter().map(|one| self.parameter_value(wanted, one)).collect();
        let mut scores = Vec::new();
        for callee in overloads {
            let parameters = self.parameters(callee);
            // A method that is taken from its class gets its object as the first argument.
            let most = usize::from(callee.receiver.is_none());
            let Some(skipped) = given.len().checked_sub(parameters.len()).filter(|&extra| extra <= most) else {
                continue;
            };
            let (mut worst, mut total) = (Fit::EXACT, 0);
            for (&value, parameter) in given[skipped..].iter().zip(parameters) {
                let taken = self.parameter_value(callee, parameter);
                let fit = self.fit(value, taken);
                (worst, total) = (worst.min(fit), total + u32::from(fit.0));
            }
            if worst > Fit::UNLIKELY {
                scores.push((total, self.erased_parameters(callee), self.definition(callee, overloads)));
            }
        }
        scores.sort_by_key(|&(total, ..)| std::cmp::Reverse(total));
        let (top, erased, def) = scores.first()?;
        def.filter(|_| scores.iter().all(|(total, other, _)| total < top || other == erased))
    }

    /// Whether the count and then the types allow the call, and how well.
    fn score(&mut self, callee: &Callee, site: Site<'w>) -> (Match, i32) {
        let placement = self.place(callee, site);
        if !placement.is_valid {
            return (Match::WrongCount, 0);
        }
        let (mut worst, mut total) = (Fit::EXACT, -placement.slack - self.handicap(callee));
        for fit in self.fits(callee, site, &placement) {
            (worst, total) = (worst.min(fit), total + 4 * i32::from(fit.0));
        }
        match worst {
            Fit::NO => (Match::WrongType, total),
            _ if worst <= Fit::UNLIKELY => (Match::Unlikely, total),
            _ => (Match::Fits, total),
        }
    }

    /// How well the best overload of a function takes the arguments.
    pub(super) fn best_match(&mut self, overloads: &[Callee], site: Site<'w>) -> Match {
        overloads.iter().map(|callee| self.score(callee, site).0).max().unwrap_or(Match::WrongCount)
    }

    /// Whether a call means an overload that the receiver inherits from a library, since none that is
    /// known takes its arguments.
    pub(super) fn means_unseen_overload(&mut self, overloads: &[Callee], site: Site<'w>) -> bool {
        let Some(&Callee { file, receiver: Some(receiver), .. }) = overloads.first() else { return false };
        self.semantics(file).overloading == Overloading::Inherited
            && overloads.iter().any(|callee| !self.is_library(callee.file))
            && self.type_name(receiver).is_some()
            && self.lineage(receiver).iter().any(|&ancestor| self.is_outside(ancestor))
            && self.best_match(overloads, site) <= Match::WrongType
    }

    /// Of overloads that both apply, a member always beats an extension, and a plain function a generic one.
    fn handicap(&mut self, callee: &Callee) -> i32 {
        if self.semantics(callee.file).overloading == Overloading::None {
            return 0;
        }
        let is_extension = callee.receiver.is_some() && self.receiver_of(callee).is_some();
        EXTENSION_HANDICAP * i32::from(is_extension)
            + i32::from(self.signature(callee.file, callee.signature).generics.len > 0)
    }

    /// Whether the number and the labels of the arguments allow the call.
    pub(super) fn accepts(&mut self, callee: &Callee, site: Site<'w>) -> bool {
        self.place(callee, site).is_valid
    }

    pub(super) fn place(&mut self, callee: &Callee, site: Site<'w>) -> Placement<'w> {
        let all = &self.signature(callee.file, callee.signature).parameters[..];
        let parameters = if callee.receiver.is_some() { self.parameters(callee) } else { all };
        let gathers = |parameter: &Parameter| parameter.takes.intersects(Takes::VARIADIC | Takes::KEYWORDS);
        let find = |wanted: &dyn Fn(&Parameter) -> bool| parameters.iter().position(wanted);
        let mut filled: SmallVec<[bool; 8]> = SmallVec::from_elem(false, parameters.len());
        let mut placement = Placement { parameters: SmallVec::new(), is_valid: true, slack: 0 };
        let (mut next, mut is_spread) = (0, false);
        for &argument in site.args {
            let index = match self.expr(site.file, argument) {
                Expr::Spread(_) => {
                    is_spread = true;
                    None
                }
                Expr::Named { name: Name::TRAILING, .. } => {
                    let mut unfilled = (0..parameters.len()).rev().filter(|&index| !filled[index]);
                    unfilled
                        .clone()
                        .find(|&index| !parameters[index].takes.contains(Takes::OPTIONAL))
                        .or(unfilled.next())
                }
                Expr::Named { name, .. } => find(&|parameter| parameter.name == name)
                    .or_else(|| find(&|parameter| parameter.takes.contains(Takes::KEYWORDS))),
                _ => {
                    let is_positional =
                        |&index: &usize| !parameters[index].takes.intersects(Takes::BY_NAME | Takes::KEYWORDS);
                    let is_free = |&index: &usize| !filled[index] || gathers(&parameters[index]);
                    let index = (next..parameters.len()).filter(is_positional).find(is_free);
                    next = index.map_or(next, |index| index + usize::from(!gathers(&parameters[index])));
                    index
                }
            };
            placement.is_valid &= index.is_some() || is_spread;
            index.into_iter().for_each(|index| filled[index] = true);
            placement.parameters.push(index.map(|index| &parameters[index]));
        }
        for (parameter, filled) in parameters.iter().zip(filled) {
            placement.is_valid &=
                filled || is_spread || gathers(parameter) || parameter.takes.contains(Takes::OPTIONAL);
            placement.slack += i32::from(!filled || gathers(parameter));
        }
        placement
    }

    /// What tells a function from its overloads: its parameters' labels and types.
    pub fn erased_parameters(&mut self, callee: &Callee) -> Values {
        let mut erased = Values::new();
        for parameter in self.parameters(callee) {
            let value = self.parameter_value(callee, parameter);
            let value = self.erased(value);
            erased.push(match parameter.takes.contains(Takes::BY_NAME) {
                true => self.intern(Value::Foreign(parameter.name, Values::from_slice(&[value]))),
                false => value,
            });
        }
        erased
    }

    /// A function's symbol, or for a prototype that of the overload which defines it.
    pub fn definition(&mut self, callee: &Callee, overloads: &[Callee]) -> Option<Def> {
        if let Some(def) = self.function_def(callee) {
            return Some(def);
        }
        let is_overloaded = self.semantics(callee.file).overloading != Overloading::None;
        let wanted = self.erased_parameters(callee);
        let mut best = None;
        for other in overloads {
            let Some(def) = self.function_def(other) else { continue };
            let offered = self.erased_parameters(other);
            if !is_overloaded || offered == wanted {
                return Some(def);
            }
            let differs = |(a, b): (&ValueId, &ValueId)| a != b && a.is_known() && b.is_known();
            if offered.len() == wanted.len() && !offered.iter().zip(&wanted).any(differs) {
                best = best.or(Some(def));
            }
        }
        best
    }
}
