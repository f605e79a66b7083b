//! The evaluations that are C++'s own: pointers, overloaded operators, conversions and argument-dependent look-up.

use std::sync::LazyLock;

use kenning_index_format::NodeFlags;

use super::includes::{self, first_included};
use super::{USING, VALUE, linkage, operator};
use crate::facts::{Expr, ExprId, FileId, Key, Name, ScopeKind, Space, SymbolId, Takes};
use crate::lang::Lang;
use crate::resolve::{Callee, Eval, Fit, Global, Rules, Typed, Value, ValueId};

/// Of smart pointers that hold smart pointers.
const MAX_ARROWS: usize = 4;

const VOID: Name = Name::fixed("void");
const BOOL: Name = Name::fixed("bool");
const NULL: Name = Name::fixed("nullptr_t");
const FLOATS: [Name; 3] = [Name::fixed("float"), Name::fixed("double"), Name::fixed("long double")];
const INTEGERS: &str = "int,char,bool,short,long,long long,unsigned,unsigned char,signed char,unsigned short,\
    unsigned long,unsigned long long,size_t,ssize_t,ptrdiff_t,intptr_t,uintptr_t,int8_t,int16_t,int32_t,int64_t,\
    uint8_t,uint16_t,uint32_t,uint64_t";

static INTEGER_NAMES: LazyLock<Vec<Name>> = LazyLock::new(|| INTEGERS.split(',').map(Name::of).collect());

#[derive(Default)]
pub struct C {
    includes: includes::Finder,
}

/// What the conversions go by.
#[derive(Clone, Copy, PartialEq)]
enum Category {
    Integer,
    Float,
    Null,
    Pointer(ValueId),
    Class,
    Other,
}

fn category(eval: &Eval, value: ValueId) -> Category {
    match eval.get(value) {
        Value::Foreign(NULL, _) => Category::Null,
        Value::Foreign(name, _) if INTEGER_NAMES.contains(name) => Category::Integer,
        Value::Foreign(name, _) if FLOATS.contains(name) => Category::Float,
        Value::Tuple(items) => items.first().map_or(Category::Other, |&pointee| Category::Pointer(pointee)),
        Value::Instance(..) | Value::This(_) => Category::Class,
        _ => Category::Other,
    }
}

fn overloads(eval: &mut Eval, object: ValueId, name: Name) -> Vec<Callee> {
    match eval.find_member(object, name, Space::VALUE).map(|found| eval.get(found.value)) {
        Some(Value::Function(callees)) => callees.to_vec(),
        _ => Vec::new(),
    }
}

fn takes(eval: &mut Eval, callee: &Callee, count: usize) -> bool {
    let parameters = eval.parameters(callee);
    let required = parameters.iter().filter(|parameter| parameter.takes.is_empty()).count();
    required <= count && (count <= parameters.len() || parameters.iter().any(|it| it.takes.contains(Takes::VARIADIC)))
}

/// What an operator without arguments gives.
fn overloaded(eval: &mut Eval, object: ValueId, operator: &str) -> Option<ValueId> {
    let callee = overloads(eval, object, Name::of(operator)).into_iter().find(|callee| takes(eval, callee, 0))?;
    Some(eval.returned_by(&callee).value)
}

/// What `*` or `->` reaches. The rest of the library's pointers are not known, nor what they point to.
fn pointee(eval: &mut Eval, mut value: ValueId, is_arrow: bool) -> ValueId {
    for _ in 0..MAX_ARROWS {
        value = match (category(eval, value), eval.get(value)) {
            (Category::Pointer(pointee), _) => return pointee,
            (_, Value::Foreign(_, arguments)) => return arguments.first().copied().unwrap_or(ValueId::OPAQUE),
            (Category::Class, _) if is_arrow => overloaded(eval, value, "operator->").unwrap_or(ValueId::UNKNOWN),
            (Category::Class, _) => return overloaded(eval, value, "operator*").unwrap_or(ValueId::UNKNOWN),
            _ if value.is_known() => return ValueId::UNKNOWN,
            _ => return value,
        };
    }
    ValueId::UNKNOWN
}

fn constructors(eval: &mut Eval, ty: ValueId, count: usize) -> Typed {
    let instance = eval.instance(ty);
    let all = overloads(eval, instance, Name::CONSTRUCTOR);
    let fitting: Vec<&Callee> = all.iter().filter(|callee| takes(eval, callee, count)).collect();
    Typed {
        via: fitting.into_iter().filter_map(|callee| eval.definition(callee, &all)).collect(),
        ..Typed::of(instance)
    }
}

/// A function of the namespace of an argument's class.
fn beside(eval: &mut Eval, file: FileId, name: Name, argument: ValueId) -> Option<Typed> {
    let value = if let Category::Pointer(pointee) = category(eval, argument) { pointee } else { argument };
    let class = eval.class_of(value)?;
    let mut scope = eval.symbol(class).body?;
    loop {
        match eval.scope(class.file, scope).kind {
            ScopeKind::Namespace(path) => return eval.in_namespace(file, path, name, VALUE),
            _ => scope = eval.scope(class.file, scope).parent?,
        }
    }
}

/// Whether a constructor that takes one argument makes a `class` of the value.
fn converts(eval: &mut Eval, value: ValueId, class: ValueId) -> bool {
    overloads(eval, class, Name::CONSTRUCTOR).iter().any(|constructor| {
        let Some(first) = eval.parameters(constructor).first().filter(|_| takes(eval, constructor, 1)) else {
            return false;
        };
        let wanted = eval.parameter_value(constructor, first);
        // C++ makes no more than one such conversion.
        match category(eval, wanted) {
            Category::Class => eval.upcast(value, wanted).is_some(),
            _ => eval.fit(value, wanted) >= Fit::ANYTHING,
        }
    })
}

/// A `using namespace` at the top of a header holds in the files that include it.
fn used_by_headers(eval: &mut Eval, file: FileId) -> ValueId {
    let family = eval.family(file);
    let mut headers = eval.publishers(family, Key::global(family, Name::NONE, USING));
    headers.retain(|&header| header != file && includes::is_header(eval.path(header)));
    let mut used = Vec::new();
    while let Some(header) = first_included(eval, file, &headers) {
        headers.retain(|&other| other != header);
        used.extend(eval.bindings_named(header, USING).iter().map(|binding| eval.value(header, binding.value)));
    }
    eval.union(used)
}

impl Rules for C {
    fn find_module(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        self.includes.find(eval, from, specifier)
    }

    fn choose_global(&self, eval: &mut Eval, global: Global, files: Vec<FileId>) -> Option<Typed> {
        linkage::choose(eval, global, files)
    }

    fn undefined(&self, eval: &mut Eval, file: FileId, name: Name, space: Space) -> Option<Typed> {
        if eval.lang(file) == Lang::Cpp {
            let used = eval.remembered(file, USING, |eval| used_by_headers(eval, file));
            let found = eval.alternatives(used).into_iter().find_map(|namespace| match *eval.get(namespace) {
                Value::Namespace { path, .. } => eval.in_namespace(file, path, name, space),
                _ => None,
            });
            if found.is_some() {
                return found;
            }
        }
        linkage::is_library_name(name).then(|| Typed::of(eval.intern(Value::External(name))))
    }

    /// Even what is `static` in a header is there for whoever includes it.
    fn finish(&self, eval: &mut Eval) {
        if includes::is_header(eval.path(eval.file())) {
            (0..eval.own_facts().symbols.len()).for_each(|symbol| eval.flag(SymbolId::at(symbol), NodeFlags::EXPORTED));
        }
    }

    fn conversion(&self, eval: &mut Eval, argument: ValueId, parameter: ValueId) -> Option<Fit> {
        use Category::{Class, Float, Integer, Null, Other, Pointer};
        let better = |steps: u8| Fit(Fit::CONVERTS.0 + steps);
        Some(match (category(eval, argument), category(eval, parameter)) {
            (Other, _) | (_, Other) => return None,
            (Integer, Integer) if matches!(eval.get(parameter), Value::Foreign(BOOL, _)) => better(6),
            (Integer, Integer) | (Float, Float) | (Null, Pointer(_)) => better(10),
            (Integer | Float, Integer | Float) => better(5),
            (Pointer(_), Pointer(wanted)) if matches!(eval.get(wanted), Value::Foreign(VOID, _)) => better(5),
            (Pointer(given), Pointer(wanted)) => match (category(eval, given), category(eval, wanted)) {
                (Class, Class) => eval.upcast(given, wanted).map_or(Fit::UNLIKELY, |_| eval.fit(given, wanted)),
                (Other, _) | (_, Other) | (Pointer(_), Pointer(_)) => eval.fit(given, wanted),
                _ => Fit::UNLIKELY,
            },
            (Pointer(_), Integer) if matches!(eval.get(parameter), Value::Foreign(BOOL, _)) => better(4),
            (Class, Class) if eval.upcast(argument, parameter).is_some() => return None,
            (_, Class) if converts(eval, argument, parameter) => Fit::CONVERTS,
            // An enum, a conversion operator, or a zero for a pointer.
            (Class, Integer) => Fit::MAYBE,
            (Class, _) | (Integer, Pointer(_)) => Fit::UNLIKELY,
            _ => Fit::NO,
        })
    }

    fn operator(&self, eval: &mut Eval, file: FileId, code: u8, operands: &[ExprId]) -> Typed {
        let Some((&first, rest)) = operands.split_first() else { return Typed::of(ValueId::UNKNOWN) };
        if let (operator::ARGUMENT_DEPENDENT, Expr::Builtin(name)) = (code, eval.expr(file, first)) {
            let found = rest.iter().find_map(|&argument| {
                let argument = eval.eval(file, argument);
                Some(beside(eval, file, name, argument.value)?.inferred_if(argument.inferred))
            });
            return found.unwrap_or(Typed::of(ValueId::UNKNOWN));
        }
        let operand = eval.eval(file, first);
        match (code, category(eval, operand.value), rest) {
            (operator::SPECIALIZED, _, &[specialized]) => {
                Some(eval.eval(file, specialized)).filter(|it| !it.via.is_empty()).unwrap_or(operand)
            }
            (operator::ARITHMETIC, Category::Class, &[result]) => Some(eval.eval(file, result))
                .filter(|it| category(eval, it.value) == Category::Class)
                .unwrap_or(operand),
            (operator::ARITHMETIC, ..) => operand,
            (operator::CONSTRUCTORS, ..) => constructors(eval, operand.value, rest.len()),
            (operator::ITEM, Category::Pointer(item), _) => operand.derive(item),
            (operator::ITEM, _, &[otherwise]) => eval.eval(file, otherwise),
            _ => operand.derive(eval.map(operand.value, |eval, one| pointee(eval, one, code == operator::ARROW))),
        }
    }
}
