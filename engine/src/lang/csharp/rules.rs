//! What is C#'s own in resolution: projects, `global using`s, nullable values and conversions.

use super::projects::Projects;
use super::{CONVERSION, GLOBAL_USINGS, VALUE_TYPE, item_name, operator};
use crate::facts::{Expr, ExprId, FileId, Key, Name, ScopeId, ScopeKind, Space};
use crate::lang::usage::named_definitions;
use crate::resolve::{Def, Eval, Fit, ProjectFile, Rules, Typed, Value, ValueId, Values};

/// A nullable value type is the intersection of the type and an instance of this.
const NULLABLE: Name = Name::fixed("<nullable>");

/// From narrow to wide.
const NUMBERS: [Name; 12] = [
    Name::fixed("Char"),
    Name::fixed("SByte"),
    Name::fixed("Byte"),
    Name::fixed("Int16"),
    Name::fixed("UInt16"),
    Name::fixed("Int32"),
    Name::fixed("UInt32"),
    Name::fixed("Int64"),
    Name::fixed("UInt64"),
    Name::fixed("Single"),
    Name::fixed("Double"),
    Name::fixed("Decimal"),
];

pub struct CSharp {
    projects: Projects,
}

impl CSharp {
    pub fn new(project_files: &[ProjectFile]) -> Self {
        Self { projects: Projects::new(project_files) }
    }

    /// A file outside every project may be linked into any.
    fn share_a_project(&self, eval: &Eval, first: FileId, second: FileId) -> bool {
        match [first, second].map(|file| self.projects.of(eval.path(file))) {
            [Some(first), Some(second)] => first == second,
            _ => true,
        }
    }

    /// The namespaces and objects that the `global using`s of a file's project bring in.
    fn global_usings(&self, eval: &mut Eval, file: FileId) -> Values {
        let all = eval.remembered(file, GLOBAL_USINGS, |eval| {
            let mut sources = Values::new();
            let family = eval.family(file);
            for other in eval.publishers(family, Key::global(family, Name::NONE, GLOBAL_USINGS)) {
                if self.share_a_project(eval, file, other) {
                    let bindings = eval.bindings_named(other, GLOBAL_USINGS);
                    sources.extend(bindings.iter().map(|binding| eval.value(other, binding.value)));
                }
            }
            sources.extend(
                self.projects.usings(eval.path(file)).into_iter().filter_map(|path| eval.namespace(file, path)),
            );
            eval.intern(Value::Tuple(sources))
        });
        if let Value::Tuple(sources) = eval.get(all) { sources.clone() } else { Values::new() }
    }
}

fn namespace_of(eval: &mut Eval, def: Def) -> Option<Name> {
    let mut scope: ScopeId = eval.symbol(def).body?;
    loop {
        let row = eval.scope(def.file, scope);
        if let ScopeKind::Namespace(path) = row.kind {
            return Some(path);
        }
        scope = row.parent?;
    }
}

fn is_value_type(eval: &mut Eval, value: ValueId) -> bool {
    eval.class_of(value).is_some() && eval.find_member(value, VALUE_TYPE, Space::VALUE).is_some()
}

/// The value in a nullable one.
fn underlying(eval: &Eval, value: ValueId) -> Option<ValueId> {
    match eval.get(value) {
        Value::Intersection(parts)
            if parts.last().is_some_and(|&last| *eval.get(last) == Value::External(NULLABLE)) =>
        {
            parts.first().copied()
        }
        _ => None,
    }
}

fn nullable(eval: &mut Eval, ty: ValueId) -> ValueId {
    let value = eval.instance(ty);
    if !is_value_type(eval, value) {
        return ty;
    }
    let mark = eval.intern(Value::External(NULLABLE));
    let value = eval.intern(Value::Intersection(Values::from_slice(&[value, mark])));
    eval.type_of(value)
}

fn library_name(eval: &mut Eval, value: ValueId) -> Option<Name> {
    eval.class_of(value).filter(|class| eval.is_library(class.file))?;
    eval.type_name(value)
}

fn width(eval: &mut Eval, value: ValueId) -> Option<usize> {
    let name = library_name(eval, value)?;
    NUMBERS.iter().position(|&number| number == name)
}

fn arithmetic(eval: &mut Eval, left: ValueId, right: ValueId) -> ValueId {
    let is_text = library_name(eval, right) == Some(Name::fixed("String"));
    match (width(eval, left), width(eval, right)) {
        (Some(narrow), Some(wide)) if narrow < wide => right,
        (Some(_), None) => right,
        _ if is_text => right,
        _ => left,
    }
}

/// Whether an `implicit operator` of either type leads from one to the other.
fn converts(eval: &mut Eval, from: ValueId, to: ValueId) -> bool {
    [from, to].into_iter().any(|owner| {
        let Some(found) = eval.find_member(owner, CONVERSION, Space::FUNCTION) else { return false };
        let Value::Function(operators) = eval.get(found.value).clone() else { return false };
        operators.iter().any(|operator| {
            let Some(parameter) = eval.parameters(operator).first() else { return false };
            let (taken, given) = (eval.parameter_value(operator, parameter), eval.returned_by(operator).value);
            let takes = matches!(eval.get(taken), Value::Variable(..)) || eval.upcast(from, taken).is_some();
            takes && eval.upcast(given, to).is_some()
        })
    })
}

fn user_defined(eval: &mut Eval, file: FileId, operands: &[ExprId]) -> Option<Typed> {
    let (&name, operands) = operands.split_first()?;
    let Expr::Builtin(name) = eval.expr(file, name) else { return None };
    // Few projects declare any, which spares working out the operands.
    let declared = eval.remembered(file, name, |eval| {
        let family = eval.family(file);
        if eval.publishers(family, Key::member(family, name)).is_empty() { ValueId::NOTHING } else { ValueId::UNKNOWN }
    });
    operands.iter().filter(|_| declared != ValueId::NOTHING).find_map(|&operand| {
        let operand = eval.eval(file, operand);
        let found = eval.find_member(operand.value, name, Space::FUNCTION)?;
        eval.fitting(file, found, operands).map(|found| found.inferred_if(operand.inferred))
    })
}

impl Rules for CSharp {
    /// The one module that a file has stands for its project's `global using`s.
    fn find_module(&self, eval: &mut Eval, from: FileId, _: &str) -> ValueId {
        if eval.is_library(from) { ValueId::EXTERNAL } else { eval.intern(Value::Folder("".into())) }
    }

    /// A `using` depends on those files of its namespace whose types the file names.
    fn imported_files(&self, eval: &mut Eval, module: ValueId, _: &Typed) -> Option<Vec<FileId>> {
        let Value::Namespace { path, .. } = *eval.get(module) else { return None };
        let named = named_definitions(eval);
        let mut files: Vec<FileId> =
            named.iter().filter(|&&def| namespace_of(eval, def) == Some(path)).map(|def| def.file).collect();
        files.dedup();
        Some(files)
    }

    fn missing_member(
        &self,
        eval: &mut Eval,
        file: FileId,
        object: ValueId,
        name: Name,
        space: Space,
    ) -> Option<Typed> {
        match eval.get(object) {
            Value::Folder(_) => {
                let sources = self.global_usings(eval, file);
                let found = sources.into_iter().filter_map(|source| eval.find_member(source, name, space)).collect();
                eval.overloaded(found)
            }
            Value::Tuple(items) => {
                (0..items.len()).find(|&index| item_name(index) == name).map(|index| Typed::of(items[index]))
            }
            _ if name == Name::fixed("Value") => underlying(eval, object).map(Typed::of),
            _ => None,
        }
    }

    fn visible_files(&self, eval: &mut Eval, from: FileId, _: Name, files: &mut Vec<FileId>) {
        let Some(project) = self.projects.of(eval.path(from)).filter(|_| files.len() > 1) else { return };
        let seen = self.projects.seen_from(project);
        let rank = |&file: &FileId| {
            self.projects
                .of(eval.path(file))
                .map_or(Some(seen.len()), |owner| seen.iter().position(|&one| one == owner))
        };
        // References may also come from files that are not read here, so a stranger beats nothing.
        if files.iter().any(|file| rank(file).is_some()) {
            files.retain(|file| rank(file).is_some());
            files.sort_by_key(rank);
        }
    }

    fn may_extend(&self, eval: &mut Eval, owner: FileId, extender: FileId) -> bool {
        self.share_a_project(eval, owner, extender)
    }

    fn conversion(&self, eval: &mut Eval, argument: ValueId, parameter: ValueId) -> Option<Fit> {
        if argument == ValueId::NOTHING {
            return is_value_type(eval, parameter).then_some(Fit::NO);
        }
        // A type is no value, so no extension method applies to one.
        if matches!(eval.get(argument), Value::Type(_) | Value::Namespace { .. }) {
            return Some(Fit::NO);
        }
        match (underlying(eval, argument), underlying(eval, parameter)) {
            (given, Some(wanted)) => return Some(Fit(eval.fit(given.unwrap_or(argument), wanted).0.saturating_sub(1))),
            // Not every way of unwrapping is followed, so the value may not be nullable after all.
            (Some(given), None) if is_value_type(eval, parameter) => {
                return Some(eval.fit(given, parameter).min(Fit::UNLIKELY));
            }
            _ => {}
        }
        if let (Some(from), Some(to)) = (width(eval, argument), width(eval, parameter)) {
            // A constant may also narrow.
            return Some(to.checked_sub(from).map_or(Fit::UNLIKELY, |steps| Fit(Fit::SUBTYPE.0 - steps as u8)));
        }
        let is_instance = |value| matches!(eval.get(value), Value::Instance(..) | Value::This(_) | Value::Foreign(..));
        let is_unrelated =
            is_instance(argument) && is_instance(parameter) && eval.upcast(argument, parameter).is_none();
        (is_unrelated && converts(eval, argument, parameter)).then_some(Fit::CONVERTS)
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        if code == operator::USER_DEFINED {
            return user_defined(eval, file, operands).unwrap_or(Typed::of(ValueId::NOTHING));
        }
        let Some(first) = operands.first().map(|&first| eval.eval(file, first)) else {
            return Typed::of(ValueId::UNKNOWN);
        };
        match (code, operands) {
            (operator::NULLABLE, _) => first.derive(nullable(eval, first.value)),
            (operator::NOT_NULL, _) => first.derive(underlying(eval, first.value).unwrap_or(first.value)),
            (operator::ARITHMETIC, &[_, right]) => {
                let right = eval.value(file, right);
                Typed::of(arithmetic(eval, first.value, right)).inferred_if(true)
            }
            (operator::ATTRIBUTE, &[_, as_written]) if first.via.is_empty() => {
                let class = eval.eval(file, as_written);
                let instance = eval.instance(class.value);
                // A library's `[Route]` is not the project's class `Route`, which extends nothing of a library's.
                if eval.lineage(instance).iter().any(|&ancestor| eval.is_outside(ancestor)) { class } else { first }
            }
            _ => first,
        }
    }
}
