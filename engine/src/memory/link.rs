//! Turns the names that a memory holds into links, never by a guess.

use serde::Serialize;

use super::anchor::Tracker;
use super::file::Memory;
use super::mention::mentions;
use crate::project::View;
use crate::query::{Row, naming};

const MAX_CANDIDATES: usize = 8;
/// A pasted log can name thousands of symbols, and is about none of them.
const MAX_MENTIONS: usize = 100;

#[derive(Debug, Serialize)]
pub struct AmbiguousName {
    pub name: String,
    pub total: usize,
    pub candidates: Vec<Row>,
}

/// The names that did not become links.
#[derive(Default)]
pub(super) struct Unlinked {
    pub ambiguous: Vec<AmbiguousName>,
    pub unresolved: Vec<String>,
}

/// Links each name in `about` and in the text that is not yet linked and fits exactly one node.
pub(super) fn link(view: &View, tracker: &Tracker, memory: &mut Memory) -> Unlinked {
    let mut unlinked = Unlinked::default();
    let mut linked: Vec<_> = memory.links.iter().filter_map(|anchor| Some(tracker.follow(anchor)?.id())).collect();
    let about = std::mem::take(&mut memory.about);
    let text = [memory.content.as_str(), memory.rationale.as_deref().unwrap_or_default()].join("\n");
    let mentioned = mentions(&text).into_iter().filter(|mention| !about.iter().any(|name| name == mention.name));
    let names =
        (about.iter().map(|name| (name.as_str(), Origin::About))).chain(mentioned.take(MAX_MENTIONS).map(|mention| {
            match mention.is_surely_code {
                true => (mention.name, Origin::Code),
                false => (mention.name, Origin::Prose),
            }
        }));

    for (name, origin) in names {
        let is_settled = memory.links.iter().any(|anchor| anchor.named == name)
            || memory.ambiguous.iter().any(|other| other == name);
        if is_settled && origin != Origin::About {
            continue;
        }
        match naming::matches(view, name).as_slice() {
            [] if origin == Origin::Prose => {}
            [] => {
                unlinked.unresolved.push(name.to_owned());
                memory.about.extend((origin == Origin::About).then(|| name.to_owned()));
            }
            [node] if linked.contains(&node.id()) => settle(memory, tracker, node.id(), name),
            [node] => {
                linked.push(node.id());
                memory.links.push(tracker.anchor(*node, if origin == Origin::About { "" } else { name }));
            }
            several => match several.iter().find(|node| linked.contains(&node.id())) {
                // `--about` has said which one is meant.
                Some(meant) if origin != Origin::About => settle(memory, tracker, meant.id(), name),
                _ => {
                    memory.ambiguous.extend((!is_settled).then(|| name.to_owned()));
                    unlinked.ambiguous.push(AmbiguousName {
                        name: name.to_owned(),
                        total: several.len(),
                        candidates: several.iter().take(MAX_CANDIDATES).map(|node| Row::identified(*node)).collect(),
                    });
                }
            },
        }
    }
    unlinked
}

/// Records that `name` means a node that is already linked, so that it never links to another.
fn settle(memory: &mut Memory, tracker: &Tracker, node: kenning_index_format::NodeId, name: &str) {
    let mut anchors = memory.links.iter_mut();
    if let Some(anchor) = anchors.find(|anchor| tracker.follow(anchor).is_some_and(|found| found.id() == node))
        && anchor.named.is_empty()
    {
        anchor.named = name.to_owned();
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    About,
    Code,
    Prose,
}
