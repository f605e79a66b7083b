//! The builder that every language drives as it walks a tree: scopes, bindings and branches.
//!
//! Each `enter_*` returns the [`Outer`] position, to be handed back to [`Walker::leave`].

use heck::ToUpperCamelCase;
use kenning_index_format::NodeFlags;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::flow::{Choice, Moment, RegionId, Regions};
use super::{Node, text};
use crate::facts::{
    Anchor, Bind, Binding, Expr, ExprId, Facts, Name, Outline, Scope, ScopeId, ScopeKind, SignatureId, Space, SymbolId,
    Wildcard,
};
use crate::lang::Lang;

/// More narrowings than this at once push the oldest out.
const MAX_NARROWINGS: usize = 32;

/// Where the walk is.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub scope: ScopeId,
    pub region: RegionId,
    /// The symbol that calls here belong to.
    pub symbol: Option<SymbolId>,
    /// The constant being initialized, which the references and lambdas here belong to.
    pub holder: Option<SymbolId>,
    pub function: Option<SignatureId>,
    /// The scope whose instance `this` is.
    pub this: Option<ScopeId>,
    /// Indices into `Walker::labels`: what a definition here is prefixed with, and its namespace.
    pub prefix: usize,
    pub namespace: usize,
}

#[must_use = "hand it back to `Walker::leave`"]
pub struct Outer(Position);

pub(super) struct DraftBinding {
    pub binding: Binding,
    pub moment: Moment,
    /// A new value for a variable, rather than a new variable.
    pub is_assignment: bool,
}

/// An [`Expr::Name`] before linking, when it may yet turn out to be a local.
pub(super) struct Read {
    pub expr: ExprId,
    pub moment: Moment,
}

pub(super) struct DraftScope {
    pub owner: Option<SymbolId>,
    pub region: RegionId,
    /// The body of a function, which runs later than the code around it.
    pub is_function: bool,
    /// How many bindings the file had when the scope was entered.
    pub first_binding: usize,
}

/// Facts in the making. Until they are linked, their scopes and expressions still include locals.
pub struct Walker {
    pub(super) facts: Facts,
    pub(super) outline: Outline,
    pub(super) here: Position,
    pub(super) regions: Regions,
    pub(super) scopes: Vec<DraftScope>,
    pub(super) bindings: Vec<DraftBinding>,
    pub(super) bound: FxHashMap<(ScopeId, Name), SmallVec<[u32; 2]>>,
    /// By ascending expression.
    pub(super) reads: Vec<Read>,
    pub(super) labels: Vec<String>,
    /// By symbol: a hash of its parameters' types, which tells overloads apart.
    pub(super) parameter_types: Vec<u64>,
    /// By signature: the symbol that it is written in, and what its `return`s give.
    pub(super) bodies: Vec<Body>,
    pub(super) variable_owners: Vec<Option<SymbolId>>,
    narrowings: Vec<Narrowing>,
}

pub(super) struct Body {
    pub owner: Option<SymbolId>,
    pub returned: Vec<ExprId>,
    pub is_declared: bool,
}

struct Narrowing {
    place: Name,
    value: ExprId,
    region: RegionId,
}

impl Walker {
    pub(super) fn new(lang: Lang, lines: u32) -> Self {
        Self {
            facts: Facts::empty(lang),
            outline: Outline {
                lang,
                lines,
                doc: String::new(),
                flags: NodeFlags::empty(),
                symbols: Vec::new(),
                imports: Vec::new(),
                mentions: Vec::new(),
                unnamed: None,
            },
            here: Position {
                scope: ScopeId::ROOT,
                region: RegionId::ROOT,
                symbol: None,
                holder: None,
                function: None,
                this: None,
                prefix: 0,
                namespace: 0,
            },
            regions: Regions::default(),
            scopes: vec![DraftScope { owner: None, region: RegionId::ROOT, is_function: false, first_binding: 0 }],
            bindings: Vec::new(),
            bound: FxHashMap::default(),
            reads: Vec::new(),
            labels: vec![String::new()],
            parameter_types: Vec::new(),
            bodies: Vec::new(),
            variable_owners: Vec::new(),
            narrowings: Vec::new(),
        }
    }

    pub fn lang(&self) -> Lang {
        self.facts.lang
    }

    pub fn flag_file(&mut self, flags: NodeFlags) {
        self.outline.flags |= flags;
    }

    pub fn document_file(&mut self, doc: &str) {
        self.outline.doc = text::doc(doc);
    }

    /// Notes the names in a string literal that reads like a name or a dotted path, not like prose.
    pub fn mention(&mut self, literal: &str) {
        if literal.len() <= 200 && !literal.contains([' ', '\n']) {
            let words = literal.split(|c: char| !c.is_alphanumeric() && c != '_');
            let names = words.filter(|word| word.len() > 1 && !word.starts_with(|c: char| c.is_ascii_digit()));
            self.outline.mentions.extend(names.map(Name::of));
        }
    }

    // Where the walk is.

    pub fn scope(&self) -> ScopeId {
        self.here.scope
    }

    pub fn scope_kind(&self, scope: ScopeId) -> ScopeKind {
        self.facts.scopes[scope.index()].kind
    }

    /// The current scope and those around it.
    pub fn scopes_outwards(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.here.scope), |scope| self.facts.scopes[scope.index()].parent)
    }

    /// The nearest scope that is not a mere block.
    pub fn hoisting_scope(&self) -> ScopeId {
        let is_block =
            |&scope: &ScopeId| self.scope_kind(scope) == ScopeKind::Local && !self.scopes[scope.index()].is_function;
        self.scopes_outwards().find(|scope| !is_block(scope)).unwrap_or(ScopeId::ROOT)
    }

    pub fn in_function(&self) -> bool {
        self.here.function.is_some()
    }

    /// The symbol being defined, if any.
    pub fn symbol(&self) -> Option<SymbolId> {
        self.here.holder.or(self.here.symbol)
    }

    /// The class, extension or object scope whose instance `this` is.
    pub fn this_scope(&self) -> Option<ScopeId> {
        self.here.this
    }

    /// Changes what `this` means, until the position is left.
    pub fn set_this_scope(&mut self, scope: Option<ScopeId>) {
        self.here.this = scope;
    }

    /// The position, for changes that enter nothing.
    pub fn save(&self) -> Outer {
        Outer(self.here)
    }

    pub fn leave(&mut self, Outer(outer): Outer) {
        if outer.region != self.here.region {
            self.regions.close(self.here.region, outer.region);
            self.narrowings.retain(|narrowing| narrowing.region <= outer.region);
        }
        self.here = outer;
    }

    // Scopes.

    pub(super) fn enter_scope(&mut self, kind: ScopeKind) -> Outer {
        let outer = self.save();
        self.here.scope = ScopeId::at(self.scopes.len());
        let parent = Some(outer.0.scope);
        self.facts.scopes.push(Scope { anchor: Anchor::UNSET, kind, parent, bases: Vec::new(), wildcards: Vec::new() });
        self.scopes.push(DraftScope {
            owner: self.symbol(),
            region: self.here.region,
            is_function: false,
            first_binding: self.bindings.len(),
        });
        outer
    }

    pub fn enter_block(&mut self) -> Outer {
        self.enter_scope(ScopeKind::Local)
    }

    /// An inline module or an object; [`Expr::Object`] of [`Walker::scope`] is its value. An object's
    /// members are bound with [`Bind::EXPORT_ONLY`].
    pub fn enter_object(&mut self) -> Outer {
        self.enter_scope(ScopeKind::Module)
    }

    /// Goes back into a scope, to add to it.
    pub fn reenter(&mut self, scope: ScopeId) -> Outer {
        let outer = self.save();
        self.here.scope = scope;
        outer
    }

    /// Enters the namespace that `segments` name within the current one: with none, that one again,
    /// which at the top of a file is the global namespace. The namespaces between are not searched;
    /// where the language searches them, enter one segment at a time.
    pub fn enter_namespace<'a>(&mut self, segments: impl IntoIterator<Item = &'a str>) -> Outer {
        let mut path = self.namespace();
        let mut label = self.labels[self.here.namespace].clone();
        for segment in segments {
            path = path.join(Name::of(segment));
            self.facts.namespaces.push(path);
            label = dotted(&label, segment);
        }
        let outer = self.enter_scope(ScopeKind::Namespace(path));
        self.here.namespace = self.label(label);
        outer
    }

    /// Enters a namespace by its whole path, wherever the walk is.
    pub fn enter_namespace_at(&mut self, path: Name) -> Outer {
        self.facts.namespaces.push(path);
        self.enter_scope(ScopeKind::Namespace(path))
    }

    /// The path of the namespace around the walk.
    pub fn namespace(&self) -> Name {
        let path = |scope| match self.scope_kind(scope) {
            ScopeKind::Namespace(path) => Some(path),
            _ => None,
        };
        self.scopes_outwards().find_map(path).unwrap_or(Name::NONE)
    }

    /// Sets the namespace that the `fqn` of the next definitions shows, until the position is left.
    pub fn show_namespace(&mut self, dotted: &str) {
        self.here.namespace = self.label(dotted.to_owned());
    }

    /// Puts an owner before the names of the next definitions, until the position is left: an inline
    /// module, the type of an out-of-line method, the object that a function is assigned to.
    pub fn qualify(&mut self, owner: &str) {
        self.here.prefix = self.label(dotted(&self.labels[self.here.prefix], owner));
    }

    /// The owners that the names of the next definitions start with, dotted.
    pub fn owners(&self) -> &str {
        &self.labels[self.here.prefix]
    }

    /// Drops those owners, until the position is left.
    pub fn unqualify(&mut self) {
        self.here.prefix = 0;
    }

    pub(super) fn label(&mut self, label: String) -> usize {
        self.labels.push(label);
        self.labels.len() - 1
    }

    /// Brings the members of a module, namespace, type or instance into the current scope.
    pub fn wildcard(&mut self, source: ExprId, flags: Bind, except: Vec<Name>) {
        self.facts.scopes[self.here.scope.index()].wildcards.push(Wildcard { source, flags, except });
    }

    // Bindings.

    /// Declares a name in the current scope.
    pub fn bind(&mut self, name: Name, value: ExprId, space: Space, flags: Bind) {
        self.bind_in(self.here.scope, name, value, space, flags);
    }

    pub fn bind_in(&mut self, scope: ScopeId, name: Name, value: ExprId, space: Space, flags: Bind) {
        self.add_binding(Binding { name, scope, value, space, flags }, false);
    }

    /// Gives a new value to the variable in scope, unless it has a declared type. False if none is
    /// known yet.
    pub fn assign(&mut self, name: Name, value: ExprId) -> bool {
        let Some(known) = self.visible(name) else { return false };
        if !known.flags.contains(Bind::DECLARED) {
            let flags = known.flags - Bind::DEFINITION - Bind::OVERLOAD;
            self.add_binding(Binding { value, flags, ..known }, true);
        }
        self.widen(name);
        true
    }

    fn add_binding(&mut self, binding: Binding, is_assignment: bool) {
        if binding.scope == self.here.scope || self.scope_kind(binding.scope) == ScopeKind::Local {
            self.widen(binding.name);
        }
        self.bound.entry((binding.scope, binding.name)).or_default().push(self.bindings.len() as u32);
        self.bindings.push(DraftBinding { binding, moment: self.moment(), is_assignment });
    }

    /// What a scope has bound a name to so far, latest first.
    pub fn bound_in(&self, scope: ScopeId, name: Name) -> impl DoubleEndedIterator<Item = Binding> {
        let indices = self.bound.get(&(scope, name)).map_or(&[][..], |indices| indices);
        indices.iter().rev().map(|&index| self.bindings[index as usize].binding)
    }

    /// The latest binding so far that code here sees under a name.
    pub fn visible(&self, name: Name) -> Option<Binding> {
        let sees_members = self.lang().language().semantics.members_in_scope;
        let is_type = |scope| matches!(self.scope_kind(scope), ScopeKind::Class { .. } | ScopeKind::Extension { .. });
        self.scopes_outwards()
            .filter(|&scope| sees_members || scope == self.here.scope || !is_type(scope))
            .find_map(|scope| self.bound_in(scope, name).find(|binding| !binding.flags.contains(Bind::EXPORT_ONLY)))
    }

    /// Whether the name is, so far, a parameter or a local variable.
    pub fn is_local(&self, name: Name) -> bool {
        self.visible(name).is_some_and(|binding| self.scope_kind(binding.scope) == ScopeKind::Local)
    }

    // Flow.

    pub(super) fn moment(&self) -> Moment {
        Moment { bindings: self.bindings.len() as u32, region: self.here.region }
    }

    /// Code that may not run: a loop body, a `try` block, a lone `if`.
    pub fn enter_branch(&mut self) -> Outer {
        let choice = self.choice();
        self.enter_arm(choice)
    }

    /// Starts an `if` or a `match`, of whose arms at most one runs.
    pub fn choice(&mut self) -> Choice {
        self.regions.choice()
    }

    pub fn enter_arm(&mut self, choice: Choice) -> Outer {
        let outer = self.save();
        self.here.region = self.regions.open(self.here.region, Some(choice));
        outer
    }

    /// The current arm ends in a `return` or a throw, so its assignments reach nothing after it.
    pub fn exit(&mut self) {
        self.regions.exit(self.here.region);
    }

    /// From here to the end of the arm, a variable holds `value`. `place` is its name, or the name of
    /// the whole text of a path such as `self.item`.
    pub fn narrow(&mut self, place: Name, value: ExprId) {
        if self.narrowings.len() == MAX_NARROWINGS {
            self.narrowings.remove(0);
        }
        self.narrowings.push(Narrowing { place, value, region: self.here.region });
    }

    /// Forgets what a place was narrowed to.
    pub fn widen(&mut self, place: Name) {
        self.narrowings.retain(|narrowing| narrowing.place != place);
    }

    /// What the variable or path written as `text` is narrowed to.
    pub fn narrowed(&self, text: &str) -> Option<ExprId> {
        if self.narrowings.is_empty() || text.len() > 100 {
            return None;
        }
        let place = Name::of(text);
        self.narrowings.iter().rfind(|narrowing| narrowing.place == place).map(|narrowing| narrowing.value)
    }

    /// What a variable of no known type holds. Being told from the others lets its uses, and its name as a
    /// class would spell it, show its class.
    pub fn untyped(&mut self, variable: &str) -> ExprId {
        let owner = self.symbol().map_or(Name::NONE, |symbol| self.facts.symbols[symbol.index()].anchor.tag);
        let value = self.add(Expr::Named { name: Name::of(&variable.to_upper_camel_case()), value: ExprId::UNKNOWN });
        self.add(Expr::Named { name: owner, value })
    }

    /// A value of the type that a call takes at `index`, for an argument that is read after its call.
    pub fn expected_by(&mut self, call: ExprId, index: u32) -> ExprId {
        if call == ExprId::UNKNOWN { call } else { self.add(Expr::Expected { call, index, result: ExprId::UNKNOWN }) }
    }

    /// The call that an operator makes of a method. The source names none, so a miss is no unresolved use.
    pub fn call_operator(&mut self, method: ExprId, args: &[ExprId], at: Node) -> ExprId {
        let callee = self.fallback(method, ExprId::NOTHING);
        self.call(callee, args, at)
    }

    /// A name as an expression, with no edge and no narrowing.
    pub fn lookup(&mut self, name: Name, space: Space) -> ExprId {
        let expr = self.add(Expr::Name { scope: self.here.scope, name, space });
        self.reads.push(Read { expr, moment: self.moment() });
        expr
    }
}

pub(super) fn dotted(owner: &str, name: &str) -> String {
    if owner.is_empty() { name.to_owned() } else { [owner, name].join(".") }
}
