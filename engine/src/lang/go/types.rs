//! Go's types: as they are written, and as they are declared.

use kenning_index_format::NodeKind;

use super::declarations::{bind_definition, callable, define, spec_definition};
use super::expressions::{expression, place};
use super::{UNDERLYING, satisfaction};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeKind, Space};

/// The identifier that names a type or a callee, behind pointers, packages and type arguments.
pub fn type_name(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "type_identifier" | "identifier" => Some(node),
        "qualified_type" | "selector_expression" => node.last(),
        "pointer_type"
        | "parenthesized_type"
        | "generic_type"
        | "index_expression"
        | "parenthesized_expression"
        | "type_instantiation_expression" => type_name(node.first()?),
        _ => None,
    }
}

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression(w, node))
}

pub fn instance(w: &mut Walker, node: Node) -> ExprId {
    let ty = expression(w, node);
    w.instance(ty)
}

/// A type that has no name. None for any other node.
pub fn unnamed(w: &mut Walker, node: Node) -> Option<ExprId> {
    let (class, parts): (_, &[_]) = match node.kind() {
        "slice_type" | "array_type" | "implicit_length_array_type" => ("_slice", &["element"]),
        "map_type" => ("_map", &["key", "value"]),
        "channel_type" => ("_chan", &["value"]),
        "interface_type" if node.first().is_none() => ("any", &[]),
        "function_type" => {
            let function = callable(w, node, None);
            return Some(w.type_of(function));
        }
        "struct_type" | "interface_type" => {
            let outer = w.enter_object();
            let object = w.add(Expr::Object(w.scope()));
            members(w, node);
            w.leave(outer);
            return Some(w.type_of(object));
        }
        "type_elem" | "type_constraint" => {
            let terms: Vec<ExprId> = node.children().map(|term| expression(w, term)).collect();
            return Some(w.union(&terms));
        }
        _ => return None,
    };
    optional(w, node.field("length"));
    let arguments: Vec<ExprId> = parts.iter().map(|part| optional(w, node.field(part))).collect();
    let class = w.builtin(class);
    Some(w.apply(class, &arguments))
}

/// Binds type parameters in the current scope, and returns them.
pub fn type_parameters(w: &mut Walker, list: Option<Node>) -> Vec<ExprId> {
    let mut types = Vec::new();
    let mut constrained = Vec::new();
    for declaration in list.into_iter().flat_map(Node::children) {
        let mut variables = Vec::new();
        for name in declaration.fields("name").map(|name| Name::of(name.text())) {
            let variable = w.type_variable(name);
            let ty = w.add(Expr::Variable(variable));
            w.bind(name, ty, Space::ANY, Bind::DEFINITION);
            variables.push(variable);
            types.push(ty);
        }
        constrained.push((variables, declaration.field("type")));
    }
    // A constraint may name a later parameter.
    for (variables, constraint) in constrained {
        let constraint = optional(w, constraint);
        variables.into_iter().for_each(|variable| w.constrain(variable, constraint));
    }
    types
}

/// One spec of a `type` declaration.
pub fn declare(w: &mut Walker, spec: Node) {
    let (Some(name), Some(written)) = (spec.field("name"), spec.field("type")) else { return };
    let kind = if written.is("interface_type") { NodeKind::Interface } else { NodeKind::Class };
    let has_members = matches!(written.kind(), "struct_type" | "interface_type");
    let body = has_members.then(|| written.parts().nth(1)).flatten();
    let symbol = define(w, Definition { body, ..spec_definition(kind, name, spec) });
    let class = w.add(Expr::Symbol(symbol));
    bind_definition(w, name.text(), class);
    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let generics = type_parameters(w, spec.field("type_parameters"));
    w.set_generics(symbol, &generics);
    if spec.is("type_alias") && (!has_members || written.first().is_none()) {
        let ty = expression(w, written);
        w.hold(symbol, ty);
        if written.is("type_identifier") {
            w.publish_alias(symbol, Name::of(written.text()));
        }
    } else {
        let _ = w.enter_class(symbol, Name::NONE);
        if has_members {
            members(w, written)
        } else {
            underlie(w, written)
        }
        if kind == NodeKind::Interface {
            satisfaction::advertise(w, written);
        }
    }
    w.leave(outer);
}

/// Gives the current type what it shares with the one that it is defined by.
fn underlie(w: &mut Walker, written: Node) {
    let ty = expression(w, written);
    let name = match written.kind() {
        "slice_type" | "array_type" | "map_type" | "channel_type" => return w.base(ty, BaseKind::Inherits, written),
        "function_type" => Name::CALL,
        _ => UNDERLYING,
    };
    let value = w.instance(ty);
    bind_member(w, name, value);
}

fn is_named_type(w: &Walker) -> bool {
    matches!(w.scope_kind(w.scope()), ScopeKind::Class { .. })
}

fn bind_member(w: &mut Walker, name: Name, value: ExprId) {
    let side = if is_named_type(w) { Bind::empty() } else { Bind::EXPORT_ONLY };
    w.bind(name, value, Space::ANY, Bind::DECLARED | side);
}

/// The fields of a struct or the elements of an interface, into the current class or object.
fn members(w: &mut Walker, parent: Node) {
    for node in parent.children() {
        match node.kind() {
            "field_declaration" => field(w, node),
            "method_elem" => required_method(w, node),
            "type_elem" => match embedded_interface(node) {
                Some(name) => _ = node.first().map(|written| embed(w, written, name)),
                None => {
                    let value = instance(w, node);
                    bind_member(w, UNDERLYING, value);
                }
            },
            _ => members(w, node),
        }
    }
}

/// The name of the one type that an element of an interface consists of.
pub fn embedded_interface(element: Node<'_>) -> Option<Node<'_>> {
    type_name(element.first().filter(|_| element.is("type_elem") && !element.has("|"))?)
}

fn field(w: &mut Walker, node: Node) {
    let Some(written) = node.field("type") else { return };
    let embedded = type_name(written).filter(|_| node.field("name").is_none());
    let value = match embedded {
        Some(name) => embed(w, written, name),
        None => instance(w, written),
    };
    node.fields("name").chain(embedded).for_each(|name| bind_member(w, Name::of(name.text()), value));
}

/// Returns a value of the embedded type.
fn embed(w: &mut Walker, written: Node, name: Node) -> ExprId {
    let ty = place(w, written);
    let value = w.instance(ty);
    if is_named_type(w) {
        w.base(ty, BaseKind::Inherits, name);
    } else {
        w.reference(ty, name);
        w.wildcard(value, Bind::EXPORT_ONLY, Vec::new());
    }
    value
}

fn required_method(w: &mut Walker, node: Node) {
    let Some(name) = node.field("name") else { return };
    let symbol = is_named_type(w).then(|| define(w, Definition::new(NodeKind::Method, name, node)));
    let function = callable(w, node, symbol);
    match symbol {
        Some(_) => bind_definition(w, name.text(), function),
        None => bind_member(w, Name::of(name.text()), function),
    }
}
