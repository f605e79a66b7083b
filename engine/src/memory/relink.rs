//! `memory relink`: saves where linked symbols now are, and links names that were missing before.

use serde::Serialize;

use super::amend::{self, writable};
use super::anchor::{Anchor, Hex, Tracker};
use super::catalogue::Unreadable;
use super::file::Memory;
use super::library::Library;
use super::link::link;
use super::{id_of, path_of};
use crate::project::View;
use crate::query::{Outcome, Query};

#[derive(Clone, Debug, Default)]
pub struct Relink {
    /// One memory, or else all of them.
    pub id: Option<String>,
    /// The memory still holds, so its `changed` links become `current`.
    pub confirm: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct RelinkAnswer {
    /// Links that followed a move or a rename.
    pub moved: usize,
    /// New links.
    pub linked: usize,
    pub orphaned: usize,
    /// The ids of the memories whose files were rewritten.
    pub updated: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unreadable: Vec<Unreadable>,
}

impl Query for Relink {
    type Answer = RelinkAnswer;

    fn run(&self, view: &View) -> Outcome<RelinkAnswer> {
        let root = writable(view.root())?;
        let tracker = Tracker::new(view.snapshot());
        let mut answer = RelinkAnswer::default();
        let file_names = match &self.id {
            Some(id) => vec![amend::find(root, id)?],
            None => {
                let library = Library::of(view);
                answer.unreadable = library.unreadable.clone();
                library.cards.iter().map(|card| card.file_name.clone()).collect()
            }
        };
        for file_name in file_names {
            match amend::edit(root, &file_name, |memory| self.relink(view, &tracker, memory, &mut answer)) {
                Ok(true) => answer.updated.extend(id_of(&file_name).map(str::to_owned)),
                Ok(false) => {}
                // Another process has just forgotten it.
                Err(_) if self.id.is_none() && root.stamp(&path_of(&file_name)).is_none() => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(answer)
    }
}

impl Relink {
    fn relink(&self, view: &View, tracker: &Tracker, memory: &mut Memory, answer: &mut RelinkAnswer) {
        for anchor in &mut memory.links {
            let Some(node) = tracker.follow(anchor) else {
                answer.orphaned += 1;
                continue;
            };
            let now = tracker.anchor(node, &anchor.named);
            answer.moved += usize::from(now.qname != anchor.qname);
            let written_for: Hex = if self.confirm { now.body } else { anchor.body };
            *anchor =
                Anchor { body: written_for, last_body: Some(now.body).filter(|body| *body != written_for), ..now };
        }
        let before = memory.links.len();
        link(view, tracker, memory);
        answer.linked += memory.links.len() - before;
    }
}
