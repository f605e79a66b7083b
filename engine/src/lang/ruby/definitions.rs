//! Ruby's classes, modules, methods and constants, and the calls that declare more of them.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::{self, optional};
use super::{EXTENDED, bind_self, calls, is_local, self_value, symbol_text};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId, Takes};

/// Locals of a class body that say how the next `def` is meant.
const SINGLETON: Name = Name::fixed("<singleton>");
const MODULE_FUNCTION: Name = Name::fixed("<module_function>");
const PRIVATE: Name = Name::fixed("<private>");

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

fn set_mode(w: &mut Walker, mode: Name) {
    w.bind(mode, ExprId::NOTHING, Space::VALUE, Bind::empty());
}

/// The scope that the nearest module's constants go in.
fn namespace_scope(w: &Walker) -> ScopeId {
    w.scopes_outwards().find(|&scope| matches!(w.scope_kind(scope), ScopeKind::Namespace(_))).unwrap_or(ScopeId::ROOT)
}

/// Defines and binds the last name of `A::B::Name`, and stays in `A::B`.
fn define_constant<'t>(w: &mut Walker, kind: NodeKind, path: Node<'t>, node: Node<'t>) -> (SymbolId, &'t str) {
    let name = path.field("name").unwrap_or(path);
    let owners: Vec<&str> =
        path.descendants().filter(|&part| part.is("constant") && part != name).map(Node::text).collect();
    if !owners.is_empty() {
        enter_namespace(w, &owners);
        w.qualify(&owners.join("."));
    }
    let body = node.field("body").or(node.last().filter(|last| last.is_comment()));
    let symbol = w.define(Definition { body, flags: NodeFlags::EXPORTED, ..Definition::new(kind, name, node) });
    let value = w.add(Expr::Symbol(symbol));
    w.bind_in(namespace_scope(w), Name::of(name.text()), value, Space::TYPE, Bind::DEFINITION);
    (symbol, name.text())
}

/// Modules are part of a symbol's scoped name, so its `fqn` shows no namespace besides.
fn enter_namespace(w: &mut Walker, segments: &[&str]) {
    let _ = w.enter_namespace(segments.iter().copied());
    w.show_namespace("");
}

/// A module that is opened only to put one class or module in it is a namespace there, and no symbol.
fn is_wrapper(body: Node) -> bool {
    body.children().count() == 1 && (body.has("class") || body.has("module"))
}

pub fn class(w: &mut Walker, node: Node) -> ExprId {
    let Some(path) = node.field("name") else { return expressions::sequence(w, node) };
    let superclass = node.field("superclass").and_then(Node::first).map(|at| (expressions::constant(w, at, false), at));
    if let Some(body) = node.field("body").filter(|&body| node.is("module") && is_wrapper(body)) {
        let segments: Vec<&str> = path.descendants().filter(|part| part.is("constant")).map(Node::text).collect();
        let outer = w.save();
        enter_namespace(w, &segments);
        w.qualify(&segments.join("."));
        expressions::sequence(w, body);
        w.leave(outer);
        return ExprId::NOTHING;
    }
    let is_mixin = node.is("module") && node.field("body").is_some_and(|body| body.has("method"));
    let outer = w.save();
    let (symbol, name) = define_constant(w, if is_mixin { NodeKind::Interface } else { NodeKind::Class }, path, node);
    class_body(w, symbol, name, node.field("body"), superclass);
    w.leave(outer);
    ExprId::NOTHING
}

fn class_body(w: &mut Walker, symbol: SymbolId, name: &str, body: Option<Node>, superclass: Option<(ExprId, Node)>) {
    enter_namespace(w, &[name]);
    let _ = w.enter_class(symbol, w.namespace());
    let _ = w.enter_block();
    // The module that is mixed in last is searched first.
    let statements: Vec<Node> = body.into_iter().flat_map(Node::children).collect();
    for statement in statements.iter().rev().filter(|statement| statement.field("receiver").is_none()) {
        let kind = match statement.field("method").map(Node::text) {
            Some("include") => BaseKind::Inherits,
            Some("prepend") => BaseKind::Prepends,
            _ => continue,
        };
        for module in statement.field("arguments").into_iter().flat_map(Node::children) {
            let mixin = if module.is("call") { ExprId::UNKNOWN } else { expressions::constant(w, module, false) };
            w.base(mixin, kind, module);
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
            let superclass = parent.map_or((ExprId::EXTERNAL, call), |at| (expressions::constant(w, at, false), at));
            let (symbol, name) = define_constant(w, NodeKind::Class, path, node);
            class_body(w, symbol, name, call.field("block").and_then(|block| block.field("body")), Some(superclass));
        }
        _ => {
            let (symbol, _) = define_constant(w, NodeKind::Constant, path, node);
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
fn side(w: &Walker) -> Bind {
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
    let definition = Definition::new(NodeKind::Method, name, node);
    define_method(w, definition, side, |w| {
        parameters(w, node.field("parameters"), ExprId::UNKNOWN);
        optional(w, node.field("body"))
    });
    w.leave(outer);
    ExprId::NOTHING
}

/// Defines and binds a method whose `body` gives its result.
fn define_method(
    w: &mut Walker,
    definition: Definition,
    side: Bind,
    body: impl FnOnce(&mut Walker) -> ExprId,
) -> ExprId {
    let name = definition.name;
    let mut flags = if is_local(w, PRIVATE) { NodeFlags::empty() } else { NodeFlags::EXPORTED };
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

fn bind_method(w: &mut Walker, name: &str, function: ExprId, mut side: Bind) {
    let scope = match w.this_scope() {
        Some(class) => class,
        // A `def` in a block at the top level, as in a spec, belongs to that block.
        None if w.in_function() => w.scope(),
        None => namespace_scope(w),
    };
    if name == "initialize" {
        side |= Bind::FINAL;
        w.bind_in(scope, Name::CONSTRUCTOR, function, Space::FUNCTION, Bind::DEFINITION);
    }
    w.bind_in(scope, Name::of(name), function, Space::FUNCTION, side | Bind::DEFINITION | Bind::HOISTED);
}

/// Declares parameters, of which the first holds `first`.
pub fn parameters(w: &mut Walker, list: Option<Node>, mut first: ExprId) {
    for parameter in list.into_iter().flat_map(Node::children) {
        let takes = match parameter.kind() {
            "identifier" | "destructured_parameter" => Takes::empty(),
            "splat_parameter" | "forward_parameter" => Takes::VARIADIC,
            _ => Takes::OPTIONAL,
        };
        w.parameter(Name::NONE, None, takes, "");
        let default = optional(w, parameter.field("value"));
        let given = std::mem::replace(&mut first, ExprId::UNKNOWN);
        let value = match parameter.kind() {
            "splat_parameter" => w.tuple(&[ExprId::UNKNOWN]),
            "hash_splat_parameter" => w.literal("Hash", &[]),
            "block_parameter" => ExprId::EXTERNAL,
            "destructured_parameter" => ExprId::UNKNOWN,
            _ => w.union(&[given, default]),
        };
        for name in parameter.field("name").unwrap_or(parameter).descendants().filter(|part| part.is("identifier")) {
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
        "private" | "protected" => set_mode(w, PRIVATE),
        _ => return false,
    }
    true
}

/// A call in a class body that declares something. False if it is no such call.
pub fn declaration(w: &mut Walker, node: Node, method: Node) -> bool {
    let (Some(class), Expr::TypeOf(this)) = (w.this_scope(), w.get(self_value(w))) else { return false };
    let arguments = || node.field("arguments").into_iter().flat_map(Node::children);
    let symbols =
        || arguments().filter(|argument| argument.is("simple_symbol")).filter_map(|at| Some((at, symbol_text(at)?)));
    match (method.text(), node.field("block")) {
        ("attr_reader" | "attr_writer" | "attr_accessor", _) => {
            symbols().for_each(|(at, name)| attribute(w, node, at, name))
        }
        ("alias_method", _) => _ = alias(w, arguments().next(), arguments().nth(1)),
        ("define_method", Some(block)) if let Some((at, name)) = symbols().next() => {
            let definition = Definition { name, body: Some(block), ..Definition::new(NodeKind::Method, at, node) };
            define_method(w, definition, side(w), |w| calls::block(w, block, ExprId::UNKNOWN).result);
        }
        ("module_function", _) if symbols().next().is_some() => symbols().for_each(|(_, name)| {
            let original = w.member(this, Name::of(name), Space::FUNCTION);
            bind_method(w, name, original, Bind::STATIC_ONLY);
        }),
        ("extend", _) => arguments().for_each(|module| {
            let module = expressions::expression(w, module);
            let instance = w.instance(module);
            w.bind_in(class, EXTENDED, instance, Space::VALUE, Bind::DECLARED);
        }),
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
        w.member(self_value(w), Name::of(&format!("@{name}")), Space::VALUE)
    });
    if !node.text().starts_with("attr_reader") {
        bind_method(w, &format!("{name}="), function, side);
    }
}
