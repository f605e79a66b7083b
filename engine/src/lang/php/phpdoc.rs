//! Doc comments, and the types in them as PHPStan and Psalm write them.

use super::expressions::Exprs;
use super::{ARRAY, ITEM, MIXIN, Walk};
use crate::extract::Node;
use crate::facts::{Bind, Expr, ExprId, Name, Space, Takes};

/// A type that is nested deeper than this is unknown.
const MAX_DEPTH: u32 = 16;
/// The standard collections, whose stubs take the type of the values alone.
const COLLECTIONS: &[&str] =
    &["Traversable", "Iterator", "IteratorAggregate", "Generator", "ArrayAccess", "ArrayIterator", "ArrayObject"];

#[derive(Default)]
pub struct Doc<'t> {
    tags: Vec<Tag<'t>>,
}

/// `@label text`, without any `phpstan-` or `psalm-`.
#[derive(Clone, Copy)]
pub struct Tag<'t> {
    label: &'t str,
    text: &'t str,
    comment: Node<'t>,
}

impl<'t> Doc<'t> {
    pub fn above(node: Node<'t>) -> Self {
        let comments = std::iter::successors(node.previous(), |node| node.previous());
        let mut tags = Vec::new();
        for comment in comments.take_while(|comment| comment.is_comment()) {
            for piece in comment.text().strip_prefix("/**").unwrap_or_default().split(" @").skip(1) {
                let (label, text) = piece.split_once(char::is_whitespace).unwrap_or((piece, ""));
                let label = label.trim_start_matches("phpstan-").trim_start_matches("psalm-");
                tags.push(Tag { label, text: text.trim_start(), comment });
            }
        }
        Self { tags }
    }

    pub fn tagged(&self, label: &'static str) -> impl Iterator<Item = Tag<'t>> {
        self.tags.iter().copied().filter(move |tag| tag.label == label)
    }

    pub fn has(&self, label: &'static str) -> bool {
        self.tagged(label).next().is_some()
    }

    /// The `@extends Base<T>`, or the like, for a base of this name.
    pub fn applied(&self, base: &str) -> Option<Tag<'t>> {
        self.tags.iter().copied().find(|tag| {
            matches!(tag.label.trim_start_matches("template-"), "extends" | "implements" | "use")
                && tag.text.split_once('<').is_some_and(|(name, _)| name.rsplit('\\').next() == Some(base))
        })
    }
}

impl<'t> Tag<'t> {
    /// The type and what follows it.
    fn halves(self) -> (&'t str, &'t str) {
        let (mut depth, mut last) = (0, ' ');
        for (at, c) in self.text.char_indices() {
            depth += nesting(c);
            let is_joined = || matches!(last, ':' | '|' | '&') || self.text[at..].trim_start().starts_with('|');
            if c.is_whitespace() && depth <= 0 && !is_joined() {
                return (&self.text[..at], self.text[at..].trim_start());
            }
            last = c;
        }
        (self.text.trim_end_matches("*/"), "")
    }

    /// The `$name` after the type.
    pub fn variable(self) -> Option<&'t str> {
        let rest = self.halves().1.trim_start_matches(['&', '.']);
        let end = rest.strip_prefix('$')?.find(|c: char| !c.is_alphanumeric() && c != '_');
        Some(end.map_or(rest, |end| &rest[..=end]))
    }
}

fn nesting(c: char) -> i32 {
    i32::from(matches!(c, '<' | '(' | '{' | '[')) - i32::from(matches!(c, '>' | ')' | '}' | ']'))
}

/// The parts between the separators that are in no brackets, less the margin of the comment.
fn split(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_between = |c: char| {
        depth += nesting(c);
        depth == 0 && c == separator
    };
    let parts = text.split(is_between).map(|part| part.trim_matches(|c: char| c.is_whitespace() || c == '*'));
    parts.filter(|part| !part.is_empty()).collect()
}

impl Walk<'_> {
    pub fn doc_type(&mut self, tag: Tag) -> ExprId {
        self.written_type(tag.halves().0, tag.comment, MAX_DEPTH)
    }

    /// Whether a tag's type may say more than the class that the code declares.
    pub fn is_specific(&self, tag: Tag) -> bool {
        let ty = tag.halves().0;
        let is_open = |part: &&str| matches!(*part, "static" | "$this") || self.w.is_local(Name::of(part));
        ty.contains(['<', '[', '(', '&']) || split(ty, '|').iter().any(is_open)
    }

    /// The types that are no classes.
    pub fn keyword_type(&mut self, word: &str) -> Option<ExprId> {
        Some(match word.to_ascii_lowercase().as_str() {
            "null" | "void" | "never" | "false" => ExprId::NOTHING,
            "mixed" | "object" | "callable" | "array" | "iterable" | "list" | "class-string" | "" => ExprId::UNKNOWN,
            "string" | "int" | "integer" | "float" | "bool" | "boolean" | "true" | "resource" => ExprId::EXTERNAL,
            "static" | "$this" => self.w.this_type(),
            other if other.contains(|c: char| !c.is_alphanumeric() && c != '_' && c != '\\') => ExprId::EXTERNAL,
            _ => return None,
        })
    }

    fn written_type(&mut self, text: &str, at: Node, depth: u32) -> ExprId {
        let Some(depth) = depth.checked_sub(1) else { return ExprId::UNKNOWN };
        for separator in ['|', '&'] {
            if let parts @ [_, _, ..] = &split(text, separator)[..] {
                let parts = self.written_types(parts, at, depth);
                return if separator == '|' { self.w.union(&parts) } else { self.w.intersection(&parts) };
            }
        }
        let text = text.trim_start_matches('?');
        if let Some(item) = text.strip_suffix("[]") {
            let (array, item) = (self.w.builtin(ARRAY), self.written_type(item, at, depth));
            return self.w.apply(array, &[item]);
        }
        let (head, rest) = text.split_at(text.find(['<', '(', '{']).unwrap_or(text.len()));
        let inner = rest.get(1..rest.len().saturating_sub(1)).unwrap_or_default();
        match rest.chars().next() {
            Some('(') if head.is_empty() && inner.contains(" is ") => ExprId::UNKNOWN,
            Some('(') if head.is_empty() => self.written_type(inner, at, depth),
            Some('(') => self.callable_type(rest, at, depth),
            Some('{') => self.shape(inner, at, depth),
            Some(_) => self.generic_type(head, inner, at, depth),
            None => self.named_type(head, at),
        }
    }

    fn written_types(&mut self, parts: &[&str], at: Node, depth: u32) -> Exprs {
        parts.iter().map(|part| self.written_type(part, at, depth)).collect()
    }

    fn named_type(&mut self, name: &str, at: Node) -> ExprId {
        if self.w.is_local(Name::of(name)) {
            return self.w.lookup(Name::of(name), Space::TYPE);
        }
        self.keyword_type(name).unwrap_or_else(|| {
            let class = self.class_named(name);
            if name == "self" { class } else { self.w.reference(class, at) }
        })
    }

    fn generic_type(&mut self, head: &str, inner: &str, at: Node, depth: u32) -> ExprId {
        let arguments = self.written_types(&split(inner, ','), at, depth);
        let value = arguments.get(1).or(arguments.first()).copied().unwrap_or(ExprId::UNKNOWN);
        match head.trim_start_matches("non-empty-") {
            "class-string" => self.w.type_of(value),
            "array" | "list" | "iterable" => {
                let array = self.w.builtin(ARRAY);
                self.w.apply(array, &[value])
            }
            name => {
                let class = self.named_type(name, at);
                let is_standard = COLLECTIONS.contains(&name.trim_start_matches('\\'));
                self.w.apply(class, if is_standard { std::slice::from_ref(&value) } else { &arguments })
            }
        }
    }

    /// `(A, B): Result`.
    fn callable_type(&mut self, text: &str, at: Node, depth: u32) -> ExprId {
        let halves = split(text, ':');
        let list = halves.first().and_then(|list| list.get(1..list.len() - 1)).unwrap_or_default();
        let (signature, outer) = self.w.enter_function(None);
        for written in split(list, ',') {
            let ty = self.written_type(split(written, ' ').first().unwrap_or(&""), at, depth);
            self.w.parameter(Name::NONE, Some(ty), Takes::OPTIONAL, "");
        }
        let result = self.written_type(halves.get(1).unwrap_or(&""), at, depth);
        let result = self.w.instance(result);
        self.w.returns(result);
        self.w.leave(outer);
        let function = self.w.add(Expr::Function(signature));
        self.w.type_of(function)
    }

    /// `array{key: Type}` or `array{First, Second}`.
    fn shape(&mut self, inner: &str, at: Node, depth: u32) -> ExprId {
        let outer = self.w.enter_object();
        let (object, mut items) = (self.w.add(Expr::Object(self.w.scope())), Exprs::new());
        for entry in split(inner, ',').into_iter().map(|entry| split(entry, ':')) {
            let ty = self.written_type(entry.last().unwrap_or(&""), at, depth);
            let value = self.w.instance(ty);
            match entry[..] {
                [key, _] if key != items.len().to_string() => {
                    let name = ITEM.join(Name::of(key.trim_matches(['?', '\'', '"'])));
                    self.w.bind(name, value, Space::VALUE, Bind::DECLARED);
                }
                _ => items.push(value),
            }
        }
        self.w.leave(outer);
        let value = if items.is_empty() { object } else { self.w.tuple(&items) };
        self.w.type_of(value)
    }

    /// Binds each `@template T of Bound` in the current scope.
    pub fn templates(&mut self, doc: &Doc) -> Exprs {
        let mut parameters = Exprs::new();
        for &tag in doc.tags.iter().filter(|tag| matches!(tag.label, "template" | "template-covariant")) {
            let (name, rest) = tag.halves();
            let variable = self.w.type_variable(Name::of(name));
            let parameter = self.w.add(Expr::Variable(variable));
            self.w.bind(Name::of(name), parameter, Space::TYPE, Bind::DEFINITION | Bind::HOISTED);
            if let Some(text) = rest.strip_prefix("of ").or(rest.strip_prefix("as ")) {
                let bound = self.doc_type(Tag { text, ..tag });
                self.w.constrain(variable, bound);
            }
            parameters.push(parameter);
        }
        parameters
    }

    /// Binds a class's `@property`, `@method` and `@mixin` tags, which are no nodes but carry types.
    pub fn magic_members(&mut self, doc: &Doc) {
        for &tag in &doc.tags {
            if let Some(name) = tag.variable().filter(|_| tag.label.starts_with("property")) {
                let ty = self.doc_type(tag);
                let value = self.w.instance(ty);
                self.w.bind(Name::of(name.trim_start_matches('$')), value, Space::VALUE, Bind::DECLARED);
            } else if tag.label == "method" {
                self.magic_method(tag);
            } else if tag.label == "mixin" {
                let ty = self.doc_type(tag);
                let value = self.w.instance(ty);
                self.w.bind(MIXIN, value, Space::VALUE, Bind::DECLARED);
            }
        }
    }

    fn magic_method(&mut self, tag: Tag) {
        let unmodified = Tag { text: tag.text.trim_start_matches("static "), ..tag };
        let tag = if unmodified.halves().0.contains('(') { tag } else { unmodified };
        let (ty, rest) = tag.halves();
        let Some((name, _)) = rest.split_once('(').filter(|_| !ty.contains('(')) else { return };
        let method = self.callable_type(&format!("(): {ty}"), tag.comment, MAX_DEPTH);
        let method = self.w.instance(method);
        self.w.bind(Name::of(name), method, Space::FUNCTION, Bind::DECLARED);
    }
}
