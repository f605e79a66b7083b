//! What a file takes from an import of a whole namespace or module.

use std::rc::Rc;

use crate::facts::{Expr, ExprId, Space};
use crate::resolve::{Def, Eval};

#[derive(Default)]
struct Named(Option<Rc<[Def]>>);

/// The definitions that the file being resolved calls by a bare name, by file.
pub fn named_definitions(eval: &mut Eval) -> Rc<[Def]> {
    if let Some(known) = &eval.scratch::<Named>().0 {
        return known.clone();
    }
    let mut defs = Vec::new();
    for (index, expr) in eval.own_facts().exprs.iter().enumerate() {
        if matches!(*expr, Expr::Name { space, .. } if space != Space::EXTENSION) {
            defs.extend(eval.eval(eval.file(), ExprId::at(index)).via);
        }
    }
    defs.sort_unstable_by_key(|def| (def.file, def.symbol));
    defs.dedup();
    eval.scratch::<Named>().0.insert(defs.into()).clone()
}
