//! Ruby's calls and blocks.

use super::expressions::{expression, optional};
use super::types::{self, Declared};
use super::{
    YIELDED, declarations, definitions, is_constant, is_local, loading, operator, self_value, specs, symbol_text,
};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// Joined to a name, a local of the method whose block parameter has that name.
pub const BLOCK: Name = Name::fixed("<block>");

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
        && (loading::require(w, node) || declarations::declaration(w, node, method))
    {
        return ExprId::NOTHING;
    }
    if written.is_some_and(|receiver| declarations::mix_into(w, node, receiver)) {
        return ExprId::NOTHING;
    }
    let receiver = written.map(|receiver| expression(w, receiver));
    let mut arguments: Vec<Node> = node.field("arguments").into_iter().flat_map(Node::children).collect();
    let passed = arguments.pop_if(|last| last.is("block_argument")).and_then(Node::first);
    let args: Vec<ExprId> = arguments.iter().map(|&argument| expression(w, argument)).collect();
    let name = method.map_or("call", Node::text);
    let subject = receiver.unwrap_or(ExprId::UNKNOWN);
    let item = w.add(Expr::Item { tuple: subject, index: 0, otherwise: ExprId::UNKNOWN });
    let given = args.first().copied().unwrap_or(item);
    let yielded = match name {
        "tap" | "then" | "yield_self" => [subject, ExprId::UNKNOWN],
        "inject" | "reduce" => [given, item],
        "each_with_object" => [item, given],
        "sort" | "min" | "max" => [item, item],
        _ if node.field("block").is_some() => [yielded_by(w, receiver, name, item), ExprId::UNKNOWN],
        _ => [item, ExprId::UNKNOWN],
    };
    let block_result = match (node.field("block"), passed) {
        (Some(written), _) => block(w, written, &yielded).result,
        (None, Some(symbol)) if symbol.is("simple_symbol") => send(w, Some(yielded[0]), symbol, &[]),
        (None, other) => optional(w, other),
    };
    specs::define(w, node, block_result);
    let Some(method) = method else { return w.result_of(subject, &args) };
    let result = match (name, arguments.first()) {
        ("super", _) if written.is_none() => parent(w, method, &args),
        ("must" | "let" | "cast", Some(_)) if written.is_some_and(|sorbet| sorbet.text() == "T") => {
            let declared = arguments.get(1).map_or(ExprId::UNKNOWN, |&ty| types::value_of(w, ty));
            return w.operator(operator::IF_KNOWN, &[declared, args[0]]);
        }
        ("call", Some(_)) if written.is_some_and(|block| is_local(w, BLOCK.join(Name::of(block.text())))) => {
            return give_to_block(w, given);
        }
        ("method", Some(&symbol)) if symbol.is("simple_symbol") => {
            refer(w, receiver, symbol);
            ExprId::EXTERNAL
        }
        ("class", None) => w.type_of(receiver.unwrap_or(self_value(w))),
        ("send" | "public_send" | "__send__" | "try", Some(&sent)) if sent.is("simple_symbol") => {
            send(w, receiver, sent, &args[1..])
        }
        ("raise" | "fail", Some(class)) if written.is_none() && is_constant(*class) => {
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

/// What the method `name` gives its block, or else `otherwise`.
fn yielded_by(w: &mut Walker, receiver: Option<ExprId>, name: &str, otherwise: ExprId) -> ExprId {
    let owner = receiver.unwrap_or(self_value(w));
    let (owner, name) = if name == "new" { (w.instance(owner), "initialize") } else { (owner, name) };
    let yielded = w.member(owner, YIELDED.join(Name::of(name)), Space::VALUE);
    w.operator(operator::IF_KNOWN, &[yielded, otherwise])
}

/// Notes the first value of a `yield`.
pub fn give_to_block(w: &mut Walker, value: ExprId) -> ExprId {
    if let Some((class, method)) = w.this_scope().zip(w.symbol()) {
        let name = YIELDED.join(Name::of(&w.shown(method).name));
        w.bind_in(class, name, value, Space::VALUE, Bind::empty());
    }
    ExprId::UNKNOWN
}

/// Refers to the method that a symbol names, if there is one.
pub fn refer(w: &mut Walker, receiver: Option<ExprId>, symbol: Node) {
    let method = method(w, receiver, Name::of(symbol_text(symbol).unwrap_or_default()));
    let method = w.fallback(method, ExprId::NOTHING);
    w.reference(method, symbol);
}

/// The method that an operator stands for.
pub fn operate(w: &mut Walker, receiver: ExprId, name: &str, args: &[ExprId], at: Node) -> ExprId {
    if receiver <= ExprId::EXTERNAL {
        return if receiver == ExprId::EXTERNAL { receiver } else { ExprId::UNKNOWN };
    }
    let method = w.member(receiver, Name::of(name), Space::FUNCTION);
    w.call_operator(method, args, at)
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
    let mut callee = w.member(parent, name, Space::FUNCTION);
    if matches!(w.get(self_value(w)), Expr::TypeOf(_)) {
        callee = w.operator(operator::CLASS_SUPER, &[callee]);
    }
    let passed_on = w.add(Expr::Spread(ExprId::UNKNOWN));
    w.call(callee, &[args, &[passed_on]].concat(), at)
}

/// `receiver[key]`, or with a value `receiver[key] = value`.
pub fn index(w: &mut Walker, node: Node, assigned: Option<ExprId>) -> ExprId {
    let mut parts = super::expressions::children(w, node);
    parts.extend(assigned);
    let Some((&tuple, args)) = parts.split_first() else { return ExprId::UNKNOWN };
    let otherwise = operate(w, tuple, if assigned.is_some() { "[]=" } else { "[]" }, args, node);
    w.add(Expr::Item { tuple, index: 0, otherwise })
}

/// A block or a lambda whose first parameters are given `yielded`.
pub fn block(w: &mut Walker, node: Node, yielded: &[ExprId]) -> Block {
    let enclosing = w.function();
    let (signature, outer) = w.enter_function(None);
    specs::enter_group(w, node);
    definitions::parameters(w, node.field("parameters"), yielded, &Declared::default());
    if let Some(&yielded) = yielded.first()
        && node.field("parameters").is_none()
        && node.text().len() < 200
    {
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
