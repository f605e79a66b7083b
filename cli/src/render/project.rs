//! Answers about a whole project: `index`, `overview`, `stats`, `projects` and `sql`.

use kenning_engine::project::{IndexReport, Skipped};
use kenning_engine::query::overview::{Hub, OverviewAnswer};
use kenning_engine::query::projects::Projects;
use kenning_engine::query::sql::{Cell, SqlAnswer};
use kenning_engine::query::stats::{Size, StatsAnswer};

use super::{Render, counted, name, symbol_row};
use crate::screen::{BOLD, DIM, PLACE, PLAIN, Screen, Span, WARNING, span};

impl Render for IndexReport {
    fn render(&self, screen: &mut Screen) {
        let size = format!(
            "{}, {} and {}",
            counted(self.files, "file"),
            counted(self.nodes, "node"),
            counted(self.edges, "edge")
        );
        screen.line([
            span(PLAIN, "Indexed "),
            span(BOLD, self.name.as_ref().unwrap_or(&self.root)),
            span(PLAIN, format!(": {size} in {:.2} s", self.seconds)),
            span(DIM, format!(" ({} parsed, {} reused)", self.parsed, self.reused)),
        ]);
        if let Some(output) = &self.output {
            screen.line([span(PLAIN, "Wrote "), span(PLACE, output)]);
        }
        skipped(screen, &self.skipped, 0);
        self.warnings.iter().for_each(|warning| screen.aside(format!("warning: {warning}")));
    }
}

fn skipped(screen: &mut Screen, files: &[Skipped], left_out: usize) {
    let rows = files.iter().map(|file| vec![screen.location(&file.path, 0), span(WARNING, &file.reason)]).collect();
    screen.section("Skipped", rows, left_out);
}

fn amount(count: u64, noun: &str) -> Span {
    span(PLAIN, counted(count as usize, noun))
}

fn size(screen: &mut Screen, size: &Size) {
    let totals = format!(": {}, {} lines, {} symbols", counted(size.files, "file"), size.lines, size.symbols);
    screen.line([span(BOLD, &size.project), span(PLAIN, totals)]);
    let rows = size.languages.iter().map(|language| {
        vec![
            span(PLAIN, &language.name),
            amount(language.files, "file"),
            amount(language.lines, "line"),
            amount(language.symbols, "symbol"),
        ]
    });
    screen.section("Languages", rows.collect(), 0);
}

impl Render for OverviewAnswer {
    fn render(&self, screen: &mut Screen) {
        size(screen, &self.size);
        let folders = (self.folders.iter())
            .map(|folder| {
                vec![screen.location(&folder.path, 0), amount(folder.files, "file"), amount(folder.symbols, "symbol")]
            })
            .collect();
        screen.section("Main folders", folders, self.truncated.of("folders"));
        let clusters =
            self.clusters.iter().map(|cluster| vec![span(PLAIN, &cluster.name), amount(cluster.files as u64, "file")]);
        screen.section("Clusters", clusters.collect(), self.truncated.of("clusters"));
        let dependents = |hub: &Hub| span(DIM, counted(hub.dependents as usize, "dependent"));
        let files =
            self.top_files.iter().map(|hub| vec![screen.location(hub.symbol.path(), 0), dependents(hub)]).collect();
        screen.section("Most depended-on files", files, 0);
        let symbols = (self.top_symbols.iter())
            .map(|hub| vec![name(&hub.symbol), screen.location(hub.symbol.path(), hub.symbol.line), dependents(hub)])
            .collect();
        screen.section("Most depended-on symbols", symbols, 0);
        let entry_points = self.entry_points.iter().map(|row| symbol_row(screen, row)).collect();
        screen.section("Entry points", entry_points, self.truncated.of("entry_points"));
    }
}

impl Render for StatsAnswer {
    fn render(&self, screen: &mut Screen) {
        fn counts<'a>(screen: &mut Screen, title: &str, total: usize, rows: impl Iterator<Item = (&'a str, &'a u64)>) {
            screen.heading(title, total);
            screen.table("  ", rows.map(|(name, count)| vec![span(PLAIN, name), span(PLAIN, count)]).collect());
        }
        size(screen, &self.size);
        counts(screen, "Nodes", self.nodes, self.node_kinds.iter().map(|(kind, count)| (kind.name(), count)));
        counts(screen, "Edges", self.edges, self.edge_kinds.iter().map(|(kind, count)| (kind.name(), count)));
        counts(
            screen,
            "Edges by confidence",
            self.edges,
            self.confidence.iter().map(|(level, count)| (level.as_str(), count)),
        );
        screen.note(format!(
            "{}, {} with syntax errors, {:.1} MB of index",
            counted(self.unresolved as usize, "unresolved use"),
            counted(self.parse_errors as usize, "file"),
            self.index_bytes as f64 / 1e6
        ));
        skipped(screen, &self.skipped, 0);
    }
}

impl Render for Projects {
    fn render(&self, screen: &mut Screen) {
        if let Some(removed) = &self.removed {
            return screen
                .line([span(PLAIN, format!("Removed {} from the list; its files are untouched.", removed.name))]);
        }
        if self.projects.is_empty() {
            screen.line([span(PLAIN, "No projects yet; run \"kenning index\" in one.")]);
        }
        let rows = self.projects.iter().map(|project| {
            let state = match project.gone {
                true => span(WARNING, "gone; take it off the list with --remove"),
                false => span(DIM, counted(project.files, "file")),
            };
            vec![span(BOLD, &project.name), span(PLACE, project.path.display()), state]
        });
        screen.table("", rows.collect());
    }
}

impl Render for SqlAnswer {
    fn render(&self, screen: &mut Screen) {
        let cell = |cell: &Cell| match cell {
            Cell::Null => span(DIM, "NULL"),
            Cell::Integer(number) => span(PLAIN, number),
            Cell::Real(number) => span(PLAIN, format!("{number:?}")),
            Cell::Text(text) => span(PLAIN, text),
        };
        let header = self.columns.iter().map(|column| span(BOLD, column)).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(cell).collect());
        screen.table("", [header].into_iter().chain(rows).collect());
        if !self.truncated.is_empty() {
            screen.aside(format!("… and {} more; -n 0 shows every row", self.truncated.of("rows")));
        }
    }

    fn is_data(&self) -> bool {
        true
    }
}
