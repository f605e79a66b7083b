//! The engine's integration tests, as one binary with a module for each topic.

mod cases;
mod changes;
mod discovery;
mod freshness;
mod hostile_trees;
mod incremental;
mod locating;
mod memories;
mod queries;
mod search;
mod snapshots;
mod sources;
mod sql;
mod structure;
mod support;
mod watching;
