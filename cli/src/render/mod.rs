//! How each answer looks in a terminal, and the rows that they share.

mod changes;
mod memory;
mod project;
mod search;
mod snapshot;
mod structure;
mod symbol;

use kenning_engine::query::naming::Choices;
use kenning_engine::query::{Miss, Reply, Row, Subject, Truncated, Use};
use kenning_index_format::EdgeKind;

use crate::screen::{BOLD, DIM, PLAIN, Screen, Span, span};

pub use changes::TestNames;

pub trait Render {
    fn render(&self, screen: &mut Screen);

    /// False for an answer that exits with status 1.
    fn is_found(&self) -> bool {
        true
    }

    /// Whether programs read this answer, so that remarks must go to standard error.
    fn is_data(&self) -> bool {
        false
    }
}

impl<A: Render> Render for Reply<A> {
    fn render(&self, screen: &mut Screen) {
        self.answer.render(screen);
        if self.skipped_files > 0 {
            let note = skipped_note(self.skipped_files);
            if self.answer.is_data() { screen.aside(note) } else { screen.note(note) }
        }
    }

    fn is_found(&self) -> bool {
        self.answer.is_found()
    }
}

fn skipped_note(files: usize) -> String {
    format!("{} skipped, and not in the graph; \"kenning stats\" says why", counted(files, "source file"))
}

impl Render for Miss {
    fn render(&self, screen: &mut Screen) {
        Screen::error(&self.error);
        let (title, rows) = match &self.choices {
            Choices::Suggestions(rows) => ("Did you mean", rows),
            Choices::Candidates(rows) => ("Candidates", rows),
        };
        let rows = rows.iter().map(|row| symbol_row(screen, row)).collect();
        screen.section(title, rows, self.truncated.of("candidates"));
        if self.skipped_files > 0 {
            screen.note(skipped_note(self.skipped_files));
        }
    }

    fn is_found(&self) -> bool {
        false
    }
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn name(row: &Row) -> Span {
    match row.scoped() {
        "" => span(DIM, format!("({})", row.kind.name().to_lowercase())),
        scoped => span(PLAIN, scoped),
    }
}

/// Name, location, and the signature if the row has one.
pub fn symbol_row(screen: &Screen, row: &Row) -> Vec<Span> {
    vec![name(row), screen.location(row.path(), row.line), span(DIM, &row.signature)]
}

/// Name, the site of the use, and whatever is unusual about it.
pub fn use_row(screen: &Screen, row: &Use) -> Vec<Span> {
    let mut notes = how(row.via, row.through.as_deref(), row.dispatch, row.confidence);
    if !row.also_at.is_empty() {
        let lines: Vec<String> = row.also_at.iter().map(u32::to_string).collect();
        notes.push(format!("also at {}{}", lines.join(" "), if row.more_sites > 0 { " …" } else { "" }));
    }
    if row.symbol.is_test {
        notes.push("test".to_owned());
    }
    vec![name(&row.symbol), screen.location(&row.site_path, row.site_line), span(DIM, notes.join(", "))]
}

/// Says how one symbol uses another, unless it is by a plain call.
fn how(via: Option<EdgeKind>, through: Option<&str>, is_dispatch: bool, confidence: Option<f64>) -> Vec<String> {
    let verb = via.unwrap_or(EdgeKind::Calls).name().to_lowercase();
    let action = match through {
        Some(declaration) if is_dispatch => Some(format!("dispatch through {declaration}")),
        Some(other) => Some(format!("{verb} {other}")),
        None => via.filter(|via| *via != EdgeKind::Calls).map(|_| verb),
    };
    action.into_iter().chain(confidence.map(|value| format!("confidence {value}"))).collect()
}

pub fn subject(screen: &mut Screen, subject: &Subject) {
    let name = if subject.scoped().is_empty() { &subject.name } else { subject.scoped() };
    let location = screen.location(&subject.path, subject.line);
    screen.line([span(DIM, format!("{} ", subject.kind.name())), span(BOLD, name), span(PLAIN, "  "), location]);
}

/// Says how to see the rows that `--limit` or `--per-depth` left out.
pub fn hint_at_limit(screen: &mut Screen, truncated: &Truncated) {
    if !truncated.is_empty() {
        screen.note("-n 0 shows every row");
    }
}
