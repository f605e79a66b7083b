//! What a call's arguments say of its type parameters, and what it expects of its lambdas.

use super::calls::Site;
use super::{Callee, Env, Eval, Typed, Value, ValueId, Values};
use crate::facts::{Expr, ExprId, FileId, Name, RECEIVER_INDEX, SignatureId, Space, Takes};

impl<'w> Eval<'w> {
    /// The callee's type arguments, with those that the receiver and the arguments give. Of the
    /// lambdas, only those before `lambdas_before` count.
    pub(super) fn infer(&mut self, callee: &Callee, site: Site<'w>, lambdas_before: usize) -> Env {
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

    /// A value of the type that a call takes as one of its arguments.
    pub(super) fn expected(&mut self, file: FileId, call: ExprId, index: usize, result: ExprId) -> ValueId {
        let Some(invocation) = self.invocation(file, self.expr(file, call)) else { return ValueId::UNKNOWN };
        // Of a container that began empty and was then filled, the filled one says more.
        let mut callees = invocation.targets.iter().flat_map(|target| &target.callees);
        let settled = callees.clone().find(|callee| callee.env.iter().all(|&(_, argument)| argument.is_known()));
        let Some(callee) = settled.or(callees.next()) else {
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
