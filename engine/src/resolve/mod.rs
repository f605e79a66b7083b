//! Facts in, edges out: one evaluator for every language.
//!
//! Each file is resolved on its own, with its own memo tables, so neither the order of files nor the
//! number of threads can change a result. Whatever it reads of other files goes through [`Eval`],
//! which notes the keys that the result rests on.

mod calls;
mod candidates;
mod ducks;
mod edges;
mod eval;
mod fit;
mod generics;
mod guess;
mod hierarchy;
mod inference;
mod inheritance;
mod layout;
mod library;
mod members;
mod names;
mod overloads;
mod reading;
mod rules;
mod value;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use kenning_index_format::{Confidence, EdgeFlags, EdgeKind, NodeFlags};

pub use crate::facts::changed_keys;
pub use eval::Eval;
pub use fit::Fit;
pub use hierarchy::{ANY_TYPE, Part};
pub use layout::{changed_layout, file_name, folder_of, folders_above, join_path, shared_folders};
pub use names::Global;
pub use rules::{Linearization, Overloading, Rules, Semantics};
pub use value::{Callee, Def, Env, Typed, Value, ValueId, Values};

use crate::facts::{Facts, FileId, Key, Name, SymbolId};
use crate::lang::Lang;
use layout::Layout;

/// What a thread needs to extract or resolve any file within the limits.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug)]
pub struct SourceFile<'a> {
    pub path: &'a str,
    pub lang: Lang,
}

/// A file that says how imports are found: a `tsconfig.json`, a `go.mod`.
#[derive(Clone, Debug)]
pub struct ProjectFile {
    pub path: String,
    pub text: String,
}

pub trait FactSource: Sync {
    fn facts(&self, file: FileId) -> &Facts;

    /// The files, ascending, whose [`Facts::published`] holds the key.
    fn publishers(&self, key: Key) -> Vec<FileId>;
}

/// A symbol, or with none its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: FileId,
    pub symbol: Option<SymbolId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub src: Place,
    pub dst: Place,
    pub kind: EdgeKind,
    pub confidence: Confidence,
    pub flags: EdgeFlags,
    /// In the file that was resolved, which is nearly always that of `src`.
    pub line: u32,
}

/// A use whose target is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unresolved {
    pub name: Name,
    pub within: Option<SymbolId>,
    pub line: u32,
    pub is_call: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Resolved {
    /// The file's `fqn`, which also starts those of its symbols; may be empty.
    pub module: String,
    /// [`NodeFlags::TEST`] marks the file and all its symbols; any other, the file alone.
    pub flags: NodeFlags,
    pub symbol_flags: Vec<(SymbolId, NodeFlags)>,
    pub edges: Vec<Edge>,
    /// One for each of the outline's imports.
    pub import_targets: Vec<Option<FileId>>,
    pub unresolved: Vec<Unresolved>,
    /// Sorted and distinct. The result holds until one of these keys, or a project file, changes.
    pub depends: Vec<Key>,
}

/// A project, as the resolver sees it.
pub struct World<'a> {
    files: &'a [SourceFile<'a>],
    project_files: &'a [ProjectFile],
    source: &'a dyn FactSource,
    layout: Layout<'a>,
    /// By built-in language, and last for all the others.
    rules: Vec<OnceLock<Box<dyn Rules>>>,
    /// By file, stubs included.
    directories: Vec<OnceLock<Box<reading::Directory>>>,
}

impl<'a> World<'a> {
    /// Both lists are sorted by path.
    pub fn new(files: &'a [SourceFile<'a>], project_files: &'a [ProjectFile], source: &'a dyn FactSource) -> Self {
        let rules = (0..=Lang::ALL.len()).map(|_| OnceLock::new()).collect();
        let directories = (0..files.len() + library::STUBS.len()).map(|_| OnceLock::new()).collect();
        Self { files, project_files, source, layout: Layout::new(files), rules, directories }
    }

    /// Needs [`STACK_BYTES`] of stack. A panic costs the file its edges and nothing more.
    pub fn resolve(&self, file: FileId) -> Resolved {
        let mut eval = Eval::new(self, file);
        if catch_unwind(AssertUnwindSafe(|| eval.resolve_file())).is_err() {
            eval.out = Resolved {
                flags: NodeFlags::PARSE_ERRORS,
                import_targets: vec![None; self.source.facts(file).imports.len()],
                ..Resolved::default()
            };
        }
        eval.finish()
    }

    fn rules(&self, lang: Lang) -> &dyn Rules {
        let slot = Lang::ALL.iter().position(|&known| known == lang).unwrap_or(Lang::ALL.len());
        self.rules[slot].get_or_init(|| (lang.language().rules)(self.project_files)).as_ref()
    }
}
