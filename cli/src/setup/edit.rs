//! Adding to and taking from one file, without harm to anything else in it.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use kenning_engine::project::{Lock, Root, Settings, replace_file, replace_private_file};
use kenning_engine::{Error, Result};

use super::agents::{Content, Target};
use super::json::Json;
use super::receipts::{Receipt, Receipts};
use super::toml::Toml;

const SKILL: &str = include_str!("../../plugin/skills/kenning/SKILL.md");
const BOM: &str = "\u{feff}";
const MAX_LINKS: usize = 40;

/// A config's syntax tree, as far as the server's entry goes.
pub trait Config {
    fn entry(&self) -> Entry;
    fn has_table(&self) -> bool;
    /// Adds the entry. Of one that is there, changes the command alone.
    fn add(&mut self);
    fn remove(&mut self, keep_table: bool);
    fn is_empty(&self) -> bool;
    fn text(&self) -> String;
}

#[derive(PartialEq)]
pub enum Entry {
    Absent,
    Current,
    /// It starts another copy of kenning.
    Outdated,
    /// The user's own, under our name.
    Foreign,
}

/// A file's text before and after; `None` where there is no file.
pub enum Outcome {
    Edited {
        before: Option<String>,
        after: Option<String>,
    },
    Unchanged,
    /// What is there under our name is the user's own work.
    LeftAlone,
}

pub struct Editor<'a> {
    project: Option<&'a Path>,
    receipts: Receipts,
    /// `None` in a dry run.
    lock: Option<Lock>,
}

/// A target's file as it is now.
struct Found<'a> {
    target: &'a Target,
    /// With links followed, so that they survive.
    file: PathBuf,
    text: Option<String>,
    receipt: Option<Receipt>,
}

impl<'a> Editor<'a> {
    pub fn new(settings: &Settings, project: Option<&'a Path>, dry_run: bool) -> Result<Self> {
        let home = settings.home.as_deref();
        let home = home.ok_or_else(|| Error::new("cannot find kenning's folder", "set HOME"))?;
        let lock = || {
            let refuse = |cause| Error::io("write to", home, &cause);
            fs::create_dir_all(home).map_err(refuse)?;
            Root::new(home)?.lock("").map_err(refuse)
        };
        Ok(Self { project, lock: (!dry_run).then(lock).transpose()?, receipts: Receipts::load(home) })
    }

    pub fn install(&mut self, target: &Target) -> Result<Outcome> {
        let found = self.find(target)?;
        let config = found.config()?;
        let entry = found.entry(config.as_deref());
        match entry {
            Entry::Current => return Ok(Outcome::Unchanged),
            Entry::Foreign => return Ok(Outcome::LeftAlone),
            Entry::Absent | Entry::Outdated => {}
        }
        let had_table = config.as_ref().is_some_and(|config| config.has_table());
        let after = config.map_or(SKILL.to_owned(), |mut config| {
            config.add();
            found.with_bom(config.text())
        });
        let missing = found.file.ancestors().skip(1).take_while(|it| !it.exists());
        // After a second install, `uninstall` still goes back to before the first.
        let receipt = match &found.receipt {
            Some(first) if entry == Entry::Outdated => {
                let original = found.without_ours()?;
                Receipt::new(original.as_deref(), &after, first.had_table, first.folders_made)
            }
            _ => Receipt::new(found.text.as_deref(), &after, had_table, missing.count()),
        };
        self.apply(found, Some(after), Some(receipt))
    }

    pub fn uninstall(&mut self, target: &Target) -> Result<Outcome> {
        let found = self.find(target)?;
        match found.entry(found.config()?.as_deref()) {
            Entry::Absent => Ok(Outcome::Unchanged),
            Entry::Foreign => Ok(Outcome::LeftAlone),
            Entry::Current | Entry::Outdated => {
                let after = found.without_ours()?;
                self.apply(found, after, None)
            }
        }
    }

    fn find<'t>(&self, target: &'t Target) -> Result<Found<'t>> {
        let refuse = |cause| Error::io("read", &target.file, &cause);
        let file = follow_links(&target.file, MAX_LINKS).map_err(refuse)?;
        if self.project.is_some_and(|root| !file.starts_with(root)) {
            let what = format!("{} leads out of the project by a link", target.file.display());
            return Err(Error::new(what, "remove the link, or leave out --project"));
        }
        let text = match fs::metadata(&file) {
            Ok(metadata) if metadata.is_file() => Some(fs::read_to_string(&file).map_err(refuse)?),
            Ok(_) => return Err(refuse(io::Error::other("not a regular file"))),
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            Err(cause) => return Err(refuse(cause)),
        };
        Ok(Found { target, receipt: self.receipts.get(&file).cloned(), file, text })
    }

    fn apply(&mut self, found: Found, after: Option<String>, receipt: Option<Receipt>) -> Result<Outcome> {
        let refuse = |cause| Error::io("write", &found.file, &cause);
        // Renaming over a file would succeed even where its owner has forbidden changes.
        if fs::metadata(&found.file).is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(refuse(ErrorKind::PermissionDenied.into()));
        }
        if self.lock.is_some() {
            let folders = found.file.ancestors().skip(1);
            if let Some(text) = &after {
                folders.take(1).try_for_each(fs::create_dir_all).map_err(refuse)?;
                // An agent may later put its credentials in a config of the user's that we made.
                let replace = if self.project.is_some() { replace_file } else { replace_private_file };
                replace(&found.file, text.as_bytes())?;
            } else {
                fs::remove_file(&found.file).map_err(refuse)?;
                // Only an empty folder can be removed, so one that has since been put to use stays.
                let _ = folders.take(found.folders_made()).try_for_each(fs::remove_dir);
            }
            self.receipts.set(&found.file, receipt)?;
        }
        Ok(Outcome::Edited { before: found.text, after })
    }
}

impl<'a> Found<'a> {
    /// `None` for the skill, which is a whole file.
    fn config(&self) -> Result<Option<Box<dyn Config + 'a>>> {
        let text = self.text.as_deref().unwrap_or_default();
        let text = text.strip_prefix(BOM).unwrap_or(text);
        let parsed: Result<Box<dyn Config>, String> = match &self.target.content {
            Content::Skill => return Ok(None),
            Content::Json(server) => Json::parse(text, server).map(|it| Box::new(it) as _),
            Content::Toml(server) => Toml::parse(text, server).map(|it| Box::new(it) as _),
        };
        parsed.map(Some).map_err(|cause| {
            let what = format!("{} was left alone: {cause}", self.target.file.display());
            Error::new(what, "repair it and try again")
        })
    }

    fn entry(&self, config: Option<&dyn Config>) -> Entry {
        match (config, &self.text) {
            (Some(config), _) => config.entry(),
            (None, None) => Entry::Absent,
            (None, Some(text)) if text.lines().eq(SKILL.lines()) => Entry::Current,
            (None, Some(_)) if self.untouched().is_some() => Entry::Outdated,
            (None, Some(_)) => Entry::Foreign,
        }
    }

    /// The receipt and the text, if the file is just as `install` left it.
    fn untouched(&self) -> Option<(&Receipt, &str)> {
        let both = self.receipt.as_ref().zip(self.text.as_deref());
        both.filter(|(receipt, text)| receipt.matches(text))
    }

    /// The file's text less what `install` added; `None` if that was the whole file.
    fn without_ours(&self) -> Result<Option<String>> {
        if let Some((receipt, text)) = self.untouched() {
            return Ok(receipt.undo(text));
        }
        let Some(mut config) = self.config()? else {
            return Ok(None);
        };
        config.remove(self.receipt.as_ref().is_some_and(|it| it.had_table));
        let made_file = self.receipt.as_ref().is_none_or(Receipt::made_file);
        let is_spent = config.is_empty() && made_file && !self.target.file.is_symlink();
        Ok((!is_spent).then(|| self.with_bom(config.text())))
    }

    fn folders_made(&self) -> usize {
        let own_folders = usize::from(matches!(self.target.content, Content::Skill));
        (self.receipt.as_ref()).map_or(own_folders, |receipt| receipt.folders_made)
    }

    fn with_bom(&self, text: String) -> String {
        match self.text.as_ref().is_some_and(|old| old.starts_with(BOM)) {
            true => format!("{BOM}{text}"),
            false => text,
        }
    }
}

/// Where `path` really is, or would be if it were made.
fn follow_links(path: &Path, links_left: usize) -> io::Result<PathBuf> {
    let missing = match fs::canonicalize(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => cause,
        resolved => return resolved,
    };
    let (Some(folder), Some(name), 1..) = (path.parent(), path.file_name(), links_left) else {
        return Err(missing);
    };
    let folder = follow_links(folder, links_left)?;
    match fs::read_link(path) {
        Ok(target) => follow_links(&folder.join(target), links_left - 1),
        Err(_) => Ok(folder.join(name)),
    }
}
