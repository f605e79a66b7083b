//! Rust's types, type parameters and bounds.

use super::{Exprs, SELF_TYPE, Walk, is_capitalized, last_name, last_word, name_of, operator};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Space, VariableId};

/// Standard traits that bring no members worth knowing.
const MARKERS: &[&str] = &[
    "Send",
    "Sync",
    "Sized",
    "Unpin",
    "Copy",
    "Clone",
    "Default",
    "Debug",
    "Hash",
    "Eq",
    "PartialEq",
    "Ord",
    "PartialOrd",
    "UnwindSafe",
    "RefUnwindSafe",
];

impl Walk<'_> {
    pub(super) fn optional_type(&mut self, node: Option<Node>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.ty(node))
    }

    /// A value of the type.
    pub(super) fn instance(&mut self, node: Option<Node>) -> ExprId {
        let ty = self.optional_type(node);
        self.w.instance(ty)
    }

    pub(super) fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "type_identifier" if node.text() == "_" => ExprId::UNKNOWN,
            "type_identifier" | "identifier" | "scoped_type_identifier" | "scoped_identifier" => self.named_type(node),
            "generic_type" | "generic_type_with_turbofish" => {
                let generic = self.optional_type(node.first());
                let arguments = self.type_arguments(node);
                self.w.apply(generic, &arguments)
            }
            "primitive_type" => self.w.builtin(node.text()),
            "reference_type" | "pointer_type" | "higher_ranked_trait_bound" | "qualified_type" => {
                node.field("alias").into_iter().for_each(|contract| _ = self.ty(contract));
                self.optional_type(node.field("type"))
            }
            "bracketed_type" => self.optional_type(node.first()),
            "dynamic_type" | "abstract_type" => self.optional_type(node.field("trait")),
            "bounded_type" => {
                let mut parts = Exprs::new();
                self.bounds(node, &mut parts);
                if parts.is_empty() { ExprId::EXTERNAL } else { self.w.intersection(&parts) }
            }
            "array_type" => {
                node.field("length").into_iter().for_each(|length| _ = self.expression(length));
                let (slice, item) = (self.w.builtin("_slice"), self.optional_type(node.field("element")));
                self.w.apply(slice, &[item])
            }
            "tuple_type" if !node.has(",") => self.optional_type(node.first()),
            "tuple_type" => {
                let items: Exprs = node.children().map(|item| self.instance(Some(item))).collect();
                let tuple = self.w.tuple(&items);
                self.w.type_of(tuple)
            }
            "type_binding" => {
                let value = self.optional_type(node.field("type"));
                node.first().map_or(value, |name| self.w.add(Expr::Named { name: name_of(name), value }))
            }
            "unit_type" => self.w.builtin("_unit"),
            "never_type" => ExprId::NOTHING,
            "function_type" => self.function_type(node),
            _ => {
                self.expression(node);
                ExprId::UNKNOWN
            }
        }
    }

    fn named_type(&mut self, node: Node) -> ExprId {
        let Some(name) = last_name(node) else { return ExprId::UNKNOWN };
        let Some(path) = node.field("path").filter(|&path| last_name(path).is_none_or(is_capitalized)) else {
            // A bare name among type arguments may be a constant's.
            let is_constant =
                node.is("type_identifier") && node.text().contains('_') && !node.text().contains(char::is_lowercase);
            let ty = self.path(node, if is_constant { Space::TYPE | Space::VALUE } else { Space::TYPE });
            return if node.text() == "Self" { ty } else { self.w.reference(ty, name) };
        };
        let given = SELF_TYPE.join(name_of(name));
        if path.text() == "Self" && self.w.visible(given).is_some() {
            return self.w.lookup(given, Space::TYPE);
        }
        let operands = [self.ty(path), self.label(name_of(name))];
        self.w.operator(operator::ASSOCIATED, &operands)
    }

    /// A type, with no edge for its own name.
    pub(super) fn type_place(&mut self, node: Node) -> ExprId {
        match (node.kind(), node.field("type")) {
            ("reference_type" | "pointer_type", Some(inner)) => self.type_place(inner),
            _ => self.applied(node, &[]),
        }
    }

    /// A type or a trait with no edge for its own name, and with more arguments than are written.
    pub(super) fn applied(&mut self, node: Node, more: &[ExprId]) -> ExprId {
        let path = if node.kind().starts_with("generic_type") { node.first().unwrap_or(node) } else { node };
        if !path.kind().ends_with("identifier") {
            return self.ty(node);
        }
        let generic = self.path(path, Space::TYPE);
        let mut arguments = self.type_arguments(node);
        arguments.extend_from_slice(more);
        self.w.apply(generic, &arguments)
    }

    pub(super) fn type_arguments(&mut self, node: Node) -> Exprs {
        let written = node.field("type_arguments").into_iter().flat_map(Node::children);
        written
            .filter(|argument| !argument.is("lifetime") && !argument.is("trait_bounds"))
            .map(|argument| self.ty(argument))
            .collect()
    }

    /// The trait that a bound names, with no edge for it. None if the bound says nothing of members.
    pub(super) fn bound(&mut self, written: Node) -> Option<ExprId> {
        let is_idle = matches!(written.kind(), "lifetime" | "removed_trait_bound" | "use_bounds");
        // Without its target, it would hide the `Deref` beside it that has one.
        let is_idle = is_idle || (last_word(written) == "DerefMut" && !written.is("generic_type"));
        (!is_idle && !MARKERS.contains(&last_word(written))).then(|| self.applied(written, &[]))
    }

    fn bounds(&mut self, list: Node, found: &mut Exprs) {
        for written in list.children() {
            if written.is("bounded_type") {
                self.bounds(written, found);
            } else if let Some(bound) = self.bound(written) {
                let named = if let Expr::Apply { generic, .. } = self.w.get(bound) { generic } else { bound };
                self.w.reference(named, last_name(written).unwrap_or(written));
                found.push(bound);
            }
        }
    }

    pub(super) fn constrain(&mut self, variable: VariableId, list: Option<Node>) {
        let mut bounds = Exprs::new();
        list.into_iter().for_each(|list| self.bounds(list, &mut bounds));
        bounds.into_iter().for_each(|bound| self.w.constrain(variable, bound));
    }

    pub(super) fn type_parameter(&self, name: Node) -> Option<VariableId> {
        if let Expr::Variable(variable) = self.w.get(self.w.visible(name_of(name))?.value) {
            Some(variable)
        } else {
            None
        }
    }

    /// Binds an item's type parameters in the current scope, and returns them.
    pub(super) fn generics(&mut self, item: Node) -> Exprs {
        let written = item.field("type_parameters").into_iter().flat_map(Node::children);
        let (mut types, mut declared) = (Exprs::new(), Vec::new());
        for parameter in written.filter(|parameter| matches!(parameter.kind(), "type_parameter" | "const_parameter")) {
            let Some(name) = parameter.field("name").map(name_of) else { continue };
            let variable = self.w.type_variable(name);
            let ty = self.w.add(Expr::Variable(variable));
            self.w.bind(name, ty, Space::TYPE | Space::VALUE, Bind::DEFINITION);
            types.push(ty);
            declared.push((variable, parameter));
        }
        // A bound may name a later parameter.
        for (variable, parameter) in declared {
            self.constrain(variable, parameter.field("bounds"));
            if let Some(default) = parameter.field("default_type") {
                let default = self.ty(default);
                self.w.default_to(variable, default);
            }
        }
        for predicate in item.child("where_clause").into_iter().flat_map(Node::children) {
            let subject = predicate
                .field("left")
                .and_then(|left| left.field("type").filter(|_| !left.is("generic_type")).or(Some(left)));
            match subject.and_then(|subject| self.type_parameter(subject)) {
                Some(variable) => self.constrain(variable, predicate.field("bounds")),
                None => predicate.field("bounds").into_iter().for_each(|list| self.bounds(list, &mut Exprs::new())),
            }
        }
        types
    }
}
