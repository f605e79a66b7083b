//! The one error type: what happened, what to do next, and the exit status.

use std::io;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Shown as one line: `no index in /srv/app; run "kenning index" there`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what}; {next_step}")]
pub struct Error {
    what: String,
    next_step: String,
    status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Status {
    NoAnswer = 1,
    Failed = 2,
}

impl Error {
    /// The request could not be carried out.
    pub fn new(what: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { what: what.into(), next_step: next_step.into(), status: Status::Failed }
    }

    /// The request was fine, but the graph holds no answer to it.
    pub fn no_answer(what: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { status: Status::NoAnswer, ..Self::new(what, next_step) }
    }

    /// `action` completes "cannot ...", as in "read" or "write".
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        use io::ErrorKind::*;
        let next_step = match cause.kind() {
            NotFound | NotADirectory | IsADirectory | InvalidInput => "check the path",
            PermissionDenied => "check its permissions",
            ReadOnlyFilesystem => "use a place that can be written to",
            StorageFull | QuotaExceeded => "free some disk space and try again",
            _ => "fix that and try again",
        };
        Self::new(format!("cannot {action} {}: {cause}", path.display()), next_step)
    }

    pub fn what(&self) -> &str {
        &self.what
    }

    pub fn next_step(&self) -> &str {
        &self.next_step
    }

    pub fn exit_status(&self) -> u8 {
        self.status as u8
    }
}
