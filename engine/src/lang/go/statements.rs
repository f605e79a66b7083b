//! Go's statements. A variable keeps its type for life, so only declarations and scopes matter.

use super::declarations::variables;
use super::expressions::{each, expression, unpack};
use super::operator;
use super::types::{self, optional};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// The children of a node, in the current scope.
pub fn statements(w: &mut Walker, parent: Node) {
    parent.children().for_each(|node| statement(w, node));
}

pub fn statement(w: &mut Walker, node: Node) {
    match node.kind() {
        "block"
        | "if_statement"
        | "for_statement"
        | "expression_switch_statement"
        | "expression_case"
        | "default_case"
        | "communication_case" => {
            let outer = w.enter_block();
            statements(w, node);
            w.leave(outer);
        }
        "short_var_declaration" => {
            let values = each(w, node.field("right"));
            declare(w, node, &values);
        }
        "receive_statement" if node.has(":=") => {
            let value = optional(w, node.field("right"));
            declare(w, node, &[value]);
        }
        "range_clause" if node.has(":=") => {
            let ranged = optional(w, node.field("right"));
            let tuple = w.operator(operator::RANGE, &[ranged]);
            let values = [0, 1].map(|index| w.add(Expr::Item { tuple, index, otherwise: tuple }));
            declare(w, node, &values);
        }
        "type_switch_statement" => type_switch(w, node),
        "var_declaration" | "const_declaration" => variables(w, node),
        "type_spec" | "type_alias" => types::declare(w, node),
        "statement_list" | "expression_statement" | "return_statement" | "assignment_statement" | "expression_list" => {
            statements(w, node);
        }
        _ => _ = expression(w, node),
    }
}

/// The left side of a `:=`, which only assigns to the names that its scope has already.
fn declare(w: &mut Walker, node: Node, values: &[ExprId]) {
    let (Some(left), Some(right), true) = (node.field("left"), node.field("right"), w.in_function()) else { return };
    let first = right.first().filter(|_| right.is("expression_list")).unwrap_or(right);
    for (name, value) in left.children().zip(unpack(w, first, values, left.children().count())) {
        let name = Name::of(name.text());
        if w.bound_in(w.scope(), name).next().is_none() {
            w.bind(name, value, Space::ANY, Bind::empty());
        }
    }
}

fn type_switch(w: &mut Walker, node: Node) {
    let outer = w.enter_block();
    node.field("initializer").into_iter().for_each(|initializer| statement(w, initializer));
    let subject = optional(w, node.field("value"));
    let alias = node.field("alias");
    for case in node.children().filter(|child| child.field_name().is_empty()) {
        let inner = w.enter_block();
        let written = case.fields("type").filter(|ty| ty.is_named());
        let values: Vec<ExprId> =
            written.map(|ty| if ty.text() == "nil" { subject } else { types::instance(w, ty) }).collect();
        if let Some(alias) = alias {
            let (value, flags) =
                if let [only] = values[..] { (only, Bind::DECLARED) } else { (subject, Bind::empty()) };
            w.bind(Name::of(alias.text()), value, Space::ANY, flags);
        }
        let _ = w.enter_block();
        case.children().filter(|child| child.field_name() != "type").for_each(|child| statement(w, child));
        w.leave(inner);
    }
    w.leave(outer);
}
