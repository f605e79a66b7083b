//! Rewrites facts, reversibly, so that they compress well: a position becomes its distance from the
//! last of its kind, and a name becomes its number in a table.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Anchor, Expr, Facts, Name, Row, Slot};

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
    rewrite(facts, &mut abbreviator);
    abbreviator.table
}

/// Bad input gives wrong facts, which must then be validated, but no panic.
pub(super) fn expand(facts: &mut Facts, table: &[u8]) {
    rewrite(facts, &mut Expander { table: table.as_chunks().0, seen: 0 });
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
