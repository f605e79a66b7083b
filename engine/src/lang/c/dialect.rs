//! Tells whether a `.h` file is C or C++.

use super::tokens::{Kind, Token, Tokens, is_capitals, keyword};

/// Whether the header has anything that only C++ allows, or that C headers hardly ever do.
pub fn is_cpp(text: &str) -> bool {
    let mut window = [Token::EDGE; 4];
    // For each open bracket, whether it is a struct's body.
    let mut brackets: Vec<bool> = Vec::new();
    for token in Tokens::of(text) {
        if token.kind == Kind::Directive {
            if includes_cpp_header(token) {
                return true;
            }
            continue;
        }
        window.rotate_left(1);
        window[3] = token;
        if is_cpp_syntax(window) || (brackets.last() == Some(&true) && is_cpp_member(window)) {
            return true;
        }
        match token.kind {
            Kind::Mark(b'{') => brackets.push(window[1].text == "struct" || window[2].text == "struct"),
            Kind::Mark(b'(') => brackets.push(false),
            Kind::Mark(b')' | b'}') => _ = brackets.pop(),
            _ => {}
        }
    }
    false
}

/// The headers of the C++ library have no extension.
fn includes_cpp_header(directive: Token) -> bool {
    let (keyword, rest) = directive.directive();
    keyword == "include" && directive.text.ends_with('>') && rest.count() == 3
}

fn is_cpp_syntax([before, first, second, third]: [Token; 4]) -> bool {
    let is_declared = !before.is_word() && !before.is_any(b"*(,.") && before.kind != Kind::Arrow;
    match first.text {
        "class" | "namespace" if before.text == "struct" || second.text.starts_with("__") => false,
        "class" => second.is_word(),
        "namespace" => second.is_word() || (is_declared && second.is(b'{')),
        "public" | "private" | "protected" => is_declared && second.is(b':') && third.kind != Kind::Number,
        "template" => second.is(b'<'),
        "using" | "virtual" => is_declared && second.is_word(),
        "struct" | "enum" => second.text == "class" && first.text == "enum" || second.is_word() && third.is(b':'),
        "inline" => before.is_any(b";}\0") && second.text != "static" && third.text != "static",
        "const" => second.is_word() && third.is(b'&'),
        _ => {
            first.is_word()
                && second.kind == Kind::Scope
                && third.is_word()
                && !before.is(b'[')
                && first.text != "volatile"
        }
    }
}

/// A method or a default value in a struct.
fn is_cpp_member([_, ty, name, next]: [Token; 4]) -> bool {
    let is_plain = |word: Token| word.is_word() && !word.text.starts_with('_') && !is_capitals(word.text);
    let is_name = is_plain(name) && keyword(name.text, false).is_none();
    let is_attached = name.end() == next.start;
    (name.is(b')') && next.is(b'{'))
        || (is_name && next.is(b'='))
        || (is_name
            && next.is(b'(')
            && is_attached
            && (ty.is_any(b"*&") || is_plain(ty) && !matches!(ty.text, "const" | "struct" | "enum")))
}
