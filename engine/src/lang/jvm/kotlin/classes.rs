//! Kotlin's classes, objects, enums and type aliases.

use kenning_index_format::{NodeFlags, NodeKind};

use super::types::{is_type, last_name};
use super::{Receiver, Statements, Walk, after, has_modifier, name_of, word};
use crate::extract::{Definition, Node};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, Space, SymbolId};
use crate::lang::jvm::{CLASS, COMPANION, shapes};

fn supertypes(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    class.child("delegation_specifiers").into_iter().flat_map(Node::children).filter_map(Node::last)
}

/// The grammar reads the body in `class A : B by b { .. }` as a lambda passed to `b`.
fn misread_body(supertype: Node<'_>) -> Option<Node<'_>> {
    after(supertype, "by")?.child("annotated_lambda")?.child("lambda_literal")
}

fn body_of(class: Node<'_>) -> Option<Node<'_>> {
    let body = class.child("class_body").or_else(|| class.child("enum_class_body"));
    body.or_else(|| misread_body(supertypes(class).last()?))
}

impl<'t> Walk<'_, 't> {
    pub(super) fn class(&mut self, node: Node<'t>) {
        let Some(name) = node.field("name") else { return self.unnamed_companion(node) };
        let kind = if node.has("interface") { NodeKind::Interface } else { NodeKind::Class };
        let flags = self.flags_of(node, word(name));
        let symbol = shapes::define(
            self.w,
            Definition { name: word(name), body: body_of(node), flags, ..Definition::new(kind, name, node) },
        );
        self.bind_class(node, name_of(name), symbol);
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.type_parameters(node);
        self.w.set_generics(symbol, &generics);
        let bases = self.bases(node);
        let _ = self.w.enter_class(symbol, Name::NONE);
        self.class_body(node, word(name), symbol, bases);
        self.w.leave(outer);
    }

    fn unnamed_companion(&mut self, node: Node<'t>) {
        let Some(keyword) = node.child("companion") else { return };
        let flags = self.flags_of(node, "") | NodeFlags::IMPLICIT;
        let definition = Definition::new(NodeKind::Class, keyword, node);
        let symbol = shapes::define(self.w, Definition { name: "Companion", body: body_of(node), flags, ..definition });
        self.bind_class(node, Name::of("Companion"), symbol);
        self.unnamed_class(node, "Companion", symbol);
    }

    pub(super) fn object_literal(&mut self, node: Node<'t>) -> ExprId {
        let symbol = shapes::define_anonymous(self.w, node, body_of(node));
        self.unnamed_class(node, "", symbol);
        shapes::instance_of(self.w, symbol)
    }

    fn unnamed_class(&mut self, node: Node<'t>, label: &'t str, symbol: SymbolId) {
        let bases = self.bases(node);
        let outer = shapes::enter_unnamed_class(self.w, symbol);
        self.class_body(node, label, symbol, bases);
        self.w.leave(outer);
    }

    fn bind_class(&mut self, node: Node<'t>, name: Name, symbol: SymbolId) {
        let (class, flags) = (self.w.add(Expr::Symbol(symbol)), self.visibility(node) | Bind::DEFINITION);
        if node.is("class_declaration") {
            return self.w.bind(name, class, CLASS, flags);
        }
        let object = shapes::singleton(self.w, symbol);
        self.w.bind(name, class, Space::TYPE, flags);
        self.w.bind(name, object, Space::VALUE, flags);
        if node.is("companion_object") {
            self.w.bind(COMPANION, object, Space::VALUE, Bind::DEFINITION);
            self.w.wildcard(object, Bind::empty(), Vec::new());
        }
    }

    /// The supertypes, the superclass first.
    fn bases(&mut self, class: Node<'t>) -> Vec<(ExprId, Node<'t>)> {
        let mut bases: Vec<_> = supertypes(class).map(|supertype| (self.ty(supertype), supertype)).collect();
        bases.sort_by_key(|(_, supertype)| !supertype.is("constructor_invocation"));
        bases
    }

    fn class_body(&mut self, node: Node<'t>, label: &'t str, symbol: SymbolId, bases: Vec<(ExprId, Node<'t>)>) {
        self.annotate(node);
        if has_modifier(node, "enum") {
            self.enum_members(node, symbol);
        } else if node.is("object_declaration") {
            let instance = shapes::instance_of(self.w, symbol);
            self.w.bind(Name::of("INSTANCE"), instance, Space::VALUE, Bind::DECLARED);
        }
        if let Some(constructor) = node.child("primary_constructor") {
            self.primary_constructor(constructor, has_modifier(node, "data"));
        }
        let body = body_of(node);
        for (base, supertype) in bases {
            self.supertype(base, supertype, body);
        }
        let value = self.w.this();
        self.receivers.push(Receiver { label, value });
        for member in body.into_iter().flat_map(Node::children) {
            match member.kind() {
                "function_declaration" if node.has("fun") && !member.has("function_body") => {
                    let function = self.function(member);
                    self.w.bind(Name::CALL, function, Space::FUNCTION, Bind::DEFINITION);
                }
                "enum_entry" => self.enum_entry(member, symbol),
                _ => _ = self.expression(member),
            }
        }
        self.receivers.pop();
    }

    fn supertype(&mut self, base: ExprId, node: Node<'t>, body: Option<Node<'t>>) {
        let is_class = node.is("constructor_invocation");
        self.w.base(base, if is_class { BaseKind::Inherits } else { BaseKind::Implements }, last_name(node));
        if is_class {
            let args = self.arguments(node.child("value_arguments"));
            let constructor = self.w.member(base, Name::CONSTRUCTOR, Space::FUNCTION);
            self.w.call(constructor, &args, last_name(node));
        } else if let Some(delegate) = after(node, "by") {
            let holds_body = body.is_some() && misread_body(node) == body;
            self.optional(if holds_body { delegate.first() } else { Some(delegate) });
        }
    }

    /// It has no node of its own: the class stands for it.
    fn primary_constructor(&mut self, node: Node<'t>, is_data: bool) {
        self.annotate(node);
        let class = self.w.scope();
        let around = self.w.scopes_outwards().nth(1).unwrap_or(class);
        let (signature, outer) = self.w.enter_function(None);
        let mut properties = Vec::new();
        for parameter in node.child("class_parameters").into_iter().flat_map(Node::children) {
            self.annotate(parameter);
            let is_variadic = has_modifier(parameter, "vararg");
            let Some((name, value)) = self.parameter(parameter, after(parameter, "="), is_variadic) else { continue };
            if parameter.has("val") || parameter.has("var") {
                properties.push((parameter, name, value));
            } else {
                self.w.bind_in(around, name_of(name), value, Space::VALUE, Bind::DECLARED);
            }
        }
        self.w.leave(outer);
        let constructor = self.w.add(Expr::Function(signature));
        self.w.bind(Name::CONSTRUCTOR, constructor, Space::FUNCTION, shapes::METHOD);
        for (position, (parameter, name, value)) in properties.into_iter().enumerate() {
            self.w.bind(name_of(name), value, Space::VALUE, Bind::DECLARED);
            self.getter_for_java(parameter, name, value);
            if is_data {
                shapes::bind_synthetic_method(self.w, &format!("component{}", position + 1), &[], value);
            }
        }
        if is_data {
            shapes::bind_copy(self.w);
        }
    }

    pub(super) fn secondary_constructor(&mut self, node: Node<'t>) {
        let Some(keyword) = node.child("constructor") else { return };
        let flags = self.flags_of(node, "") | NodeFlags::CONSTRUCTOR;
        let definition = Definition::new(NodeKind::Method, keyword, node);
        let symbol = shapes::define(self.w, Definition { body: node.child("block"), flags, ..definition });
        let (signature, outer) = self.w.enter_function(Some(symbol));
        self.annotate(node);
        self.parameters(node);
        if let Some(call) = node.child("constructor_delegation_call") {
            let object = if call.has("super") { self.w.superclass() } else { self.w.this() };
            let constructor = self.w.member(object, Name::CONSTRUCTOR, Space::FUNCTION);
            let args = self.arguments(call.first());
            self.w.call(constructor, &args, call);
        }
        self.optional(node.child("block"));
        self.w.leave(outer);
        let constructor = self.w.add(Expr::Function(signature));
        self.w.bind(Name::CONSTRUCTOR, constructor, Space::FUNCTION, shapes::METHOD);
    }

    fn enum_members(&mut self, node: Node<'t>, symbol: SymbolId) {
        shapes::make_enum(self.w, symbol, node);
        let entry = shapes::instance_of(self.w, symbol);
        let entries = self.w.literal("List", &[entry]);
        self.w.bind(Name::of("entries"), entries, Space::VALUE, Bind::DECLARED);
    }

    fn enum_entry(&mut self, node: Node<'t>, class: SymbolId) {
        let Some(name) = node.child("identifier") else { return };
        let constant = shapes::define_enum_constant(self.w, class, name, node);
        let outer = self.w.enter_initializer(constant);
        self.annotate(node);
        let (args, ty) = (self.arguments(node.child("value_arguments")), self.w.add(Expr::Symbol(class)));
        let constructor = self.w.member(ty, Name::CONSTRUCTOR, Space::FUNCTION);
        self.w.call(constructor, &args, name);
        if let Some(body) = node.child("class_body") {
            let symbol = shapes::define_anonymous(self.w, node, Some(body));
            let _ = shapes::enter_unnamed_class(self.w, symbol);
            self.class_body(node, word(name), symbol, vec![(ty, name)]);
        }
        self.w.leave(outer);
    }

    pub(super) fn type_alias(&mut self, node: Node<'t>) {
        let Some(name) = node.field("type") else { return };
        let flags = self.flags_of(node, word(name));
        let symbol = shapes::define(self.w, Definition { flags, ..Definition::new(NodeKind::Class, name, node) });
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.type_parameters(node);
        self.w.set_generics(symbol, &generics);
        let ty = node.last().filter(|&last| is_type(last)).map_or(ExprId::UNKNOWN, |written| self.ty(written));
        self.w.hold(symbol, ty);
        self.w.leave(outer);
        let (alias, flags) = (self.w.add(Expr::Symbol(symbol)), self.visibility(node) | Bind::DEFINITION);
        self.w.bind(name_of(name), alias, CLASS, flags);
    }
}
