//! Lays the edges out as compressed sparse rows, in both directions.

use std::ops::Range;

use rayon::prelude::*;
use rkyv::rend::u32_le;

use super::folders::Folders;
use super::{FileEntry, Numbering};
use crate::edge::Label;
use crate::rows::{Csr, GuestRow, LONG_LINE, Pair, SiteRow};
use crate::{Confidence, Edge, EdgeFlags, EdgeKind, NodeId};

/// An edge as one integer, which sorts much faster and in the same order. From the highest bit:
/// source (32), kind (8), line (32), destination (32), confidence (8), label (16).
/// Of two that are the same, the one that is not lent comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Placed(u128);

impl Placed {
    #[inline]
    fn new(edge: &Edge, lent: bool) -> Self {
        let high = u128::from(edge.src.0) << 96 | (edge.kind as u128) << 88 | u128::from(edge.line) << 56;
        Self(
            high | u128::from(edge.dst.0) << 24 | (edge.confidence as u128) << 16 | u128::from(Label::of(edge, lent).0),
        )
    }

    #[inline]
    fn structural(kind: EdgeKind, src: u32, dst: u32, line: u32) -> Self {
        let (src, dst) = (NodeId(src), NodeId(dst));
        Self::new(&Edge { src, dst, kind, line, confidence: Confidence::Structural, flags: EdgeFlags::empty() }, true)
    }

    #[inline]
    fn field(self, shift: u32) -> u32 {
        (self.0 >> shift) as u32
    }
}

/// The edges that are written in one file, packed as soon as they are known, since all are held at once.
pub struct FileEdges {
    /// Those from its own nodes, which it numbers from zero.
    own: Csr,
    /// Those from the nodes of other files.
    guests: Vec<Edge>,
}

impl FileEdges {
    /// Takes, in any order, the edges that resolving the file at `position` gave, and adds those of containment.
    pub fn new(files: &[FileEntry], position: usize, numbering: &Numbering, edges: &[Edge]) -> Self {
        let ids = numbering.nodes(position);
        let mut own = Vec::with_capacity(edges.len() + ids.len());
        own.extend(files[position].contents.rows.iter().zip(ids.clone()).skip(1).map(|(row, id)| {
            let parent = ids.start.saturating_add(row.parent.to_native()).min(id - 1);
            Placed::structural(EdgeKind::Defines, parent, id, row.line.to_native())
        }));
        own.sort_unstable();
        let mut guests = Vec::new();
        for edge in edges.iter().filter(|edge| edge.src.0.max(edge.dst.0) < numbering.len()) {
            if ids.contains(&edge.src.0) { own.push(Placed::new(edge, false)) } else { guests.push(*edge) }
        }
        guests.sort_unstable();
        guests.dedup();
        Self { own: Csr::of(own, ids), guests }
    }
}

pub(super) struct Adjacency {
    pub outgoing: Csr,
    pub incoming: Csr,
    /// For each file, the edges written in it from the nodes of other files.
    pub guests: Vec<Vec<GuestRow>>,
}

impl Adjacency {
    pub fn new(files: &[FileEntry], edges: Vec<FileEdges>, numbering: &Numbering, folders: &Folders) -> Self {
        let (mut parts, guests): (Vec<_>, Vec<_>) = edges.into_iter().map(|file| (file.own, file.guests)).unzip();
        let mut lent: Vec<Placed> = guests.iter().flatten().map(|edge| Placed::new(edge, true)).collect();
        lent.par_sort_unstable();
        parts.par_iter_mut().enumerate().for_each(|(position, part)| {
            let ids = numbering.nodes(position);
            let [first, last] = [ids.start, ids.end].map(|id| lent.partition_point(|edge| edge.field(96) < id));
            if first < last {
                *part = Csr::of(part.placed(ids.clone()).chain(lent[first..last].iter().copied()).collect(), ids);
            }
        });
        let folder_ids = numbering.len()..numbering.len() + folders.0.len() as u32;
        parts.push(Csr::of(contains(files, numbering, folders), folder_ids));

        let outgoing = joined(parts);
        let guests = guests.iter().map(|edges| edges.iter().map(guest_row).collect()).collect();
        Self { incoming: reversed(&outgoing), outgoing, guests }
    }
}

fn guest_row(edge: &Edge) -> GuestRow {
    let label = u32::from(Label::of(edge, true).0);
    GuestRow { src: edge.src.0.into(), dst: edge.dst.0.into(), line: edge.line.into(), label: label.into() }
}

fn contains(files: &[FileEntry], numbering: &Numbering, folders: &Folders) -> Vec<Placed> {
    let files = files.iter().enumerate().map(|(index, file)| (file.path, numbering.nodes(index).start));
    let entries = files.chain(folders.0.iter().map(|folder| folder.path).zip(numbering.len()..));
    let edge =
        |(path, id)| Some(Placed::structural(EdgeKind::Contains, numbering.len() + folders.holding(path)?, id, 0));
    entries.filter_map(edge).collect()
}

/// The rows of all the parts, one after another.
fn joined(parts: Vec<Csr>) -> Csr {
    let nodes = parts.iter().map(|part| part.offsets.len() - 1).sum();
    let mut all = Csr::with_capacity(nodes, parts.iter().map(|part| part.nodes.len()).sum());
    for part in parts {
        let moved = |at: u32_le| at.to_native() + all.nodes.len() as u32;
        all.offsets.extend(part.offsets[1..].iter().map(|&end| u32_le::from(moved(end))));
        all.long_lines.extend(part.long_lines.iter().map(|long| Pair::new(moved(long.key), long.value.to_native())));
        all.nodes.extend_from_slice(&part.nodes);
        all.sites.extend_from_slice(&part.sites);
    }
    all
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
        sites: vec![SiteRow::default(); edges],
        long_lines: Vec::new(),
    };
    for src in 0..next.len() as u32 - 1 {
        for from in outgoing.row(src) {
            let (next, site) = (&mut next[outgoing.nodes[from].to_native() as usize], outgoing.sites[from]);
            incoming.nodes[*next as usize] = src.into();
            incoming.sites[*next as usize] = site;
            if site.line == LONG_LINE {
                incoming.long_lines.push(Pair::new(*next, site.line(from, &outgoing.long_lines)));
            }
            *next += 1;
        }
    }
    incoming.long_lines.sort_unstable();
    incoming
}

impl Csr {
    /// With no rows yet.
    fn with_capacity(nodes: usize, edges: usize) -> Self {
        let mut offsets = Vec::with_capacity(nodes + 1);
        offsets.push(0.into());
        Self { offsets, nodes: Vec::with_capacity(edges), sites: Vec::with_capacity(edges), long_lines: Vec::new() }
    }

    /// A row for each of `ids`, which are the sources of `edges`.
    fn of(mut edges: Vec<Placed>, ids: Range<u32>) -> Self {
        // The stable sort merges runs, and edges that are reused come as one.
        edges.sort();
        edges.dedup_by_key(|edge| edge.0 | u128::from(Label::LENT));
        let mut csr = Self::with_capacity(ids.len(), edges.len());
        for (edge, at) in edges.iter().zip(0u32..) {
            let line = edge.field(56);
            csr.offsets.resize((edge.field(96) - ids.start) as usize + 1, at.into());
            if line >= LONG_LINE.into() {
                csr.long_lines.push(Pair::new(at, line));
            }
            csr.nodes.push(edge.field(24).into());
            csr.sites.push(SiteRow { line: (line.min(LONG_LINE.into()) as u16).into(), label: (edge.0 as u16).into() });
        }
        csr.offsets.resize(ids.len() + 1, (edges.len() as u32).into());
        csr
    }

    /// The edges that [`Self::of`] was given.
    fn placed(&self, ids: Range<u32>) -> impl Iterator<Item = Placed> {
        let edges = ids.zip(0..).flat_map(|(src, row)| self.row(row).map(move |at| (src, at)));
        edges.filter_map(|(src, at)| {
            let (site, dst) = (self.sites[at], NodeId(self.nodes[at].to_native()));
            let label = Label(site.label.to_native());
            Some(Placed::new(&label.edge(NodeId(src), dst, site.line(at, &self.long_lines))?, label.is_lent()))
        })
    }

    #[inline]
    fn row(&self, node: u32) -> Range<usize> {
        self.offsets[node as usize].to_native() as usize..self.offsets[node as usize + 1].to_native() as usize
    }

    /// The edges to `dst`, without their lines, if these are the incoming rows.
    #[inline]
    pub(super) fn edges_to(&self, dst: u32) -> impl Iterator<Item = Edge> {
        let row = self.nodes[self.row(dst)].iter().zip(&self.sites[self.row(dst)]);
        row.filter_map(move |(src, site)| Label(site.label.to_native()).edge(NodeId(src.to_native()), NodeId(dst), 0))
    }
}
