//! Scala 2 and 3.

mod calls;
mod expressions;
mod functions;
mod imports;
mod patterns;
mod templates;
mod types;

use kenning_index_format::NodeFlags;
use rustc_hash::FxHashSet;

use super::statements::{Statements, name_of, word};
use super::{FAMILY, SEMANTICS, is_test_path, rules::Jvm, shapes};
use crate::extract::{Grammar, Node, Walker};
use crate::facts::{Bind, ExprId, Name, ScopeKind, Space};
use crate::lang::Language;
use crate::resolve::Semantics;

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_scala::LANGUAGE.into());

pub static SCALA: Language = Language {
    name: "scala",
    family: FAMILY,
    extensions: &["scala", "sc", "sbt"],
    file_names: &[],
    interpreters: &["scala", "scala-cli", "amm"],
    is_project_file: |_, _| false,
    is_test_path,
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: file,
    semantics: Semantics { tuple_class: Name::fixed("Product"), ..SEMANTICS },
    library: include_str!("library.stub"),
    rules: |_| Box::new(Jvm),
};

/// Values, objects and methods share their names.
const TERM: Space = Space::VALUE.union(Space::FUNCTION);

struct Walk<'w, 't> {
    w: &'w mut Walker,
    /// The instance of the class around the walk, with its self type.
    this: ExprId,
    /// The methods of the `extension` around the walk, which call each other on its parameter.
    siblings: Option<(ExprId, FxHashSet<Name>)>,
    /// The names of the file's objects, each with where the body that holds it starts.
    objects: FxHashSet<(usize, &'t str)>,
}

fn file(w: &mut Walker, root: Node) {
    let objects = root.descendants().filter(|node| node.is("object_definition")).filter_map(place_of).collect();
    Walk { w, this: ExprId::UNKNOWN, siblings: None, objects }.package_body(root);
}

fn place_of(definition: Node<'_>) -> Option<(usize, &str)> {
    Some((definition.parent()?.range().start, word(definition.field("name")?)))
}

impl<'t> Walk<'_, 't> {
    fn package_body(&mut self, body: Node<'t>) {
        for node in body.children() {
            match node.kind() {
                "package_clause" | "package_object" => self.package(node),
                "import_declaration" => self.import(node),
                _ => {
                    // Imports open blocks, and a definition after them is the package's again.
                    if !self.is_top_level() {
                        let _ = self.w.enter_namespace([]);
                    }
                    self.expression(node);
                }
            }
        }
    }

    /// A clause with no body lasts to the end of the file.
    fn package(&mut self, node: Node<'t>) {
        let path = node.field("name").into_iter().flat_map(Node::descendants).filter(|part| part.is("identifier"));
        let outer = self.w.enter_namespace(path.map(word));
        for (base, _) in self.bases(node.field("extend")) {
            let inherited = self.w.instance(base);
            self.w.wildcard(inherited, Bind::empty(), Vec::new());
        }
        node.field("body").into_iter().for_each(|body| self.package_body(body));
        if node.field("body").is_some() || node.is("package_object") {
            self.w.leave(outer);
        }
    }

    fn is_top_level(&self) -> bool {
        matches!(self.w.scope_kind(self.w.scope()), ScopeKind::Namespace(_))
    }

    fn is_in_class(&self) -> bool {
        matches!(self.w.scope_kind(self.w.scope()), ScopeKind::Class { .. })
    }

    fn flags_of(&self, definition: Node, name: &str) -> NodeFlags {
        let annotations = || {
            definition
                .children()
                .filter(|part| part.is("annotation"))
                .filter_map(Node::first)
                .map(|ty| word(types::last_name(ty)))
        };
        let mut flags = shapes::flags_of(name, annotations());
        let is_member = self.is_top_level() || self.is_in_class() || definition.field_name() == "body";
        flags.set(NodeFlags::EXPORTED, is_member && !has_modifier(definition, "private"));
        flags.set(NodeFlags::ENTRY, name == "main" || annotations().any(|annotation| annotation == "main"));
        let is_hook =
            matches!(name, "unapply" | "unapplySeq" | "update" | "withFilter" | "flatMap" | "foreach" | "map");
        if is_hook || name.starts_with("unary_") || name.ends_with("_=") || has_modifier(definition, "implicit") {
            flags |= NodeFlags::IMPLICIT;
        }
        flags
    }
}

fn has_modifier(definition: Node, wanted: &str) -> bool {
    let mut modifiers = definition.child("modifiers").into_iter().flat_map(Node::parts);
    modifiers.any(|modifier| modifier.text().starts_with(wanted))
}

/// The grammar also gives a field's name to the tokens between its nodes.
fn named<'t>(node: Node<'t>, field: &'static str) -> impl Iterator<Item = Node<'t>> {
    node.children().filter(move |child| child.field_name() == field)
}
