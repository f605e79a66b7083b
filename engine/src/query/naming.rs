//! From what a user calls a symbol to its node: a uid, a qname, an fqn, a suffix, a path or `path:LINE`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;

use kenning_index_format::{File, Node, NodeKind, Snapshot, Uid};
use serde::Serialize;

use super::budget::abridged;
use super::{Row, Truncated};
use crate::project::View;

const MAX_CANDIDATES: usize = 30;
const MAX_SUGGESTIONS: usize = 5;
/// Nothing real has a longer name, and comparing names costs the square of their length.
const MAX_NAME_BYTES: usize = 300;
/// How many of the nodes with a similar name are compared with the whole text.
const MAX_COMPARED: usize = 2000;

/// The answer to a name that fits no symbol, or several.
#[derive(Clone, Debug, Serialize)]
pub struct Miss {
    pub error: String,
    #[serde(flatten)]
    pub choices: Choices,
    pub truncated: Truncated,
    /// Source files that are not in the graph: the symbol may be in one.
    #[serde(skip_serializing_if = "super::is_default")]
    pub skipped_files: usize,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Choices {
    /// Near misses, nearest first.
    Suggestions(Vec<Row>),
    /// What the name fits, most likely first.
    Candidates(Vec<Row>),
}

/// The one node that `text` names.
pub fn one<'a>(view: &'a View, text: &str) -> Result<Node<'a>, Miss> {
    match all(view, text)?.as_slice() {
        [node] => Ok(*node),
        several => Err(ambiguous(text, several)),
    }
}

/// Every node that `text` could name, most likely first, and at least one.
pub fn all<'a>(view: &'a View, text: &str) -> Result<Vec<Node<'a>>, Miss> {
    let found = matches(view, text);
    if found.is_empty() {
        return Err(unknown(view.snapshot(), &relative(view, text)));
    }
    Ok(found)
}

/// Like [`all`], but with no effort spent on near misses.
pub fn matches<'a>(view: &'a View, text: &str) -> Vec<Node<'a>> {
    let snapshot = view.snapshot();
    let text = relative(view, text);
    let readings = [by_uid, definitions, in_file, by_path, by_module];
    let mut found =
        (readings.iter().map(|reading| reading(snapshot, &text))).find(|found| !found.is_empty()).unwrap_or_default();
    found.sort_by_key(|node| likelihood(*node));
    found
}

/// A sort key that puts production code before tests, and much-used code first.
pub(crate) fn likelihood(node: Node) -> impl Ord + use<> {
    (node.is_test(), Reverse(node.popularity()), node.id())
}

/// The text without its decoration, and with an absolute path made relative to the project.
fn relative<'a>(view: &View, text: &'a str) -> Cow<'a, str> {
    let text = text.trim().trim_matches('`');
    let inside = (view.root()).and_then(|root| Path::new(text).strip_prefix(root.path()).ok());
    match inside.and_then(Path::to_str) {
        Some(path) => path.replace(std::path::MAIN_SEPARATOR, "/").into(),
        None => text.trim_start_matches("./").into(),
    }
}

fn by_uid<'a>(snapshot: &'a Snapshot, text: &str) -> Vec<Node<'a>> {
    let uid = text.parse::<Uid>().ok().filter(|_| text.len() == 16);
    uid.and_then(|uid| snapshot.by_uid(uid)).into_iter().collect()
}

/// Scopes as any language writes them, joined by dots.
fn dotted(text: &str) -> String {
    let joined = ["::", "->", "#", "\\"].iter().fold(text.to_owned(), |text, separator| text.replace(separator, "."));
    let call = joined.strip_suffix("()").unwrap_or(&joined);
    call.trim_start_matches('.').to_owned()
}

/// Whether `suffix` is the whole of `name`, or the part of it after a `separator`.
pub(crate) fn ends_with_part(name: &str, suffix: &str, separator: char) -> bool {
    (name.strip_suffix(suffix)).is_some_and(|head| head.is_empty() || head.ends_with(separator))
}

/// The nodes filed under exactly this name, or under it in another case.
fn named<'a>(snapshot: &'a Snapshot, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    snapshot.named(name).into_iter().map(|id| snapshot.node(id))
}

/// Symbols by fqn or by a suffix of it.
fn definitions<'a>(snapshot: &'a Snapshot, text: &str) -> Vec<Node<'a>> {
    // As written first: `operator()` and `#private` are names, not punctuation.
    let found = with_suffix(snapshot, text);
    let spelled = dotted(text);
    if found.is_empty() && spelled != text { with_suffix(snapshot, &spelled) } else { found }
}

fn with_suffix<'a>(snapshot: &'a Snapshot, suffix: &str) -> Vec<Node<'a>> {
    // A name can itself hold dots, as the key of an object literal does.
    let after_dots = suffix.rmatch_indices('.').map(|(at, _)| &suffix[at + 1..]);
    let mut found: Vec<Node> = (after_dots.take(3).chain([suffix]))
        .flat_map(|name| named(snapshot, name).filter(move |node| node.name() == name))
        .filter(|node| node.kind().is_symbol())
        .filter(|node| {
            // An fqn can start with an import path, whose last folder is the package.
            let has_suffix = |fqn: &str| ends_with_part(fqn, suffix, '.') || ends_with_part(fqn, suffix, '/');
            ends_with_part(node.scoped(), suffix, '.') || has_suffix(&node.fqn()) || has_suffix(&dotted(&node.fqn()))
        })
        .collect();
    // A bare name is never taken for an fqn: that would pick silently among its namesakes.
    if suffix.contains('.') {
        prefer(&mut found, |node| node.fqn() == suffix);
    }
    without_constructors(found)
}

/// Keeps only the nodes that pass, if any does.
fn prefer(nodes: &mut Vec<Node>, is_better: impl Fn(&Node) -> bool) {
    if nodes.iter().any(&is_better) {
        nodes.retain(is_better);
    }
}

/// Where a constructor has the name of its class, the name means the class.
fn without_constructors(mut found: Vec<Node>) -> Vec<Node> {
    prefer(&mut found, |node| {
        let is_its_class = |class: Node| class.kind() == NodeKind::Class && class.name() == node.name();
        node.kind() != NodeKind::Method || !node.parent().is_some_and(is_its_class)
    });
    found
}

/// `path:Scoped.name` and `path:LINE`. A path can hold colons too, so each is tried.
fn in_file<'a>(snapshot: &'a Snapshot, text: &str) -> Vec<Node<'a>> {
    let split = |(at, _)| {
        let (path, rest) = text.split_at(at);
        let files = by_path(snapshot, path).into_iter().filter_map(|node| node.file());
        let mut found: Vec<Node> = files.flat_map(|file| within(file, rest.trim_start_matches(':'))).collect();
        prefer(&mut found, |node| node.qname() == text);
        found
    };
    (text.match_indices(':').take(8).map(split)).find(|found| !found.is_empty()).unwrap_or_default()
}

fn within<'a>(file: File<'a>, place: &str) -> Vec<Node<'a>> {
    // Compilers and grep add a column or the line's text after the line number.
    if let Some(line) = place.split(':').next().and_then(|line| line.parse::<u32>().ok()) {
        let exists = (1..=file.lines()).contains(&line);
        return exists.then(|| file.symbol_at(line).unwrap_or(file.node())).into_iter().collect();
    }
    let (name, line) = match place.rsplit_once('@').map(|(name, line)| (name, line.parse::<u32>())) {
        Some((name, Ok(line))) => (name, Some(line)),
        _ => (place, None),
    };
    let spelled = dotted(name);
    let mut found: Vec<Node> = (file.symbols())
        .filter(|node| [name, &spelled].iter().any(|name| ends_with_part(node.scoped(), name, '.')))
        .filter(|node| line.is_none_or(|line| (node.start_line()..=node.end_line()).contains(&line)))
        .collect();
    prefer(&mut found, |node| node.scoped() == name || node.scoped() == spelled);
    without_constructors(found)
}

/// Files and folders by path, or by the last parts of it.
fn by_path<'a>(snapshot: &'a Snapshot, text: &str) -> Vec<Node<'a>> {
    let path = text.trim_end_matches('/');
    let file = snapshot.file(path).map(|file| file.node());
    if let Some(exact) = file.or_else(|| snapshot.folder(path).map(|folder| folder.node())) {
        return vec![exact];
    }
    named(snapshot, path.rsplit('/').next().unwrap_or(path))
        .filter(|node| !node.kind().is_symbol() && ends_with_part(node.path(), path, '/'))
        .collect()
}

/// Files as an import would spell them, or by path without the extension.
fn by_module<'a>(snapshot: &'a Snapshot, text: &str) -> Vec<Node<'a>> {
    let module = dotted(text);
    let has_stem =
        |node: &Node| (node.path().rsplit_once('.')).is_some_and(|(stem, _)| ends_with_part(stem, text, '/'));
    let mut found: Vec<Node> = named(snapshot, last_part(&module))
        .filter(|node| node.kind() == NodeKind::File)
        .filter(|node| ends_with_part(&node.fqn(), &module, '.') || has_stem(node))
        .collect();
    if module.contains('.') {
        prefer(&mut found, |node| node.fqn() == module);
    }
    found
}

/// The name at the end of a qualified one.
pub(crate) fn last_part(text: &str) -> &str {
    text.rsplit(['.', ':', '/']).next().unwrap_or(text)
}

fn ambiguous(text: &str, found: &[Node]) -> Miss {
    let mut truncated = Truncated::default();
    truncated.add("candidates", found.len().saturating_sub(MAX_CANDIDATES));
    let rows = found.iter().take(MAX_CANDIDATES).map(|node| Row::identified(*node));
    Miss {
        error: format!(
            "\"{}\" is ambiguous: {} definitions fit; give a qname, path:LINE or a uid",
            abridged(text, MAX_NAME_BYTES),
            found.len()
        ),
        choices: Choices::Candidates(rows.collect()),
        truncated,
        skipped_files: 0,
    }
}

fn unknown(snapshot: &Snapshot, text: &str) -> Miss {
    let text = abridged(text, MAX_NAME_BYTES);
    let names_skipped = |path: &str| text.split(':').next().is_some_and(|named| ends_with_part(path, named, '/'));
    let error = match snapshot.skipped().find(|file| names_skipped(file.path)) {
        Some(file) => format!("{} is not in the graph: {}; open the file itself", file.path, file.reason),
        None => format!("no symbol matches \"{text}\"; check the spelling, or use search"),
    };
    Miss {
        error,
        choices: Choices::Suggestions(near_misses(snapshot, &text)),
        truncated: Truncated::default(),
        skipped_files: snapshot.skipped().len(),
    }
}

/// Nodes whose name is near the last part of `text`, ranked by how near the rest is.
fn near_misses(snapshot: &Snapshot, text: &str) -> Vec<Row> {
    let spelled = dotted(text);
    let file_name = text.split(':').next().and_then(|path| path.rsplit('/').next()).unwrap_or(text);
    let name = last_part(&spelled);
    let edits = if name.len() < 5 { 1 } else { 2 };
    let mut near = snapshot.named_like(name, edits);
    if file_name != name {
        near.extend(
            snapshot.named_like(file_name, 2).into_iter().filter(|near| !snapshot.node(near.node).kind().is_symbol()),
        );
    }
    let mut ids: Vec<_> = near.iter().map(|near| near.node).take(MAX_COMPARED).collect();
    if !name.is_empty() {
        ids.extend(snapshot.named_with_prefix(name, MAX_CANDIDATES));
    }
    ids.sort_unstable();
    ids.dedup();

    let wanted = spelled.to_lowercase();
    let distance = |node: Node| {
        let spellings = [node.qname(), node.fqn()].map(|name| abridged(&name, MAX_NAME_BYTES).to_lowercase());
        let distances = spellings.iter().map(|name| strsim::osa_distance(same_depth(name, &wanted), &wanted));
        distances.min()
    };
    let mut nodes: Vec<Node> = ids.into_iter().map(|id| snapshot.node(id)).collect();
    nodes.sort_by_cached_key(|node| (distance(*node), !node.kind().is_symbol(), likelihood(*node)));
    nodes.into_iter().take(MAX_SUGGESTIONS).map(Row::identified).collect()
}

/// The tail of `name` that has as many parts as `other`.
fn same_depth<'a>(name: &'a str, other: &str) -> &'a str {
    const SEPARATORS: [char; 3] = ['.', ':', '/'];
    let start = name.rmatch_indices(SEPARATORS).nth(other.matches(SEPARATORS).count());
    start.map_or(name, |(at, _)| &name[at + 1..])
}
