//! One step through the graph in either direction, with dynamic dispatch taken into account.

use kenning_index_format::{Confidence, Edge, EdgeFlags, EdgeKind, Node, NodeId, NodeKind, Snapshot};
use rustc_hash::FxHashSet;

use super::rows::{Use, label};
use crate::{Error, Result};

/// Keeps what is resolved or inferred, and leaves out guesses from a name alone.
pub const DEFAULT_MIN_CONFIDENCE: f64 = 0.5;

pub(crate) fn default_min_confidence() -> f64 {
    DEFAULT_MIN_CONFIDENCE
}

pub(crate) fn check_confidence(value: f64) -> Result<()> {
    match (0.0..=1.0).contains(&value) {
        true => Ok(()),
        false => Err(Error::new(format!("{value} is not a confidence"), "give a number from 0 to 1, such as 0.7")),
    }
}

/// A way for the code at `edge.src` to reach `callee`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    /// Its confidence is that of the weakest edge that the step relies on.
    pub edge: Edge,
    /// `edge.dst`, or an override of it.
    pub callee: NodeId,
}

impl Step {
    pub fn is_dispatch(&self) -> bool {
        self.callee != self.edge.dst
    }

    /// The row for the code that takes this step.
    pub fn user(&self, snapshot: &Snapshot) -> Use {
        Use {
            dispatch: self.is_dispatch(),
            through: self.is_dispatch().then(|| label(snapshot.node(self.edge.dst)).to_owned()),
            from: self.callee,
            ..Use::new(snapshot, &self.edge, self.edge.src)
        }
    }
}

pub(crate) fn is_use(kind: EdgeKind) -> bool {
    matches!(kind, EdgeKind::Calls | EdgeKind::References)
}

fn can_dispatch(edge: &Edge) -> bool {
    is_use(edge.kind) && !edge.flags.contains(EdgeFlags::DIRECT)
}

/// The steps of one breadth-first search, in one direction.
///
/// Dispatch through a method is followed only the first time that the search meets it, which is
/// also the shortest way. Otherwise many overrides with many callers would cost their product.
pub(crate) struct Walk<'a> {
    snapshot: &'a Snapshot,
    min_confidence: f64,
    dispatched: FxHashSet<NodeId>,
}

impl<'a> Walk<'a> {
    pub fn new(snapshot: &'a Snapshot, min_confidence: f64) -> Self {
        Self { snapshot, min_confidence, dispatched: FxHashSet::default() }
    }

    fn trusts(&self, edge: &Edge) -> bool {
        edge.confidence.value() >= self.min_confidence
    }

    /// Every step that ends at `node`: its incoming edges, then the uses of what it overrides.
    pub fn users(&mut self, node: NodeId, mut visit: impl FnMut(Step)) {
        for edge in self.snapshot.incoming(node).filter(|edge| self.trusts(edge)) {
            visit(Step { edge, callee: node });
        }
        self.dispatching_users(node, visit);
    }

    pub fn dispatching_users(&mut self, node: NodeId, mut visit: impl FnMut(Step)) {
        for (declaration, confidence) in self.relatives(node, Toward::Declarations) {
            let edges = self.snapshot.incoming(declaration);
            for edge in edges.filter(|edge| can_dispatch(edge) && self.trusts(edge)) {
                visit(Step { edge: weakened(edge, confidence), callee: node });
            }
        }
    }

    /// Every call and reference that `node` makes, then the overrides that they can reach.
    pub fn uses(&mut self, node: NodeId, mut visit: impl FnMut(Step)) {
        let mut edges: Vec<Edge> =
            (self.snapshot.outgoing(node)).filter(|edge| is_use(edge.kind) && self.trusts(edge)).collect();
        edges.iter().for_each(|&edge| visit(Step { edge, callee: edge.dst }));
        edges.retain(can_dispatch);
        for edge in edges {
            for (callee, confidence) in self.relatives(edge.dst, Toward::Overrides) {
                visit(Step { edge: weakened(edge, confidence), callee });
            }
        }
    }

    /// The methods above or below `method` in its hierarchy that this search has not yet met.
    pub fn relatives(&mut self, method: NodeId, toward: Toward) -> Vec<(NodeId, Confidence)> {
        let mut found = Vec::new();
        if !matches!(self.snapshot.node(method).kind(), NodeKind::Method | NodeKind::Function) {
            return found;
        }
        if toward == Toward::Overrides && !self.dispatched.insert(method) {
            return found;
        }
        let snapshot = self.snapshot;
        let mut next = Some((method, Confidence::Structural));
        let mut done = 0;
        while let Some((node, confidence)) = next {
            let mut follow = |edge: Edge, other: NodeId| {
                if edge.kind == EdgeKind::Overrides && self.trusts(&edge) && self.dispatched.insert(other) {
                    found.push((other, confidence.min(edge.confidence)));
                }
            };
            match toward {
                Toward::Declarations => snapshot.outgoing(node).for_each(|edge| follow(edge, edge.dst)),
                Toward::Overrides => snapshot.incoming(node).for_each(|edge| follow(edge, edge.src)),
            }
            next = found.get(done).copied();
            done += 1;
        }
        found
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Toward {
    Declarations,
    Overrides,
}

fn weakened(edge: Edge, confidence: Confidence) -> Edge {
    Edge { confidence: edge.confidence.min(confidence), ..edge }
}

/// What is defined or contained directly in a node, in source order.
pub(crate) fn members<'a>(snapshot: &'a Snapshot, node: NodeId) -> impl Iterator<Item = Node<'a>> + use<'a> {
    (snapshot.outgoing(node))
        .filter(|edge| matches!(edge.kind, EdgeKind::Defines | EdgeKind::Contains))
        .map(|edge| snapshot.node(edge.dst))
}

/// A node and, for a type, a file or a folder, everything inside it.
pub(crate) fn with_members(snapshot: &Snapshot, node: Node) -> Vec<NodeId> {
    let mut all = vec![node.id()];
    if matches!(node.kind(), NodeKind::Function | NodeKind::Method) {
        return all;
    }
    let mut seen: FxHashSet<NodeId> = all.iter().copied().collect();
    let mut done = 0;
    while let Some(&next) = all.get(done) {
        all.extend(members(snapshot, next).map(|member| member.id()).filter(|id| seen.insert(*id)));
        done += 1;
    }
    all
}
