//! How a symbol appears in an answer: as a row, as the subject, or as the user of another.

use kenning_index_format::{Confidence, Edge, EdgeKind, Node, NodeId, NodeKind, Snapshot, Uid};
use serde::Serialize;

use super::is_default;

/// The most sites that one row lists beyond its first.
const MAX_OTHER_SITES: usize = 20;

/// A symbol, file or folder in a list.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub qname: String,
    pub kind: NodeKind,
    pub line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub uid: Option<Uid>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub signature: String,
    #[serde(skip_serializing_if = "is_default")]
    pub is_test: bool,
    #[serde(skip)]
    pub id: NodeId,
    #[serde(skip)]
    path_len: usize,
}

impl Row {
    pub fn new(node: Node) -> Self {
        Self {
            qname: node.qname(),
            kind: node.kind(),
            line: node.line(),
            uid: None,
            signature: String::new(),
            is_test: node.is_test(),
            id: node.id(),
            path_len: node.path().len(),
        }
    }

    /// A row that also shows the signature.
    pub fn signed(node: Node) -> Self {
        Self { signature: node.signature(), ..Self::new(node) }
    }

    /// A row that can be told from its overloads, and asked for by `uid`.
    pub fn identified(node: Node) -> Self {
        Self { uid: Some(node.uid()), ..Self::signed(node) }
    }

    pub fn path(&self) -> &str {
        self.qname.get(..self.path_len).unwrap_or(&self.qname)
    }

    /// The scoped name, which is empty for a file or a folder.
    pub fn scoped(&self) -> &str {
        self.qname.get(self.path_len + 1..).unwrap_or_default()
    }
}

/// The symbol that an answer is about.
#[derive(Clone, Debug, Serialize)]
pub struct Subject {
    pub qname: String,
    pub kind: NodeKind,
    pub name: String,
    pub uid: Uid,
    pub fqn: String,
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    pub lang: String,
    pub signature: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub doc: String,
    #[serde(skip_serializing_if = "is_default")]
    pub is_test: bool,
    #[serde(skip)]
    pub id: NodeId,
}

impl Subject {
    pub fn new(node: Node) -> Self {
        Self {
            qname: node.qname(),
            kind: node.kind(),
            name: node.name().to_owned(),
            uid: node.uid(),
            fqn: node.fqn(),
            path: node.path().to_owned(),
            line: node.line(),
            end_line: node.end_line(),
            lang: node.lang().to_owned(),
            signature: node.signature(),
            doc: String::new(),
            is_test: node.is_test(),
            id: node.id(),
        }
    }

    pub fn documented(node: Node) -> Self {
        Self { doc: node.doc().to_owned(), ..Self::new(node) }
    }

    pub fn scoped(&self) -> &str {
        self.qname.get(self.path.len() + 1..).unwrap_or_default()
    }
}

/// The symbol at the far end of an edge, with the site that makes the edge.
#[derive(Clone, Debug, Serialize)]
pub struct Use {
    #[serde(flatten)]
    pub symbol: Row,
    /// The kind of edge, in lists that mix several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<EdgeKind>,
    pub site_line: u32,
    #[serde(skip)]
    pub site_path: String,
    /// The lines of further sites between the same two symbols.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_at: Vec<u32>,
    /// How many sites `also_at` leaves out.
    #[serde(skip_serializing_if = "is_default")]
    pub more_sites: usize,
    /// Left out when the edge rests on a scope, an import or a declared type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// What the site names, where that is not the subject of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub through: Option<String>,
    /// The site names a declaration, and reaches an override of it only at run time.
    #[serde(skip_serializing_if = "is_default")]
    pub dispatch: bool,
    /// The node at the near end: the subject, or the row that leads towards it.
    #[serde(skip)]
    pub from: NodeId,
}

impl Use {
    /// `far` is either end of `edge`.
    pub(crate) fn new(snapshot: &Snapshot, edge: &Edge, far: NodeId) -> Self {
        let site_path = snapshot.site_file(edge).map_or("", |file| file.path());
        Self {
            symbol: Row::new(snapshot.node(far)),
            via: None,
            site_line: edge.line,
            site_path: site_path.to_owned(),
            also_at: Vec::new(),
            more_sites: 0,
            confidence: (edge.confidence < Confidence::Declared).then(|| edge.confidence.value()),
            through: None,
            dispatch: false,
            from: if far == edge.src { edge.dst } else { edge.src },
        }
    }

    /// Adds the other sites that make the same edge as `edge`.
    pub(crate) fn with_all_sites(mut self, snapshot: &Snapshot, edge: &Edge, floor: f64) -> Self {
        self.also_at = snapshot
            .outgoing(edge.src)
            .filter(|other| other.dst == edge.dst && other.kind == edge.kind)
            .filter(|other| other.line != edge.line && other.confidence.value() >= floor)
            .map(|other| other.line)
            .collect();
        self.also_at.dedup();
        self.more_sites = self.also_at.len().saturating_sub(MAX_OTHER_SITES);
        self.also_at.truncate(MAX_OTHER_SITES);
        self
    }
}

/// The short name that people know a node by: its scoped name, or a file's path.
pub(crate) fn label<'a>(node: Node<'a>) -> &'a str {
    if node.kind().is_symbol() { node.scoped() } else { node.path() }
}
