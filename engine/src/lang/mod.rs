//! The languages. Each says how its syntax maps to facts, and which rules are its own.

mod bash;
mod c;
mod csharp;
mod dart;
mod ecmascript;
mod go;
mod jvm;
mod lua;
#[cfg(feature = "language-pack")]
mod pack;
mod php;
mod python;
mod ruby;
mod rust;
mod swift;

mod records;
mod test_names;
mod usage;

use serde::{Deserialize, Serialize};

pub use test_names::{has_unnamed_tests, test_name};

use crate::extract::{Grammar, Node, Walker};
use crate::facts::Name;
use crate::resolve::{ProjectFile, Rules, Semantics, file_name, folder_of};

pub struct Language {
    /// As the `lang` column shows it.
    pub name: &'static str,
    /// Languages with the same family see each other's names.
    pub family: Name,
    /// In lower case, without the dot.
    pub extensions: &'static [&'static str],
    /// Whole names of files that have no telling extension.
    pub file_names: &'static [&'static str],
    /// Programs that a shebang may name, without a version.
    pub interpreters: &'static [&'static str],
    pub is_project_file: fn(folder: &str, name: &str) -> bool,
    pub is_test_path: fn(&str) -> bool,
    pub grammar: &'static Grammar,
    /// Another language, if the text shows that it is written in one that shares the extension.
    pub dialect: fn(&str) -> Option<Lang>,
    /// The text with whatever breaks the parse blanked out, every other byte in its place.
    pub prepare: fn(&str) -> Option<Vec<u8>>,
    pub extract: fn(&mut Walker, Node),
    pub semantics: Semantics,
    /// Stubs of the standard library in the language itself: the builtins, then any modules, each
    /// after a `-- name --` line.
    pub library: &'static str,
    pub rules: fn(&[ProjectFile]) -> Box<dyn Rules>,
}

impl Language {
    /// Whether its rules read the file.
    fn claims_project_file(&self, path: &str) -> bool {
        (self.is_project_file)(folder_of(path), file_name(path))
    }
}

macro_rules! languages {
    ($($lang:ident => $language:path,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Lang {
            $($lang,)*
            /// By its place among the grammar libraries that were found.
            #[cfg(feature = "language-pack")]
            Packed(u16),
        }

        impl Lang {
            /// Those that are built in.
            pub const ALL: &[Self] = &[$(Self::$lang,)*];

            pub fn language(self) -> &'static Language {
                match self {
                    $(Self::$lang => &$language,)*
                    // Damaged facts may name any number.
                    #[cfg(feature = "language-pack")]
                    Self::Packed(index) => {
                        pack::PACKED.get(usize::from(index)).map_or(&python::PYTHON, |packed| &packed.language)
                    }
                }
            }
        }
    };
}

languages! {
    Python => python::PYTHON,
    Java => jvm::java::JAVA,
    Kotlin => jvm::kotlin::KOTLIN,
    Scala => jvm::scala::SCALA,
    JavaScript => ecmascript::JAVASCRIPT,
    TypeScript => ecmascript::TYPESCRIPT,
    Tsx => ecmascript::TSX,
    Ruby => ruby::RUBY,
    Php => php::PHP,
    Lua => lua::LUA,
    Go => go::GO,
    CSharp => csharp::CSHARP,
    C => c::C,
    CHeader => c::HEADER,
    Cpp => c::CPP,
    Rust => rust::RUST,
    Bash => bash::BASH,
    Swift => swift::SWIFT,
    Dart => dart::DART,
}

impl Lang {
    fn find(matches: impl Fn(&Language) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(|lang| matches(lang.language()))
    }

    pub fn name(self) -> &'static str {
        self.language().name
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let built_in = Self::find(|language| language.name.eq_ignore_ascii_case(name));
        #[cfg(feature = "language-pack")]
        let built_in = built_in.or_else(|| pack::named(name));
        built_in
    }

    /// By extension, in any case, or by a well-known name.
    pub fn of_path(path: &str) -> Option<Self> {
        let name = file_name(path);
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let built_in = Self::find(|language| {
            language.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
                || language.file_names.contains(&name)
        });
        #[cfg(feature = "language-pack")]
        let built_in = built_in.or_else(|| pack::of_path(path));
        built_in
    }

    /// By the first program on a `#!` line that some language knows, which skips `env` and its options.
    pub fn of_shebang(first_line: &[u8]) -> Option<Self> {
        let text = crate::extract::decode(first_line);
        text.lines().next()?.strip_prefix("#!")?.split_ascii_whitespace().find_map(|word| {
            let program = file_name(word).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            Self::find(|language| language.interpreters.contains(&program))
        })
    }
}

/// Changes when the grammars that are loaded at run time do.
pub fn loaded_version() -> u64 {
    let version = Name::NONE;
    #[cfg(feature = "language-pack")]
    let version = pack::PACKED.iter().fold(version, |version, packed| version.join(packed.fingerprint));
    version.0
}

/// Whether some language's rules read the file.
pub fn is_project_file(path: &str) -> bool {
    Lang::find(|language| language.claims_project_file(path)).is_some()
}

/// Whether any folder of a path has one of the names.
pub(crate) fn is_under(path: &str, folders: &[&str]) -> bool {
    path.split('/').rev().skip(1).any(|folder| folders.contains(&folder))
}
