//! A project's memory files as one run of bytes, to travel inside a snapshot.

use std::io::ErrorKind;

use serde::{Deserialize, Serialize};

use crate::disk::{EntryKind, Root};
use crate::error::{Error, Result};

pub const MEMORIES_FOLDER: &str = ".kenning-memories";
const MAX_MEMORY_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// Exported snapshots hold this, so a variant is never changed or removed.
#[derive(Serialize, Deserialize)]
enum Pack {
    V1(Vec<MemoryFile>),
}

pub(super) fn pack(root: &Root) -> Result<Vec<u8>> {
    let refuse = |path: &str, cause| Error::io("read", &root.path().join(path), &cause);
    let entries = match root.list(MEMORIES_FOLDER) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|cause| refuse(MEMORIES_FOLDER, cause))?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let name = entry.name;
        if entry.kind == EntryKind::File && name.to_ascii_lowercase().ends_with(".md") {
            let path = format!("{MEMORIES_FOLDER}/{name}");
            let bytes = root.read(&path, MAX_MEMORY_BYTES);
            let bytes = bytes.map_err(|cause| refuse(&path, cause))?;
            files.push(MemoryFile { name, bytes });
        }
    }
    postcard::to_stdvec(&Pack::V1(files)).map_err(|cause| {
        let what = format!("cannot pack the memories: {cause}");
        Error::new(what, "leave out --with-memories")
    })
}

pub(super) fn unpack(bytes: &[u8]) -> Result<Vec<MemoryFile>> {
    let Pack::V1(files) = postcard::from_bytes(bytes).map_err(|_| {
        let what = "the snapshot's memories are damaged, or from a newer release";
        Error::new(what, "check it with \"kenning verify\"")
    })?;
    Ok(files)
}
