//! Prints a file's syntax tree as a language's walk sees it: `cargo run --example syntax -- FILE`.

use std::error::Error;

use kenning_engine::extract::{Node, Tree, decode};
use kenning_engine::lang::Lang;

fn print(node: Node, depth: usize) {
    let field = if node.field_name().is_empty() { String::new() } else { format!("{}: ", node.field_name()) };
    let text = if node.is_named() && node.parts().next().is_none() { node.text() } else { "" };
    let kind = if node.is_named() { node.kind().to_owned() } else { format!("{:?}", node.kind()) };
    println!("{:4} {}{field}{kind} {text}", node.line(), "  ".repeat(depth));
    node.parts().for_each(|part| print(part, depth + 1));
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a source file")?;
    let bytes = std::fs::read(&path)?;
    let text = decode(&bytes);
    let lang = Lang::of_path(&path).ok_or("no language has that extension")?;
    let language = (lang.language().dialect)(&text).unwrap_or(lang).language();
    let rewritten = (language.prepare)(&text);
    print(Tree::parse(&text, rewritten.as_deref().unwrap_or(text.as_bytes()), language.grammar)?.root(), 0);
    Ok(())
}
