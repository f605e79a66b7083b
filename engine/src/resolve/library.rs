//! The standard libraries' shapes: stubs written in each language, and extracted like any file.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use crate::extract::extract_text;
use crate::facts::{Facts, Key, Name, run};
use crate::lang::Lang;

pub struct Stub {
    pub lang: Lang,
    pub name: &'static str,
    text: &'static str,
    facts: OnceLock<Facts>,
}

/// Those of every language, each language's builtins first.
pub static STUBS: LazyLock<Vec<Stub>> = LazyLock::new(|| Lang::ALL.iter().flat_map(|&lang| stubs_of(lang)).collect());

/// Splits a library at its `-- name --` lines. What comes before the first is the builtins, with no name.
fn stubs_of(lang: Lang) -> Vec<Stub> {
    let library = lang.language().library;
    let mut sections = library.split("\n-- ");
    let builtins = sections.next().filter(|_| !library.is_empty()).map(|text| ("", text));
    let named = sections.filter_map(|section| section.split_once(" --"));
    builtins.into_iter().chain(named).map(|(name, text)| Stub { lang, name, text, facts: OnceLock::new() }).collect()
}

impl Stub {
    pub fn facts(&self) -> &Facts {
        let extract = || extract_text(self.text, self.lang).map_or_else(|_| Facts::empty(self.lang), |done| done.facts);
        self.facts.get_or_init(extract)
    }
}

/// The places in [`STUBS`], ascending, of a family's stubs that publish a key.
pub fn publishing(family: Name, key: Key) -> impl Iterator<Item = usize> {
    type Published = OnceLock<Vec<(Key, usize)>>;
    static FAMILIES: LazyLock<FxHashMap<Name, Published>> =
        LazyLock::new(|| STUBS.iter().map(|stub| (stub.lang.language().family, OnceLock::new())).collect());
    let gather = || {
        let stubs = STUBS.iter().enumerate().filter(|(_, stub)| stub.lang.language().family == family);
        let mut published: Vec<_> =
            stubs.flat_map(|(index, stub)| stub.facts().published().into_iter().map(move |key| (key, index))).collect();
        published.sort_unstable();
        published
    };
    let published = FAMILIES.get(&family).map_or(&[][..], |published| published.get_or_init(gather));
    run(published, |(other, _)| other.cmp(&key)).iter().map(|&(_, index)| index)
}

/// The place in [`STUBS`] of a language's stub. A language with no library of its own has its family's.
pub fn named(lang: Lang, name: &str) -> Option<usize> {
    static PLACES: LazyLock<FxHashMap<(Lang, &str), usize>> = LazyLock::new(|| {
        let serves = |owner: Lang, lang: Lang| match lang.language().library {
            "" => owner.language().family == lang.language().family,
            _ => owner == lang,
        };
        let stubs = STUBS.iter().enumerate().rev();
        let users = |stub: &'static Stub| Lang::ALL.iter().filter(move |&&lang| serves(stub.lang, lang));
        stubs.flat_map(|(index, stub)| users(stub).map(move |&lang| ((lang, stub.name), index))).collect()
    });
    let places: &FxHashMap<(Lang, &str), usize> = &PLACES;
    places.get(&(lang, name)).copied()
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
