//! `trace`: a shortest chain of calls and references from one symbol to another.

use kenning_index_format::{Confidence, EdgeKind, Node, NodeId, Snapshot};
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::label;
use super::walk::{Step, Toward, Walk, check_confidence, default_min_confidence, is_use, with_members};
use super::{Outcome, Query, Row, Truncated, at_most, is_default, naming};
use crate::project::View;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Trace {
    pub source: String,
    pub target: String,
    #[serde(default = "Trace::default_depth")]
    pub max_depth: usize,
    #[serde(default = "default_min_confidence")]
    pub min_confidence: f64,
}

impl Trace {
    pub const fn default_depth() -> usize {
        8
    }
}

#[derive(Debug, Serialize)]
pub struct TraceAnswer {
    pub found: bool,
    /// The number of hops, one less than the rows of `path`.
    pub length: Option<usize>,
    pub path: Vec<Hop>,
    /// What to try when there is no path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub truncated: Truncated,
}

/// A symbol on a path, and how the one before reaches it.
#[derive(Clone, Debug, Serialize)]
pub struct Hop {
    #[serde(flatten)]
    pub symbol: Row,
    #[serde(flatten)]
    pub arrival: Option<Arrival>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Arrival {
    pub via: EdgeKind,
    pub site_path: String,
    pub site_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// The declaration that the site names, when the hop is to an override of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub dispatch: bool,
}

impl Query for Trace {
    type Answer = TraceAnswer;

    fn run(&self, view: &View) -> Outcome<TraceAnswer> {
        check_confidence(self.min_confidence)?;
        let snapshot = view.snapshot();
        let sources = naming::all(view, &self.source)?;
        let targets = naming::all(view, &self.target)?;
        let path = self.between(snapshot, &sources, &targets);
        let note = path.is_none().then(|| match self.between(snapshot, &targets, &sources) {
            Some(_) => "there is a path the other way: swap the source and the target".to_owned(),
            None => "allow more hops, or lower the minimum confidence to 0.3 to follow guesses by name".to_owned(),
        });
        Ok(TraceAnswer {
            found: path.is_some(),
            length: path.as_ref().map(|path| path.len() - 1),
            path: path.unwrap_or_default(),
            note,
            truncated: Truncated::default(),
        })
    }
}

impl Trace {
    /// A path between the nodes themselves, else between their members, else by dispatch alone.
    fn between(&self, snapshot: &Snapshot, sources: &[Node], targets: &[Node]) -> Option<Vec<Hop>> {
        let search =
            |from: &[NodeId], to: &[NodeId]| shortest_path(snapshot, from, to, self.max_depth, self.min_confidence);
        let ids = |nodes: &[Node]| nodes.iter().map(|node| node.id()).collect::<Vec<_>>();
        let widened = |nodes: &[Node]| nodes.iter().flat_map(|node| with_members(snapshot, *node)).collect::<Vec<_>>();
        let (from, to) = (ids(sources), ids(targets));
        search(&from, &to)
            .or_else(|| {
                let (wide_from, wide_to) = (widened(sources), widened(targets));
                (wide_from.len() + wide_to.len() > from.len() + to.len()).then(|| search(&wide_from, &wide_to))?
            })
            .or_else(|| self.via_override(snapshot, &from, &to))
    }

    /// Calling a declared method runs one of its overrides, so a path can start with that hop.
    fn via_override(&self, snapshot: &Snapshot, declarations: &[NodeId], to: &[NodeId]) -> Option<Vec<Hop>> {
        let mut walk = Walk::new(snapshot, self.min_confidence);
        let mut declared_by = FxHashMap::default();
        let mut overrides = Vec::new();
        for &declaration in declarations {
            for (method, _) in walk.relatives(declaration, Toward::Overrides) {
                declared_by.insert(method, declaration);
                overrides.push(method);
            }
        }
        let mut path = shortest_path(snapshot, &overrides, to, self.max_depth, self.min_confidence)
            .filter(|path| path.len() <= at_most(self.max_depth))?;
        let first = path.first_mut()?;
        let declaration = snapshot.node(*declared_by.get(&first.symbol.id)?);
        first.arrival = Some(Arrival {
            via: EdgeKind::Overrides,
            site_path: first.symbol.path().to_owned(),
            site_line: first.symbol.line,
            confidence: None,
            through: Some(label(declaration).to_owned()),
            dispatch: true,
        });
        path.insert(0, Hop { symbol: Row::new(declaration), arrival: None });
        Some(path)
    }
}

/// Searches from both ends at once, always from the end with less to look at, so that a hub at one
/// end costs nothing when the other end is a dead end.
pub(crate) fn shortest_path(
    snapshot: &Snapshot,
    sources: &[NodeId],
    targets: &[NodeId],
    max_depth: usize,
    min_confidence: f64,
) -> Option<Vec<Hop>> {
    let mut forward = Half::new(snapshot, sources, min_confidence);
    let mut backward = Half::new(snapshot, targets, min_confidence);
    let mut meeting = forward.meeting(&backward);
    let mut depth = 0;
    while meeting.is_none() && depth < at_most(max_depth) {
        if forward.frontier.is_empty() || backward.frontier.is_empty() {
            return None;
        }
        meeting = if forward.frontier.len() <= backward.frontier.len() {
            forward.advance(Direction::Forward);
            forward.meeting(&backward)
        } else {
            backward.advance(Direction::Backward);
            backward.meeting(&forward)
        };
        depth += 1;
    }
    let meeting = meeting?;
    let mut steps = forward.steps_from(meeting, |step| step.edge.src);
    steps.reverse();
    steps.extend(backward.steps_from(meeting, |step| step.callee));
    let start = steps.first().map_or(meeting, |step| step.edge.src);
    let first = Hop { symbol: Row::new(snapshot.node(start)), arrival: None };
    Some([first].into_iter().chain(steps.iter().map(|step| hop(snapshot, step))).collect())
}

fn hop(snapshot: &Snapshot, step: &Step) -> Hop {
    let site = step.user(snapshot);
    Hop {
        symbol: Row::new(snapshot.node(step.callee)),
        arrival: Some(Arrival {
            via: step.edge.kind,
            site_path: site.site_path,
            site_line: site.site_line,
            confidence: site.confidence,
            through: site.through,
            dispatch: site.dispatch,
        }),
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Backward,
}

/// The search from one end.
struct Half<'a> {
    walk: Walk<'a>,
    /// The step that first reached each node; none for the nodes at the end itself.
    reached: FxHashMap<NodeId, Option<Step>>,
    frontier: Vec<NodeId>,
}

impl<'a> Half<'a> {
    fn new(snapshot: &'a Snapshot, ends: &[NodeId], min_confidence: f64) -> Self {
        Self {
            walk: Walk::new(snapshot, min_confidence),
            reached: ends.iter().map(|&end| (end, None)).collect(),
            frontier: ends.to_vec(),
        }
    }

    fn advance(&mut self, direction: Direction) {
        let mut steps = Vec::new();
        for node in std::mem::take(&mut self.frontier) {
            match direction {
                Direction::Forward => self.walk.uses(node, |step| steps.push(step)),
                Direction::Backward => self.walk.users(node, |step| steps.push(step)),
            }
        }
        // Of several paths that are equally short, the plainest is the one to show.
        steps.retain(|step| is_use(step.edge.kind));
        steps.sort_by_key(|step| (step.edge.confidence < Confidence::Inferred, step.is_dispatch(), step.edge.kind));
        for step in steps {
            let next = match direction {
                Direction::Forward => step.callee,
                Direction::Backward => step.edge.src,
            };
            self.reached.entry(next).or_insert_with(|| {
                self.frontier.push(next);
                Some(step)
            });
        }
    }

    fn meeting(&self, other: &Half) -> Option<NodeId> {
        self.frontier.iter().copied().find(|node| other.reached.contains_key(node))
    }

    /// The steps from `node` back to this half's end.
    fn steps_from(&self, node: NodeId, previous: impl Fn(&Step) -> NodeId) -> Vec<Step> {
        let step_to = |node| self.reached.get(&node).copied().flatten();
        std::iter::successors(step_to(node), |step| step_to(previous(step))).collect()
    }
}
