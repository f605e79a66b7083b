//! Splits C and C++ into tokens, for the work that is done before the parser or without it.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string or a character.
    Literal,
    /// `::`
    Scope,
    /// `->`
    Arrow,
    Mark(u8),
    /// A preprocessor line with its continuations, less any comment at its end; also a conflict marker.
    Directive,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'s str,
}

impl<'s> Token<'s> {
    /// What lies before the first token and after the last.
    pub const EDGE: Self = Self { kind: Kind::Mark(0), start: 0, text: "" };

    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is(self, mark: u8) -> bool {
        self.kind == Kind::Mark(mark)
    }

    pub fn is_any(self, marks: &[u8]) -> bool {
        matches!(self.kind, Kind::Mark(mark) if marks.contains(&mark))
    }

    pub fn is_word(self) -> bool {
        self.kind == Kind::Word
    }

    /// A directive's keyword, and the tokens after it.
    pub fn directive(self) -> (&'s str, Tokens<'s>) {
        let keyword = match self.text.as_bytes().first() {
            Some(b'<') => "if",
            Some(b'=' | b'|') => "else",
            Some(b'>') => "endif",
            _ => "",
        };
        let mut rest = Tokens { at: 1, ..Tokens::within(self.text, self.start) };
        let keyword = if keyword.is_empty() { rest.next().map_or("", |word| word.text) } else { keyword };
        (keyword, rest)
    }
}

/// Comments and white space are passed over.
#[derive(Clone)]
pub struct Tokens<'s> {
    text: &'s str,
    offset: usize,
    at: usize,
    is_line_start: bool,
}

impl<'s> Tokens<'s> {
    pub fn of(file: &'s str) -> Self {
        Self { text: file, offset: 0, at: 0, is_line_start: true }
    }

    /// For a piece of a file that starts at `offset`.
    pub fn within(text: &'s str, offset: usize) -> Self {
        Self { text, offset, at: 0, is_line_start: false }
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn rest(&self) -> &'s [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip_past(&mut self, end: &[u8]) {
        self.at = memchr::memmem::find(self.rest(), end).map_or(self.text.len(), |found| self.at + found + end.len());
    }

    fn skip_line(&mut self) {
        self.at = memchr::memchr(b'\n', self.rest()).map_or(self.text.len(), |found| self.at + found);
    }

    /// Stops at a line's end or at a token.
    fn skip_space(&mut self) {
        loop {
            match self.rest() {
                [b' ' | b'\t' | b'\r' | 0x0c | 0x0b, ..] => self.at += 1,
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'/', b'/', ..] => self.skip_line(),
                [b'/', b'*', ..] => {
                    self.at += 2;
                    self.skip_past(b"*/");
                }
                _ => return,
            }
        }
    }

    /// One that is not closed ends with its line.
    fn literal(&mut self, quote: u8) -> Kind {
        self.at += 1;
        loop {
            match self.rest() {
                [] | [b'\n', ..] => return Kind::Literal,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'\\', _, ..] => self.at += 2,
                [byte, ..] => {
                    self.at += 1;
                    if *byte == quote {
                        return Kind::Literal;
                    }
                }
            }
        }
    }

    fn word(&mut self) -> Kind {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| is_word_byte(byte)).count();
        match (self.byte(self.at), &self.text[start..self.at]) {
            (quote @ (b'"' | b'\''), "L" | "u" | "U" | "u8") => self.literal(quote),
            (b'"', "R" | "LR" | "uR" | "UR" | "u8R") => {
                let Some(open) = self.rest().iter().take(18).position(|&byte| byte == b'(') else { return Kind::Word };
                self.skip_past(&[b")", &self.rest()[1..open], b"\""].concat());
                Kind::Literal
            }
            _ => Kind::Word,
        }
    }

    fn number(&mut self) -> Kind {
        loop {
            match self.rest() {
                [byte, ..] if is_word_byte(*byte) || *byte == b'.' => self.at += 1,
                [b'\'', digit, ..] if digit.is_ascii_hexdigit() => self.at += 1,
                _ => return Kind::Number,
            }
        }
    }

    fn plain(&mut self) -> Kind {
        let (kind, length) = match self.rest() {
            [b'0'..=b'9', ..] => return self.number(),
            [byte, ..] if is_word_byte(*byte) => return self.word(),
            [quote @ (b'"' | b'\''), ..] => return self.literal(*quote),
            [b':', b':', ..] => (Kind::Scope, 2),
            [b'-', b'>', ..] => (Kind::Arrow, 2),
            _ => (Kind::Mark(self.byte(self.at)), 1),
        };
        self.at += length;
        kind
    }

    /// Moves to the end of the logical line, and returns the end of its last token.
    fn directive(&mut self) -> usize {
        let mut end = self.at;
        while !matches!(self.rest(), [] | [b'\n', ..]) {
            self.plain();
            end = self.at;
            self.skip_space();
        }
        end
    }

    fn is_at_directive(&self) -> bool {
        match self.rest() {
            [b'#', ..] => true,
            [first @ (b'<' | b'=' | b'>' | b'|'), ..] => self.rest().starts_with(&[*first; 7]),
            _ => false,
        }
    }
}

impl<'s> Iterator for Tokens<'s> {
    type Item = Token<'s>;

    fn next(&mut self) -> Option<Token<'s>> {
        self.skip_space();
        while *self.rest().first()? == b'\n' {
            self.at += 1;
            self.is_line_start = true;
            self.skip_space();
        }
        let start = self.at;
        let (kind, end) = match std::mem::take(&mut self.is_line_start) && self.is_at_directive() {
            true => (Kind::Directive, self.directive()),
            false => (self.plain(), self.at),
        };
        Some(Token { kind, start: self.offset + start, text: self.text.get(start..end).unwrap_or_default() })
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// Written in capitals, as macros are.
pub fn is_capitals(word: &str) -> bool {
    word.len() > 1 && !word.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// What a keyword does in a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    /// `static`, `const`
    Specifier,
    /// `int`, `unsigned`
    Type,
    /// `struct`, `enum`
    Tag,
    /// `typeof(...)`
    Computed,
    /// Starts a statement or an expression, or a declaration with a form of its own.
    Other,
}

pub fn keyword(word: &str, is_cpp: bool) -> Option<Keyword> {
    Some(match word {
        "static" | "extern" | "inline" | "__inline" | "__inline__" | "__forceinline" | "register" | "const"
        | "volatile" | "restrict" | "__restrict" | "__restrict__" | "typedef" | "constexpr" | "thread_local"
        | "__thread" | "_Noreturn" => Keyword::Specifier,
        "void" | "char" | "short" | "int" | "long" | "float" | "double" | "signed" | "unsigned" => Keyword::Type,
        "struct" | "union" | "enum" => Keyword::Tag,
        "typeof" | "__typeof__" | "__typeof" | "decltype" | "_Atomic" => Keyword::Computed,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "default" | "return" | "goto" | "break"
        | "continue" | "sizeof" | "asm" | "__asm__" | "__asm" | "static_assert" | "_Static_assert" | "_Generic"
        | "__try" | "__except" | "__finally" | "__extension__" | "offsetof" | "alignof" | "_Alignof"
        | "__alignof__" => Keyword::Other,
        _ if !is_cpp => return None,
        "virtual" | "explicit" | "friend" | "mutable" | "typename" | "consteval" | "constinit" => Keyword::Specifier,
        "auto" | "bool" => Keyword::Type,
        "class" => Keyword::Tag,
        "new" | "delete" | "throw" | "try" | "catch" | "using" | "namespace" | "template" | "public" | "protected"
        | "private" | "noexcept" | "requires" | "concept" | "this" | "co_await" | "co_return" | "co_yield" | "and"
        | "or" | "not" | "xor" | "bitand" | "bitor" => Keyword::Other,
        _ => return None,
    })
}
