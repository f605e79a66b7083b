//! A definition's text as a signature, a doc and a hash.

use xxhash_rust::xxh3::xxh3_64;

use super::Node;
use crate::facts::mix;

const MAX_SIGNATURE_BYTES: usize = 300;
const MAX_DOC_BYTES: usize = 600;

/// The words on one line, cut with an ellipsis at `limit` bytes.
fn one_line<'a>(words: impl Iterator<Item = &'a str>, limit: usize) -> String {
    let mut line = String::new();
    for word in words {
        if line.ends_with(',') && word.starts_with(')') {
            line.pop();
        } else if !line.is_empty() && !line.ends_with('(') && !word.starts_with(')') {
            line.push(' ');
        }
        if line.len() + word.len() > limit {
            line.push_str(&word[..word.floor_char_boundary(limit.saturating_sub(line.len()))]);
            line.push('…');
            break;
        }
        line.push_str(word);
    }
    line
}

/// A definition's text from the byte `start` up to its body, less comments and whatever opens the body.
pub fn signature(node: Node, start: usize, body: Option<Node>) -> String {
    let end = body.map_or(node.range().end, |body| body.range().start).min(start + 8 * MAX_SIGNATURE_BYTES);
    let source = node.source();
    let piece = |from: usize, to: usize| source.get(from..source.floor_char_boundary(to)).unwrap_or_default();
    let mut pieces = Vec::new();
    let mut from = start;
    let parts = node.descendants().take_while(|part| part.range().start < end);
    for comment in parts.filter(|part| part.is_comment() && part.range().start >= start) {
        pieces.push(piece(from, comment.range().start));
        from = comment.range().end;
    }
    pieces.push(piece(from, end));
    let line = one_line(pieces.into_iter().flat_map(str::split_ascii_whitespace), MAX_SIGNATURE_BYTES);
    line.trim_end_matches([':', '{', ';', '=', ' ']).to_owned()
}

/// Prose on one line.
pub fn doc(text: &str) -> String {
    one_line(text.split_ascii_whitespace(), MAX_DOC_BYTES)
}

impl<'t> Node<'t> {
    /// The comments that stand on lines of their own directly above it, in order.
    pub fn comments_above(self) -> Vec<Node<'t>> {
        let mut comments = Vec::new();
        let mut below = self;
        while let Some(above) = before(below).filter(|above| above.is_comment() && above.end_line() + 1 >= below.line())
        {
            if !above.source().get(..above.range().start).is_some_and(is_at_line_start) {
                break;
            }
            comments.push(above);
            below = above;
        }
        comments.reverse();
        comments
    }
}

/// The comments directly above a node, without their markers.
pub fn doc_above(node: Node) -> String {
    let comments = node.comments_above().into_iter().map(Node::text);
    let lines = comments.filter(|comment| !comment.starts_with("#!")).flat_map(str::lines);
    one_line(lines.map(unmarked).flat_map(str::split_ascii_whitespace), MAX_DOC_BYTES)
}

/// The previous sibling, or that of a parent that starts with the node: a parser puts a comment as
/// high in the tree as it can.
fn before(node: Node) -> Option<Node> {
    std::iter::successors(Some(node), |node| node.parent()).find_map(Node::previous)
}

fn is_at_line_start(before: &str) -> bool {
    before.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|last| last == '\n')
}

fn unmarked(line: &str) -> &str {
    let line = line.trim();
    let line = ["--[[", "=begin", "=end"].iter().find_map(|opening| line.strip_prefix(opening)).unwrap_or(line);
    let line = line.strip_suffix("]]").filter(|rest| !rest.contains("[[")).unwrap_or(line);
    line.trim_end_matches("*/").trim_start_matches(['/', '*', '#', '-', '!', '='])
}

/// Hashes the text of `first` to `last` without the name, so that a renamed or re-indented
/// definition is known by its body.
pub fn body_hash(first: Node, last: Node, name: Node) -> u64 {
    let (source, name) = (first.source(), name.range());
    let (start, end) = (first.range().start, last.range().end);
    let cut = if start <= name.start && name.end <= end { name } else { start..start };
    let pieces = [source.get(start..cut.start), source.get(cut.end..end)];
    let (mut hash, mut last_indent) = (0, None);
    for piece in pieces.into_iter().flatten() {
        for (number, line) in piece.lines().enumerate() {
            let words = line.trim_ascii();
            if words.is_empty() {
                continue;
            }
            // Only the direction of a change of indentation counts: in some languages it is syntax.
            let indent = (number > 0).then(|| line.len() - line.trim_ascii_start().len());
            let step = last_indent.zip(indent).map_or(0, |(last, now)| now.cmp(&last) as u64);
            last_indent = indent.or(last_indent);
            hash = mix(hash ^ step, xxh3_64(words.as_bytes()));
        }
    }
    hash
}
