//! What resolution left beside the edges: unresolved uses, mentions, and the keys between files.

use std::ops::Range;

use super::{File, Snapshot};
use crate::rows::Pair;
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

impl Snapshot {
    /// The unresolved uses of the name with that hash, by node and line.
    pub fn unresolved(&self, name: u64) -> impl Iterator<Item = Unresolved> {
        let names = &self.roots().uses.unresolved_names;
        let found = names.get(multimap::seek(names, name, |row| row.name.to_native())).filter(|row| row.name == name);
        found.into_iter().flat_map(move |row| self.unresolved_uses(name, row.sites.range()))
    }

    /// By name, node and line.
    pub fn all_unresolved(&self) -> impl Iterator<Item = Unresolved> {
        let mut done = 0;
        self.roots().uses.unresolved_names.iter().flat_map(move |row| {
            // Damaged runs must not make the same uses come again for every name.
            let sites = row.sites.range().start.max(done)..row.sites.range().end;
            done = done.max(sites.end);
            self.unresolved_uses(row.name.to_native(), sites)
        })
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

    fn unresolved_uses(&self, name: u64, sites: Range<usize>) -> impl Iterator<Item = Unresolved> {
        self.roots().uses.unresolved.get(sites).unwrap_or_default().iter().filter_map(move |row| {
            let (within, site) = (self.checked(row.within.to_native())?, row.site.to_native());
            Some(Unresolved { name, within, line: site >> 1, is_call: site & 1 != 0 })
        })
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
