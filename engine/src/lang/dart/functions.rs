//! Dart's functions, methods, accessors, operators, constructors and closures.

use kenning_index_format::{NodeFlags, NodeKind};

use super::declarations::{annotation, decorate, define, publish};
use super::expressions::{arguments, expression_as, optional_as};
use super::statements::statement;
use super::types::{declared, last_name, named_type, ty, type_parameters, value_of};
use super::{NAMED_CONSTRUCTOR, operands};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeKind, Space, Takes};

/// Methods that the language or its core libraries call unseen.
const HOOKS: &[&str] = &["call", "toString", "hashCode", "noSuchMethod", "toJson"];

/// The node that holds a declaration's signature, beside its modifiers and initializers.
fn header(node: Node<'_>) -> Node<'_> {
    node.child("method_signature").unwrap_or(node)
}

pub fn signature_in(node: Node<'_>) -> Option<Node<'_>> {
    header(node).children().find(|child| child.kind().ends_with("_signature"))
}

pub fn is_static(node: Node) -> bool {
    header(node).has("static")
}

pub fn function(w: &mut Walker, node: Node, written: Node) {
    if written.is("primary_constructor_body_signature") {
        return primary_constructor_body(w, node, written);
    }
    let keyword = || written.child("new").or(written.child("factory"));
    let Some(at) = written.fields("name").last().or(written.field("operator")).or_else(keyword) else { return };
    let is_constructor = written.kind().contains("constructor");
    let class = w.symbol().filter(|_| is_constructor).map(|class| w.shown(class).name.clone());
    let name = match &class {
        Some(class) if !at.is("identifier") => class.clone(),
        _ if written.is("operator_signature") => format!("operator{}", at.text()),
        _ => at.text().to_owned(),
    };
    let owner = w.scope_kind(w.scope());
    let is_member = matches!(owner, ScopeKind::Class { .. } | ScopeKind::Extension { .. });
    let mut flags = NodeFlags::empty();
    flags.set(NodeFlags::CONSTRUCTOR, is_constructor);
    flags.set(NodeFlags::ENTRY, name == "main" && owner == ScopeKind::Module);
    flags.set(NodeFlags::IMPLICIT, is_member && (written.is("operator_signature") || HOOKS.contains(&&*name)));
    let (body, start) =
        (node.child("function_body"), node.parent().filter(|outer| outer.is("member_declaration")).unwrap_or(node));
    let kind = if is_member { NodeKind::Method } else { NodeKind::Function };
    let symbol = define(
        w,
        Definition { kind, name: &name, at, node, body: header(node).child("initializers").or(body), start, flags },
    );

    let outer = w.enter_symbol(symbol);
    decorate(w, node);
    if start != node {
        decorate(w, start);
    }
    let _ = w.enter_block();
    let generics = type_parameters(w, written);
    let (signature, _) = w.enter_function(Some(symbol));
    w.set_function_generics(&generics);
    let function = w.add(if written.has("get") || written.has("set") {
        Expr::Getter(signature)
    } else {
        Expr::Function(signature)
    });
    let taken = parameters(w, written);
    let result = match taken.first() {
        _ if is_constructor => Some(w.this()),
        Some(&(_, value)) if written.has("set") => Some(value),
        _ => written.field("return_type").map(|result| value_of(w, Some(result))),
    };
    result.into_iter().for_each(|result| w.returns(result));
    if is_constructor {
        initializers(w, header(node), written);
    }
    function_body(w, body, result.is_some());
    w.leave(outer);

    if is_constructor {
        return publish_constructor(w, (class.as_ref() != Some(&name)).then_some(name.as_str()), function);
    }
    let mut flags = Bind::empty();
    flags.set(Bind::INSTANCE_ONLY, is_member && !is_static(node));
    flags.set(Bind::FINAL, is_static(node) || matches!(owner, ScopeKind::Extension { .. }));
    publish(w, &name, function, flags);
    if is_member && name == "call" {
        w.bind(Name::CALL, function, Space::ANY, flags | Bind::DEFINITION);
    }
}

/// `this : initializers { ... }`. A primary constructor has no node, so its calls are the class's.
fn primary_constructor_body(w: &mut Walker, node: Node, written: Node) {
    let (_, outer) = w.enter_function(None);
    initializers(w, written, written);
    function_body(w, node.child("function_body"), true);
    w.leave(outer);
}

pub fn publish_constructor(w: &mut Walker, name: Option<&str>, function: ExprId) {
    let Some(name) = name else { return w.bind(Name::CONSTRUCTOR, function, Space::ANY, Bind::DEFINITION) };
    publish(w, name, function, Bind::STATIC_ONLY | Bind::FINAL);
    w.bind(NAMED_CONSTRUCTOR.join(Name::of(name)), ExprId::EXTERNAL, Space::ANY, Bind::DECLARED);
}

/// What follows a constructor's `:`, or a factory's `=`.
fn initializers(w: &mut Walker, header: Node, written: Node) {
    if let Some(target) = written.field("target") {
        let class = named_type(w, target, false);
        let named = written.field("target_constructor");
        let callee = named.map_or(class, |named| w.member(class, Name::of(named.text()), Space::ANY));
        w.call(callee, &[], named.unwrap_or(last_name(target)));
    }
    for entry in header.child("initializers").into_iter().flat_map(Node::children).chain(header.child("redirection")) {
        if let Some(field) = entry.child("field_initializer") {
            let this = w.this();
            let expected = w.member(this, Name::of(field.field("name").map_or("", Node::text)), Space::ANY);
            optional_as(w, field.field("value"), expected);
        } else if let Some(list) = entry.child("arguments") {
            let object = if entry.has("super") { w.superclass() } else { w.this_type() };
            let name = entry.child("identifier").map_or(Name::CONSTRUCTOR, |name| Name::of(name.text()));
            let constructor = w.member(object, name, Space::ANY);
            arguments(w, Some(list), |w, args| w.call(constructor, args, entry));
        } else {
            statement(w, entry);
        }
    }
}

fn function_body(w: &mut Walker, body: Option<Node>, is_declared: bool) {
    let Some(body) = body else { return };
    match operands(body).next() {
        Some(block) if block.is("block") => statement(w, block),
        value => returned(w, value),
    }
    if body.has("async") && !is_declared {
        let result = w.result();
        let future = w.literal("Future", &[result]);
        w.returns(future);
    }
}

pub fn returned(w: &mut Walker, value: Option<Node>) {
    let Some(value) = value else { return };
    let promised =
        w.function().map(|function| w.signature(function).returns).filter(|&promised| promised != ExprId::NOTHING);
    let value = expression_as(w, value, promised.unwrap_or(ExprId::UNKNOWN));
    w.returned(value);
}

/// Declares the parameters among a node's children for the current function, and returns their names and values.
pub fn parameters(w: &mut Walker, node: Node) -> Vec<(Name, ExprId)> {
    let mut declared = Vec::new();
    for entry in node.child("formal_parameter_list").into_iter().flat_map(Node::children) {
        if entry.is("formal_parameter") {
            declared.extend(parameter(w, entry, Takes::empty()));
            continue;
        }
        let takes = if entry.has("{") { Takes::BY_NAME | Takes::OPTIONAL } else { Takes::OPTIONAL };
        for part in entry.children() {
            match part.kind() {
                "formal_parameter" => declared.extend(parameter(w, part, takes)),
                "annotation" => annotation(w, part),
                _ => _ = expression_as(w, part, declared.last().map_or(ExprId::UNKNOWN, |&(_, value)| value)),
            }
        }
    }
    declared
}

fn parameter(w: &mut Walker, node: Node, takes: Takes) -> Option<(Name, ExprId)> {
    decorate(w, node);
    let field = node.child("field_formal_parameter").or(node.child("super_formal_parameter"));
    let node = field.unwrap_or(node);
    let name = Name::of(node.child("identifier")?.text());
    let ty =
        written_function_type(w, node).or_else(|| node.child("type").map(|written| ty(w, written))).or_else(|| {
            let this = field.map(|_| w.this())?;
            let held = w.member(this, name, Space::ANY);
            Some(w.type_of(held))
        });
    let value = w.parameter(name, ty, takes, "");
    w.bind(name, value, Space::ANY, if ty.is_some() { Bind::DECLARED } else { Bind::empty() });
    Some((name, value))
}

/// The type of a parameter or an alias that is written like a function: `int compare(T a, T b)`.
pub fn written_function_type(w: &mut Walker, node: Node) -> Option<ExprId> {
    node.child("formal_parameter_list")?;
    let (signature, outer) = w.enter_function(None);
    parameters(w, node);
    let result = declared(w, node).unwrap_or(ExprId::UNKNOWN);
    w.returns(result);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    Some(w.type_of(function))
}

pub fn closure(w: &mut Walker, node: Node) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    type_parameters(w, node);
    parameters(w, node);
    function_body(w, node.field("body"), false);
    w.leave(outer);
    w.add(Expr::Function(signature))
}
