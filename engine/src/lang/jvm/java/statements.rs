//! Java's statements, local variables and patterns.

use super::expressions::{arguments, expression, expression_of_type, optional};
use super::types::{annotate, declared_type, ty, types_in, with_dimensions};
use super::{declarations, methods};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::lang::jvm::shapes;

pub fn each(w: &mut Walker, node: Node) {
    node.children().for_each(|child| statement(w, child));
}

fn in_block(w: &mut Walker, node: Node, walk: fn(&mut Walker, Node)) {
    let outer = w.enter_block();
    walk(w, node);
    w.leave(outer);
}

pub fn statement(w: &mut Walker, node: Node) {
    match node.kind() {
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => declarations::class(w, node),
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => _ = methods::method(w, node),
        "local_variable_declaration" | "field_declaration" => locals(w, node),
        "resource" if node.field("name").is_some() => {
            let ty = declared_type(w, node);
            local(w, node, ty);
        }
        "block" | "for_statement" | "try_with_resources_statement" | "catch_clause" => in_block(w, node, each),
        "enhanced_for_statement" => in_block(w, node, for_each),
        // What a negated test binds stays in scope after it: `if (!(x instanceof T t)) return;`.
        "if_statement" if node.field("condition").is_some_and(is_negated) => each(w, node),
        "if_statement" => in_block(w, node, each),
        "catch_formal_parameter" => caught(w, node),
        "return_statement" => {
            let value = optional(w, node.first());
            w.returned(value);
        }
        "explicit_constructor_invocation" => constructor_call(w, node),
        "labeled_statement" => node.children().skip(1).for_each(|inner| statement(w, inner)),
        "break_statement" | "continue_statement" | "import_declaration" | "package_declaration" => {}
        "static_initializer" | "finally_clause" | "resource_specification" | "resource" | "ERROR" => each(w, node),
        kind if kind.ends_with("_statement") || kind.ends_with("_body") => each(w, node),
        _ => _ = expression(w, node),
    }
}

fn is_negated(condition: Node) -> bool {
    match condition.kind() {
        "parenthesized_expression" => condition.first().is_some_and(is_negated),
        "binary_expression" => condition.has("||"),
        _ => condition.has("!"),
    }
}

fn locals(w: &mut Walker, node: Node) {
    annotate(w, node);
    let item = declared_type(w, node);
    for declarator in node.fields("declarator") {
        let ty = item.map(|item| with_dimensions(w, item, declarator));
        local(w, declarator, ty);
    }
}

fn local(w: &mut Walker, declarator: Node, ty: Option<ExprId>) {
    let initial = match (declarator.field("value"), ty.map(|ty| w.instance(ty))) {
        (Some(value), Some(declared)) => expression_of_type(w, value, declared),
        (value, _) => optional(w, value),
    };
    bind_local(w, declarator.field("name"), ty, initial);
}

/// A variable of the type `ty`, or else of the type of its first value.
fn bind_local(w: &mut Walker, name: Option<Node>, ty: Option<ExprId>, initial: ExprId) {
    let Some(name) = name else { return };
    let (value, flags) = ty.map_or((initial, Bind::empty()), |ty| (w.instance(ty), Bind::DECLARED));
    w.bind(Name::of(name.text()), value, Space::VALUE, flags);
}

fn for_each(w: &mut Walker, node: Node) {
    let collection = optional(w, node.field("value"));
    let ty = declared_type(w, node);
    let item = if ty.is_some() { ExprId::UNKNOWN } else { shapes::element(w, collection) };
    bind_local(w, node.field("name"), ty, item);
    node.field("body").into_iter().for_each(|body| statement(w, body));
}

fn caught(w: &mut Walker, node: Node) {
    let types = types_in(w, node.child("catch_type"));
    let ty = w.union(&types);
    bind_local(w, node.field("name"), Some(ty), ExprId::UNKNOWN);
}

fn constructor_call(w: &mut Walker, node: Node) {
    let Some(keyword) = node.field("constructor") else { return };
    optional(w, node.field("object"));
    let object = if keyword.is("super") { w.superclass() } else { w.this() };
    let constructor = w.member(object, Name::CONSTRUCTOR, Space::FUNCTION);
    let args = arguments(w, node.field("arguments"));
    w.call(constructor, &args, keyword);
}

/// A `switch`, as a statement or as the values that its arms give.
pub fn switch(w: &mut Walker, node: Node) -> ExprId {
    let subject = optional(w, node.field("condition"));
    let outer = w.enter_block();
    let mut results = Vec::new();
    for arm in node.field("body").into_iter().flat_map(Node::children) {
        let around = if arm.is("switch_rule") { w.enter_block() } else { w.save() };
        for part in arm.children() {
            match part.kind() {
                "switch_label" => part.children().for_each(|label| case(w, label, subject)),
                "expression_statement" if arm.is("switch_rule") => results.push(optional(w, part.first())),
                "block" if arm.is("switch_rule") => part.children().for_each(|one| yielding(w, one, &mut results)),
                _ => yielding(w, part, &mut results),
            }
        }
        w.leave(around);
    }
    w.leave(outer);
    results.truncate(1);
    w.union(&results)
}

fn yielding(w: &mut Walker, node: Node, results: &mut Vec<ExprId>) {
    match node.kind() {
        "yield_statement" => results.push(optional(w, node.first())),
        _ => statement(w, node),
    }
}

fn case(w: &mut Walker, label: Node, subject: ExprId) {
    match label.kind() {
        // An enum's constant needs no qualifier here.
        "identifier" => {
            let of_enum = w.member(subject, Name::of(label.text()), Space::VALUE);
            let in_scope = w.name(label, Space::VALUE);
            let constant = w.fallback(of_enum, in_scope);
            w.reference(constant, label);
        }
        "pattern" => label.children().for_each(|inner| pattern(w, inner, subject)),
        _ => _ = expression(w, label),
    }
}

fn pattern(w: &mut Walker, node: Node, subject: ExprId) {
    let Some(first) = node.first().filter(|first| !first.is("underscore_pattern")) else { return };
    let ty = (first.text() != "var").then(|| ty(w, first));
    match node.child("record_pattern_body") {
        Some(components) => {
            let to = w.instance(ty.unwrap_or(ExprId::UNKNOWN));
            let record = w.add(Expr::Narrow { value: subject, to, keep: true });
            for (position, component) in components.children().enumerate() {
                let value = w.member(record, methods::component_name(position), Space::VALUE);
                pattern(w, component, value);
            }
        }
        None => bind_local(w, node.last(), ty, subject),
    }
}

/// `x instanceof T name`, or a record's pattern.
pub fn type_test(w: &mut Walker, node: Node) {
    let subject = optional(w, node.field("left"));
    let ty = node.field("right").map(|right| ty(w, right));
    bind_local(w, node.field("name"), ty, ExprId::UNKNOWN);
    node.field("pattern").into_iter().for_each(|inner| pattern(w, inner, subject));
}
