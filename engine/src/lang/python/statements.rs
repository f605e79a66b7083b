//! Python's statements and control flow.

use kenning_index_format::NodeFlags;

use super::assignments::{assign, assignment, outer_name, type_alias};
use super::expressions::{element, expression, optional};
use super::imports::{extend_all, import, import_from};
use super::narrowing::{assume, matching};
use super::{definitions, docstring};
use crate::extract::{Node, Walker};
use crate::facts::ExprId;

pub fn module(w: &mut Walker, root: Node) {
    docstring(root).into_iter().for_each(|doc| w.document_file(doc));
    if root.source().starts_with("#!") {
        w.flag_file(NodeFlags::ENTRY);
    }
    block(w, root);
}

pub fn block(w: &mut Walker, node: Node) {
    node.children().for_each(|child| statement(w, child));
}

pub fn statement(w: &mut Walker, node: Node) {
    match node.kind() {
        "expression_statement" | "block" | "finally_clause" | "with_statement" | "with_clause" => block(w, node),
        "assignment" => _ = assignment(w, node),
        "augmented_assignment" => {
            extend_all(w, node.field("left"), node.field("right"));
            node.children().for_each(|side| _ = expression(w, side));
        }
        "function_definition" | "class_definition" | "decorated_definition" => definitions::definition(w, node),
        "return_statement" => {
            let value = node.first().map_or(ExprId::NOTHING, |value| expression(w, value));
            w.returned(value);
            w.exit();
        }
        "raise_statement" => {
            block(w, node);
            w.exit();
        }
        "if_statement" => conditional(w, node),
        "for_statement" | "while_statement" => repetition(w, node),
        "try_statement" => attempt(w, node),
        "with_item" => with_item(w, node),
        "match_statement" => matching(w, node),
        "assert_statement" => {
            block(w, node);
            node.first().into_iter().for_each(|condition| assume(w, condition, true));
        }
        "import_statement" => node.children().for_each(|name| import(w, name)),
        "import_from_statement" => import_from(w, node),
        "global_statement" | "nonlocal_statement" => node.children().for_each(|name| outer_name(w, node, name)),
        "type_alias_statement" => type_alias(w, node),
        "future_import_statement" | "pass_statement" | "break_statement" | "continue_statement" => {}
        "call" if node.first().is_some_and(|function| function.text().starts_with("__all__.")) => {
            extend_all(w, node.first().and_then(Node::first), node.field("arguments"));
        }
        _ => _ = expression(w, node),
    }
}

fn leaves(body: Option<Node>) -> bool {
    let last = body.and_then(Node::last).map_or("", Node::kind);
    matches!(last, "return_statement" | "raise_statement" | "continue_statement" | "break_statement")
}

fn conditional(w: &mut Walker, node: Node) {
    if node
        .field("condition")
        .is_some_and(|condition| condition.text().contains("__name__") && condition.text().contains("__main__"))
    {
        w.flag_file(NodeFlags::ENTRY);
    }
    // An `elif` is an `if` inside the `else` arm of the one before it.
    let mut forks = Vec::new();
    let mut failed_and_left = Vec::new();
    let mut all_left = true;
    for clause in std::iter::once(node).chain(node.fields("alternative")) {
        let Some(condition) = clause.field("condition") else {
            clause.field("body").into_iter().for_each(|body| block(w, body));
            break;
        };
        expression(w, condition);
        let (choice, body) = (w.choice(), clause.field("consequence"));
        let arm = w.enter_arm(choice);
        assume(w, condition, true);
        body.into_iter().for_each(|body| block(w, body));
        let end = w.end_arm(arm);
        all_left &= leaves(body) || reassigns(body, condition);
        failed_and_left.extend(all_left.then_some(condition));
        forks.push((end, w.enter_arm(choice)));
        assume(w, condition, false);
    }
    for (end, otherwise) in forks.into_iter().rev() {
        let other = w.end_arm(otherwise);
        w.rejoin([end, other]);
    }
    failed_and_left.into_iter().for_each(|condition| assume(w, condition, false));
}

/// `if not isinstance(x, T): x = T(x)` leaves a `T` either way.
fn reassigns(body: Option<Node>, condition: Node) -> bool {
    let subject = condition.field("argument").and_then(|test| test.field("arguments")).and_then(Node::first);
    let target = body.and_then(Node::last).and_then(Node::first).and_then(|last| last.field("left"));
    subject.zip(target).is_some_and(|(subject, target)| subject.text() == target.text())
}

fn repetition(w: &mut Walker, node: Node) {
    let source = optional(w, node.field("right").or(node.field("condition")));
    let outer = w.enter_branch();
    if let Some(target) = node.field("left") {
        let item = if node.has("async") {
            let iterator = w.invoke(source, "__aiter__", &[]);
            let next = w.invoke(iterator, "__anext__", &[]);
            w.invoke(next, "_result", &[])
        } else {
            element(w, source)
        };
        assign(w, target, item);
    }
    node.field("condition").into_iter().for_each(|condition| assume(w, condition, true));
    node.field("body").into_iter().for_each(|body| block(w, body));
    w.leave(outer);
    if let Some(otherwise) = node.field("alternative") {
        let outer = w.enter_branch();
        block(w, otherwise);
        w.leave(outer);
    }
}

fn attempt(w: &mut Walker, node: Node) {
    for clause in node.children() {
        let outer = if clause.is("finally_clause") { w.save() } else { w.enter_branch() };
        match clause.kind() {
            "except_clause" | "except_group_clause" => clause.children().for_each(|part| handler(w, part)),
            // A `return` here may have raised first, so it ends the statement and not the branch.
            "block" => clause.children().for_each(|inner| {
                let shield = if inner.is("return_statement") || inner.is("raise_statement") {
                    w.enter_branch()
                } else {
                    w.save()
                };
                statement(w, inner);
                w.leave(shield);
            }),
            _ => block(w, clause),
        }
        w.leave(outer);
    }
}

fn handler(w: &mut Walker, part: Node) {
    let (Some(classes), Some(target)) = (part.first(), part.field("alias")) else { return statement(w, part) };
    let classes: Vec<ExprId> = match classes.kind() {
        "tuple" => classes.children().map(|class| expression(w, class)).collect(),
        _ => vec![expression(w, classes)],
    };
    let class = w.union(&classes);
    let error = w.instance(class);
    assign(w, target, error);
}

fn with_item(w: &mut Walker, node: Node) {
    let Some(value) = node.first() else { return };
    let value = value.child("as_pattern").filter(|_| value.is("parenthesized_expression")).unwrap_or(value);
    let Some(target) = value.field("alias") else { return statement(w, value) };
    let manager = optional(w, value.first());
    let entered = if node.parent().and_then(Node::parent).is_some_and(|with| with.has("async")) {
        let entering = w.invoke(manager, "__aenter__", &[]);
        w.invoke(entering, "_result", &[])
    } else {
        w.invoke(manager, "__enter__", &[])
    };
    assign(w, target, entered);
}
