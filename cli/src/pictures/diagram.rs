//! Boxes and arrows, written out as Mermaid or as Graphviz. Names stay text in both.

use std::collections::HashMap;

use kenning_index_format::{Node, NodeId};

use crate::screen::is_unsafe;

#[derive(Default)]
pub struct Diagram {
    boxes: Vec<Shape>,
    positions: HashMap<NodeId, usize>,
    arrows: Vec<Arrow>,
}

struct Shape {
    title: String,
    /// Empty for a note.
    path: String,
    /// 0 for a file or a folder.
    line: u32,
    look: Look,
}

enum Look {
    Plain,
    Subject,
    Test,
    Note,
}

struct Arrow {
    from: usize,
    to: usize,
    stroke: Stroke,
}

pub struct Stroke {
    /// Empty for a plain call.
    pub label: String,
    /// For what is not certain to happen.
    pub is_dashed: bool,
}

impl Stroke {
    pub fn labelled(label: impl Into<String>) -> Self {
        Self { label: label.into(), is_dashed: false }
    }
}

impl Diagram {
    pub fn has(&self, node: NodeId) -> bool {
        self.positions.contains_key(&node)
    }

    /// A node that the answer is about.
    pub fn subject(&mut self, node: Node) {
        let position = self.place(node);
        self.boxes[position].look = Look::Subject;
    }

    pub fn arrow(&mut self, from: Node, to: Node, stroke: Stroke) {
        let arrow = Arrow { from: self.place(from), to: self.place(to), stroke };
        self.arrows.push(arrow);
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.boxes.push(Shape { title: text.into(), path: String::new(), line: 0, look: Look::Note });
    }

    fn place(&mut self, node: Node) -> usize {
        *self.positions.entry(node.id()).or_insert_with(|| {
            let is_symbol = node.kind().is_symbol();
            self.boxes.push(Shape {
                title: if is_symbol { node.scoped() } else { node.name() }.to_owned(),
                path: node.path().to_owned(),
                line: if is_symbol { node.line() } else { 0 },
                look: if node.is_test() { Look::Test } else { Look::Plain },
            });
            self.boxes.len() - 1
        })
    }

    pub fn to_mermaid(&self) -> String {
        let mut lines = vec!["flowchart LR".to_owned()];
        for (position, shape) in self.boxes.iter().enumerate() {
            let class = match shape.look {
                Look::Plain => "",
                Look::Subject => ":::subject",
                Look::Test => ":::test",
                Look::Note => ":::note",
            };
            lines.push(format!("  n{position}[\"{}\"]{class}", shape.label("<br/>", mermaid_text)));
        }
        for Arrow { from, to, stroke } in &self.arrows {
            let line = if stroke.is_dashed { "-.->" } else { "-->" };
            let label =
                if stroke.label.is_empty() { String::new() } else { format!("|\"{}\"|", mermaid_text(&stroke.label)) };
            lines.push(format!("  n{from} {line}{label} n{to}"));
        }
        lines.push("  classDef subject stroke-width:3px,font-weight:bold".to_owned());
        lines.push("  classDef test stroke-dasharray:4".to_owned());
        lines.push("  classDef note fill:none,stroke:none".to_owned());
        lines.join("\n")
    }

    pub fn to_dot(&self) -> String {
        let mut lines = vec![
            "digraph kenning {".to_owned(),
            "  rankdir=LR;".to_owned(),
            "  node [shape=box, style=rounded, fontname=\"Helvetica\", fontsize=11];".to_owned(),
            "  edge [fontname=\"Helvetica\", fontsize=9, color=gray40];".to_owned(),
        ];
        for (position, shape) in self.boxes.iter().enumerate() {
            let look = match shape.look {
                Look::Plain => "",
                Look::Subject => ", style=\"rounded,bold,filled\", fillcolor=lavender",
                Look::Test => ", style=\"rounded,dashed\"",
                Look::Note => ", shape=plaintext",
            };
            lines.push(format!("  n{position} [label=\"{}\"{look}];", shape.label("\\n", dot_text)));
        }
        for Arrow { from, to, stroke } in &self.arrows {
            let style = if stroke.is_dashed { ", style=dashed" } else { "" };
            lines.push(format!("  n{from} -> n{to} [label=\"{}\"{style}];", dot_text(&stroke.label)));
        }
        lines.push("}".to_owned());
        lines.join("\n")
    }
}

impl Shape {
    fn label(&self, line_break: &str, escape: fn(&str) -> String) -> String {
        let title = escape(&self.title);
        match self.line {
            0 if self.path.is_empty() || self.path == self.title => title,
            0 => format!("{title}{line_break}{}", escape(&self.path)),
            line => format!("{title}{line_break}{}:{line}", escape(&self.path)),
        }
    }
}

fn printable(text: &str) -> impl Iterator<Item = char> {
    text.chars().map(|character| if is_unsafe(character) { char::REPLACEMENT_CHARACTER } else { character })
}

/// Mermaid reads a label as HTML and as Markdown, so only what means nothing to either is left bare.
fn mermaid_text(text: &str) -> String {
    let characters: Vec<char> = printable(text).collect();
    let is_word = |position: usize| characters.get(position).is_some_and(|it| it.is_alphanumeric());
    let escape = |(position, &character): (usize, &char)| {
        let after_word = is_word(position.wrapping_sub(1));
        let is_inert = match character {
            '/' | ',' => true,
            ' ' => after_word || characters[..position].ends_with(&[',']),
            '.' => !characters[..position].ends_with(&['w'; 3]),
            '_' | '-' => after_word && is_word(position + 1),
            _ => character.is_alphanumeric(),
        };
        if is_inert { character.to_string() } else { format!("#{};", u32::from(character)) }
    };
    characters.iter().enumerate().map(escape).collect()
}

fn dot_text(text: &str) -> String {
    printable(text).collect::<String>().replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mermaid_keeps_ordinary_names_readable_and_the_rest_inert() {
        assert_eq!(mermaid_text("my-app/get_user.py, é 2"), "my-app/get_user.py, é 2");
        assert_eq!(mermaid_text("__init__"), "#95;#95;init#95;#95;");
        assert_eq!(mermaid_text("\"]<b>#`\n1. x"), "#34;#93;#60;b#62;#35;#96;#65533;1.#32;x");
    }

    #[test]
    fn dot_has_no_way_out_of_a_label() {
        assert_eq!(dot_text("a\\\"];\\N&lt;\n"), "a\\\\\\\"];\\\\N&amp;lt;\u{fffd}");
    }
}
