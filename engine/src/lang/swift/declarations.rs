//! Swift's files, imports, types, extensions and stored variables.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::{expression, expression_as};
use super::functions::{computed_property, observers};
use super::statements::{Pattern, within};
use super::types::{
    first_type, generic_parameters, is_type, last_name, named_type, requirements, ty, types_of, value_in,
};
use super::{PAYLOAD, REEXPORTED, SWIFT, has_modifier, modifiers, name_of, operands};
use crate::extract::{Definition, ImportRow, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, SymbolId, Takes};

/// Attributes that register a symbol nowhere.
const PLAIN_ATTRIBUTES: &[&str] = &[
    "available",
    "discardableResult",
    "inlinable",
    "inline",
    "usableFromInline",
    "frozen",
    "MainActor",
    "Sendable",
    "ViewBuilder",
    "preconcurrency",
];

pub fn file(w: &mut Walker, root: Node) {
    // The stubs are builtins, which a project's own names hide.
    if !std::ptr::eq(root.source(), SWIFT.library) {
        let _ = w.enter_namespace([]);
    }
    if root.children().any(|child| child.is("call_expression") || child.is("shebang_line")) {
        w.flag_file(NodeFlags::ENTRY);
    }
    within(w, root);
}

pub fn import(w: &mut Walker, node: Node) {
    let Some(path) = node.child("identifier") else { return };
    let (module, name) = path.text().split_once('.').unwrap_or((path.text(), ""));
    let value = w.module(module);
    w.import(ImportRow { module, name, alias: "", at: node, type_only: false }, value, ExprId::NOTHING);
    w.bind_in(ScopeId::ROOT, Name::of(module), value, Space::TYPE, Bind::DEFINITION);
    if has_modifier(node, &["@_exported"]) {
        w.bind(REEXPORTED.join(Name::of(module)), value, Space::TYPE, Bind::DEFINITION);
    }
}

fn attributes(node: Node<'_>) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
    modifiers(node)
        .filter(|modifier| modifier.is("attribute"))
        .filter_map(|attribute| Some((attribute, attribute.first()?)))
}

/// A property wrapper, a macro or a global actor is a call by what it stands on.
pub fn decorate(w: &mut Walker, node: Node) {
    for (attribute, name) in attributes(node).filter(|(_, name)| name.text().starts_with(char::is_uppercase)) {
        let class = named_type(w, name, false);
        let values = attribute.children().skip(1).filter(|part| !part.next().is_some_and(|next| next.is(":")));
        values.for_each(|value| _ = expression(w, value));
        let unwritten = w.add(Expr::Spread(ExprId::UNKNOWN));
        w.construct(class, &[unwritten], name);
    }
}

/// Members take their access from an extension or a protocol that they are written in.
fn has_access(node: Node, words: &[&str]) -> bool {
    let owner = node.parent().and_then(Node::parent).filter(|owner| owner.has("extension") || owner.has("protocol"));
    has_modifier(node, words) || owner.is_some_and(|owner| has_modifier(owner, words))
}

/// Adds the node for a declaration, with the flags that its modifiers and attributes give.
pub fn define(w: &mut Walker, mut definition: Definition) -> SymbolId {
    definition.flags.set(NodeFlags::EXPORTED, has_access(definition.node, &["public", "open", "package"]));
    for (_, name) in attributes(definition.node) {
        definition.flags |= match name.text() {
            "Test" => NodeFlags::TEST | NodeFlags::TEST_CASE,
            "main" | "UIApplicationMain" | "NSApplicationMain" => NodeFlags::ENTRY,
            other if PLAIN_ATTRIBUTES.contains(&other) => NodeFlags::empty(),
            _ => NodeFlags::DECORATED,
        };
    }
    // SwiftPM reads the `package` of a manifest.
    if definition.name == "package" && w.visible(Name::of("PackageDescription")).is_some() {
        definition.flags |= NodeFlags::ENTRY;
    }
    let symbol = w.define(Definition { name: definition.name.trim_matches('`'), ..definition });
    if let Some(last) = modifiers(definition.node).take_while(|modifier| modifier.is("attribute")).last() {
        w.start_signature_after(symbol, definition, last);
    }
    symbol
}

pub fn in_type(w: &Walker) -> bool {
    matches!(w.scope_kind(w.scope()), ScopeKind::Class { .. } | ScopeKind::Extension { .. })
}

/// Who finds a declaration: its file alone or all, through a type or through an instance.
pub fn reach(w: &Walker, node: Node, space: Space) -> Bind {
    let mut flags = Bind::HOISTED;
    flags.set(Bind::UNEXPORTED, has_access(node, &["private", "fileprivate"]));
    if in_type(w) && space != Space::TYPE {
        flags |= if has_modifier(node, &["static", "class"]) { Bind::STATIC_ONLY } else { Bind::INSTANCE_ONLY };
    }
    flags
}

fn named_declaration(w: &mut Walker, node: Node, kind: NodeKind) -> Option<SymbolId> {
    let name = node.field("name")?;
    let symbol = define(w, Definition::new(kind, name, node));
    let value = w.add(Expr::Symbol(symbol));
    w.bind(name_of(name), value, Space::TYPE, Bind::DEFINITION | reach(w, node, Space::TYPE));
    Some(symbol)
}

pub fn type_declaration(w: &mut Walker, node: Node) {
    let kind = if node.is("protocol_declaration") { NodeKind::Interface } else { NodeKind::Class };
    let Some(symbol) = named_declaration(w, node, kind) else { return };
    let outer = w.enter_symbol(symbol);
    decorate(w, node);
    let _ = w.enter_block();
    let generics = generic_parameters(w, node);
    w.set_generics(symbol, &types_of(&generics));
    let bases = bases(w, node);
    let _ = w.enter_class(symbol, Name::NONE);
    // Extensions know the parameters by name too.
    generics.iter().for_each(|generic| w.bind(generic.name, generic.ty, Space::TYPE, Bind::DEFINITION));
    members(w, node, bases);
    synthesize_initializer(w, node);
    w.leave(outer);
}

fn bases<'t>(w: &mut Walker, node: Node<'t>) -> Vec<(ExprId, Node<'t>)> {
    let written = node.children().filter(|child| child.is("inheritance_specifier")).filter_map(Node::first);
    let with_members =
        written.filter(|base| base.is("user_type") && !matches!(base.text(), "AnyObject" | "Sendable" | "class"));
    with_members.map(|base| (named_type(w, base, false), last_name(base))).collect()
}

fn members(w: &mut Walker, node: Node, bases: Vec<(ExprId, Node)>) {
    // A protocol passes on its default methods, so conforming is inheriting.
    bases.into_iter().for_each(|(base, at)| w.base(base, BaseKind::Inherits, at));
    node.field("body").into_iter().for_each(|body| within(w, body));
}

/// The memberwise initializer of a struct that writes none, which types its arguments.
fn synthesize_initializer(w: &mut Walker, node: Node) {
    let Some(body) = node.field("body").filter(|body| node.has("struct") && !body.has("init_declaration")) else {
        return;
    };
    let class = w.scope();
    let (signature, outer) = w.enter_function(None);
    let is_stored = |member: &Node| {
        member.is("property_declaration") && !member.has("computed_property") && !has_modifier(*member, &["static"])
    };
    for name in body.children().filter(is_stored).flat_map(|stored| stored.fields("name")).map(name_of) {
        let value = w.bound_in(class, name).find(|binding| binding.space == Space::VALUE).map(|binding| binding.value);
        let ty = value.map(|value| w.type_of(value));
        w.parameter(name, ty, Takes::BY_NAME | Takes::OPTIONAL, "");
    }
    w.leave(outer);
    let initializer = w.add(Expr::Function(signature));
    w.bind(Name::CONSTRUCTOR, initializer, Space::FUNCTION, Bind::DEFINITION | Bind::OVERLOAD);
}

pub fn extension(w: &mut Walker, node: Node) {
    let Some(written) = node.field("name") else { return };
    let (shown, name) = match written.kind() {
        "array_type" => ("Array", "Array"),
        "dictionary_type" => ("Dictionary", "Dictionary"),
        "optional_type" => ("Optional", "Optional"),
        _ => (written.text().split('<').next().unwrap_or_default(), last_name(written).text()),
    };
    let outer = w.enter_block();
    let target = if written.is("user_type") { named_type(w, written, false) } else { ty(w, written) };
    let mut arguments = Vec::new();
    for (subject, bound) in requirements(w, node) {
        if subject.text() == "Self" {
            let parts = [target, bound].map(|ty| w.instance(ty));
            let this = w.intersection(&parts);
            w.bind(Name::of("self"), this, Space::VALUE, Bind::DECLARED);
            w.wildcard(parts[1], Bind::empty(), Vec::new());
        } else {
            arguments.push(w.add(Expr::Named { name: name_of(subject), value: bound }));
        }
    }
    let target = w.apply(target, &arguments);
    let bases = bases(w, node);
    w.qualify(shown);
    let _ = w.enter_extension(target, Name::of(name));
    members(w, node, bases);
    w.leave(outer);
}

pub fn type_alias(w: &mut Walker, node: Node) {
    let Some(symbol) = named_declaration(w, node, NodeKind::Class) else { return };
    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let generics = generic_parameters(w, node);
    w.set_generics(symbol, &types_of(&generics));
    let aliased = first_type(w, node);
    w.hold(symbol, aliased);
    w.leave(outer);
}

pub fn enum_cases(w: &mut Walker, node: Node) {
    for name in node.fields("name") {
        let Some(list) = name.next().filter(|next| next.is("enum_type_parameters")) else {
            let this = w.this();
            w.bind(name_of(name), this, Space::VALUE, Bind::DECLARED | Bind::STATIC_ONLY);
            continue;
        };
        let (signature, outer) = w.enter_function(None);
        let mut payload = Vec::new();
        for written in list.children().filter(|&part| is_type(part)) {
            let label = written.previous().filter(|colon| colon.is(":")).and_then(Node::previous).map(name_of);
            let ty = ty(w, written);
            let takes = if label.is_some() { Takes::BY_NAME | Takes::OPTIONAL } else { Takes::OPTIONAL };
            payload.push(w.parameter(label.unwrap_or(Name::NONE), Some(ty), takes, ""));
        }
        let this = w.this();
        w.returns(this);
        w.leave(outer);
        let (maker, payload) = (w.add(Expr::Function(signature)), w.tuple(&payload));
        w.bind(name_of(name), maker, Space::FUNCTION, Bind::DEFINITION | Bind::OVERLOAD | Bind::STATIC_ONLY);
        w.bind(PAYLOAD.join(name_of(name)), payload, Space::VALUE, Bind::DECLARED);
    }
}

/// One of the variables of a `let` or a `var`.
#[derive(Clone, Copy)]
pub struct Variable<'t> {
    pub declaration: Node<'t>,
    pub pattern: Node<'t>,
    pub annotation: Option<Node<'t>>,
    value: Option<Node<'t>>,
    pub accessors: Option<Node<'t>>,
}

pub fn variables(w: &mut Walker, declaration: Node) {
    let mut written: Vec<Variable> = Vec::new();
    for part in operands(declaration) {
        match (part.kind(), written.last_mut()) {
            ("pattern", _) => {
                written.push(Variable { declaration, pattern: part, annotation: None, value: None, accessors: None })
            }
            ("type_annotation", Some(last)) => last.annotation = Some(part),
            ("computed_property" | "protocol_property_requirements" | "willset_didset_block", Some(last)) => {
                last.accessors = Some(part)
            }
            (_, Some(last)) if part.field_name() == "value" => last.value = Some(part),
            _ => {}
        }
    }
    for variable in written {
        match variable.accessors {
            Some(accessors) if !accessors.is("willset_didset_block") => computed_property(w, variable),
            _ => stored(w, variable),
        }
    }
}

fn stored(w: &mut Walker, variable: Variable) {
    let Variable { declaration, pattern, annotation, value, accessors } = variable;
    let name = pattern.field("bound_identifier");
    let is_global = matches!(w.scope_kind(w.scope()), ScopeKind::Namespace(_));
    let constant =
        name.filter(|_| is_global).map(|name| define(w, Definition::new(NodeKind::Constant, name, declaration)));
    let outer = constant.map_or(w.save(), |constant| w.enter_initializer(constant));
    decorate(w, declaration);
    let declared = annotation.map(|annotation| value_in(w, annotation));
    let given = value.map_or(ExprId::NOTHING, |value| expression_as(w, value, declared.unwrap_or(ExprId::UNKNOWN)));
    let held = declared.unwrap_or(given);
    accessors.into_iter().for_each(|block| observers(w, block, held));
    w.leave(outer);
    let mut flags = reach(w, declaration, Space::VALUE) - Bind::HOISTED;
    flags.set(Bind::DECLARED, declared.is_some());
    match (name, constant) {
        (Some(name), Some(constant)) => {
            let held = declared.unwrap_or_else(|| w.add(Expr::Inferred(given)));
            w.hold(constant, held);
            let symbol = w.add(Expr::Symbol(constant));
            w.bind(name_of(name), symbol, Space::VALUE, flags | Bind::DEFINITION);
        }
        (Some(name), None) => w.bind(name_of(name), held, Space::VALUE, flags),
        _ => Pattern::binding(pattern).read(w, held),
    }
}
