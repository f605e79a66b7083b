//! The least that any indexer built on tree-sitter must do: read each file and parse it.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;

use kenning_engine::extract::decode;
use kenning_engine::lang::Lang;
use kenning_index_format::Snapshot;
use rayon::prelude::*;
use tree_sitter::Parser;

use crate::Result;

/// Parses the files that `snapshot` lists, from the working folder, on every core.
pub fn parse_all(snapshot: &Path) -> Result<()> {
    let snapshot = Snapshot::open(snapshot)?;
    let mut files: Vec<_> = snapshot.files().collect();
    files.sort_by_key(|file| Reverse(file.lines()));
    files.iter().par_bridge().try_for_each_init(Parser::new, |parser, file| {
        let lang = Lang::from_name(file.lang()).ok_or("this program is older than the kenning that it times")?;
        parser.set_language(lang.language().grammar.language())?;
        parser.parse(&*decode(&fs::read(file.path())?), None);
        Ok(())
    })
}
