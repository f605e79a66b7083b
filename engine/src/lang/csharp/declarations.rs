//! C#'s files, namespaces, `using`s and type declarations.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::{arguments_call, expression, expression_as};
use super::members::{Receiver, function, parameters, written_parameters};
use super::statements::statement;
use super::types::{named_type, optional_type, ty, type_parameters, value_of};
use super::{
    GLOBAL_USINGS, LIBRARY, VALUE_TYPE, has_modifier, item_name, last_name, name_of, operands, operator, type_name,
};
use crate::extract::{Definition, ImportRow, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeKind, Space, SymbolId};

const TEST_ATTRIBUTES: &[&str] = &["Test", "TestCase", "TestCaseSource", "TestMethod", "DataTestMethod"];

/// Attributes that register a symbol nowhere.
const PLAIN_ATTRIBUTES: &[&str] = &[
    "Obsolete",
    "MethodImpl",
    "SuppressMessage",
    "DebuggerStepThrough",
    "DebuggerDisplay",
    "Conditional",
    "Pure",
    "Flags",
    "Serializable",
    "EditorBrowsable",
    "ExcludeFromCodeCoverage",
];

pub fn unit(w: &mut Walker, root: Node) {
    let library = w.add(Expr::Namespace(Name::path([LIBRARY])));
    w.wildcard(library, Bind::empty(), Vec::new());
    let outer = w.enter_namespace([]);
    let project = w.module("");
    w.wildcard(project, Bind::UNEXPORTED, Vec::new());
    global_usings(w, root);
    // Top-level statements are the body of one method, wherever the types stand between them.
    let program = w.enter_block();
    for written in root.children().filter(|child| child.is("global_statement")) {
        w.flag_file(NodeFlags::ENTRY);
        statement(w, written);
    }
    w.leave(program);
    root.children().filter(|child| !child.is("global_statement")).for_each(|child| statement(w, child));
    w.leave(outer);
}

fn global_usings(w: &mut Walker, root: Node) {
    let mut directives = root.children().filter(|child| child.is("using_directive") && child.has("global")).peekable();
    if directives.peek().is_some() {
        let outer = w.enter_object();
        let object = w.add(Expr::Object(w.scope()));
        directives.for_each(|directive| using(w, directive, Bind::empty()));
        w.leave(outer);
        w.bind(GLOBAL_USINGS, object, Space::VALUE, Bind::DEFINITION);
    }
}

fn segments(name: Node<'_>) -> impl Iterator<Item = &str> + Clone {
    let words = name.descendants().filter(|part| part.is("identifier") && part.field_name() != "alias");
    words.map(|word| word.text().trim_start_matches('@'))
}

pub fn namespace(w: &mut Walker, node: Node) {
    let outer = w.save();
    for segment in node.field("name").into_iter().flat_map(segments) {
        let _ = w.enter_namespace([segment]);
    }
    let members = node.field("body").unwrap_or(node).children();
    members.filter(|member| member.field_name() != "name").for_each(|member| statement(w, member));
    // What the parser left outside a file-scoped namespace is in it all the same.
    if node.is("namespace_declaration") {
        w.leave(outer);
    }
}

pub fn using(w: &mut Walker, node: Node, visibility: Bind) {
    let Some(target) = node.last() else { return };
    let alias = node.field("name").filter(|&alias| alias != target);
    let row =
        ImportRow { module: target.text(), name: "", alias: alias.map_or("", Node::text), at: node, type_only: false };
    let source = match target.kind() {
        _ if alias.is_none() && !node.has("static") => used_namespace(w, target),
        "identifier" | "generic_name" | "qualified_name" | "alias_qualified_name" => named_type(w, target, ""),
        _ => ty(w, target),
    };
    w.import(row, source, ExprId::NOTHING);
    match alias {
        Some(alias) => w.bind(name_of(alias.text()), source, Space::TYPE, Bind::DEFINITION | visibility),
        None => w.wildcard(source, visibility | Bind::SHALLOW, Vec::new()),
    }
}

/// The namespace of that name in the nearest one around the directive that has any.
fn used_namespace(w: &mut Walker, name: Node) -> ExprId {
    let path_of = |scope| if let ScopeKind::Namespace(path) = w.scope_kind(scope) { Some(path) } else { None };
    let around: Vec<Name> = w.scopes_outwards().filter_map(path_of).collect();
    around.into_iter().rev().fold(ExprId::EXTERNAL, |further, start| {
        let nearer = w.add(Expr::Namespace(segments(name).map(Name::of).fold(start, Name::join)));
        w.fallback(nearer, further)
    })
}

fn attributes(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let lists = node.children().filter(|child| child.is("attribute_list"));
    lists.flat_map(Node::children).filter(|child| child.is("attribute"))
}

/// An attribute is an instantiation by what it stands on.
pub fn attribute(w: &mut Walker, node: Node) {
    let Some(name) = node.field("name") else { return };
    let spellings = ["Attribute", ""].map(|suffix| named_type(w, name, suffix));
    let class = w.operator(operator::ATTRIBUTE, &spellings);
    let made = w.instance(class);
    let mut args = Vec::new();
    for argument in node.child("attribute_argument_list").into_iter().flat_map(Node::children) {
        let value = operands(argument).last().map_or(ExprId::UNKNOWN, |value| expression(w, value));
        match argument.field("name") {
            Some(property) if argument.has("=") => _ = w.read_member(made, property, Space::VALUE),
            Some(label) => args.push(w.add(Expr::Named { name: name_of(label.text()), value })),
            None => args.push(value),
        }
    }
    w.construct(class, &args, last_name(name));
}

pub fn decorate(w: &mut Walker, node: Node) {
    attributes(node).for_each(|written| attribute(w, written));
}

/// Adds the node for a declaration, with the flags that its modifiers and attributes give.
pub fn define(w: &mut Walker, mut definition: Definition) -> SymbolId {
    let node = definition.node;
    let is_contract = w.symbol().is_some_and(|owner| w.kind(owner) == NodeKind::Interface);
    if is_contract || has_modifier(node, "public") || has_modifier(node, "protected") {
        definition.flags |= NodeFlags::EXPORTED;
    }
    for name in attributes(node).filter_map(|attribute| attribute.field("name")) {
        let name = last_name(name).text().trim_end_matches("Attribute");
        if TEST_ATTRIBUTES.contains(&name) || name.ends_with("Fact") || name.ends_with("Theory") {
            definition.flags |= NodeFlags::TEST | NodeFlags::TEST_CASE;
        } else if !PLAIN_ATTRIBUTES.contains(&name) {
            definition.flags |= NodeFlags::DECORATED;
        }
    }
    let symbol = w.define(Definition { name: definition.name.trim_start_matches('@'), ..definition });
    if let Some(last) = node.children().take_while(|child| child.is("attribute_list")).last() {
        w.start_signature_after(symbol, definition, last);
    }
    if w.shown(symbol).doc.contains('<') {
        let prose = without_tags(&w.shown(symbol).doc);
        w.document(symbol, &prose);
    }
    symbol
}

/// An XML doc comment as prose. An empty element, such as `<see cref="Cart"/>`, leaves what it names.
fn without_tags(doc: &str) -> String {
    let mut pieces = doc.split('<');
    let mut prose = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (tag, text) = piece.split_once('>').unwrap_or(("", ""));
        prose.extend(tag.split('"').nth(1).filter(|_| tag.ends_with('/')));
        prose.push_str(text);
    }
    prose
}

pub fn type_declaration(w: &mut Walker, node: Node) {
    let Some(written) = node.field("name") else { return };
    let kind = if node.is("interface_declaration") { NodeKind::Interface } else { NodeKind::Class };
    let name = type_name(written.text(), node.child("type_parameter_list").map_or(0, |list| list.children().count()));
    let shared = if has_modifier(node, "partial") { full_name(w, name) } else { Name::NONE };
    let symbol = define(w, Definition::new(kind, written, node));
    let class = w.add(Expr::Symbol(symbol));
    let visibility = if has_modifier(node, "file") { Bind::UNEXPORTED } else { Bind::empty() };
    w.bind(name, class, Space::TYPE, Bind::DEFINITION | visibility);

    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let generics = type_parameters(w, node);
    w.set_generics(symbol, &generics);
    let bases = bases(w, node);
    let _ = w.enter_class(symbol, shared);
    bases.into_iter().for_each(|(base, kind, at)| w.base(base, kind, at));
    decorate(w, node);
    if node.has("struct") || node.has("enum") {
        w.bind(VALUE_TYPE, ExprId::EXTERNAL, Space::VALUE, Bind::DECLARED);
    }
    if node.is("delegate_declaration") {
        delegate(w, node);
    } else {
        primary_constructor(w, node);
    }
    node.field("body").into_iter().for_each(|body| statement(w, body));
    w.leave(outer);
}

/// What the parts of a partial type have in common.
fn full_name(w: &Walker, name: Name) -> Name {
    match w.scope_kind(w.scope()) {
        ScopeKind::Class { shared, .. } if shared != Name::NONE => shared.join(name),
        ScopeKind::Class { .. } => w
            .scopes_outwards()
            .fold(name, |name, scope| name.join(w.scope_kind(scope).adds_to().unwrap_or(w.namespace()))),
        _ => w.namespace().join(name),
    }
}

fn bases<'t>(w: &mut Walker, node: Node<'t>) -> Vec<(ExprId, BaseKind, Node<'t>)> {
    if node.is("enum_declaration") {
        return vec![(w.builtin("Enum"), BaseKind::Implements, node)];
    }
    let written = node.child("base_list").into_iter().flat_map(Node::children).filter(|base| !base.is("argument_list"));
    let base = |(index, base): (usize, Node<'t>)| {
        let base = base.field("type").unwrap_or(base);
        let name = last_name(base);
        // Only convention tells a first base that is an interface from one that is a class.
        let is_contract = index > 0 || matches!(name.text().as_bytes(), [b'I', b'A'..=b'Z', b'a'..=b'z', ..]);
        (ty(w, base), if is_contract { BaseKind::Implements } else { BaseKind::Inherits }, name)
    };
    written.enumerate().map(base).collect()
}

/// Its parameters are in scope throughout the type, and are a record's properties.
fn primary_constructor(w: &mut Walker, node: Node) {
    let Some(list) = node.child("parameter_list") else { return };
    let (signature, outer) = w.enter_function(None);
    let values = parameters(w, list);
    let passed = node
        .child("base_list")
        .and_then(|bases| bases.child("argument_list").or(bases.first()?.child("argument_list")));
    if let Some(passed) = passed {
        let parent = w.superclass();
        let constructor = w.member(parent, Name::CONSTRUCTOR, Space::FUNCTION);
        arguments_call(w, Some(passed), |w, args| w.call(constructor, args, passed));
    }
    w.leave(outer);
    let constructor = w.add(Expr::Function(signature));
    w.bind(Name::CONSTRUCTOR, constructor, Space::FUNCTION, Bind::DEFINITION | Bind::OVERLOAD);
    for (index, (parameter, value)) in written_parameters(list).into_iter().zip(values).enumerate() {
        w.bind(name_of(parameter.name.text()), value, Space::VALUE, Bind::DECLARED);
        if node.is("record_declaration") {
            w.bind(item_name(index), value, Space::VALUE, Bind::DECLARED);
        }
    }
}

fn delegate(w: &mut Walker, node: Node) {
    let (signature, outer) = w.enter_function(None);
    node.field("parameters").into_iter().for_each(|list| _ = parameters(w, list));
    let result = value_of(w, node.field("type"));
    w.returns(result);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    for name in [Name::CALL, Name::of("Invoke")] {
        w.bind(name, function, Space::FUNCTION, Bind::DEFINITION);
    }
}

pub fn enum_member(w: &mut Walker, node: Node) {
    let Some(name) = node.field("name") else { return };
    decorate(w, node);
    let value = w.this();
    w.bind(name_of(name.text()), value, Space::VALUE, Bind::DECLARED);
    node.field("value").into_iter().for_each(|written| _ = expression_as(w, written, value));
}

/// `extension(Cart cart) { ... }`: each method in it takes the receiver first.
pub fn extension_block(w: &mut Walker, node: Node) {
    let outer = w.enter_block();
    type_parameters(w, node);
    let written = node.child("receiver_parameter");
    let ty = optional_type(w, written.and_then(|receiver| receiver.field("type")));
    if let Some(name) = written.and_then(|receiver| receiver.field("name")) {
        let value = w.instance(ty);
        w.bind(name_of(name.text()), value, Space::VALUE, Bind::DECLARED);
    }
    for member in node.child("extension_body").into_iter().flat_map(Node::children) {
        match written.filter(|_| member.is("method_declaration")) {
            Some(written) => function(w, member, Some(Receiver { ty, written: written.text() })),
            None => statement(w, member),
        }
    }
    w.leave(outer);
}
