//! Finds the file that an `#include` names, with no build to ask, and what a file sees through its includes.

use std::cmp::Reverse;
use std::sync::{LazyLock, PoisonError, RwLock};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::{FileId, Name};
use crate::resolve::{Eval, Value, ValueId, file_name, folder_of, join_path, shared_folders};

/// A file's includes are followed breadth first through at most this many files, which bounds both the
/// time and what the result rests on.
const MAX_FOLLOWED: usize = 64;
/// Ranking so many files is quicker than looking the result up.
const FEW_NAMESAKES: usize = 2;

/// The name of the value that a header of the system is.
const SYSTEM: Name = Name::fixed("<system header>");

static SYSTEM_HEADERS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| include_str!("system_headers.txt").split_ascii_whitespace().collect());

pub fn is_header(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    !["c", "cc", "cpp", "cxx", "c++"].iter().any(|source| source.eq_ignore_ascii_case(extension))
}

fn holds(folder: &str, path: &str) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}

/// The folder that holds the `include` folder which `folder` is, or is in.
fn above_include_folder(folder: &str) -> Option<&str> {
    let mut above = std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| folder_of(folder)));
    above.find(|folder| matches!(file_name(folder), "include" | "inc" | "includes")).map(folder_of)
}

pub fn is_in_include_folder(path: &str) -> bool {
    above_include_folder(folder_of(path)).is_some()
}

/// Whether a build is likely to search a folder when it compiles `path`: it lies above the file, or is
/// the `include` folder of one that does.
pub fn is_searched(folder: &str, path: &str) -> bool {
    holds(above_include_folder(folder).unwrap_or(folder), path)
}

/// What an `#include` names.
#[derive(Clone, Copy)]
enum Included {
    File(FileId),
    /// Several files are equally likely.
    Unclear,
    System,
    Outside,
}

/// What the includes with many namesakes came to. Every file that reaches a header asks for its includes again.
#[derive(Default)]
pub struct Finder(RwLock<FxHashMap<(FileId, Name), Included>>);

impl Finder {
    /// `specifier` starts with its quote or bracket.
    pub fn find(&self, eval: &mut Eval, from: FileId, specifier: &str) -> ValueId {
        let written = specifier.get(1..).unwrap_or_default().replace('\\', "/");
        let named = eval.files_named(file_name(&written));
        let choose = || choose(eval, from, &written, specifier.starts_with('"'), named);
        let included =
            if named.len() > FEW_NAMESAKES { self.remembered((from, Name::of(specifier)), choose) } else { choose() };
        match included {
            Included::File(file) => eval.module(file),
            Included::Unclear => ValueId::OPAQUE,
            Included::System => eval.intern(Value::External(SYSTEM)),
            Included::Outside => ValueId::EXTERNAL,
        }
    }

    fn remembered(&self, key: (FileId, Name), choose: impl FnOnce() -> Included) -> Included {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key).copied();
        known.unwrap_or_else(|| {
            let included = choose();
            self.0.write().unwrap_or_else(PoisonError::into_inner).insert(key, included);
            included
        })
    }
}

/// Which of the files with the right name is meant. It goes by paths alone.
fn choose(eval: &Eval, from: FileId, written: &str, is_quoted: bool, named: &[FileId]) -> Included {
    let here = eval.path(from);
    let beside = (!named.is_empty() && is_quoted).then(|| join_path(folder_of(here), written)).flatten();
    if let Some(&file) = named.iter().find(|&&file| file != from && Some(eval.path(file)) == beside.as_deref()) {
        return Included::File(file);
    }
    let wanted = written.trim_start_matches(['.', '/']);
    let is_system = SYSTEM_HEADERS.contains(wanted) || wanted.starts_with("sys/") || !wanted.contains('.');
    let rank = |file: FileId| {
        let path = eval.path(file);
        let root = path
            .strip_suffix(wanted)
            .and_then(|root| if root.is_empty() { Some(root) } else { root.strip_suffix('/') })?;
        let is_searched = is_searched(root, here);
        let is_include_folder = above_include_folder(root) == Some(folder_of(root));
        // Only a project that brings its own C library replaces a header of the system.
        let depth = if is_searched { root.matches('/').count() } else { 0 };
        (file != from && (!is_system || (is_searched && is_include_folder)))
            .then(|| (is_searched, shared_folders(here, path), is_include_folder, Reverse(depth)))
    };
    let best = named.iter().filter_map(|&file| rank(file)).max();
    let mut likeliest = named.iter().copied().filter(|&file| best.is_some() && rank(file) == best);
    match (likeliest.next(), likeliest.next()) {
        (Some(file), None) => Included::File(file),
        (Some(_), Some(_)) => Included::Unclear,
        _ if is_system => Included::System,
        _ => Included::Outside,
    }
}

/// The files that one file includes, directly or not, as far as they have been asked for.
#[derive(Default)]
struct Closure {
    /// Nearest first, starting with the file itself.
    order: Vec<FileId>,
    positions: FxHashMap<FileId, usize>,
    /// For each of them, how many files had been followed when it turned up.
    includers: Vec<usize>,
    followed: usize,
    /// Some include could not be told.
    has_gaps: bool,
    has_system_header: bool,
}

#[derive(Default)]
struct Closures(FxHashMap<FileId, Closure>);

impl Closure {
    /// Follows the includes of one more file. False if there is none, or the limit is reached.
    fn grow(&mut self, eval: &mut Eval) -> bool {
        let Some(&file) = self.order.get(self.followed).filter(|_| self.followed < MAX_FOLLOWED) else { return false };
        self.followed += 1;
        for import in eval.imports(file) {
            let module = eval.value(file, import.module);
            match eval.module_file(module) {
                Some(included) if self.followed == 1 => self.add(included),
                Some(included) => self.add(as_seen_from(eval, self.order[0], included)),
                None if module.is_known() => self.has_system_header = true,
                None => self.has_gaps |= module != ValueId::EXTERNAL,
            }
        }
        true
    }

    fn add(&mut self, file: FileId) {
        self.positions.entry(file).or_insert_with(|| {
            self.order.push(file);
            self.includers.push(self.followed);
            self.order.len() - 1
        });
    }
}

/// The compiler searches the folders of the file that it compiles, whichever header it is reading. So a
/// header of another part of the tree gives way to its namesake in an `include` folder above `home`.
fn as_seen_from(eval: &mut Eval, home: FileId, header: FileId) -> FileId {
    let (here, path) = (eval.path(home), eval.path(header));
    let within = |path: &'_ str| {
        let (above, rest) = path.split_at(above_include_folder(folder_of(path))?.len());
        Some((holds(above, here), Name::of(rest.trim_start_matches('/'))))
    };
    let Some((false, written)) = within(path) else { return header };
    let mut namesakes = eval.files_named(file_name(path)).iter().copied();
    namesakes.find(|&other| within(eval.path(other)) == Some((true, written))).unwrap_or(header)
}

fn with_closure<T>(eval: &mut Eval, home: FileId, work: impl FnOnce(&mut Eval, &mut Closure) -> T) -> T {
    let mut closure = eval.scratch::<Closures>().0.remove(&home).unwrap_or_default();
    closure.add(home);
    let result = work(eval, &mut closure);
    eval.scratch::<Closures>().0.insert(home, closure);
    result
}

/// The candidate that `home` includes most directly. The search stops there.
pub fn first_included(eval: &mut Eval, home: FileId, candidates: &[FileId]) -> Option<FileId> {
    with_closure(eval, home, |eval, closure| {
        let mut checked = closure.order.len();
        let known = candidates.iter().filter_map(|file| closure.positions.get(file)).min();
        let mut found = known.map(|&position| closure.order[position]);
        while found.is_none() && !candidates.is_empty() && closure.grow(eval) {
            found = closure.order[checked..].iter().copied().find(|file| candidates.contains(file));
            checked = closure.order.len();
        }
        found
    })
}

/// The other candidates that came into `home` through the same file as `first` did.
pub fn included_beside(eval: &mut Eval, home: FileId, first: FileId, candidates: &[FileId]) -> Vec<FileId> {
    with_closure(eval, home, |_, closure| {
        let includer = |file: &FileId| closure.positions.get(file).map(|&position| closure.includers[position]);
        let is_beside =
            |file: &&FileId| **file != first && includer(file).is_some() && includer(file) == includer(&first);
        candidates.iter().filter(is_beside).copied().collect()
    })
}

/// Whether `home` may see more than the files that it is known to include. A header also sees what its
/// includers do.
pub fn may_see_more(eval: &mut Eval, home: FileId) -> bool {
    is_header(eval.path(home))
        || with_closure(eval, home, |eval, closure| {
            while !closure.has_gaps && closure.grow(eval) {}
            closure.has_gaps || closure.followed < closure.order.len()
        })
}

/// Whether `home` is written against the system's C library, as a kernel or the library itself is not.
pub fn is_hosted(eval: &mut Eval, home: FileId) -> bool {
    with_closure(eval, home, |eval, closure| {
        while !closure.has_system_header && closure.grow(eval) {}
        closure.has_system_header
    })
}

/// The files that a file includes itself.
pub fn included_directly(eval: &mut Eval, file: FileId) -> Vec<FileId> {
    let included = eval.imports(file).iter().filter_map(|import| {
        let module = eval.value(file, import.module);
        eval.module_file(module)
    });
    included.collect()
}
