//! `clusters`: groups of files that use each other far more than they use the rest. Tests are left out.

mod louvain;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kenning_index_format::{Confidence, EdgeKind, File, Node, NodeId, NodeKind, Snapshot};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Outcome, Query, Row, Truncated};
use crate::project::View;
use louvain::Graph;

const KEY_SYMBOLS: usize = 3;
/// Smaller projects get more attempts at a better partition, for the same effort.
const FILES_TIMES_ATTEMPTS: usize = 4_000;
const MAX_ATTEMPTS: usize = 16;

#[derive(Clone, Debug)]
pub struct Clusters {
    pub limit: usize,
}

impl Clusters {
    pub const DEFAULT_LIMIT: usize = 20;
}

#[derive(Debug, Serialize)]
pub struct ClustersAnswer {
    pub total: usize,
    pub modularity: f64,
    /// What grouping the files by folder would score.
    pub folder_modularity: f64,
    /// Files that use no other and that none uses.
    pub unconnected: usize,
    pub clusters: Vec<Cluster>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct Cluster {
    /// Its main folder and its most used symbols.
    pub name: String,
    pub key_symbols: Vec<Row>,
    /// The best connected first.
    pub files: Vec<String>,
}

impl Query for Clusters {
    type Answer = ClustersAnswer;

    fn run(&self, view: &View) -> Outcome<ClustersAnswer> {
        Ok(self.of(view.snapshot()))
    }
}

impl Clusters {
    /// The largest first.
    pub fn of(&self, snapshot: &Snapshot) -> ClustersAnswer {
        let files: Vec<File> = snapshot.files().filter(|file| !file.node().is_test()).collect();
        let graph = Graph::new(files.len(), uses(snapshot, &files));
        let communities = graph.communities((FILES_TIMES_ATTEMPTS / files.len().max(1)).min(MAX_ATTEMPTS));
        let mut groups = vec![Vec::new(); files.len()];
        communities.iter().enumerate().for_each(|(file, &community)| groups[community].push(file));
        groups.retain(|group| group.len() > 1);
        groups.sort_by_key(|group| Reverse(group.len()));
        let (total, grouped) = (groups.len(), groups.iter().map(Vec::len).sum::<usize>());
        let mut truncated = Truncated::default();
        truncated.cut("clusters", &mut groups, self.limit);
        let describe = |mut group: Vec<usize>| {
            group.sort_by(|&a, &b| graph.degree(b).total_cmp(&graph.degree(a)));
            cluster(&group.into_iter().map(|file| files[file]).collect::<Vec<_>>())
        };
        let rounded = |communities: &[usize]| (graph.modularity(communities) * 1e4).round() / 1e4;
        ClustersAnswer {
            total,
            modularity: rounded(&communities),
            folder_modularity: rounded(&by_folder(&files)),
            unconnected: files.len() - grouped,
            clusters: groups.into_iter().map(describe).collect(),
            truncated,
        }
    }
}

/// From one file to another: how many distinct pairs of nodes a confident use, import or supertype joins.
fn uses(snapshot: &Snapshot, files: &[File]) -> Vec<(usize, usize, f64)> {
    let mut position = vec![None; snapshot.files().len()];
    files.iter().enumerate().for_each(|(at, file)| position[file.index()] = Some(at));
    let counts = |kind| matches!(kind, EdgeKind::Calls | EdgeKind::References | EdgeKind::Extends | EdgeKind::Imports);
    let mut last_user = vec![u32::MAX; snapshot.node_count()];
    let (mut weights, mut pairs, mut used) = (Vec::new(), vec![0; files.len()], Vec::new());
    for (from, file) in files.iter().enumerate() {
        let ids = file.node_ids();
        for edge in ids.clone().flat_map(|id| snapshot.outgoing(NodeId(id))) {
            if !ids.contains(&edge.dst.0)
                && counts(edge.kind)
                && edge.confidence >= Confidence::Unique
                && std::mem::replace(&mut last_user[edge.dst.index()], edge.src.0) != edge.src.0
                && let Some(to) = snapshot.node(edge.dst).file().and_then(|file| position[file.index()])
            {
                used.extend((pairs[to] == 0).then_some(to));
                pairs[to] += 1;
            }
        }
        weights.extend(used.drain(..).map(|to| (from, to, f64::from(std::mem::take(&mut pairs[to])))));
    }
    weights
}

fn by_folder(files: &[File]) -> Vec<usize> {
    let mut numbers = FxHashMap::default();
    let number = |file: &File| {
        let next = numbers.len();
        *numbers.entry(file.folder().map(|folder| folder.node().id())).or_insert(next)
    };
    files.iter().map(number).collect()
}

fn cluster(files: &[File]) -> Cluster {
    let mut symbols: Vec<Node> = Vec::new();
    for symbol in files.iter().flat_map(|file| file.symbols()) {
        let place = symbols.partition_point(|known| known.popularity() >= symbol.popularity());
        if place < KEY_SYMBOLS && symbol.kind() != NodeKind::Constant && symbol.scoped() == symbol.name() {
            symbols.insert(place, symbol);
            symbols.truncate(KEY_SYMBOLS);
        }
    }
    let names: Vec<&str> = symbols.iter().map(|symbol| symbol.name()).collect();
    let parts = [main_folder(files), &names.join(", ")].map(str::to_owned);
    Cluster {
        name: parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": "),
        key_symbols: symbols.into_iter().map(Row::new).collect(),
        files: files.iter().map(|file| file.path().to_owned()).collect(),
    }
}

/// The deepest folder that holds a third of the files; of two as deep, the fuller.
fn main_folder<'a>(files: &[File<'a>]) -> &'a str {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for path in files.iter().map(|file| file.path()) {
        path.match_indices('/').for_each(|(end, _)| *counts.entry(&path[..end]).or_default() += 1);
    }
    let large = counts.into_iter().filter(|&(_, count)| count > 1 && 3 * count >= files.len());
    large.max_by_key(|&(folder, count)| (folder.matches('/').count(), count)).map_or("", |(folder, _)| folder)
}
