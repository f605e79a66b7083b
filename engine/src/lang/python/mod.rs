//! Python.

mod annotations;
mod assignments;
mod definitions;
mod expressions;
mod imports;
mod narrowing;
mod rules;
mod statements;

use super::{Language, is_under};
use crate::extract::{Grammar, Node, Walker};
use crate::facts::{Bind, ExprId, Name, Space};
use crate::resolve::{Linearization, Semantics, file_name};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_python::LANGUAGE.into());

pub static PYTHON: Language = Language {
    name: "python",
    family: Name::fixed("python"),
    extensions: &["py", "pyi", "pyw"],
    file_names: &[],
    interpreters: &["python", "pypy", "uv"],
    is_project_file: |_, name| matches!(name, "pyproject.toml" | "setup.cfg" | "setup.py"),
    is_test_path,
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: statements::module,
    semantics: Semantics {
        runs_top_down: true,
        linearization: Linearization::C3,
        tuple_class: Name::fixed("tuple"),
        ..Semantics::DYNAMIC
    },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::Python::new(project_files)),
};

/// Bound in a module that has `__all__`; joined to a name, bound for each one that it lists.
const ALL: Name = Name::fixed("<__all__>");
/// The member of a `NamedTuple` that holds its fields as a tuple.
const FIELDS: Name = Name::fixed("<fields>");
/// The member of a class that holds it as an instance of its metaclass.
const METACLASS: Name = Name::fixed("<metaclass>");
/// Joined to a name, bound to what the pytest fixture of that name gives.
const FIXTURE: Name = Name::fixed("<fixture>");

/// Codes of [`crate::facts::Expr::Operator`].
mod operator {
    /// Operands: an object, the result if it is a type, and the result if it is not.
    pub const IF_TYPE: u8 = 0;
    /// Operand: the name of a fixture, sought in scope and then in each `conftest.py` above.
    pub const FIXTURE: u8 = 1;
    /// Operands: the class that `super` is given, and what a bare `super()` would be.
    pub const SUPER: u8 = 2;
    /// Operand: what a class attribute is given. If that is a descriptor, also what reading it gives.
    pub const ATTRIBUTE: u8 = 3;
    /// Operands: an object, the result if it is a `TypedDict`, and the result if it is not.
    pub const IF_RECORD: u8 = 4;
    /// Operands: what a type guard proves, if anything, and the value that it was asked about.
    pub const GUARDED: u8 = 5;
}

/// A folder called `test` inside a package is more often tools for testing than tests.
fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("test_")
        || name.ends_with("_test.py")
        || matches!(name, "tests.py" | "conftest.py")
        || path.starts_with("test/")
        || is_under(path, &["tests"])
}

/// Binds a name in the current scope. A function's locals are local throughout it.
fn bind(w: &mut Walker, name: &str, value: ExprId, flags: Bind) {
    w.bind(Name::of(name), value, Space::ANY, flags | Bind::HOISTED);
}

/// The last identifier of `name`, `a.name`, `name[...]` or `name(...)`.
fn last_name(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "identifier" => Some(node),
        "attribute" | "member_type" => node.last(),
        "subscript" | "call" | "type" | "generic_type" | "decorator" => last_name(node.first()?),
        _ => None,
    }
}

fn last_word(node: Node<'_>) -> &str {
    last_name(node).map_or("", Node::text)
}

/// The text of a plain string literal.
fn string_text(node: Node<'_>) -> Option<&str> {
    (node.is("string") && !node.has("interpolation")).then(|| node.child("string_content").map_or("", Node::text))
}

fn docstring(body: Node<'_>) -> Option<&str> {
    let first = body.first()?;
    string_text(if first.is("expression_statement") { first.first()? } else { first })
}
