//! Why a snapshot cannot be read or written.

use std::io;

use crate::FORMAT_VERSION;

/// The cause alone: the caller knows the path and what to do next.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a kenning snapshot")]
    Foreign,
    #[error("the snapshot is truncated: {found} bytes, where at least {expected} are needed")]
    Truncated { found: u64, expected: u64 },
    #[error("the snapshot has format version {found}, newer than this kenning's {FORMAT_VERSION}")]
    Newer { found: u32 },
    #[error("the snapshot is damaged: {0}")]
    Damaged(String),
    #[error("the repository is too large for one snapshot: its {0} would pass 2 GiB")]
    TooLarge(&'static str),
}

impl Error {
    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}
