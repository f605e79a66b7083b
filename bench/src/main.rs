//! Times kenning, a bare parse and other tools on the same repositories, and prints Markdown tables.

mod floor;
mod kenning;
mod mcp;
mod measure;
mod peer;
mod report;
mod subjects;
mod workspace;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};

use measure::Meter;
use report::Report;
use workspace::Workspace;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

// The floor must be measured with the allocator that kenning has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times every kenning command and MCP tool, beside a bare parse and other tools.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Options {
    /// A folder, or a corpus under bench/referee/corpora; each is copied first. Add =SYMBOL to
    /// choose the function to ask about
    #[arg(value_name = "REPOSITORY[=SYMBOL]", required = true)]
    repositories: Vec<String>,
    /// The binary to time [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    kenning: Option<PathBuf>,
    /// Other tools to time, installed by bench/peers/setup.sh
    #[arg(long, value_delimiter = ',', value_name = "NAME,...")]
    peers: Vec<String>,
    /// Repeat each measurement for about this long; one that is quick runs at least three times
    #[arg(long, default_value_t = 1)]
    seconds: u64,
    /// Also time queries with the index and the binary out of the page cache
    #[arg(long)]
    cold: bool,
    #[command(subcommand)]
    step: Option<Step>,
}

/// A child's peak memory is never reported as less than its parent's, so whatever takes memory
/// runs in a process of its own.
#[derive(Subcommand)]
enum Step {
    #[command(name = "step-parse", hide = true)]
    Parse { snapshot: PathBuf },
    #[command(name = "step-choose", hide = true)]
    Choose { snapshot: PathBuf, symbol: Option<String> },
}

fn main() -> ExitCode {
    let options = Options::parse();
    let outcome = match &options.step {
        Some(Step::Parse { snapshot }) => floor::parse_all(snapshot),
        Some(Step::Choose { snapshot, symbol }) => subjects::print(snapshot, symbol.as_deref()),
        None => run(&options),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(options: &Options) -> Result<()> {
    let beside = std::env::current_exe()?.with_file_name(format!("kenning{}", std::env::consts::EXE_SUFFIX));
    let binary = options.kenning.as_ref().unwrap_or(&beside);
    let binary = (binary.canonicalize())
        .map_err(|cause| format!("{}: {cause}; run \"cargo build --release --workspace\"", binary.display()))?;
    let meter = Meter { budget: Duration::from_secs(options.seconds) };

    println!("{}", report::machine());
    for repository in &options.repositories {
        let (name, symbol) = repository.split_once('=').unzip();
        let name = name.unwrap_or(repository);
        let workspace = Workspace::new(name)?;
        let suite = kenning::Suite::prepare(&binary, &workspace, meter, symbol)?;
        let mut report = Report::default();
        suite.run(&mut report, options.cold)?;
        for peer in &options.peers {
            peer::run(peer, &workspace, &suite.subjects, meter, &mut report)?;
        }
        println!("\n## {name}\n\n{}\n{report}", suite.subjects);
    }
    Ok(())
}
