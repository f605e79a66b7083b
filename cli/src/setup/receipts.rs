//! What `install` did to each file, kept so that `uninstall` can restore it byte for byte.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use kenning_engine::project::replace_private_file;
use kenning_engine::{Error, Result};
use kenning_index_format::ContentHash;
use serde::{Deserialize, Serialize};

const FILE: &str = "installs.json";
const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// Of the file as `install` left it.
    digest: u64,
    /// `None` if `install` made the file.
    undo: Option<Splice>,
    /// Whether the file had a table of servers already.
    pub had_table: bool,
    /// How many of the folders above the file `install` made.
    pub folders_made: usize,
}

/// Only the stretch that changed is kept, since a config may hold secrets.
#[derive(Clone, Serialize, Deserialize)]
struct Splice {
    start: usize,
    end: usize,
    text: String,
}

impl Receipt {
    pub fn new(before: Option<&str>, after: &str, had_table: bool, folders_made: usize) -> Self {
        Self {
            digest: ContentHash::of(after.as_bytes()).0,
            undo: before.map(|before| Splice::between(after, before)),
            had_table,
            folders_made,
        }
    }

    pub fn made_file(&self) -> bool {
        self.undo.is_none()
    }

    /// Whether nobody has changed the file since.
    pub fn matches(&self, text: &str) -> bool {
        self.digest == ContentHash::of(text.as_bytes()).0
    }

    /// What a file that `matches` held before; `None` if it did not exist.
    pub fn undo(&self, text: &str) -> Option<String> {
        let Splice { start, end, text: old } = self.undo.as_ref()?;
        let kept = text.get(..*start).zip(text.get(*end..));
        Some(kept.map_or(text.to_owned(), |(head, tail)| [head, old, tail].concat()))
    }
}

impl Splice {
    fn between(from: &str, to: &str) -> Self {
        let start = shared_length(from.chars(), to.chars());
        let tail = shared_length(from[start..].chars().rev(), to[start..].chars().rev());
        Self { start, end: from.len() - tail, text: to[start..to.len() - tail].to_owned() }
    }
}

fn shared_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    let shared = a.zip(b).take_while(|(a, b)| a == b);
    shared.map(|(character, _)| character.len_utf8()).sum()
}

#[derive(Serialize, Deserialize)]
pub struct Receipts {
    version: u32,
    files: BTreeMap<String, Receipt>,
    #[serde(skip)]
    home: PathBuf,
}

impl Receipts {
    /// Without its receipt a file still loses its entry, so receipts that are damaged are let go.
    pub fn load(home: &Path) -> Self {
        let bytes = fs::read(home.join(FILE)).unwrap_or_default();
        let saved = serde_json::from_slice::<Self>(&bytes).ok();
        Self { version: VERSION, files: saved.map(|saved| saved.files).unwrap_or_default(), home: home.to_owned() }
    }

    pub fn get(&self, file: &Path) -> Option<&Receipt> {
        self.files.get(&*file.to_string_lossy())
    }

    pub fn set(&mut self, file: &Path, receipt: Option<Receipt>) -> Result<()> {
        let key = file.to_string_lossy().into_owned();
        match receipt {
            Some(receipt) => drop(self.files.insert(key, receipt)),
            None if self.files.remove(&key).is_none() => return Ok(()),
            None => {}
        }
        let path = self.home.join(FILE);
        let refuse = |cause| Error::io("write", &path, &cause);
        if self.files.is_empty() {
            return fs::remove_file(&path).map_err(refuse);
        }
        let text = serde_json::to_vec_pretty(self).map_err(|cause| refuse(cause.into()))?;
        replace_private_file(&path, &text)
    }
}
