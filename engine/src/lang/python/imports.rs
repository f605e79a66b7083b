//! Python's imports, and the `__all__` that says what a star takes.

use super::expressions::strings;
use super::{ALL, definitions, last_word};
use crate::extract::{ImportRow, Node, Walker};
use crate::facts::{Bind, ExprId, Name, Space};

/// Notes the names that are added to `__all__`. Whatever is not a literal may add any.
pub fn extend_all(w: &mut Walker, target: Option<Node>, added: Option<Node>) {
    let Some(added) = added.filter(|_| target.is_some_and(|target| target.text() == "__all__")) else { return };
    let is_literal = !added.descendants().any(|part| part.is("identifier"));
    w.bind(ALL, if is_literal { ExprId::NOTHING } else { ExprId::UNKNOWN }, Space::ANY, Bind::empty());
    for name in strings(added) {
        w.mention(name);
        w.bind(ALL.join(Name::of(name)), ExprId::NOTHING, Space::ANY, Bind::empty());
    }
}

fn is_type_only(node: Node) -> bool {
    let blocks =
        std::iter::successors(node.parent(), |node| node.parent()).filter(|node| node.field_name() == "consequence");
    blocks
        .filter_map(|block| block.parent()?.field("condition"))
        .any(|condition| last_word(condition) == "TYPE_CHECKING")
}

/// The name and the alias of `name` or `name as alias`.
fn aliased(node: Node<'_>) -> (&str, &str) {
    (node.field("name").unwrap_or(node).text(), node.field("alias").map_or("", Node::text))
}

pub fn import(w: &mut Walker, node: Node) {
    let (path, alias) = aliased(node);
    let module = w.module(path);
    w.import(
        ImportRow { module: path, name: "", alias, at: node, type_only: is_type_only(node) },
        module,
        ExprId::NOTHING,
    );
    match path.split_once('.') {
        _ if !alias.is_empty() => definitions::bind_definition(w, alias, module, Bind::empty()),
        Some((top, _)) => {
            let package = w.module(top);
            definitions::bind_definition(w, top, package, Bind::empty());
        }
        None => definitions::bind_definition(w, path, module, Bind::empty()),
    }
}

pub fn import_from(w: &mut Walker, node: Node) {
    let Some(path) = node.field("module_name").map(Node::text) else { return };
    let module = w.module(path);
    let row = ImportRow { module: path, name: "*", alias: "", at: node, type_only: is_type_only(node) };
    if node.has("wildcard_import") {
        w.import(row, module, ExprId::NOTHING);
        w.wildcard(module, Bind::empty(), Vec::new());
    }
    for at in node.fields("name") {
        let (name, alias) = aliased(at);
        let item = w.member(module, Name::of(name), Space::ANY);
        w.import(ImportRow { name, alias, at, ..row }, module, item);
        definitions::bind_definition(w, if alias.is_empty() { name } else { alias }, item, Bind::empty());
    }
}
