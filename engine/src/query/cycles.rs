//! `cycles`: groups of files that import each other, each with a shortest loop.

use std::collections::VecDeque;

use kenning_index_format::{EdgeFlags, EdgeKind, NodeId, Snapshot};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{Outcome, Query, Truncated};
use crate::project::View;

/// In a larger group, the shortest loop through the first so many files is taken.
const MAX_STARTS: usize = 500;

#[derive(Clone, Debug)]
pub struct Cycles {
    pub limit: usize,
}

impl Cycles {
    pub const DEFAULT_LIMIT: usize = 20;
}

/// When an import takes effect. A cycle is of the latest kind that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ImportKind {
    /// As the file is loaded.
    TopLevel,
    /// When a function runs.
    FunctionLevel,
    /// Never: only the type checker sees it.
    TypeOnly,
}

#[derive(Debug, Serialize)]
pub struct CyclesAnswer {
    pub total: usize,
    pub cycles: Vec<Cycle>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct Cycle {
    pub kind: ImportKind,
    /// Every file that can reach every other.
    pub files: Vec<String>,
    #[serde(rename = "loop")]
    pub shortest: Vec<Link>,
}

/// One import of a loop.
#[derive(Debug, Serialize)]
pub struct Link {
    pub from: String,
    pub line: u32,
    pub to: String,
    pub kind: ImportKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Import {
    kind: ImportKind,
    line: u32,
}

type Imports = DiGraph<NodeId, Import>;

impl Query for Cycles {
    type Answer = CyclesAnswer;

    fn run(&self, view: &View) -> Outcome<CyclesAnswer> {
        let snapshot = view.snapshot();
        let all = imports(snapshot);
        let path = |file: NodeIndex| snapshot.node(all[file]).path().to_owned();
        let mut known = FxHashSet::default();
        let mut cycles = Vec::new();
        for kind in [ImportKind::TopLevel, ImportKind::FunctionLevel, ImportKind::TypeOnly] {
            let graph = all.filter_map(|_, &file| Some(file), |_, &import| (import.kind <= kind).then_some(import));
            for mut group in kosaraju_scc(&graph).into_iter().filter(|group| group.len() > 1) {
                group.sort_unstable();
                // Later kinds only add edges, so a group that has not grown is the same one.
                if known.insert((group[0], group.len())) {
                    let link = |edge: EdgeReference<Import>| Link {
                        from: path(edge.source()),
                        line: edge.weight().line,
                        to: path(edge.target()),
                        kind: edge.weight().kind,
                    };
                    let shortest = shortest_loop(&graph, &group, kind).into_iter().map(link).collect();
                    cycles.push(Cycle { kind, files: group.into_iter().map(path).collect(), shortest });
                }
            }
        }
        cycles.sort_by(|a, b| (a.kind, b.files.len(), &a.files).cmp(&(b.kind, a.files.len(), &b.files)));
        let (total, mut truncated) = (cycles.len(), Truncated::default());
        truncated.cut("cycles", &mut cycles, self.limit);
        Ok(CyclesAnswer { total, cycles, truncated })
    }
}

/// The files in path order, with the earliest import between each two.
fn imports(snapshot: &Snapshot) -> Imports {
    let mut graph = Imports::new();
    let indices: FxHashMap<NodeId, NodeIndex> =
        snapshot.files().map(|file| (file.node().id(), graph.add_node(file.node().id()))).collect();
    for from in graph.node_indices() {
        let edges = snapshot.outgoing(graph[from]).filter(|edge| edge.kind == EdgeKind::Imports);
        let mut targets: Vec<(NodeIndex, Import)> = edges
            .filter_map(|edge| Some((*indices.get(&edge.dst)?, Import { kind: kind_of(edge.flags), line: edge.line })))
            .collect();
        targets.sort_unstable();
        targets.dedup_by_key(|&mut (to, _)| to);
        targets.into_iter().rev().for_each(|(to, import)| _ = graph.add_edge(from, to, import));
    }
    graph
}

fn kind_of(flags: EdgeFlags) -> ImportKind {
    if flags.contains(EdgeFlags::TYPE_ONLY) {
        ImportKind::TypeOnly
    } else if flags.contains(EdgeFlags::DEFERRED) {
        ImportKind::FunctionLevel
    } else {
        ImportKind::TopLevel
    }
}

/// A shortest loop in a sorted group that starts with an import of the given kind.
fn shortest_loop<'g>(graph: &'g Imports, group: &[NodeIndex], kind: ImportKind) -> Vec<EdgeReference<'g, Import>> {
    let is_inside = |edge: &EdgeReference<Import>| group.binary_search(&edge.target()).is_ok();
    let first_steps = |start| graph.edges(start).filter(move |edge| edge.weight().kind == kind && is_inside(edge));
    let mut best: Vec<EdgeReference<Import>> = Vec::new();
    for &start in group.iter().filter(|&&start| first_steps(start).next().is_some()).take(MAX_STARTS) {
        let mut reached_by = FxHashMap::default();
        let mut waiting: VecDeque<_> = first_steps(start).map(|edge| (edge, 1)).collect();
        while let Some((edge, length)) =
            waiting.pop_front().filter(|&(_, length)| best.is_empty() || length < best.len())
        {
            if edge.target() == start {
                best = std::iter::successors(Some(edge), |edge| reached_by.get(&edge.source()).copied()).collect();
                best.reverse();
            } else if let std::collections::hash_map::Entry::Vacant(entry) = reached_by.entry(edge.target()) {
                entry.insert(edge);
                waiting.extend(graph.edges(edge.target()).filter(is_inside).map(|next| (next, length + 1)));
            }
        }
    }
    best
}
