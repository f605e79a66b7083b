//! Positions in the tables of one file's facts, and of a file in the project.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl $id {
            pub fn at(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A file's position among the project's source files, sorted by path.
    FileId,
    /// The same position in [`super::Outline::symbols`] and [`super::Facts::symbols`].
    SymbolId,
    ScopeId,
    SignatureId,
    /// A type parameter.
    VariableId,
    ExprId,
    /// A module specifier, as an import wrote it.
    SpecifierId,
}

impl ScopeId {
    /// The scope of the whole file.
    pub const ROOT: Self = Self(0);
}

impl ExprId {
    /// Every file's table starts with these three.
    pub const UNKNOWN: Self = Self(0);
    pub const NOTHING: Self = Self(1);
    pub const EXTERNAL: Self = Self(2);
}
