//! Builds, in memory, as much of the graph at an earlier revision as a question needs.

use kenning_index_format::Snapshot;

use super::edits::Edit;
use crate::build::{Input, Options, build_in_memory};
use crate::extract::MAX_FILE_BYTES;
use crate::lang::Lang;
use crate::project::Root;
use crate::{Error, Result};

/// The edited files alone, which is enough to compare their symbols.
pub fn edited_files(root: &Root, edits: &[Edit]) -> Result<Snapshot> {
    build(root, edits, Vec::new(), None)
}

/// The whole graph, which alone can say what used a symbol that is gone.
pub fn whole_graph(root: &Root, edits: &[Edit], now: &Snapshot) -> Result<Snapshot> {
    let is_untouched = |path: &str| edit_of(edits, path).is_none();
    let input = |path: &str, lang, hash| Input { path: path.to_owned(), lang, hash, size: 0 };
    let sources = now.files().filter(|file| is_untouched(file.path()));
    let project_files = now.project_files().filter(|file| is_untouched(file.path) && now.file(file.path).is_none());
    let others = (sources.map(|file| input(file.path(), Lang::from_name(file.lang()), Some(file.hash()))))
        .chain(project_files.map(|file| input(file.path, None, None)));
    build(root, edits, others.collect(), Some(now))
}

pub fn edit_of<'e, 'a>(edits: &'e [Edit<'a>], path: &str) -> Option<&'e Edit<'a>> {
    edits.get(edits.binary_search_by(|edit| edit.path.as_str().cmp(path)).ok()?)
}

fn build(root: &Root, edits: &[Edit], mut inputs: Vec<Input>, previous: Option<&Snapshot>) -> Result<Snapshot> {
    inputs.extend(edits.iter().filter_map(|edit| {
        Some(Input {
            path: edit.path.clone(),
            lang: Some(edit.lang),
            hash: None,
            size: edit.old.as_ref()?.len() as u64,
        })
    }));
    let read = |path: &str| match edit_of(edits, path).and_then(|edit| edit.old.clone()) {
        Some(old) => Ok(old),
        None => root.read(path, MAX_FILE_BYTES).map_err(|cause| cause.to_string()),
    };
    match build_in_memory(&inputs, &read, &Options { previous, ..Options::default() }) {
        Ok((snapshot, _)) => Ok(snapshot),
        Err(cause) => Err(Error::new(format!("cannot index the earlier revision: {cause}"), "name a nearer one")),
    }
}
