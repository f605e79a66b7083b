//! Bringing an index up to date with its tree, doing no more than the change calls for.

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use kenning_index_format::{self as format, Snapshot};

use super::store::{Index, Saved, Store, Writer, root_digest};
use super::{Freshness, IndexOptions, OnProgress, Progress, Registry, Settings};
use super::{locate, memory_pack, open_snapshot};
use crate::build::{self, Input};
use crate::discover::git::Checkout;
use crate::discover::{self, Inventory};
use crate::disk::{Root, replace_file};
use crate::error::{Error, Result};

pub(super) struct Refresh<'a> {
    settings: &'a Settings,
    root: &'a Root,
    stores: Vec<Store>,
    progress: OnProgress<'a>,
}

pub(super) struct Update {
    pub index: Index,
    pub parsed: usize,
    inventory: Inventory,
}

struct Graph {
    snapshot: Arc<Snapshot>,
    saved: Option<Saved>,
    parsed: usize,
}

/// What one update starts from.
#[derive(Default)]
struct Plan<'a> {
    old: Option<Index>,
    /// Facts to use in place of the old index's.
    from: Option<&'a Snapshot>,
    /// Walk the tree and try unreadable files again, even if no stamp has changed.
    thorough: bool,
    /// With no old index, do not borrow facts from another worktree.
    alone: bool,
    jobs: Option<NonZeroUsize>,
}

/// Why an update failed.
enum Failure {
    /// The graph could still be built in memory.
    Unwritable(io::Error),
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<format::Error> for Failure {
    fn from(error: format::Error) -> Self {
        match error {
            format::Error::Io(cause) => Self::Unwritable(cause),
            other => Self::Other(cannot_build(&other)),
        }
    }
}

fn cannot_build(cause: &format::Error) -> Error {
    let next_step = "list the folders that you do not need in .kenningignore";
    Error::new(format!("cannot build the index: {cause}"), next_step)
}

impl<'a> Refresh<'a> {
    pub fn new(settings: &'a Settings, root: &'a Root, progress: OnProgress<'a>) -> Self {
        Self { settings, root, stores: Store::candidates(settings, root), progress }
    }

    /// The index for a query. `held` is the one that the caller used last, if any.
    pub fn current(&self, freshness: Freshness, held: Option<Index>) -> Result<Index> {
        let mut stale = None;
        for index in held.into_iter().chain(latest_first(&self.stores)) {
            if freshness == Freshness::AsIs || (self.is_in_place(&index) && index.inventory.is_untouched(self.root)) {
                return Ok(index);
            }
            stale.get_or_insert(index);
        }
        let first = !self.stores.iter().any(Store::exists);
        if first && freshness == Freshness::AsIs {
            return Err(locate::no_index(self.root.path()));
        }
        locate::check_indexable(self.settings, self.root.path())?;
        let index = self.update_for_query(stale)?;
        if first {
            // The answer does not depend on the registry, and `index` reports its faults.
            let _ = Registry::new(self.settings).register(self.root.path(), None, &index.snapshot);
        }
        Ok(index)
    }

    fn is_in_place(&self, index: &Index) -> bool {
        index.root_digest == root_digest(self.root.path())
    }

    /// A query gets its answer even if nothing can be written.
    fn update_for_query(&self, stale: Option<Index>) -> Result<Index> {
        let (writer, saved) = match self.lock() {
            Ok((writer, saved)) => (Some(writer), saved),
            Err(_) => (None, None),
        };
        let plan = Plan { old: saved.or(stale), ..Plan::default() };
        let update = match self.update(&plan, writer.as_ref()) {
            Err(Failure::Unwritable(_)) => self.update(&plan, None),
            other => other,
        };
        let update = update.map_err(|failure| self.explain(failure, writer.as_ref()));
        Ok(update?.index)
    }

    /// What the `index` command does. Unlike a query, it fails if its work cannot be kept.
    pub fn index(&self, options: &IndexOptions) -> Result<Update> {
        locate::check_indexable(self.settings, self.root.path())?;
        let from = options.from.as_deref().map(open_checked).transpose()?;
        let (writer, saved) = match self.lock() {
            Ok((writer, saved)) => (Some(writer), saved),
            Err(_) if options.output.is_some() => (None, None),
            Err(error) => return Err(error),
        };
        let old = saved.or_else(|| latest_first(&self.stores).next());
        let plan = Plan {
            old: old.filter(|old| !options.full && old.snapshot.verify_checksums().is_ok()),
            from: from.as_ref(),
            thorough: true,
            alone: options.full,
            jobs: options.jobs,
        };
        let update = self.update(&plan, writer.as_ref());
        update.map_err(|failure| self.explain(failure, writer.as_ref()))
    }

    /// Writes an updated index as a self-contained file.
    pub fn export(&self, update: &Update, options: &IndexOptions, output: &Path) -> Result<()> {
        let Update { index, inventory, .. } = update;
        if !options.with_source && !options.with_memories {
            return replace_file(output, index.snapshot.bytes());
        }
        let memories = (options.with_memories).then(|| memory_pack::pack(self.root));
        let memories = memories.transpose()?;
        let options = build::Options {
            previous: Some(&index.snapshot),
            threads: options.jobs.map(NonZeroUsize::get),
            with_source: options.with_source,
            memories: memories.as_deref(),
            progress: None,
        };
        let read = |path: &str| inventory.read_input(self.root, path);
        let mut bytes = Vec::new();
        build::build(&inputs(inventory), &read, &options, &mut bytes).map_err(|cause| cannot_build(&cause))?;
        replace_file(output, &bytes)
    }

    /// Locks the first store that can be written to, and loads what the last writer left in it.
    fn lock(&self) -> Result<(Writer, Option<Index>)> {
        let mut refusals = Vec::new();
        for store in &self.stores {
            match store.lock(|| (self.progress)(Progress::Waiting)) {
                Ok(writer) => {
                    let saved = store.load();
                    writer.sweep(saved.as_ref().and_then(|index| index.saved.as_ref()));
                    return Ok((writer, saved));
                }
                Err(cause) => refusals.push(format!("{} ({cause})", store.path().display())),
            }
        }
        Err(Error::new(
            format!("cannot write an index to {}", refusals.join(" or ")),
            "set KENNING_HOME to a folder that can be written to",
        ))
    }

    fn explain(&self, failure: Failure, writer: Option<&Writer>) -> Error {
        match failure {
            Failure::Other(error) => error,
            Failure::Unwritable(cause) => {
                let folder = writer.map_or(self.root, |writer| &writer.folder);
                Error::io("write the index in", folder.path(), &cause)
            }
        }
    }

    fn update(&self, plan: &Plan, writer: Option<&Writer>) -> Result<Update, Failure> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(plan.jobs.map_or(0, NonZeroUsize::get))
            .build()
            .map_err(|cause| Error::new(format!("cannot start threads: {cause}"), "try a lower -j"))?;
        let known = plan.old.as_ref().and_then(|old| old.inventory.unpack());
        let mut inventory = pool.install(|| self.take_stock(plan, known.as_ref()))?;
        let retry = plan.thorough && inventory.inputs().any(|item| item.digest.is_none());
        let holds = !retry && known.is_some_and(|known| inventory.builds_the_same_as(&known));
        let Graph { snapshot, saved, parsed } = match plan.old.as_ref().filter(|old| holds && is_kept(old, writer)) {
            Some(old) => Graph { snapshot: old.snapshot.clone(), saved: old.saved.clone(), parsed: 0 },
            None => self.build(plan, &mut inventory, writer)?,
        };
        pool.install(|| inventory.settle(self.root))?;
        let index = Index { snapshot, inventory: inventory.pack(), root_digest: root_digest(self.root.path()), saved };
        if let (Some(writer), Some(saved)) = (writer, &index.saved) {
            writer.publish(&index, saved).map_err(Failure::Unwritable)?;
        }
        Ok(Update { index, parsed, inventory })
    }

    fn take_stock(&self, plan: &Plan, known: Option<&Inventory>) -> Result<Inventory> {
        if let Some(known) = known
            && !plan.thorough
            && plan.old.as_ref().is_some_and(|old| self.is_in_place(old))
            && let Some(inventory) = known.rechecked(self.root)?
        {
            return Ok(inventory);
        }
        (self.progress)(Progress::Scanning);
        discover::walk(self.root, &self.settings.git(), known)
    }

    fn build(&self, plan: &Plan, inventory: &mut Inventory, writer: Option<&Writer>) -> Result<Graph, Failure> {
        let previous = plan.from.or(plan.old.as_ref().map(|old| &*old.snapshot));
        let sibling = (previous.is_none() && !plan.alone).then(|| self.sibling());
        let sibling = sibling.flatten();
        let progress = |progress: build::Progress| (self.progress)(progress.into());
        let options = build::Options {
            previous: previous.or(sibling.as_deref()),
            threads: plan.jobs.map(NonZeroUsize::get),
            progress: Some(&progress),
            ..build::Options::default()
        };
        let inputs = inputs(inventory);
        let read = |path: &str| inventory.read_input(self.root, path);
        let (snapshot, saved, report) = match writer {
            Some(writer) => {
                let (saved, report) = writer.add_snapshot(|file| build::build(&inputs, &read, &options, file))?;
                (Snapshot::open(&saved.path())?, Some(saved), report)
            }
            None => {
                let (snapshot, report) = build::build_in_memory(&inputs, &read, &options)?;
                (snapshot, None, report)
            }
        };
        inventory.record_hashes(&report.hashes);
        Ok(Graph { snapshot: Arc::new(snapshot), saved, parsed: report.parsed })
    }

    /// The most recent graph of the same folder in another worktree of the repository.
    fn sibling(&self) -> Option<Arc<Snapshot>> {
        let checkout = Checkout::around(self.root.path())?;
        let within = self.root.path().strip_prefix(&checkout.top).ok()?;
        let stores: Vec<_> = (checkout.worktrees().iter())
            .filter_map(|top| Root::new(&top.join(within)).ok())
            .flat_map(|root| Store::candidates(self.settings, &root))
            .collect();
        Some(latest_first(&stores).next()?.snapshot)
    }
}

/// Whether an index's snapshot is already where `writer` would put a new one.
fn is_kept(index: &Index, writer: Option<&Writer>) -> bool {
    writer.is_none_or(|writer| index.saved.as_ref().is_some_and(|it| it.folder == writer.folder && it.is_intact()))
}

/// The indexes that can be trusted, each loaded when its turn comes.
fn latest_first(stores: &[Store]) -> impl Iterator<Item = Index> {
    let stamped = stores.iter().filter_map(|it| Some((it.stamp()?, it)));
    let mut stamped: Vec<_> = stamped.collect();
    stamped.sort_by_key(|(stamp, _)| stamp.changed_ns);
    stamped.into_iter().rev().filter_map(|(_, it)| it.load())
}

fn inputs(inventory: &Inventory) -> Vec<Input> {
    let inputs = inventory.inputs().map(|item| Input {
        path: item.path.clone(),
        lang: item.lang(),
        hash: item.digest,
        size: item.size.into(),
    });
    inputs.collect()
}

fn open_checked(path: &Path) -> Result<Snapshot> {
    let snapshot = open_snapshot(path)?;
    super::view::check_sums(path, &snapshot)?;
    Ok(snapshot)
}
