//! What a condition says about types.

use super::PROVED;
use super::operators::Operator;
use super::walk::{Exprs, Walk, arguments, is_path, name_of, string_text};
use crate::extract::Node;
use crate::facts::{Expr, ExprId, Name, Space};

/// How far into a condition's `&&`, `||` and `!` a test is looked for.
const MAX_DEPTH: u32 = 6;

impl Walk<'_> {
    /// Narrows whatever a condition tests, given that it holds or that it does not.
    pub fn assume(&mut self, condition: Node, holds: bool) {
        self.assume_within(condition, holds, MAX_DEPTH);
    }

    fn assume_within(&mut self, condition: Node, holds: bool, depth: u32) {
        let (Some(first), Some(last), Some(depth)) = (condition.first(), condition.last(), depth.checked_sub(1)) else {
            return;
        };
        match (condition.kind(), condition.field("operator").map_or("", Node::kind), holds) {
            ("parenthesized_expression", ..) => self.assume_within(first, holds, depth + 1),
            ("unary_expression", "!", _) => self.assume_within(first, !holds, depth),
            (_, "&&", true) | (_, "||", false) => {
                [first, last].into_iter().for_each(|side| self.assume_within(side, holds, depth));
            }
            (_, "instanceof", _) if is_path(first) && is_path(last) => {
                let (value, class) = (self.path(first), self.path(last));
                let ty = self.instance_type(class);
                let to = self.w.instance(ty);
                let narrowed = self.w.add(Expr::Narrow { value, to, keep: holds });
                self.w.narrow(name_of(first), narrowed);
            }
            (_, "in", _) if let Some(key) = string_text(first).filter(|_| self.is_variable(last)) => {
                let value = self.path(last);
                let member = self.w.member(value, Name::of(key), Space::VALUE);
                let narrowed = self.operate(if holds { Operator::Having } else { Operator::Lacking }, &[value, member]);
                self.w.narrow(name_of(last), narrowed);
            }
            (_, "===" | "==", _) => self.assume_among(first, &[last], holds),
            (_, "!==" | "!=", _) => self.assume_among(first, &[last], !holds),
            ("call_expression", ..) if is_path(first) => self.assume_predicate(condition, first, holds),
            _ => {}
        }
    }

    /// A local or a field, or members of one. A constant is not narrowed, or it would lose its references.
    pub fn is_variable(&self, mut node: Node) -> bool {
        while let Some(object) = node.first().filter(|_| node.is("member_expression")) {
            node = object;
        }
        node.is("this") || (node.is("identifier") && self.w.is_local(name_of(node)))
    }

    /// `isSquare(shape)` or `shape.isSquare()`, if it turns out to be a type predicate.
    fn assume_predicate(&mut self, call: Node, function: Node, holds: bool) {
        let subject = arguments(call).next().or(function.first());
        let Some(subject) = subject.filter(|&subject| self.is_variable(subject)) else { return };
        let (callee, value) = (self.path(function), self.path(subject));
        let args: Exprs =
            arguments(call).map(|one| if is_path(one) { self.path(one) } else { ExprId::UNKNOWN }).collect();
        let args = self.w.list(&args);
        let answer = self.w.add(Expr::Call { callee, args });
        let to = self.w.member(answer, PROVED, Space::VALUE);
        let narrowed = self.w.add(Expr::Narrow { value, to, keep: holds });
        let chosen = self.operate(Operator::IfKnown, &[to, narrowed, value]);
        self.w.narrow(name_of(subject), chosen);
    }

    /// `shape.kind` is one of some literals, or none of them.
    pub fn assume_among(&mut self, tested: Node, literals: &[Node], holds: bool) {
        let (true, Some(subject), Some(key)) = (tested.is("member_expression"), tested.first(), tested.last()) else {
            return;
        };
        if self.is_untyped || !self.is_variable(subject) {
            return;
        }
        let value = self.path(subject);
        let mut operands = Exprs::from_slice(&[value, self.w.member(value, name_of(key), Space::VALUE)]);
        for &literal in literals {
            operands.push(match string_text(literal) {
                Some(text) => self.literal_value(text),
                None if literal.is("member_expression") && is_path(literal) => self.path(literal),
                None => return,
            });
        }
        let narrowed = self.operate(if holds { Operator::Among } else { Operator::NotAmong }, &operands);
        self.w.narrow(name_of(subject), narrowed);
    }
}
