//! Which files make up a project, and whether any of that has changed.

mod check;
pub(crate) mod git;
mod inventory;
mod listing;
mod packed;
mod rules;
mod walk;

pub(crate) use git::UserGit;
pub(crate) use inventory::Inventory;
pub(crate) use listing::file_matters;
pub(crate) use packed::PackedInventory;
pub(crate) use walk::walk;
