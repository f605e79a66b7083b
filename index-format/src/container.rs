//! The outer layout: a header, a table of sections with a checksum each, and the sections.

use std::borrow::Cow;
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

/// A section on its way out, in pieces so that what is reused is not copied twice.
#[derive(Default)]
pub(crate) struct Pieces<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    len: u64,
}

impl<'a> Pieces<'a> {
    /// Adds a piece, and says where in the section it will be.
    pub fn push(&mut self, piece: &'a [u8]) -> Range<u64> {
        let start = self.len;
        self.len += piece.len() as u64;
        self.pieces.push(piece.into());
        start..self.len
    }

    fn checksum(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        self.pieces.iter().for_each(|piece| hasher.update(piece));
        hasher.digest()
    }
}

impl From<Vec<u8>> for Pieces<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len() as u64, pieces: vec![bytes.into()] }
    }
}

/// Every section of a snapshot on its way out.
#[derive(Default)]
pub(crate) struct Sections<'a>([Pieces<'a>; SECTIONS]);

impl<'a> Sections<'a> {
    pub fn get(&mut self, section: Section) -> &mut Pieces<'a> {
        &mut self.0[section as usize]
    }

    pub fn header(&self) -> Vec<u8> {
        let checksums: Vec<u64> = self.0.par_iter().map(Pieces::checksum).collect();
        let mut header = MAGIC.to_vec();
        header.extend(FORMAT_VERSION.to_le_bytes());
        header.extend((SECTIONS as u32).to_le_bytes());
        for (section, checksum) in self.0.iter().zip(checksums) {
            header.extend(section.len.to_le_bytes());
            header.extend(checksum.to_le_bytes());
        }
        header.extend(xxh3_64(&header).to_le_bytes());
        header
    }

    pub fn write(&self, header: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 18, out);
        out.write_all(header)?;
        let mut written = HEADER_LEN as u64;
        for section in &self.0 {
            let start = written.next_multiple_of(ALIGNMENT as u64);
            out.write_all(&[0; ALIGNMENT][..(start - written) as usize])?;
            section.pieces.iter().try_for_each(|piece| out.write_all(piece))?;
            written = start + section.len;
        }
        out.flush()
    }
}
