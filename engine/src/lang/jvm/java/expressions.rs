//! Java's expressions.

use super::types::{annotation, last_name, optional_type, ty, with_arguments, with_dimensions};
use super::{declarations, methods, statements};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, ScopeId, ScopeKind, Space, Takes};
use crate::lang::jvm::{FILE_CLASS_SUFFIX, operator, shapes};

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression(w, node))
}

/// An expression where a value like `expected` is wanted, which types a lambda's parameters.
pub fn expression_of_type(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let value = expression(w, node);
    w.expect(value, expected);
    value
}

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "identifier" => identifier(w, node),
        "this" => w.this(),
        "super" => w.superclass(),
        "field_access" => field_access(w, node),
        "method_invocation" => invocation(w, node),
        "object_creation_expression" => creation(w, node),
        "method_reference" => method_reference(w, node),
        "lambda_expression" => methods::lambda(w, node),
        "switch_expression" => statements::switch(w, node),
        "parenthesized_expression" | "update_expression" => optional(w, node.first()),
        "unary_expression" => optional(w, node.field("operand")),
        "binary_expression" => binary(w, node),
        "cast_expression" => cast(w, node),
        "assignment_expression" => {
            let target = optional(w, node.field("left"));
            node.field("right").into_iter().for_each(|value| _ = expression_of_type(w, value, target));
            target
        }
        "ternary_expression" => {
            optional(w, node.field("condition"));
            let arms = ["consequence", "alternative"].map(|arm| optional(w, node.field(arm)));
            w.union(&arms)
        }
        "instanceof_expression" => {
            statements::type_test(w, node);
            w.literal("boolean", &[])
        }
        "array_access" => {
            let (array, index) = (optional(w, node.field("array")), optional(w, node.field("index")));
            w.invoke(array, "get", &[index])
        }
        "array_creation_expression" => array_creation(w, node),
        "class_literal" => {
            let class = optional_type(w, node.first());
            let instance = w.instance(class);
            w.literal("Class", &[instance])
        }
        "string_literal" => shapes::string(w, node),
        "character_literal" => w.literal("char", &[]),
        "true" | "false" => w.literal("boolean", &[]),
        "null_literal" => ExprId::NOTHING,
        "annotation" | "marker_annotation" => annotation(w, node),
        "type_identifier" | "scoped_type_identifier" | "generic_type" | "array_type" => ty(w, node),
        kind if kind.ends_with("_literal") => shapes::number(w, node.text(), kind.ends_with("integer_literal")),
        _ => {
            statements::each(w, node);
            ExprId::UNKNOWN
        }
    }
}

fn identifier(w: &mut Walker, node: Node) -> ExprId {
    if !node.text().ends_with(FILE_CLASS_SUFFIX) || w.visible(Name::of(node.text())).is_some() {
        return w.read(node, Space::VALUE);
    }
    w.add(Expr::Namespace(w.namespace()))
}

pub fn arguments(w: &mut Walker, list: Option<Node>) -> Vec<ExprId> {
    list.into_iter().flat_map(Node::children).map(|argument| expression(w, argument)).collect()
}

/// What a member is sought in: `object`, or `Outer.super`.
fn receiver(w: &mut Walker, node: Node, object: Node) -> ExprId {
    if object.is("super") || !node.has("super") {
        return expression(w, object);
    }
    let class = expression(w, object);
    match enclosing_class(w, object.text()) {
        Some(scope) => w.add(Expr::Super(scope)),
        None => w.instance(class),
    }
}

fn enclosing_class(w: &mut Walker, name: &str) -> Option<ScopeId> {
    let scopes: Vec<_> = w.scopes_outwards().collect();
    scopes.into_iter().find(|&scope| match w.scope_kind(scope) {
        ScopeKind::Class { symbol, .. } => w.shown(symbol).name == name,
        _ => false,
    })
}

fn field_access(w: &mut Walker, node: Node) -> ExprId {
    let (Some(object), Some(field)) = (node.field("object"), node.field("field")) else { return ExprId::UNKNOWN };
    if let Some(scope) = field.is("this").then(|| enclosing_class(w, object.text())).flatten() {
        return w.add(Expr::This(scope));
    }
    let object = receiver(w, node, object);
    if field.is("this") { w.instance(object) } else { w.read_member(object, field, Space::VALUE) }
}

fn invocation(w: &mut Walker, node: Node) -> ExprId {
    let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
    let callee = match node.field("object") {
        Some(object) => {
            let object = receiver(w, node, object);
            w.member(object, Name::of(name.text()), Space::FUNCTION)
        }
        None => w.name(name, Space::FUNCTION),
    };
    let callee = with_arguments(w, callee, node.field("type_arguments"));
    let args = arguments(w, node.field("arguments"));
    w.call(callee, &args, name)
}

fn creation(w: &mut Walker, node: Node) -> ExprId {
    let Some(written) = node.field("type") else { return ExprId::UNKNOWN };
    let class = match node.parts().next().filter(|first| first.is_named()) {
        // `outer.new Inner()`
        Some(outer) => {
            let outer = expression(w, outer);
            w.member(outer, Name::of(last_name(written).text()), Space::TYPE)
        }
        None => ty(w, written),
    };
    let args = arguments(w, node.field("arguments"));
    let made = w.construct(class, &args, last_name(written));
    node.child("class_body").map_or(made, |body| declarations::anonymous_class(w, node, class, body))
}

fn method_reference(w: &mut Walker, node: Node) -> ExprId {
    let (Some(first), Some(name)) = (node.first(), node.parts().last()) else { return ExprId::UNKNOWN };
    let object = expression(w, first);
    if !name.is("new") {
        return w.read_member(object, name, Space::FUNCTION);
    }
    let constructor = w.member(object, Name::CONSTRUCTOR, Space::FUNCTION);
    w.reference(constructor, name);
    let made = w.instance(object);
    shapes::synthetic_function(w, &[ExprId::UNKNOWN], Takes::VARIADIC, made)
}

fn binary(w: &mut Walker, node: Node) -> ExprId {
    let operands = ["left", "right"].map(|side| optional(w, node.field(side)));
    match node.field("operator").map_or("", Node::kind) {
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => w.literal("boolean", &[]),
        "+" => w.operator(operator::PLUS, &operands),
        "<<" | ">>" | ">>>" => w.operator(operator::ARITHMETIC, &operands[..1]),
        _ => w.operator(operator::ARITHMETIC, &operands),
    }
}

fn cast(w: &mut Walker, node: Node) -> ExprId {
    let types: Vec<ExprId> = node.fields("type").map(|one| ty(w, one)).collect();
    let ty = w.intersection(&types);
    let cast = w.instance(ty);
    node.field("value").into_iter().for_each(|value| _ = expression_of_type(w, value, cast));
    cast
}

fn array_creation(w: &mut Walker, node: Node) -> ExprId {
    let item = optional_type(w, node.field("type"));
    node.fields("dimensions").chain(node.field("value")).for_each(|part| statements::each(w, part));
    let array = with_dimensions(w, item, node);
    w.instance(array)
}
