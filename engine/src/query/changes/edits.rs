//! Which files differ from a revision, and what they held then.

use kenning_index_format::{ContentHash, File, Snapshot};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::git::{Difference, Git, Listing, ObjectId};
use crate::Result;
use crate::extract::decode;
use crate::lang::Lang;
use crate::project::{Root, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "&str")]
pub enum Change {
    Removed,
    Signature,
    Modified,
    Added,
}

impl Change {
    pub fn name(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Signature => "signature",
            Self::Modified => "modified",
            Self::Added => "added",
        }
    }
}

impl From<Change> for &str {
    fn from(change: Change) -> Self {
        change.name()
    }
}

/// A source file that differs.
pub struct Edit<'a> {
    pub path: String,
    pub lang: Lang,
    pub old: Option<Vec<u8>>,
    pub new: Option<File<'a>>,
}

impl Edit<'_> {
    pub fn change(&self) -> Change {
        match (&self.old, self.new) {
            (None, _) => Change::Added,
            (_, None) => Change::Removed,
            _ => Change::Modified,
        }
    }
}

/// The source files that differ from `base`, in order of path.
pub fn since<'a>(view: &'a View, root: &Root, base: Option<&ObjectId>) -> Result<Vec<Edit<'a>>> {
    let snapshot = view.snapshot();
    let git = Git { folder: root.path() };
    let (differences, mut listing) = match base {
        None => (Vec::new(), Listing::default()),
        Some(base) => {
            let (differences, listing) = rayon::join(|| git.differences(base), || git.listing());
            (differences?, listing?)
        }
    };
    // From what is tracked now to what the revision held, with no need to read all its trees.
    for Difference { path, old, .. } in &differences {
        _ = if old.is_some() { listing.files.insert(path.clone()) } else { listing.files.remove(path) };
    }
    let known: Vec<(Difference, Lang)> = (differences.into_iter())
        .filter(|difference| difference.old.is_some())
        .filter_map(|difference| language_of(snapshot, root, &difference).map(|lang| (difference, lang)))
        .collect();
    let blobs: Vec<&ObjectId> = known.iter().filter_map(|(difference, _)| difference.old.as_ref()).collect();
    let contents = git.contents(&blobs)?;

    let mut edits: Vec<Edit> = (known.into_iter().zip(contents))
        .map(|((Difference { path, .. }, lang), old)| Edit { new: snapshot.file(&path), path, lang, old })
        .filter(|edit| differs(view, edit))
        .collect();
    let mut nested = Nested { root, listing: &listing, plain: FxHashSet::default() };
    let added = snapshot.files().filter(|file| !listing.files.contains(file.path()) && !nested.holds(file.path()));
    edits.extend(added.filter_map(|file| {
        Some(Edit { path: file.path().to_owned(), lang: Lang::from_name(file.lang())?, old: None, new: Some(file) })
    }));
    edits.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(edits)
}

/// `None` for a file that is not source, or that is still there but is left out of the graph.
fn language_of(snapshot: &Snapshot, root: &Root, difference: &Difference) -> Option<Lang> {
    match snapshot.file(&difference.path) {
        Some(file) => Lang::from_name(file.lang()),
        None if difference.is_deleted && root.stamp(&difference.path).is_none() => Lang::of_path(&difference.path),
        None => None,
    }
}

/// False for a file that was only touched, or whose line ends git converts.
fn differs(view: &View, edit: &Edit) -> bool {
    match (&edit.old, edit.new) {
        (Some(old), Some(new)) => {
            ContentHash::of(old) != new.hash()
                && !view.source(&edit.path).is_ok_and(|text| text.lines().eq(decode(old).lines()))
        }
        (old, new) => old.is_some() || new.is_some(),
    }
}

/// Tells the files of submodules and other nested checkouts, which no revision of this one lists.
struct Nested<'a> {
    root: &'a Root,
    listing: &'a Listing,
    /// Folders already found not to be checkouts.
    plain: FxHashSet<&'a str>,
}

impl<'a> Nested<'a> {
    fn holds(&mut self, path: &'a str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        self.listing.submodules.iter().any(|folder| path.starts_with(folder))
            || folders.any(|folder| {
                let is_checkout = !self.plain.contains(folder) && self.root.stamp(&format!("{folder}/.git")).is_some();
                self.plain.extend((!is_checkout).then_some(folder));
                is_checkout
            })
    }
}
