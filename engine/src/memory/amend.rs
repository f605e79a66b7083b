//! Changes to a memory that exists: its outcome, archiving it, restoring it and deleting it.

use std::io::ErrorKind;

use serde::Serialize;

use super::file::{MAX_FILE_BYTES, Memory, Verdict};
use super::{id_of, path_of};
use crate::project::{MEMORIES_FOLDER, Root};
use crate::query::budget::abridged;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub enum Amendment {
    /// With what happened.
    Outcome(Verdict, Option<String>),
    Archive,
    Restore,
    /// By the memory with this id.
    Supersede(String),
    Forget,
}

#[derive(Debug, Serialize)]
pub struct Amended {
    pub id: String,
    pub done: &'static str,
}

/// The project's folder, which a snapshot file does not have.
pub fn writable(root: Option<&Root>) -> Result<&Root> {
    root.ok_or_else(|| Error::new("the memories of a snapshot file are read-only", "do this in the project's checkout"))
}

impl Amendment {
    pub fn apply(&self, root: &Root, id: &str) -> Result<Amended> {
        let file_name = find(root, id)?;
        let done = match self {
            Self::Outcome(..) => "outcome recorded",
            Self::Archive => "archived",
            Self::Restore => "restored",
            Self::Supersede(_) => "superseded",
            Self::Forget => "forgotten",
        };
        if let Self::Forget = self {
            let path = path_of(&file_name);
            let _lock = lock(root)?;
            root.remove(&path).map_err(|cause| Error::io("delete", &root.path().join(&path), &cause))?;
        } else {
            edit(root, &file_name, |memory| self.change(memory))?;
        }
        Ok(Amended { id: id_of(&file_name).unwrap_or_default().to_owned(), done })
    }

    fn change(&self, memory: &mut Memory) {
        match self {
            Self::Outcome(verdict, reason) => {
                (memory.outcome, memory.outcome_reason) = (Some(*verdict), reason.clone())
            }
            Self::Archive | Self::Forget => memory.archived = true,
            Self::Restore => (memory.archived, memory.superseded_by) = (false, None),
            Self::Supersede(newer) => (memory.archived, memory.superseded_by) = (true, Some(newer.clone())),
        }
    }
}

/// The name of the file of a memory. The id is only ever compared with what the folder lists.
pub(super) fn find(root: &Root, id: &str) -> Result<String> {
    let entries = match root.list(MEMORIES_FOLDER) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(|cause| Error::io("list", &root.path().join(MEMORIES_FOLDER), &cause))?,
    };
    let mut names = entries.into_iter().map(|entry| entry.name);
    names.find(|name| id_of(name).is_some_and(|own| own == id || name == id)).ok_or_else(|| {
        let what = format!("there is no memory \"{}\"", abridged(id, 100));
        Error::no_answer(what, "\"kenning recall --archived\" lists their ids")
    })
}

fn lock(root: &Root) -> Result<crate::project::Lock> {
    root.lock(MEMORIES_FOLDER).map_err(|cause| Error::io("lock", &root.path().join(MEMORIES_FOLDER), &cause))
}

/// Changes a memory's front matter under the folder's lock, so that no other change is lost.
/// Says whether there was anything to write.
pub(super) fn edit(root: &Root, file_name: &str, change: impl FnOnce(&mut Memory)) -> Result<bool> {
    let path = path_of(file_name);
    let failed = |action, cause| Error::io(action, &root.path().join(&path), &cause);
    let refused =
        |reason| Error::new(format!("cannot change {path}: {reason}"), "fix the file by hand; it is untouched");
    let _lock = lock(root)?;
    let bytes = root.read(&path, MAX_FILE_BYTES as u64).map_err(|cause| failed("read", cause))?;
    let before = Memory::parse(&bytes).map_err(refused)?;
    let mut after = before.clone();
    change(&mut after);
    if after == before {
        return Ok(false);
    }
    let text = after.rewrite(&bytes).map_err(refused)?;
    root.write(&path, text.as_bytes()).map_err(|cause| failed("write", cause))?;
    Ok(true)
}
