//! Reads the inputs, and parses those that the earlier snapshot does not have.

use std::borrow::Cow;
use std::cmp::Reverse;

use kenning_index_format::write::{Contents, FileEntry, Symbol, compress_source};
use kenning_index_format::{self as format, ContentHash, File, Skipped, Uid};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::progress::{Meter, Stage};
use super::{Input, Options, Read};
use crate::extract::{self, Extracted};
use crate::facts::{Facts, Key, Name, Outline};
use crate::lang::{Lang, is_project_file};
use crate::resolve::{ProjectFile, SourceFile};

/// The files of a build. Every list but `hashes` is in order of path.
#[derive(Default)]
pub(super) struct Tree<'a> {
    pub files: Vec<FileEntry<'a>>,
    /// The same files, as the resolver takes them.
    pub sources: Vec<SourceFile<'a>>,
    pub project_files: Vec<ProjectFile>,
    pub project_hashes: Vec<format::ProjectFile<'a>>,
    skips: Vec<Skip<'a>>,
    /// One for each input.
    pub hashes: Vec<Option<ContentHash>>,
}

/// Where a source file's facts are. At least one of the two is there.
pub(super) struct Origin<'a> {
    /// The file of that path in the earlier snapshot.
    pub old: Option<File<'a>>,
    /// `None` if the old file has the same content.
    pub parsed: Option<Box<Parsed>>,
}

/// What parsing gave that is not in a file's entry.
pub(super) struct Parsed {
    pub facts: Facts,
    pub published: Vec<Key>,
    pub mentions: Vec<Name>,
}

struct Skip<'a> {
    path: &'a str,
    reason: String,
    /// Only if the same bytes would be refused again.
    hash: Option<ContentHash>,
}

/// What became of one input.
#[derive(Default)]
struct Loaded<'a> {
    hash: Option<ContentHash>,
    project_text: Option<String>,
    source: Option<(FileEntry<'a>, Origin<'a>)>,
    skip: Option<String>,
}

impl<'a> Tree<'a> {
    /// Also gives the origin of each source file.
    pub fn load(inputs: &'a [Input], read: Read, options: &Options<'a>) -> (Self, Vec<Origin<'a>>) {
        let skipped = options.previous.iter().flat_map(|previous| previous.skipped());
        let loader = Loader { read, options, refused: skipped.map(|file| (file.path, file)).collect() };
        let meter = Meter::start(Stage::Parse, inputs.len(), options);
        let mut queue: Vec<usize> = (0..inputs.len()).collect();
        // A large file that came last would leave the other cores idle.
        queue.sort_unstable_by_key(|&at| Reverse(inputs[at].size));
        let loaded = queue.into_iter().par_bridge().map(|at| (at, Box::new(loader.load(&inputs[at]))));
        let mut loaded: Vec<_> = loaded.inspect(|_| meter.step()).collect();
        loaded.par_sort_unstable_by_key(|&(at, _)| &inputs[at].path);

        let mut tree = Self { hashes: vec![None; inputs.len()], ..Self::default() };
        let origins = loaded.into_iter().filter_map(|(at, loaded)| {
            tree.hashes[at] = loaded.hash;
            tree.add(&inputs[at], *loaded)
        });
        let origins = origins.collect();
        (tree, origins)
    }

    fn add(&mut self, input: &'a Input, loaded: Loaded<'a>) -> Option<Origin<'a>> {
        let path = &input.path;
        self.skips.extend(loaded.skip.map(|reason| Skip { path, reason, hash: loaded.hash }));
        if let (Some(text), Some(hash)) = (loaded.project_text, loaded.hash) {
            self.project_files.push(ProjectFile { path: path.clone(), text });
            self.project_hashes.push(format::ProjectFile { path, hash });
        }
        let ((entry, origin), lang) = loaded.source.zip(input.lang)?;
        self.files.push(entry);
        self.sources.push(SourceFile { path, lang });
        Some(origin)
    }

    pub fn skipped(&self) -> impl Iterator<Item = Skipped<'_>> {
        self.skips.iter().map(|skip| Skipped { path: skip.path, reason: &skip.reason, hash: skip.hash })
    }
}

struct Loader<'a, 'r> {
    read: Read<'r>,
    options: &'r Options<'a>,
    refused: FxHashMap<&'a str, Skipped<'a>>,
}

impl<'a> Loader<'a, '_> {
    fn load(&self, input: &'a Input) -> Loaded<'a> {
        let is_project_file = is_project_file(&input.path);
        if !is_project_file && let Some(known) = input.hash.and_then(|hash| self.recall(input, hash)) {
            return known;
        }
        let bytes = match (self.read)(&input.path) {
            Ok(bytes) => bytes,
            Err(reason) => return Loaded { skip: Some(reason), ..Loaded::default() },
        };
        let hash = ContentHash::of(&bytes);
        let loaded = self.recall(input, hash).unwrap_or_else(|| {
            let source = input.lang.map(|lang| self.parse(input, lang, &bytes, hash)).transpose();
            match source {
                Ok(source) => Loaded { hash: Some(hash), source, ..Loaded::default() },
                Err(reason) => Loaded { hash: Some(hash), skip: Some(reason), ..Loaded::default() },
            }
        });
        Loaded { project_text: is_project_file.then(|| extract::decode(&bytes).into_owned()), ..loaded }
    }

    fn old(&self, input: &Input) -> Option<File<'a>> {
        self.options.previous?.file(&input.path)
    }

    /// What the earlier snapshot made of a source file with this content.
    fn recall(&self, input: &'a Input, hash: ContentHash) -> Option<Loaded<'a>> {
        // The stored language may be a dialect of the path's, which the same bytes always give again.
        let family = input.lang?.language().family;
        let is_of_family = |name| Lang::from_name(name).is_some_and(|old| old.language().family == family);
        let loaded = Loaded { hash: Some(hash), ..Loaded::default() };
        if let Some(refused) = self.refused.get(&*input.path).filter(|refused| refused.hash == Some(hash)) {
            return Some(Loaded { skip: Some(refused.reason.into()), ..loaded });
        }
        let old = self.old(input).filter(|old| old.hash() == hash && is_of_family(old.lang()))?;
        let lang = old.lang();
        let source = match (self.options.with_source, old.compressed_source()) {
            (false, _) => Cow::default(),
            (true, Some(embedded)) => embedded.into(),
            (true, None) => {
                let bytes = (self.read)(&input.path).ok().filter(|bytes| ContentHash::of(bytes) == hash)?;
                compress_source(&bytes).ok()?.into()
            }
        };
        let entry =
            FileEntry { path: &input.path, lang, hash, contents: old.contents(), facts: old.facts().into(), source };
        Some(Loaded { source: Some((entry, Origin { old: Some(old), parsed: None })), ..loaded })
    }

    /// An error is the reason to skip the file.
    fn parse(
        &self,
        input: &'a Input,
        lang: Lang,
        bytes: &[u8],
        hash: ContentHash,
    ) -> Result<(FileEntry<'a>, Origin<'a>), String> {
        let Extracted { mut outline, facts } = extract::extract(bytes, lang).map_err(|refusal| refusal.to_string())?;
        outline.name_after(&input.path);
        let source = self.options.with_source.then(|| compress_source(bytes)).transpose();
        let entry = FileEntry {
            path: &input.path,
            lang: facts.lang.name(),
            hash,
            contents: contents(&input.path, &outline),
            facts: facts.encode().into(),
            source: source.map_err(|cause| cause.to_string())?.unwrap_or_default().into(),
        };
        let parsed = Parsed { published: facts.published(), facts, mentions: outline.mentions };
        Ok((entry, Origin { old: self.old(input), parsed: Some(Box::new(parsed)) }))
    }
}

fn contents(path: &str, outline: &Outline) -> Contents<'static> {
    let mut contents = Contents::new(path, outline.lines, &outline.doc, outline.flags);
    for symbol in &outline.symbols {
        contents.push_symbol(Symbol {
            uid: Uid::of_symbol(path, symbol.key),
            kind: symbol.kind,
            flags: symbol.flags,
            parent: symbol.parent.map(|parent| parent.0),
            name: &symbol.name,
            scoped: &symbol.scoped,
            namespace: &symbol.namespace,
            signature: &symbol.signature,
            doc: &symbol.doc,
            line: symbol.line,
            start_line: symbol.start_line,
            end_line: symbol.end_line,
            body_hash: symbol.body_hash,
        });
    }
    for import in &outline.imports {
        contents.push_import(&import.module, &import.name, &import.alias, import.line);
    }
    contents.shrink_to_fit();
    contents
}
