//! Identifiers and dependency keys as integers.

use serde::{Deserialize, Serialize};
use xxhash_rust::{const_xxh3, xxh3};

/// An identifier, as the 64-bit hash of its text: the same in every file and process, so that facts
/// need no shared interner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Name(pub u64);

impl Name {
    /// No name at all; also the path of the global namespace.
    pub const NONE: Self = Self(0);
    /// The member that instantiating a class runs.
    pub const CONSTRUCTOR: Self = Self::fixed("<constructor>");
    /// The member that calling an instance runs.
    pub const CALL: Self = Self::fixed("<call>");
    /// The member that `new` runs on something that is not a class.
    pub const CONSTRUCT: Self = Self::fixed("<construct>");
    /// The label of a trailing lambda, which goes to the last parameter that still needs an argument.
    pub const TRAILING: Self = Self::fixed("<trailing>");

    pub fn of(text: &str) -> Self {
        Self(xxh3::xxh3_64(text.as_bytes()))
    }

    /// [`Name::of`] for constants.
    pub const fn fixed(text: &str) -> Self {
        Self(const_xxh3::xxh3_64(text.as_bytes()))
    }

    /// The name of `inner` within `self`: a namespace path, or a name that no source can spell.
    pub const fn join(self, inner: Self) -> Self {
        Self(mix(self.0, inner.0))
    }

    /// The namespace path of some segments.
    pub fn path<'a>(segments: impl IntoIterator<Item = &'a str>) -> Self {
        segments.into_iter().fold(Self::NONE, |path, segment| path.join(Self::of(segment)))
    }

    /// Half of the hash, where a rare collision costs nothing but a needless look.
    pub fn short(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// Combines two hashes; the order matters.
pub const fn mix(first: u64, second: u64) -> u64 {
    let mut mixed = (first.rotate_left(23) ^ 0x9e37_79b9_7f4a_7c15).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 31) ^ second).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 29)
}

/// Something that one file's resolution can rest on and another file's edit can change. Keys may
/// collide: whoever finds a file by one checks the file's facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u32);

impl Key {
    fn new(topic: u64, within: Name, name: Name) -> Self {
        Self(Name(topic).join(within).join(name).short())
    }

    /// Everything that the file at `path` says under one name.
    pub fn in_file(path: Name, name: Name) -> Self {
        Self::new(1, path, name)
    }

    /// The files that bind a name at all. One key stands for all those where it was sought in vain.
    pub fn anywhere(name: Name) -> Self {
        Self::new(9, Name::NONE, name)
    }

    /// The files that add `name` to a namespace.
    pub fn global(family: Name, namespace: Name, name: Name) -> Self {
        Self::new(2, family.join(namespace), name)
    }

    /// The files that open a namespace, or one inside it.
    pub fn namespace(family: Name, path: Name) -> Self {
        Self::new(3, family, path)
    }

    /// The files in which some type has a member of this name.
    pub fn member(family: Name, name: Name) -> Self {
        Self::new(4, family, name)
    }

    /// The files that add members or supertypes to a type of this name.
    pub fn extension(family: Name, name: Name) -> Self {
        Self::new(5, family, name)
    }

    /// The entries of a folder whose names are `stem` up to their first dot.
    pub fn entry(folder: Name, stem: Name) -> Self {
        Self::new(6, folder, stem)
    }

    /// The files directly in a folder.
    pub fn listing(folder: Name) -> Self {
        Self::new(7, folder, Name::NONE)
    }

    /// The files with this name, in any folder.
    pub fn file_name(name: Name) -> Self {
        Self::new(8, Name::NONE, name)
    }
}
