//! How Python finds modules, and the few evaluations that are its own.

use std::collections::HashSet;
use std::sync::LazyLock;

use kenning_index_format::NodeFlags;

use super::{ALL, FIELDS, METACLASS, operator};
use crate::facts::{Expr, ExprId, FileId, Name, ScopeId, Space};
use crate::lang::Lang;
use crate::resolve::{Eval, ProjectFile, Rules, Typed, Value, ValueId, file_name, folder_of, folders_above, join_path};

static STANDARD_MODULES: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("standard_modules.txt").split_ascii_whitespace().collect());

/// Keys of `pyproject.toml` and `setup.cfg` whose values are folders that imports start from.
const ROOT_KEYS: &[&str] =
    &["where", "from", "pythonpath", "python-source", "module-root", "package-dir", "package_dir"];

pub struct Python {
    /// The folders that hold a project file.
    projects: Vec<String>,
    /// The folders that those files name as the start of imports, and their `src` folders.
    sources: Vec<String>,
    /// The projects that are built into a package for others to import.
    libraries: Vec<String>,
}

impl Python {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let (mut projects, mut sources, mut libraries) = (Vec::new(), Vec::new(), Vec::new());
        for file in project_files.iter().filter(|file| super::PYTHON.claims_project_file(&file.path)) {
            let folder = folder_of(&file.path);
            let mut named = vec!["src".to_owned()];
            if let Ok(table) = file.text.parse::<toml::Table>() {
                named_roots(&toml::Value::Table(table), false, &mut named);
            } else {
                named.extend(ini_roots(&file.text));
            }
            sources.extend(named.iter().filter_map(|root| join_path(folder, root)).filter(|root| root != folder));
            projects.push(folder.to_owned());
            if file.path.ends_with("setup.py") || file.text.contains("[build-system]") {
                libraries.push(folder.to_owned());
            }
        }
        for folders in [&mut projects, &mut sources] {
            folders.sort();
            folders.dedup();
        }
        Self { projects, sources, libraries }
    }

    fn is_source_root(&self, eval: &mut Eval, folder: &str) -> bool {
        (file_name(folder) == "src" && package_file(eval, folder).is_none())
            || self.sources.iter().any(|root| root == folder)
    }

    /// Where the file's absolute imports may start, likeliest first: each folder above it that is no
    /// package, as for a script or a test, and then the repository's other projects.
    fn roots(&self, eval: &mut Eval, from: FileId) -> Vec<String> {
        let mut roots = Vec::new();
        for folder in folders_above(eval.path(from)) {
            if folder.is_empty() || package_file(eval, folder).is_none() {
                roots.push(folder.to_owned());
                roots.extend(join_path(folder, "src").filter(|src| eval.is_folder(src)));
            }
        }
        roots.extend(self.sources.iter().chain(&self.projects).cloned());
        roots
    }

    fn absolute(&self, eval: &mut Eval, from: FileId, dotted: &str) -> ValueId {
        if eval.is_library(from) {
            return standard(eval, dotted);
        }
        let top = dotted.split('.').next().unwrap_or(dotted);
        let is_standard = STANDARD_MODULES.contains(top);
        let own = eval.module(from);
        // A folder without `__init__.py` counts only if no root has a real package of the name.
        let mut portion = None;
        for root in self.roots(eval, from) {
            // A file that merely shares a name with a standard module does not replace it.
            if is_standard && !root.is_empty() && !self.is_source_root(eval, &root) {
                continue;
            }
            match descend(eval, &root, top) {
                Some(found) if found == own && !root.is_empty() && file_name(eval.path(from)) != "__init__.py" => {}
                Some(found) if eval.module_file(found).is_some() => {
                    return descend(eval, &root, dotted).unwrap_or(ValueId::OPAQUE);
                }
                Some(_) if !is_standard => {
                    let found = descend(eval, &root, dotted);
                    if found.is_some_and(|found| eval.module_file(found).is_some()) {
                        return found.unwrap_or(ValueId::OPAQUE);
                    }
                    portion = portion.or(found);
                }
                _ => {}
            }
        }
        portion.unwrap_or_else(|| standard(eval, dotted))
    }
}

fn named_roots(value: &toml::Value, is_root: bool, roots: &mut Vec<String>) {
    match value {
        toml::Value::String(root) if is_root => roots.push(root.clone()),
        toml::Value::Array(items) => items.iter().for_each(|item| named_roots(item, is_root, roots)),
        toml::Value::Table(table) => {
            for (key, value) in table {
                named_roots(value, ROOT_KEYS.contains(&key.as_str()) || (is_root && key.is_empty()), roots);
            }
        }
        _ => {}
    }
}

/// `where = lib`, or the `= lib` under `package_dir`.
fn ini_roots(text: &str) -> impl Iterator<Item = String> {
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs
        .filter(|(key, _)| matches!(key.trim(), "" | "where" | "package_dir"))
        .map(|(_, root)| root.trim_matches([' ', '=', '\r']).to_owned())
}

fn module_file(eval: &mut Eval, stem: &str) -> Option<FileId> {
    ["py", "pyi"].into_iter().find_map(|extension| eval.file_at(&format!("{stem}.{extension}")))
}

fn package_file(eval: &mut Eval, folder: &str) -> Option<FileId> {
    module_file(eval, &join_path(folder, "__init__")?)
}

/// The package, module or bare folder that a dotted path names, from a folder.
fn descend(eval: &mut Eval, folder: &str, dotted: &str) -> Option<ValueId> {
    let path = join_path(folder, &dotted.replace('.', "/"))?;
    let is_folder = eval.is_folder(&path);
    let package = is_folder.then(|| package_file(eval, &path)).flatten();
    match package.or_else(|| module_file(eval, &path)) {
        Some(file) => Some(eval.module(file)),
        None => is_folder.then(|| eval.intern(Value::Folder(path.into()))),
    }
}

fn standard(eval: &mut Eval, dotted: &str) -> ValueId {
    match eval.library(Lang::Python, if dotted == "builtins" { "" } else { dotted }) {
        Some(stub) => eval.module(stub),
        None => eval.intern(Value::External(Name::of(dotted))),
    }
}

/// What `__getattr__` is declared to give. It does not stand in for the language's own hooks.
fn dynamic_attribute(eval: &mut Eval, instance: ValueId, name: Name) -> Option<Typed> {
    let hook = eval.find_member(instance, Name::fixed("__getattr__"), Space::ANY)?;
    let hook = eval.callable(hook.value)?;
    let given = eval.returned_by(&hook);
    let is_declared = !given.inferred && eval.class_of(given.value).is_some();
    (is_declared && ![FIELDS, Name::CALL].contains(&name)).then(|| given.inferred_if(true))
}

/// What `__get__` is declared to give an instance. On the class, a descriptor is usually itself.
fn described(eval: &mut Eval, descriptor: ValueId) -> Option<ValueId> {
    eval.class_of(descriptor)?;
    let hook = eval.find_member(descriptor, Name::fixed("__get__"), Space::ANY)?;
    let Value::Function(overloads) = eval.get(hook.value).clone() else { return None };
    let given = eval.returned_by(overloads.last()?);
    let is_declared = !given.inferred && given.value.is_known();
    is_declared.then(|| eval.intern(Value::Intersection([given.value, descriptor].into_iter().collect())))
}

fn is_record(eval: &mut Eval, value: ValueId) -> bool {
    eval.class_of(value).is_some()
        && eval.lineage(value).iter().any(|&base| eval.type_name(base) == Some(Name::fixed("TypedDict")))
}

/// A fixture that is not in scope comes from the nearest `conftest.py` that has it.
fn fixture(eval: &mut Eval, file: FileId, wanted: ExprId) -> Option<Typed> {
    let in_scope = eval.eval(file, wanted);
    let (true, Expr::Name { name, .. }) = (in_scope.missed, eval.expr(file, wanted)) else { return Some(in_scope) };
    folders_above(eval.path(file)).find_map(|folder| {
        let conftest = eval.file_at(&join_path(folder, "conftest.py")?)?;
        let module = eval.module(conftest);
        eval.find_member(module, name, Space::ANY)
    })
}

impl Rules for Python {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        let dotted = specifier.trim_start_matches('.');
        match (specifier.len() - dotted.len()).checked_sub(1) {
            None => self.absolute(eval, from, dotted),
            Some(up) => {
                let folder = folders_above(eval.path(from)).nth(up);
                folder.and_then(|folder| descend(eval, folder, dotted)).unwrap_or(ValueId::OPAQUE)
            }
        }
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        let path = eval.path(file);
        let is_project = |folder: &&str| self.projects.iter().any(|project| project == folder);
        let root = match folders_above(path).find(|folder| self.is_source_root(eval, folder)) {
            Some(source) => Some(source),
            None if package_file(eval, folder_of(path)).is_some() => {
                folders_above(path).find(|folder| package_file(eval, folder).is_none())
            }
            None => folders_above(path).find(is_project),
        };
        let inner = path[root.map_or(0, str::len)..].trim_start_matches('/');
        let stem =
            inner.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(inner, |(stem, _)| stem);
        stem.strip_suffix("/__init__").unwrap_or(stem).replace('/', ".")
    }

    /// A package's `__init__.py` is its face. In a library, so is every module with a public name.
    fn exposure(&self, eval: &mut Eval, file: FileId) -> NodeFlags {
        let path = eval.path(file);
        let is_in_library = folders_above(path).any(|folder| self.libraries.iter().any(|library| library == folder));
        let is_public = is_in_library && !path.split('/').any(|part| part.starts_with('_'));
        if is_public || file_name(path).starts_with("__init__.") { NodeFlags::EXPORTED } else { NodeFlags::empty() }
    }

    fn missing_member(&self, eval: &mut Eval, _: FileId, object: ValueId, name: Name, _: Space) -> Option<Typed> {
        let folder = match eval.get(object).clone() {
            Value::Folder(folder) => folder,
            Value::Object { file, scope: ScopeId::ROOT, .. } if file_name(eval.path(file)).starts_with("__init__.") => {
                folder_of(eval.path(file)).into()
            }
            Value::Instance(..) => return dynamic_attribute(eval, object, name),
            Value::Type(_) if name != Name::CALL => {
                let class = eval.find_member(object, METACLASS, Space::ANY)?;
                return eval.find_member(class.value, name, Space::ANY);
            }
            _ => return None,
        };
        let submodule = eval.entry_named(&folder, name)?;
        descend(eval, &folder, submodule).map(Typed::of)
    }

    fn is_starred(&self, eval: &mut Eval, module: FileId, name: Name) -> bool {
        let lists = eval.bindings_in(module, ScopeId::ROOT, ALL);
        lists.is_empty()
            || lists.iter().any(|list| list.value == ExprId::UNKNOWN)
            || !eval.bindings_in(module, ScopeId::ROOT, ALL.join(name)).is_empty()
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        match (code, operands) {
            (operator::IF_TYPE, &[object, if_type, otherwise]) => {
                let object = eval.value(file, object);
                let is_type = eval
                    .alternatives(object)
                    .iter()
                    .all(|&one| matches!(eval.get(one), Value::Type(_) | Value::External(_)));
                eval.eval(file, if is_type && object.is_known() { if_type } else { otherwise })
            }
            (operator::SUPER, &[class, own]) => {
                let (class, own) = (eval.value(file, class), eval.eval(file, own));
                let instance = eval.instance(class);
                match *eval.get(own.value) {
                    Value::Super(this) if eval.class_of(this) == eval.class_of(instance) => own,
                    _ => Typed::of(eval.intern(Value::Super(instance))),
                }
            }
            (operator::ATTRIBUTE, &[given]) => {
                let given = eval.eval(file, given);
                described(eval, given.value).map_or(given, |value| Typed::of(value).inferred_if(true))
            }
            (operator::IF_RECORD, &[object, field, otherwise]) => {
                let object = eval.value(file, object);
                let chosen = if is_record(eval, object) { field } else { otherwise };
                eval.eval(file, chosen)
            }
            (operator::GUARDED, &[proved, subject]) => {
                let proved = eval.value(file, proved);
                if eval.class_of(proved).is_some() {
                    Typed::of(proved).inferred_if(true)
                } else {
                    eval.eval(file, subject)
                }
            }
            (operator::FIXTURE, &[wanted]) => fixture(eval, file, wanted).unwrap_or(Typed::of(ValueId::UNKNOWN)),
            _ => Typed::of(ValueId::UNKNOWN),
        }
    }
}
