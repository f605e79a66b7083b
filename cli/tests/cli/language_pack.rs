//! A language from a grammar library. Lua's grammar crate is compiled to stand in for Luau's.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

fn grammar_crate() -> PathBuf {
    let arguments = ["metadata", "--offline", "--format-version", "1", "--filter-platform", "host-tuple"];
    let metadata: Value = serde_json::from_slice(&output(Command::new(env!("CARGO")).args(arguments))).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "tree-sitter-lua");
    Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("")
}

#[test]
fn a_grammar_library_gives_symbols_and_calls_by_name() {
    let scratch = tempfile::tempdir().unwrap();
    let [grammars, repository] = ["grammars", "repository"].map(|name| scratch.path().join(name));
    [&grammars, &repository].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
    fs::write(repository.join("a.luau"), "-- Starts.\nfunction start()\n  finish()\n  print(1)\nend\n").unwrap();
    fs::write(repository.join("b.luau"), "function finish() end\n").unwrap();
    fs::write(repository.join("c.py"), "def finish(): pass\n").unwrap();
    let kenning = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kenning"));
        command.env_clear().env("KENNING_HOME", scratch.path().join("home")).env("KENNING_GRAMMARS", &grammars);
        serde_json::from_slice::<Value>(&output(command.current_dir(&repository).arg("--json").args(arguments)))
            .unwrap()
    };
    assert_eq!(kenning(&["index"])["files"], 1);

    let source = grammar_crate();
    let library = format!("{}tree_sitter_luau{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    let arguments =
        ["-shared", "-fPIC", "-Dtree_sitter_lua=tree_sitter_luau", "-Isrc", "src/parser.c", "src/scanner.c", "-o"];
    output(Command::new("cc").current_dir(&source).args(arguments).arg(grammars.join(library)));
    fs::copy(source.join("queries/tags.scm"), grammars.join("luau.tags.scm")).unwrap();

    let calls = "SELECT s.qname, s.lang, s.doc, d.qname, e.confidence FROM edge e \
                 JOIN node s ON s.id = e.src JOIN node d ON d.id = e.dst WHERE e.kind = 'CALLS'";
    assert_eq!(kenning(&["sql", calls])["rows"], json!([["a.luau:start", "luau", "Starts.", "b.luau:finish", 0.3]]));
}
