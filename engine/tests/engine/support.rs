//! Scratch projects, on disk and in memory.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kenning_engine::build::{self, Input};
use kenning_engine::lang::{self, Lang};
use kenning_engine::project::{Freshness, IndexOptions, IndexReport, Project, Settings, View};
use kenning_index_format::Snapshot;
use tempfile::TempDir;

/// The graph of `(path, text)` pairs, built with no file system.
pub fn snapshot_of(files: &[(&str, &str)]) -> Snapshot {
    built(files, &build::Options { threads: Some(1), ..build::Options::default() }).0
}

pub fn built(files: &[(&str, &str)], options: &build::Options) -> (Snapshot, build::Report) {
    let inputs = files.iter().filter_map(|(path, text)| {
        let shebang = || Lang::of_shebang(text.lines().next()?.as_bytes());
        let lang = Lang::of_path(path).or_else(shebang);
        (lang.is_some() || lang::is_project_file(path)).then(|| Input {
            path: path.to_string(),
            lang,
            hash: None,
            size: text.len() as u64,
        })
    });
    let read = |wanted: &str| {
        let (_, text) = files.iter().find(|(path, _)| *path == wanted).unwrap();
        Ok(text.as_bytes().to_vec())
    };
    build::build_in_memory(&inputs.collect::<Vec<_>>(), &read, options).unwrap()
}

/// Maps on plain threads. A rayon thread that waits for a build's own pool would take on the next
/// item meanwhile, and so on until its stack ran out.
pub fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let share = items.len().div_ceil(std::thread::available_parallelism().map_or(1, usize::from)).max(1);
    std::thread::scope(|scope| {
        let work = &work;
        let spawn = |chunk| scope.spawn(move || <[T]>::iter(chunk).map(work).collect::<Vec<R>>());
        let threads: Vec<_> = items.chunks(share).map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

/// A project in a scratch folder, beside a home folder of its own.
pub struct Tree {
    scratch: PathBuf,
    root: PathBuf,
    _guard: TempDir,
}

impl Tree {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let guard = TempDir::new().unwrap();
        let scratch = guard.path().canonicalize().unwrap();
        let tree = Self { root: scratch.join("repo"), scratch, _guard: guard };
        fs::create_dir(&tree.root).unwrap();
        fs::create_dir(tree.beside("user")).unwrap();
        for (path, text) in files {
            tree.write(path, text);
        }
        tree
    }

    /// A git checkout with `files` committed, ignored or not.
    pub fn committed(files: &[(&str, &str)]) -> Self {
        let tree = Self::new(files);
        tree.git("init -q -b main");
        tree.commit();
        tree
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    /// A scratch path outside the project.
    pub fn beside(&self, path: &str) -> PathBuf {
        self.scratch.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Removes a file, or a folder and all in it.
    pub fn remove(&self, path: &str) {
        let path = self.root.join(path);
        (fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))).unwrap();
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::rename(self.root.join(from), self.root.join(to)).unwrap();
    }

    /// Runs git, with none of the user's settings, on arguments that hold no spaces.
    pub fn git(&self, arguments: &str) -> String {
        let output = Command::new("git")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(["-c", "protocol.file.allow=always"])
            .args(arguments.split(' '))
            .current_dir(&self.root)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.beside("user"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .expect("these tests need git");
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit(&self) {
        self.git("add --all --force -- . :!.kenning");
        self.git("commit -q --allow-empty -m change");
    }

    pub fn settings(&self) -> Settings {
        Settings {
            home: Some(self.beside("user/.kenning")),
            user_home: Some(self.beside("user")),
            config_home: Some(self.beside("user/.config")),
        }
    }

    pub fn project(&self) -> Project {
        self.project_at(".")
    }

    /// The project whose root is exactly `path`, which may lead out of this one.
    pub fn project_at(&self, path: &str) -> Project {
        Project::to_index(&self.settings(), Some(Path::new(path)), &self.root).unwrap()
    }

    pub fn index(&self) -> IndexReport {
        self.index_with(&IndexOptions::default())
    }

    pub fn index_with(&self, options: &IndexOptions) -> IndexReport {
        self.project().index(options, &|_| {}).unwrap()
    }

    /// The graph of the tree as it is now.
    pub fn view(&self) -> View {
        view_of(&self.project())
    }
}

pub fn view_of(project: &Project) -> View {
    project.open(Freshness::Checked, &|_| {}).unwrap()
}

/// The paths of the indexed files, in order.
pub fn files(view: &View) -> Vec<String> {
    let files = view.snapshot().files();
    files.map(|file| file.path().to_owned()).collect()
}

/// The qnames of the symbols, in order.
pub fn symbols(view: &View) -> Vec<String> {
    let symbols = view.snapshot().files().flat_map(|file| file.symbols());
    symbols.map(|symbol| symbol.qname()).collect()
}

/// A Python file that defines one function.
pub fn def(name: &str) -> String {
    format!("def {name}():\n    pass\n")
}
