//! Memories: linking, following the code, appearing unasked, and files that people edit.

use std::fs;

use kenning_engine::memory::{Amendment, Recall, Relink, Remember, Verdict};
use kenning_engine::project::{IndexOptions, Project};
use kenning_engine::query::{Query, context::Context, impact::Impact, read::Read, sql::Sql};
use serde_json::{Value, json};

use crate::queries::{ask, column, shapes};
use crate::support::{Tree, view_of};

const CHECK: &str = "def check_token(token):\n    return compare(token, SECRET)\n";

fn remember(tree: &Tree, request: Value) -> String {
    ask::<Remember>(&tree.view(), request)["id"].as_str().unwrap().to_owned()
}

fn recall(tree: &Tree, request: Value) -> Value {
    column(&ask::<Recall>(&tree.view(), request)["memories"], "content")
}

/// The state and qname of the newest memory's first link.
fn link(tree: &Tree) -> String {
    let link = &ask::<Recall>(&tree.view(), json!({}))["memories"][0]["code_refs"][0];
    format!("{} {}", link["state"].as_str().unwrap(), link["qname"].as_str().unwrap())
}

fn file(tree: &Tree, id: &str) -> String {
    fs::read_to_string(tree.path().join(format!(".kenning-memories/{id}.md"))).unwrap()
}

fn relink(tree: &Tree) {
    Relink::default().run(&tree.view()).unwrap();
}

#[test]
fn code_shaped_names_link_and_english_and_ambiguous_ones_do_not() {
    let tree = shapes();
    let content = "The total side of a Square is in `Circle`, Square.area and geo/app.py; `area` and no_such are not";
    let saved = ask::<Remember>(&tree.view(), json!({"content": content, "about": ["report"]}));
    let linked = ["geo/app.py:report", "geo/shapes.py:Circle", "geo/shapes.py:Square.area", "geo/app.py"];
    assert_eq!(column(&saved["code_refs"], "qname"), json!(linked));
    assert_eq!(saved["unresolved"], json!(["no_such"]));
    let saved = ask::<Remember>(&tree.view(), json!({"content": "`area` is slow"}));
    assert_eq!((&saved["code_refs"], &saved["ambiguous"][0]["total"]), (&json!([]), &json!(3)));
}

#[test]
fn a_link_follows_an_edit_a_move_and_a_rename_without_a_write() {
    let tree = Tree::new(&[("auth.py", CHECK)]);
    let id = remember(&tree, json!({"content": "`check_token` must stay constant-time"}));
    let written = file(&tree, &id);
    let edited = CHECK.replace("SECRET", "KEY");
    for (path, text, expected) in [
        ("auth.py", format!("\n\n{CHECK}"), "current auth.py:check_token"),
        ("auth.py", edited.clone(), "changed auth.py:check_token"),
        ("tokens.py", CHECK.to_owned(), "moved tokens.py:check_token"),
        ("tokens.py", edited.clone(), "moved tokens.py:check_token"),
        ("tokens.py", CHECK.replace("check_token", "verify"), "moved tokens.py:verify"),
        ("tokens.py", edited.replace("check_token", "verify"), "orphaned auth.py:check_token"),
    ] {
        tree.write("auth.py", "");
        tree.write(path, text);
        assert_eq!(link(&tree), expected);
    }
    assert_eq!(recall(&tree, json!({"about": "check_token"})).as_array().unwrap().len(), 1, "by its former name");
    assert_eq!(file(&tree, &id), written);

    tree.write("tokens.py", CHECK.replace("check_token", "verify"));
    assert_eq!(ask::<Context>(&tree.view(), json!({"symbol": "verify"}))["memories"][0]["state"], "moved");
    relink(&tree);
    assert_eq!(link(&tree), "current tokens.py:verify");
}

#[test]
fn a_link_never_passes_to_a_lookalike() {
    let tree = Tree::new(&[("auth.py", CHECK), ("copy.py", CHECK), ("twin.py", &CHECK.replace("check_token", "twin"))]);
    remember(&tree, json!({"content": "`check_token` is delicate", "about": ["auth.py:check_token"]}));
    for gone in ["auth.py", "copy.py"] {
        tree.remove(gone);
        relink(&tree);
        assert_eq!(link(&tree), "orphaned auth.py:check_token");
        assert_eq!(recall(&tree, json!({"about": "twin"})), json!([]));
    }

    let tree = Tree::new(&[("auth.py", CHECK)]);
    remember(&tree, json!({"content": "`check_token` is delicate"}));
    tree.rename("auth.py", "one.py");
    tree.write("two.py", CHECK);
    assert_eq!(link(&tree), "orphaned auth.py:check_token");
}

#[test]
fn relink_backfills_and_keeps_a_change_until_it_is_confirmed() {
    let tree = Tree::new(&[("auth.py", "")]);
    let id = remember(&tree, json!({"content": "check_token is coming"}));
    tree.write("auth.py", CHECK);
    relink(&tree);
    assert_eq!(link(&tree), "current auth.py:check_token");
    tree.write("auth.py", CHECK.replace("SECRET", "KEY"));
    relink(&tree);
    assert_eq!(link(&tree), "changed auth.py:check_token");
    Relink { id: Some(id), confirm: true }.run(&tree.view()).unwrap();
    assert_eq!(link(&tree), "current auth.py:check_token");
}

#[test]
fn memories_of_a_symbol_its_class_and_its_file_appear_unasked_with_warnings_first() {
    let tree = shapes();
    remember(&tree, json!({"content": "file", "about": ["geo/shapes.py"], "category": "warning"}));
    remember(&tree, json!({"content": "method", "about": ["Square.area"]}));
    remember(&tree, json!({"content": "class", "about": ["Square"]}));
    remember(&tree, json!({"content": "elsewhere", "about": ["Circle"]}));
    let failed = remember(&tree, json!({"content": "failed", "about": ["Square.area"], "category": "decision"}));
    let archived = remember(&tree, json!({"content": "archived", "about": ["Square.area"]}));
    remember(&tree, json!({"id": failed, "outcome": "failed", "outcome_reason": "too slow"}));
    remember(&tree, json!({"id": archived, "archive": true}));
    let (view, request) = (tree.view(), json!({"symbol": "Square.area"}));
    for answer in
        [ask::<Context>(&view, request.clone()), ask::<Impact>(&view, request.clone()), ask::<Read>(&view, request)]
    {
        assert_eq!(column(&answer["memories"], "content"), json!(["failed", "file", "method", "class"]));
    }
    let query = "SELECT content, outcome, n.name, state FROM memory m JOIN memory_link l ON l.memory = m.id
        JOIN node n ON n.id = l.node WHERE category = 'decision'";
    assert_eq!(ask::<Sql>(&view, json!({"query": query}))["rows"], json!([["failed", "failed", "area", "current"]]));
}

#[test]
fn recall_ranks_filters_and_hides_what_is_superseded() {
    let tree = shapes();
    let old = remember(&tree, json!({"content": "Retry uploads twice", "category": "decision"}));
    remember(&tree, json!({"content": "Uploads are slow", "rationale": "they retry", "tags": ["Network"]}));
    remember(&tree, json!({"content": "Never retry", "supersedes": old}));
    assert_eq!(recall(&tree, json!({})), json!(["Never retry", "Uploads are slow"]));
    assert_eq!(recall(&tree, json!({"query": "retrying an upload"})), json!(["Uploads are slow", "Never retry"]));
    assert_eq!(recall(&tree, json!({"query": "network"})), json!(["Uploads are slow"]));
    assert_eq!(recall(&tree, json!({"tag": "network"})), json!(["Uploads are slow"]));
    assert_eq!(recall(&tree, json!({"category": "decision", "archived": true})), json!(["Retry uploads twice"]));
    assert!(ask::<Remember>(&tree.view(), json!({"content": "x", "supersedes": "../main"}))["error"].is_string());
    tree.remove(".kenning");
    assert_eq!(ask::<Recall>(&tree.view(), json!({"archived": true}))["total"], 3);
}

#[test]
fn any_text_is_stored_exactly() {
    let tree = shapes();
    let text = "---\ncategory: warning\n---\n\n  # \"é\" \u{1b}[31m: {{a}}";
    remember(&tree, json!({"content": text, "rationale": text, "tags": ["a, b", "null"]}));
    let memory = &ask::<Recall>(&tree.view(), json!({}))["memories"][0];
    assert_eq!([&memory["content"], &memory["rationale"], &memory["category"]], [text, text, "learning"]);
    assert_eq!(memory["tags"], json!(["a, b", "null"]));
}

#[test]
fn files_edited_by_hand_work_and_a_bad_one_is_named_and_untouched() {
    let tree = shapes();
    let by_hand = "\u{feff}---\r\n# Ask first.\r\ncategory: Warning\r\nowner: ops\r\ntags: a, 7\r\ncreated: 2027-01-02\r\n---\r\nMind `report`.\r\n";
    let broken = "---\ntags: [\n---\ntext";
    tree.write(".kenning-memories/hand.md", by_hand);
    tree.write(".kenning-memories/plain.md", "Only text.");
    tree.write(".kenning-memories/broken.md", broken);
    tree.write(".kenning-memories/future.md", "---\nformat: 2\n---\ntext");
    tree.write(".kenning-memories/nested.md", format!("---\na: {}\n---\n", "[".repeat(100_000)));
    let answer = ask::<Recall>(&tree.view(), json!({}));
    assert_eq!(column(&answer["memories"], "content"), json!(["Mind `report`.", "Only text."]));
    assert_eq!(answer["memories"][0]["tags"], json!(["a", "7"]));
    assert_eq!(answer["unreadable"][0]["path"], ".kenning-memories/broken.md");
    assert_eq!(answer["unreadable"].as_array().unwrap().len(), 3);

    let root = tree.project().root().unwrap().clone();
    assert!(Amendment::Archive.apply(&root, "broken").is_err());
    Amendment::Outcome(Verdict::Worked, None).apply(&root, "hand").unwrap();
    assert_eq!(file(&tree, "hand"), by_hand[3..].replace("\r\n---", "\r\noutcome: worked\r\n---"));
    relink(&tree);
    assert_eq!((link(&tree).as_str(), file(&tree, "broken").as_str()), ("current geo/app.py:report", broken));

    tree.write(".kenning-memories/plain.md", "Much text.");
    assert_eq!(recall(&tree, json!({"query": "much"})), json!(["Much text."]));
}

#[test]
fn the_first_format_still_reads() {
    let tree = Tree::new(&[("tokens.py", CHECK)]);
    let text = include_str!("../../../fixtures/memories/format-1.md");
    tree.write(".kenning-memories/format-1.md", text);
    let memory = &ask::<Recall>(&tree.view(), json!({}))["memories"][0];
    assert_eq!(
        [&memory["category"], &memory["outcome"], &memory["created"]],
        ["warning", "worked", "2027-01-02T16:20:17.25Z"]
    );
    assert_eq!(link(&tree), "moved tokens.py:check_token");
    assert_eq!(memory["code_refs"][0].get("body_changed"), None, "a body's fingerprint is part of the format");
    tree.rename("tokens.py", "auth.py");
    assert_eq!(link(&tree), "current auth.py:check_token");
}

#[test]
fn memories_travel_in_a_snapshot_only_when_asked() {
    let tree = shapes();
    remember(&tree, json!({"content": "`side` is in metres"}));
    for with_memories in [false, true] {
        let output = tree.beside("graph.kng");
        tree.index_with(&IndexOptions { output: Some(output.clone()), with_memories, ..IndexOptions::default() });
        let view = view_of(&Project::locate(&tree.settings(), Some(&output), tree.path()).unwrap());
        let shown = ask::<Context>(&view, json!({"symbol": "side"}))["memories"].as_array().unwrap().len();
        assert_eq!(shown, usize::from(with_memories));
        assert!(ask::<Remember>(&view, json!({"content": "x"}))["error"].as_str().unwrap().contains("read-only"));
    }
}

#[test]
fn many_writers_lose_nothing() {
    let tree = shapes();
    let view = tree.view();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| (0..4).for_each(|_| drop(ask::<Remember>(&view, json!({"content": "the same"})))));
        }
    });
    assert_eq!(ask::<Recall>(&tree.view(), json!({}))["total"], 32);
}
