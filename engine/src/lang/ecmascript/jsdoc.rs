//! The types in JavaScript's doc comments, which are read with TypeScript's grammar.

use super::TYPESCRIPT_GRAMMAR;
use super::walk::{Exprs, Walk};
use crate::extract::{Node, Tree};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// A file's first comment is about the file if it has one of these tags.
const FILE_TAGS: &[&str] = &["@file", "@module", "@packageDocumentation", "@overview"];

#[derive(Default)]
pub struct Doc<'t> {
    tags: Vec<Tag<'t>>,
}

/// `@label {ty} rest`.
#[derive(Clone, Copy)]
pub struct Tag<'t> {
    label: &'t str,
    ty: &'t str,
    rest: &'t str,
    line: u32,
}

impl<'t> Tag<'t> {
    fn parse(text: &'t str, line: u32) -> Self {
        let (label, after) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
        let after = after.trim_start();
        let mut depth = 0;
        let closes = |c: char| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        match after.starts_with('{').then(|| after.find(closes)).flatten().filter(|_| label != "import") {
            Some(end) => Self { label, ty: after[1..end].trim(), rest: after[end + 1..].trim_start(), line },
            None => Self { label, ty: "", rest: after, line },
        }
    }

    /// The name after the type, without the brackets and the default of an optional one.
    fn name(self) -> &'t str {
        let rest = self.rest.trim_start_matches('[');
        rest.split(|c: char| c.is_whitespace() || matches!(c, ']' | '=' | '*')).next().unwrap_or_default()
    }
}

impl<'t> Doc<'t> {
    fn parse(comment: Node<'t>) -> Self {
        let Some(text) = comment.text().strip_prefix("/**") else { return Self::default() };
        let mut line = comment.line();
        let mut tags = Vec::new();
        for (index, piece) in text.trim_end_matches("*/").split(" @").enumerate() {
            if index > 0 {
                tags.push(Tag::parse(piece, line));
            }
            line += piece.matches('\n').count() as u32;
        }
        Self { tags }
    }

    /// The tags with a label that have a type.
    pub fn tagged(&self, label: &'static str) -> impl Iterator<Item = Tag<'t>> {
        self.tags.iter().copied().filter(move |tag| tag.label == label && !tag.ty.is_empty())
    }

    pub fn parameter(&self, name: &str) -> Option<Tag<'t>> {
        self.tagged("param").find(|tag| tag.name() == name)
    }
}

impl Walk<'_> {
    pub fn doc_of<'t>(&self, start: Node<'t>) -> Doc<'t> {
        // A parser puts a comment as high in the tree as it can.
        let mut around = std::iter::successors(Some(start), |node| node.parent());
        let comment =
            self.is_untyped.then(|| around.find_map(Node::previous)).flatten().filter(|before| before.is_comment());
        comment.map(Doc::parse).unwrap_or_default()
    }

    pub fn doc_type(&mut self, tag: Tag) -> ExprId {
        let written = tag.ty.trim_start_matches(['?', '!']).trim_end_matches(['=', '?', '!']);
        match written {
            "*" | "" | "Object" | "Function" | "function" => return ExprId::UNKNOWN,
            "string" | "number" | "boolean" | "object" | "any" | "void" => return self.predefined(written),
            "String" | "Number" | "Boolean" => return self.predefined(&written.to_lowercase()),
            _ => {}
        }
        let (before, after) = if written.starts_with("...") { ("Array<", ">") } else { ("", "") };
        let written = written.trim_start_matches('.');
        let plain = without_margin(written).replace(".<", "<").replace("Object<", "Record<").replace('!', "");
        let source = format!("type T = {before}{}{after};", plain.replace("<?", "<").replace('*', "any"));
        let tree = Tree::embedded(&source, tag.line, &TYPESCRIPT_GRAMMAR).filter(|tree| !tree.has_errors());
        let ty = tree.as_ref().and_then(|tree| tree.root().first()?.field("value"));
        ty.map_or(ExprId::UNKNOWN, |ty| self.ty(ty))
    }

    /// Binds the `@template` parameters in the current scope.
    pub fn templates(&mut self, doc: &Doc) -> Exprs {
        let mut parameters = Exprs::new();
        for &tag in doc.tags.iter().filter(|tag| tag.label == "template") {
            for rest in tag.rest.lines().next().unwrap_or_default().split(',').map(str::trim_start) {
                let name = Name::of(Tag { rest, ..tag }.name());
                let variable = self.w.type_variable(name);
                let parameter = self.w.add(Expr::Variable(variable));
                self.bind_type(name, parameter);
                let bound = self.doc_type(tag);
                self.w.constrain(variable, bound);
                parameters.push(parameter);
            }
        }
        parameters
    }

    /// Reads the file's own doc, and the types that its top-level comments define or import.
    pub fn file_comments(&mut self, root: Node) {
        let comments = root.parts().filter(|part| part.is_comment());
        let is_about_file = |comment: &Node| FILE_TAGS.iter().any(|tag| comment.text().contains(tag));
        if let Some(comment) = comments.clone().take(2).find(is_about_file) {
            let text = without_margin(comment.text().trim_start_matches(['/', '*']).trim_end_matches("*/"));
            let words: Vec<&str> = text.split_whitespace().filter(|word| !word.starts_with('@')).collect();
            self.w.document_file(&words.join(" "));
        }
        if self.is_untyped {
            comments.for_each(|comment| self.type_definitions(&Doc::parse(comment)));
        }
    }

    fn type_definitions(&mut self, doc: &Doc) {
        for (index, &tag) in doc.tags.iter().enumerate() {
            if tag.label == "import" {
                let source = format!("import type {}", without_margin(tag.rest));
                let tree = Tree::embedded(&source, tag.line, &TYPESCRIPT_GRAMMAR);
                tree.iter().filter_map(|tree| tree.root().child("import_statement")).for_each(|node| self.import(node));
            } else if tag.label == "typedef" {
                let properties = doc.tags[index + 1..].iter().take_while(|tag| tag.label != "typedef");
                let ty = self.typedef(tag, properties.filter(|tag| matches!(tag.label, "property" | "prop")));
                self.bind_type(Name::of(tag.name()), ty);
            }
        }
    }

    fn typedef<'t>(&mut self, tag: Tag, properties: impl Iterator<Item = &'t Tag<'t>>) -> ExprId {
        if !matches!(tag.ty, "" | "Object" | "object") {
            return self.doc_type(tag);
        }
        let scope = self.object_scope();
        for &property in properties {
            let ty = self.doc_type(property);
            let value = self.w.instance(ty);
            self.w.bind_in(scope, Name::of(property.name()), value, Space::ANY, Bind::DECLARED | Bind::EXPORT_ONLY);
        }
        let object = self.w.add(Expr::Object(scope));
        self.w.type_of(object)
    }
}

/// Text from a block comment, less the star that starts each line.
fn without_margin(text: &str) -> String {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    rest.lines().fold(first.to_owned(), |all, line| all + "\n" + line.trim_start().trim_start_matches('*'))
}
