//! An edge, and the 16 bits that a snapshot keeps of it beside its ends and its line.

use crate::rows::{LONG_LINE, Pair, SiteRow};
use crate::{Confidence, EdgeFlags, EdgeKind, NodeId, multimap};

/// One site at which `src` uses, holds or derives from `dst`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge {
    // The order of the fields is the order of the edges in a snapshot.
    pub src: NodeId,
    pub kind: EdgeKind,
    pub line: u32,
    pub dst: NodeId,
    pub confidence: Confidence,
    pub flags: EdgeFlags,
}

impl Edge {
    /// Whether it is a use, and more than a guess.
    #[inline]
    pub(crate) fn is_dependency(&self) -> bool {
        !self.kind.is_structural() && self.confidence > Confidence::Name
    }
}

impl SiteRow {
    /// The line of the edge at position `at`.
    #[inline]
    pub fn line(self, at: usize, long_lines: &[Pair]) -> u32 {
        match self.line.to_native() {
            LONG_LINE => multimap::values(long_lines, at as u32).next().unwrap_or(0),
            line => line.into(),
        }
    }
}

/// From the lowest bit: kind (3), confidence (3), `LENT` (1), unused (1), flags (8).
#[derive(Clone, Copy)]
pub(crate) struct Label(pub u16);

impl Label {
    /// The edge did not come from resolving its source's file: it is structure, or a guest.
    pub const LENT: u16 = 1 << 6;

    #[inline]
    pub fn of(edge: &Edge, lent: bool) -> Self {
        let lent = if lent { Self::LENT } else { 0 };
        Self(edge.kind as u16 | (edge.confidence as u16) << 3 | lent | u16::from(edge.flags.bits()) << 8)
    }

    #[inline]
    pub fn is_lent(self) -> bool {
        self.0 & Self::LENT != 0
    }

    /// `None` if the bits name no kind or confidence.
    #[inline]
    pub fn edge(self, src: NodeId, dst: NodeId, line: u32) -> Option<Edge> {
        Some(Edge {
            src,
            dst,
            line,
            kind: *EdgeKind::ALL.get(usize::from(self.0 & 7))?,
            confidence: *Confidence::ALL.get(usize::from(self.0 >> 3 & 7))?,
            flags: EdgeFlags::from_bits_retain((self.0 >> 8) as u8),
        })
    }
}
