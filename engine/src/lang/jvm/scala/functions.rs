//! Scala's methods, extensions, lambdas and values.

use kenning_index_format::{NodeFlags, NodeKind};

use super::{Statements, Walk, has_modifier, name_of, named, word};
use crate::extract::{Definition, Node};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, ScopeKind, Space, Takes};
use crate::lang::jvm::shapes;

/// What makes extensions of the methods of an `extension` or of an implicit class.
#[derive(Clone, Copy)]
pub struct Extension {
    /// The type that they extend.
    pub receiver: ExprId,
    /// Where they are offered.
    pub scope: ScopeId,
}

/// Whether a list of parameters is one that calls leave out.
pub fn is_implicit(list: Node) -> bool {
    list.has("implicit") || list.has("using")
}

impl<'t> Walk<'_, 't> {
    /// Defines and binds a method, and gives it as a value.
    pub(super) fn function(&mut self, node: Node<'t>, extension: Option<Extension>) -> ExprId {
        let Some(name) = node.field("name") else { return ExprId::UNKNOWN };
        let is_constructor = name.text() == "this";
        let mut flags = self.flags_of(node, word(name));
        flags.set(NodeFlags::CONSTRUCTOR, is_constructor);
        let is_in_extension = node.field_name() == "body" && extension.is_some();
        let scope = extension.filter(|_| is_in_extension).map_or(self.w.scope(), |extension| extension.scope);
        let is_method = matches!(self.w.scope_kind(scope), ScopeKind::Class { .. });
        let kind = if is_method { NodeKind::Method } else { NodeKind::Function };
        let symbol =
            shapes::define(self.w, Definition { name: word(name), flags, ..Definition::new(kind, name, node) });

        let (signature, outer) = self.w.enter_function(Some(symbol));
        let function = self.w.add(Expr::Function(signature));
        let mut binds = shapes::METHOD | Bind::HOISTED;
        binds.set(Bind::FINAL, has_modifier(node, "private") && !node.text().starts_with("private["));
        let bound = if is_constructor { Name::CONSTRUCTOR } else { name_of(name) };
        self.w.bind_in(scope, bound, function, Space::FUNCTION, binds);
        if let Some(Extension { receiver, scope }) = extension {
            self.w.parameter(Name::NONE, Some(receiver), Takes::RECEIVER, "");
            self.w.bind_in(scope, bound, function, Space::EXTENSION, binds);
        }
        self.annotate(node);
        let generics = self.type_parameters(node);
        self.w.set_function_generics(&generics);
        self.curried_parameters(node);
        if let Some(written) = node.field("return_type") {
            let ty = self.ty(written);
            let result = self.w.instance(ty);
            self.w.returns(result);
        }
        let value = self.optional(node.field("body"));
        self.w.returned(value);
        self.w.leave(outer);
        function
    }

    /// Each further list of parameters is those of a function that the one before it returns.
    fn curried_parameters(&mut self, node: Node<'t>) {
        let mut is_first = true;
        for list in named(node, "parameters").filter(|list| list.is("parameters")) {
            if !is_implicit(list) && !std::mem::take(&mut is_first) {
                let caller = self.w.function();
                let (signature, _) = self.w.enter_function(None);
                let rest = self.w.add(Expr::Function(signature));
                self.w.return_to(caller);
                self.w.returns(rest);
                self.w.return_to(Some(signature));
            }
            self.parameters(list);
        }
    }

    /// Declares and binds a list of parameters, and gives their names with what they hold.
    pub(super) fn parameters(&mut self, list: Node<'t>) -> Vec<(Name, ExprId)> {
        let is_implicit = is_implicit(list);
        let is_override = list.parent().is_some_and(|method| has_modifier(method, "override"));
        let mut declared = Vec::new();
        for parameter in list.children() {
            self.annotate(parameter);
            let written = parameter.field("type").or(parameter.field("name").is_none().then_some(parameter));
            let (name, ty) = (parameter.field("name").map_or(Name::NONE, name_of), self.optional_type(written));
            let mut takes = Takes::empty();
            takes.set(Takes::VARIADIC, written.is_some_and(|written| written.is("repeated_parameter_type")));
            // An override has the defaults of what it overrides, without repeating them.
            takes.set(
                Takes::OPTIONAL,
                parameter.field("default_value").is_some() || (is_override && !declared.is_empty()),
            );
            let mut value = match is_implicit {
                true => self.w.instance(ty),
                false => self.w.parameter(name, Some(ty), takes, written.map_or("", Node::text)),
            };
            self.optional_of_type(parameter.field("default_value"), value);
            if takes.contains(Takes::VARIADIC) {
                value = self.w.literal("Seq", &[value]);
            }
            self.w.bind(name, value, Space::VALUE, Bind::DECLARED);
            declared.push((name, value));
        }
        declared
    }

    pub(super) fn extension(&mut self, node: Node<'t>) {
        let (scope, (_, outer)) = (self.w.scope(), self.w.enter_function(None));
        self.type_parameters(node);
        let mut subject = ExprId::UNKNOWN;
        for list in named(node, "parameters") {
            if let (Some(&(_, value)), false) = (self.parameters(list).first(), is_implicit(list)) {
                subject = value;
            }
        }
        let methods = || named(node, "body").filter(|member| member.kind().starts_with("function_"));
        let names = methods().filter_map(|method| method.field("name")).map(name_of).collect();
        let (receiver, around) = (self.w.type_of(subject), self.siblings.replace((subject, names)));
        methods().for_each(|method| _ = self.function(method, Some(Extension { receiver, scope })));
        self.siblings = around;
        self.w.leave(outer);
    }

    /// A lambda whose parameters and value come from `body`.
    pub(super) fn closure(&mut self, body: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        let value = body(self);
        self.w.returned(value);
        self.w.leave(outer);
        self.w.add(Expr::Function(signature))
    }

    /// `parameters => body`, or a lambda after a colon.
    pub(super) fn lambda(&mut self, node: Node<'t>, field: &'static str) -> ExprId {
        self.closure(|walk| {
            let mut heads = named(node, field);
            match (heads.next(), heads.next()) {
                (Some(list), _) if list.is("bindings") => {
                    list.children().for_each(|one| walk.lambda_parameter(one.field("name"), one.field("type")));
                }
                (name, written) => walk.lambda_parameter(name, written),
            }
            let body = node.children().filter(|part| part.field_name().is_empty());
            body.fold(ExprId::EXTERNAL, |_, statement| walk.expression(statement))
        })
    }

    fn lambda_parameter(&mut self, name: Option<Node<'t>>, written: Option<Node<'t>>) {
        let ty = written.map(|written| self.ty(written));
        let value = self.w.parameter(Name::NONE, ty, Takes::empty(), "");
        let flags = if ty.is_some() { Bind::DECLARED } else { Bind::empty() };
        self.w.bind(name.map_or(Name::NONE, name_of), value, Space::VALUE, flags);
    }

    /// A `val` or a `var`. Those of a package or an object are its constants.
    pub(super) fn value(&mut self, node: Node<'t>) {
        let pattern = node.field("pattern").or(node.field("name"));
        let is_of_object = node.parent().and_then(Node::parent).is_some_and(|owner| owner.is("object_definition"));
        let is_constant = self.is_top_level() || (is_of_object && !has_modifier(node, "override"));
        let name = pattern.filter(|pattern| pattern.kind().ends_with("identifier"));
        let constant = name.filter(|_| is_constant).map(|name| {
            let (flags, body) = (self.flags_of(node, word(name)), node.field("value"));
            shapes::define(
                self.w,
                Definition { name: word(name), body, flags, ..Definition::new(NodeKind::Constant, name, node) },
            )
        });
        let outer = constant.map_or(self.w.save(), |constant| self.w.enter_initializer(constant));
        self.annotate(node);
        let declared = node.field("type").map(|written| self.ty(written)).map(|ty| self.w.instance(ty));
        let initial = self.optional_of_type(node.field("value"), declared.unwrap_or(ExprId::UNKNOWN));
        self.w.leave(outer);
        let value = declared.unwrap_or_else(|| self.w.add(Expr::Inferred(initial)));
        match (name, constant, pattern) {
            (Some(name), Some(constant), _) => {
                shapes::bind_constant(self.w, name_of(name), constant, value, Bind::empty())
            }
            (Some(name), None, _) => self.w.bind(name_of(name), value, Space::VALUE, Bind::DECLARED),
            (None, _, Some(pattern)) => self.pattern(pattern, value),
            (None, _, None) => {}
        }
    }
}
