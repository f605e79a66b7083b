//! Which boxes and arrows each answer makes. An arrow leads from what uses to what is used.

use std::collections::HashSet;

use kenning_engine::query::context::ContextAnswer;
use kenning_engine::query::cycles::{CyclesAnswer, ImportKind};
use kenning_engine::query::impact::ImpactAnswer;
use kenning_engine::query::trace::TraceAnswer;
use kenning_index_format::{EdgeKind, Snapshot};

use super::diagram::{Diagram, Stroke};

/// An inferred type is as good as a declared one to the eye; anything weaker is dashed.
const SURE: f64 = 0.9;

pub trait Draw {
    fn draw(&self, snapshot: &Snapshot, diagram: &mut Diagram);
}

fn stroke(kind: EdgeKind, is_dispatch: bool, confidence: Option<f64>) -> Stroke {
    let label = match kind {
        _ if is_dispatch => "dispatch".to_owned(),
        EdgeKind::Calls => String::new(),
        other => other.name().to_lowercase(),
    };
    Stroke { label, is_dashed: is_dispatch || confidence.is_some_and(|confidence| confidence < SURE) }
}

fn note_left_out(diagram: &mut Diagram, count: usize) {
    if count > 0 {
        diagram.note(format!("and {count} more"));
    }
}

impl Draw for ImpactAnswer {
    fn draw(&self, snapshot: &Snapshot, diagram: &mut Diagram) {
        let target = snapshot.node(self.target.id);
        diagram.subject(target);
        let mut drawn = 0;
        for (&depth, rows) in &self.by_depth {
            for row in rows {
                let used = snapshot.node(row.from);
                if !diagram.has(row.from) {
                    // Further out, a row that leads through one that was cut would hang in the air.
                    if depth > 1 {
                        continue;
                    }
                    diagram.arrow(used, target, Stroke::labelled("part of"));
                }
                let stroke = stroke(row.via.unwrap_or(EdgeKind::Calls), row.dispatch, row.confidence);
                diagram.arrow(snapshot.node(row.symbol.id), used, stroke);
                drawn += 1;
            }
        }
        note_left_out(diagram, self.total - drawn);
    }
}

impl Draw for TraceAnswer {
    fn draw(&self, snapshot: &Snapshot, diagram: &mut Diagram) {
        for [from, to] in self.path.array_windows() {
            if let Some(arrival) = &to.arrival {
                let mut stroke = stroke(arrival.via, arrival.dispatch, arrival.confidence);
                let comma = if stroke.label.is_empty() { "" } else { ", " };
                stroke.label = format!("{}{comma}line {}", stroke.label, arrival.site_line);
                diagram.arrow(snapshot.node(from.symbol.id), snapshot.node(to.symbol.id), stroke);
            }
        }
        for end in [self.path.first(), self.path.last()].into_iter().flatten() {
            diagram.subject(snapshot.node(end.symbol.id));
        }
        if !self.found {
            diagram.note("no path");
        }
    }
}

impl Draw for ContextAnswer {
    fn draw(&self, snapshot: &Snapshot, diagram: &mut Diagram) {
        use EdgeKind::{Calls, Defines, Extends, Imports, Overrides, References};
        let subject = snapshot.node(self.symbol.id);
        diagram.subject(subject);
        let mut join = |other, is_incoming: bool, stroke| match snapshot.node(other) {
            // A symbol that uses itself is in two lists, and needs one arrow.
            other if is_incoming && other.id() == subject.id() => {}
            other if is_incoming => diagram.arrow(other, subject, stroke),
            other => diagram.arrow(subject, other, stroke),
        };
        for (rows, kind, is_incoming) in [
            (&self.callers, Calls, true),
            (&self.dispatch_callers, Calls, true),
            (&self.references, References, true),
            (&self.imported_by, Imports, true),
            (&self.calls, Calls, false),
            (&self.uses, References, false),
        ] {
            rows.iter().for_each(|row| join(row.symbol.id, is_incoming, stroke(kind, row.dispatch, row.confidence)));
        }
        let mut imported: Vec<_> = self.imports.iter().filter_map(|import| import.target.clone()).collect();
        imported.sort_by_key(|row| row.id);
        imported.dedup_by_key(|row| row.id);
        for (rows, kind, is_incoming) in [
            (&self.extended_by, Extends, true),
            (&self.overridden_by, Overrides, true),
            (&self.extends, Extends, false),
            (&self.overrides, Overrides, false),
            (&self.members, Defines, false),
            (&imported, Imports, false),
        ] {
            rows.iter().for_each(|row| join(row.id, is_incoming, stroke(kind, false, None)));
        }
        note_left_out(diagram, self.truncated.total());
    }
}

impl Draw for CyclesAnswer {
    fn draw(&self, snapshot: &Snapshot, diagram: &mut Diagram) {
        // Loops of different kinds can share an import.
        let mut drawn = HashSet::new();
        for link in self.cycles.iter().flat_map(|cycle| &cycle.shortest) {
            let when = match link.kind {
                ImportKind::TopLevel => "",
                ImportKind::FunctionLevel => ", in a function",
                ImportKind::TypeOnly => ", types only",
            };
            if let Some((from, to)) = snapshot.file(&link.from).zip(snapshot.file(&link.to))
                && drawn.insert((&link.from, &link.to, link.line))
            {
                let stroke = Stroke { label: format!("line {}{when}", link.line), is_dashed: !when.is_empty() };
                diagram.arrow(from.node(), to.node(), stroke);
            }
        }
        if self.total == 0 {
            diagram.note("no cycles");
        }
        note_left_out(diagram, self.total - self.cycles.len());
    }
}
