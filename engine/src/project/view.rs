//! One immutable graph, and the way to the source text that it describes.

use std::any::Any;
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use kenning_index_format::{self as format, ContentHash, Snapshot};

use super::store::Index;
use super::{MemoryFile, Place, SnapshotFile, memory_pack};
use crate::disk::Root;
use crate::error::{Error, Result};
use crate::extract::{MAX_FILE_BYTES, decode};

/// A flipped bit could give a wrong answer, but past this size a check would outweigh the query.
const CHECKED_ON_OPEN_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct View {
    snapshot: Arc<Snapshot>,
    place: Place,
    cache: Option<Root>,
    memories: Arc<OnceLock<Arc<dyn Any + Send + Sync>>>,
}

impl View {
    pub(super) fn of_index(root: &Root, index: &Index) -> Self {
        Self {
            snapshot: index.snapshot.clone(),
            place: Place::Folder(root.clone()),
            cache: index.saved.as_ref().map(|saved| saved.folder.clone()),
            memories: Arc::default(),
        }
    }

    pub(super) fn of_file(file: &SnapshotFile) -> Result<Self> {
        let snapshot = open_snapshot(&file.path)?;
        if snapshot.bytes().len() <= CHECKED_ON_OPEN_BYTES {
            check_sums(&file.path, &snapshot)?;
        }
        Ok(Self {
            snapshot: Arc::new(snapshot),
            place: Place::Snapshot(file.clone()),
            cache: None,
            memories: Arc::default(),
        })
    }

    /// The same graph, for when the memories may have changed.
    pub(super) fn forgetting_memories(&self) -> Self {
        Self { memories: Arc::default(), ..self.clone() }
    }

    /// What `load` makes of the memories. It is called once for as long as they cannot have changed.
    pub fn memories_once<T: Any + Send + Sync>(&self, load: impl Fn() -> T) -> Arc<T> {
        let loaded = self.memories.get_or_init(|| Arc::new(load())).clone();
        loaded.downcast().unwrap_or_else(|_| Arc::new(load()))
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    /// `None` when the graph is served from a snapshot file.
    pub fn root(&self) -> Option<&Root> {
        match &self.place {
            Place::Folder(root) => Some(root),
            Place::Snapshot(_) => None,
        }
    }

    /// The index folder, for files that can be made again. Those whose names start with
    /// `memories` are removed along with an index that is not trusted.
    pub fn cache(&self) -> Option<&Root> {
        self.cache.as_ref()
    }

    /// The folder's name, or the snapshot file's without its extension.
    pub fn name(&self) -> String {
        let name = match &self.place {
            Place::Folder(root) => root.path().file_name(),
            Place::Snapshot(file) => file.path.file_stem(),
        };
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The memories that `index --with-memories` put in the snapshot.
    pub fn embedded_memories(&self) -> Result<Vec<MemoryFile>> {
        (self.snapshot.memories()).map_or(Ok(Vec::new()), memory_pack::unpack)
    }

    /// The text of an indexed file, exactly as the graph saw it.
    pub fn source(&self, path: &str) -> Result<String> {
        let file = self.snapshot.file(path).ok_or_else(|| {
            let next_step = "\"kenning stats\" lists the files that were skipped";
            Error::no_answer(format!("{path} is not in the index"), next_step)
        })?;
        let bytes = match &self.place {
            Place::Folder(root) => read_indexed(root, path, file.hash())?,
            Place::Snapshot(snapshot) => match file.source() {
                Ok(Some(embedded)) => embedded,
                Ok(None) => read_nearby(snapshot, path, file.hash())?,
                Err(cause) => return Err(unusable(&snapshot.path, cause)),
            },
        };
        Ok(decode(&bytes).into_owned())
    }
}

fn read_indexed(root: &Root, path: &str, hash: ContentHash) -> Result<Vec<u8>> {
    let next_step = "ask again without --no-refresh";
    match root.read(path, MAX_FILE_BYTES) {
        Ok(bytes) if ContentHash::of(&bytes) == hash => Ok(bytes),
        Ok(_) => Err(format!("{path} has changed since it was indexed")),
        Err(cause) => Err(format!("{path} can no longer be read: {cause}")),
    }
    .map_err(|what| Error::new(what, next_step))
}

/// Looks for a snapshot's source in and above the working folder, and then the snapshot's own.
/// Only a file with the very content that was indexed is ever returned.
fn read_nearby(snapshot: &SnapshotFile, path: &str, hash: ContentHash) -> Result<Vec<u8>> {
    let mut differs = false;
    for folder in super::locate::source_folders(snapshot) {
        match Root::at(&folder).read(path, MAX_FILE_BYTES) {
            Ok(bytes) if ContentHash::of(&bytes) == hash => return Ok(bytes),
            Ok(_) => differs = true,
            Err(_) => {}
        }
    }
    let on_disk = match differs {
        true => "on disk has changed since",
        false => "is not on disk here",
    };
    Err(Error::new(
        format!("the snapshot holds no source, and {path} {on_disk}"),
        "run this in a matching checkout, or make the snapshot with --with-source",
    ))
}

/// Maps a snapshot file that the user named.
pub fn open_snapshot(path: &Path) -> Result<Snapshot> {
    // Opening a pipe would wait for its writer.
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Snapshot::open(path),
        Ok(_) => Err(format::Error::Foreign),
        Err(cause) => Err(format::Error::Io(cause)),
    }
    .map_err(|cause| unusable(path, cause))
}

pub(super) fn check_sums(path: &Path, snapshot: &Snapshot) -> Result<()> {
    (snapshot.verify_checksums()).map_err(|cause| unusable(path, cause))
}

pub(crate) fn unusable(path: &Path, cause: format::Error) -> Error {
    let next_step = match &cause {
        format::Error::Io(cause) => return Error::io("read", path, cause),
        format::Error::Newer { .. } => "upgrade kenning",
        _ => "make a snapshot with \"kenning index -o FILE\"",
    };
    Error::new(format!("cannot use {}: {cause}", path.display()), next_step)
}
