//! C#.

mod declarations;
mod directives;
mod expressions;
mod members;
mod patterns;
mod projects;
mod rules;
mod statements;
mod types;

use super::Language;
use crate::extract::{Grammar, Node};
use crate::facts::Name;
use crate::resolve::{Semantics, folder_of};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_c_sharp::LANGUAGE.into());

pub static CSHARP: Language = Language {
    name: "csharp",
    family: Name::fixed("csharp"),
    extensions: &["cs", "csx"],
    file_names: &[],
    interpreters: &["dotnet", "dotnet-script"],
    is_project_file: |_, name| name.ends_with(".csproj") || name == projects::SHARED_PROPERTIES,
    is_test_path,
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: directives::blank,
    extract: declarations::unit,
    semantics: Semantics {
        has_extensions: true,
        nearer_overloads_hide: true,
        weighs_lambda_results: true,
        root_class: Name::fixed("Object"),
        ..Semantics::STATIC
    },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::CSharp::new(project_files)),
};

/// The namespace of the stubs, which every file searches last.
const LIBRARY: &str = "__Library";
/// Bound in the global namespace to an object that holds a file's `global using`s.
const GLOBAL_USINGS: Name = Name::fixed("<global usings>");
/// Bound in a struct or an enum.
const VALUE_TYPE: Name = Name::fixed("<value type>");
/// Bound in a type to its implicit conversion operators.
const CONVERSION: Name = Name::fixed("<conversion>");
const INDEXER: &str = "this[]";

/// Codes of [`crate::facts::Expr::Operator`].
mod operator {
    /// Operand: the type before a `?`.
    pub const NULLABLE: u8 = 0;
    /// Operand: a value that is known not to be null.
    pub const NOT_NULL: u8 = 1;
    /// Operands: the two sides of `+`, `*` and the like.
    pub const ARITHMETIC: u8 = 2;
    /// Operands: an attribute's name with its suffix, and as it is written.
    pub const ATTRIBUTE: u8 = 3;
    /// Operands: the name of an operator's method, and the operator's own.
    pub const USER_DEFINED: u8 = 4;
}

/// Test projects are called `Shop.Tests` or `Shop.UnitTests`, or lie under `test`.
fn is_test_path(path: &str) -> bool {
    let is_test = |word: &str| matches!(word, "test" | "tests" | "Test" | "Specs") || word.ends_with("Tests");
    folder_of(path).split(['/', '.']).any(is_test) || path.ends_with("Tests.cs")
}

/// `Box` and `Box<T>` are different types, so a generic type's name includes its arity.
fn type_name(text: &str, arity: usize) -> Name {
    let name = name_of(text);
    if arity == 0 { name } else { name.join(Name(arity as u64)) }
}

/// An identifier, less the `@` that lets it be a keyword.
fn name_of(text: &str) -> Name {
    Name::of(text.trim_start_matches('@'))
}

/// The name of a tuple's item.
fn item_name(index: usize) -> Name {
    Name::of(&format!("Item{}", index + 1))
}

/// The children that can be expressions: the grammar has `this` and `base` as tokens.
fn operands(node: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    node.parts().filter(|part| part.is_named() || part.is("this") || part.is("base"))
}

fn has_modifier(node: Node, word: &str) -> bool {
    node.children().any(|child| child.is("modifier") && child.text() == word)
}

/// The expression after the `=` of a declarator or a parameter.
fn initializer(node: Node<'_>) -> Option<Node<'_>> {
    node.has("=").then(|| operands(node).last()).flatten()
}

/// The last identifier of `name`, `a.name` or `name<T>`.
fn last_name(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "generic_name" => node.first().unwrap_or(node),
        _ => node.field("name").map_or(node, last_name),
    }
}
