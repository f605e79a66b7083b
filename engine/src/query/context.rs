//! `context`: one symbol and everything that is one edge away from it.

use kenning_index_format::{Edge, EdgeKind, Import, Node, NodeId, Snapshot};
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::impact::unresolved_uses;
use super::walk::{DEFAULT_MIN_CONFIDENCE, Step, Walk, members};
use super::{Outcome, Query, Row, Subject, Truncated, Use, naming};
use crate::memory::{self, Reminder};
use crate::project::View;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Context {
    pub symbol: String,
    /// Rows per list
    #[serde(default = "Context::default_limit")]
    pub limit: usize,
}

impl Context {
    pub const fn default_limit() -> usize {
        50
    }
}

#[derive(Debug, Serialize)]
pub struct ContextAnswer {
    pub symbol: Subject,
    pub defined_in: Option<Row>,
    pub memories: Vec<Reminder>,
    pub members: Vec<Row>,
    pub callers: Vec<Use>,
    /// Callers of a declaration that the symbol overrides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dispatch_callers: Vec<Use>,
    /// Uses of the symbol's name that could not be resolved, and so might mean it.
    pub possible: usize,
    pub calls: Vec<Use>,
    pub extends: Vec<Row>,
    pub extended_by: Vec<Row>,
    pub overrides: Vec<Row>,
    pub overridden_by: Vec<Row>,
    /// What uses the symbol as a value or a type.
    pub references: Vec<Use>,
    /// What the symbol uses as a value or a type.
    pub uses: Vec<Use>,
    /// The imports written inside the symbol or file.
    pub imports: Vec<ImportRow>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imported_by: Vec<Use>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct ImportRow {
    /// The imported file, unless it is outside the repository.
    #[serde(flatten)]
    pub target: Option<Row>,
    pub module: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub alias: String,
    pub site_line: u32,
}

impl Query for Context {
    type Answer = ContextAnswer;
    const FAVOURED: &'static [&'static str] = &["memories", "members", "callers", "calls"];

    fn run(&self, view: &View) -> Outcome<ContextAnswer> {
        let snapshot = view.snapshot();
        let node = naming::one(view, &self.symbol)?;
        let mut lists = Lists { snapshot, node, limit: self.limit, truncated: Truncated::default() };
        Ok(ContextAnswer {
            symbol: Subject::documented(node),
            defined_in: owner(snapshot, node).map(Row::new),
            memories: memory::reminders(view, &[node], &mut lists.truncated),
            members: lists.shown("members", members(snapshot, node.id()).collect(), Row::signed),
            callers: lists.uses("callers", EdgeKind::Calls, End::Source),
            dispatch_callers: lists.dispatch_callers(),
            possible: unresolved_uses(snapshot, node).len(),
            calls: lists.uses("calls", EdgeKind::Calls, End::Target),
            extends: lists.rows("extends", EdgeKind::Extends, End::Target),
            extended_by: lists.rows("extended_by", EdgeKind::Extends, End::Source),
            overrides: lists.rows("overrides", EdgeKind::Overrides, End::Target),
            overridden_by: lists.rows("overridden_by", EdgeKind::Overrides, End::Source),
            references: lists.uses("references", EdgeKind::References, End::Source),
            uses: lists.uses("uses", EdgeKind::References, End::Target),
            imports: lists.imports(),
            imported_by: lists.uses("imported_by", EdgeKind::Imports, End::Source),
            truncated: lists.truncated,
        })
    }
}

/// What a node is a member of: its type, even where that is declared in another file.
pub(crate) fn owner<'a>(snapshot: &'a Snapshot, node: Node<'a>) -> Option<Node<'a>> {
    let parent = node.parent();
    if node.scoped() == node.name() || parent.is_some_and(|parent| parent.kind().is_symbol()) {
        return parent;
    }
    (snapshot.incoming(node.id()))
        .filter(|edge| edge.kind == EdgeKind::Defines)
        .map(|edge| snapshot.node(edge.src))
        .find(|owner| owner.kind().is_symbol())
        .or(parent)
}

/// Which end of its edges a list shows.
#[derive(Clone, Copy)]
pub(crate) enum End {
    Source,
    Target,
}

impl End {
    pub fn of(self, edge: &Edge) -> NodeId {
        match self {
            Self::Source => edge.src,
            Self::Target => edge.dst,
        }
    }
}

/// The first trusted edge of a kind to each neighbour of `node`, production code first.
pub(crate) fn neighbours(snapshot: &Snapshot, node: NodeId, kind: EdgeKind, end: End) -> Vec<Edge> {
    let mut seen = FxHashSet::default();
    let is_wanted = |edge: &Edge| {
        edge.kind == kind && edge.confidence.value() >= DEFAULT_MIN_CONFIDENCE && seen.insert(end.of(edge))
    };
    let mut edges: Vec<Edge> = match end {
        End::Source => snapshot.incoming(node).filter(is_wanted).collect(),
        End::Target => snapshot.outgoing(node).filter(is_wanted).collect(),
    };
    edges.sort_by_cached_key(|edge| snapshot.node(end.of(edge)).is_test());
    edges
}

/// Makes the lists of one answer, building rows only for what is shown.
struct Lists<'a> {
    snapshot: &'a Snapshot,
    node: Node<'a>,
    limit: usize,
    truncated: Truncated,
}

impl Lists<'_> {
    fn shown<T, R>(&mut self, list: &str, mut items: Vec<T>, row: impl FnMut(T) -> R) -> Vec<R> {
        self.truncated.cut(list, &mut items, self.limit);
        items.into_iter().map(row).collect()
    }

    fn rows(&mut self, list: &str, kind: EdgeKind, end: End) -> Vec<Row> {
        let snapshot = self.snapshot;
        let edges = neighbours(snapshot, self.node.id(), kind, end);
        self.shown(list, edges, |edge| Row::new(snapshot.node(end.of(&edge))))
    }

    fn uses(&mut self, list: &str, kind: EdgeKind, end: End) -> Vec<Use> {
        let snapshot = self.snapshot;
        let edges = neighbours(snapshot, self.node.id(), kind, end);
        self.shown(list, edges, |edge| {
            Use::new(snapshot, &edge, end.of(&edge)).with_all_sites(snapshot, &edge, DEFAULT_MIN_CONFIDENCE)
        })
    }

    fn dispatch_callers(&mut self) -> Vec<Use> {
        let snapshot = self.snapshot;
        let steps = dispatch_callers(snapshot, self.node.id());
        self.shown("dispatch_callers", steps, |step| step.user(snapshot))
    }

    fn imports(&mut self) -> Vec<ImportRow> {
        let (snapshot, node) = (self.snapshot, self.node);
        let imports = (node.file().into_iter().flat_map(|file| file.imports()))
            .filter(|import| (node.start_line()..=node.end_line()).contains(&import.line));
        self.shown("imports", imports.collect(), |import: Import| ImportRow {
            target: import.target.map(|file| Row::new(snapshot.node(file))),
            module: import.module.to_owned(),
            name: import.name.to_owned(),
            alias: import.alias.to_owned(),
            site_line: import.line,
        })
    }
}

/// One step from each symbol that reaches `node` by calling what it overrides, production code first.
pub(crate) fn dispatch_callers(snapshot: &Snapshot, node: NodeId) -> Vec<Step> {
    let mut seen = FxHashSet::default();
    let mut steps = Vec::new();
    Walk::new(snapshot, DEFAULT_MIN_CONFIDENCE).dispatching_users(node, |step| {
        if seen.insert(step.edge.src) {
            steps.push(step);
        }
    });
    steps.sort_by_cached_key(|step| snapshot.node(step.edge.src).is_test());
    steps
}
