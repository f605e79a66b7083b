//! The module tree: from a `mod` item down to its file, and from a file up to its crate's root.

use std::cmp::Reverse;

use kenning_index_format::NodeFlags;

use super::crates::Crates;
use super::{DECLARED_MODULE, RUST};
use crate::facts::{Expr, ExprId, FileId, Key, Name, ScopeId, ScopeKind};
use crate::resolve::{Eval, Value, ValueId, file_name, folder_of, join_path, shared_folders};

/// Of the files that declare a module of one name, the nearest so many are asked if it is theirs.
const MAX_DECLARERS: usize = 64;
/// How far up a file's ancestors are followed, since `#[path]` can make them a ring.
const MAX_ANCESTORS: usize = 64;

/// What the module in a file would be called without `#[path]`.
pub fn module_stem(path: &str) -> &str {
    let path = path.strip_suffix(".rs").unwrap_or(path);
    file_name(path.strip_suffix("/mod").unwrap_or(path))
}

/// The file that a `mod` item in `from` stands for.
pub fn child(eval: &mut Eval, from: FileId, specifier: &str) -> Option<FileId> {
    let path = eval.path(from);
    // Children are in a folder named after the file, unless it is a `mod.rs`, a crate's root or a `#[path]`'s target.
    let mut folders = [path.strip_suffix(".rs").unwrap_or(path), folder_of(path)];
    let is_given = specifier.ends_with(".rs");
    if is_given || matches!(file_name(path), "mod.rs" | "lib.rs" | "main.rs") {
        folders.reverse();
    }
    let endings: &[&str] = if is_given { &[""] } else { &[".rs", "/mod.rs"] };
    let paths = folders.into_iter().filter_map(|folder| join_path(folder, specifier));
    paths
        .flat_map(|stem| endings.iter().map(move |ending| format!("{stem}{ending}")))
        .find_map(|path| eval.file_at(&path).filter(|&file| file != from))
}

/// The `mod` item that a file belongs to.
struct Declaration {
    parent: ValueId,
    flags: NodeFlags,
}

fn declaration(eval: &mut Eval, file: FileId) -> Option<Declaration> {
    let found = eval.remembered(file, DECLARED_MODULE, |eval| declared(eval, file).unwrap_or(ValueId::UNKNOWN));
    let Value::Tuple(parts) = eval.get(found) else { return None };
    let &[_, parent, is_test, is_optional] = &parts[..] else { return None };
    let mut flags = NodeFlags::empty();
    flags.set(NodeFlags::TEST, is_test == ValueId::EXTERNAL);
    flags.set(NodeFlags::IMPLICIT, is_optional == ValueId::EXTERNAL);
    Some(Declaration { parent, flags })
}

fn declared(eval: &mut Eval, file: FileId) -> Option<ValueId> {
    let (path, module) = (eval.path(file), eval.module(file));
    let name = DECLARED_MODULE.join(Name::of(module_stem(path)));
    let mut files = eval.publishers(RUST.family, Key::global(RUST.family, Name::NONE, name));
    // A parent is usually in a folder above its child.
    files.sort_by_cached_key(|&other| {
        let other = eval.path(other);
        (!path.starts_with(folder_of(other)), Reverse(shared_folders(path, other)))
    });
    files.into_iter().take(MAX_DECLARERS).find_map(|other| {
        let values: Vec<ExprId> = eval.bindings_named(other, name).iter().map(|binding| binding.value).collect();
        values.into_iter().find_map(|value| {
            let Expr::Tuple(parts) = eval.expr(other, value) else { return None };
            (eval.value(other, *eval.list(other, parts).first()?) == module).then(|| eval.value(other, value))
        })
    })
}

fn file_of(eval: &Eval, module: ValueId) -> Option<FileId> {
    if let Value::Object { file, .. } = *eval.get(module) { Some(file) } else { None }
}

/// A file under `src` whose `mod` item cannot be read, or is not written yet, belongs where its path says.
fn parent_by_path(eval: &mut Eval, crates: &Crates, file: FileId) -> Option<ValueId> {
    let path = eval.path(file);
    let is_listed = crates
        .package_of(path)
        .is_some_and(|package| package.library == path || package.targets.iter().any(|root| root == path));
    let folder = folder_of(path.strip_suffix("/mod.rs").unwrap_or(path));
    let is_source = folder.split('/').rfind(|part| matches!(*part, "src" | "bin" | "tests" | "examples" | "benches"))
        == Some("src");
    if is_listed || !is_source || matches!(file_name(path), "lib.rs" | "main.rs") {
        return None;
    }
    let parent = ["/mod.rs", ".rs", "/lib.rs", "/main.rs"]
        .iter()
        .find_map(|ending| eval.file_at(&format!("{folder}{ending}")))?;
    Some(eval.module(parent))
}

pub fn parent(eval: &mut Eval, crates: &Crates, module: ValueId) -> Option<ValueId> {
    let Value::Object { file, mut scope, .. } = *eval.get(module) else { return None };
    if scope == ScopeId::ROOT {
        let declared = (!eval.is_library(file)).then(|| declaration(eval, file))?;
        return declared.map(|found| found.parent).or_else(|| parent_by_path(eval, crates, file));
    }
    loop {
        scope = eval.scope(file, scope).parent?;
        if eval.scope(file, scope).kind == ScopeKind::Module {
            return Some(eval.this(file, scope));
        }
    }
}

pub fn is_inside(eval: &mut Eval, crates: &Crates, inner: ValueId, outer: ValueId) -> bool {
    let around = std::iter::successors(Some(inner), |&module| parent(eval, crates, module));
    around.skip(1).take(MAX_ANCESTORS).any(|module| module == outer)
}

/// A file, and those of the modules around it.
fn ancestors(eval: &mut Eval, crates: &Crates, file: FileId) -> Vec<FileId> {
    let above = |&file: &FileId| {
        let module = eval.module(file);
        parent(eval, crates, module).and_then(|parent| file_of(eval, parent))
    };
    std::iter::successors(Some(file), above).take(MAX_ANCESTORS).collect()
}

pub fn root(eval: &mut Eval, crates: &Crates, file: FileId) -> FileId {
    ancestors(eval, crates, file).pop().unwrap_or(file)
}

/// What the `mod` items above a file say of all in it: that it is for tests, or is not always compiled.
pub fn inherited_flags(eval: &mut Eval, crates: &Crates, file: FileId) -> NodeFlags {
    ancestors(eval, crates, file).into_iter().filter_map(|file| Some(declaration(eval, file)?.flags)).collect()
}

/// The crate's name and the modules down to the file, by its path.
pub fn module_name(eval: &mut Eval, crates: &Crates, file: FileId) -> String {
    let root = root(eval, crates, file);
    let (path, root) = (eval.path(file), eval.path(root));
    let package = crates.package_of(root);
    let is_main = package.is_some_and(|package| {
        root == package.library || Some(root) == join_path(&package.folder, "src/main.rs").as_deref()
    });
    let name = match package {
        Some(package) if is_main => package.name.clone(),
        _ if matches!(root, "src/lib.rs" | "src/main.rs" | "lib.rs" | "main.rs") => "crate".to_owned(),
        _ => module_stem(root.strip_suffix("/main.rs").unwrap_or(root)).replace('-', "_"),
    };
    let Some(inner) = path.strip_prefix(folder_of(root)).or(Some(file_name(path))).filter(|_| path != root) else {
        return name;
    };
    let inner = inner.strip_suffix("/mod.rs").or(inner.strip_suffix(".rs")).unwrap_or(inner);
    format!("{name}.{}", inner.trim_start_matches('/').replace('/', "."))
}
