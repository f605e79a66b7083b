//! PHP.

mod classes;
mod expressions;
mod functions;
mod names;
mod phpdoc;
mod rules;
mod statements;

use rustc_hash::FxHashMap;

use super::{Language, is_under};
use crate::extract::{Grammar, Node, Walker};
use crate::facts::{ExprId, Name, ScopeId, Space};
use crate::resolve::{Semantics, file_name};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_php::LANGUAGE_PHP.into());

pub static PHP: Language = Language {
    name: "php",
    family: Name::fixed("php"),
    extensions: &["php", "phtml"],
    file_names: &[],
    interpreters: &["php"],
    is_project_file: |_, name| name == "composer.json",
    is_test_path: |path| file_name(path).ends_with("Test.php") || is_under(path, &["test", "tests", "Tests"]),
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: statements::program,
    semantics: Semantics { tuple_class: Name::fixed(ARRAY), declares_mixins: true, ..Semantics::DYNAMIC },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::Php::new(project_files)),
};

/// A class's constants and cases, which hide neither its methods nor its properties.
const CLASS_CONSTANT: Space = Space::TYPE;
/// The stubs' class for arrays, and the property in which they declare what a collection holds.
const ARRAY: &str = "ArrayOf";
const ITEM: Name = Name::fixed("__item");

/// Bound in a class to the objects that its `@mixin` tags pass calls on to.
const MIXIN: Name = Name::fixed("<mixin>");

/// The state of the walk over one file.
struct Walk<'w> {
    w: &'w mut Walker,
    names: names::Names,
    /// By namespace, so that each is one specifier.
    namespaces: FxHashMap<String, ExprId>,
    variables: Variables,
    class: Option<Class>,
}

/// Where the variables of the current function are.
#[derive(Clone, Copy)]
struct Variables {
    scope: ScopeId,
    /// Joined to their names, so that a function does not see those of the code around it.
    owner: Name,
}

/// The class that the walk is in.
#[derive(Clone, Copy)]
struct Class {
    body: ScopeId,
    /// What `self` and `parent` are.
    own: ExprId,
    parent: ExprId,
    is_test: bool,
}

/// The last part of a name that may be qualified.
fn last_name(node: Node<'_>) -> Node<'_> {
    if matches!(node.kind(), "qualified_name" | "relative_name") { node.last().unwrap_or(node) } else { node }
}

fn is_name(node: Node) -> bool {
    matches!(node.kind(), "name" | "qualified_name" | "relative_name")
}

/// The text of a string with nothing interpolated.
fn string_text(node: Node<'_>) -> Option<&str> {
    let is_plain =
        matches!(node.kind(), "string" | "encapsed_string") && node.children().all(|part| part.first().is_none());
    is_plain.then(|| node.text().get(1..node.text().len() - 1)).flatten()
}
