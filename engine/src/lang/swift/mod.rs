//! Swift.

mod declarations;
mod expressions;
mod functions;
mod rules;
mod statements;
mod types;

use super::Language;
use crate::extract::{Grammar, Node};
use crate::facts::Name;
use crate::resolve::{Semantics, folder_of};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_swift::LANGUAGE.into());

pub static SWIFT: Language = Language {
    name: "swift",
    family: Name::fixed("swift"),
    extensions: &["swift"],
    file_names: &[],
    interpreters: &["swift"],
    is_project_file: |_, name| name == rules::MANIFEST,
    is_test_path: |path| {
        folder_of(path).split('/').any(|folder| folder.ends_with("Tests")) || path.ends_with("Tests.swift")
    },
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: declarations::file,
    semantics: Semantics { has_extensions: true, inherits_constructors: true, ..Semantics::STATIC },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::Swift::new(project_files)),
};

/// Joined to a module's name, bound in the global namespace by an `@_exported import` of it.
const REEXPORTED: Name = Name::fixed("<re-exported>");
/// Joined to the name of an enum's case, bound to a tuple of its associated values.
const PAYLOAD: Name = Name::fixed("<payload>");
const SUBSCRIPT: &str = "subscript";

/// Codes of [`crate::facts::Expr::Operator`].
mod operator {
    /// Operand: a member that was not found, and may be in an extension of some library's type.
    pub const LIBRARY_EXTENSION: u8 = 0;
    /// Operands: an operator as a member of a type, and its own operands.
    pub const USER_DEFINED: u8 = 1;
}

/// An identifier, less the backticks that let it be a keyword.
fn name_of(identifier: Node) -> Name {
    Name::of(identifier.text().trim_matches('`'))
}

/// The name of a tuple's item.
fn item_name(index: usize) -> Name {
    Name::of(&index.to_string())
}

/// Modifiers and attributes: the grammar has some of them in a list and some bare.
fn modifiers(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let bare = node.parts().take_while(|part| part.field_name().is_empty() && !part.is("modifiers"));
    node.child("modifiers").into_iter().flat_map(Node::parts).chain(bare)
}

fn has_modifier(node: Node, words: &[&str]) -> bool {
    modifiers(node).any(|modifier| words.contains(&modifier.text()))
}

/// The children that can be expressions: the grammar has `nil` as a token.
fn operands(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.parts().filter(|part| part.is_named() || part.is("nil"))
}

/// The first operand after a token.
fn after<'t>(node: Node<'t>, token: &str) -> Option<Node<'t>> {
    node.parts().skip_while(|part| !part.is(token)).find(|part| part.is_named() && !part.kind().ends_with("modifiers"))
}
