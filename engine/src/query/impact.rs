//! `impact`: what a change to a symbol could affect, nearest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use kenning_index_format::{Confidence, EdgeKind, Node, NodeId, Snapshot, Unresolved};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::label;
use super::walk::{Step, Walk, check_confidence, default_min_confidence, with_members};
use super::{Outcome, Query, Row, Subject, Truncated, Use, at_most, naming};
use crate::facts::Name;
use crate::lang::Lang;
use crate::memory::{self, Reminder};
use crate::project::View;

const MAX_POSSIBLE_SITES: usize = 10;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Impact {
    pub symbol: String,
    #[serde(default = "Impact::default_depth")]
    pub depth: usize,
    /// 0.3 adds guesses by name
    #[serde(default = "default_min_confidence")]
    pub min_confidence: f64,
    /// Rows per depth
    #[serde(default = "Impact::default_per_depth")]
    pub per_depth: usize,
}

impl Impact {
    pub const fn default_depth() -> usize {
        3
    }

    pub const fn default_per_depth() -> usize {
        40
    }
}

#[derive(Debug, Serialize)]
pub struct ImpactAnswer {
    pub target: Subject,
    /// Affected symbols at every depth, shown or not.
    pub total: usize,
    /// Uses of the target's name that could not be resolved, and so might mean it.
    pub possible: usize,
    pub memories: Vec<Reminder>,
    pub by_depth: BTreeMap<usize, Vec<Use>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub possible_sites: Vec<Site>,
    pub files_affected: Vec<String>,
    pub truncated: Truncated,
}

/// A line within a symbol.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    #[serde(flatten)]
    pub symbol: Row,
    pub site_line: u32,
}

impl Query for Impact {
    type Answer = ImpactAnswer;
    const FAVOURED: &'static [&'static str] = &["by_depth.1", "memories"];

    fn run(&self, view: &View) -> Outcome<ImpactAnswer> {
        check_confidence(self.min_confidence)?;
        let snapshot = view.snapshot();
        let target = naming::one(view, &self.symbol)?;
        let reach = Reach::of(snapshot, &with_members(snapshot, target), self.depth, self.min_confidence);
        let mut truncated = Truncated::default();

        let mut unresolved = unresolved_uses(snapshot, target);
        let possible = unresolved.len();
        unresolved.sort_by_cached_key(|site| snapshot.node(site.within).is_test());
        truncated.cut("possible_sites", &mut unresolved, MAX_POSSIBLE_SITES);
        let site = |site: &Unresolved| Site { symbol: Row::new(snapshot.node(site.within)), site_line: site.line };

        Ok(ImpactAnswer {
            target: Subject::new(target),
            total: reach.total(),
            possible,
            memories: memory::reminders(view, &[target], &mut truncated),
            by_depth: reach.rows(Some(target.id()), self.per_depth, &mut truncated),
            possible_sites: unresolved.iter().map(site).collect(),
            files_affected: reach.files(),
            truncated,
        })
    }
}

/// The uses of a symbol's name that lead nowhere for certain.
pub fn unresolved_uses(snapshot: &Snapshot, symbol: Node) -> Vec<Unresolved> {
    if !symbol.kind().is_symbol() {
        return Vec::new();
    }
    let family = |node: Node| Lang::from_name(node.lang()).map(|lang| lang.language().family);
    let own = family(symbol);
    let is_related = |user: Node| user.lang() == symbol.lang() || family(user) == own;
    snapshot.unresolved(Name::of(symbol.name()).0).filter(|site| is_related(snapshot.node(site.within))).collect()
}

/// Everything that depends on some seeds, by distance.
pub(crate) struct Reach<'a> {
    snapshot: &'a Snapshot,
    min_confidence: f64,
    /// For each distance from 1, the best step of each node there, the most useful first.
    pub levels: Vec<Vec<Step>>,
}

impl<'a> Reach<'a> {
    pub fn of(snapshot: &'a Snapshot, seeds: &[NodeId], depth: usize, min_confidence: f64) -> Self {
        Self::from_users(snapshot, seeds, Vec::new(), depth, min_confidence)
    }

    /// With some `known` steps at the first level, which the graph does not hold.
    pub fn from_users(
        snapshot: &'a Snapshot,
        seeds: &[NodeId],
        mut known: Vec<Step>,
        depth: usize,
        min_confidence: f64,
    ) -> Self {
        let mut reach = Self { snapshot, min_confidence, levels: Vec::new() };
        let mut walk = Walk::new(snapshot, min_confidence);
        let mut seen: FxHashSet<NodeId> = seeds.iter().copied().collect();
        let mut frontier: Vec<Source> = (seeds.iter())
            .map(|&node| Source { node, confidence: Confidence::Structural, follows_imports: true })
            .collect();
        while reach.levels.len() < at_most(depth) {
            let mut level: Vec<Step> = known.drain(..).filter(|step| seen.insert(step.edge.src)).collect();
            level.extend(next_level(&mut walk, &frontier, &seen));
            if level.is_empty() {
                break;
            }
            level.sort_by_cached_key(|step| (snapshot.node(step.edge.src).is_test(), weakness(step), step.edge.src));
            seen.extend(level.iter().map(|step| step.edge.src));
            frontier = level.iter().map(Source::after).collect();
            reach.levels.push(level);
        }
        reach
    }

    pub fn total(&self) -> usize {
        self.levels.iter().map(Vec::len).sum()
    }

    /// The first `per_depth` rows at each depth. A row says what it uses unless that is `subject`.
    pub fn rows(
        &self,
        subject: Option<NodeId>,
        per_depth: usize,
        truncated: &mut Truncated,
    ) -> BTreeMap<usize, Vec<Use>> {
        let snapshot = self.snapshot;
        let row = |step: &Step, depth: usize| {
            let named = step.edge.dst;
            let row = Use {
                via: Some(step.edge.kind),
                through: (Some(named) != subject).then(|| label(snapshot.node(named)).to_owned()),
                ..step.user(snapshot)
            };
            if depth == 1 { row.with_all_sites(snapshot, &step.edge, self.min_confidence) } else { row }
        };
        let rows_at = |(depth, level): (usize, &Vec<Step>)| {
            let limit = at_most(per_depth);
            truncated.add(&format!("by_depth.{depth}"), level.len().saturating_sub(limit));
            (depth, level.iter().take(limit).map(|step| row(step, depth)).collect())
        };
        (1..).zip(&self.levels).map(rows_at).collect()
    }

    /// The files of the affected symbols, nearest first.
    fn files(&self) -> Vec<String> {
        let mut seen = FxHashSet::default();
        (self.levels.iter().flatten())
            .filter_map(|step| self.snapshot.node(step.edge.src).file())
            .filter(|file| seen.insert(file.node().id()))
            .map(|file| file.path().to_owned())
            .collect()
    }
}

/// A node whose users are still to be found.
struct Source {
    node: NodeId,
    confidence: Confidence,
    /// A file that merely uses an affected symbol at its top level does not affect its importers.
    follows_imports: bool,
}

impl Source {
    fn after(step: &Step) -> Self {
        Self {
            node: step.edge.src,
            confidence: step.edge.confidence,
            follows_imports: step.edge.kind == EdgeKind::Imports,
        }
    }
}

fn next_level(walk: &mut Walk, frontier: &[Source], seen: &FxHashSet<NodeId>) -> Vec<Step> {
    let mut best: FxHashMap<NodeId, Step> = FxHashMap::default();
    for source in frontier {
        walk.users(source.node, |mut step| {
            let follows = match step.edge.kind {
                EdgeKind::Contains | EdgeKind::Defines => false,
                EdgeKind::Imports => source.follows_imports,
                _ => true,
            };
            if !follows || seen.contains(&step.edge.src) {
                return;
            }
            step.edge.confidence = step.edge.confidence.min(source.confidence);
            match best.entry(step.edge.src) {
                Entry::Vacant(slot) => drop(slot.insert(step)),
                Entry::Occupied(mut slot) if weakness(&step) < weakness(slot.get()) => drop(slot.insert(step)),
                Entry::Occupied(_) => {}
            }
        });
    }
    best.into_values().collect()
}

/// A sort key that puts the surest and most direct dependency first.
fn weakness(step: &Step) -> impl Ord + use<> {
    let is_guess = step.edge.confidence == Confidence::Name;
    let kind = match step.edge.kind {
        EdgeKind::Imports => 0,
        EdgeKind::Calls | EdgeKind::Extends | EdgeKind::Overrides => 1,
        _ => 2,
    };
    (is_guess, step.is_dispatch(), kind, Reverse(step.edge.confidence))
}
