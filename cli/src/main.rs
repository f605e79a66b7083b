//! The `kenning` command.

mod args;
mod commands;
mod pictures;
mod progress;
mod render;
mod screen;
mod session;
mod setup;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use clap::Parser;
use kenning_engine::Error;

use args::Cli;
use session::Session;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return args::report(&error),
    };
    let is_json = cli.global.json;
    let run = AssertUnwindSafe(|| Session::new(cli.global).and_then(|session| commands::run(cli.command, &session)));
    let panicked = |_| Err(Error::new("this command failed inside kenning", "please report the message above"));
    match catch_unwind(run).unwrap_or_else(panicked) {
        Ok(status) => status,
        Err(error) => session::fail(&error, is_json),
    }
}
