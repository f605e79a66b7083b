//! The tables inside the sections that rkyv archives.
//!
//! They hold only little-endian integers, without padding. Any bytes are then a valid row, so
//! validation costs the same at any size, and a row is one type in memory and in the file.

use std::ops::Range;

use rkyv::bytecheck::CheckBytes;
use rkyv::rend::{u16_le, u32_le, u64_le};
use rkyv::{Archive, Portable, Serialize};

use crate::{Confidence, EdgeKind, NodeKind};

/// Stands for no node, file or folder.
pub(crate) const NONE: u32 = u32::MAX;

pub(crate) const LONG_LINE: u16 = u16::MAX;
pub(crate) const NAME_APART: u8 = 1 << 7;

macro_rules! rows {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(Archive, Serialize, Portable, CheckBytes)]
        #[rkyv(as = Self)]
        #[bytecheck(crate = rkyv::bytecheck)]
        #[repr(C)]
        pub(crate) struct $name { $($(#[$field_doc])* pub $field: $type,)* }
    )*};
}

rows! {
    /// A run of rows in another table, or of bytes in `NodeTables::strings`.
    struct Run {
        start: u32_le,
        len: u32_le,
    }

    /// A run of bytes in a section that may pass 4 GiB.
    struct Span {
        start: u64_le,
        end: u64_le,
    }

    /// An entry of a table sorted by key, then value.
    struct Pair {
        key: u32_le,
        value: u32_le,
    }

    /// What a node owes to its own file alone, so that the row holds wherever the file comes.
    struct NodeRow {
        uid: u64_le,
        body_hash: u64_le,
        /// Where, in its file's text, these follow one another: namespace, scoped name,
        /// name (only if `NAME_APART`, else it is the end of the scoped name), signature, doc.
        text: u32_le,
        /// Counted from the file's node.
        parent: u32_le,
        line: u32_le,
        start_line: u32_le,
        end_line: u32_le,
        namespace_len: u16_le,
        scoped_len: u16_le,
        name_len: u16_le,
        signature_len: u16_le,
        doc_len: u16_le,
        /// `NAME_APART`, and in the low bits one more than where the name was cut out of the signature.
        name_at: u8,
        kind: u8,
    }

    /// What a traversal or a ranking asks of a node, kept apart so that it stays in few pages.
    struct TraitRow {
        /// `NONE` for a folder.
        file: u32_le,
        flags: u16_le,
        kind: u8,
        popularity: u8,
    }

    struct FileRow {
        hash: u64_le,
        text: Span,
        facts: Span,
        source: Span,
        path: Run,
        module: Run,
        lang: Run,
        nodes: Run,
        imports: Run,
        depends: Run,
        guests: Run,
        folder: u32_le,
        lines: u32_le,
    }

    /// The counts take in all the folders below.
    struct FolderRow {
        lines: u64_le,
        path: Run,
        files: Run,
        symbols: u32_le,
        parent: u32_le,
    }

    /// The offsets are in the file's text, where the alias follows the name.
    struct ImportRow {
        module: u32_le,
        name: u32_le,
        line: u32_le,
        module_len: u16_le,
        name_len: u16_le,
        alias_len: u16_le,
        unused: u16_le,
    }

    /// A project file, or a file that was skipped.
    struct OtherFileRow {
        /// Zero if the file could not be read.
        hash: u64_le,
        path: Run,
        reason: Run,
    }

    struct LanguageRow {
        lines: u64_le,
        name: Run,
        files: u32_le,
        symbols: u32_le,
    }

    /// A share of the files, with a name map and a search index of its own.
    struct ChunkRow {
        names: [Span; 2],
        search: [Span; 6],
        /// In `NodeTables::chunk_files`.
        files: Run,
        /// The nodes of its files, which it numbers from zero.
        entries: u64_le,
    }

    struct SummaryRow {
        extractor_version: u64_le,
        nodes: [u64_le; NodeKind::ALL.len()],
        edges: [u64_le; EdgeKind::ALL.len()],
        confidences: [u64_le; Confidence::ALL.len()],
        parse_errors: u64_le,
        entry_points: u64_le,
        has_source: u32_le,
        has_memories: u32_le,
    }

    /// A name with unresolved uses.
    struct UnresolvedNameRow {
        name: u64_le,
        sites: Run,
    }

    struct UnresolvedRow {
        within: u32_le,
        /// The line, shifted left to make room for whether it is a call.
        site: u32_le,
    }

    /// What an edge has beside its ends.
    struct SiteRow {
        /// `LONG_LINE` if it does not fit.
        line: u16_le,
        label: u16_le,
    }

    /// An edge written in one file from a node of another, as by a Rust `impl`.
    struct GuestRow {
        src: u32_le,
        dst: u32_le,
        line: u32_le,
        label: u32_le,
    }
}

/// The `Nodes` section.
#[derive(Default, Archive, Serialize)]
pub(crate) struct NodeTables {
    pub nodes: Vec<NodeRow>,
    /// Each node's flags before resolution added to them.
    pub own_flags: Vec<u16_le>,
    pub traits: Vec<TraitRow>,
    pub uids: Vec<Pair>,
    pub imports: Vec<ImportRow>,
    pub import_targets: Vec<u32_le>,
    pub files: Vec<FileRow>,
    pub folders: Vec<FolderRow>,
    pub strings: Vec<u8>,
    /// From the hash of a folder's name, or of the last part of a file's module, to the node.
    pub places: Vec<Pair>,
    pub skipped: Vec<OtherFileRow>,
    pub project_files: Vec<OtherFileRow>,
    /// From a file's first entry in its chunk to its node.
    pub chunk_files: Vec<Pair>,
    pub chunks: Vec<ChunkRow>,
    pub languages: Vec<LanguageRow>,
    /// Nodes, each with its number of dependents.
    pub top_symbols: Vec<Pair>,
    pub top_files: Vec<Pair>,
    pub entry_points: Vec<u32_le>,
    pub summary: SummaryRow,
}

/// The `Outgoing` and `Incoming` sections: node `n` has the edges `offsets[n]..offsets[n + 1]`.
#[derive(Default, Archive, Serialize)]
pub(crate) struct Csr {
    pub offsets: Vec<u32_le>,
    /// The node at the other end.
    pub nodes: Vec<u32_le>,
    pub sites: Vec<SiteRow>,
    /// From an edge's position to its line, where that is too large for its site.
    pub long_lines: Vec<Pair>,
}

/// The `Uses` section.
#[derive(Default, Archive, Serialize)]
pub(crate) struct UseTables {
    /// Sorted.
    pub unresolved_names: Vec<UnresolvedNameRow>,
    pub unresolved: Vec<UnresolvedRow>,
    /// From a word in a string literal to the file.
    pub mentions: Vec<Pair>,
    /// From a key to the files that publish it.
    pub publishers: Vec<Pair>,
    pub depends: Vec<u32_le>,
    pub guests: Vec<GuestRow>,
    /// From a guest edge's source to the file that it is written in.
    pub hosts: Vec<Pair>,
}

impl Run {
    /// Appends `rows` to `table`. A length past 32 bits wraps, but such a table is never written.
    pub fn append<T>(table: &mut Vec<T>, rows: impl IntoIterator<Item = T>) -> Self {
        let start = table.len();
        table.extend(rows);
        Self::from(start..table.len())
    }

    pub fn of_text(strings: &mut Vec<u8>, text: &str) -> Self {
        Self::append(strings, text.bytes())
    }

    pub fn range(self) -> Range<usize> {
        let start = self.start.to_native() as usize;
        start..start.saturating_add(self.len.to_native() as usize)
    }

    /// Nothing, if the run is not within `table`.
    pub fn of<T>(self, table: &[T]) -> &[T] {
        table.get(self.range()).unwrap_or_default()
    }

    pub fn text(self, strings: &[u8]) -> &str {
        str::from_utf8(self.of(strings)).unwrap_or_default()
    }
}

impl From<Range<usize>> for Run {
    fn from(range: Range<usize>) -> Self {
        Self { start: (range.start as u32).into(), len: (range.len() as u32).into() }
    }
}

impl Span {
    /// `None` if the span is not within `section`.
    pub fn within(self, section: &[u8]) -> Option<Range<usize>> {
        let range = self.start.to_native().try_into().ok()?..self.end.to_native().try_into().ok()?;
        section.get(range.clone()).map(|_| range)
    }

    pub fn of(self, section: &[u8]) -> &[u8] {
        self.within(section).map_or(&[], |range| &section[range])
    }
}

impl From<Range<u64>> for Span {
    fn from(range: Range<u64>) -> Self {
        Self { start: range.start.into(), end: range.end.into() }
    }
}

/// Empty if the bytes are not there or are not UTF-8.
fn text_at(text: &[u8], start: u32_le, skip: usize, len: u16_le) -> &str {
    let start = (start.to_native() as usize).saturating_add(skip);
    let bytes = text.get(start..start.saturating_add(len.to_native().into()));
    bytes.and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
}

impl ImportRow {
    /// The module, the name and the alias.
    pub fn parts(self, text: &[u8]) -> [&str; 3] {
        [
            text_at(text, self.module, 0, self.module_len),
            text_at(text, self.name, 0, self.name_len),
            text_at(text, self.name, self.name_len.to_native().into(), self.alias_len),
        ]
    }
}

/// A node's strings, as its row finds them in its file's text.
impl NodeRow {
    fn part(self, text: &[u8], skip: usize, len: u16_le) -> &str {
        text_at(text, self.text, skip, len)
    }

    fn names_len(self) -> usize {
        let apart = if self.name_at & NAME_APART == 0 { 0 } else { self.name_len.to_native() };
        [self.namespace_len.to_native(), self.scoped_len.to_native(), apart].map(usize::from).iter().sum()
    }

    pub fn namespace(self, text: &[u8]) -> &str {
        self.part(text, 0, self.namespace_len)
    }

    pub fn scoped(self, text: &[u8]) -> &str {
        self.part(text, self.namespace_len.to_native().into(), self.scoped_len)
    }

    pub fn name(self, text: &[u8]) -> &str {
        self.part(text, self.names_len().saturating_sub(self.name_len.to_native().into()), self.name_len)
    }

    /// What comes before the name in the signature and what comes after, if the name was cut out.
    pub fn signature_parts(self, text: &[u8]) -> (&str, Option<&str>) {
        let stored = self.part(text, self.names_len(), self.signature_len);
        let cut = usize::from(self.name_at & !NAME_APART).checked_sub(1).and_then(|at| stored.split_at_checked(at));
        cut.map_or((stored, None), |(before, after)| (before, Some(after)))
    }

    pub fn signature(self, text: &[u8]) -> String {
        match self.signature_parts(text) {
            (before, Some(after)) => [before, self.name(text), after].concat(),
            (whole, None) => whole.to_owned(),
        }
    }

    pub fn doc(self, text: &[u8]) -> &str {
        self.part(text, self.names_len() + usize::from(self.signature_len.to_native()), self.doc_len)
    }
}
