//! The entries of one folder that can bear on the graph, and what they say about the folder.

use std::io;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

use crate::disk::{Entry, EntryKind, list_folder};
use crate::lang::{self, Lang};

pub(super) const GIT_IGNORE: &str = ".gitignore";
pub(super) const KENNING_IGNORE: &str = ".kenningignore";

/// Folders that never hold a project's source.
const NEVER_ENTERED: &[&str] = &[".kenning", ".kenning-memories", ".hg", ".jj", ".svn", "__pycache__"];

// The rest applies outside a checkout, where git is not there to say what belongs.

const INSTALLED: &[&str] = &[
    ".build",
    ".cache",
    ".dart_tool",
    ".eggs",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".pnpm-store",
    ".svelte-kit",
    ".terraform",
    ".tox",
    ".venv",
    ".yarn",
    "Pods",
    "__pypackages__",
    "bower_components",
    "dist-packages",
    "node_modules",
    "site-packages",
];

/// An entry that marks its folder as an environment, a cache or a build tree.
const GENERATED_MARKS: &[&str] = &["CACHEDIR.TAG", "CMakeCache.txt", "conda-meta", "pyvenv.cfg"];

/// Folders that are generated when all of the given entries are beside them.
const GENERATED_BESIDE: &[(&str, &[&str])] = &[
    ("build", &["build.gradle"]),
    ("build", &["build.gradle.kts"]),
    ("build", &["package.json", "src"]),
    ("build", &["pyproject.toml"]),
    ("build", &["setup.py"]),
    ("dist", &["package.json", "src"]),
    ("target", &["Cargo.toml"]),
    ("target", &["build.sbt"]),
    ("target", &["pom.xml"]),
    ("vendor", &["composer.json"]),
    ("vendor", &["go.mod"]),
    ("venv", &[]),
];

pub(super) struct Listing {
    /// Sorted by name.
    pub entries: Vec<Entry>,
    /// Entries whose names are not UTF-8, as near as they can be written.
    pub misnamed: Vec<String>,
}

impl Listing {
    /// `path` is the folder's path from `root`.
    pub fn read(root: &Path, path: &str) -> io::Result<Self> {
        let mut listing = Self { entries: Vec::new(), misnamed: Vec::new() };
        for (name, kind) in list_folder(&root.join(path))? {
            let readable = name.to_string_lossy();
            let matters = match kind {
                EntryKind::Folder => !NEVER_ENTERED.contains(&&*readable),
                _ => file_matters(&join(path, &readable)),
            };
            if !matters {
                continue;
            }
            match name.into_string() {
                Ok(name) => listing.entries.push(Entry { name, kind }),
                Err(name) => {
                    let escaped = name.as_encoded_bytes().escape_ascii();
                    listing.misnamed.push(escaped.to_string());
                }
            }
        }
        Ok(listing)
    }

    /// Unchanged by entries that do not matter, such as logs and an editor's swap files.
    pub fn digest(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        for entry in &self.entries {
            hasher.update(entry.name.as_bytes());
            hasher.update(&[0, entry.kind as u8]);
        }
        hasher.update(self.misnamed.join("/").as_bytes());
        hasher.digest()
    }

    pub fn has(&self, name: &str) -> bool {
        (self.entries).binary_search_by(|entry| entry.name.as_str().cmp(name)).is_ok()
    }

    /// Whether the subfolder `name` is where a tool usually puts what it makes.
    pub fn suggests_generated(&self, name: &str) -> bool {
        GENERATED_BESIDE.iter().any(|(folder, beside)| *folder == name && beside.iter().all(|other| self.has(other)))
    }

    /// Whether a tool made this folder. A Python package is source whatever its name suggests.
    pub fn is_generated(&self, suggested: bool) -> bool {
        GENERATED_MARKS.iter().any(|mark| self.has(mark)) || (suggested && !self.has("__init__.py"))
    }
}

pub(super) fn is_installed(folder_name: &str) -> bool {
    INSTALLED.contains(&folder_name)
}

/// Whether the file is source or a project file, or could become source by gaining a shebang.
pub(super) fn is_candidate(path: &str) -> bool {
    Lang::of_path(path).is_some() || lang::is_project_file(path) || may_be_script(path)
}

pub(super) fn may_be_script(path: &str) -> bool {
    !name_of(path).contains('.')
}

/// Whether a file at `path` could make any difference to the graph.
pub(crate) fn file_matters(path: &str) -> bool {
    let name = name_of(path);
    is_candidate(path)
        || [".git", GIT_IGNORE, KENNING_IGNORE].contains(&name)
        || GENERATED_MARKS.contains(&name)
        || (GENERATED_BESIDE.iter()).any(|(_, beside)| beside.contains(&name))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    match folder {
        "" => name.to_owned(),
        _ => [folder, "/", name].concat(),
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
