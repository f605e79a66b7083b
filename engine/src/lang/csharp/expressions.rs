//! C#'s expressions.

use super::patterns::{assign, case, pattern, query};
use super::statements::{declare, statement, within};
use super::types::{holding, named_type, predefined, tuple, ty, type_arguments, value_of};
use super::{INDEXER, last_name, members, name_of, operands, operator};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};

const VALUES: Space = Space::VALUE.union(Space::FUNCTION);

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    expression_as(w, node, ExprId::UNKNOWN)
}

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression(w, node))
}

fn optional_as(w: &mut Walker, node: Option<Node>, expected: ExprId) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression_as(w, node, expected))
}

/// Whether it has no type but the one that its context expects.
pub fn is_target_typed(node: Node) -> bool {
    matches!(node.kind(), "implicit_object_creation_expression" | "collection_expression")
}

/// An expression where a value like `expected` is wanted.
pub fn expression_as(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    match node.kind() {
        "identifier" | "generic_name" | "member_access_expression" | "member_binding_expression" => {
            read(w, node, VALUES)
        }
        "this" => w.this(),
        "base" => w.superclass(),
        "invocation_expression" => invocation(w, node),
        "object_creation_expression" | "implicit_object_creation_expression" => creation(w, node, expected),
        "lambda_expression" | "anonymous_method_expression" => {
            let lambda = members::lambda(w, node);
            w.expect(lambda, expected);
            lambda
        }
        "assignment_expression" => assignment(w, node),
        "binary_expression" => binary(w, node, expected),
        "conditional_access_expression" => conditional_access(w, node),
        "element_access_expression" | "element_binding_expression" => index(w, node),
        "prefix_unary_expression" => {
            let operand = optional_as(w, operands(node).next(), expected);
            let result = node.parts().next().map_or(ExprId::UNKNOWN, |symbol| user_defined(w, symbol, &[operand]));
            w.fallback(result, operand)
        }
        "parenthesized_expression" | "postfix_unary_expression" | "ref_expression" | "checked_expression" => {
            optional_as(w, operands(node).next(), expected)
        }
        "await_expression" => {
            let task = optional(w, operands(node).next());
            awaited(w, task)
        }
        "cast_expression" | "as_expression" => {
            let value = value_of(w, node.field("type").or(node.field("right")));
            optional_as(w, node.field("value").or(node.field("left")), value);
            value
        }
        "conditional_expression" => {
            optional(w, node.field("condition"));
            let [first, second] = ["consequence", "alternative"].map(|arm| optional_as(w, node.field(arm), expected));
            w.fallback(first, second)
        }
        "switch_expression" => switch(w, node, expected),
        "is_expression" | "is_pattern_expression" => {
            let subject = optional(w, operands(node).next());
            node.field("pattern").into_iter().for_each(|written| pattern(w, written, subject));
            node.field("right").into_iter().for_each(|written| _ = receiver(w, written));
            w.literal("Boolean", &[])
        }
        "with_expression" => {
            let value = optional(w, operands(node).next());
            for change in node.children().filter(|child| child.is("with_initializer")) {
                let property = change.first().map_or(ExprId::UNKNOWN, |name| w.read_member(value, name, Space::VALUE));
                optional_as(w, operands(change).nth(1), property);
            }
            value
        }
        "tuple_expression" => {
            let items = node.children().map(|item| (item.field("name"), optional(w, operands(item).last()))).collect();
            tuple(w, items)
        }
        "anonymous_object_creation_expression" => anonymous_object(w, node),
        "array_creation_expression" | "stackalloc_expression" => {
            let array = value_of(w, node.field("type"));
            optional_as(w, node.child("initializer_expression"), array);
            array
        }
        "implicit_array_creation_expression" | "implicit_stackalloc_expression" => {
            let items: Vec<ExprId> = node.children().flat_map(operands).map(|item| expression(w, item)).collect();
            holding(w, "Array", &[items.first().copied().unwrap_or(ExprId::UNKNOWN)])
        }
        "initializer_expression" | "collection_expression" => {
            initialize(w, node, expected);
            expected
        }
        "query_expression" => query(w, node),
        "declaration_expression" => {
            declare(w, node, expected);
            expected
        }
        "default_expression" => node.field("type").map_or(ExprId::UNKNOWN, |written| value_of(w, Some(written))),
        "typeof_expression" | "sizeof_expression" => {
            value_of(w, node.field("type"));
            w.literal(if node.is("typeof_expression") { "Type" } else { "Int32" }, &[])
        }
        "range_expression" => {
            within(w, node);
            w.literal("Range", &[])
        }
        "null_literal" => ExprId::NOTHING,
        "throw_expression" => {
            within(w, node);
            ExprId::NOTHING
        }
        "string_literal" | "verbatim_string_literal" | "raw_string_literal" => {
            w.mention(node.text());
            w.literal("String", &[])
        }
        "interpolated_string_expression" => {
            node.children().filter(|part| part.is("interpolation")).for_each(|part| within(w, part));
            w.literal("String", &[])
        }
        "boolean_literal" => w.literal("Boolean", &[]),
        "character_literal" => w.literal("Char", &[]),
        "integer_literal" | "real_literal" => w.literal(number_type(node), &[]),
        _ => {
            within(w, node);
            ExprId::UNKNOWN
        }
    }
}

fn number_type(literal: Node) -> &'static str {
    match (literal.is("real_literal"), literal.text().to_ascii_lowercase().as_bytes()) {
        (true, [.., b'f']) => "Single",
        (true, [.., b'm']) => "Decimal",
        (true, _) => "Double",
        (false, [.., b'u', b'l'] | [.., b'l', b'u']) => "UInt64",
        (false, [.., b'l']) => "Int64",
        (false, [.., b'u']) => "UInt32",
        (false, _) => "Int32",
    }
}

/// What a `?.` was applied to, while the rest of its chain is read.
const CONDITIONAL: Name = Name::fixed("<conditional>");

fn conditional_access(w: &mut Walker, node: Node) -> ExprId {
    let object = optional(w, node.field("condition"));
    let object = w.operator(operator::NOT_NULL, &[object]);
    w.bind(CONDITIONAL, object, Space::VALUE, crate::facts::Bind::DECLARED);
    optional(w, operands(node).nth(1))
}

/// What stands before a dot: a value, a type or a namespace.
pub fn receiver(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "predefined_type" => predefined(w, node.text()),
        "generic_name" | "alias_qualified_name" => ty(w, node),
        "member_access_expression" | "qualified_name"
            if node.field("name").is_some_and(|name| name.is("generic_name")) =>
        {
            ty(w, node)
        }
        "identifier" | "member_access_expression" | "qualified_name" => read(w, node, Space::VALUE | Space::TYPE),
        kind if kind.ends_with("_type") => ty(w, node),
        _ => expression(w, node),
    }
}

/// The object of a member access, or none for a bare name.
fn object_of(w: &mut Walker, node: Node) -> Option<ExprId> {
    match node.kind() {
        "member_access_expression" | "qualified_name" => {
            Some(operands(node).next().map_or(ExprId::UNKNOWN, |object| receiver(w, object)))
        }
        "member_binding_expression" | "element_binding_expression" => Some(w.lookup(CONDITIONAL, Space::VALUE)),
        _ => None,
    }
}

fn read(w: &mut Walker, node: Node, space: Space) -> ExprId {
    let at = last_name(node);
    if at.text() == "_" && !w.is_local(Name::of("_")) {
        return ExprId::UNKNOWN;
    }
    let named = match object_of(w, node) {
        Some(object) => w.member(object, name_of(at.text()), space),
        None => w.lookup(name_of(at.text()), space),
    };
    let types = type_arguments(w, node.field("name").unwrap_or(node));
    w.reference(named, at);
    w.apply(named, &types)
}

fn invocation(w: &mut Walker, node: Node) -> ExprId {
    let (Some(function), list) = (node.field("function"), node.field("arguments")) else { return ExprId::UNKNOWN };
    if function.text() == "nameof" {
        let named = list.and_then(Node::first).and_then(Node::last);
        named.into_iter().for_each(|named| _ = read(w, named, VALUES | Space::TYPE));
        return w.literal("String", &[]);
    }
    let at = last_name(function);
    if !at.is("identifier") {
        let callee = expression(w, function);
        return arguments_call(w, list, |w, args| w.result_of(callee, args));
    }
    let name = name_of(at.text());
    let callee = match object_of(w, function) {
        // A property that holds a delegate is called only if no method is: `Count()` is not `Count`.
        Some(object) => {
            let method = w.member(object, name, Space::FUNCTION);
            let (method, property) = (w.extended(method, name), w.member(object, name, Space::VALUE));
            w.fallback(method, property)
        }
        None => w.lookup(name, VALUES),
    };
    let types = type_arguments(w, function.field("name").unwrap_or(function));
    let callee = w.apply(callee, &types);
    arguments_call(w, list, |w, args| w.call(callee, args, at))
}

/// Reads arguments and has `make` build their call. Those that take their type from the parameter
/// are read afterwards.
pub fn arguments_call(
    w: &mut Walker,
    list: Option<Node>,
    make: impl FnOnce(&mut Walker, &[ExprId]) -> ExprId,
) -> ExprId {
    let (mut args, mut waiting) = (Vec::new(), Vec::new());
    for argument in list.into_iter().flat_map(Node::children) {
        let written = operands(argument).last();
        let value = match written {
            Some(variable) if variable.is("declaration_expression") && !variable.text().starts_with("var") => {
                let value = value_of(w, variable.field("type"));
                super::statements::bind_local(w, variable.field("name"), Some(value), value);
                value
            }
            Some(later) if is_target_typed(later) || later.is("declaration_expression") => {
                waiting.push((args.len() as u32, later));
                if later.is("collection_expression") {
                    holding(w, "Array", &[ExprId::UNKNOWN])
                } else {
                    ExprId::UNKNOWN
                }
            }
            _ => optional(w, written),
        };
        let label = argument.field("name").map(|label| name_of(label.text()));
        args.push(label.map_or(value, |name| w.add(Expr::Named { name, value })));
    }
    let call = make(w, &args);
    for (index, later) in waiting {
        let expected = w.expected_by(call, index);
        expression_as(w, later, expected);
    }
    call
}

fn creation(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let written = node.field("type");
    let class = match written {
        Some(name) if !name.kind().ends_with("_type") => named_type(w, name, ""),
        Some(other) => ty(w, other),
        None => {
            let value = w.operator(operator::NOT_NULL, &[expected]);
            w.type_of(value)
        }
    };
    arguments_call(w, node.child("argument_list"), |w, args| w.construct(class, args, written.map_or(node, last_name)));
    // Type arguments are never inferred from a constructor's.
    let made = w.instance(class);
    node.child("initializer_expression").into_iter().for_each(|list| initialize(w, list, made));
    made
}

/// The braces or brackets that fill an object or a collection.
fn initialize(w: &mut Walker, list: Node, object: ExprId) {
    let mut item = None;
    for entry in operands(list) {
        let entry = entry.child("expression_element").and_then(|wrapped| operands(wrapped).next()).unwrap_or(entry);
        match entry.field("left").filter(|_| entry.is("assignment_expression")) {
            Some(name) if name.is("identifier") => {
                let property = w.read_member(object, name, Space::VALUE);
                optional_as(w, entry.field("right"), property);
            }
            Some(key) if key.is("element_binding_expression") => {
                let value = arguments_call(w, Some(key), |w, args| w.invoke(object, INDEXER, args));
                optional_as(w, entry.field("right"), value);
            }
            // `{ key, value }` in a dictionary.
            _ if entry.is("initializer_expression") => {
                let pair = *item.get_or_insert_with(|| element(w, object));
                for (index, part) in operands(entry).enumerate() {
                    let expected = w.member(pair, super::item_name(index), Space::VALUE);
                    expression_as(w, part, expected);
                }
            }
            _ if entry.is("collection_element") => statement(w, entry),
            _ => {
                let expected = *item.get_or_insert_with(|| element(w, object));
                expression_as(w, entry, expected);
            }
        }
    }
}

fn anonymous_object(w: &mut Walker, node: Node) -> ExprId {
    let (mut properties, mut name) = (Vec::new(), None);
    for part in operands(node) {
        if part.next().is_some_and(|next| next.is("=")) {
            name = Some(part);
        } else {
            properties.push((name.take().or(Some(last_name(part))), expression(w, part)));
        }
    }
    tuple(w, properties)
}

fn index(w: &mut Walker, node: Node) -> ExprId {
    let object = object_of(w, node).unwrap_or_else(|| optional(w, node.field("expression")));
    let list = node.field("subscript").unwrap_or(node);
    let indexer = w.member(object, Name::of(INDEXER), Space::FUNCTION);
    w.reference(indexer, list);
    let item = arguments_call(w, Some(list), |w, args| w.result_of(indexer, args));
    if list.first().is_some_and(|only| only.has("range_expression")) { object } else { item }
}

fn assignment(w: &mut Walker, node: Node) -> ExprId {
    match node.field("left") {
        Some(targets) if targets.is("declaration_expression") || targets.is("tuple_expression") => {
            let value = optional(w, node.field("right"));
            assign(w, targets, value);
            value
        }
        left => {
            let target = optional(w, left);
            let value = optional_as(w, node.field("right"), target);
            if let Some(symbol) = node.field("operator").filter(|symbol| !symbol.is("=")) {
                user_defined(w, symbol, &[target, value]);
            }
            w.fallback(target, value)
        }
    }
}

fn binary(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let left = optional(w, node.field("left"));
    let symbol = node.field("operator").map_or("", Node::kind);
    if symbol == "??" {
        let left = w.operator(operator::NOT_NULL, &[left]);
        let expected = w.fallback(left, expected);
        let right = optional_as(w, node.field("right"), expected);
        return w.fallback(left, right);
    }
    let right = optional(w, node.field("right"));
    let result = node.field("operator").map_or(ExprId::UNKNOWN, |symbol| user_defined(w, symbol, &[left, right]));
    match symbol {
        "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => w.literal("Boolean", &[]),
        _ => {
            let built_in = w.operator(operator::ARITHMETIC, &[left, right]);
            w.fallback(result, built_in)
        }
    }
}

/// The call of an operator that the type of one of its operands declares.
fn user_defined(w: &mut Walker, at: Node, operands: &[ExprId]) -> ExprId {
    let symbol = match at.kind() {
        "&&" | "||" | "??=" | "^" => return ExprId::UNKNOWN,
        comparison @ ("==" | "!=" | "<=" | ">=") => comparison,
        other => other.trim_end_matches('='),
    };
    let name = w.builtin(&["operator", symbol].concat());
    let callee = w.operator(operator::USER_DEFINED, &[&[name], operands].concat());
    w.call(callee, operands, at)
}

fn switch(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let subject = optional(w, operands(node).next());
    let outer = w.enter_block();
    let arms = node.children().filter(|child| child.is("switch_expression_arm"));
    let values: Vec<ExprId> = arms.map(|arm| case(w, arm, subject, expected)).collect();
    w.leave(outer);
    let first = values.into_iter().find(|&value| value != ExprId::NOTHING);
    w.fallback(expected, first.unwrap_or(ExprId::NOTHING))
}

/// What iterating over a value gives.
pub fn element(w: &mut Walker, collection: ExprId) -> ExprId {
    let enumerator = w.invoke(collection, "GetEnumerator", &[]);
    w.member(enumerator, Name::of("Current"), Space::VALUE)
}

pub fn awaited(w: &mut Walker, task: ExprId) -> ExprId {
    let awaiter = w.invoke(task, "GetAwaiter", &[]);
    w.invoke(awaiter, "GetResult", &[])
}
