//! What is known of one file. Facts name no other file and no parser type.

mod codec;
mod expr;
mod fingerprint;
mod ids;
mod name;
mod outline;
mod rows;
mod shorthand;

use serde::{Deserialize, Serialize};

pub use expr::{Expr, List, RECEIVER_INDEX, Slot, Space};
pub use fingerprint::changed_keys;
pub use ids::{ExprId, FileId, ScopeId, SignatureId, SpecifierId, SymbolId, VariableId};
pub use name::{Key, Name, mix};
pub use outline::{Outline, OutlineImport, OutlineSymbol};
pub use rows::{
    Anchor, Base, BaseKind, Bind, Binding, Import, Importing, Parameter, Row, Scope, ScopeKind, Signature, Symbol,
    Takes, Use, UseKind, Variable, Wildcard,
};

use crate::lang::Lang;

/// Everything that the resolver reads of one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Facts {
    pub lang: Lang,
    pub symbols: Vec<Symbol>,
    /// A parent comes before its children.
    pub scopes: Vec<Scope>,
    /// Sorted by name, then scope, then position.
    pub bindings: Vec<Binding>,
    pub signatures: Vec<Signature>,
    pub variables: Vec<Variable>,
    /// Distinct, and each after its operands.
    pub exprs: Vec<Expr>,
    pub lists: Vec<ExprId>,
    pub specifiers: Vec<String>,
    /// The paths of the namespaces that the file opens and of those around them, sorted.
    pub namespaces: Vec<Name>,
    pub imports: Vec<Import>,
    pub uses: Vec<Use>,
}

impl Facts {
    /// The facts of a file with nothing in it.
    pub fn empty(lang: Lang) -> Self {
        Self {
            lang,
            symbols: Vec::new(),
            scopes: vec![Scope {
                anchor: Anchor::UNSET,
                kind: ScopeKind::Module,
                parent: None,
                bases: Vec::new(),
                wildcards: Vec::new(),
            }],
            bindings: Vec::new(),
            signatures: Vec::new(),
            variables: Vec::new(),
            exprs: Expr::FIXED.to_vec(),
            lists: Vec::new(),
            specifiers: Vec::new(),
            namespaces: Vec::new(),
            imports: Vec::new(),
            uses: Vec::new(),
        }
    }

    pub fn expr(&self, id: ExprId) -> Expr {
        self.exprs[id.index()]
    }

    pub fn list(&self, list: List) -> &[ExprId] {
        &self.lists[list.range()]
    }

    /// The bindings of a name in all scopes.
    pub fn bindings_named(&self, name: Name) -> &[Binding] {
        run(&self.bindings, |binding| binding.name.cmp(&name))
    }

    /// The symbol that an expression defines, as opposed to one that it imports or holds.
    pub fn symbol_of(&self, expr: ExprId) -> Option<SymbolId> {
        match self.expr(expr) {
            Expr::Symbol(symbol) => Some(symbol),
            Expr::Function(signature) | Expr::Getter(signature) => self.signatures[signature.index()].symbol,
            _ => None,
        }
    }

    /// Whether `x.name` could mean this binding when nothing is known of `x`.
    pub fn is_member(&self, binding: &Binding) -> bool {
        match self.scopes[binding.scope.index()].kind {
            ScopeKind::Class { .. } | ScopeKind::Extension { .. } => true,
            ScopeKind::Module => binding.scope != ScopeId::ROOT && binding.flags.contains(Bind::EXPORT_ONLY),
            ScopeKind::Local | ScopeKind::Namespace(_) => false,
        }
    }

    /// The keys that other files find this one by, sorted and distinct.
    pub fn published(&self) -> Vec<Key> {
        let family = self.lang.language().family;
        let mut keys: Vec<Key> = self.namespaces.iter().map(|&path| Key::namespace(family, path)).collect();
        for binding in &self.bindings {
            match self.scopes[binding.scope.index()].kind {
                ScopeKind::Namespace(path) if !binding.flags.contains(Bind::UNEXPORTED) => {
                    keys.push(Key::global(family, path, binding.name));
                }
                _ if self.is_member(binding) => keys.push(Key::member(family, binding.name)),
                _ => {}
            }
        }
        keys.extend(self.scopes.iter().filter_map(|scope| Some(Key::extension(family, scope.kind.adds_to()?))));
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}

impl ScopeKind {
    /// The name by which the other parts of a type find this one.
    pub fn adds_to(self) -> Option<Name> {
        match self {
            Self::Class { shared: name, .. } | Self::Extension { name, .. } if name != Name::NONE => Some(name),
            _ => None,
        }
    }
}

/// The rows of a sorted table that compare equal.
pub fn run<T>(rows: &[T], compare: impl Fn(&T) -> std::cmp::Ordering) -> &[T] {
    let rest = &rows[rows.partition_point(|row| compare(row).is_lt())..];
    // Nearly every run is short.
    let len = rest.iter().take(4).position(|row| compare(row).is_ne());
    &rest[..len.unwrap_or_else(|| rest.partition_point(|row| compare(row).is_le()))]
}
