//! A project and its index: finding it, keeping it fresh, and handing out views of it.

mod locate;
mod memory_pack;
mod refresh;
mod registry;
mod report;
mod settings;
mod store;
mod view;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Instant;

pub use crate::disk::{Entry, EntryKind, Lock, Root, Stamp, replace_file, replace_private_file};
pub use memory_pack::{MEMORIES_FOLDER, MemoryFile};
pub use registry::{Registered, Registry};
pub use report::{IndexOptions, IndexReport, OnProgress, Progress, Skipped};
pub use settings::Settings;
pub(crate) use view::unusable;
pub use view::{View, open_snapshot};
pub use watch::Watched;

use crate::error::{Error, Result};
use refresh::Refresh;

/// Whether to compare the index with the tree before answering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Checked,
    AsIs,
}

/// A folder or a snapshot file. Nothing is opened until it is asked for.
#[derive(Clone, Debug)]
pub struct Project {
    settings: Settings,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Folder(Root),
    Snapshot(SnapshotFile),
}

#[derive(Clone, Debug)]
struct SnapshotFile {
    path: PathBuf,
    /// The working folder, which may be in a checkout that holds the snapshot's source.
    used_from: PathBuf,
}

impl Project {
    /// The root folder or the snapshot file, with links resolved.
    pub fn path(&self) -> &Path {
        match &self.place {
            Place::Folder(root) => root.path(),
            Place::Snapshot(file) => &file.path,
        }
    }

    /// `None` for a snapshot file.
    pub fn root(&self) -> Option<&Root> {
        match &self.place {
            Place::Folder(root) => Some(root),
            Place::Snapshot(_) => None,
        }
    }

    /// The current graph, for one query.
    pub fn open(&self, freshness: Freshness, progress: OnProgress) -> Result<View> {
        match &self.place {
            Place::Snapshot(file) => View::of_file(file),
            Place::Folder(root) => {
                let index = Refresh::new(&self.settings, root, progress).current(freshness, None)?;
                Ok(View::of_index(root, &index))
            }
        }
    }

    /// The current graph, for as many queries as may come. Does no work until the first.
    pub fn watch(self, freshness: Freshness) -> Watched {
        Watched::new(self, freshness)
    }

    /// Brings the index up to date and registers the project.
    pub fn index(&self, options: &IndexOptions, progress: OnProgress) -> Result<IndexReport> {
        let started = Instant::now();
        let root = self.root().ok_or_else(|| {
            let what = format!("{} is a snapshot, not a folder", self.path().display());
            Error::new(what, "to start from it, run \"kenning index --from FILE\"")
        })?;
        options.check()?;
        let registry = Registry::new(&self.settings);
        if let Some(name) = &options.name {
            registry.check_name(name, root.path())?;
        }

        let refresh = Refresh::new(&self.settings, root, progress);
        let update = refresh.index(options)?;
        let mut report = IndexReport::new(root, &update);
        if let Some(output) = &options.output {
            refresh.export(&update, options, output)?;
            report.output = Some(output.display().to_string());
        }
        match registry.register(root.path(), options.name.as_deref(), &update.index.snapshot) {
            Ok(name) => report.name = name,
            Err(error) => report.warnings.push(format!("not registered: {error}")),
        }
        report.seconds = started.elapsed().as_millis() as f64 / 1000.0;
        Ok(report)
    }
}
