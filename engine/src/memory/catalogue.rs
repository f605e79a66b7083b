//! A card for each memory file, cached so that a query reads only the files that it shows.

use std::io::ErrorKind;
use std::time::SystemTime;

use kenning_index_format::search_terms;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::file::{Category, MAX_FILE_BYTES, Memory};
use super::{id_of, path_of};
use crate::project::{EntryKind, MEMORIES_FOLDER, Root, Stamp};

const CACHE_FILE: &str = "memories.cache";
/// Seeds the cache's checksum. Change it whenever a card would be made or laid out differently.
const CACHE_VERSION: u64 = 1;
const MAX_CACHE_BYTES: u64 = 1 << 30;
/// Fewer files than this are read sooner than threads start.
const PARALLEL_FROM: usize = 64;

#[derive(Clone, Debug, Serialize)]
pub struct Unreadable {
    pub path: String,
    pub reason: String,
}

/// What is needed to choose among memories without reading them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Card {
    pub file_name: String,
    /// `None` if the file changed too recently for its stamp to prove anything.
    stamp: Option<Stamp>,
    /// Why the file cannot be read.
    pub fault: Option<String>,
    category: u8,
    pub is_archived: bool,
    pub is_urgent: bool,
    /// Microseconds since 1970.
    pub created: i64,
    pub links: SmallVec<[LinkKey; 1]>,
    /// The searchable words, each as the bytes of its [`word_key`], with repeats.
    words: Vec<[u8; 4]>,
}

/// Enough of an anchor to rule out that it leads to a node.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct LinkKey {
    pub uid: [u8; 8],
    pub body: [u8; 8],
    pub name: [u8; 4],
}

pub(super) fn word_key(word: &str) -> [u8; 4] {
    (xxh3_64(word.as_bytes()) as u32).to_le_bytes()
}

/// Tags are filed among the words, under a spelling that no word has.
pub(super) fn tag_key(tag: &str) -> [u8; 4] {
    word_key(&format!("#{}", tag.to_lowercase()))
}

impl Card {
    pub fn new(file_name: &str, memory: Result<Memory, String>) -> Self {
        let blank = Self { file_name: file_name.to_owned(), ..Self::default() };
        let memory = match memory {
            Ok(memory) => memory,
            Err(fault) => return Self { fault: Some(fault), ..blank },
        };
        let texts =
            [&memory.content].into_iter().chain(&memory.rationale).chain(&memory.outcome_reason).chain(&memory.tags);
        let words = texts.flat_map(|text| search_terms(text)).map(|word| word_key(&word));
        Self {
            category: memory.category as u8,
            is_archived: memory.archived,
            is_urgent: memory.is_urgent(),
            created: memory.created.map_or(0, |time| time.as_microsecond()),
            links: (memory.links.iter())
                .map(|anchor| LinkKey {
                    uid: anchor.uid.0.to_le_bytes(),
                    body: anchor.latest_body().to_le_bytes(),
                    name: word_key(anchor.name()),
                })
                .collect(),
            words: words.chain(memory.tags.iter().map(|tag| tag_key(tag))).collect(),
            ..blank
        }
    }

    pub fn id(&self) -> &str {
        id_of(&self.file_name).unwrap_or_default()
    }

    pub fn is(&self, category: Category) -> bool {
        self.category == category as u8
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    pub fn occurrences(&self, key: [u8; 4]) -> usize {
        self.words.iter().filter(|word| **word == key).count()
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Catalogue {
    /// The folder's stamp when it was listed. While that holds, no file has come or gone.
    folder: Option<Stamp>,
    cards: Vec<Card>,
}

pub(super) fn read_memory(root: &Root, file_name: &str) -> Result<Memory, String> {
    let bytes = root.read(&path_of(file_name), MAX_FILE_BYTES as u64);
    Memory::parse(&bytes.map_err(|cause| cause.to_string())?)
}

/// The cards of the files that are in the folder now, in order of name.
pub(super) fn cards(root: &Root, cache: Option<&Root>) -> Result<Vec<Card>, Unreadable> {
    let now = SystemTime::now();
    let Some(folder) = root.stamp(MEMORIES_FOLDER) else {
        return Ok(Vec::new());
    };
    let mut catalogue = cache.and_then(load).unwrap_or_default();
    let folder = Some(folder).filter(|stamp| stamp.is_settled(now));
    let mut has_changed = catalogue.folder != folder;
    if has_changed || folder.is_none() {
        catalogue = Catalogue { folder, cards: relisted(root, catalogue.cards)? };
    }

    let names: Vec<&str> = catalogue.cards.iter().map(|card| card.file_name.as_str()).collect();
    let stamps = root.stamps(MEMORIES_FOLDER, &names);
    let mut stale: Vec<(&mut Card, Option<Stamp>)> = (catalogue.cards.iter_mut().zip(stamps))
        .filter(|(card, stamp)| card.stamp.is_none() || card.stamp != *stamp)
        .collect();
    let renew = |(card, stamp): &mut (&mut Card, Option<Stamp>)| {
        let fresh = Card {
            stamp: stamp.filter(|stamp| stamp.is_settled(now)),
            ..Card::new(&card.file_name, read_memory(root, &card.file_name))
        };
        usize::from(std::mem::replace(*card, fresh) != **card)
    };
    has_changed |= 0 < match stale.len() < PARALLEL_FROM {
        true => stale.iter_mut().map(renew).sum::<usize>(),
        false => stale.par_iter_mut().map(renew).sum(),
    };
    if let Some(cache) = cache.filter(|_| has_changed) {
        save(cache, &catalogue);
    }
    Ok(catalogue.cards)
}

/// A card for each file now in the folder: its old one, or a blank that is yet to be filled in.
fn relisted(root: &Root, old: Vec<Card>) -> Result<Vec<Card>, Unreadable> {
    let entries = match root.list(MEMORIES_FOLDER) {
        Ok(entries) => entries,
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        Err(cause) => return Err(Unreadable { path: MEMORIES_FOLDER.to_owned(), reason: cause.to_string() }),
    };
    let mut old: FxHashMap<String, Card> = old.into_iter().map(|card| (card.file_name.clone(), card)).collect();
    Ok((entries.into_iter())
        .filter(|entry| entry.kind != EntryKind::Folder && id_of(&entry.name).is_some())
        .map(|entry| old.remove(&entry.name).unwrap_or(Card { file_name: entry.name, ..Card::default() }))
        .collect())
}

fn checksum(bytes: &[u8]) -> [u8; 8] {
    xxhash_rust::xxh3::xxh3_64_with_seed(bytes, CACHE_VERSION).to_le_bytes()
}

fn load(cache: &Root) -> Option<Catalogue> {
    let bytes = cache.read(CACHE_FILE, MAX_CACHE_BYTES).ok()?;
    let (body, sum) = bytes.split_last_chunk()?;
    (checksum(body) == *sum).then(|| postcard::from_bytes(body).ok())?
}

/// Without a cache the next query is slower, and no less right, so failure is not reported.
fn save(cache: &Root, catalogue: &Catalogue) {
    if let Ok(mut bytes) = postcard::to_stdvec(catalogue) {
        bytes.extend(checksum(&bytes));
        let _ = cache.write_cache(CACHE_FILE, &bytes);
    }
}
