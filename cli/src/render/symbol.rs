//! Answers about one symbol: `context`, `impact`, `trace` and `read`.

use std::collections::BTreeMap;

use kenning_engine::query::context::{ContextAnswer, ImportRow};
use kenning_engine::query::impact::ImpactAnswer;
use kenning_engine::query::read::ReadAnswer;
use kenning_engine::query::trace::{Hop, TraceAnswer};
use kenning_engine::query::{Row, Truncated, Use};

use super::memory::reminders;
use super::{Render, counted, hint_at_limit, how, name, subject, symbol_row, use_row};
use crate::screen::{DIM, PLAIN, Screen, Span, span};

impl Render for ContextAnswer {
    fn render(&self, screen: &mut Screen) {
        subject(screen, &self.symbol);
        screen.paragraph("  ", PLAIN, &self.symbol.signature);
        screen.paragraph("  ", DIM, &self.symbol.doc);
        screen.line([span(DIM, format!("  {}  uid {}", self.symbol.fqn, self.symbol.uid))]);
        reminders(screen, &self.memories, &self.truncated);

        let rows = |screen: &mut Screen, title, key, rows: &[Row]| {
            let rows = rows.iter().map(|row| symbol_row(screen, row)).collect();
            screen.section(title, rows, self.truncated.of(key));
        };
        let uses = |screen: &mut Screen, title, key, rows: &[Use]| {
            let rows = rows.iter().map(|row| use_row(screen, row)).collect();
            screen.section(title, rows, self.truncated.of(key));
        };
        let callees = |screen: &mut Screen, title, key, rows: &[Use]| {
            let rows = rows.iter().map(|row| callee_row(screen, row)).collect();
            screen.section(title, rows, self.truncated.of(key));
        };
        rows(screen, "Extends", "extends", &self.extends);
        rows(screen, "Overrides", "overrides", &self.overrides);
        rows(screen, "Members", "members", &self.members);
        uses(screen, "Callers", "callers", &self.callers);
        uses(screen, "Callers by dispatch", "dispatch_callers", &self.dispatch_callers);
        uses(screen, "References to it", "references", &self.references);
        uses(screen, "Imported by", "imported_by", &self.imported_by);
        rows(screen, "Extended by", "extended_by", &self.extended_by);
        rows(screen, "Overridden by", "overridden_by", &self.overridden_by);
        callees(screen, "Calls", "calls", &self.calls);
        callees(screen, "Uses", "uses", &self.uses);
        let imports = self.imports.iter().map(|row| import_row(screen, row)).collect();
        screen.section("Imports", imports, self.truncated.of("imports"));
        if self.possible > 0 {
            let uses = counted(self.possible, "unresolved use");
            screen.note(format!("{uses} of this name could also mean it; \"kenning impact\" shows where"));
        }
        hint_at_limit(screen, &self.truncated);
    }
}

/// The site is in the subject, so the location worth opening is the definition.
fn callee_row(screen: &Screen, row: &Use) -> Vec<Span> {
    let mut notes = vec![format!("at line {}", row.site_line)];
    notes.extend(how(None, None, false, row.confidence));
    vec![name(&row.symbol), screen.location(row.symbol.path(), row.symbol.line), span(DIM, notes.join(", "))]
}

fn import_row(screen: &Screen, row: &ImportRow) -> Vec<Span> {
    let alias = if row.alias.is_empty() { String::new() } else { format!(" as {}", row.alias) };
    let target = row.target.as_ref().map_or(span(DIM, "external"), |file| screen.location(file.path(), 0));
    vec![span(PLAIN, &row.module), span(PLAIN, format!("{}{alias}", row.name).trim()), target]
}

impl Render for ImpactAnswer {
    fn render(&self, screen: &mut Screen) {
        subject(screen, &self.target);
        let summary = match (self.total, self.possible) {
            (0, 0) => "Nothing in this project uses it.".to_owned(),
            (0, _) => "No use of it could be resolved.".to_owned(),
            (total, _) => {
                format!("Affects {} in {}.", counted(total, "symbol"), counted(self.files_affected.len(), "file"))
            }
        };
        screen.line([span(PLAIN, summary)]);
        reminders(screen, &self.memories, &self.truncated);
        depths(screen, &self.by_depth, &self.truncated);
        let sites = (self.possible_sites.iter())
            .map(|site| vec![name(&site.symbol), screen.location(site.symbol.path(), site.site_line)])
            .collect();
        screen.section("Possible: unresolved uses of this name", sites, self.truncated.of("possible_sites"));
        hint_at_limit(screen, &self.truncated);
    }
}

pub fn depths(screen: &mut Screen, by_depth: &BTreeMap<usize, Vec<Use>>, truncated: &Truncated) {
    for (depth, rows) in by_depth {
        let rows = rows.iter().map(|row| use_row(screen, row)).collect();
        screen.section(&format!("Depth {depth}"), rows, truncated.of(&format!("by_depth.{depth}")));
    }
}

impl Render for TraceAnswer {
    fn render(&self, screen: &mut Screen) {
        let Some(length) = self.length else {
            let advice = self.note.as_deref().unwrap_or_default();
            return screen.line([span(PLAIN, format!("No path; {advice}."))]);
        };
        let rows = self.path.iter().map(|hop| hop_row(screen, hop)).collect();
        screen.table("", rows);
        screen.note(counted(length, "hop"));
    }

    fn is_found(&self) -> bool {
        self.found
    }
}

fn hop_row(screen: &Screen, hop: &Hop) -> Vec<Span> {
    let arrow = span(DIM, if hop.arrival.is_some() { "->" } else { "" });
    let mut row = vec![arrow, name(&hop.symbol), screen.location(hop.symbol.path(), hop.symbol.line)];
    if let Some(arrival) = &hop.arrival {
        let mut notes = vec![format!("at {}", screen.location(&arrival.site_path, arrival.site_line).1)];
        notes.extend(how(Some(arrival.via), arrival.through.as_deref(), arrival.dispatch, arrival.confidence));
        row.push(span(DIM, notes.join(", ")));
    }
    row
}

impl Render for ReadAnswer {
    fn render(&self, screen: &mut Screen) {
        subject(screen, &self.symbol);
        let [first, last] = self.lines;
        let width = last.to_string().len();
        for (number, line) in (first..=last).zip(self.source.split('\n')) {
            screen.line([span(DIM, format!("{number:>width$}  ")), span(PLAIN, line)]);
        }
        reminders(screen, &self.memories, &self.truncated);
    }
}
