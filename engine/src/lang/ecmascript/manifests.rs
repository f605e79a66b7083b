//! What `package.json`, `tsconfig.json` and their kin say about where modules are.

use globset::{GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::specifiers::mapped;
use crate::resolve::{ProjectFile, file_name, folder_of, folders_above, join_path};

/// How many configs one may be built from, which also ends a cycle of `extends`.
const MAX_EXTENDED: usize = 32;
/// Starts a path from the folder of the config that extends all the others.
pub const CONFIG_DIR: &str = "${configDir}";
/// The fields of `package.json` that name its main module, those likelier to be source first.
const ENTRY_FIELDS: &[&str] = &["source", "module", "main", "types", "typings"];
const DEPENDENCY_FIELDS: &[&str] = &["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];
/// Words in the names of the files that a `tsconfig.json` may extend.
const CONFIG_WORDS: &[&str] = &[
    "config", "base", "common", "shared", "paths", "lib", "app", "node", "react", "next", "strict", "default",
    "settings", "options", "compiler",
];

/// What such files are also called, after the kind of project that they are for.
const PRESET_NAMES: &str = "angular astro browser build bun bundler cjs cli dom esm expo nest nestjs nuxt remix server \
    solid svelte sveltekit typescript vite vue web worker";

/// Reading every JSON file would let any change to data resolve the whole project again.
pub fn is_project_file(folder: &str, name: &str) -> bool {
    let is_for_configs =
        |folder: &str| ["tsconfig", "ts-config", "typescript-config"].iter().any(|word| folder.contains(word));
    matches!(name, "package.json" | "pnpm-workspace.yaml" | "lerna.json")
        || name.strip_suffix(".json").is_some_and(|stem| {
            CONFIG_WORDS.iter().any(|word| stem.contains(word))
                || PRESET_NAMES.split(' ').any(|preset| preset == stem)
                || folder.rsplit('/').take(2).any(is_for_configs)
        })
}

pub struct Package {
    pub folder: String,
    pub entries: Vec<String>,
    pub programs: Vec<String>,
    pub exports: Json,
    pub imports: Json,
    /// Others may install it and import it.
    pub is_library: bool,
    version: String,
    /// What each dependency is asked for by: a range of versions, or a place.
    dependencies: FxHashMap<String, String>,
    is_in_workspace: bool,
}

/// The compiler options that say where modules are, as paths from the project's root.
#[derive(Default)]
pub struct Config {
    pub base_url: Option<String>,
    pub paths: Option<Aliases>,
    pub root_dirs: Option<Vec<String>>,
    pub root_dir: Option<String>,
    pub out_dir: Option<String>,
}

pub struct Aliases {
    /// The folder of the config that lists them.
    pub folder: String,
    /// What [`CONFIG_DIR`] stands for in them.
    pub config_dir: String,
    pub patterns: Json,
}

pub struct Manifests {
    packages: FxHashMap<String, Package>,
    /// The folders of the packages with each name.
    named: FxHashMap<String, Vec<String>>,
    /// By folder, the main config first.
    configs: FxHashMap<String, Vec<Config>>,
}

/// The strings in a string, in an array or in an object, at any depth and in order.
pub fn strings(json: &Json) -> Vec<&str> {
    match json {
        Json::String(text) => vec![text],
        Json::Array(items) => items.iter().flat_map(strings).collect(),
        Json::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn parse(file: &ProjectFile) -> Json {
    let parsed = match file.path.ends_with(".yaml") {
        true => serde_yaml_ng::from_str(&file.text).ok(),
        false => jsonc_parser::parse_to_serde_value(&file.text, &Default::default()).ok(),
    };
    parsed.unwrap_or_default()
}

impl Manifests {
    pub fn new(files: &[ProjectFile]) -> Self {
        let mut manifests =
            Self { packages: FxHashMap::default(), named: FxHashMap::default(), configs: FxHashMap::default() };
        let mut workspaces = Vec::new();
        for file in files {
            let folder = folder_of(&file.path);
            match file_name(&file.path) {
                "pnpm-workspace.yaml" | "lerna.json" => workspaces.extend(globs(folder, &parse(file)["packages"])),
                "package.json" => {
                    let json = parse(file);
                    workspaces.extend(globs(folder, json["workspaces"].get("packages").unwrap_or(&json["workspaces"])));
                    manifests.add_package(folder, &json);
                }
                _ => {}
            }
        }
        for package in manifests.packages.values_mut() {
            package.is_in_workspace = workspaces.iter().any(|glob| glob.is_match(&package.folder));
        }
        let is_config = |name: &str| name.starts_with("tsconfig") || name.starts_with("jsconfig");
        let mut configs: Vec<&ProjectFile> = files.iter().filter(|file| is_config(file_name(&file.path))).collect();
        configs.sort_by_key(|file| file.path.len());
        for file in configs {
            let config = manifests.read_config(files, file);
            manifests.configs.entry(folder_of(&file.path).to_owned()).or_default().push(config);
        }
        manifests
    }

    fn add_package(&mut self, folder: &str, json: &Json) {
        let owned = |json: &Json| strings(json).into_iter().map(str::to_owned).collect::<Vec<_>>();
        let dependencies = DEPENDENCY_FIELDS.iter().filter_map(|field| json[field].as_object()).flatten();
        let package = Package {
            folder: folder.to_owned(),
            entries: ENTRY_FIELDS.iter().flat_map(|field| owned(&json[field])).collect(),
            programs: owned(&json["bin"]),
            exports: json["exports"].clone(),
            imports: json["imports"].clone(),
            is_library: json["private"] != true
                && ["exports", "types", "typings", "files", "module"].iter().any(|field| json.get(field).is_some()),
            version: json["version"].as_str().unwrap_or_default().to_owned(),
            dependencies: dependencies
                .filter_map(|(name, range)| Some((name.clone(), range.as_str()?.to_owned())))
                .collect(),
            is_in_workspace: false,
        };
        if let Some(name) = json["name"].as_str() {
            self.named.entry(name.to_owned()).or_default().push(folder.to_owned());
        }
        self.packages.insert(folder.to_owned(), package);
    }

    /// A config's own options win, and then those of the last one that it extends.
    fn read_config(&self, files: &[ProjectFile], file: &ProjectFile) -> Config {
        let (mut config, mut pending) = (Config::default(), vec![file]);
        for _ in 0..MAX_EXTENDED {
            let Some(next) = pending.pop() else { break };
            let (json, folder) = (parse(next), folder_of(&next.path));
            let options = &json["compilerOptions"];
            let place = |written: &str| match written.strip_prefix(CONFIG_DIR) {
                Some(rest) => join_path(folder_of(&file.path), rest),
                None => join_path(folder, written),
            };
            let option = |name: &str| options[name].as_str().and_then(place);
            config.base_url = config.base_url.or_else(|| option("baseUrl"));
            config.root_dir = config.root_dir.or_else(|| option("rootDir"));
            config.out_dir = config.out_dir.or_else(|| option("outDir"));
            config.root_dirs = config
                .root_dirs
                .or_else(|| Some(strings(options.get("rootDirs")?).into_iter().filter_map(place).collect()));
            config.paths = config.paths.or_else(|| {
                let (folder, config_dir) = (folder.to_owned(), folder_of(&file.path).to_owned());
                Some(Aliases { folder, config_dir, patterns: options.get("paths")?.clone() })
            });
            pending.extend(strings(&json["extends"]).into_iter().filter_map(|base| self.extended(files, next, base)));
        }
        config
    }

    fn extended<'f>(&self, files: &'f [ProjectFile], from: &ProjectFile, base: &str) -> Option<&'f ProjectFile> {
        let path = if base.starts_with('.') {
            join_path(folder_of(&from.path), base)?
        } else {
            let (package, subpath) = self.package_named(&from.path, base)?;
            let exported =
                mapped(&package.exports, &format!(".{subpath}")).into_iter().find(|path| path.ends_with(".json"));
            join_path(&package.folder, exported.as_deref().unwrap_or(subpath))?
        };
        [format!("{path}.json"), format!("{path}/tsconfig.json"), path].iter().find_map(|path| {
            files
                .binary_search_by(|file| file.path.as_str().cmp(path.trim_start_matches('/')))
                .ok()
                .map(|at| &files[at])
        })
    }

    /// The package that a file is in.
    pub fn package_of(&self, path: &str) -> Option<&Package> {
        self.packages_above(path).next()
    }

    fn packages_above<'m>(&'m self, path: &str) -> impl Iterator<Item = &'m Package> {
        folders_above(path).filter_map(|folder| self.packages.get(folder))
    }

    /// The configs of the folders above a file, nearest first.
    pub fn configs_above<'m>(&'m self, path: &str) -> impl Iterator<Item = &'m [Config]> {
        folders_above(path).filter_map(|folder| self.configs.get(folder)).map(Vec::as_slice)
    }

    pub fn configs_in(&self, folder: &str) -> &[Config] {
        self.configs.get(folder).map_or(&[], Vec::as_slice)
    }

    /// The package of the repository that a specifier in the file `from` starts with, and the rest of
    /// the specifier. One that merely shares its name with a library is not meant.
    pub fn package_named<'s>(&self, from: &str, specifier: &'s str) -> Option<(&Package, &'s str)> {
        let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
        let (name, subpath) = specifier.split_at(end.map_or(specifier.len(), |(at, _)| at));
        let asked = self.packages_above(from).find_map(|package| Some((package, package.dependencies.get(name)?)));
        if let Some((asker, range)) = asked
            && let Some(place) = ["file:", "link:", "portal:"].iter().find_map(|scheme| range.strip_prefix(scheme))
        {
            return Some((self.packages.get(&join_path(&asker.folder, place)?)?, subpath));
        }
        let is_meant = |package: &&Package| {
            let range = asked.map(|(_, range)| range.trim_start_matches(['^', '~']));
            package.is_in_workspace
                || folders_above(from).any(|folder| folder == package.folder)
                || range
                    .is_some_and(|range| range == "*" || range.starts_with("workspace:") || range == package.version)
        };
        let namesakes = self.named.get(name)?.iter().filter_map(|folder| self.packages.get(folder)).filter(is_meant);
        let nearness = |package: &&Package| crate::resolve::shared_folders(from, &format!("{}/", package.folder));
        Some((namesakes.rev().max_by_key(nearness)?, subpath))
    }
}

fn globs(folder: &str, patterns: &Json) -> Vec<GlobMatcher> {
    let paths = strings(patterns).into_iter().filter_map(|pattern| join_path(folder, pattern));
    paths
        .filter_map(|path| Some(GlobBuilder::new(&path).literal_separator(true).build().ok()?.compile_matcher()))
        .collect()
}
