//! PHP's classes, interfaces, traits and enums.

use kenning_index_format::{NodeFlags, NodeKind};

use super::functions::{attribute_name, attributes};
use super::phpdoc::Doc;
use super::{CLASS_CONSTANT, Class, Walk, is_name, last_name};
use crate::extract::{Definition, Node};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, Space};

impl Walk<'_> {
    pub fn class_declaration(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return self.statements(node) };
        let is_contract = matches!(node.kind(), "interface_declaration" | "trait_declaration");
        let definition = Definition::new(if is_contract { NodeKind::Interface } else { NodeKind::Class }, name, node);
        let class = self.class(Definition { flags: NodeFlags::EXPORTED, ..definition });
        self.bind_any_case(self.names.scope, name.text(), class, Space::TYPE, Bind::DEFINITION);
    }

    pub fn anonymous_class(&mut self, node: Node) -> ExprId {
        let keyword = node.child("class").unwrap_or(node);
        self.class(Definition { name: "anonymous", ..Definition::new(NodeKind::Class, keyword, node) })
    }

    fn class(&mut self, definition: Definition) -> ExprId {
        let (node, around) = (definition.node, self.class);
        let (symbol, doc) = (self.define(definition), Doc::above(node));
        let class = self.w.add(Expr::Symbol(symbol));
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.templates(&doc);
        self.w.set_generics(symbol, &generics);
        let _ = self.w.enter_class(symbol, Name::NONE);
        let members = || definition.body.into_iter().flat_map(Node::children);
        // A trait's members hide the parent's.
        for used in members().filter(|member| member.is("use_declaration")) {
            self.bases(used, BaseKind::Inherits, &Doc::above(used));
        }
        let parent = node.child("base_clause").and_then(|clause| self.bases(clause, BaseKind::Inherits, &doc));
        node.child("class_interface_clause").and_then(|clause| self.bases(clause, BaseKind::Implements, &doc));
        if node.is("enum_declaration") {
            let base = self.w.builtin("UnitEnum");
            self.w.base(base, BaseKind::Implements, definition.at);
        }
        let inner = Class {
            body: self.w.scope(),
            own: if node.is("trait_declaration") { self.w.this_type() } else { class },
            parent: parent.unwrap_or(ExprId::UNKNOWN),
            is_test: ["Test", "TestCase", "Tests"].iter().any(|suffix| definition.name.ends_with(suffix)),
        };
        self.class = Some(inner);
        self.magic_members(&doc);
        members().for_each(|member| self.member(member, inner));
        self.class = around;
        self.w.leave(outer);
        class
    }

    /// Adds the bases that a clause names, with the type arguments that `doc` gives them, and returns the last.
    fn bases(&mut self, clause: Node, kind: BaseKind, doc: &Doc) -> Option<ExprId> {
        let mut last = None;
        for name in clause.children().filter(|&name| is_name(name)) {
            let applied = doc.applied(last_name(name).text());
            let base = match applied {
                Some(tag) => self.doc_type(tag),
                None => self.class_named(name.text()),
            };
            self.w.base(base, kind, last_name(name));
            last = Some(base);
        }
        last
    }

    fn member(&mut self, node: Node, class: Class) {
        match node.kind() {
            "method_declaration" => self.method(node, class),
            "property_declaration" => self.properties(node),
            "const_declaration" => {
                for element in node.children().filter(|child| child.is("const_element")) {
                    let value = self.optional(element.last());
                    let name = Name::of(element.first().map_or("", Node::text));
                    self.w.bind(name, value, CLASS_CONSTANT, Bind::DECLARED);
                }
            }
            "enum_case" => {
                self.optional(node.field("value"));
                let case = self.w.instance(class.own);
                self.w.bind(Name::of(node.field("name").map_or("", Node::text)), case, CLASS_CONSTANT, Bind::DECLARED);
            }
            "use_declaration" => {
                let rules = node.child("use_list").into_iter().flat_map(Node::children);
                rules.for_each(|rule| self.adapt(rule, node, class));
            }
            "ERROR" => node.children().for_each(|inner| self.member(inner, class)),
            _ => {}
        }
    }

    /// `A::run insteadof B` picks a trait's method, and `A::run as start` gives one another name.
    fn adapt(&mut self, rule: Node, used: Node, class: Class) {
        let Some(source) = rule.first() else { return };
        let (owner, method) = match source.last() {
            Some(method) => (source.first(), method),
            None => (used.first(), source),
        };
        let name = if rule.is("use_as_clause") { rule.last().filter(|name| name.is("name")) } else { Some(method) };
        let (Some(owner), Some(name)) = (owner, name) else { return };
        let owner = self.class_named(owner.text());
        let value = self.member_any_case(owner, method.text(), Space::FUNCTION);
        self.bind_any_case(class.body, name.text(), value, Space::FUNCTION, Bind::DEFINITION);
    }

    fn method(&mut self, node: Node, class: Class) {
        let Some(name) = node.field("name") else { return };
        let is_private = node.child("visibility_modifier").is_some_and(|visibility| visibility.text() == "private");
        let is_constructor = name.text().eq_ignore_ascii_case("__construct");
        let is_marked = || attributes(node).any(|one| attribute_name(one) == "Test") || Doc::above(node).has("test");
        let mut flags = if is_private { NodeFlags::empty() } else { NodeFlags::EXPORTED };
        flags.set(NodeFlags::CONSTRUCTOR, is_constructor);
        flags.set(NodeFlags::IMPLICIT, name.text().starts_with("__") && !is_constructor);
        flags.set(
            NodeFlags::TEST_CASE,
            class.is_test && !is_private && (name.text().starts_with("test") || is_marked()),
        );
        let symbol = self.define(Definition { flags, ..Definition::new(NodeKind::Method, name, node) });
        let function = self.function(node, Some(symbol));
        let mut flags = Bind::DEFINITION;
        flags.set(Bind::FINAL, is_private || is_constructor);
        flags.set(Bind::UNEXPORTED, is_private);
        self.bind_any_case(class.body, name.text(), function, Space::FUNCTION, flags);
        if is_constructor || name.text() == "__invoke" {
            self.w.bind(if is_constructor { Name::CONSTRUCTOR } else { Name::CALL }, function, Space::FUNCTION, flags);
        }
    }

    fn properties(&mut self, node: Node) {
        self.apply_attributes(node);
        let ty = self.declared_type(node.field("type"), Doc::above(node).tagged("var").last());
        for element in node.children().filter(|child| child.is("property_element")) {
            let default = element.field("default_value").map_or(ExprId::NOTHING, |value| self.expression(value));
            let name = Name::of(element.field("name").map_or("", Node::text).trim_start_matches('$'));
            let (value, flags) = ty.map_or((default, Bind::empty()), |ty| (self.w.instance(ty), Bind::DECLARED));
            self.w.bind(name, value, Space::VALUE, flags);
        }
        for hook in node.child("property_hook_list").into_iter().flat_map(Node::children) {
            self.function(hook, None);
        }
    }
}
