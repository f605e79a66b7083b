//! `install` and `uninstall`: giving coding agents the MCP server or the skill, and taking it back.

mod agents;
mod edit;
mod json;
mod receipts;
mod report;
mod toml;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use kenning_engine::project::Project;
use kenning_engine::{Error, Result};

use crate::screen::Screen;
use crate::session::Session;
use agents::{Agent, Places, Target};
use edit::Editor;
use report::{Change, Report};

#[derive(Subcommand)]
pub enum Command {
    /// Register the MCP server with your coding agents
    #[command(
        after_help = "Examples:\n  kenning install\n  kenning install claude --project --dry-run\n  kenning install codex --cli"
    )]
    Install {
        #[command(flatten)]
        options: Options,
        /// Install a skill that drives the command line, in place of the server
        #[arg(long)]
        cli: bool,
    },
    /// Take out what install added, and nothing else
    #[command(after_help = "Examples:\n  kenning uninstall\n  kenning uninstall cursor --project")]
    Uninstall {
        #[command(flatten)]
        options: Options,
        /// Take out the skill alone
        #[arg(long)]
        cli: bool,
    },
}

#[derive(Args)]
pub struct Options {
    /// [default: those that are on this machine]
    #[arg(value_name = "AGENT", ignore_case = true)]
    agents: Vec<Agent>,
    /// Edit this repository's own config, which can be committed, and not yours
    // It takes the place of the global option of that name, and so must have its type.
    #[arg(long, num_args = 0, default_missing_value = ".")]
    project: Option<PathBuf>,
    /// Show the changes, and make none
    #[arg(long)]
    dry_run: bool,
}

pub fn run(command: Command, session: &Session) -> Result<ExitCode> {
    let (Command::Install { options, .. } | Command::Uninstall { options, .. }) = &command;
    let root = (options.project.as_ref()).map(|folder| project_root(session, folder));
    let places = Places::new(&session.settings, root.transpose()?)?;
    let mut editor = Editor::new(&session.settings, places.project(), options.dry_run)?;

    let mut changes: Vec<Change> = Vec::new();
    for (agent, target) in targets(&command, &places)? {
        let outcome = match command {
            Command::Install { .. } => editor.install(&target),
            Command::Uninstall { .. } => editor.uninstall(&target),
        };
        changes.push(Change::new(agent, &target, outcome, options.dry_run));
    }

    let report = Report::new(changes, matches!(command, Command::Install { .. }), options.dry_run);
    session.show(&report, None)?;
    report.errors().for_each(Screen::error);
    Ok(report.errors().next().map_or(ExitCode::SUCCESS, |_| ExitCode::from(2)))
}

/// The files to edit, each once: several agents share a folder of skills.
fn targets(command: &Command, places: &Places) -> Result<Vec<(Agent, Target)>> {
    let (agents, server, skill) = match command {
        Command::Install { options, cli } if options.agents.is_empty() => (present_agents(places)?, !cli, *cli),
        Command::Install { options, cli } => (options.agents.clone(), !cli, *cli),
        Command::Uninstall { options, cli } if options.agents.is_empty() => {
            (Agent::value_variants().to_vec(), !cli, true)
        }
        Command::Uninstall { options, cli } => (options.agents.clone(), !cli, true),
    };
    let mut targets: Vec<(Agent, Target)> = Vec::new();
    for agent in agents {
        let server = server.then(|| places.server(agent));
        for target in server.into_iter().chain(skill.then(|| places.skill(agent))) {
            if targets.iter().all(|(_, other)| other.file != target.file) {
                targets.push((agent, target));
            }
        }
    }
    Ok(targets)
}

fn present_agents(places: &Places) -> Result<Vec<Agent>> {
    let all = Agent::value_variants().iter().copied();
    let present: Vec<_> = all.filter(|agent| places.is_present(*agent)).collect();
    if present.is_empty() {
        let next_step = "name one: claude, codex, cursor, vscode, gemini or zed";
        return Err(Error::new("found no coding agent on this machine", next_step));
    }
    Ok(present)
}

fn project_root(session: &Session, folder: &Path) -> Result<PathBuf> {
    let project = Project::to_index(&session.settings, None, &session.cwd.join(folder))?;
    project.check_indexable()?;
    Ok(project.path().to_owned())
}
