//! Bash and the other Bourne shells. All functions and variables of a shell are global, so the question
//! is always which files run in the same shell.

mod commands;
mod paths;
mod rules;

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::{Language, is_under};
use crate::extract::Grammar;
use crate::facts::Name;
use crate::resolve::{Semantics, file_name};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_bash::LANGUAGE.into());

pub static BASH: Language = Language {
    name: "bash",
    family: Name::fixed("bash"),
    extensions: &["sh", "bash", "bats", "ksh"],
    file_names: &[".bashrc", ".bash_profile", ".bash_aliases", ".bash_logout", ".profile", "PKGBUILD", "APKBUILD"],
    interpreters: &["bash", "sh", "dash", "ash", "ksh", "bats"],
    is_project_file: |_, _| false,
    is_test_path,
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare,
    extract: commands::file,
    semantics: Semantics { runs_top_down: true, ..Semantics::DYNAMIC },
    library: "",
    rules: |_| Box::new(rules::Bash),
};

/// Joined to a file's name, bound in each file that sources one of that name.
const SOURCES: Name = Name::fixed("<sources>");
/// Bound in a file that sources files whose names it computes.
const LOADER: Name = Name::fixed("<loader>");
/// Bound in a file that is no script of its own, and so is there to be sourced.
const LIBRARY: Name = Name::fixed("<library>");
/// Joined to a function's name, bound where `export -f` hands it to the scripts that a file runs.
const EXPORTED: Name = Name::fixed("<exported>");

const TEST_KEYWORD: &str = "@test";

/// Builtins and the usual programs.
static PROGRAMS: LazyLock<FxHashSet<Name>> =
    LazyLock::new(|| include_str!("programs.txt").split_ascii_whitespace().map(Name::of).collect());

fn is_test_path(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with(".bats")
        || name.ends_with("_test.sh")
        || name.starts_with("test_")
        || is_under(path, &["test", "tests"])
}

/// Makes a function of each `@test "name" {` of Bats, and white space of carriage returns.
fn prepare(text: &str) -> Option<Vec<u8>> {
    let mut out = text.as_bytes().to_vec();
    for line in out.split_inclusive_mut(|&byte| byte == b'\n') {
        match line {
            [.., slash @ b'\\', end @ b'\r', b'\n'] => (*slash, *end) = (b' ', b'\\'),
            [.., end @ b'\r', b'\n'] => *end = b' ',
            _ => {}
        }
        hide_lone_brackets(line);
        let start = line.len() - line.trim_ascii_start().len();
        let is_test = line[start..].starts_with(TEST_KEYWORD.as_bytes()) && line.trim_ascii_end().ends_with(b" {");
        if is_test && let Some(brace) = line.iter().rposition(|&byte| byte == b'{') {
            line[start..brace].fill(b' ');
            line[start..start + 3].copy_from_slice(b"t()");
        }
    }
    Some(out)
}

/// The grammar loses its way in a pattern such as that of `${list#*[}`.
fn hide_lone_brackets(line: &mut [u8]) {
    for piece in line.split_inclusive_mut(|&byte| byte == b'}').filter(|piece| piece.ends_with(b"}")) {
        let Some(start) = memchr::memmem::rfind(piece, b"${") else { continue };
        let count = |bracket| memchr::memchr_iter(bracket, &piece[start..]).count();
        if count(b'[') != count(b']') {
            piece[start..].iter_mut().filter(|byte| b"[]".contains(byte)).for_each(|byte| *byte = b'_');
        }
    }
}
