//! A build that starts from an earlier snapshot gives exactly the bytes of one that does not.

use std::collections::BTreeMap;

use fastrand::Rng;
use kenning_engine::build::{Options, Report};
use kenning_engine::{extract::extract, facts::Facts, lang::Lang, query::diff::diff};
use kenning_index_format::Snapshot;

type Files = BTreeMap<String, String>;

fn files(files: &[(&str, &str)]) -> Files {
    files.iter().map(|&(path, text)| (path.into(), text.into())).collect()
}

fn build(files: &Files, options: Options) -> (Snapshot, Report) {
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    crate::support::built(&files, &options)
}

fn full(files: &Files) -> Snapshot {
    build(files, Options { threads: Some(1), ..Options::default() }).0
}

/// Builds on `previous`, and checks the result against a full build.
fn update(previous: &Snapshot, files: &Files) -> Result<(Snapshot, Report), String> {
    let (updated, report) = build(files, Options { previous: Some(previous), threads: Some(2), ..Options::default() });
    let rebuilt = full(files);
    if updated.bytes() == rebuilt.bytes() {
        return Ok((updated, report));
    }
    let differs = |file: &kenning_index_format::File| {
        !rebuilt
            .file(file.path())
            .is_some_and(|right| right.depends().eq(file.depends()) && right.resolved_edges() == file.resolved_edges())
    };
    let stale: Vec<_> = updated.files().filter(differs).map(|file| file.path()).collect();
    let missing = serde_json::to_string(&diff(&updated, &rebuilt, 5).edges).unwrap();
    Err(format!("these were not resolved again: {stale:?}\nwhat a full build has instead: {missing}"))
}

fn shop() -> Files {
    files(&[
        ("models.py", "class A:\n    def go(self): pass\n\nclass B:\n    def go(self): pass\n"),
        ("factory.py", "from models import A, B\n\ndef make() -> A: ...\n"),
        ("app.py", "from factory import make\n\ndef run():\n    make().go()\n"),
        ("other.py", "def alone(): pass\n"),
    ])
}

fn callees(snapshot: &Snapshot, name: &str) -> Vec<String> {
    snapshot.outgoing(snapshot.named(name)[0]).map(|edge| snapshot.node(edge.dst).qname()).collect()
}

#[test]
fn a_new_function_is_the_only_work() {
    let mut files = shop();
    let before = full(&files);
    files.get_mut("models.py").unwrap().insert_str(0, "def added(): pass\n\n");
    let (_, report) = update(&before, &files).unwrap();
    assert_eq!([report.parsed, report.reused, report.resolved], [1, 3, 1]);
}

#[test]
fn a_return_type_reaches_two_files_away() {
    let mut files = shop();
    let before = full(&files);
    files.insert("factory.py".into(), files["factory.py"].replace("-> A", "-> B"));
    let (after, report) = update(&before, &files).unwrap();
    assert_eq!(callees(&after, "run"), ["factory.py:make", "models.py:B.go"]);
    assert_eq!([report.parsed, report.resolved], [1, 2]);
}

#[test]
fn a_new_file_captures_an_import() {
    let mut files = files(&[("app.py", "from textwrap import dedent\n\ndef run():\n    dedent('')\n")]);
    let before = full(&files);
    assert_eq!(callees(&before, "run"), [""; 0]);
    files.insert("textwrap.py".into(), "def dedent(text): pass\n".into());
    assert_eq!(callees(&update(&before, &files).unwrap().0, "run"), ["textwrap.py:dedent"]);
}

#[test]
fn an_unchanged_tree_is_not_parsed() {
    let (_, report) = update(&full(&shop()), &shop()).unwrap();
    assert_eq!((report.parsed, report.resolved, report.unchanged), (0, 0, true));
}

#[test]
fn a_damaged_snapshot_is_passed_over() {
    let sound = full(&shop());
    let mut bytes = sound.bytes().to_vec();
    *bytes.last_mut().unwrap() ^= 1;
    let (_, report) = update(&Snapshot::from_bytes(&bytes).unwrap(), &shop()).unwrap();
    assert_eq!(report.parsed, 4);
}

#[test]
fn source_is_embedded_only_when_asked_for() {
    let with_source = Options { with_source: true, ..Options::default() };
    let (plain, embedded) = (full(&shop()), build(&shop(), with_source).0);
    assert_eq!(embedded.file("other.py").unwrap().source().unwrap().unwrap(), b"def alone(): pass\n");
    let (added, report) = build(&shop(), Options { previous: Some(&plain), ..with_source });
    assert!(added.bytes() == embedded.bytes() && report.parsed == 0);
    assert_eq!(update(&embedded, &shop()).unwrap().0.file("other.py").unwrap().source().unwrap(), None);
}

#[test]
fn chunks_are_reused_and_split_as_a_project_grows() {
    let module =
        |number: usize| (format!("m{number}.py"), (0..400).map(|at| format!("C{number}_{at} = 1\n")).collect());
    let mut files: Files = (0..10).map(module).collect();
    let mut snapshot = full(&files);
    for number in [10, 11] {
        files.extend([module(number)]);
        snapshot = update(&snapshot, &files).unwrap().0;
    }
    files.remove("m0.py");
    let (snapshot, _) = update(&snapshot, &files).unwrap();
    snapshot.verify().unwrap();
    assert_eq!(snapshot.node(snapshot.named("C7_399")[0]).qname(), "m7.py:C7_399");
}

fn pick<T>(random: &mut Rng, items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    (!items.is_empty()).then(|| items.swap_remove(random.usize(..items.len())))
}

fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn edit_text(random: &mut Rng, text: &str, donor: &str) -> Option<String> {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let at = random.usize(..=lines.len());
    let (word, other) = (pick(random, identifiers(text))?, pick(random, identifiers(donor))?);
    match random.u8(..6) {
        0 => lines.insert(at, "\n"),
        1 => drop(lines.drain(at..(at + random.usize(1..4)).min(lines.len()))),
        2 => {
            let skipped = random.usize(..=donor.lines().count());
            lines.splice(at..at, donor.split_inclusive('\n').skip(skipped).take(random.usize(1..6)));
        }
        3 => return Some(text.replace(word, other)),
        _ => {
            let (start, _) = pick(random, text.match_indices(word))?;
            return Some([&text[..start], other, &text[start + word.len()..]].concat());
        }
    }
    Some(lines.concat())
}

/// Makes one change, mostly out of the project's own names and paths so that they collide.
fn edit(random: &mut Rng, files: &mut Files, original: &Files) -> Option<()> {
    let path = pick(random, files.keys())?.clone();
    let (donor_path, donor) = pick(random, original)?;
    let folder = |path: &str| path[..path.rfind('/').map_or(0, |slash| slash + 1)].to_owned();
    let name = &path[folder(&path).len()..];
    let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
    let elsewhere = match random.u8(..4) {
        0 => format!("{}{name}", folder(donor_path)),
        1 => format!("{}{}.{extension}", folder(&path), pick(random, identifiers(donor))?),
        2 => format!("{}{stem}/{}", folder(&path), &donor_path[folder(donor_path).len()..]),
        _ => name.to_owned(),
    };
    let is_free = !files
        .keys()
        .any(|other| other.starts_with(&format!("{elsewhere}/")) || elsewhere.starts_with(&format!("{other}/")));
    match random.u8(..12) {
        0 => files.remove(&path),
        1 if is_free => files.remove(&path).and_then(|text| files.insert(elsewhere, text)),
        2 if is_free => files.insert(elsewhere, files[&path].clone()),
        3 | 4 => files.insert(donor_path.clone(), donor.clone()),
        _ => {
            let donor = if random.bool() { donor } else { &files[&path] };
            files.insert(path.clone(), edit_text(random, &files[&path], donor)?)
        }
    };
    Some(())
}

/// Set `EDITS` to make each sequence longer, and `CASES` to pick the projects.
#[test]
fn random_edits_give_the_bytes_of_a_full_build() {
    let wanted = std::env::var("CASES").unwrap_or_default();
    let steps = std::env::var("EDITS").map_or(6, |steps| steps.parse().unwrap());
    let mut projects = crate::cases::projects();
    projects.retain(|(name, _)| name.contains(&wanted));
    let failures = crate::support::in_parallel(&projects, |(name, original)| {
        let mut random =
            Rng::with_seed(name.bytes().fold(0, |seed: u64, byte| seed.wrapping_mul(31).wrapping_add(byte.into())));
        let (mut files, mut snapshot) = (original.clone(), full(original));
        for step in 1..=steps {
            let before = files.clone();
            // Left to itself, a long sequence wears the project down to nothing that resolves.
            if step % 5 == 0 {
                files = original.clone();
            }
            for _ in 0..random.usize(1..3) {
                edit(&mut random, &mut files, original);
            }
            match update(&snapshot, &files) {
                Ok((updated, _)) => snapshot = updated,
                Err(failure) => {
                    return Some(format!("{name}, step {step}: {failure}\n{}", changes(&before, &files)));
                }
            }
        }
        None
    });
    let failures: Vec<String> = failures.into_iter().flatten().collect();
    assert!(failures.is_empty(), "{} projects drifted:\n\n{}", failures.len(), failures.join("\n"));
}

fn changes(before: &Files, after: &Files) -> String {
    let only = |label: &str, these: &Files, those: &Files| {
        let differing = these.iter().filter(|&(path, text)| those.get(path) != Some(text));
        differing.map(|(path, text)| format!("-- {label}: {path} --\n{text}\n")).collect::<String>()
    };
    only("before", before, after) + &only("after", after, before)
}

#[test]
fn facts_come_back_from_their_bytes() {
    for (path, text) in crate::cases::projects().into_iter().flat_map(|(_, files)| files) {
        let Some(lang) = Lang::of_path(&path) else { continue };
        let facts = extract(text.as_bytes(), lang).unwrap().facts;
        let bytes = facts.encode();
        assert_eq!(format!("{:?}", Facts::decode(&bytes).unwrap()), format!("{facts:?}"), "{path}");
        assert!(Facts::decode(&bytes[..bytes.len() - 1]).is_none());
    }
}

#[test]
fn a_header_has_the_language_of_its_content_and_is_reused() {
    let mut files = files(&[("shape.h", "namespace geo {\nclass Shape {\n public:\n  virtual int area();\n};\n}\n")]);
    let before = full(&files);
    files.insert("plain.h".into(), "int area(void);\n".into());
    let (after, report) = update(&before, &files).unwrap();
    assert_eq!(after.files().map(|file| file.lang()).collect::<Vec<_>>(), ["c", "cpp"]);
    assert_eq!([report.parsed, report.reused], [1, 1]);
}
