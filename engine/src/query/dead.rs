//! `dead`: the definitions that nothing live refers to. Any doubt spares one.

use kenning_index_format::{EdgeKind, File, Node, NodeFlags, NodeId, NodeKind, Snapshot};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::walk::members;
use super::{Outcome, Query, Row, Truncated};
use crate::facts::Name;
use crate::lang::{Lang, is_under};
use crate::project::View;
use crate::resolve::file_name;

/// Of the symbols that share a name, so many are looked at.
const MAX_NAMESAKES: usize = 200;
/// Folders of other people's libraries, which are theirs to prune.
const VENDORED: &[&str] = &["vendor", "vendored", "_vendor", "third_party"];

#[derive(Clone, Debug)]
pub struct Dead {
    pub limit: usize,
}

impl Dead {
    pub const DEFAULT_LIMIT: usize = 100;
}

#[derive(Debug, Serialize)]
pub struct DeadAnswer {
    pub total: usize,
    /// In path order. What is inside a dead definition is not listed again.
    pub results: Vec<Unused>,
    pub truncated: Truncated,
}

#[derive(Debug, Serialize)]
pub struct Unused {
    #[serde(flatten)]
    pub symbol: Row,
    pub lines: u32,
    /// Other dead code refers to it, so they must go together.
    #[serde(skip_serializing_if = "super::is_default")]
    pub used_by_dead_code: bool,
}

impl Query for Dead {
    type Answer = DeadAnswer;

    fn run(&self, view: &View) -> Outcome<DeadAnswer> {
        let snapshot = view.snapshot();
        let live = Liveness::of(snapshot).live;
        let is_dead = |node: &Node| !live[node.id().index()];
        let is_used = |node: Node| {
            let is_outside = |user: NodeId| ancestors(snapshot.node(user)).all(|around| around.id() != node.id());
            snapshot.incoming(node.id()).any(|edge| edge.kind != EdgeKind::Defines && is_outside(edge.src))
        };
        let symbols = snapshot.files().flat_map(|file| file.symbols());
        let mut dead: Vec<Node> =
            symbols.filter(|node| is_dead(node) && !owners(snapshot, *node).any(|owner| is_dead(&owner))).collect();
        let (total, mut truncated) = (dead.len(), Truncated::default());
        truncated.cut("results", &mut dead, self.limit);
        let unused = |node: Node| Unused {
            symbol: Row::new(node),
            lines: node.end_line().saturating_sub(node.start_line()) + 1,
            used_by_dead_code: is_used(node),
        };
        Ok(DeadAnswer { total, results: dead.into_iter().map(unused).collect(), truncated })
    }
}

fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), |node| node.parent())
}

/// What defines a symbol: what is around it, and its type if that is elsewhere.
fn owners<'a>(snapshot: &'a Snapshot, node: Node) -> impl Iterator<Item = Node<'a>> + use<'a> {
    snapshot.incoming(node.id()).filter(|edge| edge.kind == EdgeKind::Defines).map(|edge| snapshot.node(edge.src))
}

struct Liveness<'a> {
    snapshot: &'a Snapshot,
    live: Vec<bool>,
    /// Files whose exports code outside the graph may use.
    open_files: FxHashSet<NodeId>,
    /// Names that a file imports for others to use, or for nothing.
    passed_on: FxHashSet<&'a str>,
}

impl<'a> Liveness<'a> {
    /// Every file's top level is live; from there, whatever is referred to or spared.
    fn of(snapshot: &'a Snapshot) -> Self {
        let live = vec![false; snapshot.node_count()];
        let mut this = Self { snapshot, live, open_files: FxHashSet::default(), passed_on: FxHashSet::default() };
        this.follow_imports();
        let mut waiting: Vec<NodeId> = snapshot.files().map(|file| file.node().id()).collect();
        // A test or an entry point runs even if nothing names the class around it.
        let runs = |node: &Node| node.flags().intersects(NodeFlags::ENTRY | NodeFlags::TEST | NodeFlags::DECORATED);
        waiting.extend(snapshot.nodes().filter(runs).map(|node| node.id()));
        // Edges are far cheaper to follow than doubts are to weigh, so they go first.
        let mut unweighed = this.reach(waiting);
        while let Some(owner) = unweighed.pop().map(|id| snapshot.node(id)) {
            let doubtful = members(snapshot, owner.id()).filter(|member| !this.live[member.id().index()]);
            let spared = doubtful.filter(|&member| this.is_spared(member, owner)).map(|member| member.id());
            unweighed.extend(this.reach(spared.collect()));
        }
        this
    }

    /// Marks as live some nodes and all that they use, and gives those that were not yet.
    fn reach(&mut self, mut waiting: Vec<NodeId>) -> Vec<NodeId> {
        let (snapshot, mut reached) = (self.snapshot, Vec::new());
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut self.live[id.index()], true) {
                reached.push(id);
                let uses = snapshot.outgoing(id).filter(|edge| !edge.kind.is_structural()).map(|edge| edge.dst);
                let owners = owners(snapshot, snapshot.node(id)).map(|owner| owner.id());
                waiting.extend(uses.chain(owners).filter(|next| !self.live[next.index()]));
            }
        }
        reached
    }

    fn follow_imports(&mut self) {
        let snapshot = self.snapshot;
        let mut waiting: Vec<File> = snapshot.files().filter(|&file| self.is_open(file)).collect();
        while let Some(file) = waiting.pop() {
            if self.open_files.insert(file.node().id()) {
                for import in file.imports() {
                    match (import.name, import.target) {
                        ("*" | "default", Some(target)) => waiting.extend(snapshot.node(target).file()),
                        (name, Some(_)) => _ = self.passed_on.insert(name),
                        (_, None) => {}
                    }
                }
            }
        }
        for file in snapshot.files() {
            let nodes = file.symbols().chain([file.node()]);
            let edges = nodes.flat_map(|node| snapshot.outgoing(node.id()));
            let mut targets: Vec<NodeId> = edges.map(|edge| edge.dst).collect();
            targets.sort_unstable();
            targets.dedup();
            let used: FxHashSet<&str> = targets.into_iter().map(|id| snapshot.node(id).name()).collect();
            self.passed_on.extend(
                file.imports()
                    .filter(|import| import.target.is_some() && !used.contains(import.name))
                    .map(|import| import.name),
            );
        }
    }

    /// A library's public file, or one that is loaded by its name or its place.
    fn is_open(&self, file: File) -> bool {
        let flags = file.node().flags();
        let stem = file_name(file.path()).split('.').next().unwrap_or_default();
        flags.contains(NodeFlags::EXPORTED)
            || (!self.is_imported(file) && (flags.contains(NodeFlags::IMPLICIT) || self.is_mentioned(stem)))
    }

    fn is_imported(&self, file: File) -> bool {
        let mut edges = self.snapshot.incoming(file.node().id());
        edges.any(|edge| edge.kind == EdgeKind::Imports && !self.snapshot.node(edge.src).is_test())
    }

    fn is_mentioned(&self, word: &str) -> bool {
        self.snapshot.mentioning(Name::of(word).short()).next().is_some()
    }

    /// Whether a member of something live may be used in a way that no edge shows.
    fn is_spared(&self, node: Node, owner: Node) -> bool {
        let Some(file) = node.file() else { return true };
        let (flags, name) = (node.flags(), node.name());
        let has_edge = |kind| self.snapshot.outgoing(node.id()).any(|edge| edge.kind == kind);
        let is_member = matches!(owner.kind(), NodeKind::Class | NodeKind::Interface);
        flags.intersects(NodeFlags::IMPLICIT | NodeFlags::CONSTRUCTOR | NodeFlags::FOREIGN_BASE)
            || (is_member && owner.flags().contains(NodeFlags::FOREIGN_BASE))
            || (flags.contains(NodeFlags::EXPORTED) && self.is_library_export(node))
            // The graph does not follow the object that holds it to wherever it is called.
            || (node.kind() == NodeKind::Method && !is_member)
            || has_edge(EdgeKind::Overrides)
            || self.snapshot.incoming(node.id()).any(|edge| edge.kind == EdgeKind::Overrides)
            // Plug-ins are found by what they extend, and settings by their names.
            || (!is_member && !self.is_imported(file) && (has_edge(EdgeKind::Extends) || self.is_setting(node, file)))
            || (is_member && node.kind() == NodeKind::Class && bases(self.snapshot, owner) > 0)
            || (is_member && self.may_override_when_mixed_in(node, owner))
            || is_under(file.path(), VENDORED)
            || file.node().flags().contains(NodeFlags::PARSE_ERRORS)
            || (!is_member && self.passed_on.contains(name))
            || self.snapshot.unresolved(Name::of(name).0).next().is_some()
            || self.could_be_spelled(name)
            || self.has_counterpart(node, is_member)
    }

    /// A mixin's method overrides that of whichever class it is put in front of.
    fn may_override_when_mixed_in(&self, method: Node, class: Node) -> bool {
        let snapshot = self.snapshot;
        let has_namesake = || snapshot.named(method.name()).len() > 1;
        let subclasses = snapshot.incoming(class.id()).filter(|edge| edge.kind == EdgeKind::Extends);
        subclasses.map(|edge| snapshot.node(edge.src)).any(|subclass| {
            subclass.flags().contains(NodeFlags::FOREIGN_BASE) || (bases(snapshot, subclass) > 1 && has_namesake())
        })
    }

    /// Its twin in another arm of an `#if` may get the edges. Where types are structural, a method may be
    /// called through an interface that its class never names.
    fn has_counterpart(&self, node: Node, is_member: bool) -> bool {
        let is_structural = Lang::from_name(node.lang()).is_some_and(|lang| lang.language().semantics.is_dynamic);
        self.snapshot.named(node.name()).into_iter().map(|id| self.snapshot.node(id)).take(MAX_NAMESAKES).any(|other| {
            let is_twin =
                || (other.path(), other.scoped(), other.signature()) == (node.path(), node.scoped(), node.signature());
            let is_required = || other.parent().is_some_and(|owner| owner.kind() == NodeKind::Interface);
            other.id() != node.id() && (is_twin() || (is_member && is_structural && is_required()))
        })
    }

    fn is_setting(&self, node: Node, file: File) -> bool {
        node.kind() == NodeKind::Constant
            && node.flags().contains(NodeFlags::EXPORTED)
            && file.symbols().all(|other| other.kind() == NodeKind::Constant)
    }

    /// Its outermost definition is in an open file or is passed on, or it is inherited by one that is.
    fn is_library_export(&self, node: Node) -> bool {
        let is_exported = |node: Node| {
            let outermost = ancestors(node).take_while(|around| around.kind().is_symbol()).last().unwrap_or(node);
            self.passed_on.contains(outermost.name())
                || node.file().is_some_and(|file| self.open_files.contains(&file.node().id()))
        };
        let subclasses = node.parent().into_iter().flat_map(|class| self.snapshot.incoming(class.id()));
        is_exported(node)
            || subclasses
                .filter(|edge| edge.kind == EdgeKind::Extends)
                .any(|edge| is_exported(self.snapshot.node(edge.src)))
    }

    /// A string has the name, or a part that it could be put together from: `visit_`, `%s_handler`.
    fn could_be_spelled(&self, name: &str) -> bool {
        let joints = || name.match_indices('_').map(|(at, _)| at).filter(|&at| at > 0 && at + 1 < name.len());
        self.is_mentioned(name)
            || joints().any(|at| self.is_mentioned(&name[..=at]) || self.is_mentioned(&name[at..]))
            || joints().any(|at| self.is_mentioned(&format!("s{}", &name[at..])))
    }
}

fn bases(snapshot: &Snapshot, class: Node) -> usize {
    snapshot.outgoing(class.id()).filter(|edge| edge.kind == EdgeKind::Extends).count()
}
