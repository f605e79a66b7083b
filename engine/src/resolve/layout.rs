//! The project's files and folders, as import rules probe them.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Eval, SourceFile};
use crate::facts::{FileId, Key, Name};

/// The folder of a path; empty at the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that hold a path, nearest first, ending with the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A relative path from a folder, with `.` and `..` worked out. None if it leaves the project.
pub fn join_path(folder: &str, relative: &str) -> Option<String> {
    let mut joined = String::with_capacity(folder.len() + relative.len() + 1);
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if joined.is_empty() => return None,
            ".." => joined.truncate(folder_of(&joined).len()),
            _ if joined.is_empty() => joined.push_str(part),
            _ => joined.extend(["/", part]),
        }
    }
    Some(joined)
}

/// How many leading folders two paths have in common.
pub fn shared_folders(first: &str, second: &str) -> usize {
    first.bytes().zip(second.bytes()).take_while(|(a, b)| a == b).filter(|&(byte, _)| byte == b'/').count()
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.split_once('.').map_or(name, |(stem, _)| stem)
}

fn entry_key(path: &str) -> Key {
    Key::entry(Name::of(folder_of(path)), Name::of(stem(path)))
}

/// The path and each folder above it, short of the root.
fn with_ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(folder_of(path))).take_while(|path| !path.is_empty())
}

/// The keys that change when files come or go. Both lists are sorted.
pub fn changed_layout(old_paths: &[&str], new_paths: &[&str]) -> Vec<Key> {
    let mut keys = BTreeSet::new();
    for (paths, others) in [(old_paths, new_paths), (new_paths, old_paths)] {
        for path in paths.iter().filter(|path| others.binary_search(path).is_err()) {
            let is_in_others = |folder: &&str| {
                let prefix = format!("{folder}/");
                others
                    .get(others.partition_point(|other| **other < *prefix))
                    .is_some_and(|other| other.starts_with(&prefix))
            };
            keys.extend(with_ancestors(folder_of(path)).take_while(|folder| !is_in_others(folder)).map(entry_key));
            keys.insert(entry_key(path));
            keys.insert(Key::listing(Name::of(folder_of(path))));
            keys.insert(Key::file_name(Name::of(file_name(path))));
        }
    }
    keys.into_iter().collect()
}

#[derive(Default)]
pub(super) struct Layout<'a> {
    files: FxHashMap<&'a str, FileId>,
    /// The files directly in each folder.
    folders: FxHashMap<&'a str, Vec<FileId>>,
    named: FxHashMap<&'a str, Vec<FileId>>,
    stems: FxHashMap<(Name, Name), &'a str>,
    /// By file.
    pub path_names: Vec<Name>,
}

impl<'a> Layout<'a> {
    pub fn new(files: &[SourceFile<'a>]) -> Self {
        let mut layout = Self::default();
        layout.folders.insert("", Vec::new());
        for (index, &SourceFile { path, .. }) in files.iter().enumerate() {
            let file = FileId::at(index);
            for entry in with_ancestors(path) {
                layout.stems.insert((Name::of(folder_of(entry)), Name::of(stem(entry))), stem(entry));
                if layout.folders.contains_key(folder_of(entry)) {
                    break;
                }
                layout.folders.insert(folder_of(entry), Vec::new());
            }
            layout.files.insert(path, file);
            layout.folders.entry(folder_of(path)).or_default().push(file);
            layout.named.entry(file_name(path)).or_default().push(file);
            layout.path_names.push(Name::of(path));
        }
        layout
    }
}

/// Only source files count, and folders that hold one at some depth.
impl<'w> Eval<'w> {
    pub fn file_at(&mut self, path: &str) -> Option<FileId> {
        self.depend(entry_key(path));
        self.world.layout.files.get(path).copied()
    }

    pub fn is_folder(&mut self, path: &str) -> bool {
        self.depend(entry_key(path));
        self.world.layout.folders.contains_key(path)
    }

    /// The files directly in a folder, by path.
    pub fn files_in(&mut self, folder: &str) -> &'w [FileId] {
        self.depend(Key::listing(Name::of(folder)));
        self.world.layout.folders.get(folder).map_or(&[], |files| files)
    }

    /// The files with this name, in any folder, by path.
    pub fn files_named(&mut self, name: &str) -> &'w [FileId] {
        self.depend(Key::file_name(Name::of(name)));
        self.world.layout.named.get(name).map_or(&[], |files| files)
    }

    /// The text of a name, if some file or folder in `folder` is called that up to its first dot.
    pub fn entry_named(&mut self, folder: &str, stem: Name) -> Option<&'w str> {
        self.depend(Key::entry(Name::of(folder), stem));
        self.world.layout.stems.get(&(Name::of(folder), stem)).copied()
    }
}
