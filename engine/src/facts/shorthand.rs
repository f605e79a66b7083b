//! Rewrites facts, reversibly, so that they compress well: a position becomes its distance from the
//! last of its kind, a name becomes its number in a table, and an anchor that other rows imply becomes zero.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Anchor, Expr, Facts, Name, Row, ScopeKind, Slot, SymbolId, mix};

/// One direction of the rewriting.
trait Shorthand {
    /// Rewrites `value` against `last`, and leaves its full form there.
    fn number(value: &mut u32, last: &mut u32);

    fn name(&mut self, name: &mut Name);
}

/// Gives the table of names, which `expand` needs.
pub(super) fn abbreviate(facts: &mut Facts) -> Vec<u8> {
    let capacity = facts.exprs.len() / 4 + 3 * facts.symbols.len();
    let numbers = FxHashMap::with_capacity_and_hasher(capacity, Default::default());
    let mut abbreviator = Abbreviator { numbers, table: Vec::with_capacity(8 * capacity) };
    toggle_owned_anchors(facts);
    (0..facts.symbols.len()).rev().for_each(|symbol| toggle_symbol_key(facts, symbol));
    // In order of name, neighbours have nothing in common.
    let mut runs: Vec<_> = facts.bindings.chunk_by(|a, b| (a.name, a.scope) == (b.name, b.scope)).collect();
    runs.sort_unstable_by_key(|run| (run[0].scope, run[0].value, run[0].name));
    facts.bindings = runs.concat();
    rewrite(facts, &mut abbreviator);
    binding_names::<Abbreviator>(facts);
    abbreviator.table
}

/// Bad input gives wrong facts, which must then be validated, but no panic.
pub(super) fn expand(facts: &mut Facts, table: &[u8]) {
    binding_names::<Expander>(facts);
    rewrite(facts, &mut Expander { table: table.as_chunks().0, seen: 0 });
    facts.bindings.sort_by_key(|binding| (binding.name, binding.scope));
    (0..facts.symbols.len()).for_each(|symbol| toggle_symbol_key(facts, symbol));
    toggle_owned_anchors(facts);
}

/// Works on names that are numbers, which ascend among the definitions of a scope.
fn binding_names<S: Shorthand>(facts: &mut Facts) {
    let mut last = 0;
    for binding in &mut facts.bindings {
        let mut number = binding.name.0 as u32;
        S::number(&mut number, &mut last);
        binding.name.0 = number.into();
    }
}

/// Its own inverse, given the parent's key in full.
fn toggle_symbol_key(facts: &mut Facts, at: usize) {
    let parent = facts.symbols[at].parent.and_then(|parent| facts.symbols[..at].get(parent.index()));
    let around = parent.map_or(Name::NONE, |parent| Anchor::usual_key(parent.anchor.key, parent.kind));
    let symbol = &mut facts.symbols[at];
    symbol.anchor.key.0 ^= Anchor::usual_key(around.join(symbol.anchor.tag), symbol.kind).0;
}

/// Its own inverse, given the symbols' anchors in full.
fn toggle_owned_anchors(facts: &mut Facts) {
    let toggle = |anchor: &mut Anchor, owner: Option<SymbolId>, table: u64| {
        if let Some(owner) = owner.and_then(|owner| facts.symbols.get(owner.index())) {
            anchor.key.0 ^= mix(owner.anchor.key.0, table);
            anchor.tag.0 ^= owner.anchor.tag.0;
        }
    };
    facts.signatures.iter_mut().for_each(|row| toggle(&mut row.anchor, row.symbol, Anchor::SIGNATURE));
    for scope in &mut facts.scopes {
        if let ScopeKind::Class { symbol, .. } = scope.kind {
            toggle(&mut scope.anchor, Some(symbol), Anchor::BODY);
        }
    }
}

/// Numbers names from 1 in order of appearance. A name's first appearance is 0.
struct Abbreviator {
    numbers: FxHashMap<Name, u64>,
    table: Vec<u8>,
}

impl Shorthand for Abbreviator {
    fn number(value: &mut u32, last: &mut u32) {
        let step = value.wrapping_sub(std::mem::replace(last, *value)).cast_signed();
        *value = (step << 1 ^ step >> 31).cast_unsigned();
    }

    fn name(&mut self, name: &mut Name) {
        name.0 = match self.numbers.entry(*name) {
            Entry::Occupied(number) => *number.get(),
            Entry::Vacant(number) => {
                self.table.extend(name.0.to_le_bytes());
                number.insert(self.table.len() as u64 / 8);
                0
            }
        };
    }
}

struct Expander<'a> {
    table: &'a [[u8; 8]],
    seen: usize,
}

impl Shorthand for Expander<'_> {
    fn number(value: &mut u32, last: &mut u32) {
        *last = last.wrapping_add(*value >> 1 ^ (*value & 1).wrapping_neg());
        *value = *last;
    }

    fn name(&mut self, name: &mut Name) {
        self.seen += usize::from(name.0 == 0);
        let number = if name.0 == 0 { self.seen } else { name.0 as usize };
        name.0 = self.table.get(number.wrapping_sub(1)).map_or(0, |&bytes| u64::from_le_bytes(bytes));
    }
}

/// A field that is left out here is stored as it is, which costs only space.
fn rewrite<S: Shorthand>(facts: &mut Facts, shorthand: &mut S) {
    let anchors = (facts.symbols.iter_mut().map(|row| &mut row.anchor))
        .chain(facts.scopes.iter_mut().map(|row| &mut row.anchor))
        .chain(facts.signatures.iter_mut().map(|row| &mut row.anchor))
        .chain(facts.variables.iter_mut().map(|row| &mut row.anchor));
    anchors.flat_map(|Anchor { key, tag }| [key, tag]).for_each(|name| shorthand.name(name));
    for expr in &mut facts.exprs {
        if let Expr::Name { name, .. }
        | Expr::Member { name, .. }
        | Expr::Named { name, .. }
        | Expr::Builtin(name)
        | Expr::Namespace(name) = expr
        {
            shorthand.name(name);
        }
    }
    facts.bindings.iter_mut().for_each(|row| shorthand.name(&mut row.name));
    facts.signatures.iter_mut().flat_map(|row| &mut row.parameters).for_each(|row| shorthand.name(&mut row.name));

    references::<S>(&mut facts.exprs, true);
    references::<S>(&mut facts.symbols, false);
    references::<S>(&mut facts.scopes, false);
    references::<S>(&mut facts.bindings, false);
    references::<S>(&mut facts.signatures, false);
    references::<S>(&mut facts.imports, false);
    references::<S>(&mut facts.uses, false);
    let mut last = 0;
    facts.lists.iter_mut().for_each(|item| expression::<S>(&mut item.0, &mut last));
    let lines = facts.symbols.iter_mut().map(|row| &mut row.line).chain(facts.uses.iter_mut().map(|row| &mut row.line));
    lines.for_each(|line| S::number(line, &mut last));
}

/// In the table of expressions itself, an operand is nearest to the row that it is in.
fn references<S: Shorthand>(rows: &mut [impl Row], are_exprs: bool) {
    let [mut expr, mut list, mut scope, mut symbol, mut signature] = [0; 5];
    for (row, at) in rows.iter_mut().zip(0..) {
        row.slots(&mut |slot| match slot {
            Slot::Expr(id) if are_exprs => expression::<S>(&mut id.0, &mut { at }),
            Slot::Expr(id) => expression::<S>(&mut id.0, &mut expr),
            Slot::List(items) if items.len > 0 => {
                S::number(&mut items.start, &mut list);
                list = list.wrapping_add(items.len);
            }
            Slot::Scope(id) => S::number(&mut id.0, &mut scope),
            Slot::Symbol(id) => S::number(&mut id.0, &mut symbol),
            Slot::Signature(id) => S::number(&mut id.0, &mut signature),
            _ => {}
        });
    }
}

/// The fixed expressions are used from everywhere, so they keep their ids.
fn expression<S: Shorthand>(id: &mut u32, last: &mut u32) {
    const FIXED: u32 = Expr::FIXED.len() as u32;
    if let Some(mut value) = id.checked_sub(FIXED) {
        S::number(&mut value, last);
        *id = value.wrapping_add(FIXED);
    }
}
