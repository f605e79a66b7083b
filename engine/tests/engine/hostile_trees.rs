//! Odd files, links that lead out, and indexes that are damaged or came from elsewhere.

#![cfg(unix)]

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use kenning_engine::extract::MAX_FILE_BYTES;
use kenning_engine::project::{Freshness, IndexOptions, Progress, Project, Root, Settings, replace_file};

use crate::support::{Tree, def, files, symbols, view_of};

fn skipped(tree: &Tree) -> Vec<String> {
    let skipped = tree.index().skipped.into_iter();
    (skipped.map(|file| format!("{}: {}", file.path, file.reason))).collect()
}

fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = Root::new(folder).unwrap().list("").unwrap();
    entries.into_iter().map(|entry| entry.name).collect()
}

fn snapshot_file(tree: &Tree) -> PathBuf {
    let folder = tree.path().join(".kenning");
    let name = names_in(&folder).into_iter().find(|it| it.ends_with(".kng"));
    folder.join(name.unwrap())
}

#[test]
fn pipes_and_huge_files_are_skipped_without_being_read() {
    let tree = Tree::committed(&[("a.py", "")]);
    tree.remove(".git/info/exclude");
    for path in ["pipe.py", "script", ".gitignore", ".kenningignore", ".git/info/exclude"] {
        make_pipe(&tree.path().join(path));
    }
    let huge = File::create(tree.path().join("huge.py")).unwrap();
    huge.set_len(1 << 36).unwrap();
    let too_large = format!("huge.py: larger than {} MiB", MAX_FILE_BYTES.div_ceil(1 << 20));
    assert_eq!(skipped(&tree), [&too_large, "pipe.py: not a regular file"]);
    assert_eq!(files(&tree.view()), ["a.py"]);

    tree.write("huge.py", "");
    assert_eq!(files(&tree.view()), ["a.py", "huge.py"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_is_reported() {
    use std::os::unix::ffi::OsStrExt;
    let tree = Tree::new(&[("a.py", "")]);
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.py");
    fs::write(tree.path().join(name), "").unwrap();
    assert_eq!(skipped(&tree), ["caf\\xe9.py: its name is not UTF-8"]);
}

#[test]
fn a_file_that_vanishes_midway_costs_only_itself() {
    let tree = Tree::new(&[("large.py", &def("larger_and_so_first")), ("b.py", "")]);
    for number in 0..200 {
        tree.write(&format!("more/{number}.py"), "x = 1\n");
    }
    let remove = |progress| {
        if matches!(progress, Progress::Parsing { .. }) {
            let _ = fs::remove_file(tree.path().join("b.py"));
        }
    };
    let options = IndexOptions { jobs: std::num::NonZeroUsize::new(1), ..Default::default() };
    let report = tree.project().index(&options, &remove).unwrap();
    assert_eq!(report.files, 201);
    assert_eq!(report.skipped[0].reason, "removed while it was being indexed");
    assert_eq!(tree.view().snapshot().skipped().len(), 0);
}

#[test]
fn an_edit_made_during_a_build_shows_in_the_next_answer() {
    let tree = Tree::new(&[("a.py", &def("one"))]);
    let edit = |progress| {
        if progress == Progress::Writing {
            tree.write("a.py", def("two"));
            tree.write("b.py", def("six"));
        }
    };
    tree.project().open(Freshness::Checked, &edit).unwrap();
    assert_eq!(symbols(&tree.view()), ["a.py:two", "b.py:six"]);
}

#[test]
fn links_are_never_followed() {
    let tree = Tree::new(&[("a.py", &def("one")), ("../outside/secret.py", &def("secret"))]);
    let link = |target: &str, path: &str| symlink(target, tree.path().join(path)).unwrap();
    link("../outside/secret.py", "leak.py");
    link("../outside", "folder");
    link("a.py", "alias.py");
    link(".", "loop");
    assert_eq!(skipped(&tree), ["leak.py: a symbolic link, which is not followed"]);
    assert_eq!(symbols(&tree.view()), ["a.py:one"]);
}

#[test]
fn a_folder_that_becomes_a_link_is_not_read_through() {
    let tree = Tree::new(&[("pkg/a.py", &def("one"))]);
    let before = tree.view();
    tree.rename("pkg", "../outside");
    symlink("../outside", tree.path().join("pkg")).unwrap();
    assert!(before.source("pkg/a.py").is_err());
    assert!(files(&tree.view()).is_empty());
}

#[test]
fn a_root_confines_every_path() {
    let tree = Tree::new(&[("a.py", "inside"), ("../outside/secret", "outside")]);
    symlink("../outside", tree.path().join("folder")).unwrap();
    symlink("../outside/secret", tree.path().join("file")).unwrap();
    let root = Root::new(tree.path()).unwrap();
    let absolute = tree.beside("outside/secret");
    for path in ["../outside/secret", absolute.to_str().unwrap(), "folder/secret", "", "a\0"] {
        assert!(root.read(path, 99).is_err(), "{path}");
        assert!(root.write(path, b"x").is_err(), "{path}");
        assert!(root.remove(path).is_err(), "{path}");
        assert!(root.stamp(path).is_none(), "{path}");
    }
    assert!(root.list("folder").is_err() && root.lock("folder").is_err());
    assert!(root.read("file", 99).is_err());
    root.write("file", b"x").unwrap();
    assert_eq!(fs::read(absolute).unwrap(), b"outside");
    assert_eq!(names_in(&tree.beside("outside")), ["secret"]);

    let taken = root.write_new("a.py", b"x").unwrap_err();
    assert_eq!(taken.kind(), ErrorKind::AlreadyExists);
    assert_eq!(root.read("a.py", 6).unwrap(), b"inside");
    assert!(root.read("a.py", 5).is_err());
    let stamps = root.stamps("", &["a.py", "absent", "folder/secret"]);
    assert_eq!(stamps, [root.stamp("a.py"), None, None]);
}

#[test]
fn a_named_output_is_not_written_through_a_link() {
    let tree = Tree::new(&[("../precious", "kept")]);
    let output = tree.path().join("graph.kng");
    symlink("../precious", &output).unwrap();
    replace_file(&output, b"new").unwrap();
    assert_eq!(fs::read(output).unwrap(), b"new");
    assert_eq!(fs::read(tree.beside("precious")).unwrap(), b"kept");
}

#[test]
fn an_index_folder_that_cannot_be_used_has_a_stand_in() {
    let tree = Tree::new(&[("a.py", &def("one")), ("../outside/state", "kept")]);
    symlink("../outside", tree.path().join(".kenning")).unwrap();
    assert_eq!(tree.index().parsed, 1);
    assert_eq!(tree.index().parsed, 0);
    tree.write("a.py", def("two"));
    let found = Project::locate(&tree.settings(), None, tree.path()).unwrap();
    assert_eq!(symbols(&view_of(&found)), ["a.py:two"]);
    assert_eq!(names_in(&tree.beside("outside")), ["state"]);
    assert_eq!(fs::read(tree.beside("outside/state")).unwrap(), b"kept");
}

#[test]
fn with_nowhere_to_write_a_query_is_still_answered() {
    let tree = Tree::committed(&[("a.py", &def("one")), (".kenning", "a file")]);
    let project = Project::locate(&Settings::default(), None, tree.path()).unwrap();
    let watched = project.clone().watch(Freshness::Checked);
    assert_eq!(symbols(&watched.view().unwrap()), ["a.py:one"]);
    tree.write("a.py", def("two"));
    assert_eq!(symbols(&watched.view().unwrap()), ["a.py:two"]);
    let refusal = project.index(&Default::default(), &|_| {}).unwrap_err();
    assert!(refusal.what().starts_with("cannot write an index to"));
}

#[test]
fn links_in_the_index_folder_are_not_written_through() {
    let tree = Tree::new(&[("a.py", ""), ("../precious", "kept")]);
    fs::create_dir(tree.path().join(".kenning")).unwrap();
    for name in ["state", ".gitignore", ".lock", "graph-0.kng", "memories"] {
        symlink("../../precious", tree.path().join(".kenning").join(name)).unwrap();
    }
    assert_eq!(tree.index().files, 1);
    assert_eq!(fs::read(tree.beside("precious")).unwrap(), b"kept");
}

#[test]
fn an_index_that_came_with_a_clone_is_neither_trusted_nor_changed() {
    let origin = Tree::committed(&[("a.py", &def("one"))]);
    origin.index();
    origin.git("add -f .kenning");
    origin.git("commit -q -m index");
    let clone = Tree::new(&[]);
    clone.git(&format!("clone -q {} .", origin.path().display()));
    assert_eq!(clone.index().parsed, 1);
    assert_eq!(clone.index().parsed, 0);
    assert_eq!(clone.git("status --porcelain --ignored"), "");
}

#[test]
fn an_index_that_came_in_an_archive_is_replaced() {
    let origin = Tree::new(&[("a.py", &def("forged"))]);
    origin.index();
    let tree = Tree::new(&[("a.py", &def("real")), (".kenning/memories.cache", "forged")]);
    for name in names_in(&origin.path().join(".kenning")) {
        let path = format!(".kenning/{name}");
        tree.write(&path, fs::read(origin.path().join(&path)).unwrap());
    }
    let view = tree.project().open(Freshness::AsIs, &|_| {}).unwrap();
    assert_eq!(symbols(&view), ["a.py:real"]);
    assert_eq!(view.cache().unwrap().stamp("memories.cache"), None);
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let tree = Tree::new(&[("a.py", &def("one"))]);
    let good = tree.view().snapshot().bytes().to_vec();
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().skip(40).for_each(|byte| *byte ^= 1),
    ];
    for damage in damages {
        for state in [false, true] {
            let path = match state {
                true => tree.path().join(".kenning/state"),
                false => snapshot_file(&tree),
            };
            let mut bytes = fs::read(&path).unwrap();
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
            assert!(tree.view().snapshot().bytes() == good);
        }
    }
}

#[test]
fn what_a_dead_writer_left_is_cleared_away() {
    let tree = Tree::new(&[("a.py", "")]);
    tree.index();
    tree.write(".kenning/graph-00000000000000aa.kng", "half");
    tree.write(".kenning/.kenning-tmp-dead", "half");
    tree.write(".kenning-memories/.kenning-tmp-dead", "half");
    tree.write(".kenning-memories/.kenning-tmp-live", "half");
    let live = File::open(tree.path().join(".kenning-memories/.kenning-tmp-live")).unwrap();
    live.lock().unwrap();

    tree.write("a.py", def("one"));
    let root = tree.view().root().unwrap().clone();
    root.write(".kenning-memories/m.md", b"note").unwrap();
    assert_eq!(names_in(&tree.path().join(".kenning")).len(), 3);
    let memories = names_in(&tree.path().join(".kenning-memories"));
    assert_eq!(memories, [".kenning-tmp-live", "m.md"]);
}

#[test]
fn a_file_that_is_no_snapshot_is_refused_with_the_cause() {
    let tree = Tree::new(&[("a.py", &def("one"))]);
    let good = tree.view().snapshot().bytes().to_vec();
    tree.write("cut.kng", &good[..good.len() - 9]);
    make_pipe(&tree.path().join("pipe.kng"));
    for name in ["cut.kng", "pipe.kng", "a.py"] {
        let project = Project::locate(&tree.settings(), Some(Path::new(name)), tree.path());
        let refusal = project.unwrap().open(Freshness::Checked, &|_| {}).err();
        assert!(refusal.unwrap().what().starts_with("cannot use"), "{name}");
        let from = IndexOptions { from: Some(tree.path().join(name)), ..Default::default() };
        assert!(tree.project().index(&from, &|_| {}).is_err(), "{name}");
    }
}
