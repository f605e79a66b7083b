//! How well a value fits a type: for choosing overloads and for narrowing.

use super::{Callee, Env, Eval, Part, Value, ValueId};
use crate::facts::{Expr, Name};

/// Higher is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fit(pub u8);

impl Fit {
    pub const NO: Self = Self(0);
    /// Only through something of a library's that is not known here.
    pub const UNLIKELY: Self = Self(10);
    /// Nothing is known of the value, or of the type.
    pub const MAYBE: Self = Self(40);
    /// The type takes anything.
    pub const ANYTHING: Self = Self(50);
    /// By an implicit conversion; a language ranks its conversions from here up to `SUBTYPE`.
    pub const CONVERTS: Self = Self(55);
    /// The farthest ancestor; nearer ones rank from here up to `EXACT`.
    pub const SUBTYPE: Self = Self(70);
    pub const EXACT: Self = Self(100);
}

impl Eval<'_> {
    pub fn fit(&mut self, value: ValueId, wanted: ValueId) -> Fit {
        if value == wanted && value.is_known() {
            return Fit::EXACT;
        }
        if let Some(fit) = self.rules(self.file).conversion(self, value, wanted) {
            return fit;
        }
        if !value.is_known() || !wanted.is_known() {
            return Fit::MAYBE;
        }
        self.deeper(|eval| eval.fit_known(value, wanted)).unwrap_or(Fit::MAYBE)
    }

    fn fit_known(&mut self, value: ValueId, wanted: ValueId) -> Fit {
        let best = |fits: &mut dyn Iterator<Item = Fit>| fits.max().unwrap_or(Fit::MAYBE);
        match (self.get(value).clone(), self.get(wanted).clone()) {
            (Value::External(_), _) => Fit::MAYBE,
            (Value::Union(values) | Value::Intersection(values), _) => {
                best(&mut values.into_iter().map(|one| self.fit(one, wanted)))
            }
            (_, Value::Union(options)) => best(&mut options.into_iter().map(|one| self.fit(value, one))),
            (_, Value::Intersection(parts)) => {
                parts.into_iter().map(|one| self.fit(value, one)).min().unwrap_or(Fit::MAYBE)
            }
            (_, Value::Variable(..)) => match self.bound_of(wanted) {
                bound if bound.is_known() => self.fit(value, bound).min(Fit::SUBTYPE),
                _ => Fit::ANYTHING,
            },
            _ if self.root_instance(self.file) == Some(wanted) => Fit::ANYTHING,
            (Value::Variable(..), _) => {
                let bound = self.bound_of(value);
                self.fit(bound, wanted)
            }
            (Value::Type(value), Value::Type(wanted)) => self.fit(value, wanted),
            (Value::Tuple(values), Value::Tuple(items)) if values.len() == items.len() => Fit::SUBTYPE,
            (Value::Tuple(items), _) => {
                self.tuple_instance(items).map_or(Fit::UNLIKELY, |value| self.fit(value, wanted))
            }
            (Value::Function(_), _) => self.fit_callable(value, wanted),
            (
                Value::Instance(..) | Value::This(_) | Value::Foreign(..),
                Value::Instance(..) | Value::This(_) | Value::Foreign(..),
            ) => self.fit_class(value, wanted),
            (Value::Object { .. }, Value::Object { .. } | Value::Instance(..)) => Fit::MAYBE,
            _ => Fit::UNLIKELY,
        }
    }

    fn fit_callable(&mut self, value: ValueId, wanted: ValueId) -> Fit {
        match (self.callable(value), self.callable(wanted)) {
            (Some(given), Some(wanted)) if self.parameters(&given).len() == self.parameters(&wanted).len() => {
                let differs =
                    self.semantics(given.file).weighs_lambda_results && self.differs_in_result(&given, &wanted);
                Fit(Fit::EXACT.0 - u8::from(differs))
            }
            (Some(_), Some(_)) => Fit::CONVERTS,
            _ if matches!(self.get(wanted), Value::Foreign(..)) => Fit::MAYBE,
            _ => Fit::UNLIKELY,
        }
    }

    /// Whether just one of a lambda and the type that is wanted of it gives a value.
    fn differs_in_result(&mut self, given: &Callee, wanted: &Callee) -> bool {
        let is_void = |value| matches!(value, ValueId::NOTHING | ValueId::EXTERNAL);
        let signature = self.signature(given.file, given.signature);
        // A result that rests on the parameters would rest on the choice that is being made.
        let is_independent = signature.parameters.is_empty()
            || matches!(self.expr(given.file, signature.returns), Expr::Nothing | Expr::Instance(_));
        if !is_independent {
            return false;
        }
        let result = self.returned_by(given).value;
        (is_void(result) || result.is_known()) && is_void(result) != is_void(self.returned_by(wanted).value)
    }

    /// Whether an instance has the type arguments that an extension of its class asks for.
    pub fn has_arguments_for(&mut self, instance: ValueId, extension: &Part) -> bool {
        let target = self.this(extension.file, extension.scope);
        let pairs: Vec<_> =
            self.arguments(instance).iter().copied().zip(self.arguments(target).iter().copied()).collect();
        // A type parameter, `Self` or an interface may stand for whatever is wanted.
        pairs.into_iter().all(|(given, wanted)| {
            matches!(self.get(given), Value::Variable(..) | Value::This(_))
                || self.is_interface(given)
                || self.fit(given, wanted) != Fit::NO
        })
    }

    /// An instance of a generic subclass, with the type arguments that it has as the instance `ancestor`.
    fn downcast(&mut self, ancestor: ValueId, instance: ValueId) -> ValueId {
        let Value::Instance(class, written) = self.get(instance).clone() else { return instance };
        let parameters = self.generics_of(class);
        if self.arguments(ancestor).is_empty() || !(written.is_empty() || written == parameters) {
            return instance;
        }
        let (generic, mut env) = (self.intern(Value::Instance(class, parameters)), Env::new());
        if let Some((seen, _)) = self.upcast(generic, ancestor) {
            self.unify(seen, ancestor, &mut env);
        }
        if env.is_empty() { instance } else { self.substitute(generic, &env) }
    }

    fn fit_class(&mut self, value: ValueId, wanted: ValueId) -> Fit {
        if let Some((seen, distance)) = self.upcast(value, wanted) {
            let arguments: Vec<_> =
                self.arguments(seen).iter().copied().zip(self.arguments(wanted).iter().copied()).collect();
            // Variance is not known here, so type arguments count only when they are unrelated both ways.
            if arguments.into_iter().any(|(a, b)| self.fit(a, b) <= Fit::UNLIKELY && self.fit(b, a) <= Fit::UNLIKELY) {
                return Fit::UNLIKELY;
            }
            return Fit(Fit::EXACT.0 - distance.min(usize::from(Fit::EXACT.0 - Fit::SUBTYPE.0)) as u8);
        }
        let lineage = self.lineage(value);
        let is_structural = self.class_of(wanted).is_some_and(|class| self.semantics(class.file).is_dynamic);
        let head = self.head(wanted);
        let may_be_behind = self.is_outside(head) && lineage.iter().any(|&ancestor| self.is_outside(ancestor));
        if is_structural || may_be_behind || lineage.contains(&ValueId::UNKNOWN) { Fit::UNLIKELY } else { Fit::NO }
    }

    /// What a check against the instance `to` leaves of a value, when it passes or when it fails.
    pub(super) fn narrow(&mut self, value: ValueId, to: ValueId, passed: bool) -> ValueId {
        let is_within = |eval: &mut Self, inner: ValueId, outer: ValueId| {
            inner.is_known()
                && eval.alternatives(outer).into_iter().any(|one| one.is_known() && eval.upcast(inner, one).is_some())
        };
        let narrowed =
            self.map(value, |eval, one| match (is_within(eval, one, to), passed) {
                (true, true) | (false, false) => one,
                (true, false) => ValueId::NOTHING,
                (false, true) => eval.map(to, |eval, option| {
                    if is_within(eval, option, one) { eval.downcast(one, option) } else { ValueId::NOTHING }
                }),
            });
        match narrowed {
            ValueId::NOTHING if !passed => value,
            ValueId::NOTHING if to.is_known() && self.class_of(value).is_some() => {
                self.intern(Value::Intersection([value, to].into_iter().collect()))
            }
            ValueId::NOTHING => to,
            _ => narrowed,
        }
    }

    /// A type as far as it tells overloads apart.
    pub fn erased(&mut self, value: ValueId) -> ValueId {
        match self.get(value) {
            Value::Variable(..) | Value::Unknown => ValueId::UNKNOWN,
            Value::Function(_) => self.intern(Value::External(Name::CALL)),
            Value::Union(_) => self.map(value, Self::erased),
            Value::Tuple(items) => {
                let items = items.clone().into_iter().map(|item| self.erased(item)).collect();
                self.intern(Value::Tuple(items))
            }
            _ => self.head(value),
        }
    }
}
