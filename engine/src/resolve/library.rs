//! The standard libraries' shapes: stubs written in each language, and extracted like any file.

use std::sync::{LazyLock, OnceLock};

use crate::extract::extract_text;
use crate::facts::{Facts, Key};
use crate::lang::Lang;

pub struct Stub {
    pub lang: Lang,
    pub name: &'static str,
    text: &'static str,
    extracted: OnceLock<(Facts, Vec<Key>)>,
}

/// Those of every language, each language's builtins first.
pub static STUBS: LazyLock<Vec<Stub>> = LazyLock::new(|| Lang::ALL.iter().flat_map(|&lang| stubs_of(lang)).collect());

/// Splits a library at its `-- name --` lines. What comes before the first is the builtins, with no name.
fn stubs_of(lang: Lang) -> Vec<Stub> {
    let library = lang.language().library;
    let mut sections = library.split("\n-- ");
    let builtins = sections.next().filter(|_| !library.is_empty()).map(|text| ("", text));
    let named = sections.filter_map(|section| section.split_once(" --"));
    builtins
        .into_iter()
        .chain(named)
        .map(|(name, text)| Stub { lang, name, text, extracted: OnceLock::new() })
        .collect()
}

impl Stub {
    fn extracted(&self) -> &(Facts, Vec<Key>) {
        self.extracted.get_or_init(|| {
            let facts = extract_text(self.text, self.lang).map_or_else(|_| Facts::empty(self.lang), |done| done.facts);
            let published = facts.published();
            (facts, published)
        })
    }

    pub fn facts(&self) -> &Facts {
        &self.extracted().0
    }

    pub fn publishes(&self, key: Key) -> bool {
        self.extracted().1.binary_search(&key).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use kenning_index_format::NodeFlags;

    use super::*;

    #[test]
    fn every_stub_parses_cleanly() {
        for stub in STUBS.iter() {
            let outline = extract_text(stub.text, stub.lang).unwrap().outline;
            assert!(!outline.flags.contains(NodeFlags::PARSE_ERRORS), "{:?} stub {:?}", stub.lang, stub.name);
        }
    }
}
