//! The search index: one tantivy segment for each chunk, with one document for each node.
//!
//! Ranking is BM25F. A term's frequency in a document is stored already weighted by field and
//! length, against fixed averages, and document frequencies are summed over the chunks. A score
//! therefore does not depend on how the files were split.

mod directory;
mod reader;
mod tokens;
mod writer;

use tantivy::index::SegmentComponent;
use tantivy::schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};

pub use reader::{Match, NearTerm, Probe, Searcher};
pub use tokens::{is_stop_word, search_terms, stem, words};
pub(crate) use writer::build;

/// The files of a segment that tantivy needs to open it, in the order of a chunk's spans.
const COMPONENTS: [SegmentComponent; 6] = [
    SegmentComponent::Postings,
    SegmentComponent::Terms,
    SegmentComponent::Positions,
    SegmentComponent::FieldNorms,
    SegmentComponent::FastFields,
    SegmentComponent::Store,
];

const FIELD: Field = Field::from_field_id(0);

/// Weighted frequencies are stored as whole multiples of one over this.
const FREQUENCY_SCALE: f32 = 8.0;

fn schema() -> Schema {
    let indexing = TextFieldIndexing::default().set_index_option(IndexRecordOption::WithFreqs).set_fieldnorms(false);
    let mut schema = Schema::builder();
    schema.add_text_field("terms", TextOptions::default().set_indexing_options(indexing));
    schema.build()
}
