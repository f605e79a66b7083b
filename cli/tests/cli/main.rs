//! Tests of the real binary, as one test binary with a module for each topic.

mod crashes;
mod machine;
mod setup;
