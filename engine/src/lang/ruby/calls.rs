//! Ruby's calls and blocks.

use super::expressions::{expression, optional};
use super::{definitions, self_value, symbol_text};
use crate::extract::{ImportRow, Node, Walker};
use crate::facts::{Expr, ExprId, Name, Space};

/// What the methods of `Enumerable` give, for a receiver that is an array.
const GIVES_AN_ITEM: &[&str] =
    &["first", "last", "find", "detect", "pop", "shift", "sample", "min_by", "max_by", "fetch"];
const GIVES_THE_ITEMS: &[&str] = &[
    "select", "reject", "filter", "find_all", "sort", "sort_by", "reverse", "uniq", "compact", "to_a", "take", "drop",
    "each",
];
const GIVES_THE_RESULTS: &[&str] = &["map", "collect", "filter_map"];
const GIVES_ITSELF: &[&str] = &["tap", "dup", "clone", "freeze", "itself"];

pub struct Block {
    pub function: ExprId,
    pub result: ExprId,
}

pub fn call(w: &mut Walker, node: Node) -> ExprId {
    let (written, method) = (node.field("receiver"), node.field("method"));
    if let (None, Some(method)) = (written, method)
        && (require(w, node, method) || definitions::declaration(w, node, method))
    {
        return ExprId::NOTHING;
    }
    let receiver = written.map(|receiver| expression(w, receiver));
    let mut arguments: Vec<Node> = node.field("arguments").into_iter().flat_map(Node::children).collect();
    let passed = arguments.pop_if(|last| last.is("block_argument")).and_then(Node::first);
    let args: Vec<ExprId> = arguments.iter().map(|&argument| expression(w, argument)).collect();
    let name = method.map_or("call", Node::text);
    let subject = receiver.unwrap_or(ExprId::UNKNOWN);
    let item = w.add(Expr::Item { tuple: subject, index: 0, otherwise: ExprId::UNKNOWN });
    let yielded = if matches!(name, "tap" | "then") { subject } else { item };
    let block_result = match (node.field("block"), passed) {
        (Some(written), _) => block(w, written, yielded).result,
        (None, Some(symbol)) if symbol.is("simple_symbol") => send(w, Some(yielded), symbol, &[]),
        (None, other) => optional(w, other),
    };
    let Some(method) = method else { return w.result_of(subject, &args) };
    let result = match (name, arguments.first()) {
        ("super", _) if written.is_none() => parent(w, method, &args),
        ("class", None) => w.type_of(receiver.unwrap_or(self_value(w))),
        ("send" | "public_send" | "__send__" | "try", Some(&sent)) if sent.is("simple_symbol") => {
            send(w, receiver, sent, &args[1..])
        }
        ("raise" | "fail", Some(class))
            if written.is_none() && matches!(class.kind(), "constant" | "scope_resolution") =>
        {
            w.construct(args[0], &args[1..], *class)
        }
        _ => send(w, receiver, method, &args),
    };
    let otherwise = match name {
        _ if GIVES_AN_ITEM.contains(&name) => item,
        _ if GIVES_THE_ITEMS.contains(&name) => w.tuple(&[item]),
        _ if GIVES_THE_RESULTS.contains(&name) => w.tuple(&[block_result]),
        _ if GIVES_ITSELF.contains(&name) => receiver.unwrap_or(self_value(w)),
        "call" => w.result_of(subject, &args),
        _ => return result,
    };
    w.fallback(result, otherwise)
}

/// Calls the method that `at` names, on a receiver or else on `self` or the top level.
pub fn send(w: &mut Walker, receiver: Option<ExprId>, at: Node, args: &[ExprId]) -> ExprId {
    let text = symbol_text(at).unwrap_or(at.text());
    let this = self_value(w);
    if text == "new" && (receiver.is_some() || matches!(w.get(this), Expr::TypeOf(_))) {
        return w.construct(receiver.unwrap_or(this), args, at);
    }
    let callee = method(w, receiver, Name::of(text));
    w.call(callee, args, at)
}

pub fn method(w: &mut Walker, receiver: Option<ExprId>, name: Name) -> ExprId {
    match (receiver, self_value(w)) {
        (Some(receiver), _) => w.member(receiver, name, Space::FUNCTION),
        (None, ExprId::NOTHING) => w.lookup(name, Space::FUNCTION),
        (None, this) => {
            let (own, top_level) = (w.member(this, name, Space::FUNCTION), w.lookup(name, Space::FUNCTION));
            w.fallback(own, top_level)
        }
    }
}

/// `receiver.name = value`.
pub fn set(w: &mut Walker, target: Node, value: ExprId) {
    let receiver = optional(w, target.field("receiver"));
    if let Some(name) = target.field("method") {
        let setter = w.member(receiver, Name::of(&format!("{}=", name.text())), Space::FUNCTION);
        w.call(setter, &[value], name);
    }
}

/// `super`, which calls the method of the same name further up.
pub fn parent(w: &mut Walker, at: Node, args: &[ExprId]) -> ExprId {
    let Some(symbol) = w.symbol() else { return ExprId::UNKNOWN };
    let name = Name::of(&w.shown(symbol).name);
    let parent = w.superclass();
    let callee = w.member(parent, name, Space::FUNCTION);
    let passed_on = w.add(Expr::Spread(ExprId::UNKNOWN));
    w.call(callee, &[args, &[passed_on]].concat(), at)
}

pub fn index(w: &mut Walker, node: Node) -> ExprId {
    let parts = super::expressions::children(w, node);
    let Some((&tuple, args)) = parts.split_first() else { return ExprId::UNKNOWN };
    let otherwise = w.invoke(tuple, "[]", args);
    w.add(Expr::Item { tuple, index: 0, otherwise })
}

/// A block or a lambda whose first parameter is given `yielded`.
pub fn block(w: &mut Walker, node: Node, yielded: ExprId) -> Block {
    let enclosing = w.function();
    let (signature, outer) = w.enter_function(None);
    definitions::parameters(w, node.field("parameters"), yielded);
    if node.field("parameters").is_none() && node.text().len() < 200 {
        ["it", "_1"].into_iter().filter(|name| node.text().contains(&format!("{name}."))).for_each(|name| {
            w.bind(Name::of(name), yielded, Space::VALUE, Default::default());
        });
    }
    // A `return` in a block leaves the method around it.
    if !node.is("lambda") {
        w.return_to(enclosing);
    }
    let body = node.field("body").map(|body| if node.is("lambda") { body.field("body").unwrap_or(body) } else { body });
    let result = optional(w, body);
    w.return_to(Some(signature));
    w.returned(result);
    w.leave(outer);
    Block { function: w.add(Expr::Function(signature)), result }
}

fn require(w: &mut Walker, node: Node, method: Node) -> bool {
    let is_relative = method.text() == "require_relative";
    let written = node.field("arguments").and_then(Node::last).filter(|path| path.is("string")).and_then(symbol_text);
    let Some(path) = written.filter(|_| is_relative || matches!(method.text(), "require" | "load" | "autoload")) else {
        return false;
    };
    let module = w.module(&if is_relative { format!("./{path}") } else { path.to_owned() });
    w.import(ImportRow { module: path, name: "", alias: "", at: node, type_only: false }, module, ExprId::NOTHING);
    true
}
