//! Sharing thousands of `stat` calls among threads. Every query waits for this, so it puts the
//! calling thread to work at once beside bare helpers, rather than start a pool.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

/// How many calls to make in one turn.
pub(crate) const TURN: usize = 32;
/// Fewer turns than this are done sooner than another thread starts.
const TURNS_PER_THREAD: usize = 12;
const MAX_THREADS: usize = 8;

/// Whether `work` returns true for every turn. Stops soon after one that does not. Each thread
/// opens what it works through, since the kernel's count of a shared descriptor would be contended.
pub(crate) fn all<T, Handle>(
    turns: impl ExactSizeIterator<Item = T> + Send,
    open: impl Fn() -> Option<Handle> + Sync,
    work: impl Fn(&Handle, T) -> bool + Sync,
) -> bool {
    let threads = match (turns.len() / TURNS_PER_THREAD).min(MAX_THREADS) {
        0 | 1 => 1,
        wanted => thread::available_parallelism().map_or(1, |cores| cores.get().min(wanted)),
    };
    let turns = Mutex::new(turns);
    let next = || turns.lock().ok()?.next();
    let so_far = AtomicBool::new(true);
    let take_turns = || {
        let Some(handle) = open() else {
            return so_far.store(false, Relaxed);
        };
        while so_far.load(Relaxed)
            && let Some(turn) = next()
        {
            if !work(&handle, turn) {
                so_far.store(false, Relaxed);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If no thread can be started, this one does all the work.
            let _ = thread::Builder::new().spawn_scoped(scope, take_turns);
        }
        take_turns();
    });
    so_far.into_inner()
}
