//! How a memory holds on to a symbol, and finds it again after the code has been edited.

use std::cell::{Cell, OnceCell};

use kenning_index_format::{Node, NodeId, NodeKind, Snapshot, Uid};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::query::is_default;

/// After this many scans for a body, a map of all bodies is cheaper.
const SCANS_BEFORE_MAP: u32 = 8;

/// What a memory file records of a linked symbol.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Anchor {
    pub qname: String,
    pub kind: NodeKind,
    pub uid: Hex,
    /// The fingerprint of the body when the memory was written.
    pub body: Hex,
    /// The fingerprint at the last `relink`, if it had changed by then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub last_body: Option<Hex>,
    /// The clues that fitted this symbol alone. Any other clue could lead to a lookalike that was
    /// there all along.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique: Vec<Clue>,
    /// The words that made the link.
    #[serde(default, skip_serializing_if = "is_default")]
    pub named: String,
}

/// A hash, written as 16 hex digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Hex(pub u64);

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, sink: S) -> Result<S::Ok, S::Error> {
        Uid(self.0).serialize(sink)
    }
}

impl<'de> Deserialize<'de> for Hex {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let digits = super::file::text(source)?.unwrap_or_default();
        u64::from_str_radix(&digits, 16).map(Self).map_err(serde::de::Error::custom)
    }
}

/// A way to recognise a symbol whose `uid` has changed, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Clue {
    /// The same scoped name and body: it moved.
    Copy,
    /// The same qname: an overload was added, or its kind changed.
    Qname,
    /// The same body and scope in the same file: it was renamed.
    LocalBody,
    /// The same body: it was renamed and perhaps moved.
    Body,
    /// The same scoped name: it was moved and edited.
    Name,
    /// A clue that a later release records.
    #[serde(other)]
    Unknown,
}

const CLUES: [Clue; 5] = [Clue::Copy, Clue::Qname, Clue::LocalBody, Clue::Body, Clue::Name];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum State {
    Current,
    /// The body differs from when the memory was written, so the memory may be out of date.
    Changed,
    /// Found again after a move or a rename.
    Moved,
    Orphaned,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Changed => "changed",
            Self::Moved => "moved",
            Self::Orphaned => "orphaned",
        }
    }
}

impl From<State> for &str {
    fn from(state: State) -> Self {
        state.name()
    }
}

/// A link as it stands in the current graph. An orphan keeps its old name, and has line 0.
#[derive(Clone, Debug, Serialize)]
pub struct CodeRef {
    pub qname: String,
    pub kind: NodeKind,
    pub line: u32,
    pub uid: Uid,
    pub state: State,
    /// The qname that it moved from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub was: Option<String>,
    /// It was edited as well as moved.
    #[serde(skip_serializing_if = "is_default")]
    pub body_changed: bool,
    #[serde(skip)]
    pub node: Option<NodeId>,
}

impl Anchor {
    pub fn latest_body(&self) -> u64 {
        self.last_body.unwrap_or(self.body).0
    }

    /// The path, and the scoped name or else the name of the file.
    fn place(&self) -> (&str, &str) {
        match self.kind.is_symbol() {
            true => self.qname.split_once(':').unwrap_or(("", &self.qname)),
            false => (&self.qname, self.qname.rsplit('/').next().unwrap_or_default()),
        }
    }

    /// What [`Snapshot::named`] files the symbol under.
    pub fn name(&self) -> &str {
        let (_, scoped) = self.place();
        if self.kind.is_symbol() { split_scope(scoped).1 } else { scoped }
    }

    fn fits(&self, clue: Clue, node: Node) -> bool {
        let (path, scoped) = self.place();
        let is_callable = |kind| matches!(kind, NodeKind::Function | NodeKind::Method);
        let same_kind = node.kind() == self.kind || (is_callable(node.kind()) && is_callable(self.kind));
        let same_name = scoped == if self.kind.is_symbol() { node.scoped() } else { node.name() };
        let same_body = same_kind && self.kind != NodeKind::Folder && node.body_hash() == self.latest_body();
        match clue {
            Clue::Copy => same_name && same_body,
            Clue::Qname => same_name && node.path() == path,
            Clue::LocalBody => {
                same_body && node.path() == path && split_scope(node.scoped()).0 == split_scope(scoped).0
            }
            // Two constants with the same value have nothing to do with each other.
            Clue::Body => same_body && self.kind != NodeKind::Constant,
            Clue::Name => same_name && same_kind && extension(node.path()) == extension(path),
            Clue::Unknown => false,
        }
    }
}

fn split_scope(scoped: &str) -> (&str, &str) {
    scoped.rsplit_once('.').unwrap_or(("", scoped))
}

fn extension(path: &str) -> Option<&std::ffi::OsStr> {
    std::path::Path::new(path).extension()
}

/// Makes and follows anchors in one graph.
pub(super) struct Tracker<'a> {
    snapshot: &'a Snapshot,
    scans: Cell<u32>,
    bodies: OnceCell<FxHashMap<u64, Vec<NodeId>>>,
}

impl<'a> Tracker<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, scans: Cell::new(0), bodies: OnceCell::new() }
    }

    pub fn anchor(&self, node: Node, named: &str) -> Anchor {
        let mut anchor = Anchor {
            qname: node.qname(),
            kind: node.kind(),
            uid: Hex(node.uid().0),
            body: Hex(node.body_hash()),
            last_body: None,
            unique: Vec::new(),
            named: named.to_owned(),
        };
        let lookalikes = Lookalikes::new(self, &anchor);
        let is_unique = |clue: &Clue| lookalikes.only(*clue).is_some_and(|only| only.id() == node.id());
        anchor.unique = CLUES.into_iter().filter(is_unique).collect();
        anchor
    }

    /// Where the anchor's symbol is now, if exactly one can be it.
    pub fn follow(&self, anchor: &Anchor) -> Option<Node<'a>> {
        let lookalikes = Lookalikes::new(self, anchor);
        let by = |clue: Clue| anchor.unique.contains(&clue).then(|| lookalikes.only(clue))?;
        match self.snapshot.by_uid(Uid(anchor.uid.0)) {
            Some(node) if node.body_hash() == anchor.latest_body() => Some(node),
            // Same-named siblings may be numbered, and then trade uids when one is added or removed.
            Some(node) if lookalikes.only(Clue::Qname).is_none() || !anchor.unique.contains(&Clue::Qname) => {
                by(Clue::Copy).filter(|twin| twin.path() == node.path()).or(Some(node))
            }
            Some(node) => Some(node),
            None => CLUES.into_iter().find_map(by),
        }
    }

    pub fn code_ref(&self, anchor: &Anchor) -> CodeRef {
        let orphan = CodeRef {
            qname: anchor.qname.clone(),
            kind: anchor.kind,
            line: 0,
            uid: Uid(anchor.uid.0),
            state: State::Orphaned,
            was: None,
            body_changed: false,
            node: None,
        };
        let Some(node) = self.follow(anchor) else { return orphan };
        let qname = node.qname();
        let has_moved = qname != anchor.qname;
        let has_changed = node.body_hash() != anchor.body.0;
        CodeRef {
            qname,
            kind: node.kind(),
            line: node.line(),
            uid: node.uid(),
            state: match (has_moved, has_changed) {
                (true, _) => State::Moved,
                (false, true) => State::Changed,
                (false, false) => State::Current,
            },
            was: has_moved.then_some(orphan.qname),
            body_changed: has_moved && has_changed,
            node: Some(node.id()),
        }
    }

    fn with_body(&self, body: u64) -> Vec<NodeId> {
        if self.scans.replace(self.scans.get().saturating_add(1)) < SCANS_BEFORE_MAP {
            return self.snapshot.nodes().filter(|node| node.body_hash() == body).map(|node| node.id()).collect();
        }
        let bodies = self.bodies.get_or_init(|| {
            let mut bodies: FxHashMap<u64, Vec<NodeId>> = FxHashMap::default();
            self.snapshot.nodes().for_each(|node| bodies.entry(node.body_hash()).or_default().push(node.id()));
            bodies
        });
        bodies.get(&body).cloned().unwrap_or_default()
    }
}

/// The nodes that share an anchor's name or body, each looked up when first needed.
struct Lookalikes<'t, 'a> {
    tracker: &'t Tracker<'a>,
    anchor: &'t Anchor,
    namesakes: OnceCell<Vec<NodeId>>,
    twins: OnceCell<Vec<NodeId>>,
}

impl<'t, 'a> Lookalikes<'t, 'a> {
    fn new(tracker: &'t Tracker<'a>, anchor: &'t Anchor) -> Self {
        Self { tracker, anchor, namesakes: OnceCell::new(), twins: OnceCell::new() }
    }

    fn only(&self, clue: Clue) -> Option<Node<'a>> {
        let snapshot = self.tracker.snapshot;
        let candidates = match clue {
            Clue::LocalBody | Clue::Body => {
                self.twins.get_or_init(|| self.tracker.with_body(self.anchor.latest_body()))
            }
            _ => self.namesakes.get_or_init(|| snapshot.named(self.anchor.name())),
        };
        let mut fitting = candidates.iter().map(|&id| snapshot.node(id)).filter(|node| self.anchor.fits(clue, *node));
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
