//! Ruby's `require` and its kin, with the usual ways to spell a path from the file's own.

use super::{arguments, method_name, symbol_text};
use crate::extract::{ImportRow, Node, Walker};
use crate::facts::ExprId;

/// A path, which starts with a dot if it is from the file's folder.
fn path(node: Node) -> Option<String> {
    let is_of_file = node.field("receiver").is_some_and(|class| class.text() == "File");
    let parts = |nodes: &mut dyn Iterator<Item = Node>| nodes.map(path).collect::<Option<Vec<String>>>();
    match (node.kind(), node.text(), method_name(node)) {
        (_, "__dir__", _) => Some(".".to_owned()),
        // Any name will do, since only a `..` can follow it.
        (_, "__FILE__", _) => Some("./_".to_owned()),
        ("string_content", text, _) => Some(text.to_owned()),
        ("string" | "interpolation", ..) => Some(parts(&mut node.children())?.concat()),
        ("binary", ..) if node.has("+") => Some(parts(&mut node.children())?.concat()),
        (_, _, "join") if is_of_file => Some(parts(&mut arguments(node))?.join("/")),
        (_, _, "dirname") if is_of_file => Some(path(arguments(node).next()?)? + "/.."),
        (_, _, "expand_path") if is_of_file => {
            Some(parts(&mut arguments(node))?.into_iter().rev().collect::<Vec<_>>().join("/"))
        }
        _ => None,
    }
}

/// Notes an import. False if the call is none.
pub fn require(w: &mut Walker, call: Node) -> bool {
    let start = match method_name(call) {
        "require_relative" => "./",
        "require" | "load" | "autoload" => "",
        _ => return false,
    };
    let Some((written, path)) = arguments(call).last().and_then(|last| Some((last, path(last)?))) else { return false };
    let module = w.module(&[start, &path].concat());
    let shown = symbol_text(written).unwrap_or(written.text());
    w.import(ImportRow { module: shown, name: "", alias: "", at: call, type_only: false }, module, ExprId::NOTHING);
    true
}
