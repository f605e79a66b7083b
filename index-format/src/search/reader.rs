//! Looks up terms in the search index, and scores the nodes that hold them.

use std::collections::BTreeMap;
use std::sync::Arc;

use tantivy::index::SegmentId;
use tantivy::postings::TermInfo;
use tantivy::schema::IndexRecordOption;
use tantivy::{Index, IndexSettings, InvertedIndexReader, SegmentReader};

use super::directory::MappedDirectory;
use super::{COMPONENTS, FIELD, FREQUENCY_SCALE, schema};
use crate::chunks::Chunk;
use crate::contain::contain;
use crate::container::Section;
use crate::pattern::Pattern;
use crate::{Error, NodeId, Snapshot};

const WHAT: &str = "search index";
/// BM25's `k1`, for frequencies in which a word of a name counts about five.
const SATURATION: f32 = 2.0;
/// The most terms that one chunk offers for a misspelt or unfinished word.
const MAX_NEAR_TERMS: usize = 64;

/// A term that can stand for one word of a query.
#[derive(Clone, Debug)]
pub struct Probe {
    /// Which word of the query. A node scores for each word by its best probe.
    pub word: u8,
    pub term: String,
    /// What the term adds to a score at the most.
    pub weight: f32,
}

/// A node that holds at least one of the probes.
#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub node: NodeId,
    pub score: f32,
}

/// A term of the index that resembles a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NearTerm {
    pub term: String,
    pub edits: u8,
    /// How many nodes hold it.
    pub frequency: u64,
}

struct Hit {
    entry: u32,
    word: u8,
    score: f32,
}

/// The open search index of a snapshot.
pub struct Searcher<'a> {
    snapshot: &'a Snapshot,
    segments: &'a [Arc<InvertedIndexReader>],
}

impl Snapshot {
    /// Opens the search index, the first time that it is asked for.
    pub fn searcher(&self) -> Result<Searcher<'_>, Error> {
        let segments = match self.segments.get() {
            Some(segments) => segments,
            None => {
                let opened = contain(WHAT, || self.open_segments().map_err(Error::damaged))?;
                self.segments.get_or_init(|| opened)
            }
        };
        Ok(Searcher { snapshot: self, segments })
    }

    fn open_segments(&self) -> tantivy::Result<Vec<Arc<InvertedIndexReader>>> {
        let directory = MappedDirectory::default();
        let index = Index::create(directory.clone(), schema(), IndexSettings::default())?;
        let section = self.shared_section(Section::Search);
        let id = SegmentId::generate_random();
        let open = |chunk: Chunk| {
            let segment = index.segment(index.new_segment_meta(id, chunk.entry_count()));
            let files = COMPONENTS.into_iter().zip(chunk.row.search).filter_map(|(component, span)| {
                Some((segment.relative_path(component), section.slice(span.within(&section)?)))
            });
            directory.show(files.collect());
            SegmentReader::open(&segment)?.inverted_index(FIELD)
        };
        self.chunks().map(open).collect()
    }
}

impl Searcher<'_> {
    /// How many nodes hold `term`.
    pub fn frequency(&self, term: &str) -> Result<u64, Error> {
        contain(WHAT, || {
            let counts = self
                .segments
                .iter()
                .map(|segment| Ok(segment.terms().get(term)?.map_or(0, |info| info.doc_freq.into())));
            counts.sum()
        })
    }

    /// BM25's weight for a term that `frequency` nodes hold.
    pub fn rarity(&self, frequency: u64) -> f32 {
        let without = (self.snapshot.node_count() as u64).saturating_sub(frequency);
        ((without as f32 + 0.5) / (frequency as f32 + 0.5)).ln_1p()
    }

    /// The terms within `max_edits` (two at most) of `term`, in alphabetical order.
    pub fn terms_like(&self, term: &str, max_edits: u8) -> Result<Vec<NearTerm>, Error> {
        self.terms(|| Pattern::near(term, max_edits))
    }

    /// The first terms that begin with `prefix`, in alphabetical order.
    pub fn terms_with_prefix(&self, prefix: &str) -> Result<Vec<NearTerm>, Error> {
        self.terms(|| Pattern::prefix(prefix))
    }

    fn terms<'p>(&self, pattern: impl Fn() -> Pattern<'p>) -> Result<Vec<NearTerm>, Error> {
        contain(WHAT, || {
            let mut found = BTreeMap::<Vec<u8>, u64>::new();
            for segment in self.segments {
                let mut stream = segment.terms().search(pattern()).ge(pattern().first_key()).into_stream()?;
                for _ in 0..MAX_NEAR_TERMS {
                    let Some((term, info)) = stream.next() else {
                        break;
                    };
                    *found.entry(term.to_vec()).or_default() += u64::from(info.doc_freq);
                }
            }
            // Every chunk has offered all that it has of the first terms, but not of later ones.
            let near = found.into_iter().take(MAX_NEAR_TERMS).filter_map(|(term, frequency)| {
                Some(NearTerm { edits: pattern().edits(&term), term: String::from_utf8(term).ok()?, frequency })
            });
            Ok(near.collect())
        })
    }

    /// Calls `each` once for every node that holds a probe, in no useful order.
    pub fn scan(&self, probes: &[Probe], mut each: impl FnMut(Match)) -> Result<(), Error> {
        let mut hits = Vec::new();
        for (chunk, segment) in self.snapshot.chunks().zip(self.segments) {
            hits.clear();
            contain(WHAT, || {
                probes.iter().try_for_each(|probe| {
                    let Some(info) = segment.terms().get(&probe.term)? else {
                        return Ok(());
                    };
                    postings(chunk, segment, &info, |entry, frequency| {
                        let frequency = frequency as f32 / FREQUENCY_SCALE;
                        let score = probe.weight * frequency / (frequency + SATURATION);
                        hits.push(Hit { entry, word: probe.word, score });
                    })
                })
            })?;
            // Each probe added a sorted run, and the stable sort only has to merge them.
            hits.sort_by_key(|hit| (hit.entry, hit.word));
            let mut locate = chunk.locator();
            for hits in hits.chunk_by(|a, b| a.entry == b.entry) {
                let Some(node) = locate(hits[0].entry) else {
                    continue;
                };
                let best = |hits: &[Hit]| hits.iter().map(|hit| hit.score).fold(0.0, f32::max);
                each(Match { node, score: hits.chunk_by(|a, b| a.word == b.word).map(best).sum() });
            }
        }
        Ok(())
    }

    /// Reads every list of postings.
    pub(crate) fn verify(&self) -> Result<(), Error> {
        let mut bytes_left = self.snapshot.section(Section::Search).len();
        self.snapshot.chunks().zip(self.segments).try_for_each(|(chunk, segment)| {
            contain(WHAT, || {
                let mut stream = segment.terms().search(Pattern::any(bytes_left)).into_stream()?;
                let mut terms = 0;
                while let Some((_, info)) = stream.next() {
                    // Sound lists do not overlap, so together they fit in the section.
                    bytes_left =
                        bytes_left.checked_sub(info.postings_range.len()).ok_or_else(|| Error::damaged(WHAT))?;
                    postings(chunk, segment, info, |_, _| {})?;
                    terms += 1;
                }
                if terms == segment.terms().num_terms() { Ok(()) } else { Err(Error::damaged(WHAT)) }
            })
        })
    }
}

/// Calls `each` with every entry that holds a term, and its frequency there.
fn postings(
    chunk: Chunk,
    segment: &InvertedIndexReader,
    info: &TermInfo,
    mut each: impl FnMut(u32, u32),
) -> Result<(), Error> {
    let mut blocks = segment.read_block_postings_from_terminfo(info, IndexRecordOption::WithFreqs)?;
    // Entries must ascend within the chunk, which bounds the work on a damaged list.
    let mut allowed = 0..chunk.entry_count();
    while !blocks.docs().is_empty() {
        for (&entry, &frequency) in blocks.docs().iter().zip(blocks.freqs()) {
            if !allowed.contains(&entry) {
                return Err(Error::damaged(WHAT));
            }
            allowed.start = entry + 1;
            each(entry, frequency);
        }
        if blocks.freqs().len() != blocks.docs().len() {
            return Err(Error::damaged(WHAT));
        }
        blocks.advance();
    }
    Ok(())
}
