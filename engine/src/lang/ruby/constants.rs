//! Finds Ruby's constants, and the place of a new one.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::expression;
use super::operator;
use crate::extract::{Definition, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space, SymbolId};

/// A bare constant. One that no enclosing module has may be `inherited`.
pub fn named(w: &mut Walker, name: Name, inherited: bool) -> ExprId {
    let lexical = w.lookup(name, Space::TYPE);
    if !inherited || w.this_scope().is_none() {
        return lexical;
    }
    let class = w.this_type();
    let member = w.member(class, name, Space::TYPE);
    w.operator(operator::CONSTANT, &[lexical, member])
}

/// A constant, with no edge for its last part.
pub fn constant(w: &mut Walker, node: Node, inherited: bool) -> ExprId {
    let name = Name::of(node.field("name").unwrap_or(node).text());
    match (node.kind(), node.field("scope")) {
        ("constant", _) => named(w, name, inherited),
        ("scope_resolution", scope) => {
            let owner = scope.map_or(w.add(Expr::Namespace(Name::NONE)), |scope| constant(w, scope, inherited));
            w.member(owner, name, Space::TYPE)
        }
        _ => expression(w, node),
    }
}

/// Has the next definitions named after the `A::B` of `A::B::Name`, and gives the path of that module.
pub fn qualify_by_owners(w: &mut Walker, path: Node) -> Name {
    let name = path.field("name").unwrap_or(path);
    let mut owners: Vec<&str> =
        path.descendants().filter(|&part| part.is("constant") && part != name).map(Node::text).collect();
    let (around, mut start) = (w.owners().to_owned(), w.namespace());
    // A path may start from the top level, or from one of the modules around it.
    let above = match owners.first() {
        _ if path.text().starts_with("::") => Some(0),
        Some(first) => around.split('.').position(|module| module == *first),
        None => None,
    };
    if let Some(count) = above {
        owners.splice(0..0, around.split('.').take(count));
        start = Name::NONE;
        w.unqualify();
    }
    owners.iter().for_each(|owner| w.qualify(owner));
    owners.into_iter().map(Name::of).fold(start, Name::join)
}

/// Defines and binds the last name of `A::B::Name`, and gives its whole path too. `A::B` is not in scope after it.
pub fn define(w: &mut Walker, kind: NodeKind, path: Node, node: Node) -> (SymbolId, Name) {
    let (name, owner) = (path.field("name").unwrap_or(path), qualify_by_owners(w, path));
    let body = node.field("body").or(node.child("end"));
    let symbol = w.define(Definition { body, flags: NodeFlags::EXPORTED, ..Definition::new(kind, name, node) });
    let (value, name) = (w.add(Expr::Symbol(symbol)), Name::of(name.text()));
    if owner == w.namespace() {
        w.bind_in(super::definitions::namespace_scope(w), name, value, Space::TYPE, Bind::DEFINITION);
    } else {
        let outer = w.enter_namespace_at(owner);
        w.bind(name, value, Space::TYPE, Bind::DEFINITION);
        w.leave(outer);
    }
    (symbol, owner.join(name))
}
