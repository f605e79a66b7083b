//! kenning's MCP server: the engine's queries as tools, over standard input and output.

mod arguments;
mod projects;
mod server;
mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use kenning_engine::project::{Freshness, Settings};
use kenning_engine::{Error, Result};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use projects::Projects;
use server::Server;

/// Calls beyond this many wait their turn, which keeps threads and memory bounded.
const MAX_CALLS_AT_ONCE: usize = 16;
/// Two more, for standard input and output where they cannot be polled.
const MAX_THREADS: usize = MAX_CALLS_AT_ONCE + 2;

pub struct Config {
    pub settings: Settings,
    /// The project of a call that names none, in place of the one around the working folder.
    pub project: Option<PathBuf>,
    pub freshness: Freshness,
    pub working_folder: PathBuf,
}

/// Serves one client until it closes standard input.
pub fn serve(config: Config) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| {
        Error::new(
            format!("the MCP server stopped: {cause}"),
            "it is meant to be started by an agent; see \"kenning install\"",
        )
    };
    let projects = Arc::new(Projects::new(config)?);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MAX_THREADS)
        .build()
        .map_err(|cause| failed(&cause))?;

    let early = Arc::clone(&projects);
    // The first index is under way while the client shakes hands. Any error recurs on the first call.
    runtime.spawn_blocking(move || early.view(None).map(drop));

    let result = runtime.block_on(async {
        match Server::new(projects).serve(rmcp::transport::io::stdio_pipes()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(|cause| failed(&cause)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(&cause)),
        }
    });
    // An index that is still being built is abandoned, which is as safe as any other crash.
    runtime.shutdown_background();
    result
}
