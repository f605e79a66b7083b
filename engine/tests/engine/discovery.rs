//! Which files are part of a project.

use std::fs;

use crate::support::{Tree, files, view_of};

const X: &str = "x = 1\n";

#[test]
fn a_checkout_gives_what_is_tracked_and_what_is_not_ignored() {
    let tree = Tree::committed(&[
        (".gitignore", "gen/\n*_pb.py\n"),
        ("app.py", X),
        ("gen/deep/kept.py", X),
        ("kept_pb.py", X),
        ("deleted.py", X),
        ("node_modules/vendored.py", X),
        (".github/tool.py", X),
    ]);
    tree.remove("deleted.py");
    for path in ["new.py", "gen/deep/new.py", "new_pb.py", "sub/wanted_pb.py"] {
        tree.write(path, X);
    }
    tree.write("sub/.gitignore", "\u{feff}!wanted_pb.py\r\n");
    let expected = [
        ".github/tool.py",
        "app.py",
        "gen/deep/kept.py",
        "kept_pb.py",
        "new.py",
        "node_modules/vendored.py",
        "sub/wanted_pb.py",
    ];
    assert_eq!(files(&tree.view()), expected);
}

#[test]
fn every_form_of_gits_index_is_read() {
    for (init, then) in [
        ("init -q --object-format=sha256", "status"),
        ("init -q", "update-index --index-version 4"),
        ("init -q", "update-index --split-index"),
    ] {
        let tree = Tree::new(&[(".gitignore", "*.py\n"), ("tracked.py", X)]);
        tree.git(init);
        tree.commit();
        tree.git(then);
        tree.write("ignored.py", X);
        assert_eq!(files(&tree.view()), ["tracked.py"], "{init}; {then}");
    }
}

#[test]
fn a_damaged_git_index_is_reported() {
    let tree = Tree::committed(&[("a.py", X)]);
    tree.write(".git/index", "DIRC and then nonsense, long enough to hold a checksum");
    let report = tree.index();
    assert_eq!((report.files, &*report.skipped[0].path), (1, ".git/index"));
}

#[test]
fn the_users_and_the_repositorys_own_excludes_apply() {
    let tree = Tree::committed(&[]);
    for path in ["a.py", "b.py", "c.py", "d.py"] {
        tree.write(path, X);
    }
    tree.write(".git/info/exclude", "a.py\n");
    tree.write("../user/.config/git/ignore", "b.py\n");
    assert_eq!(files(&tree.view()), ["c.py", "d.py"]);

    tree.write("../user/.gitconfig", "[core]\n\texcludesFile = ~/mine\n");
    tree.write("../user/mine", "c.py\n");
    assert_eq!(files(&tree.view()), ["b.py", "d.py"]);
}

#[test]
fn kenningignore_overrules_git() {
    let tree = Tree::committed(&[
        (".kenningignore", "third_party/\n*_gen.py\n!wanted_gen.py\n"),
        ("third_party/lib.py", X),
        ("a_gen.py", X),
        ("wanted_gen.py", X),
    ]);
    assert_eq!(files(&tree.view()), ["wanted_gen.py"]);
}

#[test]
fn outside_a_checkout_what_tools_made_is_left_out() {
    let tree = Tree::new(&[
        (".gitignore", "secret.py\n"),
        ("secret.py", X),
        ("pyproject.toml", ""),
        ("build/lib/app.py", X),
        ("node_modules/pkg/tool.py", X),
        ("any-name/pyvenv.cfg", ""),
        ("any-name/bin/activate_this.py", X),
        ("venv/bin/tool.py", X),
        ("src/build/step.py", X),
        ("src/venv/__init__.py", X),
    ]);
    let expected = ["src/build/step.py", "src/venv/__init__.py"];
    assert_eq!(files(&tree.view()), expected);
}

#[test]
fn an_unpacked_tree_that_ignores_everything_is_still_indexed() {
    let tree = Tree::new(&[
        (".gitignore", "*_gen.py\n/*\n!/debian/\n"),
        ("src/a.py", X),
        ("src/a_gen.py", X),
        ("cache/.gitignore", "*\n"),
        ("cache/b.py", X),
    ]);
    assert_eq!(files(&tree.view()), ["src/a.py"]);
}

#[test]
fn scripts_are_known_by_their_shebang_and_extensions_in_any_case() {
    let tree = Tree::new(&[
        ("bin/deploy", "#!/usr/bin/env python3\nx = 1\n"),
        ("bin/notes", "x = 1\n"),
        ("OLD.PY", X),
        ("a b/é 世界.py", X),
    ]);
    let expected = ["OLD.PY", "a b/é 世界.py", "bin/deploy"];
    assert_eq!(files(&tree.view()), expected);
}

#[test]
fn a_subfolder_of_a_checkout_follows_the_rules_above_it() {
    let tree = Tree::committed(&[(".gitignore", "/app/*_gen.py\nscratch/\n"), ("app/kept_gen.py", X), ("other.py", X)]);
    tree.write("app/new_gen.py", X);
    tree.write("app/new.py", X);
    tree.write("scratch/try.py", X);
    let app = tree.project_at("app");
    assert_eq!(files(&view_of(&app)), ["kept_gen.py", "new.py"]);
    assert_eq!(files(&view_of(&tree.project_at("scratch"))), ["try.py"]);

    tree.write(".gitignore", "new.py\n");
    assert_eq!(files(&view_of(&app)), ["kept_gen.py", "new_gen.py"]);
}

#[test]
fn submodules_are_indexed_under_their_own_rules() {
    let library = Tree::committed(&[(".gitignore", "*_gen.py\n"), ("kept_gen.py", X)]);
    let tree = Tree::committed(&[("app.py", X)]);
    tree.git(&format!("submodule add -q {} deps/lib", library.path().display()));
    tree.write(".gitignore", "deps/\nnew.py\n");
    tree.write("deps/lib/new.py", X);
    tree.write("deps/lib/new_gen.py", X);
    let expected = ["app.py", "deps/lib/kept_gen.py", "deps/lib/new.py"];
    assert_eq!(files(&tree.view()), expected);
}

#[test]
fn a_nested_worktree_has_its_own_graph_from_its_siblings_facts() {
    let tree = Tree::committed(&[("a.py", X), ("b.py", "y = 2\n"), ("c.py", "z = 3\n")]);
    tree.index();
    tree.git("worktree add -q trees/fix");
    tree.write("trees/fix/b.py", "y = 20\n");
    let worktree = tree.project_at("trees/fix");
    let report = worktree.index(&Default::default(), &|_| {}).unwrap();
    assert_eq!((report.parsed, report.reused), (1, 2));
    assert_eq!(view_of(&worktree).source("b.py").unwrap(), "y = 20\n");
    assert_eq!(files(&tree.view()), ["a.py", "b.py", "c.py"]);
}

#[test]
fn indexing_leaves_a_checkout_clean() {
    let tree = Tree::committed(&[("a.py", X)]);
    let index_before = fs::read(tree.path().join(".git/index")).unwrap();
    tree.index();
    assert_eq!(fs::read(tree.path().join(".git/index")).unwrap(), index_before);
    assert_eq!(tree.git("status --porcelain"), "");
}
