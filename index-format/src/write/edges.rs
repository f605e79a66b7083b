//! Lays the edges out as compressed sparse rows, in both directions.

use rayon::prelude::*;

use super::folders::Folders;
use super::{FileEntry, Numbering};
use crate::edge::Label;
use crate::rows::{Csr, GuestRow};
use crate::{Confidence, Edge, EdgeFlags, EdgeKind, NodeId};

/// An edge in its source's row. Of two that are the same, the one that is not lent sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Placed {
    edge: Edge,
    lent: bool,
}

impl Placed {
    fn structural(kind: EdgeKind, src: u32, dst: u32, line: u32) -> Self {
        let (src, dst) = (NodeId(src), NodeId(dst));
        Self {
            edge: Edge { src, dst, kind, line, confidence: Confidence::Structural, flags: EdgeFlags::empty() },
            lent: true,
        }
    }
}

pub(super) struct Adjacency {
    pub outgoing: Csr,
    pub incoming: Csr,
    /// For each file, the edges written in it from the nodes of other files.
    pub guests: Vec<Vec<GuestRow>>,
}

impl Adjacency {
    /// Takes the edges that resolving each file gave, and adds those of containment.
    pub fn new(files: &[FileEntry], mut resolved: Vec<Vec<Edge>>, numbering: &Numbering, folders: &Folders) -> Self {
        let guests: Vec<Vec<Edge>> =
            resolved.par_iter_mut().enumerate().map(|(file, edges)| take_guests(edges, file, numbering)).collect();
        let mut all_guests: Vec<Edge> = guests.concat();
        all_guests.sort_unstable();

        let rows_of = |(index, (file, edges)): (usize, (&FileEntry, Vec<Edge>))| {
            let ids = numbering.nodes(index);
            let [first, last] = [ids.start, ids.end].map(|id| all_guests.partition_point(|edge| edge.src.0 < id));
            let defines = file.contents.rows.iter().zip(ids.clone()).skip(1).map(|(row, id)| {
                let parent = ids.start.saturating_add(row.parent.to_native()).min(id - 1);
                Placed::structural(EdgeKind::Defines, parent, id, row.line.to_native())
            });
            let own = edges.into_iter().map(|edge| Placed { edge, lent: false });
            let lent = all_guests[first..last].iter().map(|&edge| Placed { edge, lent: true });
            sorted(own.chain(defines).chain(lent).collect())
        };
        let mut rows: Vec<Vec<Placed>> = files.par_iter().zip(resolved).enumerate().map(rows_of).collect();
        rows.push(sorted(contains(files, numbering, folders)));

        let outgoing = outgoing(rows, numbering.len() as usize + folders.0.len());
        let guests = guests.iter().map(|edges| edges.iter().map(guest_row).collect()).collect();
        Self { incoming: reversed(&outgoing), outgoing, guests }
    }
}

/// Leaves in `edges` those from `file` itself, and gives the others.
fn take_guests(edges: &mut Vec<Edge>, file: usize, numbering: &Numbering) -> Vec<Edge> {
    let own = numbering.nodes(file);
    edges.retain(|edge| edge.src.0 < numbering.len() && edge.dst.0 < numbering.len());
    let mut guests: Vec<Edge> = edges.extract_if(.., |edge| !own.contains(&edge.src.0)).collect();
    guests.sort_unstable();
    guests.dedup();
    guests
}

fn guest_row(edge: &Edge) -> GuestRow {
    let label = u32::from(Label::of(edge, true).0);
    GuestRow { src: edge.src.0.into(), dst: edge.dst.0.into(), line: edge.line.into(), label: label.into() }
}

fn sorted(mut edges: Vec<Placed>) -> Vec<Placed> {
    // The stable sort merges runs, and edges that are reused come sorted.
    edges.sort();
    edges.dedup_by_key(|placed| placed.edge);
    edges
}

fn contains(files: &[FileEntry], numbering: &Numbering, folders: &Folders) -> Vec<Placed> {
    let files = files.iter().enumerate().map(|(index, file)| (file.path, numbering.nodes(index).start));
    let entries = files.chain(folders.0.iter().map(|folder| folder.path).zip(numbering.len()..));
    let edge =
        |(path, id)| Some(Placed::structural(EdgeKind::Contains, numbering.len() + folders.holding(path)?, id, 0));
    entries.filter_map(edge).collect()
}

fn outgoing(rows: Vec<Vec<Placed>>, nodes: usize) -> Csr {
    let edges = rows.iter().map(Vec::len).sum();
    let mut csr = Csr {
        offsets: Vec::with_capacity(nodes + 1),
        nodes: Vec::with_capacity(edges),
        lines: Vec::with_capacity(edges),
        labels: Vec::with_capacity(edges),
    };
    for Placed { edge, lent } in rows.into_iter().flatten() {
        csr.offsets.resize(edge.src.index() + 1, (csr.nodes.len() as u32).into());
        csr.nodes.push(edge.dst.0.into());
        csr.lines.push(edge.line.into());
        csr.labels.push(Label::of(&edge, lent).0.into());
    }
    csr.offsets.resize(nodes + 1, (edges as u32).into());
    csr
}

/// A counting sort by destination, which keeps the edges to each node in order of source.
fn reversed(outgoing: &Csr) -> Csr {
    let mut next = vec![0u32; outgoing.offsets.len()];
    outgoing.nodes.iter().for_each(|dst| next[dst.to_native() as usize + 1] += 1);
    (1..next.len()).for_each(|node| next[node] += next[node - 1]);
    let edges = outgoing.nodes.len();
    let mut incoming = Csr {
        offsets: next.iter().map(|&start| start.into()).collect(),
        nodes: vec![0.into(); edges],
        lines: vec![0.into(); edges],
        labels: vec![0.into(); edges],
    };
    for src in 0..next.len() as u32 - 1 {
        for from in outgoing.row(src) {
            let next = &mut next[outgoing.nodes[from].to_native() as usize];
            let to = *next as usize;
            *next += 1;
            incoming.nodes[to] = src.into();
            incoming.lines[to] = outgoing.lines[from];
            incoming.labels[to] = outgoing.labels[from];
        }
    }
    incoming
}

impl Csr {
    fn row(&self, node: u32) -> std::ops::Range<usize> {
        let [start, end] = [node, node + 1].map(|node| self.offsets[node as usize].to_native() as usize);
        start..end
    }

    /// The edges to `dst`, if these are the incoming rows.
    pub(super) fn edges_to(&self, dst: u32) -> impl Iterator<Item = Edge> {
        self.row(dst).filter_map(move |at| {
            Label(self.labels[at].to_native()).edge(
                NodeId(self.nodes[at].to_native()),
                NodeId(dst),
                self.lines[at].to_native(),
            )
        })
    }
}
