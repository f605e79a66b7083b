//! Which project a command means.

use std::fs;
use std::path::{Path, PathBuf};

use super::store::Store;
use super::{MEMORIES_FOLDER, Place, Project, Registered, Registry, Settings, SnapshotFile};
use crate::discover::git::Checkout;
use crate::disk::Root;
use crate::error::{Error, Result};

impl Project {
    /// The project that `selector` names (a registered name, a folder or a snapshot file), or
    /// else the one around the working folder.
    pub fn locate(settings: &Settings, selector: Option<&Path>, cwd: &Path) -> Result<Self> {
        let Some(selector) = selector else {
            return Self::around(settings, &Root::new(cwd)?);
        };
        let path = cwd.join(selector);
        match named(settings, selector) {
            Ok(Some(project)) if !project.gone => Ok(Self::of(settings, Root::new(&project.path)?)),
            _ if path.is_dir() => Self::around(settings, &Root::new(&path)?),
            found => match fs::canonicalize(&path) {
                Ok(path) => Ok(Self {
                    settings: settings.clone(),
                    place: Place::Snapshot(SnapshotFile { path, used_from: cwd.to_owned() }),
                }),
                Err(_) => Err(unknown(&selector.to_string_lossy(), found?)),
            },
        }
    }

    /// The folder to index: exactly `path`, or else the project around the working folder, or
    /// else the working folder itself.
    pub fn to_index(settings: &Settings, path: Option<&Path>, cwd: &Path) -> Result<Self> {
        let folder = Root::new(&path.map_or(cwd.to_owned(), |path| cwd.join(path)))?;
        let around = path.is_none().then(|| root_around(settings, &folder));
        Ok(Self::of(settings, around.flatten().unwrap_or(folder)))
    }

    /// The project that an agent names: a registered name, or a folder in a registered project,
    /// in one of its worktrees or under `served`. An agent cannot have anything else indexed.
    pub fn locate_for_agent(settings: &Settings, selector: &str, served: Option<&Path>) -> Result<Self> {
        let found = named(settings, Path::new(selector));
        if let Ok(Some(project)) = &found
            && !project.gone
        {
            return Ok(Self::of(settings, Root::new(&project.path)?));
        }
        // Some clients start their servers in `/`, which grants nothing.
        let served = served.and_then(|folder| Root::new(folder).ok());
        let served = served.filter(|folder| folder.path().parent().is_some());
        let base = served.as_ref().map_or(Path::new(""), Root::path);
        let is_allowed = |folder: &Root| {
            (served.as_ref()).is_some_and(|served| folder.path().starts_with(served.path()))
                || is_in_registered(settings, folder.path())
        };
        match Root::new(&base.join(selector)).ok().filter(is_allowed) {
            Some(folder) => Self::around(settings, &folder),
            None => Err(found?.map_or_else(|| not_served(selector), |project| gone(&project))),
        }
    }

    /// Fails for `/` and the home folder, which are never projects.
    pub fn check_indexable(&self) -> Result<()> {
        check_indexable(&self.settings, self.path())
    }

    fn around(settings: &Settings, folder: &Root) -> Result<Self> {
        match root_around(settings, folder) {
            Some(root) => Ok(Self::of(settings, root)),
            None => {
                check_indexable(settings, folder.path())?;
                Err(no_index(folder.path()))
            }
        }
    }

    fn of(settings: &Settings, root: Root) -> Self {
        Self { settings: settings.clone(), place: Place::Folder(root) }
    }
}

fn named(settings: &Settings, selector: &Path) -> Result<Option<Registered>> {
    match selector.to_str().filter(|it| super::registry::is_name(it)) {
        Some(name) => Registry::new(settings).find(name),
        None => Ok(None),
    }
}

/// The nearest folder at or above `folder` that has an index or is a checkout. Failing that, the
/// nearest that had an index once.
fn root_around(settings: &Settings, folder: &Root) -> Option<Root> {
    let folders = || (folder.path().ancestors()).filter(|it| it.parent().is_some());
    let is_indexed = |folder: &Path| {
        let stores = Store::candidates(settings, &Root::at(folder));
        stores.iter().any(Store::exists)
    };
    let mut submodule = None;
    for folder in folders() {
        if is_indexed(folder) {
            return Some(Root::at(folder));
        }
        match Checkout::at(folder) {
            // Its superproject's index, if there is one, covers it.
            Some(checkout) if checkout.is_submodule() => submodule = submodule.or(Some(folder)),
            // A checkout of the home folder holds the user's settings, not a project.
            Some(_) if is_user_home(settings, folder) => break,
            Some(_) => return Some(Root::at(submodule.unwrap_or(folder))),
            None => {}
        }
    }
    let once_indexed = || {
        let registered = Registry::new(settings).list().unwrap_or_default();
        folders().find(|folder| {
            registered.iter().any(|project| project.path == *folder) || folder.join(MEMORIES_FOLDER).is_dir()
        })
    };
    submodule.or_else(once_indexed).map(Root::at)
}

fn is_in_registered(settings: &Settings, folder: &Path) -> bool {
    let registered = Registry::new(settings).list().unwrap_or_default();
    registered.iter().any(|project| {
        let in_worktree = |checkout: Checkout| {
            let within = project.path.strip_prefix(&checkout.top);
            let mut tops = checkout.worktrees().into_iter();
            within.is_ok_and(|within| tops.any(|top| folder.starts_with(top.join(within))))
        };
        folder.starts_with(&project.path) || Checkout::around(&project.path).is_some_and(in_worktree)
    })
}

/// Where a snapshot's source may be: the projects around the working folder and around the file.
pub(super) fn source_folders(snapshot: &SnapshotFile) -> Vec<PathBuf> {
    let starts = [Some(snapshot.used_from.as_path()), snapshot.path.parent()];
    let starts = starts.into_iter().flatten();
    let starts = starts.filter_map(|folder| Root::new(folder).ok());
    starts
        .flat_map(|folder| [root_around(&Settings::default(), &folder), Some(folder)])
        .filter_map(|root| Some(root?.path().to_owned()))
        .filter(|folder| folder.parent().is_some())
        .collect()
}

/// Refuses the folders that hold everything, which nobody means to index.
pub(super) fn check_indexable(settings: &Settings, folder: &Path) -> Result<()> {
    let what = if folder.parent().is_none() {
        "the root of the file system"
    } else if is_user_home(settings, folder) {
        "your home folder"
    } else {
        return Ok(());
    };
    Err(Error::new(
        format!("{} is {what}, not a project", folder.display()),
        "go to a project's folder, or name a project",
    ))
}

fn is_user_home(settings: &Settings, folder: &Path) -> bool {
    let home = settings.user_home.as_ref();
    home.is_some_and(|home| fs::canonicalize(home).is_ok_and(|home| home == folder))
}

pub(super) fn no_index(folder: &Path) -> Error {
    let what = format!("no index in {}", folder.display());
    Error::new(what, "run \"kenning index\" there")
}

fn unknown(selector: &str, registered: Option<Registered>) -> Error {
    let what = format!("no project, folder or snapshot named \"{selector}\"");
    registered.map_or_else(|| Error::new(what, "\"kenning projects\" lists the projects"), |project| gone(&project))
}

fn not_served(selector: &str) -> Error {
    Error::new(
        format!("\"{selector}\" is not a registered project, or a folder in one"),
        "call `projects` for the list, or have the user run \"kenning index\" there",
    )
}

fn gone(project: &Registered) -> Error {
    let Registered { name, path, .. } = project;
    Error::new(
        format!("the folder of project \"{name}\" is gone: {}", path.display()),
        format!("index it where it is now, or run \"kenning projects --remove {name}\""),
    )
}
