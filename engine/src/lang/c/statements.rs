//! Statements, as far as they open scopes and declare names.

use super::operator;
use super::types::Declarator;
use super::walk::{Walk, Written};
use crate::extract::Node;
use crate::facts::{Expr, ExprId};

impl<'t> Walk<'_, 't> {
    pub fn statement(&mut self, node: Node<'t>) {
        match node.kind() {
            "expression_statement" => _ = self.optional(node.first()),
            "compound_statement" | "for_statement" => self.block(node),
            "if_statement" | "while_statement" | "switch_statement" | "catch_clause" if self.is_cpp => self.block(node),
            "return_statement" => {
                let value = self.optional(node.first());
                self.w.returned(value);
            }
            "for_range_loop" => self.range_loop(node),
            "field_initializer_list" => self.member_initializers(node),
            "parameter_declaration" => {
                let ty = self.optional_type(node.field("type"));
                self.declare(node, ty, None);
            }
            "function_definition" if starts_line(node) && self.w.in_function() => self.strays.push(node),
            // A macro that heads a loop, where no semicolon could be put after it.
            "function_definition" if node.field("type").is_none_or(|ty| ty.is("macro_type_specifier")) => {
                self.block(node)
            }
            "declaration"
            | "type_definition"
            | "alias_declaration"
            | "using_declaration"
            | "function_definition"
            | "struct_specifier"
            | "class_specifier"
            | "union_specifier"
            | "enum_specifier"
            | "namespace_alias_definition" => self.declaration(Written::plain(node)),
            kind if kind.ends_with("_statement")
                || kind.ends_with("_clause")
                || matches!(kind, "parameter_list" | "ERROR") =>
            {
                node.children().for_each(|child| self.statement(child));
            }
            _ => _ = self.expression(node),
        }
    }

    fn block(&mut self, node: Node<'t>) {
        let outer = self.w.enter_block();
        node.children().for_each(|child| self.statement(child));
        self.w.leave(outer);
    }

    fn range_loop(&mut self, node: Node<'t>) {
        let outer = self.w.enter_block();
        node.field("initializer").into_iter().for_each(|initializer| self.statement(initializer));
        let range = self.optional(node.field("right"));
        let iterator = self.w.invoke(range, "begin", &[]);
        let pointed = self.w.operator(operator::DEREFERENCE, &[iterator]);
        let item = self.w.operator(operator::ITEM, &[range, pointed]);
        let ty = self.optional_type(node.field("type"));
        self.declare(node, ty, Some(item));
        node.field("body").into_iter().for_each(|body| self.statement(body));
        self.w.leave(outer);
    }

    /// The variable of a loop or a `catch`, which holds `given` if its type is `auto`.
    fn declare(&mut self, node: Node<'t>, ty: ExprId, given: Option<ExprId>) {
        let value = match given.filter(|_| ty == ExprId::UNKNOWN) {
            Some(given) => self.w.add(Expr::Inferred(given)),
            None => {
                let ty = self.declared_type(ty, node.field("declarator"));
                self.w.instance(ty)
            }
        };
        Declarator::of(node.field("declarator")).name.into_iter().for_each(|name| self.bind_local(name, value));
    }
}

fn starts_line(node: Node) -> bool {
    node.source().get(..node.range().start).is_some_and(|before| before.ends_with('\n'))
}
