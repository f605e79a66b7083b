//! Finds the words of a text that name code: those in backticks, and those shaped like code.

use rustc_hash::FxHashSet;

const MAX_NAME_BYTES: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mention<'a> {
    pub name: &'a str,
    /// False for `and/or`, which is English unless it happens to be a path.
    pub is_surely_code: bool,
}

/// The distinct mentions in a text, in order.
pub(crate) fn mentions(text: &str) -> Vec<Mention<'_>> {
    let mut found = Vec::new();
    for (is_fenced, block) in alternating(text, "```") {
        let parts = alternating(block, "``").flat_map(|(is_doubled, part)| {
            alternating(part, "`").map(move |(is_quoted, part)| (is_doubled || is_quoted, part))
        });
        for (is_quoted, part) in parts {
            match quoted_name(part).filter(|_| is_quoted && !is_fenced) {
                Some(name) => found.push(Mention { name, is_surely_code: true }),
                None => found.extend(part.split_whitespace().filter(|word| !word.contains("://")).flat_map(code_words)),
            }
        }
    }
    let mut seen = FxHashSet::default();
    found.retain(|mention| mention.name.len() <= MAX_NAME_BYTES && seen.insert(mention.name));
    found
}

/// The parts of a text, each with whether it lies between a pair of `mark`s.
fn alternating<'a>(text: &'a str, mark: &'a str) -> impl Iterator<Item = (bool, &'a str)> {
    let marks = text.matches(mark).count();
    text.split(mark).enumerate().map(move |(position, part)| (position % 2 == 1 && position < marks, part))
}

/// The name in a quoted span such as `save`, `User.save(force)` or `@cached`, unless it is a phrase.
fn quoted_name(span: &str) -> Option<&str> {
    // After a stray backtick, the prose between two real spans looks quoted, but starts with a space.
    let name = span.trim_start_matches('@').split(['(', '<', '[']).next()?;
    let is_path = name.contains('/') && name.rsplit('/').next().is_some_and(|file| file.contains('.'));
    let is_name = name.chars().all(|character| is_name_part(character) || matches!(character, '?' | '!' | '~'));
    let is_option_or_number = name.starts_with(['-', ' ']) || !name.contains(char::is_alphabetic);
    ((is_name || is_path) && !is_option_or_number).then_some(name)
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '.' | ':' | '/' | '#' | '\\' | '-')
}

fn code_words(word: &str) -> impl Iterator<Item = Mention<'_>> {
    word.split_inclusive(|character| !is_name_part(character)).filter_map(move |piece| {
        let is_call = piece.ends_with('(') && word.contains(&format!("{piece})"));
        let name = piece.trim_matches(|character: char| !(character.is_alphanumeric() || character == '_'));
        let has_parts = |separator: &str| {
            let mut parts = name.split(separator);
            name.contains(separator) && !parts.clone().any(str::is_empty) && parts.any(|part| part.chars().count() > 2)
        };
        let has_hump = name
            .chars()
            .zip(name.chars().skip(1))
            .any(|(a, b)| !a.is_uppercase() && a.is_alphanumeric() && b.is_uppercase());
        let has_acronym =
            name.chars().take(3).all(char::is_uppercase) && name.chars().filter(|c| c.is_lowercase()).count() > 1;
        let is_surely_code = is_call
            || name.contains('_')
            || [".", "::", "#"].into_iter().any(has_parts)
            || (!name.contains(['/', '-']) && name.contains(char::is_lowercase) && (has_hump || has_acronym));
        let starts_like_a_name = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
        (starts_like_a_name && (is_surely_code || name.contains('/'))).then_some(Mention { name, is_surely_code })
    })
}

#[cfg(test)]
mod tests {
    fn names(text: &str) -> Vec<&str> {
        super::mentions(text).iter().filter(|mention| mention.is_surely_code).map(|mention| mention.name).collect()
    }

    #[test]
    fn quoted_and_code_shaped_words_are_mentions() {
        assert_eq!(names("Use `UserService` here, and `save(force)`."), ["UserService", "save"]);
        assert_eq!(
            names(
                "check_token (in auth/tokens.py) calls User.save; see getUser's doc, Vec::new, HTTPServer and run()."
            ),
            ["check_token", "auth/tokens.py", "User.save", "getUser", "Vec::new", "HTTPServer", "run"]
        );
        assert_eq!(names("``save`` and `load`"), ["save", "load"]);
        assert_eq!(names("`await fetch_all(db)` is slow"), ["fetch_all"]);
        assert_eq!(names("`my docs/a b.py` and `__init__`"), ["my docs/a b.py", "__init__"]);
    }

    #[test]
    fn english_is_not_a_mention() {
        let text = "Save the User, e.g. on a well-known read/write path... NEVER in 3.5 s, i.e. by the U.S. APIs \
                    at https://example.com/a_b. One file(s) has a stray ` mark, `--force` and `42`";
        assert_eq!(names(text), [""; 0]);
    }
}
