//! The engine's integration tests, as one binary with a module for each topic.

mod cases;
mod discovery;
mod freshness;
mod hostile_trees;
mod incremental;
mod locating;
mod search;
mod snapshots;
mod sources;
mod structure;
mod support;
mod watching;
