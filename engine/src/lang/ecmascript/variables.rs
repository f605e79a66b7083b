//! Variable declarations and the patterns that take values apart.

use kenning_index_format::NodeKind;

use super::assignments::{Holder, chain};
use super::functions::Named;
use super::operators::Operator;
use super::walk::{Intro, Receiver, Walk, is_function, key_text, name_of, unwrapped};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space, SymbolId};

/// What a pattern does with the names in it.
#[derive(Clone, Copy)]
pub enum Target<'t> {
    /// Declares variables that are no nodes.
    Local(ScopeId, Bind),
    /// Declares constants of the file, from this declarator.
    Constant(Intro<'t>, Node<'t>),
    Existing,
}

impl Walk<'_> {
    pub fn declarator(&mut self, node: Node, intro: Intro) {
        let Some(name) = node.field("name") else { return self.statements(node) };
        let (others, initializer) = node.field("value").map(chain).map_or((Vec::new(), None), |(a, b)| (a, Some(b)));
        if others.is_empty() && initializer.is_some_and(|value| self.required(name, value, intro)) {
            return;
        }
        let is_var = node.parent().is_some_and(|list| list.is("variable_declaration"));
        let scope = if is_var { self.w.hoisting_scope() } else { self.w.scope() };
        // Only the first of several declarators starts where the statement does.
        let is_first = node.previous().is_none_or(|before| !before.is(","));
        let intro = Intro { start: if is_first { intro.start } else { node }, ..intro };
        let value = match initializer {
            _ if !name.is("identifier") => self.destructure(node, name, scope, initializer, intro),
            Some(value) if is_function(unwrapped(value)) || unwrapped(value).is("class") => {
                self.definition_variable(node, name, scope, value, intro)
            }
            _ if self.is_top_level() => self.constant(node, name, initializer, intro),
            _ => self.local(node, name, scope, initializer, intro),
        };
        others.into_iter().for_each(|other| self.store(other, value, Bind::DEFINITION));
    }

    /// A value of the type that a declaration's annotation or doc comment gives it.
    pub fn declared_value(&mut self, node: Node, start: Node) -> Option<ExprId> {
        let ty = match node.field("type") {
            Some(annotation) => self.ty(annotation),
            None => self.doc_of(start).tagged("type").next().map(|tag| self.doc_type(tag))?,
        };
        Some(self.w.instance(ty))
    }

    /// An initializer's value, which is the declared one if there is any.
    pub fn initialize(&mut self, initializer: Option<Node>, declared: Option<ExprId>) -> ExprId {
        let value = initializer.map_or(ExprId::NOTHING, |value| self.expression_for(value, declared));
        declared.unwrap_or(value)
    }

    fn destructure(
        &mut self,
        node: Node,
        pattern: Node,
        scope: ScopeId,
        initializer: Option<Node>,
        intro: Intro,
    ) -> ExprId {
        let declared = self.declared_value(node, intro.start);
        let value = self.initialize(initializer, declared);
        // A constant is another name for the member that it was taken from.
        let flags = if node.parent().is_some_and(|list| list.has("const")) { Bind::DECLARED } else { Bind::empty() };
        let target = if self.is_top_level() { Target::Constant(intro, node) } else { Target::Local(scope, flags) };
        self.pattern(pattern, value, target);
        value
    }

    /// `const name = () => ...` defines a function, and `const Name = class {}` a class.
    fn definition_variable(&mut self, node: Node, name: Node, scope: ScopeId, value: Node, intro: Intro) -> ExprId {
        let named = Named { name: name.text(), at: name, node, start: intro.start, flags: self.visibility(intro) };
        let defined = self.definition(named, NodeKind::Function, value, Receiver::UNKNOWN);
        let mut flags = Bind::DEFINITION;
        if let Some(symbol) = self.w.symbol_of(defined) {
            let outer = self.w.enter_symbol(symbol);
            let declared = self.declared_value(node, intro.start);
            declared.into_iter().for_each(|declared| self.w.expect(defined, declared));
            self.w.leave(outer);
            // Callers see the signatures of the declared type, as if they were the function's overloads.
            if let Some(declared) = declared.filter(|_| self.is_top_level() && is_function(unwrapped(value))) {
                let signatures = self.operate(Operator::Signatures, &[declared]);
                flags |= Bind::OVERLOAD;
                self.declare_in(scope, intro, name_of(name), signatures, Space::VALUE, flags);
            }
        }
        self.declare_in(scope, intro, name_of(name), defined, self.spaces_of(defined), flags);
        defined
    }

    /// A class is also a type.
    pub fn spaces_of(&self, defined: ExprId) -> Space {
        if matches!(self.w.get(defined), Expr::Symbol(_)) { Space::VALUE | Space::TYPE } else { Space::VALUE }
    }

    fn define_constant(&mut self, name: Node, node: Node, intro: Intro) -> SymbolId {
        let is_short = |value: &Node| value.range().len() <= 80 && !value.text().contains('\n');
        self.w.define(Definition {
            body: node.field("value").filter(|value| !is_short(value)),
            start: intro.start,
            flags: self.visibility(intro),
            ..Definition::new(NodeKind::Constant, name, node)
        })
    }

    fn constant(&mut self, node: Node, name: Node, initializer: Option<Node>, intro: Intro) -> ExprId {
        let symbol = self.define_constant(name, node, intro);
        let outer = self.w.enter_initializer(symbol);
        let declared = self.declared_value(node, intro.start);
        let value = self.initialize(initializer, declared);
        let (value, holder) = self.extensible(name, value, initializer, Some(symbol));
        let held = if declared.is_some() { value } else { self.w.add(Expr::Inferred(value)) };
        self.w.hold(symbol, held);
        self.w.leave(outer);
        let constant = self.w.add(Expr::Symbol(symbol));
        self.holders.extend(holder.map(|holder| (constant, holder)));
        let flags = if declared.is_some() { Bind::DECLARED } else { Bind::empty() };
        self.declare(intro, name_of(name), constant, Space::VALUE, flags | Bind::DEFINITION);
        constant
    }

    fn local(&mut self, node: Node, name: Node, scope: ScopeId, initializer: Option<Node>, intro: Intro) -> ExprId {
        let declared = self.declared_value(node, intro.start);
        let value = self.owned_by(name.text(), initializer, |walk| walk.initialize(initializer, declared));
        let (value, holder) = self.extensible(name, value, initializer, None);
        self.holders.extend(holder.map(|holder| (value, holder)));
        let flags = if declared.is_some() { Bind::DECLARED } else { Bind::empty() };
        self.declare_in(scope, intro, name_of(name), value, Space::VALUE, flags);
        value
    }

    /// A variable's value, and where assignments to its members go: into the object that it holds,
    /// or else into one that is laid over its value.
    fn extensible(
        &mut self,
        name: Node,
        value: ExprId,
        initializer: Option<Node>,
        symbol: Option<SymbolId>,
    ) -> (ExprId, Option<Holder>) {
        if !self.is_untyped {
            return (value, None);
        }
        if let Expr::Object(scope) = self.w.get(value) {
            return (value, Some(Holder::object(scope, symbol, value)));
        }
        if !self.survey.extended.contains(&name_of(name)) {
            return (value, None);
        }
        if let Some(aliased) = initializer.and_then(|initializer| self.holder(initializer)) {
            return (value, Some(aliased));
        }
        if symbol.is_none() {
            return (value, None);
        }
        let scope = self.object_scope();
        let added = self.w.add(Expr::Object(scope));
        let both = self.w.intersection(&[added, value]);
        (both, Some(Holder::object(scope, symbol, both)))
    }

    pub fn pattern(&mut self, node: Node, value: ExprId, target: Target) {
        match (node.kind(), target) {
            ("object_pattern", _) => node.children().for_each(|part| self.property_pattern(part, value, target)),
            ("array_pattern", _) => self.array_pattern(node, value, target),
            ("rest_pattern", _) => node.children().for_each(|inner| self.pattern(inner, value, target)),
            ("assignment_pattern" | "object_assignment_pattern", _) => {
                let value = self.or_default(value, node.field("right"));
                node.fields("left").for_each(|inner| self.pattern(inner, value, target));
            }
            ("identifier" | "shorthand_property_identifier_pattern", Target::Local(scope, flags)) => {
                self.declare_in(scope, self.intro(node), name_of(node), value, Space::VALUE, flags);
            }
            ("identifier" | "shorthand_property_identifier_pattern", Target::Constant(intro, declarator)) => {
                let symbol = self.define_constant(node, declarator, intro);
                let (held, constant) = (self.w.add(Expr::Inferred(value)), self.w.add(Expr::Symbol(symbol)));
                self.w.hold(symbol, held);
                self.declare(intro, name_of(node), constant, Space::VALUE, Bind::DEFINITION);
            }
            _ => self.store(node, value, Bind::empty()),
        }
    }

    /// In JavaScript a default is only one of the things that a caller may pass.
    pub fn or_default(&mut self, value: ExprId, default: Option<Node>) -> ExprId {
        let Some(default) = default else { return value };
        let default = self.expression_for(default, Some(value));
        if matches!(self.w.get(default), Expr::Nothing | Expr::Object(_)) {
            return value;
        }
        let default = self.w.add(Expr::Inferred(default));
        if self.is_untyped { self.w.union(&[value, default]) } else { self.w.fallback(value, default) }
    }

    fn property_pattern(&mut self, part: Node, object: ExprId, target: Target) {
        if part.is("rest_pattern") {
            return self.pattern(part, object, target);
        }
        let key = part.first().unwrap_or(part);
        if key.is("computed_property_name") {
            self.statements(key);
        }
        let member = self.w.member(object, Name::of(key_text(key)), Space::VALUE);
        self.w.reference(member, key);
        // Under another name, a variable merely holds what a type declares.
        let renamed = part.field("value");
        let value = if renamed.is_some() && !self.is_untyped { self.w.add(Expr::Inferred(member)) } else { member };
        self.pattern(renamed.unwrap_or(part), value, target);
    }

    fn array_pattern(&mut self, node: Node, tuple: ExprId, target: Target) {
        let otherwise = self.element(tuple);
        let mut index = 0;
        for part in node.parts() {
            index += u32::from(part.is(","));
            if part.is("rest_pattern") {
                let rest = self.w.literal("Array", &[otherwise]);
                self.pattern(part, rest, target);
            } else if part.is_named() {
                let item = self.w.add(Expr::Item { tuple, index, otherwise });
                self.pattern(part, item, target);
            }
        }
    }
}
