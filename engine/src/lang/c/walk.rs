//! The state of the walk, and the ways to bind a name that all kinds of declarations share.

use kenning_index_format::NodeFlags;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LINKED;
use super::directives::Directives;
use crate::extract::{Node, Walker};
use crate::facts::{Bind, Binding, ExprId, Name, ScopeId, ScopeKind, Space};
use crate::lang::Lang;

pub struct Walk<'w, 't> {
    pub w: &'w mut Walker,
    pub is_cpp: bool,
    /// The file's share of the global namespace.
    pub global: ScopeId,
    pub directives: Directives<'t>,
    /// The namespaces around the walk, outermost first.
    pub namespaces: Vec<&'t str>,
    /// The walk is in a namespace without a name.
    pub is_anonymous: bool,
    /// What a `static` declaration has kept from the linker, whatever its definition says.
    pub statics: FxHashSet<&'t str>,
    /// Names that the file shows to be of classes, and of namespaces.
    pub class_names: FxHashSet<&'t str>,
    pub namespace_names: FxHashSet<&'t str>,
    /// The scope that the members of a class share, by where they are defined and how they name it.
    pub extensions: FxHashMap<(ScopeId, &'t str), ScopeId>,
    /// Words of which macros may paste names together.
    pub pasted: FxHashSet<&'t str>,
    /// The values of the fields so far of the class that the walk is in.
    pub fields: Vec<ExprId>,
    /// The overloads for other systems. They are bound last, since of two with the same parameters the first is called.
    pub ported: Vec<Binding>,
    /// Definitions that a missing brace has put inside a function.
    pub strays: Vec<Node<'t>>,
}

/// A declaration, with the `template` headings before it.
#[derive(Clone, Copy)]
pub struct Written<'t> {
    pub node: Node<'t>,
    pub start: Node<'t>,
}

impl<'t> Written<'t> {
    pub fn plain(node: Node<'t>) -> Self {
        Self { node, start: node }
    }

    /// The parameter list of each heading, outermost first.
    pub fn templates(self) -> impl Iterator<Item = Node<'t>> {
        let headings = std::iter::successors(Some(self.start), |heading| heading.last());
        headings
            .take_while(|heading| heading.is("template_declaration"))
            .filter_map(|heading| heading.field("parameters"))
    }

    /// Whether it has a specifier such as `static`.
    pub fn says(self, word: &str) -> bool {
        self.node.parts().take_while(|part| part.field_name() != "declarator").any(|part| part.text() == word)
    }
}

pub fn file(w: &mut Walker, root: Node) {
    let outer = w.enter_namespace([]);
    let mut walk = Walk {
        is_cpp: w.lang() == Lang::Cpp,
        global: w.scope(),
        directives: Directives::of(root),
        w,
        namespaces: Vec::new(),
        is_anonymous: false,
        statics: FxHashSet::default(),
        class_names: FxHashSet::default(),
        namespace_names: FxHashSet::default(),
        extensions: FxHashMap::default(),
        pasted: FxHashSet::default(),
        fields: Vec::new(),
        ported: Vec::new(),
        strays: Vec::new(),
    };
    if walk.is_cpp {
        walk.survey_qualifiers(root);
    }
    walk.declarations(root);
    walk.directives_before(usize::MAX);
    std::mem::take(&mut walk.ported).into_iter().for_each(|binding| walk.bind(binding));
    walk.flag_pasted();
    w.leave(outer);
}

impl Walk<'_, '_> {
    pub fn is_namespace(&self, scope: ScopeId) -> bool {
        matches!(self.w.scope_kind(scope), ScopeKind::Namespace(_))
    }

    pub fn is_class(&self, scope: ScopeId) -> bool {
        matches!(self.w.scope_kind(scope), ScopeKind::Class { .. } | ScopeKind::Extension { .. })
    }

    /// Binds a definition in the current scope.
    pub fn publish(&mut self, name: &str, value: ExprId, space: Space, flags: Bind) {
        self.publish_in(self.w.scope(), name, value, space, flags);
    }

    pub fn publish_in(&mut self, scope: ScopeId, name: &str, value: ExprId, space: Space, mut flags: Bind) {
        flags.set(Bind::CONDITIONAL, self.directives.is_conditional());
        let binding = Binding { scope, name: Name::of(name), value, space, flags: flags | Bind::DEFINITION };
        if flags.contains(Bind::OVERLOAD) && self.directives.is_for_other_system() {
            self.ported.push(binding);
        } else {
            self.bind(binding);
        }
    }

    fn bind(&mut self, Binding { scope, name, value, space, flags }: Binding) {
        self.w.bind_in(scope, name, value, space, flags);
    }

    /// Whether the linker sees what a declaration in the current scope defines.
    pub fn is_linked(&self, written: Written, name: &str) -> bool {
        self.is_namespace(self.w.scope())
            && !self.is_anonymous
            && !written.says("static")
            && !self.statics.contains(name)
    }

    pub fn link(&mut self, name: &str) {
        let flags = if self.directives.is_for_other_system() { Bind::CONDITIONAL } else { Bind::empty() };
        self.w.bind(LINKED.join(Name::of(name)), ExprId::NOTHING, Space::VALUE, flags);
    }

    /// For what has no linkage of its own: any file that includes this one may use it.
    pub fn visibility(&self) -> NodeFlags {
        if self.is_anonymous || self.w.in_function() { NodeFlags::empty() } else { NodeFlags::EXPORTED }
    }
}
