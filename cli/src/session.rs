//! What every command shares: finding the project, and printing an answer or an error.

use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use kenning_engine::project::{Freshness, Project, Root, Settings, View};
use kenning_engine::query::{Failure, Query, Reply};
use kenning_engine::{Error, Result};
use serde::Serialize;

use crate::args::Global;
use crate::progress::ProgressLine;
use crate::render::Render;
use crate::screen::{self, Screen, Stream};

pub struct Session {
    pub global: Global,
    pub settings: Settings,
    pub cwd: PathBuf,
}

impl Session {
    pub fn new(global: Global) -> Result<Self> {
        let cwd = std::env::current_dir().map_err(|cause| {
            Error::new(format!("cannot find the working folder: {cause}"), "change to a folder that exists")
        })?;
        Ok(Self { global, settings: Settings::from_env(), cwd })
    }

    pub fn freshness(&self) -> Freshness {
        if self.global.no_refresh { Freshness::AsIs } else { Freshness::Checked }
    }

    pub fn project(&self) -> Result<Project> {
        Project::locate(&self.settings, self.global.project.as_deref(), &self.cwd)
    }

    pub fn view(&self) -> Result<View> {
        self.view_of(self.global.project.as_deref())
    }

    /// The graph of the project that `selector` names as `--project` would.
    pub fn view_of(&self, selector: Option<&Path>) -> Result<View> {
        let project = Project::locate(&self.settings, selector, &self.cwd)?;
        ProgressLine::during(|progress| project.open(self.freshness(), progress))
    }

    /// The working folder, if it is in no project yet but could be indexed as one.
    pub fn folder_without_index(&self) -> Option<Root> {
        let is_too_wide = self.cwd.parent().is_none() || self.settings.user_home.as_ref() == Some(&self.cwd);
        let is_unindexed = self.global.project.is_none() && !is_too_wide && self.project().is_err();
        is_unindexed.then(|| Root::new(&self.cwd).ok())?
    }

    /// A SYMBOL argument, with a path that is relative to the working folder made absolute.
    /// That lets any location that kenning prints be given back to it.
    pub fn symbol(&self, text: String) -> String {
        let (path, rest) = text.split_at(text.find(':').unwrap_or(text.len()));
        let is_relative_on_purpose =
            matches!(Path::new(path).components().next(), Some(Component::CurDir | Component::ParentDir));
        let on_disk = self.cwd.join(path);
        if !(is_relative_on_purpose || (path.contains(['.', '/']) && on_disk.is_file())) {
            return text;
        }
        let in_project = on_disk.canonicalize().ok().filter(|path| {
            self.project().is_ok_and(|project| project.root().is_some() && path.starts_with(project.path()))
        });
        in_project.map_or(text.clone(), |path| format!("{}{rest}", path.display()))
    }

    /// Asks the project a question and prints what comes of it.
    pub fn answer<Q: Query<Answer: Render>>(&self, query: &Q) -> Result<ExitCode> {
        self.answer_as(query, |answer| answer)
    }

    /// The same, with the answer in another `form`.
    pub fn answer_as<Q: Query, A: Serialize + Render>(
        &self,
        query: &Q,
        form: impl FnOnce(Q::Answer) -> A,
    ) -> Result<ExitCode> {
        let view = self.view()?;
        match query.ask(&view) {
            Ok(Reply { answer, skipped_files }) => {
                self.show(&Reply { answer: form(answer), skipped_files }, view.root())
            }
            Err(Failure::Miss(miss)) => self.show(&*miss, view.root()),
            Err(Failure::Error(error)) => Err(error),
        }
    }

    /// Prints an answer whose paths are relative to `root`.
    pub fn show<A: Serialize + Render>(&self, answer: &A, root: Option<&Root>) -> Result<ExitCode> {
        if self.global.json {
            print_json(answer)?;
        } else {
            let mut screen = Screen::new(Stream::Answers).within(root.map(Root::path), &self.cwd);
            answer.render(&mut screen);
            screen.finish()?;
        }
        Ok(ExitCode::from(u8::from(!answer.is_found())))
    }
}

fn print_json(answer: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string(answer)
        .map_err(|cause| Error::new(format!("cannot write the answer as JSON: {cause}"), "please report this"))?;
    print(screen::safe_json(json + "\n").as_bytes())
}

/// Writes to standard output. A reader that has gone away is not an error.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write to", Path::new("standard output"), &cause))
        }
        _ => Ok(()),
    }
}

/// Reports an error on standard error, and to a script that asked for JSON on standard output too.
pub fn fail(error: &Error, is_json: bool) -> ExitCode {
    Screen::error(&error.to_string());
    if is_json {
        // The error is on standard error already, should this fail.
        let _ = print_json(&serde_json::json!({ "error": error.to_string() }));
    }
    ExitCode::from(error.exit_status())
}
