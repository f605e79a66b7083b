//! `explore`: the definitions that answer a question, with their source and connections, in one call.

mod choose;
mod excerpt;
mod text;

use std::fmt::Display;

use kenning_index_format::{EdgeKind, Node, NodeId, NodeKind, Snapshot};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::{DEFAULT_BYTES, abridged, json_len};
use super::context::{End, dispatch_callers, neighbours};
use super::trace::{Hop, shortest_path};
use super::{DEFAULT_MIN_CONFIDENCE, Outcome, Query, Row, Truncated, at_most, is_default};
use crate::memory::{self, Reminder};
use crate::project::View;
use choose::Candidate;
use excerpt::Sources;

const MIN_BYTES: usize = 500;
/// Headings, counts and notes, which are not paid for one by one.
const OVERHEAD_BYTES: usize = 260;
/// The share of the budget, in percent, that each stage may bring the answer up to.
const UP_TO_SOURCE: usize = 80;
const UP_TO_MEMORIES: usize = 90;
const UP_TO_NEIGHBOURS: usize = 96;
/// One definition is shown for about every so many bytes of budget.
const BYTES_PER_DEFINITION: usize = 900;
const MAX_DEFINITIONS: usize = 40;
const MIN_EXCERPT_BYTES: usize = 160;
/// Fragments answer little, so a function that was not named and ranks below these is shown whole or not at all.
const WORTH_A_FRAGMENT: usize = 2;
/// The most for a class, a constant or a fragment that was not named.
const ASIDE_BYTES: usize = 900;
/// Paths are looked for among this many of the best definitions, and are at most so long.
const PATH_ENDS: usize = 5;
const MAX_PATH_HOPS: usize = 5;
const MAX_NEIGHBOURS: usize = 12;
const MAX_LEFT_OUT: usize = 12;
const MAX_SIGNATURE_BYTES: usize = 110;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Explore {
    /// Symbol names, a plain question, or both
    pub query: String,
    /// Bytes
    #[serde(default = "Explore::default_budget")]
    pub budget: usize,
    /// Whether the budget applies to the answer as JSON, and not as text.
    #[serde(skip)]
    pub as_json: bool,
}

impl Explore {
    pub const fn default_budget() -> usize {
        DEFAULT_BYTES
    }
}

/// Its `Display` is the plain text that agents and terminals get.
#[derive(Debug, Default, Serialize)]
pub struct ExploreAnswer {
    pub memories: Vec<Reminder>,
    pub definitions: Vec<Definition>,
    pub paths: Vec<CallPath>,
    /// The next best matches.
    pub left_out: Vec<Neighbour>,
    /// Names in the question that fit nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub unknown: Vec<String>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct Definition {
    #[serde(flatten)]
    pub symbol: Row,
    pub end_line: u32,
    /// With line numbers. For something large, its first lines and an outline of its members.
    pub source: String,
    /// Whether `source` holds every line.
    pub whole: bool,
    pub callers: Neighbours,
    pub callees: Neighbours,
    pub subtypes: Neighbours,
    pub tests: Neighbours,
}

#[derive(Debug, Default, Serialize)]
pub struct Neighbours {
    pub rows: Vec<Neighbour>,
    /// How many more there are, which are not named elsewhere in the answer.
    #[serde(skip_serializing_if = "is_default")]
    pub more: usize,
}

#[derive(Debug, Serialize)]
pub struct Neighbour(pub Row);

#[derive(Debug, Serialize)]
pub struct CallPath(pub Vec<Hop>);

impl Query for Explore {
    type Answer = ExploreAnswer;

    fn run(&self, view: &View) -> Outcome<ExploreAnswer> {
        let mut sources = Sources::new(view);
        let choice = choose::choose(view, &self.query, &mut sources)?;
        let budget = at_most(self.budget).clamp(MIN_BYTES, usize::MAX / 100);
        let mut page = Page {
            view,
            purse: Purse { budget, spent: OVERHEAD_BYTES, as_json: self.as_json },
            shown: FxHashSet::default(),
            answer: ExploreAnswer::default(),
        };
        page.answer.unknown =
            choice.unknown.into_iter().filter(|name| page.purse.pay(name, UP_TO_SOURCE / 4)).collect();
        page.add_definitions(&choice.candidates, &mut sources);
        page.add_memories();
        page.add_paths();
        page.add_neighbours();
        page.add_left_out(&choice.candidates);
        Ok(page.answer)
    }
}

struct Purse {
    budget: usize,
    spent: usize,
    as_json: bool,
}

impl Purse {
    fn room(&self, up_to_percent: usize) -> usize {
        (self.budget * up_to_percent / 100).saturating_sub(self.spent)
    }

    fn cost(&self, item: &(impl Display + Serialize)) -> usize {
        if self.as_json { json_len(item) + 1 } else { item.to_string().len() + 1 }
    }

    fn spend(&mut self, cost: usize, up_to_percent: usize) -> bool {
        let fits = cost <= self.room(up_to_percent);
        self.spent += if fits { cost } else { 0 };
        fits
    }

    fn pay(&mut self, item: &(impl Display + Serialize), up_to_percent: usize) -> bool {
        self.spend(self.cost(item), up_to_percent)
    }
}

/// An answer in the making.
struct Page<'a> {
    view: &'a View,
    purse: Purse,
    /// Everything that the answer names already, and will not name again.
    shown: FxHashSet<NodeId>,
    answer: ExploreAnswer,
}

impl<'a> Page<'a> {
    fn nodes(&self) -> Vec<Node<'a>> {
        self.answer.definitions.iter().map(|definition| self.view.snapshot().node(definition.symbol.id)).collect()
    }

    fn add_definitions(&mut self, candidates: &[Candidate<'a>], sources: &mut Sources) {
        let most = (self.purse.budget / BYTES_PER_DEFINITION).clamp(2, MAX_DEFINITIONS);
        let named = candidates.iter().filter(|candidate| candidate.is_named).count();
        let chosen: Vec<Node> =
            candidates.iter().filter(|candidate| candidate.is_strong).take(most.max(named)).map(|it| it.node).collect();
        for (rank, &node) in chosen.iter().enumerate() {
            if self.shown.contains(&node.id()) {
                continue;
            }
            let Some(mut share) = self.share_of(node, rank, named, chosen.len(), sources) else { continue };
            let apart: Vec<Node> = chosen.iter().copied().filter(|other| other.id() != node.id()).collect();
            while share >= MIN_EXCERPT_BYTES {
                let excerpt = sources.excerpt(node, share, &apart, &self.shown);

                let definition = Definition::new(node, excerpt.text, excerpt.is_whole);
                if self.purse.spend(self.purse.cost(&definition) + text::COUNTS_BYTES, UP_TO_SOURCE) {
                    self.shown.extend(excerpt.covers.into_iter().chain([node.id()]));
                    self.answer.definitions.push(definition);
                    break;
                }
                share = share * 2 / 3;
            }
        }
    }

    /// The bytes for a definition's source. The best gets the most, but leaves room for those after it.
    fn share_of(&self, node: Node, rank: usize, named: usize, chosen: usize, sources: &mut Sources) -> Option<usize> {
        let room = self.purse.room(UP_TO_SOURCE);
        if rank < named {
            let waiting = named - rank - 1 + usize::from(chosen > named);
            return Some((room / (waiting + 2) * 2).max(room.min(ASIDE_BYTES / 2)));
        }
        let is_callable = matches!(node.kind(), NodeKind::Function | NodeKind::Method);
        let for_whole =
            if rank < WORTH_A_FRAGMENT { room / 5 * 4 } else { (room / 3 * 2).max(room.min(ASIDE_BYTES * 2)) };
        match is_callable {
            true if sources.size(node) <= for_whole => Some(for_whole),
            true if rank == 0 => Some(room / 3),
            true => (rank < WORTH_A_FRAGMENT).then_some(room.min(ASIDE_BYTES)),
            false => Some(room.min(ASIDE_BYTES)),
        }
    }

    fn add_memories(&mut self) {
        let mut memories = memory::reminders(self.view, &self.nodes(), &mut self.answer.truncated);
        let found = memories.len();
        memories.retain(|memory| self.purse.pay(memory, UP_TO_MEMORIES));
        self.answer.truncated.add("memories", found - memories.len());
        self.answer.memories = memories;
    }

    fn add_paths(&mut self) {
        let snapshot = self.view.snapshot();
        let ends: Vec<NodeId> = self.nodes().iter().take(PATH_ENDS).map(|node| node.id()).collect();
        let pairs = ends.iter().flat_map(|from| ends.iter().filter(move |to| *to != from).map(move |to| (*from, *to)));
        let mut paths: Vec<Vec<Hop>> = pairs
            .filter_map(|(from, to)| shortest_path(snapshot, &[from], &[to], MAX_PATH_HOPS, DEFAULT_MIN_CONFIDENCE))
            .collect();
        paths.sort_by_key(Vec::len);
        // A path through a third definition only repeats two shorter ones.
        paths.retain(|path| {
            !path.iter().skip(1).take(path.len().saturating_sub(2)).any(|hop| ends.contains(&hop.symbol.id))
        });
        for path in paths.into_iter().map(CallPath) {
            if self.purse.pay(&path, UP_TO_MEMORIES) {
                self.answer.paths.push(path);
            } else {
                self.answer.truncated.add("paths", 1);
            }
        }
    }

    /// Deals rows out in turns, so that every definition has its first caller before any has its fifth.
    fn add_neighbours(&mut self) {
        let snapshot = self.view.snapshot();
        let waiting: Vec<[Vec<NodeId>; 4]> =
            self.nodes().into_iter().map(|node| surroundings(snapshot, node)).collect();
        let mut lists: Vec<_> = (self.answer.definitions.iter_mut().zip(waiting))
            .flat_map(|(shown, waiting)| {
                [&mut shown.callers, &mut shown.callees, &mut shown.subtypes, &mut shown.tests].into_iter().zip(waiting)
            })
            .map(|(list, waiting)| (list, waiting.into_iter().peekable()))
            .collect();
        for _ in 0..MAX_NEIGHBOURS {
            for (list, waiting) in &mut lists {
                while waiting.next_if(|id| self.shown.contains(id)).is_some() {}
                let Some(&id) = waiting.peek() else { continue };
                let row = Neighbour::signed(snapshot.node(id));
                let heading = if list.rows.is_empty() { text::HEADING_BYTES } else { 0 };
                if self.purse.spend(self.purse.cost(&row) + heading, UP_TO_NEIGHBOURS) {
                    self.shown.insert(id);
                    list.rows.push(row);
                }
            }
        }
        for (list, waiting) in lists {
            list.more = waiting.filter(|id| !self.shown.contains(id)).count();
        }
    }

    fn add_left_out(&mut self, candidates: &[Candidate]) {
        for candidate in candidates.iter().filter(|candidate| !self.shown.contains(&candidate.node.id())) {
            let row = Neighbour(Row::new(candidate.node));
            if self.answer.left_out.len() < MAX_LEFT_OUT && self.purse.pay(&row, 100) {
                self.answer.left_out.push(row);
            } else {
                self.answer.truncated.add("left_out", 1);
            }
        }
    }
}

/// A node's callers, callees, subtypes or overrides, and the tests that use it directly.
fn surroundings(snapshot: &Snapshot, node: Node) -> [Vec<NodeId>; 4] {
    let ends = |kinds: &[EdgeKind], end: End| -> Vec<NodeId> {
        kinds.iter().flat_map(|&kind| neighbours(snapshot, node.id(), kind, end)).map(|edge| end.of(&edge)).collect()
    };
    let mut users = ends(&[EdgeKind::Calls, EdgeKind::References, EdgeKind::Imports], End::Source);
    users.extend(dispatch_callers(snapshot, node.id()).iter().map(|step| step.edge.src));
    let mut seen = FxHashSet::default();
    users.retain(|id| seen.insert(*id));
    let (tests, callers) = users.into_iter().partition(|&id| snapshot.node(id).is_test() && !node.is_test());
    [
        callers,
        ends(&[EdgeKind::Calls], End::Target),
        ends(&[EdgeKind::Extends, EdgeKind::Overrides], End::Source),
        tests,
    ]
}

impl Definition {
    fn new(node: Node, source: String, whole: bool) -> Self {
        Self {
            symbol: Row::new(node),
            end_line: node.end_line(),
            source,
            whole,
            callers: Neighbours::default(),
            callees: Neighbours::default(),
            subtypes: Neighbours::default(),
            tests: Neighbours::default(),
        }
    }
}

impl Neighbour {
    fn signed(node: Node) -> Self {
        let mut row = Row::new(node);
        if !node.is_test() && node.kind() != NodeKind::Constant {
            row.signature = abridged(&node.signature(), MAX_SIGNATURE_BYTES);
        }
        Self(row)
    }
}
