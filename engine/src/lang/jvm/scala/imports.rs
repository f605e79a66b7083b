//! Scala's imports, which may stand anywhere and start from any name in scope.

use super::{Walk, name_of, word};
use crate::extract::{ImportRow, Node};
use crate::facts::{Bind, Expr, ExprId, Name, ScopeId, Space};
use crate::lang::jvm::shapes;

impl<'t> Walk<'_, 't> {
    /// The first name of a path. Only a look-up of types finds a package inside an enclosing one.
    pub(super) fn path_head(&mut self, name: Node<'t>, space: Space) -> ExprId {
        match name.text() {
            "_root_" => self.w.add(Expr::Namespace(Name::NONE)),
            "this" => self.this,
            _ => {
                let term = self.w.lookup(name_of(name), space);
                if self.w.is_local(name_of(name)) {
                    return term;
                }
                let package = self.w.lookup(name_of(name), Space::TYPE);
                self.w.candidates(&[term, package], None)
            }
        }
    }

    pub(super) fn import(&mut self, node: Node<'t>) {
        let parts: Vec<Node> = node.parts().filter(|part| part.is_named() || part.is(",")).collect();
        for clause in parts.split(|part| part.is(",")) {
            let Some((&last, path)) = clause.split_last() else { continue };
            let holder = match path.split_first() {
                Some((&head, rest)) => {
                    let head = self.path_head(head, super::TERM);
                    let head = self.w.add(Expr::Force(head));
                    rest.iter().fold(head, |outer, &inner| self.w.member(outer, name_of(inner), Space::VALUE))
                }
                None => self.w.add(Expr::Namespace(Name::NONE)),
            };
            let module = path.iter().map(|&segment| word(segment)).collect::<Vec<_>>().join(".");
            let selectors = if last.is("namespace_selectors") { last.children().collect() } else { vec![last] };
            self.select_imports(node, holder, &module, &selectors);
        }
    }

    fn select_imports(&mut self, node: Node<'t>, holder: ExprId, module: &str, selectors: &[Node<'t>]) {
        let mut listed = Vec::new();
        for &selector in selectors {
            let row = ImportRow { module, name: "*", alias: "", at: selector, type_only: false };
            if selector.is("namespace_wildcard") || selector.is("wildcard") {
                self.w.import(row, holder, ExprId::NOTHING);
                // In a block of its own, a wildcard sees the imports before it and no later ones.
                if !self.is_in_class() && self.w.scope() != ScopeId::ROOT {
                    let _ = self.w.enter_block();
                }
                self.w.wildcard(holder, Bind::UNEXPORTED, std::mem::take(&mut listed));
                continue;
            }
            let (name, alias) = (selector.field("name").unwrap_or(selector), selector.field("alias"));
            listed.push(name_of(name));
            if alias.is_none_or(|alias| !alias.is("wildcard")) {
                let item = self.w.member(holder, name_of(name), Space::ANY);
                self.w.import(ImportRow { name: word(name), alias: alias.map_or("", word), ..row }, holder, item);
                self.bind_import(node, name_of(alias.unwrap_or(name)), item);
            }
        }
    }

    /// An import is no member of the class or the package that it stands in, but an export is.
    fn bind_import(&mut self, node: Node, name: Name, item: ExprId) {
        if node.is("export_declaration") {
            return self.w.bind(name, item, Space::ANY, shapes::METHOD);
        }
        if self.is_top_level() {
            let _ = self.w.enter_block();
        }
        let scope = self.w.scopes_outwards().nth(usize::from(self.is_in_class())).unwrap_or(ScopeId::ROOT);
        self.w.bind_in(scope, name, item, Space::ANY, shapes::IMPORT);
    }
}
