//! Which interfaces a type satisfies without saying so.
//!
//! Each interface publishes one of its methods' names, so a type is compared only with those that ask
//! for a method that it has. One that only embeds others is found through them.

use kenning_index_format::{Confidence, EdgeKind, NodeKind};
use rustc_hash::FxHashSet;

use super::rules::share_folder;
use super::types::embedded_interface;
use super::{GO, UNDERLYING, is_test_file};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, FileId, Key, Name, ScopeId, ScopeKind, Space, Takes};
use crate::resolve::{Callee, Def, Eval, Value, ValueId};

/// Joined to a method's name, a member of an interface that asks for that method.
const ASKS_FOR: Name = Name::fixed("<asks for>");
/// Joined to an interface's name, a member of one that embeds it and adds no method.
const EMBEDS: Name = Name::fixed("<embeds>");
/// A type is compared with this many interfaces at most.
const MAX_CANDIDATES: usize = 2_000;
/// How far into two types the comparison of signatures looks.
const MAX_DEPTH: u32 = 4;

/// Publishes the interface whose body the walk is in.
pub fn advertise(w: &mut Walker, interface: Node) {
    let methods = interface.children().filter_map(|element| element.field("name")).map(Node::text);
    // The longest name is likely the rarest.
    let names: Vec<Name> = match methods.max_by_key(|name| name.len()) {
        Some(method) => vec![ASKS_FOR.join(Name::of(method))],
        None => {
            interface.children().filter_map(embedded_interface).map(|name| EMBEDS.join(Name::of(name.text()))).collect()
        }
    };
    names.into_iter().for_each(|name| w.bind(name, ExprId::NOTHING, Space::ANY, Bind::DECLARED));
}

/// An interface that a type satisfies.
struct Satisfied {
    interface: Def,
    methods: Vec<Fulfilment>,
    /// Less than certain if the interface embeds one of a library's that is not known here.
    confidence: Confidence,
}

struct Fulfilment {
    given: Def,
    required: Def,
}

/// A name in a method set.
struct MethodName {
    name: Name,
    /// The file that declares it, if only that file's package can.
    private_to: Option<FileId>,
}

/// Adds the edges of the types that the file defines, or gives methods.
pub fn link(eval: &mut Eval) {
    let (file, mut seen) = (eval.file(), FxHashSet::default());
    for (index, scope) in eval.own_facts().scopes.iter().enumerate() {
        if matches!(scope.kind, ScopeKind::Class { .. } | ScopeKind::Extension { .. }) {
            let this = eval.this(file, ScopeId::at(index));
            let instance = eval.head(this);
            let class = eval.class_of(instance).filter(|&class| eval.symbol(class).kind == NodeKind::Class);
            if let Some(class) = class.filter(|&class| seen.insert(class)) {
                link_type(eval, class, instance);
            }
        }
    }
}

fn link_type(eval: &mut Eval, class: Def, instance: ValueId) {
    let file = eval.file();
    let own_line = |eval: &mut Eval, def: Def| (def.file == file).then(|| eval.symbol(def).line);
    let class_line = own_line(eval, class);
    for Satisfied { interface, methods, confidence } in satisfied_by(eval, instance) {
        if let Some(line) = class_line {
            eval.edge(class.into(), interface.into(), EdgeKind::Extends, confidence, line);
        }
        for Fulfilment { given, required } in methods.into_iter().filter(|pair| pair.given != pair.required) {
            let line =
                own_line(eval, given).or_else(|| class_line.filter(|_| is_promoted(eval, instance, given, interface)));
            if let Some(line) = line {
                eval.edge(given.into(), required.into(), EdgeKind::Overrides, confidence, line);
            }
        }
    }
}

/// Whether a method comes from an embedded type that does not satisfy the interface by itself.
fn is_promoted(eval: &mut Eval, instance: ValueId, method: Def, interface: Def) -> bool {
    let name = eval.symbol(method).anchor.tag;
    let mut owners = eval.lineage(instance).to_vec().split_off(1);
    owners.retain(|&owner| eval.find_member(owner, name, Space::ANY).is_some_and(|found| found.via.contains(&method)));
    !owners.is_empty() && owners.into_iter().all(|owner| satisfies(eval, owner, interface).is_none())
}

fn satisfied_by(eval: &mut Eval, instance: ValueId) -> Vec<Satisfied> {
    let mut pending: Vec<Name> = method_names(eval, instance).iter().map(|method| ASKS_FOR.join(method.name)).collect();
    let (mut asked, mut compared, mut found) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
    while let Some(name) = pending.pop().filter(|_| compared.len() < MAX_CANDIDATES) {
        if !asked.insert(name) {
            continue;
        }
        for interface in advertisers(eval, instance, name) {
            if let Some(satisfied) = compared.insert(interface).then(|| satisfies(eval, instance, interface)).flatten()
            {
                pending.push(EMBEDS.join(eval.symbol(interface).anchor.tag));
                found.push(satisfied);
            }
        }
    }
    found
}

/// The interfaces published under a name, less those of other packages' tests.
fn advertisers(eval: &mut Eval, instance: ValueId, name: Name) -> Vec<Def> {
    let home = eval.class_of(instance).map_or(eval.file(), |class| class.file);
    let mut interfaces = Vec::new();
    for file in eval.publishers(GO.family, Key::member(GO.family, name)).into_iter().take(MAX_CANDIDATES) {
        if !is_test_file(eval.path(file)) || share_folder(eval, home, file) {
            for binding in eval.bindings_named(file, name).iter().take(MAX_CANDIDATES) {
                if let ScopeKind::Class { symbol, .. } = eval.scope(file, binding.scope).kind {
                    interfaces.push(Def { file, symbol });
                }
            }
        }
    }
    interfaces
}

/// The methods of a type and of all that it embeds.
fn method_names(eval: &mut Eval, instance: ValueId) -> Vec<MethodName> {
    let mut names = Vec::new();
    for &ancestor in eval.lineage(instance).iter() {
        for part in eval.parts(ancestor).iter() {
            for &name in eval.names_in(part.file, part.scope) {
                let bindings = eval.bindings_in(part.file, part.scope, name).iter();
                let mut methods = bindings.filter(|binding| binding.flags.contains(Bind::DEFINITION));
                if let Some(method) =
                    methods.find(|binding| matches!(eval.expr(part.file, binding.value), Expr::Function(_)))
                {
                    names.push(MethodName {
                        name,
                        private_to: method.flags.contains(Bind::UNSTARRED).then_some(part.file),
                    });
                }
            }
        }
    }
    names
}

fn satisfies(eval: &mut Eval, instance: ValueId, interface: Def) -> Option<Satisfied> {
    let ty = eval.symbol_value(interface).value;
    let contract = eval.instance(ty);
    let mut methods = Vec::new();
    for MethodName { name, private_to } in method_names(eval, contract) {
        let (given, required) = (method(eval, instance, name)?, method(eval, contract, name)?);
        if private_to.is_some_and(|file| !share_folder(eval, file, given.file))
            || !same_signature(eval, &given, &required, MAX_DEPTH)
        {
            return None;
        }
        methods.push(Fulfilment { given: eval.function_def(&given)?, required: eval.function_def(&required)? });
    }
    let mut unknown = eval.lineage(contract).to_vec();
    unknown.retain(|&ancestor| eval.class_of(ancestor).is_none() && eval.upcast(instance, ancestor).is_none());
    let confidence = if unknown.is_empty() { Confidence::Declared } else { Confidence::Unique };
    // An interface that lists types is a constraint, which methods alone do not meet.
    let is_constraint = eval.find_member(contract, UNDERLYING, Space::ANY).is_some();
    (!is_constraint).then_some(Satisfied { interface, methods, confidence })
}

fn method(eval: &mut Eval, instance: ValueId, name: Name) -> Option<Callee> {
    let found = eval.find_member(instance, name, Space::ANY).filter(|found| !found.via.is_empty())?;
    eval.callable(found.value)
}

fn same_signature(eval: &mut Eval, first: &Callee, second: &Callee, depth: u32) -> bool {
    let (ours, theirs) = (eval.parameters(first), eval.parameters(second));
    let results = [first, second].map(|function| eval.returned_by(function).value);
    ours.len() == theirs.len()
        && same_type(eval, results[0], results[1], depth)
        && ours.iter().zip(theirs).all(|(our, their)| {
            let (our_type, their_type) = (eval.parameter_value(first, our), eval.parameter_value(second, their));
            !(our.takes ^ their.takes).contains(Takes::VARIADIC) && same_type(eval, our_type, their_type, depth)
        })
}

/// Whether two types may be identical. A type parameter may be any one type.
fn same_type(eval: &mut Eval, first: ValueId, second: ValueId, depth: u32) -> bool {
    if first == second || depth == 0 {
        return true;
    }
    let all_same = |eval: &mut Eval, ours: &[ValueId], theirs: &[ValueId]| {
        ours.iter().zip(theirs).all(|(&our, &their)| same_type(eval, our, their, depth - 1))
    };
    match (eval.get(first).clone(), eval.get(second).clone()) {
        (Value::Tuple(ours), Value::Tuple(theirs)) => ours.len() == theirs.len() && all_same(eval, &ours, &theirs),
        (Value::Nothing | Value::Tuple(_), _) | (_, Value::Nothing | Value::Tuple(_)) => false,
        (Value::Variable(..), _) | (_, Value::Variable(..)) | (Value::Object { .. }, Value::Object { .. }) => true,
        (Value::Function(ours), Value::Function(theirs)) => {
            ours.iter().zip(theirs.iter()).all(|(our, their)| same_signature(eval, our, their, depth - 1))
        }
        (Value::Instance(_, ours), Value::Instance(_, theirs))
        | (Value::Foreign(_, ours), Value::Foreign(_, theirs)) => {
            eval.head(first) == eval.head(second) && all_same(eval, &ours, &theirs)
        }
        _ => !first.is_known() || !second.is_known(),
    }
}
