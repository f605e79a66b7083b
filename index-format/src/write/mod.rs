//! The writer: from files and what resolution found in them to the bytes of a snapshot.

mod contents;
mod edges;
mod folders;
mod summary;
mod tables;

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use rkyv::Serialize;
use rkyv::api::high::{HighSerializer, to_bytes_in};
use rkyv::rancor::BoxedError;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::ser::writer::IoWriter;

pub use crate::chunks::Chunks;
pub use crate::multimap::Multimap;
pub use contents::{Contents, Symbol};
pub use edges::FileEdges;

use crate::container::{Piece, Sealed, Section, Sections};
use crate::rows::{Csr, NodeTables, UseTables};
use crate::{ContentHash, Error, NodeFlags, NodeId, ProjectFile, Skipped, Unresolved};
use edges::Adjacency;
use folders::Folders;

/// The most that one embedded file may unpack to.
pub(crate) const MAX_SOURCE_BYTES: u64 = 1 << 28;
/// rkyv's offsets have 31 bits. The margin is for a section's root and its small tables.
const MAX_ARCHIVE_BYTES: usize = (1 << 31) - (1 << 20);

/// What is known of a file before resolution.
pub struct FileEntry<'a> {
    pub path: &'a str,
    pub lang: &'a str,
    pub hash: ContentHash,
    pub contents: Contents<'a>,
    /// Kept for the next build, and not looked into.
    pub facts: Cow<'a, [u8]>,
    /// From [`compress_source`], or empty if the snapshot embeds no source.
    pub source: Cow<'a, [u8]>,
}

/// What resolution found in a file.
#[derive(Default)]
pub struct FileLinks<'a> {
    pub module: Cow<'a, str>,
    /// For the file's own node and each symbol, what to add to the flags in its contents.
    pub flags: Vec<NodeFlags>,
    /// One for each import.
    pub import_targets: Vec<Option<NodeId>>,
    /// Kept for the next build, and not looked into.
    pub depends: Vec<u32>,
}

/// The ids that the nodes of a list of files will have.
pub struct Numbering {
    /// Each file's own node, and then the end.
    starts: Vec<u32>,
}

impl Numbering {
    pub fn of(files: &[FileEntry]) -> Result<Self, Error> {
        let mut starts = vec![0];
        let mut end = 0;
        for file in files {
            end += file.contents.node_count();
            starts.push(i32::try_from(end).map_err(|_| Error::TooLarge("symbols"))?.unsigned_abs());
        }
        Ok(Self { starts })
    }

    /// The ids of the file at that position and then of its symbols.
    #[inline]
    pub fn nodes(&self, file: usize) -> Range<u32> {
        match self.starts.get(file..) {
            Some(&[start, end, ..]) => start..end,
            _ => 0..0,
        }
    }

    /// The number of files and symbols, which is the id of the first folder.
    fn len(&self) -> u32 {
        self.starts.last().copied().unwrap_or(0)
    }
}

/// Everything that goes into a snapshot. Lists of files are in bytewise order of path.
pub struct Draft<'a> {
    pub extractor_version: u64,
    pub files: &'a [FileEntry<'a>],
    /// One for each file.
    pub links: Vec<FileLinks<'a>>,
    /// One for each file.
    pub edges: Vec<FileEdges>,
    pub chunks: &'a Chunks<'a>,
    /// In any order.
    pub unresolved: Vec<Unresolved>,
    /// From the hash of a word in a string literal to a file's position.
    pub mentions: Multimap,
    /// From a key to the position of a file that publishes it.
    pub publishers: Multimap,
    pub skipped: &'a [Skipped<'a>],
    pub project_files: &'a [ProjectFile<'a>],
    pub has_source: bool,
    pub memories: Option<&'a [u8]>,
}

/// A snapshot that is ready to be written.
pub struct Encoded<'a> {
    sections: Sealed<'a>,
    pub nodes: usize,
    pub edges: usize,
}

impl<'a> Draft<'a> {
    pub fn encode(mut self) -> Result<Encoded<'a>, Error> {
        let numbering = Numbering::of(self.files)?;
        let folders = Folders::of(self.files);
        let (files, edges) = (self.files, std::mem::take(&mut self.edges));

        let mut sections = Sections::default();
        let (adjacency, (mut nodes, mut uses)) = rayon::join(
            || Adjacency::new(files, edges, &numbering, &folders),
            || self.into_tables(&numbering, &folders, &mut sections),
        );
        let Adjacency { outgoing, incoming, guests } = adjacency;
        tables::add_guests(guests, &mut nodes, &mut uses);

        summary::summarize(&mut nodes, files, &incoming);

        let (node_count, edges) = (nodes.nodes.len(), outgoing.nodes.len());
        sections.put(Section::Nodes, archived(nodes.size(), nodes, "symbols")?);
        sections.put(Section::Outgoing, archived(outgoing.size(), outgoing, "edges")?);
        sections.put(Section::Incoming, archived(incoming.size(), incoming, "edges")?);
        sections.put(Section::Uses, archived(uses.size(), uses, "uses")?);
        Ok(Encoded { sections: sections.seal()?, nodes: node_count, edges })
    }
}

impl Encoded<'_> {
    /// Writes the snapshot. `out` needs no buffer.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.sections.write(out)
    }
}

/// A file's bytes as a snapshot embeds them.
pub fn compress_source(bytes: &[u8]) -> io::Result<Vec<u8>> {
    zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)
}

/// Archives `tables` straight to where they are written, which spares a copy of them.
fn archived<T>(size: usize, tables: T, what: &'static str) -> Result<Piece<'static>, Error>
where
    T: for<'w, 'a> Serialize<HighSerializer<IoWriter<&'w mut dyn Write>, ArenaHandle<'a>, BoxedError>>,
    T: Send + Sync + 'static,
{
    if size > MAX_ARCHIVE_BYTES {
        return Err(Error::TooLarge(what));
    }
    let as_io = |error: BoxedError| {
        let kind = BoxedError::inner(&error).downcast_ref().map_or(io::ErrorKind::Other, io::Error::kind);
        io::Error::new(kind, error)
    };
    Ok(Piece::Streamed(Box::new(move |out| to_bytes_in(&tables, IoWriter::new(out)).map(drop).map_err(as_io))))
}

macro_rules! size_of_tables {
    ($($type:ty: $($table:ident),*;)*) => {$(
        impl $type {
            /// The bytes in the tables that grow with the repository.
            fn size(&self) -> usize {
                0 $(+ size_of_val(self.$table.as_slice()))*
            }
        }
    )*};
}

size_of_tables! {
    NodeTables: nodes, own_flags, traits, uids, imports, import_targets, files, folders, strings, places, skipped, project_files, chunk_files;
    Csr: offsets, nodes, sites, long_lines;
    UseTables: unresolved_names, unresolved, mentions, publishers, depends, guests, hosts;
}
