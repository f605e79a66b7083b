//! Memories in a terminal: saved, recalled, amended, and shown unasked.

use kenning_engine::memory::{
    Amended, Category, CodeRef, RecallAnswer, Recalled, RelinkAnswer, RememberAnswer, Reminder, State, Unreadable,
    Verdict,
};
use kenning_engine::query::Truncated;

use super::{Render, counted, hint_at_limit, symbol_row};
use crate::screen::{BOLD, DIM, PLAIN, Screen, Span, WARNING, span};

fn category(category: Category, outcome: Option<Verdict>) -> Span {
    let style = if category == Category::Warning || outcome == Some(Verdict::Failed) { WARNING } else { BOLD };
    match outcome {
        Some(outcome) => span(style, format!("{} ({})", category.name(), outcome.name())),
        None => span(style, category.name()),
    }
}

fn state(state: State) -> Span {
    span(if state == State::Current { DIM } else { WARNING }, state.name())
}

pub fn reminders(screen: &mut Screen, memories: &[Reminder], truncated: &Truncated) {
    if memories.is_empty() {
        return;
    }
    screen.heading("Memories", memories.len() + truncated.of("memories"));
    for memory in memories {
        let about = span(DIM, format!(" {} about {}, ", memory.id, memory.about));
        screen.line([span(PLAIN, "  "), category(memory.category, memory.outcome), about, state(memory.state)]);
        screen.paragraph("    ", PLAIN, &memory.content);
        screen.paragraph("    ", DIM, memory.outcome_reason.as_deref().unwrap_or_default());
    }
    screen.more(truncated.of("memories"));
}

fn links(screen: &mut Screen, links: &[CodeRef]) {
    let row = |link: &CodeRef| {
        let (path, scoped) = link.qname.split_once(':').unwrap_or((&link.qname, ""));
        let was = link.was.as_ref().map(|was| format!("from {was}"));
        let edited = link.body_changed.then(|| "and changed".to_owned());
        let detail = was.into_iter().chain(edited).collect::<Vec<_>>().join(" ");
        vec![span(PLAIN, scoped), screen.location(path, link.line), state(link.state), span(DIM, detail)]
    };
    let rows = links.iter().map(row).collect();
    screen.table("  ", rows);
}

fn unreadable(screen: &mut Screen, files: &[Unreadable]) {
    for file in files {
        screen.aside(format!("warning: cannot read {}: {}; fix or delete it", file.path, file.reason));
    }
}

impl Render for RememberAnswer {
    fn render(&self, screen: &mut Screen) {
        screen.line([span(PLAIN, "Remembered as "), span(BOLD, &self.id)]);
        links(screen, &self.code_refs);
        for name in &self.ambiguous {
            let rows = name.candidates.iter().map(|row| symbol_row(screen, row)).collect();
            let title = format!("Not linked: \"{}\" is ambiguous; name one with --about", name.name);
            screen.section(&title, rows, name.total - name.candidates.len());
        }
        if !self.unresolved.is_empty() {
            let names = self.unresolved.join(", ");
            screen.note(format!("Not in the graph: {names}; \"kenning memory relink\" links them once they are"));
        }
    }
}

impl Render for RecallAnswer {
    fn render(&self, screen: &mut Screen) {
        if self.memories.is_empty() {
            screen.line([span(PLAIN, "No memories match.")]);
        }
        for (position, memory) in self.memories.iter().enumerate() {
            if position > 0 {
                screen.line([]);
            }
            recalled(screen, memory);
        }
        screen.more(self.truncated.of("memories"));
        hint_at_limit(screen, &self.truncated);
        unreadable(screen, &self.unreadable);
    }
}

fn recalled(screen: &mut Screen, memory: &Recalled) {
    let mut facts = vec![memory.id.clone()];
    facts.extend(memory.created.map(|time| time.strftime("%Y-%m-%d").to_string()));
    facts.extend(memory.tags.iter().map(|tag| format!("#{tag}")));
    facts.extend(memory.archived.then(|| "archived".to_owned()));
    facts.extend(memory.superseded_by.iter().map(|newer| format!("superseded by {newer}")));
    screen.line([category(memory.category, memory.outcome), span(DIM, format!("  {}", facts.join("  ")))]);
    screen.paragraph("  ", PLAIN, &memory.content);
    for (label, text) in [("Why", &memory.rationale), ("Outcome", &memory.outcome_reason)] {
        if let Some(text) = text {
            screen.paragraph("  ", DIM, &format!("{label}: {text}"));
        }
    }
    links(screen, &memory.code_refs);
}

impl Render for Amended {
    fn render(&self, screen: &mut Screen) {
        screen.line([span(BOLD, &self.id), span(PLAIN, format!(": {}", self.done))]);
    }
}

impl Render for RelinkAnswer {
    fn render(&self, screen: &mut Screen) {
        let summary = format!(
            "Followed {}, added {}, left {} orphaned; rewrote {}.",
            counted(self.moved, "moved link"),
            self.linked,
            self.orphaned,
            counted(self.updated.len(), "memory file")
        );
        screen.line([span(PLAIN, summary)]);
        unreadable(screen, &self.unreadable);
    }
}
