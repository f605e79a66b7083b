//! Python's expressions.

use smallvec::SmallVec;

use super::annotations::{annotation, is_special_form, type_variable};
use super::assignments::{assign, declare, fill};
use super::narrowing::assume;
use super::statements::statement;
use super::{definitions, last_name, last_word, operator, string_text};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};

/// The type of a literal's items is read off the first so many.
const SAMPLED_ITEMS: usize = 8;

type Exprs = SmallVec<[ExprId; 8]>;

pub fn optional(w: &mut Walker, node: Option<Node>) -> ExprId {
    node.map_or(ExprId::UNKNOWN, |node| expression(w, node))
}

pub fn children(w: &mut Walker, node: Node) -> Exprs {
    node.children().map(|child| expression(w, child)).collect()
}

pub fn expression(w: &mut Walker, node: Node) -> ExprId {
    match node.kind() {
        "identifier" => w.read(node, Space::ANY),
        "attribute" => {
            let member = place(w, node);
            node.last().map_or(member, |name| w.reference(member, name))
        }
        "call" => call(w, node),
        "string" | "concatenated_string" => string(w, node),
        "integer" => w.literal("int", &[]),
        "float" | "true" | "false" => ExprId::EXTERNAL,
        "none" | "ellipsis" => ExprId::NOTHING,
        "keyword_argument" => {
            let value = optional(w, node.field("value"));
            w.add(Expr::Named { name: Name::of(node.first().map_or("", Node::text)), value })
        }
        // The grammar reads `[*f(x)]` as a call of `*f`.
        "list_splat" if node.parent().is_some_and(|parent| matches!(parent.kind(), "attribute" | "subscript")) => {
            optional(w, node.first())
        }
        "list_splat" | "dictionary_splat" | "parenthesized_list_splat" => {
            let value = optional(w, node.first());
            w.add(Expr::Spread(value))
        }
        "subscript" => subscript(w, node),
        "list" | "set" => {
            let items = children(w, node);
            let item = sample(w, &items);
            w.literal(node.kind(), &[item])
        }
        "tuple" | "expression_list" => {
            let items = children(w, node);
            if items.len() <= SAMPLED_ITEMS && !items.iter().any(|&item| matches!(w.get(item), Expr::Spread(_))) {
                return w.tuple(&items);
            }
            let item = sample(w, &items);
            w.literal("tuple", &[item])
        }
        "dictionary" => dictionary(w, node),
        "list_comprehension" => comprehension(w, node, "list"),
        "set_comprehension" => comprehension(w, node, "set"),
        "dictionary_comprehension" => comprehension(w, node, "dict"),
        "generator_expression" => comprehension(w, node, "Generator"),
        "parenthesized_expression" | "type" => optional(w, node.first()),
        "unary_operator" => {
            let operand = optional(w, node.first());
            let result = w.invoke(operand, if node.has("~") { "__invert__" } else { "__neg__" }, &[]);
            if node.first().is_some_and(is_path) { w.fallback(result, operand) } else { operand }
        }
        "binary_operator" => binary(w, node),
        "boolean_operator" => boolean(w, node),
        "conditional_expression" => conditional(w, node),
        "comparison_operator" | "not_operator" => {
            children(w, node);
            ExprId::EXTERNAL
        }
        "await" => {
            let awaited = optional(w, node.first());
            w.invoke(awaited, "_result", &[])
        }
        "yield" => yielded(w, node),
        "lambda" => definitions::lambda(w, node),
        "named_expression" => {
            let value = optional(w, node.field("value"));
            node.field("name").into_iter().for_each(|name| assign(w, name, value));
            value
        }
        _ => {
            node.children().for_each(|child| statement(w, child));
            ExprId::UNKNOWN
        }
    }
}

/// A name or an attribute, with no edge for its last part.
pub fn place(w: &mut Walker, node: Node) -> ExprId {
    match (node.kind(), node.last()) {
        ("identifier", _) => w.name(node, Space::ANY),
        ("attribute", Some(name)) => {
            let object = optional(w, node.first());
            match w.narrowed(node.text()) {
                Some(narrowed) => narrowed,
                None if name.text() == "__class__" => class_of(w, object),
                None => w.member(object, Name::of(name.text()), Space::ANY),
            }
        }
        _ => expression(w, node),
    }
}

/// The class of a value, as a variable declared `type[...]` would hold it: it may be a subclass.
pub fn class_of(w: &mut Walker, value: ExprId) -> ExprId {
    let class = w.type_of(value);
    let declared = w.type_of(class);
    w.add(Expr::Instance(declared))
}

/// What iterating over a value gives.
pub fn element(w: &mut Walker, iterable: ExprId) -> ExprId {
    let iterator = w.invoke(iterable, "__iter__", &[]);
    w.invoke(iterator, "__next__", &[])
}

fn sample(w: &mut Walker, items: &[ExprId]) -> ExprId {
    let item = |w: &mut Walker, item| if let Expr::Spread(inner) = w.get(item) { element(w, inner) } else { item };
    let items: Exprs = items.iter().take(SAMPLED_ITEMS).map(|&one| item(w, one)).collect();
    w.union(&items)
}

fn string(w: &mut Walker, node: Node) -> ExprId {
    for part in node.children() {
        match part.kind() {
            "string_content" => w.mention(part.text()),
            "string" => _ = string(w, part),
            "interpolation" => {
                let nested = part.field("format_specifier").into_iter().flat_map(Node::children);
                std::iter::once(part).chain(nested).for_each(|one| _ = optional(w, one.field("expression")));
            }
            _ => {}
        }
    }
    w.literal("str", &[])
}

fn call(w: &mut Walker, node: Node) -> ExprId {
    let (Some(function), Some(arguments)) = (node.first(), node.field("arguments")) else { return ExprId::UNKNOWN };
    let function = function.first().filter(|_| function.is("list_splat")).unwrap_or(function);
    match (function.text(), last_word(function), arguments.first()) {
        ("super", _, Some(class)) => {
            let (class, own) = (place(w, class), w.superclass());
            return w.operator(operator::SUPER, &[class, own]);
        }
        ("super", ..) => return w.superclass(),
        ("type", _, Some(only)) if arguments.children().count() == 1 => {
            let value = expression(w, only);
            return class_of(w, value);
        }
        (class @ ("list" | "set" | "dict"), _, None) if w.visible(Name::of(class)).is_none() => {
            return w.literal(class, &[ExprId::NOTHING; 2][..1 + usize::from(class == "dict")]);
        }
        ("importlib.import_module" | "import_module", _, Some(path))
            if let Some(module) = string_text(path).filter(|path| !path.starts_with('.')) =>
        {
            w.mention(module);
            return w.module(module);
        }
        (_, "TypeVar", _) => return type_variable(w, arguments),
        ("cast" | "typing.cast" | "t.cast", _, Some(ty)) => {
            let ty = annotation(w, ty);
            arguments.children().skip(1).for_each(|value| _ = expression(w, value));
            return w.instance(ty);
        }
        _ => {}
    }
    let callee = place(w, function);
    let args =
        if arguments.is("argument_list") { children(w, arguments) } else { [expression(w, arguments)][..].into() };
    let result = w.call(callee, &args, last_name(function).filter(|_| !function.is("call")).unwrap_or(arguments));
    match (last_word(function), w.get(callee), function.first().zip(arguments.first())) {
        ("append" | "add", Expr::Member { .. }, Some((container, _))) if args.len() == 1 => fill(w, container, &args),
        ("get", Expr::Member { object, .. }, Some((_, key))) => return keyed(w, object, key, result),
        _ => {}
    }
    result
}

/// What a key takes out of an object: a field if that is a `TypedDict`, and `otherwise` if not.
fn keyed(w: &mut Walker, object: ExprId, key: Node, otherwise: ExprId) -> ExprId {
    let Some(name) = string_text(key) else { return otherwise };
    let field = w.member(object, Name::of(name), Space::ANY);
    w.operator(operator::IF_RECORD, &[object, field, otherwise])
}

fn subscript(w: &mut Walker, node: Node) -> ExprId {
    let head = node.first().map_or("", last_word);
    if is_special_form(head)
        && node.first().is_some_and(|head| head.is("identifier") || last_word(head) != "type")
        && !w.is_local(Name::of(head))
    {
        return annotation(w, node);
    }
    let object = optional(w, node.first());
    let indices: Exprs = node.fields("subscript").map(|index| expression(w, index)).collect();
    let Some(index) = node.field("subscript").filter(|index| !index.is("slice")) else {
        return w.add(Expr::Inferred(object));
    };
    let otherwise = w.invoke(object, "__getitem__", &indices[..1]);
    match index.text().parse() {
        Ok(index) => w.add(Expr::Item { tuple: object, index, otherwise }),
        Err(_) => {
            let (applied, otherwise) = (w.apply(object, &indices), keyed(w, object, index, otherwise));
            w.operator(operator::IF_TYPE, &[object, applied, otherwise])
        }
    }
}

fn dictionary(w: &mut Walker, node: Node) -> ExprId {
    let (mut keys, mut values) = (Exprs::new(), Exprs::new());
    for entry in node.children() {
        let key = expression(w, entry.field("key").unwrap_or(entry));
        if let Some(value) = entry.field("value") {
            keys.push(key);
            values.push(expression(w, value));
        }
    }
    let held = [sample(w, &keys), sample(w, &values)];
    w.literal("dict", &held)
}

fn comprehension(w: &mut Walker, node: Node, class: &str) -> ExprId {
    let outer = w.enter_branch();
    let _ = w.enter_block();
    for clause in node.children().skip(1) {
        if let Some(target) = clause.field("left") {
            let iterable = optional(w, clause.field("right"));
            let item = element(w, iterable);
            declare(w, target, item);
        } else if let Some(condition) = clause.first() {
            expression(w, condition);
            assume(w, condition, true);
        }
    }
    let held = match node.first() {
        Some(pair) if pair.is("pair") => children(w, pair),
        body => [optional(w, body)][..].into(),
    };
    w.leave(outer);
    w.literal(class, &held)
}

fn binary(w: &mut Walker, node: Node) -> ExprId {
    let (left, right) = (optional(w, node.field("left")), optional(w, node.field("right")));
    let method = match node.field("operator").map_or("", Node::kind) {
        "+" => "__add__",
        "-" => "__sub__",
        "*" => "__mul__",
        "/" => "__truediv__",
        "%" => "__mod__",
        "//" => "__floordiv__",
        "**" => "__pow__",
        "&" => "__and__",
        "|" => "__or__",
        "^" => "__xor__",
        "@" => "__matmul__",
        "<<" => "__lshift__",
        ">>" => "__rshift__",
        _ => return w.add(Expr::Inferred(left)),
    };
    let result = w.invoke(left, method, &[right]);
    if method != "__or__" {
        return result;
    }
    let union = w.union(&[left, right]);
    w.operator(operator::IF_TYPE, &[left, union, result])
}

fn boolean(w: &mut Walker, node: Node) -> ExprId {
    let is_and = node.has("and");
    let left = optional(w, node.field("left"));
    let outer = w.enter_branch();
    node.field("left").into_iter().for_each(|left| assume(w, left, is_and));
    let right = optional(w, node.field("right"));
    w.leave(outer);
    let either = if is_and { right } else { w.union(&[left, right]) };
    w.add(Expr::Inferred(either))
}

fn conditional(w: &mut Walker, node: Node) -> ExprId {
    let mut parts = node.children();
    let (when_true, condition, when_false) = (parts.next(), parts.next(), parts.next());
    optional(w, condition);
    let choice = w.choice();
    let values = [(when_true, true), (when_false, false)].map(|(value, holds)| {
        let outer = w.enter_arm(choice);
        condition.into_iter().for_each(|condition| assume(w, condition, holds));
        let value = optional(w, value);
        w.leave(outer);
        value
    });
    let either = w.union(&values);
    w.add(Expr::Inferred(either))
}

fn yielded(w: &mut Walker, node: Node) -> ExprId {
    let value = node.first().map_or(ExprId::NOTHING, |value| expression(w, value));
    let item = if node.has("from") { element(w, value) } else { value };
    let generator = w.literal("Generator", &[item]);
    w.returned(generator);
    ExprId::UNKNOWN
}

/// A name, or attributes of one.
pub fn is_path(node: Node) -> bool {
    node.is("identifier") || (node.is("attribute") && node.first().is_some_and(is_path))
}

/// The strings in a list or tuple literal, or in a sum of them.
pub fn strings(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.descendants().filter_map(string_text)
}
