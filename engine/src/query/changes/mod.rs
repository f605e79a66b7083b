//! `changes`: what the working tree changes since a revision, what that affects, and what it breaks.

mod broken;
mod edits;
mod git;
mod past;
mod symbols;

use std::collections::BTreeMap;

use kenning_index_format::{Confidence, Edge, EdgeFlags, Node, NodeId, Snapshot};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::impact::{Impact, Reach};
use super::tests_reaching::tests_reaching;
use super::walk::{Step, check_confidence, default_min_confidence};
use super::{Outcome, Query, Row, Truncated, Use};
use crate::memory::{self, Reminder};
use crate::project::View;
use crate::{Error, lang};
pub use broken::Broken;
pub use edits::Change;
use git::Git;
pub use symbols::Changed;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Changes {
    /// Default HEAD; "main..." is the merge base
    pub rev: Option<String>,
    #[serde(default = "Impact::default_depth")]
    pub depth: usize,
    #[serde(default = "default_min_confidence")]
    pub min_confidence: f64,
    /// Rows per depth, and tests
    #[serde(default = "Impact::default_per_depth")]
    pub per_depth: usize,
}

#[derive(Debug, Serialize)]
pub struct ChangesAnswer {
    /// The commit compared with; none in a repository that has no commit yet.
    pub base: Option<String>,
    pub changed: Vec<Changed>,
    pub broken: Vec<Broken>,
    pub memories: Vec<Reminder>,
    /// Affected symbols at every depth, shown or not.
    pub total: usize,
    pub by_depth: BTreeMap<usize, Vec<Use>>,
    /// The tests to run first, nearest first. They are no proof that the others are safe.
    pub tests: Vec<Test>,
    /// The source files that differ, even if only outside their symbols.
    pub files: Vec<ChangedFile>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct Test {
    #[serde(flatten)]
    pub symbol: Row,
    /// As the language's test runner takes it.
    pub name: String,
    pub depth: usize,
}

#[derive(Debug, Serialize)]
pub struct ChangedFile {
    pub path: String,
    pub change: Change,
}

impl Query for Changes {
    type Answer = ChangesAnswer;
    const FAVOURED: &'static [&'static str] = &["changed", "broken", "memories", "by_depth.1", "tests"];

    fn run(&self, view: &View) -> Outcome<ChangesAnswer> {
        check_confidence(self.min_confidence)?;
        let root = (view.root()).ok_or_else(|| {
            Error::new("a snapshot file has no working tree", "compare two snapshots with \"kenning diff\"")
        })?;
        let now = view.snapshot();
        let base = Git { folder: root.path() }.base(self.rev.as_deref())?;
        let edits = edits::since(view, root, base.as_ref())?;
        let then = past::edited_files(root, &edits)?;
        let changed = symbols::compare(view, &then, &edits);
        let broken = broken::find(root, now, &then, &edits, &changed)?;

        let present: Vec<Node> =
            (changed.iter().filter(|row| row.change != Change::Removed)).map(|row| now.node(row.symbol.id)).collect();
        let bereft = owners_of_removed(now, &then, &changed);
        let seeds: Vec<NodeId> = present.iter().map(|node| node.id()).collect();
        let reach =
            Reach::from_users(now, &seeds, broken.iter().map(dangling_step).collect(), self.depth, self.min_confidence);

        let mut truncated = Truncated::default();
        let mut by_depth = reach.rows(None, self.per_depth, &mut truncated);
        for row in by_depth.values_mut().flatten().filter(|row| row.from == row.symbol.id) {
            let missing = broken.iter().find(|broken| broken.symbol.id == row.from);
            (row.through, row.also_at) = (missing.map(|broken| broken.missing.clone()), Vec::new());
        }
        let files = edits.iter().filter_map(|edit| Some(edit.new?.node()));
        let concerned: Vec<Node> = present.iter().chain(&bereft).copied().chain(files).collect();
        let removed: Vec<_> = then.nodes().map(|node| node.uid()).filter(|uid| now.by_uid(*uid).is_none()).collect();
        let starts = (seeds.iter().copied())
            .chain(bereft.iter().map(|node| node.id()))
            .chain(broken.iter().map(|broken| broken.symbol.id))
            .chain(test_files_edited_outside_symbols(&edits, &changed));
        Ok(ChangesAnswer {
            base: base.map(|commit| commit.0),
            memories: memory::reminders_with_removed(view, &concerned, &removed, &mut truncated),
            total: reach.total(),
            by_depth,
            tests: tests(now, &starts.collect::<Vec<_>>(), self.per_depth, &mut truncated),
            files: edits.iter().map(|edit| ChangedFile { path: edit.path.clone(), change: edit.change() }).collect(),
            changed,
            broken,
            truncated,
        })
    }
}

/// What is gone has no node, so the step of a broken use leads back to its own.
fn dangling_step(broken: &Broken) -> Step {
    let user = broken.symbol.id;
    let edge = Edge {
        src: user,
        dst: user,
        kind: broken.via,
        confidence: Confidence::Declared,
        flags: EdgeFlags::empty(),
        line: broken.site_line,
    };
    Step { edge, callee: user }
}

/// The types that lost a member: their users may now run an inherited one.
fn owners_of_removed<'a>(now: &'a Snapshot, then: &Snapshot, changed: &[Changed]) -> Vec<Node<'a>> {
    (changed.iter().filter(|row| row.change == Change::Removed))
        .filter_map(|row| now.by_uid(then.by_uid(row.uid)?.parent()?.uid()))
        .filter(|owner| owner.kind().is_symbol())
        .collect()
}

/// Where tests are unnamed functions, an edit to one changes no symbol.
fn test_files_edited_outside_symbols(edits: &[edits::Edit], changed: &[Changed]) -> Vec<NodeId> {
    let explained: FxHashSet<&str> = changed.iter().map(|row| row.symbol.path()).collect();
    (edits.iter().filter_map(|edit| edit.new))
        .filter(|file| {
            file.node().is_test() && (lang::has_unnamed_tests(file.lang()) || !explained.contains(file.path()))
        })
        .map(|file| file.node().id())
        .collect()
}

fn tests(snapshot: &Snapshot, code: &[NodeId], limit: usize, truncated: &mut Truncated) -> Vec<Test> {
    let mut reached = tests_reaching(snapshot, code);
    truncated.cut("tests", &mut reached, limit);
    (reached.into_iter())
        .map(|reach| Test { symbol: Row::new(reach.test), name: lang::test_name(reach.test), depth: reach.depth })
        .collect()
}
