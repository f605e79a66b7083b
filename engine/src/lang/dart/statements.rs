//! Dart's statements, and the way from any node to what reads it.

use super::expressions::{element, expression, optional};
use super::patterns::{assume, is_pattern, pattern};
use super::types::{declared, ty, value_of};
use super::{declarations, functions, libraries, operands};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, ExprId, Name, Space};

pub fn within(w: &mut Walker, node: Node) {
    operands(node).for_each(|child| statement(w, child));
}

/// Declarations come this way too, so that whatever lies in an `ERROR` is read.
pub fn statement(w: &mut Walker, node: Node) {
    match node.kind() {
        "block" => {
            let outer = w.enter_block();
            within(w, node);
            w.leave(outer);
        }
        "expression_statement" | "local_variable_declaration" => within(w, node),
        "initialized_variable_declaration" | "top_level_variable_declaration" => declarations::variables(w, node),
        "pattern_variable_declaration" => {
            let value = optional(w, operands(node).last());
            node.first().into_iter().for_each(|written| pattern(w, written, value));
        }
        "return_statement" => functions::returned(w, operands(node).next()),
        "if_statement" | "if_element" => _ = conditional(w, node),
        "for_statement" | "for_element" => _ = repetition(w, node),
        "while_statement" => {
            optional(w, node.field("condition"));
            let outer = w.enter_branch();
            node.field("condition").into_iter().for_each(|condition| assume(w, condition, true));
            body(w, node.field("body"));
            w.leave(outer);
        }
        "switch_statement" => {
            let subject = optional(w, node.field("condition"));
            node.field("body").into_iter().flat_map(Node::children).for_each(|arm| _ = case(w, node, arm, subject));
        }
        "try_statement" => attempt(w, node),
        "member_declaration" => match node.last() {
            // A method's annotations are its own, and it reads them.
            Some(inner) if functions::signature_in(inner).is_some() => statement(w, inner),
            _ => within(w, node),
        },
        "declaration"
        | "method_declaration"
        | "function_declaration"
        | "getter_declaration"
        | "setter_declaration"
        | "local_function_declaration"
        | "external_function_declaration"
        | "external_getter_declaration"
        | "external_setter_declaration" => match functions::signature_in(node) {
            Some(signature) => functions::function(w, node, signature),
            None => declarations::variables(w, node),
        },
        "class_declaration" | "mixin_declaration" | "enum_declaration" | "extension_type_declaration" => {
            declarations::class(w, node)
        }
        "extension_declaration" => declarations::extension(w, node),
        "type_alias" => declarations::type_alias(w, node),
        "enum_entry" => declarations::enum_entry(w, node),
        "annotation" => declarations::annotation(w, node),
        "import_specification" | "library_export" => libraries::import_or_export(w, node),
        "part_directive" | "part_of_directive" => libraries::part(w, node),
        "type" => _ = ty(w, node),
        "labeled_statement" => node.last().into_iter().for_each(|inner| statement(w, inner)),
        "library_name" | "break_statement" | "continue_statement" | "label" => {}
        _ => _ = expression(w, node),
    }
}

fn leaves(node: Node) -> bool {
    match node.kind() {
        "block" | "expression_statement" => node.last().is_some_and(leaves),
        kind => matches!(
            kind,
            "return_statement" | "throw_expression" | "rethrow_statement" | "continue_statement" | "break_statement"
        ),
    }
}

/// A statement, or an element of a collection literal and its value.
fn body(w: &mut Walker, node: Option<Node>) -> ExprId {
    match node {
        Some(inner)
            if inner.is("block") || inner.kind().ends_with("statement") || inner.kind().ends_with("declaration") =>
        {
            statement(w, inner);
            ExprId::NOTHING
        }
        Some(inner) => expression(w, inner),
        None => ExprId::NOTHING,
    }
}

/// An `if` statement, an `if` in a collection literal, or `?:`.
pub fn conditional(w: &mut Walker, node: Node) -> ExprId {
    let Some(condition) = operands(node).next() else { return ExprId::UNKNOWN };
    let (subject, choice) = (expression(w, condition), w.choice());
    let outer = w.enter_arm(choice);
    let _ = w.enter_block();
    assume(w, condition, true);
    matches(w, node, condition, subject);
    let first = body(w, node.field("consequence"));
    w.leave(outer);
    let outer = w.enter_arm(choice);
    assume(w, condition, false);
    let second = body(w, node.field("alternative"));
    w.leave(outer);
    if node.field("consequence").is_some_and(leaves) {
        assume(w, condition, false);
    }
    if node.is("if_statement") { ExprId::NOTHING } else { w.fallback(first, second) }
}

/// The patterns and the guard among a node's children. Matching a variable against one type promotes it.
fn matches(w: &mut Walker, node: Node, written: Node, subject: ExprId) {
    let variable = if written.is("parenthesized_expression") { written.first().unwrap_or(written) } else { written };
    for part in node.children().filter(|&part| is_pattern(part)) {
        let matched = super::patterns::matched(w, part, subject);
        if matched != subject && variable.is("identifier") && !node.has("||") {
            w.narrow(Name::of(variable.text()), matched);
        }
    }
    if let Some(guard) = node.field("guard") {
        expression(w, guard);
        assume(w, guard, true);
    }
}

/// One arm of a `switch` statement or expression, and its value.
pub fn case(w: &mut Walker, switch: Node, arm: Node, subject: ExprId) -> ExprId {
    let outer = w.enter_branch();
    let _ = w.enter_block();
    matches(w, arm, switch.field("condition").unwrap_or(switch), subject);
    let rest = arm.parts().skip_while(|part| !part.is(":") && !part.is("=>")).skip(1);
    let value =
        rest.filter(|part| part.is_named() || part.is("this")).fold(ExprId::NOTHING, |_, part| body(w, Some(part)));
    w.leave(outer);
    value
}

pub fn repetition(w: &mut Walker, node: Node) -> ExprId {
    let outer = w.enter_branch();
    let _ = w.enter_block();
    if let Some(source) = node.field("value") {
        let source = expression(w, source);
        let item = element(w, source);
        let written = declared(w, node);
        if let Some(name) = node.field("name") {
            let flags = if written.is_some() { Bind::DECLARED } else { Bind::empty() };
            w.bind(Name::of(name.text()), written.unwrap_or(item), Space::ANY, flags);
        }
        node.children().filter(|&part| is_pattern(part)).for_each(|part| pattern(w, part, item));
    }
    node.children()
        .filter(|part| matches!(part.field_name(), "init" | "condition" | "update"))
        .for_each(|part| statement(w, part));
    let value = body(w, node.field("body"));
    w.leave(outer);
    value
}

fn attempt(w: &mut Walker, node: Node) {
    let mut caught = ExprId::UNKNOWN;
    let outer = w.enter_block();
    for part in node.children() {
        match part.kind() {
            "type" => caught = value_of(w, Some(part)),
            "catch_clause" => {
                for (name, value) in part.children().zip([caught, ExprId::EXTERNAL]) {
                    w.bind(Name::of(name.text()), value, Space::ANY, Bind::DECLARED);
                }
            }
            _ => {
                statement(w, part);
                caught = ExprId::UNKNOWN;
            }
        }
    }
    w.leave(outer);
}
