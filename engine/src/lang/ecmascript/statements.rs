//! Statements and control flow.

use super::variables::Target;
use super::walk::{Intro, Walk, arguments, callee_text};
use crate::extract::Node;
use crate::facts::{Bind, ExprId};

impl Walk<'_> {
    pub fn statements(&mut self, node: Node) {
        node.children().for_each(|child| self.statement(child));
    }

    pub fn statement(&mut self, node: Node) {
        match node.kind() {
            "expression_statement" => node.children().for_each(|inner| self.effect(inner)),
            "statement_block" => {
                let outer = self.w.enter_block();
                self.statements(node);
                self.w.leave(outer);
            }
            "return_statement" => {
                let value = node.first().map_or(ExprId::NOTHING, |value| self.expression(value));
                self.w.returned(value);
                self.w.exit();
            }
            "throw_statement" => {
                self.statements(node);
                self.w.exit();
            }
            "if_statement" => self.conditional(node),
            "for_statement" | "while_statement" | "do_statement" => self.repetition(node),
            "for_in_statement" => self.iteration(node),
            "switch_statement" => self.switch(node),
            "try_statement" => self.attempt(node),
            "import_statement" => self.import(node),
            "export_statement" => self.export(node),
            "break_statement" | "continue_statement" | "empty_statement" | "hash_bang_line" => {}
            _ => self.declaration(node, self.intro(node)),
        }
    }

    pub fn declaration(&mut self, node: Node, intro: Intro) {
        match node.kind() {
            "lexical_declaration" | "variable_declaration" | "using_declaration" => {
                node.children().for_each(|declarator| self.declarator(declarator, intro));
            }
            "variable_declarator" => self.declarator(node, intro),
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                self.function_declaration(node, intro);
            }
            "class_declaration" | "abstract_class_declaration" => self.class_declaration(node, intro),
            "interface_declaration" => self.interface(node, intro),
            "type_alias_declaration" => self.type_alias(node, intro),
            "enum_declaration" => self.enumeration(node, intro),
            "internal_module" | "module" => self.namespace(node, intro),
            "ambient_declaration" => self.ambient(node, intro),
            "import_alias" => self.import_alias(node, intro),
            _ => _ = self.expression(node),
        }
    }

    /// An expression whose value is not used.
    fn effect(&mut self, node: Node) {
        if node.is("internal_module") {
            return self.namespace(node, self.intro(node));
        }
        self.expression(node);
        match callee_text(node) {
            "assert" | "assert.ok" | "invariant" => arguments(node).take(1).for_each(|test| self.assume(test, true)),
            callee if ["assert", "ensure", "check"].iter().any(|verb| callee.starts_with(verb)) => {
                self.assume(node, true)
            }
            _ => {}
        }
    }

    fn conditional(&mut self, node: Node) {
        let Some(condition) = node.field("condition") else { return self.statements(node) };
        self.expression(condition);
        self.note_entry_point(condition);
        let choice = self.w.choice();
        let arms = [(node.field("consequence"), true), (node.field("alternative").and_then(Node::first), false)];
        let ends = arms.map(|(body, holds)| {
            let (body, outer) = (body?, self.w.enter_arm(choice));
            self.assume(condition, holds);
            self.statement(body);
            Some(self.w.end_arm(outer))
        });
        if let [Some(first), Some(second)] = ends {
            self.w.rejoin([first, second]);
        }
        if let Some((_, holds)) = arms.into_iter().find(|&(body, _)| body.is_some_and(leaves)) {
            self.assume(condition, !holds);
        }
    }

    fn repetition(&mut self, node: Node) {
        let outer = self.w.enter_block();
        node.fields("initializer").for_each(|initializer| self.statement(initializer));
        let _ = self.w.enter_branch();
        for part in node.children().filter(|part| part.field_name() != "initializer") {
            self.statement(part);
            if part.field_name() == "condition" {
                self.assume(part, true);
            }
        }
        self.w.leave(outer);
    }

    fn iteration(&mut self, node: Node) {
        let source = self.optional(node.field("right"));
        let mut item = if node.has("of") { self.element(source) } else { self.string };
        if node.has("await") {
            item = self.awaited(item);
        }
        let outer = self.w.enter_branch();
        let _ = self.w.enter_block();
        if let Some(left) = node.field("left") {
            let target = match node.field("kind").map(Node::kind) {
                Some("var") => Target::Local(self.w.hoisting_scope(), Bind::empty()),
                Some(_) => Target::Local(self.w.scope(), Bind::empty()),
                None => Target::Existing,
            };
            self.pattern(left, item, target);
        }
        node.fields("body").for_each(|body| self.statement(body));
        self.w.leave(outer);
    }

    fn switch(&mut self, node: Node) {
        let subject = node.field("value").and_then(Node::first);
        self.optional(subject);
        let outer = self.w.enter_block();
        // The labels of the cases that fall into the next one.
        let mut labels = Vec::new();
        for case in node.field("body").into_iter().flat_map(Node::children) {
            if case.is("ERROR") {
                self.statements(case);
                continue;
            }
            let label = case.field("value");
            self.optional(label);
            labels.push(label);
            let Some(last) = case.fields("body").last() else { continue };
            let arm = self.w.enter_branch();
            if let Some((subject, labels)) = subject.zip(labels.iter().copied().collect::<Option<Vec<_>>>()) {
                match labels[..] {
                    [condition] if subject.is("true") => self.assume(condition, true),
                    _ => self.assume_among(subject, &labels, true),
                }
            }
            case.fields("body").for_each(|statement| self.statement(statement));
            self.w.leave(arm);
            labels.clear();
            if !leaves(last) {
                labels.push(None);
            }
        }
        self.w.leave(outer);
    }

    fn attempt(&mut self, node: Node) {
        for part in node.children() {
            let outer = if part.is("finally_clause") { self.w.save() } else { self.w.enter_branch() };
            let _ = self.w.enter_block();
            if let Some(error) = part.field("parameter") {
                self.pattern(error, ExprId::UNKNOWN, Target::Local(self.w.scope(), Bind::empty()));
            }
            for statement in part.field("body").unwrap_or(part).children() {
                // A `return` here may have thrown first, so it ends the statement and not the branch.
                let shield = if leaves(statement) { self.w.enter_branch() } else { self.w.save() };
                self.statement(statement);
                self.w.leave(shield);
            }
            self.w.leave(outer);
        }
    }
}

/// Whether control never reaches the end of a statement.
fn leaves(statement: Node) -> bool {
    match statement.kind() {
        "statement_block" => statement.last().is_some_and(leaves),
        kind => matches!(kind, "return_statement" | "throw_statement" | "continue_statement" | "break_statement"),
    }
}
