//! Careful access to files: confined to a folder, never blocking, never half written.

mod atomic;
pub(crate) mod crew;
pub(crate) mod platform;
mod root;
mod stamp;

pub(crate) use atomic::Durability;
pub use atomic::{replace_file, replace_private_file};
pub use root::{Entry, Lock, Root};
pub(crate) use root::{list_folder, read_prefix, read_regular};
pub(crate) use stamp::Status;
pub use stamp::{EntryKind, Stamp};
