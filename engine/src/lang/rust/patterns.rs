//! Rust's patterns, and the statements that give variables their types.

use super::{VALUES, Walk, is_capitalized, last_name, name_of, operator};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

fn has_blank(ty: Node) -> bool {
    ty.descendants().any(|part| part.is("type_identifier") && part.text() == "_")
}

/// The subpatterns before any `..`, after which positions count from the end, then the others with none.
fn positioned(pattern: Node<'_>) -> impl Iterator<Item = (Option<u32>, Node<'_>)> {
    let parts = pattern.parts().filter(|part| (part.is_named() && part.field_name() != "type") || part.is("_"));
    parts.scan(Some(0), |next, part| {
        let position = next.filter(|_| part.text() != "..");
        *next = position.map(|position| position + 1);
        Some((position, part))
    })
}

impl Walk<'_> {
    pub(super) fn declare(&mut self, node: Node) {
        let (ty, written) = (node.field("type"), node.field("value"));
        let declared = ty.map(|ty| self.instance(Some(ty)));
        let given = written.map_or(ExprId::NOTHING, |value| match declared {
            Some(declared) => self.expecting(value, declared),
            None => self.expression(value),
        });
        self.optional(node.field("alternative"));
        let (value, flags) = match declared {
            Some(declared) if ty.is_some_and(has_blank) => {
                (self.w.operator(operator::FILLED, &[declared, given]), Bind::empty())
            }
            Some(declared) => (declared, Bind::DECLARED),
            None => (given, Bind::empty()),
        };
        node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern, value, flags));
    }

    /// Lets a later use say more about a variable's type, as `items.push(item)` does after `Vec::new()`.
    pub(super) fn refine(&mut self, variable: Node, more: impl FnOnce(&mut Self, ExprId) -> ExprId) {
        let name = name_of(variable);
        let is_refined = |value| matches!(self.w.get(value), Expr::Operator { code: operator::SAME, .. });
        if variable.is("identifier")
            && self.w.is_local(name)
            && !self.w.visible(name).is_some_and(|known| is_refined(known.value))
        {
            let old = self.w.lookup(name, Space::VALUE);
            let new = more(self, old);
            let value = self.w.operator(operator::SAME, &[old, new]);
            self.w.assign(name, value);
        }
    }

    pub(super) fn pattern(&mut self, node: Node, value: ExprId, flags: Bind) {
        match node.kind() {
            "identifier" if !is_capitalized(node) => self.w.bind(name_of(node), value, Space::VALUE, flags),
            "identifier" | "scoped_identifier" => _ = self.read_path(node),
            "tuple_pattern" if !node.has(",") => node.children().for_each(|inner| self.pattern(inner, value, flags)),
            "tuple_pattern" => {
                for (position, inner) in positioned(node) {
                    let item = position.map_or(ExprId::UNKNOWN, |index| self.tuple_item(value, index));
                    self.pattern(inner, item, flags);
                }
            }
            "tuple_struct_pattern" => {
                let shape = self.shape(node, VALUES);
                for (position, inner) in positioned(node) {
                    let field = position
                        .map_or(ExprId::UNKNOWN, |index| self.field_of(shape, value, Name::of(&index.to_string())));
                    self.pattern(inner, field, flags);
                }
            }
            "struct_pattern" => {
                let shape = self.shape(node, Space::TYPE);
                for (entry, name) in node
                    .children()
                    .filter(|entry| entry.is("field_pattern"))
                    .filter_map(|entry| Some((entry, entry.field("name")?)))
                {
                    let field = self.field_of(shape, value, name_of(name));
                    match entry.field("pattern") {
                        Some(inner) => self.pattern(inner, field, flags),
                        None => self.w.bind(name_of(name), field, Space::VALUE, flags),
                    }
                }
            }
            "slice_pattern" => {
                let item = self.item_of(value);
                node.children().for_each(|inner| {
                    self.pattern(inner, if inner.text().ends_with("..") { value } else { item }, flags)
                });
            }
            "macro_invocation" => _ = self.invocation(node),
            _ => node.children().for_each(|inner| self.pattern(inner, value, flags)),
        }
    }

    /// The struct or the variant that a pattern names.
    fn shape(&mut self, pattern: Node, space: Space) -> ExprId {
        let Some(written) = pattern.field("type") else { return ExprId::UNKNOWN };
        let shape = self.path(written, space);
        self.w.reference(shape, last_name(written).unwrap_or(written))
    }

    fn field_of(&mut self, shape: ExprId, value: ExprId, name: Name) -> ExprId {
        let name = self.label(name);
        self.w.operator(operator::FIELD, &[shape, value, name])
    }

    pub(super) fn tuple_item(&mut self, tuple: ExprId, index: u32) -> ExprId {
        let otherwise = self.w.member(tuple, Name::of(&index.to_string()), Space::VALUE);
        self.w.add(Expr::Item { tuple, index, otherwise })
    }

    /// What a loop over a value gives.
    pub(super) fn item_of(&mut self, iterable: ExprId) -> ExprId {
        let ty = self.w.member(iterable, Name::fixed("Item"), Space::TYPE);
        self.w.instance(ty)
    }
}
