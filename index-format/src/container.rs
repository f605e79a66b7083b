//! The outer layout: a header, a table of sections with a checksum each, and the sections.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::Error;

/// The version of the layout that this crate writes.
pub const FORMAT_VERSION: u32 = 1;

/// As in PNG, the high bit and the line endings show up a transfer in text mode.
const MAGIC: [u8; 8] = *b"\x89KNG\r\n\x1a\n";
const ALIGNMENT: usize = 16;
const SECTIONS: usize = Section::ALL.len();
/// After the magic, the version and the number of sections.
const TABLE_START: usize = 16;
/// A length and a checksum for each section. The checksum of all that goes before comes next.
const TABLE_END: usize = TABLE_START + 16 * SECTIONS;
const HEADER_LEN: usize = TABLE_END + 8;

/// The parts of a snapshot, in file order.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Section {
    Nodes,
    Outgoing,
    Incoming,
    Uses,
    Text,
    Names,
    Search,
    Facts,
    Sources,
    Memories,
}

impl Section {
    const ALL: [Self; 10] = [
        Self::Nodes,
        Self::Outgoing,
        Self::Incoming,
        Self::Uses,
        Self::Text,
        Self::Names,
        Self::Search,
        Self::Facts,
        Self::Sources,
        Self::Memories,
    ];
}

/// Where each section is. Every range lies within the bytes that it was read from.
pub(crate) struct Table {
    ranges: [Range<usize>; SECTIONS],
    checksums: [u64; SECTIONS],
    pub checksum: u64,
}

impl Table {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let truncated = |expected: usize| Error::Truncated { found: bytes.len() as u64, expected: expected as u64 };
        if bytes.is_empty() || !MAGIC.starts_with(bytes.get(..MAGIC.len()).unwrap_or(bytes)) {
            return Err(Error::Foreign);
        }
        let version = bytes.get(MAGIC.len()..).and_then(<[u8]>::first_chunk);
        let found = u32::from_le_bytes(*version.ok_or_else(|| truncated(HEADER_LEN))?);
        if found > FORMAT_VERSION {
            return Err(Error::Newer { found });
        }
        let header = bytes.get(..HEADER_LEN).ok_or_else(|| truncated(HEADER_LEN))?;
        let words = header[TABLE_START..].as_chunks().0;
        let word = |index: usize| u64::from_le_bytes(words[index]);
        let checksum = word(2 * SECTIONS);
        if found != FORMAT_VERSION || checksum != xxh3_64(&header[..TABLE_END]) {
            return Err(Error::damaged("the header does not match its checksum"));
        }
        let mut end = HEADER_LEN;
        let ranges = std::array::from_fn(|section| {
            let start = end.checked_next_multiple_of(ALIGNMENT).unwrap_or(usize::MAX);
            end = start.saturating_add(usize::try_from(word(2 * section)).unwrap_or(usize::MAX));
            start..end
        });
        if end > bytes.len() {
            return Err(truncated(end));
        }
        if end < bytes.len() {
            return Err(Error::damaged("there are bytes after the last section"));
        }
        Ok(Self { ranges, checksums: std::array::from_fn(|section| word(2 * section + 1)), checksum })
    }

    pub fn range(&self, section: Section) -> Range<usize> {
        self.ranges[section as usize].clone()
    }

    /// Checks every byte after the header, padding included.
    pub fn verify(&self, bytes: &[u8]) -> Result<(), Error> {
        let damaged = Section::ALL.into_par_iter().find_first(|&section| {
            let range = self.range(section);
            let before = (section as usize).checked_sub(1).map_or(HEADER_LEN, |before| self.ranges[before].end);
            bytes[before..range.start].iter().any(|&padding| padding != 0)
                || xxh3_64(&bytes[range]) != self.checksums[section as usize]
        });
        match damaged {
            Some(section) => Err(Error::damaged(format!("the {section:?} section does not match its checksum"))),
            None => Ok(()),
        }
    }
}

type Stream = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

/// A part of a section. Neither kind is copied on its way out.
pub(crate) enum Piece<'a> {
    Bytes(&'a [u8]),
    /// Gives the same bytes every time.
    Streamed(Box<Stream>),
}

/// Every section of a snapshot in the making.
#[derive(Default)]
pub(crate) struct Sections<'a> {
    pieces: [Vec<Piece<'a>>; SECTIONS],
    pushed: [u64; SECTIONS],
}

impl<'a> Sections<'a> {
    /// Adds bytes to a section, and says where in it they will be.
    pub fn push(&mut self, section: Section, bytes: &'a [u8]) -> Range<u64> {
        let pushed = &mut self.pushed[section as usize];
        *pushed += bytes.len() as u64;
        self.pieces[section as usize].push(Piece::Bytes(bytes));
        *pushed - bytes.len() as u64..*pushed
    }

    /// Makes one piece the whole of a section.
    pub fn put(&mut self, section: Section, piece: Piece<'a>) {
        self.pieces[section as usize] = vec![piece];
    }

    pub fn seal(self) -> io::Result<Sealed<'a>> {
        let digest = |pieces: &Vec<Piece>| {
            let mut digest = Digest::default();
            write_pieces(pieces, &mut digest).map(|()| (digest.len, digest.hasher.digest()))
        };
        let digests = self.pieces.par_iter().with_max_len(1).map(digest).collect::<io::Result<_>>()?;
        Ok(Sealed { pieces: self.pieces, digests })
    }
}

/// Every section, with its length and checksum.
pub(crate) struct Sealed<'a> {
    pieces: [Vec<Piece<'a>>; SECTIONS],
    digests: Vec<(u64, u64)>,
}

impl Sealed<'_> {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut header = [&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &(SECTIONS as u32).to_le_bytes()].concat();
        header.extend(self.digests.iter().flat_map(|&(len, checksum)| [len, checksum]).flat_map(u64::to_le_bytes));
        header.extend(xxh3_64(&header).to_le_bytes());

        let mut out = BufWriter::with_capacity(1 << 18, out);
        out.write_all(&header)?;
        let mut written = HEADER_LEN as u64;
        for (pieces, (len, _)) in self.pieces.iter().zip(&self.digests) {
            let start = written.next_multiple_of(ALIGNMENT as u64);
            out.write_all(&[0; ALIGNMENT][..(start - written) as usize])?;
            write_pieces(pieces, &mut out)?;
            written = start + len;
        }
        out.flush()
    }
}

fn write_pieces(pieces: &[Piece], out: &mut dyn Write) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| match piece {
        Piece::Bytes(bytes) => out.write_all(bytes),
        Piece::Streamed(stream) => stream(out),
    })
}

#[derive(Default)]
struct Digest {
    len: u64,
    hasher: Xxh3Default,
}

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.len += bytes.len() as u64;
        self.hasher.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
