//! Dart's patterns, and what a condition promotes.

use super::expressions::{element, expression, identifier};
use super::types::{declared, named_type};
use super::{item_name, operands};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::lang::records::item;

pub fn is_pattern(node: Node) -> bool {
    node.kind().ends_with("_pattern")
}

pub fn pattern(w: &mut Walker, node: Node, subject: ExprId) {
    matched(w, node, subject);
}

/// Binds a pattern's variables, and gives the subject as a match shows it to be.
pub fn matched(w: &mut Walker, node: Node, subject: ExprId) -> ExprId {
    let written = declared(w, node);
    let value = written.unwrap_or(subject);
    match node.kind() {
        "variable_pattern" => {
            let flags = if written.is_some() { Bind::DECLARED } else { Bind::empty() };
            w.bind(Name::of(node.field("name").map_or("", Node::text)), value, Space::ANY, flags);
        }
        "object_pattern" => {
            let class = named_type(w, node, true);
            let to = w.instance(class);
            let object = w.add(Expr::Narrow { value: subject, to, keep: true });
            fields(w, node, object);
            return object;
        }
        "record_pattern" => fields(w, node, subject),
        "constant_pattern" => constant(w, node),
        kind => {
            let inner = match kind {
                "list_pattern" => element(w, value),
                "map_pattern" => w.invoke(value, "operator[]", &[ExprId::UNKNOWN]),
                _ => value,
            };
            for part in node.children().filter(|part| !part.kind().starts_with("type")) {
                match part.kind() {
                    "rest_pattern" => pattern(w, part, value),
                    _ if is_pattern(part) => pattern(w, part, inner),
                    _ => _ = expression(w, part),
                }
            }
        }
    }
    value
}

/// A literal, or a name that the grammar spells out as identifiers and dots.
fn constant(w: &mut Walker, node: Node) {
    node.children().fold(None, |owner, part| match owner {
        Some(owner) if part.is("identifier") => Some(w.read_member(owner, part, Space::ANY)),
        _ => Some(expression(w, part)),
    });
}

/// The `(first, name: second, :third)` of an object or a record.
fn fields(w: &mut Walker, node: Node, object: ExprId) {
    let (mut index, mut value, mut is_shorthand) = (0, None, false);
    for part in node.parts() {
        match part.kind() {
            "," => (index, value, is_shorthand) = (index + usize::from(value.is_none()), None, false),
            ":" => is_shorthand = true,
            "label" => value = part.first().map(|name| w.read_member(object, name, Space::ANY)),
            _ if is_pattern(part) => {
                if is_shorthand && let Some(name) = part.descendants().find(|inner| inner.is("identifier")) {
                    value = Some(w.read_member(object, name, Space::ANY));
                }
                let value = value.unwrap_or_else(|| item(w, object, index, item_name));
                pattern(w, part, value);
            }
            _ => {}
        }
    }
}

/// Promotes whatever a condition tests, given that it holds or that it does not.
pub fn assume(w: &mut Walker, condition: Node, holds: bool) {
    match condition.kind() {
        "parenthesized_expression" => condition.children().for_each(|inner| assume(w, inner, holds)),
        "unary_expression" if condition.text().starts_with('!') => {
            condition.children().for_each(|inner| assume(w, inner, !holds))
        }
        "logical_and_expression" if holds => condition.children().for_each(|inner| assume(w, inner, holds)),
        "logical_or_expression" if !holds => condition.children().for_each(|inner| assume(w, inner, holds)),
        "type_test_expression" => {
            let (Some(subject), Some(test)) = (operands(condition).next(), condition.last()) else { return };
            let is_negated = test.first().is_some_and(|operator| operator.has("!"));
            if subject.is("identifier") && is_negated != holds {
                let (value, to) = (identifier(w, subject), declared(w, test).unwrap_or(ExprId::UNKNOWN));
                let promoted = w.add(Expr::Narrow { value, to, keep: true });
                w.narrow(Name::of(subject.text()), promoted);
            }
        }
        _ => {}
    }
}
