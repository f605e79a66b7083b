//! Swift's expressions.

use super::functions::{closure, closure_parameters};
use super::statements::{construct, within};
use super::types::{is_type, last_name, named_type, ty, value_in};
use super::{SUBSCRIPT, item_name, name_of, operands, operator};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};
use crate::lang::records::{item, record};

const THINGS: Space = Space::VALUE.union(Space::TYPE);

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    expression_as(w, node, ExprId::UNKNOWN)
}

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    optional_as(w, node, ExprId::UNKNOWN)
}

fn optional_as(w: &mut Walker, node: Option<Node>, expected: ExprId) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression_as(w, node, expected))
}

/// An expression where a value like `expected` is wanted, whose type a leading dot stands for.
pub fn expression_as(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    match node.kind() {
        "navigation_expression"
            if node.text().starts_with('\\') && !node.parent().is_some_and(|outer| outer.is(node.kind())) =>
        {
            key_path(w, node)
        }
        "simple_identifier" | "navigation_expression" => read(w, node, expected),
        "key_path_expression" => match node.child("type_identifier") {
            Some(root) => {
                let class = w.read(root, Space::TYPE);
                w.instance(class)
            }
            None => w.lookup(Name::of("$0"), Space::VALUE),
        },
        "self_expression" => this(w),
        "super_expression" => w.superclass(),
        "call_expression" => call(w, node, expected),
        "constructor_expression" => {
            let Some(written) = node.first() else { return ExprId::UNKNOWN };
            let class = if written.is("user_type") { named_type(w, written, false) } else { ty(w, written) };
            arguments_call(w, node.last(), |w, args| w.construct(class, args, last_name(written)))
        }
        "macro_invocation" => arguments_call(w, node.last(), |_, _| ExprId::UNKNOWN),
        "lambda_literal" => {
            let closure = closure(w, node);
            w.expect(closure, expected);
            closure
        }
        "try_expression"
        | "await_expression"
        | "consume_expression"
        | "unsafe_expression"
        | "directly_assignable_expression" => optional_as(w, operands(node).last(), expected),
        "prefix_expression" | "postfix_expression" => optional_as(w, node.field("target"), expected),
        "as_expression" => {
            let value = value_in(w, node);
            optional_as(w, node.field("expr"), value);
            value
        }
        "assignment" => {
            let target = optional(w, node.field("target"));
            optional_as(w, node.field("result"), target);
            ExprId::NOTHING
        }
        "ternary_expression" => {
            optional(w, node.field("condition"));
            let [first, second] = ["if_true", "if_false"].map(|arm| optional_as(w, node.field(arm), expected));
            w.fallback(first, second)
        }
        "nil_coalescing_expression" => {
            let first = optional(w, node.field("value"));
            let second = optional_as(w, node.field("if_nil"), first);
            w.fallback(first, second)
        }
        "additive_expression"
        | "multiplicative_expression"
        | "bitwise_operation"
        | "equality_expression"
        | "comparison_expression" => binary(w, node),
        "tuple_expression" => tuple(w, node, expected),
        "array_literal" => {
            let iterator = w.invoke(expected, "makeIterator", &[]);
            let element = w.invoke(iterator, "next", &[]);
            // The elements of an option set are of its own type.
            let element = w.fallback(element, expected);
            let items: Vec<ExprId> = operands(node).map(|item| expression_as(w, item, element)).collect();
            w.literal("Array", &[items.first().copied().unwrap_or(ExprId::UNKNOWN)])
        }
        "dictionary_literal" => {
            let entries: Vec<ExprId> = operands(node).map(|part| expression(w, part)).collect();
            w.literal("Dictionary", entries.get(..2).unwrap_or_default())
        }
        "line_string_literal" | "multi_line_string_literal" | "raw_string_literal" => {
            w.mention(node.text());
            within(w, node);
            w.literal("String", &[])
        }
        "interpolated_expression" => optional(w, node.field("value")),
        "integer_literal" | "hex_literal" => w.literal("Int", &[]),
        "real_literal" => w.literal("Double", &[]),
        "boolean_literal" => w.literal("Bool", &[]),
        "nil" => ExprId::NOTHING,
        "control_transfer_statement" => {
            construct(w, node);
            ExprId::NOTHING
        }
        _ if is_type(node) => ty(w, node),
        _ => {
            construct(w, node);
            ExprId::UNKNOWN
        }
    }
}

fn this(w: &mut Walker) -> ExprId {
    if w.is_local(Name::of("self")) { w.lookup(Name::of("self"), Space::VALUE) } else { w.this() }
}

/// A name or a member, before it is known what it is wanted as.
struct Place<'t> {
    /// None for a bare name.
    object: Option<ExprId>,
    name: Node<'t>,
}

impl<'t> Place<'t> {
    fn of(w: &mut Walker, node: Node<'t>, expected: ExprId) -> Option<Self> {
        if node.is("simple_identifier") {
            let before = node.source().get(..node.range().start)?;
            let is_implicit = before.ends_with('.') && !before.ends_with("..");
            return Some(Self { object: is_implicit.then(|| w.type_of(expected)), name: node });
        }
        let name = node.field("suffix")?.last()?;
        Some(Self { object: Some(receiver(w, node.first()?, expected)), name })
    }

    fn in_space(&self, w: &mut Walker, space: Space) -> ExprId {
        match self.object {
            Some(object) => w.member(object, name_of(self.name), space),
            None => w.lookup(name_of(self.name), space),
        }
    }

    /// A property and a method may share a name, so `first` says which the context prefers.
    fn find(&self, w: &mut Walker, first: Space, second: Space) -> ExprId {
        if self.object.is_none() && w.is_local(name_of(self.name)) {
            return self.in_space(w, first | second);
        }
        let (preferred, other) = (self.in_space(w, first), self.in_space(w, second));
        let found = w.fallback(preferred, other);
        let member = match (self.object, w.this_scope()) {
            (Some(_), _) => preferred,
            (None, Some(_)) if self.name.text().starts_with(char::is_lowercase) => {
                Self { object: Some(w.this()), name: self.name }.in_space(w, first)
            }
            _ => return found,
        };
        let added = w.operator(operator::LIBRARY_EXTENSION, &[member]);
        w.fallback(found, added)
    }
}

/// The grammar puts `a + b.c()` together as `(a + b.c)()`, so a suffix belongs to the last operand.
fn last_operand<'t>(w: &mut Walker, node: Node<'t>) -> Node<'t> {
    let last = match node.kind() {
        "prefix_expression" => node.field("target"),
        "try_expression" | "await_expression" => node.last(),
        "nil_coalescing_expression" | "ternary_expression" | "range_expression" => node.last(),
        _ => node.field("rhs"),
    };
    let Some(last) = last else { return node };
    node.children().filter(|&part| part != last).for_each(|part| _ = expression(w, part));
    last_operand(w, last)
}

fn receiver(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let expected = if node.is("lambda_literal") { ExprId::UNKNOWN } else { expected };
    let node = last_operand(w, node);
    let value = expression_as(w, node, expected);
    // `[Cart]()` and `[Cart].self` parse as literals.
    match node.first().filter(|first| node.is("array_literal") && first.is("simple_identifier")) {
        Some(name) if name.text().starts_with(char::is_uppercase) => {
            let (array, element) = (w.builtin("Array"), w.name(name, Space::TYPE));
            w.apply(array, &[element])
        }
        _ => value,
    }
}

fn read(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let Some(place) = Place::of(w, node, expected) else { return ExprId::UNKNOWN };
    match (place.object, place.name.text()) {
        (None, "Self") => w.this_type(),
        (None, "_") => ExprId::UNKNOWN,
        (Some(object), "self") => object,
        (Some(object), "init") => {
            w.reference(object, place.name);
            object
        }
        (Some(object), digits) if let Ok(index) = digits.parse() => item(w, object, index, item_name),
        _ => {
            let found = place.find(w, THINGS, Space::FUNCTION);
            w.reference(found, place.name)
        }
    }
}

/// `\.name` is as good as `{ $0.name }`.
fn key_path(w: &mut Walker, node: Node) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    closure_parameters(w, vec![(Name::of("$0"), None)]);
    let value = read(w, node, ExprId::UNKNOWN);
    w.returned(value);
    w.leave(outer);
    w.add(Expr::Function(signature))
}

fn call(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    let (Some(function), Some(suffix)) = (node.first(), node.last()) else { return ExprId::UNKNOWN };
    // `f(a) { }` is one call, though the grammar sometimes makes it two.
    let is_split =
        function.is("call_expression") && !suffix.has("value_arguments") && function.last().is_some_and(is_plain_call);
    let (function, suffixes) = match (function.first(), function.last()) {
        (Some(inner), Some(first)) if is_split => (inner, vec![first, suffix]),
        _ => (function, vec![suffix]),
    };
    if suffix.text().starts_with('[') {
        let object = receiver(w, function, expected);
        let subscript = w.member(object, Name::of(SUBSCRIPT), Space::FUNCTION);
        w.reference(subscript, suffix);
        return arguments_call(w, suffixes, |w, args| w.result_of(subscript, args));
    }
    let function = last_operand(w, function);
    if !function.is("simple_identifier") && !function.is("navigation_expression") {
        let callee = receiver(w, function, expected);
        return arguments_call(w, suffixes, |w, args| w.result_of(callee, args));
    }
    let Some(place) = Place::of(w, function, expected) else { return ExprId::UNKNOWN };
    let at = place.name;
    let callee = match (place.object, at.text()) {
        (None, "defer") => return arguments_call(w, suffixes, |_, _| ExprId::UNKNOWN),
        (None, "Self") => w.this_type(),
        (None, "type") if suffix.text().starts_with("(of:") => {
            return arguments_call(w, suffixes, |w, args| {
                args.first().map_or(ExprId::UNKNOWN, |&value| w.type_of(value))
            });
        }
        (Some(object), "init") if matches!(w.get(object), Expr::This(_) | Expr::Super(_)) => {
            w.member(object, Name::CONSTRUCTOR, Space::FUNCTION)
        }
        (Some(class), "init") => {
            let made = w.instance(class);
            w.type_of(made)
        }
        _ => place.find(w, Space::FUNCTION, THINGS),
    };
    let is_type = at.text().starts_with(char::is_uppercase);
    arguments_call(
        w,
        suffixes,
        |w, args| if is_type { w.construct(callee, args, at) } else { w.call(callee, args, at) },
    )
}

fn is_plain_call(suffix: Node) -> bool {
    suffix.text().starts_with('(') && !suffix.has("lambda_literal")
}

/// Reads arguments and has `make` build their call. Those that take their type from the parameter
/// are read afterwards.
fn arguments_call<'t>(
    w: &mut Walker,
    suffixes: impl IntoIterator<Item = Node<'t>>,
    make: impl FnOnce(&mut Walker, &[ExprId]) -> ExprId,
) -> ExprId {
    let (mut args, mut waiting, mut trailing) = (Vec::new(), Vec::new(), None);
    let mut label = None;
    for part in suffixes.into_iter().flat_map(Node::children) {
        match part.kind() {
            "value_arguments" => part.children().for_each(|written| argument(w, written, &mut args, &mut waiting)),
            "simple_identifier" => label = Some(name_of(part)),
            _ => {
                let value = expression(w, part);
                match label.take() {
                    Some(name) => args.push(w.add(Expr::Named { name, value })),
                    None => trailing = Some(w.add(Expr::Named { name: Name::TRAILING, value })),
                }
            }
        }
    }
    // It goes to a parameter that the labelled ones have left.
    args.extend(trailing);
    let call = make(w, &args);
    for (index, later) in waiting {
        let expected = w.expected_by(call, index);
        expression_as(w, later, expected);
    }
    call
}

fn argument<'t>(w: &mut Walker, node: Node<'t>, args: &mut Vec<ExprId>, waiting: &mut Vec<(u32, Node<'t>)>) {
    // `move(to:)` names a function by its labels.
    for label in node.fields("reference_specifier").filter(|label| label.is_named()) {
        args.push(if label.text() == "_" {
            ExprId::UNKNOWN
        } else {
            w.add(Expr::Named { name: name_of(label), value: ExprId::UNKNOWN })
        });
    }
    let Some(written) = node.field("value") else { return };
    let value = if written.text().trim_start_matches(['[', ' ', '\n', '\r', '\t']).starts_with('.') {
        waiting.push((args.len() as u32, written));
        // For choosing an overload, it stands in as its first name; see `Rules::conversion`.
        let name = written.descendants().find(|part| part.is("simple_identifier")).map_or("", Node::text);
        if written.is("array_literal") { w.literal("Array", &[]) } else { w.builtin(name) }
    } else {
        expression(w, written)
    };
    args.push(node.field("name").map_or(value, |label| w.add(Expr::Named { name: name_of(label), value })));
}

fn binary(w: &mut Walker, node: Node) -> ExprId {
    let left = optional(w, node.field("lhs"));
    // `Box<Item>.make()` parses as two comparisons.
    if let Some(rest) = node.field("rhs").filter(|rest| node.has("<") && rest.has(">") && rest.text().contains(">.")) {
        let (argument, class) = (optional(w, rest.field("lhs")), left);
        let class = w.apply(class, &[argument]);
        let expected = w.instance(class);
        return optional_as(w, rest.field("rhs"), expected);
    }
    let right = optional_as(w, node.field("rhs"), left);
    // Comparing with `nil` is the optional's own operator.
    let symbol = node.field("op").filter(|_| node.field("rhs").is_none_or(|right| right.text() != "nil"));
    let result = symbol.map_or(ExprId::UNKNOWN, |at| {
        let class = w.type_of(left);
        let member = w.member(class, name_of(at), Space::FUNCTION);
        let callee = w.operator(operator::USER_DEFINED, &[member, left, right]);
        w.call(callee, &[left, right], at)
    });
    if node.is("equality_expression") || node.is("comparison_expression") {
        w.literal("Bool", &[])
    } else {
        let built_in = w.add(Expr::Inferred(left));
        w.fallback(result, built_in)
    }
}

fn tuple(w: &mut Walker, node: Node, expected: ExprId) -> ExprId {
    if operands(node).nth(1).is_none() {
        return optional_as(w, operands(node).next(), expected);
    }
    let (mut items, mut label) = (Vec::new(), None);
    for part in operands(node) {
        match part.field_name() {
            "name" => label = Some(name_of(part)),
            _ => items.push((label.take(), expression(w, part))),
        }
    }
    record(w, &items, item_name)
}
