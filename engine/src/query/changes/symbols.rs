//! Compares the symbols of a file with those that it used to have.

use kenning_index_format::{Node, NodeId, NodeKind, Snapshot, Uid};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::edits::{Change, Edit};
use crate::extract::decode;
use crate::project::View;
use crate::query::Row;
use crate::query::read::lines;

#[derive(Debug, Serialize)]
pub struct Changed {
    /// As it is now, or as it was if it has been removed.
    #[serde(flatten)]
    pub symbol: Row,
    pub change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_signature: Option<String>,
    /// For a removed symbol, the added one that has its body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub now: Option<String>,
    #[serde(skip)]
    pub(super) uid: Uid,
    #[serde(skip)]
    body: u64,
}

impl Changed {
    fn new(node: Node, change: Change) -> Self {
        Self { symbol: Row::new(node), change, old_signature: None, now: None, uid: node.uid(), body: node.body_hash() }
    }
}

/// The changes to the symbols of the edited files, those most likely to break something first.
/// `old` holds at least those files as they were.
pub fn compare(view: &View, old: &Snapshot, edits: &[Edit]) -> Vec<Changed> {
    let mut changed: Vec<Changed> = edits.iter().flat_map(|edit| in_file(view, old, edit)).collect();
    note_renames(&mut changed);
    changed.sort_by_key(|row| (row.symbol.is_test, row.change));
    changed
}

fn in_file(view: &View, old: &Snapshot, edit: &Edit) -> Vec<Changed> {
    let before: Vec<Node> = old.file(&edit.path).into_iter().flat_map(|file| file.symbols()).collect();
    let after: Vec<Node> = edit.new.into_iter().flat_map(|file| file.symbols()).collect();
    let old_text = decode(edit.old.as_deref().unwrap_or_default());
    let new_text = edit.new.and_then(|_| view.source(&edit.path).ok());
    let (old_side, new_side) = (Side::new(&before, &old_text), new_text.as_ref().map(|text| Side::new(&after, text)));

    let pairs = pair(&before, &after);
    let mut changed = Vec::new();
    for &node in &after {
        let Some(&was) = pairs.get(&node.id()) else {
            changed.push(Changed::new(node, Change::Added));
            continue;
        };
        if was.body_hash() == node.body_hash() {
            continue;
        }
        if has_parameters(node) && squeezed(&was.signature()) != squeezed(&node.signature()) {
            let old_signature = Some(was.signature().to_owned());
            changed.push(Changed { symbol: Row::signed(node), old_signature, ..Changed::new(node, Change::Signature) });
        } else if new_side.as_ref().is_none_or(|new_side| !only_members_differ((&old_side, was), (new_side, node))) {
            changed.push(Changed::new(node, Change::Modified));
        }
    }
    let kept: FxHashSet<NodeId> = pairs.values().map(|was| was.id()).collect();
    changed
        .extend(before.iter().filter(|was| !kept.contains(&was.id())).map(|&was| Changed::new(was, Change::Removed)));
    changed
}

/// A constant's signature shows its value, and a new value breaks no caller.
fn has_parameters(node: Node) -> bool {
    node.kind() != NodeKind::Constant
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// For each new symbol its earlier self. Overloads can trade uids, so the same body counts first,
/// then the same uid, and then the same name.
fn pair<'a>(before: &[Node<'a>], after: &[Node]) -> FxHashMap<NodeId, Node<'a>> {
    let keys: [fn(Node) -> u64; 3] = [|node| node.body_hash(), |node| node.uid().0, |_| 0];
    let mut pairs = FxHashMap::default();
    let mut taken = FxHashSet::default();
    for key in keys {
        let mut free: FxHashMap<(&str, u64), Vec<Node>> = FxHashMap::default();
        for &was in before.iter().rev().filter(|was| !taken.contains(&was.id())) {
            free.entry((was.scoped(), key(was))).or_default().push(was);
        }
        for &node in after {
            if !pairs.contains_key(&node.id())
                && let Some(was) = free.get_mut(&(node.scoped(), key(node))).and_then(Vec::pop)
            {
                taken.insert(was.id());
                pairs.insert(node.id(), was);
            }
        }
    }
    pairs
}

/// A file's text and the nesting of its symbols, before or after.
struct Side<'a> {
    lines: Vec<&'a str>,
    members: FxHashMap<NodeId, Vec<Node<'a>>>,
}

impl<'a> Side<'a> {
    fn new(symbols: &[Node<'a>], text: &'a str) -> Self {
        let mut members: FxHashMap<NodeId, Vec<Node>> = FxHashMap::default();
        for (parent, symbol) in symbols.iter().filter_map(|symbol| Some((symbol.parent()?, *symbol))) {
            members.entry(parent.id()).or_default().push(symbol);
        }
        Self { lines: lines(text, 1..=u32::MAX).map(|(_, line)| line).collect(), members }
    }

    /// The lines of a symbol that belong to none of its members, less blank ones and the comments
    /// that introduce a member.
    fn own_lines(&self, node: Node) -> Vec<&'a str> {
        let line = |number: u32| self.lines.get(number.wrapping_sub(1) as usize).map_or("", |line| line.trim());
        let mut own = Vec::new();
        let mut next = node.start_line();
        for member in self.members.get(&node.id()).into_iter().flatten() {
            let mut gap: Vec<&str> = (next..member.start_line()).map(line).collect();
            let is_doc = |text: &mut &str| !member.doc().is_empty() && text.starts_with(['/', '*', '#']);
            while gap.pop_if(is_doc).is_some() {}
            own.extend(gap);
            next = next.max(member.end_line().saturating_add(1));
        }
        own.extend((next..=node.end_line().min(self.lines.len() as u32)).map(line));
        own.retain(|line| !line.is_empty());
        own
    }
}

/// A class is not modified by a change to one of its methods, which has a row of its own.
fn only_members_differ((before, was): (&Side, Node), (after, node): (&Side, Node)) -> bool {
    let has_members = before.members.contains_key(&was.id()) || after.members.contains_key(&node.id());
    let is_callable = matches!(node.kind(), NodeKind::Function | NodeKind::Method);
    has_members && !is_callable && before.own_lines(was) == after.own_lines(node)
}

fn note_renames(changed: &mut [Changed]) {
    let mut by_body: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (position, row) in
        changed.iter().enumerate().filter(|(_, row)| matches!(row.change, Change::Added | Change::Removed))
    {
        by_body.entry(row.body).or_default().push(position);
    }
    for positions in by_body.values() {
        let [a, b] = positions[..] else { continue };
        match (changed[a].change, changed[b].change) {
            (Change::Removed, Change::Added) => changed[a].now = Some(changed[b].symbol.qname.clone()),
            (Change::Added, Change::Removed) => changed[b].now = Some(changed[a].symbol.qname.clone()),
            _ => {}
        }
    }
}
