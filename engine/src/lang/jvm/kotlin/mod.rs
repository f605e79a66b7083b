//! Kotlin.

mod calls;
mod classes;
mod control;
mod expressions;
mod functions;
mod prepare;
mod properties;
mod types;

use kenning_index_format::NodeFlags;
use rustc_hash::FxHashMap;

use super::statements::{Statements, name_of, word};
use super::{FAMILY, SEMANTICS, is_test_path, rules::Jvm, shapes};
use crate::extract::{Grammar, ImportRow, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space};
use crate::lang::Language;

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_kotlin_ng::LANGUAGE.into());

pub static KOTLIN: Language = Language {
    name: "kotlin",
    family: FAMILY,
    extensions: &["kt", "kts"],
    file_names: &[],
    interpreters: &["kotlin", "kscript"],
    is_project_file: |_, _| false,
    is_test_path,
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: prepare::prepare,
    extract: file,
    semantics: SEMANTICS,
    library: include_str!("library.stub"),
    rules: |_| Box::new(Jvm),
};

/// Joined to a name, bound to the extension properties of that name.
const PROPERTY: Name = Name::fixed("<property>");

/// An object whose members need no qualifier: `this` of a class, an extension or a lambda.
#[derive(Clone, Copy)]
struct Receiver<'t> {
    /// What `this@label` calls it.
    label: &'t str,
    value: ExprId,
}

struct Walk<'w, 't> {
    w: &'w mut Walker,
    package: ScopeId,
    /// Outermost first.
    receivers: Vec<Receiver<'t>>,
    /// A value of the type that the named function around the walk returns.
    result: ExprId,
    /// By the end of an `is` test in the source: what it makes of its subject when it passes.
    tests: FxHashMap<usize, ExprId>,
}

fn file(w: &mut Walker, root: Node) {
    let package = root.child("package_header").and_then(Node::first);
    let _ = w.enter_namespace(package.into_iter().flat_map(Node::children).map(word));
    let package = w.scope();
    root.children().filter(|child| child.is("file_annotation")).for_each(|annotation| name_for_java(w, annotation));
    Walk { w, package, receivers: Vec::new(), result: ExprId::UNKNOWN, tests: FxHashMap::default() }.statements(root);
}

/// `@file:JvmName("Tools")` names the class in which Java finds the file's functions.
fn name_for_java(w: &mut Walker, annotation: Node) {
    if let Some(name) = annotation.text().strip_prefix("@file:JvmName(").and_then(|rest| rest.split('"').nth(1)) {
        let package = w.add(Expr::Namespace(w.namespace()));
        w.bind(Name::of(name), package, super::CLASS, Bind::DEFINITION);
    }
}

impl<'t> Walk<'_, 't> {
    fn import(&mut self, node: Node<'t>) {
        let Some(path) = node.child("qualified_identifier") else { return };
        let mut path: Vec<&str> = path.children().map(word).collect();
        let name = if node.has("*") { "*" } else { path.pop().unwrap_or_default() };
        let alias = node.child("identifier").map_or("", word);
        let (holder, bound) = (path.join("."), Name::of(if alias.is_empty() { name } else { alias }));
        let (module, mut item) = shapes::import(self.w, &path, name, bound, Space::ANY);
        if name.starts_with(char::is_lowercase) {
            let property = self.w.member(module, PROPERTY.join(Name::of(name)), Space::EXTENSION);
            self.w.bind(PROPERTY.join(bound), property, Space::EXTENSION, shapes::IMPORT);
            item = self.w.fallback(item, property);
        }
        self.w.import(ImportRow { module: &holder, name, alias, at: node, type_only: false }, module, item);
    }

    fn is_in_class(&self) -> bool {
        matches!(self.w.scope_kind(self.w.scope()), ScopeKind::Class { .. })
    }

    fn is_top_level(&self) -> bool {
        self.w.scope() == self.package
    }

    /// What a declaration's modifiers make of its binding.
    fn visibility(&self, declaration: Node) -> Bind {
        match has_modifier(declaration, "private") {
            true if self.is_top_level() => Bind::UNEXPORTED,
            true => Bind::FINAL,
            false => Bind::empty(),
        }
    }

    fn flags_of(&self, declaration: Node, name: &str) -> NodeFlags {
        let annotations = modifiers(declaration).filter(|modifier| modifier.is("annotation"));
        let mut flags = shapes::flags_of(name, annotations.filter_map(Node::last).map(|ty| word(types::last_name(ty))));
        let is_hidden = has_modifier(declaration, "private") || has_modifier(declaration, "internal");
        flags.set(NodeFlags::EXPORTED, !is_hidden && (self.is_top_level() || self.is_in_class()));
        if has_modifier(declaration, "operator") || has_modifier(declaration, "actual") {
            flags |= NodeFlags::IMPLICIT;
        }
        flags
    }
}

fn modifiers(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.child("modifiers").into_iter().flat_map(Node::children)
}

fn has_modifier(declaration: Node, wanted: &str) -> bool {
    modifiers(declaration).any(|modifier| modifier.text() == wanted)
}

/// The first named child after a token.
fn after<'t>(node: Node<'t>, token: &str) -> Option<Node<'t>> {
    node.parts().skip_while(|part| !part.is(token)).find(|part| part.is_named())
}
