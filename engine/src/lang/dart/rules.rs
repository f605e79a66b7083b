//! What is Dart's own in resolution: packages, parts, which extensions apply, and named constructors.

use kenning_index_format::{Confidence, EdgeKind};

use super::{EXTENSIONS, NAMED_CONSTRUCTOR, PART_OF, PARTS};
use crate::facts::{Expr, FileId, Name, ScopeId, Space, UseKind};
use crate::resolve::{
    Eval, Place, ProjectFile, Rules, Typed, Value, ValueId, file_name, folder_of, join_path, shared_folders,
};

pub const PUBSPEC: &str = "pubspec.yaml";

/// A part that gives only its library's name seeks it so many folders up.
const MAX_PART_DEPTH: usize = 4;

struct Package {
    name: String,
    /// Its `lib` folder, with a final slash.
    lib: String,
}

pub struct Dart {
    packages: Vec<Package>,
}

impl Dart {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let package = |pubspec: &ProjectFile| {
            let fields: serde_yaml_ng::Value = serde_yaml_ng::from_str(&pubspec.text).ok()?;
            let lib = join_path(folder_of(&pubspec.path), "lib")? + "/";
            Some(Package { name: fields.get("name")?.as_str()?.to_owned(), lib })
        };
        Self {
            packages: project_files
                .iter()
                .filter(|file| file_name(&file.path) == PUBSPEC)
                .filter_map(package)
                .collect(),
        }
    }

    fn path_of(&self, from: &str, uri: &str) -> Option<String> {
        let Some(in_package) = uri.strip_prefix("package:") else { return join_path(folder_of(from), uri) };
        let (name, path) = in_package.split_once('/')?;
        let namesakes = self.packages.iter().filter(|package| package.name == name);
        join_path(&namesakes.max_by_key(|package| shared_folders(from, &package.lib))?.lib, path)
    }
}

fn modules_under(eval: &mut Eval, file: FileId, name: Name) -> Vec<ValueId> {
    eval.bindings_in(file, ScopeId::ROOT, name).iter().map(|binding| eval.value(file, binding.value)).collect()
}

/// The file that a part belongs to, and any other file itself.
fn library_of(eval: &mut Eval, file: FileId) -> FileId {
    let library = eval.remembered(file, PART_OF, |eval| match modules_under(eval, file, PART_OF).first() {
        Some(&ValueId::UNKNOWN) => {
            let part = eval.module(file);
            let above = std::iter::successors(Some(folder_of(eval.path(file))), |folder| {
                (!folder.is_empty()).then(|| folder_of(folder))
            });
            let nearby: Vec<FileId> =
                above.take(MAX_PART_DEPTH).flat_map(|folder| eval.files_in(folder)).copied().collect();
            let owner = nearby.into_iter().find(|&other| modules_under(eval, other, PARTS).contains(&part));
            owner.map_or(ValueId::UNKNOWN, |owner| eval.module(owner))
        }
        named => named.copied().unwrap_or(ValueId::UNKNOWN),
    });
    eval.module_file(library).unwrap_or(file)
}

/// Whether `from` is in the library of `file`, or has one of that file's extensions in scope.
fn sees_extensions(eval: &mut Eval, from: FileId, file: FileId) -> bool {
    library_of(eval, from) == library_of(eval, file)
        || eval.bindings_in(file, ScopeId::ROOT, EXTENSIONS).iter().any(|binding| {
            match eval.expr(file, binding.value) {
                Expr::Builtin(name) => {
                    eval.lookup(from, ScopeId::ROOT, name, Space::TYPE).via.iter().any(|def| def.file == file)
                }
                _ => false,
            }
        })
}

impl Rules for Dart {
    fn find_module(&self, eval: &mut Eval, from: FileId, uri: &str) -> ValueId {
        let file = self.path_of(eval.path(from), uri).and_then(|path| eval.file_at(&path));
        file.map_or(ValueId::EXTERNAL, |file| eval.module(file))
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        let library = library_of(eval, file);
        let path = eval.path(library);
        let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let in_package = self
            .packages
            .iter()
            .rev()
            .find_map(|package| Some(format!("{}/{}", package.name, stem.strip_prefix(&package.lib)?)));
        in_package.as_deref().unwrap_or(stem).replace('/', ".")
    }

    /// The files of a library share all their names, private ones too, and its imports.
    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, space: Space) -> Option<Typed> {
        let library = library_of(eval, file);
        if library != file && library_of(eval, library) == library {
            return Some(eval.lookup(library, ScopeId::ROOT, name, space));
        }
        modules_under(eval, file, PARTS).into_iter().find_map(|part| eval.find_member(part, name, space))
    }

    fn missing_member(&self, eval: &mut Eval, _: FileId, object: ValueId, name: Name, _: Space) -> Option<Typed> {
        match eval.get(object) {
            Value::Function(_) => (name == Name::fixed("call")).then(|| Typed::of(object)),
            Value::Tuple(items) => {
                (0..items.len()).find(|&index| super::item_name(index) == name).map(|index| Typed::of(items[index]))
            }
            _ => None,
        }
    }

    fn may_extend(&self, eval: &mut Eval, _: FileId, extender: FileId) -> bool {
        sees_extensions(eval, eval.file(), extender)
    }

    /// `Cart.empty()` reads like a static call. If it is a constructor's, it also instantiates the class.
    fn finish(&self, eval: &mut Eval) {
        let (file, facts) = (eval.file(), eval.own_facts());
        for used in facts.uses.iter().filter(|used| used.kind == UseKind::Call) {
            let (Expr::Call { callee, .. } | Expr::New { class: callee, .. }) = facts.expr(used.expr) else { continue };
            let Expr::Member { object, name, .. } = facts.expr(callee) else { continue };
            let owner = eval.value(file, object);
            // `this.name()` in an initializer list makes nothing new.
            if let Value::Type(instance) = *eval.get(owner)
                && let Value::Instance(class, _) = *eval.get(instance)
                && eval.find_member(owner, NAMED_CONSTRUCTOR.join(name), Space::ANY).is_some()
            {
                eval.edge(
                    Place { file, symbol: used.within },
                    class.into(),
                    EdgeKind::Calls,
                    Confidence::Declared,
                    used.line,
                );
            }
        }
    }
}
