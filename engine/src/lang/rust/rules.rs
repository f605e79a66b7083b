//! How Rust finds crates and macros, and where its operators are evaluated.

use kenning_index_format::NodeFlags;

use super::crates::Crates;
use super::{CONDITION, EXPORTED_MACRO, MACROS, impls, inference, modules, operator};
use crate::facts::{Expr, ExprId, FileId, Name, Space, SymbolId};
use crate::lang::Lang;
use crate::resolve::{Eval, Part, ProjectFile, Rules, Typed, Value, ValueId, Values, file_name};

const STANDARD_CRATES: [Name; 3] = [Name::fixed("std"), Name::fixed("core"), Name::fixed("alloc")];

pub struct Rust {
    crates: Crates,
}

fn stub(eval: &mut Eval, name: &str) -> ValueId {
    eval.library(Lang::Rust, name).map_or(ValueId::EXTERNAL, |stub| eval.module(stub))
}

fn label(eval: &Eval, file: FileId, operand: ExprId) -> Name {
    if let Expr::Builtin(name) = eval.expr(file, operand) { name } else { Name::NONE }
}

fn is_path_owner(eval: &Eval, value: ValueId) -> bool {
    matches!(eval.get(value), Value::Object { .. } | Value::Type(_))
}

impl Rust {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        Self { crates: Crates::new(project_files) }
    }

    fn root(&self, eval: &mut Eval, file: FileId) -> ValueId {
        let root = modules::root(eval, &self.crates, file);
        eval.module(root)
    }

    fn other_crate(&self, eval: &mut Eval, file: FileId, name: Name) -> Option<ValueId> {
        if STANDARD_CRATES.contains(&name) {
            return Some(stub(eval, "std"));
        }
        let root = self.crates.dependency(eval.path(file), name).filter(|_| !eval.is_library(file))?;
        Some(match root.and_then(|root| eval.file_at(root)) {
            Some(root) => eval.module(root),
            None => eval.intern(Value::External(name)),
        })
    }

    /// A crate's name is settled without the scope's globs, which may themselves start with it.
    fn path_start(&self, eval: &mut Eval, file: FileId, name: Name, in_scope: ExprId) -> Typed {
        let other = self.other_crate(eval, file, name);
        let found = match eval.expr(file, in_scope) {
            Expr::Name { .. } if other.is_some() && eval.bindings_named(file, name).is_empty() => {
                Typed::of(ValueId::NOTHING)
            }
            Expr::Name { scope, space, .. } => eval.lookup(file, scope, name, space),
            _ => eval.eval(file, in_scope),
        };
        match other {
            Some(other) if !is_path_owner(eval, found.value) => Typed::of(other),

            None if found.missed || found.value == ValueId::NOTHING => {
                self.at_root(eval, file, name).unwrap_or_else(|| Typed::missed(eval.intern(Value::External(name))))
            }
            _ => found,
        }
    }

    /// What `extern crate` names at a crate's root is known all over it. In the 2015 edition, any path may start there.
    fn at_root(&self, eval: &mut Eval, file: FileId, name: Name) -> Option<Typed> {
        let root = self.root(eval, file);
        let found = eval.find_member(root, name, Space::TYPE)?;
        let is_crate = eval.module_file(found.value).is_some_and(|module| self.root(eval, module) == found.value);
        (is_crate || self.crates.package_of(eval.path(file)).is_some_and(|package| package.is_2015)).then_some(found)
    }

    /// A macro that no path leads to: one of the package's under `#[macro_use]`, or an exported one.
    fn global_macro(&self, eval: &mut Eval, file: FileId, name: Name) -> Option<Typed> {
        let folder = |path| self.crates.package_of(path).map(|package| &package.folder);
        let private = eval.in_namespace(file, Name::NONE, name, MACROS);
        let is_near =
            |found: &Typed| found.via.iter().all(|def| folder(eval.path(def.file)) == folder(eval.path(file)));
        private.filter(is_near).or_else(|| eval.in_namespace(file, Name::NONE, EXPORTED_MACRO.join(name), MACROS))
    }

    fn configured(&self, eval: &mut Eval, file: FileId, operands: &[ExprId]) -> Option<Typed> {
        let (pairs, _) = operands.as_chunks();
        let compiled = pairs.iter().find(|&&[condition, _]| eval.value(file, condition) == ValueId::EXTERNAL);
        let &[_, value] = compiled.or(pairs.first())?;
        Some(eval.eval(file, value))
    }

    fn of_module(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Option<Typed> {
        let value = match (code, operands) {
            (operator::CRATE, []) => self.root(eval, file),
            (operator::PRELUDE, []) => stub(eval, ""),
            (operator::PARENT, &[module]) => {
                let module = eval.value(file, module);
                modules::parent(eval, &self.crates, module).unwrap_or(ValueId::OPAQUE)
            }
            // A glob of anything but a bare module takes every member.
            (operator::FROM_WITHIN, &[module, importer]) => {
                let (module, importer) = (eval.value(file, module), eval.value(file, importer));
                match modules::is_inside(eval, &self.crates, importer, module) {
                    true => eval.intern(Value::Intersection(Values::from_slice(&[module]))),
                    false => module,
                }
            }
            (operator::PATH_START, &[name, in_scope]) => {
                return Some(self.path_start(eval, file, label(eval, file, name), in_scope));
            }
            (operator::CONFIGURED, _) => return self.configured(eval, file, operands),
            _ => return of_value(eval, file, code, operands),
        };
        Some(Typed::of(value))
    }
}

fn of_value(eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Option<Typed> {
    match (code, operands) {
        (operator::SAME, _) => return Some(inference::most_telling(eval, file, operands)),
        (operator::IMPLEMENTED, &[ty, contract, name]) => {
            let [instance, contract] = [ty, contract].map(|ty| {
                let ty = eval.value(file, ty);
                eval.instance(ty)
            });
            return impls::implemented(eval, instance, contract, label(eval, file, name));
        }
        (operator::IF_UNWRAPS, &[callee, result]) => {
            return (eval.value(file, callee) == inference::standard(eval, "Option", &[]))
                .then(|| eval.eval(file, result));
        }
        (operator::BY_ARGUMENT, &[path, argument]) => return impls::by_argument(eval, file, path, argument),
        _ => {}
    }
    let (&first, rest) = operands.split_first()?;
    let first = eval.eval(file, first);
    let value = match (code, rest) {
        (operator::UNIT, []) => inference::unit(eval, first.value),
        (operator::DEREF, []) => inference::target(eval, first.value).unwrap_or(first.value),
        (operator::AWAIT, []) => inference::awaited(eval, first.value),
        (operator::ASSOCIATED, &[name]) => {
            return Some(inference::associated(eval, file, first.value, label(eval, file, name)));
        }
        (operator::FILLED, &[actual]) => {
            let actual = eval.value(file, actual);
            return Some(Typed::of(inference::filled(eval, first.value, actual)).inferred_if(true));
        }
        (operator::FIELD, &[matched, name]) => {
            let matched = eval.eval(file, matched);
            return Some(matched.derive(inference::field(
                eval,
                file,
                first.value,
                matched.value,
                label(eval, file, name),
            )));
        }
        _ => return None,
    };
    Some(first.derive(value))
}

impl Rules for Rust {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        match specifier.strip_prefix(CONDITION) {
            Some(predicate) if self.crates.holds(eval.path(from), predicate) => ValueId::EXTERNAL,
            Some(_) => ValueId::NOTHING,
            None => modules::child(eval, from, specifier).map_or(ValueId::OPAQUE, |file| eval.module(file)),
        }
    }

    fn module_name(&self, eval: &mut Eval, file: FileId) -> String {
        modules::module_name(eval, &self.crates, file)
    }

    fn exposure(&self, eval: &mut Eval, file: FileId) -> NodeFlags {
        let root = modules::root(eval, &self.crates, file);
        let root = eval.path(root);
        let is_library =
            self.crates.package_of(root).map_or(file_name(root) != "main.rs", |package| package.library == root);
        if is_library { NodeFlags::EXPORTED } else { NodeFlags::empty() }
    }

    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, space: Space) -> Option<Typed> {
        (space == MACROS).then(|| self.global_macro(eval, file, name).unwrap_or(Typed::of(ValueId::EXTERNAL)))
    }

    fn missing_member(
        &self,
        eval: &mut Eval,
        file: FileId,
        object: ValueId,
        name: Name,
        space: Space,
    ) -> Option<Typed> {
        match eval.get(object).clone() {
            // A type that a macro defines is known by the `impl` beside it.
            Value::Object { file: home, .. }
                if space.contains(Space::TYPE) && impls::has_impl_of_unknown(eval, home, name) =>
            {
                Some(Typed::of(eval.intern(Value::External(name))))
            }
            Value::Object { file: home, .. } if space.contains(MACROS) && !eval.is_library(home) => {
                let is_root = self.root(eval, home) == object;
                (is_root || space == MACROS).then(|| self.global_macro(eval, home, name))?
            }
            // Another crate's module or type: a well-known type in it, or a function of the project's traits.
            Value::External(_) => {
                let known = stub(eval, "crates");
                let ty = eval.instance(object);
                let ty = eval.type_of(ty);
                let own = (!space.contains(Space::TYPE)).then(|| eval.reach_member(file, ty, name, space)).flatten();
                own.or_else(|| eval.find_member(known, name, space))
            }
            Value::Intersection(parts) if parts.len() == 1 => None,
            Value::Object { .. } => None,
            _ => inference::hidden_member(eval, file, object, name, space),
        }
    }

    fn applies(&self, eval: &mut Eval, part: &Part, instance: ValueId, name: Name) -> bool {
        impls::applies(eval, part, instance, name)
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        self.of_module(eval, file, code, operands).unwrap_or(Typed::of(ValueId::UNKNOWN))
    }

    fn finish(&self, eval: &mut Eval) {
        let flags = modules::inherited_flags(eval, &self.crates, eval.file());
        eval.flag_file(flags & NodeFlags::TEST);
        if flags == NodeFlags::IMPLICIT {
            (0..eval.own_facts().symbols.len()).for_each(|symbol| eval.flag(SymbolId::at(symbol), flags));
        }
        impls::link_library_values(eval);
    }
}
