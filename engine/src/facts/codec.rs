//! Facts as bytes, and the checks that make bytes from anywhere safe to resolve.

use std::cell::RefCell;

use super::{Expr, Facts, Row, Slot, shorthand};

/// No file within the size limit comes near this.
const MAX_DECODED_BYTES: u64 = 512 << 20;

thread_local! {
    // Setting a context up costs more than compressing a typical file's facts.
    static COMPRESSOR: RefCell<zstd::bulk::Compressor<'static>> =
        RefCell::new(zstd::bulk::Compressor::new(3).expect("3 is a valid level"));
    static DECOMPRESSOR: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

impl Facts {
    /// The same facts always give the same bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut short = self.clone();
        let names = shorthand::abbreviate(&mut short);
        let plain =
            postcard::to_extend(&short, Vec::with_capacity(16 * self.exprs.len())).expect("facts are plain data");
        let packed = COMPRESSOR
            .with_borrow_mut(|compressor| compressor.compress(&plain))
            .expect("the output buffer is sized for the worst case");
        // Hashes do not compress, so they stay out of the compressor's way.
        [&(names.len() as u32).to_le_bytes(), &*names, &packed].concat()
    }

    /// None if the bytes are not well-formed facts.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (len, bytes) = bytes.split_first_chunk()?;
        let (names, bytes) = bytes.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        let size = zstd::zstd_safe::get_frame_content_size(bytes).ok()?.filter(|&size| size <= MAX_DECODED_BYTES)?;
        let plain = DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress(bytes, size as usize)).ok()?;
        let mut facts: Self = postcard::from_bytes(&plain).ok()?;
        shorthand::expand(&mut facts, names);
        facts.is_well_formed().then_some(facts)
    }

    /// Every reference is in range, and neither expressions nor scopes form a cycle.
    fn is_well_formed(&mut self) -> bool {
        let limits = Limits {
            lists: &self.lists,
            scopes: self.scopes.len(),
            symbols: self.symbols.len(),
            signatures: self.signatures.len(),
            variables: self.variables.len(),
            specifiers: self.specifiers.len(),
        };
        let exprs = self.exprs.len();
        self.exprs.starts_with(&Expr::FIXED)
            && !self.scopes.is_empty()
            && self.scopes.iter().enumerate().all(|(at, scope)| scope.parent.is_none_or(|parent| parent.index() < at))
            && self.exprs.iter_mut().enumerate().all(|(at, expr)| limits.admit(expr, at))
            && self.symbols.iter_mut().all(|row| limits.admit(row, exprs))
            && self.scopes.iter_mut().all(|row| limits.admit(row, exprs))
            && self.bindings.iter_mut().all(|row| limits.admit(row, exprs))
            && self.signatures.iter_mut().all(|row| limits.admit(row, exprs))
            && self.variables.iter_mut().all(|row| limits.admit(row, exprs))
            && self.imports.iter_mut().all(|row| limits.admit(row, exprs))
            && self.uses.iter_mut().all(|row| limits.admit(row, exprs))
    }
}

struct Limits<'a> {
    lists: &'a [super::ExprId],
    scopes: usize,
    symbols: usize,
    signatures: usize,
    variables: usize,
    specifiers: usize,
}

impl Limits<'_> {
    fn admit(&self, row: &mut impl Row, exprs: usize) -> bool {
        let mut valid = true;
        row.slots(&mut |slot| {
            valid &= match slot {
                Slot::Expr(id) => id.index() < exprs,
                Slot::List(list) => {
                    self.lists.get(list.range()).is_some_and(|items| items.iter().all(|id| id.index() < exprs))
                }
                Slot::Scope(id) => id.index() < self.scopes,
                Slot::Symbol(id) => id.index() < self.symbols,
                Slot::Signature(id) => id.index() < self.signatures,
                Slot::Variable(id) => id.index() < self.variables,
                Slot::Specifier(id) => id.index() < self.specifiers,
            };
        });
        valid
    }
}
