//! What a condition or a `case` pattern says about types.

use super::assignments::assign;
use super::expressions::{children, expression, is_path, optional, place};
use super::statements::statement;
use super::{last_word, operator};
use crate::extract::{Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};

/// Narrows whatever a condition tests, given that it holds or that it does not.
pub fn assume(w: &mut Walker, condition: Node, holds: bool) {
    match condition.kind() {
        "not_operator" => condition.children().for_each(|inner| assume(w, inner, !holds)),
        "parenthesized_expression" => condition.children().for_each(|inner| assume(w, inner, holds)),
        "boolean_operator" if condition.has("and") == holds => {
            condition.children().for_each(|inner| assume(w, inner, holds))
        }
        "call" if condition.first().is_some_and(|function| matches!(function.text(), "isinstance" | "issubclass")) => {
            let mut arguments = condition.field("arguments").into_iter().flat_map(Node::children);
            let (Some(subject), Some(classes)) = (arguments.next(), arguments.next()) else { return };
            let subject = subject.field("name").filter(|_| subject.is("named_expression")).unwrap_or(subject);
            if !is_path(subject) || !classes.descendants().all(|part| !part.is("call")) {
                return;
            }
            let value = place(w, subject);
            let classes = if classes.is("tuple") { children(w, classes) } else { [expression(w, classes)][..].into() };
            let class = w.union(&classes);
            if condition.text().starts_with("isinstance") {
                let to = w.instance(class);
                let narrowed = w.add(Expr::Narrow { value, to, keep: holds });
                w.narrow(Name::of(subject.text()), narrowed);
            } else if holds {
                let narrowed = w.add(Expr::Inferred(class));
                w.narrow(Name::of(subject.text()), narrowed);
            }
        }
        "call" if holds => assume_guard(w, condition),
        "comparison_operator" if condition.has(if holds { "is" } else { "is not" }) => assume_class(w, condition),
        _ => {}
    }
}

/// `is_square(shape)`, if it turns out to be a type guard.
fn assume_guard(w: &mut Walker, call: Node) {
    let (Some(function), Some(subject)) = (call.first(), call.field("arguments").and_then(Node::first)) else { return };
    let name = Name::of(subject.text());
    if is_path(function) && last_word(function).trim_start_matches('_').starts_with("is") && w.is_local(name) {
        let (callee, value) = (place(w, function), place(w, subject));
        let answer = w.result_of(callee, &[value]);
        let proved = w.member(answer, Name::fixed("_proved"), Space::ANY);
        let narrowed = w.operator(operator::GUARDED, &[proved, value]);
        w.narrow(name, narrowed);
    }
}

/// `type(shape) is Square`.
fn assume_class(w: &mut Walker, comparison: Node) {
    let tested = comparison.first().filter(|call| call.text().starts_with("type("));
    let subject = tested.and_then(|call| call.field("arguments")?.first());
    if let Some((subject, class)) = subject.zip(comparison.last()).filter(|&(a, b)| is_path(a) && is_path(b)) {
        let (value, class) = (place(w, subject), place(w, class));
        let to = w.instance(class);
        let narrowed = w.add(Expr::Narrow { value, to, keep: true });
        w.narrow(Name::of(subject.text()), narrowed);
    }
}

pub fn matching(w: &mut Walker, node: Node) {
    let subject = node.field("subject");
    let value = optional(w, subject);
    let choice = w.choice();
    for case in node.field("body").into_iter().flat_map(Node::children) {
        let outer = w.enter_arm(choice);
        for part in case.children() {
            if !part.is("case_pattern") {
                statement(w, part);
                continue;
            }
            let matched = pattern(w, part, value);
            subject
                .filter(|&subject| is_path(subject))
                .into_iter()
                .for_each(|subject| w.narrow(Name::of(subject.text()), matched));
        }
        w.leave(outer);
    }
}

/// Binds a `case` pattern's names, and returns what `value` is once it has matched.
fn pattern(w: &mut Walker, node: Node, value: ExprId) -> ExprId {
    let mut parts = node.children();
    match (node.kind(), parts.next()) {
        ("case_pattern", Some(inner)) => pattern(w, inner, value),
        ("as_pattern", Some(inner)) => {
            let matched = pattern(w, inner, value);
            parts.for_each(|name| assign(w, name, matched));
            matched
        }
        ("class_pattern", Some(class)) => {
            let class = dotted_value(w, class);
            let to = w.instance(class);
            let matched = w.add(Expr::Narrow { value, to, keep: true });
            for inner in parts {
                let field = inner.child("keyword_pattern").and_then(Node::first);
                let field = field.map_or(ExprId::UNKNOWN, |name| w.read_member(matched, name, Space::ANY));
                pattern(w, inner, field);
            }
            matched
        }
        ("keyword_pattern", _) => parts.next().map_or(value, |inner| pattern(w, inner, value)),
        ("dotted_name" | "splat_pattern", Some(name)) if parts.next().is_none() => {
            assign(w, name, value);
            value
        }
        ("dotted_name", _) => {
            dotted_value(w, node);
            value
        }
        ("union_pattern", _) => {
            let options: Vec<ExprId> = node.children().map(|option| pattern(w, option, value)).collect();
            w.union(&options)
        }
        _ => {
            node.children().for_each(|inner| _ = pattern(w, inner, ExprId::UNKNOWN));
            value
        }
    }
}

fn dotted_value(w: &mut Walker, dotted: Node) -> ExprId {
    let mut names = dotted.children();
    let first = optional(w, names.next());
    names.fold(first, |object, name| w.read_member(object, name, Space::ANY))
}
