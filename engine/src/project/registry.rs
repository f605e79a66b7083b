//! The list of indexed projects, in `registry.json`, by which they can be named.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use kenning_index_format::Snapshot;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Settings;
use crate::disk::{Root, replace_file};
use crate::error::{Error, Result};
use crate::extract::decode;

const FILE: &str = "registry.json";
const VERSION: u32 = 1;

pub struct Registry {
    home: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Registered {
    pub name: String,
    pub path: PathBuf,
    /// Its folder no longer exists.
    pub gone: bool,
    /// The counts are as of the last `index`.
    pub files: usize,
    pub nodes: usize,
    pub edges: usize,
}

/// The file. Fields that a later release adds are kept as they are.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Contents {
    version: u32,
    projects: Vec<Record>,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    name: String,
    path: PathBuf,
    #[serde(default)]
    files: usize,
    #[serde(default)]
    nodes: usize,
    #[serde(default)]
    edges: usize,
    #[serde(flatten)]
    rest: Map<String, Value>,
}

impl Record {
    fn is_gone(&self) -> bool {
        !self.path.is_dir()
    }

    fn to_registered(&self) -> Registered {
        Registered {
            name: self.name.clone(),
            path: self.path.clone(),
            gone: self.is_gone(),
            files: self.files,
            nodes: self.nodes,
            edges: self.edges,
        }
    }
}

/// Whether `text` could be a project's name, as against a path.
pub(super) fn is_name(text: &str) -> bool {
    let is_odd = |c: char| std::path::is_separator(c) || c.is_control();
    !matches!(text.trim(), "" | "." | "..") && !text.contains(is_odd)
}

impl Registry {
    pub fn new(settings: &Settings) -> Self {
        Self { home: settings.home.clone() }
    }

    /// Sorted by name.
    pub fn list(&self) -> Result<Vec<Registered>> {
        let projects = self.read()?.projects;
        Ok(projects.iter().map(Record::to_registered).collect())
    }

    /// Forgets a project. Its index and its memories stay where they are.
    pub fn remove(&self, name_or_path: &str) -> Result<Registered> {
        let path = fs::canonicalize(name_or_path).or_else(|_| std::path::absolute(name_or_path));
        let removed = self.edit(|projects| {
            let by_name = projects.iter().position(|it| it.name == name_or_path);
            let by_path = || (projects.iter()).position(|it| path.as_ref().ok() == Some(&it.path));
            let position = by_name.or_else(by_path);
            Ok(position.map(|position| projects.remove(position).to_registered()))
        })?;
        removed.flatten().ok_or_else(|| {
            let what = format!("no project named \"{name_or_path}\"");
            Error::new(what, "\"kenning projects\" lists the projects")
        })
    }

    pub(super) fn find(&self, name: &str) -> Result<Option<Registered>> {
        let projects = self.read()?.projects;
        let found = projects.iter().find(|record| record.name == name);
        Ok(found.map(Record::to_registered))
    }

    /// Fails if the project at `root` cannot be given `name`.
    pub(super) fn check_name(&self, name: &str, root: &Path) -> Result<()> {
        let projects = self.read().map(|contents| contents.projects);
        check_name(&projects.unwrap_or_default(), name, root)
    }

    /// Returns the project's name, or `None` if there is no registry to put it in.
    pub(super) fn register(&self, root: &Path, wanted: Option<&str>, snapshot: &Snapshot) -> Result<Option<String>> {
        self.edit(|projects| {
            let known = projects.iter().position(|record| record.path == root);
            let known = known.map(|position| projects.remove(position));
            let name = match (wanted, &known) {
                (Some(name), _) => check_name(projects, name, root).map(|()| name.to_owned())?,
                (None, Some(record)) => record.name.clone(),
                (None, None) => free_name(projects, root),
            };
            // Only a project that is gone can still have the name: most likely this one, moved.
            projects.retain(|record| record.name != name);
            projects.push(Record {
                name: name.clone(),
                path: root.to_owned(),
                files: snapshot.files().len(),
                nodes: snapshot.node_count(),
                edges: snapshot.edge_count(),
                ..known.unwrap_or_default()
            });
            Ok(name)
        })
    }

    fn read(&self) -> Result<Contents> {
        let empty = Contents { version: VERSION, projects: Vec::new(), rest: Map::new() };
        let Some(path) = self.home.as_ref().map(|home| home.join(FILE)) else {
            return Ok(empty);
        };
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|cause| Error::io("read", &path, &cause))?,
        };
        let text = decode(&bytes);
        if text.trim().is_empty() {
            return Ok(empty);
        }
        let mut contents: Contents = serde_json::from_str(&text).map_err(|cause| {
            let what = format!("cannot read {}: {cause}", path.display());
            Error::new(what, "repair it, or delete it and index your projects again")
        })?;
        if contents.version > VERSION {
            let what = format!("{} is from a newer release", path.display());
            return Err(Error::new(what, "upgrade kenning"));
        }
        contents.projects.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(contents)
    }

    /// Reads, changes and writes under one lock, so that no writer loses another's change.
    fn edit<T>(&self, change: impl FnOnce(&mut Vec<Record>) -> Result<T>) -> Result<Option<T>> {
        let Some(home) = &self.home else {
            return Ok(None);
        };
        let lock = fs::create_dir_all(home).and_then(|()| Root::at(home).lock(""));
        let _lock = lock.map_err(|cause| Error::io("write to", home, &cause))?;
        let before = self.read()?;
        let mut after = before.clone();
        let outcome = change(&mut after.projects)?;
        after.projects.sort_by(|a, b| a.name.cmp(&b.name));
        if after != before {
            let text = serde_json::to_string_pretty(&after)
                .map_err(|_| Error::new("the project's path is not UTF-8", "name it by its folder"))?;
            let path = home.join(FILE);
            let path = fs::canonicalize(&path).unwrap_or(path);
            replace_file(&path, (text + "\n").as_bytes())?;
        }
        Ok(Some(outcome))
    }
}

fn holder<'a>(projects: &'a [Record], name: &str) -> Option<&'a Record> {
    (projects.iter()).find(|record| record.name == name && !record.is_gone())
}

fn check_name(projects: &[Record], name: &str, root: &Path) -> Result<()> {
    if !is_name(name) {
        let what = format!("{name:?} cannot be a project's name");
        return Err(Error::new(what, "choose one that is not like a path"));
    }
    match holder(projects, name).filter(|record| record.path != root) {
        None => Ok(()),
        Some(other) => Err(Error::new(
            format!("the name \"{name}\" belongs to {}", other.path.display()),
            format!("choose another, or run \"kenning projects --remove {name}\" first"),
        )),
    }
}

/// The folder's name; if that is taken, with its parent's before it, and then with a number.
fn free_name(projects: &[Record], root: &Path) -> String {
    let name_of = |folder: &Path| {
        let name = folder.file_name()?.to_string_lossy();
        is_name(&name).then(|| name.into_owned())
    };
    let own = name_of(root).unwrap_or_else(|| "project".to_owned());
    let qualified = (root.parent().and_then(name_of)).map(|parent| format!("{parent}-{own}"));
    let numbered = (2..).map(|number| format!("{own}-{number}"));
    let mut names = [own.clone()].into_iter().chain(qualified).chain(numbered);
    (names.find(|name| holder(projects, name).is_none())).unwrap_or_default()
}
