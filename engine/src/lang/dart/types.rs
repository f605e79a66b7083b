//! Dart's types and type parameters. A nullable type is the type itself.

use super::item_name;
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes};
use crate::lang::records::record;

pub fn ty(w: &mut Walker, node: Node) -> ExprId {
    match node.first() {
        Some(function) if function.is("function_type") => function_type(w, function),
        Some(fields) if fields.is("record_type") => {
            let field = |written: Node| {
                let named = written.child("typed_identifier");
                let name = named.and_then(|named| named.field("name")).map(|name| Name::of(name.text()));
                (name, value_of(w, named.unwrap_or(written).field("type")))
            };
            let fields: Vec<_> = fields.children().map(field).collect();
            let record = record(w, &fields, item_name);
            w.type_of(record)
        }
        Some(void) if void.is("void_type") => ExprId::NOTHING,
        _ => named_type(w, node, true),
    }
}

/// A value of a written type.
pub fn value_of(w: &mut Walker, node: Option<Node>) -> ExprId {
    let ty = node.map_or(ExprId::UNKNOWN, |node| ty(w, node));
    w.instance(ty)
}

/// A value of the type among a node's children, if it has one.
pub fn declared(w: &mut Walker, node: Node) -> Option<ExprId> {
    node.child("type").map(|written| value_of(w, Some(written)))
}

pub fn last_name(node: Node<'_>) -> Node<'_> {
    node.children().filter(|part| part.is("type_identifier")).last().unwrap_or(node)
}

/// The `prefix.Name<Arguments>` among a node's children; without `is_use`, its last name gives no edge.
pub fn named_type(w: &mut Walker, node: Node, is_use: bool) -> ExprId {
    let mut named = None;
    for name in node.children().filter(|part| part.is("type_identifier")) {
        let found = match named {
            Some(prefix) => w.member(prefix, Name::of(name.text()), Space::TYPE),
            None if name.text() == "dynamic" => return ExprId::UNKNOWN,
            None if name.text() == "Never" => return ExprId::NOTHING,
            None => w.lookup(Name::of(name.text()), Space::TYPE),
        };
        named = Some(if is_use || name != last_name(node) { w.reference(found, name) } else { found });
    }
    let arguments = type_arguments(w, node);
    if let (&[eventual], "FutureOr") = (&arguments[..], last_name(node).text()) {
        let future = w.builtin("Future");
        let future = w.apply(future, &arguments);
        return w.union(&[future, eventual]);
    }
    w.apply(named.unwrap_or(ExprId::UNKNOWN), &arguments)
}

pub fn type_arguments(w: &mut Walker, node: Node) -> Vec<ExprId> {
    node.child("type_arguments").into_iter().flat_map(Node::children).map(|argument| ty(w, argument)).collect()
}

fn function_type(w: &mut Walker, node: Node) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    type_parameters(w, node);
    node.child("parameter_type_list").into_iter().for_each(|list| parameter_types(w, list, Takes::empty()));
    let result = declared(w, node).unwrap_or(ExprId::UNKNOWN);
    w.returns(result);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    w.type_of(function)
}

fn parameter_types(w: &mut Walker, node: Node, takes: Takes) {
    match (node.kind(), node.child("type")) {
        (_, Some(written)) => {
            let ty = ty(w, written);
            w.parameter(node.field("name").map_or(Name::NONE, |name| Name::of(name.text())), Some(ty), takes, "");
        }
        ("named_parameter_types", _) => node.children().for_each(|inner| parameter_types(w, inner, Takes::BY_NAME)),
        _ => node.children().for_each(|inner| parameter_types(w, inner, takes)),
    }
}

/// Binds the type parameters of a declaration in the current scope.
pub fn type_parameters(w: &mut Walker, declaration: Node) -> Vec<ExprId> {
    let (mut types, mut bounds) = (Vec::new(), Vec::new());
    for parameter in declaration.child("type_parameters").into_iter().flat_map(Node::children) {
        let Some(name) = parameter.field("name").map(|name| Name::of(name.text())) else { continue };
        let variable = w.type_variable(name);
        let ty = w.add(Expr::Variable(variable));
        w.bind(name, ty, Space::TYPE, Bind::DEFINITION);
        types.push(ty);
        bounds.extend(parameter.field("bound").map(|bound| (variable, bound)));
    }
    for (variable, bound) in bounds {
        let bound = ty(w, bound);
        w.constrain(variable, bound);
    }
    types
}
