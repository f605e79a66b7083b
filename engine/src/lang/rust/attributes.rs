//! What attributes say of an item: that it is a test, is registered somewhere, or is not always compiled.

use kenning_index_format::{NodeFlags, NodeKind};
use rustc_hash::FxHashMap;

use super::{CONDITION, Walk, last_word, operator, spelled};
use crate::extract::{Definition, Node, doc_above};
use crate::facts::{Bind, ExprId, Name, ScopeId, Space, SymbolId};

/// Attributes that register an item nowhere.
const PLAIN: &[&str] = &[
    "allow",
    "expect",
    "warn",
    "deny",
    "forbid",
    "cfg",
    "cfg_attr",
    "cold",
    "inline",
    "doc",
    "derive",
    "deprecated",
    "must_use",
    "non_exhaustive",
    "repr",
    "track_caller",
    "serde",
    "skip",
    "instrument",
    "macro_export",
];
const TEST_RUNNERS: &[&str] = &["test", "bench", "rstest", "test_case", "quickcheck", "proptest"];

/// An item with the attributes before it.
#[derive(Clone, Copy)]
pub struct Item<'t> {
    pub node: Node<'t>,
    /// Its first attribute, or else itself.
    pub start: Node<'t>,
}

impl<'t> Item<'t> {
    /// The children of a node, each with its attributes.
    pub fn each_in(parent: Node<'t>) -> impl Iterator<Item = Self> {
        let mut first_attribute = None;
        parent.children().filter_map(move |node| {
            let start = *first_attribute.get_or_insert(node);
            first_attribute.take_if(|_| !node.is("attribute_item")).map(|_| Self { node, start })
        })
    }

    fn attributes(self) -> impl Iterator<Item = Node<'t>> {
        let parts = std::iter::successors(Some(self.start), |part| part.next());
        parts.take_while(move |&part| part != self.node).filter_map(Node::first)
    }

    pub fn attribute(self, name: &str) -> Option<Node<'t>> {
        self.attributes().find(|&attribute| last_word(attribute) == name)
    }

    /// The predicate of its `cfg`, in parentheses.
    pub fn predicate(self) -> Option<Node<'t>> {
        self.attribute("cfg")?.field("arguments")
    }

    pub fn is_test_only(self) -> bool {
        self.predicate().is_some_and(requires_test)
    }

    /// The flags of the item and of all in it. What is not always compiled may have users in another configuration.
    pub fn inherited_flags(self) -> NodeFlags {
        let is_excused =
            |attribute: Node| attribute.descendants().any(|part| matches!(part.text(), "dead_code" | "unused"));
        let mut flags = NodeFlags::empty();
        flags.set(NodeFlags::TEST, self.is_test_only());
        flags.set(NodeFlags::IMPLICIT, self.predicate().is_some() || self.attributes().any(is_excused));
        flags
    }

    /// The file that `#[path]` names, be it under a `cfg_attr` or not.
    pub fn path(self) -> Option<&'t str> {
        let says_path =
            |attribute: &Node| attribute.descendants().any(|part| part.is("identifier") && part.text() == "path");
        let text = self.attributes().find(says_path)?.descendants().filter(|part| part.is("string_content")).last()?;
        Some(text.text())
    }

    /// Other modules' globs pass over what is private.
    pub fn reach(self) -> Bind {
        if self.node.has("visibility_modifier") { Bind::empty() } else { Bind::UNSTARRED }
    }

    fn flags(self) -> NodeFlags {
        let mut flags = NodeFlags::empty();
        flags.set(NodeFlags::EXPORTED, self.node.child("visibility_modifier").is_some_and(|word| word.text() == "pub"));
        for name in self.attributes().map(last_word) {
            if TEST_RUNNERS.contains(&name) || name.ends_with("_test") {
                flags |= NodeFlags::TEST | NodeFlags::TEST_CASE;
            } else if !PLAIN.contains(&name) {
                flags |= NodeFlags::DECORATED;
            }
        }
        flags
    }
}

/// Whether a list of predicates holds only in a test build.
pub fn requires_test(predicates: Node) -> bool {
    let is_all = |part: Node| part.previous().is_some_and(|word| word.text() == "all");
    predicates.children().any(|part| part.text() == "test" || (is_all(part) && requires_test(part)))
}

/// A binding under a `cfg`, or with no name a glob import.
pub struct Conditional {
    scope: ScopeId,
    name: Option<Name>,
    space: Space,
    flags: Bind,
    condition: ExprId,
    value: ExprId,
}

impl Walk<'_> {
    pub(super) fn define(&mut self, item: Item, kind: NodeKind, name: Node, mut flags: NodeFlags) -> SymbolId {
        // A macro may do anything with the items that it is given, and an underscore says that none is missed.
        if self.macro_depth > 0 || name.text().starts_with('_') {
            flags |= NodeFlags::IMPLICIT;
        }
        let written = Definition::new(kind, name, item.node);
        let symbol = self.w.define(Definition {
            name: spelled(name),
            start: item.start,
            flags: flags | item.flags(),
            ..written
        });
        if item.start != item.node && self.w.shown(symbol).doc.is_empty() {
            self.w.document(symbol, &doc_above(item.node));
        }
        symbol
    }

    /// Attributes name functions in strings and in tokens, for the macros that read them.
    pub(super) fn mention_attributes(&mut self, item: Item) {
        let arguments = item
            .attributes()
            .filter(|&attribute| last_word(attribute) != "doc")
            .filter_map(|attribute| attribute.field("arguments"));
        for part in
            arguments.flat_map(Node::descendants).filter(|part| matches!(part.kind(), "identifier" | "string_content"))
        {
            self.w.mention(part.text());
        }
    }

    pub(super) fn condition_of(&mut self, predicate: Node) -> ExprId {
        self.w.module(&format!("{CONDITION}all{}", predicate.text()))
    }

    /// Binds an item's name. One that is under a `cfg` waits for [`Walk::bind_conditional`].
    pub(super) fn bind_item(&mut self, name: Name, value: ExprId, space: Space, flags: Bind) {
        let (scope, flags) = (self.w.scope(), flags | Bind::DEFINITION | Bind::HOISTED);
        match self.condition.filter(|_| scope == self.module) {
            Some(condition) => {
                self.conditional.push(Conditional { scope, name: Some(name), space, flags, condition, value })
            }
            None => self.w.bind(name, value, space, flags),
        }
    }

    pub(super) fn bind_glob(&mut self, source: ExprId, flags: Bind) {
        self.w.wildcard(source, flags, Vec::new());
        if let Some(condition) = self.condition {
            let scope = self.w.scope();
            self.conditional.push(Conditional {
                scope,
                name: None,
                space: Space::ANY,
                flags,
                condition,
                value: source,
            });
        }
    }

    /// Of the items of one name, and of the globs, those that a default build compiles come first.
    pub(super) fn bind_conditional(&mut self) {
        let waiting = std::mem::take(&mut self.conditional);
        let mut namesakes: FxHashMap<_, Vec<ExprId>> = FxHashMap::default();
        let place = |one: &Conditional| (one.scope, one.name, one.space);
        waiting.iter().for_each(|one| namesakes.entry(place(one)).or_default().extend([one.condition, one.value]));
        for one in &waiting {
            let outer = self.w.reenter(one.scope);
            match (one.name, namesakes.remove(&place(one))) {
                (None, _) => {
                    let operands = [one.condition, one.value, ExprId::EXTERNAL, ExprId::NOTHING];
                    let source = self.w.operator(operator::CONFIGURED, &operands);
                    self.w.wildcard(source, one.flags, Vec::new());
                }
                (Some(name), Some(pairs)) if pairs.len() > 2 => {
                    let chosen = self.w.operator(operator::CONFIGURED, &pairs);
                    self.w.bind(name, chosen, one.space, one.flags);
                }
                (Some(name), Some(_)) => self.w.bind(name, one.value, one.space, one.flags),
                (Some(_), None) => {}
            }
            self.w.leave(outer);
        }
    }
}
