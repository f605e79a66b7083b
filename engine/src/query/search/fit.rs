//! A closer look at the best candidates: how well a name, its scope and its summary say the query.

use kenning_index_format::{Node, NodeFlags, NodeKind, is_stop_word, stem, words};
use rustc_hash::FxHashMap;

use super::summary;
use super::words::Word;

/// How much a word of the query counts in the scope or the summary, next to one in the name.
const IN_SCOPE: f32 = 0.8;
const IN_SUMMARY: f32 = 0.5;
/// What a name that says the whole query adds to a score, as a multiple of it, and what a summary does.
const NAME_FIT: f32 = 1.2;
const SUMMARY_FIT: f32 = 0.2;
/// What is left of a name's fit when its words come in another order than the query's.
const REORDERED: f32 = 0.8;
/// What a score is multiplied by for a function when the query is an action, and for public API.
const ACTION: f32 = 1.2;
const PUBLIC: f32 = 1.1;
/// How much a filler counts against a name, next to any other word that the query lacks.
const FILLER: f32 = 0.25;

/// How many words of a summary are read.
const SUMMARY_WORDS: usize = 24;

/// Words that begin many names without narrowing what they mean.
const FILLERS: [&str; 8] = ["get", "make", "new", "create", "do", "base", "abstract", "default"];

/// What one word of a candidate means for the query.
#[derive(Clone, Copy)]
struct Echo {
    /// The word of the query that it best stands for, and how well, from 0 to 1.
    word: usize,
    fit: f32,
    /// How much it counts against a name if it stands for none.
    bulk: f32,
}

pub(super) struct Judge<'a> {
    query: &'a [Word],
    /// Whether the query reads as something to do: `hash a password`.
    is_action: bool,
    /// Candidates share most of their words, and stemming is the main cost.
    echoes: FxHashMap<&'a str, Echo>,
}

impl<'a> Judge<'a> {
    pub fn new(text: &str, query: &'a [Word]) -> Self {
        let is_action = text.split_whitespace().nth(1).is_some_and(|second| ["a", "an", "the"].contains(&second));
        Self { query, is_action, echoes: FxHashMap::default() }
    }

    /// What to multiply the node's score by: never less than 1.
    pub fn factor(&mut self, node: Node<'a>) -> f32 {
        let name = match node.kind() {
            NodeKind::File => node.name().split('.').next().unwrap_or_default(),
            _ => node.name(),
        };
        let scope = self.echoes(node.scoped().strip_suffix(name).unwrap_or_default());
        let (name, summary) = (self.echoes(name), self.echoes(summary(node)));
        let said = self.share(&[(&name, 1.0), (&scope, IN_SCOPE), (&summary, IN_SUMMARY)]);
        let bulk: f32 = name.iter().map(|echo| if echo.fit > 0.0 { 1.0 } else { echo.bulk }).sum();
        let of_name = name.iter().map(|echo| echo.fit).sum::<f32>() / bulk.max(1.0);
        let spoken = || scope.iter().chain(&name).filter(|echo| echo.fit > 0.0).map(|echo| echo.word);
        let in_order = if spoken().is_sorted() { 1.0 } else { REORDERED };

        let is_callable = matches!(node.kind(), NodeKind::Function | NodeKind::Method);
        let is_public = node.flags().contains(NodeFlags::EXPORTED) || node.kind() == NodeKind::Method;
        (1.0 + NAME_FIT * said.powi(2) * of_name.powf(1.5) * in_order
            + SUMMARY_FIT * self.share(&[(&summary, 1.0)]).powi(2))
            * if self.is_action && is_callable { ACTION } else { 1.0 }
            * if is_public && !node.name().starts_with('_') { PUBLIC } else { 1.0 }
    }

    /// How much of the query the parts say between them, each at its own worth.
    fn share(&self, parts: &[(&[Echo], f32)]) -> f32 {
        let best = |word: usize| {
            let echoes = parts.iter().flat_map(|&(echoes, worth)| echoes.iter().map(move |echo| (echo, worth)));
            echoes.filter(|(echo, _)| echo.word == word).map(|(echo, worth)| echo.fit * worth).fold(0.0, f32::max)
        };
        let said = self.query.iter().enumerate().map(|(number, word)| word.weight * best(number));
        said.sum::<f32>() / self.query.iter().map(|word| word.weight).sum::<f32>()
    }

    fn echoes(&mut self, text: &'a str) -> Vec<Echo> {
        let mut echoes = Vec::new();
        for spelling in words(text).take(SUMMARY_WORDS) {
            echoes.push(*self.echoes.entry(spelling).or_insert_with(|| {
                let term = stem(spelling);
                let fits = self.query.iter().map(|word| word.fit(&term)).enumerate();
                let (word, fit) = fits.rev().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
                let is_filler =
                    is_stop_word(&term) || FILLERS.iter().any(|filler| filler.eq_ignore_ascii_case(spelling));
                Echo { word, fit, bulk: if is_filler { FILLER } else { 1.0 } }
            }));
        }
        echoes
    }
}
