//! `sql`: that lookups find what a scan would, and that nothing but reading is possible.

use std::time::Duration;

use kenning_engine::project::View;
use kenning_engine::query::sql::Sql;
use serde_json::{Value, json};

use crate::queries::{ask, shapes};

fn rows(view: &View, query: &str) -> Value {
    let answer = ask::<Sql>(view, json!({"query": query, "limit": 0}));
    answer.get("rows").unwrap_or_else(|| panic!("{query}: {answer}")).clone()
}

#[test]
fn joins_and_recursion_work() {
    let tree = shapes();
    let view = tree.view();
    let callers = "WITH RECURSIVE up(id) AS (SELECT id FROM node WHERE qname = 'geo/shapes.py:Shape.area'
        UNION SELECT src FROM edge JOIN up ON dst = up.id WHERE kind = 'CALLS' AND confidence > 0.5)
        SELECT name FROM up JOIN node USING (id) WHERE kind = 'Function' ORDER BY 1";
    assert_eq!(rows(&view, callers), json!([["report"], ["total"]]));
    let imports = "SELECT module, i.name, alias, t.path FROM imports i JOIN node f ON f.id = file
        JOIN node t ON t.id = target WHERE f.path = 'main.py'";
    assert_eq!(rows(&view, imports), json!([["geo.app", null, null, "geo/app.py"]]));
    assert_eq!(rows(&view, "SELECT count(*) FROM pragma_table_info('edge')"), json!([[5]]));
    assert_eq!(rows(&view, "SELECT count(*) FROM sqlite_master, json_each('[1]')"), json!([[5]]));
    assert_eq!(
        ask::<Sql>(&view, json!({"query": "VALUES (1), (2), (3);", "limit": 1}))["truncated"],
        json!({"rows": 2})
    );
}

#[test]
fn the_manuals_examples_run() {
    let tree = shapes();
    let view = tree.view();
    let examples = include_str!("../../../docs/graph.md").split("```sql").skip(1);
    let counts = examples.map(|rest| rows(&view, rest.split("```").next().unwrap()).as_array().unwrap().len());
    assert_eq!(counts.collect::<Vec<_>>(), [5, 3, 0]);
}

/// A unary plus hides a column from the planner.
#[test]
fn every_lookup_agrees_with_a_scan() {
    let tree = shapes();
    let view = tree.view();
    for (table, columns) in [
        ("node", "id kind name qname path line lang signature uid fqn doc"),
        ("edge", "src dst kind confidence line"),
        ("imports", "file module name target"),
    ] {
        for column in columns.split(' ') {
            let join = |plus| {
                format!(
                    "SELECT a.rowid, b.rowid FROM {table} a CROSS JOIN {table} b ON {plus}b.{column} = +a.{column} ORDER BY 1, 2"
                )
            };
            assert_eq!(rows(&view, &join("")), rows(&view, &join("+")), "{table}.{column}");
        }
    }
    let count = |condition: &str| rows(&view, &format!("SELECT count(*) FROM {condition}"))[0][0].clone();
    for (condition, expected) in [
        ("node WHERE id = '3'", 1),
        ("node WHERE id = 3.5 OR id = -1 OR id = 1e30 OR id = NULL", 0),
        ("node WHERE name = 'square'", 0),
        ("node WHERE name = 'square' COLLATE NOCASE", 1),
        ("node WHERE name IN ('Square', 'area')", 4),
    ] {
        assert_eq!(count(condition), expected, "{condition}");
    }
    assert_eq!(count("edge WHERE src = 4 OR dst = 5 OR dst = 4"), count("edge WHERE +src = 4 OR +dst = 5 OR +dst = 4"));
}

#[test]
fn nothing_can_be_written_attached_or_loaded() {
    let tree = shapes();
    let view = tree.view();
    let file = tree.beside("out.db");
    for query in [
        "DELETE FROM node".to_owned(),
        "CREATE TEMP TABLE t(a)".to_owned(),
        "DROP TABLE edge".to_owned(),
        "PRAGMA hard_heap_limit = 0".to_owned(),
        "SELECT * FROM pragma_database_list".to_owned(),
        "SELECT 1; SELECT 2".to_owned(),
        "SELECT load_extension('x')".to_owned(),
        "BEGIN".to_owned(),
        String::new(),
        format!("ATTACH '{}' AS other", file.display()),
        format!("VACUUM INTO '{}'", file.display()),
    ] {
        assert!(ask::<Sql>(&view, json!({"query": query}))["error"].is_string(), "{query}");
    }
    assert!(!file.exists());
}

#[test]
fn time_and_memory_are_limited() {
    let tree = shapes();
    let view = tree.view();
    let failure =
        |query: &str, time| Sql { query: query.to_owned(), limit: 1 }.run_within(&view, time).unwrap_err().to_string();
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
    assert!(failure(&format!("{endless} SELECT i FROM n"), Duration::from_millis(50)).contains("time limit"));
    assert!(failure("SELECT zeroblob(1000000000)", Duration::from_secs(60)).contains("memory limit"));
    assert!(
        failure("SELEKT", Duration::from_secs(60))
            .starts_with("bad SQL: near \"SELEKT\": syntax error; the tables are node(id")
    );
}
