//! Swift's types and generic parameters. An optional is the type that it wraps.

use super::{after, item_name, name_of};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes, VariableId};
use crate::lang::records::record;

pub fn is_type(node: Node) -> bool {
    node.kind().ends_with("_type") || node.is("metatype")
}

pub fn ty(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "user_type" => named_type(w, node, true),
        "array_type" | "dictionary_type" => {
            let class = w.builtin(if node.is("array_type") { "Array" } else { "Dictionary" });
            let arguments = types_in(w, node);
            w.apply(class, &arguments)
        }
        "protocol_composition_type" => {
            let parts = types_in(w, node);
            w.intersection(&parts)
        }
        "metatype" => {
            let inner = first_type(w, node);
            w.type_of(inner)
        }
        "tuple_type" if node.children().nth(1).is_some() => {
            let label = |item: Node| item.child("simple_identifier").map(name_of);
            let items: Vec<_> = node.children().map(|item| (label(item), value_in(w, item))).collect();
            let tuple = record(w, &items, item_name);
            w.type_of(tuple)
        }
        "tuple_type" => node.first().map_or(ExprId::NOTHING, |only| first_type(w, only)),
        "function_type" => function_type(w, node),
        _ => first_type(w, node),
    }
}

fn types_in(w: &mut Walker, node: Node) -> Vec<ExprId> {
    node.children().filter(|&child| is_type(child)).map(|child| ty(w, child)).collect()
}

/// The type that a node wraps or is annotated with.
pub fn first_type(w: &mut Walker, node: Node) -> ExprId {
    node.children().find(|&child| is_type(child)).map_or(ExprId::UNKNOWN, |inner| ty(w, inner))
}

/// A value of that type.
pub fn value_in(w: &mut Walker, node: Node) -> ExprId {
    let ty = first_type(w, node);
    w.instance(ty)
}

/// A value of the type after a node's `->`.
pub fn result_of(w: &mut Walker, node: Node) -> Option<ExprId> {
    let result = ty(w, after(node, "->")?);
    Some(w.instance(result))
}

/// `A.B<C>`; without `is_use`, its last name gives no edge.
pub fn named_type(w: &mut Walker, node: Node, is_use: bool) -> ExprId {
    let last = last_name(node);
    let mut path = None;
    for part in node.children() {
        path = Some(match (path, part.text()) {
            (Some(generic), _) if part.is("type_arguments") => {
                let arguments = types_in(w, part);
                w.apply(generic, &arguments)
            }
            (Some(inner), "Type") => w.type_of(inner),
            (None, "Self") => w.this_type(),
            (None, "Any" | "AnyObject") => ExprId::UNKNOWN,
            (None, "Void" | "Never") => ExprId::NOTHING,
            (owner, _) => {
                let named = match owner {
                    Some(owner) => w.member(owner, name_of(part), Space::TYPE),
                    None => w.lookup(name_of(part), Space::TYPE),
                };
                if is_use || part != last { w.reference(named, part) } else { named }
            }
        });
    }
    path.unwrap_or(ExprId::UNKNOWN)
}

pub fn last_name(node: Node<'_>) -> Node<'_> {
    node.children().filter(|part| part.is("type_identifier")).last().unwrap_or(node)
}

fn function_type(w: &mut Walker, node: Node) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    for parameter in node.field("params").into_iter().flat_map(Node::children) {
        let ty = first_type(w, parameter);
        w.parameter(Name::NONE, Some(ty), Takes::empty(), "");
    }
    let result = result_of(w, node).unwrap_or(ExprId::NOTHING);
    w.returns(result);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    w.type_of(function)
}

/// One requirement of a `where` clause on a plain name: `T: Bound` or `T == Type`.
pub fn requirements<'t>(w: &mut Walker, declaration: Node<'t>) -> Vec<(Node<'t>, ExprId)> {
    let clauses = declaration.child("type_constraints").into_iter().flat_map(Node::children);
    let mut found = Vec::new();
    for constraint in clauses.filter_map(Node::first) {
        let bound = constraint.last().map_or(ExprId::UNKNOWN, |bound| ty(w, bound));
        found
            .extend(constraint.first().filter(|subject| !subject.text().contains('.')).map(|subject| (subject, bound)));
    }
    found
}

pub struct Generic {
    pub name: Name,
    pub ty: ExprId,
    variable: VariableId,
}

/// Binds a declaration's generic parameters in the current scope. A protocol's are its associated types.
pub fn generic_parameters(w: &mut Walker, declaration: Node) -> Vec<Generic> {
    let list = declaration.child("protocol_body").or(declaration.child("type_parameters"));
    let written = list
        .into_iter()
        .flat_map(Node::children)
        .filter(|one| one.is("type_parameter") || one.is("associatedtype_declaration"));
    let (mut generics, mut bounds) = (Vec::new(), Vec::new());
    for parameter in written {
        let Some(name) = parameter.child("type_identifier").map(name_of) else { continue };
        let variable = w.type_variable(name);
        let ty = w.add(Expr::Variable(variable));
        w.bind(name, ty, Space::TYPE, Bind::DEFINITION);
        generics.push(Generic { name, ty, variable });
        bounds.extend(after(parameter, ":").map(|bound| (variable, bound)));
    }
    for (variable, bound) in bounds {
        let bound = ty(w, bound);
        w.constrain(variable, bound);
    }
    for (subject, bound) in requirements(w, declaration) {
        generics
            .iter()
            .filter(|generic| generic.name == name_of(subject))
            .for_each(|generic| w.constrain(generic.variable, bound));
    }
    generics
}

pub fn types_of(generics: &[Generic]) -> Vec<ExprId> {
    generics.iter().map(|generic| generic.ty).collect()
}
