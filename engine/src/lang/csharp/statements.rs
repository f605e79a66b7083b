//! C#'s statements, and the way from any node to what reads it.

use super::declarations::{self, decorate};
use super::expressions::{element, expression, optional};
use super::patterns::{assign, case};
use super::types::declared;
use super::{members, name_of, operands};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, ExprId, Space};

/// Declarations come this way too, so that whatever lies in an `ERROR` is read.
pub fn statement(w: &mut Walker, node: Node) {
    match node.kind() {
        "expression_statement" | "local_declaration_statement" | "global_statement" | "declaration_list" => {
            within(w, node)
        }
        "block" | "for_statement" | "while_statement" | "using_statement" | "fixed_statement" | "catch_clause" => {
            let outer = w.enter_block();
            within(w, node);
            w.leave(outer);
        }
        "variable_declaration" => members::variables(w, node),
        "return_statement" => members::returned(w, operands(node).next()),
        "foreach_statement" => for_each(w, node),
        "switch_statement" => {
            let subject = optional(w, node.field("value"));
            let outer = w.enter_block();
            node.field("body")
                .into_iter()
                .flat_map(Node::children)
                .for_each(|section| _ = case(w, section, subject, ExprId::UNKNOWN));
            w.leave(outer);
        }
        "catch_declaration" => declare(w, node, ExprId::UNKNOWN),
        "labeled_statement" => node.children().skip(1).for_each(|inner| statement(w, inner)),
        "method_declaration"
        | "constructor_declaration"
        | "destructor_declaration"
        | "operator_declaration"
        | "conversion_operator_declaration"
        | "local_function_statement" => members::function(w, node, None),
        "property_declaration" | "indexer_declaration" | "event_declaration" => members::property(w, node),
        "field_declaration" | "event_field_declaration" => {
            decorate(w, node);
            node.child("variable_declaration").into_iter().for_each(|fields| members::variables(w, fields));
        }
        "class_declaration"
        | "struct_declaration"
        | "interface_declaration"
        | "record_declaration"
        | "enum_declaration"
        | "delegate_declaration"
        | "union_declaration" => declarations::type_declaration(w, node),
        "enum_member_declaration" => declarations::enum_member(w, node),
        "extension_declaration" => declarations::extension_block(w, node),
        "namespace_declaration" | "file_scoped_namespace_declaration" => declarations::namespace(w, node),
        "using_directive" if !node.has("global") => declarations::using(w, node, Bind::UNEXPORTED),
        "attribute" => declarations::attribute(w, node),
        "using_directive" | "extern_alias_directive" | "goto_statement" | "break_statement" | "continue_statement" => {}
        kind if kind.starts_with("preproc_") => {}
        _ => _ = expression(w, node),
    }
}

pub fn within(w: &mut Walker, node: Node) {
    operands(node).for_each(|child| statement(w, child));
}

/// Binds the `name` of a node to a value of its `type`, or else to `value`.
pub fn declare(w: &mut Walker, node: Node, value: ExprId) {
    let written = declared(w, node.field("type"));
    bind_local(w, node.field("name"), written, value);
}

pub fn bind_local(w: &mut Walker, name: Option<Node>, written: Option<ExprId>, value: ExprId) {
    if let Some(name) = name {
        let flags = if written.is_some() { Bind::DECLARED } else { Bind::empty() };
        w.bind(name_of(name.text()), written.unwrap_or(value), Space::VALUE, flags);
    }
}

fn for_each(w: &mut Walker, node: Node) {
    let outer = w.enter_block();
    let source = optional(w, node.field("right"));
    let item = element(w, source);
    match node.field("left") {
        Some(targets) if !targets.is("identifier") => assign(w, targets, item),
        name => {
            let written = declared(w, node.field("type"));
            bind_local(w, name, written, item);
        }
    }
    node.field("body").into_iter().for_each(|body| statement(w, body));
    w.leave(outer);
}
