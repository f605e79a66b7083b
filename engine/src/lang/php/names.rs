//! Namespaces, `use`, and names, of which only variables and constants have a case.

use rustc_hash::FxHashMap;

use super::{Walk, last_name};
use crate::extract::{ImportRow, Node};
use crate::facts::{Bind, ExprId, Name, ScopeId, Space};

/// What the names in one namespace declaration mean.
pub struct Names {
    pub scope: ScopeId,
    namespace: String,
    /// The full names that `use` gives aliases to, by the alias in lower case.
    aliases: FxHashMap<(Space, String), String>,
}

impl Names {
    pub fn new(scope: ScopeId, namespace: &str) -> Self {
        Self { scope, namespace: namespace.to_owned(), aliases: FxHashMap::default() }
    }

    /// The full name of something that is written here.
    fn full(&self, written: &str, space: Space) -> String {
        if let Some(full) = written.strip_prefix('\\') {
            return full.to_owned();
        }
        let (first, rest) = written.split_at(written.find('\\').unwrap_or(written.len()));
        let space = if rest.is_empty() { space } else { Space::TYPE };
        match self.aliases.get(&(space, first.to_ascii_lowercase())) {
            Some(full) => [full, rest].concat(),
            None if first.eq_ignore_ascii_case("namespace") => [&self.namespace, rest].concat(),
            None => format!("{}\\{written}", self.namespace),
        }
    }
}

/// The name in lower case, if it is not so already.
fn folded(name: &str) -> Option<Name> {
    name.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| Name::of(&name.to_ascii_lowercase()))
}

impl Walk<'_> {
    /// Binds a class, a function or a method as it is spelled, and in lower case for other spellings.
    pub fn bind_any_case(&mut self, scope: ScopeId, name: &str, value: ExprId, space: Space, flags: Bind) {
        for name in std::iter::once(Name::of(name)).chain(folded(name)) {
            self.w.bind_in(scope, name, value, space, flags);
        }
    }

    pub fn member_any_case(&mut self, object: ExprId, name: &str, space: Space) -> ExprId {
        let exact = self.w.member(object, Name::of(name), space);
        let Some(folded) = folded(name).filter(|_| space != Space::VALUE) else { return exact };
        let other = self.w.member(object, folded, space);
        self.w.fallback(exact, other)
    }

    fn namespace(&mut self, path: &str) -> ExprId {
        let specifier = format!("\\{}", path.trim_start_matches('\\').to_ascii_lowercase());
        *self.namespaces.entry(specifier).or_insert_with_key(|specifier| self.w.module(specifier))
    }

    fn by_full_name(&mut self, full: &str, space: Space) -> ExprId {
        let (path, name) = full.rsplit_once('\\').unwrap_or(("", full));
        let namespace = self.namespace(path);
        self.member_any_case(namespace, name, space)
    }

    pub fn class_named(&mut self, written: &str) -> ExprId {
        let is = |keyword: &str| written.eq_ignore_ascii_case(keyword);
        match self.class {
            Some(class) if is("self") => class.own,
            Some(class) if is("parent") => class.parent,
            _ if is("static") || is("self") || is("parent") => self.w.this_type(),
            _ => self.by_full_name(&self.names.full(written, Space::TYPE), Space::TYPE),
        }
    }

    /// A class used as a type or for one of its members.
    pub fn read_class(&mut self, name: Node) -> ExprId {
        let class = self.class_named(name.text());
        if matches!(name.text(), "self" | "parent") { class } else { self.w.reference(class, last_name(name)) }
    }

    /// A function or a constant, which is the global one if its namespace has none.
    pub fn global_named(&mut self, written: &str, space: Space) -> ExprId {
        let near = self.by_full_name(&self.names.full(written, space), space);
        let is_imported = self.names.aliases.contains_key(&(space, written.to_ascii_lowercase()));
        if is_imported || written.contains('\\') || self.names.namespace.is_empty() {
            return near;
        }
        let global = self.by_full_name(written, space);
        self.w.fallback(near, global)
    }

    pub fn import(&mut self, node: Node) {
        let prefix = node.child("namespace_name").map_or("", Node::text);
        let clauses = node.field("body").unwrap_or(node).children().filter(|child| child.is("namespace_use_clause"));
        // Without braces, the parser gives the keyword of the whole list to its first clause.
        let shared = node.field("type").or_else(|| node.child("namespace_use_clause")?.field("type"));
        for clause in clauses {
            let Some(target) = clause.first() else { continue };
            let space = match clause.field("type").or(shared).map(Node::kind) {
                Some("function") => Space::FUNCTION,
                Some("const") => Space::VALUE,
                _ => Space::TYPE,
            };
            let full = format!("{prefix}\\{}", target.text().trim_start_matches('\\'));
            let (module, name) = full.rsplit_once('\\').unwrap_or_default();
            let (module, alias) = (module.trim_start_matches('\\'), clause.field("alias").map_or("", Node::text));
            let (namespace, item) = (self.namespace(module), self.by_full_name(&full, space));
            self.w.import(ImportRow { module, name, alias, at: clause, type_only: false }, namespace, item);
            let local = if alias.is_empty() { name } else { alias }.to_ascii_lowercase();
            self.names.aliases.insert((space, local), full.clone());
        }
    }
}
