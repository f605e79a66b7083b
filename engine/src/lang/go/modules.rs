//! From import paths to folders and back, by `go.mod` and `go.work`.

use std::cmp::Reverse;

use crate::resolve::{ProjectFile, file_name, folder_of, join_path, shared_folders};

/// The import paths that start with `path` are found under `folder`.
struct Root {
    path: String,
    folder: String,
    /// The folder of the `go.work` or `go.mod` that sends its imports here, if one does.
    chosen_in: Option<String>,
}

#[derive(Default)]
pub struct Modules {
    declared: Vec<Root>,
    redirects: Vec<Root>,
}

/// What follows `start` in a path, if that is `start` or lies under it.
fn below<'a>(path: &'a str, start: &str) -> Option<&'a str> {
    match path.strip_prefix(start)? {
        rest if start.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// The words after each use of a directive, be it on one line or a block.
fn directives<'a>(text: &'a str, wanted: &str) -> Vec<Vec<&'a str>> {
    let (mut found, mut block) = (Vec::new(), None);
    for line in text.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code).trim()) {
        let words = line.split_ascii_whitespace().map(|word| word.trim_matches(['"', '`']));
        if let Some(verb) = line.strip_suffix('(') {
            block = Some(verb.trim());
        } else if line == ")" {
            block = None;
        } else if let [verb, rest @ ..] = &block.into_iter().chain(words).collect::<Vec<_>>()[..]
            && *verb == wanted
            && !rest.is_empty()
        {
            found.push(rest.to_vec());
        }
    }
    found
}

impl Modules {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let mut modules = Self::default();
        let named = |name| project_files.iter().filter(move |file| file_name(&file.path) == name);
        for file in named("go.mod") {
            // The standard library's paths do not start with its name.
            let path = |words: &Vec<&str>| if words[0] == "std" { String::new() } else { words[0].to_owned() };
            let folder = folder_of(&file.path).to_owned();
            let declared = directives(&file.text, "module").first().map(path);
            modules.declared.extend(declared.map(|path| Root { path, folder, chosen_in: None }));
        }
        for file in named("go.mod").chain(named("go.work")) {
            let home = folder_of(&file.path);
            let redirect =
                |path: &str, folder| Root { path: path.to_owned(), folder, chosen_in: Some(home.to_owned()) };
            for words in directives(&file.text, "replace") {
                if let [path, .., "=>", target] = words[..] {
                    modules.redirects.extend(join_path(home, target).map(|folder| redirect(path, folder)));
                }
            }
            for folder in directives(&file.text, "use").iter().filter_map(|words| join_path(home, words[0])) {
                let used = modules.declared.iter().find(|module| module.folder == folder);
                modules.redirects.extend(used.map(|module| redirect(&module.path, folder)));
            }
        }
        modules
    }

    fn owner(&self, folder: &str) -> Option<&Root> {
        self.declared
            .iter()
            .filter(|module| below(folder, &module.folder).is_some())
            .max_by_key(|module| module.folder.len())
    }

    /// How the package in a folder is imported.
    pub fn import_path(&self, folder: &str) -> String {
        let within = |module: &Root| join_path(&module.path, below(folder, &module.folder)?);
        match folder.rsplit_once("vendor/").filter(|(before, _)| before.is_empty() || before.ends_with('/')) {
            Some((_, vendored)) => vendored.to_owned(),
            None => self.owner(folder).and_then(within).unwrap_or_else(|| folder.to_owned()),
        }
    }

    /// The folders that may hold the package that the file `from` imports, likeliest first.
    pub fn folders(&self, from: &str, import: &str) -> Vec<String> {
        let here = folder_of(from);
        if import.starts_with('.') {
            return join_path(here, import).into_iter().collect();
        }
        let owner = self.owner(here);
        let applies = |root: &&Root| root.chosen_in.as_ref().is_none_or(|home| below(here, home).is_some());
        let mut roots: Vec<(&Root, &str)> = (self.redirects.iter().chain(&self.declared).filter(applies))
            .filter_map(|root| Some((root, below(import, &root.path)?)))
            .collect();
        roots.sort_by_key(|(root, _)| {
            let nearness = shared_folders(from, &format!("{}/", root.folder));
            Reverse((root.path.len(), root.chosen_in.is_some(), nearness))
        });
        let mut folders: Vec<String> = roots.iter().filter_map(|(root, rest)| join_path(&root.folder, rest)).collect();
        folders.extend(join_path(owner.map_or("", |module| &module.folder), &format!("vendor/{import}")));
        if owner.is_none() {
            folders.extend(without_modules(from, import));
        }
        folders
    }
}

/// With no `go.mod`, the tree is a `GOPATH` or one repository out of it.
fn without_modules(from: &str, import: &str) -> Vec<String> {
    let source = from.match_indices("src/").map(|(at, _)| format!("{}src/{import}", &from[..at]));
    let is_hosted = import.split('/').next().is_some_and(|host| host.contains('.'));
    let in_repository = import.splitn(4, '/').nth(3).into_iter().chain([import]).filter(|_| is_hosted);
    source.chain(in_repository.map(str::to_owned)).collect()
}

/// The name that a package most likely has: its path's last part, less a version and a `go-`.
pub fn usual_name(import: &str) -> &str {
    let is_version =
        |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok_and(|n| n > 1));
    let last = import.rsplit('/').find(|part| !is_version(part)).unwrap_or(import);
    let last = last.strip_prefix("go-").or(last.strip_prefix("go.")).unwrap_or(last);
    last.split(['.', '-']).next().unwrap_or(last)
}
