//! Lua.
//!
//! A table that functions are added to is a class, whatever kind of node it shows as: its metatable's
//! `__index` is its base, and `self` in its methods is its instance. Any other table is an object.

mod annotations;
mod tables;
mod walk;

use super::{Language, is_under};
use crate::extract::Grammar;
use crate::facts::{ExprId, FileId, Name};
use crate::resolve::{Eval, Rules, Semantics, Typed, Value, ValueId, file_name, folder_of, shared_folders};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_lua::LANGUAGE.into());

pub static LUA: Language = Language {
    name: "lua",
    family: Name::fixed("lua"),
    extensions: &["lua"],
    file_names: &[],
    interpreters: &["lua", "luajit"],
    is_project_file: |_, _| false,
    is_test_path: |path| {
        path.ends_with("_spec.lua") || path.ends_with("_test.lua") || is_under(path, &["spec", "test", "tests"])
    },
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: walk::chunk,
    semantics: Semantics { has_extensions: true, is_duck_typed: true, ..Semantics::DYNAMIC },
    library: include_str!("library.stub"),
    rules: |_| Box::new(Lua),
};

/// The member of a module that holds what its chunk returns.
const RETURNED: Name = Name::fixed("<returned>");
/// The member of a table that holds its items.
const ITEM: Name = Name::fixed("<item>");
/// An operator: its first operand if that is known, or else its second.
const IF_KNOWN: u8 = 1;
/// An operator: what a table gets its missing members from, given its metatable's `__index`.
const PROTOTYPE: u8 = 0;
/// The folders that are conventionally on `package.path`.
const SOURCE_FOLDERS: &[&str] = &["lua", "src", "lib", "lualib"];

struct Lua;

impl Rules for Lua {
    /// `package.path` is set at run time, so a module is sought from any folder above the file, and
    /// then from the conventional ones.
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        let here = eval.path(from);
        let stem = specifier.trim_end_matches(".lua").trim_start_matches("./").replace('.', "/");
        let mut found = Vec::new();
        for wanted in [format!("{stem}/init.lua"), format!("{stem}.lua")] {
            for &file in eval.files_named(file_name(&wanted)).iter().filter(|&&file| file != from) {
                let path = eval.path(file);
                let Some(root) = path.strip_suffix(&wanted).filter(|root| root.is_empty() || root.ends_with('/'))
                else {
                    continue;
                };
                if here.starts_with(root) || SOURCE_FOLDERS.contains(&file_name(folder_of(root))) {
                    found.push((here.starts_with(root), shared_folders(here, path), file));
                }
            }
        }
        let best = found.into_iter().max_by_key(|&(is_above, shared, _)| (is_above, shared));
        best.map_or(ValueId::EXTERNAL, |(.., file)| eval.module(file))
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        let path = eval.path(file);
        let inner =
            path.split_once('/').filter(|(top, _)| SOURCE_FOLDERS.contains(top)).map_or(path, |(_, inner)| inner);
        inner.trim_end_matches(".lua").trim_end_matches("/init").replace('/', ".")
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        if let (IF_KNOWN, &[first, second]) = (code, operands) {
            return eval.known_or(file, first, second);
        }
        let index = eval.eval(file, operands.first().copied().unwrap_or(ExprId::UNKNOWN));
        index.derive(eval.map(index.value, |eval, one| match *eval.get(one) {
            Value::Type(instance) => instance,
            _ => one,
        }))
    }
}
