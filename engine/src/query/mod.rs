//! Questions about a graph: each is one typed request and one typed answer, shared by the CLI and MCP.

pub mod budget;
pub mod changes;
pub mod clusters;
pub mod context;
pub mod cycles;
pub mod dead;
pub mod diff;
pub mod explore;
pub mod impact;
pub mod naming;
pub mod overview;
pub mod projects;
pub mod read;
mod rows;
pub mod search;
pub mod sql;
pub mod stats;
mod tests_reaching;
pub mod trace;
pub mod verify;
pub(crate) mod walk;

use serde::Serialize;

pub use budget::Truncated;
pub use naming::Miss;
pub use rows::{Row, Subject, Use};
pub use walk::DEFAULT_MIN_CONFIDENCE;

use crate::Error;
use crate::project::View;

/// A request that one view of a project can answer.
pub trait Query {
    /// Its lists hold the most useful rows first, so that cutting a tail loses the least.
    type Answer: Serialize;

    /// The lists that get the larger shares when the answer must be cut to a budget.
    const FAVOURED: &'static [&'static str] = &[];

    fn run(&self, view: &View) -> Outcome<Self::Answer>;

    /// The answer, with what the asker must know about the graph that gave it.
    fn ask(&self, view: &View) -> Outcome<Reply<Self::Answer>> {
        Ok(Reply { answer: self.run(view)?, skipped_files: view.snapshot().skipped().len() })
    }
}

#[derive(Debug, Serialize)]
pub struct Reply<A> {
    #[serde(flatten)]
    pub answer: A,
    /// Source files that are not in the graph, and so could not contribute to the answer.
    #[serde(skip_serializing_if = "is_default")]
    pub skipped_files: usize,
}

pub type Outcome<T> = Result<T, Failure>;

/// Why a query has no answer.
#[derive(Debug)]
pub enum Failure {
    /// The question was sound, but a name in it fits no symbol or several.
    Miss(Box<Miss>),
    Error(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Miss> for Failure {
    fn from(miss: Miss) -> Self {
        Self::Miss(Box::new(miss))
    }
}

/// Leaves zeros, `false` and empty lists out of JSON, where every byte counts against a budget.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A limit as users give it, where 0 means none.
pub fn at_most(limit: usize) -> usize {
    if limit == 0 { usize::MAX } else { limit }
}
