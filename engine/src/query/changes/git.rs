//! What git knows of an earlier revision. Its objects are packed in ways that only git reads well.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use crate::extract::MAX_FILE_BYTES;
use crate::query::budget::abridged;
use crate::{Error, Result};

/// The name of a commit or a blob, in hexadecimal.
#[derive(Clone, Debug, PartialEq)]
pub struct ObjectId(pub String);

/// A path that differs between a revision and the working tree.
pub struct Difference {
    pub path: String,
    /// `None` if the revision has no ordinary file there.
    pub old: Option<ObjectId>,
    pub is_deleted: bool,
}

/// What git tracks in the project's folder.
#[derive(Default)]
pub struct Listing {
    pub files: rustc_hash::FxHashSet<String>,
    /// Each with a final `/`.
    pub submodules: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub folder: &'a Path,
}

impl Git<'_> {
    /// The commit to compare with, or `None` in a repository that has no commit yet.
    pub fn base(self, rev: Option<&str>) -> Result<Option<ObjectId>> {
        let Some(rev) = rev.map(str::trim).filter(|rev| !matches!(*rev, "" | "HEAD")) else {
            return self.commit("HEAD");
        };
        let unknown = || {
            let next = "give a branch, a tag or a commit, or BRANCH... for where this branch left it";
            Error::new(format!("\"{}\" is not a revision of this repository", abridged(rev, 100)), next)
        };
        let Some(branch) = rev.strip_suffix("...").or_else(|| rev.strip_suffix("...HEAD")) else {
            return self.commit(rev)?.ok_or_else(unknown).map(Some);
        };
        let branch = self.commit(branch)?.ok_or_else(unknown)?;
        let output = self.run(&["merge-base", &branch.0, "HEAD"], None)?;
        let unrelated = || Error::new(format!("{rev} has no merge base here"), "fetch more history, or name a commit");
        object_in(&output).ok_or_else(unrelated).map(Some)
    }

    /// From here on only object ids are passed to git, so nothing that a user wrote can be an option.
    fn commit(self, rev: &str) -> Result<Option<ObjectId>> {
        if rev.starts_with(['-', '^']) || rev.contains('\0') {
            return Ok(None);
        }
        let output = self.run(&["rev-parse", "--verify", "--quiet", &format!("{rev}^{{commit}}")], None)?;
        match output.status.code() {
            Some(0 | 1) => Ok(object_in(&output)),
            _ => Err(refusal(&output)),
        }
    }

    /// The tracked paths that differ, staged or not.
    pub fn differences(self, base: &ObjectId) -> Result<Vec<Difference>> {
        // Plumbing never rewrites the index. It also lists files that were merely touched.
        let options = ["--raw", "-z", "--no-abbrev", "--no-renames", "--relative", "--ignore-submodules"];
        let output = self.succeed(&[&["diff-index"], &options[..], &[&base.0, "--"]].concat(), None)?;
        let fields: Vec<&[u8]> = output.split(|&byte| byte == 0).collect();
        let difference = |[header, path]: &[&[u8]; 2]| {
            let header: Vec<&str> = str::from_utf8(header).ok()?.split(' ').collect();
            let [old_mode, _, old_id, _, status] = header[..] else { return None };
            Some(Difference {
                path: str::from_utf8(path).ok()?.to_owned(),
                old: old_mode.starts_with(":100").then(|| ObjectId(old_id.to_owned())),
                is_deleted: status == "D",
            })
        };
        Ok(fields.as_chunks().0.iter().filter_map(difference).collect())
    }

    pub fn listing(self) -> Result<Listing> {
        let output = self.succeed(&["ls-files", "--stage", "-z"], None)?;
        let mut listing = Listing::default();
        let entries = output.split(|&byte| byte == 0).filter_map(|entry| str::from_utf8(entry).ok()?.split_once('\t'));
        for (header, path) in entries {
            match header.starts_with("160000") {
                true => listing.submodules.push(format!("{path}/")),
                false => drop(listing.files.insert(path.to_owned())),
            }
        }
        Ok(listing)
    }

    /// The content of each blob, or `None` for one too large to index.
    pub fn contents(self, blobs: &[&ObjectId]) -> Result<Vec<Option<Vec<u8>>>> {
        if blobs.is_empty() {
            return Ok(Vec::new());
        }
        let request = |blobs: &[&ObjectId]| blobs.iter().map(|blob| format!("{}\n", blob.0)).collect::<String>();
        let missing = || Error::new("git lacks some files of that revision", "fetch them, or name another revision");
        let sizes = self.succeed(&["cat-file", "--batch-check=%(objectsize)"], Some(&request(blobs)))?;
        let sizes: Option<Vec<u64>> = String::from_utf8_lossy(&sizes).lines().map(|size| size.parse().ok()).collect();
        let sizes = sizes.filter(|sizes| sizes.len() == blobs.len()).ok_or_else(missing)?;

        let small = blobs.iter().zip(&sizes).filter(|(_, size)| **size <= MAX_FILE_BYTES).map(|(blob, _)| *blob);
        let output = self.succeed(&["cat-file", "--batch=-"], Some(&request(&small.collect::<Vec<_>>())))?;
        let mut rest = output.as_slice();
        let mut take = |size: u64| {
            let (content, after) = rest.strip_prefix(b"-\n")?.split_at_checked(size as usize)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        let next = |size| if size <= MAX_FILE_BYTES { take(size).map(Some).ok_or_else(missing) } else { Ok(None) };
        sizes.into_iter().map(next).collect()
    }

    fn succeed(self, arguments: &[&str], input: Option<&str>) -> Result<Vec<u8>> {
        let output = self.run(arguments, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(refusal(&output)) }
    }

    fn run(self, arguments: &[&str], input: Option<&str>) -> Result<Output> {
        let failed = |cause| Error::new(format!("cannot run git: {cause}"), "changes needs git on the PATH");
        let mut child = Command::new("git")
            // No hook of the repository's runs, and a partial clone fetches nothing.
            .args(["-c", "core.fsmonitor=false", "-c", "protocol.allow=never"])
            .args(arguments)
            .current_dir(self.folder)
            .envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_OPTIONAL_LOCKS", "0")])
            // Inside a git hook these describe the hook's repository, which need not be this one.
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(failed)?;
        std::thread::scope(|scope| {
            // git answers while it reads, so writing from this thread could fill both pipes.
            if let Some((mut stdin, input)) = child.stdin.take().zip(input) {
                scope.spawn(move || stdin.write_all(input.as_bytes()));
            }
            child.wait_with_output().map_err(failed)
        })
    }
}

fn object_in(output: &Output) -> Option<ObjectId> {
    let id = str::from_utf8(&output.stdout).ok()?.trim();
    (output.status.success() && !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| ObjectId(id.to_owned()))
}

fn refusal(output: &Output) -> Error {
    let message = String::from_utf8_lossy(&output.stderr);
    let line = message.lines().next().unwrap_or("it failed").trim_start_matches("fatal: ");
    Error::new(
        format!("git says: {}", abridged(line, 300)),
        "changes needs a git checkout in which \"git status\" works",
    )
}
