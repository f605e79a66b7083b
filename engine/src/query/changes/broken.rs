//! What still calls or imports something that was removed or renamed.
//!
//! A use is broken when it leads nowhere now and led to a removed symbol before. A name alone is
//! never enough: removing a method called `get` does not break every unresolved `.get`.

use kenning_index_format::{EdgeKind, File, Import, Node, NodeId, Snapshot, Unresolved};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::edits::{Change, Edit};
use super::past::{self, edit_of};
use super::symbols::Changed;
use crate::Result;
use crate::facts::Name;
use crate::project::Root;
use crate::query::{DEFAULT_MIN_CONFIDENCE, Row};

#[derive(Debug, Serialize)]
pub struct Broken {
    #[serde(flatten)]
    pub symbol: Row,
    pub via: EdgeKind,
    pub site_line: u32,
    /// The qname of what is gone.
    pub missing: String,
}

pub fn find(
    root: &Root,
    now: &Snapshot,
    edited: &Snapshot,
    edits: &[Edit],
    changed: &[Changed],
) -> Result<Vec<Broken>> {
    let removed = changed.iter().filter(|row| row.change == Change::Removed).filter_map(|row| edited.by_uid(row.uid));
    let mut broken = Vec::new();
    let mut suspects = Vec::new();
    for gone in removed {
        let imports = imports_by_name(now, gone);
        broken.extend(imports.iter().map(|(file, import)| row(file.node(), EdgeKind::Imports, import.line, gone)));
        let aliases = imports.iter().map(|(_, import)| import.alias).filter(|alias| !alias.is_empty());
        let names: FxHashSet<&str> = aliases.chain([gone.name()]).collect();
        let sites: Vec<Unresolved> = names.into_iter().flat_map(|name| now.unresolved(Name::of(name).0)).collect();
        suspects.extend((!sites.is_empty()).then_some((gone, sites)));
    }
    let deleted: Vec<&Edit> = edits.iter().filter(|edit| edit.change() == Change::Removed).collect();
    if !(suspects.is_empty() && deleted.is_empty()) {
        let graphs = Graphs { then: &past::whole_graph(root, edits, now)?, now, edits };
        broken.extend(suspects.iter().flat_map(|(gone, sites)| graphs.dangling_uses(*gone, sites)));
        broken.extend(deleted.iter().flat_map(|edit| graphs.dangling_imports(&edit.path)));
    }
    broken.sort_by(|a, b| order(a).cmp(&order(b)));
    broken.dedup_by(|a, b| order(a) == order(b));
    Ok(broken)
}

fn order(row: &Broken) -> impl Ord {
    (row.symbol.is_test, row.symbol.path(), row.site_line, &row.missing)
}

fn row(user: Node, via: EdgeKind, site_line: u32, gone: Node) -> Broken {
    Broken { symbol: Row::new(user), via, site_line, missing: gone.qname() }
}

fn importers<'a>(snapshot: &'a Snapshot, file: File) -> Vec<File<'a>> {
    let edges = snapshot.incoming(file.node().id()).filter(|edge| edge.kind == EdgeKind::Imports);
    let mut sources: Vec<NodeId> = edges.map(|edge| edge.src).collect();
    sources.dedup();
    sources.into_iter().filter_map(|source| snapshot.node(source).file()).collect()
}

/// The imports that ask the symbol's old file for it, unless that file now passes on another's.
fn imports_by_name<'a>(now: &'a Snapshot, gone: Node) -> Vec<(File<'a>, Import<'a>)> {
    let name = gone.name();
    let Some(home) = now.file(gone.path()).filter(|_| gone.scoped() == name) else {
        return Vec::new();
    };
    let binds =
        |import: Import| import.alias == name || (import.alias.is_empty() && [name, "*"].contains(&import.name));
    if home.imports().any(binds) || home.symbols().any(|symbol| symbol.scoped() == name) {
        return Vec::new();
    }
    let imports = importers(now, home).into_iter().flat_map(|file| file.imports().map(move |import| (file, import)));
    imports.filter(|(_, import)| import.name == name && import.target == Some(home.node().id())).collect()
}

struct Graphs<'a> {
    then: &'a Snapshot,
    now: &'a Snapshot,
    edits: &'a [Edit<'a>],
}

impl Graphs<'_> {
    /// Those of the unresolved `sites` that used to lead to `gone`.
    fn dangling_uses(&self, gone: Node, sites: &[Unresolved]) -> Vec<Broken> {
        let uses: Vec<_> = (self.then.by_uid(gone.uid()).into_iter())
            .flat_map(|node| self.then.incoming(node.id()))
            .filter(|edge| !edge.kind.is_structural() && edge.confidence.value() >= DEFAULT_MIN_CONFIDENCE)
            .map(|edge| (self.then.node(edge.src), edge))
            .collect();
        let dangling = |site: &Unresolved| {
            let user = self.now.node(site.within);
            let is_edited = edit_of(self.edits, user.path()).is_some();
            let is_new = || self.then.by_uid(user.uid()).is_none();
            let (_, edge) = uses.iter().find(|(was, edge)| match is_edited {
                false => was.uid() == user.uid() && edge.line == site.line,
                true => was.uid() == user.uid() || (was.path() == user.path() && is_new()),
            })?;
            Some(row(user, if site.is_call { EdgeKind::Calls } else { edge.kind }, site.line, gone))
        };
        sites.iter().filter_map(dangling).collect()
    }

    /// The imports that found a file that is now deleted, and find nothing in its place.
    fn dangling_imports(&self, path: &str) -> Vec<Broken> {
        let Some(deleted) = self.then.file(path) else { return Vec::new() };
        let is_successor = |target: NodeId| self.then.file(self.now.node(target).path()).is_none();
        let mut broken = Vec::new();
        for was in importers(self.then, deleted) {
            let Some(file) = self.now.file(was.path()) else { continue };
            let asked: Vec<_> = was.imports().filter(|import| import.target == Some(deleted.node().id())).collect();
            let dangling = file.imports().filter(|import| {
                asked.iter().any(|old| (old.module, old.name) == (import.module, import.name))
                    && !import.target.is_some_and(is_successor)
            });
            broken.extend(dangling.map(|import| row(file.node(), EdgeKind::Imports, import.line, deleted.node())));
        }
        broken
    }
}
