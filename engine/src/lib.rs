pub mod build;
pub mod error;
pub mod extract;
pub mod facts;
pub mod lang;
pub mod resolve;

pub use error::{Error, Result};
