//! How Go finds packages, and the few evaluations that are its own.

use kenning_index_format::{Confidence, EdgeKind, NodeFlags};

use super::modules::{Modules, usual_name};
use super::platforms::Platform;
use super::{ITEM, KEY, PACKAGE, UNDERLYING, is_test_file, operator, satisfaction};
use crate::facts::{Expr, ExprId, FileId, Name, ScopeId, ScopeKind, Space};
use crate::lang::{Lang, is_under};
use crate::resolve::{Def, Eval, ProjectFile, Rules, Typed, Value, ValueId, folder_of};

pub struct Go {
    modules: Modules,
}

impl Go {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        Self { modules: Modules::new(project_files) }
    }
}

pub fn share_folder(eval: &Eval, first: FileId, second: FileId) -> bool {
    !eval.is_library(first) && !eval.is_library(second) && folder_of(eval.path(first)) == folder_of(eval.path(second))
}

/// Test files are compiled only for the tests of their own folder.
pub fn is_in_build(eval: &Eval, file: FileId) -> bool {
    let is_test = |file| is_test_file(eval.path(file));
    !is_test(file) || (is_test(eval.file()) && share_folder(eval, file, eval.file()))
}

/// The files that a folder's package may consist of.
fn sources(eval: &mut Eval, folder: &str) -> Vec<FileId> {
    let is_source = |path| Lang::of_path(path) == Some(Lang::Go) && !is_test_file(path);
    eval.files_in(folder).iter().copied().filter(|&file| is_source(eval.path(file))).collect()
}

fn package_name(eval: &mut Eval, file: FileId) -> Option<Name> {
    let binding = eval.bindings_in(file, ScopeId::ROOT, PACKAGE).first()?;
    if let Expr::Namespace(path) = eval.expr(file, binding.value) { Some(path) } else { None }
}

/// A folder may also hold generators, which are `package main` and are never imported.
fn package_in(eval: &mut Eval, folder: &str) -> Option<ValueId> {
    let mut best = None;
    for home in sources(eval, folder) {
        let Some(path) = package_name(eval, home) else { continue };
        let is_importable = path != Name::path(["main"]);
        if is_importable || best.is_none() {
            best = Some(Value::Namespace { path, home });
        }
        if is_importable && Platform::USUAL.compiles(eval, home) {
            break;
        }
    }
    Some(eval.intern(best?))
}

/// The variables of a loop over a container, or over a function that yields them.
fn ranged(eval: &mut Eval, file: FileId, over: ValueId) -> ValueId {
    let yields = eval.callable(over).and_then(|function| {
        let first = eval.parameters(&function).first()?;
        let first = eval.parameter_value(&function, first);
        eval.callable(first)
    });
    let items = match yields {
        Some(yields) => eval.parameters(&yields).iter().map(|item| eval.parameter_value(&yields, item)).collect(),
        // A number counts in its own type.
        None => [KEY, ITEM]
            .iter()
            .map(|&name| eval.reach_member(file, over, name, Space::ANY).map_or(over, |found| found.value))
            .collect(),
    };
    eval.intern(Value::Tuple(items))
}

/// Callers are linked to the usual platform's version of a function, so the others stand in for that one.
fn link_variants(eval: &mut Eval) {
    let (file, facts) = (eval.file(), eval.own_facts());
    if Platform::current(eval) == Some(Platform::USUAL) {
        return;
    }
    let mut twins = sources(eval, folder_of(eval.path(file)));
    let package = package_name(eval, file);
    twins.retain(|&twin| Platform::USUAL.compiles(eval, twin) && package_name(eval, twin) == package);
    for binding in facts.bindings.iter().filter(|binding| matches!(facts.expr(binding.value), Expr::Function(_))) {
        let Some(symbol) = facts.symbol_of(binding.value) else { continue };
        let own = &facts.symbols[symbol.index()];
        if binding.name == Name::fixed("main")
            || matches!(facts.scopes[binding.scope.index()].kind, ScopeKind::Class { .. })
        {
            continue;
        }
        for &twin in &twins {
            for other in eval.bindings_named(twin, binding.name) {
                let via = eval.eval(twin, other.value).via;
                // A key is made of the receiver's type, the name and the kind.
                if let Some(&usual) = via.iter().find(|&&def| eval.symbol(def).anchor.key == own.anchor.key) {
                    eval.edge(
                        Def { file, symbol }.into(),
                        usual.into(),
                        EdgeKind::Overrides,
                        Confidence::Inferred,
                        own.line,
                    );
                }
            }
        }
    }
}

impl Rules for Go {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        let folders = if eval.is_library(from) { Vec::new() } else { self.modules.folders(eval.path(from), specifier) };
        let own = folders.iter().find_map(|folder| package_in(eval, folder));
        own.unwrap_or_else(|| match eval.library(Lang::Go, specifier.trim_start_matches("golang.org/x/exp/")) {
            Some(stub) => eval.module(stub),
            None => eval.intern(Value::External(Name::of(usual_name(specifier)))),
        })
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        self.modules.import_path(folder_of(eval.path(file)))
    }

    fn exposure(&self, eval: &mut Eval, file: FileId) -> NodeFlags {
        let is_private =
            package_name(eval, file) == Some(Name::path(["main"])) || is_under(eval.path(file), &["internal"]);
        if is_private { NodeFlags::empty() } else { NodeFlags::EXPORTED }
    }

    fn imported_files(&self, eval: &mut Eval, module: ValueId, _: &Typed) -> Option<Vec<FileId>> {
        let Value::Namespace { home, .. } = *eval.get(module) else { return None };
        let mut files = sources(eval, folder_of(eval.path(home)));
        files.sort_by_key(|&file| file != home);
        Some(files)
    }

    /// A package need not be called what its path suggests.
    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, _: Space) -> Option<Typed> {
        eval.imports(file).iter().find_map(|import| {
            let module = eval.value(file, import.module);
            matches!(*eval.get(module), Value::Namespace { path, .. } if path == Name::NONE.join(name))
                .then(|| Typed::of(module))
        })
    }

    fn missing_member(&self, eval: &mut Eval, _: FileId, object: ValueId, name: Name, space: Space) -> Option<Typed> {
        let mut seen = vec![eval.head(object)];
        let mut object = object;
        loop {
            object = eval.find_member(object, UNDERLYING, Space::ANY)?.value;
            let (found, head) = (eval.find_member(object, name, space), eval.head(object));
            if found.is_some() || seen.contains(&head) {
                return found;
            }
            seen.push(head);
        }
    }

    fn visible_files(&self, eval: &mut Eval, from: FileId, _: Name, files: &mut Vec<FileId>) {
        files.retain(|&file| share_folder(eval, from, file) && (file == from || is_in_build(eval, file)));
        if files.len() > 1 {
            let platform = Platform::current(eval).unwrap_or(Platform::USUAL);
            files.sort_by_cached_key(|&file| (file != eval.file(), !platform.compiles(eval, file)));
        }
    }

    fn may_extend(&self, eval: &mut Eval, owner: FileId, extender: FileId) -> bool {
        owner == extender
            || (share_folder(eval, owner, extender)
                && is_in_build(eval, extender)
                && Platform::current(eval)
                    .is_none_or(|platform| platform.compiles(eval, extender) || !platform.compiles(eval, owner)))
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        let Some((&first, rest)) = operands.split_first() else { return Typed::of(ValueId::UNKNOWN) };
        let first = eval.eval(file, first);
        match (code, rest) {
            (operator::INDEX, &[applied, item]) => {
                let is_generic =
                    matches!(eval.get(first.value), Value::Type(_) | Value::Function(_) | Value::External(_));
                eval.eval(file, if is_generic { applied } else { item })
            }
            (operator::RANGE, []) => first.derive(ranged(eval, file, first.value)),
            (operator::GENERICS, []) => {
                let parameters = eval.class_of(first.value).map(|class| eval.generics_of(class));
                Typed::of(eval.intern(Value::Tuple(parameters.unwrap_or_default())))
            }
            (operator::KEY, &[name]) if eval.reach_member(file, first.value, KEY, Space::ANY).is_some() => {
                Typed { missed: false, ..eval.eval(file, name) }
            }
            _ => Typed::of(ValueId::UNKNOWN),
        }
    }

    fn finish(&self, eval: &mut Eval) {
        satisfaction::link(eval);
        link_variants(eval);
    }
}
