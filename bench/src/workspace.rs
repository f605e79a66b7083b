//! Scratch copies of a repository, so that nothing timed touches the original.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::Result;
use crate::measure::output;
use crate::subjects::Subjects;

/// The `bench` folder, which holds the scripts for corpora and peers.
const BENCH: &str = env!("CARGO_MANIFEST_DIR");

pub struct Workspace {
    original: PathBuf,
    scratch: TempDir,
}

impl Workspace {
    pub fn new(name: &str) -> Result<Self> {
        let original = match Path::new(name).is_dir() {
            true => name.to_owned(),
            false => output(script("referee/corpus.py").arg(name))?,
        };
        Ok(Self { original: fs::canonicalize(original)?, scratch: TempDir::with_prefix("kenning-bench-")? })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// A new copy, as a git checkout with no index of kenning's.
    pub fn copy(&self, name: &str) -> Result<PathBuf> {
        let copy = self.path(name);
        output(Command::new("cp").arg("-RP").arg(&self.original).arg(&copy))?;
        remove(&copy.join(".kenning"));
        // A worktree's `.git` is a file that leads back to the original.
        if !fs::symlink_metadata(copy.join(".git")).is_ok_and(|git| git.is_dir()) {
            remove(&copy.join(".git"));
            for arguments in ["init -q", "add --all --force", "commit -q --no-verify -m benchmark"] {
                let settings =
                    "-c user.name=bench -c user.email=bench@example.com -c commit.gpgsign=false -c gc.auto=0";
                output(Command::new("git").args(settings.split(' ')).args(arguments.split(' ')).current_dir(&copy))?;
            }
        }
        // Writing the copy back to the disk would otherwise run beside the first measurements.
        output(Command::new("sync").arg("-f").arg(&copy))?;
        Ok(copy)
    }
}

pub fn script(path: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(Path::new(BENCH).join(path));
    command
}

/// Removes a file or a folder, if it is there.
pub fn remove(path: &Path) {
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

pub fn bytes_under(path: &Path) -> Result<u64> {
    let metadata = fs::symlink_metadata(path)?;
    match metadata.is_dir() {
        true => fs::read_dir(path)?.map(|entry| bytes_under(&entry?.path())).sum(),
        false => Ok(metadata.len()),
    }
}

/// Drops files from the page cache, with GNU `dd`, which needs no privilege.
pub fn evict(files: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for file in files {
        fs::File::open(&file)?.sync_all()?;
        output(Command::new("dd").arg(format!("if={}", file.display())).args(["iflag=nocache", "count=0"]))?;
    }
    Ok(())
}

/// Adds functions to the subject's file, one at a time. The file is restored when this is dropped.
pub struct Edits {
    file: PathBuf,
    original: Vec<u8>,
    function: String,
    name: String,
    made: usize,
}

impl Edits {
    pub fn new(root: &Path, subjects: &Subjects) -> Result<Self> {
        let file = root.join(&subjects.path);
        let original = fs::read(&file)?;
        let text = String::from_utf8_lossy(&original);
        let lines = text.split_inclusive('\n').take(subjects.end_line).skip(subjects.start_line.saturating_sub(1));
        Ok(Self { function: lines.collect(), name: subjects.name.clone(), made: 0, file, original })
    }

    /// Appends a renamed copy of the subject, which is a new function in any language.
    pub fn add_function(&mut self) -> Result<()> {
        self.made += 1;
        let copy = self.function.replace(&self.name, &format!("{}_{}", self.name, self.made));
        Ok(fs::write(&self.file, [&self.original, &b"\n"[..], copy.as_bytes()].concat())?)
    }
}

impl Drop for Edits {
    fn drop(&mut self) {
        let _ = fs::write(&self.file, &self.original);
    }
}
