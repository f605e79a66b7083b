//! `stats`: what the graph holds, and what it had to leave out.

use std::collections::BTreeMap;

use kenning_index_format::{Confidence, EdgeKind, NodeKind, Snapshot};
use serde::Serialize;

use super::{Outcome, Query, Truncated};
use crate::project::{Skipped, View};

#[derive(Clone, Copy, Debug)]
pub struct Stats;

#[derive(Debug, Serialize)]
pub struct StatsAnswer {
    #[serde(flatten)]
    pub size: Size,
    pub nodes: usize,
    pub edges: usize,
    pub node_kinds: BTreeMap<NodeKind, u64>,
    pub edge_kinds: BTreeMap<EdgeKind, u64>,
    /// Edges by their confidence.
    pub confidence: BTreeMap<String, u64>,
    /// Uses whose target is unknown.
    pub unresolved: u64,
    /// Files with a syntax error, of which the readable part is in the graph.
    pub parse_errors: u64,
    pub index_bytes: usize,
    pub skipped: Vec<Skipped>,
    pub truncated: Truncated,
}

/// How much code a project has, and in which languages.
#[derive(Debug, Serialize)]
pub struct Size {
    pub project: String,
    pub files: usize,
    pub lines: u64,
    pub symbols: u64,
    pub languages: Vec<Language>,
}

#[derive(Debug, Serialize)]
pub struct Language {
    pub name: String,
    pub files: u64,
    pub lines: u64,
    pub symbols: u64,
}

impl Size {
    pub(crate) fn of(view: &View) -> Self {
        let summary = view.snapshot().summary();
        let languages: Vec<Language> = (summary.languages())
            .map(|language| Language {
                name: language.name.to_owned(),
                files: language.files,
                lines: language.lines,
                symbols: language.symbols,
            })
            .collect();
        Self {
            project: view.name(),
            files: view.snapshot().files().len(),
            lines: summary.lines(),
            symbols: languages.iter().fold(0, |sum, language| language.symbols.saturating_add(sum)),
            languages,
        }
    }
}

impl Query for Stats {
    type Answer = StatsAnswer;

    fn run(&self, view: &View) -> Outcome<StatsAnswer> {
        use Confidence::{Declared, Inferred, Name, Structural, Unique};
        let snapshot = view.snapshot();
        let summary = snapshot.summary();
        let confidence = [Name, Unique, Inferred, Declared, Structural]
            .map(|level| (format!("{:?}", level.value()), summary.edges_with(level)));
        Ok(StatsAnswer {
            size: Size::of(view),
            nodes: snapshot.node_count(),
            edges: snapshot.edge_count(),
            node_kinds: NodeKind::ALL.map(|kind| (kind, summary.nodes(kind))).into(),
            edge_kinds: EdgeKind::ALL.map(|kind| (kind, summary.edges(kind))).into(),
            confidence: confidence.into(),
            unresolved: summary.unresolved(),
            parse_errors: summary.parse_errors(),
            index_bytes: snapshot.bytes().len(),
            skipped: skipped(snapshot),
            truncated: Truncated::default(),
        })
    }
}

pub(crate) fn skipped(snapshot: &Snapshot) -> Vec<Skipped> {
    (snapshot.skipped()).map(|file| Skipped { path: file.path.to_owned(), reason: file.reason.to_owned() }).collect()
}
