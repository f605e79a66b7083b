//! Rust's structs, enums, traits and `impl` blocks.

use kenning_index_format::{NodeFlags, NodeKind};

use super::attributes::Item;
use super::{COMPILED, SELF_TYPE, VALUES, Walk, last_name, name_of, spelled};
use crate::extract::Node;
use crate::facts::{BaseKind, Bind, Expr, ExprId, Name, ScopeId, Space, Takes};
use crate::resolve::ANY_TYPE;

/// A field of a struct or a variant. Those of a tuple are named by their position.
struct Field {
    name: Name,
    ty: ExprId,
}

/// What the functions of a trait or an `impl` have in common.
#[derive(Clone, Copy)]
pub struct Owner<'t> {
    pub flags: NodeFlags,
    /// The trait that is implemented, as written: it tells a type's namesakes apart.
    pub contract: &'t str,
}

fn members(item: Node<'_>) -> impl Iterator<Item = Item<'_>> {
    item.field("body").into_iter().flat_map(Item::each_in)
}

/// The associated types in the body of a trait or an `impl`, with their names.
fn associated<'t>(item: Node<'t>, kind: &'t str) -> impl Iterator<Item = (Name, Node<'t>)> {
    let declarations = members(item).map(|member| member.node).filter(move |node| node.is(kind));
    declarations.filter_map(|node| Some((name_of(node.field("name")?), node)))
}

impl Walk<'_> {
    fn bind_self(&mut self, scope: ScopeId, this: ExprId) {
        let ty = self.w.type_of(this);
        self.w.bind_in(scope, SELF_TYPE, ty, Space::ANY, Bind::DEFINITION | Bind::HOISTED);
    }

    pub(super) fn data_type(&mut self, item: Item) {
        let Some(name) = item.node.field("name") else { return };
        let body = item.node.field("body");
        let symbol = self.define(item, NodeKind::Class, name, NodeFlags::empty());
        let class = self.w.add(Expr::Symbol(symbol));
        let is_value = body.is_none_or(|body| body.is("ordered_field_declaration_list"));
        self.bind_item(name_of(name), class, if is_value { Space::TYPE | VALUES } else { Space::TYPE }, item.reach());

        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let generics = self.generics(item.node);
        self.w.set_generics(symbol, &generics);
        let own = self.w.apply(class, &generics);
        let this = self.w.instance(own);
        self.bind_self(self.w.scope(), this);
        let _ = self.w.enter_class(symbol, Name::NONE);
        if item.node.is("enum_item") {
            members(item.node).for_each(|variant| self.variant(variant, this));
        } else {
            let fields = self.fields(body);
            for field in &fields {
                let value = self.w.instance(field.ty);
                self.w.bind(field.name, value, Space::VALUE, Bind::DECLARED | Bind::INSTANCE_ONLY);
            }
            // It serves only to infer type arguments.
            if !generics.is_empty() {
                let constructor = self.constructor(&fields, this);
                self.w.bind(Name::CONSTRUCTOR, constructor, Space::ANY, Bind::DEFINITION);
            }
        }
        self.w.leave(outer);
    }

    fn variant(&mut self, variant: Item, this: ExprId) {
        let Some(name) = variant.node.field("name") else { return };
        self.mention_attributes(variant);
        self.optional(variant.node.field("value"));
        let value = match variant.node.field("body") {
            None => this,
            body => {
                let fields = self.fields(body);
                self.constructor(&fields, this)
            }
        };
        self.w.bind(name_of(name), value, Space::TYPE | VALUES, Bind::DECLARED | Bind::STATIC_ONLY);
    }

    fn fields(&mut self, list: Option<Node>) -> Vec<Field> {
        let mut fields = Vec::new();
        for entry in list.into_iter().flat_map(Item::each_in) {
            self.mention_attributes(entry);
            let (name, ty) = match entry.node.field("name").filter(|_| entry.node.is("field_declaration")) {
                Some(name) => (name_of(name), entry.node.field("type")),
                None if entry.node.field_name() == "type" => (Name::of(&fields.len().to_string()), Some(entry.node)),
                None => continue,
            };
            fields.push(Field { name, ty: self.optional_type(ty) });
        }
        fields
    }

    fn constructor(&mut self, fields: &[Field], this: ExprId) -> ExprId {
        let (signature, outer) = self.w.enter_function(None);
        fields.iter().for_each(|field| _ = self.w.parameter(field.name, Some(field.ty), Takes::empty(), ""));
        self.w.returns(this);
        self.w.leave(outer);
        self.w.add(Expr::Function(signature))
    }

    pub(super) fn declare_trait(&mut self, item: Item) {
        let Some(name) = item.node.field("name") else { return };
        let symbol = self.define(item, NodeKind::Interface, name, NodeFlags::empty());
        let class = self.w.add(Expr::Symbol(symbol));
        self.bind_item(name_of(name), class, Space::TYPE, item.reach());

        let outer = self.w.enter_symbol(symbol);
        let _ = self.w.enter_block();
        let block = self.w.scope();
        let mut generics = self.generics(item.node);
        let _ = self.w.enter_class(symbol, Name::NONE);
        let this = self.w.this();
        self.bind_self(block, this);
        for (name, declaration) in associated(item.node, "associated_type") {
            let variable = self.w.type_variable(name);
            let ty = self.w.add(Expr::Variable(variable));
            self.bind_associated(block, name, ty);
            self.constrain(variable, declaration.field("bounds"));
            generics.push(ty);
        }
        self.w.set_generics(symbol, &generics);
        for written in item.node.field("bounds").into_iter().flat_map(Node::children) {
            if let Some(supertrait) = self.bound(written) {
                self.w.base(supertrait, BaseKind::Inherits, last_name(written).unwrap_or(written));
            }
        }
        self.given_types(item.node, block);
        self.members(item.node, Owner { flags: self.w.flags(symbol) & NodeFlags::EXPORTED, contract: "" });
        self.w.leave(outer);
    }

    /// `Self::Name` means the type that is given right here, though another `impl` may give another.
    fn bind_associated(&mut self, block: ScopeId, name: Name, ty: ExprId) {
        self.w.bind_in(block, SELF_TYPE.join(name), ty, Space::TYPE, Bind::DEFINITION | Bind::HOISTED);
        self.w.bind(name, ty, Space::TYPE, Bind::DECLARED);
    }

    /// Binds the associated types that a body gives, and returns them as type arguments.
    fn given_types(&mut self, item: Node, block: ScopeId) -> Vec<ExprId> {
        let give = |(name, declaration): (Name, Node)| {
            let value = self.optional_type(declaration.field("type"));
            self.bind_associated(block, name, value);
            self.w.add(Expr::Named { name, value })
        };
        associated(item, "type_item").map(give).collect()
    }

    pub(super) fn implement(&mut self, node: Node) {
        let Some(written) = node.field("type") else { return };
        let outer = self.w.enter_block();
        let block = self.w.scope();
        self.generics(node);
        let ty = self.type_place(written);
        let this = self.w.instance(ty);
        self.bind_self(block, this);
        let (label, name) = self.implementer(written);
        let target = if label == "tuple" { self.w.builtin("_tuple") } else { ty };
        let _ = self.w.enter_extension(target, name);
        self.w.qualify(label);
        let given = self.given_types(node, block);
        let contract = node.field("trait").filter(|_| !node.has("!"));
        let base = contract.map(|contract| {
            let base = self.applied(contract, &given);
            self.w.base(base, BaseKind::Implements, last_name(contract).unwrap_or(contract));
            base
        });
        self.condition.into_iter().for_each(|condition| self.w.bind(COMPILED, condition, Space::VALUE, Bind::DECLARED));
        let around = std::mem::replace(&mut self.contract, base);
        // The trait requires them, whether or not anything uses them.
        let flags = if contract.is_some() { NodeFlags::IMPLICIT } else { NodeFlags::empty() };
        self.members(node, Owner { flags, contract: contract.map_or("", Node::text) });
        self.contract = around;
        self.w.leave(outer);
    }

    /// What an `impl`'s functions are prefixed with, and the name of the type that they are found by.
    fn implementer<'t>(&self, written: Node<'t>) -> (&'t str, Name) {
        if let Some(last) = last_name(written) {
            let name = name_of(last);
            let own = self.aliases.get(&name).copied().unwrap_or(name);
            return (spelled(last), if self.type_parameter(last).is_some() { ANY_TYPE } else { own });
        }
        match (written.kind(), written.field("type")) {
            ("reference_type" | "pointer_type", Some(inner)) => self.implementer(inner),
            ("array_type", _) => ("slice", Name::fixed("_slice")),
            ("tuple_type", _) => ("tuple", Name::fixed("_tuple")),
            ("unit_type", _) => ("unit", Name::fixed("_unit")),
            _ => ("impl", Name::NONE),
        }
    }

    fn members(&mut self, item: Node, owner: Owner) {
        item.field("body").into_iter().for_each(|body| self.members_in(body, owner));
    }

    fn members_in(&mut self, body: Node, owner: Owner) {
        for member in Item::each_in(body) {
            self.configured(member, |walk| {
                match member.node.kind() {
                    "function_item" | "function_signature_item" => walk.method(member, owner),
                    "const_item" => walk.constant(member, owner.flags),
                    "macro_invocation" => _ = walk.invocation(member.node),
                    "ERROR" | "expression_statement" => walk.members_in(member.node, owner),
                    _ => {}
                }
                ExprId::NOTHING
            });
        }
    }
}
