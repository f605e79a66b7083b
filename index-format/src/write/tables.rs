//! Fills the tables of nodes, files, folders and uses.

use rkyv::rend::u32_le;

use super::folders::Folders;
use super::{Draft, FileEntry, FileLinks, Multimap, Numbering};
use crate::container::{Section, Sections};
use crate::names::{base_name, module_name, place_key};
use crate::rows::{
    FileRow, FolderRow, GuestRow, NONE, NodeRow, NodeTables, OtherFileRow, Pair, Run, TraitRow, UnresolvedNameRow,
    UnresolvedRow, UseTables,
};
use crate::{ContentHash, NodeId, NodeKind, Uid, Unresolved};

impl<'a> Draft<'a> {
    /// Everything but the edges and what is counted from them.
    pub(super) fn into_tables(
        self,
        numbering: &Numbering,
        folders: &Folders,
        sections: &mut Sections<'a>,
    ) -> (NodeTables, UseTables) {
        let mut uses = UseTables {
            mentions: self.mentions.0,
            publishers: self.publishers.0,
            depends: Vec::with_capacity(self.links.iter().map(|links| links.depends.len()).sum()),
            ..UseTables::default()
        };
        uses.add_unresolved(self.unresolved);
        let mut tables = NodeTables::with_capacity(numbering.len() as usize + folders.0.len());
        for (file, links) in self.files.iter().zip(self.links) {
            let row = FileRow {
                text: sections.push(Section::Text, &file.contents.text).into(),
                facts: sections.push(Section::Facts, &file.facts).into(),
                source: sections.push(Section::Sources, &file.source).into(),
                depends: Run::append(&mut uses.depends, links.depends.iter().map(u32_le::from)),
                folder: folders.holding(file.path).unwrap_or(NONE).into(),
                ..tables.add_file(file, &links)
            };
            tables.files.push(row);
        }
        tables.add_folders(folders, numbering);
        tables.skipped = self.skipped.iter().map(|file| tables.other_file(file.path, file.hash, file.reason)).collect();
        tables.project_files =
            self.project_files.iter().map(|file| tables.other_file(file.path, Some(file.hash), "")).collect();
        tables.index_nodes();
        self.chunks.store(numbering, &mut tables, sections);
        sections.push(Section::Memories, self.memories.unwrap_or_default());
        tables.summary.extractor_version = self.extractor_version.into();
        tables.summary.has_source = u32::from(self.has_source).into();
        tables.summary.has_memories = u32::from(self.memories.is_some()).into();
        (tables, uses)
    }
}

impl UseTables {
    fn add_unresolved(&mut self, mut sites: Vec<Unresolved>) {
        // The stable sort merges runs, and after an edit nearly all the uses are one run.
        sites.sort();
        sites.dedup();
        self.unresolved.reserve_exact(sites.len());
        for same in sites.chunk_by(|a, b| a.name == b.name) {
            let rows = same.iter().map(|site| UnresolvedRow {
                within: site.within.0.into(),
                site: (site.line << 1 | u32::from(site.is_call)).into(),
            });
            self.unresolved_names
                .push(UnresolvedNameRow { name: same[0].name.into(), sites: Run::append(&mut self.unresolved, rows) });
        }
    }
}

impl NodeTables {
    fn with_capacity(nodes: usize) -> Self {
        Self {
            nodes: Vec::with_capacity(nodes),
            own_flags: Vec::with_capacity(nodes),
            traits: Vec::with_capacity(nodes),
            ..Self::default()
        }
    }

    /// Adds a file's nodes and imports, and gives the part of its row that finds them.
    fn add_file(&mut self, file: &FileEntry, links: &FileLinks) -> FileRow {
        let contents = &file.contents;
        let index = u32_le::from(self.files.len() as u32);
        let traits = contents.rows.iter().zip(contents.flags()).enumerate().map(|(position, (row, own))| {
            let flags = own | links.flags.get(position).copied().unwrap_or_default();
            TraitRow { file: index, flags: flags.bits().into(), kind: row.kind, popularity: 0 }
        });
        self.traits.extend(traits);
        self.own_flags.extend_from_slice(&contents.flags);
        let target = |import| links.import_targets.get(import).copied().flatten().map_or(NONE, |node: NodeId| node.0);
        self.import_targets.extend((0..contents.imports.len()).map(target).map(u32_le::from));
        if !links.module.is_empty() {
            self.places.push(Pair::new(place_key(module_name(&links.module)), self.nodes.len() as u32));
        }
        FileRow {
            hash: file.hash.0.into(),
            path: Run::of_text(&mut self.strings, file.path),
            module: Run::of_text(&mut self.strings, &links.module),
            nodes: Run::append(&mut self.nodes, contents.rows.iter().copied()),
            imports: Run::append(&mut self.imports, contents.imports.iter().copied()),
            lines: contents.lines().into(),
            ..FileRow::default()
        }
    }

    fn add_folders(&mut self, folders: &Folders, numbering: &Numbering) {
        let kind = NodeKind::Folder as u8;
        for folder in &folders.0 {
            let files = folder.files.clone();
            let nodes = numbering.nodes(files.end - 1).end - numbering.nodes(files.start).start;
            self.places.push(Pair::new(place_key(base_name(folder.path)), self.nodes.len() as u32));
            self.nodes.push(NodeRow { uid: Uid::of_path(folder.path).0.into(), kind, ..NodeRow::default() });
            self.own_flags.push(0.into());
            self.traits.push(TraitRow { file: NONE.into(), kind, ..TraitRow::default() });
            self.folders.push(FolderRow {
                lines: self.files[files.clone()]
                    .iter()
                    .map(|file| u64::from(file.lines.to_native()))
                    .sum::<u64>()
                    .into(),
                path: Run::of_text(&mut self.strings, folder.path),
                symbols: (nodes - files.len() as u32).into(),
                files: files.into(),
                parent: folders.holding(folder.path).unwrap_or(NONE).into(),
            });
        }
    }

    fn other_file(&mut self, path: &str, hash: Option<ContentHash>, reason: &str) -> OtherFileRow {
        OtherFileRow {
            hash: hash.map_or(0, |hash| hash.0).into(),
            path: Run::of_text(&mut self.strings, path),
            reason: Run::of_text(&mut self.strings, reason),
        }
    }

    fn index_nodes(&mut self) {
        let uids = self.nodes.iter().zip(0..).map(|(row, id)| (Uid(row.uid.to_native()).key(), id));
        self.uids = Multimap::from_iter(uids).0;
        self.places.sort_unstable();
    }
}

/// Records which file each guest edge is written in.
pub(super) fn add_guests(guests: Vec<Vec<GuestRow>>, tables: &mut NodeTables, uses: &mut UseTables) {
    let hosts = guests.iter().zip(0..).flat_map(|(rows, file)| rows.iter().map(move |row| (row.src.to_native(), file)));
    uses.hosts = Multimap::from_iter(hosts).0;
    for (file, rows) in tables.files.iter_mut().zip(guests) {
        file.guests = Run::append(&mut uses.guests, rows);
    }
}
