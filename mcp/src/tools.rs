//! The tools: which query each one asks, and what an agent is told about it.

use kenning_engine::memory::{Recall, Remember};
use kenning_engine::query::budget::{Budget, DEFAULT_BYTES};
use kenning_engine::query::{
    self, Failure, Query, Reply, changes::Changes, context::Context, explore::Explore, impact::Impact,
    overview::Overview, read::Read, search::Search, sql::Sql, trace::Trace,
};
use kenning_engine::{Error, Result};
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::arguments::{Arguments, object_schema, schema_of};
use crate::projects::Projects;

const RAISE_BUDGET: &str = "raise budget (bytes) for the rest";
const RAISE_LIMIT: &str = "raise limit and budget (bytes) for the rest, or narrow the question";

pub fn all() -> Vec<Tool> {
    vec![
        Tool::asking::<Explore>(
            "explore",
            "Start here. For symbol names or a plain question, returns the best definitions with line-numbered source, \
             the call paths between them, and their callers, callees, tests and memories.",
            |reply, _| Ok(reply.to_string()),
        ),
        Tool::json::<Search>(
            "search",
            "Find definitions by name, part of a name or plain words (\"hash a password\"). Exact names first; typos are forgiven.",
            "raise limit, or narrow by kind, path or lang",
        ),
        Tool::json::<Context>(
            "context",
            "One symbol or file with its signature, doc, members, callers, callees, supertypes, overrides, references and memories.",
            RAISE_LIMIT,
        ),
        Tool::json::<Read>(
            "read_symbol",
            "The source of one symbol or file, with its memories.",
            "call again with from_line = lines[1] + 1 - truncated.source, or raise budget (bytes)",
        ),
        Tool::json::<Impact>(
            "impact",
            "What a change to a symbol, class or file could affect, by depth, with call sites; production code first. \
             Follows calls, references, subtypes and dynamic dispatch. Call it before you edit.",
            "raise per_depth and budget (bytes) for the rest, lower depth, or query edge with sql",
        ),
        Tool::json::<Trace>(
            "trace",
            "A shortest chain of calls from source to target, with each call site. Ambiguous names are all tried.",
            RAISE_BUDGET,
        ),
        Tool::json::<Changes>(
            "changes",
            "Compares the working tree with a git revision: changed symbols, what they affect, what is broken by a \
             removal or rename, the tests to run first, and memories. Call it after editing, or to review a diff.",
            "raise per_depth and budget (bytes) for the rest, or call impact on one symbol",
        ),
        Tool::json::<Overview>(
            "overview",
            "A first look at a repository: languages, main folders, most depended-on files and symbols, entry points.",
            "context lists a folder, and sql gives any ranking",
        ),
        Tool::json::<Sql>(
            "sql",
            "Read-only SQLite. node(id, kind, name, qname, path, line, end_line, lang, signature, uid, fqn, doc, is_test), \
             edge(src, dst, kind, confidence, line), imports(file, module, name, alias, line, target), \
             memory(id, category, content, ...), memory_link(memory, node, uid, qname, state). src, dst, file, target and node are node ids. \
             Node kinds: Folder File Class Interface Function Method Constant. \
             Edge kinds: CONTAINS DEFINES IMPORTS CALLS REFERENCES EXTENDS OVERRIDES; confidence under 0.5 is a guess.",
            "raise limit and budget (bytes), or page with OFFSET",
        ),
        Tool::json::<Remember>(
            "remember",
            "Save a decision, pattern, warning or learning. It is linked to the symbols it names, follows them through \
             refactorings, and is shown to whoever touches them next. With id: record an outcome, or archive.",
            RAISE_BUDGET,
        )
        .writing(),
        Tool::json::<Recall>(
            "recall",
            "Search memories by words, symbol or category; newest first with no query.",
            RAISE_LIMIT,
        ),
        Tool::new(
            "projects",
            "The indexed projects, whose names the other tools take as project.",
            object_schema(JsonObject::new()),
            |projects, _, _| {
                let budget =
                    Budget { bytes: DEFAULT_BYTES, favoured: &[], hint: "\"kenning projects\" lists them all" };
                fitted(&budget, &query::projects::Projects::list(&projects.registry())?)
            },
        ),
    ]
}

type Handler = dyn Fn(&Projects, &JsonObject, JsonObject) -> Result<String> + Send + Sync;

pub struct Tool {
    pub listing: rmcp::model::Tool,
    /// Takes the schema, then the arguments.
    handler: Box<Handler>,
}

impl Tool {
    fn new(
        name: &'static str,
        description: &'static str,
        schema: JsonObject,
        handler: impl Fn(&Projects, &JsonObject, JsonObject) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        let listing =
            rmcp::model::Tool::new(name, description, schema).annotate(ToolAnnotations::new().read_only(true));
        Self { listing, handler: Box::new(handler) }
    }

    /// A tool that asks `Q`, and words the reply with `present`.
    fn asking<Q: Query + DeserializeOwned + JsonSchema>(
        name: &'static str,
        description: &'static str,
        present: impl Fn(&Reply<Q::Answer>, usize) -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description, schema_of::<Q>(), move |projects, schema, given| {
            let Arguments { query, project, budget } = Arguments::<Q>::read(schema, given)?;
            match query.ask(&projects.view(project.as_deref())?) {
                Ok(reply) => present(&reply, budget),
                // An agent gives up on a server after an error or two, and these are not the server's fault.
                Err(Failure::Miss(miss)) => {
                    fitted(&Budget { bytes: budget, favoured: &[], hint: "give a longer name" }, &miss)
                }
                Err(Failure::Error(error)) if error.exit_status() == 1 => {
                    Ok(serde_json::json!({ "error": error.to_string() }).to_string())
                }
                Err(Failure::Error(error)) => Err(error),
            }
        })
    }

    /// A tool that gives its command's JSON, with `hint` whenever something is left out.
    fn json<Q: Query + DeserializeOwned + JsonSchema>(
        name: &'static str,
        description: &'static str,
        hint: &'static str,
    ) -> Self {
        Self::asking::<Q>(name, description, move |reply, bytes| {
            fitted(&Budget { bytes, favoured: Q::FAVOURED, hint }, reply)
        })
    }

    fn writing(mut self) -> Self {
        self.listing.annotations = Some(ToolAnnotations::new().read_only(false).destructive(false));
        self
    }

    pub fn call(&self, projects: &Projects, arguments: JsonObject) -> Result<String> {
        (self.handler)(projects, &self.listing.input_schema, arguments)
    }
}

fn fitted(budget: &Budget, answer: &impl Serialize) -> Result<String> {
    budget
        .fit(answer)
        .map_err(|cause| Error::new(format!("cannot write the answer as JSON: {cause}"), "please report this"))
}
