//! Telling that a file has changed without reading it.

use std::fs::FileType;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// File times advance with the kernel's tick, which is at most 16 ms.
const TICK: Duration = Duration::from_millis(20);
/// FAT counts in steps of two seconds; HFS+ and ext3 in steps of one.
const COARSE_TICK: Duration = Duration::from_millis(2020);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Symlink,
    /// A pipe, a socket or a device.
    Other,
}

impl From<FileType> for EntryKind {
    fn from(kind: FileType) -> Self {
        if kind.is_file() {
            Self::File
        } else if kind.is_dir() {
            Self::Folder
        } else if kind.is_symlink() {
            Self::Symlink
        } else {
            Self::Other
        }
    }
}

/// What one `stat` says.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Status {
    pub kind: EntryKind,
    pub size: u64,
    pub inode: u64,
    /// The file has another name, through which it can change.
    pub hard_linked: bool,
    pub modified_ns: u64,
    /// The time of the last change of any kind. Unlike `modified_ns`, no program can set it.
    pub changed_ns: u64,
}

impl Status {
    pub fn stamp(&self) -> Stamp {
        let fields = [self.size, self.inode, self.modified_ns, self.changed_ns];
        Stamp { digest: xxh3_64(fields.map(u64::to_le_bytes).as_flattened()), changed_ns: self.changed_ns }
    }
}

/// A file's size, times and inode. A file whose settled stamp is unchanged is itself unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub(crate) digest: u64,
    pub(crate) changed_ns: u64,
}

impl Stamp {
    /// Whether every change after `seen_at` will give another stamp. A second edit within one
    /// tick of the clock leaves the times as they were.
    pub fn is_settled(&self, seen_at: SystemTime) -> bool {
        let changed = Duration::from_nanos(self.changed_ns);
        let tick = match changed.subsec_nanos() {
            0 => COARSE_TICK,
            _ => TICK,
        };
        UNIX_EPOCH + changed + tick < seen_at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settled(changed_ms: u64, seen_ms: u64) -> bool {
        let stamp = Stamp { digest: 0, changed_ns: changed_ms * 1_000_000 };
        stamp.is_settled(UNIX_EPOCH + Duration::from_millis(seen_ms))
    }

    #[test]
    fn a_stamp_settles_one_tick_after_the_change() {
        assert!(!settled(5_100, 5_110));
        assert!(settled(5_100, 5_130));
        assert!(!settled(9_100, 5_130), "a time in the future");
    }

    #[test]
    fn whole_seconds_mean_a_coarse_clock() {
        assert!(!settled(4_000, 5_900));
        assert!(settled(4_000, 6_100));
    }
}
