//! The file system's events for a project's folders, boiled down to "has anything changed?".

use std::io::ErrorKind;
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::event::{CreateKind, ModifyKind, RemoveKind};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use crate::discover::file_matters;
use crate::disk::{Root, platform};
use crate::project::MEMORIES_FOLDER;

/// In rising order of the work that it calls for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum News {
    #[default]
    Nothing,
    Memories,
    Changed,
    /// Events were dropped, or a watched folder was moved or removed: start watching anew.
    WatchesLost,
}

pub(super) struct Events {
    watcher: RecommendedWatcher,
    root: Root,
    root_inode: u64,
    shared: Arc<Mutex<Shared>>,
}

/// Written by the watcher's thread. It stays the same size however many events come.
#[derive(Default)]
struct Shared {
    news: News,
    folders: FxHashSet<PathBuf>,
}

impl Events {
    pub fn start(root: &Root) -> Option<Self> {
        let shared = Arc::new(Mutex::new(Shared::default()));
        let handler = {
            let (shared, root) = (shared.clone(), root.clone());
            move |event: notify::Result<Event>| {
                let mut shared = lock(&shared);
                let news = event.map_or(News::WatchesLost, |it| shared.judge(root.path(), &it));
                shared.news = shared.news.max(news);
            }
        };
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        Some(Self {
            watcher: RecommendedWatcher::new(handler, config).ok()?,
            root_inode: platform::status(root.path()).ok()?.inode,
            root: root.clone(),
            shared,
        })
    }

    /// Watches those of `folders` that are not watched yet. Parents must come before their
    /// children. Returns false if some change could go unseen.
    pub fn watch_all<'a>(&mut self, folders: impl Iterator<Item = &'a str>) -> bool {
        for folder in folders {
            let path = self.root.path().join(folder);
            {
                let mut shared = lock(&self.shared);
                if !shared.folders.insert(path.clone()) {
                    continue;
                }
                // It may have changed between the scan and now.
                shared.news = shared.news.max(News::Changed);
            }
            match platform::has_prompt_events(&path) {
                Ok(true) if self.watcher.watch(&path, RecursiveMode::NonRecursive).is_ok() => {}
                // Its parent's events tell when it comes back or can be read again.
                _ if is_out_of_reach(&path) => drop(lock(&self.shared).folders.remove(&path)),
                _ => return false,
            }
        }
        true
    }

    /// What has happened since the last call, up to the very moment of this one.
    pub fn take_news(&mut self) -> News {
        let root = self.root.path();
        // No event tells of a move of a folder above the root.
        let in_place = platform::status(root).is_ok_and(|status| status.inode == self.root_inode);
        // The barrier: the kernel queues an event before the write that caused it returns, and
        // notify hands over everything in that queue before it answers a request for a watch.
        if in_place && self.watcher.watch(root, RecursiveMode::NonRecursive).is_ok() {
            mem::take(&mut lock(&self.shared).news)
        } else {
            News::WatchesLost
        }
    }
}

impl Shared {
    fn judge(&self, root: &Path, event: &Event) -> News {
        let replaces = matches!(event.kind, EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)));
        let names_watched = event.paths.iter().any(|path| self.folders.contains(path));
        if event.need_rescan() || event.paths.is_empty() || (replaces && names_watched) {
            return News::WatchesLost;
        }
        let memories = root.join(MEMORIES_FOLDER);
        if (event.paths.iter()).all(|path| path.parent() == Some(&memories)) {
            return News::Memories;
        }
        let about_a_file = matches!(
            event.kind,
            EventKind::Create(CreateKind::File)
                | EventKind::Remove(RemoveKind::File)
                | EventKind::Modify(ModifyKind::Data(_))
        );
        let matters = |path: &PathBuf| {
            let within = path.strip_prefix(root);
            within.map_or(true, |path| file_matters(&path.to_string_lossy()))
        };
        if about_a_file && !event.paths.iter().any(matters) { News::Nothing } else { News::Changed }
    }
}

fn is_out_of_reach(folder: &Path) -> bool {
    use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    std::fs::read_dir(folder).is_err_and(|cause| matches!(cause.kind(), NotFound | NotADirectory | PermissionDenied))
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
