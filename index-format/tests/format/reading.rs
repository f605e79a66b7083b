//! What was written can be read.

use kenning_index_format::{EdgeKind, Import, NearName, Node, NodeId, NodeKind, Probe, Ranked, Snapshot};
use petgraph::algo::kosaraju_scc;
use petgraph::visit::EdgeFiltered;

use crate::sample::{self, HANDLERS, HASH_PASSWORD, MAIN, MAIN_FILE, MODELS, SAVE, USER, edge};

fn snapshot() -> Snapshot {
    Snapshot::from_bytes(&sample::bytes()).unwrap()
}

#[test]
fn the_same_graph_gives_the_same_bytes_and_they_verify() {
    assert_eq!(sample::bytes(), sample::bytes());
    snapshot().verify().unwrap();
}

#[test]
fn a_node_has_its_names_and_parents() {
    let snapshot = snapshot();
    let save = snapshot.node(SAVE);
    assert_eq!(
        [save.name(), &save.signature(), save.doc(), save.lang()],
        ["save", "def save(self)", "Stores the row.", "python"]
    );
    assert_eq!([save.qname(), save.fqn()], ["shop/db/models.py:User.save", "shop.db.orm.User.save"]);
    let around: Vec<String> = std::iter::successors(save.parent(), |node| node.parent()).map(Node::qname).collect();
    assert_eq!(around, ["shop/db/models.py:User", "shop/db/models.py", "shop/db", "shop"]);
    assert_eq!(snapshot.by_uid(save.uid().to_string().parse().unwrap()).unwrap().id(), SAVE);
    let at = |line| save.file().unwrap().symbol_at(line).map(Node::id);
    assert_eq!([at(5), at(8), at(10)], [Some(SAVE), Some(USER), None]);
    assert_eq!(snapshot.node(NodeId(u32::MAX)).qname(), "");
}

#[test]
fn names_are_found_in_any_case_and_nearly() {
    let snapshot = snapshot();
    assert_eq!(snapshot.named("HASHPASSWORD"), [HASH_PASSWORD]);
    assert_eq!(snapshot.named("main"), [MAIN_FILE, MAIN]);
    assert_eq!(["models.py", "models", "orm"].map(|name| snapshot.named(name)), [[MODELS]; 3]);
    assert_eq!(snapshot.named("db"), [snapshot.folder("shop/db").unwrap().node().id()]);
    assert_eq!(snapshot.named_like("hashpasswrod", 2), [NearName { edits: 1, node: HASH_PASSWORD }]);
    assert_eq!(
        snapshot.named_with_prefix("ha", 3).iter().map(|&id| snapshot.node(id).name()).collect::<Vec<_>>(),
        ["handle_0", "handle_1", "handle_10"]
    );
}

#[test]
fn edges_go_both_ways_without_repeats() {
    let snapshot = snapshot();
    let call = edge(MAIN, EdgeKind::Calls, SAVE, 4);
    assert_eq!(snapshot.outgoing(MAIN).collect::<Vec<_>>(), [call]);
    let into: Vec<_> = snapshot.incoming(SAVE).map(|edge| (edge.src, edge.kind)).collect();
    assert_eq!(into, [(MAIN, EdgeKind::Calls), (USER, EdgeKind::Defines), (HASH_PASSWORD, EdgeKind::Calls)]);
}

#[test]
fn a_line_past_sixteen_bits_is_kept() {
    let snapshot = snapshot();
    assert_eq!(snapshot.outgoing(HASH_PASSWORD).map(|edge| edge.line).collect::<Vec<_>>(), [70_000]);
    assert_eq!(snapshot.incoming(SAVE).map(|edge| edge.line).collect::<Vec<_>>(), [4, 4, 70_000]);
}

#[test]
fn an_edge_belongs_to_the_file_that_it_is_written_in() {
    let snapshot = snapshot();
    let guest = edge(USER, EdgeKind::References, MAIN, 9);
    assert!(snapshot.outgoing(USER).any(|edge| edge == guest));
    assert_eq!(snapshot.site_file(&guest).unwrap().path(), "main.py");
    let owners: Vec<_> =
        snapshot.files().filter(|file| file.resolved_edges().contains(&guest)).map(|file| file.path()).collect();
    assert_eq!(owners, ["main.py"]);
}

#[test]
fn petgraph_runs_on_the_mapping() {
    let snapshot = snapshot();
    let calls = EdgeFiltered::from_fn(&snapshot, |edge| edge.kind == EdgeKind::Calls);
    let mut cycles: Vec<NodeId> = kosaraju_scc(&calls).into_iter().filter(|group| group.len() > 1).flatten().collect();
    cycles.sort();
    assert_eq!(cycles, [SAVE, HASH_PASSWORD]);
}

#[test]
fn a_file_keeps_what_it_was_given() {
    let snapshot = snapshot();
    let main = snapshot.file("main.py").unwrap();
    assert_eq!(
        main.imports().next(),
        Some(Import { module: "shop.db.models", name: "User", alias: "U", line: 1, target: Some(MODELS) })
    );
    assert_eq!(main.import_targets().last(), Some(None));
    assert_eq!(main.source().unwrap().unwrap(), b"main.py");
    assert_eq!((main.facts(), main.depends().collect()), (&b"facts"[..], vec![5, 8]));
    assert_eq!(
        snapshot.unresolved(77).map(|site| (site.within, site.line, site.is_call)).collect::<Vec<_>>(),
        [(MAIN, 4, true)]
    );
    assert_eq!(snapshot.mentioning(9).map(|file| file.path()).collect::<Vec<_>>(), ["shop/db/models.py"]);
    assert_eq!(snapshot.skipped().next().unwrap().reason, "too large");
    assert_eq!(snapshot.memories(), Some(&b"remembered"[..]));
}

#[test]
fn the_summary_counts_and_ranks() {
    let snapshot = snapshot();
    let summary = snapshot.summary();
    assert_eq!(
        [
            summary.nodes(NodeKind::Folder),
            summary.edges(EdgeKind::Calls),
            summary.edges(EdgeKind::Contains),
            summary.lines()
        ],
        [2, 3, 3, 60]
    );
    assert_eq!(
        summary.languages().map(|lang| (lang.name, lang.files)).collect::<Vec<_>>(),
        [("python", 2), ("javascript", 1)]
    );
    assert_eq!(summary.top_symbols().next(), Some(Ranked { node: SAVE, dependents: 2 }));
    assert_eq!(summary.top_files().map(|file| file.dependents).collect::<Vec<_>>(), [1, 1]);
    assert_eq!(summary.entry_points().collect::<Vec<_>>(), [MAIN]);
    let shop = snapshot.folder("shop").unwrap();
    assert_eq!([shop.file_count(), shop.symbol_count(), shop.line_count()], [2, 3 + u64::from(HANDLERS), 40]);
}

#[test]
fn search_finds_the_words_of_names_and_docs() {
    let snapshot = snapshot();
    let searcher = snapshot.searcher().unwrap();
    let found = |term: &str| {
        let mut nodes = Vec::new();
        searcher.scan(&[Probe { word: 0, term: term.into(), weight: 1.0 }], |found| nodes.push(found.node)).unwrap();
        nodes
    };
    assert_eq!([found("password"), found("store")], [[HASH_PASSWORD], [SAVE]]);
    assert_eq!(found("handl").len(), HANDLERS as usize);
    assert_eq!(searcher.frequency("handl").unwrap(), u64::from(HANDLERS));
    assert_eq!(searcher.terms_like("pasword", 1).unwrap()[0].term, "password");
}
