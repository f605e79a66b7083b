//! Calls everything that reads a snapshot. Shared by the damage tests and the fuzz target.

use std::hint::black_box;

use kenning_index_format::{File, Node, Probe, Snapshot};

/// Must come to an end without a panic, whatever the bytes.
pub fn exercise(snapshot: &Snapshot) {
    let _ = black_box(snapshot.verify_contents());
    snapshot.nodes().for_each(|node| read_node(snapshot, node));
    snapshot.files().for_each(read_file);
    for folder in snapshot.folders() {
        black_box((snapshot.folder(folder.path()).is_some(), folder.files().count(), folder.line_count()));
    }
    for edge in snapshot.all_edges() {
        assert!(edge.src.index().max(edge.dst.index()) < snapshot.node_count());
        black_box(snapshot.site_file(&edge).is_some());
    }
    let summary = snapshot.summary();
    black_box((
        summary.lines(),
        summary.top_symbols().count(),
        summary.top_files().count(),
        summary.entry_points().count(),
    ));
    black_box((snapshot.skipped().count(), snapshot.project_files().count(), snapshot.memories()));
    black_box((snapshot.unresolved(77).count(), snapshot.mentioning(9).count(), snapshot.all_publishers().count()));
    for word in ["save", "main", "handl", "password", "db", "h", ""] {
        black_box((snapshot.named(word), snapshot.named_like(word, 2), snapshot.named_with_prefix(word, 10)));
        if let Ok(searcher) = snapshot.searcher() {
            let _ =
                black_box((searcher.frequency(word), searcher.terms_like(word, 2), searcher.terms_with_prefix(word)));
            let probes = [Probe { word: 0, term: word.into(), weight: 1.0 }];
            let _ = searcher.scan(&probes, |found| assert!(found.node.index() < snapshot.node_count()));
        }
    }
}

fn read_node(snapshot: &Snapshot, node: Node) {
    black_box((node.qname(), node.fqn(), node.name(), node.signature(), node.doc(), node.lang(), node.flags()));
    black_box((snapshot.by_uid(node.uid()).is_some(), snapshot.incoming(node.id()).count()));
    assert!(std::iter::successors(Some(node), |node| node.parent()).nth(snapshot.node_count() + 1).is_none());
}

fn read_file(file: File) {
    black_box((file.symbol_at(5).is_some(), file.imports().count(), file.source().is_ok(), file.facts()));
    black_box((file.resolved_edges(), file.depends().count(), file.contents().uids().count()));
}
