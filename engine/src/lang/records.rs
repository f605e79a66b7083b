//! Tuples whose items may have names, as C#, Swift and Dart have them.

use crate::extract::Walker;
use crate::facts::{Bind, Expr, ExprId, Name, Space};

/// What a language calls the item at a position: `Item1`, `0`, `$1`.
pub type ItemName = fn(usize) -> Name;

/// A tuple, or an object if any item has a name.
pub fn record(w: &mut Walker, items: &[(Option<Name>, ExprId)], item_name: ItemName) -> ExprId {
    if items.iter().all(|(name, _)| name.is_none()) {
        return w.tuple(&items.iter().map(|&(_, value)| value).collect::<Vec<_>>());
    }
    let outer = w.enter_object();
    let object = w.add(Expr::Object(w.scope()));
    for (index, &(name, value)) in items.iter().enumerate() {
        for name in name.into_iter().chain([item_name(index)]) {
            w.bind(name, value, Space::VALUE, Bind::DECLARED | Bind::EXPORT_ONLY);
        }
    }
    w.leave(outer);
    object
}

/// The item at a position of either.
pub fn item(w: &mut Walker, tuple: ExprId, index: usize, item_name: ItemName) -> ExprId {
    let otherwise = w.member(tuple, item_name(index), Space::VALUE);
    w.add(Expr::Item { tuple, index: index as u32, otherwise })
}
