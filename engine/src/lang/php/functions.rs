//! PHP's functions, methods and closures, with their parameters and declared types.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::Exprs;
use super::phpdoc::{Doc, Tag};
use super::{ARRAY, Variables, Walk, is_name, last_name};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, SignatureId, Space, SymbolId, Takes};

/// Attributes that only inform the compiler or an analyser.
const PLAIN_ATTRIBUTES: &[&str] = &["Override", "ReturnTypeWillChange", "AllowDynamicProperties", "Deprecated", "Pure"];

/// The `#[...]` of a declaration.
pub fn attributes(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.field("attributes").into_iter().flat_map(Node::children).flat_map(Node::children)
}

pub fn attribute_name(attribute: Node<'_>) -> &str {
    attribute.first().map_or("", |name| last_name(name).text())
}

impl Walk<'_> {
    /// Defines a function, a method or a class, and calls its attributes from it.
    pub fn define(&mut self, mut definition: Definition) -> SymbolId {
        let node = definition.node;
        let is_registered = attributes(node).any(|attribute| !PLAIN_ATTRIBUTES.contains(&attribute_name(attribute)));
        definition.flags.set(NodeFlags::DECORATED, is_registered);
        let symbol = self.w.define(definition);
        if let Some(first) = node.field("attributes").and_then(Node::next) {
            let end = definition.body.map_or(node.range().end, |body| body.range().start);
            let text = node.source().get(first.range().start..end).unwrap_or_default();
            let words: Vec<&str> = text.trim_end_matches(';').split_whitespace().take(60).collect();
            self.w.shown(symbol).signature = words.join(" ");
        }
        let outer = self.w.enter_symbol(symbol);
        self.apply_attributes(node);
        self.w.leave(outer);
        symbol
    }

    pub fn apply_attributes(&mut self, node: Node) {
        for attribute in attributes(node) {
            let Some(name) = attribute.first() else { continue };
            let (class, args) = (self.class_named(name.text()), self.argument_values(attribute.field("parameters")));
            self.w.construct(class, &args, last_name(name));
        }
    }

    pub fn function_definition(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return self.statements(node) };
        let definition = Definition::new(NodeKind::Function, name, node);
        let symbol = self.define(Definition { flags: NodeFlags::EXPORTED, ..definition });
        let function = self.function(node, Some(symbol));
        self.bind_any_case(self.names.scope, name.text(), function, Space::FUNCTION, Bind::DEFINITION);
    }

    pub fn function(&mut self, node: Node, symbol: Option<SymbolId>) -> ExprId {
        let used = node.child("anonymous_function_use_clause").into_iter().flat_map(Node::children);
        let captured: Vec<(&str, ExprId)> = used
            .map(|used| used.text().trim_start_matches(['&', ' ']))
            .map(|name| (name, self.variable(name)))
            .collect();
        let (variables, doc) = (self.variables, Doc::above(node));
        let (signature, outer) = self.w.enter_function(symbol);
        let owner = if node.is("arrow_function") { variables.owner } else { Name(u64::from(signature.0) + 1) };
        self.variables = Variables { scope: self.w.scope(), owner };
        captured.into_iter().for_each(|(name, value)| self.bind_variable(name, value, Bind::empty()));
        let generics = self.templates(&doc);
        self.w.set_function_generics(&generics);
        node.field("parameters").into_iter().flat_map(Node::children).for_each(|one| self.parameter(one, &doc));
        let declared = self.declared_type(node.field("return_type"), doc.tagged("return").last());
        if let Some(ty) = declared {
            let value = self.w.instance(ty);
            self.w.returns(value);
        }
        match node.field("body") {
            Some(body) if body.is("compound_statement") => self.statements(body),
            body => {
                let value = self.optional(body);
                self.w.returned(value);
            }
        }
        if node.is("method_declaration") {
            self.inherit_types(node, signature, declared.is_none());
        }
        self.w.leave(outer);
        self.variables = variables;
        self.w.add(Expr::Function(signature))
    }

    /// A method has the documented types of the one that it overrides, where it gives none itself.
    fn inherit_types(&mut self, node: Node, signature: SignatureId, lacks_result: bool) {
        let name = node.field("name").map_or("", Node::text);
        if name.starts_with("__") {
            return;
        }
        let parent = self.w.superclass();
        let overridden = self.w.member(parent, Name::of(name), Space::FUNCTION);
        self.w.signature(signature).context = overridden;
        if lacks_result {
            let (own, inherited) = (self.w.result(), self.w.result_of(overridden, &[]));
            let is_array = node.field("return_type").is_some();
            let result = if is_array { self.w.fallback(inherited, own) } else { self.w.fallback(own, inherited) };
            self.w.returns(result);
        }
    }

    fn parameter(&mut self, node: Node, doc: &Doc) {
        let Some(name) = node.field("name").map(|name| name.text().trim_start_matches(['&', ' '])) else { return };
        self.apply_attributes(node);
        let own = Doc::above(node);
        let tag = doc.tagged("param").filter(|tag| tag.variable() == Some(name)).chain(own.tagged("var")).last();
        let ty = self.declared_type(node.field("type"), tag);
        let default = node.field("default_value").map(|default| self.expression(default));
        let mut takes = if node.is("variadic_parameter") { Takes::VARIADIC } else { Takes::empty() };
        takes.set(Takes::OPTIONAL, default.is_some());
        let bare = Name::of(name.trim_start_matches('$'));
        let mut value = self.w.parameter(bare, ty, takes, "");
        if takes.contains(Takes::VARIADIC) {
            value = self.w.literal(ARRAY, &[value]);
        }
        let flags = if ty.is_some() { Bind::DECLARED } else { Bind::empty() };
        self.bind_variable(name, value, flags);
        if let Some(class) = self.class.filter(|_| node.is("property_promotion_parameter")) {
            self.w.bind_in(class.body, bare, value, Space::VALUE, flags);
        }
    }

    /// A doc comment's type counts where it can say more than the declared one.
    pub fn declared_type(&mut self, written: Option<Node>, tag: Option<Tag>) -> Option<ExprId> {
        let native = written.map(|written| self.ty(written));
        let names_class = written.is_some_and(|written| written.descendants().any(|part| part.is("named_type")));
        match tag.filter(|&tag| !names_class || self.is_specific(tag)) {
            Some(tag) => Some(self.doc_type(tag)),
            // A bare `array` says less than what is assigned or returned.
            None => native.filter(|_| written.is_some_and(|written| !matches!(written.text(), "array" | "iterable"))),
        }
    }

    pub fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            _ if is_name(node) => self.read_class(node),
            "primitive_type" | "bottom_type" => self.keyword_type(node.text()).unwrap_or(ExprId::UNKNOWN),
            kind => {
                let parts: Exprs = node.children().map(|part| self.ty(part)).collect();
                if kind == "intersection_type" { self.w.intersection(&parts) } else { self.w.union(&parts) }
            }
        }
    }
}
