//! Rust's functions, methods and closures.

use kenning_index_format::{NodeFlags, NodeKind};

use super::attributes::Item;
use super::data::Owner;
use super::{SELF_TYPE, VALUES, Walk, name_of};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space, SymbolId, Takes};

fn is_receiver(parameter: Node) -> bool {
    parameter.is("self_parameter") || parameter.field("pattern").is_some_and(|pattern| pattern.is("self"))
}

fn parameters(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let written = function.field("parameters").into_iter().flat_map(Node::parts);
    written.filter(|part| (part.is_named() && !part.is("attribute_item")) || part.is("_"))
}

impl Walk<'_> {
    pub(super) fn free_function(&mut self, item: Item) {
        // A macro's arguments may put a function among an `impl`'s.
        if self.w.this_scope() == Some(self.w.scope()) {
            return self.method(item, Owner { flags: NodeFlags::empty(), contract: "" });
        }
        let Some(name) = item.node.field("name") else { return };
        let is_main = name.text() == "main" && self.w.scope() == ScopeId::ROOT;
        let symbol =
            self.define(item, NodeKind::Function, name, if is_main { NodeFlags::ENTRY } else { NodeFlags::empty() });
        let function = self.function(item.node, symbol, "");
        // Versions of a function for different configurations are all called.
        self.w.bind(name_of(name), function, VALUES, Bind::DEFINITION | Bind::HOISTED | item.reach());
    }

    pub(super) fn method(&mut self, item: Item, owner: Owner) {
        let Some(name) = item.node.field("name") else { return };
        let symbol = self.define(item, NodeKind::Method, name, owner.flags);
        let function = self.function(item.node, symbol, owner.contract);
        let side =
            if parameters(item.node).next().is_some_and(is_receiver) { Bind::empty() } else { Bind::STATIC_ONLY };
        self.w.bind(name_of(name), function, Space::FUNCTION, Bind::DEFINITION | side);
    }

    fn function(&mut self, node: Node, symbol: SymbolId, contract: &str) -> ExprId {
        let (signature, outer) = self.w.enter_function(Some(symbol));
        let generics = self.generics(node);
        self.w.set_function_generics(&generics);
        let body = node.field("body");
        for parameter in parameters(node) {
            let (pattern, value) = match is_receiver(parameter) {
                true => (None, self.receiver(parameter, contract)),
                false => (parameter.field("pattern"), self.parameter(parameter.field("type").or(Some(parameter)))),
            };
            pattern
                .filter(|_| body.is_some())
                .into_iter()
                .for_each(|pattern| self.pattern(pattern, value, Bind::DECLARED));
        }
        let result = node.field("return_type").map_or(ExprId::NOTHING, |ty| self.instance(Some(ty)));
        self.w.returns(result);
        body.into_iter().for_each(|body| _ = self.expecting(body, result));
        if node.child("function_modifiers").is_some_and(|modifiers| modifiers.has("async")) {
            let future = self.w.literal("_Future", &[result]);
            self.w.returns(future);
        }
        self.w.leave(outer);
        self.w.add(Expr::Function(signature))
    }

    fn receiver(&mut self, parameter: Node, contract: &str) -> ExprId {
        let own = self.w.lookup(SELF_TYPE, Space::TYPE);
        let this = self.w.parameter(Name::NONE, Some(own), Takes::RECEIVER, contract);
        let value = parameter.field("type").map_or(this, |ty| self.instance(Some(ty)));
        self.w.bind(Name::fixed("self"), value, Space::VALUE, Bind::DECLARED);
        value
    }

    fn parameter(&mut self, written: Option<Node>) -> ExprId {
        let ty = written.filter(|ty| ty.text() != "_").map(|ty| self.ty(ty));
        self.w.parameter(Name::NONE, ty, Takes::empty(), written.map_or("", Node::text))
    }

    /// `fn(A) -> B` or `Fn(A) -> B`.
    pub(super) fn function_type(&mut self, node: Node) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        for parameter in parameters(node) {
            self.parameter(if parameter.is("parameter") { parameter.field("type") } else { Some(parameter) });
        }
        let result = node.field("return_type").map_or(ExprId::NOTHING, |ty| self.instance(Some(ty)));
        self.w.returns(result);
        self.w.leave(outer);
        let function = self.w.add(Expr::Function(signature));
        self.w.type_of(function)
    }

    pub(super) fn closure(&mut self, node: Node) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        for parameter in parameters(node) {
            let ty = parameter.field("type").filter(|_| parameter.is("parameter"));
            let value = self.parameter(ty);
            let pattern = ty.and(parameter.field("pattern")).unwrap_or(parameter);
            self.pattern(pattern, value, if ty.is_some() { Bind::DECLARED } else { Bind::empty() });
        }
        if let Some(ty) = node.field("return_type") {
            let result = self.instance(Some(ty));
            self.w.returns(result);
        }
        let last = self.optional(node.field("body"));
        // An early `return` of an error or of `None` says less than the last expression does.
        if last != ExprId::NOTHING && node.field("return_type").is_none() {
            let result = if node.has("async") { self.w.literal("_Future", &[last]) } else { last };
            let result = self.w.add(Expr::Inferred(result));
            self.w.returns(result);
        }
        self.w.leave(outer);
        self.w.add(Expr::Function(signature))
    }
}
