//! Kotlin's types, type parameters and annotations.

use super::{Walk, name_of, word};
use crate::extract::Node;
use crate::facts::{Expr, ExprId, Name, Space, Takes};
use crate::lang::jvm::shapes;

pub fn is_type(node: Node) -> bool {
    node.kind().ends_with("_type")
}

/// The type after the colon of a declaration.
pub fn written_type(declaration: Node<'_>) -> Option<Node<'_>> {
    super::after(declaration, ":").filter(|&node| is_type(node))
}

/// The type before the name of an extension.
pub fn receiver_type(declaration: Node<'_>) -> Option<Node<'_>> {
    declaration.parts().take_while(|part| !part.is(":") && !part.is("->")).find(|&part| is_type(part))
}

/// The simple name in `a.b.Name<T>?` or `Name(arguments)`.
pub fn last_name(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "user_type" => node.children().filter(|part| part.is("identifier")).last().unwrap_or(node),
        _ => node.children().find(|&part| is_type(part)).map_or(node, last_name),
    }
}

impl<'t> Walk<'_, 't> {
    pub(super) fn ty(&mut self, node: Node<'t>) -> ExprId {
        match node.kind() {
            "user_type" => self.user_type(node.children()),
            // A type argument that was read as an expression.
            "identifier" | "navigation_expression" => self.user_type(node.descendants()),
            "function_type" => self.function_type(node),
            "type_projection" if node.has("*") => shapes::any_type_argument(self.w),
            _ => node.children().find(|&part| is_type(part)).map_or(ExprId::UNKNOWN, |inner| self.ty(inner)),
        }
    }

    pub(super) fn declared_type(&mut self, declaration: Node<'t>) -> Option<ExprId> {
        written_type(declaration).map(|written| self.ty(written))
    }

    fn user_type(&mut self, parts: impl Iterator<Item = Node<'t>>) -> ExprId {
        let (mut ty, mut outer) = (ExprId::UNKNOWN, None);
        for part in parts {
            ty = match (part.kind(), outer) {
                ("identifier", None) => shapes::basic_type(self.w, word(part)).unwrap_or_else(|| {
                    let name = self.type_name(name_of(part));
                    self.w.reference(name, part)
                }),
                ("identifier", Some(outer)) => {
                    let member = self.w.read_member(ty, part, Space::TYPE);
                    shapes::nested_type(self.w, member, outer, word(part))
                }
                ("type_arguments", _) => self.with_arguments(ty, Some(part)),
                _ => continue,
            };
            outer = if part.is("identifier") { Some(word(part)) } else { outer };
        }
        ty
    }

    /// A class does not inherit the types nested in its interfaces, so they do not hide an import.
    fn type_name(&mut self, name: Name) -> ExprId {
        let is_imported = self.w.visible(name).is_some_and(|known| known.flags == shapes::IMPORT);
        let outer = if is_imported { self.w.reenter(self.package) } else { self.w.save() };
        let ty = self.w.lookup(name, Space::TYPE);
        self.w.leave(outer);
        ty
    }

    fn with_arguments(&mut self, generic: ExprId, list: Option<Node<'t>>) -> ExprId {
        let arguments: Vec<ExprId> = list.into_iter().flat_map(Node::children).map(|one| self.ty(one)).collect();
        self.w.apply(generic, &arguments)
    }

    fn function_type(&mut self, node: Node<'t>) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        if let Some(receiver) = receiver_type(node).map(|receiver| self.ty(receiver)) {
            self.w.parameter(Name::NONE, Some(receiver), Takes::RECEIVER | Takes::OPTIONAL, "");
        }
        for parameter in node.child("function_type_parameters").into_iter().flat_map(Node::children) {
            let ty = self.ty(parameter);
            self.w.parameter(Name::NONE, Some(ty), Takes::empty(), "");
        }
        let result = super::after(node, "->").map_or(ExprId::UNKNOWN, |result| self.ty(result));
        let result = self.w.instance(result);
        self.w.returns(result);
        self.w.leave(outer);
        let function = self.w.add(Expr::Function(signature));
        self.w.type_of(function)
    }

    /// Declares a class's, a function's or a property's type parameters in the current block.
    pub(super) fn type_parameters(&mut self, declaration: Node<'t>) -> Vec<ExprId> {
        let in_list = |list| declaration.child(list).into_iter().flat_map(Node::children);
        let names = in_list("type_parameters").filter_map(|parameter| parameter.child("identifier"));
        let types = names.map(|name| shapes::declare_type_variable(self.w, word(name)).1).collect();
        for bounded in in_list("type_parameters").chain(in_list("type_constraints")) {
            let (Some(name), Some(bound)) = (bounded.child("identifier"), self.declared_type(bounded)) else {
                continue;
            };
            if let Some(Expr::Variable(variable)) = self.w.visible(name_of(name)).map(|known| self.w.get(known.value)) {
                self.w.constrain(variable, bound);
            }
        }
        types
    }

    pub(super) fn annotate(&mut self, declaration: Node<'t>) {
        super::modifiers(declaration).filter(|modifier| modifier.is("annotation")).for_each(|one| self.annotation(one));
    }

    pub(super) fn annotation(&mut self, node: Node<'t>) {
        for annotation in node.children() {
            self.ty(annotation);
            self.arguments(annotation.child("value_arguments"));
        }
    }
}
