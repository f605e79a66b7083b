//! Which definitions a question is about, best first.
//!
//! Names in the question come first. Search proposes the rest from names and docs, and they are
//! ranked again by the words in their bodies and by their ties to each other.

use kenning_index_format::{Edge, Node, NodeId, NodeKind, Snapshot, search_terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::excerpt::Sources;
use crate::Result;
use crate::memory::mentions;
use crate::project::View;
use crate::query::context::owner;
use crate::query::search::Search;
use crate::query::walk::{is_use, members};
use crate::query::{DEFAULT_MIN_CONFIDENCE, naming};

const MAX_NAMES: usize = 20;
const MAX_WORDS: usize = 24;
/// How many of the symbols that share a name in the question are shown.
const MAX_NAMESAKES: usize = 3;
const SEARCH_HITS: usize = 60;
/// How many of the best pass some of their score to their neighbours, and how much.
const LEADERS: usize = 6;
const NEIGHBOUR_SHARE: f32 = 0.18;
/// A function with few users is part of how each of them works, and gets a larger share.
const HELPER_SHARE: f32 = 0.35;
const MAX_HELPER_POPULARITY: u8 = 48;
/// The signature of anything shorter says most of what it does.
const MIN_HELPER_LINES: f32 = 8.0;
/// What lying in the same file as one of the two best adds.
const SAME_FILE: f32 = 0.15;
/// A question is more often answered by what runs than by a type or a value.
const NOT_CALLABLE: f32 = 0.8;
/// A symbol with more neighbours than this is tied to everything, which says nothing about any.
const MAX_TIES: usize = 60;
/// How many candidates have their bodies read, and what holding every word there is worth.
const BODIES_READ: usize = 50;
const BODY_WEIGHT: f32 = 0.9;
/// The length at which a body holds a word by chance about as often as by design.
const CHANCE_LINES: f32 = 150.0;
/// A candidate under this share of the best score is named but not shown.
const STRONG_SHARE: f32 = 0.4;

pub struct Candidate<'a> {
    pub node: Node<'a>,
    pub is_named: bool,
    pub is_strong: bool,
}

pub struct Choice<'a> {
    pub candidates: Vec<Candidate<'a>>,
    pub unknown: Vec<String>,
}

pub fn choose<'a>(view: &'a View, question: &str, sources: &mut Sources) -> Result<Choice<'a>> {
    let snapshot = view.snapshot();
    let names = Names::of(view, question);
    let hits = Search { query: question.to_owned(), limit: SEARCH_HITS, ..Search::default() }.hits(view)?.best;
    let best = hits.iter().map(|hit| hit.score).fold(f32::MIN_POSITIVE, f32::max);
    let mut scores: FxHashMap<NodeId, f32> = hits.iter().map(|hit| (hit.node, hit.score / best)).collect();

    let mut named: Vec<Node> = Vec::new();
    let mut namesakes: Vec<Node> = Vec::new();
    for mut fits in names.fits {
        let has_production = fits.iter().any(|node| !node.is_test());
        let score = |node: &Node| {
            if has_production && node.is_test() { -1.0 } else { scores.get(&node.id()).copied().unwrap_or(0.0) }
        };
        if !names.are_all {
            fits.sort_by(|a, b| score(b).total_cmp(&score(a)));
        }
        let shown = fits.iter().take(MAX_NAMESAKES).filter(|node| score(node) >= 0.0).count();
        namesakes.extend(fits.drain(shown..).take(SEARCH_HITS));
        named.extend(fits);
    }

    let wants_tests = search_terms(question).iter().any(|term| term == "test");
    let is_wanted = |node: Node| node.kind().is_symbol() && (wants_tests || !node.is_test());
    if scores.keys().any(|&id| is_wanted(snapshot.node(id))) {
        scores.retain(|&id, _| is_wanted(snapshot.node(id)));
    }
    if !names.are_all {
        sources.words = stems(question);
        scores = of_outermost(snapshot, scores);
        let leaders = named.iter().map(|node| (node.id(), 1.0)).chain(ranked(&scores).into_iter().take(LEADERS));
        let mut seen = FxHashSet::default();
        for (leader, score) in leaders.filter(|(id, _)| seen.insert(*id)).collect::<Vec<_>>() {
            for (tied, share) in ties(snapshot, leader).into_iter().filter(|&(id, _)| is_wanted(snapshot.node(id))) {
                *scores.entry(tied).or_default() += share * score;
            }
        }
        scores = of_outermost(snapshot, scores);
        weigh_bodies(snapshot, &mut scores, sources);
        let best = ranked(&scores).into_iter().map(|(id, _)| snapshot.node(id));
        let homes: Vec<&str> = named.iter().copied().chain(best).take(2).map(|node| node.path()).collect();
        for (&id, score) in &mut scores {
            let node = snapshot.node(id);
            *score += if homes.contains(&node.path()) { SAME_FILE } else { 0.0 };
            *score *= if is_callable(node) { 1.0 } else { NOT_CALLABLE };
        }
    }

    let others = ranked(&scores);
    let floor = others.first().map_or(0.0, |(_, best)| best * STRONG_SHARE);
    let candidate = |node, is_named, is_strong| Candidate { node, is_named, is_strong };
    let (strong, weak): (Vec<_>, Vec<_>) = others.into_iter().partition(|(_, score)| !names.are_all && *score >= floor);
    let mut seen = FxHashSet::default();
    let candidates = (named.into_iter().map(|node| candidate(node, true, true)))
        .chain(strong.into_iter().map(|(id, _)| candidate(snapshot.node(id), false, true)))
        .chain(namesakes.into_iter().map(|node| candidate(node, false, false)))
        .chain(weak.into_iter().map(|(id, _)| candidate(snapshot.node(id), false, false)))
        .filter(|candidate| seen.insert(candidate.node.id()));
    Ok(Choice { candidates: candidates.collect(), unknown: names.unknown })
}

/// What a question names outright.
struct Names<'a> {
    /// For each name, what it fits.
    fits: Vec<Vec<Node<'a>>>,
    unknown: Vec<String>,
    /// The question is a list of names and nothing else.
    are_all: bool,
}

impl<'a> Names<'a> {
    fn of(view: &'a View, question: &str) -> Self {
        let terms: Vec<&str> = question.split([' ', '\t', '\n', ',']).filter(|term| !term.is_empty()).collect();
        let code = mentions(question);
        // Two or three plain words, such as "parse header", are a question even if each is a name too.
        let is_plain = |term: &&&str| term.chars().all(char::is_lowercase);
        if terms.len() <= MAX_NAMES && terms.iter().filter(is_plain).count() < 3 {
            let fits: Vec<_> = terms.iter().map(|term| naming::matches(view, term)).collect();
            let is_clear = |nodes: &Vec<Node>| terms.len() == 1 || nodes.len() <= MAX_NAMESAKES * 2;
            let is_named = |(term, nodes): (&&str, &Vec<Node>)| {
                nodes.first().is_some_and(|node| !is_plain(&term) || (is_clear(nodes) && node.kind().is_symbol()))
            };
            if !terms.is_empty() && terms.iter().zip(&fits).all(is_named) {
                let are_all = terms.iter().filter(is_plain).count() < 2;
                return Self { fits, unknown: Vec::new(), are_all };
            }
        }
        let mut names = Self { fits: Vec::new(), unknown: Vec::new(), are_all: false };
        for mention in code.iter().take(MAX_NAMES) {
            match naming::matches(view, mention.name) {
                fits if fits.is_empty() => {
                    names.unknown.extend(mention.is_surely_code.then(|| mention.name.to_owned()))
                }
                fits => names.fits.push(fits),
            }
        }
        names
    }
}

fn ranked(scores: &FxHashMap<NodeId, f32>) -> Vec<(NodeId, f32)> {
    let mut ranked: Vec<_> = scores.iter().map(|(&id, &score)| (id, score)).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    ranked
}

/// The start of each word of the question that its other forms share.
fn stems(question: &str) -> Vec<String> {
    let mut stems = search_terms(question);
    stems.retain(|stem| stem.len() > 2 && !kenning_index_format::is_stop_word(stem));
    stems.truncate(MAX_WORDS);
    // Stemming turns "query" into "queri", which no text holds.
    stems.iter_mut().filter(|stem| stem.len() > 3 && stem.ends_with('i')).for_each(|stem| _ = stem.pop());
    stems.sort_unstable();
    stems.dedup();
    stems
}

fn length(node: Node) -> f32 {
    node.end_line().saturating_sub(node.line()) as f32
}

fn is_callable(node: Node) -> bool {
    matches!(node.kind(), NodeKind::Function | NodeKind::Method)
}

/// Gives a short inner function's score to the function around it, without which it makes no sense.
fn of_outermost(snapshot: &Snapshot, scores: FxHashMap<NodeId, f32>) -> FxHashMap<NodeId, f32> {
    let is_readable = |node: &Node| is_callable(*node) && length(*node) < CHANCE_LINES;
    let mut merged: FxHashMap<NodeId, f32> = FxHashMap::default();
    for (id, score) in scores {
        let outermost = std::iter::successors(Some(snapshot.node(id)), |node| node.parent().filter(is_readable)).last();
        let best = merged.entry(outermost.map_or(id, |node| node.id())).or_default();
        *best = best.max(score);
    }
    merged
}

/// What a symbol uses and defines, and what uses it, each with its share of the symbol's score.
fn ties(snapshot: &Snapshot, id: NodeId) -> FxHashMap<NodeId, f32> {
    let few = |nodes: FxHashSet<NodeId>| if nodes.len() <= MAX_TIES { nodes } else { FxHashSet::default() };
    let trusted = |edge: &Edge| is_use(edge.kind) && edge.confidence.value() >= DEFAULT_MIN_CONFIDENCE;
    let users =
        snapshot.incoming(id).filter(trusted).map(|edge| edge.src).filter(|&user| !snapshot.node(user).is_test());
    let used =
        snapshot.outgoing(id).filter(trusted).map(|edge| edge.dst).filter(|&used| is_callable(snapshot.node(used)));
    let nearby =
        [few(users.take(MAX_TIES * 4).collect()), few(members(snapshot, id).map(|member| member.id()).collect())];
    let mut ties: FxHashMap<NodeId, f32> = nearby.into_iter().flatten().map(|tied| (tied, NEIGHBOUR_SHARE)).collect();
    let is_helper = |used| {
        let used = snapshot.node(used);
        used.popularity() <= MAX_HELPER_POPULARITY && length(used) >= MIN_HELPER_LINES
    };
    ties.extend(
        few(used.collect())
            .into_iter()
            .map(|used| (used, if is_helper(used) { HELPER_SHARE } else { NEIGHBOUR_SHARE })),
    );
    ties.remove(&id);
    ties
}

/// Adds to each function's score for the question's words in its body, the rarer the more.
fn weigh_bodies(snapshot: &Snapshot, scores: &mut FxHashMap<NodeId, f32>, sources: &mut Sources) {
    let words = sources.words.clone();
    let mut held: Vec<(Node, Vec<bool>)> = Vec::new();
    for node in
        ranked(scores).into_iter().map(|(id, _)| snapshot.node(id)).filter(|node| is_callable(*node)).take(BODIES_READ)
    {
        let mut text =
            sources.lines(node).unwrap_or_default().iter().fold(String::new(), |text, (_, line)| text + line);
        text.extend([node.path(), owner(snapshot, node).map_or("", |owner| owner.name())]);
        text.make_ascii_lowercase();
        held.push((node, words.iter().map(|word| text.contains(word.as_str())).collect()));
    }
    let rarity = |word: usize| match held.iter().filter(|(_, holds)| holds[word]).count() {
        0 => 0.0,
        holders => (1.0 + held.len() as f32 / holders as f32).ln(),
    };
    let weights: Vec<f32> = (0..words.len()).map(rarity).collect();
    let whole = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    for (node, holds) in &held {
        let share =
            weights.iter().zip(holds).filter(|(_, holds)| **holds).map(|(weight, _)| weight).sum::<f32>() / whole;
        *scores.entry(node.id()).or_default() += BODY_WEIGHT * share / (1.0 + length(*node) / CHANCE_LINES);
    }
}
