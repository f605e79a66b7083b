//! The map from names to nodes: for each chunk, an fst from a name to a list of entries.

use std::borrow::Cow;
use std::io;

use fst::{IntoStreamer, Map, MapBuilder, Streamer};
use xxhash_rust::xxh3::xxh3_64;

use crate::chunks::Chunk;
use crate::contain::contain;
use crate::pattern::Pattern;
use crate::write::FileEntry;
use crate::{Error, NodeId, Snapshot, multimap};

/// Marks the last entry in the list for one name.
const LAST: u32 = 1 << 31;

/// A node whose name is nearly the one asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NearName {
    pub edits: u8,
    pub node: NodeId,
}

/// The last part of a path.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A path or file name less its extension.
pub(crate) fn without_extension(path: &str) -> &str {
    path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(path, |(stem, _)| stem)
}

/// The last part of a module's name.
pub(crate) fn module_name(module: &str) -> &str {
    module.rsplit_once(['.', '/']).map_or(module, |(_, name)| name)
}

/// The key of a folder's or module's name. Those are known too late to go into the chunks.
pub(crate) fn place_key(name: &str) -> u32 {
    xxh3_64(folded(name).as_bytes()) as u32
}

fn folded(name: &str) -> Cow<'_, str> {
    if name.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii()) {
        name.to_lowercase().into()
    } else {
        name.into()
    }
}

/// The fst and the lists that it points into.
pub(crate) fn build(files: &[&FileEntry]) -> Result<[Vec<u8>; 2], Error> {
    let mut keys = Vec::new();
    let mut first = 0;
    for file in files {
        let name = base_name(file.path);
        keys.extend([name, without_extension(name)].map(|name| (folded(name), first)));
        let symbols = file.contents.rows.iter().zip(first..).skip(1);
        keys.extend(symbols.map(|(row, entry)| (folded(row.name(&file.contents.text)), entry)));
        first += file.contents.node_count() as u32;
    }
    keys.sort_unstable();
    keys.dedup();

    let mut map = MapBuilder::memory();
    let mut lists = Vec::with_capacity(4 * keys.len());
    for same in keys.chunk_by(|a, b| a.0 == b.0).filter(|same| !same[0].0.is_empty()) {
        map.insert(same[0].0.as_bytes(), lists.len() as u64 / 4).map_err(io::Error::other)?;
        for (position, (_, entry)) in same.iter().enumerate() {
            let last = if position + 1 == same.len() { LAST } else { 0 };
            lists.extend((entry | last).to_le_bytes());
        }
    }
    Ok([map.into_inner().map_err(io::Error::other)?, lists])
}

impl Chunk<'_> {
    fn with_map<T>(self, read: impl FnOnce(Map<&[u8]>) -> T) -> Result<T, Error> {
        contain("name map", || Ok(read(Map::new(self.names()[0]).map_err(Error::damaged)?)))
    }

    fn listed(self, start: u64) -> impl Iterator<Item = NodeId> {
        let list = self.names()[1].as_chunks().0.get(start as usize..).unwrap_or_default();
        let len = list.iter().position(|&entry| u32::from_le_bytes(entry) & LAST != 0).map_or(0, |last| last + 1);
        list[..len].iter().map(|&entry| u32::from_le_bytes(entry) & !LAST).filter_map(self.locator())
    }

    /// The nodes whose names fit `pattern`: all those of a name, until there are `limit`.
    fn matching(self, pattern: &Pattern, limit: usize) -> Result<Vec<NearName>, Error> {
        self.with_map(|map| {
            let mut found = Vec::new();
            let mut stream = map.search(pattern).ge(pattern.first_key()).into_stream();
            while found.len() < limit.min(2 * self.entry_count() as usize)
                && let Some((name, list)) = stream.next()
            {
                let edits = pattern.edits(name);
                found.extend(self.listed(list).map(|node| NearName { edits, node }));
            }
            found
        })
    }
}

impl Snapshot {
    /// The nodes with that name in any case, ascending. A file goes by its file name, with and
    /// without the extension, and by the last part of its module.
    pub fn named(&self, name: &str) -> Vec<NodeId> {
        let name = folded(name);
        let mut found = Vec::new();
        for chunk in self.chunks() {
            if let Ok(Some(list)) = chunk.with_map(|map| map.get(name.as_bytes())) {
                found.extend(chunk.listed(list));
            }
        }
        let places = multimap::values(&self.tables().places, place_key(&name)).filter_map(|id| self.checked(id));
        found.extend(places.filter(|&id| {
            let node = self.node(id);
            folded(node.file().map_or(node.name(), |file| module_name(file.module()))) == name
        }));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The symbols and files whose name is within `max_edits` (two at most) of `name`, nearest first.
    pub fn named_like(&self, name: &str, max_edits: u8) -> Vec<NearName> {
        let name = folded(name);
        let near = |chunk: Chunk| chunk.matching(&Pattern::near(&name, max_edits), usize::MAX).unwrap_or_default();
        let mut found: Vec<NearName> = self.chunks().flat_map(near).collect();
        found.sort_unstable_by_key(|near| (near.node, near.edits));
        found.dedup_by_key(|near| near.node);
        found.sort_unstable();
        found
    }

    /// Up to `limit` symbols and files whose name begins with `prefix` in any case, by name.
    pub fn named_with_prefix(&self, prefix: &str, limit: usize) -> Vec<NodeId> {
        let prefix = folded(prefix);
        let prefixed = |chunk: Chunk| chunk.matching(&Pattern::prefix(&prefix), limit).unwrap_or_default();
        let mut found: Vec<NodeId> = self.chunks().flat_map(prefixed).map(|near| near.node).collect();
        found.sort_by_cached_key(|&id| (folded(self.node(id).name()), id));
        found.dedup();
        found.truncate(limit);
        found
    }

    /// Checks that each chunk finds each of its nodes by name.
    pub(crate) fn verify_names(&self) -> Result<(), Error> {
        let mut listed = vec![false; self.node_count() - self.folders().len()];
        for chunk in self.chunks() {
            chunk.with_map(|map| {
                let mut seen = rustc_hash::FxHashSet::default();
                for id in (0..chunk.entry_count()).filter_map(chunk.locator()) {
                    let name = folded(self.node(id).name());
                    let list = map.get(name.as_bytes()).filter(|&list| seen.insert(list));
                    let ids = list.into_iter().flat_map(|list| chunk.listed(list));
                    let found = ids.filter(|&id| folded(self.node(id).name()) == name);
                    for id in found.chain(name.is_empty().then_some(id)) {
                        listed.get_mut(id.index()).into_iter().for_each(|listed| *listed = true);
                    }
                }
            })?;
        }
        match listed.iter().position(|listed| !listed) {
            Some(node) => Err(Error::damaged(format!("the name map does not find node {node}"))),
            None => Ok(()),
        }
    }
}
