//! Scala's types, type parameters, type members and annotations.

use kenning_index_format::NodeKind;

use super::{Walk, name_of, named, word};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Space, Takes};
use crate::lang::jvm::shapes;

/// The simple name in `a.b.Name[T]` or `Name(arguments)`.
pub fn last_name(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "stable_type_identifier" | "stable_identifier" | "projected_type" => node.last().unwrap_or(node),
        _ => node.first().map_or(node, last_name),
    }
}

impl<'t> Walk<'_, 't> {
    pub(super) fn optional_type(&mut self, node: Option<Node<'t>>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.ty(node))
    }

    pub(super) fn ty(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "type_identifier" => shapes::basic_type(self.w, word(node)).unwrap_or_else(|| {
                let name = self.w.lookup(name_of(node), Space::TYPE);
                self.w.reference(name, node)
            }),
            "stable_type_identifier" | "projected_type" => {
                let Some(outer) = node.first() else { return ExprId::UNKNOWN };
                let holder = if node.is("projected_type") { self.ty(outer) } else { self.qualifier(outer) };
                let member = self.w.read_member(holder, last_name(node), Space::TYPE);
                shapes::nested_type(self.w, member, word(last_name(outer)), word(last_name(node)))
            }
            "generic_type" => {
                let generic = self.optional_type(node.first());
                self.with_arguments(generic, node.child("type_arguments"))
            }
            "function_type" => {
                let parameters = self.types_in(node.field("parameter_types"));
                let result = self.optional_type(node.field("return_type"));
                let result = self.w.instance(result);
                let function = shapes::synthetic_function(self.w, &parameters, Takes::empty(), result);
                self.w.type_of(function)
            }
            "tuple_type" if node.first() != node.last() => {
                let items: Vec<ExprId> =
                    self.types_in(Some(node)).into_iter().map(|item| self.w.instance(item)).collect();
                let tuple = self.w.tuple(&items);
                self.w.type_of(tuple)
            }
            "singleton_type" => {
                let value = node.first().map_or(ExprId::UNKNOWN, |path| self.qualifier(path));
                self.w.type_of(value)
            }
            "compound_type" => {
                let parts = self.types_in(Some(node));
                self.w.intersection(&parts)
            }
            "infix_type" => {
                let sides = ["left", "right"].map(|side| self.optional_type(node.field(side)));
                match node.field("operator").map_or("", Node::text) {
                    "|" => self.w.union(&sides),
                    "&" => self.w.intersection(&sides),
                    "<:" => sides[1],
                    _ => ExprId::UNKNOWN,
                }
            }
            "wildcard" => shapes::any_type_argument(self.w),
            "structural_type" | "refinement" | "match_type" | "type_lambda" | "literal_type" => ExprId::UNKNOWN,
            _ => self.optional_type(node.field("type").or(node.first())),
        }
    }

    fn types_in(&mut self, list: Option<Node<'t>>) -> Vec<ExprId> {
        list.into_iter().flat_map(Node::children).map(|one| self.ty(one)).collect()
    }

    pub(super) fn with_arguments(&mut self, generic: ExprId, list: Option<Node<'t>>) -> ExprId {
        let arguments = self.types_in(list);
        self.w.apply(generic, &arguments)
    }

    /// Declares a definition's type parameters in the current block.
    pub(super) fn type_parameters(&mut self, definition: Node<'t>) -> Vec<ExprId> {
        let parameters = definition.child("type_parameters").into_iter().flat_map(Node::children);
        let parts = parameters.flat_map(|part| match part.kind().ends_with("variant_type_parameter") {
            true => part.children().collect(),
            false => vec![part],
        });
        let (mut declared, mut bounds) = (Vec::new(), Vec::new());
        for part in parts {
            match part.field_name() {
                "name" => declared.push(shapes::declare_type_variable(self.w, word(part))),
                "bound" => bounds.extend(declared.last().map(|&(variable, _)| (variable, part))),
                _ => {}
            }
        }
        for (variable, bound) in bounds {
            let ty = self.ty(bound);
            if bound.is("upper_bound") {
                self.w.constrain(variable, ty);
            }
        }
        declared.into_iter().map(|(_, ty)| ty).collect()
    }

    /// An alias; an abstract type, which stands for its upper bound; or an opaque type, which is a class.
    pub(super) fn type_member(&mut self, node: Node<'t>) {
        let Some(name) = node.field("name") else { return };
        let flags = self.flags_of(node, word(name));
        let symbol = shapes::define(self.w, Definition { flags, ..Definition::new(NodeKind::Class, name, node) });
        let alias = self.w.add(Expr::Symbol(symbol));
        self.w.bind(name_of(name), alias, Space::TYPE, Bind::DEFINITION | Bind::HOISTED);
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.type_parameters(node);
        self.w.set_generics(symbol, &generics);
        let ty = self.optional_type(named(node, "type").next().or(node.child("upper_bound")));
        if node.has("opaque_modifier") {
            self.enter_class(node, symbol);
        } else {
            self.w.hold(symbol, ty);
        }
        self.w.leave(outer);
    }

    pub(super) fn annotate(&mut self, definition: Node<'t>) {
        for annotation in definition.children().filter(|part| part.is("annotation")) {
            self.optional_type(annotation.first());
            named(annotation, "arguments").for_each(|list| _ = self.arguments(list));
        }
    }
}
