//! The protocol side: the handshake, the list of tools, and one blocking task for each call.

use std::sync::Arc;

use kenning_engine::{Error, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::Semaphore;

use crate::MAX_CALLS_AT_ONCE;
use crate::projects::Projects;
use crate::tools::{self, Tool};

const INSTRUCTIONS: &str = "\
kenning is a graph of this repository's code, resolved like a compiler and refreshed before every answer. \
Start with explore: give it symbol names or a plain question, and one call returns the source, the call \
paths, callers, callees, tests and memories. Prefer it to grep and to reading whole files. \
Before changing a symbol call impact; after editing call changes, which finds broken callers and the tests to run. \
A symbol is a name (save, User.save), a qname (models.py:User.save), a path or path:LINE. \
If a name is ambiguous you get the candidates: call again with one's qname or uid. \
`truncated` counts what an answer left out, `possible` counts unresolved uses of the name, and `skipped_files` \
counts source that is not in the graph. Heed the memories in answers (state `changed` means the code was edited \
since), and call remember when you learn something that the next agent should know.";

pub struct Server {
    projects: Arc<Projects>,
    tools: Vec<Arc<Tool>>,
    turns: Semaphore,
}

impl Server {
    pub fn new(projects: Arc<Projects>) -> Self {
        Self {
            projects,
            tools: tools::all().into_iter().map(Arc::new).collect(),
            turns: Semaphore::new(MAX_CALLS_AT_ONCE),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("kenning", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|tool| tool.listing.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = self.tools.iter().find(|tool| tool.listing.name == request.name).cloned() else {
            let names: Vec<&str> = self.tools.iter().map(|tool| &*tool.listing.name).collect();
            return Err(ErrorData::invalid_params(format!("no such tool; the tools are {}", names.join(", ")), None));
        };
        let projects = Arc::clone(&self.projects);
        let _turn = self.turns.acquire().await;
        Ok(isolated(move || tool.call(&projects, request.arguments.unwrap_or_default())).await.into())
    }
}

/// Runs a call off the protocol's thread, where it can neither block others nor, by a panic, end them.
async fn isolated(call: impl FnOnce() -> Result<String> + Send + 'static) -> CallToolResult {
    let panicked = |_| Err(Error::new("this call failed inside kenning", "other calls still work; please report it"));
    match tokio::task::spawn_blocking(call).await.unwrap_or_else(panicked) {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(error) => {
            let error = kenning_engine::query::budget::abridged(&error.to_string(), 2000);
            CallToolResult::error(vec![ContentBlock::text(serde_json::json!({ "error": error }).to_string())])
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_fails_its_own_call_alone() {
        assert_eq!(isolated(|| panic!("a fault")).await.is_error, Some(true));
        assert_eq!(isolated(|| Ok("{}".to_owned())).await.is_error, Some(false));
    }
}
