//! Snapshot files: old ones open, two can be compared, and a forged one does no harm.

use std::fs;
use std::path::{Path, PathBuf};

use kenning_engine::memory::Recall;
use kenning_engine::project::{IndexOptions, Project, View};
use kenning_engine::query::diff::{Change, ChangedEdge, ChangedSymbol, diff};
use kenning_engine::query::{
    Query, clusters::Clusters, context::Context, cycles::Cycles, dead::Dead, explore::Explore, impact::Impact,
    overview::Overview, read::Read, search::Search, sql::Sql, stats::Stats, trace::Trace, verify::verify,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use crate::support::{Tree, snapshot_of, view_of};

const SHOP: &[(&str, &str)] = &[
    (
        "shop/cart.py",
        "from shop.tax import rate\n\nclass Cart:\n    def total(self):\n        \"\"\"The price with tax.\"\"\"\n        return rate()\n",
    ),
    ("shop/tax.py", "def rate():\n    return 0.2\n"),
];

fn open(tree: &Tree, file: &Path) -> kenning_engine::Result<View> {
    let project = Project::locate(&tree.settings(), Some(file), tree.path())?;
    project.open(kenning_engine::project::Freshness::Checked, &|_| {})
}

fn ask<Q: Query + DeserializeOwned>(view: &View, request: Value) -> Value {
    let answer = serde_json::from_value::<Q>(request).unwrap().run(view);
    answer.map_or(Value::Null, |answer| serde_json::to_value(answer).unwrap())
}

fn export(tree: &Tree) -> PathBuf {
    let output = tree.beside("graph.kng");
    tree.index_with(&IndexOptions { output: Some(output.clone()), with_source: true, ..IndexOptions::default() });
    output
}

/// The fixture holds `SHOP`, its source and one memory. It is never to be made again.
#[test]
fn a_snapshot_of_format_1_opens() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/snapshots/format-1.kng");
    let verified = verify(&file).unwrap();
    assert_eq!([verified.files, verified.nodes, verified.edges], [2, 6, 7]);

    let view = open(&Tree::new(&[]), &file).unwrap();
    assert_eq!(ask::<Search>(&view, json!({"query": "prices"}))["results"][0]["qname"], "shop/cart.py:Cart.total");
    assert_eq!(ask::<Context>(&view, json!({"symbol": "rate"}))["callers"][0]["site_line"], 6);
    assert_eq!(view.source("shop/tax.py").unwrap(), SHOP[1].1);
    assert_eq!(ask::<Recall>(&view, json!({"about": "rate"}))["memories"][0]["content"], "`rate` is set by law");

    let clone = Tree::new(SHOP);
    clone.index_with(&IndexOptions { from: Some(file), ..IndexOptions::default() });
    assert!(view_of(&clone.project()).snapshot().bytes() == snapshot_of(SHOP).bytes());
}

#[test]
fn verify_gives_the_cause() {
    let tree = Tree::new(SHOP);
    let file = export(&tree);
    let sound = fs::read(&file).unwrap();
    assert!(verify(&file).unwrap().facts_reusable);
    let cause = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        verify(&file).unwrap_err().to_string()
    };
    let with = |at: usize, byte: u8| [&sound[..at], &[byte], &sound[at + 1..]].concat();
    assert!(cause(b"# notes").contains("not a kenning snapshot"));
    assert!(cause(&sound[..sound.len() / 2]).contains("truncated"));
    assert!(cause(&with(8, 2)).ends_with("format version 2, newer than this kenning's 1; upgrade kenning"));
    assert!(cause(&with(200, !sound[200])).contains("the Nodes section does not match its checksum"));
}

#[test]
fn diff_goes_by_uid_and_ignores_moved_lines() {
    let old =
        snapshot_of(&[("a.py", "def same(): gone()\ndef gone(): pass\ndef wider(a): same()\ndef busy(): same()\n")]);
    let new = snapshot_of(&[(
        "a.py",
        "\n\ndef same(): gone()\ndef wider(a, b): fresh()\ndef busy():\n same()\n same()\ndef fresh(): pass\n",
    )]);
    let found = diff(&old, &new, 0);
    let symbols = |rows: &[ChangedSymbol]| {
        rows.iter().map(|row| (row.symbol.scoped().to_owned(), row.change)).collect::<Vec<_>>()
    };
    assert_eq!(symbols(&found.symbols.added), [("fresh".into(), None)]);
    assert_eq!(symbols(&found.symbols.removed), [("gone".into(), None)]);
    assert_eq!(
        symbols(&found.symbols.changed),
        [("wider".into(), Some(Change::Signature)), ("busy".into(), Some(Change::Body))]
    );
    let edges = |rows: &[ChangedEdge]| {
        rows.iter().map(|row| format!("{} {} {}", row.src, row.dst, row.sites)).collect::<Vec<_>>()
    };
    assert_eq!(edges(&found.edges.added), ["a.py:wider a.py:fresh 1"]);
    assert_eq!(edges(&found.edges.removed), ["a.py:same a.py:gone 1", "a.py:wider a.py:same 1"]);
    assert_eq!(edges(&found.edges.changed), ["a.py:busy a.py:same 2"]);
    assert_eq!(diff(&old, &new, 1).truncated.of("edges.removed"), 1);
    assert!(diff(&new, &new, 0).symbols.is_empty());
}

/// Changes a few bytes of one section, and then makes the checksums right again.
fn forged(sound: &[u8], section: usize, random: &mut fastrand::Rng) -> Vec<u8> {
    const TABLE_END: usize = 176;
    let mut bytes = sound.to_vec();
    let mut range = 0..TABLE_END + 8;
    for entry in sound[16..].chunks(16).take(section + 1) {
        let start = range.end.next_multiple_of(16);
        range = start..start + u64::from_le_bytes(*entry.first_chunk().unwrap()) as usize;
    }
    for _ in 0..random.usize(1..6) {
        bytes[random.usize(range.clone())] = [0, 1, 2, 0xff, random.u8(..)][random.usize(..5)];
    }
    for (at, covered) in [(24 + 16 * section, range), (TABLE_END, 0..TABLE_END)] {
        let checksum = xxh3_64(&bytes[covered]);
        bytes[at..at + 8].copy_from_slice(&checksum.to_le_bytes());
    }
    bytes
}

#[test]
fn no_forged_snapshot_makes_a_query_or_a_build_panic() {
    let tree = Tree::new(SHOP);
    let sound = fs::read(export(&tree)).unwrap();
    let (file, edited) =
        (tree.beside("forged.kng"), [SHOP[0], ("shop/tax.py", "def other(): pass\ndef rate(): pass\n")]);
    let mut random = fastrand::Rng::with_seed(1);
    // The table of nodes has by far the most fields.
    for section in [0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8].repeat(8) {
        fs::write(&file, forged(&sound, section, &mut random)).unwrap();
        let Ok(view) = open(&tree, &file) else { continue };
        let _ = verify(&file);
        ask::<Search>(&view, json!({"query": "total prise"}));
        ask::<Explore>(&view, json!({"query": "Cart rate"}));
        ask::<Overview>(&view, json!({}));
        ask::<Sql>(&view, json!({"query": "SELECT * FROM node, imports JOIN edge ON dst = id"}));
        ask::<Trace>(&view, json!({"source": "total", "target": "rate"}));
        for symbol in ["rate", "Cart", "shop", "shop/cart.py", "shop/cart.py:5", "totl"] {
            ask::<Context>(&view, json!({"symbol": symbol}));
            ask::<Impact>(&view, json!({"symbol": symbol}));
            ask::<Read>(&view, json!({"symbol": symbol}));
        }
        let _ = (
            Stats.run(&view),
            Dead { limit: 0 }.run(&view),
            Cycles { limit: 0 }.run(&view),
            Clusters { limit: 0 }.run(&view),
        );
        let options =
            kenning_engine::build::Options { previous: Some(view.snapshot()), threads: Some(1), ..Default::default() };
        diff(view.snapshot(), &crate::support::built(&edited, &options).0, 0);
    }
}
