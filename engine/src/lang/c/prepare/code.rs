//! Rewrites function bodies and initializers.

use std::ops::Range;

use super::Rewriter;
use super::head::Role;
use crate::lang::c::tokens::{Keyword, Kind, is_capitals};

impl Rewriter<'_> {
    /// Without `is_body`, the range is an initializer, which has statements only in its lambdas.
    pub(super) fn code(&mut self, range: Range<usize>, is_body: bool) {
        let mut at = range.start;
        // Where the statements start that follow the groups which are open.
        let mut pending: Vec<usize> = Vec::new();
        while at < range.end {
            let is_statement = pending.pop_if(|next| *next <= at).is_some() || self.starts_statement(at, is_body);
            if is_statement
                && self.at(at).is_word()
                && let Some(end) = self.statement(at, range.end)
            {
                at = end;
                continue;
            }
            match self.at(at).kind {
                Kind::Mark(b'(') if self.parenthesis(at) => pending.push(self.after(at)),
                Kind::Word if self.is_cpp && self.at(at).text == "new" => self.array_of_pointers(at + 1),
                Kind::Word if self.at(at).text == "case" => self.case_range(at + 1),
                _ => {}
            }
            at += 1;
        }
    }

    fn starts_statement(&self, at: usize, is_body: bool) -> bool {
        let (before, earlier) = (self.before(at), self.before(at.saturating_sub(2)));
        let is_label = before.is(b':') && (earlier.is_any(b";{}:") || earlier.text == "case");
        before.is(b';')
            || (is_body && (before.is_any(b"{}") || is_label || matches!(before.text, "else" | "do")))
            || (before.is(b'{') && self.before(at - 1).is_any(b")]"))
    }

    /// The grammar has no `new Type*[count]`.
    fn array_of_pointers(&mut self, start: usize) {
        let head = self.head(start);
        let stars = head.parts.iter().take_while(|part| !matches!(part.role, Role::Index | Role::Parentheses));
        stars.filter(|part| part.role == Role::Star).for_each(|star| self.blank(star.tokens.clone()));
    }

    /// `case low ... high:`
    fn case_range(&mut self, start: usize) {
        let end = (start..start + 20).find(|&at| self.at(at).is(b':')).unwrap_or(start);
        if let Some(dots) = (start..end).find(|&at| self.at(at).is(b'.') && self.at(at + 1).is(b'.')) {
            self.blank(dots..dots + 3);
            self.replace(dots, b'|');
        }
    }

    /// Returns where to go on, if the statement has been dealt with as a whole.
    fn statement(&mut self, start: usize, limit: usize) -> Option<usize> {
        if self.keyword(start) == Some(Keyword::Other) {
            return self.assembly(start);
        }
        let head = self.head(start);
        let [first, rest @ ..] = &head.parts[..] else { return None };
        if first.role == Role::Name {
            let end = first.tokens.end;
            let is_followed = self.at(end).is_word() || self.at(end).is_any(b"{}");
            let is_bare_macro = first.is_suspect
                && self.starts_line(end)
                && is_followed
                && !matches!(rest, [name] if name.role == Role::Name && name.arguments.is_none());
            if (first.arguments.is_some() && is_followed) || is_bare_macro {
                self.terminate_macro(end);
                return None;
            }
            if first.arguments.is_some() || rest.is_empty() {
                return None;
            }
        }
        if let Some(end) = self.class(&head, limit) {
            return Some(end.max(start + 1));
        }
        // `static DEFINE(name);`
        if let Some((last, specifiers)) = head.parts.split_last()
            && last.arguments.is_some()
            && specifiers.iter().all(|part| part.role == Role::Specifier)
        {
            self.blank(start..last.tokens.start);
            return None;
        }
        let declarator = self.declarator(&head).filter(|&declarator| declarator > 0)?;
        let name = &head.parts[declarator];
        match name.arguments {
            // A call of what a call gives.
            None if name.role == Role::Parentheses && !self.at(name.tokens.start + 1).is(b'*') => {}
            // The grammar would take `Type name(a, b)` for a prototype.
            Some(open) if self.is_cpp && self.at(name.tokens.end).is_any(b";,") && !self.declares_parameters(open) => {
                self.clean_type(&head.parts[..declarator]);
                self.replace(open, b'{');
                self.replace(name.tokens.end - 1, b'}');
            }
            _ => self.clean(&head, declarator),
        }
        None
    }

    /// Assembly is written with more macros than anything else, and calls nothing.
    fn assembly(&mut self, start: usize) -> Option<usize> {
        let is_assembly = matches!(self.at(start).text, "asm" | "__asm" | "__asm__");
        let open = (start + 1..start + 4).find(|&at| is_assembly && self.at(at).is_any(b"({"))?;
        self.blank(start..self.after(open));
        Some(self.after(open))
    }

    /// A macro that heads a loop, or that needs no semicolon, becomes a statement of its own.
    fn terminate_macro(&mut self, end: usize) {
        if self.at(end).text != "else" {
            self.insert_before(end, b';');
        }
    }

    /// Returns whether a statement follows the group.
    fn parenthesis(&mut self, open: usize) -> bool {
        let before = self.before(open);
        if matches!(before.text, "if" | "for" | "while" | "switch") {
            return true;
        }
        if open == 0 || !self.is_name(open - 1) {
            self.cast(open);
            return false;
        }
        // A macro among adjacent strings.
        if self.at(self.after(open)).kind == Kind::Literal || self.before(open - 1).kind == Kind::Literal {
            self.blank(open..self.after(open));
            return false;
        }
        self.statements_as_arguments(open);
        if !self.is_cpp || is_capitals(before.text) || before.text == "va_arg" {
            for start in self.list_items(open).collect::<smallvec::SmallVec<[usize; 8]>>() {
                self.macro_argument(start);
            }
        }
        self.at(self.after(open)).is_word()
    }

    /// `MACRO(first(); second();)`
    fn statements_as_arguments(&mut self, open: usize) {
        let ends: Vec<usize> = self.level(self.inside(open)).filter(|&at| self.at(at).is(b';')).collect();
        for end in ends {
            self.replace(end, if self.at(end + 1).is(b')') { b' ' } else { b',' });
        }
    }

    /// `(char __user *)`, `(typeof(x))`
    fn cast(&mut self, open: usize) {
        if !self.at(open + 1).is_word()
            || !(self.at(open + 2).is_word() || self.keyword(open + 1) == Some(Keyword::Computed))
        {
            return;
        }
        let head = self.head(open + 1);
        let is_abstract = head.parts.last().is_some_and(|last| last.role == Role::Star)
            || (!self.is_cpp && head.position(Role::Star).is_none());
        if is_abstract && head.end + 1 == self.after(open) {
            self.clean_type(&head.parts);
        }
    }

    /// A macro may be given a type, an operator or nothing. Each becomes one word or number.
    fn macro_argument(&mut self, start: usize) {
        let first = self.at(start);
        if first.is(b',') {
            return self.replace(start, b' ');
        }
        let is_last = |at: usize| self.at(at).is_any(b",)");
        if first.is_any(b"<>=!+-*/&|^%") {
            if let Some(end) = (start + 1..start + 3).find(|&at| is_last(at)).filter(|&end| {
                !self.before(end).is_word() && !matches!(self.before(end).kind, Kind::Number | Kind::Literal)
            }) {
                self.blank(start..end);
                self.replace(start, b'0');
            }
            return;
        }
        let is_type =
            matches!(self.keyword(start), Some(Keyword::Specifier | Keyword::Type | Keyword::Tag | Keyword::Computed))
                || (first.is_word()
                    && self.at(start + 1).is(b'*')
                    && (is_last(start + 2) || self.at(start + 2).is(b'*') && is_last(start + 3)));
        if !is_type {
            return;
        }
        let head = self.head(start);
        let is_conversion = self.is_cpp && head.position(Role::Parentheses).is_some();
        if is_last(head.end) && !is_conversion {
            let name =
                head.parts.iter().find(|part| part.role == Role::Name && !part.is_suspect && part.arguments.is_none());
            match name.map(|name| name.tokens.clone()) {
                Some(name) => [start..name.start, name.end..head.end].into_iter().for_each(|rest| self.blank(rest)),
                None => {
                    self.blank(start..head.end);
                    self.replace(start, b'0');
                }
            }
        }
    }
}
