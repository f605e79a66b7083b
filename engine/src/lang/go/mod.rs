//! Go.
//!
//! A package is the namespace of its name, of which the rules show a file only its own folder's share.
//! Pointers are erased, and an embedded type is a base.

mod declarations;
mod expressions;
mod modules;
mod platforms;
mod rules;
mod satisfaction;
mod statements;
mod types;

use super::{Language, is_under};
use crate::extract::Grammar;
use crate::facts::Name;
use crate::resolve::{Linearization, Overloading, Semantics};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_go::LANGUAGE.into());

pub static GO: Language = Language {
    name: "go",
    family: Name::fixed("go"),
    extensions: &["go"],
    file_names: &[],
    interpreters: &[],
    is_project_file: |_, name| matches!(name, "go.mod" | "go.work"),
    is_test_path: |path| is_test_file(path) || is_under(path, &["testdata"]),
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: declarations::file,
    semantics: Semantics {
        members_in_scope: false,
        has_extensions: true,
        linearization: Linearization::BreadthFirst,
        overloading: Overloading::None,
        ..Semantics::STATIC
    },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::Go::new(project_files)),
};

/// Bound in a file's root scope to its package.
const PACKAGE: Name = Name::fixed("<package>");
/// The member of `type A B` that holds a `B`, and of a constraint that holds one of its types.
const UNDERLYING: Name = Name::fixed("<underlying>");
/// The members of the stubs' containers that a `range` clause gives.
const KEY: Name = Name::fixed("_key");
const ITEM: Name = Name::fixed("_item");

/// Codes of [`crate::facts::Expr::Operator`].
mod operator {
    /// Operands: what is indexed, the result if it is generic, and the result if it is a container.
    pub const INDEX: u8 = 0;
    /// Operand: what a loop ranges over. Gives the tuple of the loop's variables.
    pub const RANGE: u8 = 1;
    /// Operand: a generic type. Gives the tuple of its type parameters.
    pub const GENERICS: u8 = 2;
    /// Operands: the value of a composite literal and a name among its keys, which counts unless it is a field's.
    pub const KEY: u8 = 3;
}

fn is_test_file(path: &str) -> bool {
    path.ends_with("_test.go")
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
