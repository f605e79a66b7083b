//! Kotlin's properties and local variables.

use kenning_index_format::NodeKind;

use super::types::receiver_type;
use super::{PROPERTY, Statements, Walk, after, has_modifier, name_of, word};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::lang::jvm::shapes;

fn accessors(property: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    property.children().filter(|part| (part.is("getter") || part.is("setter")) && part.has("function_body"))
}

impl<'t> Walk<'_, 't> {
    pub(super) fn property(&mut self, node: Node<'t>) {
        let variable = node.child("variable_declaration").or_else(|| node.child("multi_variable_declaration"));
        let Some(variable) = variable else { return };
        let is_of_object = self.is_in_class()
            && node
                .parent()
                .and_then(Node::parent)
                .is_some_and(|owner| owner.has("object") && !owner.is("object_literal"));
        match variable.child("identifier") {
            Some(name) if accessors(node).next().is_some() || receiver_type(node).is_some() => {
                self.computed_property(node, variable, name);
            }
            Some(name) if self.is_top_level() || (is_of_object && !has_modifier(node, "override")) => {
                self.constant(node, variable, name);
            }
            name => {
                self.annotate(node);
                let (ty, value) = self.stored_value(node, variable);
                self.bind_variables(variable, ty, value);
                name.into_iter().for_each(|name| self.getter_for_java(node, name, value));
            }
        }
    }

    /// The declared type, and a value of it or else the first value.
    fn stored_value(&mut self, node: Node<'t>, variable: Node<'t>) -> (Option<ExprId>, ExprId) {
        let ty = self.declared_type(variable);
        let declared = ty.map(|ty| self.w.instance(ty));
        let initial = match node.child("property_delegate") {
            Some(delegate) => {
                let delegate = self.optional(delegate.first());
                self.operator_call(delegate, "getValue", &[ExprId::UNKNOWN; 2], node)
            }
            None => self.optional_of_type(after(node, "="), declared.unwrap_or(ExprId::UNKNOWN)),
        };
        (ty, declared.unwrap_or_else(|| self.w.add(Expr::Inferred(initial))))
    }

    /// Binds `name`, or each part of `(first, second)`.
    pub(super) fn bind_variables(&mut self, node: Node<'t>, ty: Option<ExprId>, value: ExprId) {
        if let Some(name) = node.child("identifier") {
            let (value, flags) = ty.map_or((value, Bind::empty()), |ty| (self.w.instance(ty), Bind::DECLARED));
            return self.w.bind(name_of(name), value, Space::VALUE, flags);
        }
        for (position, part) in node.children().enumerate() {
            let ty = self.declared_type(part);
            let component = self.operator_call(value, &format!("component{}", position + 1), &[], part);
            self.bind_variables(part, ty, component);
        }
    }

    fn constant(&mut self, node: Node<'t>, variable: Node<'t>, name: Node<'t>) {
        let (flags, body) =
            (self.flags_of(node, word(name)), after(node, "=").or_else(|| node.child("property_delegate")));
        let definition = Definition::new(NodeKind::Constant, name, node);
        let symbol = shapes::define(self.w, Definition { name: word(name), body, flags, ..definition });
        let outer = self.w.enter_initializer(symbol);
        self.annotate(node);
        let (_, value) = self.stored_value(node, variable);
        self.w.leave(outer);
        let flags = self.visibility(node);
        shapes::bind_constant(self.w, name_of(name), symbol, value, flags);
        self.getter_for_java(node, name, value);
    }

    /// A property whose accessors are code, which is one symbol with them.
    fn computed_property(&mut self, node: Node<'t>, variable: Node<'t>, name: Node<'t>) {
        let kind = if self.is_in_class() { NodeKind::Method } else { NodeKind::Function };
        let (flags, body) = (self.flags_of(node, word(name)), accessors(node).next());
        let symbol =
            shapes::define(self.w, Definition { name: word(name), body, flags, ..Definition::new(kind, name, node) });
        let (depth, (signature, outer)) = (self.receivers.len(), self.w.enter_function(Some(symbol)));
        self.annotate(node);
        self.type_parameters(node);
        self.receive(node, word(name));
        let is_extension = self.receivers.len() > depth;
        let (ty, stored) = self.stored_value(node, variable);
        let known = (ty.is_some() || node.has("=") || node.has("property_delegate")).then_some(stored);
        known.into_iter().for_each(|value| self.w.returns(value));
        self.w.bind(Name::of("field"), stored, Space::VALUE, Bind::DECLARED);
        for accessor in accessors(node) {
            let around = self.w.enter_block();
            if let Some(parameter) = accessor.child("identifier") {
                self.w.bind(name_of(parameter), stored, Space::VALUE, Bind::DECLARED);
            }
            self.function_body(accessor.child("function_body"), known);
            self.w.leave(around);
        }
        self.receivers.truncate(depth);
        self.w.leave(outer);

        let (function, flags) = (self.w.add(Expr::Function(signature)), self.visibility(node));
        if is_extension {
            return self.w.bind(PROPERTY.join(name_of(name)), function, Space::EXTENSION, flags | shapes::METHOD);
        }
        let getter = self.w.add(Expr::Getter(signature));
        self.w.bind(name_of(name), getter, Space::VALUE, flags | Bind::DEFINITION);
        let setter = node.has("setter").then(|| shapes::setter_name(word(name)));
        for accessor in setter.into_iter().chain([shapes::getter_name(word(name))]) {
            self.w.bind(Name::of(&accessor), function, Space::FUNCTION, flags | shapes::METHOD);
        }
    }

    pub(super) fn getter_for_java(&mut self, declaration: Node, name: Node, value: ExprId) {
        if self.is_in_class() && !has_modifier(declaration, "private") && !has_modifier(declaration, "const") {
            shapes::bind_synthetic_method(self.w, &shapes::getter_name(word(name)), &[], value);
        }
    }
}
