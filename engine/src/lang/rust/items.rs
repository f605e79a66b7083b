//! Rust's files, modules, imports and constants.

use kenning_index_format::{NodeFlags, NodeKind};

use super::attributes::{Item, requires_test};
use super::modules::module_stem;
use super::{DECLARED_MODULE, RENAMED, VALUES, Walk, last_name, last_word, name_of, operator, spelled};
use crate::extract::{ImportRow, Node};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// The part of a `use` path that the names of a group share.
#[derive(Clone, Copy)]
struct Prefix<'a> {
    text: &'a str,
    value: Option<ExprId>,
    reach: Bind,
}

fn joined(prefix: &str, rest: &str) -> String {
    [prefix, rest].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join("::")
}

impl Walk<'_> {
    pub(super) fn file(mut self, root: Node) {
        let header = root.parts().take_while(|part| part.is_comment() || part.is("inner_attribute_item"));
        let lines =
            header.clone().filter_map(|part| part.text().strip_prefix("//!").or(part.text().strip_prefix("/*!")));
        self.w.document_file(&lines.map(|line| line.trim_end_matches("*/")).collect::<Vec<_>>().join(" "));
        let conditions = header.filter_map(Node::first).filter(|&attribute| last_word(attribute) == "cfg");
        if conditions.filter_map(|attribute| attribute.field("arguments")).any(requires_test) {
            self.w.flag_file(NodeFlags::TEST);
            self.flagging(NodeFlags::TEST, |walk| walk.items(root));
        } else {
            self.items(root);
        }
        self.bind_conditional();
    }

    /// The items and statements among a node's children. Returns the value of the last.
    pub(super) fn items(&mut self, parent: Node) -> ExprId {
        Item::each_in(parent).fold(ExprId::NOTHING, |_, item| self.item(item))
    }

    pub(super) fn item(&mut self, item: Item) -> ExprId {
        self.configured(item, |walk| walk.bare_item(item))
    }

    /// Walks an item under what its attributes say.
    pub(super) fn configured(&mut self, item: Item, walk: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        if item.start == item.node {
            return walk(self);
        }
        self.mention_attributes(item);
        let outer = self.condition;
        self.condition = item.predicate().map(|predicate| self.condition_of(predicate)).or(outer);
        let value = self.flagging(item.inherited_flags(), walk);
        self.condition = outer;
        value
    }

    /// Flags every symbol that the walk defines.
    pub(super) fn flagging<T>(&mut self, flags: NodeFlags, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.w.symbols().next_back();
        let result = walk(self);
        for symbol in self.w.symbols().rev().take_while(|&symbol| Some(symbol) != before && !flags.is_empty()) {
            self.w.shown(symbol).flags |= flags;
        }
        result
    }

    fn bare_item(&mut self, item: Item) -> ExprId {
        let node = item.node;
        match node.kind() {
            "let_declaration" => self.declare(node),
            "expression_statement" => {
                let value = self.optional(node.first());
                return if node.has(";") { ExprId::NOTHING } else { value };
            }
            "function_item" | "function_signature_item" => self.free_function(item),
            "struct_item" | "union_item" | "enum_item" => self.data_type(item),
            "trait_item" => self.declare_trait(item),
            "impl_item" => self.implement(node),
            "type_item" => self.alias(item),
            "const_item" | "static_item" => self.constant(item, NodeFlags::empty()),
            "mod_item" => self.declare_module(item),
            "use_declaration" => {
                let prefix = Prefix { text: "", value: None, reach: item.reach() };
                node.field("argument").into_iter().for_each(|tree| self.import(tree, prefix));
            }
            "extern_crate_declaration" => self.extern_crate(item),
            "macro_definition" => self.define_macro(item),
            "foreign_mod_item" | "declaration_list" | "ERROR" => _ = self.items(node),
            "inner_attribute_item" | "label" | "empty_statement" => {}
            _ => return self.expression(node),
        }
        ExprId::NOTHING
    }

    pub(super) fn constant(&mut self, item: Item, flags: NodeFlags) {
        let Some(name) = item.node.field("name").filter(|name| name.text() != "_") else {
            self.optional(item.node.field("value"));
            return;
        };
        let symbol = self.define(item, NodeKind::Constant, name, flags);
        let outer = self.w.enter_initializer(symbol);
        let declared = self.instance(item.node.field("type"));
        self.w.hold(symbol, declared);
        item.node.field("value").into_iter().for_each(|value| _ = self.expecting(value, declared));
        self.w.leave(outer);
        let constant = self.w.add(Expr::Symbol(symbol));
        let side = if self.w.this_scope() == Some(self.w.scope()) { Bind::STATIC_ONLY } else { item.reach() };
        self.bind_item(name_of(name), constant, VALUES, side);
    }

    fn alias(&mut self, item: Item) {
        let Some(name) = item.node.field("name") else { return };
        let symbol = self.define(item, NodeKind::Class, name, NodeFlags::empty());
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.generics(item.node);
        self.w.set_generics(symbol, &generics);
        let ty = self.optional_type(item.node.field("type"));
        self.w.hold(symbol, ty);
        self.w.leave(outer);
        if let Some(aliased) = item.node.field("type").and_then(last_name).map(name_of) {
            self.aliases.insert(name_of(name), aliased);
            if item.node.has("visibility_modifier") {
                self.w.publish_alias(symbol, aliased);
            }
        }
        let alias = self.w.add(Expr::Symbol(symbol));
        self.bind_item(name_of(name), alias, Space::TYPE, item.reach());
    }

    fn declare_module(&mut self, item: Item) {
        let Some(name) = item.node.field("name") else { return };
        let module = match item.node.field("body") {
            Some(body) => self.inline_module(spelled(name), item.path(), body),
            None => self.file_module(item, name),
        };
        self.bind_item(name_of(name), module, Space::TYPE, item.reach());
    }

    fn inline_module(&mut self, name: &str, path: Option<&str>, body: Node) -> ExprId {
        let outer = self.w.enter_object();
        self.w.qualify(name);
        let around = (self.module, self.folder.len(), self.condition.take());
        self.module = self.w.scope();
        self.folder.extend([path.unwrap_or(name), "/"]);
        // The names of the module around are not in scope, so they must not hide the prelude's.
        let prelude = self.w.operator(operator::PRELUDE, &[]);
        self.w.wildcard(prelude, Bind::UNEXPORTED, Vec::new());
        self.items(body);
        let module = self.w.add(Expr::Object(self.module));
        self.folder.truncate(around.1);
        (self.module, self.condition) = (around.0, around.2);
        self.w.leave(outer);
        module
    }

    /// The specifier is a path from the folder of this module's children, with `.rs` only if `#[path]` gave it.
    fn file_module(&mut self, item: Item, name: Node) -> ExprId {
        let specifier = format!("{}{}", self.folder, item.path().unwrap_or(spelled(name)));
        let module = self.w.module(&specifier);
        // Declaring a module is no reason to call it and its parent a cycle.
        let row = ImportRow { module: spelled(name), name: "", alias: "", at: name, type_only: true };
        self.w.import(row, module, ExprId::NOTHING);
        let parent = self.w.add(Expr::Object(self.module));
        let [is_test, is_optional] = [item.is_test_only(), self.condition.is_some() || self.macro_depth > 0]
            .map(|holds| if holds { ExprId::EXTERNAL } else { ExprId::NOTHING });
        let declaration = self.w.tuple(&[module, parent, is_test, is_optional]);
        self.publish(DECLARED_MODULE.join(Name::of(module_stem(&specifier))), declaration);
        module
    }

    /// Binds a name that any file can find without a path to this one.
    pub(super) fn publish(&mut self, name: Name, value: ExprId) {
        let outer = self.w.enter_namespace([]);
        self.w.bind(name, value, Space::ANY, Bind::DEFINITION);
        self.w.leave(outer);
    }

    fn extern_crate(&mut self, item: Item) {
        let Some(name) = item.node.field("name") else { return };
        let root = if name.text() == "self" { self.w.operator(operator::CRATE, &[]) } else { self.other_crate(name) };
        let alias = item.node.field("alias");
        let row = ImportRow {
            module: name.text(),
            name: "",
            alias: alias.map_or("", Node::text),
            at: name,
            type_only: false,
        };
        self.w.import(row, root, ExprId::NOTHING);
        self.bind_item(name_of(alias.unwrap_or(name)), root, Space::TYPE, item.reach());
    }

    fn import(&mut self, tree: Node, prefix: Prefix) {
        match tree.kind() {
            "use_list" => tree.children().for_each(|one| self.import(one, prefix)),
            "scoped_use_list" | "use_wildcard" => {
                let path = tree.first().filter(|path| !path.is("use_list"));
                let text = joined(prefix.text, path.map_or("", Node::text));
                let inner = Prefix { text: &text, value: self.imported(path, prefix.value), ..prefix };
                match tree.field("list") {
                    Some(list) => self.import(list, inner),
                    None => self.import_all(tree, inner),
                }
            }
            "use_as_clause" => {
                tree.first().into_iter().for_each(|path| self.import_one(path, tree.field("alias"), prefix))
            }
            _ => self.import_one(tree, None, prefix),
        }
    }

    /// The module or enum that a path leads to from `start`.
    fn imported(&mut self, path: Option<Node>, start: Option<ExprId>) -> Option<ExprId> {
        let Some(path) = path else { return start };
        let name = last_name(path)?;
        Some(match self.imported(path.field("path"), start) {
            Some(owner) => self.step(owner, name, Space::TYPE),
            None if path.has("::") => self.other_crate(name),
            None => self.path_start(name),
        })
    }

    fn import_all(&mut self, at: Node, prefix: Prefix) {
        let Some(module) = prefix.value else { return };
        self.w.import(
            ImportRow { module: prefix.text, name: "*", alias: "", at, type_only: false },
            module,
            ExprId::NOTHING,
        );
        // A glob that is passed on stays out of this, or two modules could search each other for ever.
        let may_be_ancestor = matches!(prefix.text.split("::").next(), Some("super" | "crate"));
        let source = match may_be_ancestor && prefix.reach == Bind::UNSTARRED {
            true => {
                let own = self.w.add(Expr::Object(self.module));
                self.w.operator(operator::FROM_WITHIN, &[module, own])
            }
            false => module,
        };
        self.bind_glob(source, prefix.reach);
    }

    fn import_one(&mut self, path: Node, alias: Option<Node>, prefix: Prefix) {
        let Some(last) = last_name(path) else { return };
        let owner = self.imported(path.field("path"), prefix.value);
        let text = joined(prefix.text, path.field("path").map_or("", Node::text));
        let row =
            ImportRow { module: &text, name: "", alias: alias.map_or("", Node::text), at: last, type_only: false };
        let (name, value, space) = match owner {
            Some(owner) if last.text() == "self" => {
                self.w.import(row, owner, ExprId::NOTHING);
                (text.rsplit("::").next().unwrap_or_default(), owner, Space::TYPE)
            }
            Some(owner) => {
                let item = self.step(owner, last, Space::ANY);
                self.w.import(ImportRow { name: spelled(last), ..row }, owner, item);
                (spelled(last), item, Space::ANY)
            }
            None => {
                let module = self.imported(Some(path), None).unwrap_or(ExprId::UNKNOWN);
                self.w.import(ImportRow { module: last.text(), ..row }, module, ExprId::NOTHING);
                (spelled(last), module, Space::TYPE)
            }
        };
        if let Some(alias) = alias {
            self.aliases.insert(name_of(alias), Name::of(name));
            self.w.bind(RENAMED.join(Name::of(name)), value, Space::TYPE, Bind::DEFINITION | prefix.reach);
        }
        self.bind_item(alias.map_or(Name::of(name), name_of), value, space, prefix.reach);
    }
}
