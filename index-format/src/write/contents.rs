//! One file's symbols and imports, packed as a snapshot holds them.

use std::borrow::Cow;

use rkyv::rend::u16_le;

use crate::rows::{ImportRow, NodeRow, Run};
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
            [symbol.namespace, symbol.scoped, symbol.name, symbol.signature, symbol.doc]
                .map(|part| &part[..part.floor_char_boundary(u16::MAX.into())]);
        let name_apart = !scoped.ends_with(name);
        for part in [namespace, scoped, if name_apart { name } else { "" }, signature, doc] {
            text.extend_from_slice(part.as_bytes());
        }
        let len = |part: &str| u16_le::from(part.len() as u16);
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
            namespace_len: len(namespace),
            scoped_len: len(scoped),
            name_len: len(name),
            signature_len: len(signature),
            doc_len: len(doc),
            name_apart: name_apart.into(),
            kind: symbol.kind as u8,
        });
    }

    /// Adds an import. What it does not have is empty.
    pub fn push_import(&mut self, module: &str, name: &str, alias: &str, line: u32) {
        let text = self.text.to_mut();
        let same_module = self.imports.last().map(|last| last.module).filter(|last| last.of(text) == module.as_bytes());
        self.imports.to_mut().push(ImportRow {
            module: same_module.unwrap_or_else(|| Run::of_text(text, module)),
            name: Run::of_text(text, name),
            alias: Run::of_text(text, alias),
            line: line.into(),
        });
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
