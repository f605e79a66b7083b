//! Turns code and prose into the terms that the search index holds.

use frostem::{Algorithm, Stemmer};

/// A longer run of letters is data rather than a word.
const MAX_WORD_BYTES: usize = 40;

/// The words of `text` as written: `parseHTTPHeader_v2` gives `parse`, `HTTP`, `Header` and `v2`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let all = std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (word, after) = rest.split_at(word_len(rest)?);
        rest = after;
        Some(word)
    });
    all.filter(|word| word.len() <= MAX_WORD_BYTES)
}

fn word_len(text: &str) -> Option<usize> {
    let mut chars = text.char_indices();
    let (_, mut last) = chars.next()?;
    while let Some((at, this)) = chars.next() {
        let begins_word = this.is_uppercase() && (!last.is_uppercase() || is_word_tail(chars.as_str()));
        if begins_word || !this.is_alphanumeric() || is_ideograph(this) || is_ideograph(last) {
            return Some(at);
        }
        last = this;
    }
    Some(text.len())
}

/// Whether `text` is the rest of a capitalized word, and not the `s` of `URLs` or the `v6` of `IPv6`.
fn is_word_tail(text: &str) -> bool {
    let mut chars = text.chars();
    let (first, second) = (chars.next(), chars.next());
    first.is_some_and(char::is_lowercase)
        && (second.is_some_and(char::is_lowercase) || !matches!(first, Some('s' | 'v')))
}

/// Chinese and Japanese put no spaces between words, so each character stands as one.
fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// The term for one word: in lower case, less its English ending.
pub fn stem(word: &str) -> String {
    Stemmer::new(Algorithm::English).stem(&word.to_lowercase()).into_owned()
}

/// The terms of `text`, in order.
pub fn search_terms(text: &str) -> Vec<String> {
    words(text).map(stem).collect()
}

/// Whether `term` is too common in prose or in signatures to say anything outside a name.
pub fn is_stop_word(term: &str) -> bool {
    matches!(
        term,
        "a" | "an"
            | "and"
            | "are"
            | "as"
            | "at"
            | "be"
            | "by"
            | "def"
            | "do"
            | "doe"
            | "fn"
            | "for"
            | "from"
            | "func"
            | "how"
            | "i"
            | "if"
            | "in"
            | "into"
            | "is"
            | "it"
            | "of"
            | "on"
            | "or"
            | "pub"
            | "s"
            | "self"
            | "that"
            | "the"
            | "this"
            | "to"
            | "we"
            | "what"
            | "when"
            | "where"
            | "which"
            | "will"
            | "with"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_identifiers_as_people_read_them() {
        let split = |text| words(text).collect::<Vec<_>>().join(" ");
        assert_eq!(split("parseHTTPHeader_v2"), "parse HTTP Header v2");
        assert_eq!(split("Foo::bar(&mut self) -> Base64Encoder"), "Foo bar mut self Base64 Encoder");
        assert_eq!(split("getURLs IPv6Address XMLUser"), "get URLs IPv6 Address XML User");
        assert_eq!(split("größeÄndern 用户"), "größe Ändern 用 户");
        assert_eq!(split("__ + __"), "");
    }

    #[test]
    fn stems_english() {
        assert_eq!(search_terms("Hashing passwords"), search_terms("hash_password"));
    }
}
