//! C and C++: one family and one walk. Calls in C never go through a type, so its values have none.

mod classes;
mod declarations;
mod dialect;
mod directives;
mod expressions;
mod functions;
mod includes;
mod linkage;
mod prepare;
mod rules;
mod statements;
mod systems;
mod tokens;
mod types;
mod walk;

use super::{Lang, Language, is_under};
use crate::extract::Grammar;
use crate::facts::{Name, Space};
use crate::resolve::{Overloading, Semantics, file_name};

static C_GRAMMAR: Grammar = Grammar::new(|| tree_sitter_c::LANGUAGE.into());
static CPP_GRAMMAR: Grammar = Grammar::new(|| tree_sitter_cpp::LANGUAGE.into());

const PLAIN_C: Language = Language {
    name: "c",
    family: Name::fixed("c"),
    extensions: &["c"],
    file_names: &[],
    interpreters: &[],
    is_project_file: |_, _| false,
    is_test_path,
    grammar: &C_GRAMMAR,
    dialect: |_| None,
    prepare: |text| Some(prepare::prepare(text, false)),
    extract: walk::file,
    semantics: Semantics {
        has_macros: true,
        members_in_scope: false,
        overloading: Overloading::None,
        ..Semantics::STATIC
    },
    library: "",
    rules: |_| Box::new(rules::C::default()),
};

pub static C: Language = PLAIN_C;

/// A `.h` file, until its text shows which of the two it is.
pub static HEADER: Language = Language {
    extensions: &["h"],
    dialect: |text| Some(if dialect::is_cpp(text) { Lang::Cpp } else { Lang::C }),
    ..PLAIN_C
};

pub static CPP: Language = Language {
    name: "cpp",
    extensions: &["cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "tpp"],
    grammar: &CPP_GRAMMAR,
    prepare: |text| Some(prepare::prepare(text, true)),
    semantics: Semantics {
        has_macros: true,
        has_extensions: true,
        overloading: Overloading::WithinClass,
        ..Semantics::STATIC
    },
    library: include_str!("library.stub"),
    ..PLAIN_C
};

/// A macro may stand for a type or a value, but a name before `::` is never taken for one.
const MACRO: Space = Space::FUNCTION;
const VALUE: Space = Space::VALUE.union(MACRO);
const TYPE: Space = Space::TYPE.union(MACRO);
const TYPE_OR_VALUE: Space = TYPE.union(VALUE);

/// Joined to a name, bound beside each definition that the linker sees. The rest need an `#include`.
/// It is conditional if the definition is for another system.
const LINKED: Name = Name::fixed("<linked>");
/// The member of a struct that holds its fields as a tuple, for structured bindings.
const FIELDS: Name = Name::fixed("<fields>");
/// Joined to a name, bound where a variable is declared `extern`, or a class without its body.
const EXTERN: Name = Name::fixed("<extern>");
/// Bound to the namespace of a `using namespace` at the top of a file, for the files that include it.
const USING: Name = Name::fixed("<using>");

/// Codes of [`crate::facts::Expr::Operator`]. A pointer or an array is a tuple of one item.
mod operator {
    /// The object whose member `operand->` names.
    pub const ARROW: u8 = 0;
    pub const DEREFERENCE: u8 = 1;
    /// Operands: an object, and the result if it is no pointer.
    pub const ITEM: u8 = 2;
    /// Operands: a function's name, and the arguments in whose namespaces to seek it.
    pub const ARGUMENT_DEPENDENT: u8 = 3;
    /// Operands: a type and some arguments. It stands for the constructors that take as many.
    pub const CONSTRUCTORS: u8 = 4;
    /// Operands: a class template with its arguments, and the specialization for them if there is one.
    pub const SPECIALIZED: u8 = 5;
    /// Operands: the first operand, and what the operator gives if it is a member of that.
    pub const ARITHMETIC: u8 = 6;
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn is_test_path(path: &str) -> bool {
    let stem = stem(path);
    ["_test", "_tests", "_unittest", "-test", ".test", "Test", "Tests"].iter().any(|suffix| stem.ends_with(suffix))
        || ["test_", "test-", "tst_"].iter().any(|prefix| stem.starts_with(prefix))
        || matches!(stem, "test" | "tests")
        || is_under(path, &["test", "tests", "unittest", "unittests", "selftests", "testsuite"])
}
