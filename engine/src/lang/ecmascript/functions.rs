//! Functions in all their forms, with their parameters and overloads.

use kenning_index_format::{NodeFlags, NodeKind};

use super::assignments::Holder;
use super::jsdoc::Doc;
use super::variables::Target;
use super::walk::{Intro, Receiver, Walk, arguments, is_capitalized, is_function, name_of, unwrapped};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, RECEIVER_INDEX, ScopeId, SignatureId, Space, SymbolId, Takes};

/// What gives a function or a class its name: its declaration, or a variable, property or assignment.
#[derive(Clone, Copy)]
pub struct Named<'t> {
    pub name: &'t str,
    pub at: Node<'t>,
    pub node: Node<'t>,
    pub start: Node<'t>,
    pub flags: NodeFlags,
}

impl<'t> Named<'t> {
    pub fn definition(self, kind: NodeKind, body: Option<Node<'t>>) -> Definition<'t> {
        let Self { name, at, node, start, flags } = self;
        Definition { kind, name, at, node, body, start, flags }
    }
}

/// The symbol of a function that may be one of several overloads.
#[derive(Clone, Copy)]
pub struct Overload {
    pub symbol: SymbolId,
    /// How to bind it. Callers see the signatures and not their implementation.
    pub flags: Option<Bind>,
}

impl Walk<'_> {
    pub fn function_declaration(&mut self, node: Node, intro: Intro) {
        let Some(name) = node.field("name") else { return self.statements(node) };
        let named = Named { name: name.text(), at: name, node, start: intro.start, flags: self.visibility(intro) };
        if self.is_constructor(named, node) {
            let class = self.constructor_function(named, node);
            return self.declare(intro, name_of(name), class, Space::VALUE | Space::TYPE, Bind::DEFINITION);
        }
        let overload = self.overload(named, NodeKind::Function, self.w.scope(), Bind::empty());
        let signature = self.function(node, Some(overload.symbol), Receiver::UNKNOWN, intro.start);
        let function = self.w.add(Expr::Function(signature));
        // A read of a local finds one binding alone, so that had better be the one which takes every call.
        if let Some(flags) = overload.flags.or((!self.is_top_level()).then_some(Bind::DEFINITION)) {
            self.declare(intro, name_of(name), function, Space::VALUE, flags);
        }
    }

    /// Defines a function, or continues the one whose signatures `scope` has bound on the same `side`.
    pub fn overload(&mut self, named: Named, kind: NodeKind, scope: ScopeId, side: Bind) -> Overload {
        let body = named.node.field("body");
        let definition = named.definition(kind, body);
        let known =
            self.w.bound_in(scope, Name::of(named.name)).find(|known| known.flags.contains(Bind::OVERLOAD | side));
        let continued = known.and_then(|known| self.w.symbol_of(known.value));
        let symbol = continued.unwrap_or_else(|| self.w.define(definition));
        if continued.is_some() {
            self.w.continue_definition(symbol, definition, body.is_some());
        }
        let flags = match body {
            None => Some(Bind::DEFINITION | Bind::OVERLOAD),
            Some(_) => continued.is_none().then_some(Bind::DEFINITION),
        };
        Overload { symbol, flags }
    }

    /// Defines a function or class expression under a name from outside it.
    pub fn definition(&mut self, named: Named, kind: NodeKind, value: Node, this: Receiver) -> ExprId {
        let node = unwrapped(value);
        if node.is("class") {
            return self.class(named, node);
        }
        if kind == NodeKind::Function && self.is_constructor(named, node) {
            return self.constructor_function(named, node);
        }
        let symbol = self.w.define(named.definition(kind, node.field("body")));
        let function = self.function_expression(node, Some(symbol), this, named.start);
        let outer = self.w.enter_symbol(symbol);
        let wrappers = std::iter::successors(Some(node), |&inner| inner.parent().filter(|_| inner != value));
        wrappers.skip(1).for_each(|wrapper| _ = self.asserted(wrapper, function));
        self.w.leave(outer);
        function
    }

    /// A function that nothing outside it names. One with a name of its own is a symbol, unless it is
    /// wrapped into a constant, as in `const Card = memo(function Card() {})`.
    pub fn lambda(&mut self, node: Node) -> ExprId {
        let this = self.bound_this(node);
        let is_wrapped = self.in_constant() && node.parent().is_some_and(|parent| parent.is("arguments"));
        let Some(name) = node.field("name").filter(|_| !is_wrapped) else {
            return self.function_expression(node, None, this, node);
        };
        let named = Named { name: name.text(), at: name, node, start: node, flags: NodeFlags::empty() };
        let function = self.definition(named, NodeKind::Function, node, this);
        self.w.reference(function, name)
    }

    /// The `this` of `function () {}.bind(this)`, or of a function that is stored as `owner[key]`.
    fn bound_this(&mut self, function: Node) -> Receiver {
        let mut around = std::iter::successors(function.parent(), |node| node.parent());
        let Some(user) = around.find(|node| !node.is("parenthesized_expression")) else { return Receiver::UNKNOWN };
        let given = user.parent().and_then(|call| arguments(call).next()).filter(|_| user.is("member_expression"));
        if given.is_some_and(|given| given.is("this")) {
            return self.this;
        }
        let slot = user.field("left").filter(|left| left.is("subscript_expression"));
        slot.and_then(|slot| self.holder(slot.first()?)).map_or(Receiver::UNKNOWN, Holder::receiver)
    }

    /// Whether the walk is in the initializer of a constant, and in no function there.
    pub fn in_constant(&self) -> bool {
        !self.w.in_function() && self.w.symbol().is_some_and(|symbol| self.w.kind(symbol) == NodeKind::Constant)
    }

    fn function_expression(&mut self, node: Node, symbol: Option<SymbolId>, this: Receiver, start: Node) -> ExprId {
        let own_name = node.field("name").filter(|_| is_function(node));
        let outer = if own_name.is_some() { self.w.enter_block() } else { self.w.save() };
        let signature = self.function(node, symbol, this, start);
        let function = self.w.add(Expr::Function(signature));
        if let Some(name) = own_name {
            self.w.bind(name_of(name), function, Space::VALUE, Bind::DEFINITION | Bind::HOISTED);
        }
        self.w.leave(outer);
        function
    }

    /// A capitalized function that is instantiated, has a prototype, or fills in `this`.
    fn is_constructor(&self, named: Named, node: Node) -> bool {
        let fills_this = || {
            let mut statements = node.field("body").into_iter().flat_map(Node::children);
            statements.any(|statement| statement.text().starts_with("this.") && statement.has("assignment_expression"))
        };
        self.is_untyped
            && !node.is("arrow_function")
            && is_capitalized(named.name)
            && (self.survey.constructors.contains(&Name::of(named.name)) || fills_this())
    }

    /// Walks anything that has parameters. Its doc comment is above `start`.
    pub fn function(&mut self, node: Node, symbol: Option<SymbolId>, this: Receiver, start: Node) -> SignatureId {
        let outer_this = self.this;
        if !node.is("arrow_function") {
            self.this = this;
        }
        let doc = self.doc_of(start);
        let (signature, outer) = self.w.enter_function(symbol);
        if self.this.value == ExprId::UNKNOWN && node.is("function_expression") {
            self.this.value = self.w.add(Expr::Parameter { signature, index: RECEIVER_INDEX });
        }
        let mut generics = self.type_parameters(node);
        generics.extend(self.templates(&doc));
        self.w.set_function_generics(&generics);
        if let Some(tag) = doc.tagged("this").next() {
            let ty = self.doc_type(tag);
            self.this = Receiver { value: self.w.instance(ty), holder: None };
        }
        let list = node.field("parameters").into_iter().flat_map(Node::children);
        list.chain(node.field("parameter")).for_each(|parameter| self.parameter(parameter, &doc));
        let declared = match node.field("return_type").or(node.field("type")) {
            Some(annotation) => Some(self.ty(annotation)),
            None => doc.tagged("returns").chain(doc.tagged("return")).next().map(|tag| self.doc_type(tag)),
        };
        let declared = declared.map(|ty| self.w.instance(ty));
        declared.into_iter().for_each(|value| self.w.returns(value));
        match node.field("body") {
            Some(body) if body.is("statement_block") => self.statements(body),
            Some(body) => {
                let value = self.expression(body);
                self.w.returned(value);
            }
            None if declared.is_none() => self.w.returns(ExprId::UNKNOWN),
            None => {}
        }
        if declared.is_none() && node.has("async") && !node.has("*") {
            let result = self.w.result();
            let promise = self.promise(result);
            self.w.returns(promise);
        }
        self.w.leave(outer);
        self.this = outer_this;
        signature
    }

    fn parameter(&mut self, node: Node, doc: &Doc) {
        self.decorate(node.children());
        let (pattern, default) = match node.kind() {
            "required_parameter" | "optional_parameter" => (node.field("pattern"), node.field("value")),
            "assignment_pattern" => (node.field("left"), node.field("right")),
            _ => (Some(node), None),
        };
        let Some(pattern) = pattern else { return };
        let is_rest = pattern.is("rest_pattern");
        let name = pattern.text().trim_start_matches('.');
        let written = match node.field("type") {
            Some(annotation) => Some(self.ty(annotation)),
            None => doc.parameter(name).map(|tag| self.doc_type(tag)),
        };
        if pattern.is("this") {
            let value = self.w.parameter(Name::NONE, written, Takes::RECEIVER | Takes::BY_NAME | Takes::OPTIONAL, "");
            self.this = Receiver { value, holder: None };
            return;
        }
        let mut takes = if is_rest { Takes::VARIADIC } else { Takes::empty() };
        takes.set(Takes::OPTIONAL, self.is_untyped || default.is_some() || node.is("optional_parameter"));
        let value = match written {
            Some(ty) if is_rest => {
                let all = self.w.instance(ty);
                let one = self.element(all);
                let one = self.w.type_of(one);
                self.w.parameter(Name::NONE, Some(one), takes, "");
                all
            }
            _ => self.w.parameter(Name::NONE, written, takes, ""),
        };
        // Callers of `const f: Handler = (event) => ...` see the parameter as its declared type has it.
        if let Some(function) = self.w.function().filter(|_| written.is_none() && !self.is_untyped) {
            let signature = self.w.signature(function);
            if let (Some(_), Some(parameter)) = (signature.symbol, signature.parameters.last_mut()) {
                parameter.value = value;
            }
        }
        let (value, flags) = match written {
            Some(_) => (self.initialize(default, Some(value)), Bind::DECLARED),
            None if is_rest => (self.w.literal("Array", &[value]), Bind::empty()),
            None => (self.or_default(value, default), Bind::empty()),
        };
        self.pattern(pattern, value, Target::Local(self.w.scope(), flags));
        let is_property = node.has("accessibility_modifier") || node.has("readonly") || node.has("override_modifier");
        if let Some(holder) = self.this.holder.filter(|_| is_property) {
            self.w.bind_in(holder.scope, Name::of(name), value, Space::VALUE, flags | Bind::INSTANCE_ONLY);
        }
    }

    /// Calls the decorators among some nodes, from the current symbol.
    pub fn decorate<'t>(&mut self, nodes: impl Iterator<Item = Node<'t>>) {
        for decorator in nodes.filter(|node| node.is("decorator")).filter_map(Node::first) {
            if decorator.is("call_expression") {
                self.expression(decorator);
            } else {
                let (callee, at) = self.callee(decorator);
                self.w.call(callee, &[ExprId::UNKNOWN], at);
            }
        }
    }
}
