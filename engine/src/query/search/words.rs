//! Reads a query as words, each with the terms of the index that could stand for it.

use std::cmp::Reverse;

use kenning_index_format::{Error, Probe, Searcher, Snapshot, is_stop_word, stem, words};

const MAX_WORDS: usize = 16;
/// How many of the terms that resemble a word are tried, the most common first.
const MAX_GUESSES: usize = 3;
const MIN_PREFIX_BYTES: usize = 3;
const MIN_TYPO_BYTES: usize = 4;
const MIN_TWO_TYPOS_BYTES: usize = 8;
/// A term that so few nodes hold may itself be a typo.
const RARE: u64 = 2;

/// How much a stand-in counts, next to the word itself.
const CORRECTION: f32 = 0.9;
const SYNONYM: f32 = 0.7;
const COMPLETION: f32 = 0.55;

const PARTICLES: [&str; 4] = ["in", "out", "up", "down"];

/// Words that programmers use for one another.
const SYNONYMS: &[&str] = &[
    "create make new build",
    "delete remove drop",
    "get fetch retrieve",
    "find lookup search",
    "check verify validate",
    "run execute exec",
    "start begin",
    "initialize init",
    "allocate alloc",
    "free release",
    "configuration config",
    "database db",
    "directory dir folder",
    "error err exception",
    "string str",
    "message msg",
    "argument arg",
    "parameter param",
    "authenticate auth",
    "context ctx",
    "command cmd",
    "buffer buf",
    "length len",
    "integer int",
    "number num",
    "dictionary dict",
    "temporary temp tmp",
    "environment env",
    "attribute attr",
    "reference ref",
    "repository repo",
    "email mail",
    "compare cmp",
];

/// One word of a query.
pub(super) struct Word {
    /// How much it says: BM25's inverse document frequency.
    pub weight: f32,
    /// Whether the index has it as it was spelt.
    pub is_known: bool,
    forms: Vec<Form>,
}

struct Form {
    term: String,
    worth: f32,
}

impl Word {
    /// How well `term` stands for the word, from 0 to 1.
    pub fn fit(&self, term: &str) -> f32 {
        self.forms.iter().find(|form| form.term == term).map_or(0.0, |form| form.worth)
    }

    fn accept(&mut self, term: String, worth: f32) {
        match self.forms.iter_mut().find(|form| form.term == term) {
            Some(form) => form.worth = form.worth.max(worth),
            None => self.forms.push(Form { term, worth }),
        }
    }
}

pub(super) fn probes(words: &[Word]) -> Vec<Probe> {
    let of_word = |(word, number): (&Word, u8)| {
        let probe = |form: &Form| Probe { word: number, term: form.term.clone(), weight: word.weight * form.worth };
        word.forms.iter().map(probe).collect::<Vec<_>>()
    };
    words.iter().zip(0..).flat_map(of_word).collect()
}

/// How many typos to forgive in `text`.
pub(super) fn forgivable_edits(text: &str) -> u8 {
    u8::from(text.len() >= MIN_TYPO_BYTES) + u8::from(text.len() >= MIN_TWO_TYPOS_BYTES)
}

pub(super) struct Reader<'a> {
    pub snapshot: &'a Snapshot,
    pub searcher: &'a Searcher<'a>,
}

impl Reader<'_> {
    pub fn read(&self, query: &str) -> Result<Vec<Word>, Error> {
        let (mut spellings, mut shares) = (Vec::new(), Vec::new());
        for word in words(query).take(4 * MAX_WORDS) {
            let parts = self.parts(word.to_lowercase())?;
            // The parts of one word say no more than it does.
            shares.extend(parts.iter().map(|_| (parts.len() as f32).recip()));
            spellings.extend(parts);
        }
        let terms: Vec<String> = spellings.iter().map(|spelling| stem(spelling)).collect();
        // In an identifier every word counts, as do those of a sentence that has no others.
        let is_prose = query.contains(char::is_whitespace) && !terms.iter().all(|term| is_stop_word(term));
        let mut read: Vec<Word> = Vec::new();
        for (at, term) in terms.iter().enumerate() {
            if is_prose && is_stop_word(term) || terms[..at].contains(term) || read.len() == MAX_WORDS {
                continue;
            }
            let mut word = self.word(&spellings[at], term)?;
            word.weight *= shares[at];
            // `log in` may be written `login`.
            for pair in spellings[at.saturating_sub(1)..spellings.len().min(at + 2)].windows(2) {
                word.accept(stem(&pair.concat()), 1.0);
            }
            // So may `log a user in`.
            if is_prose && at == 0 && terms.last().is_some_and(|last| PARTICLES.contains(&last.as_str())) {
                word.accept(stem(&[spellings[0].as_str(), &spellings[spellings.len() - 1]].concat()), 1.0);
            }
            read.push(word);
        }
        Ok(read)
    }

    /// `queryset` is two words if the project writes `QuerySet`, or has only the two halves.
    fn parts(&self, word: String) -> Result<Vec<String>, Error> {
        let namesakes = self.snapshot.named(&word).into_iter().map(|id| self.snapshot.node(id));
        let mut names = namesakes.filter(|node| node.kind().is_symbol() && !node.is_test()).map(|node| node.name());
        if let Some(name) = names.find(|name| words(name).nth(1).is_some()) {
            return Ok(words(name).map(str::to_lowercase).collect());
        }
        let mut best = (RARE, None);
        if self.searcher.frequency(&stem(&word))? == 0 {
            for (first, second) in
                (MIN_PREFIX_BYTES..word.len().saturating_sub(2)).filter_map(|at| word.split_at_checked(at))
            {
                let frequency = self.searcher.frequency(&stem(first))?.min(self.searcher.frequency(&stem(second))?);
                best = best.max((frequency.max(RARE), (frequency > RARE).then_some([first, second])));
            }
        }
        Ok(match best.1 {
            // One typo is likelier than two words run together.
            Some(halves) if self.corrections(&stem(&word), 1)?.is_empty() => halves.map(String::from).into(),
            _ => vec![word],
        })
    }

    fn word(&self, spelling: &str, term: &str) -> Result<Word, Error> {
        let mut frequency = self.searcher.frequency(term)?;
        let mut word = Word { weight: 0.0, is_known: frequency > 0, forms: Vec::new() };
        word.accept(term.into(), 1.0);
        if frequency <= RARE && !spelling.contains(|c: char| c.is_ascii_digit()) {
            let edits = forgivable_edits(spelling).min(if word.is_known { 1 } else { 2 });
            for (guess, holders) in self.corrections(term, edits)? {
                word.accept(guess, if word.is_known { COMPLETION } else { CORRECTION });
                frequency = if word.is_known { frequency } else { frequency.max(holders) };
            }
        }
        if term.len() >= MIN_PREFIX_BYTES {
            let mut longer = self.searcher.terms_with_prefix(term)?;
            longer.sort_by_key(|longer| Reverse(longer.frequency));
            for longer in longer.into_iter().filter(|longer| longer.term != term).take(MAX_GUESSES) {
                word.accept(longer.term, COMPLETION);
                frequency = if word.is_known { frequency } else { frequency.max(longer.frequency) };
            }
        }
        synonyms(term).for_each(|synonym| word.accept(synonym, SYNONYM));
        word.weight = self.searcher.rarity(frequency.max(RARE));
        Ok(word)
    }

    /// What `term` may be a misspelling of, each with the number of nodes that hold it.
    fn corrections(&self, term: &str, max_edits: u8) -> Result<Vec<(String, u64)>, Error> {
        for edits in 1..=max_edits {
            let mut near = self.searcher.terms_like(term, edits)?;
            near.retain(|near| near.edits > 0);
            near.sort_by_key(|near| Reverse(near.frequency));
            if !near.is_empty() {
                return Ok(near.into_iter().take(MAX_GUESSES).map(|near| (near.term, near.frequency)).collect());
            }
        }
        // A typo in an ending keeps the stemmer from taking it off: `authenticte` for `authent`.
        for start in (term.len().div_ceil(2).max(5)..term.len()).rev().filter_map(|len| term.get(..len)) {
            let frequency = self.searcher.frequency(start)?;
            if frequency > RARE && max_edits > 1 {
                return Ok(vec![(start.into(), frequency)]);
            }
        }
        Ok(Vec::new())
    }
}

fn synonyms(term: &str) -> impl Iterator<Item = String> {
    // A stem keeps its word's first letters, which spares stemming the whole table.
    let is_term = move |word: &str| word.get(..2) == term.get(..2) && stem(word) == term;
    let groups = SYNONYMS.iter().filter(move |group| group.split(' ').any(is_term));
    groups.flat_map(|group| group.split(' ')).map(stem)
}
