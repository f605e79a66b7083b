//! Which project a command means, and the registry of their names.

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;

use kenning_engine::Result;
use kenning_engine::project::{Freshness, IndexOptions, IndexReport, Project, Registry};

use crate::support::Tree;

fn locate(tree: &Tree, selector: Option<&str>, cwd: &str) -> Result<PathBuf> {
    let cwd = tree.path().join(cwd);
    let project = Project::locate(&tree.settings(), selector.map(Path::new), &cwd)?;
    Ok(project.path().to_owned())
}

/// Makes a project at `path` from the tree's root, and indexes it.
fn index(tree: &Tree, path: &str, name: Option<&str>) -> Result<IndexReport> {
    tree.write(&format!("{path}/a.py"), "");
    let options = IndexOptions { name: name.map(str::to_owned), ..Default::default() };
    tree.project_at(path).index(&options, &|_| {})
}

fn names(tree: &Tree) -> Vec<String> {
    let projects = Registry::new(&tree.settings()).list().unwrap();
    projects.into_iter().map(|project| project.name).collect()
}

#[test]
fn a_checkout_is_found_from_any_subfolder_and_registered_by_its_first_query() {
    let tree = Tree::committed(&[("pkg/sub/a.py", "")]);
    assert_eq!(locate(&tree, None, "pkg/sub").unwrap(), tree.path());
    assert_eq!(locate(&tree, Some("repo/pkg"), "..").unwrap(), tree.path());
    tree.view();
    assert_eq!(locate(&tree, Some("repo"), "../user").unwrap(), tree.path());
}

#[test]
fn a_plain_folder_is_a_project_once_it_has_been_indexed() {
    let tree = Tree::new(&[("pkg/a.py", "")]);
    let refusal = locate(&tree, None, ".").unwrap_err();
    let expected = format!("no index in {}", tree.path().display());
    assert_eq!((refusal.what(), refusal.exit_status()), (&*expected, 2));
    tree.index();
    assert_eq!(locate(&tree, None, "pkg").unwrap(), tree.path());
    tree.remove(".kenning");
    assert_eq!(locate(&tree, None, "pkg").unwrap(), tree.path());
}

#[test]
fn a_submodule_belongs_to_its_superprojects_index() {
    let library = Tree::committed(&[("a.py", "")]);
    let tree = Tree::committed(&[]);
    tree.git(&format!("submodule add -q {} lib", library.path().display()));
    assert_eq!(locate(&tree, None, "lib").unwrap(), tree.path().join("lib"));
    tree.index();
    assert_eq!(locate(&tree, None, "lib").unwrap(), tree.path());
}

#[test]
fn the_home_folder_is_refused_even_as_a_checkout() {
    let tree = Tree::new(&[("../user/code/a.py", "")]);
    tree.git("init -q ../user");
    tree.index();
    let refusal = locate(&tree, None, "../user").unwrap_err();
    assert!(refusal.what().ends_with("is your home folder, not a project"));
    let home = tree.project_at("../user");
    assert!(home.index(&Default::default(), &|_| {}).is_err());
    assert!(home.open(Freshness::Checked, &|_| {}).is_err());

    let code = tree.beside("user/code");
    assert_eq!(Project::to_index(&tree.settings(), None, &code).unwrap().path(), code);
}

#[test]
fn the_root_of_the_file_system_is_refused() {
    let refusal = locate(&Tree::new(&[]), None, "/").unwrap_err();
    assert!(refusal.what().contains("the root of the file system"));
}

#[test]
fn an_agent_reaches_only_what_it_was_given() {
    let tree = Tree::committed(&[("pkg/a.py", "")]);
    tree.index();
    tree.git("worktree add -q ../fix");
    tree.git("init -q ../served/app");
    tree.git("init -q ../private");
    let find = |selector: &Path, served: &Path| {
        let selector = selector.to_str().unwrap();
        let project = Project::locate_for_agent(&tree.settings(), selector, Some(served));
        project.ok().map(|project| project.path().to_owned())
    };
    let served = tree.beside("served");
    for (selector, root) in [
        (PathBuf::from("repo"), "repo"),
        (tree.beside("repo/pkg"), "repo"),
        (tree.beside("fix/pkg"), "fix"),
        (PathBuf::from("app"), "served/app"),
    ] {
        assert_eq!(find(&selector, &served), Some(tree.beside(root)));
    }
    assert_eq!(find(Path::new("../private"), &served), None);
    assert_eq!(find(&tree.beside("private"), &served), None);
    assert_eq!(find(&tree.beside("private"), Path::new("/")), None);
}

#[test]
fn projects_with_one_folder_name_are_kept_apart() {
    let tree = Tree::new(&[]);
    for path in ["work/api", "play/api", "more/play/api", "work/api"] {
        index(&tree, path, None).unwrap();
    }
    assert_eq!(names(&tree), ["api", "api-2", "play-api"]);
    let found = locate(&tree, Some("play-api"), ".").unwrap();
    assert_eq!(found, tree.path().join("play/api"));

    let refusal = index(&tree, "play/api", Some("api")).unwrap_err();
    assert!(refusal.what().starts_with("the name \"api\" belongs to"));
    assert!(index(&tree, "play/api", Some("a/b")).is_err());
    index(&tree, "play/api", Some("toy")).unwrap();
    index(&tree, "play/api", None).unwrap();
    assert_eq!(names(&tree), ["api", "api-2", "toy"]);
}

#[test]
fn a_project_that_is_gone_is_marked_and_can_be_removed() {
    let tree = Tree::new(&[]);
    index(&tree, "old", None).unwrap();
    tree.remove("old");
    let registry = Registry::new(&tree.settings());
    assert!(registry.list().unwrap()[0].gone);
    let refusal = locate(&tree, Some("old"), ".").unwrap_err();
    assert!(refusal.what().contains("is gone"));
    registry.remove("old").unwrap();
    assert!(registry.remove("old").is_err() && names(&tree).is_empty());
}

#[test]
fn concurrent_registrations_all_survive() {
    let tree = &Tree::new(&[]);
    thread::scope(|scope| {
        for number in 0..12 {
            scope.spawn(move || index(tree, &format!("{number}/app"), None).unwrap());
        }
    });
    assert_eq!(names(tree).len(), 12);
}

#[test]
fn a_registry_of_the_first_version_is_read_and_keeps_what_later_ones_add() {
    let tree = Tree::new(&[]);
    let text = r#"{"version": 1, "later": true, "projects":
        [{"name": "shop", "path": "/srv/shop", "files": 3, "nodes": 9, "edges": 12, "tag": "x"}]}"#;
    tree.write("../user/.kenning/registry.json", text);
    index(&tree, "app", None).unwrap();
    assert_eq!(names(&tree), ["app", "shop"]);
    let saved = fs::read_to_string(tree.beside("user/.kenning/registry.json")).unwrap();
    assert!(saved.contains("\"later\": true") && saved.contains("\"tag\": \"x\""));
}

#[test]
fn a_registry_that_cannot_be_read_is_left_alone_and_stops_no_index() {
    for text in ["{ broken", r#"{"version": 2, "projects": []}"#] {
        let tree = Tree::new(&[("../user/.kenning/registry.json", text)]);
        let report = index(&tree, "app", None).unwrap();
        assert_eq!((report.files, report.warnings.len()), (1, 1));
        assert!(locate(&tree, Some("app"), ".").is_ok());
        let saved = fs::read_to_string(tree.beside("user/.kenning/registry.json"));
        assert_eq!(saved.unwrap(), text);
    }
}
