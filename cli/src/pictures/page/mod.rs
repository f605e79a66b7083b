//! `view`: the whole graph and a viewer for it, as one HTML file that needs nothing else.

use std::collections::HashMap;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use kenning_engine::project::{View, replace_file};
use kenning_engine::query::DEFAULT_MIN_CONFIDENCE;
use kenning_engine::query::budget::abridged;
use kenning_engine::query::clusters::Clusters;
use kenning_engine::query::impact::unresolved_uses;
use kenning_engine::{Error, Result};
use kenning_index_format::{Confidence, EdgeKind, Node, NodeFlags, NodeKind, Snapshot};
use serde::Serialize;

use crate::render::Render;
use crate::screen::{DIM, PLACE, PLAIN, Screen, span};
use crate::session::{Session, print};

/// Past this, the page would be over a hundred megabytes, and too slow to be of use.
const MAX_NODES: usize = 750_000;
const MAX_DOC_BYTES: usize = 400;
/// As many as the map has colours.
const MAX_GROUPS: usize = 10;

/// In an order in which each comes after those that it uses as it loads.
const SCRIPTS: [&str; 8] = [
    include_str!("dom.js"),
    include_str!("graph.js"),
    include_str!("route.js"),
    include_str!("map.js"),
    include_str!("flow.js"),
    include_str!("panel.js"),
    include_str!("search.js"),
    include_str!("main.js"),
];

/// The graph by columns, which are smaller than rows and quicker to parse. `graph.js` reads it.
#[derive(Default, Serialize)]
struct Columns<'a> {
    project: String,
    skipped: usize,
    node_kinds: Vec<&'static str>,
    edge_kinds: Vec<&'static str>,
    groups: Vec<Group>,
    // One for each node.
    kind: Vec<u8>,
    /// What a node adds to its parent's path or scope.
    name: Vec<&'a str>,
    parent: Vec<i64>,
    line: Vec<u32>,
    end_line: Vec<u32>,
    lang: Vec<&'a str>,
    signature: Vec<String>,
    doc: Vec<String>,
    is_test: Vec<u8>,
    is_entry: Vec<u8>,
    is_constructor: Vec<u8>,
    /// The unresolved uses of the name.
    possible: Vec<usize>,
    degree: Vec<usize>,
    // One for each pair of nodes and kind of edge, in the order of their sources.
    target: Vec<u32>,
    edge_kind: Vec<u8>,
    site: Vec<u32>,
    is_doubtful: Vec<u8>,
}

/// Files that work together, the best connected first.
#[derive(Serialize)]
struct Group {
    name: String,
    files: Vec<u32>,
}

fn groups(snapshot: &Snapshot) -> Vec<Group> {
    let id = |path: &String| Some(snapshot.file(path)?.node().id().0);
    let clusters = Clusters { limit: MAX_GROUPS }.of(snapshot).clusters.into_iter();
    clusters.map(|it| Group { files: it.files.iter().filter_map(id).collect(), name: it.name }).collect()
}

impl<'a> Columns<'a> {
    fn of(view: &'a View) -> Self {
        let snapshot = view.snapshot();
        let mut columns = Self {
            project: view.name(),
            skipped: snapshot.skipped().len(),
            node_kinds: NodeKind::ALL.map(NodeKind::name).to_vec(),
            edge_kinds: EdgeKind::ALL.map(EdgeKind::name).to_vec(),
            groups: groups(snapshot),
            ..Self::default()
        };
        let mut possible = HashMap::new();
        for node in snapshot.nodes() {
            let namesakes = possible.entry((node.name(), node.lang(), node.kind().is_symbol()));
            columns.possible.push(*namesakes.or_insert_with(|| unresolved_uses(snapshot, node).len()));
            columns.add_node(node);
            columns.add_edges(snapshot, node);
        }
        columns
    }

    fn add_node(&mut self, node: Node<'a>) {
        let parent = node.parent();
        let within = parent.and_then(|parent| node.scoped().strip_prefix(parent.scoped())?.strip_prefix('.'));
        self.kind.push(node.kind() as u8);
        self.name.push(if node.kind().is_symbol() { within.unwrap_or(node.scoped()) } else { node.name() });
        self.parent.push(parent.map_or(-1, |parent| parent.id().0.into()));
        self.line.push(node.line());
        self.end_line.push(node.end_line());
        self.lang.push(if node.kind() == NodeKind::File { node.lang() } else { "" });
        self.signature.push(node.signature());
        self.doc.push(abridged(node.doc(), MAX_DOC_BYTES));
        self.is_test.push(node.is_test().into());
        self.is_constructor.push(node.flags().contains(NodeFlags::CONSTRUCTOR).into());
        self.is_entry.push(node.flags().contains(NodeFlags::ENTRY).into());
    }

    fn add_edges(&mut self, snapshot: &Snapshot, node: Node) {
        let mut edges: Vec<_> = (snapshot.outgoing(node.id()))
            .filter(|edge| !edge.kind.is_structural() && edge.confidence.value() >= DEFAULT_MIN_CONFIDENCE)
            .collect();
        edges.sort_by_key(|edge| (edge.dst, edge.kind, edge.confidence < Confidence::Inferred, edge.line));
        edges.dedup_by_key(|edge| (edge.dst, edge.kind));
        self.degree.push(edges.len());
        for edge in edges {
            self.target.push(edge.dst.0);
            self.edge_kind.push(edge.kind as u8);
            self.site.push(edge.line);
            self.is_doubtful.push((edge.confidence < Confidence::Inferred).into());
        }
    }
}

fn page(view: &View) -> Result<String> {
    let nodes = view.snapshot().node_count();
    if nodes > MAX_NODES {
        let what = format!("the graph has {nodes} nodes, and a page can hold {MAX_NODES}");
        return Err(Error::new(what, "run \"kenning index FOLDER\" on a part of it, and view that"));
    }
    let data = serde_json::to_string(&Columns::of(view))
        .map_err(|cause| Error::new(format!("cannot write the graph as JSON: {cause}"), "please report this"))?;
    // A page cannot import from itself, so the modules become one, less their imports.
    let lines = SCRIPTS.iter().flat_map(|script| script.lines()).filter(|line| !line.starts_with("import "));
    let script: Vec<_> = lines.collect();
    Ok(format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        // With no `<`, nothing in a name can end the element that holds it.
        data = data.replace('<', "\\u003c"),
        script = script.join("\n"),
    ))
}

#[derive(Serialize)]
struct Written {
    path: PathBuf,
    bytes: usize,
}

/// Writes the page to `output`, or else to the index folder, where git does not see it.
pub fn write_page(session: &Session, output: Option<PathBuf>) -> Result<ExitCode> {
    let view = session.view()?;
    let page = page(&view)?;
    if output.as_deref() == Some(Path::new("-")) {
        return print(page.as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    let path = output
        .or_else(|| Some(view.cache()?.path().join("view.html")))
        .ok_or_else(|| Error::new("this project has no index folder to put the page in", "name a file with -o"))?;
    replace_file(&path, page.as_bytes())?;
    session.show(&Written { path: path::absolute(&path).unwrap_or(path), bytes: page.len() }, None)
}

impl Render for Written {
    fn render(&self, screen: &mut Screen) {
        let size = format!(" ({:.1} MB); open it in a browser", self.bytes as f64 / 1e6);
        screen.line([span(PLAIN, "Wrote "), span(PLACE, self.path.display()), span(DIM, size)]);
    }
}
