//! What a language tells the evaluator: switches for the common differences, hooks for the rest.

use kenning_index_format::NodeFlags;

use super::{Eval, Fit, Global, Part, Typed, ValueId};
use crate::facts::{ExprId, FileId, Name, Space};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linearization {
    C3,
    /// Each base with all its ancestors in turn; one that comes up again keeps its last place.
    DepthFirst,
    /// The shallowest first.
    BreadthFirst,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overloading {
    /// A name is one function, though it may have several signatures.
    None,
    /// A class's functions hide the inherited ones of that name.
    WithinClass,
    /// Inherited functions compete with the class's own.
    Inherited,
}

pub struct Semantics {
    /// A bare name in a class finds its members, inherited ones too.
    pub members_in_scope: bool,
    /// Files and class bodies run statement by statement, and a definition replaces an earlier one.
    pub runs_top_down: bool,
    /// An object may have members that its class does not declare.
    pub is_dynamic: bool,
    /// Types may get members from outside their bodies: extensions, or classes with a shared name.
    pub has_extensions: bool,
    /// A preprocessor lets sound files have what the grammar takes for syntax errors.
    pub has_macros: bool,
    /// Only interfaces are mixed in, so `this` in a class is of that class or of a subclass.
    pub declares_mixins: bool,
    /// Code seldom states types, so an unknown object is guessed from all the members that are used of it.
    pub is_duck_typed: bool,
    /// What a library gives may have a member from the project's extension of one of its types.
    pub extends_library_types: bool,
    /// A class's overload that takes the arguments beats any that it inherits.
    pub nearer_overloads_hide: bool,
    /// Overloads may differ only in whether the lambda that they take gives a value.
    pub weighs_lambda_results: bool,
    pub inherits_constructors: bool,
    pub linearization: Linearization,
    pub overloading: Overloading,
    /// The builtin class that all others extend, or [`Name::NONE`].
    pub root_class: Name,
    /// The builtin class, with one type parameter, that gives tuples their members, or [`Name::NONE`].
    pub tuple_class: Name,
}

impl Semantics {
    /// A compiled language with classes, in the manner of Java.
    pub const STATIC: Self = Self {
        members_in_scope: true,
        runs_top_down: false,
        is_dynamic: false,
        has_extensions: false,
        has_macros: false,
        declares_mixins: false,
        is_duck_typed: false,
        extends_library_types: false,
        nearer_overloads_hide: false,
        weighs_lambda_results: false,
        inherits_constructors: false,
        linearization: Linearization::DepthFirst,
        overloading: Overloading::Inherited,
        root_class: Name::NONE,
        tuple_class: Name::NONE,
    };

    /// A scripting language.
    pub const DYNAMIC: Self = Self {
        members_in_scope: false,
        is_dynamic: true,
        inherits_constructors: true,
        overloading: Overloading::None,
        ..Self::STATIC
    };
}

/// Made once for a project, from its project files alone. A hook learns everything else through
/// [`Eval`], and keeps nothing between calls but in [`Eval::remembered`] and [`Eval::scratch`]:
/// otherwise an incremental build would miss what the result rests on.
pub trait Rules: Send + Sync {
    /// The value of an [`crate::facts::Expr::Module`] in the file `from`.
    fn find_module(&self, _eval: &mut Eval, _from: FileId, _specifier: &str) -> ValueId {
        ValueId::EXTERNAL
    }

    /// The file's `fqn`, where its place in the tree gives it one.
    fn module_name(&self, _eval: &mut Eval, _file: FileId) -> String {
        String::new()
    }

    /// How code outside the project may get at a file's exports: [`NodeFlags::EXPORTED`] if it is a
    /// library's public file, [`NodeFlags::IMPLICIT`] if a tool may load it by its place.
    fn exposure(&self, _eval: &mut Eval, _file: FileId) -> NodeFlags {
        NodeFlags::EXPORTED
    }

    /// The files that an import depends on, where they are not the module's or the item's own.
    fn imported_files(&self, _eval: &mut Eval, _module: ValueId, _item: &Typed) -> Option<Vec<FileId>> {
        None
    }

    /// A name that is in no scope of `file` and is no builtin. None means a library's.
    fn undefined(&self, _eval: &mut Eval, _file: FileId, _name: Name, _space: Space) -> Option<Typed> {
        None
    }

    /// A member that `object` does not have by the common rules, asked for in `file`: a submodule, a
    /// member behind a smart pointer, a companion's.
    fn missing_member(
        &self,
        _eval: &mut Eval,
        _file: FileId,
        _object: ValueId,
        _name: Name,
        _space: Space,
    ) -> Option<Typed> {
        None
    }

    /// Whether a wildcard import of `module` passes the name on.
    fn is_starred(&self, _eval: &mut Eval, _module: FileId, _name: Name) -> bool {
        true
    }

    /// Filters and orders the files that add `name` to a namespace, as `from` sees them. They come
    /// nearest first, and their facts are not loaded yet.
    fn visible_files(&self, _eval: &mut Eval, _from: FileId, _name: Name, _files: &mut Vec<FileId>) {}

    /// What a name of a namespace means, given the files that add it, nearest first. For a language
    /// where filtering them is not enough; see [`Eval::offered`].
    fn choose_global(&self, eval: &mut Eval, global: Global, mut files: Vec<FileId>) -> Option<Typed> {
        self.visible_files(eval, global.home, global.name, &mut files);
        eval.first_offered(global, files)
    }

    /// Whether code in `extender` can add to a type defined in `owner`, before its facts are loaded.
    fn may_extend(&self, _eval: &mut Eval, _owner: FileId, _extender: FileId) -> bool {
        true
    }

    /// Whether an extension, with its supertypes, gives `name` to this instance: it may be
    /// for other type arguments, or be out of scope in [`Eval::file`].
    fn applies(&self, _eval: &mut Eval, _part: &Part, _instance: ValueId, _name: Name) -> bool {
        true
    }

    /// How an argument fits a parameter, where the language converts between their types.
    fn conversion(&self, _eval: &mut Eval, _argument: ValueId, _parameter: ValueId) -> Option<Fit> {
        None
    }

    /// The value of an [`crate::facts::Expr::Operator`] in `file`.
    fn operator(&self, _eval: &mut Eval, _file: FileId, _code: u8, _operands: &[ExprId]) -> Typed {
        Typed::of(ValueId::UNKNOWN)
    }

    /// Adds the edges of [`Eval::file`] that no use or declared supertype stands for.
    fn finish(&self, _eval: &mut Eval) {}
}
