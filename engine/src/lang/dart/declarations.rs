//! Dart's classes, mixins, enums, extensions, aliases and variables.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::{arguments, optional_as};
use super::functions::{parameters, publish_constructor, signature_in, written_function_type};
use super::statements::{statement, within};
use super::types::{declared, last_name, named_type, ty, type_parameters};
use super::{ADDED, EXTENSIONS, OWN};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId};
use crate::resolve::ANY_TYPE;

/// Annotations that register a symbol nowhere.
const PLAIN_ANNOTATIONS: &[&str] = &[
    "override",
    "protected",
    "immutable",
    "internal",
    "deprecated",
    "Deprecated",
    "visibleForTesting",
    "mustCallSuper",
    "sealed",
];

fn annotations(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children().take_while(|child| child.is("annotation"))
}

/// Adds the node for a declaration, with the flags that its name and annotations give.
pub fn define(w: &mut Walker, mut definition: Definition) -> SymbolId {
    let is_plain = |annotation: Node| annotation.first().is_some_and(|name| PLAIN_ANNOTATIONS.contains(&name.text()));
    let in_private = w.symbol().is_some_and(|owner| !w.flags(owner).contains(NodeFlags::EXPORTED));
    definition.flags.set(NodeFlags::EXPORTED, !definition.name.starts_with('_') && !w.in_function() && !in_private);
    definition
        .flags
        .set(NodeFlags::DECORATED, !annotations(definition.node).chain(annotations(definition.start)).all(is_plain));
    let symbol = w.define(definition);
    annotations(definition.node).last().into_iter().for_each(|last| w.start_signature_after(symbol, definition, last));
    symbol
}

pub fn decorate(w: &mut Walker, node: Node) {
    annotations(node).for_each(|written| annotation(w, written));
}

/// A constant, or a call of a constructor.
pub fn annotation(w: &mut Walker, node: Node) {
    let list = node.child("annotation_arguments");
    let names =
        node.children().flat_map(|part| if part.is("qualified_name") { part.children().collect() } else { vec![part] });
    let mut named: Option<(ExprId, Node)> = None;
    for name in names.filter(|name| name.kind().ends_with("identifier")) {
        let found = match named {
            Some((owner, at)) => {
                w.reference(owner, at);
                w.member(owner, Name::of(name.text()), Space::ANY)
            }
            None => w.name(name, Space::ANY),
        };
        named = Some((found, name));
    }
    match (named, list) {
        (Some((callee, at)), Some(_)) => _ = arguments(w, list, |w, args| w.call(callee, args, at)),
        (Some((constant, at)), None) => _ = w.reference(constant, at),
        _ => {}
    }
}

/// Binds a definition's name. No import passes on a private one.
pub fn publish(w: &mut Walker, name: &str, value: ExprId, mut flags: Bind) {
    flags.set(Bind::UNSTARRED, name.starts_with('_'));
    w.bind(Name::of(name), value, Space::ANY, flags | Bind::DEFINITION | Bind::HOISTED);
}

fn named_declaration(w: &mut Walker, definition: Definition) -> SymbolId {
    let symbol = define(w, definition);
    let value = w.add(Expr::Symbol(symbol));
    publish(w, definition.name, value, Bind::empty());
    symbol
}

/// A class, a mixin, an enum or an extension type.
pub fn class(w: &mut Walker, node: Node) {
    let header = node.child("mixin_application_class").or(node.child("extension_type_name")).unwrap_or(node);
    let Some(name) = header.child("identifier") else { return };
    let is_interface = node.is("mixin_declaration") || (node.has("interface") && node.has("abstract"));
    let symbol = named_declaration(
        w,
        Definition::new(if is_interface { NodeKind::Interface } else { NodeKind::Class }, name, node),
    );
    let outer = w.enter_symbol(symbol);
    decorate(w, node);
    let _ = w.enter_block();
    let around = w.scope();
    let generics = type_parameters(w, if header.has("type_parameters") { header } else { node });
    w.set_generics(symbol, &generics);
    let _ = w.enter_class(symbol, Name::NONE);
    bases(w, header.child("mixin_application").unwrap_or(node));
    let this = w.this();
    if node.is("enum_declaration") {
        let (all, class) = (w.literal("List", &[this]), w.builtin("Enum"));
        w.bind(Name::of("values"), all, Space::ANY, Bind::DECLARED);
        w.base(class, BaseKind::Implements, name);
    }
    if let Some(representation) = node.field("representation") {
        let value = declared(w, representation).unwrap_or(ExprId::UNKNOWN);
        let name = Name::of(representation.field("name").map_or("", Node::text));
        w.bind(name, value, Space::ANY, Bind::DECLARED);
        w.bind_in(around, OWN.join(name), this, Space::ANY, Bind::DECLARED);
    }
    let body = node.field("body");
    body.into_iter().flat_map(Node::children).for_each(|member| note_own(w, around, member, this));
    node.child("primary_constructor").into_iter().for_each(|written| primary_constructor(w, around, written));
    body.into_iter().for_each(|body| within(w, body));
    w.leave(outer);
}

/// In look-up order: the last mixin first, then the superclass, then the interfaces.
fn bases<'t>(w: &mut Walker, node: Node<'t>) {
    let types = |list: Option<Node<'t>>| list.into_iter().flat_map(Node::children).filter(|child| child.is("type"));
    let parent = node.field("superclass").unwrap_or(node);
    let mixins: Vec<Node> = types(parent.child("mixins")).collect();
    let inherited = mixins.into_iter().rev().chain(types(Some(parent))).map(|base| (base, BaseKind::Inherits));
    for (base, kind) in inherited.chain(types(node.child("interfaces")).map(|base| (base, BaseKind::Implements))) {
        let ty = named_type(w, base, false);
        w.base(ty, kind, last_name(base));
    }
}

/// Its parameters are in scope throughout the class, as fields or for the fields' initializers.
fn primary_constructor(w: &mut Walker, around: ScopeId, node: Node) {
    let (signature, outer) = w.enter_function(None);
    let (fields, this) = (parameters(w, node), w.this());
    w.returns(this);
    w.leave(outer);
    let constructor = w.add(Expr::Function(signature));
    publish_constructor(w, node.child("identifier").map(Node::text), constructor);
    for (name, value) in fields {
        // `this.name` and `super.name` take their types from members that are declared elsewhere.
        if !matches!(w.get(value), Expr::Member { .. }) && w.bound_in(around, OWN.join(name)).next().is_none() {
            w.bind(name, value, Space::ANY, Bind::DECLARED | Bind::INSTANCE_ONLY);
            w.bind_in(around, OWN.join(name), this, Space::ANY, Bind::DECLARED);
        }
    }
}

/// The variables that a declaration lists.
fn declarators(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let lists = node
        .children()
        .filter(|child| matches!(child.kind(), "initialized_identifier_list" | "static_final_declaration_list"));
    let locals = node.is("initialized_variable_declaration").then_some(node).into_iter();
    locals
        .chain(node.children().filter(|child| child.is("initialized_identifier")))
        .chain(lists.flat_map(Node::children))
}

/// Has the bare names of one member mean those of `owner`, throughout the body.
fn note_own(w: &mut Walker, around: ScopeId, member: Node, owner: ExprId) {
    let Some(inner) = (if member.is("enum_entry") { Some(member) } else { member.last() }) else { return };
    let method = signature_in(inner).filter(|signature| !signature.kind().contains("constructor"));
    for name in declarators(inner).chain(method).chain([inner]).filter_map(|named| named.field("name")) {
        w.bind_in(around, OWN.join(Name::of(name.text())), owner, Space::ANY, Bind::DECLARED);
    }
}

/// Its static members are its own, and the others are added to the type that it is on.
pub fn extension(w: &mut Walker, node: Node) {
    let Some(written) = node.field("class") else { return };
    let name = node.field("name");
    let symbol = name.map(|name| {
        named_declaration(w, Definition { flags: NodeFlags::IMPLICIT, ..Definition::new(NodeKind::Class, name, node) })
    });
    let mark = name.map_or(ExprId::UNKNOWN, |name| w.builtin(name.text()));
    w.bind(EXTENSIONS, mark, Space::ANY, Bind::DEFINITION | Bind::UNEXPORTED);
    let outer = symbol.map_or(w.save(), |symbol| w.enter_symbol(symbol));
    let _ = w.enter_block();
    let around = w.scope();
    type_parameters(w, node);
    let (target, shown) = (ty(w, written), last_name(written).text());
    let statics = match symbol {
        Some(symbol) => {
            let _ = w.enter_class(symbol, Name::NONE);
            w.add(Expr::Symbol(symbol))
        }
        None => {
            w.qualify(shown);
            target
        }
    };
    let own = w.scope();
    let _ = w.enter_extension(target, if w.is_local(Name::of(shown)) { ANY_TYPE } else { Name::of(shown) });
    let this = w.this();
    w.bind(EXTENSIONS, mark, Space::ANY, Bind::DECLARED);
    let added = w.add(Expr::Object(w.scope()));
    w.bind_in(own, ADDED, added, Space::ANY, Bind::DECLARED);
    let is_static = |member: Node| member.last().is_some_and(super::functions::is_static);
    let members = node.field("body").into_iter().flat_map(Node::children);
    members.clone().for_each(|member| note_own(w, around, member, if is_static(member) { statics } else { this }));
    for member in members {
        let inside = if is_static(member) && symbol.is_some() { w.reenter(own) } else { w.save() };
        statement(w, member);
        w.leave(inside);
    }
    w.leave(outer);
}

pub fn type_alias(w: &mut Walker, node: Node) {
    let Some(name) = node.child("type_identifier") else { return };
    let symbol = named_declaration(w, Definition::new(NodeKind::Class, name, node));
    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let generics = type_parameters(w, node);
    w.set_generics(symbol, &generics);
    let aliased = written_function_type(w, node).or_else(|| node.child("type").map(|written| ty(w, written)));
    w.hold(symbol, aliased.unwrap_or(ExprId::UNKNOWN));
    w.leave(outer);
}

pub fn enum_entry(w: &mut Walker, node: Node) {
    let Some(name) = node.field("name") else { return };
    decorate(w, node);
    let (this, class) = (w.this(), w.this_type());
    w.bind(Name::of(name.text()), this, Space::ANY, Bind::DECLARED);
    let named = node.children().find(|&part| part.is("identifier") && part != name);
    let constructor = w.member(class, named.map_or(Name::CONSTRUCTOR, |named| Name::of(named.text())), Space::ANY);
    arguments(w, node.child("arguments"), |w, args| w.call(constructor, args, name));
}

/// Locals, fields, or a library's variables.
pub fn variables(w: &mut Walker, node: Node) {
    let is_global = w.scope_kind(w.scope()) == ScopeKind::Module;
    let mut written = None;
    for declarator in declarators(node) {
        let Some(name) = declarator.field("name") else { continue };
        let constant = is_global.then(|| named_declaration(w, Definition::new(NodeKind::Constant, name, node)));
        let outer = constant.map_or(w.save(), |constant| w.enter_initializer(constant));
        let written = *written.get_or_insert_with(|| {
            decorate(w, node);
            declared(w, node)
        });
        let given = optional_as(w, declarator.field("value"), written.unwrap_or(ExprId::UNKNOWN));
        w.leave(outer);
        match (constant, written) {
            (Some(constant), _) => {
                let held = written.unwrap_or_else(|| w.add(Expr::Inferred(given)));
                w.hold(constant, held);
            }
            (None, Some(value)) => w.bind(Name::of(name.text()), value, Space::ANY, Bind::DECLARED),
            (None, None) => w.bind(Name::of(name.text()), given, Space::ANY, Bind::empty()),
        }
    }
}
