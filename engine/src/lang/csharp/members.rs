//! C#'s methods, properties, fields and lambdas.

use kenning_index_format::{NodeFlags, NodeKind};

use super::declarations::{decorate, define};
use super::expressions::{arguments_call, awaited, expression_as};
use super::statements::statement;
use super::types::{declared, holding, ty, type_parameters, value_of};
use super::{CONVERSION, INDEXER, has_modifier, initializer, name_of, operands};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeKind, Space, Takes};

/// Methods that the compiler or the runtime calls unseen.
const PATTERN_METHODS: &[&str] = &[
    "ToString",
    "Equals",
    "GetHashCode",
    "GetEnumerator",
    "GetAsyncEnumerator",
    "MoveNext",
    "GetAwaiter",
    "Deconstruct",
    "Dispose",
    "DisposeAsync",
];

/// What an extension block gives each of its methods.
pub struct Receiver<'t> {
    pub ty: ExprId,
    pub written: &'t str,
}

pub struct Parameter<'t> {
    pub name: Node<'t>,
    ty: Option<Node<'t>>,
    /// None for `params`, which the grammar spells out in the list itself.
    node: Option<Node<'t>>,
}

pub fn written_parameters(list: Node<'_>) -> Vec<Parameter<'_>> {
    if list.is("implicit_parameter") {
        return vec![Parameter { name: list, ty: None, node: None }];
    }
    let parameter = |child| match child {
        _ if Node::is(child, "parameter") => {
            Some(Parameter { name: child.field("name")?, ty: child.field("type"), node: Some(child) })
        }
        _ => (child.field_name() == "name").then(|| Parameter { name: child, ty: list.field("type"), node: None }),
    };
    list.children().filter_map(parameter).collect()
}

/// Declares the parameters of the current function, and returns their values.
pub fn parameters(w: &mut Walker, list: Node) -> Vec<ExprId> {
    written_parameters(list).into_iter().map(|parameter| parameter.declare(w)).collect()
}

impl Parameter<'_> {
    fn declare(self, w: &mut Walker) -> ExprId {
        let name = name_of(self.name.text());
        let whole = self.ty.map(|written| ty(w, written));
        let default = self.node.and_then(initializer);
        let mut takes = Takes::empty();
        takes.set(Takes::OPTIONAL, default.is_some());
        takes.set(Takes::RECEIVER, self.node.is_some_and(|node| has_modifier(node, "this")));
        takes.set(Takes::VARIADIC, self.node.is_none() && self.ty.is_some());
        let written = self.ty.map_or("", Node::text);
        let value = match whole.filter(|_| takes == Takes::VARIADIC) {
            // It takes the items, or else the collection itself.
            Some(collection) => {
                let value = w.instance(collection);
                let item = super::expressions::element(w, value);
                let either = w.union(&[item, value]);
                let either = w.type_of(either);
                w.parameter(name, Some(either), takes, written);
                value
            }
            None => w.parameter(name, whole, takes, written),
        };
        self.node.into_iter().for_each(|node| decorate(w, node));
        default.into_iter().for_each(|default| _ = expression_as(w, default, value));
        w.bind(name, value, Space::VALUE, if whole.is_some() { Bind::DECLARED } else { Bind::empty() });
        value
    }
}

/// A method, a constructor, a destructor, an operator or a local function.
pub fn function(w: &mut Walker, node: Node, receiver: Option<Receiver>) {
    let Some(at) = node.field("name").or(node.field("operator")).or(node.field("type")) else { return };
    let name = match node.kind() {
        "destructor_declaration" => format!("~{}", at.text()),
        "operator_declaration" => format!("operator{}", at.text()),
        "conversion_operator_declaration" => format!("operator {}", super::last_name(at).text()),
        _ => at.text().to_owned(),
    };
    let is_local = node.is("local_function_statement");
    let definition = Definition::new(if is_local { NodeKind::Function } else { NodeKind::Method }, at, node);
    let symbol = define(w, Definition { name: &name, flags: function_flags(node, &name), ..definition });

    // No code names the class of an extension method that is called unseen.
    if let Some(class) = w.symbol().filter(|_| node.is("method_declaration") && has_modifier(node, "static")) {
        let unseen = w.flags(symbol) & NodeFlags::IMPLICIT;
        w.shown(class).flags |= unseen;
    }

    let outer = w.enter_symbol(symbol);
    decorate(w, node);
    let _ = w.enter_block();
    let generics = type_parameters(w, node);
    let (signature, _) = w.enter_function(Some(symbol));
    w.set_function_generics(&generics);
    receiver
        .into_iter()
        .for_each(|receiver| _ = w.parameter(Name::NONE, Some(receiver.ty), Takes::RECEIVER, receiver.written));
    node.field("parameters").into_iter().for_each(|list| _ = parameters(w, list));
    let result = declared(w, node.field("returns").or(node.field("type"))).unwrap_or(ExprId::NOTHING);
    w.returns(result);
    node.child("explicit_interface_specifier")
        .and_then(Node::first)
        .into_iter()
        .for_each(|contract| _ = ty(w, contract));
    node.child("constructor_initializer").into_iter().for_each(|first| chained_constructor(w, first));
    body(w, node.field("body"));
    w.leave(outer);

    let is_extension =
        w.signature(signature).parameters.first().is_some_and(|first| first.takes.contains(Takes::RECEIVER));
    let function = w.add(Expr::Function(signature));
    let overload = Bind::DEFINITION | Bind::OVERLOAD;
    match node.kind() {
        "local_function_statement" => {
            w.bind(name_of(&name), function, Space::FUNCTION, Bind::DEFINITION | Bind::HOISTED)
        }
        "constructor_declaration" if !has_modifier(node, "static") => {
            w.bind(Name::CONSTRUCTOR, function, Space::FUNCTION, overload)
        }
        "conversion_operator_declaration" if node.has("implicit") => {
            w.bind(CONVERSION, function, Space::FUNCTION, overload)
        }
        "operator_declaration" => w.bind(name_of(&name), function, Space::FUNCTION, overload | Bind::FINAL),
        "method_declaration" if is_extension => extension_method(w, node, name_of(&name), function),
        "method_declaration" => bind_member(w, node, name_of(&name), function, Space::FUNCTION),
        _ => {}
    }
}

fn function_flags(node: Node, name: &str) -> NodeFlags {
    match node.kind() {
        "constructor_declaration" if has_modifier(node, "static") => NodeFlags::IMPLICIT,
        "constructor_declaration" => NodeFlags::CONSTRUCTOR,
        "method_declaration" if name == "Main" && has_modifier(node, "static") => NodeFlags::ENTRY,
        "method_declaration" if is_polyfill(node) => NodeFlags::IMPLICIT,
        "method_declaration" | "local_function_statement" if !PATTERN_METHODS.contains(&name) => NodeFlags::empty(),
        _ => NodeFlags::IMPLICIT,
    }
}

/// An extension method whose `this` was blanked, and that older frameworks call instead of a library's.
fn is_polyfill(method: Node) -> bool {
    method.field("parameters").is_some_and(|list| {
        list.text().trim_start_matches('(').trim_start().starts_with("this ")
            && !list.first().is_some_and(|first| has_modifier(first, "this"))
    })
}

/// It is a static method of its class, and in scope wherever the class's namespace is.
fn extension_method(w: &mut Walker, node: Node, name: Name, function: ExprId) {
    let flags = Bind::DEFINITION | Bind::OVERLOAD | Bind::FINAL;
    if let Some(class) = w.this_scope() {
        w.bind_in(class, name, function, Space::FUNCTION | Space::EXTENSION, flags | Bind::STATIC_ONLY);
    }
    if !has_modifier(node, "public") && !has_modifier(node, "internal") {
        return;
    }
    let namespace = w.scopes_outwards().find(|&scope| matches!(w.scope_kind(scope), ScopeKind::Namespace(_)));
    namespace.into_iter().for_each(|namespace| w.bind_in(namespace, name, function, Space::EXTENSION, flags));
}

fn bind_member(w: &mut Walker, node: Node, name: Name, value: ExprId, space: Space) {
    let is = |word| has_modifier(node, word);
    let in_interface = w.symbol().is_some_and(|owner| w.kind(owner) == NodeKind::Interface);
    let is_explicit = node.has("explicit_interface_specifier");
    let is_open = ["virtual", "abstract", "override"].into_iter().any(is);
    // Any public method may implement an interface's; `new` says that it stands for nothing inherited.
    let may_implement = (in_interface || is_explicit || is("public")) && !is("static") && !is("new");
    let mut flags = Bind::DEFINITION;
    flags.set(Bind::OVERLOAD, space == Space::FUNCTION);
    flags.set(Bind::FINAL, !is_open && !may_implement && !in_interface);
    // A static member is also found through an instance, which is how `Color.Red` works beside a property `Color`.
    flags.set(Bind::INSTANCE_ONLY, !is("static") && space == Space::FUNCTION);
    // The other parts of a partial type see what is private, too.
    let is_whole = matches!(w.scope_kind(w.scope()), ScopeKind::Class { shared: Name::NONE, .. });
    flags.set(Bind::UNEXPORTED, is_whole && is("private") && !is("protected"));
    // An explicit implementation overrides, but no name finds it.
    w.bind(name, value, if is_explicit { Space::empty() } else { space }, flags);
}

fn chained_constructor(w: &mut Walker, node: Node) {
    let object = if node.has("base") { w.superclass() } else { w.this() };
    let constructor = w.member(object, Name::CONSTRUCTOR, Space::FUNCTION);
    arguments_call(w, node.child("argument_list"), |w, args| w.call(constructor, args, node));
}

/// A block, or an expression with or without its arrow.
fn body(w: &mut Walker, node: Option<Node>) {
    match node {
        Some(block) if block.is("block") => statement(w, block),
        Some(clause) if clause.is("arrow_expression_clause") => returned(w, operands(clause).next()),
        value => returned(w, value),
    }
}

pub fn returned(w: &mut Walker, value: Option<Node>) {
    let Some(value) = value else { return };
    let promised = w.function().map_or(ExprId::NOTHING, |function| w.signature(function).returns);
    let expected = match promised {
        ExprId::NOTHING => ExprId::UNKNOWN,
        _ if super::expressions::is_target_typed(value) => {
            let eventual = awaited(w, promised);
            w.fallback(eventual, promised)
        }
        _ => promised,
    };
    let value = expression_as(w, value, expected);
    w.returned(value);
}

/// A property, an indexer, or an event with accessors: one symbol for all its accessors.
pub fn property(w: &mut Walker, node: Node) {
    let Some(at) = node.field("name").or(node.child("this")) else { return };
    let is_indexer = node.is("indexer_declaration");
    let definition = Definition::new(NodeKind::Method, at, node);
    let name = if is_indexer { INDEXER } else { at.text() };
    let symbol = define(w, Definition { name, body: node.field("accessors").or(node.field("value")), ..definition });
    let (signature, outer) = w.enter_function(Some(symbol));
    decorate(w, node);
    node.field("parameters").into_iter().for_each(|list| _ = parameters(w, list));
    let value = value_of(w, node.field("type"));
    w.returns(value);
    body(w, node.field("value"));
    for accessor in node.field("accessors").into_iter().flat_map(Node::children) {
        let inside = w.enter_block();
        if !accessor.has("get") {
            w.bind(Name::of("value"), value, Space::VALUE, Bind::DECLARED);
        }
        body(w, accessor.field("body"));
        w.leave(inside);
    }
    w.leave(outer);
    let (member, space) =
        if is_indexer { (Expr::Function(signature), Space::FUNCTION) } else { (Expr::Getter(signature), Space::VALUE) };
    let member = w.add(member);
    bind_member(w, node, name_of(name), member, space);
}

/// The fields or the locals of one declaration.
pub fn variables(w: &mut Walker, declaration: Node) {
    let written = declared(w, declaration.field("type"));
    for declarator in declaration.children().filter(|child| child.is("variable_declarator")) {
        let Some(name) = declarator.field("name") else { continue };
        let name = name_of(name.text());
        written.into_iter().for_each(|value| w.bind(name, value, Space::VALUE, Bind::DECLARED));
        let expected = written.unwrap_or(ExprId::UNKNOWN);
        let value = initializer(declarator).map_or(ExprId::UNKNOWN, |value| expression_as(w, value, expected));
        if written.is_none() {
            w.bind(name, value, Space::VALUE, Bind::empty());
        }
    }
}

pub fn lambda(w: &mut Walker, node: Node) -> ExprId {
    let (signature, outer) = w.enter_function(None);
    node.fields("parameters").filter(|list| list.is_named()).for_each(|list| _ = parameters(w, list));
    declared(w, node.field("type")).into_iter().for_each(|result| w.returns(result));
    body(w, node.field("body").or(node.child("block")));
    if has_modifier(node, "async") && node.field("type").is_none() {
        let result = w.result();
        let task = holding(w, "Task", &[result]);
        w.returns(task);
    }
    w.leave(outer);
    w.add(Expr::Function(signature))
}
