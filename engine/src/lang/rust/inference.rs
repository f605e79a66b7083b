//! The parts of Rust's type inference that are its own: `Deref`, associated types, patterns and blanks.

use crate::facts::{ExprId, FileId, Name, Space};
use crate::resolve::{Env, Eval, Typed, Value, ValueId, Values};

/// The foreign type that stands for `T::Name` until `T` is known. Its arguments are `T` and the name.
const PROJECTION: Name = Name::fixed("<projection>");
/// How many smart pointers, one in another, are seen through.
const MAX_DEREFS: usize = 8;

/// An instance of a class of the prelude.
pub fn standard(eval: &mut Eval, class: &str, arguments: &[ValueId]) -> ValueId {
    let ty = eval.builtin_type(eval.file(), Name::of(class));
    let instance = eval.instance(ty);
    eval.class_of(instance).map_or(instance, |class| eval.intern(Value::Instance(class, arguments.into())))
}

fn is_standard(eval: &mut Eval, value: ValueId, class: &str) -> bool {
    eval.head(value) == standard(eval, class, &[])
}

/// The value of an associated type of `owner`, as far as that is known.
fn project(eval: &mut Eval, owner: ValueId, name: Name) -> ValueId {
    let owner = settled(eval, owner);
    let ty = eval.member(eval.file(), owner, name, Space::TYPE).value;
    eval.instance(ty)
}

/// A value, with the associated type that it stands for looked up.
pub fn settled(eval: &mut Eval, value: ValueId) -> ValueId {
    match (eval.get(value), eval.arguments(value)) {
        (Value::Foreign(PROJECTION, _), &[owner, name]) => match *eval.get(name) {
            Value::External(name) => eval.deeper(|eval| project(eval, owner, name)).unwrap_or(ValueId::UNKNOWN),
            _ => value,
        },
        _ => value,
    }
}

/// `Owner::Name` as a type. That of a type parameter waits for the parameter's argument.
pub fn associated(eval: &mut Eval, file: FileId, owner: ValueId, name: Name) -> Typed {
    let instance = eval.instance(owner);
    if !matches!(eval.get(instance), Value::Variable(..) | Value::Foreign(PROJECTION, _)) {
        return eval.member(file, owner, name, Space::TYPE);
    }
    let bound = project(eval, instance, name);
    let is_given = match *eval.get(bound) {
        Value::Variable(home, variable) => eval.variable(home, variable).name != name,
        _ => bound.is_known(),
    };
    let name = eval.intern(Value::External(name));
    let value =
        if is_given { bound } else { eval.intern(Value::Foreign(PROJECTION, Values::from_slice(&[instance, name]))) };
    Typed::of(eval.type_of(value))
}

/// What `*value` is, if the value is a smart pointer.
pub fn target(eval: &mut Eval, value: ValueId) -> Option<ValueId> {
    let deref = eval.find_member(value, Name::fixed("deref"), Space::FUNCTION)?;
    let deref = eval.callable(deref.value)?;
    let target = eval.returned_by(&deref).value;
    Some(settled(eval, target))
}

/// A member that every type may have, or one behind smart pointers.
pub fn hidden_member(eval: &mut Eval, file: FileId, object: ValueId, name: Name, space: Space) -> Option<Typed> {
    let (mut object, is_static) = match *eval.get(object) {
        Value::Type(instance) => (instance, true),
        _ => (object, false),
    };
    let side = |eval: &mut Eval, instance| if is_static { eval.type_of(instance) } else { instance };
    if let Value::Foreign(PROJECTION, _) = eval.get(object) {
        let known = settled(eval, object);
        let known =
            if matches!(eval.get(known), Value::Foreign(PROJECTION, _)) { ValueId::UNKNOWN } else { side(eval, known) };
        return Some(eval.member(file, known, name, space));
    }
    let any = standard(eval, "_Any", &[object]);
    let any = side(eval, any);
    if let Some(found) = eval.find_member(any, name, space).filter(|_| space.contains(Space::FUNCTION)) {
        return Some(found);
    }
    let mut inner = target(eval, object).filter(|_| !is_static);
    for _ in 0..MAX_DEREFS {
        object = inner?;
        if name == Name::CALL && matches!(eval.get(object), Value::Function(_)) {
            return Some(Typed::of(object));
        }
        inner = target(eval, object).filter(|_| eval.find_member(object, name, space).is_none());
        if inner.is_none() {
            return Some(eval.member(file, object, name, space));
        }
    }
    None
}

/// What `.await` gives. Other crates' locks are stubbed as giving their guards at once.
pub fn awaited(eval: &mut Eval, future: ValueId) -> ValueId {
    match eval
        .reach_member(eval.file(), future, Name::fixed("Output"), Space::TYPE)
        .filter(|found| found.value != ValueId::EXTERNAL && !found.missed)
    {
        Some(output) => eval.instance(output.value),
        None if is_standard(eval, future, "_Guard") || !future.is_known() => future,
        None => ValueId::OPAQUE,
    }
}

/// How many parts of a value's type are not known.
fn gaps(eval: &mut Eval, value: ValueId) -> usize {
    let parts = match eval.get(value).clone() {
        Value::Nothing => return usize::MAX,
        Value::Variable(file, _) => return if eval.is_library(file) { 2 } else { 0 },
        Value::Instance(class, arguments) if arguments.is_empty() => return eval.generics_of(class).len().min(1) * 3,
        Value::Instance(_, parts) | Value::Tuple(parts) => parts,
        _ => return if value.is_known() { 0 } else { 100 },
    };
    parts.into_iter().map(|part| gaps(eval, part).min(2)).sum()
}

/// Of expressions that have one type, the first that leaves least of it open.
pub fn most_telling(eval: &mut Eval, file: FileId, operands: &[ExprId]) -> Typed {
    let mut best = (usize::MAX, ValueId::NOTHING);
    for &operand in operands {
        let value = eval.value(file, operand);
        let open = gaps(eval, value);
        if open < best.0 {
            best = (open, value);
        } else if eval.head(value) == eval.head(best.1) {
            best.1 = filled(eval, best.1, value);
        }
        if best.0 == 0 {
            break;
        }
    }
    Typed::of(best.1).inferred_if(true)
}

/// `written` with its blanks taken from `actual`. A `Vec` there may be what `collect` was given.
pub fn filled(eval: &mut Eval, written: ValueId, actual: ValueId) -> ValueId {
    let pair_up = |eval: &mut Eval, blanks: &[ValueId], given: &[ValueId]| -> Values {
        let given = given.iter().copied().chain(std::iter::repeat(ValueId::UNKNOWN));
        blanks.iter().zip(given).map(|(&blank, given)| filled(eval, blank, given)).collect()
    };
    let value = match (eval.get(written).clone(), eval.get(actual).clone()) {
        (_, Value::Unknown | Value::Nothing) => return written,
        (Value::Unknown, _) => return actual,
        (Value::Variable(file, _), _) if eval.is_library(file) => return actual,
        (Value::Tuple(blanks), Value::Tuple(given)) => Value::Tuple(pair_up(eval, &blanks, &given)),
        (Value::Instance(class, blanks), Value::Instance(other, given)) if class == other => {
            Value::Instance(class, pair_up(eval, &blanks, &given))
        }
        (Value::Instance(class, blanks), Value::Instance(_, items)) if is_standard(eval, actual, "Vec") => {
            let item = items.first().copied().unwrap_or(ValueId::UNKNOWN);
            let given = match eval.get(item).clone() {
                Value::Instance(wrapper, held) if wrapper == class && !is_standard(eval, item, "Vec") => {
                    Values::from_slice(&[standard(eval, "Vec", held.get(..1).unwrap_or_default())])
                }
                Value::Tuple(entry) if blanks.len() > 1 => entry,
                _ => items,
            };
            Value::Instance(class, pair_up(eval, &blanks, &given))
        }
        _ => return written,
    };
    eval.intern(value)
}

/// A field of the struct or the variant `shape`, in a value that matched it.
pub fn field(eval: &mut Eval, file: FileId, shape: ValueId, matched: ValueId, name: Name) -> ValueId {
    let matched = settled(eval, matched);
    if let Value::Type(instance) = *eval.get(shape) {
        let owner = if eval.head(matched) == eval.head(instance) { matched } else { instance };
        return eval.member(file, owner, name, Space::VALUE).value;
    }
    let Some(variant) = eval.callable(shape) else {
        return if shape.is_known() { ValueId::OPAQUE } else { ValueId::UNKNOWN };
    };
    let Some(field) = eval.parameters(&variant).iter().find(|field| field.name == name) else {
        return ValueId::UNKNOWN;
    };
    let (whole, field) = (eval.returned_by(&variant).value, eval.parameter_value(&variant, field));
    let mut env = Env::new();
    eval.unify(whole, matched, &mut env);
    eval.substitute(field, &env)
}

/// A unit struct's name is a value of it. A tuple struct's is its constructor.
pub fn unit(eval: &mut Eval, value: ValueId) -> ValueId {
    let Value::Type(instance) = *eval.get(value) else { return value };
    if eval.find_member(instance, Name::fixed("0"), Space::VALUE).is_some() { value } else { instance }
}
