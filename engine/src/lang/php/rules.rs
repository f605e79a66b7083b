//! How PHP finds included files and picks among namesakes, and what its collections hold.

use serde_json::Value as Json;

use super::{ITEM, MIXIN};
use crate::facts::{ExprId, FileId, Name, Space};
use crate::resolve::{
    Eval, ProjectFile, Rules, Typed, Value, ValueId, file_name, folder_of, join_path, shared_folders,
};

/// The code of an [`crate::facts::Expr::Operator`]. Operands: a collection, and an array of the item
/// that is added to it.
pub const GROWN: u8 = 0;

pub struct Php {
    /// The folders and files that some `composer.json` autoloads.
    autoloaded: Vec<String>,
}

impl Php {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let mut autoloaded = Vec::new();
        for file in project_files.iter().filter(|file| file_name(&file.path) == "composer.json") {
            let json: Json = serde_json::from_str(&file.text).unwrap_or_default();
            let mut pending = vec![&json["autoload-dev"]];
            pending.extend(["psr-4", "psr-0", "classmap", "files"].map(|kind| &json["autoload"][kind]));
            while let Some(next) = pending.pop() {
                match next {
                    Json::String(path) => autoloaded.extend(join_path(folder_of(&file.path), path)),
                    Json::Array(items) => pending.extend(items),
                    Json::Object(fields) => pending.extend(fields.values()),
                    _ => {}
                }
            }
        }
        Self { autoloaded }
    }

    fn is_autoloaded(&self, path: &str) -> bool {
        self.autoloaded.iter().any(|root| {
            path.strip_prefix(root).is_some_and(|rest| root.is_empty() || rest.is_empty() || rest.starts_with('/'))
        })
    }
}

/// A path from the including file or from the root. After `*/`, it is the end of a path from somewhere.
fn included(eval: &mut Eval, from: FileId, specifier: &str) -> Option<FileId> {
    let here = eval.path(from);
    let Some(ending) = specifier.strip_prefix("*/") else {
        return [folder_of(here), ""].into_iter().find_map(|folder| eval.file_at(&join_path(folder, specifier)?));
    };
    let ending = format!("/{}", ending.trim_start_matches(['/', '.']));
    let candidates = eval.files_named(file_name(&ending)).iter().copied().rev();
    candidates
        .filter(|&file| format!("/{}", eval.path(file)).ends_with(&ending))
        .max_by_key(|&file| shared_folders(here, eval.path(file)))
}

/// An array that gets an item holds that too. Any other collection stays what it is.
fn grown(eval: &mut Eval, old: ValueId, added: ValueId) -> ValueId {
    let array = eval.class_of(added);
    if old.is_known() && eval.class_of(old) != array {
        return old;
    }
    let items: Vec<ValueId> = [old, added].iter().flat_map(|&one| eval.arguments(one)).copied().collect();
    let item = eval.union(items);
    array.map_or(old, |array| eval.intern(Value::Instance(array, [item].into_iter().collect())))
}

/// A method that a class passes on: to its `@mixin`, or as a facade to the class that it stands for.
fn forwarded(eval: &mut Eval, object: ValueId, name: Name, space: Space) -> Option<Typed> {
    if space != Space::FUNCTION || !matches!(eval.get(object), Value::Type(_) | Value::Instance(..) | Value::This(_)) {
        return None;
    }
    let target = eval.find_member(object, MIXIN, Space::VALUE).map(|mixin| mixin.value).or_else(|| {
        let accessor = eval.find_member(object, Name::fixed("getFacadeAccessor"), space)?;
        let accessor = eval.callable(accessor.value)?;
        let class = eval.returned_by(&accessor).value;
        Some(eval.instance(class))
    })?;
    eval.find_member(target, name, space)
}

impl Rules for Php {
    /// A namespace starts with a backslash, and is one whether or not the project adds to it.
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        match specifier.strip_prefix('\\') {
            Some(path) => eval.intern(Value::Namespace { path: Name::path(path.split_terminator('\\')), home: from }),
            None => included(eval, from, specifier).map_or(ValueId::EXTERNAL, |file| eval.module(file)),
        }
    }

    /// Of several definitions, the one that runs is in this file, in one that it includes, or autoloaded.
    /// A polyfill or a stub in the project does not replace what is built in.
    fn visible_files(&self, eval: &mut Eval, from: FileId, _: Name, files: &mut Vec<FileId>) {
        if files.len() < 2 {
            return;
        }
        let modules: Vec<ValueId> = eval.imports(from).iter().map(|import| eval.value(from, import.module)).collect();
        let is_included = |file| modules.iter().any(|&module| eval.module_file(module) == Some(file));
        files.sort_by_cached_key(|&file| {
            let is_out_of_reach = eval.is_test(file) && !eval.is_test(from);
            (
                file != from,
                !is_included(file),
                !eval.is_library(file),
                is_out_of_reach,
                !self.is_autoloaded(eval.path(file)),
            )
        });
    }

    /// A library's collection is taken to hold its last type argument, and a project's says by its methods.
    fn missing_member(&self, eval: &mut Eval, _: FileId, object: ValueId, name: Name, space: Space) -> Option<Typed> {
        if name != ITEM {
            return forwarded(eval, object, name, space).map(|found| found.inferred_if(true));
        }
        if let Value::Foreign(_, arguments) = eval.get(object) {
            return Some(Typed::of(arguments.last().copied().unwrap_or(ValueId::UNKNOWN)).inferred_if(true));
        }
        let mut result = |method: &str| {
            let method = eval.find_member(object, Name::of(method), Space::FUNCTION)?;
            let callee = eval.callable(method.value)?;
            Some(eval.returned_by(&callee))
        };
        match result("getIterator") {
            Some(iterator) => eval.find_member(iterator.value, ITEM, Space::VALUE),
            None => result("current").or_else(|| result("offsetGet")),
        }
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        let (GROWN, &[old, added]) = (code, operands) else { return Typed::of(ValueId::UNKNOWN) };
        let (old, added) = (eval.value(file, old), eval.value(file, added));
        Typed::of(grown(eval, old, added))
    }
}
