//! Everything that differs between operating systems.

use std::path::{Path, PathBuf};

#[cfg(not(unix))]
pub(crate) use portable::*;
#[cfg(unix)]
pub(crate) use unix::*;

/// Where applications keep their settings, given the home folder and `$XDG_CONFIG_HOME`.
pub(crate) fn application_settings(home: &Path, xdg_config: &Path) -> PathBuf {
    if cfg!(target_os = "macos") {
        home.join("Library/Application Support")
    } else if cfg!(windows) {
        home.join("AppData").join("Roaming")
    } else {
        xdg_config.to_owned()
    }
}

pub(crate) fn tool_settings(home: &Path, xdg_config: &Path) -> PathBuf {
    match cfg!(target_os = "macos") {
        true => home.join(".config"),
        false => application_settings(home, xdg_config),
    }
}

/// Whether every change in `folder` is queued as an event before the call that made it returns.
/// That holds for inotify on a local disk; network and FUSE mounts change without events, and
/// other systems deliver theirs late.
#[cfg(target_os = "linux")]
pub(crate) fn has_prompt_events(folder: &Path) -> std::io::Result<bool> {
    const EXT: u32 = 0xef53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683e;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794c_7630;
    const F2FS: u32 = 0xf2f5_2010;
    const ZFS: u32 = 0x2fc1_2fc1;
    const BCACHEFS: u32 = 0xca45_1a4e;
    let kind = rustix::fs::statfs(folder)?.f_type as u32;
    Ok([EXT, XFS, BTRFS, TMPFS, OVERLAY, F2FS, ZFS, BCACHEFS].contains(&kind))
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn has_prompt_events(_: &Path) -> std::io::Result<bool> {
    Ok(false)
}

#[cfg(unix)]
mod unix {
    use std::fs::{File, Metadata};
    use std::io;
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::{MetadataExt, fchown};
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Stat};

    use crate::disk::{EntryKind, Status};

    const FOLDER: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);

    fn or_dot(path: &str) -> &str {
        if path.is_empty() { "." } else { path }
    }

    /// A folder held open, so that a `stat` below it does not walk the path to it again.
    pub(crate) struct Anchor(OwnedFd);

    impl Anchor {
        pub fn open(folder: &Path) -> io::Result<Self> {
            Ok(Self(rustix::fs::open(folder, FOLDER, Mode::empty())?))
        }

        pub fn below(&self, folder: &str) -> io::Result<Self> {
            Ok(Self(rustix::fs::openat(&self.0, or_dot(folder), FOLDER, Mode::empty())?))
        }

        /// Of the link itself, if `path` is one.
        pub fn status(&self, path: &str) -> io::Result<Status> {
            let stat = rustix::fs::statat(&self.0, or_dot(path), AtFlags::SYMLINK_NOFOLLOW)?;
            Ok(status_of(&stat))
        }

        pub fn target_status(&self, path: &str) -> io::Result<Status> {
            let stat = rustix::fs::statat(&self.0, path, AtFlags::empty())?;
            Ok(status_of(&stat))
        }
    }

    /// Of the link itself, if `path` is one.
    pub(crate) fn status(path: &Path) -> io::Result<Status> {
        let stat = rustix::fs::statat(CWD, path, AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(status_of(&stat))
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn status_of(stat: &Stat) -> Status {
        let nanoseconds = |seconds: u64, rest: u64| seconds.wrapping_mul(1_000_000_000).wrapping_add(rest);
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => EntryKind::File,
            FileType::Directory => EntryKind::Folder,
            FileType::Symlink => EntryKind::Symlink,
            _ => EntryKind::Other,
        };
        Status {
            kind,
            size: stat.st_size as u64,
            inode: stat.st_ino as u64,
            hard_linked: kind == EntryKind::File && stat.st_nlink > 1,
            modified_ns: nanoseconds(stat.st_mtime as u64, stat.st_mtime_nsec as u64),
            changed_ns: nanoseconds(stat.st_ctime as u64, stat.st_ctime_nsec as u64),
        }
    }

    /// Opens for reading. Fails on a symbolic link, and does not wait for a pipe's writer.
    pub(crate) fn open_unfollowed(path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
    }

    /// The folder as a file, to lock or to flush.
    pub(crate) fn open_folder(folder: &Path) -> io::Result<File> {
        Ok(Anchor::open(folder)?.0.into())
    }

    /// Gives `file` the owner of the one that it replaces, where that is allowed.
    pub(crate) fn keep_owner(file: &File, old: &Metadata) {
        let _ = fchown(file, Some(old.uid()), Some(old.gid()));
    }

    /// Names such as `/dev/stdout`, which are links but must be written through.
    pub(crate) fn is_stream_name(path: &Path) -> bool {
        path.parent() == Some(Path::new("/dev")) || path.starts_with("/dev/fd")
    }
}

#[cfg(not(unix))]
mod portable {
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::path::{Path, PathBuf};
    use std::time::{SystemTime, UNIX_EPOCH};

    use crate::disk::Status;

    pub(crate) struct Anchor(PathBuf);

    impl Anchor {
        pub fn open(folder: &Path) -> io::Result<Self> {
            fs::metadata(folder).map(|_| Self(folder.to_owned()))
        }

        pub fn below(&self, folder: &str) -> io::Result<Self> {
            Self::open(&self.0.join(folder))
        }

        pub fn status(&self, path: &str) -> io::Result<Status> {
            status(&self.0.join(path))
        }

        pub fn target_status(&self, path: &str) -> io::Result<Status> {
            Ok(status_of(&fs::metadata(self.0.join(path))?))
        }
    }

    pub(crate) fn status(path: &Path) -> io::Result<Status> {
        Ok(status_of(&fs::symlink_metadata(path)?))
    }

    fn status_of(metadata: &Metadata) -> Status {
        let nanoseconds = |time: io::Result<SystemTime>| {
            let elapsed = time.ok().and_then(|t| t.duration_since(UNIX_EPOCH).ok());
            elapsed.map_or(0, |elapsed| elapsed.as_nanos() as u64)
        };
        Status {
            kind: metadata.file_type().into(),
            size: metadata.len(),
            // The time of creation stands in for an inode: it too tells a file from its copy.
            inode: nanoseconds(metadata.created()),
            hard_linked: false,
            modified_ns: nanoseconds(metadata.modified()),
            changed_ns: nanoseconds(metadata.modified()),
        }
    }

    pub(crate) fn open_unfollowed(path: &Path) -> io::Result<File> {
        if fs::symlink_metadata(path)?.is_symlink() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        File::open(path)
    }

    pub(crate) fn open_folder(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn keep_owner(_: &File, _: &Metadata) {}

    pub(crate) fn is_stream_name(_: &Path) -> bool {
        false
    }
}
