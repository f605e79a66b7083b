pub mod build;
mod discover;
mod disk;
pub mod error;
pub mod extract;
pub mod facts;
pub mod lang;
pub mod memory;
pub mod project;
pub mod query;
pub mod resolve;

pub use error::{Error, Result};
