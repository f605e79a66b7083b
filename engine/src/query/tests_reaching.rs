//! The tests that can reach some code, nearest first.

use kenning_index_format::{EdgeKind, Node, NodeFlags, NodeId, NodeKind, Snapshot};
use rustc_hash::FxHashSet;

use super::context::owner;
use super::walk::{DEFAULT_MIN_CONFIDENCE, Walk, members};

/// Methods that run with no call to them in sight.
const CALLED_UNSEEN: NodeFlags = NodeFlags::IMPLICIT.union(NodeFlags::FOREIGN_BASE);

pub(crate) struct TestReach<'a> {
    pub test: Node<'a>,
    /// Steps from the code; 0 for a test that is itself among it.
    pub depth: usize,
}

/// Follows more than `impact` does, because missing a test costs more than running one in vain.
pub(crate) fn tests_reaching<'a>(snapshot: &'a Snapshot, code: &[NodeId]) -> Vec<TestReach<'a>> {
    let mut walk = Walk::new(snapshot, DEFAULT_MIN_CONFIDENCE);
    let mut seen: FxHashSet<NodeId> = FxHashSet::default();
    let mut level: Vec<NodeId> = code.iter().copied().filter(|node| seen.insert(*node)).collect();
    let mut tests = Vec::new();
    let mut depth = 0;
    while !level.is_empty() {
        level.sort_unstable();
        let mut next = Vec::new();
        for node in level.into_iter().map(|id| snapshot.node(id)) {
            tests.extend(is_runnable(snapshot, node).then_some(TestReach { test: node, depth }));
            walk.users(node.id(), |step| {
                if !step.edge.kind.is_structural() && step.edge.kind != EdgeKind::Imports {
                    next.push(step.edge.src);
                }
            });
            next.extend(unseen_users(snapshot, node));
        }
        next.retain(|node| seen.insert(*node));
        level = next;
        depth += 1;
    }
    tests
}

/// What runs a node without naming it.
fn unseen_users(snapshot: &Snapshot, node: Node) -> Vec<NodeId> {
    let is_case = |node: &Node| node.flags().contains(NodeFlags::TEST_CASE);
    let Some(around) = owner(snapshot, node).filter(|_| node.kind().is_symbol()) else {
        return Vec::new();
    };
    match (node.kind(), around.kind()) {
        // Whatever sets up a class of tests, or a file of them, does so for each.
        (NodeKind::Class, _) if node.is_test() => {
            members(snapshot, node.id()).filter(is_case).map(|case| case.id()).collect()
        }
        _ if is_case(&node) => Vec::new(),
        (_, NodeKind::Function | NodeKind::Method) => vec![around.id()],
        (NodeKind::Method, NodeKind::Class) if node.flags().intersects(CALLED_UNSEEN) => vec![around.id()],
        _ if node.is_test()
            && snapshot
                .incoming(node.id())
                .all(|edge| edge.kind.is_structural() || edge.kind == EdgeKind::Overrides) =>
        {
            vec![around.id()]
        }
        _ => Vec::new(),
    }
}

/// A test case, or a test file that is not merely imported by others: its cases may have no names.
pub(crate) fn is_runnable(snapshot: &Snapshot, node: Node) -> bool {
    let is_case = |node: Node| node.flags().contains(NodeFlags::TEST_CASE);
    match node.kind() {
        NodeKind::File if node.is_test() => {
            is_case(node)
                || node.file().is_some_and(|file| file.symbols().any(is_case))
                || (crate::lang::has_unnamed_tests(node.lang())
                    && snapshot.incoming(node.id()).all(|edge| edge.kind != EdgeKind::Imports))
        }
        NodeKind::Function | NodeKind::Method => is_case(node),
        _ => false,
    }
}
