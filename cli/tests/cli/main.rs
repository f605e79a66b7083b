//! Tests of the real binary, as one test binary with a module for each topic.

mod commands;
mod crashes;
#[cfg(feature = "language-pack")]
mod language_pack;
mod machine;
mod mcp;
mod pictures;
mod setup;
