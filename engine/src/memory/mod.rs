//! Memories: notes in `.kenning-memories/` that stay attached to the code they are about.
//!
//! The Markdown files are the only truth. Queries never write them, and everything else that is
//! stored about them is a cache.

mod amend;
mod anchor;
mod catalogue;
mod file;
mod library;
mod link;
mod mention;
mod recall;
mod relink;
mod remember;
mod remind;

pub use amend::{Amended, Amendment, writable};
pub use anchor::{CodeRef, State};
pub use catalogue::Unreadable;
pub use file::{Category, Memory, Verdict};
pub(crate) use library::Library;
pub use link::AmbiguousName;
pub(crate) use mention::mentions;
pub use recall::{Recall, RecallAnswer, Recalled};
pub use relink::{Relink, RelinkAnswer};
pub use remember::{Remember, RememberAnswer};
pub use remind::Reminder;
pub(crate) use remind::{reminders, reminders_with_removed};

/// The path of a memory's file within its project.
fn path_of(file_name: &str) -> String {
    format!("{}/{file_name}", crate::project::MEMORIES_FOLDER)
}

/// The id of the memory in a file, if the file's name is that of a memory.
fn id_of(file_name: &str) -> Option<&str> {
    let (id, extension) = file_name.rsplit_once('.')?;
    (extension.eq_ignore_ascii_case("md") && !file_name.starts_with('.')).then_some(id)
}
