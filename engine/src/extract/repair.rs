//! Rewrites of a file that does not parse, which confine the damage. No byte moves.

use std::ops::Range;

/// With so few lines left, each is tried in turn.
const MAX_SUSPECTS: usize = 24;
const MAX_HALVINGS: usize = 48;
/// First words that go on with, or close, the statement above, in any language.
const CONTINUING_WORDS: &[&[u8]] = &[
    b"end", b"else", b"elif", b"elsif", b"elseif", b"except", b"catch", b"finally", b"rescue", b"ensure", b"when",
    b"where", b"then", b"do", b"fi", b"done", b"esac", b"until",
];

/// Blanks everything but the line endings.
fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
}

/// The text with each merge conflict settled for its first side. None if it has no conflict.
pub fn without_conflicts(text: &[u8]) -> Option<Vec<u8>> {
    memchr::memmem::find(text, b"<<<<<<< ")?;
    let mut settled = text.to_vec();
    let (mut in_conflict, mut in_other_side) = (false, false);
    for line in settled.split_inclusive_mut(|&byte| byte == b'\n') {
        let (opens, closes) = (line.starts_with(b"<<<<<<< "), line.starts_with(b">>>>>>> "));
        in_other_side |= in_conflict && (line.starts_with(b"=======") || line.starts_with(b"|||||||"));
        if opens || in_other_side {
            blank(line);
        }
        in_conflict = opens || (in_conflict && !closes);
        in_other_side &= in_conflict;
    }
    (settled != text).then_some(settled)
}

/// The text without the one line or short block that keeps it from parsing: an edit that is half
/// typed. None if no single one does. The search parses about as much text as the file has, twice.
pub fn without_culprit(text: &[u8], parses: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let mut search = Search { text, lines: lines_of(text), parses };
    let suspects = search.narrow()?;
    let single = suspects.clone().rev().map(|line| line..line + 1);
    let blocks =
        suspects.clone().map(|line| line..search.block_end(line, suspects.end)).filter(|block| block.len() > 1);
    let culprit = single.chain(blocks).find(|culprit| search.parses_without(culprit))?;
    let mut repaired = text.to_vec();
    blank(&mut repaired[search.lines[culprit.start].bytes.start..search.lines[culprit.end - 1].bytes.end]);
    (search.parses)(&repaired).then_some(repaired)
}

/// A line that is not blank.
struct Line {
    bytes: Range<usize>,
    indent: usize,
    /// It belongs with the line of the same indentation above it.
    continues: bool,
}

fn lines_of(text: &[u8]) -> Vec<Line> {
    let (mut lines, mut start, mut after_decorator) = (Vec::new(), 0, false);
    for line in text.split_inclusive(|&byte| byte == b'\n') {
        let code = line.trim_ascii_start();
        if let Some(first) = code.first() {
            let word = &code[..code.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()];
            let continues = after_decorator || b")]}{*.".contains(first) || CONTINUING_WORDS.contains(&word);
            lines.push(Line { bytes: start..start + line.len(), indent: line.len() - code.len(), continues });
            after_decorator = code.starts_with(b"@") || code.starts_with(b"#[");
        }
        start += line.len();
    }
    lines
}

/// Halves the text, at the boundaries that its indentation shows, for as long as a half has the error.
struct Search<'t, P> {
    text: &'t [u8],
    /// Those that are still in the running, and the lines that open and close the blocks around them.
    lines: Vec<Line>,
    parses: P,
}

impl<P: Fn(&[u8]) -> bool> Search<'_, P> {
    fn parses_without(&self, left_out: &Range<usize>) -> bool {
        let kept = self.lines[..left_out.start].iter().chain(&self.lines[left_out.end..]);
        (self.parses)(&kept.map(|line| &self.text[line.bytes.clone()]).collect::<Vec<_>>().concat())
    }

    fn block_end(&self, start: usize, limit: usize) -> usize {
        let starts_another = |line: &Line| line.indent <= self.lines[start].indent && !line.continues;
        (start + 1..limit).find(|&line| starts_another(&self.lines[line])).unwrap_or(limit)
    }

    /// The few lines among which the error is.
    fn narrow(&mut self) -> Option<Range<usize>> {
        let mut suspects = 0..self.lines.len();
        for _ in 0..MAX_HALVINGS {
            if suspects.len() <= MAX_SUSPECTS {
                // The line that opens their block is a suspect too.
                return Some(suspects.start.saturating_sub(1)..suspects.end);
            }
            let next = |&start: &usize| Some(self.block_end(start, suspects.end)).filter(|&end| end < suspects.end);
            let starts = std::iter::successors(Some(suspects.start), next).skip(1);
            let Some(middle) = starts.min_by_key(|start| start.abs_diff(suspects.start.midpoint(suspects.end))) else {
                suspects = self.inside(suspects)?;
                continue;
            };
            let second = middle..suspects.end;
            let innocent = if self.parses_without(&second) { suspects.start..middle } else { second };
            suspects.end -= innocent.len();
            self.lines.drain(innocent);
        }
        None
    }

    /// A block without the lines that open and close it.
    fn inside(&self, block: Range<usize>) -> Option<Range<usize>> {
        let is_deeper = |&line: &usize| self.lines[line].indent > self.lines[block.start].indent;
        Some(block.clone().find(is_deeper)?..block.clone().rfind(is_deeper)? + 1)
    }
}
