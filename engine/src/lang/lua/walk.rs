//! Lua's statements, expressions and functions.

use kenning_index_format::{NodeFlags, NodeKind};
use rustc_hash::FxHashMap;

use super::annotations::tags_above;
use super::{IF_KNOWN, ITEM, RETURNED, tables};
use crate::extract::{Definition, ImportRow, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId, Takes};

/// The label of the object in a call with a colon, which only a method takes.
const OBJECT: Name = Name::fixed("<object>");

pub struct Chunk<'w, 't> {
    pub w: &'w mut Walker,
    /// See [`tables::owners`].
    pub owners: FxHashMap<&'t str, bool>,
    pub globals: ScopeId,
}

pub fn chunk(w: &mut Walker, root: Node) {
    if root.has("hash_bang_line") {
        w.flag_file(NodeFlags::ENTRY);
    }
    let _ = w.enter_namespace([]);
    let globals = w.scope();
    let _ = w.enter_block();
    Chunk { w, owners: tables::owners(root), globals }.statements(root);
}

impl<'t> Chunk<'_, 't> {
    fn statements(&mut self, node: Node<'t>) {
        node.children().for_each(|child| _ = self.expression(child));
    }

    fn values(&mut self, list: Option<Node<'t>>) -> Vec<ExprId> {
        list.into_iter().flat_map(Node::children).map(|value| self.expression(value)).collect()
    }

    pub fn expression(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "identifier" => self.w.read(node, Space::ANY),
            "dot_index_expression" => {
                let member = self.place(node);
                self.w.reference(member, node.last().unwrap_or(node))
            }
            "function_call" => self.call(node),
            "bracket_index_expression" => {
                let parts = self.values(Some(node));
                self.item(parts.first().copied().unwrap_or(ExprId::UNKNOWN), ExprId::UNKNOWN)
            }
            "function_definition" => self.function(None, node, node, None),
            "table_constructor" => self.object(node),
            "string" => {
                self.w.mention(node.text());
                ExprId::EXTERNAL
            }
            "number" | "true" | "false" => ExprId::EXTERNAL,
            "nil" => ExprId::NOTHING,
            "parenthesized_expression" => self.values(Some(node)).pop().unwrap_or(ExprId::UNKNOWN),
            "binary_expression" => {
                let sides = self.values(Some(node));
                match node.field("operator").map(Node::text) {
                    Some("or") => self.w.union(&sides),
                    Some("and") => sides.last().copied().unwrap_or(ExprId::UNKNOWN),
                    _ => ExprId::EXTERNAL,
                }
            }
            _ => {
                self.statement(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn statement(&mut self, node: Node<'t>) {
        match node.kind() {
            "variable_declaration" => self.assignment(node.child("assignment_statement").unwrap_or(node), node, true),
            "assignment_statement" => self.assignment(node, node, false),
            "function_declaration" => self.declaration(node),
            "return_statement" => {
                let value = self.values(node.first()).first().copied().unwrap_or(ExprId::NOTHING);
                match self.w.in_function() {
                    true => self.w.returned(value),
                    false => self.w.bind_in(ScopeId::ROOT, RETURNED, value, Space::ANY, Bind::DEFINITION),
                }
                self.w.exit();
            }
            "block" | "for_statement" | "repeat_statement" => {
                let outer = if node.parent().is_some_and(|parent| parent.is("do_statement")) {
                    self.w.save()
                } else {
                    self.w.enter_branch()
                };
                let _ = self.w.enter_block();
                self.statements(node);
                self.w.leave(outer);
            }
            "for_generic_clause" | "for_numeric_clause" => {
                node.children().skip(1).for_each(|source| _ = self.expression(source));
                let table = node.last().and_then(Node::first).and_then(iterated).map(|table| self.quietly(table));
                let names = node.first().into_iter().flat_map(Node::descendants).filter(|name| name.is("identifier"));
                for (index, name) in names.enumerate() {
                    let untyped = self.w.untyped(name.text());
                    let value = table.filter(|_| index == 1).map_or(untyped, |table| self.item(table, untyped));
                    self.declare(name.text(), value, Bind::empty());
                }
            }
            "goto_statement" | "label_statement" => {}
            _ => self.statements(node),
        }
    }

    fn item(&mut self, table: ExprId, otherwise: ExprId) -> ExprId {
        let item = self.w.member(table, ITEM, Space::ANY);
        self.w.operator(IF_KNOWN, &[item, otherwise])
    }

    /// A name or a field, with no edge for its last part.
    fn place(&mut self, node: Node<'t>) -> ExprId {
        match (node.kind(), node.field("table"), node.last()) {
            ("identifier", ..) => self.w.name(node, Space::ANY),
            ("dot_index_expression", Some(table), Some(name)) if table.text() == "_G" => {
                let globals = self.w.add(Expr::Namespace(Name::NONE));
                self.w.member(globals, Name::of(name.text()), Space::ANY)
            }
            ("dot_index_expression" | "method_index_expression", Some(table), Some(name)) => {
                let table = self.expression(table);
                self.w.member(table, Name::of(name.text()), Space::ANY)
            }
            _ => self.expression(node),
        }
    }

    /// A name or a path of fields with no edges at all; anything else is unknown.
    pub fn quietly(&mut self, node: Node) -> ExprId {
        match (node.kind(), node.field("table"), node.last()) {
            ("identifier", ..) => self.w.name(node, Space::ANY),
            ("dot_index_expression", Some(table), Some(name)) => {
                let table = self.quietly(table);
                self.w.member(table, Name::of(name.text()), Space::ANY)
            }
            ("function_call", ..) => required(node).map_or(ExprId::UNKNOWN, |path| self.module(path).1),
            _ => ExprId::UNKNOWN,
        }
    }

    /// A required module, and what it returns.
    fn module(&mut self, path: &str) -> (ExprId, ExprId) {
        let module = self.w.module(path);
        let returned = self.w.member(module, RETURNED, Space::ANY);
        (module, self.w.fallback(returned, module))
    }

    fn call(&mut self, node: Node<'t>) -> ExprId {
        if let Some(path) = required(node) {
            let (module, returned) = self.module(path);
            self.w.import(
                ImportRow { module: path, name: "", alias: "", at: node, type_only: false },
                module,
                ExprId::NOTHING,
            );
            return returned;
        }
        let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
        let callee = self.place(name);
        let arguments = node.field("arguments");
        let mut args = self.values(arguments);
        match (name.text(), &args[..], arguments.and_then(Node::first)) {
            ("setmetatable", &[table, metatable], Some(written)) => self.set_metatable(written, table, metatable),
            ("assert", &[value, ..], _) => value,
            _ => {
                // Lua fills in and drops arguments, so their number rules nothing out.
                args.insert(0, self.w.add(Expr::Spread(ExprId::UNKNOWN)));
                if name.is("method_index_expression") {
                    args.insert(0, self.w.add(Expr::Named { name: OBJECT, value: ExprId::UNKNOWN }));
                }
                self.w.call(callee, &args, name.field("method").or(name.field("field")).unwrap_or(name))
            }
        }
    }

    // Variables.

    /// A variable that is given a name, a field or a module is another name for it.
    pub fn aliasing(value: Node) -> Bind {
        let is_alias = matches!(value.kind(), "identifier" | "dot_index_expression") || required(value).is_some();
        if is_alias { Bind::DEFINITION } else { Bind::empty() }
    }

    fn declare(&mut self, name: &str, value: ExprId, flags: Bind) {
        self.keep_fields(name, None);
        self.w.bind(Name::of(name), value, Space::ANY, flags);
    }

    fn assignment(&mut self, node: Node<'t>, statement: Node<'t>, is_local: bool) {
        let written = node.child("expression_list").into_iter().flat_map(Node::children);
        let has_values = node.has("expression_list");
        let tags = tags_above(statement);
        // `local found, module = pcall(require, "name")`.
        let skipped =
            usize::from(written.clone().next().is_some_and(|call| is_protected(call) && required(call).is_some()));
        let mut written = std::iter::repeat_n(None, skipped).chain(written.map(Some));
        for target in node.child("variable_list").into_iter().flat_map(|list| list.fields("name")) {
            let value = written.next().flatten();
            let is_global = !is_local && target.is("identifier") && !self.w.is_local(Name::of(target.text()));
            let is_new = is_local || is_global || self.fields_of(target.text()).is_none();
            let is_class = self.owners.contains_key(target.text())
                && is_new
                && value.is_some_and(|value| Self::aliasing(value).is_empty());
            let (held, flags) = match value {
                Some(function)
                    if function.is("function_definition")
                        && (!target.is("bracket_index_expression") || key(target).is_some()) =>
                {
                    self.define_function(target, statement, function, is_local);
                    continue;
                }
                _ if is_class => (self.class(target, statement, value, is_global), Bind::DEFINITION),
                Some(value) if Self::aliasing(value).is_empty() && !self.w.in_function() && (is_local || is_global) => {
                    (self.constant(target, statement, value, is_global), Bind::DEFINITION)
                }
                _ => {
                    let missing = if has_values { ExprId::UNKNOWN } else { ExprId::NOTHING };
                    let held = value.map_or(missing, |value| self.expression(value));
                    self.keep_fields(target.text(), value.and_then(|value| self.shared_fields(value, held)));
                    (held, value.filter(|_| is_local || !self.w.in_function()).map_or(Bind::empty(), Self::aliasing))
                }
            };
            let held = if flags.is_empty() { self.tagged(&tags, "type", held) } else { held };
            self.store(target, held, flags, is_local);
        }
        written.flatten().for_each(|extra| _ = self.expression(extra));
    }

    /// Where the fields of a new value go: an instance's go with its class's.
    fn shared_fields(&self, written: Node, value: ExprId) -> Option<ScopeId> {
        match self.w.get(value) {
            Expr::Object(scope) => Some(scope),
            _ if written.field("name")?.text() == "setmetatable" => {
                self.fields_of(written.field("arguments")?.last()?.text())
            }
            _ => None,
        }
    }

    fn constant(&mut self, target: Node<'t>, statement: Node<'t>, value: Node<'t>, is_global: bool) -> ExprId {
        let flags = if is_global { NodeFlags::EXPORTED } else { NodeFlags::empty() };
        let symbol = self.w.define(Definition { flags, ..Definition::new(NodeKind::Constant, target, statement) });
        let outer = self.w.enter_initializer(symbol);
        let held = self.expression(value);
        self.w.leave(outer);
        self.keep_fields(target.text(), self.shared_fields(value, held));
        let held = self.tagged(&tags_above(statement), "type", held);
        let held = self.w.add(Expr::Inferred(held));
        self.w.hold(symbol, held);
        self.w.add(Expr::Symbol(symbol))
    }

    fn store(&mut self, target: Node<'t>, value: ExprId, flags: Bind, is_local: bool) {
        let name = Name::of(target.text());
        match (target.kind(), target.field("table"), target.last()) {
            ("identifier", ..) if is_local => self.w.bind(name, value, Space::ANY, flags),
            ("identifier", ..) => {
                match self.w.visible(name).filter(|known| self.w.scope_kind(known.scope) == ScopeKind::Local) {
                    // A local that was declared ahead is seen by the functions in between.
                    Some(known) if flags.contains(Bind::DEFINITION) => {
                        self.w.bind_in(known.scope, name, value, Space::ANY, flags | Bind::HOISTED)
                    }
                    Some(_) => _ = self.w.assign(name, value),
                    None => self.w.bind_in(self.globals, name, value, Space::ANY, flags),
                }
            }
            ("dot_index_expression", Some(table), Some(field)) if table.text() == "_G" => {
                self.w.bind_in(self.globals, Name::of(field.text()), value, Space::ANY, flags)
            }
            ("bracket_index_expression", Some(table), _) if let Some(scope) = self.fields_of(table.text()) => {
                self.expression(target);
                match key(target) {
                    Some(key) => self.bind_field(scope, key.text(), value, flags),
                    None => self.w.bind_in(scope, ITEM, value, Space::ANY, Bind::EXPORT_ONLY),
                }
            }
            ("dot_index_expression" | "method_index_expression", Some(table), Some(field)) => {
                match self.fields_of(table.text()) {
                    // A class is its own `__index` anyway, and so each subclass stays itself.
                    Some(_) if field.text() == "__index" && is_own_index(target) => {}
                    Some(scope) => self.bind_field(scope, field.text(), value, flags),
                    None => _ = self.expression(table),
                }
            }
            _ => _ = self.expression(target),
        }
    }

    // Functions.

    fn declaration(&mut self, node: Node<'t>) {
        match node.field("name") {
            Some(name) => self.define_function(name, node, node, node.has("local")),
            None => self.statements(node),
        }
    }

    /// `function target() end`, however it is written.
    fn define_function(&mut self, target: Node<'t>, statement: Node<'t>, function: Node<'t>, is_local: bool) {
        let name = key(target).or(target.field("table").and(target.last())).unwrap_or(target);
        let Some(table) = target.field("table").filter(|table| table.text() != "_G") else {
            let flags = if is_local || self.w.is_local(Name::of(target.text())) {
                NodeFlags::empty()
            } else {
                NodeFlags::EXPORTED
            };
            let definition =
                Definition { body: body_of(function), flags, ..Definition::new(NodeKind::Function, name, statement) };
            let symbol = self.w.define(definition);
            let value = self.function(Some(symbol), statement, function, None);
            return self.store(target, value, Bind::DEFINITION, is_local);
        };
        let outer = self.w.save();
        let scope = self.fields_of(table.text()).unwrap_or_else(|| {
            let owner = self.quietly(table);
            let _ = self.w.enter_extension(owner, Name::of(table.field("field").unwrap_or(table).text()));
            self.w.scope()
        });
        if table.text() != "self" {
            self.w.qualify(table.text());
        }
        let value = self.named_function(name, statement, function, Some(scope));
        self.w.leave(outer);
        self.bind_field(scope, name.text(), value, Bind::DEFINITION);
    }

    /// A function of the table whose fields are in `owner`.
    pub fn named_function(
        &mut self,
        name: Node<'t>,
        statement: Node<'t>,
        function: Node<'t>,
        owner: Option<ScopeId>,
    ) -> ExprId {
        let kind = if takes_self(function) { NodeKind::Method } else { NodeKind::Function };
        let flags = if name.text().starts_with("__") { NodeFlags::IMPLICIT } else { NodeFlags::EXPORTED };
        let symbol =
            self.w.define(Definition { body: body_of(function), flags, ..Definition::new(kind, name, statement) });
        self.function(Some(symbol), statement, function, owner)
    }

    fn function(
        &mut self,
        symbol: Option<SymbolId>,
        statement: Node<'t>,
        node: Node<'t>,
        owner: Option<ScopeId>,
    ) -> ExprId {
        let (signature, outer) = self.w.enter_function(symbol);
        let value = self.w.add(Expr::Function(signature));
        if let Some(own_name) = node.field("name").filter(|_| node.has("local")) {
            self.w.bind(Name::of(own_name.text()), value, Space::ANY, Bind::DEFINITION);
        }
        let tags = tags_above(statement);
        if takes_self(node) {
            self.w.parameter(OBJECT, None, Takes::BY_NAME | Takes::OPTIONAL, "");
        }
        for name in node.field("parameters").into_iter().flat_map(|list| list.fields("name")) {
            self.w.parameter(Name::of(name.text()), None, Takes::OPTIONAL, "");
            let value = self.parameter(&tags, name.text());
            self.declare(name.text(), value, Bind::empty());
        }
        if let Some(owner) = owner.filter(|_| takes_self(node)) {
            let this = self.w.add(Expr::This(owner));
            self.declare("self", this, Bind::DECLARED);
            self.keep_fields("self", Some(owner));
        }
        node.field("body").into_iter().for_each(|body| self.statements(body));
        if !tags.is_empty() {
            let inferred = self.w.result();
            let result = self.tagged(&tags, "return", inferred);
            self.w.returns(result);
        }
        self.w.leave(outer);
        value
    }
}

/// Whether `target` is that of `X.__index = X`.
fn is_own_index(target: Node) -> bool {
    let value = target.parent().and_then(Node::parent).and_then(Node::last);
    value.zip(target.field("table")).is_some_and(|(value, table)| value.text() == table.text())
}

fn body_of(function: Node<'_>) -> Option<Node<'_>> {
    function.field("body").or(function.child("end"))
}

fn takes_self(function: Node) -> bool {
    function.field("name").is_some_and(|name| name.is("method_index_expression"))
        || function.field("parameters").and_then(Node::first).is_some_and(|first| first.text() == "self")
}

/// The text in `table["key"]`.
fn key(place: Node<'_>) -> Option<Node<'_>> {
    place.last().filter(|key| place.is("bracket_index_expression") && key.is("string"))?.field("content")
}

/// The table of `ipairs(table)` or `pairs(table)`.
fn iterated(call: Node<'_>) -> Option<Node<'_>> {
    call.field("name").filter(|name| matches!(name.text(), "ipairs" | "pairs"))?;
    call.field("arguments")?.first()
}

fn is_protected(call: Node) -> bool {
    call.field("name").is_some_and(|name| name.text() == "pcall")
}

/// The module of `require "name"`, `pcall(require, "name")` or `dofile "name.lua"`.
fn required(call: Node<'_>) -> Option<&str> {
    let mut parts =
        call.field("name").into_iter().chain(call.field("arguments")?.children()).skip(usize::from(is_protected(call)));
    parts.next().filter(|name| matches!(name.text(), "require" | "dofile"))?;
    Some(parts.next().filter(|path| path.is("string"))?.field("content")?.text())
}
