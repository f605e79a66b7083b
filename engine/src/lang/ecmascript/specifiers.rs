//! Finds the file that a module specifier names.

use serde_json::Value as Json;

use super::manifests::{CONFIG_DIR, Config, Manifests, Package, strings};
use crate::facts::{FileId, Name};
use crate::lang::Lang;
use crate::resolve::{Eval, Value, ValueId, file_name, folder_of, join_path};

/// In order of preference. Code that runs comes before its declarations, but not for the compiler.
const UNTYPED_EXTENSIONS: &[&str] = &[".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".mts", ".cts", ".d.ts"];
const TYPED_EXTENSIONS: &[&str] = &[".ts", ".tsx", ".d.ts", ".js", ".jsx", ".mts", ".cts", ".mjs", ".cjs"];
/// The sources that each kind of output is compiled from.
const COMPILED: &[(&str, &[&str])] = &[
    (".js", &[".ts", ".tsx", ".d.ts", ".js", ".jsx"]),
    (".jsx", &[".tsx", ".jsx"]),
    (".mjs", &[".mts", ".d.mts", ".mjs"]),
    (".cjs", &[".cts", ".d.cts", ".cjs"]),
];
/// Folders that builds write to, and the ones that they make inside them.
const BUILD_FOLDERS: &[&str] =
    &["dist", "build", "lib", "out", "esm", "cjs", "es", "commonjs", "module", "types", "dts", "typings", "src"];
const SOURCE_FOLDERS: &[&str] = &["src", "source", "lib", ""];
const MAIN_MODULES: &[&str] = &["index", "main", "mod", "public-api", "public_api"];
/// What bundlers are commonly told means the package's source, in files that cannot be read here.
const SOURCE_ALIASES: &[&str] = &["@/", "~/"];

pub fn find(eval: &mut Eval, manifests: &Manifests, from: FileId, specifier: &str) -> ValueId {
    let is_relative = matches!(specifier.split('/').next(), Some("." | ".."));
    let mut search = Search { is_typed: eval.lang(from) != Lang::JavaScript, from: eval.path(from), manifests, eval };
    let found = if is_relative { search.relative(specifier) } else { search.bare(specifier) };
    let stub =
        || eval.library(Lang::TypeScript, specifier.trim_start_matches("node:")).filter(|_| !specifier.is_empty());
    match found.or_else(stub) {
        Some(file) => eval.module(file),
        None if is_relative => ValueId::OPAQUE,
        None => eval.intern(Value::External(Name::of(specifier))),
    }
}

/// The source of a file that a `package.json` names.
pub fn source_of(eval: &mut Eval, manifests: &Manifests, package: &Package, target: &str) -> Option<FileId> {
    Search { eval, manifests, from: "", is_typed: false }.in_package(package, &[target.to_owned()])
}

/// Whether the users of a file's package can import it. Without a list of exports, they are taken to
/// import only its main module.
pub fn is_public(eval: &mut Eval, manifests: &Manifests, file: FileId) -> bool {
    let path = eval.path(file);
    let package = manifests.package_of(path);
    let inner = without_extension(path[package.map_or(0, |package| package.folder.len())..].trim_start_matches('/'));
    let inner = SOURCE_FOLDERS.iter().find_map(|source| inner.strip_prefix(source)?.strip_prefix('/')).unwrap_or(inner);
    let Some(package) = package.filter(|_| !MAIN_MODULES.contains(&inner)) else {
        return MAIN_MODULES.contains(&inner);
    };
    let name = file_name(inner.strip_suffix("/index").unwrap_or(inner));
    let mut listed = strings(&package.exports).into_iter().chain(package.entries.iter().map(String::as_str));
    listed.any(|target| match without_extension(target).split_once('*') {
        Some((prefix, suffix)) => {
            let mut folders = prefix
                .split_inclusive('/')
                .skip_while(|part| *part == "./" || BUILD_FOLDERS.contains(&part.trim_end_matches('/')));
            folders.try_fold(inner, |rest, folder| rest.strip_prefix(folder)).is_some_and(|rest| rest.ends_with(suffix))
        }
        None => target.contains(name) && source_of(eval, manifests, package, target) == Some(file),
    })
}

pub fn without_extension(path: &str) -> &str {
    let mut extensions = [".d.ts", ".d.mts", ".d.cts"].iter().chain(TYPED_EXTENSIONS);
    extensions.find_map(|extension| path.strip_suffix(extension)).unwrap_or(path)
}

struct Search<'a, 'w> {
    eval: &'a mut Eval<'w>,
    manifests: &'a Manifests,
    from: &'a str,
    is_typed: bool,
}

impl Search<'_, '_> {
    fn with_extensions(&mut self, stem: &str, extensions: &[&str]) -> Option<FileId> {
        extensions.iter().find_map(|extension| self.eval.file_at(&[stem, extension].concat()))
    }

    /// A file, with or without its extension, or a folder's index.
    fn module_at(&mut self, folder: &str, relative: &str) -> Option<FileId> {
        let path = join_path(folder, relative)?;
        let extensions = if self.is_typed { TYPED_EXTENSIONS } else { UNTYPED_EXTENSIONS };
        let names_folder = matches!(relative.rsplit('/').next(), Some("" | "." | ".."));
        let file = if names_folder { None } else { self.file(&path, extensions) };
        file.or_else(|| {
            let package = self.manifests.package_of(&format!("{path}/")).filter(|package| package.folder == path);
            let mut entries = package.into_iter().flat_map(|package| &package.entries);
            entries.find_map(|entry| self.file(&join_path(&path, entry)?, extensions))
        })
        .or_else(|| self.with_extensions(&join_path(&path, "index")?, extensions))
    }

    fn file(&mut self, path: &str, extensions: &[&str]) -> Option<FileId> {
        let exact = self.eval.file_at(path).filter(|_| without_extension(path) != path);
        let compiled = COMPILED.iter().find_map(|&(output, sources)| Some((path.strip_suffix(output)?, sources)));
        let source = compiled.and_then(|(stem, sources)| self.with_extensions(stem, sources));
        if self.is_typed { source.or(exact) } else { exact.or(source) }
            .or_else(|| self.with_extensions(path, extensions))
    }

    fn relative(&mut self, specifier: &str) -> Option<FileId> {
        let folder = folder_of(self.from);
        self.module_at(folder, specifier).or_else(|| {
            let path = join_path(folder, specifier)?;
            self.in_root_dirs(&path).or_else(|| {
                let package = self.manifests.package_of(&format!("{path}/"))?;
                self.unbuilt(package, path[package.folder.len()..].trim_start_matches('/'))
            })
        })
    }

    /// `rootDirs` lays several folders over each other.
    fn in_root_dirs(&mut self, path: &str) -> Option<FileId> {
        let roots = self.manifests.configs_above(self.from).next()?.first()?.root_dirs.as_ref()?;
        let inner = roots.iter().find_map(|root| path.strip_prefix(root.as_str())?.strip_prefix('/'))?;
        roots.iter().find_map(|root| self.module_at(root, inner))
    }

    fn bare(&mut self, specifier: &str) -> Option<FileId> {
        let (manifests, from) = (self.manifests, self.from);
        let has_aliases = |config: &Config| config.paths.is_some() || config.base_url.is_some();
        let configs = manifests.configs_above(from).find(|configs| configs.iter().any(has_aliases));
        if let Some(file) = configs.into_iter().flatten().find_map(|config| self.configured(config, specifier)) {
            return Some(file);
        }
        let own = manifests.package_of(from);
        if specifier.starts_with('#') {
            return self.in_package(own?, &mapped(&own?.imports, specifier));
        }
        if let Some(inner) = SOURCE_ALIASES.iter().find_map(|alias| specifier.strip_prefix(alias)) {
            let folder = own.map_or("", |package| &package.folder);
            return ["src", ""].iter().find_map(|source| self.module_at(&join_path(folder, source)?, inner));
        }
        let (package, subpath) = manifests.package_named(from, specifier)?;
        self.in_package(package, &targets(package, subpath))
    }

    fn configured(&mut self, config: &Config, specifier: &str) -> Option<FileId> {
        let aliased = config.paths.as_ref().and_then(|aliases| {
            let folder = config.base_url.as_ref().unwrap_or(&aliases.folder);
            mapped(&aliases.patterns, specifier).iter().find_map(|target| match target.strip_prefix(CONFIG_DIR) {
                Some(rest) => self.module_at(&aliases.config_dir, rest),
                None => self.module_at(folder, target),
            })
        });
        aliased.or_else(|| self.module_at(config.base_url.as_ref()?, specifier))
    }

    fn in_package(&mut self, package: &Package, targets: &[String]) -> Option<FileId> {
        let present = targets.iter().find_map(|target| self.module_at(&package.folder, target));
        present.or_else(|| targets.iter().find_map(|target| self.unbuilt(package, target)))
    }

    /// The source of a file that a build would write.
    fn unbuilt(&mut self, package: &Package, target: &str) -> Option<FileId> {
        let inner = join_path("", without_extension(target))?;
        let path = join_path(&package.folder, &inner)?;
        let configured = self.manifests.configs_in(&package.folder).iter().find_map(|config| {
            let rest = path.strip_prefix(config.out_dir.as_ref()?)?.strip_prefix('/')?;
            self.module_at(&config.root_dir.clone().or_else(|| join_path(&package.folder, "src"))?, rest)
        });
        configured.or_else(|| {
            let mut rests = std::iter::successors(Some(inner.as_str()), |rest| {
                let (folder, rest) = rest.split_once('/').unwrap_or((rest, ""));
                BUILD_FOLDERS.contains(&folder).then_some(rest)
            });
            rests.find_map(|rest| {
                SOURCE_FOLDERS.iter().find_map(|source| self.module_at(&join_path(&package.folder, source)?, rest))
            })
        })
    }
}

/// The files that may be meant by a subpath of a package, which is empty or starts with a slash.
fn targets(package: &Package, subpath: &str) -> Vec<String> {
    let has_subpaths = package.exports.as_object().is_some_and(|map| map.keys().any(|key| key.starts_with('.')));
    let mut targets = match subpath {
        _ if has_subpaths => mapped(&package.exports, &format!(".{subpath}")),
        "" => strings(&package.exports).into_iter().map(str::to_owned).collect(),
        _ => Vec::new(),
    };
    if subpath.is_empty() {
        targets.extend(package.entries.iter().cloned());
    }
    if targets.is_empty() {
        targets.push(format!(".{subpath}"));
    } else if subpath.is_empty() {
        // A bundle's name says nothing of its source, so this one is tried last, and only as unbuilt.
        targets.push("dist/index".to_owned());
    }
    targets
}

/// What a map of patterns gives for a key: the exact entry, or else the one with the longest text before its star.
pub fn mapped(map: &Json, key: &str) -> Vec<String> {
    let matches = map.as_object().into_iter().flatten().filter_map(|(pattern, targets)| {
        let Some((prefix, suffix)) = pattern.split_once('*') else {
            return (pattern == key).then_some(((usize::MAX, 0), "", targets));
        };
        Some(((prefix.len(), suffix.len()), key.strip_prefix(prefix)?.strip_suffix(suffix)?, targets))
    });
    let Some((_, starred, targets)) = matches.max_by_key(|&(rank, ..)| rank) else { return Vec::new() };
    strings(targets).into_iter().map(|target| target.replace('*', starred)).collect()
}
