//! Includes, macros and conditionals, which the tree holds as asides, and other text that the parser
//! did not see.

use kenning_index_format::{NodeFlags, NodeKind};
use smallvec::SmallVec;

use super::systems::is_other_system_macro;
use super::tokens::{Keyword, Kind, Token, Tokens, is_capitals, keyword};
use super::walk::Walk;
use super::{MACRO, TYPE_OR_VALUE, VALUE};
use crate::extract::{Definition, ImportRow, Node};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// Macros whose body is longer show this much of their text, and the rest when they are read.
const MAX_SHOWN_BODY_BYTES: usize = 80;

const MAX_MACRO_LOCALS: usize = 64;

pub struct Directives<'t> {
    /// Those that the walk has not passed yet, last first.
    pending: Vec<Node<'t>>,
    /// One for each `#if` around the walk.
    branches: Vec<Branch>,
}

struct Branch {
    /// It, or one around it, is more than an include guard.
    is_conditional: bool,
    /// It, or one around it, is for a system other than Linux.
    is_for_other_system: bool,
    /// The same for its `#else`.
    is_else_for_other_system: bool,
}

impl<'t> Directives<'t> {
    pub fn of(root: Node<'t>) -> Self {
        let mut pending: Vec<Node> = root.descendants().filter(|node| !node.is_named() && node.is("ASIDE")).collect();
        pending.reverse();
        Self { pending, branches: Vec::new() }
    }

    pub fn is_conditional(&self) -> bool {
        self.branches.last().is_some_and(|branch| branch.is_conditional)
    }

    pub fn is_for_other_system(&self) -> bool {
        self.branches.last().is_some_and(|branch| branch.is_for_other_system)
    }

    fn open(&mut self, keyword: &str, condition: Tokens) {
        let mut tested = condition.clone().filter(|token| token.is_word() && token.text != "defined").peekable();
        let is_of_systems = tested.peek().is_some() && tested.all(|token| is_other_system_macro(token.text));
        let is_negated = keyword == "ifndef" || condition.clone().any(|token| token.is(b'!'));
        let branch = Branch {
            is_for_other_system: self.is_for_other_system() || (is_of_systems && !is_negated),
            is_else_for_other_system: self.is_for_other_system() || (is_of_systems && is_negated),
            is_conditional: !self.take_guard(condition),
        };
        self.branches.push(branch);
    }

    /// Passes over the `#define` of an include guard, if the condition just passed is the guard's.
    fn take_guard(&mut self, condition: Tokens) -> bool {
        let tested = condition.filter(|token| token.is_word()).last().map(|token| token.text);
        let is_guard = |next: &mut Node| {
            let (keyword, mut rest) = directive(*next);
            let is_tested = keyword == "define" && rest.next().map(|name| name.text) == tested;
            let is_header_name = tested.is_some_and(|name| name.trim_end_matches('_').ends_with("_H"));
            is_tested && rest.next().is_none_or(|value| value.text == "1" && is_header_name)
        };
        !self.is_conditional() && self.pending.pop_if(is_guard).is_some()
    }
}

fn directive(node: Node<'_>) -> (&str, Tokens<'_>) {
    Token { kind: Kind::Directive, start: node.range().start, text: node.text() }.directive()
}

impl<'t> Walk<'_, 't> {
    /// Macros know no scopes, so they are defined between one top-level declaration and the next.
    pub fn directives_before(&mut self, byte: usize) {
        while let Some(node) = self.directives.pending.pop_if(|node| node.range().start < byte) {
            let (keyword, rest) = directive(node);
            match keyword {
                "if" | "ifdef" | "ifndef" => self.directives.open(keyword, rest),
                "else" | "elif" => {
                    if let Some(branch) = self.directives.branches.last_mut() {
                        branch.is_for_other_system = branch.is_else_for_other_system;
                    }
                }
                "endif" => _ = self.directives.branches.pop(),
                "define" => self.define_macro(node, rest),
                "include" | "include_next" | "import" => self.include(node, rest),
                _ => {}
            }
        }
    }

    /// The specifier is the path with its opening quote or bracket.
    fn include(&mut self, node: Node, mut rest: Tokens) {
        let Some(first) = rest.next() else { return };
        let written = node.source().get(first.start..node.range().end).unwrap_or_default();
        let specifier = written.trim_end_matches(['"', '>']);
        let (path, module) = match specifier.strip_prefix(['"', '<']) {
            Some(path) => (path, self.w.module(specifier)),
            None => (written, ExprId::UNKNOWN),
        };
        self.w.import(
            ImportRow { module: path, name: "", alias: "", at: node, type_only: false },
            module,
            ExprId::NOTHING,
        );
    }

    /// A macro is expanded and not called, so it is no function to the evaluator, and a use refers to it.
    fn define_macro(&mut self, node: Node<'t>, mut rest: Tokens<'t>) {
        let Some(name) = rest.next().filter(|name| name.is_word()) else { return };
        let takes_arguments = node.source().as_bytes().get(name.end()) == Some(&b'(');
        let mut parameters = SmallVec::<[Token; 8]>::new();
        if takes_arguments {
            parameters.extend(rest.by_ref().take_while(|token| !token.is(b')')));
        }
        let body: SmallVec<[Token; 8]> = rest.collect();
        // `#define name name` only tells the preprocessor that there is such a thing.
        if matches!(body[..], [only] if only.text == name.text) {
            return;
        }
        let outer = self.w.reenter(self.global);
        self.w.show_namespace("");
        let kind = if takes_arguments { NodeKind::Function } else { NodeKind::Constant };
        let symbol = self.w.define(Definition {
            name: name.text,
            flags: NodeFlags::EXPORTED,
            ..Definition::new(kind, node, node)
        });
        let shown = self.w.shown(symbol);
        shown.body_hash =
            parameters.iter().chain(&body).fold(Name::NONE, |hash, token| hash.join(Name::of(token.text))).0;
        if let Some(first) = body.first().filter(|first| node.range().end - first.start > MAX_SHOWN_BODY_BYTES) {
            let head = node.source().get(node.range().start..first.start).unwrap_or_default();
            shown.signature = head.split_ascii_whitespace().filter(|&word| word != "\\").collect::<Vec<_>>().join(" ");
        }
        self.w.hold(symbol, ExprId::UNKNOWN);
        let value = self.w.add(Expr::Symbol(symbol));
        self.publish(name.text, value, MACRO, Bind::empty());
        if body.iter().any(|token| token.is_word()) {
            let _ = self.w.enter_symbol(symbol);
            let locals: SmallVec<[&str; 8]> =
                body.windows(3).filter_map(declared_name).take(MAX_MACRO_LOCALS).collect();
            self.unparsed(node, &body, |word| {
                word != name.text
                    && !locals.contains(&word)
                    && parameters.iter().all(|parameter| parameter.text != word)
            });
            self.note_pasted(&body);
            self.alias_opened_namespaces(&body);
        }
        self.w.leave(outer);
    }

    fn note_pasted(&mut self, body: &[Token<'t>]) {
        for [left, first, second, right] in body.array_windows() {
            if first.is(b'#') && second.is(b'#') {
                self.pasted.extend([left.text, right.text].map(|piece| piece.trim_matches('_')));
            }
        }
    }

    /// The walk does not see where a macro opens a namespace, so what is in it counts as global.
    fn alias_opened_namespaces(&mut self, body: &[Token]) {
        let is_left_open = self.is_cpp && !body.iter().any(|token| token.is(b'}'));
        for [word, name, open] in body.array_windows().filter(|_| is_left_open) {
            if word.text == "namespace" && open.is(b'{') && name.text != "std" {
                let paths = [Name::path([name.text]), Name::NONE].map(|path| self.w.add(Expr::Namespace(path)));
                let either = self.w.intersection(&paths);
                self.publish(name.text, either, Space::TYPE, Bind::empty());
                // The code in it also sees what is put into the namespace in plain words.
                self.use_namespace(paths[0]);
            }
        }
    }

    /// Flags what a macro may use under a name that it pastes together, as `ATTRIBUTE(size)` does `size_show`.
    pub fn flag_pasted(&mut self) {
        for symbol in self.w.symbols().filter(|_| !self.pasted.is_empty()) {
            let shown = self.w.shown(symbol);
            let mut halves =
                shown.name.match_indices('_').flat_map(|(at, _)| [&shown.name[..at], &shown.name[at + 1..]]);
            if halves.any(|half| !half.is_empty() && self.pasted.contains(half)) {
                shown.flags |= NodeFlags::DECORATED;
            }
        }
    }

    /// Refers to the types and to the `wanted` words among tokens that the parser did not see. They are
    /// no calls, for they run wherever the macro is used, if at all.
    pub fn unparsed(&mut self, node: Node, tokens: &[Token], wanted: impl Fn(&str) -> bool) {
        let at = |index: usize| tokens.get(index).copied().unwrap_or(Token::EDGE);
        let mut qualifier = None;
        for (index, &token) in tokens.iter().enumerate() {
            let (before, next) = (at(index.wrapping_sub(1)), at(index + 1));
            if token.kind == Kind::Literal {
                self.w.mention(token.text.trim_matches('"'));
            }
            let is_member = before.is(b'.') || before.kind == Kind::Arrow;
            if !token.is_word()
                || is_member
                || before.is(b'#')
                || next.is(b'#')
                || keyword(token.text, self.is_cpp).is_some()
            {
                continue;
            }
            let is_tag = keyword(before.text, self.is_cpp) == Some(Keyword::Tag);
            let space = match next.kind {
                Kind::Scope => Space::TYPE,
                _ if is_tag => Space::TYPE,
                Kind::Mark(b'(') if !self.is_cpp => VALUE,
                _ => TYPE_OR_VALUE,
            };
            let name = Name::of(token.text);
            let expr = match qualifier.take().filter(|_| before.kind == Kind::Scope) {
                Some(owner) => self.w.member(owner, name, space),
                None if space == Space::TYPE || (wanted(token.text) && !is_reserved(token.text)) => {
                    self.w.lookup(name, space)
                }
                None => continue,
            };
            qualifier = Some(self.w.reference_on(expr, node.line_at(token.start)));
        }
    }
}

/// The variable in `type name;` or `*name =`.
fn declared_name<'t>(tokens: &[Token<'t>]) -> Option<&'t str> {
    let [before, name, after] = tokens else { return None };
    let follows_type = (before.is_word() && keyword(before.text, true) != Some(Keyword::Other)) || before.is(b'*');
    (follows_type && name.is_word() && (after.is(b'=') || (before.is_word() && after.is_any(b";,["))))
        .then_some(name.text)
}

/// The names that the preprocessor itself defines.
fn is_reserved(word: &str) -> bool {
    word == "NULL" || (word.starts_with("__") && word.ends_with("__") && is_capitals(word))
}
