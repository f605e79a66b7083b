//! The memories of one view, whether they are in a folder or travel in a snapshot file.

use std::sync::Arc;

use kenning_index_format::{Node, NodeId, Snapshot, Uid};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::anchor::Tracker;
use super::catalogue::{self, Card, LinkKey, Unreadable, word_key};
use super::file::Memory;
use super::recall::Recalled;
use super::{id_of, path_of};
use crate::project::{MEMORIES_FOLDER, MemoryFile, View};

pub(crate) struct Library {
    /// Those that could be read, in order of file name.
    pub(super) cards: Vec<Card>,
    pub(super) unreadable: Vec<Unreadable>,
    /// In order of name. Empty unless the view is of a snapshot file.
    embedded: Vec<MemoryFile>,
}

impl Library {
    pub fn of(view: &View) -> Arc<Self> {
        view.memories_once(|| {
            Self::load(view).unwrap_or_else(|folder| Self {
                cards: Vec::new(),
                unreadable: vec![folder],
                embedded: Vec::new(),
            })
        })
    }

    fn load(view: &View) -> Result<Self, Unreadable> {
        let mut embedded = Vec::new();
        let mut cards = match view.root() {
            Some(root) => catalogue::cards(root, view.cache())?,
            None => {
                embedded = (view.embedded_memories()).map_err(|cause| Unreadable {
                    path: MEMORIES_FOLDER.to_owned(),
                    reason: cause.what().to_owned(),
                })?;
                embedded.retain(|file| id_of(&file.name).is_some());
                embedded.sort_by(|a, b| a.name.cmp(&b.name));
                let card = |file: &MemoryFile| Card::new(&file.name, Memory::parse(&file.bytes));
                // Starting the threads would cost a snapshot with no memories more than its query.
                if embedded.is_empty() { Vec::new() } else { embedded.par_iter().map(card).collect() }
            }
        };
        let unreadable = (cards.extract_if(.., |card| card.fault.is_some()))
            .map(|card| Unreadable { path: path_of(&card.file_name), reason: card.fault.unwrap_or_default() })
            .collect();
        Ok(Self { cards, unreadable, embedded })
    }

    pub fn count(&self) -> usize {
        self.cards.len()
    }

    /// `None` if the file has just been removed or spoiled.
    pub(super) fn read(&self, view: &View, card: &Card) -> Option<Memory> {
        match view.root() {
            Some(root) => catalogue::read_memory(root, &card.file_name).ok(),
            None => {
                let position = self.embedded.binary_search_by(|file| file.name.cmp(&card.file_name)).ok()?;
                Memory::parse(&self.embedded[position].bytes).ok()
            }
        }
    }

    /// Every memory, with the state of its links.
    pub fn all(&self, view: &View) -> Vec<Recalled> {
        let tracker = Tracker::new(view.snapshot());
        (self.cards.iter())
            .filter_map(|card| Some(Recalled::new(card.id(), self.read(view, card)?, &tracker)))
            .collect()
    }

    /// The memories that have a link to one of `nodes`, each with the nodes that it links to.
    pub(super) fn linked_to(&self, view: &View, tracker: &Tracker, nodes: &[Node]) -> Vec<(&Card, Vec<NodeId>)> {
        let snapshot = view.snapshot();
        let wanted = Wanted::new(nodes);
        let mut found = Vec::new();
        for card in &self.cards {
            let mut links = card.links.iter().filter(|link| wanted.may_be_led_to_by(link)).peekable();
            if links.peek().is_none() {
                continue;
            }
            let unmoved: Option<Vec<NodeId>> = links.map(|link| unchanged_target(snapshot, link)).collect();
            let mut targets = unmoved.unwrap_or_else(|| {
                let anchors = self.read(view, card).map(|memory| memory.links).unwrap_or_default();
                anchors.iter().filter_map(|anchor| Some(tracker.follow(anchor)?.id())).collect()
            });
            targets.retain(|target| wanted.ids.contains(target));
            if !targets.is_empty() {
                found.push((card, targets));
            }
        }
        found
    }
}

/// The node of a link that needs no following.
fn unchanged_target(snapshot: &Snapshot, link: &LinkKey) -> Option<NodeId> {
    let node = snapshot.by_uid(Uid(u64::from_le_bytes(link.uid)))?;
    (node.body_hash().to_le_bytes() == link.body).then(|| node.id())
}

/// Some nodes, by everything that a link could find them by.
struct Wanted {
    ids: FxHashSet<NodeId>,
    hashes: FxHashSet<[u8; 8]>,
    names: FxHashSet<[u8; 4]>,
}

impl Wanted {
    fn new(nodes: &[Node]) -> Self {
        Self {
            ids: nodes.iter().map(|node| node.id()).collect(),
            hashes: nodes.iter().flat_map(|node| [node.uid().0, node.body_hash()].map(u64::to_le_bytes)).collect(),
            names: nodes.iter().map(|node| word_key(node.name())).collect(),
        }
    }

    fn may_be_led_to_by(&self, link: &LinkKey) -> bool {
        self.hashes.contains(&link.uid) || self.hashes.contains(&link.body) || self.names.contains(&link.name)
    }
}
