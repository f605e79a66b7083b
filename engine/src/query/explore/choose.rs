//! Which definitions a question is about, best first.
//!
//! Names in the question come first. Search proposes the rest from names and docs, and they are
//! ranked again by the words in their bodies and by their ties to each other.

use kenning_index_format::{EdgeKind, Node, NodeId, NodeKind, Snapshot, search_terms};
use rustc_hash::{FxHashMap, FxHashSet};

use super::excerpt::Sources;
use crate::Result;
use crate::memory::mentions;
use crate::project::View;
use crate::query::context::owner;
use crate::query::search::Search;
use crate::query::{DEFAULT_MIN_CONFIDENCE, naming};

const MAX_NAMES: usize = 20;
const MAX_WORDS: usize = 24;
/// How many of the symbols that share a name in the question are shown.
const MAX_NAMESAKES: usize = 3;
const SEARCH_HITS: usize = 60;
/// How many of the best pass some of their score to their neighbours, and how much.
const LEADERS: usize = 6;
const NEIGHBOUR_SHARE: f32 = 0.22;
/// A symbol with more neighbours than this is tied to everything, which says nothing about any.
const MAX_TIES: usize = 60;
/// How many candidates have their bodies read, and what holding every word there is worth.
const BODIES_READ: usize = 30;
const BODY_WEIGHT: f32 = 0.7;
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
        let leaders = named.iter().map(|node| (node.id(), 1.0)).chain(ranked(&scores).into_iter().take(LEADERS));
        for (leader, score) in leaders.collect::<Vec<_>>() {
            for tied in ties(snapshot, leader).into_iter().filter(|&id| is_wanted(snapshot.node(id))) {
                *scores.entry(tied).or_default() += NEIGHBOUR_SHARE * score;
            }
        }
        weigh_bodies(snapshot, &mut scores, sources);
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

/// What a symbol calls and defines, and what calls it, each unless there are too many to mean anything.
fn ties(snapshot: &Snapshot, id: NodeId) -> FxHashSet<NodeId> {
    let trusted = |edge: &kenning_index_format::Edge| edge.confidence.value() >= DEFAULT_MIN_CONFIDENCE;
    let few = |nodes: FxHashSet<NodeId>| if nodes.len() <= MAX_TIES { nodes } else { FxHashSet::default() };
    let inward =
        snapshot.incoming(id).filter(|edge| trusted(edge) && edge.kind == EdgeKind::Calls).map(|edge| edge.src);
    let outward =
        snapshot.outgoing(id).filter(|edge| trusted(edge) && matches!(edge.kind, EdgeKind::Calls | EdgeKind::Defines));
    let mut ties = few(inward.filter(|&src| !snapshot.node(src).is_test()).take(MAX_TIES * 4).collect());
    ties.extend(few(outward.map(|edge| edge.dst).collect()));
    ties.remove(&id);
    ties
}

/// Adds to each function's score for the question's words in its body, the rarer the more.
fn weigh_bodies(snapshot: &Snapshot, scores: &mut FxHashMap<NodeId, f32>, sources: &mut Sources) {
    let words = sources.words.clone();
    let is_callable = |node: &Node| matches!(node.kind(), NodeKind::Function | NodeKind::Method);
    let mut held: Vec<(Node, Vec<bool>)> = Vec::new();
    for node in ranked(scores).into_iter().map(|(id, _)| snapshot.node(id)).filter(is_callable).take(BODIES_READ * 2) {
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
        let length = node.end_line().saturating_sub(node.line()) as f32;
        *scores.entry(node.id()).or_default() += BODY_WEIGHT * share / (1.0 + length / CHANCE_LINES / 2.0);
    }
}
