//! What the walks of Java, Kotlin and Scala build in the same way.

use kenning_index_format::{NodeFlags, NodeKind};

use super::{FILE_CLASS_SUFFIX, operator};
use crate::extract::{Definition, Node, Outer, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, Parameter, ScopeId, Space, SymbolId, Takes, VariableId};

pub const METHOD: Bind = Bind::DEFINITION.union(Bind::OVERLOAD);
pub const IMPORT: Bind = METHOD.union(Bind::UNEXPORTED);

/// Annotations that speak to the compiler or to a checker, and register nothing.
const PLAIN_ANNOTATIONS: &[&str] = &[
    "Override",
    "Deprecated",
    "deprecated",
    "SuppressWarnings",
    "Suppress",
    "SafeVarargs",
    "FunctionalInterface",
    "Nullable",
    "NonNull",
    "Nonnull",
    "NotNull",
    "CheckReturnValue",
    "CanIgnoreReturnValue",
    "VisibleForTesting",
    "JvmStatic",
    "JvmField",
    "JvmName",
    "JvmOverloads",
    "Throws",
    "OptIn",
    "inline",
    "tailrec",
    "throws",
];

const TEST_ANNOTATIONS: &[&str] =
    &["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory"];

/// Methods that the runtime finds by name.
const HOOKS: &[&str] = &[
    "equals",
    "hashCode",
    "toString",
    "finalize",
    "readObject",
    "writeObject",
    "readResolve",
    "writeReplace",
    "serialVersionUID",
];

/// What a definition's name and the simple names of its annotations say of it.
pub fn flags_of<'t>(name: &str, annotations: impl Iterator<Item = &'t str>) -> NodeFlags {
    let mut flags = if HOOKS.contains(&name) { NodeFlags::IMPLICIT } else { NodeFlags::empty() };
    for annotation in annotations.filter(|annotation| !PLAIN_ANNOTATIONS.contains(annotation)) {
        flags |= NodeFlags::DECORATED;
        if TEST_ANNOTATIONS.contains(&annotation) {
            flags |= NodeFlags::TEST | NodeFlags::TEST_CASE;
        }
    }
    flags
}

/// Adds a node whose signature starts after its leading annotations.
pub fn define(w: &mut Walker, definition: Definition) -> SymbolId {
    let symbol = w.define(definition);
    let modifiers = definition.node.parts().next().filter(|first| first.is("modifiers"));
    let annotations =
        modifiers.unwrap_or(definition.node).parts().take_while(|part| part.kind().ends_with("annotation"));
    annotations.last().into_iter().for_each(|last| w.start_signature_after(symbol, definition, last));
    symbol
}

/// Defines the class that `node` writes without a name. It is used where it stands.
pub fn define_anonymous(w: &mut Walker, node: Node, body: Option<Node>) -> SymbolId {
    let at = node.parts().next().unwrap_or(node);
    w.define(Definition {
        name: "<anonymous>",
        body,
        flags: NodeFlags::IMPLICIT,
        ..Definition::new(NodeKind::Class, at, node)
    })
}

/// Enters a class that has no name of its own, so that its members are named after its owner.
pub fn enter_unnamed_class(w: &mut Walker, symbol: SymbolId) -> Outer {
    let shown = w.shown(symbol);
    let scoped = shown.scoped.clone();
    shown.scoped.truncate(scoped.len().saturating_sub(shown.name.len() + 1));
    let outer = w.enter_class(symbol, Name::NONE);
    w.shown(symbol).scoped = scoped;
    outer
}

pub fn instance_of(w: &mut Walker, class: SymbolId) -> ExprId {
    let class = w.add(Expr::Symbol(class));
    w.instance(class)
}

/// A function that the compiler writes, with parameters of these types, or a value of a function type.
pub fn synthetic_function(w: &mut Walker, types: &[ExprId], takes: Takes, result: ExprId) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    types.iter().for_each(|&ty| _ = w.parameter(Name::NONE, Some(ty), takes, ""));
    w.returns(result);
    w.leave(outer);
    w.add(Expr::Function(signature))
}

pub fn bind_synthetic_method(w: &mut Walker, name: &str, types: &[ExprId], result: ExprId) {
    let function = synthetic_function(w, types, Takes::empty(), result);
    w.bind(Name::of(name), function, Space::FUNCTION, METHOD);
}

/// The `copy` of a data class or a case class, bound in the class that the walk is in.
pub fn bind_copy(w: &mut Walker) {
    let this = w.this();
    let copy = synthetic_function(w, &[ExprId::UNKNOWN], Takes::VARIADIC, this);
    if let Expr::Function(signature) = w.get(copy) {
        w.signature(signature).parameters.push(Parameter {
            name: Name::NONE,
            value: ExprId::UNKNOWN,
            takes: Takes::KEYWORDS,
        });
    }
    w.bind(Name::of("copy"), copy, Space::FUNCTION, METHOD);
}

/// Gives the class that the walk is in the supertype and the members that every enum has.
pub fn make_enum(w: &mut Walker, class: SymbolId, at: Node) {
    let (entry, text) = (instance_of(w, class), w.builtin("String"));
    let base = w.literal("Enum", &[entry]);
    let base = w.type_of(base);
    w.base(base, BaseKind::Inherits, at);
    let all = w.literal("Array", &[entry]);
    bind_synthetic_method(w, "values", &[], all);
    bind_synthetic_method(w, "valueOf", &[text], entry);
}

pub fn define_enum_constant(w: &mut Walker, class: SymbolId, name: Node, node: Node) -> SymbolId {
    // `values` and `valueOf` reach every constant without naming it.
    let flags = (w.flags(class) & NodeFlags::EXPORTED) | NodeFlags::IMPLICIT;
    let body = node.child("class_body");
    let constant = w.define(Definition { body, flags, ..Definition::new(NodeKind::Constant, name, node) });
    let value = instance_of(w, class);
    bind_constant(w, Name::of(name.text()), constant, value, Bind::empty());
    constant
}

pub fn bind_constant(w: &mut Walker, name: Name, constant: SymbolId, value: ExprId, flags: Bind) {
    w.hold(constant, value);
    let constant = w.add(Expr::Symbol(constant));
    w.bind(name, constant, Space::VALUE, flags | Bind::DEFINITION);
}

/// The one instance of an `object`.
pub fn singleton(w: &mut Walker, class: SymbolId) -> ExprId {
    let class = w.add(Expr::Symbol(class));
    w.operator(operator::SINGLETON, &[class])
}

fn is_flag(name: &str) -> bool {
    name.strip_prefix("is").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}

/// The name of a property's getter, by the convention of JavaBeans.
pub fn getter_name(property: &str) -> String {
    let mut letters = property.chars();
    match letters.next() {
        Some(first) if !is_flag(property) => "get".chars().chain(first.to_uppercase()).chain(letters).collect(),
        _ => property.to_owned(),
    }
}

/// The name of a property's setter, by the same convention.
pub fn setter_name(property: &str) -> String {
    let getter = getter_name(property);
    ["set", getter.strip_prefix("get").or(getter.strip_prefix("is")).unwrap_or(&getter)].concat()
}

/// The property that a method of this name would be the getter of.
pub fn property_name(getter: &str) -> Option<String> {
    if is_flag(getter) {
        return Some(getter.to_owned());
    }
    let mut letters = getter.strip_prefix("get")?.chars();
    Some(letters.next().filter(|first| first.is_uppercase())?.to_lowercase().chain(letters).collect())
}

/// The types that Kotlin and Scala have their own names for.
pub fn basic_type(w: &mut Walker, name: &str) -> Option<ExprId> {
    Some(match name {
        "Boolean" | "Byte" | "Short" | "Char" | "Int" | "Long" | "Float" | "Double" => {
            w.builtin(&name.to_ascii_lowercase())
        }
        "Any" | "AnyRef" => w.builtin("Object"),
        "Unit" => ExprId::EXTERNAL,
        "Nothing" => ExprId::NOTHING,
        _ => return None,
    })
}

/// Binds what an import takes from a package or a class, by its full name, and gives the two. A
/// wildcard goes around the file's own package, which it does not hide.
pub fn import(w: &mut Walker, holder: &[&str], name: &str, bound: Name, space: Space) -> (ExprId, ExprId) {
    let module = w.module(&holder.join("."));
    if name == "*" {
        let outer = w.reenter(ScopeId::ROOT);
        w.wildcard(module, Bind::UNEXPORTED | Bind::SHALLOW, Vec::new());
        w.leave(outer);
        return (module, ExprId::NOTHING);
    }
    let member = w.member(module, Name::of(name), space);
    let item = match holder.last() {
        _ if name.ends_with(FILE_CLASS_SUFFIX) => w.fallback(member, module),
        Some(outer) if outer.starts_with(char::is_uppercase) && name.starts_with(char::is_uppercase) => {
            let ty = w.member(module, Name::of(name), Space::TYPE);
            let ty = nested_type(w, ty, outer, name);
            w.bind(bound, ty, Space::TYPE, IMPORT);
            w.bind(bound, member, space - Space::TYPE, IMPORT);
            return (module, member);
        }
        _ => member,
    };
    w.bind(bound, item, space, IMPORT);
    (module, item)
}

/// Declares a type parameter in the current block, and gives it also as a type.
pub fn declare_type_variable(w: &mut Walker, name: &str) -> (VariableId, ExprId) {
    let variable = w.type_variable(Name::of(name));
    let ty = w.add(Expr::Variable(variable));
    w.bind(Name::of(name), ty, Space::TYPE, Bind::DEFINITION);
    (variable, ty)
}

/// A wildcard as a type argument: it leaves the type parameter standing for its own bound.
pub fn any_type_argument(w: &mut Walker) -> ExprId {
    w.add(Expr::Named { name: Name::NONE, value: ExprId::UNKNOWN })
}

/// A number, by its spelling.
pub fn number(w: &mut Walker, text: &str, is_integer: bool) -> ExprId {
    let primitive = match (is_integer, text.bytes().last()) {
        (true, Some(b'l' | b'L')) => "long",
        (true, _) => "int",
        (false, Some(b'f' | b'F')) => "float",
        (false, _) => "double",
    };
    w.literal(primitive, &[])
}

pub fn string(w: &mut Walker, node: Node) -> ExprId {
    w.mention(node.text().trim_matches('"'));
    w.literal("String", &[])
}

/// The type `member`, written `outer.name`. Libraries' types are known by simple name, which would not
/// tell `Reader.Option` from `Writer.Option`.
pub fn nested_type(w: &mut Walker, member: ExprId, outer: &str, name: &str) -> ExprId {
    if !outer.starts_with(char::is_uppercase) {
        return member;
    }
    let foreign = w.add(Expr::Builtin(Name::path([outer, name])));
    w.operator(operator::NESTED, &[member, foreign])
}

/// What a loop over a collection or an array goes through.
pub fn element(w: &mut Walker, collection: ExprId) -> ExprId {
    let iterator = w.invoke(collection, "iterator", &[]);
    w.invoke(iterator, "next", &[])
}
