//! Writing a file so that readers, and a crash, see all of it or none.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{EntryKind, platform};
use crate::error::{Error, Result};

const TEMPORARY_PREFIX: &str = ".kenning-tmp-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    /// The user's data: it must outlast a power cut.
    Flushed,
    /// Whatever can be made again.
    Cached,
}

/// Replaces a file that the user named, keeping its permissions. A symbolic link is replaced and
/// not followed, since a cloned repository may have supplied it.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let is_stream =
        platform::is_stream_name(path) || platform::status(path).is_ok_and(|status| status.kind == EntryKind::Other);
    let written = if is_stream { fs::write(path, bytes) } else { replace(path, bytes, Durability::Flushed) };
    written.map_err(|cause| Error::io("write", path, &cause))
}

/// Like `replace_file`, but a file that is new can be read by its owner alone.
pub fn replace_private_file(path: &Path, bytes: &[u8]) -> Result<()> {
    if platform::status(path).is_ok() {
        return replace_file(path, bytes);
    }
    let written = NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, folder_of(path)).and_then(|mut file| {
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist_noclobber(path)?)
    });
    written.map(drop).map_err(|cause| Error::io("write", path, &cause))
}

pub(super) fn replace(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<()> {
    stage(path, bytes, durability)?.persist(path)?;
    flush_name(path, durability);
    Ok(())
}

pub(super) fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    stage(path, bytes, Durability::Flushed)?.persist_noclobber(path)?;
    flush_name(path, Durability::Flushed);
    Ok(())
}

/// Writes `bytes` to a temporary file beside `path`.
fn stage(path: &Path, bytes: &[u8], durability: Durability) -> io::Result<NamedTempFile> {
    sweep(folder_of(path));
    let mut file = temporary(folder_of(path))?;
    if let Ok(old) = fs::symlink_metadata(path)
        && old.is_file()
    {
        platform::keep_owner(file.as_file(), &old);
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    if durability == Durability::Flushed {
        file.as_file().sync_all()?;
    }
    Ok(file)
}

/// A new file that stays locked while its writer lives, which is how `sweep` knows to spare it.
pub(super) fn temporary(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
        // Where locks do not work, a sweeper cannot take one either.
        let _ = file.as_file().lock();
        // A sweep may have come between making the file and locking it.
        if file.path().exists() {
            return Ok(file);
        }
    }
}

/// Removes the temporary files of writers that died.
pub(super) fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && let Ok(file) = platform::open_unfollowed(&entry.path())
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Makes a new name outlast a power cut, on the systems where a folder can be flushed.
pub(super) fn flush_name(path: &Path, durability: Durability) {
    if durability == Durability::Flushed {
        let _ = platform::open_folder(folder_of(path)).and_then(|folder| folder.sync_all());
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
