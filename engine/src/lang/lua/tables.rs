//! Lua's tables: as classes, as objects, and tied together by metatables.

use kenning_index_format::{NodeFlags, NodeKind};
use rustc_hash::FxHashMap;

use super::annotations::tags_above;
use super::walk::Chunk;
use super::{ITEM, PROTOTYPE};
use crate::extract::{Definition, Node};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space};

/// Joined to a table's name or path, bound to the scope that holds its fields.
const FIELDS: Name = Name::fixed("<fields>");
/// What class libraries call the method that makes a subclass.
const SUBCLASSING: &[&str] = &["extend", "subclass", "derive", "new", "inherit"];

/// The tables that a chunk gives functions to, by their text, and whether any is a method.
pub fn owners(root: Node<'_>) -> FxHashMap<&str, bool> {
    let mut owners = FxHashMap::default();
    for node in root.descendants() {
        let name = match node.kind() {
            "function_declaration" => node.field("name"),
            "assignment_statement" => match node.last().and_then(Node::first) {
                Some(value) if value.is("function_definition") => node.first().and_then(Node::first),
                Some(value) if value.is("table_constructor") && value.children().any(holds_function) => {
                    owners.entry(node.first().and_then(Node::first).map_or("", Node::text)).or_default();
                    None
                }
                _ => None,
            },
            _ => None,
        };
        if let Some((name, table)) = name.and_then(|name| Some((name, name.field("table")?))) {
            *owners.entry(table.text()).or_default() |= name.is("method_index_expression");
        }
    }
    owners.remove("self");
    owners
}

fn holds_function(field: Node) -> bool {
    field.field("value").is_some_and(|value| value.is("function_definition"))
}

impl<'t> Chunk<'_, 't> {
    /// The scope that holds the fields of the table written as `text`, if this file made it.
    pub fn fields_of(&self, text: &str) -> Option<ScopeId> {
        match self.w.get(self.w.visible(FIELDS.join(Name::of(text)))?.value) {
            Expr::Object(scope) => Some(scope),
            _ => None,
        }
    }

    /// Notes where the fields of the table written as `text` go from here on; with none, nowhere.
    pub fn keep_fields(&mut self, text: &str, scope: Option<ScopeId>) {
        if scope.is_some() || self.fields_of(text).is_some() {
            let fields = scope.map_or(ExprId::UNKNOWN, |scope| self.w.add(Expr::Object(scope)));
            self.w.bind(FIELDS.join(Name::of(text)), fields, Space::VALUE, Bind::empty());
        }
    }

    pub fn bind_field(&mut self, scope: ScopeId, name: &str, value: ExprId, mut flags: Bind) {
        flags.set(Bind::EXPORT_ONLY, self.w.scope_kind(scope) == ScopeKind::Module);
        flags.set(Bind::FINAL, matches!(name, "new" | "init" | "initialize" | "_init"));
        self.w.bind_in(scope, Name::of(name), value, Space::ANY, flags);
    }

    /// Defines `target`, a table that gets functions, as a class. Those that are global may be
    /// defined again by any file.
    pub fn class(&mut self, target: Node<'t>, statement: Node<'t>, value: Option<Node<'t>>, is_global: bool) -> ExprId {
        let kind = if self.owners[target.text()] { NodeKind::Class } else { NodeKind::Constant };
        let outer = self.w.save();
        target.field("table").into_iter().for_each(|owner| self.w.qualify(owner.text()));
        let name = target.field("field").unwrap_or(target);
        let body = value.filter(|value| value.is("table_constructor"));
        let symbol =
            self.w.define(Definition { body, flags: NodeFlags::EXPORTED, ..Definition::new(kind, name, statement) });
        let _ =
            self.w.enter_class(symbol, if is_global { Name::NONE.join(Name::of(target.text())) } else { Name::NONE });
        let (scope, class) = (self.w.scope(), self.w.add(Expr::Symbol(symbol)));
        self.annotate_class(&tags_above(statement), class);
        value.into_iter().for_each(|value| self.class_value(target, value));
        self.w.leave(outer);
        self.keep_fields(target.text(), Some(scope));
        class
    }

    /// Fills the class that the walk is in from what its variable is first given.
    fn class_value(&mut self, target: Node, value: Node<'t>) {
        let callee = value.field("name");
        let mut arguments = value.field("arguments").into_iter().flat_map(Node::children);
        let base = match (value.kind(), callee.map(|callee| callee.field("method").unwrap_or(callee).text())) {
            ("table_constructor", _) => return self.fields(value),
            ("binary_expression", _) if value.first().is_some_and(|same| same.text() == target.text()) => {
                return value.last().into_iter().for_each(|value| self.class_value(target, value));
            }
            (_, Some("setmetatable")) => {
                arguments.next().into_iter().for_each(|table| self.class_value(target, table));
                let Some(metatable) = arguments.next() else { return };
                let metatable = self.expression(metatable);
                self.index_of(metatable)
            }
            (_, Some(method))
                if SUBCLASSING.contains(&method)
                    && let Some(parent) = callee.and_then(|callee| callee.field("table")) =>
            {
                self.expression(value);
                self.quietly(parent)
            }
            // `class(Base)` and `class("Name", Base)`.
            (_, Some("class" | "Class"))
                if let Some(parent) =
                    arguments.find(|one| one.kind().ends_with("identifier") || one.is("dot_index_expression")) =>
            {
                self.expression(value);
                self.quietly(parent)
            }
            _ => self.expression(value),
        };
        self.inherit(base, value);
    }

    fn inherit(&mut self, index: ExprId, at: Node) {
        let prototype = self.w.operator(PROTOTYPE, &[index]);
        let base = self.w.type_of(prototype);
        self.w.base(base, BaseKind::Inherits, at);
    }

    /// A class is its own `__index` by convention, whether or not this file says so.
    fn index_of(&mut self, metatable: ExprId) -> ExprId {
        let index = self.w.member(metatable, Name::of("__index"), Space::ANY);
        self.w.fallback(index, metatable)
    }

    /// `setmetatable(table, metatable)`, whose arguments are evaluated already.
    pub fn set_metatable(&mut self, written: Node, table: ExprId, metatable: ExprId) -> ExprId {
        let index = self.index_of(metatable);
        if let Some(class) = self.fields_of(written.text()).filter(|_| self.owners.contains_key(written.text())) {
            let outer = self.w.save();
            self.w.set_this_scope(Some(class));
            self.inherit(index, written);
            self.w.leave(outer);
            return table;
        }
        let prototype = self.w.operator(PROTOTYPE, &[index]);
        let is_empty = written.is("table_constructor") && written.first().is_none();
        let both = if is_empty { prototype } else { self.w.intersection(&[prototype, table]) };
        self.w.assign(Name::of(written.text()), both);
        both
    }

    pub fn object(&mut self, table: Node<'t>) -> ExprId {
        let outer = self.w.enter_object();
        let scope = self.w.scope();
        self.fields(table);
        self.w.leave(outer);
        self.w.add(Expr::Object(scope))
    }

    /// Binds a table constructor's fields in the current scope. Functions are symbols where the table
    /// has a name, or is what the chunk returns.
    fn fields(&mut self, table: Node<'t>) {
        let scope = self.w.scope();
        let is_named = self.w.scope_kind(scope) != ScopeKind::Module || (!self.w.in_function() && !is_argument(table));
        for field in table.children() {
            let Some(value) = field.field("value") else { continue };
            match field.field("name").filter(|name| name.is("identifier") && !field.has("[")) {
                Some(name) if is_named && value.is("function_definition") => {
                    let function = self.named_function(name, field, value, Some(scope));
                    self.bind_field(scope, name.text(), function, Bind::DEFINITION);
                }
                Some(name) => {
                    let outer = self.w.save();
                    self.w.qualify(name.text());
                    let held = self.expression(value);
                    self.w.leave(outer);
                    self.bind_field(scope, name.text(), held, Self::aliasing(value));
                }
                None => {
                    field.field("name").into_iter().for_each(|key| _ = self.expression(key));
                    let item = self.expression(value);
                    if value.is("function_call") || value.is("identifier") {
                        self.w.bind(ITEM, item, Space::ANY, Bind::EXPORT_ONLY);
                    }
                }
            }
        }
    }
}

fn is_argument(table: Node) -> bool {
    let mut holders = std::iter::successors(table.parent(), |node| node.parent());
    holders.find(|node| !matches!(node.kind(), "field" | "table_constructor")).is_some_and(|node| node.is("arguments"))
}
