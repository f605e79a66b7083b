//! The types in the comments that Lua's language server reads: `---@param cart shop.Cart`.

use super::walk::Chunk;
use super::{IF_KNOWN, ITEM};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// Joined to an annotated class's name, bound among the globals to an instance of it.
const INSTANCE: Name = Name::fixed("<instance>");

/// `---@label first second`.
#[derive(Clone, Copy)]
pub struct Tag<'t> {
    label: &'t str,
    first: &'t str,
    second: &'t str,
}

pub fn tags_above(node: Node<'_>) -> Vec<Tag<'_>> {
    let tag = |comment| {
        let text = Node::text(comment).trim_start_matches(['-', ' ']).strip_prefix('@')?;
        let is_modifier = |word: &&str| matches!(*word, "private" | "protected" | "public" | "package" | "(exact)");
        let mut words = text.split([' ', '\t', ':']).filter(|word| !word.is_empty() && !is_modifier(word));
        Some(Tag { label: words.next()?, first: words.next()?, second: words.next().unwrap_or_default() })
    };
    node.comments_above().into_iter().filter_map(tag).collect()
}

impl Chunk<'_, '_> {
    /// A value of a written type. Only an annotated class, or an array of one, says more than `otherwise`.
    fn annotated(&mut self, ty: &str, otherwise: ExprId) -> ExprId {
        let ty = ty.trim_end_matches([',', '?']).trim_end_matches("|nil").trim_start_matches("nil|");
        let class = ty.trim_end_matches("[]");
        if matches!(ty, "string" | "number" | "integer" | "boolean") {
            return ExprId::EXTERNAL;
        }
        let instance = self.w.lookup(INSTANCE.join(Name::of(class)), Space::ANY);
        let value = self.w.operator(IF_KNOWN, &[instance, if class == ty { otherwise } else { ExprId::UNKNOWN }]);
        if ty.strip_suffix("[]") != Some(class) {
            return if class == ty { value } else { otherwise };
        }
        let outer = self.w.enter_object();
        let array = self.w.add(Expr::Object(self.w.scope()));
        self.w.bind(ITEM, value, Space::ANY, Bind::EXPORT_ONLY);
        self.w.leave(outer);
        array
    }

    /// What the first `@type` or `@return` among the tags says, or else `otherwise`.
    pub fn tagged(&mut self, tags: &[Tag], label: &str, otherwise: ExprId) -> ExprId {
        tags.iter().find(|tag| tag.label == label).map_or(otherwise, |tag| self.annotated(tag.first, otherwise))
    }

    pub fn parameter(&mut self, tags: &[Tag], name: &str) -> ExprId {
        let untyped = self.w.untyped(name);
        let tag = tags.iter().find(|tag| tag.label == "param" && tag.first.trim_end_matches('?') == name);
        tag.map_or(untyped, |tag| self.annotated(tag.second, untyped))
    }

    /// Gives the class that the walk is in its `@class` name and its `@field`s.
    pub fn annotate_class(&mut self, tags: &[Tag], class: ExprId) {
        let Some(start) = tags.iter().rposition(|tag| tag.label == "class") else { return };
        let instance = self.w.instance(class);
        self.w.bind_in(self.globals, INSTANCE.join(Name::of(tags[start].first)), instance, Space::ANY, Bind::DECLARED);
        for tag in tags[start..].iter().filter(|tag| tag.label == "field" && !tag.second.starts_with("fun")) {
            let value = self.annotated(tag.second, ExprId::UNKNOWN);
            self.bind_field(self.w.scope(), tag.first.trim_end_matches('?'), value, Bind::empty());
        }
    }
}
