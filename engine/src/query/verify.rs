//! `verify`: whether a snapshot file is whole, and its indexes agree with its graph.

use std::path::Path;

use kenning_index_format::{self as format, FORMAT_VERSION};
use rayon::prelude::*;
use serde::Serialize;

use crate::facts::Facts;
use crate::project::{open_snapshot, unusable};
use crate::{Result, extract};

/// What a sound snapshot holds.
#[derive(Debug, Serialize)]
pub struct Verified {
    /// Always true: a snapshot that is not sound gives an error.
    pub ok: bool,
    pub format_version: u32,
    pub bytes: usize,
    pub checksum: String,
    pub files: usize,
    pub nodes: usize,
    pub edges: usize,
    pub has_source: bool,
    pub has_memories: bool,
    /// Whether `index --from` can use its facts, rather than parse every file again.
    pub facts_reusable: bool,
}

/// Checks every checksum and index of the snapshot at `path`.
pub fn verify(path: &Path) -> Result<Verified> {
    let refused = |cause| unusable(path, cause);
    let snapshot = open_snapshot(path)?;
    snapshot.verify().map_err(refused)?;
    let facts_reusable = snapshot.extractor_version() == extract::version();
    let files: Vec<_> = snapshot.files().filter(|_| facts_reusable).collect();
    if let Some(file) = files.par_iter().find_first(|file| Facts::decode(file.facts()).is_none()) {
        return Err(refused(format::Error::Damaged(format!("the facts of {:?} cannot be read", file.path()))));
    }
    Ok(Verified {
        ok: true,
        format_version: FORMAT_VERSION,
        bytes: snapshot.bytes().len(),
        checksum: format!("{:016x}", snapshot.checksum()),
        files: snapshot.files().len(),
        nodes: snapshot.node_count(),
        edges: snapshot.edge_count(),
        has_source: snapshot.has_source(),
        has_memories: snapshot.memories().is_some(),
        facts_reusable,
    })
}
