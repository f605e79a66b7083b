//! Derives the extractor version from the code that finds files and makes and reads facts, so that nobody has to
//! remember to raise it.

use std::path::Path;
use std::{env, fs, io};

use xxhash_rust::xxh3::Xxh3;

fn digest(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if path.is_dir() {
        let mut entries =
            fs::read_dir(path)?.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        return entries.iter().try_for_each(|entry| digest(entry, hasher));
    }
    let mut bytes = fs::read(path)?;
    // A checkout on Windows may have other line endings, and must give the same snapshots.
    bytes.retain(|&byte| byte != b'\r');
    hasher.update(&bytes);
    Ok(())
}

fn main() -> io::Result<()> {
    let mut hasher = Xxh3::new();
    // An update also reuses the search index, whose code is in another crate of the same release.
    hasher.update(env!("CARGO_PKG_VERSION").as_bytes());
    for folder in ["src/build", "src/discover", "src/facts", "src/extract", "src/lang", "src/resolve"] {
        println!("cargo::rerun-if-changed={folder}");
        digest(Path::new(folder), &mut hasher)?;
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("version"), hasher.digest().to_le_bytes())
}
