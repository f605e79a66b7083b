//! Dart's `import`, `export`, `part` and `part of`.

use super::{PART_OF, PARTS, PREFIXES};
use crate::extract::{ImportRow, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// Each URI of a directive: the usual one, then those for other platforms.
fn uris(node: Node<'_>) -> impl Iterator<Item = &str> {
    node.descendants()
        .filter(|part| part.is("uri"))
        .map(|uri| uri.text().trim_start_matches('r').trim_matches(['\'', '"']))
}

fn names<'t>(directive: Node<'t>, combinator: &'static str) -> impl Iterator<Item = Node<'t>> {
    directive.children().filter(move |child| child.is("combinator") && child.has(combinator)).flat_map(Node::children)
}

pub fn import_or_export(w: &mut Walker, node: Node) {
    let Some(uri) = uris(node).next() else { return };
    let alias = node.field("alias").map(Node::text);
    let row = ImportRow { module: uri, name: "", alias: alias.unwrap_or_default(), at: node, type_only: false };
    let module = w.module(uri);
    let visibility = if node.is("library_export") { Bind::EXPORT_ONLY } else { Bind::UNEXPORTED };
    // Several imports may share a prefix, so a prefix is a scope that each of them adds to.
    let (outer, inner) = match alias {
        Some(alias) => (enter_prefix(w, Name::of(alias)), Bind::EXPORT_ONLY),
        None => (w.save(), visibility),
    };
    let mut shown = names(node, "show").peekable();
    if shown.peek().is_none() {
        w.wildcard(module, inner, names(node, "hide").map(|name| Name::of(name.text())).collect());
        w.import(row, module, ExprId::NOTHING);
    }
    for name in shown {
        let item = w.member(module, Name::of(name.text()), Space::ANY);
        w.bind(Name::of(name.text()), item, Space::ANY, Bind::DEFINITION | inner);
        w.import(ImportRow { name: name.text(), ..row }, module, item);
    }
    w.leave(outer);
    for other in uris(node).skip(1) {
        let module = w.module(other);
        w.import(ImportRow { module: other, ..row }, module, ExprId::NOTHING);
    }
}

fn enter_prefix(w: &mut Walker, prefix: Name) -> crate::extract::Outer {
    let file = w.scope();
    let known = w.bound_in(file, prefix).next().map(|binding| w.get(binding.value));
    if let Some(Expr::Object(scope)) = known {
        return w.reenter(scope);
    }
    let outer = w.enter_object();
    let object = w.add(Expr::Object(w.scope()));
    for name in [prefix, PREFIXES] {
        w.bind_in(file, name, object, Space::ANY, Bind::DEFINITION | Bind::UNEXPORTED);
    }
    outer
}

pub fn part(w: &mut Walker, node: Node) {
    let uri = uris(node).next();
    let module = uri.map_or(ExprId::UNKNOWN, |uri| w.module(uri));
    let is_part_of = node.is("part_of_directive");
    w.bind(if is_part_of { PART_OF } else { PARTS }, module, Space::ANY, Bind::DEFINITION | Bind::UNEXPORTED);
    if let Some(uri) = uri.filter(|_| !is_part_of) {
        w.wildcard(module, Bind::empty(), Vec::new());
        w.import(ImportRow { module: uri, name: "", alias: "", at: node, type_only: false }, module, ExprId::NOTHING);
    }
}
