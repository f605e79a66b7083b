//! The JVM's primitive types, and how values convert where overloads are weighed.

use crate::facts::{Name, Space};
use crate::resolve::{Eval, Fit, Value, ValueId, Values};

const STRING: Name = Name::fixed("String");
pub const ARRAY: Name = Name::fixed("Array");
const CLASS: Name = Name::fixed("Class");

/// Every class of the stubs says whether it is one of these.
const CONTAINERS: [Name; 4] =
    [Name::fixed("Iterable"), Name::fixed("Collection"), Name::fixed("List"), Name::fixed("Map")];

/// Unboxing is tried only when no overload takes the object as it is, even as an `Object`.
const UNBOXES: u8 = Fit::ANYTHING.0 - 1;

struct Primitive {
    name: Name,
    boxed: Name,
    /// It widens to those of higher rank. Zero for what is no number.
    rank: u8,
}

const fn primitive(name: &str, boxed: &str, rank: u8) -> Primitive {
    Primitive { name: Name::fixed(name), boxed: Name::fixed(boxed), rank }
}

const INT: Primitive = primitive("int", "Integer", 3);
const CHAR: Primitive = primitive("char", "Character", 2);

static PRIMITIVES: [Primitive; 8] = [
    primitive("boolean", "Boolean", 0),
    primitive("byte", "Byte", 1),
    primitive("short", "Short", 2),
    CHAR,
    INT,
    primitive("long", "Long", 4),
    primitive("float", "Float", 5),
    primitive("double", "Double", 6),
];

impl Primitive {
    /// How many steps of widening lead to another, if any do.
    fn steps_to(&self, other: &Self) -> Option<u8> {
        let widens = self.rank > 0 && self.rank < other.rank && other.name != CHAR.name;
        (self.name == other.name || widens).then(|| other.rank - self.rank)
    }
}

/// The name of a value's type, unless the project defines that type.
fn library_name(eval: &mut Eval, value: ValueId) -> Option<Name> {
    let is_own = eval.class_of(value).is_some_and(|class| !eval.is_library(class.file));
    if is_own { None } else { eval.type_name(value) }
}

fn named(name: Option<Name>) -> Option<&'static Primitive> {
    PRIMITIVES.iter().find(|primitive| Some(primitive.name) == name)
}

fn unboxed(name: Option<Name>) -> Option<&'static Primitive> {
    PRIMITIVES.iter().find(|primitive| Some(primitive.boxed) == name)
}

/// A final class whose supertypes are all in the stubs.
fn is_closed(name: Option<Name>) -> bool {
    matches!(name, Some(STRING | ARRAY | CLASS)) || unboxed(name).is_some()
}

fn is_instance(eval: &Eval, value: ValueId) -> bool {
    matches!(eval.get(value), Value::Instance(..) | Value::This(_) | Value::Foreign(..))
}

pub fn conversion(eval: &mut Eval, argument: ValueId, parameter: ValueId) -> Option<Fit> {
    if matches!(eval.get(parameter), Value::Function(_)) && is_instance(eval, argument) {
        return (named(library_name(eval, argument)).is_some() || eval.class_of(argument).is_some()).then_some(Fit::NO);
    }
    if !is_instance(eval, parameter) {
        return None;
    }
    if takes_too_few(eval, argument, parameter) {
        return Some(Fit::NO);
    }
    let (given, wanted) = (library_name(eval, argument), library_name(eval, parameter));
    if let Some(wanted) = named(wanted) {
        return to_primitive(eval, argument, given, wanted);
    }
    // What a library gives is seldom of a class of the project's, and its constants never are.
    match eval.get(argument) {
        Value::Opaque if wanted.is_none() => return Some(Fit(Fit::MAYBE.0 - 1)),
        Value::External(_) if wanted.is_none() && argument.is_known() => return Some(Fit::UNLIKELY),
        _ => {}
    }
    if let Some(given) = named(given) {
        let class = eval.builtin_type(eval.file(), given.boxed);
        let boxed = eval.instance(class);
        let fit = eval.fit(boxed, parameter);
        return Some(if fit >= Fit::SUBTYPE { Fit(Fit::CONVERTS.0 + (fit.0 - Fit::SUBTYPE.0) / 3) } else { fit });
    }
    if (given, wanted) == (Some(ARRAY), Some(ARRAY)) {
        let (&given, &wanted) = (eval.arguments(argument).first()?, eval.arguments(parameter).first()?);
        return Some(between_arrays(eval, given, wanted));
    }
    let is_function = matches!(eval.get(argument), Value::Function(_));
    let is_apart = if is_closed(given) {
        wanted != Some(super::SEMANTICS.root_class) && eval.upcast(argument, parameter).is_none()
    } else if wanted.is_some_and(|wanted| CONTAINERS.contains(&wanted)) && is_instance(eval, argument) {
        let is_known = eval.lineage(argument).iter().all(|&ancestor| eval.class_of(ancestor).is_some());
        is_known && eval.upcast(argument, parameter).is_none()
    } else {
        is_closed(wanted) && (is_function || is_instance(eval, argument))
    };
    is_apart.then_some(Fit::NO)
}

/// Whether a lambda has one parameter, written or not, where an interface's method gives it several.
fn takes_too_few(eval: &mut Eval, lambda: ValueId, interface: ValueId) -> bool {
    let Value::Function(callees) = eval.get(lambda).clone() else { return false };
    let [lambda] = &callees[..] else { return false };
    let taken = eval.parameters(lambda);
    taken.len() < 2
        && taken.iter().all(|parameter| parameter.takes.is_empty())
        && eval.function_def(lambda).is_none()
        && eval.callable(interface).is_some_and(|method| eval.parameters(&method).len() > 1)
}

fn to_primitive(eval: &mut Eval, argument: ValueId, given: Option<Name>, wanted: &Primitive) -> Option<Fit> {
    if let Some(given) = named(given) {
        // A literal may stand for a narrower number.
        let narrowed = if given.name == INT.name && wanted.rank > 0 { Fit::UNLIKELY } else { Fit::NO };
        return Some(given.steps_to(wanted).map_or(narrowed, |steps| Fit(Fit::EXACT.0 - steps)));
    }
    if let Some(given) = unboxed(given) {
        return Some(given.steps_to(wanted).map_or(Fit::NO, |steps| Fit(UNBOXES - steps)));
    }
    // A companion may hold a conversion, and knows what its opaque type is.
    if eval.find_member(argument, super::IMPLICIT_SCOPE, Space::VALUE).is_some() {
        return Some(Fit::UNLIKELY);
    }
    let is_object = is_instance(eval, argument) || matches!(eval.get(argument), Value::Function(_));
    (is_object || argument == ValueId::NOTHING).then_some(Fit::NO)
}

/// Arrays of objects are covariant; arrays of primitives do not convert.
fn between_arrays(eval: &mut Eval, given: ValueId, wanted: ValueId) -> Fit {
    let has_primitive = [given, wanted].into_iter().any(|item| named(library_name(eval, item)).is_some());
    match eval.fit(given, wanted) {
        _ if has_primitive && given != wanted && given.is_known() && is_instance(eval, wanted) => Fit::NO,
        fit if fit >= Fit::MAYBE => fit.max(Fit::SUBTYPE),
        fit => fit,
    }
}

pub fn is_string(eval: &mut Eval, value: ValueId) -> bool {
    library_name(eval, value) == Some(STRING)
}

/// The value of `left * right` and its kin: the wider number.
pub fn arithmetic(eval: &mut Eval, operands: &[ValueId]) -> ValueId {
    let mut widest: Option<&Primitive> = None;
    let mut is_in_doubt = false;
    for &operand in operands {
        let name = library_name(eval, operand);
        match named(name).or(unboxed(name)) {
            Some(number) => widest = widest.into_iter().chain([number]).max_by_key(|number| number.rank),
            None => is_in_doubt = true,
        }
    }
    match widest {
        Some(number) if !is_in_doubt => {
            let name = if (1..INT.rank).contains(&number.rank) { INT.name } else { number.name };
            eval.intern(Value::Foreign(name, Values::new()))
        }
        _ => ValueId::OPAQUE,
    }
}
