//! Every answer describes the tree as it is now, whether it is scanned or watched.

use std::fs::{self, File};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::thread;

use kenning_engine::project::{Freshness, IndexOptions, Progress, Project, View};

use crate::support::{Tree, def, files, symbols};

/// Runs `scenario` with a way to look that scans, and again with one that watches.
fn both_ways(scenario: impl Fn(&Tree, &dyn Fn() -> View)) {
    let new_tree = || Tree::committed(&[("pkg/a.py", &def("one"))]);
    let tree = new_tree();
    tree.view();
    scenario(&tree, &|| tree.view());

    let tree = new_tree();
    let watched = tree.project().watch(Freshness::Checked);
    // The call after a new folder is watched scans once more, which could hide a missed event.
    let look = || {
        let view = watched.view().unwrap();
        watched.view().unwrap();
        view
    };
    look();
    scenario(&tree, &look);
}

#[test]
fn edits_and_new_and_deleted_files_are_seen() {
    both_ways(|tree, look| {
        tree.write("pkg/a.py", def("two"));
        assert_eq!(symbols(&look()), ["pkg/a.py:two"]);
        tree.write("new/deep/b.py", def("three"));
        assert_eq!(files(&look()), ["new/deep/b.py", "pkg/a.py"]);
        tree.write("new/deep/b.py", def("four"));
        tree.remove("pkg");
        assert_eq!(symbols(&look()), ["new/deep/b.py:four"]);
        tree.remove("new/deep/b.py");
        assert!(files(&look()).is_empty());
        tree.write("new/deep/c.py", "");
        assert_eq!(files(&look()), ["new/deep/c.py"]);
    });
}

#[test]
fn renamed_and_replaced_folders_are_followed() {
    both_ways(|tree, look| {
        tree.write("pkg/sub/b.py", def("two"));
        look();
        tree.rename("pkg", "lib.d");
        assert_eq!(files(&look()), ["lib.d/a.py", "lib.d/sub/b.py"]);
        tree.rename("lib.d", "../away");
        tree.rename("../away", "lib.d");
        look();
        tree.write("lib.d/sub/b.py", def("six"));
        assert_eq!(symbols(&look()), ["lib.d/a.py:one", "lib.d/sub/b.py:six"]);

        tree.remove("lib.d");
        tree.write("lib.d/sub/b.py", def("ten"));
        look();
        tree.write("lib.d/sub/b.py", def("end"));
        assert_eq!(symbols(&look()), ["lib.d/sub/b.py:end"]);
    });
}

#[test]
fn a_project_replaced_as_a_whole_is_seen() {
    both_ways(|tree, look| {
        fs::rename(tree.path(), tree.beside("old")).unwrap();
        tree.write("pkg/a.py", def("two"));
        assert_eq!(symbols(&look()), ["pkg/a.py:two"]);
        tree.write("pkg/a.py", def("six"));
        assert_eq!(symbols(&look()), ["pkg/a.py:six"]);
    });
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    both_ways(|tree, look| {
        let path = tree.path().join("pkg/a.py");
        let modified = fs::metadata(&path).unwrap().modified().unwrap();
        for number in 100..110 {
            tree.write("pkg/a.py", def(&format!("f{number}")));
            let file = File::options().write(true).open(&path).unwrap();
            file.set_modified(modified).unwrap();
            assert_eq!(symbols(&look()), [format!("pkg/a.py:f{number}")]);
        }
    });
}

#[test]
fn an_edit_through_a_hard_link_is_seen() {
    both_ways(|tree, look| {
        fs::write(tree.beside("shared.py"), def("two")).unwrap();
        fs::hard_link(tree.beside("shared.py"), tree.path().join("b.py")).unwrap();
        look();
        fs::write(tree.beside("shared.py"), def("six")).unwrap();
        assert_eq!(symbols(&look()), ["b.py:six", "pkg/a.py:one"]);
    });
}

#[test]
fn branch_switches_and_restores_are_seen() {
    both_ways(|tree, look| {
        tree.git("switch -q -c other");
        tree.git("mv pkg/a.py b.py");
        tree.commit();
        assert_eq!(symbols(&look()), ["b.py:one"]);
        tree.git("switch -q main");
        assert_eq!(symbols(&look()), ["pkg/a.py:one"]);
        tree.write("pkg/a.py", def("two"));
        look();
        tree.git("restore .");
        assert_eq!(symbols(&look()), ["pkg/a.py:one"]);
    });
}

#[test]
fn changed_ignore_rules_and_tracking_are_seen() {
    both_ways(|tree, look| {
        tree.write("gen/b.py", "");
        tree.write(".gitignore", "gen/\n");
        assert_eq!(files(&look()), ["pkg/a.py"]);
        tree.git("add -f gen/b.py");
        assert_eq!(files(&look()), ["gen/b.py", "pkg/a.py"]);
        tree.git("rm -q --cached gen/b.py");
        assert_eq!(files(&look()), ["pkg/a.py"]);
        tree.write(".gitignore", "gem/\n");
        assert_eq!(files(&look()), ["gen/b.py", "pkg/a.py"]);
        tree.write(".kenningignore", "pkg\n");
        assert_eq!(files(&look()), ["gen/b.py"]);
        tree.write(".git/info/exclude", "b.py\n");
        assert!(files(&look()).is_empty());
    });
}

#[test]
fn a_file_that_gains_or_loses_a_shebang_is_seen() {
    both_ways(|tree, look| {
        tree.write("run", "x = 1\n");
        assert_eq!(files(&look()), ["pkg/a.py"]);
        tree.write("run", "#!/usr/bin/python3\nx = 1\n");
        assert_eq!(files(&look()), ["pkg/a.py", "run"]);
        tree.write("run", "x = 1\n");
        assert_eq!(files(&look()), ["pkg/a.py"]);
    });
}

#[test]
fn a_deleted_index_is_built_again() {
    both_ways(|tree, look| {
        tree.remove(".kenning");
        assert_eq!(symbols(&look()), ["pkg/a.py:one"]);
        tree.write("pkg/a.py", def("two"));
        assert_eq!(symbols(&look()), ["pkg/a.py:two"]);
    });
}

#[test]
fn random_edits_give_the_bytes_of_a_rebuild() {
    both_ways(|tree, look| {
        let mut random = fastrand::Rng::with_seed(4);
        let mut pick = |choices: &[&'static str]| *random.choice(choices).unwrap();
        for step in 0..40 {
            let folder = pick(&["pkg", "pkg/sub", "lib"]);
            let path = format!("{folder}/{}", pick(&["a.py", "b.py", "__init__.py"]));
            let exists = |path: &str| tree.path().join(path).exists();
            match pick(&["write", "write", "import", "remove", "move", "ignore"]) {
                "import" => tree.write(&path, "from pkg.a import one\none()\n"),
                "remove" if exists(&path) => tree.remove(&path),
                "move" if exists(folder) => tree.rename(folder, &format!("moved{step}")),
                "ignore" => tree.write(".kenningignore", pick(&["", "b.py", "moved*"])),
                _ => tree.write(&path, def(pick(&["one", "two"]))),
            }
            let view = look();
            let texts = files(&view).into_iter();
            let texts: Vec<_> = (texts.map(|path| (view.source(&path).unwrap(), path))).collect();
            let texts: Vec<_> = texts.iter().map(|(text, path)| (&**path, &**text)).collect();
            let rebuilt = crate::support::snapshot_of(&texts);
            assert!(view.snapshot().bytes() == rebuilt.bytes(), "step {step}");
            assert_eq!(tree.index().parsed, 0, "step {step}");
            assert_eq!(files(&tree.view()), files(&view), "step {step}");
        }
    });
}

#[test]
fn only_what_changed_is_parsed() {
    let tree = Tree::new(&[("a.py", &def("one")), ("b.py", &def("two"))]);
    let counts = |options| {
        let report = tree.index_with(&options);
        (report.parsed, report.reused)
    };
    assert_eq!(counts(IndexOptions::default()), (2, 0));
    tree.write("a.py", def("one"));
    assert_eq!(counts(IndexOptions::default()), (0, 2));
    tree.write("a.py", def("six"));
    assert_eq!(counts(IndexOptions::default()), (1, 1));
    let full = IndexOptions { full: true, ..Default::default() };
    assert_eq!(counts(full), (2, 0));
}

#[test]
fn no_refresh_answers_from_the_index_as_it_is() {
    let tree = Tree::committed(&[("a.py", &def("one"))]);
    let as_is = || tree.project().open(Freshness::AsIs, &|_| {});
    assert!(as_is().err().unwrap().what().starts_with("no index in"));
    tree.index();
    tree.write("a.py", def("two"));
    let view = as_is().unwrap();
    assert_eq!(symbols(&view), ["a.py:one"]);
    let refusal = view.source("a.py").unwrap_err();
    assert_eq!(refusal.what(), "a.py has changed since it was indexed");
}

#[test]
fn one_of_a_crowd_builds_and_the_rest_wait() {
    let tree = Tree::committed(&[("a.py", &def("one"))]);
    let (builders, start) = (AtomicUsize::new(0), Barrier::new(8));
    let query = || {
        let built = AtomicBool::new(false);
        let note = |progress| _ = built.fetch_or(progress == Progress::Writing, SeqCst);
        start.wait();
        let view = tree.project().open(Freshness::Checked, &note).unwrap();
        builders.fetch_add(built.into_inner().into(), SeqCst);
        assert_eq!(symbols(&view), ["a.py:one"]);
    };
    thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(query))));
    assert_eq!(builders.into_inner(), 1);
}

#[test]
fn eight_readers_beside_two_writers_see_whole_graphs() {
    let version = |n: usize| def(&format!("first{n}")) + &def(&format!("last{n}"));
    let tree = Tree::committed(&[("w0.py", &version(0)), ("w1.py", &version(0))]);
    tree.index();
    let write = |writer: usize| {
        for n in 1..8 {
            tree.write(&format!("w{writer}.tmp"), version(n));
            tree.rename(&format!("w{writer}.tmp"), &format!("w{writer}.py"));
            let own = format!("w{writer}.py:last{n}");
            assert!(symbols(&tree.view()).contains(&own));
        }
    };
    let read = |freshness| {
        for _ in 0..15 {
            let view = tree.project().open(freshness, &|_| {}).unwrap();
            view.snapshot().verify().unwrap();
            let symbols = symbols(&view);
            assert_eq!(symbols.len(), 4);
            assert!((symbols.chunks(2)).all(|pair| pair[0].replace("first", "last") == pair[1]));
        }
    };
    thread::scope(|scope| {
        for n in 0..2 {
            scope.spawn(move || write(n));
        }
        for freshness in [Freshness::Checked, Freshness::AsIs].repeat(4) {
            scope.spawn(move || read(freshness));
        }
    });
    let left = fs::read_dir(tree.path().join(".kenning")).unwrap().count();
    assert_eq!(left, 3, "the state, one snapshot and .gitignore");
}

#[test]
fn a_snapshot_travels_and_seeds_another_checkout() {
    let sources = [("a.py", &*def("one")), ("b.py", &*def("two"))];
    let (first, second) = (Tree::new(&sources), Tree::new(&sources));
    let export = |tree: &Tree, with_source| {
        let output = tree.beside(&format!("out/{with_source}.kng"));
        fs::create_dir_all(tree.beside("out")).unwrap();
        tree.index_with(&IndexOptions {
            output: Some(output.clone()),
            with_source,
            with_memories: with_source,
            ..Default::default()
        });
        output
    };
    first.write(".kenning-memories/note.md", "Keep it short.");
    let (bare, full) = (export(&first, false), export(&first, true));
    assert!(fs::read(&bare).unwrap() == fs::read(export(&second, false)).unwrap());

    second.remove(".kenning");
    second.write("b.py", def("six"));
    let report = second.index_with(&IndexOptions { from: Some(bare.clone()), ..Default::default() });
    assert_eq!((report.parsed, report.reused), (1, 1));

    let open = |file| {
        let project = Project::locate(&second.settings(), Some(file), second.path()).unwrap();
        project.open(Freshness::Checked, &|_| {}).unwrap()
    };
    assert_eq!(open(&bare).source("a.py").unwrap(), def("one"));
    let refusal = open(&bare).source("b.py").unwrap_err();
    assert!(refusal.what().ends_with("b.py on disk has changed since"));
    assert!(open(&bare).embedded_memories().unwrap().is_empty());
    assert_eq!(open(&full).source("b.py").unwrap(), def("two"));
    assert_eq!(open(&full).embedded_memories().unwrap()[0].bytes, b"Keep it short.");
}
