//! C#'s preprocessor. The grammar would skip every `#else`, and the graph wants all the code.

use std::ops::Range;

/// Conditionals nested deeper than this keep their first arm, which bounds the rereading of arms.
const MAX_DEPTH: usize = 8;

/// An `#if` that is still open.
struct Conditional {
    arms: Vec<Range<usize>>,
    /// Where the arm being read starts.
    start: usize,
    is_disabled: bool,
    /// Whether the first arm is compiled for the current .NET, if its condition tests frameworks alone.
    is_current: Option<bool>,
}

/// Blanks the directives. Arms that are whole statements or members all stay; of others, the first.
pub fn blank(text: &str) -> Option<Vec<u8>> {
    memchr::memmem::find(text.as_bytes(), b"#if")?;
    let mut bytes = text.as_bytes().to_vec();
    let mut open: Vec<Conditional> = Vec::new();
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        let start = end;
        end += line.len();
        let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim) else { continue };
        let (word, condition) =
            directive.split_at(directive.find(|c: char| !c.is_alphabetic()).unwrap_or(directive.len()));
        match (word, open.last_mut()) {
            ("if", _) => open.push(Conditional {
                arms: Vec::new(),
                start: end,
                is_disabled: condition.trim() == "false",
                is_current: Condition(condition).any(0),
            }),
            ("elif" | "else" | "endif", Some(conditional)) => {
                conditional.arms.push(conditional.start..start);
                conditional.start = end;
            }
            ("region" | "endregion" | "pragma" | "nullable" | "define" | "undef" | "error" | "warning", _) => {}
            _ => continue,
        }
        erase(&mut bytes[start..end]);
        if word == "endif"
            && let Some(conditional) = open.pop()
        {
            conditional.close(&mut bytes, open.len() < MAX_DEPTH);
        }
    }
    Some(bytes)
}

impl Conditional {
    fn close(mut self, bytes: &mut [u8], may_keep_all: bool) {
        for (index, arm) in self.arms.iter().enumerate() {
            if may_keep_all && self.is_current == Some(index > 0) {
                demote_extensions(&mut bytes[arm.clone()]);
            }
        }
        if self.is_disabled {
            erase(&mut bytes[self.arms.remove(0)]);
        }
        if self.arms.len() > 1 && !(may_keep_all && self.arms.iter().all(|arm| is_whole(&bytes[arm.clone()]))) {
            self.arms.into_iter().skip(1).for_each(|arm| erase(&mut bytes[arm]));
        }
    }
}

/// An extension method for older frameworks alone stands in for a library's method, which is what
/// calls mean today. It stays in the graph as a plain static method.
fn demote_extensions(code: &mut [u8]) {
    let found: Vec<usize> =
        memchr::memmem::find_iter(code, b"this ").filter(|&at| code[..at].trim_ascii_end().ends_with(b"(")).collect();
    for at in found {
        // `(this is T)` and `(this as T)` are expressions.
        let rest = &code[at + "this ".len()..];
        if rest.first().is_some_and(u8::is_ascii_alphabetic) && !rest.starts_with(b"is ") && !rest.starts_with(b"as ") {
            erase(&mut code[at..at + "this".len()]);
        }
    }
}

/// What is left to read of an `#if`.
struct Condition<'t>(&'t str);

impl Condition<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let (mut earlier, mut all) = (false, self.one(depth)?);
        loop {
            if self.take("&&") {
                all &= self.one(depth)?;
            } else if self.take("||") {
                (earlier, all) = (earlier || all, self.one(depth)?);
            } else {
                return Some(earlier || all);
            }
        }
    }

    fn one(&mut self, depth: usize) -> Option<bool> {
        if depth > MAX_DEPTH {
            return None;
        }
        if self.take("!") {
            return self.one(depth + 1).map(|holds| !holds);
        }
        if self.take("(") {
            return self.any(depth + 1).filter(|_| self.take(")"));
        }
        let text = self.0.trim_start();
        let symbol;
        (symbol, self.0) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        let is_old =
            ["NET2", "NET3", "NET4", "NETF", "NETSTANDARD", "PORTABLE"].iter().any(|old| symbol.starts_with(old));
        let is_current =
            matches!(symbol, "NET" | "NETCOREAPP") || (symbol.starts_with("NET") && symbol.ends_with("_OR_GREATER"));
        (is_old || is_current).then_some(!is_old)
    }
}

fn erase(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// Whether some code starts and ends between statements, as far as its punctuation shows.
fn is_whole(code: &[u8]) -> bool {
    let mut depth = 0_i64;
    let mut last = b';';
    let lines = code.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.starts_with(b"//"));
    let mut bytes = lines.flatten().peekable();
    if bytes.peek().is_some_and(|first| b"{=.:?,&|+".contains(first)) {
        return false;
    }
    for &byte in bytes {
        depth += i64::from(matches!(byte, b'{' | b'(')) - i64::from(matches!(byte, b'}' | b')'));
        if depth < 0 {
            return false;
        }
        last = byte;
    }
    depth == 0 && matches!(last, b';' | b'}')
}
