//! What is Dart's own in resolution: packages, parts, which extensions apply, and named constructors.

use kenning_index_format::{Confidence, EdgeKind};

use super::{ADDED, EXTENSIONS, NAMED_CONSTRUCTOR, PART_OF, PARTS, PREFIXES};
use crate::facts::{Expr, FileId, Name, ScopeId, Space, UseKind};
use crate::resolve::{
    Eval, Part, Place, ProjectFile, Rules, Typed, Value, ValueId, file_name, folder_of, folders_above, join_path,
    shared_folders,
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
            let above = folders_above(eval.path(file));
            let nearby: Vec<FileId> =
                above.take(MAX_PART_DEPTH).flat_map(|folder| eval.files_in(folder)).copied().collect();
            let owner = nearby.into_iter().find(|&other| modules_under(eval, other, PARTS).contains(&part));
            owner.map_or(ValueId::UNKNOWN, |owner| eval.module(owner))
        }
        named => named.copied().unwrap_or(ValueId::UNKNOWN),
    });
    eval.module_file(library).unwrap_or(file)
}

/// Whether the file being resolved is in the library of `file`, or imports an extension that `scope` names.
fn sees_extension(eval: &mut Eval, file: FileId, scope: ScopeId) -> bool {
    let from = eval.file();
    let library = library_of(eval, from);
    library == library_of(eval, file)
        || eval.bindings_in(file, scope, EXTENSIONS).iter().any(|binding| {
            let Expr::Builtin(name) = eval.expr(file, binding.value) else { return false };
            let is_it = |found: Typed| found.via.iter().any(|def| def.file == file);
            is_it(eval.lookup(from, ScopeId::ROOT, name, Space::TYPE))
                || modules_under(eval, library, PREFIXES)
                    .into_iter()
                    .any(|prefix| eval.find_member(prefix, name, Space::TYPE).is_some_and(is_it))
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

    fn missing_member(&self, eval: &mut Eval, _: FileId, object: ValueId, name: Name, space: Space) -> Option<Typed> {
        match eval.get(object) {
            // `Loud(cat).speak()` picks one extension.
            Value::Instance(..) => {
                let added = eval.find_member(object, ADDED, Space::ANY)?;
                eval.find_member(added.value, name, space)
            }
            Value::Function(_) => (name == Name::fixed("call")).then(|| Typed::of(object)),
            Value::Tuple(items) => {
                (0..items.len()).find(|&index| super::item_name(index) == name).map(|index| Typed::of(items[index]))
            }
            _ => None,
        }
    }

    fn may_extend(&self, eval: &mut Eval, _: FileId, extender: FileId) -> bool {
        sees_extension(eval, extender, ScopeId::ROOT)
    }

    fn applies(&self, eval: &mut Eval, part: &Part, instance: ValueId, _: Name) -> bool {
        sees_extension(eval, part.file, part.scope) && eval.has_arguments_for(instance, part)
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
