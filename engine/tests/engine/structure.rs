//! `dead`, `cycles` and `clusters`.

use kenning_engine::query::Query;
use kenning_engine::query::clusters::Clusters;
use kenning_engine::query::cycles::{Cycles, ImportKind};
use kenning_engine::query::dead::Dead;
use kenning_engine::query::overview::Overview;

use crate::support::Tree;

fn dead(files: &[(&str, &str)]) -> Vec<String> {
    let answer = Dead { limit: 0 }.run(&Tree::committed(files).view()).unwrap();
    answer.results.into_iter().map(|row| row.symbol.qname).collect()
}

#[test]
fn what_only_dead_code_uses_is_dead() {
    let app = "def used(): pass\ndef lone(): helper()\ndef helper(): lone()\n\
               class Gone:\n    def inner(self): pass\n\
               class Kept:\n    def called(self): pass\n    def never(self): pass\n\
               used()\nKept().called()\n";
    assert_eq!(dead(&[("app.py", app)]), ["app.py:lone", "app.py:helper", "app.py:Gone", "app.py:Kept.never"]);
}

#[test]
fn what_may_be_reached_unseen_is_spared() {
    let app = "import web\n\
               @web.route\ndef handler(): pass\n\
               class View(web.View):\n    def get(self): pass\n\
               class Base:\n    def run(self): pass\n    def __len__(self): pass\n\
               class Job(Base):\n    def run(self): pass\n    def visit_name(self): pass\n    def vague(self): pass\n\
               def by_string(): pass\ndef tested(): pass\ndef unused(): pass\n\
               def main(thing, kind):\n    getattr(Job(), 'visit_' + kind)\n    thing.vague()\n    web.load('by_string')\n\
               main(1, 2)\n";
    let test = "from app import tested\ndef test_it(): tested()\n";
    assert_eq!(dead(&[("code/app.py", app), ("code/test_app.py", test)]), ["code/app.py:unused"]);
}

#[test]
fn a_mixin_may_override_the_class_behind_it() {
    let app = "class Mixin:\n    def step(self): pass\n    def spare(self): pass\n\
               class Base:\n    def go(self): self.step()\n    def step(self): pass\n\
               class Both(Mixin, Base): pass\nBoth().go()\n";
    assert_eq!(dead(&[("app.py", app)]), ["app.py:Mixin.spare"]);
}

#[test]
fn a_library_keeps_its_exports() {
    let files = [
        ("kit/__init__.py", "from ._inner import Shown\n"),
        ("kit/_inner.py", "class Shown:\n    def method(self): pass\ndef hidden(): pass\n"),
        ("kit/text.py", "def slugify(): pass\ndef _private(): pass\n"),
        ("pyproject.toml", "[build-system]\n"),
    ];
    assert_eq!(dead(&files), ["kit/_inner.py:hidden", "kit/text.py:_private"]);
    assert_eq!(dead(&files[..3]), ["kit/_inner.py:hidden", "kit/text.py:slugify", "kit/text.py:_private"]);
}

#[test]
fn cycles_are_told_apart_and_show_a_shortest_loop() {
    let tree = Tree::committed(&[
        ("a.py", "import b\n"),
        ("b.py", "import c\n"),
        ("c.py", "import a\nimport b\n"),
        ("late.py", "def f():\n    import soon\n"),
        ("soon.py", "import late\n"),
        ("t.ts", "import type { U } from './u';\nexport class T {}\n"),
        ("u.ts", "import { T } from './t';\nexport class U extends T {}\n"),
        ("z.py", "import a\n"),
    ]);
    let answer = Cycles { limit: 0 }.run(&tree.view()).unwrap();
    let described = answer.cycles.iter().map(|cycle| {
        let links: Vec<String> =
            cycle.shortest.iter().map(|link| format!("{}:{} {}", link.from, link.line, link.to)).collect();
        (cycle.kind, cycle.files.len(), links.join(", "))
    });
    let expected = [
        (ImportKind::TopLevel, 3, "b.py:1 c.py, c.py:2 b.py".to_owned()),
        (ImportKind::FunctionLevel, 2, "late.py:2 soon.py, soon.py:1 late.py".to_owned()),
        (ImportKind::TypeOnly, 2, "t.ts:1 u.ts, u.ts:1 t.ts".to_owned()),
    ];
    assert_eq!(described.collect::<Vec<_>>(), expected);
}

#[test]
fn clusters_follow_use_rather_than_folders() {
    let mut files = Vec::new();
    for topic in ["bill", "ship"] {
        files.push((format!("models/{topic}.py"), format!("def {topic}(): pass\n")));
        for folder in ["views", "jobs"] {
            files.push((format!("{folder}/{topic}.py"), format!("from models.{topic} import {topic}\n{topic}()\n")));
        }
    }
    let tree = Tree::committed(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let answer = Clusters { limit: 0 }.run(&tree.view()).unwrap();
    let names: Vec<_> =
        answer.clusters.iter().map(|cluster| (&*cluster.name, &*cluster.files[0], cluster.files.len())).collect();
    assert_eq!(names, [("bill", "models/bill.py", 3), ("ship", "models/ship.py", 3)]);
    assert_eq!((answer.modularity, answer.folder_modularity), (0.5, -0.375));
    assert_eq!(Overview {}.run(&tree.view()).unwrap().clusters.len(), 2);
}
