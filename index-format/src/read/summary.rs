//! The counts and rankings that were worked out when the snapshot was written.

use super::Snapshot;
use crate::rows::{Pair, SummaryRow};
use crate::{Confidence, EdgeKind, NodeId, NodeKind};

/// Figures about the whole graph, none of which takes a walk over it.
#[derive(Clone, Copy)]
pub struct Summary<'a> {
    snapshot: &'a Snapshot,
    row: &'a SummaryRow,
}

/// How much of the repository is in one language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Language<'a> {
    pub name: &'a str,
    pub files: u64,
    pub symbols: u64,
    pub lines: u64,
}

/// A much-used node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranked {
    pub node: NodeId,
    /// For a symbol, the other nodes that use it. For a file, the other files that use anything in it.
    pub dependents: u32,
}

impl Snapshot {
    pub fn summary(&self) -> Summary<'_> {
        Summary { snapshot: self, row: &self.tables().summary }
    }
}

impl<'a> Summary<'a> {
    pub fn nodes(self, kind: NodeKind) -> u64 {
        count(self.row.nodes[kind as usize].to_native())
    }

    pub fn edges(self, kind: EdgeKind) -> u64 {
        count(self.row.edges[kind as usize].to_native())
    }

    pub fn edges_with(self, confidence: Confidence) -> u64 {
        count(self.row.confidences[confidence as usize].to_native())
    }

    pub fn lines(self) -> u64 {
        self.languages().map(|language| language.lines).sum()
    }

    pub fn unresolved(self) -> u64 {
        self.snapshot.roots().uses.unresolved.len() as u64
    }

    /// The number of files with syntax errors.
    pub fn parse_errors(self) -> u64 {
        count(self.row.parse_errors.to_native())
    }

    pub fn entry_point_count(self) -> u64 {
        count(self.row.entry_points.to_native())
    }

    /// The one with the most files first.
    pub fn languages(self) -> impl Iterator<Item = Language<'a>> {
        self.snapshot.tables().languages.iter().map(|row| Language {
            name: self.snapshot.string(row.name),
            files: row.files.to_native().into(),
            symbols: row.symbols.to_native().into(),
            lines: count(row.lines.to_native()),
        })
    }

    /// Up to 100 symbols outside tests, the most depended-on first.
    pub fn top_symbols(self) -> impl Iterator<Item = Ranked> {
        self.ranked(&self.snapshot.tables().top_symbols)
    }

    /// Up to 100 files outside tests, the most depended-on first.
    pub fn top_files(self) -> impl Iterator<Item = Ranked> {
        self.ranked(&self.snapshot.tables().top_files)
    }

    /// Up to 100 entry points outside tests, the nearest to the root first.
    pub fn entry_points(self) -> impl Iterator<Item = NodeId> {
        self.snapshot.tables().entry_points.iter().filter_map(move |id| self.snapshot.checked(id.to_native()))
    }

    fn ranked(self, rows: &'a [Pair]) -> impl Iterator<Item = Ranked> {
        rows.iter().filter_map(move |row| {
            Some(Ranked { node: self.snapshot.checked(row.key.to_native())?, dependents: row.value.to_native() })
        })
    }
}

/// Caps a damaged count, so that callers can add counts up without overflow.
pub(super) fn count(stored: u64) -> u64 {
    stored.min(u32::MAX.into())
}
