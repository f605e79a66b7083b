//! Reads paths and chains of calls out of a macro's tokens, whatever syntax is around them.

use super::{Exprs, MACROS, VALUES, Walk, is_capitalized, name_of, operator};
use crate::extract::Node;
use crate::facts::{ExprId, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Code,
    /// The body of a `macro_rules!`, which uses what it names but runs only where it is expanded.
    Template,
}

/// The tokens of one group that are still to be read.
struct Cursor<'a, 't> {
    rest: &'a [Node<'t>],
    reading: Reading,
}

impl<'t> Cursor<'_, 't> {
    fn take(&mut self, wanted: impl Fn(Node) -> bool) -> Option<Node<'t>> {
        let (&first, rest) = self.rest.split_first().filter(|(first, _)| wanted(**first))?;
        self.rest = rest;
        Some(first)
    }

    fn take_sign(&mut self, sign: &str) -> bool {
        self.take(|token| token.is(sign)).is_some()
    }

    fn take_group(&mut self, opener: char) -> Option<Node<'t>> {
        self.take(|token| token.is("token_tree") && token.text().starts_with(opener))
    }

    fn is_at(&self, signs: &[&str]) -> bool {
        self.rest.first().is_some_and(|token| signs.contains(&token.kind()))
    }

    /// Passes over the `<..>` of a turbofish.
    fn skip_type_arguments(&mut self) {
        let mut depth = 0;
        while let Some(token) = self.take(|token| depth > 0 || token.is("<")) {
            depth += match token.kind() {
                "<" => 1,
                ">" => -1,
                ">>" => -2,
                _ => 0,
            };
        }
    }
}

fn is_word(token: Node) -> bool {
    matches!(token.kind(), "identifier" | "primitive_type" | "self" | "super" | "crate" | "default" | "union")
        || token.text() == "$crate"
}

impl Walk<'_> {
    /// Returns the value of each piece between commas.
    pub(super) fn tokens(&mut self, group: Node, reading: Reading) -> Exprs {
        let mut parts: Vec<Node> = group.parts().skip(1).filter(|part| !part.is_comment()).collect();
        parts.pop();
        let pieces = parts.split(|token| token.is(",") || token.is(";")).filter(|piece| !piece.is_empty());
        pieces.map(|rest| self.piece(Cursor { rest, reading })).collect()
    }

    fn piece(&mut self, mut cursor: Cursor) -> ExprId {
        while cursor.take(|token| matches!(token.kind(), "&" | "*" | "mutable_specifier")).is_some() {}
        let mut value = self.chain(&mut cursor);
        while !cursor.rest.is_empty() {
            self.chain(&mut cursor);
            value = ExprId::UNKNOWN;
        }
        value
    }

    /// Takes one token at least, if any is left.
    fn chain(&mut self, cursor: &mut Cursor) -> ExprId {
        let Some(first) = cursor.take(|_| true) else { return ExprId::UNKNOWN };
        let mut value = match first.kind() {
            _ if is_word(first) => self.token_path(first, cursor),
            "token_tree" | "token_repetition" => match self.tokens(first, cursor.reading)[..] {
                [item, ..] if first.has("[") => self.w.literal("_slice", &[item]),
                [only] => only,
                ref items if first.has("(") => self.w.tuple(items),
                _ => ExprId::UNKNOWN,
            },
            kind if kind.ends_with("_literal") => self.literal(first),
            "metavariable" => ExprId::UNKNOWN,
            // The name after one of these is declared, or is a member of something that was not read.
            "fn" | "let" | "struct" | "enum" | "mod" | "type" | "const" | "static" | "'" | "$" | "::" | "." => {
                cursor.take(is_word).into_iter().for_each(|name| self.w.mention(name.text()));
                return ExprId::UNKNOWN;
            }
            "#" => return cursor.take_group('[').map_or(ExprId::UNKNOWN, |_| ExprId::NOTHING),
            _ => return ExprId::UNKNOWN,
        };
        while let Some(next) = self.postfix(value, cursor) {
            value = next;
        }
        value
    }

    fn token_path(&mut self, first: Node, cursor: &mut Cursor) -> ExprId {
        if cursor.is_at(&[":", "="]) {
            return ExprId::UNKNOWN;
        }
        let (mut owner, mut name) = (None, first);
        while cursor.take_sign("::") {
            cursor.skip_type_arguments();
            if let Some(next) = cursor.take(is_word) {
                (owner, name) = (Some(self.segment(owner, name)), next);
            }
        }
        let mut path = |space| match owner {
            Some(owner) => self.step(owner, name, space),
            None => self.w.lookup(name_of(name), space),
        };
        if cursor.take_sign("!") {
            let callee = path(MACROS);
            return match cursor.take(|token| token.is("token_tree")) {
                Some(tokens) if cursor.reading == Reading::Code => self.invoke_macro(callee, name, tokens),
                tokens => self.token_call(callee, name, tokens, Reading::Template),
            };
        }
        if let Some(arguments) = cursor.take_group('(') {
            let callee = path(VALUES);
            return self.token_call(callee, name, Some(arguments), cursor.reading);
        }
        if let Some(fields) = is_capitalized(name).then(|| cursor.take_group('{')).flatten() {
            let class = path(Space::TYPE);
            self.tokens(fields, cursor.reading);
            return self.token_call(class, name, None, cursor.reading);
        }
        let value = path(if is_capitalized(name) { VALUES | Space::TYPE } else { VALUES });
        // A template's own variables are not followed, and must not be taken for the module's functions.
        let is_variable = cursor.reading == Reading::Template && owner.is_none() && !is_capitalized(name);
        if is_variable { ExprId::UNKNOWN } else { self.read(value, name) }
    }

    fn token_call(&mut self, callee: ExprId, name: Node, arguments: Option<Node>, reading: Reading) -> ExprId {
        let args = arguments.map(|arguments| self.tokens(arguments, reading)).unwrap_or_default();
        if reading == Reading::Code {
            let callee = self.by_argument(callee, &args, name.previous().is_some_and(|sign| sign.is("::")));
            return self.w.call(callee, &args, name);
        }
        self.w.reference(callee, name);
        self.w.result_of(callee, &args)
    }

    fn postfix(&mut self, value: ExprId, cursor: &mut Cursor) -> Option<ExprId> {
        if cursor.take_sign("?") {
            return Some(self.tried(value));
        }
        if let Some(index) = cursor.take_group('[') {
            let first = self.tokens(index, cursor.reading).first().copied().unwrap_or(ExprId::UNKNOWN);
            return Some(self.indexed(value, first, index.has("..") || index.has("..=")));
        }
        cursor.take(|token| token.is("."))?;
        if cursor.take_sign("await") {
            return Some(self.w.operator(operator::AWAIT, &[value]));
        }
        let name = cursor.take(|token| is_word(token) || token.kind().ends_with("_literal"))?;
        if cursor.take_sign("::") {
            cursor.skip_type_arguments();
        }
        let Some(arguments) = cursor.take_group('(') else { return Some(self.field(value, name)) };
        let callee = self.w.member(value, name_of(name), Space::FUNCTION);
        Some(self.token_call(callee, name, Some(arguments), cursor.reading))
    }
}
