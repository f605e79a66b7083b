//! Picks among the meanings of a name, where a nearer one hides the others only if it fits the call.

use super::calls::Site;
use super::overloads::Match;
use super::{Eval, Fit, Typed, Value, ValueId};
use crate::facts::{ExprId, FileId, List, Name, Space};

impl<'w> Eval<'w> {
    pub(super) fn first_candidate(&mut self, file: FileId, options: List, args: Option<List>) -> Typed {
        let site = args.map(|args| Site { file, args: self.list(file, args) });
        let mut best: Option<(Match, Typed)> = None;
        let mut last = Typed::of(ValueId::UNKNOWN);
        for &option in self.list(file, options) {
            let typed = self.eval(file, option);
            if typed.missed || (typed.value == ValueId::NOTHING && typed.via.is_empty()) {
                last = if typed.missed { typed } else { last };
                continue;
            }
            let rank = match (self.get(typed.value), site) {
                // A library's type has whatever it is asked for, which proves nothing.
                (Value::External(_), _) if typed.via.is_empty() => Match::WrongType,
                (_, Some(site)) => self.call_match(typed.value, site),
                (_, None) => Match::Fits,
            };
            if rank >= Match::Unlikely {
                return typed;
            }
            let is_likelier = |(known, other): &(Match, Typed)| {
                rank > *known || (rank == *known && other.via.is_empty() && !typed.via.is_empty())
            };
            if best.as_ref().is_none_or(is_likelier) {
                best = Some((rank, typed));
            }
        }
        best.map_or(last, |(_, typed)| typed)
    }

    /// `first` if it is found and says what it is, and otherwise `second`, however little that says.
    pub fn known_or(&mut self, file: FileId, first: ExprId, second: ExprId) -> Typed {
        match self.eval(file, first) {
            first if first.value.is_known() && !first.missed => first,
            _ => self.eval(file, second),
        }
    }

    /// A function, if one of its overloads takes the arguments: an operator may be the language's own instead.
    pub fn fitting(&mut self, file: FileId, function: Typed, args: &[ExprId]) -> Option<Typed> {
        let Value::Function(overloads) = self.get(function.value).clone() else { return None };
        let args: Vec<ValueId> = args.iter().map(|&argument| self.value(file, argument)).collect();
        let takes_them = overloads.iter().any(|callee| {
            let parameters = self.parameters(callee);
            parameters.len() == args.len()
                && parameters.iter().zip(&args).all(|(parameter, &given)| {
                    let wanted = self.parameter_value(callee, parameter);
                    self.fit(given, wanted) > Fit::UNLIKELY
                })
        });
        takes_them.then_some(function)
    }

    fn call_match(&mut self, callee: ValueId, site: Site<'w>) -> Match {
        let function = match *self.get(callee) {
            Value::Function(_) => Some(callee),
            // The stubs have only the constructors that settle a type argument.
            Value::Type(instance) if self.is_outside(instance) => return Match::Unlikely,
            Value::Type(instance) => match self.find_member(instance, Name::CONSTRUCTOR, Space::ANY) {
                None if site.args.is_empty() => return Match::Fits,
                constructor => constructor.map(|found| found.value),
            },
            // An instance's call operator is an option of its own: every class inherits one from some interface.
            _ => None,
        };
        match function.map(|function| self.get(function).clone()) {
            Some(Value::Function(overloads)) => self.best_match(&overloads, site),
            _ => Match::WrongCount,
        }
    }
}
