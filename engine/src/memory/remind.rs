//! The memories that appear unasked in an answer about a symbol.

use std::cmp::Reverse;

use kenning_index_format::{Node, NodeId, NodeKind, Snapshot, Uid};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::anchor::{State, Tracker};
use super::catalogue::Card;
use super::file::{Category, Verdict};
use super::library::Library;
use crate::project::View;
use crate::query::Truncated;
use crate::query::budget::abridged;
use crate::query::context::owner;

const MAX_REMINDERS: usize = 10;
/// `recall` gives the whole text.
const MAX_CONTENT_BYTES: usize = 600;
const MAX_REASON_BYTES: usize = 200;
/// Deeper nesting than this is only found in a damaged snapshot.
const MAX_OWNERS: usize = 32;

#[derive(Clone, Debug, Serialize)]
pub struct Reminder {
    pub id: String,
    pub category: Category,
    pub content: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome_reason: Option<String>,
    /// The qname that the link leads to: the symbol's own, its class's or its file's.
    pub about: String,
    pub state: State,
}

/// The memories about `subjects`, their classes and their files: the urgent first, then the nearest,
/// then the newest.
pub(crate) fn reminders(view: &View, subjects: &[Node], truncated: &mut Truncated) -> Vec<Reminder> {
    reminders_with_removed(view, subjects, &[], truncated)
}

/// Also the memories about symbols that have just been `removed`, which count as the nearest.
pub(crate) fn reminders_with_removed(
    view: &View,
    subjects: &[Node],
    removed: &[Uid],
    truncated: &mut Truncated,
) -> Vec<Reminder> {
    let library = Library::of(view);
    if library.cards.is_empty() {
        return Vec::new();
    }
    let snapshot = view.snapshot();
    let mut distances = FxHashMap::default();
    for (distance, node) in subjects.iter().flat_map(|subject| surroundings(snapshot, *subject).enumerate()) {
        let nearest = distances.entry(node.id()).or_insert(distance);
        *nearest = distance.min(*nearest);
    }
    let nodes: Vec<Node> = distances.keys().map(|&id| snapshot.node(id)).collect();
    let tracker = Tracker::new(snapshot);
    let mut found: Vec<(&Card, Option<NodeId>)> = (library.linked_to(view, &tracker, &nodes).into_iter())
        .map(|(card, targets)| (card, targets.into_iter().min_by_key(|id| distances.get(id))))
        .collect();
    let removed: FxHashSet<u64> = removed.iter().map(|uid| uid.0).collect();
    if !removed.is_empty() {
        let linked: FxHashSet<&str> = found.iter().map(|(card, _)| card.id()).collect();
        let is_bereft = |card: &&Card| card.links.iter().any(|link| removed.contains(&u64::from_le_bytes(link.uid)));
        found.extend(
            library.cards.iter().filter(is_bereft).filter(|card| !linked.contains(card.id())).map(|card| (card, None)),
        );
    }
    found.retain(|(card, _)| !card.is_archived);
    found.sort_by_key(|(card, target)| {
        (!card.is_urgent, target.and_then(|id| distances.get(&id)), Reverse(card.created))
    });
    truncated.cut("memories", &mut found, MAX_REMINDERS);

    let reminders = found.into_iter().filter_map(|(card, target)| {
        let memory = library.read(view, card)?;
        let mut links = memory.links.iter().map(|anchor| (anchor.uid.0, tracker.code_ref(anchor)));
        let (_, link) =
            links.find(|(uid, link)| if target.is_some() { link.node == target } else { removed.contains(uid) })?;
        Some(Reminder {
            id: card.id().to_owned(),
            category: memory.category,
            content: abridged(&memory.content, MAX_CONTENT_BYTES),
            outcome: memory.outcome,
            outcome_reason: memory.outcome_reason.map(|reason| abridged(&reason, MAX_REASON_BYTES)),
            about: link.qname,
            state: link.state,
        })
    });
    reminders.collect()
}

/// A node, what it is a member of, and its file.
fn surroundings<'a>(snapshot: &'a Snapshot, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let outer = |inner: &Node<'a>| owner(snapshot, *inner).filter(|outer| outer.kind() != NodeKind::Folder);
    std::iter::successors(Some(node), outer).take(MAX_OWNERS).chain(node.file().map(|file| file.node()))
}
