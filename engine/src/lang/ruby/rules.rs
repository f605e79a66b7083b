//! How Ruby finds required files, a class's constants, and the methods that `extend` gives it.

use kenning_index_format::{Confidence, EdgeKind};

use super::{EXTENDED, operator};
use crate::facts::{Expr, ExprId, FileId, Name, Space, UseKind};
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

/// The class's ancestors come after the modules around it, and before the top level.
fn constant(eval: &mut Eval, file: FileId, lexical: ExprId, inherited: ExprId) -> Typed {
    let found = eval.eval(file, lexical);
    let Expr::Name { name, .. } = eval.expr(file, lexical) else { return found };
    let top_level = eval.in_namespace(file, Name::NONE, name, Space::TYPE);
    if !found.missed && top_level.is_none_or(|top_level| top_level.value != found.value) {
        return found;
    }
    Some(eval.eval(file, inherited)).filter(|inherited| !inherited.via.is_empty()).unwrap_or(found)
}

/// The class method that `super` reaches: of a module that the class extends, or else of its superclass.
fn class_super(eval: &mut Eval, file: FileId, method: ExprId) -> Option<Typed> {
    let Expr::Member { object, name, space } = eval.expr(file, method) else { return None };
    let object = eval.value(file, object);
    let Value::Super(this) = *eval.get(object) else { return None };
    extended_method(eval, file, this, name).or_else(|| {
        let (superclass, _) = eval.bases(this).into_iter().rfind(|&(base, _)| !eval.is_interface(base))?;
        let superclass = eval.type_of(superclass);
        eval.reach_member(file, superclass, name, space)
    })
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

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        match (code, operands) {
            (operator::CONSTANT, &[lexical, inherited]) => constant(eval, file, lexical, inherited),
            (operator::IF_KNOWN, &[first, second]) => eval.known_or(file, first, second),
            (operator::EXTEND, &[module, _]) => eval.eval(file, module),
            (operator::CLASS_SUPER, &[method]) => {
                class_super(eval, file, method).unwrap_or(Typed::of(ValueId::UNKNOWN))
            }
            _ => Typed::of(ValueId::UNKNOWN),
        }
    }

    /// `extend` mixes a module in, though no instance has it as an ancestor.
    fn finish(&self, eval: &mut Eval) {
        let (file, facts) = (eval.file(), eval.own_facts());
        for used in facts.uses.iter().filter(|used| used.kind == UseKind::Reference) {
            if let Expr::Operator { code: operator::EXTEND, args } = facts.expr(used.expr)
                && let &[module, this] = facts.list(args)
                && let (module, this) = (eval.eval(file, module), eval.value(file, this))
                && let (Some(&module), Some(class)) = (module.via.first(), eval.class_of(this))
            {
                eval.edge(class.into(), module.into(), EdgeKind::Extends, Confidence::Declared, used.line);
            }
        }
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
