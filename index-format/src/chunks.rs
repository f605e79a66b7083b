//! The split of the name map and the search index into chunks, so that an edit rebuilds only one.
//!
//! A file's chunk follows from its path. A chunk numbers the nodes of its files from zero, as
//! *entries*, so its bytes hold when files in other chunks change.

use std::borrow::Cow;

use rayon::prelude::*;

use crate::container::{Section, Sections};
use crate::rows::{ChunkRow, NodeTables, Pair, Run};
use crate::write::{FileEntry, Numbering};
use crate::{Error, NodeId, Snapshot, Uid, names, search};

/// Every lookup visits every chunk, so more would slow queries more than they speed up edits.
const MAX_CHUNKS: usize = 16;
const NODES_PER_CHUNK: usize = 4096;

/// The name map and the search index of a list of files. They need nothing from resolution.
pub struct Chunks<'a>(Vec<NewChunk<'a>>);

struct NewChunk<'a> {
    /// Positions in the list of files.
    files: Vec<usize>,
    names: [Cow<'a, [u8]>; 2],
    search: [Cow<'a, [u8]>; 6],
}

impl<'a> Chunks<'a> {
    /// Builds the chunks, but for those whose files all have the same content in `previous`.
    pub fn build(files: &[FileEntry], previous: Option<&'a Snapshot>) -> Result<Self, Error> {
        let nodes: usize = files.iter().map(|file| file.contents.node_count()).sum();
        let count = nodes.div_ceil(NODES_PER_CHUNK).next_power_of_two().min(MAX_CHUNKS);
        let mut shares = vec![Vec::new(); count];
        for (position, file) in files.iter().enumerate() {
            shares[(Uid::of_path(file.path).0 % count as u64) as usize].push(position);
        }
        let chunks = shares.into_par_iter().enumerate().with_max_len(1).map(|(number, share)| {
            let members: Vec<&FileEntry> = share.iter().map(|&position| &files[position]).collect();
            let old = previous.and_then(|previous| previous.chunks().nth(number));
            if let Some(old) = old.filter(|old| old.holds(&members)) {
                let names = old.names().map(Cow::from);
                let search = old.row.search.map(|span| span.of(old.snapshot.section(Section::Search)).into());
                return Ok(NewChunk { files: share, names, search });
            }
            let (names, search) = rayon::join(|| names::build(&members), || search::build(&members));
            Ok(NewChunk { files: share, names: names?.map(Cow::from), search: search?.map(Cow::from) })
        });
        chunks.collect::<Result<_, Error>>().map(Self)
    }

    pub(crate) fn store<'s>(&'s self, numbering: &Numbering, tables: &mut NodeTables, sections: &mut Sections<'s>) {
        for chunk in &self.0 {
            let mut entries = 0;
            let files = chunk.files.iter().map(|&file| {
                let nodes = numbering.nodes(file);
                let first = Pair::new(entries, nodes.start);
                entries += nodes.end - nodes.start;
                first
            });
            let files = Run::append(&mut tables.chunk_files, files);
            tables.chunks.push(ChunkRow {
                names: chunk.names.each_ref().map(|part| sections.push(Section::Names, part).into()),
                search: chunk.search.each_ref().map(|part| sections.push(Section::Search, part).into()),
                files,
                entries: u64::from(entries).into(),
            });
        }
    }
}

/// A chunk of a snapshot.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'a> {
    pub snapshot: &'a Snapshot,
    pub row: &'a ChunkRow,
}

impl Snapshot {
    pub(crate) fn chunks(&self) -> impl Iterator<Item = Chunk<'_>> {
        self.tables().chunks.iter().take(MAX_CHUNKS).map(|row| Chunk { snapshot: self, row })
    }
}

impl<'a> Chunk<'a> {
    pub fn names(self) -> [&'a [u8]; 2] {
        self.row.names.map(|span| span.of(self.snapshot.section(Section::Names)))
    }

    pub fn entry_count(self) -> u32 {
        self.row.entries.to_native().min(self.snapshot.node_count() as u64) as u32
    }

    /// Turns entries into nodes, fastest when they ascend.
    pub fn locator(self) -> impl FnMut(u32) -> Option<NodeId> {
        let files = self.files();
        let (mut current, mut offset) = (0..0, 0u32);
        move |entry| {
            if !current.contains(&entry) {
                let next = files.partition_point(|file| file.key <= entry);
                let file = files.get(next.checked_sub(1)?)?;
                current = file.key.to_native()..files.get(next).map_or(self.entry_count(), |next| next.key.to_native());
                offset = file.value.to_native().wrapping_sub(current.start);
            }
            self.snapshot.checked(entry.wrapping_add(offset))
        }
    }

    fn files(self) -> &'a [Pair] {
        self.row.files.of(&self.snapshot.tables().chunk_files)
    }

    fn holds(self, members: &[&FileEntry]) -> bool {
        let same = |(old, new): (&Pair, &&FileEntry)| {
            let old = self.snapshot.node(NodeId(old.value.to_native())).file();
            old.is_some_and(|old| old.path() == new.path && old.hash() == new.hash && old.lang() == new.lang)
        };
        self.files().len() == members.len() && self.files().iter().zip(members).all(same)
    }
}
