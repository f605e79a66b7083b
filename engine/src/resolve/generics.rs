//! Type parameters: giving them arguments, inferring them, and replacing them.

use super::{Callee, Def, Env, Eval, Typed, Value, ValueId, Values};
use crate::facts::{Expr, ExprId, FileId, List, Name, Space};

/// How far into two types inference looks for a type parameter.
const MAX_UNIFY_DEPTH: u32 = 6;

impl Eval<'_> {
    /// The type parameters of a class or an alias.
    pub fn generics_of(&mut self, def: Def) -> Values {
        if let Some(known) = self.generics.get(&def) {
            return known.clone();
        }
        self.generics.insert(def, Values::new());
        let written = self.symbol(def).generics;
        let variables = self.variables_in(def.file, written);
        self.generics.insert(def, variables.clone());
        variables
    }

    pub(super) fn variables_in(&mut self, file: FileId, types: List) -> Values {
        let mut variables = Values::new();
        let mut pending: Values = self.values(file, types).into_iter().rev().collect();
        while let Some(value) = pending.pop() {
            match self.get(value) {
                Value::Variable(..) if !variables.contains(&value) => variables.push(value),
                Value::Type(inner) => pending.push(*inner),
                Value::Instance(_, parts) | Value::Foreign(_, parts) | Value::Tuple(parts) | Value::Union(parts) => {
                    pending.extend(parts.iter().rev().copied());
                }
                _ => {}
            }
        }
        variables
    }

    /// What is known of an instance of a type parameter.
    pub fn bound_of(&mut self, variable: ValueId) -> ValueId {
        let Value::Variable(file, id) = *self.get(variable) else { return variable };
        let row = self.variable(file, id);
        self.value(file, if row.bound == ExprId::UNKNOWN { row.default } else { row.bound })
    }

    /// What an instance's type arguments make of its class's type parameters.
    pub fn env_of(&mut self, instance: ValueId) -> Env {
        match self.get(instance).clone() {
            Value::Instance(class, arguments) if !arguments.is_empty() => {
                self.generics_of(class).into_iter().zip(arguments).filter(|(from, to)| from != to).collect()
            }
            _ => Env::new(),
        }
    }

    /// `generic<arguments>`.
    pub fn apply(&mut self, file: FileId, generic: Typed, arguments: &[ExprId]) -> Typed {
        let alias = generic.via.iter().copied().find(|&def| {
            let symbol = self.symbol(def);
            symbol.body.is_none() && symbol.generics.len > 0
        });
        let value = match alias {
            Some(alias) => {
                let parameters = self.generics_of(alias);
                let env = self.given(file, &parameters, arguments);
                self.substitute(generic.value, &env)
            }
            None => self.map(generic.value, |eval, one| eval.apply_to(file, one, arguments)),
        };
        Typed { value, ..generic }
    }

    fn apply_to(&mut self, file: FileId, generic: ValueId, arguments: &[ExprId]) -> ValueId {
        let instance = match self.get(generic).clone() {
            Value::Type(instance) => match *self.get(instance) {
                Value::Instance(class, _) => {
                    let parameters = self.generics_of(class);
                    let env = self.given(file, &parameters, arguments);
                    Value::Instance(class, parameters.into_iter().map(|one| self.substitute(one, &env)).collect())
                }
                _ => return generic,
            },
            Value::External(name) if name != Name::NONE => {
                Value::Foreign(name, arguments.iter().map(|&argument| self.type_argument(file, argument)).collect())
            }
            Value::Function(callees) => {
                let mut callees = callees.to_vec();
                let mut takes_them = |callee: &Callee| {
                    self.signature(callee.file, callee.signature).generics.len as usize >= arguments.len()
                };
                if callees.iter().any(&mut takes_them) {
                    let others: Vec<Callee> = callees.extract_if(.., |callee| !takes_them(callee)).collect();
                    // Prototypes still need their definition, which may not repeat their type parameters.
                    if callees.iter().all(|callee| self.function_def(callee).is_none()) {
                        callees.extend(others.into_iter().find(|other| self.function_def(other).is_some()));
                    }
                }
                let callees = callees.iter().map(|callee| {
                    let written = self.signature(callee.file, callee.signature).generics;
                    let parameters = self.variables_in(callee.file, written);
                    let mut given = self.given(file, &parameters, arguments);
                    given.retain(|(_, to)| *to != ValueId::UNKNOWN);
                    given.extend(callee.env.iter().copied());
                    Callee { env: given, ..callee.clone() }
                });
                let callees = callees.collect();
                return self.intern(Value::Function(callees));
            }
            // The arguments are for the call operator of whatever else is given them.
            _ => {
                let operator = [Name::CALL, Name::CONSTRUCT]
                    .into_iter()
                    .find_map(|name| self.find_member(generic, name, Space::ANY));
                return match operator {
                    Some(found) if matches!(self.get(found.value), Value::Function(_)) => {
                        self.apply_to(file, found.value, arguments)
                    }
                    _ => generic,
                };
            }
        };
        let instance = self.intern(instance);
        self.type_of(instance)
    }

    fn type_argument(&mut self, file: FileId, argument: ExprId) -> ValueId {
        let ty = self.value(file, argument);
        self.instance(ty)
    }

    /// Pairs type parameters with the arguments given by position or by name, and the rest with their defaults.
    fn given(&mut self, file: FileId, parameters: &[ValueId], arguments: &[ExprId]) -> Env {
        let mut env = Env::new();
        for (position, &parameter) in parameters.iter().enumerate() {
            let Value::Variable(home, id) = *self.get(parameter) else { continue };
            let row = self.variable(home, id);
            let label = |argument: ExprId| match self.expr(file, argument) {
                Expr::Named { name, .. } => Some(name),
                _ => None,
            };
            let named = arguments.iter().find(|&&argument| label(argument) == Some(row.name));
            match named.or(arguments.get(position).filter(|&&argument| label(argument).is_none())) {
                Some(&argument) => env.push((parameter, self.type_argument(file, argument))),
                None if row.default != ExprId::UNKNOWN => {
                    let default = self.value(home, row.default);
                    let default = self.substitute(default, &env);
                    env.push((parameter, default));
                }
                None => {}
            }
        }
        env
    }

    pub fn substitute(&mut self, value: ValueId, env: &Env) -> ValueId {
        if env.is_empty() || !self.is_open(value) {
            return value;
        }
        let all = |eval: &mut Self, parts: Values| {
            parts.into_iter().map(|part| eval.substitute(part, env)).collect::<Values>()
        };
        let changed = match self.get(value).clone() {
            Value::Type(inner) => {
                let inner = self.substitute(inner, env);
                return self.type_of(inner);
            }
            Value::Union(parts) => {
                let parts = all(self, parts);
                return self.union(parts);
            }
            Value::Instance(class, parts) => Value::Instance(class, all(self, parts)),
            Value::Foreign(name, parts) => Value::Foreign(name, all(self, parts)),
            Value::Tuple(parts) => Value::Tuple(all(self, parts)),
            Value::Intersection(parts) => Value::Intersection(all(self, parts)),
            Value::Object { file, scope, env: inner } => Value::Object { file, scope, env: self.compose(&inner, env) },
            Value::Function(callees) => Value::Function(
                callees.iter().map(|callee| Callee { env: self.compose(&callee.env, env), ..*callee }).collect(),
            ),
            _ => return env.iter().find(|&&(from, _)| from == value).map_or(value, |&(_, to)| to),
        };
        self.intern(changed)
    }

    /// The substitution that is `first` and then `second`.
    fn compose(&mut self, first: &Env, second: &Env) -> Env {
        let mut env: Env = first.iter().map(|&(from, to)| (from, self.substitute(to, second))).collect();
        env.extend(second.iter().copied().filter(|&(from, _)| first.iter().all(|&(other, _)| other != from)));
        env
    }

    /// Infers the type parameters in `pattern` that `env` leaves open from the `actual` value.
    pub fn unify(&mut self, pattern: ValueId, actual: ValueId, env: &mut Env) {
        self.unify_within(pattern, actual, env, MAX_UNIFY_DEPTH);
    }

    fn unify_within(&mut self, pattern: ValueId, actual: ValueId, env: &mut Env, depth: u32) {
        if depth == 0 || !self.is_open(pattern) || actual == ValueId::NOTHING || actual == ValueId::UNKNOWN {
            return;
        }
        let depth = depth - 1;
        match (self.get(pattern).clone(), self.get(actual).clone()) {
            (Value::Variable(..), _) => {
                match env.iter_mut().find(|(from, _)| *from == pattern) {
                    Some((_, to)) if to.is_known() => return,
                    Some((_, to)) => *to = actual,
                    None => env.push((pattern, actual)),
                }
                let bound = self.bound_of(pattern);
                self.unify_within(bound, actual, env, depth);
            }
            (Value::Union(mut patterns), _) => {
                // `T | List<T>` given a list means its items.
                patterns.sort_by_key(|&one| matches!(self.get(one), Value::Variable(..)));
                patterns.into_iter().for_each(|one| self.unify_within(one, actual, env, depth));
            }
            (Value::Intersection(patterns), _) => {
                patterns.into_iter().for_each(|one| self.unify_within(one, actual, env, depth));
            }
            (_, Value::Union(actuals) | Value::Intersection(actuals)) => {
                actuals.into_iter().for_each(|one| self.unify_within(pattern, one, env, depth));
            }
            (Value::Type(pattern), Value::Type(_) | Value::External(_)) => {
                let actual = self.instance(actual);
                self.unify_within(pattern, actual, env, depth);
            }
            (_, Value::Variable(..)) => {
                let bound = self.bound_of(actual);
                self.unify_within(pattern, bound, env, depth);
            }
            (Value::Tuple(patterns), Value::Tuple(actuals)) => self.unify_all(&patterns, &actuals, env, depth),
            (Value::Instance(..), Value::Tuple(items)) => {
                self.tuple_instance(items)
                    .into_iter()
                    .for_each(|actual| self.unify_within(pattern, actual, env, depth));
            }
            (
                Value::Instance(_, patterns) | Value::Foreign(_, patterns),
                Value::Instance(..) | Value::Foreign(..) | Value::This(_),
            ) => {
                if let Some((seen, _)) = self.upcast(actual, pattern) {
                    let actuals = Values::from_slice(self.arguments(seen));
                    self.unify_all(&patterns, &actuals, env, depth);
                }
            }
            (_, Value::Function(_) | Value::Type(_)) => self.unify_results(pattern, actual, env, depth),
            (Value::Instance(_, patterns) | Value::Tuple(patterns), Value::Opaque | Value::External(_)) => {
                patterns.into_iter().for_each(|one| self.unify_within(one, ValueId::OPAQUE, env, depth));
            }
            _ => {}
        }
    }

    fn unify_all(&mut self, patterns: &[ValueId], actuals: &[ValueId], env: &mut Env, depth: u32) {
        patterns.iter().zip(actuals).for_each(|(&pattern, &actual)| self.unify_within(pattern, actual, env, depth));
    }

    /// A function, or a class, given where a callable is wanted.
    fn unify_results(&mut self, pattern: ValueId, actual: ValueId, env: &mut Env, depth: u32) {
        let wanted = self.callable(pattern).or_else(|| {
            let constructor = self.find_member(pattern, Name::CONSTRUCT, Space::ANY)?;
            self.callable(constructor.value)
        });
        let Some(wanted) = wanted else { return };
        let result = self.returned_by(&wanted).value;
        if self.is_open(result) {
            let given = match self.callable(actual) {
                Some(given) => self.result_as(&given, &wanted, env, depth),
                None => self.instance(actual),
            };
            self.unify_within(result, given, env, depth);
        }
    }

    /// What a function gives when it is called as `wanted` would be, as in `items.map(Box::new)`.
    fn result_as(&mut self, function: &Callee, wanted: &Callee, env: &Env, depth: u32) -> ValueId {
        let mut own = Env::new();
        if self.signature(function.file, function.signature).generics.len > 0 {
            for (taken, passed) in self.parameters(function).iter().zip(self.parameters(wanted)) {
                let (taken, passed) = (self.parameter_value(function, taken), self.parameter_value(wanted, passed));
                let passed = self.substitute(passed, env);
                if !self.is_open(passed) {
                    self.unify_within(taken, passed, &mut own, depth);
                }
            }
        }
        let result = self.returned_by(function).value;
        self.substitute(result, &own)
    }
}
