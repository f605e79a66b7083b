//! Tells the type and the name of a declaration from the macros around them. A declaration has one
//! type and one name, so any further word is a macro, and spelling says which is likeliest.

use std::ops::Range;

use smallvec::SmallVec;

use super::Rewriter;
use crate::lang::c::tokens::{Keyword, Kind, is_capitals};

/// No declaration has more parts before its initializer or body.
const MAX_PARTS: usize = 32;
const MAX_TEMPLATE_TOKENS: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Specifier,
    Type,
    Tag,
    /// With any qualifiers and template arguments.
    Name,
    /// An operator or a destructor.
    Special,
    Star,
    Parentheses,
    Index,
}

#[derive(Clone)]
pub struct Part {
    pub role: Role,
    pub tokens: Range<usize>,
    /// The parenthesis after a name, whose group `tokens` includes.
    pub arguments: Option<usize>,
    /// It is spelled as macros are.
    pub is_suspect: bool,
}

pub struct Head {
    pub parts: SmallVec<[Part; 8]>,
    /// The first token that is no part.
    pub end: usize,
}

impl Head {
    pub fn position(&self, role: Role) -> Option<usize> {
        self.parts.iter().position(|part| part.role == role)
    }
}

impl Rewriter<'_> {
    pub(super) fn head(&self, start: usize) -> Head {
        let mut head = Head { parts: SmallVec::new(), end: start };
        while let Some(part) = self.part(head.end).filter(|_| head.parts.len() < MAX_PARTS) {
            head.end = part.tokens.end;
            head.parts.push(part);
        }
        head
    }

    fn part(&self, start: usize) -> Option<Part> {
        let (role, end) = match (self.at(start).kind, self.keyword(start)) {
            (_, Some(Keyword::Computed)) if self.at(start + 1).is(b'(') => (Role::Type, self.after(start + 1)),
            (_, Some(Keyword::Specifier | Keyword::Computed)) => (Role::Specifier, start + 1),
            (_, Some(Keyword::Type)) => (Role::Type, start + 1),
            (_, Some(Keyword::Tag)) => (Role::Tag, start + 1),
            (Kind::Word | Kind::Scope | Kind::Mark(b'~'), None) => return self.name(start),
            (Kind::Mark(b'*' | b'&'), _) => (Role::Star, start + 1),
            (Kind::Mark(b'('), _) => (Role::Parentheses, self.after(start)),
            (Kind::Mark(b'['), _) => (Role::Index, self.after(start)),
            _ => return None,
        };
        Some(Part { role, tokens: start..end, arguments: None, is_suspect: false })
    }

    fn name(&self, start: usize) -> Option<Part> {
        let (mut role, mut at) = (Role::Name, start + usize::from(self.at(start).kind == Kind::Scope));
        loop {
            if self.is_cpp && self.at(at).text == "operator" {
                (role, at) = (Role::Special, (at + 2..at + 20).find(|&at| self.at(at).is(b'('))?);
                break;
            }
            if self.at(at).is(b'~') {
                (role, at) = (Role::Special, at + 1);
            }
            at += usize::from(self.at(at).text == "template" && self.is_cpp);
            if !self.is_name(at) {
                return None;
            }
            at = self.after_template_arguments(at + 1).unwrap_or(at + 1);
            // With a space before it, `::` starts the next name.
            if self.at(at).kind != Kind::Scope || (self.before(at).end() != self.at(at).start && at == start + 1) {
                break;
            }
            at += 1;
        }
        let word = self.at(start).text;
        let is_suspect = at == start + 1 && (is_capitals(word) || word.starts_with('_'));
        let arguments = (self.at(at).is(b'(') && !self.is_declarator_group(at)).then_some(at);
        Some(Part { role, tokens: start..arguments.map_or(at, |open| self.after(open)), arguments, is_suspect })
    }

    pub(super) fn after_template_arguments(&self, open: usize) -> Option<usize> {
        if !self.is_cpp || !self.at(open).is(b'<') {
            return None;
        }
        let mut depth = 0;
        let inside = self.level(open..self.tokens.len()).take(MAX_TEMPLATE_TOKENS);
        let close = inside.take_while(|&at| !self.at(at).is_any(b";})")).find(|&at| {
            depth += i32::from(self.at(at).is(b'<')) - i32::from(self.at(at).is(b'>'));
            depth == 0
        });
        close.map(|close| close + 1)
    }

    /// The `(*name)` of `int (*name)(void)`, or the `(name)` that keeps a macro from expanding.
    fn is_declarator_group(&self, open: usize) -> bool {
        let (inside, next) = (self.inside(open), self.at(self.after(open)));
        let is_pointer = (self.is_pointer(open + 1) || self.is_pointer(open + 2) && self.is_name(open + 1))
            && (self.is_pointer(open + 1) || !self.is_pointer(inside.end - 1));
        let is_name = inside.len() == 1 && self.is_name(open + 1);
        (next.is(b'[') && self.is_pointer(open + 1)) || (next.is(b'(') && (is_pointer || is_name))
    }

    fn is_pointer(&self, at: usize) -> bool {
        self.at(at).is_any(b"*&")
    }

    /// Whether what is in the parentheses can only be parameters, and not arguments.
    pub(super) fn declares_parameters(&self, open: usize) -> bool {
        self.inside(open).is_empty()
            || self.list_items(open).take(MAX_PARTS).any(|start| match &self.head(start).parts[..] {
                [first, second, ..] if first.role == Role::Type && second.role == Role::Parentheses => false,
                [first, ..] if matches!(first.role, Role::Specifier | Role::Type | Role::Tag) => true,
                [first, second, rest @ ..] if first.role == Role::Name && first.arguments.is_none() => {
                    let is_attached =
                        |part: &Part| self.before(part.tokens.start).end() == self.at(part.tokens.start).start;
                    let is_product = rest.first().is_some_and(|next| is_attached(second) == is_attached(next));
                    matches!(second.role, Role::Name | Role::Specifier | Role::Type | Role::Tag)
                        || (second.role == Role::Star && !is_product && self.at(second.tokens.end).kind != Kind::Number)
                }
                _ => false,
            })
    }

    /// The part that is the name being declared. A function's has its parameters.
    pub(super) fn declarator(&self, head: &Head) -> Option<usize> {
        let parts = &head.parts;
        let find = |wanted: &dyn Fn(usize, &Part) -> bool| (0..parts.len()).find(|&index| wanted(index, &parts[index]));
        let takes_parameters = |part: &Part| part.arguments.is_some_and(|open| self.declares_parameters(open));
        let is_called = |index: usize, part: &Part| {
            part.arguments.is_some()
                && !part.is_suspect
                && parts.get(index + 1).is_none_or(|next| next.role != Role::Star)
        };
        let function =
            find(&|index, part| matches!(part.role, Role::Special | Role::Parentheses) || is_called(index, part))
                .or_else(|| find(&|index, part| index > 0 && takes_parameters(part)))
                .or_else(|| find(&|_, part| part.arguments.is_some() && self.at(head.end).is(b'{')));
        if function.is_some() {
            return function;
        }
        let ty = find(&|_, part| part.role == Role::Type)
            .or_else(|| head.position(Role::Tag).map(|tag| tag + 1))
            .or_else(|| head.position(Role::Name))?;
        let star = parts.iter().rposition(|part| part.role == Role::Star).unwrap_or(0);
        let names = (ty.max(star) + 1..head.position(Role::Index).unwrap_or(parts.len()))
            .filter(|&index| parts[index].role == Role::Name);
        names.min_by_key(|&index| {
            let part = &parts[index];
            let is_reserved = self.at(part.tokens.start).text.starts_with("__");
            // Of two plain words, the last is the name; what follows a name is more likely in capitals.
            (part.arguments.is_some(), part.is_suspect, is_reserved, usize::MAX - index)
        })
    }

    /// Blanks the macros among the parts before the declarator, or of a type that has none.
    pub(super) fn clean_type(&mut self, parts: &[Part]) {
        let unpointed = &parts[..parts.iter().position(|part| part.role == Role::Star).unwrap_or(parts.len())];
        let names = (0..unpointed.len()).filter(|&index| unpointed[index].role == Role::Name);
        let kept = match unpointed.iter().rposition(|part| matches!(part.role, Role::Type | Role::Tag)) {
            Some(index) if unpointed[index].role == Role::Type => None,
            tag => names.filter(|&index| Some(index) > tag).min_by_key(|&index| {
                let part = &parts[index];
                let is_attribute = part.is_suspect && !self.at(part.tokens.start).text.ends_with(char::is_numeric);
                (part.arguments.is_some(), part.is_suspect, is_attribute, usize::MAX - index)
            }),
        };
        for (index, part) in parts.iter().enumerate() {
            match part.role {
                Role::Name if Some(index) != kept => self.blank(part.tokens.clone()),
                Role::Name => part.arguments.into_iter().for_each(|open| self.blank(open..part.tokens.end)),
                Role::Type if self.at(part.tokens.start).text != "decltype" => {
                    self.blank(part.tokens.start + 1..part.tokens.end)
                }
                _ => {}
            }
        }
    }

    /// Blanks the macros in a declaration, and in the parameters that it declares.
    pub(super) fn clean(&mut self, head: &Head, declarator: usize) {
        let (before, rest) = head.parts.split_at(declarator);
        if rest[0].role == Role::Special {
            let is_macro = |part: &&Part| {
                part.is_suspect && before.len() == 1 && !self.at(rest[0].tokens.start + 1).is_any(b"+-*/%&|^<>=!([,")
            };
            let macros: Vec<&Part> = before.iter().filter(is_macro).collect();
            macros.into_iter().for_each(|part| self.blank(part.tokens.clone()));
        }
        self.clean_type(before);
        if rest[0].role == Role::Parentheses {
            let inner = self.inside(rest[0].tokens.start);
            if self.is_name(inner.start) && self.at(inner.start + 1).is(b'*') {
                self.blank(inner.start..inner.start + 1);
            }
        }
        let group = rest.get(1).filter(|next| next.role == Role::Parentheses).map(|next| next.tokens.start);
        if let Some(open) = rest[0].arguments.or(group) {
            self.deeper(|rewriter| rewriter.clean_parameters(open));
        }
        for part in &rest[1..] {
            match part.role {
                Role::Name if part.is_suspect => self.blank(part.tokens.clone()),
                // The parameters of an old-style definition follow its name.
                Role::Name | Role::Type | Role::Tag if !self.is_cpp => break,
                _ => {}
            }
        }
    }

    /// The grammar takes neither braces for a default value, nor a pointer without a name before it.
    fn default_value(&mut self, equals: usize) {
        if !self.at(equals).is(b'=') {
            return;
        }
        if self.before(equals).is(b'*') {
            self.insert_before(equals, b'_');
        }
        if self.at(equals + 1).is(b'{') {
            self.blank(equals + 1..self.after(equals + 1));
            self.replace(equals + 1, b'0');
        }
    }

    fn clean_parameters(&mut self, open: usize) {
        let mut next = open + 1;
        for start in self.list_items(open).collect::<SmallVec<[usize; 8]>>() {
            if start >= next {
                let head = self.head(start);
                match self.declarator(&head) {
                    Some(declarator) => self.clean(&head, declarator),
                    None => self.clean_type(&head.parts),
                }
                self.default_value(head.end);
                next = head.end;
            }
        }
    }
}
