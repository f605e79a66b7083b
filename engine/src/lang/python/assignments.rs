//! Python's assignments, which also define constants, fields and aliases.

use kenning_index_format::NodeKind;

use super::annotations::{annotation, type_comment, type_parameters};
use super::expressions::{element, expression, is_path, place};
use super::imports::extend_all;
use super::{FIELDS, bind, definitions, last_word, operator};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId};

pub fn assignment(w: &mut Walker, node: Node) -> ExprId {
    let (Some(target), written) = (node.field("left"), node.field("right")) else { return ExprId::UNKNOWN };
    extend_all(w, Some(target), written);
    let constant = constant(w, target, node);
    let outer = constant.map_or(w.save(), |constant| w.enter_initializer(constant));
    let declared = node.field("type").map(|ty| annotation(w, ty));
    let declared = declared
        .or_else(|| is_path(target).then(|| type_comment(w, node))?)
        .filter(|&ty| ty != ExprId::UNKNOWN)
        .map(|ty| w.instance(ty));
    let is_alias = node.field("type").is_some_and(|ty| last_word(ty) == "TypeAlias");
    let value = match written {
        Some(chained) if chained.is("assignment") => {
            w.leave(outer);
            let value = assignment(w, chained);
            assign(w, target, value);
            return value;
        }
        Some(alias) if is_alias => annotation(w, alias),
        Some(value) => expression(w, value),
        None => ExprId::NOTHING,
    };
    w.leave(outer);
    match (constant, declared) {
        (Some(constant), Some(declared)) => w.hold(constant, declared),
        (Some(constant), None) if is_alias || !written.is_some_and(|value| value.is("call")) => {
            w.hold(constant, value);
            w.set_generics(constant, &[value][..usize::from(written.is_some_and(|value| value.is("subscript")))]);
        }
        (None, Some(declared)) => {
            w.expect(value, declared);
            store(w, target, declared, Bind::DECLARED);
        }
        _ => assign(w, target, value),
    }
    value
}

/// The module-level constant that a target names, defined here if it is new. A name that is a
/// function, a class or an import already stays that.
fn constant(w: &mut Walker, target: Node, statement: Node) -> Option<SymbolId> {
    if !target.is("identifier") {
        return None;
    }
    let name = Name::of(target.text());
    let is_global = w.bound_in(w.scope(), name).next_back().is_some_and(|first| is_global_marker(w, first.value));
    if w.scope() != ScopeId::ROOT && !is_global {
        return None;
    }
    if let Some(known) = w.bound_in(ScopeId::ROOT, name).next_back() {
        return w.symbol_of(known.value).filter(|&symbol| w.kind(symbol) == NodeKind::Constant);
    }
    if is_global || !statement.is("assignment") {
        return None;
    }
    let flags = definitions::visibility(target.text());
    let symbol = w.define(Definition { flags, ..Definition::new(NodeKind::Constant, target, statement) });
    let next = statement.parent().and_then(Node::next).and_then(Node::first);
    next.and_then(super::string_text).into_iter().for_each(|doc| w.document(symbol, doc));
    let value = w.add(Expr::Symbol(symbol));
    definitions::bind_definition(w, target.text(), value, Bind::empty());
    Some(symbol)
}

fn is_global_marker(w: &Walker, value: ExprId) -> bool {
    matches!(w.get(value), Expr::Member { object, .. } if w.get(object) == Expr::Object(ScopeId::ROOT))
}

/// `global name` and `nonlocal name` start the local off as the outer variable.
pub fn outer_name(w: &mut Walker, statement: Node, name: Node) {
    let Some(around) = w.scopes_outwards().nth(1) else { return };
    let value = if statement.is("global_statement") {
        let module = w.add(Expr::Object(ScopeId::ROOT));
        w.member(module, Name::of(name.text()), Space::ANY)
    } else {
        let inner = w.reenter(around);
        let value = w.name(name, Space::ANY);
        w.leave(inner);
        value
    };
    bind(w, name.text(), value, Bind::DEFINITION);
}

pub fn assign(w: &mut Walker, target: Node, value: ExprId) {
    unpack(w, target, value, &mut |w, target, value| {
        let statement =
            std::iter::successors(Some(target), |node| node.parent()).take(4).find(|node| node.is("assignment"));
        match constant(w, target, statement.unwrap_or(target)) {
            Some(constant) => {
                let is_type = matches!(w.get(value), Expr::Variable(_));
                let value = if is_type { value } else { w.add(Expr::Inferred(value)) };
                w.hold(constant, value);
                if w.in_function() {
                    w.read(target, Space::ANY);
                }
            }
            None => store(w, target, value, Bind::empty()),
        }
    });
}

/// Binds a comprehension's variables, which are never the module's.
pub fn declare(w: &mut Walker, target: Node, value: ExprId) {
    unpack(w, target, value, &mut |w, target, value| store(w, target, value, Bind::empty()));
}

fn unpack(w: &mut Walker, target: Node, value: ExprId, each: &mut dyn FnMut(&mut Walker, Node, ExprId)) {
    match target.kind() {
        "as_pattern_target" | "parenthesized_expression" => {
            target.children().for_each(|inner| unpack(w, inner, value, each))
        }
        "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
            let otherwise = element(w, value);
            let fields = w.member(value, FIELDS, Space::ANY);
            let tuple = w.fallback(fields, value);
            let mut is_after_splat = false;
            for (index, inner) in (0..).zip(target.children()) {
                let item = if is_after_splat { otherwise } else { w.add(Expr::Item { tuple, index, otherwise }) };
                is_after_splat |= inner.is("list_splat_pattern");
                unpack(w, inner, if is_after_splat { otherwise } else { item }, each);
            }
        }
        "list_splat_pattern" | "list_splat" => {
            let rest = w.literal("list", &[value]);
            target.children().for_each(|inner| unpack(w, inner, rest, each));
        }
        _ => each(w, target, value),
    }
}

fn store(w: &mut Walker, target: Node, value: ExprId, flags: Bind) {
    match target.kind() {
        "identifier" if w.scope_kind(w.scope()) == ScopeKind::Local && !flags.contains(Bind::DECLARED) => {
            // A declared variable is narrowed by what it is given, where that says anything.
            let declared = w
                .bound_in(w.scope(), Name::of(target.text()))
                .take(8)
                .find(|known| known.flags.contains(Bind::DECLARED));
            let value =
                declared.map_or(value, |declared| w.add(Expr::Narrow { value: declared.value, to: value, keep: true }));
            bind(w, target.text(), value, flags);
        }
        "identifier" => {
            let value = definitions::enum_member(w, target).unwrap_or(value);
            let is_attribute = matches!(w.scope_kind(w.scope()), ScopeKind::Class { .. })
                && (flags.contains(Bind::DECLARED) || matches!(w.get(value), Expr::Call { .. }));
            let value = if is_attribute { w.operator(operator::ATTRIBUTE, &[value]) } else { value };
            bind(w, target.text(), value, flags);
        }
        "attribute" => store_attribute(w, target, value, flags),
        _ => {
            expression(w, target);
            if let Some(container) = target.first().filter(|_| target.is("subscript")) {
                fill(w, container, &[ExprId::UNKNOWN, value]);
            }
        }
    }
}

/// Notes what is put into a container that is a local variable or a field of `self`.
pub fn fill(w: &mut Walker, container: Node, held: &[ExprId]) {
    let (scope, name) = match (container.kind(), container.first(), container.last()) {
        ("identifier", ..) => {
            let scope = w.visible(Name::of(container.text())).map(|known| known.scope);
            (scope.filter(|&scope| w.scope_kind(scope) == ScopeKind::Local), container)
        }
        ("attribute", Some(object), Some(name)) => (receiver(w, object).map(|(class, _)| class), name),
        _ => return,
    };
    scope.into_iter().for_each(|scope| w.fill(scope, Name::of(name.text()), held));
}

/// The class whose instance, or itself, a method's first parameter is, and the side that its attributes are on.
fn receiver(w: &Walker, object: Node) -> Option<(ScopeId, Bind)> {
    let known = w.visible(Name::of(object.text())).filter(|known| known.flags.contains(Bind::DECLARED))?;
    let (mut owner, mut side) = (w.get(known.value), Bind::INSTANCE_ONLY);
    while let Expr::Instance(inner) | Expr::TypeOf(inner) = owner {
        (owner, side) = (w.get(inner), Bind::empty());
    }
    if let Expr::This(class) = owner { Some((class, side)) } else { None }
}

fn store_attribute(w: &mut Walker, target: Node, value: ExprId, flags: Bind) {
    let (Some(object), Some(name)) = (target.first(), target.last()) else { return };
    w.widen(Name::of(target.text()));
    let member = place(w, target);
    w.reference(member, name);
    if let Some((class, side)) = receiver(w, object) {
        w.bind_in(class, Name::of(name.text()), value, Space::ANY, flags | side);
    }
    if is_path(target) && matches!(w.get(value), Expr::Call { .. }) {
        let assigned = w.add(Expr::Inferred(value));
        let narrowed = w.fallback(assigned, member);
        w.narrow(Name::of(target.text()), narrowed);
    }
}

pub fn type_alias(w: &mut Walker, node: Node) {
    let Some(name) = node.field("left").and_then(super::last_name) else { return };
    let flags = definitions::visibility(name.text());
    let symbol = w.define(Definition { flags, ..Definition::new(NodeKind::Class, name, node) });
    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let parameters = type_parameters(w, name.next());
    w.set_generics(symbol, &parameters);
    let value = node.field("right").map_or(ExprId::UNKNOWN, |value| annotation(w, value));
    w.hold(symbol, value);
    w.leave(outer);
    let alias = w.add(Expr::Symbol(symbol));
    definitions::bind_definition(w, name.text(), alias, Bind::empty());
}
