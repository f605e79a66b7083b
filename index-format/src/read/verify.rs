//! Checks that a snapshot is whole, and that its tables agree with each other.

use rayon::prelude::*;

use super::{File, Snapshot};
use crate::container::Section;
use crate::rows::{ArchivedCsr, Pair, Run};
use crate::{Edge, EdgeKind, Error, NodeId, NodeKind};

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::damaged(otherwise)) }
}

impl Snapshot {
    /// Reads every byte, and finds any that changed since it was written.
    pub fn verify_checksums(&self) -> Result<(), Error> {
        self.table.verify(self.bytes())
    }

    /// Checks the checksums and every index.
    pub fn verify(&self) -> Result<(), Error> {
        self.verify_checksums()?;
        self.verify_contents()
    }

    /// Checks every index against the graph, which a forged file with right checksums may fail.
    pub fn verify_contents(&self) -> Result<(), Error> {
        self.verify_files()?;
        self.verify_nodes()?;
        self.verify_edges()?;
        self.verify_uses()?;
        self.verify_names()?;
        self.searcher()?.verify()?;
        (0..self.files().len())
            .into_par_iter()
            .filter_map(|index| self.file_at(index))
            .try_for_each(|file| file.source().map(drop))
    }

    /// What opening can afford: that the tables with a row for each node or edge agree in length.
    pub(super) fn verify_lengths(&self) -> Result<(), Error> {
        let (tables, nodes, edges) = (self.tables(), self.node_count(), self.edge_count());
        let fits =
            |csr: &ArchivedCsr| csr.offsets.len() == nodes + 1 && [csr.nodes.len(), csr.sites.len()] == [edges; 2];
        let agree = [tables.traits.len(), tables.own_flags.len()] == [nodes; 2]
            && tables.files.len() + tables.folders.len() <= nodes
            && tables.imports.len() == tables.import_targets.len()
            && fits(self.roots().outgoing)
            && fits(self.roots().incoming);
        require(agree, "its tables differ in length")
    }

    /// Checks that the files have sound paths and share out the rows and bytes that are theirs.
    /// That, with the checksums, is enough to build on the snapshot in bounded time and memory.
    pub fn verify_files(&self) -> Result<(), Error> {
        let (tables, uses) = (self.tables(), self.roots().uses);
        let tiles = |len: usize, run: fn(File) -> Run| {
            let end =
                self.files().map(run).try_fold(0, |end, run| (run.range().start == end).then_some(run.range().end));
            end == Some(len)
        };
        let spans_fit =
            [Section::Text, Section::Facts, Section::Sources].into_iter().enumerate().all(|(part, section)| {
                let mut spans = tables
                    .files
                    .iter()
                    .map(|row| [row.text, row.facts, row.source][part].within(self.section(section)));
                spans.try_fold(0, |end, span| span.filter(|span| span.start == end).map(|span| span.end)).is_some()
            });
        let shared_out = spans_fit
            && tiles(self.first_folder(), |file| file.row.nodes)
            && tiles(tables.imports.len(), |file| file.row.imports)
            && tiles(uses.depends.len(), |file| file.row.depends)
            && tiles(uses.guests.len(), |file| file.row.guests)
            && self.files().all(|file| !file.node_ids().is_empty())
            && self.roots().outgoing.offsets.is_sorted();
        require(shared_out, "its files overlap or leave gaps")?;
        let is_relative = |path: &str| path.split('/').all(|part| !matches!(part, "" | "." | ".."));
        require(self.files().map(File::path).all(is_relative), "a path leads outside the project")?;
        let sorted = self.files().map(File::path).is_sorted_by(|a, b| a < b)
            && self.folders().map(|folder| folder.path()).is_sorted_by(|a, b| a < b);
        require(sorted, "its paths are out of order")
    }

    fn verify_nodes(&self) -> Result<(), Error> {
        let placed = self.files().all(|file| {
            let is_own = |node: super::Node| node.file().is_some_and(|owner| owner.index() == file.index());
            file.node().kind() == NodeKind::File
                && is_own(file.node())
                && file.symbols().all(|symbol| symbol.kind().is_symbol() && is_own(symbol) && symbol.parent().is_some())
        });
        require(placed, "a node is not in its file")?;
        let mut expected: Vec<Pair> = self.nodes().map(|node| Pair::new(node.uid().key(), node.id().0)).collect();
        expected.par_sort_unstable();
        require(expected == *self.tables().uids, "the uid index does not match the nodes")?;
        let counted =
            |kind| self.nodes().filter(|node| node.kind() == kind).count() as u64 == self.summary().nodes(kind);
        require(NodeKind::ALL.into_iter().all(counted), "the node counts are wrong")
    }

    fn verify_edges(&self) -> Result<(), Error> {
        let offsets = &self.roots().incoming.offsets;
        require(offsets.is_sorted(), "its edges overlap")?;
        let mut edges: Vec<Edge> = self.all_edges().collect();
        require(edges.len() == self.edge_count() && edges.is_sorted(), "an edge is out of range or out of order")?;
        let counted = |kind| edges.iter().filter(|edge| edge.kind == kind).count() as u64 == self.summary().edges(kind);
        require(EdgeKind::ALL.into_iter().all(counted), "the edge counts are wrong")?;
        edges.par_sort_by_key(|edge| edge.dst);
        let incoming = (0..self.node_count() as u32).flat_map(|id| self.incoming(NodeId(id)));
        require(incoming.eq(edges), "the incoming edges do not mirror the outgoing ones")
    }

    fn verify_uses(&self) -> Result<(), Error> {
        let (uses, files) = (self.roots().uses, self.files().len());
        let is_sound = |pairs: &[Pair], values: usize| {
            pairs.is_sorted() && pairs.iter().all(|pair| (pair.value.to_native() as usize) < values)
        };
        let sound = [&uses.mentions, &uses.publishers, &uses.hosts].into_iter().all(|pairs| is_sound(pairs, files))
            && is_sound(&self.tables().places, self.node_count())
            && self.all_unresolved().is_sorted()
            && self.all_unresolved().count() == uses.unresolved.len();
        require(sound, "an index of uses is out of range or out of order")
    }
}
