//! One file in, facts out. Pure: the result depends on the bytes and the language alone.

mod define;
mod expression;
mod flow;
mod link;
mod naming;
mod repair;
mod syntax;
mod text;
mod walker;

use std::borrow::Cow;
use std::panic::catch_unwind;

use kenning_index_format::NodeFlags;
use rustc_hash::FxHashSet;

pub use define::{Definition, ImportRow};
pub use syntax::{Grammar, Node, Tree};
pub use text::doc_above;
pub use walker::{Outer, Walker};

use crate::facts::{Facts, Outline};
use crate::lang::{Lang, Language};

pub const MAX_FILE_BYTES: u64 = 24 << 20;
/// Of the syntax tree. It bounds the recursion of every language's walk.
pub const MAX_DEPTH: u32 = 4_000;
/// A file of at least this size is minified if its lines are, on average, of this length.
const MINIFIED_BYTES: usize = 10_000;
const MINIFIED_LINE_BYTES: usize = 500;
/// A NUL this near the start marks a file as binary, as it does for git.
const BINARY_PROBE_BYTES: usize = 8_000;
/// A larger file with a syntax error is left to the parser's own recovery.
const MAX_REPAIRED_BYTES: usize = 1 << 20;

pub struct Extracted {
    pub outline: Outline,
    pub facts: Facts,
}

/// Why a file is left out of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("larger than {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("binary data")]
    Binary,
    #[error("minified: its lines average over {MINIFIED_LINE_BYTES} bytes")]
    Minified,
    #[error("nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("the parser ran out of steps")]
    TooHardToParse,
    #[error("kenning failed on this file, which is a bug")]
    Failed,
}

/// Facts made by another version are not to be trusted.
pub fn version() -> u64 {
    u64::from_le_bytes(*include_bytes!(concat!(env!("OUT_DIR"), "/version"))) ^ crate::lang::loaded_version()
}

/// A source file as text: UTF-8, or what its byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Needs [`crate::resolve::STACK_BYTES`] of stack.
pub fn extract(bytes: &[u8], lang: Lang) -> Result<Extracted, Refusal> {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Refusal::TooLarge);
    }
    let text = decode(bytes);
    if text.bytes().take(BINARY_PROBE_BYTES).any(|byte| byte == 0) {
        return Err(Refusal::Binary);
    }
    if is_minified(&text) {
        return Err(Refusal::Minified);
    }
    catch_unwind(|| extract_text(&text, lang)).unwrap_or(Err(Refusal::Failed))
}

/// Code crammed into few lines. A long table or string in ordinary code has few statements in it.
fn is_minified(text: &str) -> bool {
    let count = |byte| memchr::memchr_iter(byte, text.as_bytes()).count();
    text.len() >= MINIFIED_BYTES
        && text.len() / (count(b'\n') + 1) > MINIFIED_LINE_BYTES
        && count(b';') + count(b'=') > text.len() / MINIFIED_LINE_BYTES
}

/// Some grammars take a carriage return, or a missing final newline, for a syntax error.
fn with_plain_line_endings(text: &str) -> Cow<'_, str> {
    let mut text = if text.contains('\r') { Cow::Owned(text.replace("\r\n", "\n")) } else { Cow::Borrowed(text) };
    if !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    text
}

/// Also the way in for the library stubs.
pub(crate) fn extract_text(text: &str, lang: Lang) -> Result<Extracted, Refusal> {
    let text: &str = &with_plain_line_endings(text);
    let lang = (lang.language().dialect)(text).unwrap_or(lang);
    let language = lang.language();
    let rewritten = (language.prepare)(text);
    let prepared = rewritten.as_deref().unwrap_or(text.as_bytes());
    let read = |parsed: &[u8]| {
        let tree = Tree::parse(text, parsed, language.grammar)?;
        let mut walker = Walker::new(lang, tree.lines());
        (language.extract)(&mut walker, tree.root());
        Ok((link::link(walker), tree.has_errors()))
    };
    let (mut extracted, has_errors) = read(prepared)?;
    if has_errors {
        if let Some(settled) = repair::without_conflicts(prepared) {
            extracted = read(&settled)?.0;
        } else if may_be_half_typed(prepared, language)
            && let Some(repaired) = repair::without_culprit(prepared, |part| syntax::parses(part, language.grammar))
        {
            // The parser's own recovery keeps more of the broken line, so it stays unless it lost a definition.
            let other = read(&repaired)?.0;
            let known: FxHashSet<&str> = extracted.outline.symbols.iter().map(|symbol| &*symbol.scoped).collect();
            if other.outline.symbols.iter().any(|symbol| !known.contains(&*symbol.scoped)) {
                extracted = other;
            }
        }
        extracted.outline.flags |= NodeFlags::PARSE_ERRORS;
    }
    Ok(extracted)
}

/// Where macros break the parse of half the files, only an unclosed brace is worth a search.
fn may_be_half_typed(text: &[u8], language: &Language) -> bool {
    let count = |byte| memchr::memchr_iter(byte, text).count();
    text.len() <= MAX_REPAIRED_BYTES && (!language.semantics.has_macros || count(b'{') != count(b'}'))
}
