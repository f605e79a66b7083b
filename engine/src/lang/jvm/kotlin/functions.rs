//! Kotlin's functions and lambdas.

use kenning_index_format::{NodeFlags, NodeKind};

use super::types::{receiver_type, written_type};
use super::{Receiver, Statements, Walk, name_of, word};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, RECEIVER_INDEX, Space, Takes};
use crate::lang::jvm::{operator, shapes};

const IT: Name = Name::fixed("it");

impl<'t> Walk<'_, 't> {
    /// Defines and binds a named function, and gives it as a value.
    pub(super) fn function(&mut self, node: Node<'t>) -> ExprId {
        let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
        let (is_method, is_extension) = (self.is_in_class(), receiver_type(node).is_some());
        let mut flags = self.flags_of(node, word(name));
        flags.set(NodeFlags::ENTRY, word(name) == "main" && (!is_method || node.has("modifiers")));
        let kind = if is_method { NodeKind::Method } else { NodeKind::Function };
        let body = node.child("function_body");
        let symbol =
            shapes::define(self.w, Definition { name: word(name), body, flags, ..Definition::new(kind, name, node) });
        let mut binds = shapes::METHOD | self.visibility(node);
        binds.set(Bind::INSTANCE_ONLY, is_method);

        let (scope, (signature, outer)) = (self.w.scope(), self.w.enter_function(Some(symbol)));
        let function = self.w.add(Expr::Function(signature));
        let space = if is_extension { Space::EXTENSION } else { Space::FUNCTION };
        self.w.bind_in(scope, name_of(name), function, space, binds);
        self.annotate(node);
        let generics = self.type_parameters(node);
        self.w.set_function_generics(&generics);
        self.signature_and_body(node, word(name));
        self.w.leave(outer);
        function
    }

    pub(super) fn anonymous_function(&mut self, node: Node<'t>) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        self.signature_and_body(node, "");
        self.w.leave(outer);
        self.w.add(Expr::Function(signature))
    }

    fn signature_and_body(&mut self, node: Node<'t>, label: &'t str) {
        let depth = self.receivers.len();
        self.receive(node, label);
        self.parameters(node);
        let declared = self.declared_type(node).map(|ty| self.w.instance(ty));
        let body = node.child("function_body");
        let is_inferred = declared.is_none() && body.is_some_and(|body| body.has("="));
        if !is_inferred {
            self.w.returns(declared.unwrap_or(ExprId::EXTERNAL));
        }
        self.function_body(body, declared);
        self.receivers.truncate(depth);
    }

    /// Declares the receiver of an extension, if `node` is one.
    pub(super) fn receive(&mut self, node: Node<'t>, label: &'t str) {
        if let Some(written) = receiver_type(node) {
            let ty = self.ty(written);
            let value = self.w.parameter(Name::NONE, Some(ty), Takes::RECEIVER, written.text());
            self.receivers.push(Receiver { label, value });
        }
    }

    pub(super) fn function_body(&mut self, body: Option<Node<'t>>, declared: Option<ExprId>) {
        let around = std::mem::replace(&mut self.result, declared.unwrap_or(ExprId::UNKNOWN));
        let value = self.optional(body.and_then(Node::first));
        if body.is_some_and(|body| body.has("=")) {
            self.w.returned(value);
        }
        self.result = around;
    }

    pub(super) fn parameters(&mut self, function: Node<'t>) {
        let mut parts = function.child("function_value_parameters").into_iter().flat_map(Node::children).peekable();
        let mut is_variadic = false;
        while let Some(part) = parts.next() {
            if part.is("parameter") {
                let default = parts.next_if(|next| !next.is("parameter") && !next.is("parameter_modifiers"));
                self.parameter(part, default, std::mem::take(&mut is_variadic));
            } else {
                is_variadic = part.children().any(|modifier| modifier.text() == "vararg");
                part.children().filter(|modifier| modifier.is("annotation")).for_each(|one| self.annotation(one));
            }
        }
    }

    /// Declares one parameter of the current function, and gives its name and what it holds.
    pub(super) fn parameter(
        &mut self,
        node: Node<'t>,
        default: Option<Node<'t>>,
        is_variadic: bool,
    ) -> Option<(Node<'t>, ExprId)> {
        let name = node.child("identifier")?;
        let ty = self.declared_type(node).unwrap_or(ExprId::UNKNOWN);
        let mut takes = if is_variadic { Takes::VARIADIC } else { Takes::empty() };
        // An override has the defaults of what it overrides, without repeating them.
        let function = node.parent().and_then(Node::parent);
        takes.set(
            Takes::OPTIONAL,
            default.is_some() || function.is_some_and(|one| super::has_modifier(one, "override")),
        );
        let mut value = self.w.parameter(name_of(name), Some(ty), takes, written_type(node).map_or("", Node::text));
        self.optional_of_type(default, value);
        if is_variadic {
            value = self.w.literal("Array", &[value]);
        }
        self.w.bind(name_of(name), value, Space::VALUE, Bind::DECLARED);
        Some((name, value))
    }

    /// `label` is the function that the lambda is passed to, which names its receiver.
    pub(super) fn lambda(&mut self, node: Node<'t>, label: &'t str) -> ExprId {
        let outer_it = self.w.is_local(IT).then(|| self.w.lookup(IT, Space::VALUE));
        let (signature, outer) = self.w.enter_function(None);
        let function = self.w.add(Expr::Function(signature));
        if let Some(parameters) = node.child("lambda_parameters") {
            for parameter in parameters.children() {
                let ty = self.declared_type(parameter);
                let value = self.w.parameter(Name::NONE, ty, Takes::empty(), "");
                self.bind_variables(parameter, ty, value);
            }
        } else if !node.has("->") {
            let own = self.w.add(Expr::Parameter { signature, index: 0 });
            let it = outer_it.map_or(own, |outer| self.w.operator(operator::IT, &[function, own, outer]));
            self.w.bind(IT, it, Space::VALUE, Bind::empty());
        }
        let value = self.w.add(Expr::Parameter { signature, index: RECEIVER_INDEX });
        self.receivers.push(Receiver { label, value });
        let last = self.statements(node);
        self.w.returned(last);
        self.receivers.pop();
        self.w.leave(outer);
        function
    }
}
