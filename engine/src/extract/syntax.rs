//! A syntax tree copied into one array by a single cursor walk, which is then cheap to move about in.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use tree_sitter::{ParseOptions, ParseState, Parser};

use super::{MAX_DEPTH, Refusal};

/// The parser reports progress once per hundred steps. Ordinary code takes under two steps a byte.
const STEPS_PER_REPORT: usize = 100;
const MAX_STEPS_PER_BYTE: usize = 40;
const FREE_STEPS: usize = 1_000_000;

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

/// A tree-sitter grammar, loaded when the first file needs it.
pub struct Grammar {
    load: fn() -> tree_sitter::Language,
    tables: OnceLock<Tables>,
}

struct Tables {
    language: tree_sitter::Language,
    /// By kind id; the last two stand for asides and errors.
    kinds: Vec<Kind>,
    fields: Vec<String>,
}

struct Kind {
    name: String,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Named,
    Token,
    /// A token that no grammar gives a field, which spares the walk a look-up.
    Punctuation,
    Comment,
    Continuation,
}

impl Grammar {
    pub const fn new(load: fn() -> tree_sitter::Language) -> Self {
        Self { load, tables: OnceLock::new() }
    }

    pub fn language(&self) -> &tree_sitter::Language {
        &self.tables().language
    }

    /// One that was loaded at run time.
    #[cfg(feature = "language-pack")]
    pub fn loaded(language: tree_sitter::Language) -> Self {
        Self { load: || unreachable!("the tables are made already"), tables: Tables::of(language).into() }
    }

    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| Tables::of((self.load)()))
    }
}

impl Tables {
    fn of(language: tree_sitter::Language) -> Self {
        let kind = |id: usize| {
            let name = language.node_kind_for_id(id as u16).unwrap_or_default();
            let role = match (language.node_kind_is_named(id as u16), name) {
                (true, "line_continuation") => Role::Continuation,
                (true, _) if name.ends_with("comment") => Role::Comment,
                (true, _) => Role::Named,
                (false, "(" | ")" | "," | ";" | "{" | "}" | "[" | "]") => Role::Punctuation,
                (false, _) => Role::Token,
            };
            Kind { name: name.to_owned(), role }
        };
        let aside = Kind { name: "ASIDE".to_owned(), role: Role::Token };
        let error = Kind { name: "ERROR".to_owned(), role: Role::Named };
        let field = |id: usize| language.field_name_for_id(id as u16).unwrap_or_default().to_owned();
        Self {
            kinds: (0..language.node_kind_count()).map(kind).chain([aside, error]).collect(),
            fields: (0..=language.field_count()).map(field).collect(),
            language,
        }
    }
}

/// One node. Nodes are in preorder, so the descendants of one are those up to its `after`.
#[derive(Clone, Copy)]
struct Raw {
    kind: u16,
    field: u16,
    start: u32,
    end: u32,
    parent: u32,
    after: u32,
}

pub struct Tree<'s> {
    text: &'s str,
    tables: &'static Tables,
    nodes: Vec<Raw>,
    newlines: Vec<u32>,
    first_line: u32,
    has_errors: bool,
}

impl<'s> Tree<'s> {
    /// Parses `parsed`, which is `text` or a rewriting of it that moves no byte. What the rewriting
    /// turns into a comment, so that the parser takes it anywhere, is a token of the kind `ASIDE`.
    pub fn parse(text: &'s str, parsed: &[u8], grammar: &'static Grammar) -> Result<Self, Refusal> {
        let tables = grammar.tables();
        let tree = run_parser(parsed, &tables.language)?;
        let mut nodes = flatten(&tree, tables)?;
        if !std::ptr::eq(parsed, text.as_bytes()) {
            let is_rewritten = |at: u32| parsed.get(at as usize) != text.as_bytes().get(at as usize);
            let comments = nodes.iter_mut().filter(|raw| tables.kinds[usize::from(raw.kind)].role == Role::Comment);
            comments.filter(|raw| is_rewritten(raw.start)).for_each(|raw| raw.kind = tables.kinds.len() as u16 - 2);
        }
        Ok(Self {
            text,
            tables,
            nodes,
            newlines: memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32).collect(),
            first_line: 1,
            has_errors: tree.root_node().has_error(),
        })
    }

    /// Parses code that is embedded in a file at `line`: a quoted type, a macro's arguments.
    pub fn embedded(text: &'s str, line: u32, grammar: &'static Grammar) -> Option<Self> {
        Some(Self { first_line: line, ..Self::parse(text, text.as_bytes(), grammar).ok()? })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn has_errors(&self) -> bool {
        self.has_errors
    }

    pub fn lines(&self) -> u32 {
        self.line_at(self.text.len().saturating_sub(1))
    }

    fn line_at(&self, byte: usize) -> u32 {
        self.newlines.partition_point(|&newline| (newline as usize) < byte) as u32 + self.first_line
    }
}

/// Whether some text is free of syntax errors.
pub fn parses(bytes: &[u8], grammar: &Grammar) -> bool {
    run_parser(bytes, grammar.language()).is_ok_and(|tree| !tree.root_node().has_error())
}

fn run_parser(bytes: &[u8], language: &tree_sitter::Language) -> Result<tree_sitter::Tree, Refusal> {
    let mut reports_left = (FREE_STEPS + bytes.len() * MAX_STEPS_PER_BYTE) / STEPS_PER_REPORT;
    let mut spend = |_: &ParseState| match reports_left.checked_sub(1) {
        Some(left) => {
            reports_left = left;
            ControlFlow::Continue(())
        }
        None => ControlFlow::Break(()),
    };
    PARSER.with_borrow_mut(|parser| {
        // This also discards what an abandoned parse left behind.
        parser.set_language(language).map_err(|_| Refusal::Failed)?;
        let options = ParseOptions::new().progress_callback(&mut spend);
        parser
            .parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or_default(), None, Some(options))
            .ok_or(Refusal::TooHardToParse)
    })
}

fn flatten(tree: &tree_sitter::Tree, tables: &Tables) -> Result<Vec<Raw>, Refusal> {
    let mut nodes: Vec<Raw> = Vec::with_capacity(tree.root_node().descendant_count());
    let mut cursor = tree.walk();
    let mut parent = 0;
    // For each open node, its children still to come. The cursor is slow to find that there are none.
    let mut pending: Vec<usize> = Vec::new();
    loop {
        let node = cursor.node();
        let kind = node.kind_id().min(tables.kinds.len() as u16 - 1);
        let role = tables.kinds[usize::from(kind)].role;
        let (index, range) = (nodes.len() as u32, node.byte_range());
        // What the parser made up to recover from an error has no width.
        if !range.is_empty() || index == 0 {
            let field = if role == Role::Punctuation { 0 } else { cursor.field_id().map_or(0, u16::from) };
            nodes.push(Raw { kind, field, start: range.start as u32, end: range.end as u32, parent, after: index + 1 });
            let children =
                if role == Role::Comment || role == Role::Punctuation { 0 } else { node.child_count() as usize };
            if children > 0 && cursor.goto_first_child() {
                parent = index;
                pending.push(children);
                if pending.len() > MAX_DEPTH as usize {
                    return Err(Refusal::TooDeep);
                }
                continue;
            }
        }
        loop {
            let Some(left) = pending.last_mut() else { return Ok(nodes) };
            *left -= 1;
            if *left > 0 && cursor.goto_next_sibling() {
                break;
            }
            pending.pop();
            cursor.goto_parent();
            nodes[parent as usize].after = nodes.len() as u32;
            parent = nodes[parent as usize].parent;
        }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn raw(self) -> Raw {
        self.tree.nodes[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    fn role(self) -> Role {
        self.tree.tables.kinds[usize::from(self.raw().kind)].role
    }

    /// The grammar's name for the node: a token's own text, or `ERROR` for what did not parse.
    pub fn kind(self) -> &'static str {
        &self.tree.tables.kinds[usize::from(self.raw().kind)].name
    }

    pub fn is(self, kind: &str) -> bool {
        self.kind() == kind
    }

    pub fn is_named(self) -> bool {
        self.role() == Role::Named
    }

    pub fn is_comment(self) -> bool {
        self.role() == Role::Comment
    }

    /// The field that the node fills in its parent, or an empty string.
    pub fn field_name(self) -> &'static str {
        &self.tree.tables.fields[usize::from(self.raw().field)]
    }

    pub fn range(self) -> Range<usize> {
        self.raw().start as usize..self.raw().end as usize
    }

    pub fn text(self) -> &'t str {
        self.tree.text.get(self.range()).unwrap_or_default()
    }

    /// The text of the whole file.
    pub fn source(self) -> &'t str {
        self.tree.text
    }

    pub fn line(self) -> u32 {
        self.tree.line_at(self.range().start)
    }

    /// The line of any byte of the file.
    pub fn line_at(self, byte: usize) -> u32 {
        self.tree.line_at(byte)
    }

    /// The last line that holds any of its text.
    pub fn end_line(self) -> u32 {
        self.tree.line_at(self.range().start + self.text().trim_end().len().saturating_sub(1))
    }

    pub fn parent(self) -> Option<Self> {
        (self.index != 0).then(|| self.at(self.raw().parent))
    }

    /// Every child: named ones, tokens and comments.
    pub fn parts(self) -> impl Iterator<Item = Self> + Clone {
        let (mut next, after) = (self.index + 1, self.raw().after);
        std::iter::from_fn(move || {
            let child = (next < after).then(|| self.at(next))?;
            next = child.raw().after;
            Some(child)
        })
    }

    /// The named children, without comments.
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.parts().filter(|child| child.is_named())
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn last(self) -> Option<Self> {
        self.children().last()
    }

    /// The first child or token of a kind.
    pub fn child(self, kind: &str) -> Option<Self> {
        self.parts().find(|child| child.is(kind))
    }

    /// Whether it has a child or a token of a kind.
    pub fn has(self, kind: &str) -> bool {
        self.child(kind).is_some()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.fields(name).next()
    }

    pub fn fields(self, name: &str) -> impl Iterator<Item = Self> + Clone {
        self.parts().filter(move |child| child.field_name() == name)
    }

    /// The node and everything in it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> + Clone {
        (self.index..self.raw().after).map(move |index| self.at(index))
    }

    /// The sibling before it, be it named, a token or a comment.
    pub fn previous(self) -> Option<Self> {
        let parent = self.parent()?;
        let mut before = self.at(self.index - 1);
        while before != parent && before.raw().parent != parent.index {
            before = before.at(before.raw().parent);
        }
        (before != parent).then_some(before)
    }

    /// The sibling after it, be it named, a token or a comment.
    pub fn next(self) -> Option<Self> {
        (self.raw().after < self.parent()?.raw().after).then(|| self.at(self.raw().after))
    }
}
