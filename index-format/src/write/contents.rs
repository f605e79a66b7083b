//! One file's symbols and imports, packed as a snapshot holds them.

use std::borrow::Cow;

use rkyv::rend::u16_le;

use crate::rows::{ImportRow, NAME_APART, NodeRow, Run};
use crate::{NodeFlags, NodeKind, Uid};

/// A definition in a file.
#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    pub uid: Uid,
    pub kind: NodeKind,
    pub flags: NodeFlags,
    /// The position, among the file's symbols, of an earlier one that encloses it.
    pub parent: Option<u32>,
    pub name: &'a str,
    pub scoped: &'a str,
    pub namespace: &'a str,
    pub signature: &'a str,
    pub doc: &'a str,
    pub line: u32,
    pub start_line: u32,
    pub end_line: u32,
    pub body_hash: u64,
}

/// What a file gives the graph by itself: its own node, its symbols and its imports.
/// Nothing in it depends on other files, so the next snapshot can borrow it as it is.
pub struct Contents<'a> {
    pub(crate) rows: Cow<'a, [NodeRow]>,
    pub(crate) flags: Cow<'a, [u16_le]>,
    pub(crate) imports: Cow<'a, [ImportRow]>,
    pub(crate) text: Cow<'a, [u8]>,
}

fn capped(text: &str) -> &str {
    &text[..text.floor_char_boundary(u16::MAX.into())]
}

fn len(capped: &str) -> u16 {
    capped.len() as u16
}

impl Contents<'_> {
    /// A file with nothing in it yet.
    pub fn new(path: &str, lines: u32, doc: &str, flags: NodeFlags) -> Self {
        let mut contents =
            Self { rows: Cow::default(), flags: Cow::default(), imports: Cow::default(), text: Cow::default() };
        contents.push_symbol(Symbol {
            uid: Uid::of_path(path),
            kind: NodeKind::File,
            flags,
            parent: None,
            name: "",
            scoped: "",
            namespace: "",
            signature: "",
            doc,
            line: 1,
            start_line: 1,
            end_line: lines,
            body_hash: 0,
        });
        contents
    }

    /// Adds the next symbol in source order. Each of its strings is cut at 64 KiB.
    pub fn push_symbol(&mut self, symbol: Symbol) {
        let text = self.text.to_mut();
        let start = text.len() as u32;
        let [namespace, scoped, name, signature, doc] =
            [symbol.namespace, symbol.scoped, symbol.name, symbol.signature, symbol.doc].map(capped);
        let name_apart = !scoped.ends_with(name);
        let cut = signature.split_once(name).filter(|(before, _)| before.len() + 1 < NAME_APART.into());
        let (before, after) = cut.unwrap_or((signature, ""));
        for part in [namespace, scoped, if name_apart { name } else { "" }, before, after, doc] {
            text.extend_from_slice(part.as_bytes());
        }
        let earlier = self.rows.len() as u32;
        let parent = symbol.parent.map(|parent| parent.saturating_add(1)).filter(|&parent| parent < earlier);
        self.flags.to_mut().push(symbol.flags.bits().into());
        self.rows.to_mut().push(NodeRow {
            uid: symbol.uid.0.into(),
            body_hash: symbol.body_hash.into(),
            text: start.into(),
            parent: parent.unwrap_or(0).into(),
            line: symbol.line.into(),
            start_line: symbol.start_line.into(),
            end_line: symbol.end_line.into(),
            namespace_len: len(namespace).into(),
            scoped_len: len(scoped).into(),
            name_len: len(name).into(),
            signature_len: (len(before) + len(after)).into(),
            doc_len: len(doc).into(),
            name_at: cut.map_or(0, |(before, _)| before.len() as u8 + 1) | if name_apart { NAME_APART } else { 0 },
            kind: symbol.kind as u8,
        });
    }

    /// Adds an import. What it does not have is empty.
    pub fn push_import(&mut self, module: &str, name: &str, alias: &str, line: u32) {
        let text = self.text.to_mut();
        let [module, name, alias] = [module, name, alias].map(capped);
        let same_module = self.imports.last().filter(|last| last.parts(text)[0] == module).map(|last| last.module);
        let row = ImportRow {
            module: same_module.unwrap_or_else(|| Run::of_text(text, module).start),
            name: Run::append(text, name.bytes().chain(alias.bytes())).start,
            line: line.into(),
            module_len: len(module).into(),
            name_len: len(name).into(),
            alias_len: len(alias).into(),
            unused: 0.into(),
        };
        self.imports.to_mut().push(row);
    }

    /// Gives back spare capacity, which adds up when every file's contents are held at once.
    pub fn shrink_to_fit(&mut self) {
        self.rows.to_mut().shrink_to_fit();
        self.imports.to_mut().shrink_to_fit();
        self.text.to_mut().shrink_to_fit();
    }

    /// The file's own node and its symbols.
    pub fn node_count(&self) -> usize {
        self.rows.len()
    }

    /// The uid of each node.
    pub fn uids(&self) -> impl Iterator<Item = Uid> {
        self.rows.iter().map(|row| Uid(row.uid.to_native()))
    }

    /// The flags of each node, before resolution adds to them.
    pub fn flags(&self) -> impl Iterator<Item = NodeFlags> {
        self.flags.iter().map(|flags| NodeFlags::from_bits_retain(flags.to_native()))
    }

    pub(crate) fn lines(&self) -> u32 {
        self.rows.first().map_or(0, |file| file.end_line.to_native())
    }
}
