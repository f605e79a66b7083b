//! Runs fst and tantivy, which trust their bytes and panic on damaged ones, on untrusted bytes.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::Error;

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic in `read` into an error that names `what`, and keeps it off stderr.
pub(crate) fn contain<T>(what: &str, read: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CONTAINED.get() {
                report(info);
            }
        }));
    });
    let outer = CONTAINED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    CONTAINED.set(outer);
    match result {
        Ok(Ok(value)) => Ok(value),
        _ => Err(Error::damaged(format!("the {what} cannot be read"))),
    }
}
