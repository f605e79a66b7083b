//! Answers about snapshot files: `verify` and `diff`.

use kenning_engine::query::Truncated;
use kenning_engine::query::diff::{Change, ChangedEdge, ChangedSymbol, Changes, Diff};
use kenning_engine::query::verify::Verified;

use super::{Render, counted, hint_at_limit, symbol_row};
use crate::screen::{BOLD, DIM, PLAIN, Screen, Span, span};

impl Render for Verified {
    fn render(&self, screen: &mut Screen) {
        let mut holds = vec![counted(self.files, "file"), counted(self.nodes, "node"), counted(self.edges, "edge")];
        holds.extend(self.has_source.then(|| "source".into()));
        holds.extend(self.has_memories.then(|| "memories".into()));
        let details = format!(" (format {}, checksum {})", self.format_version, self.checksum);
        screen.line([span(BOLD, "OK"), span(PLAIN, format!(": {}", holds.join(", "))), span(DIM, details)]);
        if !self.facts_reusable {
            screen.note("Another version of kenning wrote it: it can be queried, but --from will parse every file");
        }
    }
}

impl Render for Diff {
    fn render(&self, screen: &mut Screen) {
        if self.symbols.is_empty() && self.edges.is_empty() {
            screen.note("No differences");
        }
        sections(screen, "Symbols", &self.symbols, &self.truncated, changed_symbol);
        sections(screen, "Edges", &self.edges, &self.truncated, |_, edge| changed_edge(edge));
        hint_at_limit(screen, &self.truncated);
    }
}

fn sections<T>(
    screen: &mut Screen,
    title: &str,
    changes: &Changes<T>,
    truncated: &Truncated,
    row: fn(&Screen, &T) -> Vec<Span>,
) {
    for (how, list) in [("added", &changes.added), ("removed", &changes.removed), ("changed", &changes.changed)] {
        let rows = list.iter().map(|item| row(screen, item)).collect();
        screen.section(&format!("{title} {how}"), rows, truncated.of(&format!("{}.{how}", title.to_lowercase())));
    }
}

fn changed_symbol(screen: &Screen, changed: &ChangedSymbol) -> Vec<Span> {
    let note = changed.change.map(|change| match change {
        Change::Signature => format!("was {}", changed.old_signature.as_deref().unwrap_or_default()),
        Change::Body => "body changed".into(),
        Change::Doc => "doc changed".into(),
    });
    symbol_row(screen, &changed.symbol).into_iter().chain(note.map(|note| span(PLAIN, note))).collect()
}

fn changed_edge(edge: &ChangedEdge) -> Vec<Span> {
    let sites = |sites, confidence| format!("{} at {confidence}", counted(sites, "site"));
    let was = edge.old_sites.zip(edge.old_confidence).map(|(count, confidence)| sites(count, confidence));
    let note = was.map(|was| format!("{}, was {was}", sites(edge.sites, edge.confidence)));
    vec![
        span(PLAIN, &edge.src),
        span(DIM, edge.kind.name()),
        span(PLAIN, &edge.dst),
        span(DIM, note.unwrap_or_default()),
    ]
}
