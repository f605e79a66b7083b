//! Everything on disk that a graph was built from, and how each thing looked at the time.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Component, Path};
use std::time::SystemTime;

use kenning_index_format::ContentHash;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, may_be_script};
use super::rules::MAX_RULE_BYTES;
use crate::disk::platform::Anchor;
use crate::disk::{EntryKind, Root, Status, read_prefix, read_regular};
use crate::error::{Error, Result};
use crate::extract::MAX_FILE_BYTES;
use crate::lang::{self, Lang};

const SHEBANG_BYTES: usize = 256;
/// Room for the index of two million files.
const MAX_GIT_FILE_BYTES: u64 = 256 << 20;

/// Sorted by path. If no item has changed, discovery would find the same files with the same bytes.
#[derive(Clone, Debug)]
pub(crate) struct Inventory {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Item<Text = String> {
    /// From the root. Only a `GitFile` can lie outside it, and then its path is absolute.
    pub path: Text,
    pub role: Role,
    pub(super) seal: Seal,
    /// Of a file's bytes or a folder's listing; `None` if it was not, or could not be, read.
    pub digest: Option<ContentHash>,
    pub size: u32,
    pub(super) hard_linked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Folder,
    /// A source file, or with no language a project file: the builder reads it.
    Input(Option<Lang>),
    /// Neither of those for now: a file with no shebang, or a link to another in the project.
    Bystander,
    /// An ignore file in the project.
    Rules,
    /// Git's index, config or ignore rules. It may be absent, or a link.
    GitFile,
    /// To be reported as skipped. Another item changes when the obstacle goes.
    Blocked(Obstacle),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Obstacle {
    UnreadableFolder,
    NameNotUtf8,
    UnreadableGitIndex,
}

/// A stamp, cut down to what a later comparison needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Seal {
    Absent,
    /// Changed so shortly before it was seen that only its content can tell.
    Unsettled,
    Settled(#[serde(with = "postcard::fixint::le")] u64),
}

impl Inventory {
    /// What the builder is to be told about.
    pub fn inputs(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| item.is_input())
    }

    /// Takes the hashes of the bytes that the builder read, one for each of `inputs`.
    pub fn record_hashes(&mut self, hashes: &[Option<ContentHash>]) {
        let inputs = self.items.iter_mut().filter(|item| item.is_input());
        for (item, hash) in inputs.zip(hashes) {
            item.digest = *hash;
        }
    }

    /// Whether a graph built from `older` is also the graph of this.
    pub fn builds_the_same_as(&self, older: &Self) -> bool {
        self.inputs().count() == older.inputs().count()
            && self.inputs().zip(older.inputs()).all(|(new, old)| {
                let untouched = new.seal == old.seal && new.seal != Seal::Unsettled;
                (&new.path, new.role, new.digest) == (&old.path, old.role, old.digest)
                    && (new.digest.is_some() || untouched)
            })
    }

    pub fn folders(&self) -> impl Iterator<Item = &str> {
        let folders = self.items.iter().filter(|item| item.role == Role::Folder);
        folders.map(|item| item.path.as_str())
    }

    /// An input's bytes, or the reason to skip it.
    pub fn read_input(&self, root: &Root, path: &str) -> Result<Vec<u8>, String> {
        match self.find(path).map(|item| item.role) {
            Some(Role::Blocked(obstacle)) => Err(obstacle.reason().to_owned()),
            _ => read_regular(&root.path().join(path), MAX_FILE_BYTES).map_err(skip_reason),
        }
    }

    pub(super) fn find(&self, path: &str) -> Option<&Item> {
        let first = self.items.partition_point(|item| item.path.as_str() < path);
        let same_path = self.items[first..].iter();
        same_path.take_while(|item| item.path == path).max_by_key(|item| item.is_input())
    }
}

fn skip_reason(cause: io::Error) -> String {
    match cause.kind() {
        ErrorKind::NotFound => "removed while it was being indexed".to_owned(),
        ErrorKind::InvalidInput | ErrorKind::FileTooLarge => cause.to_string(),
        kind => format!("cannot be read: {kind}"),
    }
}

impl Obstacle {
    fn reason(self) -> &'static str {
        match self {
            Self::UnreadableFolder => "a folder that cannot be read",
            Self::NameNotUtf8 => "its name is not UTF-8",
            Self::UnreadableGitIndex => "cannot be read, so tracked files that match an ignore rule are left out",
        }
    }
}

impl Item {
    pub(super) fn blocked(path: String, obstacle: Obstacle) -> Self {
        Self { path, role: Role::Blocked(obstacle), seal: Seal::Absent, digest: None, size: 0, hard_linked: false }
    }

    fn is_input(&self) -> bool {
        matches!(self.role, Role::Input(_) | Role::Blocked(_))
    }

    pub fn lang(&self) -> Option<Lang> {
        match self.role {
            Role::Input(lang) => lang,
            _ => None,
        }
    }
}

impl<Text: AsRef<str>> Item<Text> {
    /// The same item, under a path from another folder.
    pub(super) fn at<Other>(&self, path: Other) -> Item<Other> {
        let Self { role, seal, digest, size, hard_linked, .. } = *self;
        Item { path, role, seal, digest, size, hard_linked }
    }

    /// Whether one `stat` shows that it is as it was. Its path starts at `folder`.
    pub(super) fn is_untouched(&self, folder: &Anchor) -> bool {
        let status = || self.role.status(folder, self.path.as_ref());
        match (self.role, self.seal) {
            (Role::Blocked(_), _) => true,
            (_, Seal::Unsettled) => false,
            (_, Seal::Absent) => status().is_none(),
            (_, Seal::Settled(old)) => status().is_some_and(|now| now.stamp().digest == old),
        }
    }
}

impl Role {
    fn status(self, folder: &Anchor, path: &str) -> Option<Status> {
        match self {
            Self::GitFile => folder.target_status(path).ok(),
            _ => folder.status(path).ok(),
        }
    }
}

/// One look at a project. Each thing is stamped before it is read, so that a change made while
/// it is being read shows in the next check.
pub(super) struct Observer<'a> {
    pub root: &'a Path,
    anchor: Anchor,
    started: SystemTime,
}

impl<'a> Observer<'a> {
    pub fn new(root: &'a Root) -> Result<Self> {
        let root = root.path();
        Ok(Self {
            root,
            anchor: Anchor::open(root).map_err(|cause| Error::io("read", root, &cause))?,
            started: SystemTime::now(),
        })
    }

    pub fn is_untouched(&self, item: &Item) -> bool {
        item.is_untouched(&self.anchor)
    }

    pub fn folder(&self, path: &str) -> (Item, io::Result<Listing>) {
        let status = Role::Folder.status(&self.anchor, path);
        let listing = match status {
            Some(status) if status.kind != EntryKind::Folder => Err(ErrorKind::NotFound.into()),
            _ => Listing::read(self.root, path),
        };
        let digest = listing.as_ref().ok().map(|it| ContentHash(it.digest()));
        (self.item(path, Role::Folder, status, digest), listing)
    }

    /// Observes and reads a `Rules` or a `GitFile`.
    pub fn rule_file(&self, path: &str, role: Role) -> (Item, Option<Vec<u8>>) {
        let status = role.status(&self.anchor, path);
        let file = self.root.join(path);
        let bytes = match role {
            Role::GitFile => fs::canonicalize(file).and_then(|file| read_regular(&file, MAX_GIT_FILE_BYTES)).ok(),
            _ => read_regular(&file, MAX_RULE_BYTES).ok(),
        };
        let digest = bytes.as_deref().map(ContentHash::of);
        (self.item(path, role, status, digest), bytes)
    }

    /// Observes a candidate file. One that was known before is hashed, since that may save a
    /// build; a new one is left for the builder to read.
    pub fn file(&self, path: &str, known: bool) -> Item {
        let status = Role::Bystander.status(&self.anchor, path);
        let role = self.role_of(path, status);
        let digest = (known && role != Role::Bystander)
            .then(|| read_regular(&self.root.join(path), MAX_FILE_BYTES).ok())
            .flatten()
            .map(|bytes| ContentHash::of(&bytes));
        self.item(path, role, status, digest)
    }

    fn role_of(&self, path: &str, status: Option<Status>) -> Role {
        let is_link = status.is_some_and(|status| status.kind == EntryKind::Symlink);
        if is_link && self.links_within(path) {
            return Role::Bystander;
        }
        let lang = Lang::of_path(path).or_else(|| self.script_lang(path, status?));
        if lang.is_some() || lang::is_project_file(path) { Role::Input(lang) } else { Role::Bystander }
    }

    fn script_lang(&self, path: &str, status: Status) -> Option<Lang> {
        if status.kind != EntryKind::File || !may_be_script(path) {
            return None;
        }
        let start = read_prefix(&self.root.join(path), SHEBANG_BYTES).ok()?;
        Lang::of_shebang(start.split(|&byte| byte == b'\n').next()?)
    }

    /// Whether a link names another path in the project, where the file is indexed.
    fn links_within(&self, path: &str) -> bool {
        let Ok(target) = fs::read_link(self.root.join(path)) else {
            return false;
        };
        let depth = path.matches('/').count();
        let end = (target.components()).try_fold(depth, |depth, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
        end.is_some()
    }

    fn item(&self, path: &str, role: Role, status: Option<Status>, digest: Option<ContentHash>) -> Item {
        let seal = match status.map(|status| status.stamp()) {
            None => Seal::Absent,
            Some(stamp) if stamp.is_settled(self.started) => Seal::Settled(stamp.digest),
            Some(_) => Seal::Unsettled,
        };
        Item {
            path: path.to_owned(),
            role,
            seal,
            digest,
            size: status.map_or(0, |status| status.size.try_into().unwrap_or(u32::MAX)),
            hard_linked: status.is_some_and(|status| status.hard_linked),
        }
    }
}
