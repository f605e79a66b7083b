//! `search`: definitions by name, by the words of their name, or by what their docs say.

mod filter;
mod fit;
mod rank;
mod words;

use kenning_index_format::{Node, NodeKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::abridged;
use super::{Outcome, Query, Row, Truncated};
use crate::project::View;
pub use rank::{Hit, Hits};

/// No name is longer, and a longer question only repeats itself.
const MAX_QUERY_BYTES: usize = 1000;
const MAX_SUMMARY_BYTES: usize = 120;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Search {
    /// A name, part of one, or plain words
    pub query: String,
    /// Class, Interface, Function, Method, Constant, File or Folder
    pub kind: Option<String>,
    /// A folder or glob
    pub path: Option<String>,
    pub lang: Option<String>,
    #[serde(default = "Search::default_limit")]
    pub limit: usize,
}

#[derive(Debug, Serialize)]
pub struct SearchAnswer {
    /// Everything that fits any word of the query, shown or not.
    pub total: usize,
    pub results: Vec<Found>,
    pub truncated: Truncated,
}

/// A result, with enough to tell whether it is the one wanted.
#[derive(Clone, Debug, Serialize)]
pub struct Found {
    #[serde(flatten)]
    pub symbol: Row,
    /// The first line of the doc.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub doc: String,
}

impl Search {
    pub const fn default_limit() -> usize {
        20
    }

    /// The best `limit` nodes with their scores, for other queries to build on.
    pub fn hits(&self, view: &View) -> crate::Result<Hits> {
        let query = &self.query[..self.query.floor_char_boundary(MAX_QUERY_BYTES)];
        rank::rank(view, query.trim(), filter::Filter::of(self)?, super::at_most(self.limit))
    }
}

impl Query for Search {
    type Answer = SearchAnswer;

    fn run(&self, view: &View) -> Outcome<SearchAnswer> {
        let Hits { best, total } = self.hits(view)?;
        let mut truncated = Truncated::default();
        truncated.add("results", total.saturating_sub(best.len()));
        let results = best.iter().map(|hit| Found::new(view.snapshot().node(hit.node))).collect();
        Ok(SearchAnswer { total, results, truncated })
    }
}

/// The first line of a symbol's doc. A file's is as often as not its licence.
fn summary<'a>(node: Node<'a>) -> &'a str {
    let first = node.doc().lines().map(str::trim).find(|line| !line.is_empty());
    first.filter(|_| node.kind() != NodeKind::File).unwrap_or_default()
}

impl Found {
    fn new(node: Node) -> Self {
        Self { symbol: Row::signed(node), doc: abridged(summary(node), MAX_SUMMARY_BYTES).to_string() }
    }
}
