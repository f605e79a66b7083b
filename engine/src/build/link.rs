//! Gets every file's links: from the resolver, or from the earlier snapshot where they still hold.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use kenning_index_format::write::{FileEdges, FileLinks, Multimap, Numbering};
use kenning_index_format::{Edge, Error, NodeFlags, NodeId, Unresolved};
use rayon::prelude::*;

use super::Options;
use super::load::{Origin, Parsed, Tree};
use super::progress::{Meter, Stage};
use super::reuse::Reuse;
use crate::facts::{Facts, FileId, Key};
use crate::resolve::{FactSource, Place, Resolved, World};

/// What resolution adds to a snapshot.
pub(super) struct Linked<'a> {
    pub links: Vec<FileLinks<'a>>,
    pub edges: Vec<FileEdges>,
    pub unresolved: Vec<Unresolved>,
    pub mentions: Multimap,
    pub publishers: Multimap,
    /// How many files the resolver ran on.
    pub resolved: usize,
}

/// How a file came by its links.
enum Outcome {
    Copied,
    Resolved(Vec<Unresolved>),
}

/// `None` if facts in the earlier snapshot turn out to be damaged.
pub(super) fn link<'a>(
    tree: &Tree<'a>,
    origins: Vec<Origin<'a>>,
    options: &Options<'a>,
) -> Result<Option<Linked<'a>>, Error> {
    let numbering = Numbering::of(&tree.files)?;
    let reuse = options.previous.map(|previous| Reuse::new(previous, tree, &origins, &numbering));
    let (publishers, mentions) = rayon::join(
        || by_file(reuse.iter().flat_map(Reuse::publishers), &origins, |file| &file.published, |key| key.0),
        || by_file(reuse.iter().flat_map(Reuse::mentions), &origins, |file| &file.mentions, |name| name.short()),
    );
    let decoded = origins.iter().map(|_| OnceLock::new()).collect();
    let source = Source { tree, origins: &origins, decoded, publishers: &publishers, damaged: AtomicBool::new(false) };
    let ((links, edges), outcomes) = link_files(&source, reuse.as_ref(), &numbering, options);
    if source.damaged.into_inner() {
        return Ok(None);
    }
    drop(source.decoded);

    let copied = origins.iter().zip(&outcomes).filter(|(_, outcome)| matches!(outcome, Outcome::Copied));
    let unresolved = reuse.map(|reuse| reuse.unresolved(copied.filter_map(|(origin, _)| origin.old)).collect());
    let mut linked =
        Linked { links, edges, unresolved: unresolved.unwrap_or_default(), mentions, publishers, resolved: 0 };
    // Facts are many small allocations, and freeing them on one thread would show.
    origins.into_par_iter().for_each(drop);
    for outcome in outcomes {
        if let Outcome::Resolved(unresolved) = outcome {
            linked.unresolved.extend(unresolved);
            linked.resolved += 1;
        }
    }
    Ok(Some(linked))
}

/// A map from keys to files: the `kept` entries, and those of each file that was parsed.
fn by_file<T: Copy>(
    kept: impl Iterator<Item = (u32, u32)>,
    origins: &[Origin],
    items: fn(&Parsed) -> &[T],
    key: fn(T) -> u32,
) -> Multimap {
    let parsed = origins.iter().zip(0..).filter_map(|(origin, file)| Some((origin.parsed.as_deref()?, file)));
    kept.chain(parsed.flat_map(|(parsed, file)| items(parsed).iter().map(move |&item| (key(item), file)))).collect()
}

fn link_files<'a>(
    source: &Source<'a, '_>,
    reuse: Option<&Reuse<'a>>,
    numbering: &Numbering,
    options: &Options,
) -> ((Vec<FileLinks<'a>>, Vec<FileEdges>), Vec<Outcome>) {
    let world = World::new(&source.tree.sources, &source.tree.project_files, source);
    let meter = Meter::start(Stage::Resolve, source.origins.len(), options);
    let link = |(position, origin): (usize, &Origin<'a>)| {
        let unchanged = origin.old.filter(|_| origin.parsed.is_none());
        let file = FileId(position as u32);
        let (links, edges, outcome) = match unchanged.and_then(|old| reuse?.links(old)) {
            Some((links, edges)) => (links, edges, Outcome::Copied),
            None => numbered(file, world.resolve(file), numbering),
        };
        ((links, FileEdges::new(&source.tree.files, position, numbering, &edges)), outcome)
    };
    // Files differ widely in cost, so no thread may be left with a long run of them.
    source.origins.par_iter().enumerate().with_max_len(16).map(link).inspect(|_| meter.step()).unzip()
}

/// Turns the resolver's places into node ids.
fn numbered(file: FileId, resolved: Resolved, numbering: &Numbering) -> (FileLinks<'static>, Vec<Edge>, Outcome) {
    let node = |place: Place| {
        let position = place.symbol.map_or(0, |symbol| symbol.0 as usize + 1);
        numbering.nodes(place.file.0 as usize).nth(position).map(NodeId)
    };
    let mut flags = vec![resolved.flags & NodeFlags::TEST; numbering.nodes(file.0 as usize).len()];
    let added = resolved.symbol_flags.iter().map(|&(symbol, flags)| (symbol.0 as usize + 1, flags));
    for (position, added) in added.chain([(0, resolved.flags)]) {
        if let Some(flags) = flags.get_mut(position) {
            *flags |= added;
        }
    }
    let edges = resolved.edges.iter().filter_map(|edge| {
        let (src, dst) = (node(edge.src)?, node(edge.dst)?);
        Some(Edge { src, dst, kind: edge.kind, confidence: edge.confidence, flags: edge.flags, line: edge.line })
    });
    let unresolved = resolved.unresolved.iter().filter_map(|site| {
        let within = node(Place { file, symbol: site.within })?;
        Some(Unresolved { name: site.name.0, within, line: site.line, is_call: site.is_call })
    });
    let links = FileLinks {
        import_targets: resolved.import_targets.iter().map(|&file| node(Place { file: file?, symbol: None })).collect(),
        depends: resolved.depends.iter().map(|key| key.0).collect(),
        module: resolved.module.into(),
        flags,
    };
    (links, exactly(resolved.edges.len(), edges), Outcome::Resolved(exactly(resolved.unresolved.len(), unresolved)))
}

/// Collects without the spare capacity that growing would leave in every file's list.
fn exactly<T>(len: usize, items: impl Iterator<Item = T>) -> Vec<T> {
    let mut all = Vec::with_capacity(len);
    all.extend(items);
    all
}

/// Gives the resolver the facts of any file, decoding those of an unchanged one on first use.
struct Source<'a, 's> {
    tree: &'s Tree<'a>,
    origins: &'s [Origin<'a>],
    decoded: Vec<OnceLock<Box<Facts>>>,
    publishers: &'s Multimap,
    damaged: AtomicBool,
}

impl FactSource for Source<'_, '_> {
    fn facts(&self, file: FileId) -> &Facts {
        let file = file.0 as usize;
        if let Some(parsed) = &self.origins[file].parsed {
            return &parsed.facts;
        }
        self.decoded[file].get_or_init(|| {
            Box::new(Facts::decode(&self.tree.files[file].facts).unwrap_or_else(|| {
                self.damaged.store(true, Ordering::Relaxed);
                Facts::empty(self.tree.sources[file].lang)
            }))
        })
    }

    fn publishers(&self, key: Key) -> Vec<FileId> {
        self.publishers.get(key.0).map(FileId).collect()
    }
}
