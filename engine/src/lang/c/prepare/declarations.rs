//! Rewrites the declarations of a file, a namespace or a class.

use std::ops::Range;

use super::Rewriter;
use super::head::{Head, Part, Role};
use crate::lang::c::tokens::{Keyword, Kind, is_capitals};

impl<'s> Rewriter<'s> {
    /// `class` is the name of the class whose body it is, which may be empty.
    pub(super) fn declarations(&mut self, range: Range<usize>, class: Option<&'s str>) {
        let mut at = range.start;
        while at < range.end {
            at = self.declaration(at, range.end, class).max(at + 1);
        }
    }

    /// Returns where the next one starts.
    fn declaration(&mut self, start: usize, limit: usize, class: Option<&'s str>) -> usize {
        if let Some(next) = self.opening(start) {
            return next;
        }
        let head = self.head(start);
        if let Some(next) = self.wrapping_macro(&head).or_else(|| self.lone_macro(&head, class)) {
            return next;
        }
        if let Some(next) = self.class(&head, limit) {
            return next;
        }
        let constructor = head.parts.iter().position(|part| self.is_constructor(part, class));
        // It has no type, so any name before it is a macro.
        let before = head.parts[..constructor.unwrap_or(0)].iter();
        before.filter(|part| part.role == Role::Name).for_each(|part| self.blank(part.tokens.clone()));
        match constructor.or_else(|| self.declarator(&head)) {
            Some(declarator) => self.clean(&head, declarator),
            None => self.clean_type(&head.parts),
        }
        self.rest_of_declaration(head.end, limit)
    }

    /// `Name(..)` in the body of the class, or `Name::Name(..)` outside it.
    fn is_constructor(&self, part: &Part, class: Option<&str>) -> bool {
        let Some(open) = part.arguments.filter(|_| part.role == Role::Name) else { return false };
        let name = self.before(open).text;
        let mut qualifiers = part.tokens.start..open - 1;
        Some(self.at(part.tokens.start).text) == class
            || (self.before(open).is_word()
                && qualifiers.any(|at| self.at(at).text == name && !self.before(at).is_any(b"<,")))
    }

    /// Passes over what starts with a keyword of its own, and is followed by more declarations.
    fn opening(&mut self, start: usize) -> Option<usize> {
        match self.at(start).text {
            ";" | "}" | "{" | "__extension__" => Some(start + 1),
            "extern" if self.at(start + 1).kind == Kind::Literal => Some(start + 2),
            _ if !self.is_cpp => None,
            "extern" if self.at(start + 1).text == "template" => {
                self.blank(start..start + 1);
                Some(start + 1)
            }
            "inline" if self.at(start + 1).text == "namespace" => Some(start + 1),
            "template" => Some(self.after_template_arguments(start + 1).unwrap_or(start + 1)),
            "namespace" => {
                let head = self.head(start + 1);
                head.parts.iter().skip(1).for_each(|part| self.blank(part.tokens.clone()));
                self.at(head.end).is(b'{').then_some(head.end)
            }
            "public" | "protected" | "private" => {
                // Qt's `public slots:`.
                let colon = (start + 1..start + 3).find(|&at| self.at(at).is(b':'))?;
                self.blank(start + 1..colon);
                Some(colon + 1)
            }
            "signals" | "Q_SIGNALS" if self.at(start + 1).is(b':') => {
                self.blank(start..start + 2);
                Some(start + 2)
            }
            _ => None,
        }
    }

    /// `EXPORT(int size(void))` is the declaration in it. Returns where that starts.
    fn wrapping_macro(&mut self, head: &Head) -> Option<usize> {
        let part = head.parts.first()?;
        let (end, next) = (part.tokens.end, self.at(part.tokens.end));
        let open = part.arguments.filter(|_| part.is_suspect && (next.is_any(b"{;=") || next.text == "override"))?;
        let inner = self.head(open + 1);
        let [_, .., function] = &inner.parts[..] else { return None };
        let is_whole = inner.end + 1 == end && self.declares_parameters(function.arguments?);
        is_whole.then(|| {
            self.blank(part.tokens.start..open + 1);
            self.blank(inner.end..end);
            open + 1
        })
    }

    /// A macro that is a whole declaration, or that heads a function's body. Its arguments may be
    /// anything, so the parser gets none, and the walk reads them itself.
    fn lone_macro(&mut self, head: &Head, class: Option<&str>) -> Option<usize> {
        let index = head.parts.iter().position(|part| part.role != Role::Specifier)?;
        let (part, rest) = (&head.parts[index], &head.parts[index + 1..]);
        let (name, end) = (part.tokens.start, part.tokens.end);
        if part.role != Role::Name || Some(self.at(name).text) == class {
            return None;
        }
        let ends_line = !rest.is_empty()
            && self.starts_line(end)
            && (self.is_whole(rest, class) || self.is_next_macro(part, &rest[0]));
        let Some(open) = part.arguments else {
            let next = self.at(head.end);
            let is_last = rest.iter().all(|next| next.role == Role::Specifier)
                && (self.keyword(head.end) == Some(Keyword::Other)
                    || next.is_any(b"}\0")
                    || next.kind == Kind::Literal);
            return (part.is_suspect && index == 0 && (is_last || ends_line)).then(|| {
                self.blank(part.tokens.clone());
                end
            });
        };
        let is_method = class.is_some() && (self.at(end).is(b'{') || (self.is_cpp && !part.is_suspect));
        if open != name + 1 || is_method || !(rest.is_empty() || ends_line) {
            return None;
        }
        self.blank(head.parts[0].tokens.start..name);
        if class.is_some() {
            let end = end + usize::from(self.at(end).is(b';'));
            self.blank(name..end);
            return Some(end);
        }
        self.blank(if self.at(end).is(b'=') { open..end } else { self.inside(open) });
        if self.at(end).is_any(b"{=") && self.at(name).text.len() > 2 && self.at(name).text.is_ascii() {
            // The name's first letter serves as the type that the grammar asks for.
            self.out[self.tokens[name].start + 1] = b' ';
        } else if !self.at(end).is(b';') {
            self.insert_before(end, b';');
            return Some(end);
        }
        Some(self.rest_of_declaration(end, self.tokens.len()))
    }

    /// Whether `next` is one more macro, rather than a function whose type `part` is.
    fn is_next_macro(&self, part: &Part, next: &Part) -> bool {
        next.arguments.is_some_and(|open| {
            let is_same = self.at(part.tokens.start).text == self.at(next.tokens.start).text;
            let has_body = self.at(next.tokens.end).is(b'{');
            let takes_parameters = self.declares_parameters(open);
            is_same || (next.is_suspect && !(has_body && takes_parameters)) || (!part.is_suspect && !takes_parameters)
        })
    }

    /// Whether the parts make a declaration with no type from before them.
    fn is_whole(&self, parts: &[Part], class: Option<&str>) -> bool {
        let is_constructor = |part: &Part| Some(self.at(part.tokens.start).text) == class;
        match parts {
            [first, ..] if matches!(first.role, Role::Type | Role::Tag | Role::Special) || is_constructor(first) => {
                true
            }
            [first, rest @ ..] if first.role == Role::Specifier => self.is_whole(rest, class),
            [first, second, ..] => {
                first.role == Role::Name
                    && (first.arguments.is_none() || first.is_suspect)
                    && second.role != Role::Index
            }
            _ => false,
        }
    }

    /// The definition of a class, a struct, a union or an enum.
    pub(super) fn class(&mut self, head: &Head, limit: usize) -> Option<usize> {
        let tag = head.parts.iter().rposition(|part| part.role == Role::Tag)?;
        let (before, names) = (&head.parts[..tag], &head.parts[tag + 1..]);
        let word = self.at(head.parts[tag].tokens.start).text;
        let is_final = |part: &&Part| self.is_cpp && self.at(part.tokens.start).text == "final";
        let names: Vec<&Part> = names.iter().filter(|part| !is_final(part)).collect();
        let is_function =
            |part: &&Part| part.arguments.is_some_and(|open| !part.is_suspect || self.declares_parameters(open));
        let is_forward = word == "class" && self.at(head.end).is(b';');
        if !(self.at(head.end).is_any(b"{:") || is_forward)
            || names.iter().any(|part| part.role != Role::Name || is_function(part))
            || names.iter().filter(|part| !part.is_suspect).count() > 1
        {
            return None;
        }
        let name = names.iter().rev().min_by_key(|part| (part.arguments.is_some(), part.is_suspect));
        for part in before.iter().filter(|part| part.role == Role::Name).chain(names.iter().copied()) {
            if name.is_none_or(|name| name.tokens != part.tokens) {
                self.blank(part.tokens.clone());
            } else if let Some(open) = part.arguments {
                self.blank(open..part.tokens.end);
            }
        }
        let open = self.level(head.end..limit).find(|&at| self.at(at).is_any(b"{;"))?;
        if !self.at(open).is(b'{') {
            return Some(open);
        }
        if word == "enum" || before.iter().any(|part| self.at(part.tokens.start).text == "enum") {
            // The grammar allows an underlying type only after a name, and only in C++.
            self.blank(head.end..open);
            self.enumerators(open);
        } else {
            let own = name.and_then(|name| {
                let words = name.tokens.clone().take_while(|&at| !self.at(at).is_any(b"<("));
                words.last().map(|last| self.at(last).text)
            });
            self.deeper(|rewriter| rewriter.declarations(rewriter.inside(open), Some(own.unwrap_or_default())));
        }
        Some(self.declarators_after_body(self.after(open), before, limit))
    }

    /// Blanks the attributes of enumerators, and the macros that expand to lists of them.
    fn enumerators(&mut self, open: usize) {
        for start in self.list_items(open).collect::<Vec<_>>() {
            let head = self.head(start);
            let name = head.parts.iter().position(|part| part.arguments.is_none());
            for (_, part) in head.parts.iter().enumerate().filter(|&(index, _)| Some(index) != name) {
                self.blank(part.tokens.clone());
            }
            if name.is_none() {
                let comma = self.level(head.end..self.inside(open).end).find(|&at| self.at(at).is(b','));
                self.blank(head.end..comma.map_or(self.inside(open).end, |comma| comma + 1));
            }
        }
        self.code(self.inside(open), false);
    }

    fn declarators_after_body(&mut self, start: usize, before: &[Part], limit: usize) -> usize {
        if self.before(start).is(b'{') {
            return start;
        }
        let head = self.head(start);
        let is_typedef = before.iter().any(|part| self.at(part.tokens.start).text == "typedef");
        let names = head.parts.iter().filter(|part| part.role == Role::Name);
        let is_reserved = |part: &Part| self.at(part.tokens.start).text.starts_with("__");
        let name = names.clone().min_by_key(|part| (part.arguments.is_some(), part.is_suspect, is_reserved(part)));
        let name = name.filter(|name| name.arguments.is_none() && (is_typedef || !is_reserved(name)));
        for part in names.filter(|part| part.is_suspect && name.is_none_or(|name| name.tokens != part.tokens)) {
            self.blank(part.tokens.clone());
        }
        self.rest_of_declaration(head.end, limit)
    }

    /// Initializers, further declarators, and a function's body.
    fn rest_of_declaration(&mut self, start: usize, limit: usize) -> usize {
        let (mut at, mut is_assigned, mut has_initializers) = (start, false, false);
        while at < limit {
            let token = self.at(at);
            match token.kind {
                Kind::Mark(b';' | b'}') => return at,
                Kind::Mark(b'=') => is_assigned = true,
                Kind::Mark(b':') => has_initializers = true,
                Kind::Mark(b'{') => {
                    self.code(self.inside(at), !is_assigned);
                    let initializes_member = has_initializers && !self.before(at).is_any(b")}");
                    if !is_assigned && !initializes_member {
                        return self.after(at);
                    }
                }
                Kind::Mark(b'(') => self.code(at - 1..self.after(at), false),
                // What follows `noexcept` or a further declarator.
                Kind::Word if !is_assigned && !has_initializers && self.follows_declarator(at) => {
                    let end = if self.at(at + 1).is(b'(') { self.after(at + 1) } else { at + 1 };
                    self.blank(at..end);
                    at = end;
                    continue;
                }
                _ => {}
            }
            at = self.after(at);
        }
        at
    }

    fn follows_declarator(&self, at: usize) -> bool {
        let before = self.before(at);
        (before.is_any(b")]") || matches!(before.text, "noexcept" | "override" | "final"))
            && is_capitals(self.at(at).text)
    }
}
