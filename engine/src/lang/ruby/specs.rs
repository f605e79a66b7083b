//! RSpec's `described_class`, `subject` and `let`, which are read as the variables of their group.

use super::{arguments, constants, is_constant, method_name, symbol_text};
use crate::extract::{Node, Walker};
use crate::facts::{Bind, ExprId, Name, Space};

/// The names that a `let` or a `subject` defines.
fn names(call: Node<'_>) -> impl Iterator<Item = Name> {
    let is_subject = matches!(method_name(call), "subject" | "subject!");
    let defines = (is_subject || matches!(method_name(call), "let" | "let!")) && call.field("block").is_some();
    let given = defines.then(|| arguments(call).next().and_then(symbol_text)).flatten();
    given.into_iter().chain((defines && is_subject).then_some("subject")).map(Name::of)
}

/// Declares the variables of a block, if it is a group of examples. They are in scope before their definitions.
pub fn enter_group(w: &mut Walker, block: Node) {
    let Some(call) = block.parent().filter(|&call| matches!(method_name(call), "describe" | "context")) else { return };
    if let Some(class) = arguments(call).next().filter(|&first| is_constant(first)) {
        let class = constants::constant(w, class, true);
        let instance = w.instance(class);
        let class = w.type_of(instance);
        w.bind(Name::of("described_class"), class, Space::VALUE, Bind::DECLARED);
        w.bind(Name::of("subject"), instance, Space::VALUE, Bind::empty());
    }
    for name in block.field("body").into_iter().flat_map(Node::children).flat_map(names) {
        w.bind(name, ExprId::NOTHING, Space::VALUE, Bind::empty());
    }
}

/// Gives the names that a call defines, if any, the value of its block.
pub fn define(w: &mut Walker, call: Node, value: ExprId) {
    names(call).for_each(|name| w.bind(name, value, Space::VALUE, Bind::HOISTED));
}
