//! Calls: what runs, and what it gives.

use smallvec::SmallVec;

use super::{Callee, Def, Eval, Overloading, Typed, Value, ValueId, Values};
use crate::facts::{Expr, ExprId, FileId, Name, Parameter, Space, Takes};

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
    pub rest: Values,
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

    /// What a function gives, before its own type parameters are inferred.
    pub fn returned_by(&mut self, callee: &Callee) -> Typed {
        let returns = self.signature(callee.file, callee.signature).returns;
        let typed = self.eval(callee.file, returns);
        typed.derive(self.substitute(typed.value, &callee.env))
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
}
