//! Scala's statements and expressions, which are one kind of thing.

use super::{Statements, Walk, named};
use crate::extract::{Node, Walker};
use crate::facts::{ExprId, Name, Takes};
use crate::lang::jvm::shapes;

/// `_` or `_: Type`, which stands for a parameter of the expression around it.
fn is_placeholder(node: Node) -> bool {
    match node.kind() {
        "ascription_expression" | "parenthesized_expression" => node.first().is_some_and(is_placeholder),
        kind => kind == "wildcard",
    }
}

/// Whether an expression has a placeholder that no smaller one takes as its parameter.
fn has_placeholder(node: Node) -> bool {
    match node.kind() {
        "call_expression"
        | "field_expression"
        | "infix_expression"
        | "prefix_expression"
        | "generic_function"
        | "instance_expression"
        | "match_expression" => node.children().any(has_placeholder),
        "postfix_expression" => node.first().is_some_and(has_placeholder),
        "arguments" | "tuple_expression" => node.children().any(is_placeholder),
        _ => is_placeholder(node),
    }
}

impl<'t> Statements<'t> for Walk<'_, 't> {
    fn walker(&mut self) -> &mut Walker {
        self.w
    }

    /// A whole expression, which is a function if it has placeholders.
    fn expression(&mut self, node: Node<'t>) -> ExprId {
        match has_placeholder(node) && !is_placeholder(node) {
            true => self.closure(|walk| walk.operand(node)),
            false => self.operand(node),
        }
    }
}

impl<'t> Walk<'_, 't> {
    /// A part of an expression, whose placeholders are the whole's.
    pub(super) fn operand(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "identifier" | "operator_identifier" => self.identifier(node),
            "field_expression" | "stable_identifier" | "postfix_expression" => self.selection(node),
            "call_expression" => self.application(node),
            "generic_function" => self.type_application(node),
            "infix_expression" => self.infix(node),
            "instance_expression" => self.instantiation(node),
            "lambda_expression" => self.lambda(node, "parameters"),
            "case_block" | "indented_cases" => self.partial_function(node),
            "for_expression" => self.comprehension(node),
            "prefix_expression" => self.prefixed(node),
            "wildcard" if node.parent().is_some_and(|parent| parent.is("var_definition")) => ExprId::UNKNOWN,
            "wildcard" => self.w.parameter(Name::NONE, None, Takes::empty(), ""),
            "ascription_expression" => {
                let ty = self.optional_type(node.last());
                let value = self.w.instance(ty);
                self.optional_of_type(node.first(), value);
                value
            }
            "block" | "indented_block" => self.block(node),
            "tuple_expression" => {
                let items = self.arguments(node);
                self.w.tuple(&items)
            }
            "string" => shapes::string(self.w, node),
            "interpolated_string_expression" => {
                node.child("interpolated_string").map(|parts| self.statements(parts));
                let is_plain =
                    node.first().is_some_and(|interpolator| matches!(interpolator.text(), "s" | "f" | "raw"));
                if is_plain { self.w.literal("String", &[]) } else { ExprId::UNKNOWN }
            }
            "integer_literal" | "floating_point_literal" => {
                shapes::number(self.w, node.text(), node.is("integer_literal"))
            }
            "character_literal" => self.w.literal("char", &[]),
            "boolean_literal" => self.w.literal("boolean", &[]),
            "null_literal" => ExprId::NOTHING,
            _ => self.control(node),
        }
    }

    fn control(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "if_expression" => {
                named(node, "condition").for_each(|condition| _ = self.expression(condition));
                let arms = ["consequence", "alternative"].into_iter().filter_map(|arm| node.field(arm));
                let arms: Vec<ExprId> = arms.map(|arm| self.expression(arm)).collect();
                self.w.union(&arms)
            }
            "match_expression" => {
                let subject = node.field("value").map_or(ExprId::UNKNOWN, |subject| self.operand(subject));
                node.field("body").map_or(ExprId::UNKNOWN, |cases| self.cases(cases, subject))
            }
            "try_expression" => {
                let values: Vec<ExprId> = node.children().map(|part| self.expression(part)).collect();
                values.first().copied().unwrap_or(ExprId::UNKNOWN)
            }
            "catch_clause" | "case_clause" => self.case(node, ExprId::EXTERNAL),
            "return_expression" | "throw_expression" => {
                self.statements(node);
                ExprId::NOTHING
            }
            "assignment_expression" => {
                self.assignment(node);
                ExprId::EXTERNAL
            }
            kind if kind.ends_with("_type") || kind.ends_with("type_identifier") => self.ty(node),
            _ => self.definition(node),
        }
    }

    fn definition(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "class_definition" | "trait_definition" | "object_definition" | "enum_definition" => self.template(node),
            "function_definition" | "function_declaration" => _ = self.function(node, None),
            "val_definition" | "var_definition" | "val_declaration" | "var_declaration" => self.value(node),
            "type_definition" => self.type_member(node),
            "given_definition" => self.given(node),
            "extension_definition" => self.extension(node),
            "import_declaration" | "export_declaration" => self.import(node),
            "package_clause" | "package_object" => self.package(node),
            // Parentheses, guards, loops and whatever did not parse.
            _ => return self.statements(node),
        }
        ExprId::EXTERNAL
    }
}
