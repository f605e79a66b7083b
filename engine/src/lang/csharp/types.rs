//! C#'s types and type parameters.

use super::expressions::expression;
use super::{item_name, name_of, operands, operator, type_name};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::lang::records::record;

pub fn ty(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "identifier" if node.text() == "dynamic" => ExprId::UNKNOWN,
        "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" | "member_access_expression" => {
            // An expression tree is written as the lambda that it describes.
            if let Some(function) = expression_tree(node) {
                return ty(w, function);
            }
            let named = named_type(w, node, "");
            let head = if let Expr::Apply { generic, .. } = w.get(named) { generic } else { named };
            w.reference(head, super::last_name(node));
            named
        }
        "predefined_type" => predefined(w, node.text()),
        "nullable_type" => {
            let inner = optional_type(w, node.field("type"));
            w.operator(operator::NULLABLE, &[inner])
        }
        "array_type" => {
            let item = optional_type(w, node.field("type"));
            node.field("rank").into_iter().flat_map(operands).for_each(|size| _ = expression(w, size));
            library_type(w, "Array", &[item])
        }
        "pointer_type" | "ref_type" | "scoped_type" => optional_type(w, node.field("type")),
        "tuple_type" => {
            let items = node.children().map(|item| (item.field("name"), value_of(w, item.field("type")))).collect();
            let tuple = tuple(w, items);
            w.type_of(tuple)
        }
        _ => ExprId::UNKNOWN,
    }
}

pub fn optional_type(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| ty(w, node))
}

/// A value of a written type.
pub fn value_of(w: &mut Walker, node: Option<Node>) -> ExprId {
    let ty = optional_type(w, node);
    w.instance(ty)
}

/// The same, unless the type is left to inference.
pub fn declared(w: &mut Walker, node: Option<Node>) -> Option<ExprId> {
    node.filter(|node| !matches!(node.text(), "var" | "ref var" | "ref readonly var"))
        .map(|node| value_of(w, Some(node)))
}

fn expression_tree(node: Node<'_>) -> Option<Node<'_>> {
    let argument = node.text().starts_with("Expression<").then(|| node.last()?.first())??;
    (argument.text().starts_with("Func") || argument.text().starts_with("Action")).then_some(argument)
}

/// A type's name, with no edge for its last part, to which `suffix` is added.
pub fn named_type(w: &mut Walker, node: Node, suffix: &str) -> ExprId {
    let simple = node.field("name").unwrap_or(node);
    let owner = match node.kind() {
        "alias_qualified_name" if node.text().starts_with("global") => Some(w.add(Expr::Namespace(Name::NONE))),
        _ if simple == node => None,
        _ => Some(optional_type(w, node.first())),
    };
    let arguments = type_arguments(w, simple);
    let text = super::last_name(simple).text();
    let name = match suffix {
        "" => type_name(text, arguments.len()),
        _ => type_name(&[text, suffix].concat(), arguments.len()),
    };
    let generic = match owner {
        // The stubs have no namespaces of their own.
        Some(owner) if node.text().starts_with("System.") => {
            let options = [w.member(owner, name, Space::TYPE), w.add(Expr::Builtin(name))];
            w.candidates(&options, None)
        }
        Some(owner) => w.member(owner, name, Space::TYPE),
        None => w.lookup(name, Space::TYPE),
    };
    w.apply(generic, &arguments)
}

/// Those of a `generic_name`. `Box<,>` has as many as it has gaps.
pub fn type_arguments(w: &mut Walker, name: Node) -> Vec<ExprId> {
    let Some(list) = name.child("type_argument_list") else { return Vec::new() };
    match list.first() {
        Some(_) => list.children().map(|argument| ty(w, argument)).collect(),
        None => vec![ExprId::UNKNOWN; list.text().split(',').count()],
    }
}

pub fn predefined(w: &mut Walker, keyword: &str) -> ExprId {
    w.builtin(match keyword {
        "void" => return ExprId::NOTHING,
        "string" => "String",
        "object" => "Object",
        "bool" => "Boolean",
        "char" => "Char",
        "byte" => "Byte",
        "sbyte" => "SByte",
        "short" => "Int16",
        "ushort" => "UInt16",
        "int" => "Int32",
        "uint" => "UInt32",
        "long" => "Int64",
        "ulong" => "UInt64",
        "float" => "Single",
        "double" => "Double",
        "decimal" => "Decimal",
        "nint" => "IntPtr",
        _ => "UIntPtr",
    })
}

pub fn library_type(w: &mut Walker, class: &str, arguments: &[ExprId]) -> ExprId {
    let generic = w.add(Expr::Builtin(type_name(class, arguments.len())));
    w.apply(generic, arguments)
}

/// An instance of a generic class of the stubs, whose type arguments are the types of `held`.
pub fn holding(w: &mut Walker, class: &str, held: &[ExprId]) -> ExprId {
    let types: Vec<ExprId> = held.iter().map(|&value| w.type_of(value)).collect();
    let ty = library_type(w, class, &types);
    w.instance(ty)
}

/// A tuple or an anonymous object, of values that may have names.
pub fn tuple(w: &mut Walker, items: Vec<(Option<Node>, ExprId)>) -> ExprId {
    let items: Vec<_> = items.into_iter().map(|(name, value)| (name.map(|name| name_of(name.text())), value)).collect();
    record(w, &items, item_name)
}

/// Binds the type parameters of a declaration in the current scope.
pub fn type_parameters(w: &mut Walker, declaration: Node) -> Vec<ExprId> {
    let written = declaration.child("type_parameter_list").into_iter().flat_map(Node::children);
    let variables: Vec<_> = written
        .filter_map(|parameter| parameter.field("name"))
        .map(|name| (name_of(name.text()), w.type_variable(name_of(name.text()))))
        .collect();
    let mut types = Vec::new();
    for &(name, variable) in &variables {
        let ty = w.add(Expr::Variable(variable));
        w.bind(name, ty, Space::TYPE, Bind::DEFINITION);
        types.push(ty);
    }
    for clause in declaration.children().filter(|child| child.is("type_parameter_constraints_clause")) {
        let constrained = clause.first().map(|name| name_of(name.text()));
        let Some(&(_, variable)) = variables.iter().find(|&&(name, _)| Some(name) == constrained) else { continue };
        for bound in clause.children().filter_map(|constraint| constraint.field("type")) {
            let bound = ty(w, bound);
            w.constrain(variable, bound);
        }
    }
    types
}
