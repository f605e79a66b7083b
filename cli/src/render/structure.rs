//! The answers about a whole project's structure: `dead`, `cycles` and `clusters`.

use kenning_engine::query::clusters::ClustersAnswer;
use kenning_engine::query::cycles::{CyclesAnswer, ImportKind};
use kenning_engine::query::dead::{DeadAnswer, Unused};

use super::{Render, counted, hint_at_limit, name};
use crate::screen::{BOLD, DIM, PLAIN, Screen, span};

/// Of a cluster's files; `--json` has them all.
const SHOWN_FILES: usize = 5;

impl Render for DeadAnswer {
    fn render(&self, screen: &mut Screen) {
        if self.total == 0 {
            return screen.line([span(PLAIN, "No dead code.")]);
        }
        let row = |Unused { symbol, lines, used_by_dead_code }: &Unused| {
            let note = if *used_by_dead_code { ", used only by dead code" } else { "" };
            let about = format!("{}, {}{note}", symbol.kind.name().to_lowercase(), counted(*lines as usize, "line"));
            vec![name(symbol), screen.location(symbol.path(), symbol.line), span(DIM, about)]
        };
        let rows = self.results.iter().map(row).collect();
        screen.section("Nothing live refers to", rows, self.truncated.of("results"));
        hint_at_limit(screen, &self.truncated);
    }
}

fn described(kind: ImportKind) -> &'static str {
    match kind {
        ImportKind::TopLevel => "at the top level",
        ImportKind::FunctionLevel => "inside a function",
        ImportKind::TypeOnly => "for types only",
    }
}

impl Render for CyclesAnswer {
    fn render(&self, screen: &mut Screen) {
        screen.line([span(BOLD, counted(self.total, "import cycle"))]);
        for cycle in &self.cycles {
            screen.line([]);
            let files = counted(cycle.files.len(), "file");
            screen.line([span(BOLD, files), span(PLAIN, format!(", closed by an import {}", described(cycle.kind)))]);
            let rows = cycle.shortest.iter().map(|link| {
                let note = if link.kind == ImportKind::TopLevel { "" } else { described(link.kind) };
                vec![
                    screen.location(&link.from, link.line),
                    span(PLAIN, format!("imports {}", screen.path(&link.to))),
                    span(DIM, note),
                ]
            });
            screen.table("  ", rows.collect());
        }
        screen.more(self.truncated.of("cycles"));
        hint_at_limit(screen, &self.truncated);
    }
}

impl Render for ClustersAnswer {
    fn render(&self, screen: &mut Screen) {
        let scores = format!(", modularity {:.2} (by folder: {:.2})", self.modularity, self.folder_modularity);
        screen.line([span(BOLD, counted(self.total, "cluster")), span(PLAIN, scores)]);
        for cluster in &self.clusters {
            let rows = cluster.files.iter().take(SHOWN_FILES).map(|path| vec![screen.location(path, 0)]).collect();
            screen.section(&cluster.name, rows, cluster.files.len().saturating_sub(SHOWN_FILES));
        }
        screen.more(self.truncated.of("clusters"));
        hint_at_limit(screen, &self.truncated);
    }
}
