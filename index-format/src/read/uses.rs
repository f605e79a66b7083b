//! What resolution left beside the edges: unresolved uses, mentions, and the keys between files.

use super::{File, Snapshot};
use crate::rows::{Pair, UnresolvedRow};
use crate::{NodeId, multimap};

/// A use of a name whose target is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    /// The hash of the name.
    pub name: u64,
    pub within: NodeId,
    pub line: u32,
    pub is_call: bool,
}

impl From<Unresolved> for UnresolvedRow {
    fn from(site: Unresolved) -> Self {
        Self {
            name: site.name.into(),
            within: site.within.0.into(),
            site: (site.line << 1 | u32::from(site.is_call)).into(),
        }
    }
}

impl Snapshot {
    /// The unresolved uses of the name with that hash, by node and line.
    pub fn unresolved(&self, name: u64) -> impl Iterator<Item = Unresolved> {
        let rows = &self.roots().uses.unresolved;
        let rows = &rows[rows.partition_point(|row| row.name < name)..];
        rows.iter().take_while(move |row| row.name == name).filter_map(|row| self.unresolved_use(row))
    }

    /// By name, node and line.
    pub fn all_unresolved(&self) -> impl Iterator<Item = Unresolved> {
        self.roots().uses.unresolved.iter().filter_map(|row| self.unresolved_use(row))
    }

    /// The files with a word of that hash in a string literal.
    pub fn mentioning(&self, word: u32) -> impl Iterator<Item = File<'_>> {
        multimap::values(&self.roots().uses.mentions, word).filter_map(|file| self.file_at(file as usize))
    }

    /// The hash of each word in a string literal, with its file's position, sorted.
    pub fn all_mentions(&self) -> impl Iterator<Item = (u32, u32)> {
        entries(&self.roots().uses.mentions)
    }

    /// Each key that a file publishes, with the file's position, sorted.
    pub fn all_publishers(&self) -> impl Iterator<Item = (u32, u32)> {
        entries(&self.roots().uses.publishers)
    }

    #[inline]
    fn unresolved_use(&self, row: &UnresolvedRow) -> Option<Unresolved> {
        let (within, site) = (self.checked(row.within.to_native())?, row.site.to_native());
        Some(Unresolved { name: row.name.to_native(), within, line: site >> 1, is_call: site & 1 != 0 })
    }
}

impl File<'_> {
    /// The keys that its resolution rests on, as they were given.
    pub fn depends(self) -> impl ExactSizeIterator<Item = u32> {
        self.row.depends.of(&self.snapshot.roots().uses.depends).iter().map(|key| key.to_native())
    }
}

fn entries(pairs: &[Pair]) -> impl Iterator<Item = (u32, u32)> {
    pairs.iter().map(|pair| (pair.key.to_native(), pair.value.to_native()))
}
