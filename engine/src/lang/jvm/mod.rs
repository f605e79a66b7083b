//! The languages of the JVM, which share their packages, their classes and the JDK's stubs.

mod conversions;
pub mod java;
pub mod kotlin;
mod rules;
pub mod scala;
mod shapes;
mod statements;

use super::is_under;
use crate::facts::{Name, Space};
use crate::resolve::Semantics;

const FAMILY: Name = Name::fixed("jvm");

const SEMANTICS: Semantics = Semantics { root_class: Name::fixed("Object"), ..Semantics::STATIC };

/// A class's name is also a value: the holder of its static members.
const CLASS: Space = Space::TYPE.union(Space::VALUE);

/// `ToolsKt` is the class that Kotlin makes of the top-level functions of `Tools.kt`. It stands for its package.
const FILE_CLASS_SUFFIX: &str = "Kt";

/// Bound in a class to its companion object, whose members the class's name reaches.
const COMPANION: Name = Name::fixed("<companion>");

/// Bound in a class to the object whose extensions its instances have without an import.
const IMPLICIT_SCOPE: Name = Name::fixed("<implicit scope>");

/// Codes of [`crate::facts::Expr::Operator`].
mod operator {
    /// Operands: those of an arithmetic operator, the first of which may be a string.
    pub const ARITHMETIC: u8 = 0;
    /// Operands: a nested type, and the name that it goes by if it is a library's.
    pub const NESTED: u8 = 1;
    /// Operand: a member that the source does not name, so that missing it is no unresolved use.
    pub const UNSPOKEN: u8 = 2;
    /// Operand: the class of an `object`. Its value is the instance, which still stands for the class.
    pub const SINGLETON: u8 = 3;
    /// Operands: a lambda, its implicit parameter, and what that name means if the lambda takes nothing.
    pub const IT: u8 = 4;
    /// Operands: a term, and what applying it runs. Its value is the term, unless that itself is what runs.
    pub const APPLIED: u8 = 5;
    /// Operands: the two sides of Java's `+`, which joins strings if either side is one.
    pub const PLUS: u8 = 6;
}

/// Maven, Gradle and sbt keep tests in a source set: `src/test`, `src/androidTest`, `src/it`. Below a
/// source set, folders are packages, and a package called `test` is as much production code as any.
fn is_test_path(path: &str) -> bool {
    let is_test_set = |set: &str| {
        matches!(set, "test" | "tests" | "it" | "testFixtures") || set.ends_with("Test") || set.ends_with("-test")
    };
    let mut folders = path.split('/').rev().skip(1).collect::<Vec<_>>().into_iter().rev();
    let before_sources = folders.by_ref().take_while(|&folder| folder != "src").any(is_test_set);
    before_sources || folders.next().is_some_and(is_test_set) || is_under(path, &["javatests"])
}

#[cfg(test)]
mod tests {
    use super::is_test_path;

    #[test]
    fn tests_are_known_by_their_source_set() {
        for path in
            ["core/src/test/java/a/B.java", "src/commonTest/kotlin/B.kt", "test/B.scala", "app/test/src/B.scala"]
        {
            assert!(is_test_path(path), "{path}");
        }
        for path in ["src/main/java/org/test/B.java", "src/B.kt", "Test.java"] {
            assert!(!is_test_path(path), "{path}");
        }
    }
}
