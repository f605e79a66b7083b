pub mod build;
mod discover;
mod disk;
pub mod error;
pub mod extract;
pub mod facts;
pub mod lang;
pub mod project;
pub mod resolve;

pub use error::{Error, Result};
