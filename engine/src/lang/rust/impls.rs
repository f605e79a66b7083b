//! Which `impl` a call means: by its type arguments, its bounds and whether its trait is in scope.

use kenning_index_format::{Confidence, EdgeKind, NodeKind};
use rustc_hash::FxHashMap;

use super::inference::standard;
use super::{COMPILED, RENAMED, RUST, VALUES};
use crate::facts::{Bind, Expr, ExprId, FileId, Key, Name, ScopeId, ScopeKind, Space, UseKind};
use crate::resolve::{ANY_TYPE, Callee, Def, Eval, Fit, Part, Place, Typed, Value, ValueId, Values};

/// How many `impl`s deep a bound is followed, each resting on the next.
const MAX_PROOF_DEPTH: u32 = 3;
/// A name that more files than this declare is too common to go by.
const MAX_NAMESAKE_FILES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Answer {
    No,
    Maybe,
    Yes,
}

fn project_class(eval: &Eval, instance: ValueId) -> Option<Def> {
    eval.class_of(instance).filter(|class| !eval.is_library(class.file))
}

fn project_trait(eval: &mut Eval, instance: ValueId) -> Option<Def> {
    project_class(eval, instance).filter(|&class| eval.symbol(class).kind == NodeKind::Interface)
}

/// The traits of a bound, or of a `dyn A + B`.
fn conjuncts(eval: &Eval, value: ValueId) -> Values {
    if let Value::Intersection(parts) = eval.get(value) { parts.clone() } else { Values::from_slice(&[value]) }
}

/// An instance of the trait that an `impl` is for.
fn contract(eval: &mut Eval, file: FileId, scope: ScopeId) -> Option<ValueId> {
    let scope = eval.scope(file, scope);
    let base = scope.bases.first().filter(|_| matches!(scope.kind, ScopeKind::Extension { .. }))?;
    let ty = eval.value(file, base.ty);
    Some(eval.instance(ty))
}

pub fn applies(eval: &mut Eval, part: &Part, instance: ValueId, name: Name) -> bool {
    let ScopeKind::Extension { name: extended, .. } = eval.scope(part.file, part.scope).kind else { return true };
    if eval.is_library(part.file) {
        return true;
    }
    let pattern = eval.this(part.file, part.scope);
    let contract = contract(eval, part.file, part.scope).and_then(|contract| project_class(eval, contract));
    // `impl Trait for &dyn Trait` only forwards to the trait's own methods.
    if contract.is_some() && contract == eval.class_of(pattern) {
        return false;
    }
    if is_replaced(eval, part, instance, name) || (extended == ANY_TYPE && is_forwarding(eval, part.file, part.scope)) {
        return false;
    }
    // No other type has the members of the project's own, so only a plain contradiction counts.
    if extended != ANY_TYPE && project_class(eval, instance).is_some() {
        return matches(eval, pattern, instance, 0) != Answer::No
            && !contract.is_some_and(|contract| is_outranked(eval, contract, instance, name));
    }
    if contract.is_some_and(|contract| !is_in_scope(eval, contract)) {
        return false;
    }
    match matches(eval, pattern, instance, MAX_PROOF_DEPTH) {
        Answer::Maybe => {
            let files = eval.publishers(RUST.family, Key::member(RUST.family, name));
            let is_static =
                eval.bindings_in(part.file, part.scope, name).iter().any(|it| it.flags.contains(Bind::STATIC_ONLY));
            extended == ANY_TYPE
                || (contract.is_some() && (is_static || !files.into_iter().any(|file| eval.is_library(file))))
        }
        answer => answer == Answer::Yes,
    }
}

/// `impl<T: Trait> Trait for &T` gives the trait to nothing that lacks it.
fn is_forwarding(eval: &mut Eval, file: FileId, scope: ScopeId) -> bool {
    let (pattern, given) = (eval.this(file, scope), contract(eval, file, scope));
    let bound = eval.bound_of(pattern);
    bound != pattern
        && given.is_some_and(|given| conjuncts(eval, bound).into_iter().any(|one| eval.upcast(one, given).is_some()))
}

/// Whether a default build leaves an `impl` out, and has another that gives the type this name.
fn is_replaced(eval: &mut Eval, part: &Part, instance: ValueId, name: Name) -> bool {
    let is_left_out = |eval: &mut Eval, part: &Part| {
        let conditions = eval.bindings_in(part.file, part.scope, COMPILED);
        conditions.first().is_some_and(|condition| eval.value(part.file, condition.value) == ValueId::NOTHING)
    };
    is_left_out(eval, part) && parts_with(eval, instance, name).iter().any(|other| !is_left_out(eval, other))
}

fn parts_with(eval: &mut Eval, instance: ValueId, name: Name) -> Vec<Part> {
    let mut parts = eval.parts(instance).to_vec();
    parts.retain(|part| !eval.bindings_in(part.file, part.scope, name).is_empty());
    parts
}

/// Whether a trait is out of scope, while another one that gives the type this name is in scope.
fn is_outranked(eval: &mut Eval, own: Def, instance: ValueId, name: Name) -> bool {
    let parts = parts_with(eval, instance, name);
    parts.len() > 1
        && !is_in_scope(eval, own)
        && parts.iter().any(|part| {
            let rival = contract(eval, part.file, part.scope);
            rival.is_some_and(|rival| project_class(eval, rival).is_none_or(|rival| is_in_scope(eval, rival)))
        })
}

/// Whether any scope of the file being resolved has the trait.
fn is_in_scope(eval: &mut Eval, contract: Def) -> bool {
    let (file, name) = (eval.file(), eval.symbol(contract).anchor.tag);
    let names = [name, RENAMED.join(name)];
    let found = eval.remembered(file, names[1], |eval| {
        let facts = eval.own_facts();
        let globbing = (0..facts.scopes.len()).filter(|&index| !facts.scopes[index].wildcards.is_empty());
        // What a function imports, or an `impl` names by its path, has left no binding.
        let is_named =
            facts.exprs.iter().any(|expr| matches!(*expr, Expr::Member { name: member, .. } if member == name));
        let is_seen = is_named
            || contract.file == file
            || globbing
                .map(ScopeId::at)
                .any(|scope| names.iter().any(|&name| !eval.lookup(file, scope, name, Space::TYPE).missed));
        if is_seen { ValueId::EXTERNAL } else { ValueId::NOTHING }
    });
    found != ValueId::NOTHING
}

/// Whether the type that an `impl` is written for covers a value. Bounds count while `depth` lasts.
fn matches(eval: &mut Eval, pattern: ValueId, actual: ValueId, depth: u32) -> Answer {
    let all = |eval: &mut Eval, patterns: &[ValueId], actuals: &[ValueId]| {
        let actuals = actuals.iter().copied().chain(std::iter::repeat(ValueId::UNKNOWN));
        patterns.iter().zip(actuals).map(|(&one, other)| matches(eval, one, other, depth)).min().unwrap_or(Answer::Yes)
    };
    match (eval.get(pattern).clone(), eval.get(actual).clone()) {
        _ if pattern == actual => Answer::Yes,
        (Value::Variable(..), _) if depth > 0 => {
            let bound = eval.bound_of(pattern);
            conjuncts(eval, bound)
                .into_iter()
                .map(|one| implements(eval, actual, one, depth - 1))
                .min()
                .unwrap_or(Answer::Yes)
        }
        (Value::Tuple(patterns), Value::Tuple(actuals)) if patterns.len() == actuals.len() => {
            all(eval, &patterns, &actuals)
        }
        (Value::Instance(_, patterns), Value::Instance(_, actuals))
        | (Value::Foreign(_, patterns), Value::Foreign(_, actuals))
            if eval.head(pattern) == eval.head(actual) =>
        {
            all(eval, &patterns, &actuals)
        }
        (Value::Intersection(parts), _) => {
            parts.first().map_or(Answer::Maybe, |&first| matches(eval, first, actual, depth))
        }
        (_, Value::Intersection(parts)) => {
            parts.first().map_or(Answer::Maybe, |&first| matches(eval, pattern, first, depth))
        }
        (Value::Instance(..) | Value::Tuple(_), Value::Instance(..) | Value::Tuple(_)) => Answer::No,
        _ if project_class(eval, actual).is_some() && matches!(eval.get(pattern), Value::Foreign(..)) => Answer::No,
        _ => Answer::Maybe,
    }
}

/// Only the project's traits are known well enough to say no.
fn implements(eval: &mut Eval, value: ValueId, wanted: ValueId, depth: u32) -> Answer {
    if project_trait(eval, wanted).is_none() {
        return Answer::Yes;
    }
    let bound = eval.bound_of(value);
    let mut candidates: Vec<(FileId, ScopeId)> = Vec::new();
    for one in conjuncts(eval, bound) {
        match eval.get(one).clone() {
            Value::Instance(class, _) if eval.is_library(class.file) => {
                candidates.extend(eval.parts(one).iter().map(|part| (part.file, part.scope)));
            }
            Value::Instance(..) | Value::This(_) | Value::Foreign(..) if eval.upcast(one, wanted).is_some() => {
                return Answer::Yes;
            }
            Value::Instance(..) | Value::This(_) => {}
            _ => return Answer::Maybe,
        }
    }
    for file in eval.publishers(RUST.family, Key::extension(RUST.family, ANY_TYPE)) {
        candidates.extend(eval.scopes_adding_to(file, ANY_TYPE).iter().map(|&scope| (file, scope)));
    }
    let answer = |(file, scope)| {
        contract(eval, file, scope).and_then(|contract| eval.upcast(contract, wanted))?;
        let pattern = eval.this(file, scope);
        (!is_forwarding(eval, file, scope)).then(|| matches(eval, pattern, value, depth))
    };
    candidates.into_iter().filter_map(answer).max().unwrap_or(Answer::No)
}

/// Whether a file has an `impl` for a type of this name that nothing defines.
pub fn has_impl_of_unknown(eval: &mut Eval, file: FileId, name: Name) -> bool {
    eval.scopes_adding_to(file, name).iter().any(|&scope| match eval.scope(file, scope).kind {
        ScopeKind::Extension { target, .. } => {
            matches!(eval.expr(file, target), Expr::Name { .. }) && eval.bindings_named(file, name).is_empty()
        }
        _ => false,
    })
}

/// A method of something that a library gave is likely the one that a trait in scope adds to a library's type.
pub fn link_library_values(eval: &mut Eval) {
    let (file, facts) = (eval.file(), eval.own_facts());
    let mut added = FxHashMap::default();
    for used in facts.uses.iter().filter(|used| used.kind == UseKind::Call) {
        let Expr::Call { callee, .. } = facts.expr(used.expr) else { continue };
        let Expr::Member { name, space: Space::FUNCTION, .. } = facts.expr(callee) else { continue };
        if eval.value(file, callee) == ValueId::OPAQUE
            && let Some(method) = *added.entry(name).or_insert_with(|| sole_addition(eval, name))
        {
            eval.edge(
                Place { file, symbol: used.within },
                method.into(),
                EdgeKind::Calls,
                Confidence::Unique,
                used.line,
            );
        }
    }
}

/// The method of this name, if a trait in scope adds just one to types that are not the project's.
fn sole_addition(eval: &mut Eval, name: Name) -> Option<Def> {
    let files = eval.publishers(RUST.family, Key::member(RUST.family, name));
    if files.len() > MAX_NAMESAKE_FILES || files.iter().any(|&file| eval.is_library(file)) {
        return None;
    }
    let mut found = None;
    for file in files {
        for binding in eval.bindings_named(file, name) {
            let Some(given) = contract(eval, file, binding.scope) else { continue };
            let Some(contract) = project_class(eval, given) else { continue };
            let extended = eval.this(file, binding.scope);
            if project_class(eval, extended).is_none() && is_in_scope(eval, contract) {
                let method = match is_forwarding(eval, file, binding.scope) {
                    true => eval.find_member(given, name, Space::FUNCTION)?,
                    false => eval.eval(file, binding.value),
                };
                let method = *method.via.first()?;
                eval.symbol(method);
                if found.replace(method).is_some() {
                    return None;
                }
            }
        }
    }
    found
}

fn only(eval: &mut Eval, version: &Callee) -> Typed {
    let via = eval.function_def(version).into_iter().collect();
    Typed { via, ..Typed::of(eval.intern(Value::Function([version.clone()].into()))) }
}

fn versions_of(eval: &mut Eval, instance: ValueId, name: Name) -> Option<Vec<Callee>> {
    let ty = eval.type_of(instance);
    let found = eval.find_member(ty, name, VALUES)?;
    if let Value::Function(versions) = eval.get(found.value) { Some(versions.to_vec()) } else { None }
}

/// The function that a type's `impl` of one trait gives a name.
pub fn implemented(eval: &mut Eval, instance: ValueId, wanted: ValueId, name: Name) -> Option<Typed> {
    let versions = versions_of(eval, instance, name)?;
    let mut fitting = Vec::new();
    for part in eval.parts(instance).to_vec() {
        let Some(binding) = eval.bindings_in(part.file, part.scope, name).first() else { continue };
        let Some(given) = contract(eval, part.file, part.scope) else { continue };
        if !eval.is_library(part.file) && eval.head(given) == eval.head(wanted) {
            let function = eval.expr(part.file, binding.value);
            let is_meant = |one: &&Callee| one.file == part.file && Expr::Function(one.signature) == function;
            fitting.extend(versions.iter().find(is_meant).map(|version| only(eval, version)));
        }
    }
    eval.overloaded(fitting)
}

/// The function that `Owner::name(argument, ..)` runs, where the argument decides it.
pub fn by_argument(eval: &mut Eval, file: FileId, path: ExprId, argument: ExprId) -> Option<Typed> {
    let Expr::Member { object, name, .. } = eval.expr(file, path) else { return None };
    let (owner, declared) = (eval.value(file, object), eval.value(file, path));
    let owner = eval.instance(owner);
    if [Name::fixed("from"), Name::fixed("try_from")].contains(&name) {
        let Value::Function(versions) = eval.get(declared).clone() else { return None };
        let argument = eval.eval(file, argument);
        return conversion(eval, owner, name, &versions, &argument);
    }
    // `Trait::method(receiver)` runs the version of the receiver's type. A library's trait is known by name alone.
    let is_own = project_trait(eval, owner).is_some();
    let is_method = eval.callable(declared).is_some_and(|function| eval.receiver_of(&function).is_some());
    let may_be_trait = is_own && is_method || eval.type_name(owner).is_some() && project_class(eval, owner).is_none();
    let receiver = may_be_trait.then(|| eval.eval(file, argument))?;
    // A library's type has more `impl`s of a library's trait than the project's.
    eval.upcast(receiver.value, owner).filter(|_| is_own || project_class(eval, receiver.value).is_some())?;
    let found = implemented(eval, receiver.value, owner, name).or_else(|| {
        // A type's own functions come before those that it has for a trait.
        let last = versions_of(eval, receiver.value, name).filter(|_| is_own)?.pop()?;
        Some(only(eval, &last))
    });
    Some(found?.inferred_if(receiver.inferred))
}

/// A type has more conversions than are written for it, so the argument must show that one is meant.
fn conversion(eval: &mut Eval, owner: ValueId, name: Name, versions: &[Callee], argument: &Typed) -> Option<Typed> {
    let mut fitting = Vec::new();
    for version in versions.iter().filter(|version| !eval.is_library(version.file)).collect::<Vec<_>>() {
        let Some(parameter) = eval.parameters(version).first() else { continue };
        let wanted = eval.parameter_value(version, parameter);
        let is_generic = |eval: &Eval, value| matches!(eval.get(value), Value::Variable(..));
        let fit = eval.fit(argument.value, wanted);
        let is_sole = versions.len() == 1 && !is_generic(eval, argument.value) && argument.value != owner;
        let answer = matches(eval, wanted, argument.value, MAX_PROOF_DEPTH);
        if answer == Answer::Yes || (answer == Answer::Maybe && (is_sole || fit > Fit::SUBTYPE)) {
            fitting.push((answer, fit, version));
        }
    }
    if let Some(&(answer, _, best)) = fitting.iter().rev().max_by_key(|&&(answer, fit, _)| (answer, fit)) {
        return Some(only(eval, best).inferred_if(argument.inferred || answer == Answer::Maybe));
    }
    if let Some(own) = versions.iter().find(|version| eval.is_library(version.file)) {
        return Some(only(eval, own));
    }
    let any = standard(eval, "_Any", &[owner]);
    let any = eval.type_of(any);
    eval.find_member(any, name, VALUES)
}
