//! The snapshot: its layout, its writer and its mapped reader. Knows no language and no parser.

mod kinds;

pub use kinds::{Confidence, EdgeFlags, EdgeKind, NodeFlags, NodeKind};
