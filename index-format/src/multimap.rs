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
    let start = seek(pairs, u64::from(key) << 32, Pair::rank);
    pairs[start..].iter().take_while(move |pair| pair.key == key).map(|pair| pair.value.to_native())
}

/// The position of the first of the sorted `rows` whose key is not below `wanted`. Most keys are
/// hashes, and so tell nearly where they are, which touches far fewer pages than halving would.
pub(crate) fn seek<T>(rows: &[T], wanted: u64, key: impl Fn(&T) -> u64) -> usize {
    let Some(last) = rows.len().checked_sub(1) else { return 0 };
    let rows_in = |gap: u64| ((u128::from(gap) * rows.len() as u128) >> 64) as usize;
    let closer = |at: usize| match key(&rows[at]) {
        seen if seen < wanted => (at + rows_in(wanted - seen)).min(last),
        seen => at.saturating_sub(rows_in(seen - wanted)),
    };
    let guess = closer(closer(rows_in(wanted)));
    let (mut low, mut high, mut step) = (guess, guess, 4);
    while low > 0 && key(&rows[low - 1]) >= wanted {
        (low, high, step) = (low.saturating_sub(step), low - 1, step * 2);
    }
    while high <= last && key(&rows[high]) < wanted {
        (low, high, step) = (high + 1, (high + step).min(rows.len()), step * 2);
    }
    low + rows[low..high].partition_point(|row| key(row) < wanted)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeking_agrees_with_halving_however_the_keys_are_spread() {
        let mut random = fastrand::Rng::with_seed(1);
        for (len, limit) in [0, 1, 2, 9, 3000].into_iter().flat_map(|len| [(len, 5), (len, 1 << 40), (len, u64::MAX)]) {
            let mut keys: Vec<u64> = (0..len).map(|_| random.u64(..limit)).collect();
            keys.sort_unstable();
            for wanted in keys.iter().flat_map(|&key| [key, key + 1]).chain([0, u64::MAX]) {
                assert_eq!(seek(&keys, wanted, |&key| key), keys.partition_point(|&key| key < wanted));
            }
        }
    }
}
