//! Java's classes, interfaces, enums and records, and their fields.

use kenning_index_format::NodeKind;

use super::expressions::{arguments, expression_of_type};
use super::types::{annotate, declared_type, last_name, ty, type_parameters, with_dimensions};
use super::{annotation_names, flags_of, has_modifier, is_in_interface, methods, statements};
use crate::extract::{Definition, Node, Walker};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, Space, SymbolId};
use crate::lang::jvm::{CLASS, shapes};

pub fn class(w: &mut Walker, node: Node) {
    let Some(name) = node.field("name") else { return statements::each(w, node) };
    let is_interface = node.is("interface_declaration") || node.is("annotation_type_declaration");
    let kind = if is_interface { NodeKind::Interface } else { NodeKind::Class };
    let symbol = shapes::define(w, Definition { flags: flags_of(node, name), ..Definition::new(kind, name, node) });
    let class = w.add(Expr::Symbol(symbol));
    w.bind(Name::of(name.text()), class, CLASS, Bind::DEFINITION);

    let outer = w.enter_symbol(symbol);
    let _ = w.enter_block();
    let generics = type_parameters(w, node);
    w.set_generics(symbol, &generics);
    let bases = bases(w, node);
    let _ = w.enter_class(symbol, Name::NONE);
    annotate(w, node);
    if node.is("enum_declaration") {
        shapes::make_enum(w, symbol, node);
    } else if node.is("record_declaration") {
        methods::record_components(w, node);
    }
    bases.into_iter().for_each(|(base, kind, at)| w.base(base, kind, at));
    if let Some(body) = node.field("body") {
        members(w, body);
        generated_builder(w, node, symbol);
    }
    w.leave(outer);
}

fn bases<'t>(w: &mut Walker, node: Node<'t>) -> Vec<(ExprId, BaseKind, Node<'t>)> {
    let mut bases = Vec::new();
    for clause in node.children() {
        let (list, kind) = match clause.kind() {
            "superclass" => (Some(clause), BaseKind::Inherits),
            "extends_interfaces" => (clause.first(), BaseKind::Inherits),
            "super_interfaces" => (clause.first(), BaseKind::Implements),
            _ => continue,
        };
        bases.extend(list.into_iter().flat_map(Node::children).map(|base| (ty(w, base), kind, last_name(base))));
    }
    bases
}

/// The class that `node` makes of `base` and a body, as an instance.
pub fn anonymous_class(w: &mut Walker, node: Node, base: ExprId, body: Node) -> ExprId {
    let symbol = shapes::define_anonymous(w, node, Some(body));
    let outer = shapes::enter_unnamed_class(w, symbol);
    w.base(base, BaseKind::Inherits, node);
    members(w, body);
    w.leave(outer);
    shapes::instance_of(w, symbol)
}

fn members(w: &mut Walker, body: Node) {
    let mut abstract_methods = body.children().filter(|&member| methods::is_abstract(member));
    let functional = abstract_methods.next().filter(|_| body.is("interface_body") && abstract_methods.next().is_none());
    for member in body.children() {
        match member.kind() {
            "method_declaration" if Some(member) == functional => {
                let function = methods::method(w, member);
                w.bind(Name::CALL, function, Space::FUNCTION, Bind::DEFINITION);
            }
            "field_declaration" | "constant_declaration" => field(w, member),
            "enum_constant" => enum_constant(w, member),
            "enum_body_declarations" | "ERROR" => members(w, member),
            _ => statements::statement(w, member),
        }
    }
}

fn field(w: &mut Walker, node: Node) {
    let is_constant = is_in_interface(node) || (has_modifier(node, "static") && has_modifier(node, "final"));
    let mut item = None;
    for declarator in node.fields("declarator") {
        let Some(name) = declarator.field("name") else { continue };
        let constant = is_constant.then(|| {
            let (body, flags) = (declarator.field("value"), flags_of(node, name));
            shapes::define(w, Definition { body, flags, ..Definition::new(NodeKind::Constant, name, node) })
        });
        let outer = constant.map_or(w.save(), |constant| w.enter_initializer(constant));
        let item = *item.get_or_insert_with(|| {
            annotate(w, node);
            declared_type(w, node).unwrap_or(ExprId::UNKNOWN)
        });
        let ty = with_dimensions(w, item, declarator);
        let value = w.instance(ty);
        declarator.field("value").into_iter().for_each(|initializer| _ = expression_of_type(w, initializer, value));
        w.leave(outer);
        match constant {
            Some(constant) => shapes::bind_constant(w, Name::of(name.text()), constant, value, Bind::empty()),
            None => {
                w.bind(Name::of(name.text()), value, Space::VALUE, Bind::DECLARED);
                generated_getter(w, node, name.text(), value);
            }
        }
    }
}

fn enum_constant(w: &mut Walker, node: Node) {
    let (Some(name), Some(class)) = (node.field("name"), w.symbol()) else { return };
    let constant = shapes::define_enum_constant(w, class, name, node);
    let outer = w.enter_initializer(constant);
    annotate(w, node);
    let (args, ty) = (arguments(w, node.field("arguments")), w.add(Expr::Symbol(class)));
    let constructor = w.member(ty, Name::CONSTRUCTOR, Space::FUNCTION);
    w.call(constructor, &args, name);
    node.field("body").into_iter().for_each(|body| _ = anonymous_class(w, node, ty, body));
    w.leave(outer);
}

/// The getter that Lombok writes for a field, which carries the field's type down a chain of calls.
fn generated_getter(w: &mut Walker, field: Node, name: &str, value: ExprId) {
    let class = field.parent().and_then(Node::parent);
    let mut annotations = annotation_names(field).chain(class.into_iter().flat_map(annotation_names));
    if annotations.any(|annotation| matches!(annotation, "Getter" | "Data" | "Value")) {
        shapes::bind_synthetic_method(w, &shapes::getter_name(name), &[], value);
    }
}

/// The builder that Lombok writes for a class: a method for each field, and `build`.
fn generated_builder(w: &mut Walker, class: Node, symbol: SymbolId) {
    if !annotation_names(class).any(|annotation| matches!(annotation, "Builder" | "SuperBuilder")) {
        return;
    }
    let outer = w.enter_object();
    let (builder, built) = (w.add(Expr::Object(w.scope())), shapes::instance_of(w, symbol));
    let declarators = class.field("body").into_iter().flat_map(Node::children).flat_map(|one| one.fields("declarator"));
    for name in declarators.filter_map(|declarator| declarator.field("name")) {
        shapes::bind_synthetic_method(w, name.text(), &[ExprId::UNKNOWN], builder);
    }
    shapes::bind_synthetic_method(w, "build", &[], built);
    w.leave(outer);
    shapes::bind_synthetic_method(w, "builder", &[], builder);
}
