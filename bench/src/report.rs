//! The results for one repository, as Markdown tables.

use std::time::Duration;
use std::{fmt, fs, thread};

use crate::Result;
use crate::measure::Measurement;

pub const KENNING: &str = "kenning";

// The tasks that other tools are timed on too.
pub const FULL_INDEX: &str = "full index";
pub const EDIT: &str = "add a function, then impact";
pub const IMPACT: &str = "impact -d 2";
pub const SEARCH: &str = "search";

#[derive(Clone, Copy, PartialEq)]
pub enum Section {
    Indexing,
    Commands,
    Cold,
    Tools,
}

const SECTIONS: [(Section, &str); 4] = [
    (Section::Indexing, "Indexing"),
    (Section::Commands, "Commands, whole process"),
    (Section::Cold, "Commands, with the index and the binary out of the page cache"),
    (Section::Tools, "MCP round trips"),
];

struct Row {
    section: Section,
    task: String,
    tool: String,
    outcome: Result<Measurement>,
}

#[derive(Default)]
pub struct Report {
    rows: Vec<Row>,
    index_sizes: Vec<(String, u64)>,
}

impl Report {
    /// Puts the row after any others for its task, and shows it as progress.
    pub fn add(&mut self, section: Section, task: &str, tool: &str, outcome: Result<Measurement>) {
        let shown = outcome.as_ref().map_or_else(|error| format!("failed: {error}"), |it| duration(it.median));
        eprintln!("{tool}, {task}: {shown}");
        let last = self.rows.iter().rposition(|row| row.section == section && row.task == task);
        let row = Row { section, task: task.to_owned(), tool: tool.to_owned(), outcome };
        self.rows.insert(last.map_or(self.rows.len(), |last| last + 1), row);
    }

    pub fn add_index_size(&mut self, tool: &str, bytes: u64) {
        self.index_sizes.push((tool.to_owned(), bytes));
    }

    fn cells(&self, row: &Row) -> String {
        let Measurement { median, peak_memory, runs } = match &row.outcome {
            Ok(measurement) => measurement,
            Err(error) => return format!("failed: {} | | |", error.to_string().replace(['|', '\n'], " ")),
        };
        let is_ours = |ours: &&Row| (ours.section, &ours.task, &*ours.tool) == (row.section, &row.task, KENNING);
        let ours = self.rows.iter().find(is_ours).filter(|_| row.tool != KENNING);
        let ratio =
            ours.and_then(|ours| Some(format!("{:.2}", median.div_duration_f64(ours.outcome.as_ref().ok()?.median))));
        let memory = peak_memory.map(megabytes).unwrap_or_default();
        format!("{} | {} | {memory} | {runs}", duration(*median), ratio.unwrap_or_default())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (section, title) in SECTIONS {
            let mut rows = self.rows.iter().filter(|row| row.section == section).peekable();
            if rows.peek().is_some() {
                writeln!(f, "\n| {title} | Tool | Median | Times kenning's | Peak memory | Runs |")?;
                writeln!(f, "|---|---|--:|--:|--:|--:|")?;
            }
            for row in rows {
                writeln!(f, "| {} | {} | {} |", row.task, row.tool, self.cells(row))?;
            }
        }
        writeln!(f, "\n| Index on disk | Size |\n|---|--:|")?;
        self.index_sizes.iter().try_for_each(|(tool, bytes)| writeln!(f, "| {tool} | {} |", megabytes(*bytes)))
    }
}

pub fn machine() -> String {
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model.trim());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    format!("Measured on {cores} cores of {model}, under {}.", std::env::consts::OS)
}

fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.01.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.2} ms", seconds * 1e3),
    }
}

fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_shown_under_its_task_with_its_ratio() {
        let took = |millis| Ok(Measurement { median: Duration::from_millis(millis), peak_memory: None, runs: 3 });
        let mut report = Report::default();
        report.add(Section::Commands, IMPACT, KENNING, took(4));
        report.add(Section::Commands, SEARCH, KENNING, Err("no | way".into()));
        report.add(Section::Commands, IMPACT, "other", took(50));
        let text = report.to_string();
        let expected = [
            "| impact -d 2 | kenning | 4.00 ms |  |  | 3 |",
            "| impact -d 2 | other | 50 ms | 12.50 |  | 3 |",
            "| search | kenning | failed: no   way | | | |",
        ];
        assert_eq!(text.lines().skip(3).take(3).collect::<Vec<_>>(), expected);
    }
}
