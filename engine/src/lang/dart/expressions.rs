//! Dart's expressions.

use super::functions::closure;
use super::patterns::assume;
use super::statements::{case, conditional, repetition, within};
use super::types::{declared, last_name, named_type, type_arguments};
use super::{OWN, item_name, label_of, operands};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::lang::records::record;

/// Bound to what a cascade was applied to, while its sections are read.
const CASCADE: Name = Name::fixed("<cascade>");

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    expression_as(w, node, ExprId::UNKNOWN)
}

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    optional_as(w, node, ExprId::UNKNOWN)
}

pub fn optional_as(w: &mut Walker, node: Option<Node>, expected: ExprId) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression_as(w, node, expected))
}

/// An expression where a value like `expected` is wanted.
pub fn expression_as(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    if let Some((named, at)) = place(w, node, expected) {
        return w.reference(named, at);
    }
    match node.kind() {
        "this" => w.this(),
        "super" => w.superclass(),
        "call_expression" | "cascade_call_expression" => call(w, node, expected),
        "new_expression" | "const_object_expression" | "constructor_invocation" => creation(w, node),
        "constructor_tearoff" => named_type(w, node, true),
        "instantiation_expression" => {
            let (generic, types) = (optional(w, node.field("function")), type_arguments(w, node));
            w.apply(generic, &types)
        }
        "function_expression" => {
            let closure = closure(w, node);
            w.expect(closure, expected);
            closure
        }
        "assignable_expression"
        | "cascade_selector"
        | "index_expression"
        | "null_aware_index_expression"
        | "cascade_index_expression"
        | "cascade_null_aware_index_expression" => index(w, node),
        "assignment_expression" | "cascade_section" => assignment(w, node),
        "cascade" => {
            let object = optional_as(w, operands(node).next(), expected);
            let outer = w.enter_block();
            w.bind(CASCADE, object, Space::ANY, Bind::DECLARED);
            operands(node).skip(1).for_each(|section| _ = expression(w, section));
            w.leave(outer);
            object
        }
        "parenthesized_expression"
        | "null_assertion_expression"
        | "cascade_null_assertion_expression"
        | "unary_expression"
        | "null_aware_expression_element" => optional_as(w, operands(node).last(), expected),
        "await_expression" => {
            let future = optional(w, operands(node).next());
            let result = w.invoke(future, "_result", &[]);
            w.fallback(result, future)
        }
        "type_cast_expression" => {
            optional(w, operands(node).next());
            node.last().and_then(|cast| declared(w, cast)).unwrap_or(ExprId::UNKNOWN)
        }
        "if_null_expression" => {
            let values: Vec<ExprId> = operands(node).map(|operand| expression_as(w, operand, expected)).collect();
            values.into_iter().reduce(|first, second| w.fallback(first, second)).unwrap_or(ExprId::UNKNOWN)
        }
        "logical_and_expression" | "logical_or_expression" => {
            let outer = w.enter_branch();
            for operand in operands(node) {
                expression(w, operand);
                if operand.next().is_some() {
                    assume(w, operand, node.is("logical_and_expression"));
                }
            }
            w.leave(outer);
            w.literal("bool", &[])
        }
        "additive_expression" | "multiplicative_expression" => arithmetic(w, node),
        "conditional_expression" | "if_element" => conditional(w, node),
        "for_element" => repetition(w, node),
        "spread_element" => {
            let items = optional(w, node.field("value"));
            element(w, items)
        }
        "switch_expression" => {
            let subject = optional(w, node.field("condition"));
            let arms = node.children().filter(|child| child.is("switch_expression_case"));
            let values: Vec<ExprId> = arms.map(|arm| case(w, node, arm, subject)).collect();
            w.fallback(expected, values.into_iter().find(|&value| value != ExprId::NOTHING).unwrap_or(ExprId::NOTHING))
        }
        "list_literal" | "set_or_map_literal" => collection(w, node),
        "map_element" => {
            let pair = [optional(w, node.field("key")), optional(w, node.field("value"))];
            w.tuple(&pair)
        }
        "record_literal" => {
            let field = |field: Node| {
                (
                    label_of(field),
                    if field.is("record_field") { optional(w, operands(field).last()) } else { expression(w, field) },
                )
            };
            let fields: Vec<_> = node.children().filter(|part| !part.is("label")).map(field).collect();
            record(w, &fields, item_name)
        }
        "string_literal" => {
            w.mention(node.text());
            node.children()
                .flat_map(Node::children)
                .filter(|part| part.is("template_substitution"))
                .for_each(|part| within(w, part));
            w.literal("String", &[])
        }
        "decimal_integer_literal" | "hex_integer_literal" => w.literal("int", &[]),
        "decimal_floating_point_literal" => w.literal("double", &[]),
        "true" | "false" => w.literal("bool", &[]),
        "null_literal" | "symbol_literal" => ExprId::NOTHING,
        kind => {
            within(w, node);
            if kind == "throw_expression" { ExprId::NOTHING } else { ExprId::UNKNOWN }
        }
    }
}

/// A bare name means a local, else the class's own member, else the library's name, else an inherited member.
pub fn identifier(w: &mut Walker, node: Node) -> ExprId {
    let name = Name::of(node.text());
    if w.this_scope().is_none() || w.is_local(name) || w.narrowed(node.text()).is_some() {
        return w.name(node, Space::ANY);
    }
    if let Some(own) = w.visible(OWN.join(name)) {
        return w.member(own.value, name, Space::ANY);
    }
    let lexical = w.lookup(name, Space::ANY);
    if node.text().starts_with(char::is_uppercase) {
        return lexical;
    }
    let this = w.this();
    let inherited = w.member(this, name, Space::ANY);
    w.fallback(lexical, inherited)
}

fn object_of(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    match node.field("object") {
        Some(object) => {
            expression_as(w, object, if object.text().starts_with('.') { expected } else { ExprId::UNKNOWN })
        }
        None => w.lookup(CASCADE, Space::ANY),
    }
}

/// A name or a member with no edge, and where its name is.
fn place<'t>(w: &mut Walker, node: Node<'t>, expected: ExprId) -> Option<(ExprId, Node<'t>)> {
    let name = match node.kind() {
        "identifier" | "identifier_dollar_escaped" if node.text() != "_" => return Some((identifier(w, node), node)),
        "assignable_expression" if node.field("object").is_none() => return place(w, node.first()?, expected),
        "static_member_shorthand" => {
            let (class, name) = (w.type_of(expected), node.first()?);
            return Some((w.member(class, Name::of(name.text()), Space::ANY), name));
        }
        "cascade_selector" if !node.has("[") => node.first()?,
        "member_expression"
        | "null_aware_member_expression"
        | "assignable_expression"
        | "cascade_member_expression"
        | "cascade_null_aware_member_expression" => node.field("property")?,
        _ => return None,
    };
    let object = object_of(w, node, expected);
    Some((w.member(object, Name::of(name.text()), Space::ANY), name))
}

fn index(w: &mut Walker, node: Node) -> ExprId {
    let object = object_of(w, node, ExprId::UNKNOWN);
    let key = optional(w, node.field("index").or(node.first()));
    let method = w.member(object, Name::of("operator[]"), Space::ANY);
    if !node.is("assignable_expression") {
        return w.call_operator(method, &[key], node);
    }
    let setter = w.member(object, Name::of("operator[]="), Space::ANY);
    w.call_operator(setter, &[key, ExprId::UNKNOWN], node);
    w.result_of(method, &[key])
}

fn call(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let function = node.field("function");
    let generic = function.filter(|function| function.is("instantiation_expression"));
    let function = generic.map_or(function, |generic| generic.field("function"));
    let named = match node.field("property") {
        Some(name) => {
            let object = if function.is_some() { optional(w, function) } else { w.lookup(CASCADE, Space::ANY) };
            Some((w.member(object, Name::of(name.text()), Space::ANY), name))
        }
        None => function.and_then(|function| place(w, function, expected)),
    };
    let callee = named.map_or_else(|| optional(w, function), |(callee, _)| callee);
    let types = type_arguments(w, generic.unwrap_or(node));
    let callee = w.apply(callee, &types);
    arguments(w, node.field("arguments"), |w, args| match named {
        Some((_, at)) if at.text().starts_with(char::is_uppercase) => w.construct(callee, args, at),
        Some((_, at)) => w.call(callee, args, at),
        None => w.result_of(callee, args),
    })
}

/// Reads arguments and has `make` build their call. Those that take their type from the parameter
/// are read afterwards.
pub fn arguments(w: &mut Walker, list: Option<Node>, make: impl FnOnce(&mut Walker, &[ExprId]) -> ExprId) -> ExprId {
    let (mut args, mut waiting) = (Vec::new(), Vec::new());
    for argument in list.into_iter().flat_map(operands).filter(|part| !part.is("annotation_open_paren")) {
        let label = label_of(argument).filter(|_| argument.is("named_argument"));
        let written = label.and(operands(argument).last()).unwrap_or(argument);
        let value = if written.text().starts_with('.') {
            waiting.push((args.len() as u32, written));
            ExprId::UNKNOWN
        } else {
            expression(w, written)
        };
        args.push(label.map_or(value, |name| w.add(Expr::Named { name, value })));
    }
    let call = make(w, &args);
    for (index, later) in waiting {
        let expected = w.expected_by(call, index);
        expression_as(w, later, expected);
    }
    call
}

fn creation(w: &mut Walker, node: Node) -> ExprId {
    let written = node.child("type").unwrap_or(node);
    let class = named_type(w, written, false);
    let named = node.field("constructor").filter(|name| name.is("identifier"));
    let callee = named.map_or(class, |name| w.member(class, Name::of(name.text()), Space::ANY));
    let made =
        arguments(w, node.field("arguments"), |w, args| w.construct(callee, args, named.unwrap_or(last_name(written))));
    if named.is_some() { w.instance(class) } else { made }
}

fn assignment(w: &mut Walker, node: Node) -> ExprId {
    let mut sides = operands(node);
    let left = sides.next();
    let target = optional(w, left);
    let value = optional_as(w, sides.next(), target);
    // A new value ends a promotion, and gives a type to a variable that had none.
    if let Some(name) =
        left.map(|left| Name::of(left.text())).filter(|&name| w.is_local(name) && node.is("assignment_expression"))
    {
        let declared = w.lookup(name, Space::ANY);
        let held = w.fallback(declared, value);
        w.assign(name, held);
    }
    value
}

fn arithmetic(w: &mut Walker, node: Node) -> ExprId {
    let mut parts = operands(node);
    let mut value = optional(w, parts.next());
    while let (Some(symbol), operand) = (parts.next(), parts.next()) {
        let right = optional(w, operand);
        let method = w.member(value, Name::of(&format!("operator{}", symbol.text())), Space::ANY);
        let result = w.call_operator(method, &[right], symbol);
        value = w.fallback(result, value);
    }
    value
}

fn collection(w: &mut Walker, node: Node) -> ExprId {
    let mut types = type_arguments(w, node);
    let items: Vec<ExprId> =
        operands(node).filter(|part| !part.is("type_arguments")).map(|item| expression(w, item)).collect();
    let is_map = types.len() == 2 || (types.is_empty() && (items.is_empty() || node.has("map_element")));
    let class = w.builtin(if node.is("list_literal") {
        "List"
    } else if is_map {
        "Map"
    } else {
        "Set"
    });
    if let (true, Some(&first)) = (types.is_empty(), items.first()) {
        let held = match w.get(first) {
            Expr::Tuple(pair) if node.has("map_element") => w.items(pair).to_vec(),
            _ => vec![first],
        };
        types = held.into_iter().map(|value| w.type_of(value)).collect();
    }
    let ty = w.apply(class, &types);
    w.instance(ty)
}

/// What iterating over an iterable or a stream gives.
pub fn element(w: &mut Walker, iterable: ExprId) -> ExprId {
    w.invoke(iterable, "_element", &[])
}
