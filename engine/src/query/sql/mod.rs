//! `sql`: one read-only SQLite statement over the graph, within limits of time and memory.

mod cell;
mod tables;
mod virtual_table;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::{Connection, ErrorCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::abridged;
use super::{Outcome, Query, Truncated, at_most};
use crate::project::View;
use crate::{Error, Result};
pub use cell::Cell;

const BASE_TIME: Duration = Duration::from_secs(10);
/// A larger graph gets more time, so that one pass over it always fits.
const TIME_PER_EDGE: Duration = Duration::from_micros(10);
/// For SQLite's own sorting and grouping, and as much again for the rows of the answer.
const MAX_MEMORY_BYTES: usize = 512 << 20;
const MAX_VALUE_BYTES: i32 = 8 << 20;
/// SQLite recurses over the statement, within its own limit on depth.
const STACK_BYTES: usize = 16 << 20;
const STEPS_BETWEEN_CHECKS: i32 = 1000;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Sql {
    pub query: String,
    #[serde(default = "Sql::default_limit")]
    pub limit: usize,
}

impl Sql {
    pub const fn default_limit() -> usize {
        100
    }
}

#[derive(Debug, Serialize)]
pub struct SqlAnswer {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell<'static>>>,
    pub truncated: Truncated,
}

impl Query for Sql {
    type Answer = SqlAnswer;

    fn run(&self, view: &View) -> Outcome<SqlAnswer> {
        let edges = u32::try_from(view.snapshot().edge_count()).unwrap_or(u32::MAX);
        Ok(self.run_within(view, BASE_TIME + TIME_PER_EDGE * edges)?)
    }
}

impl Sql {
    /// SQLite can be interrupted only between steps, and one step, such as `trim` on megabytes, can
    /// outlast any limit. So the statement runs on a thread that the caller can stop waiting for.
    pub fn run_within(&self, view: &View, time: Duration) -> Result<SqlAnswer> {
        let (sender, receiver) = mpsc::channel();
        let (request, view) = (self.clone(), view.clone());
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || sender.send(request.execute(&view, time).map_err(|cause| explain(&cause, time))))
            .map_err(|cause| Error::new(format!("cannot start the query: {cause}"), "try again"))?;
        match receiver.recv_timeout(time) {
            Ok(answer) => answer,
            Err(mpsc::RecvTimeoutError::Timeout) => Err(too_slow(time)),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                Err(Error::new("the query failed inside kenning", "please report it, with the query"))
            }
        }
    }

    fn execute(&self, view: &View, time: Duration) -> rusqlite::Result<SqlAnswer> {
        let connection = connect(view, Instant::now() + time)?;
        let mut statement = connection.prepare(&self.query)?;
        if !statement.readonly() || statement.column_count() == 0 {
            return Err(rusqlite::Error::InvalidQuery);
        }
        let columns: Vec<String> = statement.column_names().map(str::to_owned).collect();
        let mut rows = Vec::new();
        let (mut bytes, mut left_out) = (0, 0);
        let mut cursor = statement.query([])?;
        while let Some(row) = cursor.next()? {
            if rows.len() >= at_most(self.limit) {
                left_out += 1;
                continue;
            }
            let mut cells = Vec::with_capacity(columns.len());
            for column in 0..columns.len() {
                let cell = Cell::copied(row.get_ref(column)?);
                bytes += cell.bytes();
                cells.push(cell);
            }
            bytes += size_of::<Vec<Cell>>() * 2;
            if bytes > MAX_MEMORY_BYTES {
                let cause = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_NOMEM);
                return Err(rusqlite::Error::SqliteFailure(cause, None));
            }
            rows.push(cells);
        }
        let mut truncated = Truncated::default();
        truncated.add("rows", left_out);
        Ok(SqlAnswer { columns, rows, truncated })
    }
}

/// A database that holds only the virtual tables, touches no file, and allows only reading.
fn connect(view: &View, deadline: Instant) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_in_memory()?;
    connection.execute_batch("PRAGMA temp_store = MEMORY")?;
    connection.query_row(&format!("PRAGMA hard_heap_limit = {MAX_MEMORY_BYTES}"), [], |_| Ok(()))?;
    tables::create(&connection, view)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.progress_handler(STEPS_BETWEEN_CHECKS, Some(move || Instant::now() > deadline))?;
    connection.authorizer(Some(authorize))?;
    Ok(connection)
}

fn authorize(request: AuthContext) -> Authorization {
    let is_allowed = match request.action {
        AuthAction::Select | AuthAction::Read { .. } | AuthAction::Recursive => true,
        AuthAction::Function { function_name, .. } => !matches!(function_name, "load_extension" | "fts3_tokenizer"),
        AuthAction::Pragma { pragma_name, .. } => {
            ["table_info", "table_list"].iter().any(|name| name.eq_ignore_ascii_case(pragma_name))
        }
        _ => false,
    };
    if is_allowed { Authorization::Allow } else { Authorization::Deny }
}

fn too_slow(time: Duration) -> Error {
    Error::new(
        format!("the query ran past its time limit of {} s", time.as_secs()),
        "bound its recursion, or join on id, src, dst, name or path",
    )
}

fn explain(cause: &rusqlite::Error, time: Duration) -> Error {
    use rusqlite::Error::{InvalidQuery, MultipleStatement, SqlInputError};
    let read_only = || Error::new("sql is read-only", "give one SELECT or WITH statement");
    let (code, message) = match cause {
        InvalidQuery => return read_only(),
        MultipleStatement => return Error::new("sql takes one statement", "remove what follows the first semicolon"),
        SqlInputError { error, msg, .. } => (Some(error.code), msg.clone()),
        other => (other.sqlite_error_code(), other.to_string()),
    };
    match code {
        Some(ErrorCode::OperationInterrupted) => too_slow(time),
        Some(ErrorCode::AuthorizationForStatementDenied) => read_only(),
        Some(ErrorCode::OutOfMemory | ErrorCode::TooBig) => {
            Error::new("the query ran past its memory limit", "select fewer rows or smaller values")
        }
        _ if message.contains("may not be modified") => read_only(),
        _ => {
            Error::new(format!("bad SQL: {}", abridged(&message, 300)), format!("the tables are {}", tables::schema()))
        }
    }
}
