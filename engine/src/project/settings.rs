//! The user's folders, as values: the only place that reads them from the environment.

use std::env;
use std::path::{self, PathBuf};

use crate::discover::UserGit;
use crate::disk::platform;

/// The default has no registry and reads nothing of the user's.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Holds the registry, and the indexes of checkouts that cannot hold their own.
    pub home: Option<PathBuf>,
    pub user_home: Option<PathBuf>,
    /// `$XDG_CONFIG_HOME`, or `~/.config`.
    pub config_home: Option<PathBuf>,
}

impl Settings {
    pub fn from_env() -> Self {
        let user_home = env::home_dir().filter(|home| home.is_absolute());
        let folder =
            |variable, default| Self::folder_from_env(variable).or_else(|| Some(user_home.as_ref()?.join(default)));
        Self { home: folder("KENNING_HOME", ".kenning"), config_home: folder("XDG_CONFIG_HOME", ".config"), user_home }
    }

    /// The folder that an environment variable names, if it is set and not empty.
    pub fn folder_from_env(variable: &str) -> Option<PathBuf> {
        path::absolute(env::var_os(variable)?).ok()
    }

    /// Where desktop applications keep their settings on this system.
    pub fn application_settings(&self) -> Option<PathBuf> {
        let (home, config) = (self.user_home.as_ref()?, self.config_home.as_ref()?);
        Some(platform::application_settings(home, config))
    }

    /// Like `application_settings`, for the tools that use `~/.config` on macOS too.
    pub fn tool_settings(&self) -> Option<PathBuf> {
        let (home, config) = (self.user_home.as_ref()?, self.config_home.as_ref()?);
        Some(platform::tool_settings(home, config))
    }

    pub(super) fn git(&self) -> UserGit {
        UserGit { home: self.user_home.clone(), config_home: self.config_home.clone() }
    }
}
