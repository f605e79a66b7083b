//! Ruby.
//!
//! Constants live in namespaces named by their lexical path, and methods in classes shared by that
//! path. `self` is a local of every class body and method, which also marks where locals end. An
//! array is a tuple of one item, which stands for them all.

mod calls;
mod definitions;
mod expressions;
mod rules;

use kenning_index_format::NodeFlags;

use super::{Language, is_under};
use crate::extract::{Grammar, Node, Walker};
use crate::facts::{Bind, Expr, ExprId, Name, Space};
use crate::resolve::Semantics;

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_ruby::LANGUAGE.into());

pub static RUBY: Language = Language {
    name: "ruby",
    family: Name::fixed("ruby"),
    extensions: &["rb", "rake", "gemspec", "ru"],
    file_names: &["Rakefile", "Gemfile"],
    interpreters: &["ruby", "jruby"],
    is_project_file: |_| false,
    is_test_path: |path| {
        path.ends_with("_spec.rb") || path.ends_with("_test.rb") || is_under(path, &["spec", "test", "tests"])
    },
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract,
    semantics: Semantics { has_extensions: true, root_class: Name::fixed("Object"), ..Semantics::DYNAMIC },
    library: include_str!("library.stub"),
    rules: |_| Box::new(rules::Ruby),
};

const SELF: Name = Name::fixed("self");
/// A static member: instances of the modules that a class extends.
const EXTENDED: Name = Name::fixed("<extended>");

/// The one operator: a constant as the modules around it have it, or as the class inherits it.
const CONSTANT: u8 = 0;

fn extract(w: &mut Walker, root: Node) {
    if root.source().starts_with("#!") {
        w.flag_file(NodeFlags::ENTRY);
    }
    let global = w.add(Expr::Namespace(Name::NONE));
    w.wildcard(global, Bind::UNEXPORTED, Vec::new());
    let _ = w.enter_namespace([]);
    let _ = w.enter_block();
    bind_self(w, ExprId::NOTHING);
    expressions::sequence(w, root);
}

fn bind_self(w: &mut Walker, value: ExprId) {
    w.bind(SELF, value, Space::VALUE, Bind::DECLARED);
}

fn self_value(w: &Walker) -> ExprId {
    w.visible(SELF).map_or(ExprId::NOTHING, |binding| binding.value)
}

/// Whether a name is bound between here and the nearest `def` or class body.
fn is_local(w: &Walker, name: Name) -> bool {
    for scope in w.scopes_outwards() {
        if w.bound_in(scope, name).any(|binding| binding.space == Space::VALUE) {
            return true;
        }
        if w.bound_in(scope, SELF).next().is_some() {
            break;
        }
    }
    false
}

/// The text of `:name`, `"name"` or a bare name.
fn symbol_text(node: Node<'_>) -> Option<&str> {
    match node.kind() {
        "simple_symbol" => node.text().strip_prefix(':'),
        "string" if node.children().count() == 1 => node.child("string_content").map(Node::text),
        "identifier" | "constant" | "operator" | "setter" => Some(node.text()),
        _ => None,
    }
}
