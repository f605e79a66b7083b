//! What the graph shows of one file: the part of extraction that the resolver never reads.

use kenning_index_format::{NodeFlags, NodeKind};

use super::{Name, SymbolId};
use crate::lang::Lang;

#[derive(Clone, Debug)]
pub struct Outline {
    pub lang: Lang,
    pub lines: u32,
    pub doc: String,
    pub flags: NodeFlags,
    /// A parent comes before its children.
    pub symbols: Vec<OutlineSymbol>,
    pub imports: Vec<OutlineImport>,
    /// Identifier-shaped words in string literals, sorted and distinct.
    pub mentions: Vec<Name>,
    /// A top-level symbol that the source gives no name, and that importers call after its file.
    pub unnamed: Option<SymbolId>,
}

impl Outline {
    /// Names the unnamed symbol after its file, or an `index` file's after its folder, unless that is
    /// no identifier or is taken.
    pub fn name_after(&mut self, path: &str) {
        let Some(unnamed) = self.unnamed else { return };
        let mut stems = path.rsplit('/').map(|part| part.split_once('.').map_or(part, |(stem, _)| stem));
        let name = stems.find(|&stem| stem != "index").unwrap_or_default().replace('-', "_");
        let is_identifier =
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if !is_identifier || self.symbols.iter().any(|symbol| symbol.scoped == name) {
            return;
        }
        let old = std::mem::replace(&mut self.symbols[unnamed.index()].name, name.clone());
        for symbol in &mut self.symbols[unnamed.index()..] {
            if symbol.scoped.split('.').next() == Some(&old) {
                symbol.scoped.replace_range(..old.len(), &name);
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct OutlineSymbol {
    pub name: String,
    /// The scopes and the name, joined by dots: a `qname` without its path.
    pub scoped: String,
    /// The package or namespace that the source declares it in, dotted.
    pub namespace: String,
    pub kind: NodeKind,
    pub flags: NodeFlags,
    pub parent: Option<SymbolId>,
    /// Distinct in the file and unchanged by edits elsewhere; with the path, it makes the `uid`.
    pub key: u64,
    /// The line of the name.
    pub line: u32,
    /// The first line of the definition, decorators included.
    pub start_line: u32,
    pub end_line: u32,
    pub signature: String,
    pub doc: String,
    /// Of the definition's text, less its name, its indentation, blank lines and line endings.
    pub body_hash: u64,
}

/// An import as it was written. An empty string stands for a part that it does not have.
#[derive(Clone, Debug)]
pub struct OutlineImport {
    pub module: String,
    pub name: String,
    pub alias: String,
    pub line: u32,
}
