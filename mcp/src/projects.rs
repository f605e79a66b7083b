//! Finds the project of each call, and keeps the recent ones watched.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use kenning_engine::project::{Project, Registry, View, Watched};
use kenning_engine::{Error, Result};

use crate::Config;

/// Each holds a mapping and a file watcher, so the least recently used beyond these is dropped.
const MAX_WATCHED: usize = 8;

pub struct Projects {
    config: Config,
    /// The folder or snapshot file that the server was started for.
    served: PathBuf,
    /// The most recently used last.
    watched: Mutex<Vec<(PathBuf, Arc<Watched>)>>,
}

impl Projects {
    pub fn new(config: Config) -> Result<Self> {
        // Some agents start servers in `/`, and say where the project is in the environment.
        let announced = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from).filter(|folder| folder.is_dir());
        let served = match &config.project {
            Some(selector) if config.working_folder.join(selector).is_dir() => config.working_folder.join(selector),
            Some(selector) => {
                Project::locate(&config.settings, Some(selector), &config.working_folder)?.path().to_owned()
            }
            None => announced.unwrap_or_else(|| config.working_folder.clone()),
        };
        Ok(Self { config, served, watched: Mutex::default() })
    }

    pub fn registry(&self) -> Registry {
        Registry::new(&self.config.settings)
    }

    /// The current graph of the named project, or of the one that the server was started for.
    pub fn view(&self, selector: Option<&str>) -> Result<View> {
        let project = match selector {
            Some(selector) => {
                let served = Some(self.served.as_path()).filter(|served| served.is_dir());
                Project::locate_for_agent(&self.config.settings, selector, served)?
            }
            None => self.own_project()?,
        };
        self.watch(project).view()
    }

    fn own_project(&self) -> Result<Project> {
        let Config { settings, project, working_folder, .. } = &self.config;
        if project.is_some() {
            return Project::locate(settings, Some(&self.served), working_folder);
        }
        Project::locate(settings, None, &self.served).or_else(|cause| {
            let mut registered = self.registry().list().unwrap_or_default();
            registered.retain(|project| !project.gone);
            match registered.as_slice() {
                // From a folder that cannot be a project, the only one there is must be meant.
                [only] if self.is_nowhere() => Project::locate(settings, Some(&only.path), working_folder),
                [] => Err(cause),
                _ => Err(Error::new(cause.what(), "pass `project`, with a name from the projects tool")),
            }
        })
    }

    fn is_nowhere(&self) -> bool {
        self.served.parent().is_none() || self.config.settings.user_home.as_deref() == Some(self.served.as_path())
    }

    fn watch(&self, project: Project) -> Arc<Watched> {
        let mut watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |path: &Path| path == project.path();
        let entry = match watched.iter().position(|(path, _)| is_it(path)) {
            Some(position) => watched.remove(position),
            None => (project.path().to_owned(), Arc::new(project.watch(self.config.freshness))),
        };
        if watched.len() >= MAX_WATCHED {
            watched.remove(0);
        }
        watched.push(entry.clone());
        entry.1
    }
}
