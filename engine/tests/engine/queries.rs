//! Naming symbols, and the answers about one: `context`, `impact`, `trace` and `read`.

use kenning_engine::project::View;
use kenning_engine::query::{
    Failure, Query, context::Context, impact::Impact, naming, overview::Overview, read::Read, trace::Trace,
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::Tree;

const SHAPES: &str = "\
class Shape:
    def area(self):
        return 0

class Square(Shape):
    def area(self):
        return side()

class Circle(Shape):
    def area(self):
        return super().area()

def side():
    return 2
";

const APP: &str = "\
from geo.shapes import Shape, Square

def total(shape: Shape):
    return shape.area()

def one():
    square = Square()
    square.area()
    return square.area()

def report(shapes):
    return total(shapes[0])

def vague(thing):
    return thing.area()
";

pub fn shapes() -> Tree {
    Tree::new(&[
        ("geo/__init__.py", ""),
        ("geo/shapes.py", SHAPES),
        ("geo/app.py", APP),
        ("main.py", "import geo.app\n"),
        ("a_tests/side/test_side.py", "from geo.shapes import side\n\ndef test_side():\n    assert side()\n"),
    ])
}

/// The JSON of an answer, or of the reason that there is none.
pub fn ask<Q: Query + DeserializeOwned>(view: &View, request: Value) -> Value {
    match serde_json::from_value::<Q>(request).unwrap().ask(view) {
        Ok(reply) => serde_json::to_value(reply).unwrap(),
        Err(Failure::Miss(miss)) => serde_json::to_value(miss).unwrap(),
        Err(Failure::Error(error)) => json!({"error": error.to_string()}),
    }
}

/// One key of each row.
pub fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap_or_else(|| panic!("not rows: {rows}")).iter().map(|row| row[key].clone()).collect()
}

#[test]
fn every_way_of_naming_finds_the_symbol() {
    let tree = shapes();
    let view = tree.view();
    let named = |text: &str| naming::one(&view, text).unwrap_or_else(|miss| panic!("{text}: {miss:?}")).qname();
    let uid = naming::one(&view, "Square.area").unwrap().uid().to_string();
    let absolute = format!("{}/geo/shapes.py:7", tree.path().display());
    for text in [
        &uid,
        &absolute,
        "geo/shapes.py:Square.area",
        "shapes.py:Square.area",
        "geo/shapes.py::Square::area",
        "geo.shapes.Square.area",
        "shapes.Square.area",
        "Square::area",
        "`Square.area()`",
        "./geo/shapes.py:6",
        "geo/shapes.py:7:16",
    ] {
        assert_eq!(named(text), "geo/shapes.py:Square.area", "{text}");
    }
    for text in ["geo/app.py", "app.py", "geo.app", "geo/app", "geo/app.py:1"] {
        assert_eq!(named(text), "geo/app.py", "{text}");
    }
    assert_eq!(named("geo/"), "geo");
    assert_eq!(named("side"), "geo/shapes.py:side", "a definition wins over a folder");
}

#[test]
fn names_are_spelled_as_each_language_spells_them() {
    let tree = Tree::new(&[
        ("go.mod", "module example.com/x/y\n"),
        ("plumbing/hash.go", "package plumbing\nfunc NewHash() {}\n"),
        ("User.java", "package com.acme;\nclass User {\n  User() {}\n  void save() {}\n  void save(int n) {}\n}\n"),
    ]);
    let view = tree.view();
    let lines = |text| naming::matches(&view, text).iter().map(|node| node.line()).collect::<Vec<_>>();
    assert_eq!(lines("plumbing.NewHash"), [2]);
    assert_eq!(lines("example.com/x/y/plumbing.NewHash"), [2]);
    assert_eq!(lines("User"), [2], "the class, and not its constructor");
    assert_eq!(lines("com.acme.User#save"), [4, 5]);
    assert_eq!(lines("User.java:User.save@5"), [5]);
}

#[test]
fn several_matches_are_listed_and_none_gives_near_misses() {
    let tree = shapes();
    let view = tree.view();
    let several = ask::<Context>(&view, json!({"symbol": "area"}));
    assert_eq!(several["candidates"].as_array().unwrap().len(), 3);
    assert_eq!(several["candidates"][0]["qname"], "geo/shapes.py:Shape.area");
    for (typo, meant) in [
        ("Sqare", "geo/shapes.py:Square"),
        ("Circle.aera", "geo/shapes.py:Circle.area"),
        ("Cirle.area", "geo/shapes.py:Circle.area"),
        ("square", "geo/shapes.py:Square"),
        ("geo/shaps.py", "geo/shapes.py"),
    ] {
        assert_eq!(ask::<Context>(&view, json!({"symbol": typo}))["suggestions"][0]["qname"], meant, "{typo}");
    }
    for text in ["", ":", "::", ".", "geo/app.py:999", "uare.area", "../geo/app.py", "/etc/passwd", &"é.".repeat(5000)]
    {
        assert!(naming::one(&view, text).is_err(), "{text}");
    }
}

#[test]
fn impact_goes_through_dispatch_but_not_through_super() {
    let tree = shapes();
    let impact = ask::<Impact>(&tree.view(), json!({"symbol": "Square.area"}));
    let first = &impact["by_depth"]["1"];
    assert_eq!(column(first, "qname"), json!(["geo/app.py:one", "geo/app.py:total"]));
    assert_eq!(column(first, "dispatch"), json!([null, true]));
    assert_eq!(column(first, "site_line"), json!([8, 4]));
    assert_eq!((&first[0]["also_at"], &first[1]["through"]), (&json!([9]), &json!("Shape.area")));
    assert_eq!(column(&impact["by_depth"]["2"], "qname"), json!(["geo/app.py:report"]));
    assert_eq!((&impact["total"], &impact["possible"]), (&json!(3), &json!(1)));
    assert_eq!(impact["possible_sites"][0]["qname"], "geo/app.py:vague");
    assert_eq!(impact["files_affected"], json!(["geo/app.py"]));
}

#[test]
fn impact_puts_tests_last_and_counts_what_it_cuts() {
    let tree = shapes();
    let impact = ask::<Impact>(&tree.view(), json!({"symbol": "side", "depth": 1, "per_depth": 1}));
    assert_eq!(column(&impact["by_depth"]["1"], "qname"), json!(["geo/shapes.py:Square.area"]));
    assert_eq!((&impact["total"], &impact["truncated"]), (&json!(2), &json!({"by_depth.1": 1})));
}

#[test]
fn impact_of_a_class_has_its_members_users_and_of_a_file_its_importers() {
    let tree = shapes();
    let first = |symbol| column(&ask::<Impact>(&tree.view(), json!({"symbol": symbol}))["by_depth"]["1"], "qname");
    assert_eq!(first("Square"), json!(["geo/app.py:one", "geo/app.py:total"]));
    assert_eq!(first("geo/app.py"), json!(["main.py"]));
    assert!(first("Shape").as_array().unwrap().contains(&json!("geo/shapes.py:Circle")));
}

#[test]
fn trace_follows_dispatch_and_gives_each_site() {
    let tree = shapes();
    let view = tree.view();
    let trace =
        |source, target, depth| ask::<Trace>(&view, json!({"source": source, "target": target, "max_depth": depth}));
    let found = trace("report", "side", 8);
    let path = ["geo/app.py:report", "geo/app.py:total", "geo/shapes.py:Square.area", "geo/shapes.py:side"];
    assert_eq!((column(&found["path"], "qname"), &found["length"]), (json!(path), &json!(3)));
    assert_eq!(column(&found["path"], "site_line"), json!([null, 12, 4, 7]));
    assert_eq!(column(&found["path"], "dispatch"), json!([null, null, true, null]));
    assert_eq!(trace("report", "side", 2)["found"], false);
    assert_eq!(trace("area", "side", 8)["length"], 1, "every candidate is tried");
    assert_eq!(trace("Shape.area", "side", 8)["length"], 2);
    assert_eq!(trace("Circle.area", "side", 8)["found"], false, "super is not dispatch");
    assert!(trace("side", "report", 8)["note"].as_str().unwrap().contains("other way"));
}

#[test]
fn context_lists_each_kind_of_neighbour() {
    let tree = shapes();
    let view = tree.view();
    let method = ask::<Context>(&view, json!({"symbol": "Square.area"}));
    assert_eq!(method["symbol"]["fqn"], "geo.shapes.Square.area");
    assert_eq!(method["defined_in"]["qname"], "geo/shapes.py:Square");
    for (list, qname) in [
        ("callers", "geo/app.py:one"),
        ("dispatch_callers", "geo/app.py:total"),
        ("calls", "geo/shapes.py:side"),
        ("overrides", "geo/shapes.py:Shape.area"),
    ] {
        assert_eq!(column(&method[list], "qname"), json!([qname]), "{list}");
    }
    let class = ask::<Context>(&view, json!({"symbol": "Shape", "limit": 1}));
    assert_eq!(column(&class["members"], "signature"), json!(["def area(self)"]));
    assert_eq!(column(&class["references"], "qname"), json!(["geo/app.py:total"]));
    assert_eq!(class["truncated"], json!({"extended_by": 1}));
    let file = ask::<Context>(&view, json!({"symbol": "geo/app.py"}));
    assert_eq!(column(&file["imports"], "name"), json!(["Shape", "Square"]));
    assert_eq!(column(&file["imported_by"], "qname"), json!(["main.py"]));
}

#[test]
fn read_gives_decorators_and_clean_line_ends() {
    let tree = Tree::new(&[("a.py", "\u{feff}x = 1\r\n@cached\r\ndef f():\r\n    return 1\r\n"), ("empty.py", "")]);
    let view = tree.view();
    let read = ask::<Read>(&view, json!({"symbol": "f"}));
    assert_eq!((&read["lines"], &read["source"]), (&json!([2, 4]), &json!("@cached\ndef f():\n    return 1")));
    assert_eq!(ask::<Read>(&view, json!({"symbol": "f", "from_line": 4}))["source"], "    return 1");
    assert_eq!(ask::<Read>(&view, json!({"symbol": "empty.py"}))["source"], "");
}

#[test]
fn answers_say_when_source_was_skipped() {
    let tree = shapes();
    assert_eq!(ask::<Impact>(&tree.view(), json!({"symbol": "side"})).get("skipped_files"), None);
    tree.write("blob.py", [0_u8; 4000]);
    let view = tree.view();
    assert_eq!(ask::<Impact>(&view, json!({"symbol": "side"}))["skipped_files"], 1);
    assert!(ask::<Read>(&view, json!({"symbol": "blob.py"}))["error"].as_str().unwrap().contains("not in the graph"));
    assert_eq!(ask::<Overview>(&view, json!({}))["skipped"][0]["path"], "blob.py");
}
