//! The evaluations that the common expressions cannot spell.

use super::walk::Walk;
use super::{AWAITED, EXPORTS, INDEXED};
use crate::facts::{Expr, ExprId, FileId, Name, ScopeId, Space};
use crate::resolve::{Eval, Typed, Value, ValueId, Values};

/// How many promises, one inside the other, awaiting sees through.
const MAX_AWAITS: u32 = 3;
const MAX_PROPERTIES: usize = 16;
const PROJECTION: Name = Name::fixed("<projection>");

#[derive(Clone, Copy)]
pub enum Operator {
    /// A module: what `module.exports =` gives it, or else itself.
    Require,
    /// A module that is used as a whole: itself.
    Pass,
    /// A promise or any other value: what it settles to.
    Await,
    /// An object: what an unknown key takes out of it.
    Index,
    /// A member of a value of some type: the indexed access `Type["member"]`.
    Project,
    /// A value and what `new` makes of it: the value if it is a class, or else the type of what it makes.
    AsClass,
    /// A value: itself if it is a function or a class.
    IfCallable,
    /// A value: its call signatures, if they are the project's and name no function.
    Signatures,
    /// Three values: the second if the first is known, or else the third.
    IfKnown,
    /// A union, a member of it and some literals: the alternatives whose member may be one of them.
    Among,
    /// The same operands: the alternatives whose member may be something else.
    NotAmong,
    /// What an unknown key takes out of an object, the object and a key: the indexed access `Type[Key]`.
    Keyed,
    /// A function: the tuple of its parameters.
    Parameters,
    /// A union and a member of it: the alternatives that have the member.
    Having,
    /// The same operands: the alternatives that lack it.
    Lacking,
}

const OPERATORS: [Operator; 15] = {
    use Operator::*;
    [
        Require, Pass, Await, Index, Project, AsClass, IfCallable, Signatures, IfKnown, Among, NotAmong, Keyed,
        Parameters, Having, Lacking,
    ]
};

impl Walk<'_> {
    pub fn operate(&mut self, operator: Operator, operands: &[ExprId]) -> ExprId {
        self.w.operator(operator as u8, operands)
    }
}

pub fn evaluate(eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Option<Typed> {
    let (&first, rest) = operands.split_first()?;
    let subject = eval.eval(file, first);
    let value = subject.value;
    Some(match (*OPERATORS.get(usize::from(code))?, rest) {
        (Operator::Require, _) => whole_export(eval, value).unwrap_or(subject),
        (Operator::Pass, _) => subject,
        (Operator::Await, _) => subject.derive(settled(eval, value, MAX_AWAITS)),
        (Operator::Index, _) => match any_property(eval, value) {
            Some(any) => Typed::of(any).inferred_if(true),
            None => subject.derive(eval.map(value, |eval, one| indexed(eval, file, one))),
        },
        (Operator::Project, _) => subject.derive(deferred(eval, file, first, value).unwrap_or(value)),
        (Operator::AsClass, _) if matches!(eval.get(value), Value::Type(_)) => subject,
        (Operator::AsClass, &[ExprId::NOTHING]) => Typed::of(ValueId::NOTHING),
        (Operator::AsClass, &[made]) => {
            let made = eval.value(file, made);
            Typed { value: eval.type_of(made), ..subject }
        }
        (Operator::Keyed, &[object, key]) => {
            let parts = Values::from_slice(&[eval.value(file, object), eval.value(file, key)]);
            let is_open = !value.is_known() && matches!(eval.get(parts[1]), Value::Variable(..));
            if is_open { Typed::of(eval.intern(Value::Foreign(PROJECTION, parts))) } else { subject }
        }
        (Operator::Parameters, _) => {
            let function = eval.callable(value)?;
            let items = eval.parameters(&function).iter().map(|one| eval.parameter_value(&function, one)).collect();
            subject.derive(eval.intern(Value::Tuple(items)))
        }
        (operator @ (Operator::Having | Operator::Lacking), &[member]) => {
            let Expr::Member { name, .. } = eval.expr(file, member) else { return Some(subject) };
            let wanted = matches!(operator, Operator::Having);
            subject.derive(kept(eval, value, |eval, one| {
                !one.is_known() || eval.find_member(one, name, Space::VALUE).is_some() == wanted
            }))
        }
        (Operator::IfCallable, _) => is_callable(eval, value).then_some(subject)?,
        (Operator::Signatures, _) => Typed::of(signatures(eval, value)?),
        (Operator::IfKnown, &[then, otherwise]) => eval.eval(file, if value.is_known() { then } else { otherwise }),
        (operator @ (Operator::Among | Operator::NotAmong), &[member, ref literals @ ..]) => {
            let Expr::Member { name, .. } = eval.expr(file, member) else { return Some(subject) };
            let literals: Values = literals.iter().map(|&literal| eval.value(file, literal)).collect();
            subject.derive(discriminate(eval, value, name, &literals, matches!(operator, Operator::Among)))
        }
        _ => return None,
    })
}

/// `T["name"]` is worked out anew wherever `T` gets an argument, so until then it is kept as a type of
/// its own, with `T` and the name as its arguments. What its bound's member does is known at once.
fn deferred(eval: &mut Eval, file: FileId, member: ExprId, by_bound: ValueId) -> Option<ValueId> {
    let Expr::Member { object, name, .. } = eval.expr(file, member) else { return None };
    let object = eval.value(file, object);
    let is_open = matches!(eval.get(object), Value::Variable(..) | Value::This(_) | Value::Foreign(PROJECTION, _));
    let is_settled = matches!(eval.get(by_bound), Value::Function(_))
        || eval.class_of(by_bound).is_some_and(|class| eval.is_library(class.file));
    let name = eval.intern(Value::External(name));
    (is_open && !is_settled).then(|| eval.intern(Value::Foreign(PROJECTION, Values::from_slice(&[object, name]))))
}

/// What a deferred `T["name"]` comes to.
pub fn projected(eval: &mut Eval, file: FileId, value: ValueId) -> Option<ValueId> {
    let Value::Foreign(PROJECTION, parts) = eval.get(value) else { return None };
    let &[object, key] = &parts[..] else { return None };
    let name = match (eval.get(key).clone(), eval.arguments(key).first().copied()) {
        (Value::External(name), _) => name,
        (_, Some(text)) if is_literal(eval, key) => literal_name(eval.type_name(text)?),
        _ => return Some(ValueId::UNKNOWN),
    };
    Some(eval.member(file, object, name, Space::VALUE).value)
}

/// What a module is replaced with by `module.exports =` or `export =`.
pub fn whole_export(eval: &mut Eval, module: ValueId) -> Option<Typed> {
    eval.module_file(module)?;
    eval.find_member(module, EXPORTS, Space::ANY)
}

fn is_callable(eval: &Eval, value: ValueId) -> bool {
    eval.alternatives(value).iter().all(|&one| matches!(eval.get(one), Value::Function(_) | Value::Type(_)))
}

fn signatures(eval: &mut Eval, value: ValueId) -> Option<ValueId> {
    let function = eval.find_member(value, Name::CALL, Space::ANY).map_or(value, |operator| operator.value);
    let Value::Function(callees) = eval.get(function).clone() else { return None };
    callees
        .iter()
        .all(|callee| !eval.is_library(callee.file) && eval.function_def(callee).is_none())
        .then_some(function)
}

fn settled(eval: &mut Eval, value: ValueId, depth: u32) -> ValueId {
    let Some(depth) = depth.checked_sub(1) else { return value };
    eval.map(value, |eval, one| match eval.find_member(one, AWAITED, Space::VALUE) {
        Some(inner) => settled(eval, inner.value, depth),
        None => all_settled(eval, one, depth).unwrap_or(one),
    })
}

/// What `Promise.all` gives: a tuple or an array, with each item awaited.
fn all_settled(eval: &mut Eval, value: ValueId, depth: u32) -> Option<ValueId> {
    let all = eval.find_member(value, Name::fixed("__all"), Space::VALUE)?.value;
    let shape = eval.get(all).clone();
    let mut each = |items: Values| items.into_iter().map(|item| settled(eval, item, depth)).collect();
    let settled = match shape {
        Value::Tuple(items) => Value::Tuple(each(items)),
        Value::Instance(class, items) => Value::Instance(class, each(items)),
        _ => return Some(ValueId::UNKNOWN),
    };
    Some(eval.intern(settled))
}

/// The class of all the properties of a small object, if they have the same.
fn any_property(eval: &mut Eval, object: ValueId) -> Option<ValueId> {
    let Value::Object { file, scope, .. } = *eval.get(object) else { return None };
    let (&first, others) =
        eval.names_in(file, scope).split_first().filter(|(_, others)| others.len() < MAX_PROPERTIES)?;
    if scope == ScopeId::ROOT || first == INDEXED {
        return None;
    }
    let mut property = |name| eval.find_member(object, name, Space::VALUE).map(|found| found.value);
    let value = property(first).filter(|&value| others.iter().all(|&other| property(other) == Some(value)))?;
    eval.class_of(value).is_some_and(|class| !eval.is_library(class.file)).then_some(value)
}

fn indexed(eval: &mut Eval, file: FileId, object: ValueId) -> ValueId {
    match eval.member(file, object, INDEXED, Space::VALUE).value {
        ValueId::OPAQUE if object.is_known() => ValueId::UNKNOWN,
        value => value,
    }
}

/// From the text of a literal to the name of its type, which no source can spell, and back again.
pub fn literal_name(name: Name) -> Name {
    Name(!name.0)
}

pub fn is_literal(eval: &mut Eval, value: ValueId) -> bool {
    !eval.arguments(value).is_empty() && eval.type_name(value) == Some(Name::fixed("String"))
}

fn discriminate(eval: &mut Eval, union: ValueId, key: Name, literals: &[ValueId], is_among: bool) -> ValueId {
    if !matches!(eval.get(union), Value::Union(_)) || !literals.iter().all(|&literal| is_literal(eval, literal)) {
        return union;
    }
    kept(eval, union, |eval, one| {
        let Some(tag) = eval.find_member(one, key, Space::VALUE) else { return true };
        eval.alternatives(tag.value).iter().any(|tag| !is_literal(eval, *tag) || literals.contains(tag) == is_among)
    })
}

/// The alternatives that pass a test, or all of them if none does.
fn kept(eval: &mut Eval, union: ValueId, passes: impl Fn(&mut Eval, ValueId) -> bool) -> ValueId {
    let kept = eval.map(union, |eval, one| if passes(eval, one) { one } else { ValueId::NOTHING });
    if kept == ValueId::NOTHING { union } else { kept }
}
