//! Kotlin's branches and loops, and the smart casts that their tests allow.

use super::{Statements, Walk, after, name_of};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// How far into a condition of `&&`, `||` and `!` its tests are followed.
const MAX_CONDITION_DEPTH: u32 = 8;

fn leaves(branch: Node) -> bool {
    match branch.kind() {
        "block" => branch.last().is_some_and(leaves),
        "return_expression" | "throw_expression" => true,
        _ => ["break", "continue"].iter().any(|jump| branch.text().split('@').next() == Some(jump)),
    }
}

impl<'t> Walk<'_, 't> {
    fn narrowed(&mut self, value: ExprId, ty: Option<Node<'t>>) -> ExprId {
        let ty = ty.map_or(ExprId::UNKNOWN, |written| self.ty(written));
        let to = self.w.instance(ty);
        self.w.add(Expr::Narrow { value, to, keep: true })
    }

    pub(super) fn type_test(&mut self, node: Node<'t>) -> ExprId {
        let subject = self.optional(node.field("left"));
        let narrowed = self.narrowed(subject, node.field("right"));
        self.tests.insert(node.range().end, narrowed);
        self.w.literal("boolean", &[])
    }

    pub(super) fn cast(&mut self, node: Node<'t>) -> ExprId {
        let ty = node.field("right").map_or(ExprId::UNKNOWN, |written| self.ty(written));
        let to = self.w.instance(ty);
        let value = self.optional_of_type(node.field("left"), to);
        if let Some(subject) = node.field("left").filter(|left| left.is("identifier") && node.has("as")) {
            let narrowed = self.w.add(Expr::Narrow { value, to, keep: true });
            self.w.narrow(Name::of(subject.text()), narrowed);
        }
        to
    }

    /// Narrows what a condition, already walked, tells of when it is `truth`.
    pub(super) fn assume(&mut self, condition: Option<Node<'t>>, truth: bool, depth: u32) {
        let Some(node) = condition.filter(|_| depth < MAX_CONDITION_DEPTH) else { return };
        match node.kind() {
            "parenthesized_expression" => self.assume(node.first(), truth, depth + 1),
            "unary_expression" if node.has("!") => self.assume(node.first(), !truth, depth + 1),
            "binary_expression" if node.has(if truth { "&&" } else { "||" }) => {
                node.children().for_each(|side| self.assume(Some(side), truth, depth + 1));
            }
            "is_expression" if node.has("is") == truth => {
                if let (Some(subject), Some(&value)) = (node.field("left"), self.tests.get(&node.range().end)) {
                    self.w.narrow(Name::of(subject.text()), value);
                }
            }
            _ => {}
        }
    }

    fn branch(&mut self, condition: Option<Node<'t>>, truth: bool, body: Option<Node<'t>>) -> ExprId {
        let outer = self.w.enter_branch();
        self.assume(condition, truth, 0);
        let value = body.map_or(ExprId::NOTHING, |body| self.expression(body));
        self.w.leave(outer);
        value
    }

    pub(super) fn short_circuit(&mut self, node: Node<'t>, goes_on_if: bool) -> ExprId {
        self.optional(node.field("left"));
        self.branch(node.field("left"), goes_on_if, node.field("right"));
        self.w.literal("boolean", &[])
    }

    pub(super) fn conditional(&mut self, node: Node<'t>) -> ExprId {
        let (condition, otherwise) = (node.field("condition"), after(node, "else"));
        let then = after(node, ")").filter(|&then| Some(then) != otherwise);
        self.optional(condition);
        let arms = [self.branch(condition, true, then), self.branch(condition, false, otherwise)];
        for (arm, truth) in [(then, false), (otherwise, true)] {
            if arm.is_some_and(leaves) {
                self.assume(condition, truth, 0);
            }
        }
        self.w.union(&arms)
    }

    pub(super) fn when(&mut self, node: Node<'t>) -> ExprId {
        let outer = self.w.enter_block();
        let header = node.child("when_subject");
        let mut place = header.and_then(Node::last);
        let subject = self.optional(place);
        if let Some(variable) = header.and_then(|header| header.child("variable_declaration")) {
            let ty = self.declared_type(variable);
            self.bind_variables(variable, ty, subject);
            place = variable.child("identifier");
        }
        let entries = node.children().filter(|entry| Some(*entry) != header);
        let arms: Vec<ExprId> = entries.map(|entry| self.when_entry(entry, place, subject)).collect();
        self.w.leave(outer);
        self.w.union(&arms)
    }

    fn when_entry(&mut self, entry: Node<'t>, place: Option<Node<'t>>, subject: ExprId) -> ExprId {
        let outer = self.w.enter_branch();
        let is_single = entry.fields("condition").nth(1).is_none();
        for condition in entry.fields("condition") {
            if !condition.is("type_test") {
                self.expression(condition);
                self.assume(Some(condition).filter(|_| is_single && place.is_none()), true, 0);
                continue;
            }
            let narrowed = self.narrowed(subject, condition.first());
            if let Some(place) = place.filter(|_| is_single && condition.has("is")) {
                self.w.narrow(Name::of(place.text()), narrowed);
            }
        }
        let value = self.optional(after(entry, "->"));
        self.w.leave(outer);
        value
    }

    pub(super) fn attempt(&mut self, node: Node<'t>) -> ExprId {
        let mut values = Vec::new();
        for part in node.children() {
            let outer = self.w.enter_block();
            if let (Some(name), Some(ty)) =
                (part.child("identifier").filter(|_| part.is("catch_block")), self.declared_type(part))
            {
                let caught = self.w.instance(ty);
                self.w.bind(name_of(name), caught, Space::VALUE, Bind::DECLARED);
            }
            let value = self.optional(if part.is("block") { Some(part) } else { part.child("block") });
            values.extend((!part.is("finally_block")).then_some(value));
            self.w.leave(outer);
        }
        self.w.union(&values)
    }

    pub(super) fn for_each(&mut self, node: Node<'t>) {
        let collection = self.optional(after(node, "in"));
        let outer = self.w.enter_block();
        if let Some(variable) = node.children().find(|part| part.kind().ends_with("variable_declaration")) {
            let iterator = self.operator_call(collection, "iterator", &[], variable);
            let (ty, item) = (self.declared_type(variable), self.w.invoke(iterator, "next", &[]));
            self.bind_variables(variable, ty, item);
        }
        self.optional(after(node, ")"));
        self.w.leave(outer);
    }

    pub(super) fn repeat(&mut self, node: Node<'t>) {
        let condition = node.field("condition");
        let body = node.children().find(|&part| Some(part) != condition && !part.is("label"));
        if node.is("while_statement") {
            self.optional(condition);
            self.branch(condition, true, body);
            return;
        }
        // The condition sees the variables of the body.
        let outer = self.w.enter_block();
        body.map(|body| if body.is("block") { self.statements(body) } else { self.expression(body) });
        self.optional(condition);
        self.w.leave(outer);
    }

    /// `throw`, a `return` from the named function, or a labelled one from a lambda.
    pub(super) fn jump(&mut self, node: Node<'t>) -> ExprId {
        let label = node.field("label");
        if let Some(returned) = node.last().filter(|&last| Some(last) != label) {
            let expected = if node.has("return") { self.result } else { ExprId::UNKNOWN };
            let value = self.optional_of_type(Some(returned), expected);
            label.into_iter().for_each(|_| self.w.returned(value));
        }
        ExprId::NOTHING
    }
}
