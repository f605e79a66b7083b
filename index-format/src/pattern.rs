//! Finds the keys of an fst that are near a word or begin with it, in a bounded number of steps.

use std::cell::Cell;

/// The most edits that a search may allow.
const MAX_EDITS: usize = 2;
/// A cell of the edit matrix further than `MAX_EDITS` from the diagonal cannot lead to a match.
const BAND: usize = 2 * MAX_EDITS + 1;
const FAR: u8 = MAX_EDITS as u8 + 1;

/// An automaton for both fst crates. A damaged fst may hold a cycle, so it gives up in the end.
pub(crate) struct Pattern<'a> {
    word: &'a [u8],
    max_edits: u8,
    /// Whether anything may follow the word.
    open_ended: bool,
    steps_left: Cell<usize>,
}

/// The last two rows of the edit matrix. Cell `i` is for the first `depth + i - MAX_EDITS` bytes.
#[derive(Clone, Copy)]
pub(crate) struct State {
    row: [u8; BAND],
    before: [u8; BAND],
    last: u8,
    depth: usize,
}

impl<'a> Pattern<'a> {
    /// An edit inserts, deletes or replaces a byte, or swaps two neighbours.
    pub fn near(word: &'a str, max_edits: u8) -> Self {
        let max_edits = max_edits.min(MAX_EDITS as u8);
        Self { word: word.as_bytes(), max_edits, open_ended: false, steps_left: Cell::new(1 << 20) }
    }

    pub fn prefix(word: &'a str) -> Self {
        Self { open_ended: true, ..Self::near(word, 0) }
    }

    /// Every key of an fst that, with what its keys lead to, takes `bytes`.
    pub fn any(bytes: usize) -> Self {
        Self { steps_left: Cell::new(bytes.saturating_mul(64)), ..Self::prefix("") }
    }

    /// No key before this can match, which spares a search the way there.
    pub fn first_key(&self) -> &'a [u8] {
        if self.max_edits == 0 { self.word } else { &[] }
    }

    /// How far `key` is from the word.
    pub fn edits(&self, key: &[u8]) -> u8 {
        self.distance(&key.iter().fold(Self::first(), |state, &byte| self.next(&state, byte)))
    }

    fn first() -> State {
        let row = std::array::from_fn(|cell| cell.checked_sub(MAX_EDITS).map_or(FAR, |bytes| bytes as u8));
        State { row, before: [FAR; BAND], last: 0, depth: 0 }
    }

    fn distance(&self, state: &State) -> u8 {
        let cell = (self.word.len() + MAX_EDITS).checked_sub(state.depth);
        cell.and_then(|cell| state.row.get(cell).copied()).unwrap_or(FAR)
    }

    fn is_alive(&self, state: &State) -> bool {
        self.steps_left.get() > 0 && state.row.iter().any(|&edits| edits <= self.max_edits)
    }

    fn next(&self, state: &State, byte: u8) -> State {
        self.steps_left.set(self.steps_left.get().saturating_sub(1));
        if self.open_ended && state.depth == self.word.len() {
            return *state;
        }
        let depth = state.depth + 1;
        let mut row = [FAR; BAND];
        for cell in 0..BAND {
            let Some(taken) = (depth + cell).checked_sub(MAX_EDITS).filter(|&taken| taken <= self.word.len()) else {
                continue;
            };
            let mut edits = state.row.get(cell + 1).map_or(FAR, |above| above + 1);
            if let Some(left) = cell.checked_sub(1) {
                edits = edits.min(row[left] + 1);
            }
            if let [earlier @ .., wanted] = &self.word[..taken] {
                edits = edits.min(state.row[cell] + u8::from(*wanted != byte));
                if *wanted == state.last && earlier.last() == Some(&byte) {
                    edits = edits.min(state.before[cell] + 1);
                }
            }
            row[cell] = edits.min(FAR);
        }
        State { row, before: state.row, last: byte, depth }
    }
}

macro_rules! automaton {
    ($automaton:path) => {
        impl $automaton for Pattern<'_> {
            type State = State;

            fn start(&self) -> State {
                Self::first()
            }

            fn is_match(&self, state: &State) -> bool {
                self.distance(state) <= self.max_edits
            }

            fn can_match(&self, state: &State) -> bool {
                self.is_alive(state)
            }

            fn accept(&self, state: &State, byte: u8) -> State {
                self.next(state, byte)
            }
        }
    };
}

automaton!(fst::Automaton);
automaton!(tantivy_fst::Automaton);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_each_kind_of_edit_once() {
        let edits = |key: &str| Pattern::near("password", 2).edits(key.as_bytes());
        assert_eq!(["password", "pasword", "passwordd", "pazsword", "passwrod"].map(edits), [0, 1, 1, 1, 1]);
        assert_eq!(["ssword", "xxpassword", "apsswodr", "pass", ""].map(edits), [2, 2, 2, FAR, FAR]);
    }
}
