//! Rewrites a file so that it parses without a preprocessor: directives become asides, and macros that
//! stand where the grammar has no place for them are blanked out or given one. No byte moves.

mod code;
mod declarations;
mod directives;
mod head;

use std::ops::Range;

use super::tokens::{Keyword, Kind, Token, keyword};

/// Scopes nested deeper than this are left as they are written.
const MAX_DEPTH: u32 = 100;

pub fn prepare(text: &str, is_cpp: bool) -> Vec<u8> {
    let mut out = text.as_bytes().to_vec();
    let mut tokens = directives::set_aside(text, &mut out);
    drop_attributes(&mut tokens, &mut out);
    if is_cpp {
        drop_member_pointers(&mut tokens, &mut out);
    }
    let mut rewriter = Rewriter { partners: partners(&tokens), tokens, text, out, is_cpp, depth: 0 };
    rewriter.declarations(0..rewriter.tokens.len(), None);
    rewriter.out
}

fn blank(out: &mut [u8], bytes: Range<usize>) {
    out[bytes].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The grammars allow attributes in fewer places than compilers do.
fn drop_attributes(tokens: &mut Vec<Token>, out: &mut [u8]) {
    let is_attribute = |word| {
        matches!(word, "__attribute__" | "__attribute" | "__declspec" | "alignas" | "_Alignas" | "_Pragma" | "__pragma")
    };
    let group = |tokens: &[Token]| {
        let mut depth = 0;
        tokens.iter().take_while(|token| !token.is(b';')).take(200).position(|token| {
            depth += i32::from(token.is_any(b"([")) - i32::from(token.is_any(b")]"));
            depth == 0
        })
    };
    let (mut kept, mut at) = (0, 0);
    while at < tokens.len() {
        let last = match &tokens[at..] {
            [word, open, ..] if open.is(b'(') && is_attribute(word.text) => group(&tokens[at + 1..]).map(|end| end + 1),
            [first, second, ..] if first.is(b'[') && second.is(b'[') => group(&tokens[at..]),
            _ => None,
        };
        match last {
            Some(last) => tokens[at..=at + last].iter().for_each(|token| blank(out, token.range())),
            None => {
                tokens[kept] = tokens[at];
                kept += 1;
            }
        }
        at += last.unwrap_or(0) + 1;
    }
    tokens.truncate(kept);
}

/// The grammar knows few of their forms. `Class::*` becomes a plain pointer, and `->*` a product.
fn drop_member_pointers(tokens: &mut Vec<Token>, out: &mut [u8]) {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    for &token in tokens.iter() {
        if token.is(b'*') {
            let dropped = match kept[..] {
                [.., class, scope] if class.is_word() && scope.kind == Kind::Scope => 2,
                [.., access] if access.kind == Kind::Arrow || access.is(b'.') => 1,
                _ => 0,
            };
            kept.drain(kept.len() - dropped..).for_each(|token| blank(out, token.range()));
        }
        kept.push(token);
    }
    *tokens = kept;
}

/// For each bracket that is closed, the one that closes it; for any other token, itself.
fn partners(tokens: &[Token]) -> Vec<usize> {
    let mut partners: Vec<usize> = (0..tokens.len()).collect();
    let mut open: Vec<usize> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let opener = match token.kind {
            Kind::Mark(b'(' | b'[' | b'{') => {
                open.push(at);
                continue;
            }
            Kind::Mark(b')') => b'(',
            Kind::Mark(b']') => b'[',
            Kind::Mark(b'}') => b'{',
            _ => continue,
        };
        while opener == b'{' && open.pop_if(|last| !tokens[*last].is(b'{')).is_some() {}
        if let Some(last) = open.pop_if(|last| tokens[*last].is(opener)) {
            partners[last] = at;
        }
    }
    partners
}

/// Positions are those of tokens.
struct Rewriter<'s> {
    text: &'s str,
    tokens: Vec<Token<'s>>,
    partners: Vec<usize>,
    out: Vec<u8>,
    is_cpp: bool,
    depth: u32,
}

impl<'s> Rewriter<'s> {
    fn at(&self, at: usize) -> Token<'s> {
        self.tokens.get(at).copied().unwrap_or(Token::EDGE)
    }

    fn before(&self, at: usize) -> Token<'s> {
        self.at(at.wrapping_sub(1))
    }

    fn keyword(&self, at: usize) -> Option<Keyword> {
        self.at(at).is_word().then(|| keyword(self.at(at).text, self.is_cpp)).flatten()
    }

    fn is_name(&self, at: usize) -> bool {
        self.at(at).is_word() && self.keyword(at).is_none()
    }

    /// What follows a token, or the whole group that it opens.
    fn after(&self, at: usize) -> usize {
        self.partners.get(at).map_or(at, |&partner| partner) + 1
    }

    fn inside(&self, open: usize) -> Range<usize> {
        open + 1..(self.after(open) - 1).max(open + 1)
    }

    /// The tokens of a range that are in none of its groups.
    fn level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.after(at))).take_while(move |&at| at < range.end)
    }

    /// Where each of the items of a list in brackets starts.
    fn list_items(&self, open: usize) -> impl Iterator<Item = usize> {
        self.level(self.inside(open)).filter(move |&at| at == open + 1 || self.before(at).is(b','))
    }

    fn starts_line(&self, at: usize) -> bool {
        self.text.get(self.before(at).end()..self.at(at).start).is_none_or(|gap| gap.contains('\n'))
    }

    fn blank(&mut self, range: Range<usize>) {
        for at in range {
            let bytes = self.at(at).range();
            blank(&mut self.out, bytes);
        }
    }

    fn replace(&mut self, at: usize, mark: u8) {
        let start = self.at(at).start;
        self.out[start] = mark;
    }

    /// Uses the space before a token, if there is one.
    fn insert_before(&mut self, at: usize, mark: u8) {
        let end = self.before(at).end();
        if let Some(space) = self.out.get_mut(end).filter(|byte| byte.is_ascii_whitespace()) {
            *space = mark;
        }
    }

    fn deeper(&mut self, work: impl FnOnce(&mut Self)) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            work(self);
            self.depth -= 1;
        }
    }
}
