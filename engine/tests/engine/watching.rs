//! What a server's long-lived handle adds to freshness: no scans, and no missed edits.

#![cfg(target_os = "linux")]

use std::fs;

use kenning_engine::project::{Freshness, IndexOptions, Project, Watched};

use crate::support::{Tree, def, symbols};

/// A handle that has stopped scanning, or `None` on a file system without events.
fn quiet(tree: &Tree) -> Option<Watched> {
    let watched = tree.project().watch(Freshness::Checked);
    let is_quiet = (0..5).any(|_| {
        let before = watched.scans();
        watched.view().unwrap();
        watched.scans() == before
    });
    let on_local_disk = fs::read_to_string("/proc/self/mounts").is_ok_and(|mounts| {
        let mounts = mounts.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        let above = mounts.filter(|fields| tree.path().starts_with(fields[1]));
        let nearest = above.max_by_key(|fields| fields[1].len());
        nearest.is_some_and(|fields| ["ext4", "xfs", "btrfs", "tmpfs"].contains(&fields[2]))
    });
    assert!(is_quiet || !on_local_disk);
    is_quiet.then_some(watched)
}

#[test]
fn an_unchanged_tree_costs_no_scan() {
    let tree = Tree::new(&[("a.py", &def("one"))]);
    let Some(watched) = quiet(&tree) else { return };
    let before = watched.scans();
    for line in 0..50 {
        tree.write("server.log", line.to_string());
        watched.view().unwrap();
    }
    assert_eq!(watched.scans(), before);
}

#[test]
fn no_change_made_just_before_a_call_is_missed() {
    let tree = Tree::new(&[("a.py", ""), (".kenning-memories/m.md", "")]);
    let Some(watched) = quiet(&tree) else { return };
    let before = watched.scans();
    // A memory takes the same way as source, but costs no build, so the race can be run often.
    for number in 0..3000 {
        let text = number.to_string();
        tree.write(".kenning-memories/m.md", &text);
        let load = || fs::read_to_string(tree.path().join(".kenning-memories/m.md")).unwrap();
        assert_eq!(*watched.view().unwrap().memories_once(load), text);
    }
    assert_eq!(watched.scans(), before);
    assert_eq!(*watched.view().unwrap().memories_once(String::new), "2999");
}

#[test]
fn a_memories_folder_made_later_is_watched() {
    let tree = Tree::new(&[("a.py", ""), (".gitignore", ".kenning-memories/")]);
    let Some(watched) = quiet(&tree) else { return };
    for number in 0..5 {
        tree.write(".kenning-memories/m.md", "");
        assert_eq!(*watched.view().unwrap().memories_once(|| number), number);
    }
}

#[test]
fn an_edit_in_a_flood_of_events_is_seen() {
    let tree = Tree::new(&[("a.py", &def("one"))]);
    let Some(watched) = quiet(&tree) else { return };
    for number in 0..10_000 {
        tree.write(&format!("{}.log", number % 2), "x");
    }
    tree.write("a.py", def("two"));
    assert_eq!(symbols(&watched.view().unwrap()), ["a.py:two"]);
}

#[test]
fn old_snapshots_are_unmapped_and_removed() {
    let tree = Tree::new(&[("a.py", "")]);
    let watched = tree.project().watch(Freshness::Checked);
    for number in 0..20 {
        tree.write("a.py", def(&format!("f{number}")));
        watched.view().unwrap();
    }
    let own = tree.path().to_str().unwrap();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    assert_eq!(maps.lines().filter(|line| line.contains(own)).count(), 1);
    let descriptors = fs::read_dir("/proc/self/fd").unwrap();
    let targets = descriptors.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    assert_eq!(targets.filter(|target| target.starts_with(own)).count(), 0);
    assert_eq!(fs::read_dir(tree.path().join(".kenning")).unwrap().count(), 3);
}

#[test]
fn a_served_snapshot_file_is_reopened_when_it_is_replaced() {
    let tree = Tree::new(&[("a.py", &def("one"))]);
    let options = IndexOptions { output: Some(tree.beside("graph.kng")), ..Default::default() };
    tree.index_with(&options);
    let project = Project::locate(&tree.settings(), options.output.as_deref(), tree.path());
    let watched = project.unwrap().watch(Freshness::Checked);
    let first = watched.view().unwrap();
    tree.write("a.py", def("two"));
    tree.index_with(&options);
    assert_eq!(symbols(&watched.view().unwrap()), ["a.py:two"]);
    assert_eq!(symbols(&first), ["a.py:one"]);
}
