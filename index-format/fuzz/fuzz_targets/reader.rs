//! Reads damaged snapshots. Run it with `cargo fuzz run -O -s none reader` in `index-format`.
//!
//! Random bytes would never pass the header's checksum, so the input is a list of changes to a
//! sound snapshot: three bytes of position and the byte to put there.

#![no_main]

#[path = "../../tests/format/exercise.rs"]
mod exercise;
#[path = "../../tests/format/sample.rs"]
mod sample;

use std::sync::LazyLock;

use kenning_index_format::Snapshot;

static SOUND: LazyLock<Vec<u8>> = LazyLock::new(sample::bytes);

libfuzzer_sys::fuzz_target!(|changes: &[u8]| {
    let _ = Snapshot::from_bytes(changes);
    let mut bytes = SOUND.clone();
    for &[low, middle, high, byte] in changes.as_chunks().0 {
        bytes[u32::from_le_bytes([low, middle, high, 0]) as usize % SOUND.len()] = byte;
    }
    if let Ok(snapshot) = Snapshot::from_bytes(&bytes) {
        exercise::exercise(&snapshot);
    }
});
