//! Go's expressions. The parser cannot always tell them from types, so one walk takes both.

use smallvec::SmallVec;

use super::declarations::callable;
use super::statements::statements;
use super::types::{self, optional, type_name};
use super::{ITEM, KEY, operator};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};

type Exprs = SmallVec<[ExprId; 8]>;

pub fn each(w: &mut Walker, parent: Option<Node>) -> Exprs {
    parent.into_iter().flat_map(Node::children).map(|child| expression(w, child)).collect()
}

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "identifier" if node.text() == "_" => ExprId::UNKNOWN,
        "identifier" | "type_identifier" | "package_identifier" => w.read(node, Space::ANY),
        "selector_expression" | "qualified_type" => {
            let member = place(w, node);
            node.last().map_or(member, |name| w.reference(member, name))
        }
        "call_expression" => call(w, node),
        "interpreted_string_literal" | "raw_string_literal" => {
            w.mention(node.text());
            ExprId::EXTERNAL
        }
        "int_literal" | "float_literal" | "imaginary_literal" | "rune_literal" | "true" | "false" | "iota" => {
            ExprId::EXTERNAL
        }
        "nil" => ExprId::NOTHING,
        "unary_expression" if node.has("<-") => {
            let channel = optional(w, node.first());
            w.member(channel, ITEM, Space::ANY)
        }
        "unary_expression"
        | "parenthesized_expression"
        | "pointer_type"
        | "parenthesized_type"
        | "negated_type"
        | "literal_element" => optional(w, node.first()),
        "binary_expression" => binary(w, node),
        "composite_literal" => composite(w, node),
        "func_literal" => callable(w, node, None),
        "index_expression" | "generic_type" | "type_instantiation_expression" => {
            let object = optional(w, node.first());
            subscripted(w, object, node)
        }
        "slice_expression" => each(w, Some(node)).first().copied().unwrap_or(ExprId::UNKNOWN),
        "type_assertion_expression" => {
            optional(w, node.field("operand"));
            node.field("type").map_or(ExprId::UNKNOWN, |ty| types::instance(w, ty))
        }
        "type_conversion_expression" => conversion(w, node),
        "variadic_argument" => {
            let value = optional(w, node.first());
            w.add(Expr::Spread(value))
        }
        _ => types::unnamed(w, node).unwrap_or_else(|| {
            statements(w, node);
            ExprId::UNKNOWN
        }),
    }
}

/// A callee or a type, with no edge for its last name.
pub fn place(w: &mut Walker, node: Node) -> ExprId {
    match (node.kind(), node.first()) {
        ("identifier" | "type_identifier", _) => w.name(node, Space::ANY),
        ("selector_expression" | "qualified_type", Some(object)) => {
            let object = expression(w, object);
            w.member(object, Name::of(node.last().map_or("", Node::text)), Space::ANY)
        }
        ("generic_type", Some(generic)) => {
            let generic = place(w, generic);
            subscripted(w, generic, node)
        }
        _ => expression(w, node),
    }
}

/// `object[...]`, where `node` holds what is in the brackets: type arguments, or an index.
fn subscripted(w: &mut Walker, object: ExprId, node: Node) -> ExprId {
    let arguments = match node.field("type_arguments") {
        Some(list) => each(w, Some(list)),
        None => node.children().skip(1).map(|index| expression(w, index)).collect(),
    };
    let (applied, item) = (w.apply(object, &arguments), w.member(object, ITEM, Space::ANY));
    w.operator(operator::INDEX, &[object, applied, item])
}

fn call(w: &mut Walker, node: Node) -> ExprId {
    let (Some(function), Some(arguments)) = (node.first(), node.field("arguments")) else { return ExprId::UNKNOWN };
    if matches!(function.text(), "new" | "make")
        && w.visible(Name::of(function.text())).is_none()
        && let Some(ty) = arguments.first()
    {
        arguments.children().skip(1).for_each(|size| _ = expression(w, size));
        let class = place(w, ty);
        return instantiate(w, class, ty);
    }
    let mut callee = place(w, function);
    if node.field("type_arguments").is_some() {
        callee = subscripted(w, callee, node);
    }
    let mut args = each(w, Some(arguments));
    // A lone call may give all the arguments, as in `must(open())`.
    if let [tuple] = args[..]
        && arguments.first().is_some_and(|only| only.is("call_expression"))
    {
        args[0] = w.add(Expr::Item { tuple, index: 0, otherwise: tuple });
    }
    w.call(callee, &args, type_name(function).unwrap_or(arguments))
}

/// `f[T](x)` reads as a conversion too.
fn conversion(w: &mut Walker, node: Node) -> ExprId {
    let Some(ty) = node.field("type") else { return ExprId::UNKNOWN };
    let (callee, operand) = (place(w, ty), optional(w, node.field("operand")));
    match type_name(ty) {
        Some(name) => w.call(callee, &[operand], name),
        None => w.instance(callee),
    }
}

fn instantiate(w: &mut Walker, class: ExprId, written: Node) -> ExprId {
    match type_name(written) {
        Some(name) => w.construct(class, &[], name),
        None => w.instance(class),
    }
}

/// An untyped constant takes the other operand's type.
fn binary(w: &mut Walker, node: Node) -> ExprId {
    let (left, right) = (optional(w, node.field("left")), optional(w, node.field("right")));
    match node.field("operator").map_or("", Node::kind) {
        "==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||" => ExprId::EXTERNAL,
        "<<" | ">>" => left,
        _ if right == ExprId::EXTERNAL => left,
        _ if left == ExprId::EXTERNAL => right,
        _ => {
            let left = w.add(Expr::Inferred(left));
            w.fallback(left, right)
        }
    }
}

fn composite(w: &mut Walker, node: Node) -> ExprId {
    let Some(ty) = node.field("type") else { return ExprId::UNKNOWN };
    let class = place(w, ty);
    let value = instantiate(w, class, ty);
    node.field("body").into_iter().for_each(|body| elements(w, body, value));
    value
}

/// What is between the braces of a literal whose value is `whole`.
fn elements(w: &mut Walker, body: Node, whole: ExprId) {
    for entry in body.children() {
        match entry.field("key").and_then(Node::first) {
            Some(key) if key.is("identifier") => {
                let name = w.name(key, Space::ANY);
                let name = w.operator(operator::KEY, &[whole, name]);
                w.reference(name, key);
            }
            Some(key) => element(w, key, whole, KEY),
            None => {}
        }
        let value = entry.field("value").unwrap_or(entry);
        element(w, value.first().filter(|_| value.is("literal_element")).unwrap_or(value), whole, ITEM);
    }
}

/// A literal within a container's leaves out its type.
fn element(w: &mut Walker, node: Node, whole: ExprId, role: Name) {
    if node.is("literal_value") {
        let value = w.member(whole, role, Space::ANY);
        let class = w.type_of(value);
        w.construct(class, &[], node);
        elements(w, node, value);
    } else {
        expression(w, node);
    }
}

/// What `count` names get from the `values` of a list that starts with `first`.
pub fn unpack(w: &mut Walker, first: Node, values: &[ExprId], count: usize) -> Vec<ExprId> {
    let value = |index: usize| match *values {
        [tuple] if count > 1 && matches!(first.kind(), "call_expression" | "type_conversion_expression") => {
            w.add(Expr::Item { tuple, index: index as u32, otherwise: tuple })
        }
        // The second is whether a look-up, an assertion or a receive succeeded.
        _ => values.get(index).copied().unwrap_or(ExprId::EXTERNAL),
    };
    (0..count).map(value).collect()
}
