//! The tables that `sql` shows, read straight from the snapshot and the memories.

use std::rc::Rc;

use kenning_index_format::{Edge, File, Import, Node, NodeId, Snapshot};
use rusqlite::Connection;

use super::Cell::{self, Null};
use super::virtual_table::{self, Column, Key, Rows, Table};
use crate::memory::{CodeRef, Library, Recalled};
use crate::project::View;
use crate::query::naming::last_part;

pub fn create(connection: &Connection, view: &View) -> rusqlite::Result<()> {
    virtual_table::create::<Nodes>(connection, view)?;
    virtual_table::create::<Edges>(connection, view)?;
    virtual_table::create::<Imports>(connection, view)?;
    virtual_table::create::<Memories>(connection, view)?;
    virtual_table::create::<MemoryLinks>(connection, view)
}

/// Every table with its columns, on one line.
pub fn schema() -> String {
    fn outline<T: Table>() -> String {
        let names: Vec<&str> = T::COLUMNS.iter().map(|column| column.name).collect();
        format!("{}({})", T::NAME, names.join(", "))
    }
    [outline::<Nodes>, outline::<Edges>, outline::<Imports>, outline::<Memories>, outline::<MemoryLinks>]
        .map(|outline| outline())
        .join(", ")
}

const fn text(name: &'static str) -> Column {
    Column { name, sql_type: "TEXT", matches: None }
}

const fn integer(name: &'static str) -> Column {
    Column { sql_type: "INTEGER", ..text(name) }
}

const fn indexed(column: Column, matches: u32) -> Column {
    Column { matches: Some(matches), ..column }
}

fn text_or_null(text: &str) -> Cell<'_> {
    if text.is_empty() { Null } else { text.into() }
}

fn node_at<'a>(snapshot: &'a Snapshot, key: &Key) -> Option<Node<'a>> {
    let id = key.number().filter(|id| (0.0..snapshot.node_count() as f64).contains(id))?;
    Some(snapshot.node(NodeId(id as u32)))
}

/// A row id from two positions.
fn pair(outer: u32, inner: usize) -> i64 {
    (i64::from(outer) << 32) | inner as i64
}

struct Nodes;

impl Table for Nodes {
    const NAME: &'static str = "node";
    const COLUMNS: &'static [Column] = &[
        indexed(integer("id"), 1),
        text("kind"),
        indexed(text("name"), 5),
        indexed(text("qname"), 3),
        indexed(text("path"), 20),
        integer("line"),
        integer("end_line"),
        text("lang"),
        text("signature"),
        indexed(text("uid"), 2),
        indexed(text("fqn"), 4),
        text("doc"),
        integer("is_test"),
    ];
    type Row<'a> = Node<'a>;

    fn len(view: &View) -> usize {
        view.snapshot().node_count()
    }

    fn scan(view: &View) -> Rows<'_, Node<'_>> {
        Box::new(view.snapshot().nodes())
    }

    fn lookup<'a>(view: &'a View, column: &str, key: &Key) -> Rows<'a, Node<'a>> {
        let snapshot = view.snapshot();
        if column == "id" {
            return Box::new(node_at(snapshot, key).into_iter());
        }
        let text = key.text();
        let mut ids: Vec<NodeId> = match column {
            "uid" => text.parse().ok().and_then(|uid| snapshot.by_uid(uid)).map(|node| node.id()).into_iter().collect(),
            "name" => snapshot.named(&text),
            "path" => at_path(snapshot, &text).collect(),
            // A name and a path can hold separators themselves, so every split is tried.
            "qname" => (text.match_indices(':').map(|(at, _)| &text[..at]).chain([&*text]))
                .flat_map(|path| at_path(snapshot, path))
                .collect(),
            _ => (text.match_indices(['.', '/']).map(|(at, _)| &text[at + 1..]).chain([&*text, last_part(&text)]))
                .flat_map(|name| snapshot.named(name))
                .collect(),
        };
        ids.sort_unstable();
        ids.dedup();
        Box::new(ids.into_iter().map(|id| snapshot.node(id)))
    }

    fn cell<'a>(node: &'a Node, column: &str) -> Cell<'a> {
        match column {
            "id" => node.id().0.into(),
            "kind" => node.kind().name().into(),
            "name" => node.name().into(),
            "qname" => node.qname().into(),
            "path" => node.path().into(),
            "line" => node.line().into(),
            "end_line" => node.end_line().into(),
            "lang" => text_or_null(node.lang()),
            "signature" => Some(node.signature()).filter(|text| !text.is_empty()).map_or(Null, Into::into),
            "uid" => node.uid().to_string().into(),
            "fqn" => Some(node.fqn()).filter(|fqn| !fqn.is_empty()).map_or(Null, Into::into),
            "doc" => text_or_null(node.doc()),
            _ => node.is_test().into(),
        }
    }

    fn rowid(_: &View, node: &Node) -> i64 {
        node.id().0.into()
    }
}

/// A folder, or a file with its symbols.
fn at_path<'a>(snapshot: &'a Snapshot, path: &str) -> impl Iterator<Item = NodeId> + use<'a> {
    let in_file = snapshot.file(path).into_iter().flat_map(|file| [file.node()].into_iter().chain(file.symbols()));
    in_file.chain(snapshot.folder(path).map(|folder| folder.node())).map(|node| node.id())
}

struct Edges;

impl Table for Edges {
    const NAME: &'static str = "edge";
    const COLUMNS: &'static [Column] = &[
        indexed(integer("src"), 6),
        indexed(integer("dst"), 8),
        text("kind"),
        Column { sql_type: "REAL", ..text("confidence") },
        integer("line"),
    ];
    type Row<'a> = Edge;

    fn len(view: &View) -> usize {
        view.snapshot().edge_count()
    }

    fn scan(view: &View) -> Rows<'_, Edge> {
        let snapshot = view.snapshot();
        Box::new(snapshot.nodes().flat_map(|node| snapshot.outgoing(node.id())))
    }

    fn lookup<'a>(view: &'a View, column: &str, key: &Key) -> Rows<'a, Edge> {
        let snapshot = view.snapshot();
        match (node_at(snapshot, key), column) {
            (None, _) => Box::new(std::iter::empty()),
            (Some(node), "src") => Box::new(snapshot.outgoing(node.id())),
            (Some(node), _) => Box::new(snapshot.incoming(node.id())),
        }
    }

    fn cell<'a>(edge: &'a Edge, column: &str) -> Cell<'a> {
        match column {
            "src" => edge.src.0.into(),
            "dst" => edge.dst.0.into(),
            "kind" => edge.kind.name().into(),
            "confidence" => Cell::Real(edge.confidence.value()),
            _ => edge.line.into(),
        }
    }

    fn rowid(view: &View, edge: &Edge) -> i64 {
        let position = view.snapshot().outgoing(edge.src).position(|other| other == *edge);
        pair(edge.src.0, position.unwrap_or(0))
    }
}

struct Imports;

#[derive(Clone)]
struct ImportRow<'a> {
    file: NodeId,
    position: usize,
    import: Import<'a>,
}

fn imports_of(file: File<'_>) -> impl Iterator<Item = ImportRow<'_>> {
    let id = file.node().id();
    file.imports().enumerate().map(move |(position, import)| ImportRow { file: id, position, import })
}

impl Table for Imports {
    const NAME: &'static str = "imports";
    const COLUMNS: &'static [Column] = &[
        indexed(integer("file"), 10),
        text("module"),
        text("name"),
        text("alias"),
        integer("line"),
        integer("target"),
    ];
    type Row<'a> = ImportRow<'a>;

    fn len(view: &View) -> usize {
        view.snapshot().files().len() * 10
    }

    fn scan(view: &View) -> Rows<'_, ImportRow<'_>> {
        Box::new(view.snapshot().files().flat_map(imports_of))
    }

    fn lookup<'a>(view: &'a View, _: &str, key: &Key) -> Rows<'a, ImportRow<'a>> {
        Box::new(node_at(view.snapshot(), key).and_then(|node| node.file()).into_iter().flat_map(imports_of))
    }

    fn cell<'a>(row: &'a ImportRow, column: &str) -> Cell<'a> {
        match column {
            "file" => row.file.0.into(),
            "module" => row.import.module.into(),
            "name" => text_or_null(row.import.name),
            "alias" => text_or_null(row.import.alias),
            "line" => row.import.line.into(),
            _ => row.import.target.map_or(Null, |file| file.0.into()),
        }
    }

    fn rowid(_: &View, row: &ImportRow) -> i64 {
        pair(row.file.0, row.position)
    }
}

struct Memories;

#[derive(Clone)]
struct MemoryRow {
    position: u32,
    memory: Rc<Recalled>,
}

impl Table for Memories {
    const NAME: &'static str = "memory";
    const COLUMNS: &'static [Column] = &[
        text("id"),
        text("category"),
        text("content"),
        text("rationale"),
        text("tags"),
        text("created"),
        text("outcome"),
        text("outcome_reason"),
        integer("archived"),
        text("superseded_by"),
    ];
    type Row<'a> = MemoryRow;

    fn len(view: &View) -> usize {
        Library::of(view).count()
    }

    fn scan(view: &View) -> Rows<'_, MemoryRow> {
        let all = (0..).zip(Library::of(view).all(view));
        Box::new(all.map(|(position, memory)| MemoryRow { position, memory: Rc::new(memory) }))
    }

    fn cell<'a>(row: &'a MemoryRow, column: &str) -> Cell<'a> {
        let memory = &*row.memory;
        let optional = |text: &'a Option<String>| text.as_deref().map_or(Null, Into::into);
        match column {
            "id" => memory.id.as_str().into(),
            "category" => memory.category.name().into(),
            "content" => memory.content.as_str().into(),
            "rationale" => optional(&memory.rationale),
            "tags" => serde_json::to_string(&memory.tags).map_or(Null, Into::into),
            "created" => memory.created.map_or(Null, |time| time.to_string().into()),
            "outcome" => memory.outcome.map_or(Null, |outcome| outcome.name().into()),
            "outcome_reason" => optional(&memory.outcome_reason),
            "archived" => memory.archived.into(),
            _ => optional(&memory.superseded_by),
        }
    }

    fn rowid(_: &View, row: &MemoryRow) -> i64 {
        row.position.into()
    }
}

struct MemoryLinks;

#[derive(Clone)]
struct LinkRow {
    memory: MemoryRow,
    position: usize,
}

impl Table for MemoryLinks {
    const NAME: &'static str = "memory_link";
    const COLUMNS: &'static [Column] = &[text("memory"), integer("node"), text("uid"), text("qname"), text("state")];
    type Row<'a> = LinkRow;

    fn len(view: &View) -> usize {
        Memories::len(view)
    }

    fn scan(view: &View) -> Rows<'_, LinkRow> {
        Box::new(Memories::scan(view).flat_map(|memory| {
            (0..memory.memory.code_refs.len()).map(move |position| LinkRow { memory: memory.clone(), position })
        }))
    }

    fn cell<'a>(row: &'a LinkRow, column: &str) -> Cell<'a> {
        let memory = &*row.memory.memory;
        let cell = |link: &'a CodeRef| match column {
            "memory" => memory.id.as_str().into(),
            "node" => link.node.map_or(Null, |node| node.0.into()),
            "uid" => link.uid.to_string().into(),
            "qname" => link.qname.as_str().into(),
            _ => link.state.name().into(),
        };
        memory.code_refs.get(row.position).map_or(Null, cell)
    }

    fn rowid(_: &View, row: &LinkRow) -> i64 {
        pair(row.memory.position, row.position)
    }
}
