//! As much of a definition's source as fits a number of bytes: all of it, its best lines, or an outline.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kenning_index_format::{Node, NodeId, NodeKind};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::project::View;
use crate::query::budget::abridged;
use crate::query::read::lines;
use crate::query::walk::members;

const MAX_LINE_BYTES: usize = 240;
/// A class longer than this is outlined even if it would fit.
const MAX_WHOLE_CLASS_BYTES: usize = 2500;
const MAX_OUTLINE_BYTES: usize = 2500;
const MAX_OUTLINED_SIGNATURE_BYTES: usize = 90;
/// More lines than this before the name are overload signatures and their docs, not decorators.
const MAX_LEADING_LINES: u32 = 10;
/// The lines on either side of one that holds a word of the question.
const CONTEXT_LINES: usize = 3;
/// What a line such as `… lines 120-180` takes.
const GAP_BYTES: usize = 24;

pub struct Excerpt {
    pub text: String,
    pub is_whole: bool,
    /// The inner symbols that it shows.
    pub covers: Vec<NodeId>,
}

/// The files that one answer reads, each read once.
pub struct Sources<'a> {
    view: &'a View,
    texts: FxHashMap<String, crate::Result<String>>,
    /// The stems of the question's words, in lower case.
    pub words: Vec<String>,
}

impl<'a> Sources<'a> {
    pub fn new(view: &'a View) -> Self {
        Self { view, texts: FxHashMap::default(), words: Vec::new() }
    }

    /// A node's lines with their numbers, or why there are none.
    pub fn lines(&mut self, node: Node) -> Result<Vec<(u32, &str)>, &crate::Error> {
        let text = self.texts.entry(node.path().to_owned()).or_insert_with(|| self.view.source(node.path()));
        let is_near = node.line().saturating_sub(node.start_line()) <= MAX_LEADING_LINES;
        let first = if is_near { node.start_line() } else { node.line() };
        text.as_ref().map(|text| lines(text, first..=node.end_line()).collect())
    }

    /// The bytes that all of a node's numbered lines take.
    pub fn size(&mut self, node: Node) -> usize {
        self.lines(node).unwrap_or_default().iter().map(|line| numbered(line).len()).sum()
    }

    /// Leaves out whatever is `shown` already, and the source of the definitions that stand `apart`.
    pub fn excerpt(&mut self, node: Node, bytes: usize, apart: &[Node], shown: &FxHashSet<NodeId>) -> Excerpt {
        let snapshot = self.view.snapshot();
        let words = self.words.clone();
        let is_inside =
            |inner: &Node| inner.path() == node.path() && inner.id() > node.id() && inner.line() <= node.end_line();
        let inner: Vec<Node> = node.file().into_iter().flat_map(|file| file.symbols()).filter(is_inside).collect();
        let mut members: Vec<Node> = members(snapshot, node.id()).collect();
        let is_container = !matches!(node.kind(), NodeKind::Function | NodeKind::Method) && !members.is_empty();
        members.retain(|member| !shown.contains(&member.id()) && apart.iter().all(|other| other.id() != member.id()));

        let size = self.size(node);
        let mut lines = match self.lines(node) {
            Ok(lines) => lines,
            Err(_) if node.kind() == NodeKind::Folder => Vec::new(),
            Err(cause) => {
                let text = format!("{}\n(no source: {})\n", node.signature(), cause.what());
                return Excerpt { text, is_whole: false, covers: Vec::new() };
            }
        };
        let repeats: Vec<&Node> = inner.iter().filter(|inner| shown.contains(&inner.id())).collect();
        if is_container && (size > bytes.min(MAX_WHOLE_CLASS_BYTES) || lines.is_empty() || !repeats.is_empty()) {
            let first_member = inner.iter().map(|inner| inner.start_line()).min().unwrap_or(u32::MAX);
            lines.retain(|(number, _)| *number < first_member);
            return outline(node, &lines, &members, bytes.min(MAX_OUTLINE_BYTES), &words);
        }
        let all = lines.len();
        lines.retain(|(number, _)| !repeats.iter().any(|inner| (inner.line() + 1..=inner.end_line()).contains(number)));
        let kept = if size <= bytes { lines } else { best_lines(&lines, bytes, &words) };
        let is_kept = |line: u32| kept.binary_search_by_key(&line, |(number, _)| *number).is_ok();
        Excerpt {
            text: with_gaps(&kept, node.end_line()),
            is_whole: kept.len() == all,
            covers: inner
                .iter()
                .filter(|inner| (inner.line()..=inner.end_line()).all(is_kept))
                .map(|inner| inner.id())
                .collect(),
        }
    }
}

fn numbered((number, line): &(u32, &str)) -> String {
    format!("{number}\t{}\n", abridged(line.trim_end(), MAX_LINE_BYTES))
}

/// How many of the words a text holds.
pub fn words_in(text: &str, words: &[String]) -> usize {
    let text = text.to_lowercase();
    words.iter().filter(|word| text.contains(word.as_str())).count()
}

/// The first lines, those around the question's words, and then as many from the top as still fit.
fn best_lines<'t>(lines: &[(u32, &'t str)], bytes: usize, words: &[String]) -> Vec<(u32, &'t str)> {
    let mut matching: Vec<(usize, usize)> = lines.iter().map(|(_, line)| words_in(line, words)).zip(0..).collect();
    matching.retain(|(count, _)| *count > 0);
    matching.sort_by_key(|&(count, position)| (Reverse(count), position));
    let around =
        matching.iter().map(|&(_, at)| at.saturating_sub(CONTEXT_LINES)..lines.len().min(at + CONTEXT_LINES + 1));

    let mut kept = BTreeMap::new();
    let mut room = bytes.saturating_sub(GAP_BYTES);
    let mut keep = |range: std::ops::Range<usize>, gap: usize| {
        let new: Vec<_> = lines[range].iter().filter(|(number, _)| !kept.contains_key(number)).collect();
        let cost = new.iter().map(|line| numbered(line).len()).sum::<usize>() + if new.is_empty() { 0 } else { gap };
        room.checked_sub(cost).map(|left| {
            room = left;
            kept.extend(new.into_iter().copied());
        })
    };
    (0..lines.len().min(CONTEXT_LINES)).try_for_each(|at| keep(at..at + 1, 0));
    around.into_iter().for_each(|range| _ = keep(range, GAP_BYTES));
    (0..lines.len()).try_for_each(|at| keep(at..at + 1, 0));
    kept.into_iter().collect()
}

fn with_gaps(lines: &[(u32, &str)], last: u32) -> String {
    let gap = |from: u32, to: u32| if from <= to { format!("… lines {from}-{to}\n") } else { String::new() };
    let mut text = String::new();
    let mut next = lines.first().map_or(last, |(number, _)| *number);
    for line in lines {
        text += &gap(next, line.0.saturating_sub(1));
        text += &numbered(line);
        next = line.0.saturating_add(1);
    }
    text + &gap(next, last)
}

/// The top of a class or file, then the signatures of its members: those that the question is about,
/// and then the most used.
fn outline(node: Node, top: &[(u32, &str)], members: &[Node], bytes: usize, words: &[String]) -> Excerpt {
    let mut text = String::new();
    let is_short = |text: &String| text.is_empty() || text.len() < bytes / 3;
    // The top of a file is its licence and its imports.
    for line in top.iter().filter(|(_, line)| node.kind().is_symbol() && !line.trim().is_empty()) {
        if is_short(&text) {
            text += &numbered(line);
        }
    }
    let entry = |member: &Node| match (member.kind().is_symbol(), member.path() == node.path()) {
        (true, true) => {
            format!("{}\t  {}\n", member.line(), abridged(&member.signature(), MAX_OUTLINED_SIGNATURE_BYTES))
        }
        (true, false) => format!("\t  {}:{} {}\n", member.path(), member.line(), member.name()),
        (false, _) => format!("\t  {}\n", member.path()),
    };
    let mut chosen = members.to_vec();
    chosen.sort_by_cached_key(|member| Reverse((words_in(member.name(), words), member.popularity())));
    let mut room = bytes.saturating_sub(text.len() + 2 * GAP_BYTES);
    chosen.retain(|member| room.checked_sub(entry(member).len()).inspect(|left| room = *left).is_some());
    chosen.sort_by_key(|member| member.id());
    text += "… outline:\n";
    text.extend(chosen.iter().map(entry));
    if chosen.len() < members.len() {
        text += &format!("… {} more members\n", members.len() - chosen.len());
    }
    Excerpt { text, is_whole: false, covers: chosen.iter().map(|member| member.id()).collect() }
}
