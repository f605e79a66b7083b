//! What the walks of Kotlin and Scala share, since every statement of theirs is an expression.

use crate::extract::{Node, Walker};
use crate::facts::{ExprId, Name};

pub trait Statements<'t> {
    fn walker(&mut self) -> &mut Walker;

    fn expression(&mut self, node: Node<'t>) -> ExprId;

    /// Walks the children, and gives the value of the last.
    fn statements(&mut self, node: Node<'t>) -> ExprId {
        node.children().fold(ExprId::EXTERNAL, |_, child| self.expression(child))
    }

    fn block(&mut self, node: Node<'t>) -> ExprId {
        let outer = self.walker().enter_block();
        let last = self.statements(node);
        self.walker().leave(outer);
        last
    }

    fn optional(&mut self, node: Option<Node<'t>>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.expression(node))
    }

    /// An expression where a value like `expected` is wanted, which types a lambda's parameters.
    fn optional_of_type(&mut self, node: Option<Node<'t>>, expected: ExprId) -> ExprId {
        let value = self.optional(node);
        self.walker().expect(value, expected);
        value
    }
}

/// An identifier, without its backticks.
pub fn word(identifier: Node<'_>) -> &str {
    identifier.text().trim_matches('`')
}

pub fn name_of(identifier: Node) -> Name {
    Name::of(word(identifier))
}
