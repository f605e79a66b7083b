//! Builds one chunk's search index.

use std::io;

use rustc_hash::FxHashMap;
use tantivy::directory::RamDirectory;
use tantivy::postings::InvertedIndexSerializer;
use tantivy::{Directory, Index, IndexSettings, Segment, TantivyDocument};

use super::{COMPONENTS, FIELD, FREQUENCY_SCALE, is_stop_word, schema, stem, words};
use crate::Error;
use crate::names::{base_name, without_extension};
use crate::write::FileEntry;

/// How much a word counts in one part of a node.
struct Part {
    weight: f32,
    /// BM25's `b`: how much a part longer than `usual_len` words dilutes them.
    dilution: f32,
    usual_len: f32,
    keeps_stop_words: bool,
}

const NAME: Part = Part { weight: 5.0, dilution: 0.7, usual_len: 3.0, keeps_stop_words: true };
const SCOPE: Part = Part { weight: 1.5, dilution: 0.4, usual_len: 2.0, keeps_stop_words: false };
const PATH: Part = Part { weight: 0.8, dilution: 0.2, usual_len: 3.0, keeps_stop_words: false };
const SIGNATURE: Part = Part { weight: 0.6, dilution: 0.5, usual_len: 8.0, keeps_stop_words: false };
const DOC: Part = Part { weight: 1.2, dilution: 0.5, usual_len: 20.0, keeps_stop_words: false };

/// A doc says what its subject is for near its start.
const MAX_PART_WORDS: usize = 100;
/// The folders above these are shared by too many files to tell them apart.
const PATH_PARTS: usize = 3;
/// Keeps a frequency to one byte. BM25 has long since stopped rising by then.
const MAX_FREQUENCY: u32 = 127;
/// Sizes a table that stays empty, so it is about the least that tantivy accepts.
const WRITER_MEMORY: usize = 1 << 16;

struct Posting {
    entry: u32,
    frequency: f32,
}

struct Term {
    is_stop_word: bool,
    postings: Vec<Posting>,
}

/// Gathers postings, stemming each distinct word only once.
#[derive(Default)]
struct Inverter<'a> {
    by_word: FxHashMap<&'a str, usize>,
    by_stem: FxHashMap<String, usize>,
    terms: Vec<Term>,
    /// The terms of the part in hand.
    part: Vec<usize>,
    entry: u32,
}

impl<'a> Inverter<'a> {
    fn add_file(&mut self, file: &'a FileEntry) {
        let path = without_extension(file.path);
        let start = path.rmatch_indices('/').nth(PATH_PARTS - 1).map_or(0, |(slash, _)| slash);
        self.read(&path[start..]);
        let path_terms = self.part.clone();
        let text = &file.contents.text;
        for (position, row) in file.contents.rows.iter().enumerate() {
            let name = if position == 0 { base_name(path) } else { row.name(text) };
            let scoped = row.scoped(text);
            self.add(name, &NAME);
            self.add(scoped.strip_suffix(name).unwrap_or(scoped), &SCOPE);
            self.add(row.namespace(text), &PATH);
            let (before, after) = row.signature_parts(text);
            self.add(after.unwrap_or(before), &SIGNATURE);
            self.add(after.map_or("", |_| before), &SIGNATURE);
            self.add(row.doc(text), &DOC);
            self.part.clone_from(&path_terms);
            self.post(&PATH);
            self.entry += 1;
        }
    }

    fn add(&mut self, text: &'a str, part: &Part) {
        self.read(text);
        self.post(part);
    }

    fn read(&mut self, text: &'a str) {
        self.part.clear();
        for word in words(text).take(MAX_PART_WORDS) {
            let term = self.by_word.entry(word).or_insert_with(|| {
                *self.by_stem.entry(stem(word)).or_insert_with_key(|stem| {
                    self.terms.push(Term { is_stop_word: is_stop_word(stem), postings: Vec::new() });
                    self.terms.len() - 1
                })
            });
            self.part.push(*term);
        }
    }

    fn post(&mut self, part: &Part) {
        let frequency = part.weight / (1.0 - part.dilution + part.dilution * self.part.len() as f32 / part.usual_len);
        for &term in &self.part {
            let term = &mut self.terms[term];
            match term.postings.last_mut() {
                _ if term.is_stop_word && !part.keeps_stop_words => {}
                Some(last) if last.entry == self.entry => last.frequency += frequency,
                _ => term.postings.push(Posting { entry: self.entry, frequency }),
            }
        }
    }

    fn serialize(&self, segment: &Segment) -> tantivy::Result<()> {
        let mut stems: Vec<_> = self.by_stem.iter().map(|(stem, &term)| (stem, &self.terms[term].postings)).collect();
        stems.sort_unstable_by_key(|&(stem, _)| stem);
        let mut serializer = InvertedIndexSerializer::open(segment)?;
        let mut field = serializer.new_field(FIELD, 0, None)?;
        for (stem, postings) in stems.into_iter().filter(|(_, postings)| !postings.is_empty()) {
            field.new_term(stem.as_bytes(), postings.len() as u32, true)?;
            for posting in postings {
                let frequency = (posting.frequency * FREQUENCY_SCALE + 0.5) as u32;
                field.write_doc(posting.entry, frequency.clamp(1, MAX_FREQUENCY), &[]);
            }
            field.close_term()?;
        }
        field.close()?;
        Ok(serializer.close()?)
    }
}

/// The files of the segment, in the order of `COMPONENTS`.
pub(crate) fn build(files: &[&FileEntry]) -> Result<[Vec<u8>; 6], Error> {
    let mut inverter = Inverter::default();
    files.iter().for_each(|file| inverter.add_file(file));
    segment_files(&inverter).map_err(|error| io::Error::other(error).into())
}

/// tantivy's document writer cannot weight a word, so it supplies only the files that stay empty.
fn segment_files(inverter: &Inverter) -> tantivy::Result<[Vec<u8>; 6]> {
    let directory = RamDirectory::create();
    let settings = IndexSettings { docstore_compress_dedicated_thread: false, ..IndexSettings::default() };
    let builder = Index::builder().schema(schema()).settings(settings);
    let index = builder.single_segment_index_writer::<TantivyDocument>(directory.clone(), WRITER_MEMORY)?.finalize()?;
    let mut segments = index.searchable_segments()?;
    let filled = index.new_segment();
    inverter.serialize(&filled)?;
    segments.insert(0, filled);

    let mut files: [Vec<u8>; 6] = Default::default();
    for (file, component) in files.iter_mut().zip(COMPONENTS) {
        let mut paths = segments.iter().map(|segment| segment.relative_path(component.clone()));
        *file = paths.find_map(|path| directory.atomic_read(&path).ok()).unwrap_or_default();
    }
    Ok(files)
}
