//! A node of a snapshot.

use std::fmt;

use super::{File, Folder, Snapshot};
use crate::names::base_name;
use crate::rows::{NONE, NodeRow, TraitRow};
use crate::{NodeFlags, NodeId, NodeKind, Uid, multimap};

/// A folder, file or symbol. Each accessor reads only the table that it needs.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    snapshot: &'a Snapshot,
    id: NodeId,
}

impl Snapshot {
    /// The ids that a snapshot hands out are always its own. Any other gives a blank node.
    #[inline]
    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { snapshot: self, id }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> + Clone {
        (0..self.node_count() as u32).map(|id| self.node(NodeId(id)))
    }

    pub fn by_uid(&self, uid: Uid) -> Option<Node<'_>> {
        let ids = multimap::values(&self.tables().uids, uid.key()).filter_map(|id| self.checked(id));
        ids.map(|id| self.node(id)).find(|node| node.uid() == uid)
    }
}

impl<'a> Node<'a> {
    #[inline]
    pub fn id(self) -> NodeId {
        self.id
    }

    #[inline]
    pub fn kind(self) -> NodeKind {
        NodeKind::ALL.get(usize::from(self.traits().kind)).copied().unwrap_or(NodeKind::Constant)
    }

    #[inline]
    pub fn flags(self) -> NodeFlags {
        NodeFlags::from_bits_retain(self.traits().flags.to_native())
    }

    #[inline]
    pub fn is_test(self) -> bool {
        self.flags().contains(NodeFlags::TEST)
    }

    /// About 16 times the base-2 logarithm of one more than the number of nodes that use it.
    #[inline]
    pub fn popularity(self) -> u8 {
        self.traits().popularity
    }

    pub fn uid(self) -> Uid {
        Uid(self.row().uid.to_native())
    }

    /// A fingerprint of a symbol's definition. Zero for a file or folder.
    pub fn body_hash(self) -> u64 {
        self.row().body_hash.to_native()
    }

    /// The line of the name: 1 for a file, 0 for a folder.
    pub fn line(self) -> u32 {
        self.row().line.to_native()
    }

    /// The first line of the definition, decorators included.
    pub fn start_line(self) -> u32 {
        self.row().start_line.to_native()
    }

    pub fn end_line(self) -> u32 {
        self.row().end_line.to_native()
    }

    /// For a file or folder, the last part of its path.
    pub fn name(self) -> &'a str {
        if self.kind().is_symbol() { self.row().name(self.text()) } else { base_name(self.path()) }
    }

    /// The name with its enclosing scopes, as in `User.save`. Empty for a file or folder.
    pub fn scoped(self) -> &'a str {
        self.row().scoped(self.text())
    }

    pub fn signature(self) -> String {
        self.row().signature(self.text())
    }

    pub fn doc(self) -> &'a str {
        self.row().doc(self.text())
    }

    /// Comes from the snapshot, so it may point anywhere: confine it before touching the disk.
    pub fn path(self) -> &'a str {
        self.file().map(File::path).or_else(|| self.folder().map(Folder::path)).unwrap_or_default()
    }

    /// Empty for a folder.
    pub fn lang(self) -> &'a str {
        self.file().map_or("", File::lang)
    }

    /// `path:scoped`, or for a file or folder its path.
    pub fn qname(self) -> String {
        if self.kind().is_symbol() { [self.path(), self.scoped()].join(":") } else { self.path().to_owned() }
    }

    /// The name as an import would spell it. A folder, or a file that is no module, has its path.
    pub fn fqn(self) -> String {
        let mut fqn = String::new();
        let parts = [self.file().map_or("", File::module), self.row().namespace(self.text()), self.scoped()];
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            fqn.extend([if fqn.is_empty() { "" } else { "." }, part]);
        }
        if fqn.is_empty() { self.path().to_owned() } else { fqn }
    }

    /// The file that it is or is in. `None` for a folder.
    #[inline]
    pub fn file(self) -> Option<File<'a>> {
        let traits = self.traits();
        self.snapshot.file_at(traits.file.to_native() as usize).filter(|_| traits.kind != NodeKind::Folder as u8)
    }

    /// What encloses it: a symbol, a file or a folder. Following parents always comes to an end.
    pub fn parent(self) -> Option<Node<'a>> {
        match self.kind() {
            NodeKind::Folder => self.folder()?.parent().map(Folder::node),
            NodeKind::File => self.file()?.folder().map(Folder::node),
            _ => {
                let parent = self.file()?.node().id.0.checked_add(self.row().parent.to_native())?;
                (parent < self.id.0).then(|| self.snapshot.node(NodeId(parent)))
            }
        }
    }

    /// The folder that it is. `None` for a file or symbol.
    pub fn folder(self) -> Option<Folder<'a>> {
        let index = self.id.index().checked_sub(self.snapshot.first_folder())?;
        self.snapshot.folder_at(index)
    }

    fn text(self) -> &'a [u8] {
        self.file().map_or(&[], File::text)
    }

    fn row(self) -> NodeRow {
        self.snapshot.tables().nodes.get(self.id.index()).copied().unwrap_or_default()
    }

    #[inline]
    fn traits(self) -> TraitRow {
        let blank = TraitRow { file: NONE.into(), ..TraitRow::default() };
        let mut traits = self.snapshot.tables().traits.get(self.id.index()).copied().unwrap_or(blank);
        // Going by position keeps damage from making a folder the child of a file.
        if self.id.index() >= self.snapshot.first_folder() {
            traits.kind = NodeKind::Folder as u8;
        }
        traits
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.qname())
    }
}
