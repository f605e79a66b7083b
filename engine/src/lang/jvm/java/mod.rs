//! Java.

mod declarations;
mod expressions;
mod methods;
mod statements;
mod types;

use kenning_index_format::NodeFlags;

use super::{CLASS, FAMILY, SEMANTICS, is_test_path, rules::Jvm, shapes};
use crate::extract::{Grammar, ImportRow, Node, Walker};
use crate::facts::{Name, Space};
use crate::lang::Language;
use crate::resolve::Semantics;

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_java::LANGUAGE.into());

pub static JAVA: Language = Language {
    name: "java",
    family: FAMILY,
    extensions: &["java"],
    file_names: &[],
    interpreters: &["java", "jbang"],
    is_project_file: |_, _| false,
    is_test_path,
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: file,
    semantics: Semantics { weighs_lambda_results: true, ..SEMANTICS },
    library: include_str!("library.stub"),
    rules: |_| Box::new(Jvm),
};

fn file(w: &mut Walker, root: Node) {
    let package = root.child("package_declaration").and_then(Node::last);
    let _ = w.enter_namespace(package.into_iter().flat_map(segments));
    for node in root.children() {
        match node.kind() {
            "import_declaration" => import(w, node),
            "package_declaration" => {}
            "module_declaration" => services(w, node),
            _ => statements::statement(w, node),
        }
    }
}

fn segments(name: Node<'_>) -> impl Iterator<Item = &str> {
    name.descendants().filter(|part| part.is("identifier")).map(Node::text)
}

fn import(w: &mut Walker, node: Node) {
    let Some(path) = node.first() else { return };
    let mut path: Vec<&str> = segments(path).collect();
    let name = if node.has("asterisk") { "*" } else { path.pop().unwrap_or_default() };
    let space = if node.has("static") { CLASS | Space::FUNCTION } else { CLASS };
    let (module, item) = shapes::import(w, &path, name, Name::of(name), space);
    w.import(ImportRow { module: &path.join("."), name, alias: "", at: node, type_only: false }, module, item);
}

/// A module's `uses` and `provides` are all that refers to many a service.
fn services(w: &mut Walker, module: Node) {
    let directives = module.field("body").into_iter().flat_map(Node::children);
    for directive in directives.filter(|one| one.is("uses_module_directive") || one.is("provides_module_directive")) {
        directive.children().for_each(|class| _ = types::ty(w, class));
    }
}

fn has_modifier(declaration: Node, modifier: &str) -> bool {
    declaration.child("modifiers").is_some_and(|modifiers| modifiers.has(modifier))
}

fn annotations(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.child("modifiers").into_iter().flat_map(Node::children)
}

fn annotation_names(declaration: Node<'_>) -> impl Iterator<Item = &str> {
    annotations(declaration).filter_map(|annotation| Some(types::last_name(annotation.field("name")?).text()))
}

fn is_in_interface(declaration: Node) -> bool {
    declaration.parent().is_some_and(|body| body.is("interface_body") || body.is("annotation_type_body"))
}

fn flags_of(declaration: Node, name: Node) -> NodeFlags {
    let mut flags = shapes::flags_of(name.text(), annotation_names(declaration));
    let is_public = has_modifier(declaration, "public")
        || has_modifier(declaration, "protected")
        || (is_in_interface(declaration) && !has_modifier(declaration, "private"));
    flags.set(NodeFlags::EXPORTED, is_public);
    flags
}
