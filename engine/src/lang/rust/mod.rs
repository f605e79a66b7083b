//! Rust.
//!
//! References and pointers are erased. An `impl` is an extension, a trait that it names is a base, and
//! an associated type is one more type parameter of its trait.

mod attributes;
mod crates;
mod data;
mod expressions;
mod functions;
mod impls;
mod inference;
mod items;
mod macros;
mod modules;
mod paths;
mod patterns;
mod rules;
mod tokens;
mod types;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Language, is_under};
use crate::extract::{Grammar, Node, Walker};
use crate::facts::{Expr, ExprId, Name, ScopeId, Space};
use crate::resolve::{Overloading, Semantics, file_name};

static GRAMMAR: Grammar = Grammar::new(|| tree_sitter_rust::LANGUAGE.into());

pub static RUST: Language = Language {
    name: "rust",
    family: Name::fixed("rust"),
    extensions: &["rs"],
    file_names: &[],
    interpreters: &["rust-script", "cargo"],
    is_project_file: |_, name| name == "Cargo.toml",
    is_test_path: |path| {
        is_under(path, &["tests", "benches"]) || matches!(file_name(path), "tests.rs") || path.ends_with("_tests.rs")
    },
    grammar: &GRAMMAR,
    dialect: |_| None,
    prepare: |_| None,
    extract: |w, root| Walk::new(w).file(root),
    semantics: Semantics {
        members_in_scope: false,
        has_extensions: true,
        overloading: Overloading::None,
        tuple_class: Name::fixed("_tuple"),
        ..Semantics::STATIC
    },
    library: include_str!("library.stub"),
    rules: |project_files| Box::new(rules::Rust::new(project_files)),
};

/// What a path in an expression may name. Fields are values and methods are functions, so the two never meet.
const VALUES: Space = Space::VALUE.union(Space::FUNCTION);
/// Macros have names of their own, and Rust has no other use for this space.
const MACROS: Space = Space::EXTENSION;

const SELF_TYPE: Name = Name::fixed("Self");
/// Joined to a file's stem, the global name of each `mod` item that may stand for that file.
const DECLARED_MODULE: Name = Name::fixed("<mod>");
/// Joined to a macro's name, its global name under `#[macro_export]`.
const EXPORTED_MACRO: Name = Name::fixed("<macro_export>");
/// Joined to an item's own name, bound where it is imported under another: a trait is in scope even so.
const RENAMED: Name = Name::fixed("<renamed>");
/// Bound in an `impl` that is under a `cfg` to that condition.
const COMPILED: Name = Name::fixed("<compiled>");
/// Starts the specifier of a `cfg` predicate, whose value is [`ExprId::EXTERNAL`] if it holds.
const CONDITION: &str = "#";

/// Codes of [`Expr::Operator`]. A name as an operand is an [`Expr::Builtin`] that is never evaluated.
mod operator {
    /// The root module of the file's crate.
    pub const CRATE: u8 = 0;
    /// Operand: a module. Gives the one that declares it.
    pub const PARENT: u8 = 1;
    /// Operands: the first name of a path, and what it means in scope. It may be a crate's instead.
    pub const PATH_START: u8 = 2;
    pub const PRELUDE: u8 = 3;
    /// Operands: two modules. Gives the first, with its private names too if the second is inside it.
    pub const FROM_WITHIN: u8 = 4;
    /// Operands: pairs of a condition and a value. Gives the first that is compiled by default, or else the first.
    pub const CONFIGURED: u8 = 5;
    /// Operands: expressions of one type. Gives the one that says most about it.
    pub const SAME: u8 = 6;
    /// Operands: a value of a type that is written with `_` in it, and the value that fills those in.
    pub const FILLED: u8 = 7;
    /// Operands: a pattern's struct or variant, the value that it is matched with, and a field's name.
    pub const FIELD: u8 = 8;
    /// Operand: a path as a value, which may be a unit struct.
    pub const UNIT: u8 = 9;
    /// Operands: a type, and the name of one of its associated types.
    pub const ASSOCIATED: u8 = 10;
    pub const DEREF: u8 = 11;
    pub const AWAIT: u8 = 12;
    /// Operands: `Owner::method`, and the first argument, which may pick the `impl`.
    pub const BY_ARGUMENT: u8 = 13;
    /// Operands: a type, a trait and a name. Gives the function of that name in their `impl`.
    pub const IMPLEMENTED: u8 = 14;
    /// Operands: a macro, and what its use gives if it is one that unwraps its argument as `?` does.
    pub const IF_UNWRAPS: u8 = 15;
}

type Exprs = SmallVec<[ExprId; 8]>;

/// The walk of one file.
struct Walk<'w> {
    w: &'w mut Walker,
    /// The innermost module, and the folders that the inline modules so far add to a child's path.
    module: ScopeId,
    folder: String,
    /// The `cfg` of the item being walked, and the bindings that wait for their alternatives.
    condition: Option<ExprId>,
    conditional: Vec<attributes::Conditional>,
    /// The trait of the `impl` that the walk is in.
    contract: Option<ExprId>,
    /// The type that each alias or renamed import so far stands for, by its own name.
    aliases: FxHashMap<Name, Name>,
    /// How many macros' arguments the walk is in.
    macro_depth: u32,
    /// What the `break`s so far give to the `loop` that the walk is in.
    broken: Vec<ExprId>,
}

impl<'w> Walk<'w> {
    fn new(w: &'w mut Walker) -> Self {
        Self {
            w,
            module: ScopeId::ROOT,
            folder: String::new(),
            condition: None,
            conditional: Vec::new(),
            contract: None,
            aliases: FxHashMap::default(),
            macro_depth: 0,
            broken: Vec::new(),
        }
    }

    /// A name as an operand.
    fn label(&mut self, name: Name) -> ExprId {
        self.w.add(Expr::Builtin(name))
    }
}

/// An identifier without the `r#` of a raw one.
fn spelled(identifier: Node<'_>) -> &str {
    identifier.text().trim_start_matches("r#")
}

fn name_of(identifier: Node) -> Name {
    Name::of(spelled(identifier))
}

/// Whether a name is, by convention, a type's, a variant's or a constant's.
fn is_capitalized(identifier: Node) -> bool {
    identifier.text().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// The identifier that ends a path, a type or a callee.
fn last_name(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "identifier" | "type_identifier" | "primitive_type" | "field_identifier" | "self" | "super" | "crate" => {
            Some(node)
        }
        "scoped_identifier" | "scoped_type_identifier" | "field_expression" => node.last(),
        "generic_type" | "generic_type_with_turbofish" | "generic_function" | "bounded_type" | "attribute" => {
            last_name(node.first()?)
        }
        "reference_type" | "pointer_type" | "dynamic_type" => last_name(node.last()?),
        _ => None,
    }
}

fn last_word(node: Node<'_>) -> &str {
    last_name(node).map_or("", spelled)
}
