//! Decides what still holds of an earlier snapshot's resolution, and renumbers it.

use kenning_index_format::write::{FileLinks, Numbering};
use kenning_index_format::{Edge, File, NodeId, Snapshot, Uid, Unresolved};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::load::{Origin, Tree};
use crate::facts::{Facts, changed_keys};
use crate::resolve::changed_layout;

/// An earlier snapshot, seen from the tree as it is now.
pub(super) struct Reuse<'a> {
    previous: &'a Snapshot,
    /// For each old file, its new position if its content is the same.
    kept: Vec<Option<u32>>,
    /// For each old node, its new id, or `GONE`.
    nodes: Vec<u32>,
    /// The keys under which something changed. `None` if every file must be resolved again.
    changed: Option<FxHashSet<u32>>,
}

const GONE: u32 = u32::MAX;

impl<'a> Reuse<'a> {
    pub fn new(previous: &'a Snapshot, tree: &Tree, origins: &[Origin], numbering: &Numbering) -> Self {
        let mut kept = vec![None; previous.files().len()];
        let mut nodes = vec![GONE; previous.node_count()];
        for (position, (origin, file)) in origins.iter().zip(&tree.files).enumerate() {
            let Some(old) = origin.old else { continue };
            let ids = numbering.nodes(position);
            if origin.parsed.is_none() {
                kept[old.index()] = Some(position as u32);
                old.node_ids().zip(ids).for_each(|(old, new)| nodes[old as usize] = new);
            } else {
                let by_uid: FxHashMap<Uid, u32> = file.contents.uids().zip(ids).collect();
                for (id, uid) in old.node_ids().zip(old.contents().uids()) {
                    nodes[id as usize] = by_uid.get(&uid).copied().unwrap_or(GONE);
                }
            }
        }
        Self { previous, kept, nodes, changed: changes(previous, tree, origins) }
    }

    /// The old links and edges of a file whose content is the same, unless it could see a change.
    pub fn links(&self, old: File<'a>) -> Option<(FileLinks<'a>, Vec<Edge>)> {
        let changed = self.changed.as_ref()?;
        if old.depends().any(|key| changed.contains(&key)) {
            return None;
        }
        let mut edges = old.resolved_edges();
        for edge in &mut edges {
            (edge.src, edge.dst) = (self.node(edge.src)?, self.node(edge.dst)?);
        }
        let target = |target: Option<NodeId>| target.map_or(Some(None), |target| self.node(target).map(Some));
        let links = FileLinks {
            import_targets: old.import_targets().map(target).collect::<Option<_>>()?,
            module: old.module().into(),
            flags: old.node_ids().map(|id| self.previous.node(NodeId(id)).flags()).collect(),
            depends: old.depends().collect(),
        };
        Some((links, edges))
    }

    /// The unresolved uses, still in order, in the files whose links were copied.
    pub fn unresolved(&self, copied: impl Iterator<Item = File<'a>>) -> impl Iterator<Item = Unresolved> {
        let mut is_copied = vec![false; self.nodes.len()];
        copied.flat_map(File::node_ids).for_each(|id| is_copied[id as usize] = true);
        let sites = self.previous.all_unresolved().filter(move |site| is_copied[site.within.index()]);
        sites.filter_map(|site| Some(Unresolved { within: self.node(site.within)?, ..site }))
    }

    pub fn mentions(&self) -> impl Iterator<Item = (u32, u32)> {
        self.of_kept_files(self.previous.all_mentions())
    }

    pub fn publishers(&self) -> impl Iterator<Item = (u32, u32)> {
        self.of_kept_files(self.previous.all_publishers())
    }

    fn of_kept_files(&self, entries: impl Iterator<Item = (u32, u32)>) -> impl Iterator<Item = (u32, u32)> {
        entries.filter_map(|(key, file)| Some((key, (*self.kept.get(file as usize)?)?)))
    }

    #[inline]
    fn node(&self, old: NodeId) -> Option<NodeId> {
        self.nodes.get(old.index()).copied().filter(|&new| new != GONE).map(NodeId)
    }
}

/// The keys that the edits touch. `None` if a project file changed, or old facts are damaged.
fn changes(previous: &Snapshot, tree: &Tree, origins: &[Origin]) -> Option<FxHashSet<u32>> {
    if !previous.project_files().eq(tree.project_hashes.iter().copied()) {
        return None;
    }
    let mut removed: Vec<Option<File>> = previous.files().map(Some).collect();
    origins.iter().filter_map(|origin| origin.old).for_each(|old| removed[old.index()] = None);
    let removed = removed.into_iter().flatten().map(|old| (old.path(), Some(old), None));
    let parsed = origins
        .iter()
        .zip(&tree.files)
        .filter_map(|(origin, file)| Some((file.path, origin.old, Some(&origin.parsed.as_ref()?.facts))));
    let edits: Vec<(&str, Option<File>, Option<&Facts>)> = parsed.chain(removed).collect();

    let keys = edits.par_iter().map(|&(path, old, new)| match old {
        Some(old) => Some(changed_keys(path, Some(&Facts::decode(old.facts())?), new)),
        None => Some(changed_keys(path, None, new)),
    });
    let mut keys: Vec<_> = keys.collect::<Option<_>>()?;
    if edits.iter().any(|(_, old, new)| old.is_none() || new.is_none()) {
        let old_paths: Vec<&str> = previous.files().map(File::path).collect();
        let new_paths: Vec<&str> = tree.files.iter().map(|file| file.path).collect();
        keys.push(changed_layout(&old_paths, &new_paths));
    }
    Some(keys.into_iter().flatten().map(|key| key.0).collect())
}
