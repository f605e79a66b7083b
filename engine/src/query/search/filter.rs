//! Narrows a search by kind, path and language.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use kenning_index_format::{Node, NodeKind};

use super::Search;
use crate::lang::Lang;
use crate::{Error, Result};

pub(super) struct Filter {
    pub kind: Option<NodeKind>,
    paths: Option<GlobSet>,
    lang: Option<&'static str>,
    /// The last file that was judged, and whether it passed. A file's nodes tend to come together.
    last: Option<(usize, bool)>,
}

impl Filter {
    pub fn of(search: &Search) -> Result<Self> {
        Ok(Self {
            kind: given(&search.kind).map(kind).transpose()?,
            paths: given(&search.path).map(paths).transpose()?,
            lang: given(&search.lang).map(lang).transpose()?,
            last: None,
        })
    }

    #[inline]
    pub fn admits(&mut self, node: Node) -> bool {
        self.kind.is_none_or(|kind| node.kind() == kind)
            && (self.paths.is_none() && self.lang.is_none() || self.admits_place(node))
    }

    fn admits_place(&mut self, node: Node) -> bool {
        let file = node.file().map(|file| file.index());
        if let Some((_, passed)) = self.last.filter(|&(last, _)| Some(last) == file) {
            return passed;
        }
        let passed = self.lang.is_none_or(|lang| node.lang() == lang)
            && self.paths.as_ref().is_none_or(|paths| paths.is_match(node.path()));
        self.last = file.map(|file| (file, passed));
        passed
    }
}

/// Agents send an empty string for an argument that they mean to leave out.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn kind(name: &str) -> Result<NodeKind> {
    let choices = || format!("use one of {}", NodeKind::ALL.map(NodeKind::name).join(", "));
    NodeKind::from_name(name).ok_or_else(|| Error::new(format!("there is no kind {name:?}"), choices()))
}

fn lang(name: &str) -> Result<&'static str> {
    let lang = Lang::from_name(&name.to_lowercase()).or_else(|| Lang::of_path(&format!("file.{name}")));
    let unknown =
        || Error::new(format!("there is no language {name:?}"), "\"kenning stats\" lists those of the project");
    lang.map(Lang::name).ok_or_else(unknown)
}

/// A pattern takes in everything below a folder that it fits. With no `/`, it fits at any depth.
fn paths(pattern: &str) -> Result<GlobSet> {
    let invalid = |cause: globset::Error| {
        Error::new(
            format!("the path pattern {pattern:?} is not valid: {}", cause.kind()),
            "give a folder, or a glob such as \"src/**/*.py\"",
        )
    };
    let trimmed = pattern.trim_start_matches("./").trim_matches('/');
    let trimmed = if matches!(trimmed, "" | ".") { "*" } else { trimmed };
    let anywhere = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let mut set = GlobSetBuilder::new();
    // Taken literally too, for a path such as `app/[id]/page.tsx`.
    for spelling in [trimmed.to_owned(), globset::escape(trimmed)] {
        for below in ["", "/**"] {
            set.add(GlobBuilder::new(&format!("{anywhere}{spelling}{below}")).build().map_err(invalid)?);
        }
    }
    set.build().map_err(invalid)
}
