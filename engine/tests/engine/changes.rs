//! `changes` against real git checkouts, and `explore`.

use kenning_engine::memory::Remember;
use kenning_engine::query::{Query, changes::Changes, explore::Explore};
use serde_json::{Value, json};

use crate::queries::{ask, column, shapes};
use crate::support::Tree;

const LIB: &str = "\
class Cart:
    limit = 3

    def get(self):
        return 1

    def total(self):
        return rate()

def rate():
    return 2
";

fn shop() -> Tree {
    Tree::committed(&[
        ("lib.py", LIB),
        ("app.py", "from lib import Cart, rate as tax\n\ndef pay(cart: Cart):\n    return cart.get() + tax()\n"),
        ("other.py", "def vague(thing):\n    return thing.get()\n\nclass Box:\n    def get(self):\n        return 5\n"),
        (
            "test_app.py",
            "from app import pay\n\nclass TestPay:\n    def test_pay(self):\n        pay(None)\n\ndef test_other():\n    pass\n",
        ),
    ])
}

fn changes(tree: &Tree) -> Value {
    ask::<Changes>(&tree.view(), json!({}))
}

fn summary(rows: &Value, key: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    rows.as_array().unwrap().iter().map(|row| format!("{} {}", text(&row["qname"]), text(&row[key]))).collect()
}

#[test]
fn moved_lines_and_line_ends_are_no_change() {
    let tree = shop();
    assert_eq!(changes(&tree)["files"], json!([]));
    tree.write("lib.py", LIB.replace('\n', "\r\n"));
    assert_eq!(changes(&tree)["files"], json!([]));
    tree.write("lib.py", format!("# A comment.\n\n{LIB}"));
    let answer = changes(&tree);
    assert_eq!((&answer["changed"], &answer["tests"]), (&json!([]), &json!([])));
}

#[test]
fn staged_unstaged_and_untracked_edits_are_told_apart_by_kind() {
    let tree = shop();
    tree.write("lib.py", LIB.replace("return 1", "return 10"));
    tree.git("add lib.py");
    tree.write("lib.py", LIB.replace("return 1", "return 10").replace("def rate()", "def rate(year=0)"));
    tree.write("new.py", "def fresh():\n    pass\n");
    let answer = changes(&tree);
    assert_eq!(
        summary(&answer["changed"], "change"),
        ["lib.py:rate signature", "lib.py:Cart.get modified", "new.py:fresh added"]
    );
    assert_eq!(answer["changed"][0]["old_signature"], "def rate()");
    assert_eq!(column(&answer["by_depth"]["1"], "qname"), json!(["app.py:pay", "lib.py:Cart.total"]));
    assert_eq!(column(&answer["tests"], "name"), json!(["test_app.py::TestPay::test_pay"]));

    tree.commit();
    tree.write(
        "lib.py",
        std::fs::read_to_string(tree.path().join("lib.py")).unwrap().replace("limit = 3", "limit = 4"),
    );
    assert_eq!(summary(&changes(&tree)["changed"], "change"), ["lib.py:Cart modified"]);
}

#[test]
fn what_still_uses_a_removed_symbol_is_broken_and_its_namesakes_are_not() {
    let tree = shop();
    ask::<Remember>(&tree.view(), json!({"content": "`Cart.get` is cached"}));
    tree.write("lib.py", LIB.replace("    def get(self):\n        return 1\n\n", "").replace("rate", "duty"));
    let answer = changes(&tree);
    let broken = ["app.py lib.py:rate", "app.py:pay lib.py:Cart.get", "app.py:pay lib.py:rate"];
    assert_eq!(summary(&answer["broken"], "missing"), broken);
    assert_eq!(column(&answer["changed"], "now"), json!([null, "lib.py:duty", null, null]));
    assert_eq!(column(&answer["tests"], "name"), json!(["test_app.py::TestPay::test_pay"]));
    assert_eq!(column(&answer["memories"], "state"), json!(["orphaned"]));
}

#[test]
fn a_deleted_file_breaks_its_importers_but_a_re_export_does_not() {
    let tree = shop();
    tree.rename("lib.py", "core.py");
    assert!(summary(&changes(&tree)["broken"], "missing").contains(&"app.py lib.py".to_owned()));
    tree.write("lib.py", "from core import Cart, rate\n");
    assert_eq!(changes(&tree)["broken"], json!([]));
}

#[test]
fn three_dots_mean_the_merge_base_and_a_revision_is_never_an_option() {
    let tree = shop();
    tree.git("branch topic");
    tree.write("on_main.py", "def later():\n    pass\n");
    tree.commit();
    tree.git("checkout -q topic");
    tree.write("on_topic.py", "def mine():\n    pass\n");
    tree.commit();
    let since = |rev: &str| ask::<Changes>(&tree.view(), json!({"rev": rev}));
    assert_eq!(summary(&since("main...")["changed"], "change"), ["on_topic.py:mine added"]);
    assert_eq!(summary(&since("main")["changed"], "change"), ["on_main.py:later removed", "on_topic.py:mine added"]);
    let output = tree.beside("written");
    for rev in [&format!("--output={}", output.display()), "--all...", "nothing", "main..topic"] {
        assert!(since(rev)["error"].as_str().unwrap().contains("not a revision"), "{rev}");
    }
    assert!(!output.exists());
}

#[test]
fn before_the_first_commit_everything_is_added() {
    let tree = Tree::new(&[("a.py", "def f():\n    pass\n")]);
    tree.git("init -q");
    assert_eq!(summary(&changes(&tree)["changed"], "change"), ["a.py:f added"]);
}

fn explore(tree: &Tree, query: &str, budget: usize) -> String {
    Explore { query: query.to_owned(), budget, as_json: false }.ask(&tree.view()).unwrap().to_string()
}

#[test]
fn explore_gives_source_paths_neighbours_tests_and_memories() {
    let tree = shapes();
    ask::<Remember>(&tree.view(), json!({"content": "`side` is in metres", "category": "warning"}));
    let text = explore(&tree, "`report` `side`", 10_000);
    for part in [
        "13\tdef side():\n14\t    return 2\n",
        "report -> total (at geo/app.py:12) -> Square.area (dispatch at geo/app.py:4) -> side (at geo/shapes.py:7)",
        "tests:\n  a_tests/side/test_side.py:3 test_side",
        "warning about geo/shapes.py:side (current",
    ] {
        assert!(text.contains(part), "{part}\n{text}");
    }
    assert_eq!(explore(&tree, "Square Square.area", 10_000).matches("return side()").count(), 1);
}

#[test]
fn explore_outlines_a_large_class_and_keeps_to_any_budget() {
    let methods = (0..300).map(|n| format!("    def step_{n}(self):\n        return self.step_{}()\n", n + 1));
    let tree = Tree::new(&[("big.py", &format!("class Big:\n{}", methods.collect::<String>()))]);
    let text = explore(&tree, "Big", 10_000);
    assert!(text.contains("def step_1(self)") && text.contains("more members") && !text.contains("return"), "{text}");
    for budget in [500, 1000, 3000, 10_000] {
        for query in ["Big", "which step comes next", "step_5 step_7 big.py"] {
            assert!(explore(&tree, query, budget).len() < budget, "{query} in {budget}");
            let json = Explore { query: query.to_owned(), budget, as_json: true }.ask(&tree.view()).unwrap();
            assert!(serde_json::to_string(&json).unwrap().len() < budget, "{query} in {budget} of JSON");
        }
    }
}
