//! `diff`: the symbols and edges that two snapshots do not share, matched by `uid`.
//!
//! Moved lines are no change. Folders and containment are left out, since they follow from the rest.

use std::collections::BTreeMap;

use kenning_index_format::{Confidence, EdgeKind, Node, NodeId, NodeKind, Snapshot, Uid};
use serde::Serialize;

use super::{Row, Truncated, at_most};

pub const DEFAULT_LIMIT: usize = 100;

#[derive(Debug, Default, Serialize)]
pub struct Diff {
    pub symbols: Changes<ChangedSymbol>,
    pub edges: Changes<ChangedEdge>,
    pub truncated: Truncated,
}

/// Each list is in order of file and position.
#[derive(Debug, Serialize)]
pub struct Changes<T> {
    pub added: Vec<T>,
    pub removed: Vec<T>,
    pub changed: Vec<T>,
}

/// A symbol or file, as the new snapshot has it unless it was removed.
#[derive(Debug, Serialize)]
pub struct ChangedSymbol {
    #[serde(flatten)]
    pub symbol: Row,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_signature: Option<String>,
}

/// How a symbol differs from its earlier self. Where several do, the first is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Signature,
    Body,
    Doc,
}

/// All the sites of one kind from one symbol to another.
#[derive(Debug, Serialize)]
pub struct ChangedEdge {
    pub kind: EdgeKind,
    pub src: String,
    pub dst: String,
    pub src_uid: Uid,
    pub dst_uid: Uid,
    /// The line of the first site.
    pub line: u32,
    pub sites: usize,
    /// That of the best-founded site.
    pub confidence: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_sites: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_confidence: Option<f64>,
}

impl<T> Default for Changes<T> {
    fn default() -> Self {
        Self { added: Vec::new(), removed: Vec::new(), changed: Vec::new() }
    }
}

impl<T> Changes<T> {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }
}

impl Change {
    /// `None` if the symbol is the same, wherever its lines now are.
    pub fn between(old: Node, new: Node) -> Option<Self> {
        let changes = [
            (Self::Signature, old.signature() != new.signature()),
            (Self::Body, old.body_hash() != new.body_hash()),
            (Self::Doc, old.doc() != new.doc()),
        ];
        changes.into_iter().find(|&(_, differs)| differs).map(|(change, _)| change)
    }
}

/// The sites that one node has of one kind and target.
#[derive(Clone, Copy)]
struct Sites {
    dst: NodeId,
    line: u32,
    count: usize,
    confidence: Confidence,
}

/// Compares two snapshots, keeping `limit` rows in each list, or all if it is 0.
pub fn diff(old: &Snapshot, new: &Snapshot, limit: usize) -> Diff {
    let mut lists = Lists { old, new, diff: Diff::default(), limit: at_most(limit) };
    if old.checksum() == new.checksum() {
        return lists.diff;
    }
    let is_listed = |node: &Node| node.kind() != NodeKind::Folder;
    for node in old.nodes().filter(is_listed).filter(|node| new.by_uid(node.uid()).is_none()) {
        lists.compare(Some(node), None);
    }
    for node in new.nodes().filter(is_listed) {
        lists.compare(old.by_uid(node.uid()), Some(node));
    }
    lists.diff
}

struct Lists<'a> {
    old: &'a Snapshot,
    new: &'a Snapshot,
    diff: Diff,
    limit: usize,
}

impl Lists<'_> {
    fn compare(&mut self, old: Option<Node>, new: Option<Node>) {
        let Diff { symbols, truncated, .. } = &mut self.diff;
        let change =
            old.zip(new).filter(|(_, new)| new.kind().is_symbol()).and_then(|(old, new)| Change::between(old, new));
        let listed = match (old, new) {
            (None, Some(new)) => Some(("symbols.added", &mut symbols.added, new)),
            (Some(old), None) => Some(("symbols.removed", &mut symbols.removed, old)),
            _ => change.and(new).map(|new| ("symbols.changed", &mut symbols.changed, new)),
        };
        if let Some((name, list, node)) = listed {
            let old_signature = old.filter(|_| change == Some(Change::Signature)).map(|old| old.signature());
            let row = || ChangedSymbol { symbol: Row::identified(node), change, old_signature };
            push(list, row, self.limit, truncated, name);
        }
        self.compare_edges(old, new);
    }

    fn compare_edges(&mut self, old: Option<Node>, new: Option<Node>) {
        let Diff { edges, truncated, .. } = &mut self.diff;
        let (mut before, after) = (sites(self.old, old), sites(self.new, new));
        for (src, (key, now)) in new.into_iter().cycle().zip(after) {
            let row = || ChangedEdge::new(self.new, src, key.0, now);
            match before.remove(&key) {
                None => push(&mut edges.added, row, self.limit, truncated, "edges.added"),
                Some(was) if (was.count, was.confidence) == (now.count, now.confidence) => {}
                Some(was) => {
                    let row = || ChangedEdge {
                        old_sites: Some(was.count),
                        old_confidence: Some(was.confidence.value()),
                        ..row()
                    };
                    push(&mut edges.changed, row, self.limit, truncated, "edges.changed");
                }
            }
        }
        for (src, ((kind, _), was)) in old.into_iter().cycle().zip(before) {
            push(
                &mut edges.removed,
                || ChangedEdge::new(self.old, src, kind, was),
                self.limit,
                truncated,
                "edges.removed",
            );
        }
    }
}

/// Makes a row only if there is room for it, since two unrelated snapshots share nothing.
fn push<T>(list: &mut Vec<T>, row: impl FnOnce() -> T, limit: usize, truncated: &mut Truncated, name: &str) {
    if list.len() < limit { list.push(row()) } else { truncated.add(name, 1) }
}

fn sites(snapshot: &Snapshot, src: Option<Node>) -> BTreeMap<(EdgeKind, Uid), Sites> {
    let mut all = BTreeMap::new();
    let edges = src.into_iter().flat_map(|src| snapshot.outgoing(src.id()));
    for edge in edges.filter(|edge| !edge.kind.is_structural()) {
        let first = Sites { dst: edge.dst, line: edge.line, count: 0, confidence: edge.confidence };
        let sites: &mut Sites = all.entry((edge.kind, snapshot.node(edge.dst).uid())).or_insert(first);
        sites.count += 1;
        sites.confidence = sites.confidence.max(edge.confidence);
    }
    all
}

impl ChangedEdge {
    fn new(snapshot: &Snapshot, src: Node, kind: EdgeKind, sites: Sites) -> Self {
        let dst = snapshot.node(sites.dst);
        Self {
            kind,
            src: src.qname(),
            dst: dst.qname(),
            src_uid: src.uid(),
            dst_uid: dst.uid(),
            line: sites.line,
            sites: sites.count,
            confidence: sites.confidence.value(),
            old_sites: None,
            old_confidence: None,
        }
    }
}
