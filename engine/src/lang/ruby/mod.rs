//! Ruby.
//!
//! Constants live in namespaces named by their lexical path, and methods in classes shared by that
//! path. `self` is a local of every class body and method, which also marks where locals end. An
//! array is a tuple of one item, which stands for them all.

mod calls;
mod constants;
mod declarations;
mod definitions;
mod expressions;
mod loading;
mod rules;
mod specs;
mod types;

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
    is_project_file: |_, _| false,
    is_test_path: |path| {
        path.ends_with("_spec.rb") || path.ends_with("_test.rb") || is_under(path, &["spec", "test", "tests"])
    },
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract,
    semantics: Semantics {
        has_extensions: true,
        declares_mixins: true,
        is_duck_typed: true,
        root_class: Name::fixed("Object"),
        ..Semantics::DYNAMIC
    },
    library: include_str!("library.stub"),
    rules: |_| Box::new(rules::Ruby),
};

const SELF: Name = Name::fixed("self");
/// A static member: instances of the modules that a class extends.
const EXTENDED: Name = Name::fixed("<extended>");

/// Joined to a method's name, bound beside it to what it gives its block.
const YIELDED: Name = Name::fixed("<yielded>");

/// Codes of [`crate::facts::Expr::Operator`].
mod operator {
    /// Operands: a constant as the modules around it have it, and as the class inherits it.
    pub const CONSTANT: u8 = 0;
    /// Operands: a value that counts only if it is known, and the one that stands otherwise.
    pub const IF_KNOWN: u8 = 1;
    /// Operands: a module, and the class that extends it. Its value is the module.
    pub const EXTEND: u8 = 2;
    /// Operand: a method that `super` names, which is the class's own if `self` is a class.
    pub const CLASS_SUPER: u8 = 3;
}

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

fn arguments(call: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    call.field("arguments").into_iter().flat_map(Node::children)
}

fn method_name(call: Node<'_>) -> &str {
    call.field("method").map_or("", Node::text)
}

fn is_constant(node: Node) -> bool {
    matches!(node.kind(), "constant" | "scope_resolution")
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
