//! The snapshot: its layout, its writer and its mapped reader. Knows no language and no parser.
//!
//! A snapshot is one immutable file, and the same graph always gives the same bytes. Reading
//! deserializes nothing and trusts nothing: damage gives an error or an empty value.

mod chunks;
mod contain;
mod container;
mod edge;
mod error;
mod ids;
mod kinds;
mod multimap;
mod names;
mod pattern;
mod read;
mod rows;
mod search;
pub mod write;

pub use container::FORMAT_VERSION;
pub use edge::Edge;
pub use error::Error;
pub use ids::{ContentHash, NodeId, Uid};
pub use kinds::{Confidence, EdgeFlags, EdgeKind, NodeFlags, NodeKind};
pub use names::NearName;
pub use read::{
    AllEdges, Edges, File, Folder, Import, Language, Node, ProjectFile, Ranked, Skipped, Snapshot, Summary, Unresolved,
};
pub use search::{Match, NearTerm, Probe, Searcher, is_stop_word, search_terms, stem, words};
