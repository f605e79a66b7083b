//! One memory as Markdown with YAML front matter: reading it leniently, and rewriting it gently.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::{Deserialize, Deserializer, Serialize};
use serde_yaml_ng::{Mapping, Value};

use super::anchor::Anchor;
use crate::query::is_default;

/// Raised only when an older release would misread a file. New keys need no new format.
const FORMAT: u32 = 1;
pub const MAX_FILE_BYTES: usize = 1 << 20;
/// The YAML scanner's time grows with the square of the nesting.
const MAX_BRACKET_DEPTH: usize = 200;
const FENCE: &str = "---";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "&str", try_from = "String")]
pub enum Category {
    Decision,
    Pattern,
    Warning,
    #[default]
    Learning,
}

impl Category {
    pub const ALL: [Self; 4] = [Self::Decision, Self::Pattern, Self::Warning, Self::Learning];

    pub fn name(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Pattern => "pattern",
            Self::Warning => "warning",
            Self::Learning => "learning",
        }
    }
}

impl From<Category> for &str {
    fn from(category: Category) -> Self {
        category.name()
    }
}

impl TryFrom<String> for Category {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        (Self::ALL.into_iter().find(|category| category.name().eq_ignore_ascii_case(name.trim())))
            .ok_or_else(|| format!("the category {name:?} is not decision, pattern, warning or learning"))
    }
}

/// How what a memory describes turned out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Worked,
    Failed,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Worked => "worked",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub category: Category,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "time")]
    pub created: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "text")]
    pub rationale: Option<String>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "list")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub outcome: Option<Verdict>,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "text")]
    pub outcome_reason: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub archived: bool,
    #[serde(skip_serializing_if = "is_default", deserialize_with = "text")]
    pub superseded_by: Option<String>,
    /// Symbols that the memory is about, waiting for `relink` to find them.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "list")]
    pub about: Vec<String>,
    /// Names in the text that fitted several symbols. They are never linked later: by the time that
    /// only one is left, it may be the wrong one.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "list")]
    pub ambiguous: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) links: Vec<Anchor>,
    #[serde(skip)]
    pub content: String,
}

impl Memory {
    /// Reads a memory file, or says why it cannot.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = decode(bytes)?;
        let (front, body) = split(&text);
        let mut keys = keys_of(front)?;
        if keys.get("format").and_then(Value::as_u64).is_some_and(|format| format > FORMAT.into()) {
            return Err("it is from a newer release of kenning".to_owned());
        }
        keys.retain(|key, value| key.is_string() && !value.is_null());
        let memory: Self = serde_yaml_ng::from_value(keys.into()).map_err(front_matter_error)?;
        Ok(Self { content: body.trim_start_matches('\n').trim_end().to_owned(), ..memory })
    }

    /// The text of a new file, which is checked to read back as this memory.
    pub fn to_text(&self) -> Result<String, String> {
        let front = serde_yaml_ng::to_string(self).map_err(front_matter_error)?;
        self.checked(format!("{FENCE}\nformat: {FORMAT}\n{front}{FENCE}\n\n{}\n", self.content))
    }

    /// The file `before` with this memory's front matter. Only the keys that differ are rewritten,
    /// so that people's comments, own keys, line ends and text stay as they are.
    pub fn rewrite(&self, before: &[u8]) -> Result<String, String> {
        let text = decode(before)?;
        let (front, body) = split(&text);
        let (old, new) = (Self::parse(before)?.keys()?, self.keys()?);
        let mut lines = front.to_owned();
        let mut merged = keys_of(front)?;
        for key in new.keys().chain(old.keys().filter(|key| !new.contains_key(key))) {
            if old.get(key) != new.get(key) {
                let entry: Mapping = new.get(key).map(|value| (key.clone(), value.clone())).into_iter().collect();
                lines = replace_entry(&lines, key.as_str().unwrap_or_default(), &yaml(&entry)?);
                merged.shift_remove(key);
                merged.extend(entry);
            }
        }
        // Front matter in a style that cannot be edited by lines, such as `{a: 1}`, is written afresh.
        if keys_of(&lines).ok().as_ref() != Some(&merged) {
            lines = yaml(&merged)?;
        }
        let text = format!("{FENCE}\n{lines}{FENCE}\n{body}");
        let has_crlf = before.windows(2).any(|pair| pair == b"\r\n");
        self.checked(if has_crlf { text.replace('\n', "\r\n") } else { text })
    }

    fn keys(&self) -> Result<Mapping, String> {
        match serde_yaml_ng::to_value(self).map_err(front_matter_error)? {
            Value::Mapping(keys) => Ok(keys),
            _ => Ok(Mapping::new()),
        }
    }

    fn checked(&self, text: String) -> Result<String, String> {
        match Self::parse(text.as_bytes())? == *self {
            true => Ok(text),
            false => Err("it would not read back the same".to_owned()),
        }
    }

    /// Warnings and failures come first wherever memories appear unasked.
    pub(super) fn is_urgent(&self) -> bool {
        self.category == Category::Warning || self.outcome == Some(Verdict::Failed)
    }
}

fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("it is larger than {MAX_FILE_BYTES} bytes"));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(with_plain_line_ends(&text)),
        _ => Err("it is not UTF-8 text".to_owned()),
    }
}

pub(super) fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The front matter, which may be empty, and what follows it.
fn split(text: &str) -> (&str, &str) {
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == FENCE) else {
        return ("", text);
    };
    let mut end = opening.len();
    for line in lines {
        if line.trim_end() == FENCE {
            return (&text[opening.len()..end], &text[end + line.len()..]);
        }
        end += line.len();
    }
    ("", text)
}

fn keys_of(front: &str) -> Result<Mapping, String> {
    let mut depths = front.bytes().scan(0_usize, |depth, byte| {
        *depth = match byte {
            b'[' | b'{' => *depth + 1,
            b']' | b'}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_BRACKET_DEPTH) {
        return Err("its front matter is nested too deeply".to_owned());
    }
    // The line that stands in for the fence makes an error's line number that of the file.
    match serde_yaml_ng::from_str(&format!("\n{front}")).map_err(front_matter_error)? {
        Value::Mapping(keys) => Ok(keys),
        Value::Null => Ok(Mapping::new()),
        _ => Err("its front matter is not a list of `key: value` lines".to_owned()),
    }
}

fn front_matter_error(cause: serde_yaml_ng::Error) -> String {
    format!("in its front matter, {}", crate::query::budget::abridged(&cause.to_string(), 300))
}

fn yaml(keys: &Mapping) -> Result<String, String> {
    match keys.is_empty() {
        true => Ok(String::new()),
        false => serde_yaml_ng::to_string(keys).map_err(front_matter_error),
    }
}

/// Puts `entry` in place of a top-level key's lines, or at the end.
fn replace_entry(front: &str, key: &str, entry: &str) -> String {
    let lines: Vec<&str> = front.split_inclusive('\n').collect();
    let is_key = |line: &&str| line.strip_prefix(key).is_some_and(|rest| rest.trim_start().starts_with(':'));
    let Some(start) = lines.iter().position(is_key) else {
        return format!("{front}{entry}");
    };
    let continued = lines[start + 1..].iter().take_while(|line| line.starts_with([' ', '-', '\n'])).count();
    [&lines[..start].concat(), entry, &lines[start + 1 + continued..].concat()].concat()
}

/// A scalar as text: people do not quote a tag such as `2027`.
fn scalar<E: serde::de::Error>(value: Value) -> Result<String, E> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(flag) => Ok(flag.to_string()),
        _ => Err(E::custom("a list or a map stands where text should")),
    }
}

pub(super) fn text<'de, D: Deserializer<'de>>(source: D) -> Result<Option<String>, D::Error> {
    scalar(Value::deserialize(source)?).map(Some)
}

/// A YAML list, or one line with commas.
fn list<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(source)? {
        Value::Sequence(items) => items.into_iter().map(scalar).collect(),
        line => {
            Ok(scalar(line)?.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect())
        }
    }
}

/// An instant, or a date or time with no offset, which is taken as UTC.
fn time<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Timestamp>, D::Error> {
    let text: String = scalar(Value::deserialize(source)?)?;
    let civil = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    match text.parse().ok().or_else(civil) {
        Some(time) => Ok(Some(time)),
        None => Err(serde::de::Error::custom(format!("{text:?} is not a date such as 2027-01-31"))),
    }
}
