//! Ruby's classes, modules, methods and constants.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::{self, optional};
use super::types::{Declared, signature_above, statement_of};
use super::{arguments, bind_self, calls, constants, declarations, is_local, method_name, symbol_text};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId, Takes};

/// Locals of a class body that say how the next `def` is meant.
pub const SINGLETON: Name = Name::fixed("<singleton>");
const MODULE_FUNCTION: Name = Name::fixed("<module_function>");
const PRIVATE: Name = Name::fixed("<private>");
const PROTECTED: Name = Name::fixed("<protected>");

/// Methods that the language or its core classes call.
const HOOKS: &[&str] = &[
    "initialize",
    "initialize_copy",
    "to_s",
    "to_str",
    "to_a",
    "to_ary",
    "to_h",
    "to_hash",
    "to_proc",
    "inspect",
    "each",
    "hash",
    "eql?",
    "call",
    "coerce",
    "method_missing",
    "respond_to_missing?",
    "included",
    "extended",
    "inherited",
    "prepended",
    "const_missing",
    "marshal_dump",
    "marshal_load",
    "deconstruct",
    "deconstruct_keys",
];

pub fn set_mode(w: &mut Walker, mode: Name) {
    w.bind(mode, ExprId::NOTHING, Space::VALUE, Bind::empty());
}

/// The scope that the nearest module's constants go in.
pub fn namespace_scope(w: &Walker) -> ScopeId {
    w.scopes_outwards().find(|&scope| matches!(w.scope_kind(scope), ScopeKind::Namespace(_))).unwrap_or(ScopeId::ROOT)
}

/// A module that is opened only to put one class or module in it is a namespace there, and no symbol.
fn is_wrapper(body: Node) -> bool {
    body.children().count() == 1 && (body.has("class") || body.has("module"))
}

pub fn class(w: &mut Walker, node: Node) -> ExprId {
    let Some(path) = node.field("name") else { return expressions::sequence(w, node) };
    let superclass = node.field("superclass").and_then(Node::first).map(|at| (superclass(w, at), at));
    if let Some(body) = node.field("body").filter(|&body| node.is("module") && is_wrapper(body)) {
        let (name, outer) = (path.field("name").unwrap_or(path).text(), w.save());
        let owner = constants::qualify_by_owners(w, path);
        let _ = w.enter_namespace_at(owner.join(Name::of(name)));
        w.qualify(name);
        expressions::sequence(w, body);
        w.leave(outer);
        return ExprId::NOTHING;
    }
    let is_mixin = node.is("module") && node.field("body").is_some_and(|body| body.has("method"));
    let outer = w.save();
    let (symbol, name) = constants::define(w, if is_mixin { NodeKind::Interface } else { NodeKind::Class }, path, node);
    class_body(w, symbol, name, node.field("body"), superclass);
    w.leave(outer);
    ExprId::NOTHING
}

/// A superclass, which a call such as `Struct.new(:x)` may make.
fn superclass(w: &mut Walker, node: Node) -> ExprId {
    let class = constants::constant(w, node, false);
    let is_record = node.field("receiver").is_some_and(|maker| matches!(maker.text(), "Struct" | "Data"));
    if is_record { ExprId::EXTERNAL } else { class }
}

fn class_body(w: &mut Walker, symbol: SymbolId, path: Name, body: Option<Node>, superclass: Option<(ExprId, Node)>) {
    let _ = w.enter_namespace_at(path);
    let _ = w.enter_class(symbol, path);
    let _ = w.enter_block();
    // The module that is mixed in last is searched first.
    let statements: Vec<Node> = body.into_iter().flat_map(Node::children).collect();
    for statement in statements.iter().rev().filter(|statement| statement.field("receiver").is_none()) {
        declarations::mix_in(w, *statement);
        if method_name(*statement) == "include" && arguments(*statement).any(|module| module.text() == "Singleton") {
            let (signature, outer) = w.enter_function(None);
            let this = w.this();
            w.returns(this);
            w.leave(outer);
            let function = w.add(Expr::Function(signature));
            bind_method(w, "instance", function, Bind::STATIC_ONLY);
        }
    }
    superclass.into_iter().for_each(|(class, at)| w.base(class, BaseKind::Inherits, at));
    let class = w.this_type();
    bind_self(w, class);
    optional(w, body);
}

/// `NAME = value`. `Struct.new`, `Data.define` and `Class.new` define a class.
pub fn constant(w: &mut Walker, node: Node, path: Node) -> ExprId {
    let written = node.field("right");
    let maker = written.and_then(|value| Some((value.field("receiver")?.text(), value.field("method")?.text())));
    let outer = w.save();
    match (maker, written) {
        (Some((maker @ ("Struct" | "Data" | "Class"), "new" | "define")), Some(call)) => {
            let arguments = call.field("arguments");
            let parent = arguments.and_then(Node::first).filter(|_| maker == "Class");
            let superclass = parent.map_or((ExprId::EXTERNAL, call), |at| (constants::constant(w, at, false), at));
            let (symbol, name) = constants::define(w, NodeKind::Class, path, node);
            class_body(w, symbol, name, call.field("block").and_then(|block| block.field("body")), Some(superclass));
        }
        _ => {
            let (symbol, _) = constants::define(w, NodeKind::Constant, path, node);
            let _ = w.enter_initializer(symbol);
            let value = optional(w, written);
            let value = w.add(Expr::Inferred(value));
            w.hold(symbol, value);
        }
    }
    w.leave(outer);
    ExprId::NOTHING
}

/// `class << self`.
pub fn singleton_class(w: &mut Walker, node: Node) -> ExprId {
    let outer = w.enter_block();
    node.field("value").into_iter().for_each(|owner| enter_owner(w, owner));
    let _ = w.enter_block();
    let class = w.this_type();
    bind_self(w, class);
    set_mode(w, SINGLETON);
    optional(w, node.field("body"));
    w.leave(outer);
    ExprId::NOTHING
}

/// Singleton methods of anything but `self` extend that thing.
fn enter_owner(w: &mut Walker, owner: Node) {
    let name = owner.field("name").unwrap_or(owner).text();
    let is_own_class = w.symbol().is_some_and(|class| w.shown(class).name == name);
    if !owner.is("self") && !is_own_class {
        let target = expressions::expression(w, owner);
        let _ = w.enter_extension(target, Name::of(name));
        w.qualify(name);
    }
}

/// Which of a class and its instances has the next method.
pub fn side(w: &Walker) -> Bind {
    match () {
        () if is_local(w, SINGLETON) => Bind::STATIC_ONLY,
        () if is_local(w, MODULE_FUNCTION) => Bind::empty(),
        () => Bind::INSTANCE_ONLY,
    }
}

pub fn method(w: &mut Walker, node: Node) -> ExprId {
    let Some(name) = node.field("name") else { return expressions::sequence(w, node) };
    let outer = w.save();
    let side = node.field("object").map_or(side(w), |owner| {
        enter_owner(w, owner);
        Bind::STATIC_ONLY
    });
    let (start, body) = (signature_above(node).unwrap_or(statement_of(node)), node.field("body").or(node.child("end")));
    define_method(w, Definition { start, body, ..Definition::new(NodeKind::Method, name, node) }, side, |w| {
        let declared = Declared::above(w, node);
        parameters(w, node.field("parameters"), &[], &declared);
        let value = optional(w, node.field("body"));
        declared.result(w, value)
    });
    w.leave(outer);
    ExprId::NOTHING
}

/// Defines and binds a method whose `body` gives its result.
pub fn define_method(
    w: &mut Walker,
    definition: Definition,
    side: Bind,
    body: impl FnOnce(&mut Walker) -> ExprId,
) -> ExprId {
    let name = definition.name;
    let mut flags =
        if is_local(w, PRIVATE) || is_local(w, PROTECTED) { NodeFlags::empty() } else { NodeFlags::EXPORTED };
    flags.set(NodeFlags::IMPLICIT, HOOKS.contains(&name) || !name.starts_with(|c: char| c.is_alphabetic() || c == '_'));
    flags.set(NodeFlags::CONSTRUCTOR, name == "initialize");
    flags.set(NodeFlags::TEST_CASE, name.starts_with("test_"));
    let kind = if w.this_scope().is_some() { NodeKind::Method } else { NodeKind::Function };
    let symbol = w.define(Definition { kind, flags, ..definition });
    let (signature, outer) = w.enter_function(Some(symbol));
    let this = match w.this_scope() {
        None => ExprId::NOTHING,
        Some(_) if side == Bind::STATIC_ONLY => w.this_type(),
        Some(_) => w.this(),
    };
    bind_self(w, this);
    let result = body(w);
    w.returned(result);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    bind_method(w, name, function, side);
    function
}

pub fn bind_method(w: &mut Walker, name: &str, function: ExprId, mut side: Bind) {
    let scope = match w.this_scope() {
        Some(class) => class,
        // A `def` in a block at the top level, as in a spec, belongs to that block.
        None if w.in_function() => w.scope(),
        None => namespace_scope(w),
    };
    side.set(Bind::UNEXPORTED, w.this_scope().is_some() && is_local(w, PRIVATE));
    if name == "initialize" {
        side |= Bind::FINAL;
        w.bind_in(scope, Name::CONSTRUCTOR, function, Space::FUNCTION, Bind::DEFINITION);
    }
    w.bind_in(scope, Name::of(name), function, Space::FUNCTION, side | Bind::DEFINITION | Bind::HOISTED);
}

/// Declares parameters, of which the first ones hold what is `given`.
pub fn parameters(w: &mut Walker, list: Option<Node>, given: &[ExprId], declared: &Declared) {
    for (index, parameter) in list.into_iter().flat_map(Node::children).enumerate() {
        let takes = match parameter.kind() {
            "identifier" | "destructured_parameter" => Takes::empty(),
            "splat_parameter" | "forward_parameter" => Takes::VARIADIC,
            _ => Takes::OPTIONAL,
        };
        w.parameter(Name::NONE, None, takes, "");
        let default = optional(w, parameter.field("value"));
        let written = parameter.field("name").unwrap_or(parameter);
        let untyped = w.untyped(written.text());
        let given = match given.get(index).copied().or(declared.parameter(written.text())) {
            Some(ExprId::UNKNOWN) | None => untyped,
            Some(given) => w.operator(super::operator::IF_KNOWN, &[given, untyped]),
        };
        let value = match parameter.kind() {
            "splat_parameter" => w.tuple(&[given]),
            "hash_splat_parameter" => w.literal("Hash", &[]),
            "block_parameter" => {
                set_mode(w, calls::BLOCK.join(Name::of(written.text())));
                ExprId::EXTERNAL
            }
            "destructured_parameter" => ExprId::UNKNOWN,
            _ => w.union(&[given, default]),
        };
        for name in written.descendants().filter(|part| part.is("identifier")) {
            w.bind(Name::of(name.text()), value, Space::VALUE, Bind::empty());
        }
    }
}

pub fn alias(w: &mut Walker, new: Option<Node>, old: Option<Node>) -> ExprId {
    if let (Some(name), Some(at), Some(old)) = (new.and_then(symbol_text), old, old.and_then(symbol_text)) {
        let side = side(w);
        let owner = if side == Bind::STATIC_ONLY { w.this_type() } else { w.this() };
        let original = calls::method(w, w.this_scope().map(|_| owner), Name::of(old));
        w.reference(original, at);
        bind_method(w, name, original, side);
    }
    ExprId::NOTHING
}

/// A bare word in a class body that changes how the next methods are defined.
pub fn mode(w: &mut Walker, word: Node) -> bool {
    match word.text() {
        "module_function" => set_mode(w, MODULE_FUNCTION),
        "private" => set_mode(w, PRIVATE),
        "protected" => set_mode(w, PROTECTED),
        _ => return false,
    }
    true
}
