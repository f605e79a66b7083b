//! Rust's paths, be they parsed or a macro's tokens.

use super::{VALUES, Walk, is_capitalized, last_name, name_of, operator};
use crate::extract::Node;
use crate::facts::{Expr, ExprId, Space};

impl Walk<'_> {
    /// What a path names, with no edge for its last name.
    pub(super) fn path(&mut self, node: Node, space: Space) -> ExprId {
        let Some(name) = last_name(node) else { return ExprId::UNKNOWN };
        let Some(owner) = node.field("path") else { return self.w.lookup(name_of(name), space) };
        if let Some(qualified) = owner.child("qualified_type") {
            let [ty, contract] = ["type", "alias"].map(|field| self.optional_type(qualified.field(field)));
            let [own, declared] = [ty, contract].map(|owner| self.step(owner, name, space));
            let any = self.w.fallback(own, declared);
            return self.implemented(ty, contract, name, any);
        }
        let owner = self.owner(owner);
        self.step(owner, name, space)
    }

    /// The function that a type's `impl` of a trait gives a name, or else `otherwise`.
    pub(super) fn implemented(&mut self, ty: ExprId, contract: ExprId, name: Node, otherwise: ExprId) -> ExprId {
        let operands = [ty, contract, self.label(name_of(name))];
        let implemented = self.w.operator(operator::IMPLEMENTED, &operands);
        self.w.fallback(implemented, otherwise)
    }

    /// The part of a path before a `::`.
    fn owner(&mut self, node: Node) -> ExprId {
        match (node.kind(), last_name(node), node.field("path")) {
            ("scoped_identifier", Some(name), None) => self.other_crate(name),
            ("scoped_identifier", Some(name), Some(owner)) if !is_capitalized(name) => {
                let owner = self.owner(owner);
                self.step(owner, name, Space::TYPE)
            }
            ("identifier" | "self" | "super" | "crate", ..) => self.segment(None, node),
            _ => self.ty(node),
        }
    }

    /// One more name of a path that goes on after it.
    pub(super) fn segment(&mut self, owner: Option<ExprId>, name: Node) -> ExprId {
        let value = match owner {
            Some(owner) => self.step(owner, name, Space::TYPE),
            None => self.path_start(name),
        };
        if is_capitalized(name) && name.text() != "Self" { self.w.reference(value, name) } else { value }
    }

    pub(super) fn path_start(&mut self, name: Node) -> ExprId {
        let module = self.w.add(Expr::Object(self.module));
        match name.text() {
            "self" => module,
            "super" => self.step(module, name, Space::TYPE),
            "crate" | "$crate" => self.w.operator(operator::CRATE, &[]),
            "Self" => self.w.lookup(name_of(name), Space::TYPE),
            _ => {
                let operands = [self.label(name_of(name)), self.w.lookup(name_of(name), Space::TYPE)];
                self.w.operator(operator::PATH_START, &operands)
            }
        }
    }

    /// The first name of a path that starts with `::`.
    pub(super) fn other_crate(&mut self, name: Node) -> ExprId {
        let name = self.label(name_of(name));
        self.w.operator(operator::PATH_START, &[name, ExprId::NOTHING])
    }

    pub(super) fn step(&mut self, owner: ExprId, name: Node, space: Space) -> ExprId {
        match name.text() {
            "super" => self.w.operator(operator::PARENT, &[owner]),
            _ => self.w.member(owner, name_of(name), space),
        }
    }

    /// A path that is neither called nor a type.
    pub(super) fn read(&mut self, path: ExprId, name: Node) -> ExprId {
        if name.text() != "Self" {
            self.w.reference(path, name);
        }
        if is_capitalized(name) { self.w.operator(operator::UNIT, &[path]) } else { path }
    }

    pub(super) fn read_path(&mut self, node: Node) -> ExprId {
        let path = self.path(node, VALUES);
        self.read(path, last_name(node).unwrap_or(node))
    }
}
