//! The calls that declare Ruby's methods and mixins, or that name methods by symbols.

use kenning_index_format::NodeKind;

use super::definitions::{SINGLETON, alias, bind_method, define_method, set_mode, side};
use super::expressions::{expression, optional};
use super::types::Declared;
use super::{
    EXTENDED, arguments, calls, constants, is_constant, is_local, method_name, operator, self_value, symbol_text,
};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, Space, Takes};

/// What the macros of Rails and its kin start with, whose symbols are methods to call later.
const CALLBACKS: &[&str] =
    &["before_", "after_", "around_", "prepend_before_", "validate", "helper_method", "rescue_from"];

/// A call in a class body that declares something. False if it is no such call.
pub fn declaration(w: &mut Walker, node: Node, method: Node) -> bool {
    let (Some(_), Expr::TypeOf(this)) = (w.this_scope(), w.get(self_value(w))) else { return false };
    let arguments = || arguments(node);
    let symbols =
        || arguments().filter(|argument| argument.is("simple_symbol")).filter_map(|at| Some((at, symbol_text(at)?)));
    match (method.text(), node.field("block")) {
        ("attr_reader" | "attr_writer" | "attr_accessor", _) => {
            symbols().for_each(|(at, name)| attribute(w, node, at, name))
        }
        ("alias_method", _) => _ = alias(w, arguments().next(), arguments().nth(1)),
        ("define_method", Some(block)) if let Some((at, name)) = symbols().next() => {
            let definition = Definition { name, body: Some(block), ..Definition::new(NodeKind::Method, at, node) };
            define_method(w, definition, side(w), |w| calls::block(w, block, &[]).result);
        }
        ("module_function", _) if symbols().next().is_some() => symbols().for_each(|(_, name)| {
            let original = w.member(this, Name::of(name), Space::FUNCTION);
            bind_method(w, name, original, Bind::STATIC_ONLY);
        }),
        ("extend", _) => extend(w, node),
        ("include", _) if is_local(w, SINGLETON) => extend(w, node),
        (word, _) if CALLBACKS.iter().any(|start| word.starts_with(start)) => {
            callbacks(w, node, this);
            return false;
        }
        ("delegate", _) => {
            let to = arguments().find(|pair| pair.field("key").is_some_and(|key| key.text() == "to"));
            symbols().for_each(|(_, name)| delegate(w, to.and_then(|to| to.field("value")), name));
        }
        ("def_delegators", _) => symbols().skip(1).for_each(|(_, name)| delegate(w, arguments().next(), name)),
        ("class_methods", Some(block)) => {
            let outer = w.enter_block();
            set_mode(w, SINGLETON);
            optional(w, block.field("body"));
            w.leave(outer);
        }
        _ => return false,
    }
    true
}

/// Makes `name` another name for the method of whatever the method or variable `to` gives.
fn delegate(w: &mut Walker, to: Option<Node>, name: &str) {
    let Some(to) = to.and_then(symbol_text) else { return };
    let side = side(w);
    let this = if side == Bind::STATIC_ONLY { w.this_type() } else { w.this() };
    let receiver =
        if to.starts_with('@') { w.member(this, Name::of(to), Space::VALUE) } else { w.invoke(this, to, &[]) };
    let receiver = w.add(Expr::Inferred(receiver));
    let original = w.member(receiver, Name::of(name), Space::FUNCTION);
    bind_method(w, name, original, side);
}

/// One method that stands for an attribute's reader and its writer.
fn attribute(w: &mut Walker, node: Node, at: Node, name: &str) {
    let side = side(w);
    let definition = Definition { name, ..Definition::new(NodeKind::Method, at, node) };
    let function = define_method(w, definition, side, |w| {
        w.parameter(Name::NONE, None, Takes::OPTIONAL, "");
        let held = w.member(self_value(w), Name::of(&format!("@{name}")), Space::VALUE);
        Declared::above(w, node).result(w, held)
    });
    if method_name(node) != "attr_reader" {
        bind_method(w, &format!("{name}="), function, side);
    }
}

/// Gives the class that the walk is in the methods of each module in the call, as its own.
fn extend(w: &mut Walker, call: Node) {
    let Some(class) = w.this_scope() else { return };
    for written in arguments(call) {
        let module = if is_constant(written) { constants::constant(w, written, true) } else { expression(w, written) };
        let (instance, this) = (w.instance(module), w.this());
        w.bind_in(class, EXTENDED, instance, Space::VALUE, Bind::DECLARED);
        let extension = w.operator(operator::EXTEND, &[module, this]);
        w.reference(extension, written);
    }
}

/// Adds the modules of an `include` or a `prepend` to the class that the walk is in.
pub fn mix_in(w: &mut Walker, call: Node) {
    let kind = match method_name(call) {
        "include" => BaseKind::Inherits,
        "prepend" => BaseKind::Prepends,
        _ => return,
    };
    for module in arguments(call) {
        let mixin = if module.is("call") { ExprId::UNKNOWN } else { constants::constant(w, module, false) };
        w.base(mixin, kind, module);
    }
}

/// `Cart.include Taxed` adds to that class, and a hook's `base.extend Macros` to whatever includes the
/// module. False if the call is neither.
pub fn mix_into(w: &mut Walker, call: Node, receiver: Node) -> bool {
    let word = method_name(call);
    if !matches!(word, "include" | "prepend" | "extend") || !arguments(call).all(is_constant) {
        return false;
    }
    let is_in_hook = w.symbol().is_some_and(|method| matches!(&*w.shown(method).name, "included" | "prepended"));
    let outer = w.save();
    if is_constant(receiver) {
        let target = expression(w, receiver);
        let _ = w.enter_extension(target, Name::of(receiver.field("name").unwrap_or(receiver).text()));
    } else if !is_in_hook {
        return false;
    }
    if word == "extend" {
        extend(w, call)
    } else {
        mix_in(w, call)
    }
    w.leave(outer);
    true
}

/// `before_save :check, if: :dirty?` refers to both methods.
fn callbacks(w: &mut Walker, call: Node, this: ExprId) {
    let takes_methods = !method_name(call).starts_with("validates");
    for argument in arguments(call) {
        let symbol = match argument.field("key") {
            Some(key) => argument.field("value").filter(|_| matches!(key.text(), "if" | "unless" | "with")),
            None => takes_methods.then_some(argument),
        };
        if let Some(symbol) = symbol.filter(|symbol| symbol.is("simple_symbol")) {
            calls::refer(w, Some(this), symbol);
        }
    }
}
