//! Swift's functions, initializers, subscripts, computed properties and closures.

use kenning_index_format::{NodeFlags, NodeKind};

use super::declarations::{Variable, decorate, define, in_type, reach};
use super::expressions::expression_as;
use super::statements::{statement, within};
use super::types::{first_type, generic_parameters, is_type, result_of, types_of, value_in};
use super::{SUBSCRIPT, item_name, name_of, operands};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes};

pub fn function(w: &mut Walker, node: Node) {
    let Some(at) = node.child(SUBSCRIPT).or(node.child("deinit")).or(node.field("name")) else { return };
    let kind = if in_type(w) { NodeKind::Method } else { NodeKind::Function };
    let body = node.field("body").or(node.child("computed_property"));
    let symbol = define(w, Definition { body, flags: function_flags(node, at), ..Definition::new(kind, at, node) });
    let outer = w.enter_symbol(symbol);
    decorate(w, node);
    let _ = w.enter_block();
    let generics = generic_parameters(w, node);
    let (signature, _) = w.enter_function(Some(symbol));
    w.set_function_generics(&types_of(&generics));
    let is_static = super::has_modifier(node, &["static", "class"]);
    enter_static(w, is_static);
    node.children().filter(|child| child.is("parameter")).for_each(|written| parameter(w, written, at.is(SUBSCRIPT)));
    let result = if at.is("init") { w.this() } else { result_of(w, node).unwrap_or(ExprId::NOTHING) };
    w.returns(result);
    body.into_iter().for_each(|body| accessors(w, body, result));
    w.leave(outer);

    let function = w.add(Expr::Function(signature));
    let flags = Bind::DEFINITION | Bind::OVERLOAD | reach(w, node, Space::FUNCTION);
    match at.text() {
        "init" => w.bind(Name::CONSTRUCTOR, function, Space::FUNCTION, flags - Bind::INSTANCE_ONLY),
        "callAsFunction" => {
            [Name::CALL, name_of(at)].into_iter().for_each(|name| w.bind(name, function, Space::FUNCTION, flags))
        }
        _ => w.bind(name_of(at), function, Space::FUNCTION, flags),
    }
}

fn function_flags(node: Node, name: Node) -> NodeFlags {
    let is_test = || node.parent().is_some_and(|body| body.is("class_body")) && !node.has("parameter");
    match name.text() {
        "init" => NodeFlags::CONSTRUCTOR,
        "main" => NodeFlags::ENTRY,
        "callAsFunction" => NodeFlags::IMPLICIT,
        text if text.starts_with("test") && is_test() => NodeFlags::TEST_CASE,
        _ if name.is("simple_identifier") || name.is(SUBSCRIPT) => NodeFlags::empty(),
        _ => NodeFlags::IMPLICIT,
    }
}

/// In a static member, `self` is the type, and a bare name is the type's before it is an instance's.
fn enter_static(w: &mut Walker, is_static: bool) {
    if is_static {
        let class = w.this_type();
        w.bind(Name::of("self"), class, Space::VALUE, Bind::DECLARED);
        w.wildcard(class, Bind::empty(), Vec::new());
    }
}

fn parameter(w: &mut Walker, node: Node, is_of_subscript: bool) {
    let Some(name) = node.fields("name").next() else { return };
    let label = node.field("external_name").or((!is_of_subscript).then_some(name)).filter(|label| label.text() != "_");
    let default = node.next().filter(|next| next.is("=")).and_then(Node::next);
    let mut takes = Takes::empty();
    takes.set(Takes::OPTIONAL, default.is_some());
    takes.set(Takes::VARIADIC, node.has("..."));
    // Only the first of a variadic parameter's arguments has its label.
    takes.set(Takes::BY_NAME, label.is_some() && !node.has("..."));
    let written = node.children().find(|&part| is_type(part)).map_or("", Node::text);
    let is_conformer =
        written == "Self" && node.parent().is_some_and(|function| function.is("protocol_function_declaration"));
    let ty = if is_conformer { ExprId::UNKNOWN } else { first_type(w, node) };
    let value = w.parameter(
        label.map_or(Name::NONE, name_of),
        Some(ty),
        takes,
        &[label.map_or("", Node::text), ":", written].concat(),
    );
    default.into_iter().for_each(|default| _ = expression_as(w, default, value));
    let value = if node.has("...") { w.literal("Array", &[value]) } else { value };
    w.bind(name_of(name), value, Space::VALUE, Bind::DECLARED);
}

pub fn computed_property(w: &mut Walker, variable: Variable) {
    let Variable { declaration, pattern, annotation, accessors: body, .. } = variable;
    let Some(name) = pattern.field("bound_identifier") else { return };
    let kind = if in_type(w) { NodeKind::Method } else { NodeKind::Function };
    let symbol = define(w, Definition { body, ..Definition::new(kind, name, declaration) });
    let (signature, outer) = w.enter_function(Some(symbol));
    decorate(w, declaration);
    enter_static(w, super::has_modifier(declaration, &["static", "class"]));
    let value = annotation.map_or(ExprId::UNKNOWN, |annotation| value_in(w, annotation));
    w.returns(value);
    body.into_iter().for_each(|body| accessors(w, body, value));
    w.leave(outer);
    let getter = w.add(Expr::Getter(signature));
    w.bind(name_of(name), getter, Space::VALUE, Bind::DEFINITION | reach(w, declaration, Space::VALUE));
}

/// A body: plain statements, or a `get` and a `set` of `value`.
fn accessors(w: &mut Walker, body: Node, value: ExprId) {
    for part in body.children() {
        match part.kind() {
            "statements" => returning(w, part),
            "computed_getter" => accessors(w, part, value),
            "computed_setter" | "computed_modify" => with_value(w, part, "newValue", value),
            _ => statement(w, part),
        }
    }
}

pub fn observers(w: &mut Walker, block: Node, value: ExprId) {
    for clause in block.children() {
        with_value(w, clause, if clause.is("didset_clause") { "oldValue" } else { "newValue" }, value);
    }
}

fn with_value(w: &mut Walker, clause: Node, usual_name: &str, value: ExprId) {
    let outer = w.enter_block();
    w.bind(
        clause.child("simple_identifier").map_or(Name::of(usual_name), name_of),
        value,
        Space::VALUE,
        Bind::DECLARED,
    );
    clause.child("statements").into_iter().for_each(|body| within(w, body));
    w.leave(outer);
}

/// A body of one expression returns it.
fn returning(w: &mut Walker, statements: Node) {
    match operands(statements).nth(1) {
        None => returned(w, operands(statements).next()),
        Some(_) => within(w, statements),
    }
}

pub fn returned(w: &mut Walker, value: Option<Node>) {
    let Some(value) = value else { return };
    let promised =
        w.function().map(|function| w.signature(function).returns).filter(|&promised| promised != ExprId::NOTHING);
    let value = expression_as(w, value, promised.unwrap_or(ExprId::UNKNOWN));
    if value != ExprId::NOTHING {
        w.returned(value);
    }
}

pub fn closure(w: &mut Walker, node: Node) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    for capture in node.field("captures").into_iter().flat_map(Node::children) {
        if let (Some(name), Some(value)) = (capture.field("name"), capture.field("value")) {
            let value = expression_as(w, value, ExprId::UNKNOWN);
            w.bind(name_of(name), value, Space::VALUE, Bind::empty());
        }
    }
    match node.field("type") {
        Some(header) => {
            let written = header.child("lambda_function_type_parameters").into_iter().flat_map(Node::children);
            let named = written
                .map(|one| (one.field("name").map_or(Name::NONE, name_of), one.has(":").then(|| first_type(w, one))))
                .collect();
            closure_parameters(w, named);
            result_of(w, header).into_iter().for_each(|result| w.returns(result));
        }
        None => {
            let count = node.child("statements").map_or(0, shorthand_count);
            closure_parameters(w, (0..count).map(|index| (Name::of(&format!("${index}")), None)).collect());
        }
    }
    node.child("statements").into_iter().for_each(|body| returning(w, body));
    w.leave(outer);
    w.add(Expr::Function(signature))
}

/// How many of `$0`, `$1`... some code implies, outside the closures in it.
fn shorthand_count(node: Node) -> usize {
    match node.kind() {
        "lambda_literal" => 0,
        "simple_identifier" => node
            .text()
            .strip_prefix('$')
            .and_then(|digits| digits.parse::<u8>().ok())
            .map_or(0, |last| usize::from(last) + 1),
        _ => node.children().map(shorthand_count).max().unwrap_or(0),
    }
}

pub fn closure_parameters(w: &mut Walker, parameters: Vec<(Name, Option<ExprId>)>) {
    let values: Vec<ExprId> =
        parameters.iter().map(|&(_, ty)| w.parameter(Name::NONE, ty, Takes::empty(), "")).collect();
    for (index, (name, ty)) in parameters.into_iter().enumerate() {
        // Several parameters may take one tuple apart.
        let value = if ty.is_none() && values.len() > 1 {
            let labelled = w.member(values[0], item_name(index), Space::VALUE);
            let otherwise = w.fallback(values[index], labelled);
            let otherwise = if index == 0 { w.fallback(labelled, values[0]) } else { otherwise };
            w.add(Expr::Item { tuple: values[0], index: index as u32, otherwise })
        } else {
            values[index]
        };
        w.bind(name, value, Space::VALUE, if ty.is_some() { Bind::DECLARED } else { Bind::empty() });
    }
}
