//! The packages that the `Cargo.toml` files describe: their names, dependencies and default features.

use rustc_hash::{FxHashMap, FxHashSet};
use toml::{Table, Value};

use crate::facts::Name;
use crate::resolve::{ProjectFile, file_name, folder_of, folders_above, join_path, shared_folders};

const DEPENDENCY_TABLES: &[&str] = &["dependencies", "dev-dependencies", "build-dependencies"];
/// A predicate that nests deeper than this does not hold.
const MAX_PREDICATE_DEPTH: u32 = 32;

pub struct Package {
    pub folder: String,
    /// As code spells it.
    pub name: String,
    /// The path of the library's root file, whether or not it exists.
    pub library: String,
    /// The other root files that the manifest names.
    pub targets: Vec<String>,
    pub is_2015: bool,
    /// By the name that code uses: the root file of each dependency, if it is in the repository.
    dependencies: FxHashMap<Name, Option<String>>,
    features: FxHashSet<String>,
}

#[derive(Default)]
pub struct Crates {
    /// By folder.
    packages: FxHashMap<String, Package>,
}

struct Manifest<'a> {
    path: &'a str,
    table: Table,
}

fn identifier(name: &str) -> String {
    name.replace('-', "_")
}

fn at<'a>(table: &'a Table, keys: &[&str]) -> Option<&'a Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get(key))
}

impl Manifest<'_> {
    fn text(&self, keys: &[&str]) -> Option<&str> {
        at(&self.table, keys)?.as_str()
    }

    fn library(&self) -> String {
        join_path(folder_of(self.path), self.text(&["lib", "path"]).unwrap_or("src/lib.rs")).unwrap_or_default()
    }

    fn library_name(&self) -> Option<String> {
        self.text(&["lib", "name"]).or(self.text(&["package", "name"])).map(identifier)
    }

    fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        let platforms = self.table.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
        let tables = std::iter::once(&self.table).chain(platforms.filter_map(Value::as_table));
        tables.flat_map(|table| DEPENDENCY_TABLES.iter().filter_map(|key| table.get(*key)?.as_table())).flatten()
    }

    fn targets(&self) -> Vec<String> {
        let listed = ["bin", "test", "bench", "example"].iter().filter_map(|kind| self.table.get(*kind)?.as_array());
        let paths = listed.flatten().filter_map(|target| target.get("path")?.as_str());
        paths.filter_map(|path| join_path(folder_of(self.path), path)).collect()
    }

    fn default_features(&self) -> FxHashSet<String> {
        let (mut enabled, mut pending) = (FxHashSet::default(), vec!["default"]);
        while let Some(feature) = pending.pop() {
            if enabled.insert(feature.to_owned()) {
                let implied = at(&self.table, &["features", feature]).and_then(Value::as_array);
                pending.extend(implied.into_iter().flatten().filter_map(|name| name.as_str()?.split('/').next()));
            }
        }
        enabled
    }
}

/// The manifests, as dependencies find them.
struct Manifests<'a> {
    by_folder: FxHashMap<&'a str, &'a Manifest<'a>>,
    by_name: FxHashMap<&'a str, Vec<&'a Manifest<'a>>>,
}

impl<'a> Manifests<'a> {
    /// The name that code gives a dependency, and its root file. One that is given by version is still
    /// the repository's package of that name, as it is under a `[patch]`.
    fn dependency(&self, user: &'a Manifest, key: &'a str, entry: &'a Value) -> (Name, Option<String>) {
        let inherited = folders_above(user.path).filter(|_| entry.get("workspace").is_some()).find_map(|folder| {
            let workspace = *self.by_folder.get(folder)?;
            Some((workspace, at(&workspace.table, &["workspace", "dependencies", key])?))
        });
        let (home, entry) = inherited.unwrap_or((user, entry));
        let renamed = entry.get("package").and_then(Value::as_str);
        let found = match entry.get("path").and_then(Value::as_str) {
            Some(path) => {
                join_path(folder_of(home.path), path).and_then(|folder| self.by_folder.get(folder.as_str()).copied())
            }
            None => {
                let namesakes = self.by_name.get(renamed.unwrap_or(key)).into_iter().flatten().copied();
                namesakes
                    .filter(|other| other.path != user.path)
                    .max_by_key(|other| shared_folders(user.path, other.path))
            }
        };
        let name = found.filter(|_| renamed.is_none()).and_then(Manifest::library_name);
        (Name::of(&name.unwrap_or_else(|| identifier(key))), found.map(Manifest::library))
    }
}

impl Crates {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let files = project_files.iter().filter(|file| file_name(&file.path) == "Cargo.toml");
        let all: Vec<Manifest> =
            files.filter_map(|file| Some(Manifest { path: &file.path, table: file.text.parse().ok()? })).collect();
        let mut manifests = Manifests { by_folder: FxHashMap::default(), by_name: FxHashMap::default() };
        for manifest in &all {
            manifests.by_folder.insert(folder_of(manifest.path), manifest);
            manifest
                .text(&["package", "name"])
                .into_iter()
                .for_each(|name| manifests.by_name.entry(name).or_default().push(manifest));
        }
        let package = |manifest| {
            let (name, library) = (Manifest::library_name(manifest)?, manifest.library());
            let named = manifest.dependencies().map(|(key, entry)| manifests.dependency(manifest, key, entry));
            let dependencies = std::iter::once((Name::of(&name), Some(library.clone()))).chain(named).collect();
            let (folder, targets, features) =
                (folder_of(manifest.path).to_owned(), manifest.targets(), manifest.default_features());
            let is_2015 =
                at(&manifest.table, &["package", "edition"]).is_none_or(|edition| edition.as_str() == Some("2015"));
            Some((folder.clone(), Package { folder, name, library, targets, is_2015, dependencies, features }))
        };
        Self { packages: all.iter().filter_map(package).collect() }
    }

    pub fn package_of(&self, path: &str) -> Option<&Package> {
        folders_above(path).find_map(|folder| self.packages.get(folder))
    }

    /// Whether a file's code can name a crate so, and if it is the repository's, its root file.
    pub fn dependency(&self, from: &str, name: Name) -> Option<Option<&str>> {
        self.package_of(from)?.dependencies.get(&name).map(Option::as_deref)
    }

    /// Whether a `cfg` predicate holds in a test build for Linux with the default features.
    pub fn holds(&self, from: &str, predicate: &str) -> bool {
        holds(self.package_of(from), predicate, MAX_PREDICATE_DEPTH)
    }
}

fn holds(package: Option<&Package>, predicate: &str, depth: u32) -> bool {
    let predicate = predicate.trim();
    if let Some((joint, list)) = predicate.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
        let mut nesting = 0;
        let terms = list.split(|c| {
            nesting += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && nesting == 0
        });
        let mut terms =
            terms.filter(|term| depth > 0 && !term.trim().is_empty()).map(|term| holds(package, term, depth - 1));
        return match joint.trim() {
            "all" => terms.all(|term| term),
            "not" => terms.all(|term| !term),
            _ => terms.any(|term| term),
        };
    }
    match predicate.split_once('=').map(|(key, value)| (key.trim(), value.trim().trim_matches('"'))) {
        Some(("feature", feature)) => package.is_some_and(|package| package.features.contains(feature)),
        Some(("target_has_atomic", _)) => true,
        Some((_, value)) => matches!(value, "linux" | "unix" | "x86_64" | "64" | "little" | "gnu" | "unwind"),
        None => matches!(predicate, "unix" | "test" | "debug_assertions" | "true"),
    }
}
