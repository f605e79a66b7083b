//! Takes the directives out of the parser's way. All branches of a conditional stay, one after the
//! other, unless they are alternative halves of one construct: then the first does.

use super::blank;
use crate::lang::c::tokens::{Kind, Token, Tokens};

/// A file with more `#define`s of a bare number than this is a generated table. They get no nodes.
const MAX_NUMBER_MACROS: usize = 2_000;

struct Conditional {
    /// Where the tokens of the current branch start.
    start: usize,
    /// The branch is never compiled, as under `#if 0`.
    is_dead: bool,
    /// The first branch is the only one that is ever compiled.
    is_taken: bool,
    /// An earlier branch left something open.
    is_open: bool,
}

/// Returns the tokens that the parser will see.
pub fn set_aside<'s>(text: &'s str, out: &mut [u8]) -> Vec<Token<'s>> {
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 8);
    let mut conditionals: Vec<Conditional> = Vec::new();
    let mut numbers = Vec::new();
    for token in Tokens::of(text) {
        let is_dead = conditionals.last().is_some_and(|inner| inner.is_dead);
        if token.kind != Kind::Directive {
            if is_dead {
                blank(out, token.range())
            } else {
                tokens.push(token)
            }
            continue;
        }
        let (keyword, mut rest) = token.directive();
        let mut is_kept = true;
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                let holds = settled(keyword, rest);
                let (is_dead, is_taken) = (is_dead || holds == Some(false), holds == Some(true));
                conditionals.push(Conditional { start: tokens.len(), is_dead, is_taken, is_open: false });
            }
            "else" | "elif" | "elifdef" | "elifndef" | "endif" => {
                if let Some(mut ended) = conditionals.pop() {
                    end_branch(&mut ended, &mut tokens, out);
                    ended.is_dead = ended.is_taken || conditionals.last().is_some_and(|outer| outer.is_dead);
                    conditionals.extend((keyword != "endif").then_some(ended));
                }
            }
            "define" if !is_dead => {
                let is_number = rest.nth(1).is_some_and(|body| body.kind == Kind::Number) && rest.next().is_none();
                numbers.extend(is_number.then_some(token.range()));
            }
            "include" | "include_next" | "import" => is_kept = !is_dead,
            _ => is_kept = false,
        }
        let bytes = &mut out[token.range()];
        bytes.fill(b' ');
        if let ([first, second, .., third, last], true) = (bytes, is_kept) {
            [*first, *second, *third, *last] = *b"/**/";
        }
    }
    if numbers.len() > MAX_NUMBER_MACROS {
        numbers.into_iter().for_each(|bytes| blank(out, bytes));
    }
    tokens
}

/// Whether a condition holds, if that is the same in every build. A header may have parts for the assembler.
fn settled(keyword: &str, mut condition: Tokens) -> Option<bool> {
    let only = condition.next().filter(|_| condition.next().is_none())?;
    match (keyword, only.text) {
        ("if", "0" | "1") => Some(only.text == "1"),
        (_, "__ASSEMBLER__" | "__ASSEMBLY__") => Some(keyword == "ifndef"),
        _ => None,
    }
}

fn end_branch(conditional: &mut Conditional, tokens: &mut Vec<Token>, out: &mut [u8]) {
    if leaves_open(&tokens[conditional.start..]) && std::mem::replace(&mut conditional.is_open, true) {
        tokens.drain(conditional.start..).for_each(|token| blank(out, token.range()));
    }
    conditional.start = tokens.len();
}

/// Whether another branch could not simply follow this one.
fn leaves_open(branch: &[Token]) -> bool {
    let depth: i32 = branch.iter().map(|token| i32::from(token.is_any(b"({")) - i32::from(token.is_any(b")}"))).sum();
    // Whole definitions may be followed by a macro that needs no semicolon.
    let is_whole = |last: &Token| {
        last.is_any(b";},:") || last.text == "else" || branch.iter().filter(|token| token.is(b'}')).nth(1).is_some()
    };
    depth != 0 || branch.last().is_some_and(|last| !is_whole(last))
}
