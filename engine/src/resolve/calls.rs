//! Calls: what runs, which overload, and what it gives.

use smallvec::SmallVec;

use super::{Callee, Def, Env, Eval, Fit, Overloading, Typed, Value, ValueId, Values};
use crate::facts::{Expr, ExprId, FileId, Name, Parameter, RECEIVER_INDEX, SignatureId, Space, Takes};

/// More than the fit of any list of arguments can make up for.
const EXTENSION_HANDICAP: i32 = 1 << 20;

/// A call site: the file, and the arguments written there.
#[derive(Clone, Copy)]
pub(super) struct Site<'w> {
    pub file: FileId,
    pub args: &'w [ExprId],
}

/// One thing that a call may run.
pub(super) struct Target {
    /// The instance that it makes, if it is an instantiation.
    pub made: Option<ValueId>,
    /// The best overloads: several only if the arguments cannot tell them apart.
    pub callees: SmallVec<[Callee; 1]>,
    /// Their symbols, or for a prototype its definition's.
    pub defs: SmallVec<[Def; 1]>,
    /// It is the call operator of an instance.
    pub is_operator: bool,
}

pub(super) struct Invocation<'w> {
    pub site: Site<'w>,
    pub callee_expr: ExprId,
    pub callee: Typed,
    pub targets: SmallVec<[Target; 1]>,
    /// What the alternatives that are not targets give.
    rest: Values,
}

/// How well a function takes the arguments of a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Match {
    WrongCount,
    WrongType,
    Unlikely,
    Fits,
}

/// For each argument, the parameter that takes it.
struct Placement<'w> {
    parameters: SmallVec<[Option<&'w Parameter>; 4]>,
    is_valid: bool,
    /// Defaults used and arguments gathered, each of which makes an overload a worse match.
    slack: i32,
}

impl<'w> Eval<'w> {
    pub(super) fn invocation(&mut self, file: FileId, call: Expr) -> Option<Invocation<'w>> {
        let (callee_expr, args) = match call {
            Expr::Call { callee, args } | Expr::New { class: callee, args } => (callee, self.list(file, args)),
            Expr::Force(callee) => (callee, &[][..]),
            _ => return None,
        };
        let callee = self.eval(file, callee_expr);
        let alternatives = self.alternatives(callee.value);
        let mut invocation = Invocation {
            site: Site { file, args },
            callee_expr,
            callee,
            targets: SmallVec::new(),
            rest: Values::new(),
        };
        for one in alternatives {
            // Where functions are overloaded by count, one that needs arguments is being passed on.
            let is_method = |eval: &mut Self| match eval.get(one).clone() {
                Value::Function(overloads) if !invocation.callee.via.is_empty() => {
                    eval.semantics(file).overloading == Overloading::None
                        || overloads.iter().any(|callee| eval.accepts(callee, invocation.site))
                }
                _ => false,
            };
            match call {
                Expr::Force(_) if !is_method(self) => invocation.rest.push(one),
                _ => self.aim(one, matches!(call, Expr::New { .. }), &mut invocation),
            }
        }
        Some(invocation)
    }

    fn aim(&mut self, callee: ValueId, is_new: bool, invocation: &mut Invocation<'w>) {
        let site = invocation.site;
        let target = match self.get(callee).clone() {
            Value::Function(overloads) if self.means_unseen_overload(&overloads, site) => {
                invocation.callee.via.clear();
                return invocation.rest.push(ValueId::OPAQUE);
            }
            Value::Function(_) => self.target(callee, site),
            Value::Type(instance) => {
                let mut constructor = self.find_member(instance, Name::CONSTRUCTOR, Space::ANY);
                if let Some(Value::Function(overloads)) =
                    constructor.as_ref().map(|found| self.get(found.value).clone())
                    && self.semantics(site.file).inherits_constructors
                    && self.means_unseen_overload(&overloads, site)
                {
                    constructor = None;
                }
                Target {
                    made: Some(instance),
                    ..self.target(constructor.map_or(ValueId::UNKNOWN, |found| found.value), site)
                }
            }
            Value::External(name) if is_new && name != Name::NONE => {
                return invocation.rest.push(self.instance(callee));
            }
            Value::External(_) | Value::Opaque | Value::Foreign(..) => return invocation.rest.push(ValueId::OPAQUE),
            Value::Intersection(parts)
                if let Some(&part) =
                    parts.iter().find(|&&part| matches!(self.get(part), Value::Function(_) | Value::Type(_))) =>
            {
                return self.aim(part, is_new, invocation);
            }
            _ => {
                let operator = if is_new { Name::CONSTRUCT } else { Name::CALL };
                let found = self.reach_member(site.file, callee, operator, Space::ANY).map(|found| found.value);
                let function = found.or_else(|| {
                    Some(self.bound_of(callee)).filter(|&bound| matches!(self.get(bound), Value::Function(_)))
                });
                let Some(function) = function else { return invocation.rest.push(ValueId::UNKNOWN) };
                Target { is_operator: true, ..self.target(function, site) }
            }
        };
        invocation.targets.push(target);
    }

    fn target(&mut self, function: ValueId, site: Site<'w>) -> Target {
        let mut target = Target { made: None, callees: SmallVec::new(), defs: SmallVec::new(), is_operator: false };
        for one in self.alternatives(function) {
            if let Value::Function(overloads) = self.get(one).clone() {
                for callee in self.choose(&overloads, site) {
                    let def = self.definition(&callee, &overloads).filter(|def| !target.defs.contains(def));
                    target.defs.extend(def);
                    target.callees.push(callee);
                }
            }
        }
        target
    }

    /// The overloads that fit the arguments best; of those with the same parameters, the first.
    fn choose(&mut self, overloads: &[Callee], site: Site<'w>) -> SmallVec<[Callee; 1]> {
        if let [only] = overloads {
            return SmallVec::from_elem(only.clone(), 1);
        }
        let mut by_count = overloads.iter().filter(|callee| self.accepts(callee, site));
        if let (Some(only), None) = (by_count.next(), by_count.next()) {
            return SmallVec::from_elem(only.clone(), 1);
        }
        let scores: Vec<(Match, i32)> = overloads.iter().map(|callee| self.score(callee, site)).collect();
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

    /// Whether the count and then the types allow the call, and how well.
    fn score(&mut self, callee: &Callee, site: Site<'w>) -> (Match, i32) {
        let placement = self.place(callee, site);
        if !placement.is_valid {
            return (Match::WrongCount, 0);
        }
        let (mut worst, mut total) = (Fit::EXACT, -placement.slack - self.handicap(callee));
        for (&argument, parameter) in site.args.iter().zip(placement.parameters) {
            let wanted = parameter.map_or(ValueId::UNKNOWN, |parameter| self.parameter_value(callee, parameter));
            let given = self.value(site.file, argument);
            let fit = self.fit(given, wanted);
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
    fn means_unseen_overload(&mut self, overloads: &[Callee], site: Site<'w>) -> bool {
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

    fn place(&mut self, callee: &Callee, site: Site<'w>) -> Placement<'w> {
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

    /// A function's parameters, less its receiver.
    pub fn parameters(&mut self, callee: &Callee) -> &'w [Parameter] {
        match &self.signature(callee.file, callee.signature).parameters[..] {
            [first, rest @ ..] if first.takes.contains(Takes::RECEIVER) => rest,
            all => all,
        }
    }

    /// A value of the declared type of a function's receiver.
    pub fn receiver_of(&mut self, callee: &Callee) -> Option<ValueId> {
        let first = self.signature(callee.file, callee.signature).parameters.first()?;
        first.takes.contains(Takes::RECEIVER).then(|| self.parameter_value(callee, first))
    }

    pub fn parameter_value(&mut self, callee: &Callee, parameter: &Parameter) -> ValueId {
        let declared = self.value(callee.file, parameter.value);
        self.substitute(declared, &callee.env)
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

    /// What a function gives, before its own type parameters are inferred.
    pub fn returned_by(&mut self, callee: &Callee) -> Typed {
        let returns = self.signature(callee.file, callee.signature).returns;
        let typed = self.eval(callee.file, returns);
        typed.derive(self.substitute(typed.value, &callee.env))
    }

    /// The callee's type arguments, with those that the receiver and the arguments give. Of the
    /// lambdas, only those before `lambdas_before` count.
    fn infer(&mut self, callee: &Callee, site: Site<'w>, lambdas_before: usize) -> Env {
        let mut env = callee.env.clone();
        let first = self.signature(callee.file, callee.signature).parameters.first();
        if let (Some(receiver), Some(first)) =
            (callee.receiver, first.filter(|first| first.takes.contains(Takes::RECEIVER)))
        {
            let declared = self.value(callee.file, first.value);
            self.unify(declared, receiver, &mut env);
        }
        let (mut lambdas, mut results) = (Vec::new(), Vec::new());
        for (index, (&argument, parameter)) in site.args.iter().zip(self.place(callee, site).parameters).enumerate() {
            let declared = parameter.map_or(ValueId::UNKNOWN, |parameter| self.value(callee.file, parameter.value));
            if self.is_open(declared) && (index < lambdas_before || !self.passes_lambda(site.file, argument)) {
                let given = self.value(site.file, argument);
                match self.get(given) {
                    Value::Function(_) if index < lambdas_before => lambdas.push((declared, given)),
                    Value::Function(_) => {}
                    Value::Instance(..) if self.is_open(given) && self.is_call(site.file, argument) => {
                        results.push((declared, given));
                    }
                    _ => self.unify(declared, given, &mut env),
                }
            }
        }
        // A lambda's result may settle what a generic call leaves open, and the other way round.
        let (unsettled, settled): (Vec<_>, Vec<_>) =
            results.into_iter().partition(|&(_, given)| self.is_unsettled(site.file, given));
        settled.into_iter().chain(lambdas).for_each(|(declared, given)| self.unify(declared, given, &mut env));
        for (declared, given) in unsettled {
            let (wanted, mut back) = (self.substitute(declared, &env), Env::new());
            self.unify(given, wanted, &mut back);
            back.retain(|&mut (from, _)| self.is_unsettled(site.file, from));
            let given = self.substitute(given, &back);
            self.unify(declared, given, &mut env);
        }
        env
    }

    fn is_call(&self, file: FileId, expr: ExprId) -> bool {
        matches!(self.expr(file, expr), Expr::Call { .. })
    }

    /// Whether a value in `file` has a type parameter from elsewhere, which no argument has settled.
    fn is_unsettled(&self, file: FileId, value: ValueId) -> bool {
        match *self.get(value) {
            Value::Variable(home, _) => home != file,
            _ => self.arguments(value).iter().any(|&argument| self.is_unsettled(file, argument)),
        }
    }

    /// The value of a call.
    pub(super) fn result(&mut self, file: FileId, call: Expr) -> Typed {
        let Some(Invocation { site, callee, targets, mut rest, .. }) = self.invocation(file, call) else {
            return Typed::of(ValueId::UNKNOWN);
        };
        let mut inferred = callee.inferred;
        for target in targets {
            if let Some(made) = target.made {
                rest.push(self.instantiated(made, target.callees.first(), site));
                continue;
            }
            for callee in &target.callees {
                let returns = self.signature(callee.file, callee.signature).returns;
                let returned = self.eval(callee.file, returns);
                let is_generic = self.is_open(returned.value) && !matches!(self.get(returned.value), Value::This(_));
                let env = if is_generic { self.infer(callee, site, usize::MAX) } else { callee.env.clone() };
                inferred |= returned.inferred || env != callee.env;
                rest.push(self.substitute(returned.value, &env));
            }
        }
        Typed::of(self.union(rest)).inferred_if(inferred)
    }

    /// A new instance, with the type arguments that its constructor's arguments give.
    fn instantiated(&mut self, made: ValueId, constructor: Option<&Callee>, site: Site<'w>) -> ValueId {
        let (Value::Instance(class, written), Some(constructor)) = (self.get(made).clone(), constructor) else {
            return made;
        };
        let parameters = self.generics_of(class);
        if parameters.is_empty() || !written.is_empty() {
            return made;
        }
        let env = self.infer(constructor, site, usize::MAX);
        let arguments = parameters.into_iter().map(|parameter| self.substitute(parameter, &env)).collect();
        self.intern(Value::Instance(class, arguments))
    }

    /// A value of the type that a call takes as one of its arguments.
    pub(super) fn expected(&mut self, file: FileId, call: ExprId, index: usize, result: ExprId) -> ValueId {
        let Some(invocation) = self.invocation(file, self.expr(file, call)) else { return ValueId::UNKNOWN };
        let Some(callee) = invocation.targets.iter().flat_map(|target| &target.callees).next() else {
            return if invocation.rest.contains(&ValueId::UNKNOWN) { ValueId::UNKNOWN } else { ValueId::OPAQUE };
        };
        let Some(&Some(parameter)) = self.place(callee, invocation.site).parameters.get(index) else {
            return ValueId::UNKNOWN;
        };
        let mut env = self.infer(callee, invocation.site, index);
        let declared = self.value(callee.file, parameter.value);
        if result != ExprId::UNKNOWN && self.is_undetermined(callee, declared, &env) {
            let returns = self.signature(callee.file, callee.signature).returns;
            let (returned, result) = (self.value(callee.file, returns), self.value(file, result));
            self.unify(returned, result, &mut env);
        }
        // A type argument that is written out says more than its parameter's bound.
        let written = self.substitute(declared, &callee.env);
        let bound = self.bound_of(declared);
        self.substitute(if bound.is_known() && written == declared { bound } else { declared }, &env)
    }

    /// Whether what a lambda of the `declared` type takes rests on type parameters that `env` leaves open.
    fn is_undetermined(&mut self, callee: &Callee, declared: ValueId, env: &Env) -> bool {
        let generics = self.signature(callee.file, callee.signature).generics;
        let variables = self.variables_in(callee.file, generics).into_iter();
        let open: Env = variables
            .filter(|&one| env.iter().all(|&(from, _)| from != one))
            .map(|one| (one, ValueId::UNKNOWN))
            .collect();
        let taken: Values = match self.callable(declared) {
            Some(lambda) => self.parameters(&lambda).iter().map(|one| self.parameter_value(&lambda, one)).collect(),
            None => Values::from_slice(&[declared]),
        };
        taken.into_iter().any(|value| self.substitute(value, &open) != value)
    }

    /// Whether an argument is a call whose value may rest on what is expected of it.
    fn passes_lambda(&self, file: FileId, argument: ExprId) -> bool {
        let Expr::Call { args, .. } = self.expr(file, argument) else { return false };
        let is_lambda = |arg: ExprId| matches!(self.expr(file, arg), Expr::Function(_));
        self.list(file, args).iter().any(|&arg| is_lambda(arg) || self.passes_lambda(file, arg))
    }

    /// The signature that calling a value runs, as far as that is known without arguments.
    pub fn callable(&mut self, value: ValueId) -> Option<Callee> {
        let inner = match self.get(value).clone() {
            Value::Function(callees) => return callees.first().cloned(),
            Value::Union(parts) | Value::Intersection(parts) => parts,
            Value::Variable(..) => Values::from_slice(&[self.bound_of(value)]),
            Value::Instance(..) | Value::Object { .. } => {
                Values::from_slice(&[self.find_member(value, Name::CALL, Space::ANY)?.value])
            }
            _ => return None,
        };
        self.deeper(|eval| inner.into_iter().find_map(|one| eval.callable(one))).flatten()
    }

    pub(super) fn lambda_parameter(&mut self, file: FileId, lambda: SignatureId, index: u32) -> Typed {
        let context = self.signature(file, lambda).context;
        let context = self.value(file, context);
        let Some(wanted) = self.callable(context) else {
            let is_of_library = matches!(self.get(context), Value::Opaque | Value::External(_) | Value::Foreign(..));
            return Typed::of(if is_of_library { ValueId::OPAQUE } else { ValueId::UNKNOWN });
        };
        let parameters = self.parameters(&wanted);
        let value = match index {
            RECEIVER_INDEX => self.receiver_of(&wanted).unwrap_or(ValueId::NOTHING),
            _ => parameters
                .get(index as usize)
                .or(parameters.last().filter(|last| last.takes.contains(Takes::VARIADIC)))
                .map_or(ValueId::UNKNOWN, |parameter| self.parameter_value(&wanted, parameter)),
        };
        Typed::of(value).inferred_if(true)
    }
}
