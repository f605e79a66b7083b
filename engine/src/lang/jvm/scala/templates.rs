//! Scala's classes, traits, objects, enums and givens.

use kenning_index_format::{NodeFlags, NodeKind};

use super::functions::Extension;
use super::types::last_name;
use super::{Statements, Walk, has_modifier, name_of, named, place_of, word};
use crate::extract::{Definition, Node};
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, Space, SymbolId};
use crate::lang::jvm::{CLASS, IMPLICIT_SCOPE, shapes};

const DEFINITION: Bind = Bind::DEFINITION.union(Bind::HOISTED);

/// A supertype, and where it is written.
type Base<'t> = (ExprId, Node<'t>);

impl<'t> Walk<'_, 't> {
    pub(super) fn template(&mut self, node: Node<'t>) {
        let Some(name) = node.field("name") else { return };
        let kind = if node.is("trait_definition") { NodeKind::Interface } else { NodeKind::Class };
        let mut flags = self.flags_of(node, word(name));
        let first_base = node.field("extend").and_then(Node::first).map_or("", |base| word(last_name(base)));
        flags.set(NodeFlags::ENTRY, node.is("object_definition") && first_base.ends_with("App"));
        let symbol =
            shapes::define(self.w, Definition { name: word(name), flags, ..Definition::new(kind, name, node) });
        self.bind_template(node, name_of(name), symbol);

        let (scope, owner, outer) = (self.w.scope(), self.w.this_type(), self.w.enter_symbol(symbol));
        let _ = self.w.enter_block();
        let generics = self.type_parameters(node);
        self.w.set_generics(symbol, &generics);
        let mut bases = self.bases(node.field("extend"));
        if node.is("full_enum_case") && bases.is_empty() {
            bases.push((owner, name));
        }
        self.enter_class(node, symbol);
        self.annotate(node);
        let wrapped = self.class_parameters(node);
        if node.is("enum_definition") {
            shapes::make_enum(self.w, symbol, node);
        }
        self.constructor_arguments(node.field("extend"), &bases);
        let extension =
            wrapped.filter(|_| has_modifier(node, "implicit")).map(|receiver| Extension { receiver, scope });
        self.template_body(node.field("body"), &bases, extension);
        self.w.leave(outer);
    }

    fn has_companion(&self, definition: Node<'t>) -> bool {
        !definition.is("object_definition") && place_of(definition).is_some_and(|place| self.objects.contains(&place))
    }

    /// Enters a class or an opaque type. The extensions in its companion need no import.
    pub(super) fn enter_class(&mut self, node: Node<'t>, symbol: SymbolId) {
        let name = node.field("name").filter(|_| self.has_companion(node));
        let companion = name.map(|name| self.w.lookup(name_of(name), Space::VALUE));
        let _ = self.w.enter_class(symbol, Name::NONE);
        companion.into_iter().for_each(|object| self.w.bind(IMPLICIT_SCOPE, object, Space::VALUE, Bind::DECLARED));
    }

    /// Without a companion object, the name of a class is also the term that constructs it.
    fn bind_template(&mut self, node: Node<'t>, name: Name, symbol: SymbolId) {
        if node.is("object_definition") {
            let object = shapes::singleton(self.w, symbol);
            return self.w.bind(name, object, Space::VALUE, DEFINITION);
        }
        let class = self.w.add(Expr::Symbol(symbol));
        let space = if self.has_companion(node) && !node.is("enum_definition") { Space::TYPE } else { CLASS };
        self.w.bind(name, class, space, DEFINITION);
    }

    /// The types among the children of an `extends`, a `new` or a `given`, as written.
    pub(super) fn bases(&mut self, clause: Option<Node<'t>>) -> Vec<Base<'t>> {
        let mut bases = Vec::new();
        for part in clause.into_iter().flat_map(Node::children) {
            match part.kind() {
                "compound_type" => bases.extend(self.bases(Some(part))),
                "structural_type" | "refinement" => {}
                kind if kind.ends_with("_type") || kind.ends_with("type_identifier") => {
                    bases.push((self.ty(part), part))
                }
                _ => {}
            }
        }
        bases
    }

    fn constructor_arguments(&mut self, clause: Option<Node<'t>>, bases: &[Base<'t>]) {
        if let (Some(args), Some(&(base, at))) = (self.base_arguments(clause, bases), bases.first()) {
            let constructor = self.w.member(base, Name::CONSTRUCTOR, Space::FUNCTION);
            self.w.call(constructor, &args, last_name(at));
        }
    }

    /// Walks every list of arguments to the supertypes, and gives the first.
    fn base_arguments(&mut self, clause: Option<Node<'t>>, bases: &[Base<'t>]) -> Option<Vec<ExprId>> {
        let holders = bases.iter().map(|&(_, at)| at).chain(clause);
        let lists = holders.flat_map(Node::children).filter(|part| part.is("arguments"));
        lists.map(|list| self.arguments(list)).reduce(|first, _| first)
    }

    /// Makes the constructor and the fields, and gives the type of the first parameter.
    fn class_parameters(&mut self, node: Node<'t>) -> Option<ExprId> {
        let is_case = node.has("case") || node.is("full_enum_case");
        let (class, mut first) = (self.w.scope(), None);
        for (order, list) in named(node, "class_parameters").enumerate() {
            let (signature, outer) = self.w.enter_function(None);
            for (position, (name, value)) in self.parameters(list).into_iter().enumerate() {
                first = first.or(Some(value));
                self.w.bind_in(class, name, value, Space::VALUE, Bind::DECLARED);
                if is_case && order == 0 {
                    self.w.bind_in(class, Name::of(&format!("_{}", position + 1)), value, Space::VALUE, Bind::DECLARED);
                }
            }
            self.w.leave(outer);
            if order == 0 && !super::functions::is_implicit(list) {
                let constructor = self.w.add(Expr::Function(signature));
                self.w.bind(Name::CONSTRUCTOR, constructor, Space::FUNCTION, shapes::METHOD);
            }
        }
        if is_case {
            shapes::bind_copy(self.w);
        }
        first.map(|value| self.w.type_of(value))
    }

    /// The last supertype comes first in the linearization.
    fn template_body(&mut self, body: Option<Node<'t>>, bases: &[Base<'t>], extension: Option<Extension>) {
        bases.iter().rev().for_each(|&(base, at)| self.w.base(base, BaseKind::Inherits, last_name(at)));
        let around = std::mem::replace(&mut self.this, self.w.this());
        let members = body.into_iter().flat_map(Node::children);
        let mut abstract_methods = members.clone().filter(|member| member.is("function_declaration"));
        let functional = abstract_methods.next().filter(|_| abstract_methods.next().is_none());
        for member in members {
            match member.kind() {
                "self_type" => self.self_type(member),
                "function_definition" => _ = self.function(member, extension),
                "function_declaration" if Some(member) == functional && member.has("parameters") => {
                    let function = self.function(member, None);
                    self.w.bind(Name::CALL, function, Space::FUNCTION, Bind::DEFINITION);
                }
                "enum_case_definitions" => member.children().for_each(|case| self.enum_case(case)),
                _ => _ = self.expression(member),
            }
        }
        self.this = around;
    }

    fn self_type(&mut self, node: Node<'t>) {
        let Some(around) = self.w.scopes_outwards().nth(1) else { return };
        if let Some(written) = node.children().nth(1) {
            // Inside the class, finding these names would rest on the self type itself.
            let inside = self.w.reenter(around);
            let ty = self.ty(written);
            self.w.leave(inside);
            let required = self.w.instance(ty);
            self.w.wildcard(required, Bind::UNEXPORTED, Vec::new());
            self.this = self.w.intersection(&[self.this, required]);
        }
        if let Some(alias) = node.first() {
            self.w.bind_in(around, name_of(alias), self.this, Space::VALUE, Bind::DECLARED);
        }
    }

    fn enum_case(&mut self, node: Node<'t>) {
        match (node.kind(), node.field("name"), self.w.symbol()) {
            ("full_enum_case", ..) => self.template(node),
            ("simple_enum_case", Some(name), Some(class)) => {
                shapes::define_enum_constant(self.w, class, name, node);
                let bases = self.bases(node.field("extend"));
                self.constructor_arguments(node.field("extend"), &bases);
            }
            _ => {}
        }
    }

    /// `new Base(arguments) with Other { body }`.
    pub(super) fn instantiation(&mut self, node: Node<'t>) -> ExprId {
        let bases = self.bases(Some(node));
        let args = self.base_arguments(Some(node), &bases).unwrap_or_default();
        let made = bases.first().map(|&(class, at)| self.w.construct(class, &args, last_name(at)));
        let is_body = |part: &Node| matches!(part.kind(), "template_body" | "structural_type" | "refinement");
        let body = node.children().find(is_body).or_else(|| node.child("compound_type")?.children().find(is_body));
        match made {
            Some(made) if body.is_none() && bases.len() == 1 => made,
            _ => self.anonymous_class(node, body, &bases),
        }
    }

    fn anonymous_class(&mut self, node: Node<'t>, body: Option<Node<'t>>, bases: &[Base<'t>]) -> ExprId {
        let symbol = shapes::define_anonymous(self.w, node, body);
        let outer = self.w.enter_block();
        let _ = shapes::enter_unnamed_class(self.w, symbol);
        self.template_body(body, bases, None);
        self.w.leave(outer);
        shapes::instance_of(self.w, symbol)
    }

    /// A given with no name is called after its type, as the compiler calls it.
    pub(super) fn given(&mut self, node: Node<'t>) {
        let written = named(node, "return_type").next();
        let Some(at) = node.field("name").or(written.map(last_name)) else { return };
        let name = if node.field("name").is_some() { word(at).to_owned() } else { format!("given_{}", word(at)) };
        let flags = self.flags_of(node, "") | NodeFlags::IMPLICIT;
        let symbol =
            shapes::define(self.w, Definition { name: &name, flags, ..Definition::new(NodeKind::Constant, at, node) });
        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_function(None);
        self.type_parameters(node);
        named(node, "parameters").chain(node.child("given_conditional")).for_each(|list| _ = self.parameters(list));
        let bases = self.bases(Some(node));
        self.constructor_arguments(Some(node), &bases);
        let value = match named(node, "body").next() {
            Some(body) if body.is("with_template_body") => self.anonymous_class(node, Some(body), &bases),
            body => {
                let declared = self.w.instance(bases.first().map_or(ExprId::UNKNOWN, |&(ty, _)| ty));
                self.optional_of_type(body, declared);
                declared
            }
        };
        self.w.leave(outer);
        shapes::bind_constant(self.w, Name::of(&name), symbol, value, Bind::HOISTED);
    }
}
