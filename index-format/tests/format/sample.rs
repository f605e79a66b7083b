//! A small graph, written by hand, with something in every table.

use kenning_index_format::write::{
    Chunks, Contents, Draft, FileEdges, FileEntry, FileLinks, Numbering, Symbol, compress_source,
};
use kenning_index_format::{
    Confidence, ContentHash, Edge, EdgeFlags, EdgeKind, NodeFlags, NodeId, NodeKind, ProjectFile, Skipped, Uid,
    Unresolved,
};

pub const MAIN_FILE: NodeId = NodeId(0);
pub const MAIN: NodeId = NodeId(1);
pub const MODELS: NodeId = NodeId(2);
pub const USER: NodeId = NodeId(3);
pub const SAVE: NodeId = NodeId(4);
pub const HASH_PASSWORD: NodeId = NodeId(5);
/// Enough functions in one file for postings to fill whole blocks.
pub const HANDLERS: u32 = 300;

pub fn edge(src: NodeId, kind: EdgeKind, dst: NodeId, line: u32) -> Edge {
    Edge { src, dst, kind, line, confidence: Confidence::Declared, flags: EdgeFlags::empty() }
}

fn symbol<'a>(path: &str, scoped: &'a str, kind: NodeKind, line: u32) -> Symbol<'a> {
    Symbol {
        uid: Uid::of_symbol(path, line.into()),
        kind,
        flags: NodeFlags::empty(),
        parent: None,
        name: scoped.rsplit('.').next().unwrap(),
        scoped,
        namespace: "",
        signature: "",
        doc: "",
        line,
        start_line: line,
        end_line: line + 1,
        body_hash: 7,
    }
}

fn file(path: &'static str, lang: &'static str, symbols: &[Symbol]) -> FileEntry<'static> {
    let mut contents = Contents::new(path, 20, "", NodeFlags::empty());
    symbols.iter().for_each(|&symbol| contents.push_symbol(symbol));
    let source = compress_source(path.as_bytes()).unwrap().into();
    FileEntry { path, lang, hash: ContentHash::of(path.as_bytes()), contents, facts: b"facts".into(), source }
}

fn files() -> Vec<FileEntry<'static>> {
    let path = "main.py";
    let mut main =
        file(path, "python", &[Symbol { flags: NodeFlags::ENTRY, ..symbol(path, "main", NodeKind::Function, 3) }]);
    main.contents.push_import("shop.db.models", "User", "U", 1);
    main.contents.push_import("os", "", "", 2);
    let path = "shop/db/models.py";
    let models = [
        Symbol { end_line: 9, ..symbol(path, "User", NodeKind::Class, 1) },
        Symbol {
            parent: Some(0),
            signature: "def save(self)",
            doc: "Stores the row.",
            ..symbol(path, "User.save", NodeKind::Method, 4)
        },
        symbol(path, "hashPassword", NodeKind::Function, 12),
    ];
    let handlers: Vec<String> = (0..HANDLERS).map(|number| format!("handle_{number}")).collect();
    let handlers = handlers.iter().zip(1..).map(|(name, line)| symbol("shop/views.js", name, NodeKind::Function, line));
    vec![main, file(path, "python", &models), file("shop/views.js", "javascript", &handlers.collect::<Vec<_>>())]
}

fn links() -> Vec<FileLinks<'static>> {
    let main = FileLinks {
        module: "main".into(),
        import_targets: vec![Some(MODELS), None],
        depends: vec![5, 8],
        ..FileLinks::default()
    };
    vec![main, FileLinks { module: "shop.db.orm".into(), ..FileLinks::default() }, FileLinks::default()]
}

fn edges(files: &[FileEntry]) -> Vec<FileEdges> {
    let main = [
        edge(MAIN, EdgeKind::Calls, SAVE, 4),
        edge(MAIN, EdgeKind::Calls, SAVE, 4),
        edge(MAIN_FILE, EdgeKind::Imports, MODELS, 1),
        edge(USER, EdgeKind::References, MAIN, 9),
    ];
    let models = [edge(SAVE, EdgeKind::Calls, HASH_PASSWORD, 5), edge(HASH_PASSWORD, EdgeKind::Calls, SAVE, 70_000)];
    let numbering = Numbering::of(files).unwrap();
    let by_file = [&main[..], &models, &[]].into_iter().enumerate();
    by_file.map(|(position, edges)| FileEdges::new(files, position, &numbering, edges)).collect()
}

pub fn bytes() -> Vec<u8> {
    let files = files();
    let chunks = Chunks::build(&files, None).unwrap();
    let draft = Draft {
        extractor_version: 3,
        files: &files,
        links: links(),
        edges: edges(&files),
        chunks: &chunks,
        unresolved: vec![Unresolved { name: 77, within: MAIN, line: 4, is_call: true }],
        mentions: [(9, 1)].into_iter().collect(),
        publishers: [(5, 1), (5, 0)].into_iter().collect(),
        skipped: &[Skipped { path: "big.js", reason: "too large", hash: None }],
        project_files: &[ProjectFile { path: "package.json", hash: ContentHash(1) }],
        has_source: true,
        memories: Some(b"remembered"),
    };
    let mut bytes = Vec::new();
    draft.encode().unwrap().write(&mut bytes).unwrap();
    bytes
}
