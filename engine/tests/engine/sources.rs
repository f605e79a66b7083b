//! Source files as people save them, and source files past the limits.

use std::fmt::Write;

use kenning_engine::build::{self, Input, Report};
use kenning_engine::lang::{self, Lang};
use kenning_index_format::{EdgeKind, NodeFlags, Snapshot};

use crate::cases::projects;
use crate::support::{built, in_parallel, snapshot_of};

fn build_bytes(files: &[(&str, Vec<u8>)]) -> (Snapshot, Report) {
    let is_read = |path: &str| Lang::of_path(path).is_some() || lang::is_project_file(path);
    let input = |path: &str| Input { path: path.to_owned(), lang: Lang::of_path(path), hash: None, size: 0 };
    let inputs: Vec<Input> = files.iter().filter(|(path, _)| is_read(path)).map(|(path, _)| input(path)).collect();
    let read = |wanted: &str| Ok(files.iter().find(|(path, _)| *path == wanted).unwrap().1.clone());
    build::build_in_memory(&inputs, &read, &build::Options { threads: Some(1), ..Default::default() }).unwrap()
}

/// Everything that an answer can show of the graph.
fn described(snapshot: &Snapshot) -> Vec<String> {
    let describe = |node: kenning_index_format::Node| {
        let edges: Vec<_> = snapshot.outgoing(node.id()).collect();
        let lines = (node.start_line(), node.line(), node.end_line());
        let text = (node.signature(), node.doc(), node.body_hash(), node.flags());
        format!("{} {} {} {lines:?} {text:?} {edges:?}", node.qname(), node.fqn(), node.uid())
    };
    snapshot.nodes().map(describe).collect()
}

fn calls(snapshot: &Snapshot) -> Vec<String> {
    let edges = snapshot.nodes().flat_map(|node| snapshot.outgoing(node.id()));
    let calls = edges.filter(|edge| edge.kind == EdgeKind::Calls);
    calls.map(|edge| format!("{} -> {}", snapshot.node(edge.src).qname(), snapshot.node(edge.dst).qname())).collect()
}

fn reasons(files: &[(&str, &str)]) -> Vec<String> {
    let report = built(files, &build::Options::default()).1;
    report.skipped.iter().map(|file| format!("{}: {}", file.path, file.reason)).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_graph() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [(&str, Save); 3] = [
        ("a BOM and CRLF", |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes()),
        ("UTF-16", |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("no final newline", |text| text.strip_suffix('\n').unwrap_or(text).into()),
    ];
    in_parallel(&projects(), |(name, files)| {
        let graph = |save: Save| {
            let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), save(text))).collect();
            described(&build_bytes(&files).0)
        };
        let clean = graph(|text| text.into());
        for (way, save) in ways {
            let differing: Vec<_> = graph(save).into_iter().filter(|row| !clean.contains(row)).collect();
            assert_eq!(differing, [""; 0], "{name} saved with {way}");
        }
    });
}

#[test]
fn other_encodings_in_comments_and_strings_cost_nothing() {
    let latin_1 = b"# caf\xe9\ndef a():\n    return b('d\xe9j\xe0')\ndef b(text): pass\n";
    let shift_jis = b"// \x93\xfa\x96\x7b\x8c\xea\nfunction c() { return d('\x82\xa0\x83\x41'); }\nfunction d() {}\n";
    let (snapshot, _) = build_bytes(&[("a.py", latin_1.to_vec()), ("c.js", shift_jis.to_vec())]);
    assert_eq!(calls(&snapshot), ["a.py:a -> a.py:b", "c.js:c -> c.js:d"]);
    assert!(snapshot.files().all(|file| !file.node().flags().contains(NodeFlags::PARSE_ERRORS)));
}

#[test]
fn names_and_paths_may_be_any_text() {
    let snapshot = snapshot_of(&[("mes outils/ÉTÉ 夏.PY", "def größe():\n    数える()\ndef 数える(): pass\n")]);
    assert_eq!(calls(&snapshot), ["mes outils/ÉTÉ 夏.PY:größe -> mes outils/ÉTÉ 夏.PY:数える"]);
}

#[test]
fn a_uid_outlives_edits_elsewhere() {
    let uid = |text: &str| {
        let snapshot = snapshot_of(&[("a.py", text)]);
        snapshot.nodes().find(|node| node.qname() == "a.py:A.f").unwrap().uid()
    };
    let plain = uid("class A:\n    def f(self): pass\n");
    assert_eq!(
        uid("import os\n\ndef f(): pass\n\nclass A:\n    def g(self): pass\n    def f(self, x): return 1\n"),
        plain
    );
}

#[test]
fn a_body_is_known_through_renaming_and_indenting_but_not_restructuring() {
    let hash = |text: &str| {
        let snapshot = snapshot_of(&[("a.py", text)]);
        snapshot.nodes().filter(|node| node.kind().is_symbol()).last().unwrap().body_hash()
    };
    let plain = hash("def f(x):\n    if x:\n        a()\n        b()\n");
    assert_eq!(hash("class A:\n  def g(x):\n    if x:\n\n      a()\n      b()\n"), plain);
    assert_ne!(hash("def f(x):\n    if x:\n        a()\n    b()\n"), plain);
}

#[test]
fn a_file_past_a_limit_is_refused_alone() {
    let parentheses = format!("x = {}1{}\n", "(".repeat(100_000), ")".repeat(100_000));
    let chain = format!("x{}\n", "\n.f()".repeat(100_000));
    let bundle = "var a=function(){return 1};".repeat(1_000);
    let files = [
        ("binary.py", "\u{1}\0\u{2}"),
        ("bundle.js", &bundle),
        ("chain.js", &chain),
        ("fine.py", "def f(): pass\n"),
        ("parentheses.py", &parentheses),
    ];
    let expected = [
        "binary.py: binary data",
        "bundle.js: minified: its lines average over 500 bytes",
        "chain.js: nested more than 4000 deep",
        "parentheses.py: nested more than 4000 deep",
    ];
    assert_eq!(reasons(&files), expected);
}

#[test]
fn a_long_table_is_not_minified() {
    assert_eq!(reasons(&[("table.py", &format!("TABLE = [{}]\n", "1, ".repeat(10_000)))]), [""; 0]);
}

#[test]
fn a_chain_just_within_the_limit_resolves() {
    let text = format!("class A:\n    def f(self): return self\ndef g():\n    A(){}.f()\n", ".f()".repeat(1_900));
    assert_eq!(calls(&snapshot_of(&[("a.py", &text)])), ["a.py:g -> a.py:A", "a.py:g -> a.py:A.f"]);
}

#[test]
fn a_deep_hierarchy_resolves() {
    let mut text = "class C0:\n    def root(self): pass\nclass Decoy:\n    def root(self): pass\n".to_owned();
    (1..=1_000).for_each(|level| writeln!(text, "class C{level}(C{}): pass", level - 1).unwrap());
    text.push_str("def use(last: C1000): last.root()\n");
    assert_eq!(calls(&snapshot_of(&[("a.py", &text)])), ["a.py:use -> a.py:C0.root"]);
}

#[test]
fn ten_thousand_namesakes_stay_apart() {
    let class = |number| format!("class C{number}:\n    def run(self): self.run()\n");
    let text: String = (0..10_000).map(class).collect();
    let calls = calls(&snapshot_of(&[("a.py", &format!("{text}def use(any): any.run()\n"))]));
    assert_eq!((calls.len(), &*calls[9_999]), (10_000, "a.py:C9999.run -> a.py:C9999.run"));
}
