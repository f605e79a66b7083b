//! How each language's usual test runner is told which test to run.

use kenning_index_format::Node;

/// Whether tests are mostly anonymous functions or blocks, which only their file can name.
pub fn has_unnamed_tests(lang: &str) -> bool {
    matches!(lang, "javascript" | "typescript" | "tsx" | "ruby" | "lua" | "dart" | "scala" | "bash")
}

/// The name of a test case, or the path of a file of tests.
pub fn test_name(test: Node) -> String {
    let (path, scoped, name) = (test.path(), test.scoped(), test.name());
    if scoped.is_empty() {
        return path.to_owned();
    }
    let fqn = test.fqn();
    let owner = fqn.strip_suffix(name).unwrap_or_default().trim_end_matches('.');
    match test.lang() {
        // pytest, which runs unittest cases too.
        "python" => format!("{path}::{}", scoped.replace('.', "::")),
        // go test -run
        "go" => name.to_owned(),
        // cargo test: the path within the crate, and each file under tests/ is a crate.
        "rust" => match fqn.split_once('.').filter(|_| path.split('/').any(|folder| folder == "src")) {
            Some((_, within_crate)) => within_crate.replace('.', "::"),
            None => scoped.replace('.', "::"),
        },
        // mvn -Dtest=
        "java" => format!("{owner}#{name}"),
        // gradle --tests, dotnet test --filter
        "kotlin" | "csharp" => fqn,
        // sbt testOnly
        "scala" => owner.to_owned(),
        // phpunit --filter
        "php" => scoped.replace('.', "::"),
        // swift test --filter
        "swift" => scoped.replace('.', "/"),
        // --gtest_filter
        "c" | "cpp" => scoped.to_owned(),
        // rspec, rails test
        "ruby" => format!("{path}:{}", test.line()),
        _ => path.to_owned(),
    }
}
