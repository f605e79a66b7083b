//! `projects`: the registered projects.

use serde::Serialize;

use super::Truncated;
use crate::Result;
use crate::project::{Registered, Registry};

#[derive(Debug, Serialize)]
pub struct Projects {
    pub projects: Vec<Registered>,
    /// The project that was just taken off the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed: Option<Registered>,
    pub truncated: Truncated,
}

impl Projects {
    pub fn list(registry: &Registry) -> Result<Self> {
        Ok(Self { projects: registry.list()?, removed: None, truncated: Truncated::default() })
    }
}
