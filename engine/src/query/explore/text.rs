//! `explore`'s answer as plain text.

use std::fmt::{Display, Formatter, Result};

use super::{CallPath, Definition, ExploreAnswer, Neighbour};
use crate::memory::Reminder;
use crate::query::{Reply, Row};

/// The most that the heading of a list takes, and the line that counts what a definition's lists leave out.
pub const HEADING_BYTES: usize = 12;
pub const COUNTS_BYTES: usize = 64;

impl Display for Reply<ExploreAnswer> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.answer.fmt(out)?;
        match self.skipped_files {
            0 => Ok(()),
            files => writeln!(out, "\nSource files skipped, and not in the graph: {files}"),
        }
    }
}

impl Display for ExploreAnswer {
    fn fmt(&self, out: &mut Formatter) -> Result {
        if !self.unknown.is_empty() {
            writeln!(out, "Not in the graph: {}\n", self.unknown.join(" "))?;
        }
        if self.definitions.is_empty() && self.left_out.is_empty() {
            return writeln!(out, "Nothing matches; try other words, or look at the overview.");
        }
        let mut parts = vec![section("Memories", &self.memories, self.truncated.of("memories"))];
        parts.extend(self.definitions.iter().map(Definition::to_string));
        parts.push(section("Call paths", &self.paths, self.truncated.of("paths")));
        parts.push(section("Also matching, not shown", &self.left_out, self.truncated.of("left_out")));
        parts.retain(|part| !part.is_empty());
        out.write_str(&parts.join("\n"))
    }
}

fn section(title: &str, rows: &[impl Display], left_out: usize) -> String {
    let more = (left_out > 0).then(|| format!("  … {left_out} more\n"));
    let lines: String = rows.iter().map(|row| format!("{row}\n")).chain(more).collect();
    if lines.is_empty() { lines } else { format!("## {title}\n{lines}") }
}

fn label(row: &Row) -> &str {
    if row.scoped().is_empty() { row.path() } else { row.scoped() }
}

impl Display for Definition {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let symbol = &self.symbol;
        writeln!(out, "## {} ({}, lines {}-{})", symbol.qname, symbol.kind.name(), symbol.line, self.end_line)?;
        out.write_str(&self.source)?;
        let lists = [
            ("callers", &self.callers),
            ("callees", &self.callees),
            ("subtypes", &self.subtypes),
            ("tests", &self.tests),
        ];
        for (title, list) in lists.iter().filter(|(_, list)| !list.rows.is_empty()) {
            writeln!(out, "{title}:")?;
            list.rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
        }
        let more = lists.iter().filter(|(_, list)| list.more > 0).map(|(title, list)| format!("{} {title}", list.more));
        match more.collect::<Vec<_>>().join(", ") {
            counts if counts.is_empty() => Ok(()),
            counts => writeln!(out, "more: {counts}"),
        }
    }
}

impl Display for Neighbour {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let Self(row) = self;
        write!(out, "  {}:{}", row.path(), row.line)?;
        // The signature holds the name already, so only a scope adds anything.
        if !row.scoped().is_empty() && (row.scoped().contains('.') || !row.signature.contains(row.scoped())) {
            write!(out, " {}", row.scoped())?;
        }
        if row.signature.is_empty() { Ok(()) } else { write!(out, "  {}", row.signature) }
    }
}

impl Display for CallPath {
    fn fmt(&self, out: &mut Formatter) -> Result {
        self.0.iter().try_for_each(|hop| match &hop.arrival {
            None => write!(out, "  {}", label(&hop.symbol)),
            Some(arrival) => {
                let how = if arrival.dispatch { "dispatch at" } else { "at" };
                write!(out, " -> {} ({how} {}:{})", label(&hop.symbol), arrival.site_path, arrival.site_line)
            }
        })
    }
}

impl Display for Reminder {
    fn fmt(&self, out: &mut Formatter) -> Result {
        write!(
            out,
            "  {} about {} ({}, id {}): {}",
            self.category.name(),
            self.about,
            self.state.name(),
            self.id,
            self.content.replace('\n', "\n    ")
        )?;
        match self.outcome {
            Some(outcome) => {
                write!(out, " [{} {}]", outcome.name(), self.outcome_reason.as_deref().unwrap_or_default())
            }
            None => Ok(()),
        }
    }
}
