//! PHP's statements: namespaces, control flow and variables.

use kenning_index_format::{NodeFlags, NodeKind};
use rustc_hash::FxHashMap;

use super::names::Names;
use super::phpdoc::Doc;
use super::rules::GROWN;
use super::{ARRAY, Variables, Walk, string_text};
use crate::extract::{Definition, Node, Outer, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space};

pub fn program(w: &mut Walker, root: Node) {
    if root.source().starts_with("#!") {
        w.flag_file(NodeFlags::ENTRY);
    }
    // This is how the builtins, which are global names like any others, are found in the stubs.
    let global = w.add(Expr::Namespace(Name::NONE));
    w.wildcard(global, Bind::UNEXPORTED, Vec::new());
    let variables = Variables { scope: ScopeId::ROOT, owner: Name::NONE };
    let mut walk =
        Walk { w, names: Names::new(ScopeId::ROOT, ""), namespaces: FxHashMap::default(), variables, class: None };
    let mut outer = walk.enter_namespace("");
    for statement in root.children() {
        if statement.is("namespace_definition") {
            walk.w.leave(outer);
            outer = walk.enter_namespace(statement.field("name").map_or("", Node::text));
            statement.fields("body").for_each(|body| walk.statements(body));
        } else {
            walk.statement(statement);
        }
    }
    walk.w.leave(outer);
}

impl Walk<'_> {
    fn enter_namespace(&mut self, name: &str) -> Outer {
        let outer = self.w.enter_namespace(name.to_ascii_lowercase().split_terminator('\\'));
        self.w.show_namespace(&name.replace('\\', "."));
        self.names = Names::new(self.w.scope(), name);
        let _ = self.w.enter_block();
        self.variables.scope = self.w.scope();
        outer
    }

    pub fn statements(&mut self, node: Node) {
        node.children().for_each(|child| self.statement(child));
    }

    pub fn statement(&mut self, node: Node) {
        match node.kind() {
            "expression_statement" => {
                self.annotate(node);
                self.statements(node);
                if node.first().is_some_and(|inner| inner.is("assignment_expression")) {
                    self.annotate(node);
                }
                if leaves(node) {
                    self.w.exit();
                }
            }
            "compound_statement" | "colon_block" | "finally_clause" => self.statements(node),
            "namespace_use_declaration" => self.import(node),
            "class_declaration" | "interface_declaration" | "trait_declaration" | "enum_declaration" => {
                self.class_declaration(node);
            }
            "function_definition" => self.function_definition(node),
            "const_declaration" => {
                for element in node.children().filter(|child| child.is("const_element")) {
                    element.first().into_iter().for_each(|name| self.constant(name, name.text(), element.last(), node));
                }
            }
            "return_statement" => {
                self.annotate(node);
                let value = node.first().map_or(ExprId::NOTHING, |value| self.expression(value));
                self.w.returned(value);
                self.w.exit();
            }
            "if_statement" => self.conditional(node),
            "foreach_statement" => self.iteration(node),
            "while_statement" | "for_statement" | "do_statement" | "case_statement" | "default_statement" => {
                let outer = self.w.enter_branch();
                for part in node.children() {
                    self.statement(part);
                    if part.field_name() == "condition" {
                        self.assume(part, true);
                    }
                }
                self.w.leave(outer);
            }
            "try_statement" => self.attempt(node),
            "static_variable_declaration" => {
                let value = node.field("value").map_or(ExprId::NOTHING, |value| self.expression(value));
                node.fields("name").for_each(|name| self.assign(name, value));
            }
            "text"
            | "text_interpolation"
            | "php_tag"
            | "named_label_statement"
            | "goto_statement"
            | "namespace_name" => {}
            _ => _ = self.expression(node),
        }
    }

    /// `const NAME = value` or `define('NAME', value)`.
    pub fn constant(&mut self, at: Node, name: &str, value: Option<Node>, node: Node) {
        let definition = Definition::new(NodeKind::Constant, at, node);
        let symbol = self.w.define(Definition { name, flags: NodeFlags::EXPORTED, ..definition });
        let outer = self.w.enter_initializer(symbol);
        let value = self.optional(value);
        self.w.hold(symbol, value);
        self.w.leave(outer);
        let constant = self.w.add(Expr::Symbol(symbol));
        self.w.bind_in(self.names.scope, Name::of(name), constant, Space::VALUE, Bind::DEFINITION);
    }

    /// Applies the `/** @var Type $name */` above a statement. With no name it means the variable assigned.
    fn annotate(&mut self, statement: Node) {
        let assigned = statement.first().and_then(|inner| inner.field("left")).filter(|left| left.is("variable_name"));
        for tag in Doc::above(statement).tagged("var") {
            let Some(name) = tag.variable().or(assigned.map(Node::text)) else { continue };
            let ty = self.doc_type(tag);
            let value = self.w.instance(ty);
            self.bind_variable(name, value, Bind::DECLARED);
        }
    }

    pub fn bind_variable(&mut self, name: &str, value: ExprId, flags: Bind) {
        let Variables { scope, owner } = self.variables;
        self.w.widen(Name::of(name));
        self.w.bind_in(scope, owner.join(Name::of(name)), value, Space::VALUE, flags | Bind::HOISTED);
    }

    pub fn variable(&mut self, name: &str) -> ExprId {
        let bound = self.variables.owner.join(Name::of(name));
        match self.w.narrowed(name) {
            Some(narrowed) => narrowed,
            None if self.w.is_local(bound) => self.w.lookup(bound, Space::VALUE),
            None if name == "$this" => self.w.this(),
            None => ExprId::UNKNOWN,
        }
    }

    pub fn assign(&mut self, target: Node, value: ExprId) {
        match (target.kind(), target.first(), target.field("name")) {
            ("variable_name", ..) => self.bind_variable(target.text(), value, Bind::empty()),
            ("by_ref" | "array_element_initializer", ..) => {
                target.last().into_iter().for_each(|inner| self.assign(inner, value));
            }
            ("list_literal" | "array_creation_expression", ..) => {
                let otherwise = self.element(value);
                for (index, part) in (0..).zip(target.children().filter(|&part| string_text(part).is_none())) {
                    let item = self.w.add(Expr::Item { tuple: value, index, otherwise });
                    self.assign(part, item);
                }
            }
            ("subscript_expression", Some(array), _) if array.is("variable_name") => {
                let (old, added) = (self.variable(array.text()), self.w.literal(ARRAY, &[value]));
                self.statements(target);

                let grown = self.w.operator(GROWN, &[old, added]);
                self.bind_variable(array.text(), grown, Bind::empty());
            }
            ("subscript_expression", Some(array), _)
                if let Some(class) = self.class
                    && let Some(name) = array.field("name")
                    && array.first().is_some_and(|object| object.text() == "$this") =>
            {
                self.statements(target);
                let grown = self.w.literal(ARRAY, &[value]);
                self.w.bind_in(class.body, Name::of(name.text()), grown, Space::VALUE, Bind::empty());
            }
            ("member_access_expression" | "scoped_property_access_expression", Some(object), Some(name)) => {
                self.w.widen(Name::of(target.text()));
                self.expression(target);
                if let (Some(class), "$this" | "self" | "static") = (self.class, object.text()) {
                    let name = Name::of(name.text().trim_start_matches('$'));
                    self.w.bind_in(class.body, name, value, Space::VALUE, Bind::empty());
                }
            }
            _ => _ = self.expression(target),
        }
    }

    /// An `elseif` is an `if` inside the `else` arm of the one before it.
    fn conditional(&mut self, node: Node) {
        self.annotate(node);
        let outer = self.w.save();
        let (mut failed_and_left, mut all_left) = (Vec::new(), true);
        for clause in std::iter::once(node).chain(node.fields("alternative")) {
            let Some(condition) = clause.field("condition") else {
                self.statements(clause);
                break;
            };
            self.expression(condition);
            let (choice, body) = (self.w.choice(), clause.field("body"));
            let arm = self.w.enter_arm(choice);
            self.assume(condition, true);
            body.into_iter().for_each(|body| self.statement(body));
            self.w.leave(arm);
            all_left &= body.is_some_and(leaves);
            failed_and_left.extend(all_left.then_some(condition));
            let _ = self.w.enter_arm(choice);
            self.assume(condition, false);
        }
        self.w.leave(outer);
        failed_and_left.into_iter().for_each(|condition| self.assume(condition, false));
    }

    fn iteration(&mut self, node: Node) {
        self.annotate(node);
        let mut parts = node.children();
        let source = self.optional(parts.next());
        let outer = self.w.enter_branch();
        if let Some(target) = parts.next() {
            let key = target.first().filter(|_| target.is("pair"));
            key.into_iter().for_each(|key| self.assign(key, ExprId::UNKNOWN));
            let item = self.element(source);
            self.assign(key.and(target.last()).unwrap_or(target), item);
        }
        self.annotate(node);
        parts.for_each(|part| self.statement(part));
        self.w.leave(outer);
    }

    fn attempt(&mut self, node: Node) {
        for part in node.children() {
            let outer = if part.is("finally_clause") { self.w.save() } else { self.w.enter_branch() };
            let caught = part.field("type").map(|types| self.ty(types));
            if let Some((name, ty)) = part.field("name").zip(caught) {
                let error = self.w.instance(ty);
                self.bind_variable(name.text(), error, Bind::DECLARED);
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
        "compound_statement" | "colon_block" | "expression_statement" => statement.last().is_some_and(leaves),
        kind => matches!(kind, "return_statement" | "throw_expression" | "continue_statement" | "break_statement"),
    }
}
