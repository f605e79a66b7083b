//! `search`: what comes first, and what is forgiven.

use kenning_engine::project::View;
use kenning_engine::query::search::Search;
use kenning_engine::query::{Failure, Query};

use crate::support::Tree;

const HASHERS: &str = r#"
def make_password(password):
    """Turn a plain-text password into a hash."""

def check_password(password, encoded): ...

class PasswordResetForm:
    def save(self): ...
"#;

const MODELS: &str = "
class QuerySet:
    def filter(self): ...
    def delete(self): ...

class User:
    def save(self): ...

def login(user): ...
def authenticate(user): ...
def parseHTTPHeader(line): ...
";

fn shop() -> Tree {
    Tree::new(&[
        ("shop/hashers.py", HASHERS),
        ("shop/db/models.py", MODELS),
        ("shop/views.py", "from shop.db.models import User\ndef a(u: User): u.save()\ndef b(u: User): u.save()\n"),
        ("tests/save/test_hash.py", "def save(): ...\ndef test_hash_password(): ...\n"),
        ("web/[id]/page.ts", "export function save() {}\n"),
    ])
}

fn found(view: &View, search: Search) -> Vec<String> {
    search.run(view).unwrap().results.into_iter().map(|found| found.symbol.qname).collect()
}

fn query(text: &str) -> Search {
    Search { query: text.into(), ..Search::default() }
}

#[test]
fn the_wanted_symbol_comes_first() {
    let view = shop().view();
    for (text, wanted) in [
        ("User", "User"),
        ("queryset", "QuerySet"),
        ("query set", "QuerySet"),
        ("QuerySet::filter()", "QuerySet.filter"),
        ("queryset filter", "QuerySet.filter"),
        ("http header", "parseHTTPHeader"),
        ("hash a password", "make_password"),
        ("checking passwords", "check_password"),
        ("log a user in", "login"),
        ("remove from queryset", "QuerySet.delete"),
        ("check_pasword", "check_password"),
        ("QeurySet", "QuerySet"),
        ("pasword reset", "PasswordResetForm"),
        ("authent", "authenticate"),
    ] {
        let results = found(&view, query(text));
        assert_eq!(results[0].split_once(':').unwrap().1, wanted, "{text}: {results:?}");
    }
}

#[test]
fn among_namesakes_the_most_used_is_first_and_tests_are_last() {
    let expected = [
        "shop/db/models.py:User.save",
        "shop/hashers.py:PasswordResetForm.save",
        "web/[id]/page.ts:save",
        "tests/save/test_hash.py:save",
    ];
    assert_eq!(found(&shop().view(), query("save"))[..4], expected);
}

#[test]
fn no_punctuation_is_a_syntax_error() {
    let view = shop().view();
    for text in ["\"", "(", "a AND", "*", "::", "\\", "[a-", "name:x^2", "\0", "é", "用户", &"long ".repeat(5000)] {
        assert!(query(text).run(&view).is_ok(), "{text}");
    }
    assert_eq!(found(&view, query("zzzqqq")), [""; 0]);
}

#[test]
fn filters_narrow_the_results() {
    let view = shop().view();
    let some = |text: &str| Some(text.to_owned());
    let in_path = |path| found(&view, Search { path: some(path), ..query("save") });
    for path in ["shop/db", "./shop/db/", "db", "shop/**/models.py", "mod*.py"] {
        assert_eq!(in_path(path), ["shop/db/models.py:User.save"], "{path}");
    }
    assert_eq!(in_path("web/[id]"), ["web/[id]/page.ts:save"]);
    assert_eq!(found(&view, Search { lang: some("TypeScript"), ..query("save") }), ["web/[id]/page.ts:save"]);
    assert_eq!(
        found(&view, Search { kind: some("class"), ..query("password") }),
        ["shop/hashers.py:PasswordResetForm"]
    );
    assert_eq!(found(&view, Search { kind: some("folder"), ..query("save") }), ["tests/save"]);

    let Err(Failure::Error(error)) = Search { kind: some("struct"), ..query("save") }.run(&view) else { panic!() };
    assert_eq!(error.what(), "there is no kind \"struct\"");
}

#[test]
fn a_short_answer_is_the_start_of_the_long_one_and_counts_the_rest() {
    let handlers: String = (0..500).map(|number| format!("def handle_event_{number}(): ...\n")).collect();
    let view = Tree::new(&[("app.py", &handlers)]).view();
    let answer = Search { limit: 3, ..query("event") }.run(&view).unwrap();
    assert_eq!((answer.total, answer.truncated.of("results")), (500, 497));
    let all = found(&view, query("event"));
    assert_eq!((all.len(), &all[..3]), (500, &*found(&view, Search { limit: 3, ..query("event") })));
}
