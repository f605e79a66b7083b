//! Cutting answers down, to a number of rows or a number of bytes, while counting what was cut.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};

use super::at_most;

/// Some agents cut a result at 10 KB without a word, so an answer stays under it.
pub const DEFAULT_BYTES: usize = 10_000;

/// A string longer than this may be cut, like a list of its lines.
const LONG_TEXT: usize = 400;
/// How many times the usual share a favoured list gets.
const FAVOUR: usize = 5;
/// Room for one entry of `truncated`, beyond its key.
const COUNT_BYTES: usize = 12;

/// How many rows each list of an answer leaves out. A nested list is keyed like `by_depth.2`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Truncated(BTreeMap<String, usize>);

impl Truncated {
    pub fn add(&mut self, list: &str, left_out: usize) {
        if left_out > 0 {
            *self.0.entry(list.to_owned()).or_default() += left_out;
        }
    }

    /// Keeps the first `limit` rows, or all if it is 0.
    pub fn cut<T>(&mut self, list: &str, rows: &mut Vec<T>, limit: usize) {
        self.add(list, rows.len().saturating_sub(at_most(limit)));
        rows.truncate(at_most(limit));
    }

    pub fn of(&self, list: &str) -> usize {
        self.0.get(list).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.0.values().sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The size that an answer's JSON must stay under, and how to share it out.
pub struct Budget<'a> {
    /// 0 means no limit.
    pub bytes: usize,
    pub favoured: &'a [&'a str],
    /// How to get the rest, added as `hint` to any answer that leaves something out.
    pub hint: &'a str,
}

impl Budget<'_> {
    /// The answer as compact JSON. If it is too large, every list keeps a head of about the same
    /// size, so that one long list cannot crowd out the short ones.
    pub fn fit(&self, answer: &impl Serialize) -> serde_json::Result<String> {
        let Value::Object(mut object) = serde_json::to_value(answer)? else {
            return serde_json::to_string(answer);
        };
        let was_cut = |object: &Map<_, _>| match object.get("truncated") {
            Some(Value::Object(counts)) => !counts.is_empty(),
            _ => false,
        };
        if was_cut(&object) {
            object.insert("hint".into(), self.hint.into());
        }
        let whole = serde_json::to_string(&object)?;
        if whole.len() < at_most(self.bytes) {
            return Ok(whole);
        }
        object.insert("hint".into(), self.hint.into());
        let mut counts = match object.insert("truncated".into(), Map::new().into()) {
            Some(Value::Object(counts)) => counts,
            _ => Map::new(),
        };
        let mut lists = Vec::new();
        detach(&mut object, &mut Vec::new(), &mut lists);
        for list in &mut lists {
            let shortened = list.shorten_texts(self.bytes / 4);
            counts.extend((shortened > 0).then(|| (format!("{}.text", list.key), shortened.into())));
        }
        let reserved: usize = lists.iter().map(|l| l.key.len() + COUNT_BYTES).sum();
        let fixed = json_len(&object) + json_len(&counts) + reserved;
        self.share(&mut lists, self.bytes.saturating_sub(fixed + 1));
        for list in lists {
            list.attach(&mut object, &mut counts);
        }
        object.insert("truncated".into(), counts.into());
        serde_json::to_string(&object)
    }

    /// Gives rows one at a time to whichever list has had the least so far.
    fn share(&self, lists: &mut [List], mut room: usize) {
        let load = |list: &List| match self.favoured.contains(&list.key.as_str()) {
            true => list.spent,
            false => list.spent * FAVOUR,
        };
        let mut open: Vec<&mut List> = lists.iter_mut().collect();
        while let Some(next) = (0..open.len()).min_by_key(|&i| load(open[i])) {
            let list = &mut *open[next];
            match list.items.get(list.kept).map(|item| list.cost(item)) {
                Some(cost) if cost <= room => {
                    room -= cost;
                    list.spent += cost;
                    list.kept += 1;
                }
                _ => drop(open.remove(next)),
            }
        }
    }
}

/// An array or a long text, taken out of an answer to be put back shorter.
struct List {
    place: Vec<String>,
    key: String,
    is_text: bool,
    items: Vec<Value>,
    kept: usize,
    spent: usize,
}

impl List {
    fn cost(&self, item: &Value) -> usize {
        // A row adds a comma; a piece of text shares its quotes with the others.
        if self.is_text { json_len(item) - 2 } else { json_len(item) + 1 }
    }

    /// Abridges the huge texts in rows, so that one cannot hide its row and all after it. Says how many.
    fn shorten_texts(&mut self, max_bytes: usize) -> usize {
        let fields = self.items.iter_mut().flat_map(|row| match row {
            Value::Object(fields) => fields.values_mut().collect(),
            Value::Array(cells) => cells.iter_mut().collect(),
            _ => Vec::new(),
        });
        let mut shortened = 0;
        for field in fields {
            if let Value::String(text) = field
                && text.len() > max_bytes.max(LONG_TEXT)
            {
                *text = abridged(text, max_bytes.max(LONG_TEXT));
                shortened += 1;
            }
        }
        shortened
    }

    fn attach(mut self, object: &mut Map<String, Value>, counts: &mut Map<String, Value>) {
        let tail = self.items.split_off(self.kept);
        let text = |items: &[Value]| items.iter().filter_map(Value::as_str).collect::<String>();
        let (head, left_out) = if self.is_text {
            (text(&self.items).into(), text(&tail).lines().count())
        } else {
            (Value::Array(self.items), tail.len())
        };
        if left_out > 0 {
            let before = counts.get(&self.key).and_then(Value::as_u64).unwrap_or(0);
            counts.insert(self.key, (before + left_out as u64).into());
        }
        if let Some((first, rest)) = self.place.split_first() {
            let slot = rest.iter().fold(&mut object[first], |at, key| &mut at[key]);
            *slot = head;
        }
    }
}

/// Empties every array and long text of `object` into `lists`.
fn detach(object: &mut Map<String, Value>, place: &mut Vec<String>, lists: &mut Vec<List>) {
    for (key, value) in object.iter_mut().filter(|(key, _)| *key != "hint") {
        place.push(key.clone());
        let is_text = value.is_string();
        let items = match value {
            Value::Array(rows) => std::mem::take(rows),
            Value::String(text) if text.len() > LONG_TEXT => pieces(&std::mem::take(text)),
            Value::Object(inner) => {
                detach(inner, place, lists);
                Vec::new()
            }
            _ => Vec::new(),
        };
        if !items.is_empty() {
            lists.push(List { place: place.clone(), key: place.join("."), is_text, items, kept: 0, spent: 0 });
        }
        place.pop();
    }
}

/// The lines of a text, with any very long one in several pieces.
fn pieces(text: &str) -> Vec<Value> {
    let mut pieces = Vec::new();
    for mut line in text.split_inclusive('\n') {
        while !line.is_empty() {
            let (piece, rest) = line.split_at(line.floor_char_boundary(LONG_TEXT));
            pieces.push(piece.into());
            line = rest;
        }
    }
    pieces
}

pub(super) fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |bytes| bytes.len())
}

/// The start of a text, with an ellipsis if there is more.
pub fn abridged(text: &str, max_bytes: usize) -> String {
    match text.len() <= max_bytes {
        true => text.to_owned(),
        false => format!("{}…", &text[..text.floor_char_boundary(max_bytes)]),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fit(answer: &Value, bytes: usize) -> Value {
        let budget = Budget { bytes, favoured: &["by_depth.1"], hint: "ask for more" };
        let text = budget.fit(answer).unwrap();
        assert!(text.len() < at_most(bytes), "{} bytes", text.len());
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn an_answer_that_fits_is_untouched() {
        let answer = json!({"rows": [1, 2, 3], "truncated": {}});
        assert_eq!(fit(&answer, 100), answer);
        assert_eq!(fit(&answer, 0), answer);
    }

    #[test]
    fn short_lists_survive_and_every_cut_row_is_counted() {
        let rows: Vec<String> = (0..500).map(|n| format!("row \"{n}\"")).collect();
        let answer = json!({
            "by_depth": {"1": rows, "2": rows}, "memories": ["keep me"], "truncated": {"by_depth.2": 7},
        });
        for bytes in [300, 1000, 4000] {
            let cut = fit(&answer, bytes);
            let kept = |depth: &str| cut["by_depth"][depth].as_array().unwrap().len() as u64;
            assert_eq!(cut["memories"], json!(["keep me"]));
            assert_eq!(cut["by_depth"]["1"][0], "row \"0\"");
            assert!(kept("1") > kept("2"));
            assert_eq!(cut["truncated"]["by_depth.1"], 500 - kept("1"));
            assert_eq!(cut["truncated"]["by_depth.2"], 507 - kept("2"));
            assert_eq!(cut["hint"], "ask for more");
        }
    }

    #[test]
    fn one_huge_row_hides_no_others() {
        let cut = fit(&json!({"memories": [{"content": "x".repeat(50_000)}, {"content": "short"}]}), 10_000);
        assert_eq!(cut["memories"][1]["content"], "short");
        assert_eq!(cut["truncated"], json!({"memories.text": 1}));
    }

    #[test]
    fn text_is_cut_between_lines_unless_one_line_is_too_long() {
        let cut = fit(&json!({"source": "let é = 1;\n".repeat(1000)}), 1000);
        let kept = cut["source"].as_str().unwrap();
        assert!(kept.ends_with(";\n"));
        assert_eq!(cut["truncated"]["source"], 1000 - kept.lines().count());

        let cut = fit(&json!({"source": "é".repeat(10_000)}), 1000);
        assert!(cut["source"].as_str().unwrap().starts_with("éé"));
        assert_eq!(cut["truncated"]["source"], 1);
    }
}
