//! What an edit to one file changes for the files that read its facts.
//!
//! The resolver notes the tag of every row that it reads in another file. Here each tag gets a
//! fingerprint of all the rows under it, which leaves out lines and positions in tables.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3Default;

use super::{Facts, Key, Name, Row, Slot, mix};

impl Facts {
    /// The tag of the list of imports.
    pub const IMPORTS: Name = Name::fixed("<imports>");
}

/// The keys that change when the file at `path` is edited, added or removed.
pub fn changed_keys(path: &str, old: Option<&Facts>, new: Option<&Facts>) -> Vec<Key> {
    let [old, new] = [old, new].map(|facts| facts.map(|facts| fingerprints(path, facts)).unwrap_or_default());
    let differing = old.keys().chain(new.keys()).filter(|key| old.get(key) != new.get(key));
    let mut keys: Vec<Key> = differing.copied().collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

fn fingerprints(path: &str, facts: &Facts) -> FxHashMap<Key, u64> {
    let mut digests = Digests { facts, exprs: Vec::with_capacity(facts.exprs.len()) };
    for &expr in &facts.exprs {
        digests.exprs.push(digests.of(expr));
    }
    let path = Name::of(path);
    let bound = facts.bindings.iter().map(|binding| Key::anywhere(binding.name));
    let mut prints: FxHashMap<Key, u64> = bound.chain(facts.published()).map(|key| (key, 0)).collect();
    let mut add = |tag: Name, digest: u64| {
        let print = prints.entry(Key::in_file(path, tag)).or_default();
        *print = mix(*print, digest);
    };
    for symbol in &facts.symbols {
        add(symbol.anchor.tag, digests.of(super::Symbol { line: 0, ..symbol.clone() }));
    }
    for scope in &facts.scopes {
        let mut unplaced = scope.clone();
        unplaced.bases.iter_mut().for_each(|base| base.line = 0);
        let digest = digests.of(unplaced);
        add(scope.anchor.tag, digest);
        scope.kind.adds_to().into_iter().for_each(|name| add(name, digest));
    }
    for &binding in &facts.bindings {
        add(binding.name, digests.of(binding));
        add(facts.scopes[binding.scope.index()].anchor.key, binding.name.0);
    }
    facts.signatures.iter().for_each(|row| add(row.anchor.tag, digests.of(row.clone())));
    facts.variables.iter().for_each(|row| add(row.anchor.tag, digests.of(row.clone())));
    facts.namespaces.iter().for_each(|&namespace| add(namespace, 1));
    facts.imports.iter().for_each(|&row| add(Facts::IMPORTS, digests.of(super::Import { line: 0, ..row })));
    prints
}

struct Digests<'a> {
    facts: &'a Facts,
    exprs: Vec<u64>,
}

impl Digests<'_> {
    /// Hashes what each reference stands for, and then the row with its references blanked.
    fn of(&self, mut row: impl Row + Hash) -> u64 {
        let facts = self.facts;
        let mut references = 0;
        row.slots(&mut |slot| {
            let digest = match slot {
                Slot::Expr(id) => self.exprs[std::mem::take(&mut id.0) as usize],
                Slot::List(list) => {
                    let items = facts.list(std::mem::take(list));
                    items.iter().fold(0, |digest, item| mix(digest, self.exprs[item.index()]))
                }
                Slot::Scope(id) => facts.scopes[std::mem::take(&mut id.0) as usize].anchor.key.0,
                Slot::Symbol(id) => facts.symbols[std::mem::take(&mut id.0) as usize].anchor.key.0,
                Slot::Signature(id) => facts.signatures[std::mem::take(&mut id.0) as usize].anchor.key.0,
                Slot::Variable(id) => facts.variables[std::mem::take(&mut id.0) as usize].anchor.key.0,
                Slot::Specifier(id) => Name::of(&facts.specifiers[std::mem::take(&mut id.0) as usize]).0,
            };
            references = mix(references, digest);
        });
        let mut hasher = Xxh3Default::new();
        (facts.lang, references, row).hash(&mut hasher);
        hasher.finish()
    }
}
