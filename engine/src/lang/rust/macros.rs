//! Rust's macros. None is expanded: its arguments are read as the code that they look like.

use kenning_index_format::{NodeFlags, NodeKind};

use super::attributes::Item;
use super::tokens::Reading;
use super::{EXPORTED_MACRO, Exprs, GRAMMAR, MACROS, Walk, last_name, name_of, operator};
use crate::extract::{Node, Tree};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// Arguments are parsed again for each macro around them, so those in more than this many are read as tokens.
const MAX_PARSED_DEPTH: u32 = 8;

const ITEM_KEYWORDS: &[&str] = &["fn", "struct", "enum", "trait", "impl", "mod", "use", "static", "const", "type"];
/// Tokens of the syntax that binds names or gives types, which takes the parser to read.
const BINDING_TOKENS: &[&str] = &["|", "||", "let", "match", "if", "for", "as", "<", "fn"];

/// The text between the delimiters.
fn inside(tokens: Node<'_>) -> &str {
    tokens.text().get(1..tokens.text().len().saturating_sub(1)).unwrap_or_default()
}

/// Whether a template is `match $value { Ok(inner) => inner, .. }`, or the same for `Some`.
fn unwraps(template: Node) -> bool {
    let words = template.text().split(|c: char| c.is_whitespace() || "{}(),".contains(c));
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(6).collect();
    matches!(words[..], ["match", value, variant, inner, "=>", result]
        if value.starts_with('$') && inner == result && matches!(variant.rsplit(':').next(), Some("Ok" | "Some")))
}

impl Walk<'_> {
    pub(super) fn define_macro(&mut self, item: Item) {
        let Some(name) = item.node.field("name") else { return };
        let is_exported = item.attribute("macro_export").is_some();
        let symbol = self.define(
            item,
            NodeKind::Function,
            name,
            if is_exported { NodeFlags::EXPORTED } else { NodeFlags::empty() },
        );
        self.w.shown(symbol).signature = format!("macro_rules! {}", name.text());
        if item.node.child("macro_rule").and_then(|rule| rule.field("right")).is_some_and(unwraps) {
            let mark = self.w.literal("Option", &[]);
            self.w.hold(symbol, mark);
        }
        let value = self.w.add(Expr::Symbol(symbol));
        self.w.bind(name_of(name), value, MACROS, Bind::DEFINITION);
        if !self.w.in_function() {
            self.publish(if is_exported { EXPORTED_MACRO.join(name_of(name)) } else { name_of(name) }, value);
        }
        let outer = self.w.enter_symbol(symbol);
        for template in item.node.children().filter_map(|rule| rule.field("right")) {
            self.tokens(template, Reading::Template);
        }
        self.w.leave(outer);
    }

    pub(super) fn invocation(&mut self, node: Node) -> ExprId {
        let (Some(path), Some(tokens)) = (node.field("macro"), node.child("token_tree")) else {
            return ExprId::UNKNOWN;
        };
        let callee = self.path(path, MACROS);
        self.invoke_macro(callee, last_name(path).unwrap_or(path), tokens)
    }

    pub(super) fn invoke_macro(&mut self, callee: ExprId, name: Node, tokens: Node) -> ExprId {
        self.w.reference(callee, name);
        let arguments = match name.text() {
            "quote" | "quote_spanned" | "parse_quote" | "parse_quote_spanned" | "stringify" | "cfg" => {
                tokens.descendants().filter(|part| part.is("identifier")).for_each(|word| self.w.mention(word.text()));
                return ExprId::EXTERNAL;
            }
            "cfg_if" => return self.configured_blocks(tokens),
            "matches" | "assert_matches" | "debug_assert_matches" if self.matched(tokens) => Exprs::new(),
            _ if self.declarations(tokens) => Exprs::new(),
            _ => self.arguments(tokens),
        };
        tokens.children().filter(|part| part.is("string_literal")).take(1).for_each(|text| self.placeholders(text));
        let first = arguments.first().copied();
        match name.text() {
            "vec" | "smallvec" => self.w.literal("Vec", first.as_slice()),
            "format" => self.w.literal("String", &[]),
            "panic" | "todo" | "unimplemented" | "unreachable" | "bail" => ExprId::NOTHING,
            "join" => {
                let results: Exprs =
                    arguments.iter().map(|&future| self.w.operator(operator::AWAIT, &[future])).collect();
                self.w.tuple(&results)
            }
            "dbg" | "pin" => first.unwrap_or(ExprId::NOTHING),
            "try" | "r#try" | "ready" | "tri" => self.tried(first.unwrap_or(ExprId::UNKNOWN)),
            "write" | "writeln" | "matches" | "json" | "env" | "concat" | "include_str" | "include_bytes" => {
                ExprId::EXTERNAL
            }
            _ => first.map_or(ExprId::UNKNOWN, |first| {
                let result = self.tried(first);
                self.w.operator(operator::IF_UNWRAPS, &[callee, result])
            }),
        }
    }

    /// Parses text that starts on the line of `tokens`, and walks its root.
    fn parsed<T>(&mut self, text: &str, tokens: Node, walk: impl FnOnce(&mut Self, &Tree) -> Option<T>) -> Option<T> {
        let tree = (self.macro_depth < MAX_PARSED_DEPTH).then(|| Tree::embedded(text, tokens.line(), &GRAMMAR))??;
        self.macro_depth += 1;
        let result = walk(self, &tree);
        self.macro_depth -= 1;
        result
    }

    /// Reads the arguments as items, if that is what they hold. A macro's own syntax may be among them.
    fn declarations(&mut self, tokens: Node) -> bool {
        let declares =
            |part: Node| ITEM_KEYWORDS.contains(&part.kind()) && part.next().is_some_and(|next| !next.is("token_tree"));
        let walk = |walk: &mut Self, tree: &Tree| {
            let is_item = |child: Node| child.kind().ends_with("_item") || child.is("use_declaration");
            let holds_items = tree.root().children().any(|child| is_item(child) && !child.kind().contains("attribute"));
            holds_items.then(|| walk.items(tree.root()))
        };
        tokens.parts().any(declares) && self.parsed(&format!("{}\n;", inside(tokens)), tokens, walk).is_some()
    }

    fn arguments(&mut self, tokens: Node) -> Exprs {
        let walk = |walk: &mut Self, tree: &Tree| {
            let whole = tree.root().first()?.first().filter(|_| !tree.has_errors())?;
            Some(if whole.is("block") { [walk.expression(whole)][..].into() } else { walk.each(whole) })
        };
        if !tokens.descendants().any(|part| BINDING_TOKENS.contains(&part.kind())) {
            return self.tokens(tokens, Reading::Code);
        }
        let text =
            if tokens.has("let") { format!("{{{}}};", inside(tokens)) } else { format!("[{}];", inside(tokens)) };
        self.parsed(&text, tokens, walk).unwrap_or_else(|| self.tokens(tokens, Reading::Code))
    }

    /// Reads the arguments as a value and a pattern.
    fn matched(&mut self, tokens: Node) -> bool {
        let commas: Vec<Node> = tokens.parts().filter(|part| part.is(",")).take(2).collect();
        let Some(comma) = commas.first().map(|comma| comma.range().start) else { return false };
        let end = commas.get(1).map_or(tokens.range().end - 1, |comma| comma.range().start);
        let piece = |from, to| tokens.source().get(from..to).unwrap_or_default();
        let text = format!("match ({}) {{{} => ()}}", piece(tokens.range().start + 1, comma), piece(comma + 1, end));
        self.parsed(&text, tokens, |walk, tree| (!tree.has_errors()).then(|| walk.items(tree.root()))).is_some()
    }

    /// `if #[cfg(..)] { .. } else { .. }`
    fn configured_blocks(&mut self, tokens: Node) -> ExprId {
        let outer = self.condition;
        let mut condition = ExprId::EXTERNAL;
        for part in tokens.children().filter(|part| part.is("token_tree")) {
            if let Some(predicate) = part.child("token_tree").filter(|_| part.has("[")) {
                condition = self.condition_of(predicate);
            } else {
                self.condition = Some(std::mem::replace(&mut condition, ExprId::EXTERNAL));
                self.parsed(inside(part), part, |walk, tree| Some(walk.items(tree.root())));
            }
        }
        self.condition = outer;
        ExprId::UNKNOWN
    }

    /// The constants that a format string names.
    fn placeholders(&mut self, literal: Node) {
        for rest in literal.text().split('{').skip(1) {
            let name = rest.split(['}', ':']).next().unwrap_or_default();
            if name.starts_with(char::is_uppercase) && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
                let constant = self.w.lookup(Name::of(name), Space::VALUE);
                self.w.reference(constant, literal);
            }
        }
    }
}
