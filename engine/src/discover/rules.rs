//! Ignore rules, layered as git layers them.

use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::extract::decode;

/// Larger ignore and config files are passed over.
pub(super) const MAX_RULE_BYTES: u64 = 1 << 20;

/// The ignore files in force in one folder.
#[derive(Clone, Default)]
pub(super) struct Rules {
    /// Those that come later override those before.
    layers: Vec<Arc<Layer>>,
    ignore_case: bool,
}

struct Layer {
    patterns: Gitignore,
    /// How much of a path is the folder that the patterns are relative to.
    base_length: usize,
}

impl Rules {
    pub fn new(ignore_case: bool) -> Self {
        Self { layers: Vec::new(), ignore_case }
    }

    /// Adds an ignore file whose patterns are relative to `base`, which is empty or ends in `/`.
    pub fn add(&mut self, base: &str, file: Option<Vec<u8>>) {
        self.add_some(base, file, |_| true);
    }

    /// Like `add`, for the root of a project that is not a checkout. There, a pattern that ignores
    /// everything left the project to git's index, which is gone.
    pub fn add_without_index(&mut self, file: Option<Vec<u8>>) {
        self.add_some("", file, |pattern| !pattern.trim_end().chars().all(|c| matches!(c, '*' | '/')));
    }

    fn add_some(&mut self, base: &str, file: Option<Vec<u8>>, keep: impl Fn(&str) -> bool) {
        let Some(bytes) = file.filter(|bytes| bytes.len() as u64 <= MAX_RULE_BYTES) else {
            return;
        };
        let mut builder = GitignoreBuilder::new(".");
        let _ = builder.case_insensitive(self.ignore_case);
        for line in decode(&bytes).lines().filter(|line| keep(line)) {
            // Git, too, passes over a pattern that it cannot make sense of.
            let _ = builder.add_line(None, line);
        }
        if let Ok(patterns) = builder.build()
            && !patterns.is_empty()
        {
            self.layers.push(Arc::new(Layer { patterns, base_length: base.len() }));
        }
    }

    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let verdict = self.layers.iter().rev().find_map(|layer| {
            match layer.patterns.matched(path.get(layer.base_length..)?, is_folder) {
                Match::None => None,
                matched => Some(matched.is_ignore()),
            }
        });
        verdict == Some(true)
    }
}
