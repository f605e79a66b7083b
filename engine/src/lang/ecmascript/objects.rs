//! Object and array literals, and JSX.

use kenning_index_format::NodeFlags;

use super::assignments::Holder;
use super::walk::{Exprs, Walk, is_function, is_path, key_text, name_of, unwrapped};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// The type of an array's items is read off the first so many.
const SAMPLED_ITEMS: usize = 8;

impl Walk<'_> {
    /// Runs `walk` with `owner` before the names of the methods, if `value` is an object or its type.
    pub fn owned_by<T>(&mut self, owner: &str, value: Option<Node>, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.w.save();
        let value = value.and_then(|value| if value.is("type_annotation") { value.first() } else { Some(value) });
        if value.is_some_and(|value| matches!(unwrapped(value).kind(), "object" | "object_type")) {
            self.w.qualify(owner);
        }
        let result = walk(self);
        self.w.leave(outer);
        result
    }

    /// In its methods, `this` is first of all of the type that the object is declared to have.
    pub fn object(&mut self, node: Node, expected: Option<ExprId>) -> ExprId {
        let scope = self.object_scope();
        let object = self.w.add(Expr::Object(scope));
        let this = expected.map_or(object, |declared| self.w.intersection(&[declared, object]));
        let holder = Holder::object(scope, None, this);
        self.properties(node, holder);
        if self.is_untyped {
            self.holders.insert(object, holder);
        }
        object
    }

    /// Adds the properties of an object literal to a holder.
    pub fn properties(&mut self, node: Node, holder: Holder) {
        let is_passed = is_passed(node);
        let flags = if is_passed { NodeFlags::IMPLICIT } else { self.holder_flags(holder) };
        let names_lambdas = !is_passed || self.in_constant() || holder.side != Bind::EXPORT_ONLY;
        for property in node.children() {
            match property.kind() {
                "pair" => self.pair(property, holder, names_lambdas.then_some(flags)),
                "method_definition" => self.method(property, &[], holder, flags),
                "shorthand_property_identifier" => {
                    let value = self.identifier(property);
                    self.note_export(holder, property);
                    holder.bind(self.w, name_of(property), value, Bind::DEFINITION);
                }
                "spread_element" => {
                    let source = self.optional(property.first());
                    let outer = self.w.reenter(holder.scope);
                    self.w.wildcard(source, Bind::EXPORT_ONLY, Vec::new());
                    self.w.leave(outer);
                }
                _ => self.statement(property),
            }
        }
    }

    /// With `flags`, a function here is a symbol.
    fn pair(&mut self, node: Node, holder: Holder, flags: Option<NodeFlags>) {
        let (Some(key), Some(value)) = (node.field("key"), node.field("value")) else { return self.statements(node) };
        let named = self.member_named(node, key, flags.unwrap_or_default());
        if named.name == "constructor" && holder.side == Bind::INSTANCE_ONLY && is_path(value) {
            return;
        }
        let (value, flags) = if flags.is_some() && (is_function(unwrapped(value)) || value.is("class")) {
            (self.definition(named, holder.function_kind(), value, holder.receiver()), Bind::DEFINITION)
        } else {
            self.note_export(holder, value);
            let flags = if is_path(value) || value.is("object") { Bind::DEFINITION } else { Bind::empty() };
            (self.owned_by(named.name, Some(value), |walk| walk.expression(value)), flags)
        };
        holder.bind(self.w, Name::of(named.name), value, flags);
    }

    pub fn array(&mut self, node: Node, expected: Option<ExprId>) -> ExprId {
        let expected = expected.map(|array| self.element(array));
        let mut items = Exprs::new();
        let mut is_tuple = true;
        for item in node.children() {
            let value = self.expression_for(item, expected);
            if items.len() == SAMPLED_ITEMS {
                is_tuple = false;
            } else if let Expr::Spread(all) = self.w.get(value) {
                is_tuple = false;
                items.push(self.element(all));
            } else {
                items.push(value);
            }
        }
        if is_tuple && !items.is_empty() {
            return self.w.tuple(&items);
        }
        // An empty array is about to be filled with who knows what.
        let item = if items.is_empty() { ExprId::UNKNOWN } else { self.w.union(&items) };
        self.w.literal("Array", &[item])
    }

    /// An opening or self-closing tag: a call of its component, unless it is one of the platform's.
    pub fn tag(&mut self, node: Node) -> ExprId {
        let is_component = |name: &Node| {
            name.is("member_expression")
                || (name.is("identifier") && !name.text().starts_with(char::is_lowercase) && !name.text().contains('-'))
        };
        let component = node.field("name").filter(is_component).map(|name| self.callee(name));
        // Only lambdas gain from being matched with the component's props.
        let mut props = None;
        for attribute in node.fields("attribute") {
            let Some((key, value)) = attribute.first().zip(attribute.last()) else { continue };
            let inner = value.first().filter(|_| value.is("jsx_expression")).unwrap_or(value);
            if component.is_some() && props.is_none() && is_function(inner) {
                props = Some(self.object_scope());
            }
            let value = self.expression(inner);
            if let Some(scope) = props.filter(|_| is_function(inner)) {
                self.w.bind_in(scope, Name::of(key_text(key)), value, Space::VALUE, Bind::empty());
            }
        }
        if let Some((component, at)) = component {
            let component = self.with_type_arguments(component, node);
            let props = props.map_or(ExprId::UNKNOWN, |scope| self.w.add(Expr::Object(scope)));
            self.w.call(component, &[props], at);
        }
        self.primitive
    }
}

/// Whether an object is part of an argument or an attribute, so that its callee calls what is in it.
fn is_passed(object: Node) -> bool {
    let is_part = |node: &Node| {
        matches!(
            node.kind(),
            "object" | "pair" | "array" | "parenthesized_expression" | "as_expression" | "ternary_expression"
        )
    };
    let context = std::iter::successors(object.parent(), |node| node.parent()).take(32).find(|node| !is_part(node));
    context.is_some_and(|context| matches!(context.kind(), "arguments" | "jsx_expression"))
}
