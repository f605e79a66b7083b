//! An index folder: immutable snapshots, and one small state file that names the current one.
//!
//! A writer holds the folder's lock, writes a snapshot under a new name, and then replaces the
//! state file atomically. Readers take no lock, and nothing that is mapped is ever overwritten.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use kenning_index_format::Snapshot;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Settings;
use crate::discover::PackedInventory;
use crate::discover::git::Checkout;
use crate::disk::{Lock, Root, Stamp};
use crate::extract;

const INDEX_FOLDER: &str = ".kenning";
const STATE: &str = "state";
const SELF_IGNORE: &str = ".gitignore";
const SNAPSHOT_PREFIX: &str = "graph-";
const MEMORY_CACHE_PREFIX: &str = "memories";
const MAX_STATE_BYTES: u64 = 1 << 30;

/// A graph, and what on disk it was built from.
#[derive(Clone)]
pub(super) struct Index {
    pub snapshot: Arc<Snapshot>,
    pub inventory: PackedInventory,
    /// Tells whether the project has moved, and so has other folders above it.
    pub root_digest: u64,
    /// `None` if there was nowhere to write it.
    pub saved: Option<Saved>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Saved {
    pub folder: Root,
    pub file: SnapshotName,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct SnapshotName {
    id: u64,
    /// Nobody can forge a file's inode and time of change, so a match shows both that the
    /// snapshot was written on this disk, not cloned or unpacked, and that it is unaltered.
    stamp: Stamp,
}

impl SnapshotName {
    fn file_name(id: u64) -> String {
        format!("{SNAPSHOT_PREFIX}{id:016x}.kng")
    }
}

/// The start of the state file. The inventory and a checksum follow.
#[derive(Serialize, Deserialize)]
struct State {
    file: SnapshotName,
    root_digest: u64,
}

/// A place for an index, which need not exist yet.
pub(super) struct Store {
    parent: Root,
    folder: String,
    in_project: bool,
}

pub(super) fn root_digest(root: &Path) -> u64 {
    xxh3_64(root.as_os_str().as_encoded_bytes())
}

impl Store {
    /// The project's own folder, then a stand-in for when that cannot be written to.
    pub fn candidates(settings: &Settings, root: &Root) -> Vec<Self> {
        let own = Self { parent: root.clone(), folder: INDEX_FOLDER.to_owned(), in_project: true };
        let stand_in = settings.home.as_ref().map(|home| Self {
            parent: Root::at(home),
            folder: format!("indexes/{:016x}", root_digest(root.path())),
            in_project: false,
        });
        [own].into_iter().chain(stand_in).collect()
    }

    /// Whether an index was ever begun here, whatever has become of it.
    pub fn exists(&self) -> bool {
        let folder = self.parent.folder(&self.folder);
        folder.is_ok_and(|it| it.stamp(STATE).or_else(|| it.stamp(SELF_IGNORE)).is_some())
    }

    /// Changes whenever the index does.
    pub fn stamp(&self) -> Option<Stamp> {
        self.parent.folder(&self.folder).ok()?.stamp(STATE)
    }

    /// `None` if the index is missing, damaged, from another release or from another disk.
    pub fn load(&self) -> Option<Index> {
        let folder = self.parent.folder(&self.folder).ok()?;
        let mut bytes = folder.read(STATE, MAX_STATE_BYTES).ok()?;
        let (body, written) = bytes.split_last_chunk()?;
        if checksum(body) != *written {
            return None;
        }
        let (state, inventory) = postcard::take_from_bytes::<State>(body).ok()?;
        let (start, end) = (body.len() - inventory.len(), body.len());
        bytes.truncate(end);
        bytes.drain(..start);
        let saved = Saved { folder, file: state.file };
        if !saved.is_intact() {
            return None;
        }
        Some(Index {
            snapshot: Arc::new(Snapshot::open(&saved.path()).ok()?),
            inventory: PackedInventory(bytes),
            root_digest: state.root_digest,
            saved: Some(saved),
        })
    }

    /// Waits to become the one writer.
    pub fn lock(&self, on_wait: impl Fn()) -> io::Result<Writer> {
        if !self.in_project {
            fs::create_dir_all(self.parent.path())?;
        } else if self.exists() && self.is_tracked() {
            return Err(io::Error::other("git tracks files in it"));
        }
        let folder = self.parent.make_folder(&self.folder)?;
        let lock = folder.lock_self(on_wait)?;
        folder.check_writable()?;
        if folder.read(SELF_IGNORE, 64).ok().as_deref() != Some(b"*\n") {
            folder.write_cache(SELF_IGNORE, b"*\n")?;
        }
        Ok(Writer { folder, _lock: lock })
    }

    /// Indexing must change no tracked file, even where somebody committed an index.
    fn is_tracked(&self) -> bool {
        let tracked = || {
            let checkout = Checkout::around(self.parent.path())?;
            let folder = self.parent.path().join(&self.folder);
            let path = folder.strip_prefix(&checkout.top).ok()?.iter();
            let path: Vec<_> = path.map(|name| name.to_string_lossy()).collect();
            Some(checkout.tracked()?.covers(&path.join("/")))
        };
        self.load().is_none() && tracked() == Some(true)
    }

    pub fn path(&self) -> PathBuf {
        self.parent.path().join(&self.folder)
    }
}

/// The version, which covers discovery too, is part of the checksum, so that another's state is never even decoded.
fn checksum(body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, extract::version()).to_le_bytes()
}

/// Sole use of an index folder.
pub(super) struct Writer {
    pub folder: Root,
    _lock: Lock,
}

impl Writer {
    /// Has `write` fill a new snapshot file, which no reader sees until it is published.
    pub fn add_snapshot<T, E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut File) -> Result<T, E>,
    ) -> Result<(Saved, T), E> {
        let id = fastrand::u64(..);
        let name = SnapshotName::file_name(id);
        let path = self.folder.path().join(&name);
        let mut file = File::create_new(&path)?;
        let written = write(&mut file).inspect_err(|_| drop(fs::remove_file(&path)))?;
        // Backdated, so that even a write in this same tick of the clock alters the stamp.
        let _ = file.set_modified(SystemTime::now() - Duration::from_secs(3));
        drop(file);
        let stamp = self.folder.stamp(&name);
        let stamp = stamp.ok_or(io::Error::from(ErrorKind::NotFound))?;
        let saved = Saved { folder: self.folder.clone(), file: SnapshotName { id, stamp } };
        Ok((saved, written))
    }

    /// Makes `index` the current one.
    pub fn publish(&self, index: &Index, saved: &Saved) -> io::Result<()> {
        let state = State { file: saved.file.clone(), root_digest: index.root_digest };
        let mut bytes = postcard::to_stdvec(&state).map_err(io::Error::other)?;
        bytes.extend(&index.inventory.0);
        bytes.extend(checksum(&bytes));
        self.folder.write_cache(STATE, &bytes)?;
        self.sweep(Some(saved));
        Ok(())
    }

    /// Removes every snapshot but `current`; whoever has one mapped keeps it until they are done.
    /// With no current one nothing here can be trusted, so caches go too.
    pub fn sweep(&self, current: Option<&Saved>) {
        let keep = current.map(|saved| SnapshotName::file_name(saved.file.id));
        for entry in self.folder.list("").unwrap_or_default() {
            let spent = entry.name.starts_with(SNAPSHOT_PREFIX)
                || (current.is_none() && entry.name.starts_with(MEMORY_CACHE_PREFIX));
            if spent && keep.as_ref() != Some(&entry.name) {
                let _ = self.folder.remove(&entry.name);
            }
        }
    }
}

impl Saved {
    pub fn is_intact(&self) -> bool {
        self.folder.stamp(&SnapshotName::file_name(self.file.id)) == Some(self.file.stamp)
    }

    pub fn path(&self) -> PathBuf {
        (self.folder.path()).join(SnapshotName::file_name(self.file.id))
    }
}
