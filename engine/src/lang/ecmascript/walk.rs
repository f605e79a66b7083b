//! The state of the walk over one file, and the small questions that all its parts ask of syntax.

use kenning_index_format::NodeFlags;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::assignments::Holder;
use crate::extract::{Node, Walker};
use crate::facts::{Bind, ExprId, Name, ScopeId, ScopeKind, Space};
use crate::lang::Lang;

pub type Exprs = SmallVec<[ExprId; 8]>;

pub struct Walk<'w> {
    pub w: &'w mut Walker,
    /// JavaScript, whose types are in comments and whose objects get members by assignment.
    pub is_untyped: bool,
    pub survey: Survey,
    pub this: Receiver,
    /// Inside `declare`, where everything is exported.
    pub is_ambient: bool,
    /// The module that the `declare module` around the walk adds to.
    pub augmented: Option<ExprId>,
    /// By the expression that a name is bound to: where assignments to its members go.
    pub holders: FxHashMap<ExprId, Holder>,
    /// The scopes that later statements may add to, by the scope that they are in and a name.
    pub reopened: FxHashMap<(ScopeId, Name), ScopeId>,
    /// What each class extends, by its body.
    pub parents: FxHashMap<ScopeId, ExprId>,
    /// What the top of the file declares.
    pub top_level: Vec<(Name, Space)>,
    /// The names that whole modules are imported as.
    pub modules: FxHashSet<Name>,
    /// The names that are exported apart from their declarations.
    pub exported: Vec<Name>,
    pub string: ExprId,
    /// A number, a boolean, or anything else that has nothing of the project's in it.
    pub primitive: ExprId,
}

/// What `this` is.
#[derive(Clone, Copy)]
pub struct Receiver {
    pub value: ExprId,
    pub holder: Option<Holder>,
}

impl Receiver {
    pub const UNKNOWN: Self = Self { value: ExprId::UNKNOWN, holder: None };
}

/// How a declaration is introduced.
#[derive(Clone, Copy)]
pub struct Intro<'t> {
    /// The whole statement, with its `export` and its decorators.
    pub start: Node<'t>,
    pub is_exported: bool,
}

/// What must be known of a file before the walk comes to it.
#[derive(Default)]
pub struct Survey {
    /// Its top-level names are its own, where a classic script's are global.
    pub is_module: bool,
    /// The names that are used as constructors: `new Name`, `Name.prototype`.
    pub constructors: FxHashSet<Name>,
    /// The names that get a function assigned to a member.
    pub extended: FxHashSet<Name>,
    /// The classes at the top of the file.
    pub classes: FxHashSet<Name>,
}

impl Survey {
    fn of(root: Node, is_untyped: bool) -> Self {
        let mut survey = Self { is_module: root.source().starts_with("#!"), ..Self::default() };
        for statement in root.children() {
            survey.is_module |= matches!(statement.kind(), "import_statement" | "export_statement");
            let declared = statement.field("declaration").unwrap_or(statement);
            let declared = if declared.is("ambient_declaration") { declared.first() } else { Some(declared) };
            let class = declared.filter(|declared| declared.kind().ends_with("class_declaration"));
            survey.classes.extend(class.and_then(|class| class.field("name")).map(name_of));
        }
        if is_untyped {
            root.descendants().for_each(|node| survey.note(node));
        }
        survey
    }

    fn note(&mut self, node: Node) {
        let owner = |member: Node| member.field("object").filter(|object| object.is("identifier")).map(name_of);
        match node.kind() {
            "identifier" => self.is_module |= matches!(node.text(), "require" | "exports" | "module"),
            "property_identifier" if node.text() == "prototype" => {
                self.constructors.extend(node.parent().and_then(owner));
            }
            "new_expression" => self.constructors.extend(node.field("constructor").map(name_of)),
            "assignment_expression" if node.field("right").is_some_and(is_function) => {
                self.extended.extend(node.field("left").and_then(owner));
            }
            _ => {}
        }
    }
}

pub fn program(w: &mut Walker, root: Node) {
    let is_untyped = w.lang() == Lang::JavaScript;
    if root.source().starts_with("#!") {
        w.flag_file(NodeFlags::ENTRY);
    }
    let mut walk = Walk {
        is_untyped,
        survey: Survey::of(root, is_untyped),
        this: Receiver::UNKNOWN,
        is_ambient: false,
        augmented: None,
        holders: FxHashMap::default(),
        reopened: FxHashMap::default(),
        parents: FxHashMap::default(),
        top_level: Vec::new(),
        modules: FxHashSet::default(),
        exported: Vec::new(),
        string: w.literal("String", &[]),
        primitive: w.literal("Primitive", &[]),
        w,
    };
    walk.file_comments(root);
    walk.statements(root);
    walk.publish();
}

impl Walk<'_> {
    /// Whether the walk is directly in a file or a namespace.
    pub fn is_top_level(&self) -> bool {
        self.w.scope_kind(self.w.scope()) != ScopeKind::Local
    }

    pub fn intro<'t>(&self, start: Node<'t>) -> Intro<'t> {
        Intro { start, is_exported: self.is_ambient && self.is_top_level() }
    }

    /// The flags of a definition at this place.
    pub fn visibility(&self, intro: Intro) -> NodeFlags {
        let is_global = !self.survey.is_module && self.w.scope() == ScopeId::ROOT;
        if intro.is_exported || is_global { NodeFlags::EXPORTED } else { NodeFlags::empty() }
    }

    pub fn declare(&mut self, intro: Intro, name: Name, value: ExprId, space: Space, flags: Bind) {
        self.declare_in(self.w.scope(), intro, name, value, space, flags);
    }

    /// Every declaration is in scope throughout its block, whether or not it may be used yet.
    pub fn declare_in(&mut self, scope: ScopeId, intro: Intro, name: Name, value: ExprId, space: Space, flags: Bind) {
        let private = if intro.is_exported { Bind::empty() } else { Bind::UNEXPORTED };
        self.w.bind_in(scope, name, value, space, flags | private | Bind::HOISTED);
        if scope == ScopeId::ROOT && !self.survey.is_module {
            self.top_level.push((name, space));
        }
    }

    /// The scope of an object, which the code in the object does not see.
    pub fn object_scope(&mut self) -> ScopeId {
        let outer = self.w.enter_object();
        let scope = self.w.scope();
        self.w.leave(outer);
        scope
    }

    /// This file's share of the global names.
    pub fn global_scope(&mut self) -> ScopeId {
        let key = (ScopeId::ROOT, Name::NONE);
        if let Some(&scope) = self.reopened.get(&key) {
            return scope;
        }
        let outer = self.w.reenter(ScopeId::ROOT);
        let _ = self.w.enter_namespace([]);
        let scope = self.w.scope();
        self.w.leave(outer);
        self.reopened.insert(key, scope);
        scope
    }

    /// Marks what `export { name }` exports, and makes a classic script's declarations global.
    fn publish(&mut self) {
        for name in std::mem::take(&mut self.exported) {
            let bound = self.w.bound_in(ScopeId::ROOT, name);
            let symbols: Vec<_> = bound.filter_map(|binding| self.w.symbol_of(binding.value)).collect();
            symbols.into_iter().for_each(|symbol| self.w.shown(symbol).flags |= NodeFlags::EXPORTED);
        }
        for (name, space) in std::mem::take(&mut self.top_level) {
            let (scope, value) = (self.global_scope(), self.w.lookup(name, space));
            self.w.bind_in(scope, name, value, space, Bind::DEFINITION);
        }
    }
}

pub fn name_of(node: Node) -> Name {
    Name::of(node.text())
}

pub fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function")
}

pub fn is_capitalized(name: &str) -> bool {
    name.trim_start_matches(['_', '$']).starts_with(char::is_uppercase)
}

/// An expression without the parentheses and type assertions around it.
pub fn unwrapped(mut node: Node<'_>) -> Node<'_> {
    loop {
        let inner = match node.kind() {
            "parenthesized_expression" | "non_null_expression" | "as_expression" | "satisfies_expression" => {
                node.first()
            }
            "type_assertion" => node.last(),
            _ => None,
        };
        match inner {
            Some(inner) => node = inner,
            None => return node,
        }
    }
}

/// The text between the quotes of a string that has no substitutions.
pub fn string_text(node: Node<'_>) -> Option<&str> {
    let is_plain = node.is("string") || (node.is("template_string") && !node.has("template_substitution"));
    is_plain.then(|| node.text().get(1..node.text().len() - 1)).flatten()
}

/// The name that a property key, or the name in an import or an export, spells.
pub fn key_text(key: Node<'_>) -> &str {
    let inner = if key.is("computed_property_name") { key.first() } else { Some(key) };
    inner.and_then(string_text).unwrap_or(key.text())
}

/// The last identifier of `name` or `a.name`.
pub fn last_name(node: Node<'_>) -> Node<'_> {
    match node.kind() {
        "member_expression" | "nested_identifier" | "nested_type_identifier" => node.last().unwrap_or(node),
        "generic_type" => node.first().map_or(node, last_name),
        _ => node,
    }
}

/// A name or `this`, or members of one.
pub fn is_path(mut node: Node) -> bool {
    while let Some(object) = node.first().filter(|_| node.is("member_expression")) {
        node = object;
    }
    matches!(node.kind(), "identifier" | "this")
}

pub fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    call.field("arguments").into_iter().flat_map(Node::children)
}

/// The text of what a call calls, or an empty string.
pub fn callee_text(node: Node<'_>) -> &str {
    node.first().filter(|_| node.is("call_expression")).map_or("", Node::text)
}
