//! What `index` is asked, and what it says while it runs and when it is done.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Serialize;

use super::refresh::Update;
use crate::build;
use crate::disk::Root;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct IndexOptions {
    pub jobs: Option<NonZeroUsize>,
    pub name: Option<String>,
    /// Reuse nothing from the present index.
    pub full: bool,
    /// A snapshot to take facts from.
    pub from: Option<PathBuf>,
    /// Where to write a self-contained snapshot.
    pub output: Option<PathBuf>,
    pub with_source: bool,
    pub with_memories: bool,
}

impl IndexOptions {
    pub(super) fn check(&self) -> Result<()> {
        if (self.with_source || self.with_memories) && self.output.is_none() {
            let what = "--with-source and --with-memories apply to a snapshot file";
            return Err(Error::new(what, "add -o FILE"));
        }
        if self.full && self.from.is_some() {
            let what = "--full reuses nothing, so --from would have no effect";
            return Err(Error::new(what, "leave one of them out"));
        }
        Ok(())
    }
}

/// Called from any thread, and never when the tree is unchanged.
pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Another process is building this index.
    Waiting,
    Scanning,
    Parsing {
        done: usize,
        total: usize,
    },
    Resolving,
    Writing,
}

impl From<build::Progress> for Progress {
    fn from(build::Progress { stage, done, total }: build::Progress) -> Self {
        match stage {
            build::Stage::Parse => Self::Parsing { done, total },
            build::Stage::Resolve => Self::Resolving,
            build::Stage::Write => Self::Writing,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct IndexReport {
    /// In the registry.
    pub name: Option<String>,
    pub root: String,
    pub files: usize,
    pub parsed: usize,
    pub reused: usize,
    pub nodes: usize,
    pub edges: usize,
    pub skipped: Vec<Skipped>,
    pub seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

impl IndexReport {
    pub(super) fn new(root: &Root, update: &Update) -> Self {
        let snapshot = &update.index.snapshot;
        let files = snapshot.files().len();
        let skipped = snapshot
            .skipped()
            .map(|skipped| Skipped { path: skipped.path.to_owned(), reason: skipped.reason.to_owned() });
        Self {
            name: None,
            root: root.path().display().to_string(),
            files,
            parsed: update.parsed,
            reused: files.saturating_sub(update.parsed),
            nodes: snapshot.node_count(),
            edges: snapshot.edge_count(),
            skipped: skipped.collect(),
            seconds: 0.0,
            output: None,
            warnings: Vec::new(),
        }
    }
}
