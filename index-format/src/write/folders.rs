//! The folders that a sorted list of files implies.

use std::collections::BTreeMap;
use std::ops::Range;

use super::FileEntry;

pub(super) struct Folder<'a> {
    pub path: &'a str,
    /// The files at any depth below it. Sorting by path puts them side by side.
    pub files: Range<usize>,
}

/// In bytewise order of path, which puts a folder before those in it.
pub(super) struct Folders<'a>(pub Vec<Folder<'a>>);

fn parent(path: &str) -> Option<&str> {
    path.rsplit_once('/').map(|(parent, _)| parent)
}

impl<'a> Folders<'a> {
    pub fn of(files: &[FileEntry<'a>]) -> Self {
        let mut folders = BTreeMap::<&str, Range<usize>>::new();
        let mut start = 0;
        for siblings in files.chunk_by(|a, b| parent(a.path) == parent(b.path)) {
            let end = start + siblings.len();
            for path in std::iter::successors(parent(siblings[0].path), |path| parent(path)) {
                folders.entry(path).or_insert(start..end).end = end;
            }
            start = end;
        }
        Self(folders.into_iter().map(|(path, files)| Folder { path, files }).collect())
    }

    /// The position of the folder that holds `path`. `None` at the root.
    pub fn holding(&self, path: &str) -> Option<u32> {
        let parent = parent(path)?;
        self.0.binary_search_by(|folder| folder.path.cmp(parent)).ok().map(|index| index as u32)
    }
}
