//! Reads and rewrites memory files. Run it in `engine` with
//! `mkdir -p fuzz/corpus && cargo fuzz run -O -s none memory_file fuzz/corpus ../fixtures/memories`.

#![no_main]

use kenning_engine::memory::Memory;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(mut memory) = Memory::parse(bytes) else { return };
    let _ = memory.to_text();
    memory.archived = !memory.archived;
    if let Ok(text) = memory.rewrite(bytes) {
        assert_eq!(Memory::parse(text.as_bytes()), Ok(memory));
    }
});
