//! The mapped reader: opening a snapshot, and its tables as a whole.

mod edges;
mod file;
mod graph;
mod node;
mod summary;
mod uses;
mod verify;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use memmap2::{Mmap, MmapMut};
use rkyv::Portable;
use rkyv::api::low::LowValidator;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use tantivy::InvertedIndexReader;
use tantivy::directory::OwnedBytes;

pub use edges::{AllEdges, Edges};
pub use file::{File, Folder, Import, ProjectFile, Skipped};
pub use node::Node;
pub use summary::{Language, Ranked, Summary};
pub use uses::Unresolved;

use crate::container::{Section, Table};
use crate::rows::{ArchivedCsr, ArchivedNodeTables, ArchivedUseTables, Run};
use crate::{Error, NodeId};

/// The archived sections, validated once.
struct Roots<'a> {
    nodes: &'a ArchivedNodeTables,
    outgoing: &'a ArchivedCsr,
    incoming: &'a ArchivedCsr,
    uses: &'a ArchivedUseTables,
}

self_cell::self_cell!(
    struct Mapping {
        owner: OwnedBytes,
        #[covariant]
        dependent: Roots,
    }
);

/// An open snapshot. No accessor panics: where the bytes are damaged it gives an empty value.
pub struct Snapshot {
    mapping: Mapping,
    table: Table,
    pub(crate) segments: OnceLock<Vec<Arc<InvertedIndexReader>>>,
}

impl Snapshot {
    /// Maps the file at `path`. Only the header is checked: see [`Self::verify_checksums`].
    pub fn open(path: &Path) -> Result<Self, Error> {
        // Opening a FIFO would wait for a writer.
        if !path.metadata()?.is_file() {
            return Err(Error::Foreign);
        }
        let file = std::fs::File::open(path)?;
        // SAFETY: a snapshot is replaced by renaming another over it, and never written in place.
        #[allow(unsafe_code)]
        let map = unsafe { Mmap::map(&file) }?;
        Self::from_map(map)
    }

    /// Copies a snapshot that is in memory.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        // Unlike a `Vec<u8>`, a mapping is sure to be aligned for the tables.
        let mut map = MmapMut::map_anon(bytes.len())?;
        map.copy_from_slice(bytes);
        Self::from_map(map.make_read_only()?)
    }

    fn from_map(map: Mmap) -> Result<Self, Error> {
        let table = Table::read(&map)?;
        let mapping = Mapping::try_new(OwnedBytes::new(map), |bytes| {
            Ok::<_, Error>(Roots {
                nodes: root(bytes, &table, Section::Nodes)?,
                outgoing: root(bytes, &table, Section::Outgoing)?,
                incoming: root(bytes, &table, Section::Incoming)?,
                uses: root(bytes, &table, Section::Uses)?,
            })
        })?;
        let snapshot = Self { mapping, table, segments: OnceLock::new() };
        snapshot.verify_lengths()?;
        Ok(snapshot)
    }

    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        self.mapping.borrow_owner()
    }

    /// The checksum of the section table, which identifies the content.
    pub fn checksum(&self) -> u64 {
        self.table.checksum
    }

    /// The version of the extractor whose facts it holds.
    pub fn extractor_version(&self) -> u64 {
        self.tables().summary.extractor_version.to_native()
    }

    /// Whether the source of its files is embedded.
    pub fn has_source(&self) -> bool {
        self.tables().summary.has_source != 0
    }

    /// The memories that were embedded, as they were given.
    pub fn memories(&self) -> Option<&[u8]> {
        (self.tables().summary.has_memories != 0).then(|| self.section(Section::Memories))
    }

    #[inline]
    pub fn node_count(&self) -> usize {
        self.tables().nodes.len()
    }

    pub fn edge_count(&self) -> usize {
        self.roots().outgoing.nodes.len()
    }

    /// `id`, if there is such a node.
    #[inline]
    pub(crate) fn checked(&self, id: u32) -> Option<NodeId> {
        ((id as usize) < self.node_count()).then_some(NodeId(id))
    }

    #[inline]
    fn roots(&self) -> &Roots<'_> {
        self.mapping.borrow_dependent()
    }

    #[inline]
    pub(crate) fn tables(&self) -> &ArchivedNodeTables {
        self.roots().nodes
    }

    fn string(&self, run: Run) -> &str {
        run.text(&self.tables().strings)
    }

    pub(crate) fn section(&self, section: Section) -> &[u8] {
        &self.bytes()[self.table.range(section)]
    }

    pub(crate) fn shared_section(&self, section: Section) -> OwnedBytes {
        self.mapping.borrow_owner().slice(self.table.range(section))
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({:016x})", self.checksum())
    }
}

fn root<'a, T>(bytes: &'a [u8], table: &Table, section: Section) -> Result<&'a T, Error>
where
    T: Portable + for<'v> CheckBytes<LowValidator<'v, Failure>>,
{
    rkyv::api::low::access(&bytes[table.range(section)])
        .map_err(|Failure| Error::damaged(format!("the {section:?} section cannot be read")))
}
