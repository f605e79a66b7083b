//! What expressions evaluate to.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Eval, Place};
use crate::facts::{FileId, Name, ScopeId, SignatureId, SymbolId, VariableId};

/// A union of more alternatives than this keeps the first ones and is unknown for the rest.
const MAX_ALTERNATIVES: usize = 24;
/// A value of more parts than this is unknown, which ends any type that grows by itself.
const MAX_SIZE: u32 = 2_000;

/// A symbol of the project or of the library stubs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Def {
    pub file: FileId,
    pub symbol: SymbolId,
}

impl From<Def> for Place {
    fn from(def: Def) -> Self {
        Self { file: def.file, symbol: Some(def.symbol) }
    }
}

/// Equal values have equal ids, within the resolution of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ValueId(u32);

impl ValueId {
    pub const UNKNOWN: Self = Self(0);
    pub const NOTHING: Self = Self(1);
    pub const OPAQUE: Self = Self(2);
    pub const EXTERNAL: Self = Self(3);

    /// Whether it says more than the four constants do.
    pub fn is_known(self) -> bool {
        self.0 > Self::EXTERNAL.0
    }
}

pub type Values = SmallVec<[ValueId; 4]>;

/// What type parameters, and [`Value::This`], stand for.
pub type Env = SmallVec<[(ValueId, ValueId); 2]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// Could be anything: its members are guessed by name.
    Unknown,
    Nothing,
    /// What a library gave. It may be the project's own, so a use of it counts as unresolved, but it
    /// is too often the library's for a guess.
    Opaque,
    /// A library's module, function or type, by its last name if that is known.
    External(Name),
    /// An instance of a library's type that has no stub.
    Foreign(Name, Values),
    /// A namespace as the file `home` sees it.
    Namespace {
        path: Name,
        home: FileId,
    },
    /// A folder that stands for a package.
    Folder(Rc<str>),
    /// A module, an object literal, or an instance of an object type.
    Object {
        file: FileId,
        scope: ScopeId,
        env: Env,
    },
    /// The type whose instances are this value. A class is the type of its instance.
    Type(ValueId),
    Instance(Def, Values),
    /// The instance that a class's method is running on, whichever subclass it is of.
    This(Def),
    /// An instance whose members are sought after its own class.
    Super(ValueId),
    /// An instance of a type parameter.
    Variable(FileId, VariableId),
    /// A function, with its overloads.
    Function(Rc<[Callee]>),
    Tuple(Values),
    Union(Values),
    Intersection(Values),
}

/// One signature of a function, as it was reached.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callee {
    pub file: FileId,
    pub signature: SignatureId,
    pub env: Env,
    /// The instance that it was taken from.
    pub receiver: Option<ValueId>,
}

/// The result of evaluating an expression.
#[derive(Clone, Debug)]
pub struct Typed {
    pub value: ValueId,
    /// The symbols that the expression stands for.
    pub via: SmallVec<[Def; 2]>,
    /// The value rests on an inference, rather than on scopes, imports and declared types.
    pub inferred: bool,
    /// The same for `via`.
    pub via_inferred: bool,
    /// The expression is a name or a member that was not found, and that may be the project's.
    pub missed: bool,
}

impl Typed {
    pub fn of(value: ValueId) -> Self {
        Self { value, via: SmallVec::new(), inferred: false, via_inferred: false, missed: false }
    }

    pub fn missed(value: ValueId) -> Self {
        Self { missed: true, ..Self::of(value) }
    }

    /// Another value that is as certain as this one, and stands for no symbol.
    pub fn derive(&self, value: ValueId) -> Self {
        Self { inferred: self.inferred, ..Self::of(value) }
    }

    pub fn inferred_if(mut self, inferred: bool) -> Self {
        self.inferred |= inferred;
        self.via_inferred |= inferred;
        self
    }
}

struct Entry {
    value: Value,
    size: u32,
    /// Substitution may change it.
    is_open: bool,
}

pub(super) struct Interner {
    entries: Vec<Entry>,
    ids: FxHashMap<Value, ValueId>,
}

impl Interner {
    pub fn new() -> Self {
        let mut interner = Self { entries: Vec::new(), ids: FxHashMap::default() };
        for fixed in [Value::Unknown, Value::Nothing, Value::Opaque, Value::External(Name::NONE)] {
            interner.intern(fixed);
        }
        interner
    }

    fn entry(&self, id: ValueId) -> &Entry {
        &self.entries[id.0 as usize]
    }

    fn intern(&mut self, value: Value) -> ValueId {
        if let Some(&id) = self.ids.get(&value) {
            return id;
        }
        let env_size = |env: &Env| env.iter().map(|&(_, to)| self.entry(to).size).sum::<u32>();
        let (size, is_open) = match &value {
            Value::Type(inner) | Value::Super(inner) => (self.entry(*inner).size, self.entry(*inner).is_open),
            Value::Foreign(_, parts)
            | Value::Instance(_, parts)
            | Value::Tuple(parts)
            | Value::Union(parts)
            | Value::Intersection(parts) => (
                parts.iter().map(|&part| self.entry(part).size).sum(),
                parts.iter().any(|&part| self.entry(part).is_open),
            ),
            Value::Object { scope, env, .. } => (env_size(env), *scope != ScopeId::ROOT),
            Value::Function(callees) => (callees.iter().map(|callee| env_size(&callee.env)).max().unwrap_or(0), true),
            Value::This(_) | Value::Variable(..) => (0, true),
            _ => (0, false),
        };
        if size >= MAX_SIZE {
            return ValueId::UNKNOWN;
        }
        let id = ValueId(self.entries.len() as u32);
        self.entries.push(Entry { value: value.clone(), size: size + 1, is_open });
        self.ids.insert(value, id);
        id
    }
}

impl Eval<'_> {
    pub fn intern(&mut self, value: Value) -> ValueId {
        self.values.intern(value)
    }

    pub fn get(&self, id: ValueId) -> &Value {
        &self.values.entry(id).value
    }

    pub(super) fn is_open(&self, id: ValueId) -> bool {
        self.values.entry(id).is_open
    }

    /// A whole file as a module.
    pub fn module(&mut self, file: FileId) -> ValueId {
        self.intern(Value::Object { file, scope: ScopeId::ROOT, env: Env::new() })
    }

    /// The file that a value is the module of.
    pub fn module_file(&self, value: ValueId) -> Option<FileId> {
        match *self.get(value) {
            Value::Object { file, scope: ScopeId::ROOT, .. } => Some(file),
            _ => None,
        }
    }

    /// The members of a union, or else the value alone.
    pub fn alternatives(&self, value: ValueId) -> Values {
        match self.get(value) {
            Value::Union(alternatives) => alternatives.clone(),
            _ => Values::from_slice(&[value]),
        }
    }

    pub fn union(&mut self, values: impl IntoIterator<Item = ValueId>) -> ValueId {
        let mut distinct = Values::new();
        for value in values.into_iter().flat_map(|value| self.alternatives(value)) {
            let value = if distinct.len() < MAX_ALTERNATIVES { value } else { ValueId::UNKNOWN };
            if value != ValueId::NOTHING && !distinct.contains(&value) {
                distinct.push(value);
            }
        }
        match distinct[..] {
            [] => ValueId::NOTHING,
            [only] => only,
            _ => self.intern(Value::Union(distinct)),
        }
    }

    /// Applies `change` to each alternative of a value.
    pub fn map(&mut self, value: ValueId, mut change: impl FnMut(&mut Self, ValueId) -> ValueId) -> ValueId {
        let changed: Values = self.alternatives(value).into_iter().map(|one| change(self, one)).collect();
        self.union(changed)
    }

    /// One of several results.
    pub fn either(&mut self, mut results: Vec<Typed>) -> Typed {
        if results.len() == 1 {
            return results.swap_remove(0);
        }
        let mut all = Typed::of(self.union(results.iter().map(|result| result.value)));
        all.missed = !results.is_empty() && results.iter().all(|result| result.missed);
        for result in results {
            all.inferred |= result.inferred;
            all.via_inferred |= result.via_inferred;
            for def in result.via {
                if !all.via.contains(&def) && all.via.len() < MAX_ALTERNATIVES {
                    all.via.push(def);
                }
            }
        }
        all
    }

    /// A value of a type.
    pub fn instance(&mut self, ty: ValueId) -> ValueId {
        match self.get(ty).clone() {
            Value::Type(instance) => instance,
            Value::External(name) if name != Name::NONE => self.intern(Value::Foreign(name, Values::new())),
            Value::Union(_) => self.map(ty, Self::instance),
            Value::Intersection(parts) => {
                let parts = parts.into_iter().map(|part| self.instance(part)).collect();
                self.intern(Value::Intersection(parts))
            }
            _ if ty.is_known() => ValueId::UNKNOWN,
            _ => ty,
        }
    }

    /// The type of a value.
    pub fn type_of(&mut self, value: ValueId) -> ValueId {
        self.map(value, |eval, one| if one.is_known() { eval.intern(Value::Type(one)) } else { one })
    }

    /// The class of an instance.
    pub fn class_of(&self, value: ValueId) -> Option<Def> {
        match *self.get(value) {
            Value::Instance(class, _) | Value::This(class) => Some(class),
            _ => None,
        }
    }

    /// The simple name of an instance's type, be that the project's or a library's.
    pub fn type_name(&mut self, value: ValueId) -> Option<Name> {
        match *self.get(value) {
            Value::Foreign(name, _) => Some(name),
            _ => self.class_of(value).map(|class| self.symbol(class).anchor.tag),
        }
    }

    /// The type arguments of an instance.
    pub fn arguments(&self, value: ValueId) -> &[ValueId] {
        match self.get(value) {
            Value::Instance(_, arguments) | Value::Foreign(_, arguments) => arguments,
            _ => &[],
        }
    }
}
