//! The files and folders of a snapshot.

use std::io::Read;
use std::ops::Range;

use super::summary::count;
use super::{Node, Snapshot};
use crate::container::Section;
use crate::rows::{FileRow, FolderRow, OtherFileRow};
use crate::write::{Contents, MAX_SOURCE_BYTES};
use crate::{ContentHash, Error, NodeId};

/// A source file in the graph.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) row: &'a FileRow,
    index: usize,
}

/// A folder with a source file somewhere below it. The root is not one.
#[derive(Clone, Copy)]
pub struct Folder<'a> {
    snapshot: &'a Snapshot,
    row: &'a FolderRow,
    index: usize,
}

/// One imported name. What an import does not have is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Import<'a> {
    pub module: &'a str,
    pub name: &'a str,
    pub alias: &'a str,
    pub line: u32,
    /// A file's node, or `None` outside the repository.
    pub target: Option<NodeId>,
}

/// A source file that is not in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipped<'a> {
    pub path: &'a str,
    pub reason: &'a str,
    /// `None` if it could not be read.
    pub hash: Option<ContentHash>,
}

/// A file such as `tsconfig.json` that resolution read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProjectFile<'a> {
    pub path: &'a str,
    pub hash: ContentHash,
}

impl Snapshot {
    /// In bytewise order of path.
    pub fn files(&self) -> impl ExactSizeIterator<Item = File<'_>> + Clone {
        self.tables().files.iter().enumerate().map(|(index, row)| File { snapshot: self, row, index })
    }

    pub fn file(&self, path: &str) -> Option<File<'_>> {
        let tables = self.tables();
        self.file_at(tables.files.binary_search_by(|row| row.path.of(&tables.strings).cmp(path.as_bytes())).ok()?)
    }

    /// The file at that position in [`Self::files`].
    #[inline]
    pub fn file_at(&self, index: usize) -> Option<File<'_>> {
        Some(File { snapshot: self, row: self.tables().files.get(index)?, index })
    }

    /// In bytewise order of path.
    pub fn folders(&self) -> impl ExactSizeIterator<Item = Folder<'_>> + Clone {
        self.tables().folders.iter().enumerate().map(|(index, row)| Folder { snapshot: self, row, index })
    }

    pub fn folder(&self, path: &str) -> Option<Folder<'_>> {
        self.folder_at(self.tables().folders.binary_search_by(|row| self.string(row.path).cmp(path)).ok()?)
    }

    pub(super) fn folder_at(&self, index: usize) -> Option<Folder<'_>> {
        Some(Folder { snapshot: self, row: self.tables().folders.get(index)?, index })
    }

    #[inline]
    pub(super) fn first_folder(&self) -> usize {
        self.node_count().saturating_sub(self.tables().folders.len())
    }

    /// In bytewise order of path.
    pub fn skipped(&self) -> impl ExactSizeIterator<Item = Skipped<'_>> {
        self.tables().skipped.iter().map(|row| Skipped {
            path: self.string(row.path),
            reason: self.string(row.reason),
            hash: (row.hash != 0).then(|| row.content_hash()),
        })
    }

    /// In bytewise order of path.
    pub fn project_files(&self) -> impl ExactSizeIterator<Item = ProjectFile<'_>> {
        let file = |row: &OtherFileRow| ProjectFile { path: self.string(row.path), hash: row.content_hash() };
        self.tables().project_files.iter().map(file)
    }
}

impl OtherFileRow {
    fn content_hash(&self) -> ContentHash {
        ContentHash(self.hash.to_native())
    }
}

impl<'a> File<'a> {
    /// Its position in [`Snapshot::files`].
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    #[inline]
    pub fn node(self) -> Node<'a> {
        self.snapshot.node(NodeId(self.node_ids().start))
    }

    /// Comes from the snapshot, so it may point anywhere: confine it before touching the disk.
    pub fn path(self) -> &'a str {
        self.snapshot.string(self.row.path)
    }

    pub fn lang(self) -> &'a str {
        self.snapshot.string(self.row.lang)
    }

    /// What the fqn of its symbols begins with. May be empty.
    pub fn module(self) -> &'a str {
        self.snapshot.string(self.row.module)
    }

    pub fn lines(self) -> u32 {
        self.row.lines.to_native()
    }

    pub fn hash(self) -> ContentHash {
        ContentHash(self.row.hash.to_native())
    }

    /// `None` at the root.
    pub fn folder(self) -> Option<Folder<'a>> {
        self.snapshot.folder_at(self.row.folder.to_native() as usize)
    }

    /// The ids of its own node and then of its symbols.
    #[inline]
    pub fn node_ids(self) -> Range<u32> {
        let ids = self.row.nodes.range();
        if ids.end <= self.snapshot.first_folder() && !ids.is_empty() { ids.start as u32..ids.end as u32 } else { 0..0 }
    }

    /// In source order, a parent before its children.
    pub fn symbols(self) -> impl ExactSizeIterator<Item = Node<'a>> + DoubleEndedIterator + Clone {
        self.node_ids().skip(1).map(|id| self.snapshot.node(NodeId(id)))
    }

    /// The innermost symbol whose definition takes in `line`.
    pub fn symbol_at(self, line: u32) -> Option<Node<'a>> {
        let around = self.symbols().rev().filter(|symbol| (symbol.start_line()..=symbol.end_line()).contains(&line));
        around.min_by_key(|symbol| symbol.end_line() - symbol.start_line())
    }

    pub fn imports(self) -> impl Iterator<Item = Import<'a>> {
        let text = self.text();
        let rows = self.row.imports.of(&self.snapshot.tables().imports);
        rows.iter().zip(self.import_targets()).map(move |(row, target)| {
            let [module, name, alias] = row.parts(text);
            Import { module, name, alias, line: row.line.to_native(), target }
        })
    }

    /// The target of each import, without reading its text.
    pub fn import_targets(self) -> impl Iterator<Item = Option<NodeId>> {
        let targets = self.row.imports.of(&self.snapshot.tables().import_targets);
        targets.iter().map(move |target| self.snapshot.checked(target.to_native()))
    }

    /// The file's bytes, if the snapshot embeds them.
    pub fn source(self) -> Result<Option<Vec<u8>>, Error> {
        let Some(compressed) = self.compressed_source() else {
            return Ok(None);
        };
        let mut source = Vec::new();
        let read = zstd::Decoder::with_buffer(compressed)
            .and_then(|bytes| bytes.take(MAX_SOURCE_BYTES).read_to_end(&mut source));
        if read.is_err() || ContentHash::of(&source) != self.hash() {
            return Err(Error::damaged(format!("the embedded source of {:?} does not match its hash", self.path())));
        }
        Ok(Some(source))
    }

    /// The embedded source as a [`FileEntry`](crate::write::FileEntry) takes it.
    pub fn compressed_source(self) -> Option<&'a [u8]> {
        self.snapshot.has_source().then(|| self.row.source.of(self.snapshot.section(Section::Sources)))
    }

    /// The extractor's facts, as they were given.
    pub fn facts(self) -> &'a [u8] {
        self.row.facts.of(self.snapshot.section(Section::Facts))
    }

    /// Its rows, to be written into another snapshot.
    pub fn contents(self) -> Contents<'a> {
        let tables = self.snapshot.tables();
        Contents {
            rows: self.row.nodes.of(&tables.nodes).into(),
            flags: self.row.nodes.of(&tables.own_flags).into(),
            imports: self.row.imports.of(&tables.imports).into(),
            text: self.text().into(),
        }
    }

    pub(super) fn text(self) -> &'a [u8] {
        self.row.text.of(self.snapshot.section(Section::Text))
    }
}

impl<'a> Folder<'a> {
    pub fn node(self) -> Node<'a> {
        self.snapshot.node(NodeId((self.snapshot.first_folder() + self.index) as u32))
    }

    pub fn path(self) -> &'a str {
        self.snapshot.string(self.row.path)
    }

    /// `None` at the root.
    pub fn parent(self) -> Option<Self> {
        self.snapshot.folder_at(self.row.parent.to_native() as usize).filter(|parent| parent.index < self.index)
    }

    /// The files at any depth below it.
    pub fn files(self) -> impl Iterator<Item = File<'a>> {
        self.row.files.range().map_while(|index| self.snapshot.file_at(index))
    }

    pub fn file_count(self) -> u64 {
        self.row.files.len.to_native().into()
    }

    pub fn symbol_count(self) -> u64 {
        self.row.symbols.to_native().into()
    }

    pub fn line_count(self) -> u64 {
        count(self.row.lines.to_native())
    }
}
