//! What `install` and `uninstall` say they did, or would do.

use kenning_engine::Result;
use serde::Serialize;
use similar::TextDiff;

use super::agents::{Agent, Target};
use super::edit::Outcome;
use crate::render::Render;
use crate::screen::{BOLD, DIM, PLACE, PLAIN, Screen, span};

#[derive(Serialize)]
pub struct Report {
    changes: Vec<Change>,
    dry_run: bool,
    #[serde(skip)]
    is_install: bool,
}

#[derive(Serialize)]
pub struct Change {
    agent: Agent,
    path: String,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Changed,
    Unchanged,
    LeftAlone,
    Failed,
}

impl Change {
    pub fn new(agent: Agent, target: &Target, outcome: Result<Outcome>, with_diff: bool) -> Self {
        let path = target.file.display().to_string();
        let (status, diff) = match &outcome {
            Ok(Outcome::Edited { before, after }) => (Status::Changed, with_diff.then(|| diff(&path, before, after))),
            Ok(Outcome::Unchanged) => (Status::Unchanged, None),
            Ok(Outcome::LeftAlone) => (Status::LeftAlone, None),
            Err(_) => (Status::Failed, None),
        };
        Self { agent, path, status, diff, error: outcome.err().map(|error| error.to_string()) }
    }
}

/// With no lines of context, which could hold another server's secrets.
fn diff(path: &str, before: &Option<String>, after: &Option<String>) -> String {
    let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
    let lines = TextDiff::from_lines(before, after);
    let mut diff = lines.unified_diff();
    diff.context_radius(0).header(path, path).to_string()
}

impl Report {
    pub fn new(mut changes: Vec<Change>, is_install: bool, dry_run: bool) -> Self {
        changes.retain(|change| is_install || change.status != Status::Unchanged);
        Self { changes, dry_run, is_install }
    }

    pub fn errors(&self) -> impl Iterator<Item = &str> {
        (self.changes.iter()).filter_map(|change| change.error.as_deref())
    }

    fn verb(&self, status: Status) -> &'static str {
        match (status, self.is_install, self.dry_run) {
            (Status::Changed, true, false) => "added to",
            (Status::Changed, true, true) => "would be added to",
            (Status::Changed, false, false) => "removed from",
            (Status::Changed, false, true) => "would be removed from",
            (Status::Unchanged, ..) => "already in",
            (Status::LeftAlone, ..) => "left your own version in",
            (Status::Failed, ..) => "could not change",
        }
    }
}

impl Render for Report {
    fn render(&self, screen: &mut Screen) {
        for change in &self.changes {
            screen.line([
                span(BOLD, change.agent.title()),
                span(PLAIN, format!(": {} ", self.verb(change.status))),
                span(PLACE, &change.path),
            ]);
            screen.paragraph("", PLAIN, change.diff.as_deref().unwrap_or_default());
        }
        let changed = (self.changes.iter()).any(|change| change.status == Status::Changed);
        if self.changes.is_empty() {
            screen.line([span(DIM, "Nothing to remove.")]);
        } else if changed && !self.dry_run {
            screen.note("Restart an agent that is running for this to take effect.");
        }
    }
}
