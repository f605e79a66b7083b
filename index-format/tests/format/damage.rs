//! A snapshot is untrusted: damage gives an error or a bounded answer.

use std::ops::Range;

use kenning_index_format::{Error, Snapshot};

use crate::exercise::exercise;
use crate::sample;

const SECTIONS: usize = 10;
const HEADER_LEN: usize = 16 + 16 * SECTIONS + 8;

fn sections(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut end = HEADER_LEN;
    let lens = bytes[16..].chunks(16).take(SECTIONS).map(|entry| u64::from_le_bytes(*entry.first_chunk().unwrap()));
    lens.map(|len| {
        let start = end.next_multiple_of(16);
        end = start + len as usize;
        start..end
    })
    .collect()
}

#[test]
fn other_files_are_refused_with_the_cause() {
    let bytes = sample::bytes();
    assert!(matches!(Snapshot::from_bytes(b""), Err(Error::Foreign)));
    assert!(matches!(Snapshot::from_bytes(b"SQLite format 3\0"), Err(Error::Foreign)));
    for len in [3, 10, 100, bytes.len() / 2, bytes.len() - 1] {
        assert!(matches!(Snapshot::from_bytes(&bytes[..len]), Err(Error::Truncated { .. })), "cut at {len}");
    }
    let mut newer = bytes.clone();
    newer[8] = 200;
    assert!(matches!(Snapshot::from_bytes(&newer), Err(Error::Newer { found: 200 })));
    assert!(matches!(Snapshot::from_bytes(&[&bytes[..], b"\n"].concat()), Err(Error::Damaged(_))));

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("empty.kng"), "").unwrap();
    assert!(matches!(Snapshot::open(&folder.path().join("empty.kng")), Err(Error::Foreign)));
    assert!(matches!(Snapshot::open(folder.path()), Err(Error::Foreign)));
}

#[test]
fn the_checksums_cover_every_byte() {
    let mut bytes = sample::bytes();
    let borders = sections(&bytes).into_iter().flat_map(|section| [section.start - 1, section.start, section.end - 1]);
    for at in (0..HEADER_LEN).chain(borders) {
        bytes[at] ^= 1;
        assert!(Snapshot::from_bytes(&bytes).and_then(|snapshot| snapshot.verify_checksums()).is_err(), "byte {at}");
        bytes[at] ^= 1;
    }
}

#[test]
fn no_damage_to_any_section_panics_or_loops() {
    let sound = sample::bytes();
    let mut random = fastrand::Rng::with_seed(1);
    for section in sections(&sound) {
        for _ in 0..section.len().min(120) {
            let mut bytes = sound.clone();
            for _ in 0..random.usize(1..=4) {
                // Roots, footers and the small tables are all near the end.
                let reach = [200, 2000, usize::MAX][random.usize(..3)].min(section.len());
                let start = section.end - random.usize(1..=reach);
                let damaged = &mut bytes[start..(start + random.usize(1..=8)).min(section.end)];
                match random.u8(..4) {
                    0 => damaged[0] ^= 1 << random.u8(..8),
                    1 => damaged.fill(0),
                    2 => damaged.fill(0xff),
                    _ => random.fill(damaged),
                }
            }
            if let Ok(snapshot) = Snapshot::from_bytes(&bytes) {
                exercise(&snapshot);
                assert_eq!(snapshot.verify().is_ok(), bytes == sound);
            }
        }
    }
}
