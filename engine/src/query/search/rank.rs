//! Orders results: by name if the query is one, then by BM25, use and the fit of the name.

use std::cmp::Ordering;

use kenning_index_format::{self as format, Node, NodeId, NodeKind, Searcher, Snapshot, words};
use rustc_hash::FxHashSet;

use super::filter::Filter;
use super::fit::Judge;
use super::words::{Reader, Word, forgivable_edits, probes};
use crate::project::View;
use crate::query::naming;
use crate::{Error, Result};

/// How many of the best by BM25 have their names compared with the query.
const SHORTLIST: usize = 150;
/// How many files of a folder are looked at to tell whether it holds only tests.
const FOLDER_SAMPLE: usize = 20;

/// What a score is multiplied by for a test, and for each doubling of the number of users.
const TEST: f32 = 0.4;
const DOUBLING: f32 = 0.11;
/// A node that fits a query.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub node: NodeId,
    /// Comparable only within one search.
    pub score: f32,
    /// Whether the query is its name, or nearly.
    pub by_name: bool,
}

#[derive(Debug)]
pub struct Hits {
    /// The best first.
    pub best: Vec<Hit>,
    /// Every node that fits at all.
    pub total: usize,
}

fn best_first(a: &Hit, b: &Hit) -> Ordering {
    b.score.total_cmp(&a.score).then(a.node.cmp(&b.node))
}

pub(super) fn rank(view: &View, query: &str, mut filter: Filter, limit: usize) -> Result<Hits> {
    if query.is_empty() {
        return Err(Error::new("the query is empty", "give a name or some words to search for"));
    }
    let damaged = |cause: format::Error| Error::new(cause.to_string(), "make it again with \"kenning index --full\"");
    let snapshot = view.snapshot();
    let searcher = snapshot.searcher().map_err(damaged)?;
    let words = Reader { snapshot, searcher: &searcher }.read(query).map_err(damaged)?;

    let mut named = by_name(view, query, &words, filter.kind);
    let mut seen = FxHashSet::default();
    named.retain(|&node| filter.admits(node) && seen.insert(node.id()));
    let admits = |node: Node| filter.admits(node) && !seen.contains(&node.id());
    let Hits { best: mut rest, total } =
        by_words(snapshot, &searcher, &words, admits, limit.max(SHORTLIST)).map_err(damaged)?;
    // Being the same for every limit, the shortlist makes a short answer the start of a long one.
    let shortlist = rest.len().min(SHORTLIST);
    let mut judge = Judge::new(query, &words);
    rest[..shortlist].iter_mut().for_each(|hit| hit.score *= judge.factor(snapshot.node(hit.node)));
    rest[..shortlist].sort_by(best_first);

    let score = rest.first().map_or(1.0, |best| best.score);
    let first = named.iter().map(|node| Hit { node: node.id(), score, by_name: true });
    Ok(Hits { best: first.chain(rest).take(limit).collect(), total: total + named.len() })
}

/// The nodes that the query names: exactly, then in another case, or else with a typo.
fn by_name<'a>(view: &'a View, query: &str, query_words: &[Word], kind: Option<NodeKind>) -> Vec<Node<'a>> {
    let snapshot = view.snapshot();
    let nodes = |ids: Vec<NodeId>| ids.into_iter().map(|id| snapshot.node(id));
    // Tests are kept in files and folders named after what they test, and would crowd it out.
    let is_wanted = |node: &Node| node.kind().is_symbol() || kind == Some(node.kind()) || !is_test(*node);
    let mut exact = naming::matches(view, query);
    exact.retain(|node| is_wanted(node) || node.name() == query || words(query).nth(1).is_some());
    let mut others: Vec<Node> = nodes(snapshot.named(query)).filter(is_wanted).collect();

    // `url resolver` spells out `URLResolver`.
    if query.contains(char::is_whitespace) {
        let spellings = ["", "_"].map(|joint| words(query).collect::<Vec<_>>().join(joint));
        let spelt = spellings.iter().flat_map(|name| nodes(snapshot.named(name)));
        others.extend(
            spelt.filter(|node| node.kind().is_symbol() && node.kind() != NodeKind::Constant && !node.is_test()),
        );
    }

    // An ordinary word is not a misspelling of a name, however near.
    let may_be_misspelt = words(query).nth(1).is_some() || query_words.iter().any(|word| !word.is_known);
    if exact.is_empty() && others.is_empty() && may_be_misspelt && !query.contains(char::is_whitespace) {
        let near =
            (1..=forgivable_edits(query)).map(|edits| snapshot.named_like(query, edits)).find(|near| !near.is_empty());
        others.extend(nodes(near.into_iter().flatten().map(|near| near.node).collect()));
    }
    others.sort_by_key(|&node| (!node.kind().is_symbol(), naming::likelihood(node)));
    // The module `session` is a poorer answer to that word than the class `Session`.
    let is_weak = |node: &Node| !node.kind().is_symbol() && words(query).nth(1).is_none();
    let mut all = [exact, others].concat();
    all.sort_by_key(is_weak);
    all
}

fn is_test(node: Node) -> bool {
    match node.file() {
        Some(_) => node.is_test(),
        None => {
            node.folder().is_some_and(|folder| folder.files().take(FOLDER_SAMPLE).all(|file| file.node().is_test()))
        }
    }
}

/// The best `limit` nodes that hold any of the words.
fn by_words(
    snapshot: &Snapshot,
    searcher: &Searcher,
    words: &[Word],
    mut admits: impl FnMut(Node) -> bool,
    limit: usize,
) -> Result<Hits, format::Error> {
    let mut hits = Hits { best: Vec::new(), total: 0 };
    let mut floor = 0.0;
    searcher.scan(&probes(words), |found| {
        let node = snapshot.node(found.node);
        if !admits(node) {
            return;
        }
        hits.total += 1;

        // Most nodes fail here, before their row has to be read from the snapshot.
        if found.score * standing_of(u8::MAX) < floor {
            return;
        }
        let score = found.score * standing(node);
        if score >= floor {
            hits.best.push(Hit { node: found.node, score, by_name: false });
        }
        if hits.best.len() / 2 > limit {
            floor = hits.best.select_nth_unstable_by(limit, best_first).1.score;
            hits.best.truncate(limit);
        }
    })?;
    hits.best.sort_unstable_by(best_first);
    hits.best.truncate(limit);
    Ok(hits)
}

/// How likely a node is to be wanted, whatever the query.
fn standing(node: Node) -> f32 {
    let kind = match node.kind() {
        NodeKind::Class | NodeKind::Interface | NodeKind::Function => 1.0,
        NodeKind::Method => 0.95,
        NodeKind::Constant => 0.8,
        NodeKind::File | NodeKind::Folder => 0.6,
    };
    kind * standing_of(node.popularity()) * if node.is_test() { TEST } else { 1.0 }
}

fn standing_of(popularity: u8) -> f32 {
    // Past 256 users, more say nothing about which symbol is meant.
    1.0 + DOUBLING * f32::from(popularity.min(128)) / 16.0
}
