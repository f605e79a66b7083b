//! Java's types, type parameters and annotations.

use super::expressions::expression;
use crate::extract::{Node, Walker};
use crate::facts::{ExprId, Space};
use crate::lang::jvm::shapes;

/// The simple name in `a.b.Name<T>`.
pub fn last_name(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "generic_type" => node.first().map_or(node, last_name),
        "scoped_type_identifier" | "scoped_identifier" | "annotated_type" => node.last().map_or(node, last_name),
        _ => node,
    }
}

pub fn ty(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "type_identifier" | "identifier" => w.read(node, Space::TYPE),
        "scoped_type_identifier" | "scoped_identifier" => {
            let outer = optional_type(w, node.first());
            let member = w.read_member(outer, last_name(node), Space::TYPE);
            shapes::nested_type(
                w,
                member,
                node.first().map_or("", |outer| last_name(outer).text()),
                last_name(node).text(),
            )
        }
        "generic_type" => {
            let generic = optional_type(w, node.first());
            with_arguments(w, generic, node.child("type_arguments"))
        }
        "array_type" => {
            let item = optional_type(w, node.field("element"));
            with_dimensions(w, item, node)
        }
        "integral_type" | "floating_point_type" | "boolean_type" => w.builtin(node.text()),
        "void_type" => ExprId::EXTERNAL,
        "annotated_type" | "superclass" => node.children().fold(ExprId::UNKNOWN, |_, part| ty(w, part)),
        "wildcard" => match node.last().filter(|last| !last.kind().ends_with("annotation")) {
            Some(bound) => ty(w, bound),
            None => shapes::any_type_argument(w),
        },
        "annotation" | "marker_annotation" => annotation(w, node),
        _ => ExprId::UNKNOWN,
    }
}

pub fn optional_type(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| ty(w, node))
}

pub fn types_in(w: &mut Walker, list: Option<Node>) -> Vec<ExprId> {
    list.into_iter().flat_map(Node::children).map(|one| ty(w, one)).collect()
}

pub fn with_arguments(w: &mut Walker, generic: ExprId, arguments: Option<Node>) -> ExprId {
    let arguments = types_in(w, arguments);
    w.apply(generic, &arguments)
}

pub fn array_of(w: &mut Walker, item: ExprId) -> ExprId {
    let array = w.builtin("Array");
    w.apply(array, &[item])
}

/// A type, with the brackets that `node` adds to it.
pub fn with_dimensions(w: &mut Walker, item: ExprId, node: Node) -> ExprId {
    let brackets = node.fields("dimensions").flat_map(Node::parts).filter(|part| part.is("["));
    brackets.fold(item, |item, _| array_of(w, item))
}

/// The type that a declaration writes, unless that is `var`.
pub fn declared_type(w: &mut Walker, declaration: Node) -> Option<ExprId> {
    let written = declaration.field("type").filter(|written| written.text() != "var")?;
    let item = ty(w, written);
    Some(with_dimensions(w, item, declaration))
}

/// Declares a class's or a method's type parameters in the current block.
pub fn type_parameters(w: &mut Walker, declaration: Node) -> Vec<ExprId> {
    let parameters = declaration.field("type_parameters").into_iter().flat_map(Node::children);
    let declared: Vec<_> = parameters
        .filter_map(|node| Some((node, shapes::declare_type_variable(w, node.child("type_identifier")?.text()))))
        .collect();
    for &(node, (variable, _)) in &declared {
        types_in(w, node.child("type_bound")).into_iter().for_each(|bound| w.constrain(variable, bound));
    }
    declared.into_iter().map(|(_, (_, ty))| ty).collect()
}

pub fn annotate(w: &mut Walker, declaration: Node) {
    super::annotations(declaration).for_each(|node| _ = annotation(w, node));
}

pub fn annotation(w: &mut Walker, node: Node) -> ExprId {
    let class = optional_type(w, node.field("name"));
    for argument in node.field("arguments").into_iter().flat_map(Node::children) {
        if let Some(key) = argument.field("key") {
            w.read_member(class, key, Space::FUNCTION);
        }
        expression(w, argument.field("key").and(argument.field("value")).unwrap_or(argument));
    }
    ExprId::UNKNOWN
}
