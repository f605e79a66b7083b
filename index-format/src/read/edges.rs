//! The edges of a snapshot, in either direction.

use std::ops::Range;

use petgraph::Direction;
use rkyv::rend::u32_le;

use super::{File, Snapshot};
use crate::edge::Label;
use crate::rows::{Pair, SiteRow};
use crate::{Edge, NodeId, multimap};

/// The edges from or to one node.
#[derive(Clone)]
pub struct Edges<'a> {
    node: NodeId,
    direction: Direction,
    node_count: usize,
    others: &'a [u32_le],
    sites: &'a [SiteRow],
    long_lines: &'a [Pair],
    left: Range<usize>,
}

/// Every edge, by source.
#[derive(Clone)]
pub struct AllEdges<'a> {
    snapshot: &'a Snapshot,
    current: Edges<'a>,
}

impl Snapshot {
    /// The edges from `id`, by kind, line and destination.
    #[inline]
    pub fn outgoing(&self, id: NodeId) -> Edges<'_> {
        self.edges_of(id, Direction::Outgoing)
    }

    /// The edges to `id`, by source, kind and line.
    #[inline]
    pub fn incoming(&self, id: NodeId) -> Edges<'_> {
        self.edges_of(id, Direction::Incoming)
    }

    pub fn all_edges(&self) -> AllEdges<'_> {
        AllEdges { snapshot: self, current: self.outgoing(NodeId(0)) }
    }

    /// The file that the edge's line is in: its source's, unless it is written in another.
    pub fn site_file(&self, edge: &Edge) -> Option<File<'_>> {
        let mut hosts =
            multimap::values(&self.roots().uses.hosts, edge.src.0).filter_map(|file| self.file_at(file as usize));
        hosts.find(|host| host.guest_edges().any(|guest| guest == *edge)).or_else(|| self.node(edge.src).file())
    }

    #[inline]
    pub(super) fn edges_of(&self, node: NodeId, direction: Direction) -> Edges<'_> {
        let csr = match direction {
            Direction::Outgoing => self.roots().outgoing,
            Direction::Incoming => self.roots().incoming,
        };
        let left = match csr.offsets.get(node.index()..) {
            Some([start, end, ..]) => start.to_native() as usize..(end.to_native() as usize).min(csr.nodes.len()),
            _ => 0..0,
        };
        let (others, sites, long_lines) = (&*csr.nodes, &*csr.sites, &*csr.long_lines);
        Edges { node, direction, node_count: self.node_count(), others, sites, long_lines, left }
    }
}

impl File<'_> {
    /// The edges that resolving this file gave, less repeats.
    pub fn resolved_edges(self) -> Vec<Edge> {
        let ids = self.node_ids();
        let [start, end] = [ids.start, ids.end].map(|id| self.snapshot.outgoing(NodeId(id)).left.start);
        let mut all = Vec::with_capacity(end.min(self.snapshot.edge_count()).saturating_sub(start));
        for id in ids {
            let edges = self.snapshot.outgoing(NodeId(id));
            for at in edges.left.clone() {
                if let Some((edge, label)) = edges.at(at)
                    && !label.is_lent()
                {
                    all.push(edge);
                }
            }
        }
        all.extend(self.guest_edges());
        all
    }

    fn guest_edges(self) -> impl Iterator<Item = Edge> {
        let node = |id: u32_le| self.snapshot.checked(id.to_native());
        let rows = self.row.guests.of(&self.snapshot.roots().uses.guests).iter();
        rows.filter_map(move |row| {
            Label(row.label.to_native() as u16).edge(node(row.src)?, node(row.dst)?, row.line.to_native())
        })
    }
}

impl Edges<'_> {
    #[inline]
    fn at(&self, at: usize) -> Option<(Edge, Label)> {
        let other = Some(NodeId(self.others.get(at)?.to_native())).filter(|other| other.index() < self.node_count)?;
        let (src, dst) = match self.direction {
            Direction::Outgoing => (self.node, other),
            Direction::Incoming => (other, self.node),
        };
        let site = self.sites.get(at)?;
        let label = Label(site.label.to_native());
        Some((label.edge(src, dst, site.line(at, self.long_lines))?, label))
    }
}

impl Iterator for Edges<'_> {
    type Item = Edge;

    #[inline]
    fn next(&mut self) -> Option<Edge> {
        loop {
            let at = self.left.next()?;
            if let Some((edge, _)) = self.at(at) {
                return Some(edge);
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.left.len()))
    }
}

impl Iterator for AllEdges<'_> {
    type Item = Edge;

    #[inline]
    fn next(&mut self) -> Option<Edge> {
        loop {
            if let Some(edge) = self.current.next() {
                return Some(edge);
            }
            let done = self.current.left.start;
            self.current = self.snapshot.outgoing(self.snapshot.checked(self.current.node.0 + 1)?);
            // Damaged offsets must not make the same edges come again for every node.
            self.current.left.start = self.current.left.start.max(done);
        }
    }
}
