//! `recall`: memories by their words, their links, their category or their tags.

use std::cmp::Reverse;

use jiff::Timestamp;
use kenning_index_format::{Node, search_terms};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::anchor::{CodeRef, State, Tracker};
use super::catalogue::{Card, Unreadable, tag_key, word_key};
use super::file::{Category, Memory, Verdict};
use super::library::Library;
use crate::project::View;
use crate::query::walk::with_members;
use crate::query::{Miss, Outcome, Query, Truncated, is_default, naming};

/// BM25's usual constants: how soon repeats stop counting, and how much length matters.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;
const MAX_QUERY_WORDS: usize = 64;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Recall {
    pub query: Option<String>,
    /// A symbol or file
    pub about: Option<String>,
    #[schemars(with = "Option<String>", extend("enum" = Category::ALL))]
    pub category: Option<Category>,
    pub tag: Option<String>,
    /// Include archived ones
    #[serde(default)]
    pub archived: bool,
    #[serde(default = "Recall::default_limit")]
    pub limit: usize,
}

impl Recall {
    pub const fn default_limit() -> usize {
        20
    }
}

#[derive(Debug, Serialize)]
pub struct RecallAnswer {
    pub total: usize,
    pub memories: Vec<Recalled>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<Unreadable>,
    pub truncated: Truncated,
}

#[derive(Clone, Debug, Serialize)]
pub struct Recalled {
    pub id: String,
    pub category: Category,
    pub content: String,
    #[serde(skip_serializing_if = "is_default")]
    pub rationale: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub created: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub outcome: Option<Verdict>,
    #[serde(skip_serializing_if = "is_default")]
    pub outcome_reason: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub archived: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub superseded_by: Option<String>,
    pub code_refs: Vec<CodeRef>,
}

impl Recalled {
    pub(super) fn new(id: &str, memory: Memory, tracker: &Tracker) -> Self {
        Self {
            id: id.to_owned(),
            category: memory.category,
            content: memory.content,
            rationale: memory.rationale,
            tags: memory.tags,
            created: memory.created,
            outcome: memory.outcome,
            outcome_reason: memory.outcome_reason,
            archived: memory.archived,
            superseded_by: memory.superseded_by,
            code_refs: memory.links.iter().map(|anchor| tracker.code_ref(anchor)).collect(),
        }
    }
}

impl Query for Recall {
    type Answer = RecallAnswer;
    const FAVOURED: &'static [&'static str] = &["memories"];

    fn run(&self, view: &View) -> Outcome<RecallAnswer> {
        let library = Library::of(view);
        let tracker = Tracker::new(view.snapshot());
        let mut cards = match &self.about {
            Some(name) => about(view, &library, &tracker, name)?,
            None => library.cards.iter().collect(),
        };
        let tag = self.tag.as_deref().map(tag_key);
        cards.retain(|card| {
            (self.archived || !card.is_archived)
                && self.category.is_none_or(|category| card.is(category))
                && tag.is_none_or(|tag| card.occurrences(tag) > 0)
        });
        cards.sort_by_key(|card| Reverse(card.created));
        if let Some(query) = self.query.as_deref().filter(|query| !query.trim().is_empty()) {
            cards = by_relevance(&library.cards, cards, query);
        }

        let total = cards.len();
        let mut truncated = Truncated::default();
        truncated.cut("memories", &mut cards, self.limit);
        let recalled = |card: &Card| Some(Recalled::new(card.id(), library.read(view, card)?, &tracker));
        Ok(RecallAnswer {
            total,
            memories: cards.into_iter().filter_map(recalled).collect(),
            unreadable: library.unreadable.clone(),
            truncated,
        })
    }
}

/// The memories about a symbol and its members, or about what used to have that name.
fn about<'a>(view: &View, library: &'a Library, tracker: &Tracker, name: &str) -> Result<Vec<&'a Card>, Miss> {
    let snapshot = view.snapshot();
    let miss = match naming::one(view, name) {
        Ok(node) => {
            let nodes: Vec<Node> = with_members(snapshot, node).into_iter().map(|id| snapshot.node(id)).collect();
            return Ok(library.linked_to(view, tracker, &nodes).into_iter().map(|(card, _)| card).collect());
        }
        Err(miss) if matches!(miss.choices, naming::Choices::Candidates(_)) => return Err(miss),
        Err(miss) => miss,
    };
    let keys = [naming::last_part(name), name.rsplit('/').next().unwrap_or(name)].map(word_key);
    let uid = u64::from_str_radix(name, 16).ok();
    let was_about_it = |card: &&Card| {
        card.links.iter().any(|link| keys.contains(&link.name) || Some(u64::from_le_bytes(link.uid)) == uid)
            && library.read(view, card).iter().flat_map(|memory| &memory.links).any(|anchor| {
                let is_named = [':', '.', '/'].iter().any(|&mark| naming::ends_with_part(&anchor.qname, name, mark));
                (is_named || Some(anchor.uid.0) == uid) && tracker.code_ref(anchor).state != State::Current
            })
    };
    let former: Vec<&Card> = library.cards.iter().filter(was_about_it).collect();
    if former.is_empty() { Err(miss) } else { Ok(former) }
}

/// The `cards` that have a word of the query, best first by BM25 and otherwise in their order.
fn by_relevance<'a>(all: &[Card], cards: Vec<&'a Card>, query: &str) -> Vec<&'a Card> {
    let mut words: Vec<_> = search_terms(query).iter().take(MAX_QUERY_WORDS).map(|word| word_key(word)).collect();
    words.sort_unstable();
    words.dedup();
    let count = all.len() as f32;
    let mean_length = all.iter().map(Card::word_count).sum::<usize>() as f32 / count;
    let rarity = |word| {
        let holders = all.iter().filter(|card| card.occurrences(word) > 0).count() as f32;
        (1.0 + (count - holders + 0.5) / (holders + 0.5)).ln()
    };
    let weighted: Vec<_> = words.into_iter().map(|word| (word, rarity(word))).collect();
    let score = |card: &Card| -> f32 {
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * card.word_count() as f32 / mean_length);
        let part = |&(word, rarity): &(_, f32)| {
            let times = card.occurrences(word) as f32;
            rarity * times / (times + damping)
        };
        weighted.iter().map(part).sum()
    };
    let mut scored: Vec<_> =
        cards.into_iter().map(|card| (score(card), card)).filter(|(score, _)| *score > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, card)| card).collect()
}
