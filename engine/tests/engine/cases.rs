//! Runs every resolution case under `fixtures/cases`, whose README gives the format.

use std::collections::BTreeMap;
use std::fs;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use kenning_index_format::{Confidence, EdgeKind, Node, NodeKind, Snapshot};

use crate::support::{in_parallel, snapshot_of};

#[test]
fn every_case_is_met() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/cases");
    let wanted = std::env::var("CASES").unwrap_or_default();
    let name_of = |case: &Path| case.strip_prefix(&folder).unwrap().display().to_string();
    let mut cases = cases_under(&folder);
    cases.retain(|case| name_of(case).contains(&wanted));
    cases.sort();
    assert!(!cases.is_empty(), "no case matches CASES={wanted}");

    let failures = in_parallel(&cases, |case| {
        let text = fs::read_to_string(case).unwrap();
        let unmet = catch_unwind(|| unmet(&text)).unwrap_or_else(|_| vec!["panicked".into()]);
        (!unmet.is_empty()).then(|| format!("{}\n  {}", name_of(case), unmet.join("\n  ")))
    });
    let failures: Vec<String> = failures.into_iter().flatten().collect();
    assert!(failures.is_empty(), "\n{}\n{} of {} cases failed", failures.join("\n"), failures.len(), cases.len());
}

#[test]
fn a_case_can_fail() {
    let case = "-- a.py --\ndef f():\n    g()\ndef g(): pass\n-- expect --\n\
                NODE Function a.py:f\n!NODE Class a.py:f\n# nothing\n\
                NODE Class a.py:f\n!NODE Function a.py:g@3\nCALLS a.py:g -> a.py:f\n";
    let expected = ["NODE Class a.py:f", "!NODE Function a.py:g@3", "CALLS a.py:g -> a.py:f    (it has: none)"];
    assert_eq!(unmet(case), expected);
}

/// The name and files of every case.
pub fn projects() -> Vec<(String, BTreeMap<String, String>)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/cases");
    let project = |case: PathBuf| {
        let text = fs::read_to_string(&case).unwrap();
        let files = sections(&text).into_iter().filter(|(name, _)| *name != "expect");
        let name = case.strip_prefix(&folder).unwrap().display().to_string();
        (name, files.map(|(path, text)| (path.to_owned(), text)).collect())
    };
    cases_under(&folder).into_iter().map(project).collect()
}

fn cases_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| match path.is_dir() {
            true => cases_under(&path),
            false => vec![path],
        })
        .filter(|path| path.extension().is_some_and(|it| it == "txt"))
        .collect()
}

/// The case's unmet expectations, each with what the graph has instead.
fn unmet(case: &str) -> Vec<String> {
    let mut sections = sections(case);
    let expect = sections.iter().position(|(name, _)| *name == "expect");
    let (_, expectations) = sections.remove(expect.expect("a case needs `-- expect --`"));
    let files: Vec<_> = (sections.iter().map(|(path, text)| (*path, text.as_str()))).collect();
    let snapshot = snapshot_of(&files);

    let lines = expectations.lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .filter_map(|line| {
            let fact = line.trim_start_matches('!');
            match (look_up(&snapshot, fact), fact == line) {
                (Ok(()), false) => Some(line.to_owned()),
                (Err(instead), true) => Some(format!("{line}{instead}")),
                _ => None,
            }
        })
        .collect()
}

fn sections(case: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in case.split_inclusive('\n') {
        let header = line.trim_end().strip_prefix("-- ");
        if let Some(name) = header.and_then(|rest| rest.strip_suffix(" --")) {
            sections.push((name, String::new()));
        } else if let Some((_, text)) = sections.last_mut() {
            text.push_str(line);
        }
    }
    sections
}

/// If the graph lacks the fact, a note on what is there.
fn look_up(snapshot: &Snapshot, fact: &str) -> Result<(), String> {
    let named = |name| snapshot.nodes().filter(move |node| is_named(node, name));
    let (kind, rest) = fact.split_once(' ').expect("a kind, then what it is about");
    if kind == "NODE" {
        let (kind, name) = rest.split_once(' ').expect("NODE KIND QNAME");
        let kind = NodeKind::from_name(kind).expect("a kind of node");
        let found = named(name).any(|node| node.kind() == kind);
        return if found { Ok(()) } else { Err(String::new()) };
    }

    let kind = EdgeKind::from_name(kind).expect("a kind of edge");
    let (src, dst) = rest.split_once(" -> ").expect("KIND QNAME -> QNAME");
    let mut others = Vec::new();
    let edges = named(src).flat_map(|node| snapshot.outgoing(node.id()));
    for edge in edges.filter(|edge| edge.kind == kind) {
        let target = snapshot.node(edge.dst);
        let confident = edge.confidence != Confidence::Name;
        if confident && is_named(&target, dst) {
            return Ok(());
        }
        let doubt = if confident { "" } else { "?" };
        others.push(format!("{}@{}{doubt}", target.qname(), target.line()));
    }
    Err(match [src, dst].into_iter().find(|name| named(name).next().is_none()) {
        Some(missing) => format!("    (no node {missing})"),
        None if others.is_empty() => "    (it has: none)".to_owned(),
        None => format!("    (it has: {})", others.join(", ")),
    })
}

fn is_named(node: &Node, written: &str) -> bool {
    let at_line = written.rsplit_once('@');
    match at_line.and_then(|(qname, line)| Some((qname, line.parse::<u32>().ok()?))) {
        Some((qname, line)) => node.qname() == qname && (node.line()..=node.end_line()).contains(&line),
        None => node.qname() == written,
    }
}
