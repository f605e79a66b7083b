//! Java's methods, constructors and lambdas.

use kenning_index_format::{NodeFlags, NodeKind};

use super::expressions::expression;
use super::statements::{each, statement};
use super::types::{annotate, array_of, declared_type, optional_type, type_parameters, types_in};
use super::{flags_of, has_modifier};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space, SymbolId, Takes};
use crate::lang::jvm::shapes::{self, METHOD};

/// A parameter, with its type evaluated.
#[derive(Clone, Copy)]
struct Parameter<'t> {
    name: Node<'t>,
    ty: Option<ExprId>,
    written: &'t str,
    is_variadic: bool,
}

impl<'t> Parameter<'t> {
    fn of(w: &mut Walker, node: Node<'t>) -> Option<Self> {
        annotate(w, node);
        let is_variadic = node.is("spread_parameter");
        let (name, written, ty) = match node.kind() {
            "identifier" => (node, None, None),
            "formal_parameter" => (node.field("name")?, node.field("type"), declared_type(w, node)),
            "spread_parameter" => {
                let written = node.children().find(|part| !part.is("modifiers"));
                (node.last()?.field("name")?, written, Some(optional_type(w, written)))
            }
            _ => return None,
        };
        Some(Self { name, ty, written: written.map_or("", Node::text), is_variadic })
    }

    /// As the body sees it.
    fn as_array(self, w: &mut Walker) -> Self {
        let ty = self.ty.map(|ty| if self.is_variadic { array_of(w, ty) } else { ty });
        Self { ty, is_variadic: false, ..self }
    }

    fn declare(self, w: &mut Walker) {
        let name = Name::of(self.name.text());
        let takes = if self.is_variadic { Takes::VARIADIC } else { Takes::empty() };
        let mut value = w.parameter(name, self.ty, takes, self.written);
        if self.is_variadic {
            value = w.literal("Array", &[value]);
        }
        w.bind(name, value, Space::VALUE, if self.ty.is_some() { Bind::DECLARED } else { Bind::empty() });
    }
}

fn parameters<'t>(w: &mut Walker, list: Option<Node<'t>>) -> Vec<Parameter<'t>> {
    match list {
        Some(only) if only.is("identifier") => Parameter::of(w, only).into_iter().collect(),
        _ => list.into_iter().flat_map(Node::children).filter_map(|node| Parameter::of(w, node)).collect(),
    }
}

/// Whether a member is a method that a lambda could stand for.
pub fn is_abstract(member: Node) -> bool {
    member.is("method_declaration")
        && member.field("body").is_none()
        && !has_modifier(member, "static")
        && !has_modifier(member, "default")
        && !member.field("name").is_some_and(|name| matches!(name.text(), "equals" | "hashCode" | "toString"))
}

fn define(w: &mut Walker, node: Node, name: Node) -> SymbolId {
    let mut flags = flags_of(node, name);
    flags.set(NodeFlags::CONSTRUCTOR, node.kind().ends_with("constructor_declaration"));
    flags.set(NodeFlags::ENTRY, name.text() == "main" && (has_modifier(node, "static") || w.this_scope().is_none()));
    // JUnit 3 finds tests by name; the flag counts only in a test file.
    let takes_nothing = node.field("parameters").is_some_and(|list| list.first().is_none());
    if name.text().starts_with("test") && takes_nothing && has_modifier(node, "public") {
        flags |= NodeFlags::TEST_CASE;
    }
    let kind = if w.this_scope().is_some() { NodeKind::Method } else { NodeKind::Function };
    shapes::define(w, Definition { flags, ..Definition::new(kind, name, node) })
}

/// Defines and binds a method or a constructor, and gives it as a function.
pub fn method(w: &mut Walker, node: Node) -> ExprId {
    let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
    let symbol = define(w, node, name);
    let (scope, outer) = (w.scope(), w.enter_symbol(symbol));
    annotate(w, node);
    let _ = w.enter_block();
    let generics = type_parameters(w, node);
    let is_compact = node.is("compact_constructor_declaration");
    let header = if is_compact { node.parent().and_then(Node::parent).unwrap_or(node) } else { node };
    let parameters = parameters(w, header.field("parameters"));
    let result = declared_type(w, node).map_or(ExprId::EXTERNAL, |ty| w.instance(ty));
    types_in(w, node.child("throws"));

    let signature = |w: &mut Walker, parameters: &[Parameter], body: Option<Node>| {
        let (signature, around) = w.enter_function(Some(symbol));
        w.set_function_generics(&generics);
        parameters.iter().for_each(|parameter| parameter.declare(w));
        w.returns(result);
        body.into_iter().for_each(|body| each(w, body));
        w.leave(around);
        w.add(Expr::Function(signature))
    };
    let function = signature(w, &parameters, node.field("body"));
    // Variable arguments may also come as one array.
    let by_array = parameters.last().is_some_and(|last| last.is_variadic).then(|| {
        let parameters: Vec<Parameter> = parameters.iter().map(|parameter| parameter.as_array(w)).collect();
        signature(w, &parameters, None)
    });
    node.field("value").into_iter().for_each(|default| _ = expression(w, default));
    w.leave(outer);

    if let Some(property) = shapes::property_name(name.text()).filter(|_| parameters.is_empty())
        && let (Expr::Function(signature), false) = (w.get(function), has_modifier(node, "static"))
    {
        // Kotlin reads a getter as a property, and only Kotlin looks for members among the extensions.
        let getter = w.add(Expr::Getter(signature));
        w.bind_in(scope, Name::of(&property), getter, Space::EXTENSION, Bind::DEFINITION);
    }
    let is_constructor = w.flags(symbol).contains(NodeFlags::CONSTRUCTOR);
    let name = if is_constructor { Name::CONSTRUCTOR } else { Name::of(name.text()) };
    let mut flags = METHOD;
    flags.set(Bind::FINAL, has_modifier(node, "static") || has_modifier(node, "private"));
    flags.set(Bind::UNEXPORTED, has_modifier(node, "private"));
    for function in [function].into_iter().chain(by_array) {
        w.bind_in(scope, name, function, Space::FUNCTION, flags);
    }
    function
}

/// What a record's pattern finds the component at a position by.
pub fn component_name(position: usize) -> Name {
    Name::fixed("<component>").join(Name(position as u64))
}

/// A record's fields, with the accessors and the constructor that its body leaves to the compiler.
pub fn record_components(w: &mut Walker, record: Node) {
    let members = || record.field("body").into_iter().flat_map(Node::children);
    let written: std::collections::HashSet<&str> = members()
        .filter(|member| member.is("method_declaration"))
        .filter(|method| method.field("parameters").is_some_and(|list| list.first().is_none()))
        .filter_map(|method| Some(method.field("name")?.text()))
        .collect();
    let mut types = Vec::new();
    for component in parameters(w, record.field("parameters")) {
        let Parameter { name, ty, .. } = component.as_array(w);
        let value = w.instance(ty.unwrap_or(ExprId::UNKNOWN));
        w.bind(component_name(types.len()), value, Space::VALUE, Bind::DECLARED);
        types.extend(ty);
        w.bind(Name::of(name.text()), value, Space::VALUE, Bind::DECLARED);
        if !written.contains(name.text()) {
            accessor(w, name, value);
        }
    }
    if !members().any(|member| member.is("compact_constructor_declaration")) {
        // Unless the body writes it out, which is then the function of the same parameters.
        let constructor = shapes::synthetic_function(w, &types, Takes::empty(), ExprId::EXTERNAL);
        w.bind(Name::CONSTRUCTOR, constructor, Space::FUNCTION, METHOD);
    }
}

fn accessor(w: &mut Walker, name: Node, value: ExprId) {
    let flags = NodeFlags::EXPORTED | NodeFlags::IMPLICIT;
    let component = name.parent().unwrap_or(name);
    let symbol = shapes::define(w, Definition { flags, ..Definition::new(NodeKind::Method, name, component) });
    let (signature, outer) = w.enter_function(Some(symbol));
    w.returns(value);
    w.leave(outer);
    let function = w.add(Expr::Function(signature));
    w.bind(Name::of(name.text()), function, Space::FUNCTION, METHOD);
}

pub fn lambda(w: &mut Walker, node: Node) -> ExprId {
    let parameters = parameters(w, node.field("parameters"));
    let (signature, outer) = w.enter_function(None);
    parameters.into_iter().for_each(|parameter| parameter.declare(w));
    match node.field("body") {
        Some(body) if body.is("block") => statement(w, body),
        Some(body) => {
            let value = expression(w, body);
            w.returned(value);
        }
        None => {}
    }
    w.leave(outer);
    w.add(Expr::Function(signature))
}
