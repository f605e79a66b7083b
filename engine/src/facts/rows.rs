//! The tables of one file's facts, other than its expressions.

use bitflags::bitflags;
use kenning_index_format::NodeKind;
use serde::{Deserialize, Serialize};

use super::{ExprId, List, Name, ScopeId, Slot, Space, SymbolId};

/// How a row is known across versions of its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Anchor {
    /// Distinct in the file, and unchanged by edits to other symbols.
    pub key: Name,
    /// The name under which a change to the row is announced to the files that read it.
    pub tag: Name,
}

impl Anchor {
    pub const UNSET: Self = Self { key: Name::NONE, tag: Name::NONE };
    /// Mixed into a symbol's key, these give the keys of its first signature and of its body.
    pub const SIGNATURE: u64 = 2;
    pub const BODY: u64 = 5;

    /// The key of a symbol with no namesake, from the path of its scopes and name. Given that key, it gives the path.
    pub fn usual_key(path: Name, kind: NodeKind) -> Name {
        Name(path.0 ^ kind as u64)
    }
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Symbol {
    /// Its `tag` is the symbol's name.
    pub anchor: Anchor,
    pub kind: NodeKind,
    pub parent: Option<SymbolId>,
    pub line: u32,
    /// The members of a class.
    pub body: Option<ScopeId>,
    /// What a constant holds, or the type that an alias stands for.
    pub value: ExprId,
    /// Types whose type parameters, in order of appearance, are those of this class or alias.
    pub generics: List,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ScopeKind {
    /// A file, an inline module or an object: its bindings are its members.
    Module,
    /// A function body or a block. Only those with wildcards outlive linking.
    Local,
    /// This file's share of the namespace with this path.
    Namespace(Name),
    /// A class body. Bodies with the same `shared` name, unless it is none, are parts of one class.
    Class { symbol: SymbolId, shared: Name },
    /// Members and supertypes added to the type `target`, whose own name is `name`.
    Extension { target: ExprId, name: Name },
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Scope {
    pub anchor: Anchor,
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    /// In order of look-up.
    pub bases: Vec<Base>,
    /// In order of appearance; the last one wins.
    pub wildcards: Vec<Wildcard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BaseKind {
    /// Its members are inherited.
    Inherits,
    /// A contract, which an inherited method may fulfil.
    Implements,
    /// Its members come before the class's own.
    Prepends,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Base {
    pub ty: ExprId,
    pub kind: BaseKind,
    pub line: u32,
}

/// Brings the members of `source` into a scope: a star import, an implicit receiver, a spread.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Wildcard {
    pub source: ExprId,
    /// [`Bind::UNEXPORTED`], [`Bind::EXPORT_ONLY`] and [`Bind::SHALLOW`] apply.
    pub flags: Bind,
    pub except: Vec<Name>,
}

bitflags! {
    /// How a binding may be found, and how far it is to be trusted.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Bind: u16 {
        /// A definition or an import: the name stands for the symbol itself.
        const DEFINITION = 1;
        /// A variable with a declared type, which wins over what is assigned to it.
        const DECLARED = 1 << 1;
        /// A function that joins the others of its name instead of replacing them.
        const OVERLOAD = 1 << 2;
        /// A local that is in scope before its declaration.
        const HOISTED = 1 << 3;
        /// Not a member of its module or namespace: only the code inside sees it. In a class, only its file does.
        const UNEXPORTED = 1 << 4;
        /// A member of its module or object that the code inside does not see.
        const EXPORT_ONLY = 1 << 5;
        /// Not passed on by wildcards.
        const UNSTARRED = 1 << 6;
        /// A member of the class and not of its instances.
        const STATIC_ONLY = 1 << 7;
        /// A member of the instances and not of the class.
        const INSTANCE_ONLY = 1 << 8;
        /// A member that neither overrides nor is overridden.
        const FINAL = 1 << 9;
        /// Compiled in some configurations only, so that another definition may stand in for it.
        const CONDITIONAL = 1 << 10;
        /// A wildcard that leaves out the namespaces inside its source.
        const SHALLOW = 1 << 15;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Takes: u8 {
        const OPTIONAL = 1;
        /// Any number of positional arguments, each of the parameter's type.
        const VARIADIC = 1 << 1;
        /// Any named arguments that no other parameter takes.
        const KEYWORDS = 1 << 2;
        /// Never a positional argument.
        const BY_NAME = 1 << 3;
        /// The object that the function is called on.
        const RECEIVER = 1 << 4;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Importing: u8 {
        const TYPE_ONLY = 1;
        const DEFERRED = 1 << 1;
    }
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Binding {
    pub name: Name,
    pub scope: ScopeId,
    pub value: ExprId,
    pub space: Space,
    pub flags: Bind,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Signature {
    pub anchor: Anchor,
    /// None for a lambda, a function type or a prototype.
    pub symbol: Option<SymbolId>,
    pub generics: List,
    pub parameters: Vec<Parameter>,
    /// The value that a call gives.
    pub returns: ExprId,
    /// For a lambda, a value of the type that its context expects.
    pub context: ExprId,
}

#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Parameter {
    /// What a named argument calls it.
    pub name: Name,
    /// A value of its declared type.
    pub value: ExprId,
    pub takes: Takes,
}

/// A type parameter. `bound` and `default` are values of those types.
#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Variable {
    pub anchor: Anchor,
    pub name: Name,
    pub bound: ExprId,
    pub default: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UseKind {
    /// The expression is a [`super::Expr::Call`], `New` or `Force`.
    Call,
    Reference,
}

/// A place in the source that may give an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Use {
    pub expr: ExprId,
    pub kind: UseKind,
    pub within: Option<SymbolId>,
    pub line: u32,
}

/// One row of [`super::Outline::imports`], for the resolver.
#[derive(Clone, Copy, Debug, Hash, Serialize, Deserialize)]
pub struct Import {
    pub module: ExprId,
    /// What is taken from the module; [`ExprId::NOTHING`] when the module itself is imported.
    pub item: ExprId,
    pub flags: Importing,
    pub line: u32,
}

/// A row that refers to other rows. As [`super::Expr::slots`], for the other tables.
pub trait Row {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot));
}

impl Row for Symbol {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        self.parent.iter_mut().for_each(|parent| visit(Slot::Symbol(parent)));
        self.body.iter_mut().for_each(|body| visit(Slot::Scope(body)));
        visit(Slot::Expr(&mut self.value));
        visit(Slot::List(&mut self.generics));
    }
}

impl Row for Scope {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        match &mut self.kind {
            ScopeKind::Class { symbol, .. } => visit(Slot::Symbol(symbol)),
            ScopeKind::Extension { target, .. } => visit(Slot::Expr(target)),
            ScopeKind::Module | ScopeKind::Local | ScopeKind::Namespace(_) => {}
        }
        self.parent.iter_mut().for_each(|parent| visit(Slot::Scope(parent)));
        self.bases.iter_mut().for_each(|base| visit(Slot::Expr(&mut base.ty)));
        self.wildcards.iter_mut().for_each(|wildcard| visit(Slot::Expr(&mut wildcard.source)));
    }
}

impl Row for Binding {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        visit(Slot::Scope(&mut self.scope));
        visit(Slot::Expr(&mut self.value));
    }
}

impl Row for Signature {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        self.symbol.iter_mut().for_each(|symbol| visit(Slot::Symbol(symbol)));
        visit(Slot::List(&mut self.generics));
        self.parameters.iter_mut().for_each(|parameter| visit(Slot::Expr(&mut parameter.value)));
        visit(Slot::Expr(&mut self.returns));
        visit(Slot::Expr(&mut self.context));
    }
}

impl Row for Variable {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        visit(Slot::Expr(&mut self.bound));
        visit(Slot::Expr(&mut self.default));
    }
}

impl Row for Use {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        visit(Slot::Expr(&mut self.expr));
        self.within.iter_mut().for_each(|within| visit(Slot::Symbol(within)));
    }
}

impl Row for Import {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        visit(Slot::Expr(&mut self.module));
        visit(Slot::Expr(&mut self.item));
    }
}

impl Row for super::Expr {
    fn slots(&mut self, visit: &mut dyn FnMut(Slot)) {
        Self::slots(self, visit);
    }
}
