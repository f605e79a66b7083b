//! What discovery needs from git's own files. They are read directly, so that git need not be
//! installed and nothing that a repository configures is ever run.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk::read_regular;

const MAX_POINTER_BYTES: u64 = 1 << 16;

/// Where the user's own git settings are.
#[derive(Clone, Debug, Default)]
pub(crate) struct UserGit {
    pub home: Option<PathBuf>,
    pub config_home: Option<PathBuf>,
}

impl UserGit {
    /// Later files override earlier ones.
    pub fn config_files(&self) -> impl Iterator<Item = PathBuf> {
        let xdg = self.config_home.as_ref().map(|dir| dir.join("git/config"));
        let home = self.home.as_ref().map(|home| home.join(".gitconfig"));
        xdg.into_iter().chain(home)
    }

    /// The user's ignore file, given the value of `core.excludesFile`.
    pub fn excludes_file(&self, configured: Option<&str>) -> Option<PathBuf> {
        let Some(configured) = configured else {
            return Some(self.config_home.as_ref()?.join("git/ignore"));
        };
        match configured.strip_prefix("~/") {
            Some(rest) => Some(self.home.as_ref()?.join(rest)),
            None => Some(configured.into()),
        }
    }
}

/// A working tree and the folders that hold git's data for it.
#[derive(Clone, Debug)]
pub(crate) struct Checkout {
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// Shared by all the worktrees of one repository.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// The checkout whose top folder is `folder`.
    pub fn at(folder: &Path) -> Option<Self> {
        let dot_git = folder.join(".git");
        let git_dir = if fs::metadata(&dot_git).ok()?.is_dir() { dot_git } else { pointer(&dot_git, "gitdir:")? };
        let common_dir = pointer(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
        Some(Self { top: folder.to_owned(), git_dir, common_dir })
    }

    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// Made by `git worktree add`, even if its repository has since moved.
    pub fn is_linked_worktree(&self) -> bool {
        let listed = || (self.git_dir.parent()).is_some_and(|dir| dir.ends_with("worktrees"));
        self.git_dir != self.common_dir || (listed() && !self.git_dir.exists())
    }

    pub fn is_submodule(&self) -> bool {
        !self.git_dir.starts_with(&self.top) && !self.is_linked_worktree()
    }

    /// The top folders of the repository's worktrees, this one among them.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let linked = fs::read_dir(self.common_dir.join("worktrees"))
            .into_iter()
            .flatten()
            .filter_map(|entry| pointer(&entry.ok()?.path().join("gitdir"), ""));
        linked
            .chain([self.common_dir.clone()])
            .filter(|dot_git| dot_git.ends_with(".git"))
            .filter_map(|dot_git| Some(dot_git.parent()?.to_owned()))
            .collect()
    }

    pub fn index_file(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    /// `None` if git's index cannot be read. A repository with no index tracks nothing.
    pub fn tracked(&self) -> Option<TrackedPaths> {
        let path = self.index_file();
        let Ok(metadata) = fs::metadata(&path) else {
            return Some(TrackedPaths::default());
        };
        if !metadata.is_file() {
            return None;
        }
        let config = read_regular(&self.common_dir.join("config"), super::rules::MAX_RULE_BYTES);
        let config = String::from_utf8_lossy(&config.unwrap_or_default()).into_owned();
        let hash = match config_value(&config, "extensions", "objectformat") {
            Some("sha256") => gix_hash::Kind::Sha256,
            _ => gix_hash::Kind::Sha1,
        };
        let options = gix_index::decode::Options {
            thread_limit: Some(1),
            alloc_limit_bytes: Some((metadata.len() as usize).saturating_mul(64)),
            ..Default::default()
        };
        // The checksum is skipped for speed, so the decoder may meet damage that it does not expect.
        let index = std::panic::catch_unwind(|| gix_index::File::at(&path, hash, true, options).ok());
        let index = index.ok()??;
        let paths = index.entries().iter().map(|entry| entry.path(&index));
        let mut paths: Vec<_> = paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect();
        paths.sort_unstable();
        Some(TrackedPaths(paths))
    }
}

/// The paths in git's index, from the top of the checkout.
#[derive(Debug, Default)]
pub(crate) struct TrackedPaths(Vec<String>);

impl TrackedPaths {
    /// Whether `path` is a tracked file or submodule, or a folder that holds one.
    pub fn covers(&self, path: &str) -> bool {
        let first_from = |from: &str| self.0.get(self.0.partition_point(|p| p.as_str() < from));
        let folder = format!("{path}/");
        first_from(path).is_some_and(|found| found == path)
            || first_from(&folder).is_some_and(|found| found.starts_with(&folder))
    }
}

/// The path that a one-line file such as a worktree's `.git` names.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(read_regular(file, MAX_POINTER_BYTES).ok()?).ok()?;
    let target = file.parent()?.join(text.strip_prefix(prefix)?.trim());
    Some(fs::canonicalize(&target).unwrap_or(target))
}

/// The last value of a one-line setting in a git config file.
pub(super) fn config_value<'a>(config: &'a str, section: &str, key: &str) -> Option<&'a str> {
    let mut in_section = false;
    let mut found = None;
    for line in config.lines().map(str::trim) {
        if let Some((header, _)) = line.split_once(']').filter(|_| line.starts_with('[')) {
            in_section = header[1..].trim().eq_ignore_ascii_case(section);
        } else if let Some((name, value)) = line.split_once('=')
            && in_section
            && name.trim().eq_ignore_ascii_case(key)
        {
            found = match value.trim().strip_prefix('"') {
                Some(quoted) => quoted.split('"').next(),
                None => value.split(['#', ';']).next().map(str::trim),
            };
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_is_read_from_its_own_section() {
        let config = "[Core]\n\texcludesFile = a ; old\n\texcludesfile = \"~/my ignores\"\n\
                      [alias]\n\texcludesfile = b\n";
        let value = config_value(config, "core", "excludesfile");
        assert_eq!(value, Some("~/my ignores"));
        assert_eq!(config_value(config, "core", "ignorecase"), None);
    }

    #[test]
    fn a_folder_is_covered_by_the_files_in_it() {
        let tracked = TrackedPaths(vec!["a-b/x.py".into(), "a/y.py".into()]);
        assert!(tracked.covers("a") && tracked.covers("a/y.py"));
        assert!(!tracked.covers("a-") && !tracked.covers("a/y"));
    }
}
