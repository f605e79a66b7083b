//! Classes, interfaces, enums and constructor functions, and the members of all object-like bodies.

use kenning_index_format::{NodeFlags, NodeKind};

use super::assignments::Holder;
use super::functions::{Named, Overload};
use super::operators::Operator;
use super::walk::{
    Intro, Receiver, Walk, arguments, is_function, is_path, key_text, last_name, name_of, string_text, unwrapped,
};
use super::{INDEXED, NAMESPACE};
use crate::extract::Node;
use crate::facts::{BaseKind, Bind, Binding, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId};

/// Joined to the name of a global interface, which any file may add to.
const GLOBAL: Name = Name::fixed("<global>");

/// Methods that the language calls by their names.
const IMPLICIT_METHODS: &[&str] = &["toString", "toJSON", "valueOf", "then"];

/// The two sides of a body that is being filled.
#[derive(Clone, Copy)]
pub struct Sides {
    pub instance: Holder,
    pub statics: Holder,
    /// What its public members inherit of the flags of the whole.
    pub flags: NodeFlags,
}

impl Sides {
    pub fn one(holder: Holder, flags: NodeFlags) -> Self {
        Self { instance: holder, statics: holder, flags }
    }
}

impl Walk<'_> {
    fn named<'t>(&self, node: Node<'t>, intro: Intro<'t>) -> Option<Named<'t>> {
        let name = node.field("name")?;
        Some(Named { name: name.text(), at: name, node, start: intro.start, flags: self.visibility(intro) })
    }

    pub fn class_declaration(&mut self, node: Node, intro: Intro) {
        let Some(named) = self.named(node, intro) else { return self.statements(node) };
        let class = self.class(named, node);
        self.declare(intro, Name::of(named.name), class, Space::VALUE | Space::TYPE, Bind::DEFINITION);
    }

    pub fn class_expression(&mut self, node: Node) -> ExprId {
        let unnamed = Named { name: "anonymous", at: node, node, start: node, flags: NodeFlags::empty() };
        let class = self.class(self.named(node, self.intro(node)).unwrap_or(unnamed), node);
        self.w.reference(class, node)
    }

    pub fn class(&mut self, mut named: Named, node: Node) -> ExprId {
        let outside = named.start.children().filter(|_| named.start != node);
        let decorators = outside.chain(node.children()).filter(|child| child.is("decorator"));
        named.flags.set(NodeFlags::DECORATED, decorators.clone().next().is_some());
        let symbol = self.w.define(named.definition(NodeKind::Class, node.field("body")));
        self.show_without_decorators(symbol, node);
        let class = self.w.add(Expr::Symbol(symbol));
        let outer = self.w.enter_symbol(symbol);
        self.decorate(decorators);
        let _ = self.w.enter_block();
        if let Some(name) = node.field("name").filter(|_| node.is("class")) {
            self.w.bind(name_of(name), class, Space::VALUE | Space::TYPE, Bind::DEFINITION);
        }
        let mut generics = self.type_parameters(node);
        let doc = self.doc_of(named.start);
        generics.extend(self.templates(&doc));
        self.w.set_generics(symbol, &generics);
        let _ = self.w.enter_class(symbol, Name::NONE);
        node.child("class_heritage").into_iter().flat_map(Node::children).for_each(|clause| self.heritage(clause));
        for tag in doc.tagged("implements") {
            let ty = self.doc_type(tag);
            self.w.base(ty, BaseKind::Implements, named.at);
        }
        let sides = self.sides(Some(symbol), named.flags);
        self.holders.insert(class, sides.statics);
        node.fields("body").for_each(|body| self.members(body, sides));
        self.w.leave(outer);
        class
    }

    /// Decorators are part of the node in some grammars, and are no part of a signature.
    fn show_without_decorators(&mut self, symbol: SymbolId, node: Node) {
        let last = node.children().filter(|child| child.is("decorator")).last();
        if let Some((last, body)) = last.zip(node.field("body")) {
            let text = node.source().get(last.range().end..body.range().start).unwrap_or_default();
            self.w.shown(symbol).signature = text.split_whitespace().take(40).collect::<Vec<_>>().join(" ");
        }
    }

    /// The sides of the class or extension that the walk has just entered.
    pub fn sides(&mut self, symbol: Option<SymbolId>, flags: NodeFlags) -> Sides {
        let (scope, this, class) = (self.w.scope(), self.w.this(), self.w.this_type());
        let instance = Holder { scope, symbol, side: Bind::INSTANCE_ONLY, this };
        let statics = Holder { side: Bind::STATIC_ONLY, this: class, ..instance };
        Sides { instance, statics, flags: flags & NodeFlags::EXPORTED }
    }

    fn heritage(&mut self, clause: Node) {
        match clause.kind() {
            "implements_clause" | "extends_type_clause" => {
                let kind = if clause.is("implements_clause") { BaseKind::Implements } else { BaseKind::Inherits };
                for written in clause.children() {
                    let ty = self.ty(written);
                    self.w.base(ty, kind, last_name(written));
                }
            }
            "extends_clause" => clause.fields("value").for_each(|base| self.extend(base, clause)),
            _ => self.extend(clause, clause),
        }
    }

    /// A base is any expression, whose members are static members of the class. The classes that are
    /// passed to a mixin function are bases too.
    fn extend(&mut self, base: Node, clause: Node) {
        let value = self.expression(base);
        let value = self.with_type_arguments(value, clause);
        let class = self.instance_type(value);
        self.w.base(class, BaseKind::Inherits, last_name(base));
        self.parents.insert(self.w.scope(), value);
        if let Some(symbol) = self.w.symbol().filter(|_| !is_path(base)) {
            let name = Name::of(&self.w.shown(symbol).name);
            self.attach(name, value);
        }
        let mut pending: Vec<Node> = arguments(base).collect();
        while let Some(argument) = pending.pop() {
            pending.extend(arguments(argument));
            if is_path(argument) {
                let value = self.path(argument);
                let class = self.operate(Operator::AsClass, &[value, ExprId::NOTHING]);
                self.w.base(class, BaseKind::Inherits, argument);
            }
        }
    }

    /// `function Kite() {}` as a class, whose constructor it is.
    pub fn constructor_function(&mut self, named: Named, node: Node) -> ExprId {
        let symbol = self.w.define(named.definition(NodeKind::Class, node.field("body")));
        let class = self.w.add(Expr::Symbol(symbol));
        let outer = self.w.enter_class(symbol, Name::NONE);
        let sides = self.sides(Some(symbol), named.flags);
        self.holders.insert(class, sides.statics);
        let signature = self.function(node, None, sides.instance.receiver(), named.start);
        let constructor = self.w.add(Expr::Function(signature));
        self.w.bind(Name::CONSTRUCTOR, constructor, Space::VALUE, Bind::DEFINITION);
        self.w.leave(outer);
        class
    }

    pub fn interface(&mut self, node: Node, intro: Intro) {
        let Some(named) = self.named(node, intro) else { return };
        match self.merged_type(Name::of(named.name)) {
            Some(target) => self.augmentation(named, target),
            None => self.named_body(named, NodeKind::Interface, node.field("body"), intro),
        }
    }

    /// The type that an interface of this name adds to, if it is not the first of its name.
    fn merged_type(&mut self, name: Name) -> Option<ExprId> {
        if let Some(module) = self.augmented {
            return Some(self.w.member(module, name, Space::TYPE));
        }
        let is_type =
            |binding: Binding| binding.space.contains(Space::TYPE) && self.w.symbol_of(binding.value).is_some();
        let is_known = self.w.bound_in(self.w.scope(), name).any(is_type)
            || (self.w.scope() == ScopeId::ROOT && self.survey.classes.contains(&name));
        is_known.then(|| self.w.lookup(name, Space::TYPE))
    }

    fn augmentation(&mut self, named: Named, target: ExprId) {
        let outer = self.w.enter_block();
        let generics = self.type_parameters(named.node);
        let target = self.w.apply(target, &generics);
        let _ = self.w.enter_extension(target, Name::of(named.name));
        self.w.qualify(named.name);
        self.fill_type(named, None, named.node.field("body"));
        self.w.leave(outer);
    }

    /// An interface, or an alias of an object type.
    pub fn named_body(&mut self, named: Named, kind: NodeKind, body: Option<Node>, intro: Intro) {
        let name = Name::of(named.name);
        let is_global = match self.w.scope_kind(self.w.scope()) {
            ScopeKind::Namespace(_) => true,
            _ => self.w.scope() == ScopeId::ROOT && !self.survey.is_module,
        };
        let shared = if is_global && kind == NodeKind::Interface { GLOBAL.join(name) } else { Name::NONE };
        let symbol = self.w.define(named.definition(kind, body));
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.type_parameters(named.node);
        self.w.set_generics(symbol, &generics);
        let _ = self.w.enter_class(symbol, shared);
        self.fill_type(named, Some(symbol), body);
        self.w.leave(outer);
        let ty = self.w.add(Expr::Symbol(symbol));
        self.declare(intro, name, ty, Space::TYPE, Bind::DEFINITION);
    }

    fn fill_type(&mut self, named: Named, symbol: Option<SymbolId>, body: Option<Node>) {
        named.node.child("extends_type_clause").into_iter().for_each(|clause| self.heritage(clause));
        let sides = self.sides(symbol, named.flags);
        body.into_iter().for_each(|body| self.members(body, sides));
    }

    pub fn enumeration(&mut self, node: Node, intro: Intro) {
        let Some(named) = self.named(node, intro) else { return };
        let symbol = self.w.define(named.definition(NodeKind::Class, node.field("body")));
        let class = self.w.add(Expr::Symbol(symbol));
        let outer = self.w.enter_class(symbol, Name::NONE);
        for member in node.field("body").into_iter().flat_map(Node::children) {
            self.optional(member.field("value"));
            let name = key_text(member.field("name").unwrap_or(member));
            // Each member is a literal type, so that it can tell the alternatives of a union apart.
            let literal = self.literal_value(name);
            let ty = self.w.type_of(literal);
            self.w.bind(Name::of(name), literal, Space::VALUE, Bind::STATIC_ONLY | Bind::DECLARED);
            self.w.bind(Name::of(name), ty, Space::TYPE, Bind::STATIC_ONLY | Bind::DECLARED);
        }
        self.w.leave(outer);
        self.declare(intro, Name::of(named.name), class, Space::VALUE | Space::TYPE | NAMESPACE, Bind::DEFINITION);
    }

    /// Walks the body of a class, an interface or an object type.
    pub fn members(&mut self, body: Node, sides: Sides) {
        let outer_this = self.this;
        let mut decorators = Vec::new();
        for member in body.children() {
            let holder = if member.has("static") || member.has("static get") { sides.statics } else { sides.instance };
            self.this = holder.receiver();
            match member.kind() {
                "decorator" => {
                    decorators.push(member);
                    continue;
                }
                "method_definition" | "method_signature" | "abstract_method_signature" => {
                    self.method(member, &decorators, holder, sides.flags);
                }
                "public_field_definition" | "field_definition" | "property_signature" => {
                    self.field(member, holder, sides.flags);
                }
                "call_signature" | "construct_signature" => {
                    let signature = self.function(member, None, Receiver::UNKNOWN, member);
                    let name = if member.is("call_signature") { Name::CALL } else { Name::CONSTRUCT };
                    let function = self.w.add(Expr::Function(signature));
                    holder.bind(self.w, name, function, Bind::DEFINITION | Bind::OVERLOAD);
                }
                "index_signature" => {
                    member.fields("index_type").for_each(|key| _ = self.ty(key));
                    let value = self.declared_value(member, member).unwrap_or(ExprId::UNKNOWN);
                    holder.bind(self.w, INDEXED, value, Bind::DECLARED);
                }
                "ERROR" => self.members(member, sides),
                _ => self.statement(member),
            }
            decorators.clear();
        }
        self.this = outer_this;
    }

    /// The name of a member, with the flags that its modifiers give it.
    pub fn member_named<'t>(&mut self, member: Node<'t>, key: Node<'t>, mut flags: NodeFlags) -> Named<'t> {
        let name = key_text(key);
        if key.is("computed_property_name") {
            self.statements(key);
        }
        if is_private(member, name) {
            flags -= NodeFlags::EXPORTED;
        }
        if name.starts_with('[') || IMPLICIT_METHODS.contains(&name) {
            flags |= NodeFlags::IMPLICIT;
        }
        flags.set(NodeFlags::DECORATED, member.has("decorator"));
        Named { name, at: key, node: member, start: member, flags }
    }

    pub fn method(&mut self, node: Node, decorators: &[Node], holder: Holder, flags: NodeFlags) {
        let Some(key) = node.field("name") else { return };
        let mut named = self.member_named(node, key, flags);
        if let Some(&first) = decorators.first() {
            named = Named { start: first, flags: named.flags | NodeFlags::DECORATED, ..named };
        }
        let is_constructor = named.name == "constructor" && holder.side == Bind::INSTANCE_ONLY;
        named.flags.set(NodeFlags::CONSTRUCTOR, is_constructor);
        let is_accessor = node.has("get") || node.has("static get") || node.has("set");
        let Overload { symbol, flags } = match is_accessor {
            true => self.accessor(named, holder),
            false => self.overload(named, holder.function_kind(), holder.scope, holder.side),
        };
        self.show_without_decorators(symbol, node);
        let outer = self.w.enter_symbol(symbol);
        self.decorate(decorators.iter().copied().chain(node.children()));
        self.w.leave(outer);
        let signature = self.function(node, Some(symbol), holder.receiver(), named.start);
        let Some(mut flags) = flags else { return };
        flags.set(Bind::FINAL, is_constructor || is_private(node, named.name));
        let value = self.w.add(if is_accessor { Expr::Getter(signature) } else { Expr::Function(signature) });
        if is_accessor && node.has("set") {
            self.w.signature(signature).returns = ExprId::NOTHING;
        }
        if is_constructor {
            self.w.bind_in(holder.scope, Name::CONSTRUCTOR, value, Space::VALUE, flags);
        }
        holder.bind(self.w, Name::of(named.name), value, flags);
    }

    /// A getter and a setter that stand together are one symbol.
    fn accessor(&mut self, named: Named, holder: Holder) -> Overload {
        let definition = named.definition(NodeKind::Method, named.node.field("body"));
        let mut before = std::iter::successors(named.start.previous(), |node| node.previous());
        let other = before.find(|node| node.is_named()).and_then(|other| other.field("name"));
        let known = self.w.bound_in(holder.scope, Name::of(named.name)).find(|known| known.flags.contains(holder.side));
        match known.and_then(|known| self.w.symbol_of(known.value)) {
            Some(symbol) if other.is_some_and(|other| key_text(other) == named.name) => {
                self.w.continue_definition(symbol, definition, false);
                Overload { symbol, flags: (!named.node.has("set")).then_some(Bind::DEFINITION) }
            }
            _ => Overload { symbol: self.w.define(definition), flags: Some(Bind::DEFINITION) },
        }
    }

    /// A property of an interface whose type is written as a function is as much a method as any.
    fn field(&mut self, node: Node, holder: Holder, flags: NodeFlags) {
        let Some(key) = node.field("name").or(node.field("property")) else { return };
        let named = self.member_named(node, key, flags);
        let (name, initializer) = (Name::of(named.name), node.field("value"));
        if let Some(value) = initializer.filter(|&value| is_function(unwrapped(value)) || value.is("class")) {
            let defined = self.definition(named, NodeKind::Method, value, holder.receiver());
            let outer = self.w.symbol_of(defined).map_or(self.w.save(), |symbol| self.w.enter_symbol(symbol));
            self.decorate(node.children());
            self.declared_value(node, node).into_iter().for_each(|declared| self.w.expect(defined, declared));
            self.w.leave(outer);
            return holder.bind(self.w, name, defined, Bind::DEFINITION);
        }
        let written = node.field("type").and_then(Node::first);
        let is_contract = node.is("property_signature") && holder.side == Bind::INSTANCE_ONLY;
        if let Some(function) = written.filter(|ty| is_contract && ty.is("function_type")) {
            // Any object with such a property may be what fills it.
            let named = Named { flags: named.flags | NodeFlags::IMPLICIT, ..named };
            let symbol = self.w.define(named.definition(NodeKind::Method, None));
            let signature = self.function(function, Some(symbol), Receiver::UNKNOWN, node);
            let method = self.w.add(Expr::Function(signature));
            return holder.bind(self.w, name, method, Bind::DEFINITION);
        }
        self.decorate(node.children());
        let (value, declared) = self.owned_by(named.name, node.field("type").or(initializer), |walk| {
            let declared = walk.declared_value(node, node);
            (walk.initialize(initializer, declared), declared)
        });
        let fixed = initializer.and_then(string_text).filter(|_| declared.is_none() && node.has("readonly"));
        let value = fixed.map_or(value, |text| self.literal_value(text));
        holder.bind(self.w, name, value, if declared.is_some() { Bind::DECLARED } else { Bind::empty() });
    }
}

fn is_private(member: Node, name: &str) -> bool {
    name.starts_with('#') || member.child("accessibility_modifier").is_some_and(|access| access.text() == "private")
}
