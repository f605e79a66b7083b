//! JavaScript, TypeScript and TSX: three grammars, one walk and one set of rules.

mod assignments;
mod classes;
mod expressions;
mod functions;
mod jsdoc;
mod manifests;
mod modules;
mod narrowing;
mod objects;
mod operators;
mod rules;
mod specifiers;
mod statements;
mod types;
mod variables;
mod walk;

use super::{Language, is_under};
use crate::extract::Grammar;
use crate::facts::{Name, Space};
use crate::resolve::{Semantics, file_name};

static JAVASCRIPT_GRAMMAR: Grammar = Grammar::new(|| tree_sitter_javascript::LANGUAGE.into());
static TYPESCRIPT_GRAMMAR: Grammar = Grammar::new(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
static TSX_GRAMMAR: Grammar = Grammar::new(|| tree_sitter_typescript::LANGUAGE_TSX.into());

const FAMILY: Language = Language {
    name: "typescript",
    family: Name::fixed("ecmascript"),
    extensions: &[],
    file_names: &[],
    interpreters: &[],
    is_project_file: manifests::is_project_file,
    is_test_path,
    grammar: &TYPESCRIPT_GRAMMAR,
    dialect: |_| None,
    prepare: without_escaped_backticks,
    extract: walk::program,
    semantics: Semantics {
        has_extensions: true,
        root_class: Name::fixed("Object"),
        tuple_class: Name::fixed("Array"),
        ..Semantics::DYNAMIC
    },
    library: "",
    rules: |project_files| Box::new(rules::EcmaScript::new(project_files)),
};

pub static TYPESCRIPT: Language = Language {
    extensions: &["ts", "mts", "cts"],
    interpreters: &["ts-node", "tsx", "deno", "bun"],
    library: include_str!("library.stub"),
    ..FAMILY
};

pub static TSX: Language = Language { name: "tsx", extensions: &["tsx"], grammar: &TSX_GRAMMAR, ..FAMILY };

pub static JAVASCRIPT: Language = Language {
    name: "javascript",
    extensions: &["js", "jsx", "mjs", "cjs"],
    interpreters: &["node", "nodejs", "zx"],
    grammar: &JAVASCRIPT_GRAMMAR,
    ..FAMILY
};

/// The names that may stand before the dot of a type, as in `Shapes.Square`.
const NAMESPACE: Space = Space::FUNCTION;

const DEFAULT: Name = Name::fixed("default");
/// Bound in a module to what `module.exports =` or `export =` gives.
const EXPORTS: Name = Name::fixed("<exports>");
/// Joined to the name of a function or a class, bound to an object of the members that it gets from
/// assignments or from a namespace of the same name.
const ATTACHED: Name = Name::fixed("<attached>");
/// Members that the stubs declare: what indexing, iterating and awaiting give, and what a type
/// predicate proves.
const INDEXED: Name = Name::fixed("__indexed");
const ITERATED: Name = Name::fixed("__iterated");
const AWAITED: Name = Name::fixed("__awaited");
const PROVED: Name = Name::fixed("__proved");

fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let suffix = stem.rsplit_once(['.', '_']).map_or("", |(_, suffix)| suffix);
    matches!(suffix, "test" | "spec" | "e2e" | "e2e-spec" | "cy" | "test-d")
        || stem == "test"
        || path.starts_with("spec/")
        || is_under(path, &["test", "tests", "__tests__", "__mocks__", "__fixtures__", "e2e", "cypress"])
}

/// TypeScript's grammar takes an escaped backtick in a template type for the end of it.
fn without_escaped_backticks(text: &str) -> Option<Vec<u8>> {
    let mut prepared: Option<Vec<u8>> = None;
    for at in memchr::memmem::find_iter(text.as_bytes(), b"\\`") {
        if text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 0 {
            prepared.get_or_insert_with(|| text.into())[at..at + 2].copy_from_slice(b"__");
        }
    }
    prepared
}
