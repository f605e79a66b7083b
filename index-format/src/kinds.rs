//! The vocabulary of the graph: what nodes and edges can be.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum NodeKind {
    Folder,
    File,
    /// Also structs, enums and named types.
    Class,
    /// Also traits and protocols.
    Interface,
    Function,
    Method,
    /// Module-level constants and variables.
    Constant,
}

impl NodeKind {
    /// Every kind, in the order of their numbers in a snapshot.
    pub const ALL: [Self; 7] =
        [Self::Folder, Self::File, Self::Class, Self::Interface, Self::Function, Self::Method, Self::Constant];

    /// The name that answers show.
    pub fn name(self) -> &'static str {
        match self {
            Self::Folder => "Folder",
            Self::File => "File",
            Self::Class => "Class",
            Self::Interface => "Interface",
            Self::Function => "Function",
            Self::Method => "Method",
            Self::Constant => "Constant",
        }
    }

    /// The kind with that name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// Whether it is a definition rather than a file or folder.
    pub fn is_symbol(self) -> bool {
        !matches!(self, Self::Folder | Self::File)
    }
}

/// What an edge says about its source and destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum EdgeKind {
    Contains,
    Defines,
    Imports,
    Calls,
    References,
    Extends,
    Overrides,
}

impl EdgeKind {
    /// Every kind, in the order of their numbers in a snapshot.
    pub const ALL: [Self; 7] =
        [Self::Contains, Self::Defines, Self::Imports, Self::Calls, Self::References, Self::Extends, Self::Overrides];

    /// The name that answers show.
    pub fn name(self) -> &'static str {
        match self {
            Self::Contains => "CONTAINS",
            Self::Defines => "DEFINES",
            Self::Imports => "IMPORTS",
            Self::Calls => "CALLS",
            Self::References => "REFERENCES",
            Self::Extends => "EXTENDS",
            Self::Overrides => "OVERRIDES",
        }
    }

    /// The kind with that name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    /// Whether it says where something is rather than what uses it.
    pub fn is_structural(self) -> bool {
        matches!(self, Self::Contains | Self::Defines)
    }
}

/// The evidence behind an edge, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Confidence {
    /// The name alone.
    Name,
    /// An unknown receiver, and the only member of that name that it could be.
    Unique,
    /// An inferred type.
    Inferred,
    /// A scope, an import or a declared type.
    Declared,
    /// Containment and definition.
    Structural,
}

impl Confidence {
    /// Every level, in the order of their numbers in a snapshot.
    pub const ALL: [Self; 5] = [Self::Name, Self::Unique, Self::Inferred, Self::Declared, Self::Structural];

    /// The figure that answers show.
    pub fn value(self) -> f64 {
        match self {
            Self::Name => 0.3,
            Self::Unique => 0.7,
            Self::Inferred => 0.9,
            Self::Declared => 0.99,
            Self::Structural => 1.0,
        }
    }
}

bitflags! {
    /// What is known of a node beyond its kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct NodeFlags: u16 {
        /// A test, or anything in a test file.
        const TEST = 1;
        /// Something that the language's test runner runs by name.
        const TEST_CASE = 1 << 1;
        /// Where a program starts: a `main`, or a file that is run as a script.
        const ENTRY = 1 << 2;
        /// Usable from outside its module, by the language's own rule.
        const EXPORTED = 1 << 3;
        /// Carries a decorator, annotation or attribute that may register it somewhere.
        const DECORATED = 1 << 4;
        /// Called by the language itself: operators, destructors, protocol hooks.
        const IMPLICIT = 1 << 5;
        const CONSTRUCTOR = 1 << 6;
        /// A class with an ancestor outside the repository, or a method that implements something there.
        const FOREIGN_BASE = 1 << 7;
        /// A file with syntax errors.
        const PARSE_ERRORS = 1 << 8;
    }

    /// What is known of an edge beyond its kind.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct EdgeFlags: u8 {
        /// A `super`, static or constructor call, which no override can intercept.
        const DIRECT = 1;
        /// An import that only the type checker sees.
        const TYPE_ONLY = 1 << 1;
        /// An import inside a function.
        const DEFERRED = 1 << 2;
    }
}
