//! Works out the counts and rankings, so that no query has to walk the graph for them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::FileEntry;
use crate::rows::{Csr, LanguageRow, NONE, NodeTables, Pair, Run, TraitRow};
use crate::{NodeFlags, NodeKind};

/// The length of each ranking.
const TOP: usize = 100;

/// Fills in the summary, the rankings and each node's popularity.
pub(super) fn summarize(tables: &mut NodeTables, files: &[FileEntry], incoming: &Csr) {
    count_nodes(tables, files);
    count_languages(tables, files);
    count_dependents(tables, incoming);
}

impl TraitRow {
    fn has(&self, flag: NodeFlags) -> bool {
        self.flags.to_native() & flag.bits() != 0
    }
}

fn count_nodes(tables: &mut NodeTables, files: &[FileEntry]) {
    let mut entry_points = Vec::new();
    for (traits, id) in tables.traits.iter().zip(0u32..) {
        if let Some(count) = tables.summary.nodes.get_mut(usize::from(traits.kind)) {
            *count += 1;
        }
        if traits.kind == NodeKind::File as u8 && traits.has(NodeFlags::PARSE_ERRORS) {
            tables.summary.parse_errors += 1;
        }
        if traits.has(NodeFlags::ENTRY) && !traits.has(NodeFlags::TEST) {
            entry_points.push((files[traits.file.to_native() as usize].path.matches('/').count(), id));
        }
    }
    tables.summary.entry_points = (entry_points.len() as u64).into();
    entry_points.sort_unstable();
    tables.entry_points = entry_points.into_iter().take(TOP).map(|(_, id)| id.into()).collect();
}

fn count_languages(tables: &mut NodeTables, files: &[FileEntry]) {
    let mut languages = BTreeMap::<&str, LanguageRow>::new();
    for (file, row) in files.iter().zip(&mut tables.files) {
        let new = || LanguageRow { name: Run::of_text(&mut tables.strings, file.lang), ..LanguageRow::default() };
        let language = languages.entry(file.lang).or_insert_with(new);
        language.files += 1;
        language.symbols += file.contents.node_count() as u32 - 1;
        language.lines += u64::from(file.contents.lines());
        row.lang = language.name;
    }
    tables.languages = languages.into_values().collect();
    tables.languages.sort_by_key(|language| Reverse(language.files));
}

fn count_dependents(tables: &mut NodeTables, incoming: &Csr) {
    let mut of_symbols = Vec::new();
    let mut of_files = vec![0u32; tables.files.len()];
    // The file that each file was last seen to depend on. Destinations come in order of file.
    let mut last_seen = vec![NONE; tables.files.len()];
    for dst in 0..tables.traits.len() as u32 {
        let traits = tables.traits[dst as usize];
        let (mut dependents, mut last) = (0, dst);
        for edge in incoming.edges_to(dst) {
            tables.summary.edges[edge.kind as usize] += 1;
            tables.summary.confidences[edge.confidence as usize] += 1;
            if !edge.is_dependency() || edge.src.0 == last || edge.src.0 == dst {
                continue;
            }
            (dependents, last) = (dependents + 1, edge.src.0);
            let [user, used] = [tables.traits[edge.src.index()].file, traits.file].map(|file| file.to_native());
            if user != used && std::mem::replace(&mut last_seen[user as usize], used) != used {
                of_files[used as usize] += 1;
            }
        }
        tables.traits[dst as usize].popularity = popularity(dependents);
        if traits.kind != NodeKind::File as u8 && dependents > 0 {
            of_symbols.push(Pair::new(dst, dependents));
        }
    }
    let of_files =
        tables.files.iter().zip(of_files).map(|(file, dependents)| Pair::new(file.nodes.start.to_native(), dependents));
    tables.top_files = top(of_files.collect(), &tables.traits);
    tables.top_symbols = top(of_symbols, &tables.traits);
}

/// A logarithm in integers, since that of floats differs between platforms.
fn popularity(dependents: u32) -> u8 {
    let value = u64::from(dependents) + 1;
    let whole = value.ilog2();
    let sixteenths = (value << 4 >> whole) as u32 & 15;
    u8::try_from(whole * 16 + sixteenths).unwrap_or(u8::MAX)
}

fn top(mut counted: Vec<Pair>, traits: &[TraitRow]) -> Vec<Pair> {
    let rank = |pair: &Pair| (Reverse(pair.value), pair.key);
    counted.retain(|pair| pair.value > 0 && !traits[pair.key.to_native() as usize].has(NodeFlags::TEST));
    if counted.len() > TOP {
        counted.select_nth_unstable_by_key(TOP, rank);
        counted.truncate(TOP);
    }
    counted.sort_unstable_by_key(rank);
    counted
}
