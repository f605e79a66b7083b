//! From files to a snapshot: extract, resolve and encode, reusing what an earlier snapshot allows.
//!
//! Reuse never shows in the result: with any earlier snapshot or none, the bytes are the same.

mod link;
mod load;
mod progress;
mod reuse;

use std::io::{self, Write};

use kenning_index_format::write::{Chunks, Draft};
use kenning_index_format::{ContentHash, Error, Snapshot};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;

use crate::lang::Lang;
use crate::{extract, resolve};
use load::Tree;
use progress::Meter;
pub use progress::{Progress, Stage};

/// A file to index.
#[derive(Clone, Debug)]
pub struct Input {
    /// Relative to the root, with `/` between its parts.
    pub path: String,
    /// `None` for a file that is not source, such as `tsconfig.json`.
    pub lang: Option<Lang>,
    /// If it is known, and the earlier snapshot has the same, a source file is not even read.
    pub hash: Option<ContentHash>,
    /// Only decides which files are parsed first. Zero if unknown.
    pub size: u64,
}

/// Gives the bytes at a path, or the reason to skip it, which goes into the snapshot.
pub type Read<'a> = &'a (dyn Fn(&str) -> Result<Vec<u8>, String> + Sync);

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Any snapshot to start from. One that is damaged or from another extractor is passed over.
    pub previous: Option<&'a Snapshot>,
    /// By default, one for each core.
    pub threads: Option<usize>,
    pub with_source: bool,
    pub memories: Option<&'a [u8]>,
    pub progress: Option<&'a (dyn Fn(Progress) + Sync)>,
}

/// What a build did.
#[derive(Clone, Debug)]
pub struct Report {
    /// One for each input, in the order given. `None` if it could not be read.
    pub hashes: Vec<Option<ContentHash>>,
    /// The source files in the graph, each of which was either parsed or reused.
    pub files: usize,
    pub parsed: usize,
    pub reused: usize,
    /// The files whose uses were resolved, rather than copied.
    pub resolved: usize,
    pub nodes: usize,
    pub edges: usize,
    pub skipped: Vec<SkippedFile>,
    /// Whether the bytes written are those of the earlier snapshot.
    pub unchanged: bool,
}

/// A file that is missing from the graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SkippedFile {
    pub path: String,
    pub reason: String,
}

/// Indexes `inputs`, whose paths are distinct, and writes the snapshot to `out`.
pub fn build(inputs: &[Input], read: Read, options: &Options, out: &mut dyn Write) -> Result<Report, Error> {
    let pool = ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).stack_size(resolve::STACK_BYTES);
    let pool = pool.build().map_err(io::Error::other)?;
    let previous = options.previous.filter(|previous| pool.install(|| is_usable(previous)));
    let from_scratch = Options { previous: None, ..*options };
    match attempt(&pool, inputs, read, &Options { previous, ..*options }, out)? {
        Some(report) => Ok(report),
        None => build(inputs, read, &from_scratch, out),
    }
}

/// [`build`], for when there is nowhere to write.
pub fn build_in_memory(inputs: &[Input], read: Read, options: &Options) -> Result<(Snapshot, Report), Error> {
    let mut bytes = Vec::new();
    let report = build(inputs, read, options, &mut bytes)?;
    Ok((Snapshot::from_bytes(&bytes)?, report))
}

fn is_usable(previous: &Snapshot) -> bool {
    previous.extractor_version() == extract::version()
        && previous.verify_checksums().is_ok()
        && previous.verify_files().is_ok()
}

/// `None`, with nothing written, if facts in the earlier snapshot turn out to be damaged.
fn attempt(
    pool: &ThreadPool,
    inputs: &[Input],
    read: Read,
    options: &Options,
    out: &mut dyn Write,
) -> Result<Option<Report>, Error> {
    let (tree, origins) = pool.install(|| Tree::load(inputs, read, options));
    let parsed = origins.iter().filter(|origin| origin.parsed.is_some()).count();
    if let Some(previous) = options.previous.filter(|previous| parsed == 0 && holds(previous, &tree, options)) {
        out.write_all(previous.bytes())?;
        out.flush()?;
        let (nodes, edges) = (previous.node_count(), previous.edge_count());
        return Ok(Some(Report { nodes, edges, unchanged: true, ..report(&tree, 0) }));
    }

    let (linked, chunks) = pool.install(|| {
        rayon::join(|| link::link(&tree, origins, options), || Chunks::build(&tree.files, options.previous))
    });
    let (Some(linked), chunks) = (linked?, chunks?) else { return Ok(None) };

    let meter = Meter::start(Stage::Write, 1, options);
    let skipped: Vec<_> = tree.skipped().collect();
    let draft = Draft {
        extractor_version: extract::version(),
        files: &tree.files,
        links: linked.links,
        edges: linked.edges,
        chunks: &chunks,
        unresolved: linked.unresolved,
        mentions: linked.mentions,
        publishers: linked.publishers,
        skipped: &skipped,
        project_files: &tree.project_hashes,
        has_source: options.with_source,
        memories: options.memories,
    };
    let encoded = pool.install(|| draft.encode())?;
    encoded.write(out)?;
    meter.step();
    Ok(Some(Report { nodes: encoded.nodes, edges: encoded.edges, resolved: linked.resolved, ..report(&tree, parsed) }))
}

/// Whether `previous`, which has all the source files of `tree`, is what a build would give.
fn holds(previous: &Snapshot, tree: &Tree, options: &Options) -> bool {
    previous.files().len() == tree.files.len()
        && previous.skipped().eq(tree.skipped())
        && previous.project_files().eq(tree.project_hashes.iter().copied())
        && previous.has_source() == options.with_source
        && previous.memories() == options.memories
}

fn report(tree: &Tree, parsed: usize) -> Report {
    let skipped = tree.skipped().map(|file| SkippedFile { path: file.path.into(), reason: file.reason.into() });
    Report {
        hashes: tree.hashes.clone(),
        files: tree.files.len(),
        parsed,
        reused: tree.files.len() - parsed,
        resolved: 0,
        nodes: 0,
        edges: 0,
        skipped: skipped.collect(),
        unchanged: false,
    }
}
