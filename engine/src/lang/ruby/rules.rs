//! How Ruby finds required files, a class's constants, and the methods that `extend` gives it.

use super::EXTENDED;
use crate::facts::{Expr, ExprId, FileId, Name, Space};
use crate::resolve::{Eval, Rules, Typed, Value, ValueId, file_name, folder_of, join_path, shared_folders};

/// The folders that gems and test runners put on the load path.
const LOAD_PATH: &[&str] = &["", "lib", "test", "spec", "app", "src"];
/// By convention, the module of methods that a mixin extends its includer with.
const CLASS_METHODS: Name = Name::fixed("ClassMethods");

pub struct Ruby;

/// A constant of one class or module, not counting its ancestors.
fn own_constant(eval: &mut Eval, from: FileId, instance: ValueId, name: Name) -> Option<Typed> {
    let class = eval.class_of(instance)?;
    let body = eval.symbol(class).body?;
    let path = eval.scope(class.file, body).kind.adds_to()?;
    eval.in_namespace(from, path, name, Space::TYPE)
}

fn extended_method(eval: &mut Eval, from: FileId, ancestor: ValueId, name: Name) -> Option<Typed> {
    let declared = eval.find_member(ancestor, EXTENDED, Space::VALUE).map(|modules| modules.value);
    let conventional = own_constant(eval, from, ancestor, CLASS_METHODS).map(|module| eval.instance(module.value));
    declared.into_iter().chain(conventional).find_map(|modules| eval.find_member(modules, name, Space::FUNCTION))
}

impl Rules for Ruby {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        let here = eval.path(from);
        let wanted = format!("{}.rb", specifier.trim_end_matches(".rb"));
        let file = if specifier.starts_with('.') {
            join_path(folder_of(here), &wanted).and_then(|path| eval.file_at(&path))
        } else {
            let is_on_load_path = |path: &str| {
                let root = path.strip_suffix(&wanted).filter(|root| root.is_empty() || root.ends_with('/'));
                root.is_some_and(|root| LOAD_PATH.contains(&file_name(root.trim_end_matches('/'))))
            };
            let named = eval.files_named(file_name(&wanted)).iter().copied().rev();
            named
                .filter(|&file| is_on_load_path(eval.path(file)))
                .max_by_key(|&file| shared_folders(here, eval.path(file)))
        };
        file.map_or(ValueId::EXTERNAL, |file| eval.module(file))
    }

    /// The class's ancestors come after the modules around it, and before the top level.
    fn operator(&self, eval: &mut Eval, file: FileId, _: u8, operands: &[ExprId]) -> Typed {
        let &[lexical, inherited] = operands else { return Typed::of(ValueId::UNKNOWN) };
        let found = eval.eval(file, lexical);
        let Expr::Name { name, .. } = eval.expr(file, lexical) else { return found };
        let top_level = eval.in_namespace(file, Name::NONE, name, Space::TYPE);
        if !found.missed && top_level.is_none_or(|top_level| top_level.value != found.value) {
            return found;
        }
        Some(eval.eval(file, inherited)).filter(|inherited| !inherited.via.is_empty()).unwrap_or(found)
    }

    fn missing_member(
        &self,
        eval: &mut Eval,
        file: FileId,
        object: ValueId,
        name: Name,
        space: Space,
    ) -> Option<Typed> {
        let Value::Type(instance) = *eval.get(object) else { return None };
        eval.lineage(instance).iter().find_map(|&ancestor| match space {
            Space::TYPE => own_constant(eval, file, ancestor, name),
            _ => extended_method(eval, file, ancestor, name),
        })
    }
}
