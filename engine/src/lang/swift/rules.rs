//! What is Swift's own in resolution: modules, and extensions of the libraries' types.

use super::REEXPORTED;
use crate::facts::{Expr, ExprId, FileId, Key, Name, ScopeId, Space};
use crate::lang::usage::named_definitions;
use crate::resolve::{
    Eval, Fit, Part, ProjectFile, Rules, Typed, Value, ValueId, Values, file_name, folder_of, join_path,
};

pub const MANIFEST: &str = "Package.swift";

/// Where SwiftPM looks for the folder of a target.
const TARGET_FOLDERS: &[&str] = &["Sources", "Source", "src", "Tests", "Plugins"];
struct Target {
    name: String,
    /// With a final slash.
    folder: String,
}

pub struct Swift {
    /// Deepest first.
    targets: Vec<Target>,
}

#[derive(Clone, Copy, PartialEq)]
struct Module<'p> {
    name: &'p str,
    /// A manifest names it; otherwise its folder may be a mere group in one Xcode target.
    is_declared: bool,
}

impl Swift {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        let mut targets = Vec::new();
        for manifest in project_files.iter().filter(|file| file_name(&file.path) == MANIFEST) {
            for written in manifest.text.split("arget(").skip(1).chain(manifest.text.split(".macro(").skip(1)) {
                let Some(name) = string_argument(written, "name:") else { continue };
                let folders = match string_argument(written, "path:") {
                    Some(path) => vec![path.to_owned()],
                    None => TARGET_FOLDERS.iter().map(|parent| format!("{parent}/{name}")).collect(),
                };
                let folders = folders.iter().filter_map(|folder| join_path(folder_of(&manifest.path), folder));
                targets.extend(folders.map(|folder| Target { name: name.replace('-', "_"), folder: folder + "/" }));
            }
        }
        targets.sort_by_key(|target| std::cmp::Reverse(target.folder.len()));
        Self { targets }
    }

    fn module_of<'p>(&'p self, path: &'p str) -> Option<Module<'p>> {
        if let Some(target) = self.targets.iter().find(|target| path.starts_with(&target.folder)) {
            return Some(Module { name: &target.name, is_declared: true });
        }
        let name = folder_of(path).split('/').skip_while(|folder| !matches!(*folder, "Sources" | "Tests")).nth(1)?;
        Some(Module { name, is_declared: false })
    }

    fn is_in(&self, eval: &Eval, file: FileId, module: &str) -> bool {
        self.module_of(eval.path(file)).is_some_and(|own| own.name == module)
    }

    /// How near a file's module is to `from`, or none if it is certainly out of sight.
    fn distance(&self, eval: &mut Eval, from: FileId, file: FileId) -> Option<u8> {
        let (own, other) = (self.module_of(eval.path(from)), self.module_of(eval.path(file)));
        if own == other {
            return Some(0);
        }
        // Code outside every target may use a target's, and never the other way round.
        let Some(other) = other else { return (!own.is_some_and(|own| own.is_declared)).then_some(2) };
        let name = Name::of(other.name);
        let family = eval.family(from);
        let is_imported = !eval.bindings_in(from, ScopeId::ROOT, name).is_empty()
            || !eval.publishers(family, Key::global(family, Name::NONE, REEXPORTED.join(name))).is_empty();
        if is_imported { Some(1) } else { (!other.is_declared || own.is_none()).then_some(2) }
    }
}

/// The string after the first such label.
fn string_argument<'t>(arguments: &'t str, label: &str) -> Option<&'t str> {
    arguments.split_once(label)?.1.trim_start().strip_prefix('"')?.split('"').next()
}

impl Rules for Swift {
    fn find_module(&self, eval: &mut Eval, _: FileId, name: &str) -> ValueId {
        let is_own =
            self.targets.iter().any(|target| target.name == name) || eval.is_folder(&format!("Sources/{name}"));
        eval.intern(if is_own { Value::Folder(name.into()) } else { Value::External(Name::of(name)) })
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        self.module_of(eval.path(file)).map_or("", |module| module.name).to_owned()
    }

    /// An import depends on those files of its module whose definitions the file names.
    fn imported_files(&self, eval: &mut Eval, module: ValueId, _: &Typed) -> Option<Vec<FileId>> {
        let Value::Folder(module) = eval.get(module).clone() else { return None };
        let mut files: Vec<FileId> = named_definitions(eval).iter().map(|def| def.file).collect();
        files.dedup();
        files.retain(|&file| self.is_in(eval, file, &module));
        Some(files)
    }

    /// A library's type that the project extends has the extensions' initializers and static members.
    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, space: Space) -> Option<Typed> {
        let family = eval.family(file);
        if !space.contains(Space::TYPE) || eval.publishers(family, Key::extension(family, name)).is_empty() {
            return None;
        }
        let instance = eval.intern(Value::Foreign(name, Values::new()));
        Some(Typed::of(eval.type_of(instance)))
    }

    fn missing_member(
        &self,
        eval: &mut Eval,
        file: FileId,
        object: ValueId,
        name: Name,
        space: Space,
    ) -> Option<Typed> {
        if let Value::Folder(module) = eval.get(object).clone() {
            let family = eval.family(file);
            let files = eval.publishers(family, Key::global(family, Name::NONE, name));
            let home = files.into_iter().find(|&other| self.is_in(eval, other, &module))?;
            return eval.in_namespace(home, Name::NONE, name, space);
        }
        if let Value::External(_) = eval.get(object) {
            return eval.library_extension(object, name, space);
        }
        // Optionals are not tracked, so any value may be one.
        if ![Name::fixed("map"), Name::fixed("flatMap")].contains(&name) {
            return None;
        }
        let optional = eval.builtin_type(file, Name::fixed("Optional"));
        let optional = eval.instance(optional);
        let wrapped = eval.intern(Value::Instance(eval.class_of(optional)?, Values::from_slice(&[object])));
        eval.class_of(object).and_then(|_| eval.find_member(wrapped, name, space))
    }

    fn visible_files(&self, eval: &mut Eval, from: FileId, _: Name, files: &mut Vec<FileId>) {
        let mut seen: Vec<(u8, FileId)> =
            files.iter().filter_map(|&file| Some((self.distance(eval, from, file)?, file))).collect();
        seen.sort_by_key(|&(distance, _)| distance);
        *files = seen.into_iter().map(|(_, file)| file).collect();
    }

    /// A test target's extensions are not seen by the code under test.
    fn may_extend(&self, eval: &mut Eval, _: FileId, extender: FileId) -> bool {
        !eval.is_test(extender) || eval.is_test(eval.file())
    }

    fn conversion(&self, eval: &mut Eval, argument: ValueId, parameter: ValueId) -> Option<Fit> {
        // `.name` fits the types that have such a member.
        if let Value::External(name) = *eval.get(argument) {
            let class = eval.type_of(parameter);
            return eval.find_member(class, name, Space::VALUE | Space::FUNCTION).map(|_| Fit::EXACT);
        }
        // A tuple with labels is an object, and no instance of a named type.
        if matches!((eval.get(argument), eval.get(parameter)), (Value::Object { .. }, Value::Instance(..))) {
            return Some(Fit::NO);
        }
        // A literal can be of any type that says so, and those of the libraries are not known.
        let is_stub = eval.class_of(argument).is_some_and(|class| eval.is_library(class.file));
        (is_stub && matches!(eval.get(parameter), Value::Foreign(..)) && eval.upcast(argument, parameter).is_none())
            .then_some(Fit::UNLIKELY)
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        let found = operands.split_first().and_then(|(&member, rest)| {
            let Expr::Member { object, name, space } = eval.expr(file, member) else { return None };
            let object = eval.eval(file, object);
            if code == super::operator::LIBRARY_EXTENSION {
                return eval.library_extension(object.value, name, space);
            }
            let found = eval.find_member(object.value, name, space)?;
            eval.fitting(file, found.inferred_if(object.inferred), rest)
        });
        found.unwrap_or(Typed::of(ValueId::UNKNOWN))
    }

    fn applies(&self, eval: &mut Eval, part: &Part, instance: ValueId, _: Name) -> bool {
        eval.has_arguments_for(instance, part)
    }
}
