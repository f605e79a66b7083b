//! Reading and writing below one folder, and nowhere else.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::{Durability, EntryKind, Stamp, atomic, crew, platform};
use crate::error::{Error, Result};

/// A folder that confines what is done through it. Paths are relative and written with `/`;
/// `..`, absolute paths and symbolic links at any level are refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root(Arc<Path>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

/// Held until it is dropped or its process dies.
#[derive(Debug)]
pub struct Lock {
    _file: File,
}

impl Root {
    pub fn new(folder: &Path) -> Result<Self> {
        let refuse = |cause| Error::io("open the folder", folder, &cause);
        let canonical = fs::canonicalize(folder).map_err(refuse)?;
        if !canonical.is_dir() {
            return Err(refuse(ErrorKind::NotADirectory.into()));
        }
        Ok(Self::at(&canonical))
    }

    /// For a path that needs no resolving, and that need not exist yet.
    pub(crate) fn at(folder: &Path) -> Self {
        Self(folder.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn read(&self, path: &str, max_bytes: u64) -> io::Result<Vec<u8>> {
        read_regular(&self.resolve(path)?, max_bytes)
    }

    /// Sorted by name. A name that is not UTF-8 is given with replacement characters.
    pub fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let entries = list_folder(&self.folder(folder)?.0)?.into_iter();
        Ok(entries.map(|(name, kind)| Entry { name: name.to_string_lossy().into_owned(), kind }).collect())
    }

    pub fn stamp(&self, path: &str) -> Option<Stamp> {
        Some(platform::status(&self.resolve(path).ok()?).ok()?.stamp())
    }

    /// The stamps of many files in one folder.
    pub fn stamps(&self, folder: &str, names: &[&str]) -> Vec<Option<Stamp>> {
        let mut stamps = vec![None; names.len()];
        if let Ok(folder) = self.folder(folder) {
            let turns = names.chunks(crew::TURN).zip(stamps.chunks_mut(crew::TURN));
            let open = || platform::Anchor::open(&folder.0).ok();
            crew::all(turns, open, |anchor, (names, stamps)| {
                for (name, stamp) in names.iter().zip(stamps) {
                    let status = plain_name(name).and_then(|name| anchor.status(name));
                    *stamp = status.ok().map(|status| status.stamp());
                }
                true
            });
        }
        stamps
    }

    /// Replaces a file atomically and durably, making its folders if need be.
    pub fn write(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        atomic::replace(&self.prepare(path)?, bytes, Durability::Flushed)
    }

    /// Like `write`, but fails with `AlreadyExists` rather than replace a file.
    pub fn write_new(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        atomic::create(&self.prepare(path)?, bytes)
    }

    /// Like `write`, but quicker: a power cut may damage the file.
    pub fn write_cache(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        atomic::replace(&self.prepare(path)?, bytes, Durability::Cached)
    }

    pub fn remove(&self, path: &str) -> io::Result<()> {
        fs::remove_file(self.resolve(path)?)
    }

    /// Waits for sole use of a folder, making it if need be.
    pub fn lock(&self, folder: &str) -> io::Result<Lock> {
        self.make_folder(folder)?.lock_self(|| {})
    }

    /// Calls `on_wait` first if another holds the lock.
    pub(crate) fn lock_self(&self, on_wait: impl Fn()) -> io::Result<Lock> {
        let acquire = |file: File| {
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::Error(cause)) => return Err(cause),
                Err(TryLockError::WouldBlock) => {
                    on_wait();
                    file.lock()?;
                }
            }
            Ok(Lock { _file: file })
        };
        // Locking the folder itself leaves nothing behind, but NFS and Windows lock only files.
        platform::open_folder(&self.0).and_then(acquire).or_else(|_| {
            let path = self.0.join(".lock");
            if path.is_symlink() {
                return Err(not_followed());
            }
            let mut options = File::options();
            acquire(options.write(true).create(true).open(path)?)
        })
    }

    /// Fails unless files can be made here. Clears away what dead writers left.
    pub(crate) fn check_writable(&self) -> io::Result<()> {
        atomic::sweep(&self.0);
        atomic::temporary(&self.0).map(drop)
    }

    /// The folder at `path`, which must exist. The empty path is this one.
    pub(crate) fn folder(&self, path: &str) -> io::Result<Self> {
        self.descend(path, false)
    }

    pub(crate) fn make_folder(&self, path: &str) -> io::Result<Self> {
        self.descend(path, true)
    }

    fn descend(&self, path: &str, make: bool) -> io::Result<Self> {
        let mut folder = self.0.to_path_buf();
        for name in path.split_terminator('/') {
            folder.push(plain_name(name)?);
            if make && platform::status(&folder).is_err() {
                match fs::create_dir(&folder) {
                    Ok(()) => atomic::flush_name(&folder, Durability::Flushed),
                    Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                    Err(cause) => return Err(cause),
                }
            }
            match platform::status(&folder)?.kind {
                EntryKind::Folder => {}
                EntryKind::Symlink => return Err(not_followed()),
                _ => return Err(ErrorKind::NotADirectory.into()),
            }
        }
        Ok(Self::at(&folder))
    }

    fn resolve(&self, path: &str) -> io::Result<PathBuf> {
        let (folder, name) = split(path)?;
        Ok(self.folder(folder)?.0.join(name))
    }

    fn prepare(&self, path: &str) -> io::Result<PathBuf> {
        let (folder, name) = split(path)?;
        Ok(self.make_folder(folder)?.0.join(name))
    }
}

/// A path's folder, with its final `/`, and its name.
fn split(path: &str) -> io::Result<(&str, &str)> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    Ok((folder, plain_name(name)?))
}

fn plain_name(name: &str) -> io::Result<&str> {
    let mut parts = Path::new(name).components();
    match (parts.next(), parts.next()) {
        (Some(Component::Normal(whole)), None) if whole == name => Ok(name),
        _ => Err(refusal("not a path inside the project")),
    }
}

fn refusal(reason: &'static str) -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, reason)
}

fn not_followed() -> io::Error {
    refusal("a symbolic link, which is not followed")
}

/// The names in a folder, sorted.
pub(crate) fn list_folder(folder: &Path) -> io::Result<Vec<(OsString, EntryKind)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        // Asking for the type fails only for an entry that has just been removed.
        if let Ok(kind) = entry.file_type() {
            entries.push((entry.file_name(), kind.into()));
        }
    }
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}

/// Reads a regular file, unless it is larger than `max_bytes`. The caller vouches for its folders.
pub(crate) fn read_regular(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let too_large = || {
        let reason = format!("larger than {} MiB", max_bytes.div_ceil(1 << 20));
        io::Error::new(ErrorKind::FileTooLarge, reason)
    };
    let (mut file, size) = open_regular(path)?;
    if size > max_bytes {
        return Err(too_large());
    }
    // One call is enough unless the size has just changed: a read that stops short is at the end.
    let mut bytes = vec![0; size as usize + 1];
    let read = file.read(&mut bytes)?;
    bytes.truncate(read);
    if read as u64 != size {
        file.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
    }
    if bytes.len() as u64 > max_bytes {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Reads at most the first `length` bytes of a regular file.
pub(crate) fn read_prefix(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    let (file, _) = open_regular(path)?;
    file.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let not_regular = || refusal("not a regular file");
    let file =
        platform::open_unfollowed(path).map_err(|cause| match platform::status(path).map(|status| status.kind) {
            Ok(EntryKind::Symlink) => not_followed(),
            Ok(EntryKind::Other) => not_regular(),
            _ => cause,
        })?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(not_regular());
    }
    Ok((file, metadata.len()))
}
