//! Classes, structs, unions, enums and type aliases, and the way into a class from outside it.

use kenning_index_format::NodeKind;

use super::types::{Declarator, bare, last_word, segments, specialization_name};
use super::walk::{Walk, Written};
use super::{FIELDS, TYPE};
use crate::extract::{Definition, Node};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, Space, SymbolId};

/// A struct with more fields than this is hardly ever taken apart by position.
const MAX_UNPACKED: usize = 6;

impl<'t> Walk<'_, 't> {
    /// `struct name`, with or without a body.
    pub fn tagged_type(&mut self, node: Node<'t>) -> ExprId {
        match (node.field("name"), node.field("body").is_some()) {
            (name, true) => self.class(Written::plain(node), name),
            (Some(name), false) => self.read_path(name, Space::TYPE),
            (None, false) => ExprId::UNKNOWN,
        }
    }

    /// Defines a type that has a body, under its own name or that of its `typedef`.
    pub fn class(&mut self, written: Written<'t>, name: Option<Node<'t>>) -> ExprId {
        let Some(name) = name else { return self.unnamed_class(written.node) };
        let segments = segments(name);
        let Some((&last, qualifiers)) = segments.split_last() else { return ExprId::UNKNOWN };
        let outer = self.w.save();
        if !qualifiers.is_empty() {
            self.enter_owner(qualifiers, written.templates(), true);
        }
        let home = self.w.scope();
        let start = if written.start == written.node { enclosing_declaration(written.node) } else { written.start };
        let definition = Definition::new(NodeKind::Class, bare(last), written.node);
        let symbol = self.w.define(Definition { start, flags: self.visibility(), ..definition });
        if written.node.field("name").is_none() {
            self.w.shown(symbol).signature.extend([" ", last.text()]);
        }
        let class = self.w.add(Expr::Symbol(symbol));
        if bare(last) == last {
            self.publish(last.text(), class, Space::TYPE, Bind::empty());
        } else {
            self.w.bind(specialization_name(last), class, Space::TYPE, Bind::DEFINITION);
        }
        let _ = self.w.enter_symbol(symbol);
        self.enter_template(written, symbol);
        if bare(last) != last {
            self.segment(None, last, Space::TYPE);
        }
        self.class_body(written.node, symbol, home);
        self.w.leave(outer);
        class
    }

    fn enter_template(&mut self, written: Written<'t>, symbol: SymbolId) {
        if let Some(list) = written.templates().last() {
            let _ = self.w.enter_block();
            let generics = self.template_parameters(list);
            self.w.set_generics(symbol, &generics);
        }
    }

    fn class_body(&mut self, node: Node<'t>, symbol: SymbolId, home: ScopeId) {
        let written = node.child("base_class_clause").into_iter().flat_map(Node::children);
        let bases: Vec<_> =
            written.filter(|base| !base.is("access_specifier")).map(|base| (self.path(base, TYPE), base)).collect();
        let _ = self.w.enter_class(symbol, Name::NONE);
        bases.into_iter().for_each(|(base, at)| self.w.base(base, BaseKind::Inherits, last_word(at)));
        let Some(body) = node.field("body") else { return };
        if !node.is("enum_specifier") {
            let around = std::mem::take(&mut self.fields);
            self.declarations(body);
            let fields = std::mem::replace(&mut self.fields, around);
            if self.is_cpp && node.is("struct_specifier") && (2..=MAX_UNPACKED).contains(&fields.len()) {
                let tuple = self.w.tuple(&fields);
                self.w.bind(FIELDS, tuple, Space::VALUE, Bind::DECLARED);
            }
            return;
        }
        let is_scoped = node.has("class") || node.has("struct");
        let scopes = [self.is_cpp.then(|| self.w.scope()), (!is_scoped).then_some(home)];
        let value = if self.is_cpp { self.w.this() } else { ExprId::EXTERNAL };
        self.enumerators(body, value, scopes);
    }

    /// The members of an unnamed union are those of the class around it.
    fn unnamed_class(&mut self, node: Node<'t>) -> ExprId {
        let Some(body) = node.field("body") else { return ExprId::UNKNOWN };
        if node.is("enum_specifier") {
            self.enumerators(body, ExprId::EXTERNAL, [Some(self.w.scope()), None]);
            return ExprId::EXTERNAL;
        }
        if node.parent().is_some_and(|parent| parent.field("declarator").is_none()) && self.is_class(self.w.scope()) {
            self.declarations(body);
            return ExprId::UNKNOWN;
        }
        let outer = if self.is_cpp { self.w.enter_object() } else { self.w.enter_block() };
        let object = if self.is_cpp { self.w.add(Expr::Object(self.w.scope())) } else { ExprId::EXTERNAL };
        self.declarations(body);
        self.w.leave(outer);
        self.w.type_of(object)
    }

    fn enumerators(&mut self, body: Node<'t>, value: ExprId, scopes: [Option<ScopeId>; 2]) {
        for enumerator in body.children() {
            let Some(name) = enumerator.field("name") else { continue };
            let definition = Definition::new(NodeKind::Constant, name, enumerator);
            let symbol = self.w.define(Definition { flags: self.visibility(), ..definition });
            self.w.hold(symbol, value);
            let constant = self.w.add(Expr::Symbol(symbol));
            for scope in scopes.into_iter().flatten() {
                self.publish_in(scope, name.text(), constant, Space::VALUE, Bind::empty());
            }
            if let Some(initializer) = enumerator.field("value") {
                let outer = self.w.enter_initializer(symbol);
                self.expression(initializer);
                self.w.leave(outer);
            }
        }
    }

    /// A struct and a `typedef` of it under the same name are one node.
    pub fn typedef(&mut self, node: Node<'t>) {
        let Some(written) = node.field("type") else { return };
        let is_tagged = written.kind().ends_with("_specifier") && !written.is("sized_type_specifier");
        let plain = node.fields("declarator").find(|declarator| declarator.is("type_identifier"));
        let tag = written.field("name").or(plain.filter(|_| written.field("body").is_some())).filter(|_| is_tagged);
        let defined = written.field("body").is_some().then(|| self.class(Written::plain(written), tag));
        for declarator in node.fields("declarator") {
            let Some(name) = Declarator::of(Some(declarator)).name else { continue };
            if tag.is_none_or(|tag| tag.text() != name.text()) {
                self.alias(Written::plain(node), name, |walk| {
                    let ty = defined.unwrap_or_else(|| walk.ty(written));
                    defined.into_iter().for_each(|class| _ = walk.w.reference(class, name));
                    walk.declared_type(ty, Some(declarator))
                });
            }
        }
    }

    pub fn alias(&mut self, written: Written<'t>, name: Node<'t>, aliased: impl FnOnce(&mut Self) -> ExprId) {
        if self.w.in_function() {
            let ty = aliased(self);
            return self.publish(name.text(), ty, Space::TYPE, Bind::empty());
        }
        let definition = Definition::new(NodeKind::Class, name, written.node);
        let body = written.node.field("type").and_then(|ty| ty.field("body"));
        let symbol = self.w.define(Definition { start: written.start, body, flags: self.visibility(), ..definition });
        let outer = self.w.enter_symbol(symbol);
        self.enter_template(written, symbol);
        let ty = aliased(self);
        self.w.hold(symbol, if self.keeps_type(written.node) { ty } else { ExprId::EXTERNAL });
        self.w.leave(outer);
        let alias = self.w.add(Expr::Symbol(symbol));
        self.publish(name.text(), alias, Space::TYPE, Bind::empty());
    }

    /// Notes what the file shows about the names before a `::`, which it need not define itself.
    pub fn survey_qualifiers(&mut self, root: Node<'t>) {
        for node in root.descendants().filter(|node| node.is_named()) {
            match node.kind() {
                "class_specifier" | "struct_specifier" | "union_specifier" => {
                    self.class_names.extend(node.field("name").map(|name| last_word(name).text()));
                }
                "namespace_definition" => {
                    self.namespace_names.extend(node.field("name").into_iter().flat_map(segments).map(Node::text));
                }
                "using_declaration" if node.has("namespace") => {
                    self.namespace_names.extend(node.first().into_iter().flat_map(segments).map(Node::text));
                }
                "function_definition" => {
                    let declarator = Declarator::of(node.field("declarator"));
                    let is_method =
                        node.field("type").is_none() || declarator.function.is_some_and(|it| it.has("type_qualifier"));
                    if let (true, Some([.., owner, _])) = (is_method, declarator.name.map(segments).as_deref()) {
                        self.class_names.insert(bare(*owner).text());
                    }
                }
                _ => {}
            }
        }
    }

    /// Only the declaration in a header can tell for sure. It decides no edge, just how a node is named.
    pub fn names_class(&self, qualifier: Node) -> bool {
        let word = bare(qualifier).text();
        let is_capitalized = word.starts_with(char::is_uppercase);
        self.class_names.contains(word)
            || bare(qualifier) != qualifier
            || (is_capitalized && !self.namespace_names.contains(word))
    }

    /// Enters the class or namespace that qualifies a definition, until the position is left. `templates`
    /// are the definition's headings.
    pub fn enter_owner(&mut self, qualifiers: &[Node<'t>], templates: impl Iterator<Item = Node<'t>>, is_class: bool) {
        let (Some(&first), Some(&last)) = (qualifiers.first(), qualifiers.last()) else { return };
        let first_class = qualifiers.iter().position(|&qualifier| self.names_class(qualifier));
        let (namespaces, classes) =
            qualifiers.split_at(first_class.unwrap_or(qualifiers.len() - usize::from(is_class)));
        if !namespaces.is_empty() {
            let shown: Vec<&str> =
                self.namespaces.iter().copied().chain(namespaces.iter().map(|it| it.text())).collect();
            self.w.show_namespace(&shown.join("."));
        }
        classes.iter().for_each(|&class| self.w.qualify(bare(class).text()));

        let written = first.source().get(first.range().start..last.range().end).unwrap_or_default();
        let key = (self.w.scope(), written);
        let applied = qualifiers.iter().filter(|&&qualifier| bare(qualifier) != qualifier).count();
        if let Some(&scope) = self.extensions.get(&key).filter(|_| applied == 0) {
            let _ = self.w.reenter(scope);
            return self.w.set_this_scope(Some(scope));
        }
        let _ = self.w.enter_block();
        templates.take(applied).for_each(|list| _ = self.template_parameters(list));
        let mut owners = Vec::new();
        for &qualifier in qualifiers {
            owners.push(self.segment(owners.last().copied(), qualifier, Space::TYPE));
        }
        let Some(&target) = owners.last() else { return };
        // The names of the scopes around the owner are in scope too, and its own if it is a namespace.
        let _ = self.w.enter_block();
        owners.truncate(owners.len() - usize::from(self.class_names.contains(bare(last).text()) || applied > 0));
        owners.into_iter().for_each(|owner| self.w.wildcard(owner, Bind::UNEXPORTED, Vec::new()));
        let _ = self.w.enter_extension(target, Name::of(bare(last).text()));
        self.extensions.insert(key, self.w.scope());
    }
}

/// The doc comment of `typedef struct name { ... }` is above the `typedef`.
fn enclosing_declaration(specifier: Node<'_>) -> Node<'_> {
    specifier.parent().filter(|parent| parent.is("type_definition")).unwrap_or(specifier)
}
