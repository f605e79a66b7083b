//! The one language-neutral form of expressions and types.
//!
//! A type is an expression like any other: `Name(List)` denotes a type, `Apply` gives it arguments,
//! and `Instance` is a value of it. Indexing, iterating and awaiting are calls of members that each
//! language's library stubs declare. Local variables do not appear: a read of one is replaced by
//! the expressions that reach it.

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use super::{ExprId, Name, ScopeId, SignatureId, SpecifierId, SymbolId, VariableId};

bitflags! {
    /// Kinds of names that do not hide each other. A look-up finds bindings that share a bit with it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Space: u8 {
        const TYPE = 1;
        const VALUE = 1 << 1;
        /// For languages where a field and a method may share a name.
        const FUNCTION = 1 << 2;
        /// Functions that are called as members of their first parameter; see [`Expr::Extended`].
        const EXTENSION = 1 << 3;
        const ANY = 0b1111;
    }
}

/// A run of [`super::Facts::lists`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct List {
    pub start: u32,
    pub len: u32,
}

impl List {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Expr {
    /// Could be anything, the project's own things included.
    Unknown,
    /// Null, or no value: it adds nothing to a union.
    Nothing,
    /// Certainly nothing of the project's.
    External,

    /// A name, looked up from a scope outwards.
    Name {
        scope: ScopeId,
        name: Name,
        space: Space,
    },
    /// A name of the language's library stubs, whatever the file has bound it to.
    Builtin(Name),
    Member {
        object: ExprId,
        name: Name,
        space: Space,
    },
    /// `member`, or else the extension functions among `candidates` that accept its object.
    Extended {
        member: ExprId,
        candidates: ExprId,
    },
    /// The first of `options` that is found and, if it `is_called`, takes `args`: for a name whose
    /// meanings do not hide each other, as a class and a function of one name.
    Candidates {
        options: List,
        args: List,
        is_called: bool,
    },
    /// What the language's rules find for an import.
    Module(SpecifierId),
    /// A namespace that any file may add to, by its path.
    Namespace(Name),
    /// A scope as a value: an inline module, an object literal, or an instance of an object type.
    Object(ScopeId),
    /// A class, a type alias or a constant.
    Symbol(SymbolId),
    /// A named function, a lambda, or a value of a function type.
    Function(SignatureId),
    /// A property: reading it runs the function.
    Getter(SignatureId),
    /// The instance that a class, extension or object scope is working on.
    This(ScopeId),
    /// The same instance, with look-up starting after its class.
    Super(ScopeId),

    Call {
        callee: ExprId,
        args: List,
    },
    New {
        class: ExprId,
        args: List,
    },
    /// Calls the operand if it is a function, for languages that call without parentheses.
    Force(ExprId),
    /// An argument, or a type argument, given by name or label.
    Named {
        name: Name,
        value: ExprId,
    },
    /// Any number of arguments.
    Spread(ExprId),
    /// A lambda's parameter, typed by what the lambda's context expects.
    Parameter {
        signature: SignatureId,
        index: u32,
    },
    /// The declared type of what `call` takes as its argument at `index`. `result`, a value of the
    /// type that is expected of the call itself, settles the type parameters that the arguments leave open.
    Expected {
        call: ExprId,
        index: u32,
        result: ExprId,
    },

    /// A type parameter, as a type.
    Variable(VariableId),
    /// A generic type or function with type arguments.
    Apply {
        generic: ExprId,
        args: List,
    },
    /// A value of the type.
    Instance(ExprId),
    /// The type of the value.
    TypeOf(ExprId),
    /// One of several values or types.
    Union(List),
    /// All of several values or types at once; members come from the first that has them.
    Intersection(List),
    Tuple(List),
    /// One item of a tuple, and `otherwise` for anything that is not a tuple.
    Item {
        tuple: ExprId,
        index: u32,
        otherwise: ExprId,
    },
    /// `value`, known to be like the instance `to` (or, without `keep`, known not to be).
    Narrow {
        value: ExprId,
        to: ExprId,
        keep: bool,
    },
    /// `first`, unless it tells nothing.
    Fallback {
        first: ExprId,
        second: ExprId,
    },
    /// The value alone, no longer standing for a symbol, and with the confidence of an inference.
    Inferred(ExprId),
    /// Whatever the language's rules make of it.
    Operator {
        code: u8,
        args: List,
    },
}

/// The `index` of [`Expr::Parameter`] that stands for a lambda's implicit receiver.
pub const RECEIVER_INDEX: u32 = u32::MAX;

/// A place in an expression that refers to another row of the facts.
pub enum Slot<'a> {
    Expr(&'a mut ExprId),
    List(&'a mut List),
    Scope(&'a mut ScopeId),
    Symbol(&'a mut SymbolId),
    Signature(&'a mut SignatureId),
    Variable(&'a mut VariableId),
    Specifier(&'a mut SpecifierId),
}

impl Expr {
    /// The rows of [`ExprId::UNKNOWN`], [`ExprId::NOTHING`] and [`ExprId::EXTERNAL`].
    pub const FIXED: [Self; 3] = [Self::Unknown, Self::Nothing, Self::External];

    /// Visits every reference, so that linking, hashing and validating need not know the variants.
    pub fn slots(&mut self, mut visit: impl FnMut(Slot)) {
        match self {
            Self::Unknown | Self::Nothing | Self::External => {}
            Self::Builtin(_) | Self::Namespace(_) => {}
            Self::Name { scope, .. } | Self::Object(scope) | Self::This(scope) | Self::Super(scope) => {
                visit(Slot::Scope(scope));
            }
            Self::Module(specifier) => visit(Slot::Specifier(specifier)),
            Self::Symbol(symbol) => visit(Slot::Symbol(symbol)),
            Self::Variable(variable) => visit(Slot::Variable(variable)),
            Self::Function(signature) | Self::Getter(signature) | Self::Parameter { signature, .. } => {
                visit(Slot::Signature(signature));
            }
            Self::Member { object: one, .. }
            | Self::Named { value: one, .. }
            | Self::Force(one)
            | Self::Spread(one)
            | Self::Instance(one)
            | Self::TypeOf(one)
            | Self::Inferred(one) => visit(Slot::Expr(one)),
            Self::Extended { member: first, candidates: second }
            | Self::Expected { call: first, result: second, .. }
            | Self::Item { tuple: first, otherwise: second, .. }
            | Self::Narrow { value: first, to: second, .. }
            | Self::Fallback { first, second } => {
                visit(Slot::Expr(first));
                visit(Slot::Expr(second));
            }
            Self::Call { callee: head, args }
            | Self::New { class: head, args }
            | Self::Apply { generic: head, args } => {
                visit(Slot::Expr(head));
                visit(Slot::List(args));
            }
            Self::Candidates { options, args, .. } => {
                visit(Slot::List(options));
                visit(Slot::List(args));
            }
            Self::Union(args) | Self::Intersection(args) | Self::Tuple(args) | Self::Operator { args, .. } => {
                visit(Slot::List(args));
            }
        }
    }
}
