//! Gives every row an identity that edits elsewhere in its file leave alone.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Walker;
use crate::facts::{Anchor, Name, ScopeId, ScopeKind, SymbolId, mix};
use kenning_index_format::NodeKind;

/// The tag of the rows that belong to no symbol, other than the file's own scopes.
const TOP_LEVEL: Name = Name::fixed("<top level>");
const FILE: Name = Name::fixed("<file>");

/// Hands out distinct keys: the wanted one, or else its next ordinal.
#[derive(Default)]
struct Ordinals(FxHashMap<u64, u64>);

impl Ordinals {
    fn take(&mut self, wanted: u64) -> Name {
        let ordinal = self.0.entry(wanted).or_default();
        *ordinal += 1;
        Name(if *ordinal == 1 { wanted } else { mix(wanted, *ordinal) })
    }
}

/// Keys the symbols by scopes and kind; namesakes also by namespace and parameter types, else in order.
pub fn name_symbols(walker: &mut Walker) {
    let symbols = &mut walker.outline.symbols;
    let plain: Vec<u64> = symbols.iter().map(|symbol| mix(Name::of(&symbol.scoped).0, symbol.kind as u64)).collect();
    let mut seen = FxHashSet::default();
    let shared: FxHashSet<u64> = plain.iter().copied().filter(|&key| !seen.insert(key)).collect();
    let mut ordinals = Ordinals::default();
    for (index, symbol) in symbols.iter_mut().enumerate() {
        let mut key = plain[index];
        if shared.contains(&key) && (walker.parameter_types[index] != 0 || !symbol.namespace.is_empty()) {
            key = mix(mix(key, Name::of(&symbol.namespace).0), walker.parameter_types[index]);
        }
        symbol.key = ordinals.take(key).0;
        walker.facts.symbols[index].anchor.key = match symbol.key == plain[index] {
            true => Anchor::usual_key(Name::path(symbol.scoped.split('.')), symbol.kind),
            false => Name(symbol.key),
        };
    }
}

/// Makes a type the parent of the members that are written outside it, further down its file.
pub fn adopt_members(walker: &mut Walker) {
    let mut types: FxHashMap<(&str, &str), SymbolId> = FxHashMap::default();
    for (index, symbol) in walker.outline.symbols.iter().enumerate() {
        if let Some(owner) = symbol.scoped.strip_suffix(&symbol.name).and_then(|rest| rest.strip_suffix('.'))
            && symbol.parent.is_none()
        {
            walker.facts.symbols[index].parent = types.get(&(&symbol.namespace, owner)).copied();
        }
        if symbol.kind != NodeKind::Method {
            types.insert((&symbol.namespace, &symbol.scoped), SymbolId::at(index));
        }
    }
    for (shown, symbol) in walker.outline.symbols.iter_mut().zip(&walker.facts.symbols) {
        shown.parent = symbol.parent;
    }
}

/// Anchors the other rows to the symbol that each is written in. `kept` tells the scopes that linking keeps.
pub fn anchor_rows(walker: &mut Walker, kept: impl Fn(ScopeId) -> bool) {
    let symbols = &walker.facts.symbols;
    let mut ordinals = Ordinals::default();
    let mut anchor = |table: u64, owner: Option<SymbolId>| {
        let owner = owner.map_or(Anchor { key: Name::NONE, tag: TOP_LEVEL }, |owner| symbols[owner.index()].anchor);
        Anchor { key: ordinals.take(mix(owner.key.0, table)), tag: owner.tag }
    };
    for (signature, body) in walker.facts.signatures.iter_mut().zip(&walker.bodies) {
        signature.anchor = anchor(signature.symbol.map_or(1, |_| Anchor::SIGNATURE), body.owner);
    }
    for (variable, &owner) in walker.facts.variables.iter_mut().zip(&walker.variable_owners) {
        variable.anchor = anchor(variable.name.0, owner);
    }
    for (index, (scope, draft)) in walker.facts.scopes.iter_mut().zip(&walker.scopes).enumerate() {
        scope.anchor = match scope.kind {
            _ if index == 0 => Anchor { key: FILE, tag: FILE },
            _ if !kept(ScopeId::at(index)) => continue,
            ScopeKind::Namespace(path) => Anchor { tag: FILE, ..anchor(mix(3, path.0), draft.owner) },
            ScopeKind::Extension { name, .. } => Anchor { tag: name, ..anchor(mix(4, name.0), draft.owner) },
            ScopeKind::Class { .. } => anchor(Anchor::BODY, draft.owner),
            ScopeKind::Module | ScopeKind::Local => anchor(6, draft.owner),
        };
    }
}
