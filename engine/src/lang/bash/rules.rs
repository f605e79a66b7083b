//! Finds sourced files, and the functions and variables of the files that share a shell.

use std::cmp::Reverse;
use std::rc::Rc;

use super::paths::UNKNOWN_PART;
use super::{EXPORTED, LIBRARY, LOADER, PROGRAMS, SOURCES};
use crate::facts::{FileId, Key, Name, Space};
use crate::resolve::{Eval, Global, Rules, Typed, Value, ValueId, file_name, folders_above, join_path, shared_folders};

/// No search reads more files than this.
const MAX_FILES: usize = 128;

pub struct Bash;

fn marked(eval: &mut Eval, home: FileId, mark: Name) -> Vec<FileId> {
    let family = eval.family(home);
    eval.publishers(family, Key::global(family, Name::NONE, mark))
}

/// The last one first, since its definitions replace the others'.
fn sourced_by(eval: &mut Eval, file: FileId) -> Vec<FileId> {
    let sourced = eval.imports(file).iter().rev().filter_map(|import| {
        let module = eval.value(file, import.module);
        eval.module_file(module)
    });
    sourced.collect()
}

fn sourcing(eval: &mut Eval, file: FileId) -> Vec<FileId> {
    let mut files = marked(eval, file, SOURCES.join(Name::of(file_name(eval.path(file)))));
    files.truncate(MAX_FILES);
    files.retain(|&other| sourced_by(eval, other).contains(&file));
    files
}

/// The files, and those that `step` leads to from them, nearest first.
fn reach(eval: &mut Eval, mut files: Vec<FileId>, step: fn(&mut Eval, FileId) -> Vec<FileId>) -> Vec<FileId> {
    let mut next = 0;
    while let Some(&file) = files.get(next).filter(|_| next < MAX_FILES) {
        next += 1;
        for found in step(eval, file) {
            if !files.contains(&found) {
                files.push(found);
            }
        }
    }
    files
}

/// The files in one shell with another.
struct Shell {
    /// The file, and what it sources.
    own: Vec<FileId>,
    /// The files that source it, and whatever else they source.
    shared: Vec<FileId>,
}

fn shell(eval: &mut Eval, home: FileId) -> Rc<Shell> {
    if let Some((_, shell)) = eval.scratch::<Option<(FileId, Rc<Shell>)>>().clone().filter(|(file, _)| *file == home) {
        return shell;
    }
    let scripts = reach(eval, vec![home], sourcing);
    let mut shared = reach(eval, scripts, sourced_by);
    // A test may replace anything, and the code under test does not mean that.
    shared.retain(|&file| eval.is_test(home) || !eval.is_test(file));
    let shell = Rc::new(Shell { own: reach(eval, vec![home], sourced_by), shared });
    *eval.scratch() = Some((home, shell.clone()));
    shell
}

/// A function that may come from a file whose name is computed. The caller must load such files itself, or be
/// no script of its own, so that some other file has to load it.
fn loaded(eval: &mut Eval, global: Global, shell: &Shell, files: &[FileId]) -> Option<Typed> {
    let Global { home, name, .. } = global;
    let (loaders, exporters) = (marked(eval, home, LOADER), marked(eval, home, EXPORTED.join(name)));
    let is_loader = shell.shared.iter().any(|file| loaders.contains(file));
    let is_library = !loaders.is_empty() && !eval.bindings_named(home, LIBRARY).is_empty();
    let rank = |file: FileId| (loaders.contains(&file), shared_folders(eval.path(home), eval.path(file)));
    let mut files = files.to_vec();
    files.retain(|&file| {
        (is_loader || is_library || exporters.contains(&file)) && (eval.is_test(home) || !eval.is_test(file))
    });
    files.sort_by_key(|&file| Reverse(rank(file)));
    match files[..] {
        [first, second, ..] if rank(first) == rank(second) => None,
        _ => Some(eval.offered(*files.first()?, global)?.0.inferred_if(true)),
    }
}

impl Rules for Bash {
    /// What is known of the path is tried from the script's folder and each one above it, and then as the end
    /// of any path.
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        let here = eval.path(from);
        let tail = specifier
            .rsplit_once(UNKNOWN_PART)
            .and_then(|(_, rest)| rest.split_once('/'))
            .map_or(specifier, |(_, tail)| tail);
        if tail.starts_with('/') && tail == specifier {
            return ValueId::EXTERNAL;
        }
        let found = folders_above(here)
            .find_map(|folder| eval.file_at(&join_path(folder, tail)?).filter(|&file| file != from))
            .or_else(|| {
                let end = format!("/{}", tail.trim_start_matches("../").trim_start_matches("./"));
                let mut ending = eval
                    .files_named(file_name(tail))
                    .iter()
                    .filter(|&&file| file != from && eval.path(file).ends_with(&end));
                ending.next().filter(|_| ending.next().is_none()).copied()
            });
        found.map_or(ValueId::EXTERNAL, |file| eval.module(file))
    }

    fn choose_global(&self, eval: &mut Eval, global: Global, files: Vec<FileId>) -> Option<Typed> {
        if let Some((own, _)) = eval.offered(global.home, global) {
            return Some(own);
        }
        let shell = shell(eval, global.home);
        let mut offers = |among: &[FileId]| -> Vec<Typed> {
            among
                .iter()
                .filter(|file| files.contains(file))
                .filter_map(|&file| Some(eval.offered(file, global)?.0))
                .collect()
        };
        if let Some(sourced) = offers(&shell.own).into_iter().next() {
            return Some(sourced);
        }
        // A file is not written for a replacement of a program that it does not source itself.
        if global.space == Space::FUNCTION && PROGRAMS.contains(&global.name) {
            return None;
        }
        match offers(&shell.shared) {
            shared if !shared.is_empty() => Some(eval.either(shared).inferred_if(true)),
            _ if global.space == Space::FUNCTION => loaded(eval, global, &shell, &files),
            _ => None,
        }
    }

    /// A variable may always be the environment's.
    fn undefined(&self, eval: &mut Eval, _: FileId, name: Name, space: Space) -> Option<Typed> {
        (space == Space::VALUE || PROGRAMS.contains(&name)).then(|| Typed::of(eval.intern(Value::External(name))))
    }
}
