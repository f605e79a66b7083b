//! `remember`: saving a new memory with its links, or for an agent amending an old one.

use std::io::ErrorKind;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::amend::{self, Amendment, writable};
use super::anchor::{CodeRef, Tracker};
use super::catalogue::read_memory;
use super::file::{Category, Memory, Verdict, with_plain_line_ends};
use super::link::{AmbiguousName, Unlinked, link};
use super::{mentions, path_of};
use crate::project::{Root, View};
use crate::query::{Outcome, Query, Truncated};
use crate::{Error, Result};

const SLUG_WORDS: usize = 4;
const SLUG_BYTES: usize = 32;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Remember {
    /// Put symbol names in backticks to link them
    pub content: Option<String>,
    #[schemars(with = "Option<String>", extend("enum" = Category::ALL))]
    pub category: Option<Category>,
    pub rationale: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// More symbols or files to link
    #[serde(default)]
    pub about: Vec<String>,
    /// Id of a memory that this replaces
    pub supersedes: Option<String>,
    /// A memory to amend, instead of content
    pub id: Option<String>,
    #[schemars(with = "Option<String>", extend("enum" = ["worked", "failed"]))]
    pub outcome: Option<Verdict>,
    pub outcome_reason: Option<String>,
    /// With id; false restores
    pub archive: Option<bool>,
}

#[derive(Debug, Default, Serialize)]
pub struct RememberAnswer {
    pub id: String,
    pub code_refs: Vec<CodeRef>,
    /// Names that fit several symbols, none of which was linked.
    pub ambiguous: Vec<AmbiguousName>,
    /// Names that fit nothing yet.
    pub unresolved: Vec<String>,
    /// What was done to an older memory.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub done: Vec<&'static str>,
    pub truncated: Truncated,
}

impl Query for Remember {
    type Answer = RememberAnswer;

    fn run(&self, view: &View) -> Outcome<RememberAnswer> {
        let root = writable(view.root())?;
        if let Some(id) = &self.id {
            return Ok(self.amend(root, id)?);
        }
        let tracker = Tracker::new(view.snapshot());
        let mut memory = self.memory()?;
        let unlinked = link(view, &tracker, &mut memory);
        Ok(RememberAnswer {
            code_refs: memory.links.iter().map(|anchor| tracker.code_ref(anchor)).collect(),
            ..self.save(root, &memory, unlinked)?
        })
    }
}

impl Remember {
    /// Saves the memory in a folder that has no index yet, for `relink` to link later.
    pub fn unlinked(&self, root: &Root) -> Result<RememberAnswer> {
        let memory = self.memory()?;
        let named = mentions(&memory.content).into_iter().filter(|mention| mention.is_surely_code);
        let unresolved = memory.about.iter().cloned().chain(named.map(|mention| mention.name.to_owned())).collect();
        self.save(root, &memory, Unlinked { unresolved, ..Unlinked::default() })
    }

    fn memory(&self) -> Result<Memory> {
        let content = with_plain_line_ends(self.content.as_deref().unwrap_or_default().trim());
        if content.is_empty() {
            return Err(Error::new("there is nothing to remember", "give some text as the content"));
        }
        let filled = |texts: &[String]| {
            texts.iter().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).collect()
        };
        Ok(Memory {
            content,
            category: self.category.unwrap_or_default(),
            created: Timestamp::from_microsecond(Timestamp::now().as_microsecond()).ok(),
            rationale: self.rationale.clone().filter(|text| !text.trim().is_empty()),
            tags: filled(&self.tags),
            about: filled(&self.about),
            outcome: self.outcome,
            outcome_reason: self.outcome_reason.clone(),
            archived: self.archive.unwrap_or(false),
            ..Memory::default()
        })
    }

    fn save(&self, root: &Root, memory: &Memory, unlinked: Unlinked) -> Result<RememberAnswer> {
        let refused = |reason| Error::new(format!("cannot save the memory: {reason}"), "shorten it to plain text");
        // A mistaken id is refused before anything is written.
        if let Some(older) = &self.supersedes {
            read_memory(root, &amend::find(root, older)?)
                .map_err(|reason| Error::new(format!("cannot supersede {older}: {reason}"), "fix its file by hand"))?;
        }
        let id = create(root, &memory.content, &memory.to_text().map_err(refused)?)?;
        let superseded = self.supersedes.as_ref().map(|older| Amendment::Supersede(id.clone()).apply(root, older));
        Ok(RememberAnswer {
            id,
            ambiguous: unlinked.ambiguous,
            unresolved: unlinked.unresolved,
            done: superseded.transpose()?.map(|amended| amended.done).into_iter().collect(),
            ..RememberAnswer::default()
        })
    }

    fn amend(&self, root: &Root, id: &str) -> Result<RememberAnswer> {
        let outcome = self.outcome.map(|verdict| Amendment::Outcome(verdict, self.outcome_reason.clone()));
        let archive = self.archive.map(|archive| if archive { Amendment::Archive } else { Amendment::Restore });
        let is_new_too = self.content.is_some() || self.rationale.is_some() || self.supersedes.is_some();
        if is_new_too || !(self.tags.is_empty() && self.about.is_empty()) || (outcome.is_none() && archive.is_none()) {
            let next = "give it with outcome or archive alone; to reword a memory, give content and supersedes";
            return Err(Error::new("id amends a memory", next));
        }
        let mut answer = RememberAnswer::default();
        for amendment in outcome.into_iter().chain(archive) {
            let amended = amendment.apply(root, id)?;
            answer.id = amended.id;
            answer.done.push(amended.done);
        }
        Ok(answer)
    }
}

/// Writes a file under a new id: its first words for people, and random digits so that two branches
/// never make the same one.
fn create(root: &Root, content: &str, text: &str) -> Result<String> {
    let words = content.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.take(SLUG_WORDS).collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(SLUG_BYTES);
    let slug = Some(slug.trim_end_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("memory");
    loop {
        let id = format!("{slug}-{:06x}", fastrand::u32(..1 << 24));
        let path = path_of(&format!("{id}.md"));
        match root.write_new(&path, text.as_bytes()) {
            Ok(()) => return Ok(id),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists && root.stamp(&path).is_some() => {}
            Err(cause) => return Err(Error::io("write", &root.path().join(path), &cause)),
        }
    }
}
