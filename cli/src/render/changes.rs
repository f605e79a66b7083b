//! The answers of `changes` and `explore`.

use kenning_engine::query::changes::{Broken, Change, Changed, ChangesAnswer};
use kenning_engine::query::explore::ExploreAnswer;
use serde::Serialize;

use super::memory::reminders;
use super::symbol::depths;
use super::{Render, counted, hint_at_limit, name};
use crate::screen::{BOLD, DIM, ERROR, PLAIN, Screen, Span, WARNING, span};

impl Render for ChangesAnswer {
    fn render(&self, screen: &mut Screen) {
        let base = self.base.as_deref().map_or("the empty repository", |commit| commit.get(..10).unwrap_or(commit));
        let summary = match (self.files.len(), self.changed.len()) {
            (0, _) => format!("No source file differs from {base}."),
            (files, symbols) => {
                format!("Since {base}: {} changed in {}.", counted(symbols, "symbol"), counted(files, "file"))
            }
        };
        screen.line([span(PLAIN, summary)]);
        let changed = self.changed.iter().map(|row| changed_row(screen, row)).collect();
        screen.section("Changed", changed, 0);
        let others = (self.files.iter())
            .filter(|file| !self.changed.iter().any(|row| row.symbol.path() == file.path))
            .map(|file| vec![span(PLAIN, file.change.name()), screen.location(&file.path, 0)])
            .collect();
        screen.section("Changed outside any symbol", others, 0);
        let broken = self.broken.iter().map(|row| broken_row(screen, row)).collect();
        screen.section("Broken", broken, 0);
        reminders(screen, &self.memories, &self.truncated);
        depths(screen, &self.by_depth, &self.truncated);
        let tests = self
            .tests
            .iter()
            .map(|test| vec![name(&test.symbol), screen.location(test.symbol.path(), test.symbol.line)])
            .collect();
        screen.section("Tests to run first", tests, self.truncated.of("tests"));
        hint_at_limit(screen, &self.truncated);
    }
}

fn changed_row(screen: &Screen, row: &Changed) -> Vec<Span> {
    let style = if row.change <= Change::Signature { WARNING } else { PLAIN };
    let detail = (row.now.as_ref().map(|now| format!("now {now}")))
        .or_else(|| row.old_signature.as_ref().map(|old| format!("was {old}")));
    let location = screen.location(row.symbol.path(), row.symbol.line);
    vec![span(style, row.change.name()), name(&row.symbol), location, span(DIM, detail.unwrap_or_default())]
}

fn broken_row(screen: &Screen, row: &Broken) -> Vec<Span> {
    let what = format!("{} {}", row.via.name().to_lowercase(), row.missing);
    vec![name(&row.symbol), screen.location(row.symbol.path(), row.site_line), span(ERROR, what)]
}

/// `changes --tests`: one name a line, for a test runner.
#[derive(Serialize)]
#[serde(transparent)]
pub struct TestNames(pub ChangesAnswer);

impl Render for TestNames {
    fn render(&self, screen: &mut Screen) {
        let mut seen = std::collections::HashSet::new();
        for test in self.0.tests.iter().filter(|test| seen.insert(&test.name)) {
            screen.line([span(PLAIN, &test.name)]);
        }
    }

    fn is_data(&self) -> bool {
        true
    }
}

impl Render for ExploreAnswer {
    fn render(&self, screen: &mut Screen) {
        for line in self.to_string().lines() {
            screen.line([span(if line.starts_with("## ") { BOLD } else { PLAIN }, line)]);
        }
    }

    fn is_found(&self) -> bool {
        !(self.definitions.is_empty() && self.left_out.is_empty())
    }
}
