//! What the evaluator asks of the family: modules, globals, and members that no declaration lists.

use kenning_index_format::{Confidence, EdgeKind, NodeFlags, NodeKind};

use super::manifests::Manifests;
use super::operators::{self, Operator, whole_export};
use super::{ATTACHED, AWAITED, DEFAULT, EXPORTS, INDEXED, ITERATED, PROVED, specifiers};
use crate::facts::{Bind, Expr, ExprId, FileId, Name, ScopeId, Space};
use crate::resolve::{Def, Eval, Fit, Place, ProjectFile, Rules, Typed, Value, ValueId, folder_of};

const ITERATORS: [Name; 2] = [Name::fixed("[Symbol.iterator]"), Name::fixed("[Symbol.asyncIterator]")];
/// Members that say what a value is, which an index signature must not answer for.
const PROTOCOL: [Name; 7] = [INDEXED, ITERATED, AWAITED, PROVED, EXPORTS, Name::CALL, Name::CONSTRUCT];

pub struct EcmaScript {
    manifests: Manifests,
}

impl EcmaScript {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        Self { manifests: Manifests::new(project_files) }
    }
}

impl Rules for EcmaScript {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        eval.remembered(from, Name::of(specifier), |eval| specifiers::find(eval, &self.manifests, from, specifier))
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        let path = eval.path(file);
        let package = self.manifests.package_of(path).map_or("", |package| &package.folder);
        let inner = path[package.len()..].trim_start_matches('/');
        let inner = specifiers::without_extension(inner.strip_prefix("src/").unwrap_or(inner));
        let mut parts: Vec<&str> = package.split('/').chain(inner.split('/')).filter(|part| !part.is_empty()).collect();
        if parts.len() > 1 && parts.last() == Some(&"index") {
            parts.pop();
        }
        parts.join(".")
    }

    fn exposure(&self, eval: &mut Eval, file: FileId) -> NodeFlags {
        let path = eval.path(file);
        if specifiers::is_public(eval, &self.manifests, file) || path.ends_with(".d.ts") {
            NodeFlags::EXPORTED
        } else {
            NodeFlags::IMPLICIT
        }
    }

    /// An import depends on the file that it names, even if it takes a module that this passes on.
    fn imported_files(&self, eval: &mut Eval, module: ValueId, _: &Typed) -> Option<Vec<FileId>> {
        Some(eval.module_file(module).into_iter().collect())
    }

    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, space: Space) -> Option<Typed> {
        let global = (!eval.is_library(file)).then(|| eval.in_namespace(file, Name::NONE, name, space))??;
        // Which scripts a page loads together is written nowhere here.
        Some(global.inferred_if(true))
    }

    /// Globals stay in their package, and a test's stay among tests.
    fn visible_files(&self, eval: &mut Eval, from: FileId, _: Name, files: &mut Vec<FileId>) {
        let here = eval.path(from);
        files.retain(|&file| {
            let package = self.manifests.package_of(eval.path(file)).map_or("", |package| &package.folder);
            eval.is_library(file) || (is_within(here, package) && (eval.is_test(from) || !eval.is_test(file)))
        });
    }

    fn missing_member(
        &self,
        eval: &mut Eval,
        file: FileId,
        object: ValueId,
        name: Name,
        space: Space,
    ) -> Option<Typed> {
        if let Some(meant) = operators::projected(eval, file, object) {
            // One that leads to another may lead to itself.
            return Some(eval.find_member(meant, name, space).unwrap_or(Typed::missed(ValueId::UNKNOWN)));
        }
        if eval.module_file(object).is_some() {
            return (name == DEFAULT).then(|| whole_export(eval, object).unwrap_or(Typed::of(object)));
        }
        if name == ITERATED {
            return iterated(eval, object);
        }
        if PROTOCOL.contains(&name) {
            return None;
        }
        attached(eval, object, name, space)
            .or_else(|| exported_beside(eval, object, name, space))
            .or_else(|| eval.find_member(object, INDEXED, space).map(|any| any.derive(any.value)))
    }

    fn conversion(&self, eval: &mut Eval, argument: ValueId, parameter: ValueId) -> Option<Fit> {
        if operators::is_literal(eval, parameter) {
            return operators::is_literal(eval, argument).then_some(Fit::NO);
        }
        let (wanted, given) = (is_predicate(eval, parameter)?, is_predicate(eval, argument)?);
        match (wanted, given) {
            (true, false) => Some(Fit::UNLIKELY),
            (false, true) => Some(Fit::CONVERTS),
            _ => None,
        }
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        operators::evaluate(eval, file, code, operands).unwrap_or(Typed::of(ValueId::UNKNOWN))
    }

    fn finish(&self, eval: &mut Eval) {
        implement_by_literals(eval);
        refer_to_passed_modules(eval);
        let (file, path) = (eval.file(), eval.path(eval.file()));
        let Some(package) = self.manifests.package_of(path) else { return };
        if package.is_library {
            spare_public_methods(eval);
        }
        for program in &package.programs {
            if specifiers::source_of(eval, &self.manifests, package, program) == Some(file) {
                eval.flag_file(NodeFlags::ENTRY);
            }
        }
    }
}

fn is_within(path: &str, folder: &str) -> bool {
    folder.is_empty()
        || folder_of(path).strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether a function is declared to return `x is T`. Its result is not evaluated, since that may rest
/// on the very choice of overload that asks.
fn is_predicate(eval: &mut Eval, function: ValueId) -> Option<bool> {
    let Value::Function(callees) = eval.get(function) else { return None };
    let (file, signature) = callees.first().map(|callee| (callee.file, callee.signature))?;
    let returns = eval.signature(file, signature).returns;
    let Expr::Instance(ty) = eval.expr(file, returns) else { return Some(false) };
    let Expr::Apply { generic, .. } = eval.expr(file, ty) else { return Some(false) };
    Some(eval.expr(file, generic) == Expr::Builtin(Name::fixed("Predicate")))
}

/// The function or class that a value is.
fn definition_of(eval: &mut Eval, value: ValueId) -> Option<Def> {
    match eval.get(value).clone() {
        Value::Function(callees) => eval.function_def(callees.first()?),
        Value::Type(instance) => eval.class_of(instance),
        _ => None,
    }
}

fn attached(eval: &mut Eval, object: ValueId, name: Name, space: Space) -> Option<Typed> {
    let owners: Vec<Def> = match *eval.get(object) {
        Value::Type(instance) => eval.lineage(instance).iter().filter_map(|&class| eval.class_of(class)).collect(),
        _ => definition_of(eval, object).into_iter().collect(),
    };
    owners.into_iter().find_map(|def| attached_to(eval, def, name, space))
}

fn attached_to(eval: &mut Eval, def: Def, name: Name, space: Space) -> Option<Typed> {
    let owner = ATTACHED.join(eval.symbol(def).anchor.tag);
    eval.bindings_in(def.file, ScopeId::ROOT, owner).iter().find_map(|binding| {
        let members = eval.value(def.file, binding.value);
        eval.find_member(members, name, space)
    })
}

/// `module.exports = main; module.exports.helper = ...` makes the helper a member of `main`.
fn exported_beside(eval: &mut Eval, object: ValueId, name: Name, space: Space) -> Option<Typed> {
    let file = match *eval.get(object) {
        Value::Object { file, .. } => file,
        _ => definition_of(eval, object)?.file,
    };
    if eval.bindings_in(file, ScopeId::ROOT, name).iter().all(|binding| binding.flags.contains(Bind::UNEXPORTED)) {
        return None;
    }
    let module = eval.module(file);
    (whole_export(eval, module)?.value == object).then(|| eval.find_member(module, name, space))?
}

fn iterated(eval: &mut Eval, object: ValueId) -> Option<Typed> {
    let method = ITERATORS.into_iter().find_map(|name| eval.find_member(object, name, Space::VALUE))?;
    let callee = eval.callable(method.value)?;
    let iterator = eval.returned_by(&callee);
    eval.find_member(iterator.value, ITERATED, Space::VALUE)
}

/// A method of an object literal implements the one that the literal's expected type declares.
fn implement_by_literals(eval: &mut Eval) {
    let (file, facts) = (eval.file(), eval.own_facts());
    for signature in &facts.signatures {
        let (Some(symbol), Expr::Member { .. }) = (signature.symbol, facts.expr(signature.context)) else { continue };
        let (method, mut declarations) = (Def { file, symbol }, eval.eval(file, signature.context).via);
        declarations.retain(|def| *def != method && eval.symbol(*def).kind == NodeKind::Method);
        if declarations.iter().all(|def| eval.is_library(def.file)) {
            eval.flag(symbol, NodeFlags::FOREIGN_BASE);
        }
        let line = eval.symbol(method).line;
        for declared in declarations {
            eval.edge(method.into(), declared.into(), EdgeKind::Overrides, Confidence::Inferred, line);
        }
    }
}

/// Whoever gets a whole module, as an argument or by a computed key, may use any of its exports.
fn refer_to_passed_modules(eval: &mut Eval) {
    let (file, facts) = (eval.file(), eval.own_facts());
    for used in &facts.uses {
        if !matches!(facts.expr(used.expr), Expr::Operator { code, .. } if code == Operator::Pass as u8) {
            continue;
        }
        let module = eval.value(file, used.expr);
        let Some(source) = eval.module_file(module) else { continue };
        for &name in eval.names_in(source, ScopeId::ROOT) {
            for def in eval.find_member(module, name, Space::VALUE).into_iter().flat_map(|export| export.via) {
                eval.symbol(def);
                let user = Place { file, symbol: used.within };
                eval.edge(user, def.into(), EdgeKind::References, Confidence::Inferred, used.line);
            }
        }
    }
}

/// A library hands out instances of classes that it does not export, so its users may call any public method.
fn spare_public_methods(eval: &mut Eval) {
    let facts = eval.own_facts();
    for binding in
        facts.bindings.iter().filter(|binding| facts.is_member(binding) && !binding.flags.contains(Bind::FINAL))
    {
        facts.symbol_of(binding.value).into_iter().for_each(|method| eval.flag(method, NodeFlags::IMPLICIT));
    }
}
