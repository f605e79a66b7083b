//! Dart.

mod declarations;
mod expressions;
mod functions;
mod libraries;
mod patterns;
mod rules;
mod statements;
mod types;

use super::{Language, is_under};
use crate::extract::{Grammar, Node};
use crate::facts::Name;
use crate::resolve::{Overloading, Semantics};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_dart::LANGUAGE.into());

pub static DART: Language = Language {
    name: "dart",
    family: Name::fixed("dart"),
    extensions: &["dart"],
    file_names: &[],
    interpreters: &["dart"],
    is_project_file: |_, name| name == rules::PUBSPEC,
    is_test_path: |path| {
        path.ends_with("_test.dart") || (is_under(path, &["test", "integration_test"]) && !is_under(path, &["lib"]))
    },
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: statements::within,
    semantics: Semantics {
        // A library's names come between a class's own and those that it inherits, so the walk spells out the order.
        members_in_scope: false,
        has_extensions: true,
        extends_library_types: true,
        overloading: Overloading::None,
        root_class: Name::fixed("Object"),
        ..Semantics::STATIC
    },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::Dart::new(project_files)),
};

/// Joined to a member's name, bound around a class's body to the object that has the member.
const OWN: Name = Name::fixed("<own member>");
/// Joined to a name, bound in a class that has a constructor of that name.
const NAMED_CONSTRUCTOR: Name = Name::fixed("<named constructor>");
/// Bound in a library to each of its parts.
const PARTS: Name = Name::fixed("<parts>");
/// Bound in a part to its library, or to something unknown if it gives only the library's name.
const PART_OF: Name = Name::fixed("<part of>");
/// Bound in a file to each of its import prefixes.
const PREFIXES: Name = Name::fixed("<prefixes>");
/// Bound in a named extension's own class to the members that it adds.
const ADDED: Name = Name::fixed("<added>");
/// Bound in an extension to its name, and in a file to the name of each one that it defines.
const EXTENSIONS: Name = Name::fixed("<extensions>");

/// The name of a record's positional field.
fn item_name(index: usize) -> Name {
    Name::of(&format!("${}", index + 1))
}

/// The children that can be expressions: the grammar has `this` and `super` as tokens.
fn operands(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.parts().filter(|part| part.is_named() || part.is("this") || part.is("super"))
}

fn label_of(node: Node) -> Option<Name> {
    Some(Name::of(node.child("label")?.first()?.text()))
}
