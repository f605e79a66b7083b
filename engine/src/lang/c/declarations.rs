//! Namespaces, `using`, variables and fields, and the way to each other kind of declaration.

use kenning_index_format::{NodeFlags, NodeKind};

use super::functions::is_split_macro;
use super::types::{Declarator, last_word, segments, spelled};
use super::walk::{Walk, Written};
use super::{EXTERN, FIELDS, TYPE, TYPE_OR_VALUE, USING, operator};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeKind, Space, SymbolId};

impl<'t> Walk<'_, 't> {
    /// Those of a file, a namespace or a class.
    pub fn declarations(&mut self, parent: Node<'t>) {
        let is_top_level = self.w.symbol().is_none() && self.is_namespace(self.w.scope());
        for child in parent.children() {
            if is_top_level {
                self.directives_before(child.range().start);
            }
            self.declaration(Written::plain(child));
            while let Some(stray) = self.strays.pop_if(|_| is_top_level) {
                self.declaration(Written::plain(stray));
            }
        }
    }

    pub fn declaration(&mut self, written: Written<'t>) {
        let node = written.node;
        match node.kind() {
            "function_definition" => self.function_definition(written),
            "declaration" | "field_declaration" => self.declarators(written),
            "type_definition" => self.typedef(node),
            "alias_declaration" | "concept_definition" => {
                if let Some(name) = node.field("name") {
                    self.alias(written, name, |walk| walk.optional_type(node.last()));
                }
            }
            "struct_specifier" | "class_specifier" | "union_specifier" | "enum_specifier" => {
                if node.field("body").is_some() {
                    self.class(written, node.field("name"));
                } else if let Some(name) = node.field("name") {
                    self.declare_extern(name);
                }
            }
            "template_declaration" => {
                node.last().into_iter().for_each(|node| self.declaration(Written { node, ..written }))
            }
            "namespace_definition" => self.namespace(node),
            "namespace_alias_definition" => {
                if let (Some(name), Some(target)) = (node.field("name"), node.last()) {
                    let target = self.path(target, Space::TYPE);
                    self.publish(name.text(), target, Space::TYPE, Bind::empty());
                }
            }
            "using_declaration" => self.using(node),
            "friend_declaration" => self.friend(written),
            "linkage_specification" | "declaration_list" | "ERROR" => self.declarations(node),
            "template_instantiation" | "access_specifier" => {}
            _ if self.w.in_function() => _ = self.expression(node),
            "expression_statement" => self.top_level_macro(node, None),
            // The parser's recovery may leave whole definitions in what it takes for a block.
            "compound_statement" if node.has("function_definition") => self.declarations(node),
            _ => self.statement(node),
        }
    }

    /// The members of an unnamed or inline namespace are found through the one around it.
    fn namespace(&mut self, node: Node<'t>) {
        let (outer, was_anonymous, depth) = (self.w.save(), self.is_anonymous, self.namespaces.len());
        match node.field("name") {
            None => self.is_anonymous = true,
            Some(name) if node.has("inline") => {
                let around = self.w.add(Expr::Namespace(self.w.namespace()));
                self.publish(name.text(), around, Space::TYPE, Bind::empty());
            }
            Some(name) => {
                for segment in segments(name) {
                    let _ = self.w.enter_namespace([segment.text()]);
                    self.namespaces.push(segment.text());
                }
            }
        }
        node.field("body").into_iter().for_each(|body| self.declarations(body));
        self.namespaces.truncate(depth);
        self.is_anonymous = was_anonymous;
        self.w.leave(outer);
    }

    pub fn use_namespace(&mut self, source: ExprId) {
        if self.w.scope() == self.global {
            self.w.bind(USING, source, Space::TYPE, Bind::DEFINITION);
        }
        self.w.wildcard(source, Bind::UNEXPORTED, Vec::new());
    }

    fn using(&mut self, node: Node<'t>) {
        let Some(name) = node.last() else { return };
        if node.has("namespace") || node.has("enum") {
            let source = self.path(name, Space::TYPE);
            return self.use_namespace(source);
        }
        let mut value = self.path(name, TYPE_OR_VALUE);
        let word = spelled(last_word(name));
        let mut bound = Name::of(&word);
        // `using Base::Base` inherits the constructors.
        if let ([.., owner, _], Expr::Member { object, .. }) = (&segments(name)[..], self.w.get(value))
            && last_word(*owner).text() == word
            && self.is_class(self.w.scope())
        {
            (bound, value) = (Name::CONSTRUCTOR, self.w.member(object, Name::CONSTRUCTOR, Space::ANY));
        }
        self.w.bind(bound, value, TYPE_OR_VALUE, Bind::DEFINITION | Bind::OVERLOAD);
    }

    /// A friend function belongs to the namespace around its class.
    fn friend(&mut self, written: Written<'t>) {
        let Some(node) = written.node.last() else { return };
        if !matches!(node.kind(), "function_definition" | "declaration") {
            self.read_path(node, Space::TYPE);
            return;
        }
        let declarator = Declarator::of(node.field("declarator"));
        let home = self.w.scopes_outwards().find(|&scope| self.is_namespace(scope));
        if let (Some(name), Some(home)) = (declarator.name.filter(|name| !name.is("qualified_identifier")), home) {
            self.function(Written { node, ..written }, declarator, name, home);
        }
    }

    fn declarators(&mut self, written: Written<'t>) {
        let node = written.node;
        // A type that is defined here is defined once, however many names are declared.
        let defined = node
            .field("type")
            .filter(|ty| ty.field("body").is_some())
            .map(|ty| self.class(Written { node: ty, ..written }, ty.field("name")));
        for part in node.fields("declarator") {
            let mut declarator = Declarator::of(Some(part));
            let Some(name) = declarator.name else { continue };
            let after = std::iter::successors(part.next(), |next| next.next()).take(2);
            declarator.value = declarator
                .value
                .or(after.into_iter().find(|next| matches!(next.field_name(), "default_value" | "value")));
            let variable = Variable { written, part, declarator, name, defined };
            match declarator.function {
                Some(_) if self.is_macro_call(node, name) => self.top_level_macro(node, None),
                None if is_split_macro(node, name) => self.top_level_macro(node, declarator.value),
                Some(_) => self.prototype(written, declarator, name),
                None if self.w.in_function() && !self.is_class(self.w.scope()) => self.local(variable),
                None if !self.is_namespace(self.w.scope()) && !written.says("static") => self.field(variable),
                None => self.global_variable(variable),
            }
        }
    }

    /// The C++ grammar takes `MACRO();` for a constructor's declaration.
    fn is_macro_call(&self, declaration: Node, name: Node) -> bool {
        declaration.field("type").is_none() && name.is("identifier") && self.is_namespace(self.w.scope())
    }

    /// The variable's declared type, or unknown for `auto`.
    fn variable_type(&mut self, variable: Variable<'t>) -> ExprId {
        let written = variable.written.node.field("type");
        let ty = match variable.defined {
            Some(defined) => self.w.reference(defined, variable.name),
            None => self.optional_type(written),
        };
        if variable.is_auto() { ExprId::UNKNOWN } else { self.declared_type(ty, Some(variable.part)) }
    }

    /// Walks the initializer, and returns what the variable holds.
    fn initialize(&mut self, variable: Variable<'t>, ty: ExprId) -> ExprId {
        let Variable { declarator, name, written, .. } = variable;
        let class = written.node.field("type").filter(|ty| {
            matches!(ty.kind(), "type_identifier" | "qualified_identifier" | "template_type")
                && self.is_cpp
                && declarator.indirections == 0
                && !variable.part.field("declarator").unwrap_or(variable.part).is("reference_declarator")
        });
        let is_direct = |value: &Node| {
            matches!(value.kind(), "argument_list" | "initializer_list")
                && !value.previous().is_some_and(|it| it.is("="))
        };
        match (class, declarator.value) {
            (Some(class), Some(value)) if is_direct(&value) => {
                let arguments = self.arguments(Some(value));
                self.w.construct(ty, &arguments, last_word(class));
            }
            // No call is written, but a constructor runs.
            (Some(_), None) if !written.node.is("field_declaration") && !written.says("extern") => {
                let constructor = self.w.operator(operator::CONSTRUCTORS, &[ty]);
                self.w.reference(constructor, name);
            }
            (_, Some(value)) if variable.is_auto() => {
                let value = if is_direct(&value) {
                    self.arguments(Some(value)).first().copied()
                } else {
                    Some(self.expression(value))
                };
                return self.w.add(Expr::Inferred(value.unwrap_or(ExprId::UNKNOWN)));
            }
            (_, value) => _ = self.optional(value),
        }
        if self.keeps_type(written.node) { self.w.instance(ty) } else { ExprId::EXTERNAL }
    }

    fn local(&mut self, variable: Variable<'t>) {
        let ty = self.variable_type(variable);
        if variable.written.says("extern") {
            return self.declare_extern(variable.name);
        }
        // A variable is in scope in its own initializer: `int *p = malloc(sizeof *p)`.
        if !variable.is_auto() {
            let value = if self.is_cpp { self.w.instance(ty) } else { ExprId::EXTERNAL };
            self.bind_local(variable.name, value);
        }
        let value = self.initialize(variable, ty);
        if variable.is_auto() {
            self.bind_local(variable.name, value);
        }
    }

    pub fn bind_local(&mut self, name: Node<'t>, value: ExprId) {
        if !name.is("structured_binding_declarator") {
            return self.w.bind(Name::of(name.text()), value, Space::VALUE, Bind::DECLARED);
        }
        for (index, item) in name.children().enumerate() {
            let field = self.field_at(value, index as u32);
            self.w.bind(Name::of(item.text()), field, Space::VALUE, Bind::empty());
        }
    }

    /// A field of a struct, a pair or a tuple, by its position.
    pub fn field_at(&mut self, whole: ExprId, index: u32) -> ExprId {
        let tuple = self.w.member(whole, FIELDS, Space::VALUE);
        self.w.add(Expr::Item { tuple, index, otherwise: ExprId::UNKNOWN })
    }

    fn field(&mut self, variable: Variable<'t>) {
        let ty = self.variable_type(variable);
        let value = self.initialize(variable, ty);
        if value != ExprId::EXTERNAL || self.is_cpp {
            self.fields.push(value);
            self.w.bind(Name::of(variable.name.text()), value, Space::VALUE, Bind::DECLARED);
        }
    }

    fn declare_extern(&mut self, name: Node) {
        let scope = self.w.scopes_outwards().find(|&scope| self.is_namespace(scope)).unwrap_or(self.global);
        self.w.bind_in(scope, EXTERN.join(Name::of(name.text())), ExprId::NOTHING, Space::VALUE, Bind::empty());
    }

    /// A variable of a namespace, or a static member, whose node is where its class declares it.
    fn global_variable(&mut self, variable: Variable<'t>) {
        let Variable { written, name, declarator, .. } = variable;
        if written.says("extern") && declarator.value.is_none() {
            return self.declare_extern(name);
        }
        let outer = self.w.save();
        let segments = segments(name);
        let symbol = match &segments[..] {
            [_] => Some(self.define_variable(variable)),
            [qualifiers @ .., _] => {
                self.enter_owner(qualifiers, written.templates(), true);
                None
            }
            [] => None,
        };
        if let Some(symbol) = symbol {
            let _ = self.w.enter_initializer(symbol);
        }
        if let Some(list) = written.templates().last() {
            let _ = self.w.enter_block();
            self.template_parameters(list);
        }
        let ty = self.variable_type(variable);
        let value = self.initialize(variable, ty);
        symbol.into_iter().for_each(|symbol| self.w.hold(symbol, value));
        self.w.leave(outer);
    }

    fn define_variable(&mut self, variable: Variable<'t>) -> SymbolId {
        let Variable { written, name, declarator, .. } = variable;
        let name = last_word(name);
        let is_linked = self.is_linked(written, name.text());
        let is_member = matches!(self.w.scope_kind(self.w.scope()), ScopeKind::Class { .. });
        let flags = if is_linked || is_member { self.visibility() } else { NodeFlags::empty() };
        let body = declarator.value.filter(|value| value.is("initializer_list") || value.is("lambda_expression"));
        let definition = Definition::new(NodeKind::Constant, name, written.node);
        let symbol = self.w.define(Definition { start: written.start, body, flags, ..definition });
        let constant = self.w.add(Expr::Symbol(symbol));
        self.publish(name.text(), constant, Space::VALUE, Bind::empty());
        if is_linked {
            self.link(name.text());
        }
        symbol
    }

    /// The base classes and members that a constructor initializes.
    pub fn member_initializers(&mut self, list: Node<'t>) {
        for initializer in list.children() {
            let (Some(name), arguments) = (initializer.first(), initializer.last()) else { continue };
            let class = self.path(name, TYPE.union(Space::VALUE));
            let arguments = self.arguments(arguments);
            self.w.construct(class, &arguments, last_word(name));
        }
    }
}

/// One of the names that a declaration declares.
#[derive(Clone, Copy)]
struct Variable<'t> {
    written: Written<'t>,
    /// The whole of its declarator.
    part: Node<'t>,
    declarator: Declarator<'t>,
    name: Node<'t>,
    /// The type, if the declaration defines it.
    defined: Option<ExprId>,
}

impl Variable<'_> {
    fn is_auto(self) -> bool {
        self.written.node.field("type").is_some_and(|ty| ty.is("placeholder_type_specifier"))
    }
}
