//! From each command's arguments to the engine's request.

use std::process::ExitCode;

use clap::CommandFactory;
use kenning_engine::memory::{self, Amendment, Recall, Relink, Remember};
use kenning_engine::project::{IndexOptions, Project, Registry};
use kenning_engine::query::{
    changes::Changes, clusters::Clusters, context::Context, cycles::Cycles, dead::Dead, diff::diff, explore::Explore,
    impact::Impact, overview::Overview, projects::Projects, read::Read, search::Search, sql::Sql, stats::Stats,
    trace::Trace, verify::verify,
};
use kenning_engine::{Error, Result};

use crate::args::{Cli, Command, IndexArgs, MemoryCommand, ReachArgs, RecallArgs, RememberArgs, SearchArgs, Verdict};
use crate::progress::ProgressLine;
use crate::render::TestNames;
use crate::session::{Session, print};

pub fn run(command: Command, session: &Session) -> Result<ExitCode> {
    match command {
        Command::Index(args) => index(args, session),
        Command::Search(SearchArgs { query, kind, path, lang, limit }) => {
            session.answer(&Search { query: query.join(" "), kind, path, lang, limit })
        }
        Command::Context { symbol, limit, format } => {
            format.answer(session, &Context { symbol: session.symbol(symbol), limit })
        }
        Command::Impact { symbol, reach, format } => format.answer(
            session,
            &Impact {
                symbol: session.symbol(symbol),
                depth: reach.depth,
                min_confidence: reach.min_confidence,
                per_depth: reach.per_depth,
            },
        ),
        Command::Trace { source, target, depth, min_confidence, format } => format.answer(
            session,
            &Trace { source: session.symbol(source), target: session.symbol(target), max_depth: depth, min_confidence },
        ),
        Command::Read { symbol, from_line } => session.answer(&Read { symbol: session.symbol(symbol), from_line }),
        Command::Explore { terms, budget } => {
            let terms: Vec<String> = terms.into_iter().map(|term| session.symbol(term)).collect();
            session.answer(&Explore { query: terms.join(" "), budget, as_json: session.global.json })
        }
        Command::Changes { rev, tests, reach: ReachArgs { depth, min_confidence, per_depth } } => match tests {
            true => session.answer_as(&Changes { rev, depth, min_confidence, per_depth: 0 }, TestNames),
            false => session.answer(&Changes { rev, depth, min_confidence, per_depth }),
        },
        Command::View { output } => crate::pictures::write_page(session, output),
        Command::Overview => session.answer(&Overview {}),
        Command::Dead { limit } => session.answer(&Dead { limit }),
        Command::Cycles { limit, format } => format.answer(session, &Cycles { limit }),
        Command::Clusters { limit } => session.answer(&Clusters { limit }),
        Command::Stats => session.answer(&Stats),
        Command::Projects { remove } => projects(remove.as_deref(), session),
        Command::Sql { query, limit } => session.answer(&Sql { query, limit }),
        Command::Remember(args) => remember(args, session),
        Command::Recall(args) => recall(args, session),
        Command::Memory(command) => manage_memory(command, session),
        Command::Verify { file } => session.show(&verify(&file)?, None),
        Command::Diff { old, new, limit } => {
            let (old, new) = (session.view_of(Some(&old))?, session.view_of(Some(&new))?);
            session.show(&diff(old.snapshot(), new.snapshot(), limit), new.root())
        }
        Command::Mcp => {
            kenning_mcp::serve(kenning_mcp::Config {
                settings: session.settings.clone(),
                project: session.global.project.clone(),
                freshness: session.freshness(),
                working_folder: session.cwd.clone(),
            })?;
            Ok(ExitCode::SUCCESS)
        }
        Command::Setup(command) => crate::setup::run(command, session),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "kenning", &mut script);
            print(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}

fn index(args: IndexArgs, session: &Session) -> Result<ExitCode> {
    let project = match (&args.path, &session.global.project) {
        (Some(_), Some(_)) => return Err(Error::new("both PATH and --project name a project", "give only one")),
        (None, Some(_)) => session.project()?,
        (path, None) => Project::to_index(&session.settings, path.as_deref(), &session.cwd)?,
    };
    let options = IndexOptions {
        jobs: args.jobs(),
        name: args.name,
        full: args.full,
        from: args.from,
        output: args.output,
        with_source: args.with_source,
        with_memories: args.with_memories,
    };
    let report = ProgressLine::during(|progress| project.index(&options, progress))?;
    session.show(&report, None)
}

fn projects(remove: Option<&str>, session: &Session) -> Result<ExitCode> {
    let registry = Registry::new(&session.settings);
    let removed = remove.map(|name| registry.remove(name)).transpose()?;
    session.show(&Projects { removed, ..Projects::list(&registry)? }, None)
}

fn remember(args: RememberArgs, session: &Session) -> Result<ExitCode> {
    let request = Remember {
        content: Some(args.text),
        category: args.category,
        rationale: args.rationale,
        tags: args.tags,
        about: args.about.into_iter().map(|symbol| session.symbol(symbol)).collect(),
        supersedes: args.supersedes,
        ..Remember::default()
    };
    match session.folder_without_index() {
        Some(root) => session.show(&request.unlinked(&root)?, None),
        None => session.answer(&request),
    }
}

fn recall(args: RecallArgs, session: &Session) -> Result<ExitCode> {
    session.answer(&Recall {
        query: Some(args.query.join(" ")),
        about: args.about.map(|symbol| session.symbol(symbol)),
        category: args.category,
        tag: args.tag,
        archived: args.archived,
        limit: args.limit,
    })
}

fn manage_memory(command: MemoryCommand, session: &Session) -> Result<ExitCode> {
    let (id, amendment) = match command {
        MemoryCommand::Relink { id, confirm } => return session.answer(&Relink { id, confirm }),
        MemoryCommand::Outcome { id, result: Verdict::Worked, reason } => {
            (id, Amendment::Outcome(memory::Verdict::Worked, reason))
        }
        MemoryCommand::Outcome { id, result: Verdict::Failed, reason } => {
            (id, Amendment::Outcome(memory::Verdict::Failed, reason))
        }
        MemoryCommand::Archive { id } => (id, Amendment::Archive),
        MemoryCommand::Restore { id } => (id, Amendment::Restore),
        MemoryCommand::Forget { id } => (id, Amendment::Forget),
    };
    let root = match session.folder_without_index() {
        Some(root) => root,
        None => memory::writable(session.project()?.root())?.clone(),
    };
    session.show(&amendment.apply(&root, &id)?, None)
}
