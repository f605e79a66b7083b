//! How the JVM's languages find packages, and the few evaluations that are their own.

use super::{CLASS, COMPANION, FILE_CLASS_SUFFIX, IMPLICIT_SCOPE, conversions, operator};
use crate::facts::{Expr, ExprId, FileId, Name, Space};
use crate::resolve::{Callee, Eval, Fit, Rules, Typed, Value, ValueId, Values};

/// What Kotlin and Scala call the one method of a function.
const CALL_METHODS: [Name; 2] = [Name::fixed("invoke"), Name::fixed("apply")];

pub struct Jvm;

/// The package or the class that a full name stands for, if the project or the stubs have it.
fn qualified(eval: &mut Eval, from: FileId, dotted: &str) -> Option<ValueId> {
    let mut found = eval.namespace(from, Name::NONE)?;
    for segment in dotted.split('.') {
        let name = Name::of(segment);
        // Asking for the package first keeps the result from resting on a class that is not there.
        found = match inner_package(eval, found, name) {
            Some(package) if segment.starts_with(char::is_lowercase) => package,
            package => match eval.member(from, found, name, Space::VALUE) {
                member if member.via.is_empty() && segment.ends_with(FILE_CLASS_SUFFIX) => found,
                member if member.via.is_empty() && member.value != found => package?,
                member => member.value,
            },
        };
    }
    Some(found)
}

fn inner_package(eval: &mut Eval, outer: ValueId, name: Name) -> Option<ValueId> {
    let Value::Namespace { path, home } = *eval.get(outer) else { return None };
    eval.namespace(home, path.join(name))
}

fn companion(eval: &mut Eval, instance: ValueId) -> Option<ValueId> {
    Some(eval.find_member(instance, COMPANION, Space::VALUE)?.value)
}

fn of_companion(eval: &mut Eval, instance: ValueId, name: Name, space: Space) -> Option<Typed> {
    let companion = companion(eval, instance)?;
    eval.find_member(companion, name, space)
}

fn implicit_extension(eval: &mut Eval, object: ValueId, name: Name) -> Option<Typed> {
    let holder = eval.find_member(object, IMPLICIT_SCOPE, Space::VALUE)?.value;
    let found = eval.find_member(holder, name, Space::EXTENSION)?;
    let Value::Function(callees) = eval.get(found.value).clone() else { return None };
    let mut fitting: Vec<Callee> = callees.iter().map(|one| Callee { receiver: Some(object), ..one.clone() }).collect();
    fitting.retain(|one| eval.receiver_of(one).is_some_and(|wanted| eval.fit(object, wanted) > Fit::UNLIKELY));
    (!fitting.is_empty()).then(|| Typed { value: eval.intern(Value::Function(fitting.into())), ..found })
}

/// An array as a sequence, in a language whose library has those.
fn as_sequence(eval: &mut Eval, file: FileId, array: ValueId) -> Option<ValueId> {
    eval.type_name(array).filter(|&name| name == conversions::ARRAY)?;
    let class = eval.builtin_type(file, Name::fixed("Seq"));
    let instance = eval.instance(class);
    let sequence = Value::Instance(eval.class_of(instance)?, eval.arguments(array).into());
    Some(eval.intern(sequence))
}

fn takes_nothing(eval: &mut Eval, file: FileId, lambda: ExprId) -> bool {
    let Expr::Function(signature) = eval.expr(file, lambda) else { return false };
    let context = eval.signature(file, signature).context;
    let context = eval.value(file, context);
    eval.callable(context).is_some_and(|wanted| eval.parameters(&wanted).is_empty())
}

/// The files of a package that hold what the file being resolved takes from it by bare name.
fn files_used_from(eval: &mut Eval, package: Name) -> Vec<FileId> {
    let (file, mut files) = (eval.file(), Vec::new());
    for (index, &expr) in eval.own_facts().exprs.iter().enumerate() {
        let Expr::Name { name, space, .. } = expr else { continue };
        if let Some(offered) = eval.in_namespace(file, package, name, space) {
            let used = eval.eval(file, ExprId::at(index)).via;
            files.extend(offered.via.iter().filter(|def| used.contains(def)).map(|def| def.file));
        }
    }
    files.sort_unstable();
    files.dedup();
    files
}

impl Rules for Jvm {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        qualified(eval, from, specifier).unwrap_or_else(|| eval.intern(Value::External(Name::of(specifier))))
    }

    fn imported_files(&self, eval: &mut Eval, module: ValueId, item: &Typed) -> Option<Vec<FileId>> {
        match *eval.get(module) {
            Value::Namespace { path, .. } if item.value == ValueId::NOTHING && item.via.is_empty() => {
                Some(files_used_from(eval, path))
            }
            Value::Type(holder) => Some(vec![eval.class_of(holder)?.file]),
            _ => Some(vec![eval.class_of(module)?.file]),
        }
    }

    /// The first segment of a full name.
    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, space: Space) -> Option<Typed> {
        space.intersects(CLASS).then(|| eval.namespace(file, Name::NONE.join(name)))?.map(Typed::of)
    }

    fn missing_member(
        &self,
        eval: &mut Eval,
        file: FileId,
        object: ValueId,
        name: Name,
        space: Space,
    ) -> Option<Typed> {
        match *eval.get(object) {
            Value::Namespace { .. } if space.intersects(CLASS) => inner_package(eval, object, name).map(Typed::of),
            Value::Function(_) if CALL_METHODS.contains(&name) => Some(Typed::of(object)),
            Value::Type(instance) => of_companion(eval, instance, name, space),
            Value::Instance(..) => match as_sequence(eval, file, object) {
                Some(sequence) => eval.find_member(sequence, name, space),
                None => implicit_extension(eval, object, name),
            },
            Value::This(_) => eval.lineage(object).iter().find_map(|&class| of_companion(eval, class, name, space)),
            _ => None,
        }
    }

    /// Production code is compiled without the tests.
    fn visible_files(&self, eval: &mut Eval, from: FileId, _: Name, files: &mut Vec<FileId>) {
        if files.len() > 1 && !eval.is_test(from) && files.iter().any(|&file| !eval.is_test(file)) {
            files.retain(|&file| !eval.is_test(file));
        }
    }

    fn conversion(&self, eval: &mut Eval, argument: ValueId, parameter: ValueId) -> Option<Fit> {
        if let Value::Type(instance) = *eval.get(argument) {
            return Some(companion(eval, instance).map_or(Fit::NO, |companion| eval.fit(companion, parameter)));
        }
        conversions::conversion(eval, argument, parameter)
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        match (code, operands) {
            (operator::ARITHMETIC | operator::PLUS, _) => {
                let operands: Values = operands.iter().map(|&operand| eval.value(file, operand)).collect();
                let mut sides = operands.iter().copied().take(if code == operator::PLUS { 2 } else { 1 });
                let text = sides.find(|&side| conversions::is_string(eval, side));
                Typed::of(text.unwrap_or_else(|| conversions::arithmetic(eval, &operands)))
            }
            (operator::NESTED, &[member, foreign]) => match eval.eval(file, member) {
                member if matches!(eval.get(member.value), Value::External(_)) => {
                    Typed { value: eval.value(file, foreign), ..member }
                }
                member => member,
            },
            (operator::UNSPOKEN, &[member]) => Typed { missed: false, ..eval.eval(file, member) },
            (operator::SINGLETON, &[class]) => {
                let class = eval.eval(file, class);
                Typed { value: eval.instance(class.value), ..class }
            }
            (operator::APPLIED, &[term, callee]) => match eval.eval(file, term) {
                term if term.missed || term.value == eval.value(file, callee) => Typed::of(ValueId::NOTHING),
                term => term,
            },
            (operator::IT, &[lambda, own, outer]) => {
                let meant = if takes_nothing(eval, file, lambda) { outer } else { own };
                eval.eval(file, meant)
            }
            _ => Typed::of(ValueId::UNKNOWN),
        }
    }
}
