//! The command line: every command, flag and example.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use kenning_engine::Error;
use kenning_engine::memory::{Category, Recall};
use kenning_engine::query::explore::Explore;
use kenning_engine::query::{
    DEFAULT_MIN_CONFIDENCE, clusters::Clusters, context::Context, cycles::Cycles, dead::Dead, impact::Impact,
    search::Search, sql::Sql, trace::Trace,
};

use crate::pictures::FormatArgs;

const SYMBOL: &str = "A name (save, User.save), qname (models.py:User.save), fqn, uid, path or path:LINE";

/// A code graph for coding agents and people: who calls what, and what a change affects.
#[derive(Parser)]
#[command(
    name = "kenning",
    version,
    arg_required_else_help = true,
    after_help = "\
Examples:
  kenning overview                 index this checkout if need be, and describe it
  kenning impact User.save         what a change to User.save could affect
  kenning install                  give your coding agents the same answers

Exit status: 0 an answer; 1 no such symbol, an ambiguous one, or no path; 2 anything else."
)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Print the answer as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
    /// Answer from the index as it is, without checking the tree for changes
    #[arg(long, global = true)]
    pub no_refresh: bool,
    /// A registered name, a folder or a snapshot file [default: the project around this folder]
    #[arg(short, long, global = true, value_name = "X", value_hint = ValueHint::AnyPath)]
    pub project: Option<PathBuf>,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Build or update a project's index, and register the project
    #[command(
        after_help = "Examples:\n  kenning index\n  kenning index -o graph.kng --with-source\n  kenning index --from graph.kng"
    )]
    Index(IndexArgs),
    /// Find definitions by name, part of a name or plain words
    #[command(
        after_help = "Examples:\n  kenning search 'hash a password'\n  kenning search save -k method --path src/db"
    )]
    Search(SearchArgs),
    /// Answer a question in one go: the best definitions with source, call paths, callers and tests
    #[command(
        after_help = "Examples:\n  kenning explore how are passwords hashed\n  kenning explore login User.save --budget 20000"
    )]
    Explore {
        /// Symbol names, the words of a question, or both
        #[arg(required = true, value_name = "TERM")]
        terms: Vec<String>,
        /// The size that the answer stays under; 0 for no limit
        #[arg(long, value_name = "BYTES", default_value_t = Explore::default_budget())]
        budget: usize,
    },
    /// Show a symbol with its members, callers, callees and supertypes
    #[command(after_help = "Examples:\n  kenning context User.save\n  kenning context src/models.py:120")]
    Context {
        #[arg(help = SYMBOL)]
        symbol: String,
        /// Rows in each list; 0 for all
        #[arg(short = 'n', long, default_value_t = Context::default_limit())]
        limit: usize,
        #[command(flatten)]
        format: FormatArgs,
    },
    /// List what a change to a symbol or file could affect, nearest first
    #[command(after_help = "Examples:\n  kenning impact User.save\n  kenning impact src/models.py -d 1 -n 0")]
    Impact {
        #[arg(help = SYMBOL)]
        symbol: String,
        #[command(flatten)]
        reach: ReachArgs,
        #[command(flatten)]
        format: FormatArgs,
    },
    /// Find a shortest chain of calls from one symbol to another
    #[command(after_help = "Example:\n  kenning trace handle_login hash_password")]
    Trace {
        #[arg(help = SYMBOL)]
        source: String,
        /// Where the chain ends, named in the same way
        target: String,
        /// The most hops; 0 for any number
        #[arg(short, long, default_value_t = Trace::default_depth())]
        depth: usize,
        /// Ignore weaker edges; 0.3 follows guesses by name
        #[arg(short = 'c', long, default_value_t = DEFAULT_MIN_CONFIDENCE)]
        min_confidence: f64,
        #[command(flatten)]
        format: FormatArgs,
    },
    /// Say what the working tree changes, what that affects and breaks, and which tests to run
    #[command(
        after_help = "Examples:\n  kenning changes\n  kenning changes main...\n  pytest $(kenning changes --tests)"
    )]
    Changes {
        /// The commit to compare with; BRANCH... means the merge base [default: HEAD]
        rev: Option<String>,
        /// Print only the tests, all of them, as their runner takes them
        #[arg(long)]
        tests: bool,
        #[command(flatten)]
        reach: ReachArgs,
    },
    /// Print the source of a symbol or file
    #[command(after_help = "Example:\n  kenning read User.save")]
    Read {
        #[arg(help = SYMBOL)]
        symbol: String,
        /// Start at this line of the file
        #[arg(long, value_name = "LINE")]
        from_line: Option<u32>,
    },
    /// Write one HTML file in which to explore the project: a map, search, and each symbol's graph
    #[command(after_help = "Examples:\n  kenning view\n  kenning view -o graph.html")]
    View {
        /// Where to write it; - for standard output [default: .kenning/view.html]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Describe a project: languages, folders, hubs and entry points
    #[command(after_help = "Example:\n  kenning overview -p ../other-checkout")]
    Overview,
    /// Count what the graph holds, and list the files that were skipped
    #[command(after_help = "Example:\n  kenning stats --json")]
    Stats,
    /// List the definitions that nothing live refers to
    #[command(after_help = "Example:\n  kenning dead -n 0")]
    Dead {
        /// Results; 0 for all
        #[arg(short = 'n', long, default_value_t = Dead::DEFAULT_LIMIT)]
        limit: usize,
    },
    /// List the groups of files that import each other, each with a shortest loop
    #[command(after_help = "Example:\n  kenning cycles")]
    Cycles {
        /// Cycles; 0 for all
        #[arg(short = 'n', long, default_value_t = Cycles::DEFAULT_LIMIT)]
        limit: usize,
        #[command(flatten)]
        format: FormatArgs,
    },
    /// Find the groups of files that work together, whatever their folders
    #[command(after_help = "Example:\n  kenning clusters --json")]
    Clusters {
        /// Clusters; 0 for all
        #[arg(short = 'n', long, default_value_t = Clusters::DEFAULT_LIMIT)]
        limit: usize,
    },
    /// List the registered projects
    #[command(after_help = "Examples:\n  kenning projects\n  kenning projects --remove old-app")]
    Projects {
        /// Take a project off the list, by name or folder; its files stay
        #[arg(long, value_name = "X")]
        remove: Option<String>,
    },
    /// Run one read-only SQLite statement on the graph
    #[command(after_help = "\
Tables:
  node(id, kind, name, qname, path, line, end_line, lang, signature, uid, fqn, doc, is_test)
  edge(src, dst, kind, confidence, line)
  imports(file, module, name, alias, line, target)
  memory(id, category, content, rationale, tags, created, outcome, outcome_reason, archived, superseded_by)
  memory_link(memory, node, uid, qname, state)

Example:
  kenning sql \"SELECT qname FROM node WHERE kind = 'Function' ORDER BY end_line - line DESC\" -n 10")]
    Sql {
        query: String,
        /// Rows; 0 for all
        #[arg(short = 'n', long, default_value_t = Sql::default_limit())]
        limit: usize,
    },
    /// Save something learned, attached to the code that it names
    #[command(after_help = "Example:\n  kenning remember '`check_token` must stay constant-time' --category warning")]
    Remember(RememberArgs),
    /// List memories, newest first, or search them
    #[command(after_help = "Examples:\n  kenning recall 'token timing'\n  kenning recall --about UserService")]
    Recall(RecallArgs),
    /// Record a memory's outcome, archive, restore or delete it, or update its links
    #[command(
        subcommand,
        after_help = "Examples:\n  kenning memory outcome retry-uploads-3f9a1c failed 'doubled the load'\n  kenning memory relink"
    )]
    Memory(MemoryCommand),
    /// Check every checksum and index of a snapshot file
    #[command(after_help = "Example:\n  kenning verify graph.kng")]
    Verify { file: PathBuf },
    /// List the symbols and edges added, removed and changed between two graphs
    #[command(after_help = "Examples:\n  kenning diff old.kng new.kng\n  kenning diff main.kng .")]
    Diff {
        /// A snapshot file, a folder or a registered name
        old: PathBuf,
        /// The graph to compare it with, named in the same way
        new: PathBuf,
        /// Rows in each list; 0 for all
        #[arg(short = 'n', long, default_value_t = kenning_engine::query::diff::DEFAULT_LIMIT)]
        limit: usize,
    },
    /// Serve coding agents over MCP, on standard input and output
    #[command(after_help = "Examples:\n  kenning mcp\n  kenning mcp -p graph.kng")]
    Mcp,
    #[command(flatten)]
    Setup(crate::setup::Command),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  kenning completions bash > ~/.local/share/bash-completion/completions/kenning")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct IndexArgs {
    /// The folder to index [default: the project around this folder]
    #[arg(value_hint = ValueHint::DirPath)]
    pub path: Option<PathBuf>,
    /// Threads [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// The name to register [default: the folder's]
    #[arg(long)]
    pub name: Option<String>,
    /// Parse every file again
    #[arg(long)]
    pub full: bool,
    /// Start from a snapshot, and parse only the files that differ from it
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Also write the graph as one self-contained snapshot file
    #[arg(short, long, alias = "db", value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Put the source text in the snapshot file
    #[arg(long)]
    pub with_source: bool,
    /// Put the memories in the snapshot file
    #[arg(long)]
    pub with_memories: bool,
}

impl IndexArgs {
    pub fn jobs(&self) -> Option<NonZeroUsize> {
        self.jobs.and_then(NonZeroUsize::new)
    }
}

#[derive(Args)]
pub struct SearchArgs {
    /// A name, part of one, or plain words
    #[arg(required = true)]
    pub query: Vec<String>,
    /// Only Class, Interface, Function, Method, Constant, File or Folder
    #[arg(short, long)]
    pub kind: Option<String>,
    /// Only below this folder, or where this glob fits, from the project's root
    #[arg(long, value_name = "GLOB")]
    pub path: Option<String>,
    /// Only in this language
    #[arg(long)]
    pub lang: Option<String>,
    /// Results; 0 for all
    #[arg(short = 'n', long, default_value_t = Search::default_limit())]
    pub limit: usize,
}

#[derive(Args)]
pub struct ReachArgs {
    /// How many steps away to look; 0 for any number
    #[arg(short, long, default_value_t = Impact::default_depth())]
    pub depth: usize,
    /// Ignore weaker edges; 0.3 follows guesses by name
    #[arg(short = 'c', long, default_value_t = DEFAULT_MIN_CONFIDENCE)]
    pub min_confidence: f64,
    /// Rows at each depth; 0 for all
    #[arg(short = 'n', long, default_value_t = Impact::default_per_depth())]
    pub per_depth: usize,
}

#[derive(Args)]
pub struct RememberArgs {
    /// What to remember. Names in backticks, or shaped like code, are linked
    pub text: String,
    /// [default: learning]
    #[arg(long, value_name = "C", value_parser = category(), ignore_case = true)]
    pub category: Option<Category>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    pub rationale: Option<String>,
    /// A word to find it by; may be repeated
    #[arg(long = "tag", value_name = "T")]
    pub tags: Vec<String>,
    /// A symbol or file to link it to; may be repeated
    #[arg(long, value_name = "SYMBOL")]
    pub about: Vec<String>,
    /// A memory that this one replaces, which is archived
    #[arg(long, value_name = "ID")]
    pub supersedes: Option<String>,
}

#[derive(Args)]
pub struct RecallArgs {
    /// Words to look for in the content, rationale and tags
    pub query: Vec<String>,
    /// Only those linked to this symbol or file, or to something in it
    #[arg(long, value_name = "SYMBOL")]
    pub about: Option<String>,
    /// Only those of one category
    #[arg(long, value_name = "C", value_parser = category(), ignore_case = true)]
    pub category: Option<Category>,
    /// Only those with this tag
    #[arg(long, value_name = "T")]
    pub tag: Option<String>,
    /// Include archived and superseded memories
    #[arg(long)]
    pub archived: bool,
    /// Memories; 0 for all
    #[arg(short = 'n', long, default_value_t = Recall::default_limit())]
    pub limit: usize,
}

#[derive(Subcommand)]
pub enum MemoryCommand {
    /// Record whether a decision worked
    #[command(after_help = "Example:\n  kenning memory outcome retry-uploads-3f9a1c failed 'doubled the load'")]
    Outcome {
        id: String,
        #[arg(ignore_case = true)]
        result: Verdict,
        /// What happened
        reason: Option<String>,
    },
    /// Stop showing a memory, but keep its file
    #[command(after_help = "Example:\n  kenning memory archive retry-uploads-3f9a1c")]
    Archive { id: String },
    /// Bring back an archived memory
    #[command(after_help = "Example:\n  kenning memory restore retry-uploads-3f9a1c")]
    Restore { id: String },
    /// Delete a memory's file
    #[command(after_help = "Example:\n  kenning memory forget retry-uploads-3f9a1c")]
    Forget { id: String },
    /// Save where moved symbols now are, and link names that did not exist before
    #[command(
        after_help = "Examples:\n  kenning memory relink\n  kenning memory relink retry-uploads-3f9a1c --confirm"
    )]
    Relink {
        /// [default: every memory]
        id: Option<String>,
        /// Say that the memory still holds for code that has changed
        #[arg(long, requires = "id")]
        confirm: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Verdict {
    Worked,
    Failed,
}

fn category() -> impl TypedValueParser<Value = Category> {
    PossibleValuesParser::new(Category::ALL.map(Category::name)).try_map(Category::try_from)
}

/// Prints help as clap lays it out, and a mistake as one line.
pub fn report(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        // A reader that has gone away is not an error.
        let _ = error.print();
        return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
    }
    let message = error.render().to_string();
    let (what, usage) = message.split_once("Usage: ").unwrap_or((&message, "kenning"));
    let what = what.split("For more information").next().unwrap_or(what);
    let what = what.trim_start_matches("error: ").replace("\n\n  tip:", ";");
    let is_name = |word: &&str| word.starts_with(|first: char| first.is_ascii_lowercase());
    let command: Vec<&str> = usage.split_whitespace().take_while(is_name).collect();
    let error = Error::new(
        what.split_whitespace().collect::<Vec<_>>().join(" "),
        format!("see \"{} --help\"", command.join(" ")),
    );
    crate::session::fail(&error, false)
}
