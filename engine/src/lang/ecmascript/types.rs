//! TypeScript's types and type aliases.

use kenning_index_format::{NodeFlags, NodeKind};

use super::assignments::Holder;
use super::classes::Sides;
use super::functions::Named;
use super::operators::Operator;
use super::walk::{Exprs, Intro, Receiver, Walk, last_name, name_of, string_text};
use super::{INDEXED, NAMESPACE, operators};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// A union of more literals than this is merely a string.
const MAX_LITERALS: usize = 12;

impl Walk<'_> {
    pub fn ty(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "type_identifier" | "identifier" => self.w.read(node, Space::TYPE),
            "nested_type_identifier" | "member_expression" => self.qualified(node, Space::TYPE),
            "generic_type" => self.generic(node),
            "predefined_type" => self.predefined(node.text()),
            "literal_type" => match node.first().and_then(string_text) {
                Some(text) => {
                    let literal = self.literal_value(text);
                    self.w.type_of(literal)
                }
                None => self.predefined(node.text()),
            },
            "this_type" | "this" => self.w.this_type(),
            "union_type" | "intersection_type" => self.combination(node),
            "array_type" => {
                let (array, item) = (self.w.builtin("Array"), self.optional_type(node.first()));
                self.w.apply(array, &[item])
            }
            "tuple_type" => self.tuple_type(node),
            "object_type" => self.object_type(node),
            "function_type" | "constructor_type" => self.function_type(node),
            "type_query" | "call_expression" => {
                let value = self.optional(if node.is("type_query") { node.first() } else { Some(node) });
                let value = self.awaited(value);
                self.w.type_of(value)
            }
            "lookup_type" => self.lookup_type(node),
            "conditional_type" => self.conditional_type(node),
            "infer_type" => {
                let bound = self.optional_type(node.children().nth(1));
                node.first().into_iter().for_each(|name| self.bind_type(name_of(name), bound));
                bound
            }
            "type_predicate" => {
                let (predicate, proved) = (self.w.builtin("Predicate"), self.optional_type(node.field("type")));
                self.w.apply(predicate, &[proved])
            }
            "asserts" => node.child("type_predicate").map_or(ExprId::NOTHING, |predicate| self.ty(predicate)),
            "index_type_query" | "template_literal_type" => {
                node.children().for_each(|inner| _ = self.ty(inner));
                self.w.type_of(self.string)
            }
            // Annotations, parentheses, `readonly`, and the like.
            _ => node.children().fold(ExprId::UNKNOWN, |_, inner| self.ty(inner)),
        }
    }

    fn optional_type(&mut self, node: Option<Node>) -> ExprId {
        node.map_or(ExprId::UNKNOWN, |node| self.ty(node))
    }

    fn value_of(&mut self, node: Option<Node>) -> ExprId {
        let ty = self.optional_type(node);
        self.w.instance(ty)
    }

    pub fn predefined(&mut self, name: &str) -> ExprId {
        match name {
            "any" | "unknown" | "object" => ExprId::UNKNOWN,
            "void" | "never" | "null" | "undefined" => ExprId::NOTHING,
            "string" => self.w.type_of(self.string),
            _ => self.w.type_of(self.primitive),
        }
    }

    /// A string whose type argument stands for its text.
    pub fn literal_value(&mut self, text: &str) -> ExprId {
        let (string, text) =
            (self.w.builtin("String"), self.w.add(Expr::Builtin(operators::literal_name(Name::of(text)))));
        let ty = self.w.apply(string, &[text]);
        self.w.instance(ty)
    }

    /// `a.b.name`, whose last part is sought in `space`.
    pub fn qualified(&mut self, node: Node, space: Space) -> ExprId {
        let Some(object) = node.first() else { return self.w.read(node, space) };
        if node.is("call_expression") {
            return self.module_named(node).unwrap_or(ExprId::UNKNOWN);
        }
        let object = self.qualified(object, if self.is_untyped { NAMESPACE | Space::VALUE } else { NAMESPACE });
        self.w.read_member(object, last_name(node), space)
    }

    pub fn with_type_arguments(&mut self, generic: ExprId, node: Node) -> ExprId {
        let written = node.field("type_arguments").into_iter().flat_map(Node::children);
        let types: Exprs = written.map(|argument| self.ty(argument)).collect();
        self.w.apply(generic, &types)
    }

    /// The standard types that compute with their argument, and all others.
    fn generic(&mut self, node: Node) -> ExprId {
        let name = node.first().map_or("", Node::text);
        if !matches!(name, "ReturnType" | "Awaited" | "InstanceType" | "Parameters")
            || self.w.visible(Name::of(name)).is_some()
        {
            let generic = self.optional_type(node.first());
            return self.with_type_arguments(generic, node);
        }
        let argument = self.value_of(node.field("type_arguments"));
        let value = match name {
            "InstanceType" => return self.instance_type(argument),
            "Awaited" => self.awaited(argument),
            "Parameters" => self.operate(Operator::Parameters, &[argument]),
            _ => {
                let any = self.w.add(Expr::Spread(ExprId::UNKNOWN));
                self.w.result_of(argument, &[any])
            }
        };
        self.w.type_of(value)
    }

    fn combination(&mut self, node: Node) -> ExprId {
        let (mut written, mut pending) = (Vec::new(), vec![node]);
        while let Some(next) = pending.pop() {
            if next.kind() == node.kind() { pending.extend(next.children()) } else { written.push(next) }
        }
        if written.len() > MAX_LITERALS && written.iter().all(|part| part.is("literal_type")) {
            return self.w.type_of(self.string);
        }
        let parts: Exprs = written.into_iter().rev().map(|part| self.ty(part)).collect();
        if node.is("union_type") {
            return self.w.union(&parts);
        }
        let values: Exprs = parts.into_iter().map(|part| self.w.instance(part)).collect();
        let all = self.w.intersection(&values);
        self.w.type_of(all)
    }

    fn tuple_type(&mut self, node: Node) -> ExprId {
        let (mut items, mut is_open) = (Exprs::new(), false);
        for item in node.children() {
            let value = self.value_of(item.field("type").filter(|_| item.kind().ends_with("parameter")).or(Some(item)));
            let is_rest = item.text().starts_with("...");
            is_open |= is_rest;
            items.push(if is_rest { self.element(value) } else { value });
        }
        let value = if is_open {
            let item = self.w.union(&items);
            self.w.literal("Array", &[item])
        } else {
            self.w.tuple(&items)
        };
        self.w.type_of(value)
    }

    fn object_type(&mut self, node: Node) -> ExprId {
        if let Some((signature, clause)) = mapping(node) {
            return self.mapped_type(signature, clause);
        }
        let scope = self.object_scope();
        let object = self.w.add(Expr::Object(scope));
        self.members(node, Sides::one(Holder::object(scope, None, object), NodeFlags::IMPLICIT));
        self.w.type_of(object)
    }

    /// `{ [K in keyof T]: T[K] }` has the members of `T`. Any other mapping is a dictionary.
    fn mapped_type(&mut self, signature: Node, clause: Node) -> ExprId {
        let outer = self.w.enter_block();
        let key = clause.field("name").map_or("", Node::text);
        self.bind_type(Name::of(key), ExprId::UNKNOWN);
        clause.children().skip(1).for_each(|part| _ = self.ty(part));
        let written = signature.field("type");
        let value = self.value_of(written);
        let source = clause.field("type").filter(|keys| keys.is("index_type_query")).and_then(Node::first);
        let copied = source.filter(|source| {
            source.is("type_identifier")
                && written.is_some_and(|written| written.text().contains(&format!("{}[{key}]", source.text())))
        });
        let ty = match copied {
            Some(source) => self.ty(source),
            None => {
                let scope = self.object_scope();
                self.w.bind_in(scope, INDEXED, value, Space::ANY, Bind::DECLARED | Bind::EXPORT_ONLY);
                let object = self.w.add(Expr::Object(scope));
                self.w.type_of(object)
            }
        };
        self.w.leave(outer);
        ty
    }

    fn function_type(&mut self, node: Node) -> ExprId {
        let signature = self.function(node, None, Receiver::UNKNOWN, node);
        let mut value = self.w.add(Expr::Function(signature));
        if node.is("constructor_type") {
            let scope = self.object_scope();
            self.w.bind_in(scope, Name::CONSTRUCT, value, Space::ANY, Bind::DEFINITION);
            value = self.w.add(Expr::Object(scope));
        }
        self.w.type_of(value)
    }

    fn lookup_type(&mut self, node: Node) -> ExprId {
        let object = self.value_of(node.first());
        let Some(index) = node.last() else { return ExprId::UNKNOWN };
        let value = match index.first().and_then(string_text) {
            Some(name) => {
                let member = self.w.member(object, Name::of(name), Space::VALUE);
                self.operate(Operator::Project, &[member])
            }
            None => {
                let (key, any) = (self.value_of(Some(index)), self.indexed(object, index));
                if index.is("type_identifier") { self.operate(Operator::Keyed, &[any, object, key]) } else { any }
            }
        };
        self.w.type_of(value)
    }

    /// Either branch, since the test is not worked out.
    fn conditional_type(&mut self, node: Node) -> ExprId {
        let outer = self.w.enter_block();
        let [_, _, then, otherwise] =
            ["left", "right", "consequence", "alternative"].map(|field| self.optional_type(node.field(field)));
        self.w.leave(outer);
        self.w.union(&[then, otherwise])
    }

    pub fn bind_type(&mut self, name: Name, ty: ExprId) {
        self.w.bind(name, ty, Space::TYPE, Bind::DEFINITION | Bind::HOISTED);
    }

    /// Binds the `<T, U extends Bound>` of a definition in the current scope.
    pub fn type_parameters(&mut self, node: Node) -> Exprs {
        let mut parameters = Exprs::new();
        for written in node.field("type_parameters").into_iter().flat_map(Node::children) {
            let Some(name) = written.field("name") else { continue };
            let variable = self.w.type_variable(name_of(name));
            let parameter = self.w.add(Expr::Variable(variable));
            self.bind_type(name_of(name), parameter);
            if let Some(bound) = written.field("constraint") {
                let bound = self.ty(bound);
                self.w.constrain(variable, bound);
            }
            if let Some(default) = written.field("value") {
                let default = self.ty(default);
                self.w.default_to(variable, default);
            }
            parameters.push(parameter);
        }
        parameters
    }

    pub fn type_alias(&mut self, node: Node, intro: Intro) {
        let (Some(name), Some(value)) = (node.field("name"), node.field("value")) else { return };
        let named = Named { name: name.text(), at: name, node, start: intro.start, flags: self.visibility(intro) };
        if value.is("object_type") && mapping(value).is_none() {
            return self.named_body(named, NodeKind::Class, Some(value), intro);
        }
        let symbol = self.w.define(named.definition(NodeKind::Class, None));
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.type_parameters(node);
        self.w.set_generics(symbol, &generics);
        let ty = self.ty(value);
        self.w.hold(symbol, ty);
        self.w.leave(outer);
        let alias = self.w.add(Expr::Symbol(symbol));
        self.declare(intro, name_of(name), alias, Space::TYPE, Bind::DEFINITION);
    }
}

/// The signature and the `K in Keys` of a mapped type.
fn mapping(object_type: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let signature = object_type.first()?;
    Some((signature, signature.child("mapped_type_clause")?))
}
