//! Respells what the Kotlin grammar cannot parse, moving no byte.

use memchr::memmem;

/// Words that are keywords only before a declaration, but that the grammar never takes as a name.
const SOFT_KEYWORDS: &[&str] = &[
    "open", "final", "abstract", "sealed", "internal", "external", "inline", "infix", "suspend", "override", "dynamic",
];

const MAX_MODIFIER_BYTES: usize = 200;

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of what starts a text: a word, a comment, a string, a character, or else one byte.
fn token_length(text: &[u8]) -> usize {
    let through =
        |from: usize, end: &[u8]| memmem::find(&text[from..], end).map_or(text.len(), |at| from + at + end.len());
    match text {
        [b'/', b'/', ..] => through(2, b"\n"),
        [b'/', b'*', ..] => through(2, b"*/"),
        [b'"', b'"', b'"', ..] => through(3, b"\"\"\""),
        [quote @ (b'"' | b'\'' | b'`'), ..] => {
            let mut at = 1;
            while text.get(at).is_some_and(|byte| byte != quote && *byte != b'\n') {
                at += if text[at] == b'\\' { 2 } else { 1 };
            }
            text.len().min(at + 1)
        }
        _ => text.iter().take_while(|&&byte| is_word_byte(byte)).count().max(1),
    }
}

/// An open bracket, or the file.
#[derive(Default)]
struct Level {
    is_class_body: bool,
    is_annotation: bool,
    /// The next brace opens a class's body.
    is_in_header: bool,
}

pub fn prepare(text: &str) -> Option<Vec<u8>> {
    // The scanner never stops if the text ends in the middle of an annotation.
    let mut bytes = [text.as_bytes(), if text.ends_with('\n') { b"" } else { b"\n" }].concat();
    let (mut level, mut around, mut end) = (Level::default(), Vec::new(), 0);
    while end < text.len() {
        let start = end;
        end += token_length(&text.as_bytes()[start..]);
        match text.get(start..end).unwrap_or_default() {
            "class" | "interface" | "object" => level.is_in_header = !text[..start].ends_with("::"),
            "fun" | "val" | "var" | "init" => level.is_in_header = false,
            opening @ ("{" | "(") => {
                let is_class_body = opening == "{" && std::mem::take(&mut level.is_in_header);
                let is_annotation = opening == "(" && ends_with_annotation(&text[..start]);
                around.push(std::mem::replace(&mut level, Level { is_class_body, is_annotation, is_in_header: false }));
            }
            "}" | ")" => match std::mem::replace(&mut level, around.pop().unwrap_or_default()) {
                Level { is_class_body: true, .. } => end_last_member(&mut bytes[..start]),
                Level { is_annotation: true, .. } => add_trailing_comma(&mut bytes, start),
                _ => {}
            },
            word => respell(text, start, word, &mut bytes),
        }
    }
    Some(bytes)
}

fn ends_with_annotation(text: &str) -> bool {
    let before = text.trim_end_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.' | ':'));
    let is_label = before.strip_suffix('@').is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    before.ends_with('@') && !is_label && !text[before.len()..].starts_with("file:")
}

/// The grammar may take the `(x)` of `@Name(x)` for an expression, and the declaration after it for
/// more of the same. It cannot take `(x,)` so. The space after the parenthesis makes room.
fn add_trailing_comma(bytes: &mut [u8], closing: usize) {
    let last = bytes[..closing].trim_ascii_end().last();
    if !matches!(last, Some(b'(' | b',')) && bytes.get(closing + 1).is_some_and(u8::is_ascii_whitespace) {
        bytes[closing..closing + 2].copy_from_slice(b",)");
    }
}

/// The grammar wants a semicolon in `class A { fun f() }`.
fn end_last_member(body: &mut [u8]) {
    let last = body.iter().rfind(|&&byte| byte != b' ');
    if !matches!(last, Some(b'\n' | b'\t' | b'{' | b';' | b'/'))
        && let Some(space @ b' ') = body.last_mut()
    {
        *space = b';';
    }
}

/// Names are read from the original text, so the parser may as well see a capital.
fn respell(text: &str, start: usize, word: &str, bytes: &mut [u8]) {
    let rest = text.get(start + word.len()..).unwrap_or_default();
    let is_name = (rest.starts_with(['(', '.', ')', ',']) || rest.starts_with(" =")) && SOFT_KEYWORDS.contains(&word);
    // The scanner takes `in1` and `as_is` for keywords at the start of a line.
    let after_keyword = ["in", "is", "as"].iter().find_map(|keyword| word.strip_prefix(keyword));
    if is_name || after_keyword.is_some_and(|rest| rest.starts_with(|next: char| !next.is_alphabetic())) {
        bytes[start].make_ascii_uppercase();
    } else if (word == "annotation" && rest.starts_with(" class ")) || (word == "data" && rest.starts_with(" object "))
    {
        // These would be read as an infix call, and they change nothing that is known here.
        bytes[start..start + word.len()].fill(b' ');
    } else if word == "constructor" || (matches!(word, "get" | "set") && rest.starts_with('(')) {
        blank_modifiers(text, start, word, bytes);
    }
}

/// The grammar ends a declaration at a line that starts with a modifier, even where that of its accessor
/// or its primary constructor follows.
fn blank_modifiers(text: &str, start: usize, word: &str, bytes: &mut [u8]) {
    let is_modifier =
        |one: &str| matches!(one, "private" | "protected" | "internal" | "public") || one.starts_with('@');
    let mut from = start;
    for line in text[text.floor_char_boundary(start.saturating_sub(MAX_MODIFIER_BYTES))..start].rsplit('\n') {
        if !line.split_whitespace().all(is_modifier) {
            from += usize::from(from < start && bytes[from] == b')');
            if word != "constructor" {
                bytes[from..start].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            } else if line.split(' ').any(|one| one == "class") && !line.contains(['{', '/']) {
                // On a line of its own, it would be a secondary constructor of the class around.
                bytes[from..start].fill(b' ');
            }
            return;
        }
        from = from.saturating_sub(line.len() + 1);
    }
}

#[cfg(test)]
mod tests {
    use crate::extract::extract;
    use crate::lang::Lang;

    #[test]
    fn a_file_may_end_inside_an_annotation() {
        let outline = extract(b"fun light() {}\nval watts = 40\n@Volat", Lang::Kotlin).unwrap().outline;
        assert_eq!(outline.symbols[0].name, "light");
    }
}
