//! Maps from a 32-bit key to many values, kept as sorted pairs.

use crate::rows::Pair;

impl Pair {
    pub fn new(key: u32, value: u32) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    fn rank(&self) -> u64 {
        u64::from(self.key.to_native()) << 32 | u64::from(self.value.to_native())
    }
}

/// The values under `key` in sorted `pairs`, ascending.
pub(crate) fn values(pairs: &[Pair], key: u32) -> impl Iterator<Item = u32> {
    let start = pairs.partition_point(|pair| pair.key < key);
    pairs[start..].iter().take_while(move |pair| pair.key == key).map(|pair| pair.value.to_native())
}

/// A multimap on its way into a snapshot.
#[derive(Default)]
pub struct Multimap(pub(crate) Vec<Pair>);

impl Multimap {
    /// The values under `key`, ascending.
    pub fn get(&self, key: u32) -> impl Iterator<Item = u32> {
        values(&self.0, key)
    }
}

impl FromIterator<(u32, u32)> for Multimap {
    fn from_iter<I: IntoIterator<Item = (u32, u32)>>(entries: I) -> Self {
        let mut pairs: Vec<Pair> = entries.into_iter().map(|(key, value)| Pair::new(key, value)).collect();
        // The stable sort merges runs, and after an edit nearly all the entries are one run.
        pairs.sort_by_key(Pair::rank);
        pairs.dedup();
        Self(pairs)
    }
}
