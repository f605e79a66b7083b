//! A project held open by a server, so that a query on an unchanged tree costs no scan.

mod events;

use std::sync::{Mutex, PoisonError};

use super::refresh::Refresh;
use super::store::{Index, Store};
use super::{Freshness, MEMORIES_FOLDER, Place, Project, View};
use crate::discover::{Inventory, PackedInventory};
use crate::disk::{Root, Stamp, platform};
use crate::error::Result;
use events::{Events, News};

pub struct Watched {
    project: Project,
    freshness: Freshness,
    held: Mutex<Held>,
}

/// Whatever is out of date is taken out of here first, so that a failure or a panic on the way
/// to its replacement cannot leave it to be served.
#[derive(Default)]
struct Held {
    /// For a graph that is served as it is: the view, and the stamps of the files it came from.
    unchecked: Option<(View, Vec<Option<Stamp>>)>,
    live: Option<Live>,
    watch: Watch,
    scans: u64,
}

struct Live {
    view: View,
    index: Index,
    beyond_events: PackedInventory,
}

#[derive(Default)]
enum Watch {
    #[default]
    NotStarted,
    Running(Events),
    /// The file system gives no events, or the user has no watches left.
    Impossible,
}

impl Watched {
    pub(super) fn new(project: Project, freshness: Freshness) -> Self {
        Self { project, freshness, held: Mutex::default() }
    }

    /// The graph of the tree as it is at this call. Blocks while that is being built.
    pub fn view(&self) -> Result<View> {
        let mut held = self.held.lock().unwrap_or_else(PoisonError::into_inner);
        match (&self.project.place, self.freshness) {
            (Place::Folder(root), Freshness::Checked) => self.checked_view(root, &mut held),
            _ => self.unchecked_view(&mut held),
        }
    }

    /// How many calls of `view` have had to look at the whole tree.
    pub fn scans(&self) -> u64 {
        let held = self.held.lock();
        held.unwrap_or_else(PoisonError::into_inner).scans
    }

    fn checked_view(&self, root: &Root, held: &mut Held) -> Result<View> {
        let live = held.live.take();
        let news = match &mut held.watch {
            Watch::Running(events) => events.take_news(),
            _ => News::Changed,
        };
        if news == News::WatchesLost {
            held.watch = Watch::NotStarted;
        }
        let live = match live {
            Some(mut live) if news < News::Changed && live.beyond_events.is_untouched(root) => {
                if news == News::Memories {
                    live.view = live.view.forgetting_memories();
                }
                live
            }
            stale => {
                held.scans += 1;
                let refresh = Refresh::new(&self.project.settings, root, &|_| {});
                let index = refresh.current(Freshness::Checked, stale.map(|live| live.index))?;
                let Some(inventory) = index.inventory.unpack() else {
                    return Ok(View::of_index(root, &index));
                };
                held.watch.cover(root, &inventory);
                Live { view: View::of_index(root, &index), beyond_events: inventory.beyond_events().pack(), index }
            }
        };
        Ok(held.live.insert(live).view.clone())
    }

    fn unchecked_view(&self, held: &mut Held) -> Result<View> {
        let stamps = match &self.project.place {
            Place::Snapshot(file) => vec![platform::status(&file.path).ok().map(|it| it.stamp())],
            Place::Folder(root) => {
                let stores = Store::candidates(&self.project.settings, root);
                stores.iter().map(Store::stamp).collect()
            }
        };
        let view = match held.unchecked.take() {
            Some((view, seen)) if seen == stamps && view.root().is_none() => view,
            Some((view, seen)) if seen == stamps => view.forgetting_memories(),
            _ => self.project.open(Freshness::AsIs, &|_| {})?,
        };
        held.unchecked = Some((view.clone(), stamps));
        Ok(view)
    }
}

impl Watch {
    /// Watches every folder of `inventory`, or gives up on watching.
    fn cover(&mut self, root: &Root, inventory: &Inventory) {
        let events = match std::mem::replace(self, Self::Impossible) {
            Self::NotStarted => Events::start(root),
            Self::Running(events) => Some(events),
            Self::Impossible => None,
        };
        let memories = root.folder(MEMORIES_FOLDER).ok().map(|_| MEMORIES_FOLDER);
        if let Some(mut events) = events
            && events.watch_all(inventory.folders().chain(memories))
        {
            *self = Self::Running(events);
        }
    }
}
