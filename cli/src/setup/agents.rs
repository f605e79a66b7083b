//! Where each coding agent keeps its settings, and what kenning's entry in them looks like.

use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use kenning_engine::project::Settings;
use kenning_engine::{Error, Result};
use serde::Serialize;

/// The name of the server's entry, of the skill and of the program.
pub const NAME: &str = "kenning";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    #[value(alias = "claude-code")]
    Claude,
    Codex,
    Cursor,
    #[value(aliases = ["code", "vs-code"])]
    Vscode,
    #[value(alias = "gemini-cli")]
    Gemini,
    Zed,
}

impl Agent {
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Cursor => "Cursor",
            Self::Vscode => "VS Code",
            Self::Gemini => "Gemini CLI",
            Self::Zed => "Zed",
        }
    }

    fn project_file(self) -> &'static str {
        match self {
            Self::Claude => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Cursor => ".cursor/mcp.json",
            Self::Vscode => ".vscode/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Zed => ".zed/settings.json",
        }
    }

    /// The key under which servers are listed.
    fn table(self) -> &'static str {
        match self {
            Self::Claude | Self::Cursor | Self::Gemini => "mcpServers",
            Self::Codex => "mcp_servers",
            Self::Vscode => "servers",
            Self::Zed => "context_servers",
        }
    }

    fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Vscode => "code",
            Self::Gemini => "gemini",
            Self::Zed => "zed",
        }
    }
}

/// A file to edit, and what belongs in it.
pub struct Target {
    pub file: PathBuf,
    pub content: Content,
}

pub enum Content {
    Json(Server),
    Toml(Server),
    Skill,
}

/// The MCP server's entry.
pub struct Server {
    pub table: &'static str,
    pub says_stdio: bool,
    pub command: String,
    pub args: &'static [&'static str],
    /// Some agents pass on almost none of the user's environment.
    pub kenning_home: Option<String>,
}

/// Whether an entry under our name starts the server as `install` would, and not through a
/// wrapper of the user's own.
pub fn is_ours(command: &str, first_argument: Option<&str>) -> bool {
    Path::new(command).file_stem() == Some(NAME.as_ref()) || first_argument == Some("mcp")
}

/// The user's folders, and the project if its own config is the one to edit.
pub struct Places<'a> {
    settings: &'a Settings,
    home: &'a Path,
    project: Option<PathBuf>,
    command: String,
}

impl<'a> Places<'a> {
    pub fn new(settings: &'a Settings, project: Option<PathBuf>) -> Result<Self> {
        let home = settings.user_home.as_deref();
        Ok(Self {
            settings,
            home: home.ok_or_else(|| Error::new("cannot find your home folder", "set HOME"))?,
            // A project's config is committed, so it can hold no path of this machine.
            command: (project.is_none().then(own_path).flatten()).unwrap_or(NAME.to_owned()),
            project,
        })
    }

    pub fn project(&self) -> Option<&Path> {
        self.project.as_deref()
    }

    pub fn is_present(&self, agent: Agent) -> bool {
        let in_project = |root: &Path| root.join(agent.project_file()).exists();
        self.folder(agent).is_dir()
            || self.user_file(agent).exists()
            || self.project().is_some_and(in_project)
            || on_path(agent.program()).next().is_some()
    }

    pub fn server(&self, agent: Agent) -> Target {
        let kenning_home = Settings::folder_from_env("KENNING_HOME").filter(|_| self.project.is_none());
        let server = Server {
            table: agent.table(),
            says_stdio: matches!(agent, Agent::Claude | Agent::Cursor | Agent::Vscode),
            command: self.command.clone(),
            args: match agent {
                // Cursor does not start a server in the folder that is open.
                Agent::Cursor => &["mcp", "-p", "${workspaceFolder}"],
                _ => &["mcp"],
            },
            kenning_home: kenning_home.and_then(|home| home.into_os_string().into_string().ok()),
        };
        Target {
            file: match self.project() {
                Some(root) => root.join(agent.project_file()),
                None => self.user_file(agent),
            },
            content: match agent {
                Agent::Codex => Content::Toml(server),
                _ => Content::Json(server),
            },
        }
    }

    pub fn skill(&self, agent: Agent) -> Target {
        let folder = match (agent, self.project()) {
            (Agent::Claude, Some(root)) => root.join(".claude"),
            (Agent::Claude, None) => self.folder(agent),
            (_, root) => root.unwrap_or(self.home).join(".agents"),
        };
        Target { file: folder.join("skills").join(NAME).join("SKILL.md"), content: Content::Skill }
    }

    /// The agent's own folder of settings.
    fn folder(&self, agent: Agent) -> PathBuf {
        let moved = Settings::folder_from_env;
        let home = || self.home.to_owned();
        match agent {
            Agent::Claude => moved("CLAUDE_CONFIG_DIR").unwrap_or(self.home.join(".claude")),
            Agent::Codex => moved("CODEX_HOME").unwrap_or(self.home.join(".codex")),
            Agent::Cursor => self.home.join(".cursor"),
            Agent::Vscode => (self.settings.application_settings().unwrap_or_else(home)).join("Code"),
            Agent::Gemini => moved("GEMINI_CLI_HOME").unwrap_or_else(home).join(".gemini"),
            Agent::Zed => (self.settings.tool_settings().unwrap_or_else(home)).join("zed"),
        }
    }

    fn user_file(&self, agent: Agent) -> PathBuf {
        match agent {
            Agent::Claude => {
                let moved = Settings::folder_from_env("CLAUDE_CONFIG_DIR");
                moved.as_deref().unwrap_or(self.home).join(".claude.json")
            }
            Agent::Codex => self.folder(agent).join("config.toml"),
            Agent::Cursor => self.folder(agent).join("mcp.json"),
            Agent::Vscode => self.folder(agent).join("User").join("mcp.json"),
            Agent::Gemini | Agent::Zed => self.folder(agent).join("settings.json"),
        }
    }
}

/// This program's full path, since an editor started from the desktop has not the shell's `PATH`.
/// A link to it on `PATH` is preferred, as that outlasts an upgrade.
fn own_path() -> Option<String> {
    let own = env::current_exe().ok()?;
    let real = own.canonicalize().ok()?;
    let link = on_path(NAME).find(|path| path.canonicalize().is_ok_and(|path| path == real));
    link.unwrap_or(own).into_os_string().into_string().ok()
}

fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let paths = folders.into_iter().map(move |folder| folder.join(&name));
    paths.filter(|path| path.is_absolute() && path.is_file())
}
