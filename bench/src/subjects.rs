//! Choosing what to ask about in a repository that the benchmark has never seen.

use std::fmt;
use std::path::Path;

use kenning_index_format::{Confidence, EdgeKind, Node, NodeKind, Snapshot};
use serde::{Deserialize, Serialize};

use crate::Result;

/// The typical subject is a function with about this many calls.
const TYPICAL_CALLS: usize = 20;

#[derive(Serialize, Deserialize)]
pub struct Subjects {
    pub files: usize,
    pub lines: u64,
    pub nodes: usize,
    pub edges: usize,
    /// A function whose name alone picks it out, since that is all that other tools are told.
    pub name: String,
    pub qname: String,
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    /// The qname of something a few calls above the function.
    pub caller: String,
    /// The qname of the most used symbol.
    pub hub: String,
    /// The name that the most symbols have.
    pub common_word: String,
}

impl fmt::Display for Subjects {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { files, lines, nodes, edges, name, hub, common_word, .. } = self;
        writeln!(f, "{files} files, {lines} lines, {nodes} nodes, {edges} edges.")?;
        write!(f, "The symbol is `{name}`, the hub `{hub}` and the common word `{common_word}`.")
    }
}

/// Prints the subjects as JSON.
pub fn print(snapshot: &Path, wanted: Option<&str>) -> Result<()> {
    let graph = &Snapshot::open(snapshot)?;
    let symbols = || graph.nodes().filter(|node| node.kind().is_symbol());
    let is_unique = |node: &Node| graph.named(node.name()).len() == 1;
    let symbol = match wanted {
        Some(name) => symbols().find(|node| node.name() == name).ok_or(format!("no symbol named {name}"))?,
        None => symbols()
            .filter(|node| matches!(node.kind(), NodeKind::Function | NodeKind::Method) && !node.is_test())
            .filter(is_unique)
            .min_by_key(|node| callers(graph, *node).count().abs_diff(TYPICAL_CALLS))
            .ok_or("the repository has no function with a name of its own")?,
    };
    let climb = |node| callers(graph, node).find(|caller| caller.kind().is_symbol()).unwrap_or(node);
    let hub = symbols().max_by_key(|node| node.popularity()).unwrap_or(symbol);
    let mut names: Vec<_> = symbols().map(|node| node.name()).collect();
    names.sort_unstable();
    let commonest = names.chunk_by(|a, b| a == b).max_by_key(|same| same.len());

    let subjects = Subjects {
        files: graph.files().len(),
        lines: graph.summary().lines(),
        nodes: graph.node_count(),
        edges: graph.edge_count(),
        name: symbol.name().to_owned(),
        qname: exact(symbol),
        path: symbol.path().to_owned(),
        start_line: symbol.start_line() as usize,
        end_line: symbol.end_line() as usize,
        caller: exact(climb(climb(symbol))),
        hub: exact(hub),
        common_word: commonest.map_or(symbol.name(), |same| same[0]).to_owned(),
    };
    println!("{}", serde_json::to_string(&subjects)?);
    Ok(())
}

fn callers<'a>(graph: &'a Snapshot, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let calls = graph.incoming(node.id()).filter(|edge| edge.kind == EdgeKind::Calls);
    calls.filter(|edge| edge.confidence != Confidence::Name).map(|edge| graph.node(edge.src))
}

/// A name that cannot be ambiguous: the qname, or the uid of an overload.
fn exact(node: Node) -> String {
    let siblings = node.file().into_iter().flat_map(|file| file.symbols());
    match siblings.filter(|other| other.scoped() == node.scoped()).count() {
        1 => node.qname(),
        _ => node.uid().to_string(),
    }
}
