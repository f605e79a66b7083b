//! `read`: the source of one symbol or file.

use std::ops::RangeInclusive;

use kenning_index_format::NodeKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outcome, Query, Subject, Truncated, naming};
use crate::Error;
use crate::memory::{self, Reminder};
use crate::project::View;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Read {
    pub symbol: String,
    /// Line of the file to start at
    pub from_line: Option<u32>,
}

#[derive(Debug, Serialize)]
pub struct ReadAnswer {
    #[serde(flatten)]
    pub symbol: Subject,
    /// The first and the last line of `source`, decorators included.
    pub lines: [u32; 2],
    pub memories: Vec<Reminder>,
    pub source: String,
    pub truncated: Truncated,
}

impl Query for Read {
    type Answer = ReadAnswer;
    const FAVOURED: &'static [&'static str] = &["source"];

    fn run(&self, view: &View) -> Outcome<ReadAnswer> {
        let node = naming::one(view, &self.symbol)?;
        if node.kind() == NodeKind::Folder {
            let what = format!("{} is a folder", node.path());
            return Err(Error::new(what, "name a file or a symbol, or list the folder with context").into());
        }
        let first = self.from_line.unwrap_or(0).max(node.start_line());
        let last = node.end_line().max(node.start_line());
        if first > last {
            let what = format!("{} ends at line {last}", node.qname());
            return Err(Error::new(what, "start at an earlier line").into());
        }
        let text = view.source(node.path())?;
        let mut truncated = Truncated::default();
        Ok(ReadAnswer {
            symbol: Subject::new(node),
            lines: [first, last],
            memories: memory::reminders(view, &[node], &mut truncated),
            source: lines(&text, first..=last).map(|(_, line)| line).collect::<Vec<_>>().join("\n"),
            truncated,
        })
    }
}

/// Some lines of a text with their numbers, which start at 1.
pub(crate) fn lines(text: &str, range: RangeInclusive<u32>) -> impl Iterator<Item = (u32, &str)> {
    let (first, last) = range.into_inner();
    let start = match first.checked_sub(2) {
        None => 0,
        Some(breaks) => {
            memchr::memchr_iter(b'\n', text.as_bytes()).nth(breaks as usize).map_or(text.len(), |at| at + 1)
        }
    };
    (first.max(1)..=last).zip(text[start..].lines())
}
