//! What declares C#'s variables inside expressions: patterns, deconstruction and query clauses.

use super::expressions::{element, expression, expression_as, optional};
use super::statements::{bind_local, declare, statement};
use super::types::{declared, holding, ty};
use super::{item_name, operands, operator};
use crate::extract::{Node, Walker};
use crate::facts::{ExprId, Space};
use crate::lang::records::item;

/// Gives a value to the left of `var (a, b) = ...` or `(var a, b) = ...`.
pub fn assign(w: &mut Walker, target: Node, value: ExprId) {
    match target.kind() {
        "declaration_expression" => {
            declare(w, target, value);
            target.child("parenthesized_variable_designation").into_iter().for_each(|names| assign(w, names, value));
        }
        "parenthesized_variable_designation" | "tuple_expression" => {
            for (index, part) in target.children().enumerate() {
                let value = item(w, value, index, item_name);
                match part.kind() {
                    "identifier" => bind_local(w, Some(part), None, value),
                    "argument" => operands(part).last().into_iter().for_each(|inner| assign(w, inner, value)),
                    _ => assign(w, part, value),
                }
            }
        }
        _ => _ = expression(w, target),
    }
}

pub fn pattern(w: &mut Walker, node: Node, subject: ExprId) {
    match node.kind() {
        "declaration_pattern" | "var_pattern" | "recursive_pattern" | "list_pattern" => {
            let written = declared(w, node.field("type"));
            let matched = written.unwrap_or_else(|| w.operator(operator::NOT_NULL, &[subject]));
            let inner = if node.is("list_pattern") { element(w, matched) } else { matched };
            node.children().filter(|part| part.field_name().is_empty()).for_each(|part| pattern(w, part, inner));
            bind_local(w, node.field("name"), written, matched);
        }
        "property_pattern_clause" => {
            for part in node.children() {
                let path = part.first().filter(|_| part.has(":")).into_iter().flat_map(Node::descendants);
                let property = path
                    .filter(|name| name.is("identifier"))
                    .fold(subject, |object, name| w.read_member(object, name, Space::VALUE));
                part.last().into_iter().for_each(|inner| pattern(w, inner, property));
            }
        }
        "positional_pattern_clause" => {
            for (index, part) in node.children().enumerate() {
                let value = item(w, subject, index, item_name);
                part.last().into_iter().for_each(|inner| pattern(w, inner, value));
            }
        }
        "parenthesized_variable_designation" => assign(w, node, subject),
        "and_pattern" | "or_pattern" | "negated_pattern" | "parenthesized_pattern" => {
            node.children().for_each(|inner| pattern(w, inner, subject));
        }
        "type_pattern" => node.children().for_each(|written| _ = ty(w, written)),
        // The grammar cannot tell a type from a constant.
        "constant_pattern" => node.children().for_each(|constant| _ = super::expressions::receiver(w, constant)),
        "slice_pattern" => node.children().for_each(|rest| pattern(w, rest, ExprId::UNKNOWN)),
        _ => statement(w, node),
    }
}

/// A section of a `switch` statement, or an arm of a `switch` expression and its value.
pub fn case(w: &mut Walker, node: Node, subject: ExprId, expected: ExprId) -> ExprId {
    let result = node.is("switch_expression_arm").then(|| operands(node).last()).flatten();
    operands(node).filter(|&part| Some(part) != result).for_each(|part| pattern(w, part, subject));
    result.map_or(ExprId::NOTHING, |result| expression_as(w, result, expected))
}

pub fn query(w: &mut Walker, node: Node) -> ExprId {
    let outer = w.enter_block();
    let mut selected = ExprId::UNKNOWN;
    for clause in node.children() {
        let mut values = operands(clause).filter(|part| part.field_name().is_empty());
        match clause.kind() {
            "from_clause" | "join_clause" => {
                let source = optional(w, values.next());
                let item = element(w, source);
                declare(w, clause, item);
                for part in values {
                    match part.kind() {
                        "join_into_clause" => declare(w, part, source),
                        _ => _ = expression(w, part),
                    }
                }
            }
            "let_clause" => {
                let value = optional(w, values.next());
                declare(w, clause, value);
            }
            "select_clause" => selected = optional(w, values.next()),
            "group_clause" => {
                let (item, key) = (optional(w, values.next()), optional(w, values.next()));
                selected = holding(w, "IGrouping", &[key, item]);
            }
            "identifier" => bind_local(w, Some(clause), None, selected),
            _ => statement(w, clause),
        }
    }
    w.leave(outer);
    holding(w, "IEnumerable", &[selected])
}
