//! `overview`: a first look at a repository.

use std::cmp::Reverse;

use kenning_index_format::{Folder, NodeKind, Ranked, Snapshot};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clusters::Clusters;
use super::stats::{Size, skipped};
use super::walk::members;
use super::{Outcome, Query, Row, Truncated};
use crate::project::{Skipped, View};

const MAX_FOLDERS: usize = 20;
/// A folder that holds more than this share of all symbols is shown with its main subfolders.
const LARGE_FOLDER_PERCENT: u64 = 10;
const MAX_CLUSTERS: usize = 8;
/// Clustering takes time in proportion to the graph, so a larger one leaves it to `clusters`.
const MAX_CLUSTERED_EDGES: usize = 500_000;
const TOP_FILES: usize = 10;
const TOP_SYMBOLS: usize = 20;
const MAX_ENTRY_POINTS: usize = 10;
const MAX_SKIPPED: usize = 5;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Overview {}

#[derive(Debug, Serialize)]
pub struct OverviewAnswer {
    #[serde(flatten)]
    pub size: Size,
    pub folders: Vec<FolderRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clusters: Vec<ClusterRow>,
    pub top_files: Vec<Hub>,
    pub top_symbols: Vec<Hub>,
    pub entry_points: Vec<Row>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Skipped>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct FolderRow {
    pub path: String,
    pub files: u64,
    pub symbols: u64,
}

#[derive(Debug, Serialize)]
pub struct ClusterRow {
    pub name: String,
    pub files: usize,
}

/// Something that much else depends on.
#[derive(Debug, Serialize)]
pub struct Hub {
    #[serde(flatten)]
    pub symbol: Row,
    pub dependents: u32,
}

impl Query for Overview {
    type Answer = OverviewAnswer;

    fn run(&self, view: &View) -> Outcome<OverviewAnswer> {
        let snapshot = view.snapshot();
        let summary = snapshot.summary();
        let size = Size::of(view);
        let hub = |ranked: Ranked| Hub { symbol: Row::new(snapshot.node(ranked.node)), dependents: ranked.dependents };
        let entry_points: Vec<Row> =
            (summary.entry_points().take(MAX_ENTRY_POINTS)).map(|id| Row::new(snapshot.node(id))).collect();
        let mut skipped = skipped(snapshot);
        let mut truncated = Truncated::default();
        truncated.cut("skipped", &mut skipped, MAX_SKIPPED);
        truncated.add("entry_points", (summary.entry_point_count() as usize).saturating_sub(entry_points.len()));
        Ok(OverviewAnswer {
            folders: main_folders(snapshot, size.symbols, &mut truncated),
            clusters: main_clusters(snapshot, &mut truncated),
            size,
            top_files: summary.top_files().take(TOP_FILES).map(hub).collect(),
            top_symbols: summary.top_symbols().take(TOP_SYMBOLS).map(hub).collect(),
            entry_points,
            skipped,
            truncated,
        })
    }
}

fn main_clusters(snapshot: &Snapshot, truncated: &mut Truncated) -> Vec<ClusterRow> {
    if snapshot.edge_count() > MAX_CLUSTERED_EDGES {
        return Vec::new();
    }
    let found = Clusters { limit: MAX_CLUSTERS }.of(snapshot);
    truncated.add("clusters", found.truncated.of("clusters"));
    found.clusters.into_iter().map(|cluster| ClusterRow { name: cluster.name, files: cluster.files.len() }).collect()
}

/// The top-level folders and the subfolders of the large ones, by path. Tests are not opened up.
fn main_folders(snapshot: &Snapshot, all_symbols: u64, truncated: &mut Truncated) -> Vec<FolderRow> {
    let is_tests = |folder: &Folder| folder.files().take(50).all(|file| file.node().is_test());
    let is_large =
        |folder: &Folder| folder.symbol_count().saturating_mul(100) > all_symbols.saturating_mul(LARGE_FOLDER_PERCENT);

    let mut shown = Vec::new();
    let mut waiting: Vec<Folder> = snapshot.folders().filter(|folder| !folder.path().contains('/')).collect();
    // The step count bounds a damaged snapshot whose folders contain each other.
    for _ in 0..MAX_FOLDERS * 10 {
        waiting.sort_by_key(|folder| (folder.symbol_count(), Reverse(folder.path())));
        let Some(folder) = waiting.pop_if(|_| shown.len() < MAX_FOLDERS) else { break };
        let inner: Vec<Folder> = match is_large(&folder) && !is_tests(&folder) {
            true => (members(snapshot, folder.node().id()).filter(|node| node.kind() == NodeKind::Folder))
                .filter_map(|node| snapshot.folder(node.path()))
                .collect(),
            false => Vec::new(),
        };
        // A folder such as `src/main/java` that only leads to another says nothing.
        if !inner.iter().any(|inner| inner.file_count() == folder.file_count()) {
            shown.push(FolderRow {
                path: folder.path().to_owned(),
                files: folder.file_count(),
                symbols: folder.symbol_count(),
            });
        }
        waiting.extend(inner);
    }
    truncated.add("folders", waiting.len());
    shown.sort_by(|a, b| a.path.cmp(&b.path));
    shown
}
