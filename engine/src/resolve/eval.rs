//! The evaluator's state, and the value of each form of expression.

use std::any::{Any, TypeId};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::guess::Namesakes;
use super::value::Interner;
use super::{Callee, Def, Env, Part, Resolved, Typed, Value, ValueId, Values, World};
use crate::facts::{Expr, ExprId, Facts, FileId, Key, List, Name, ScopeId, ScopeKind, SignatureId, Space};

/// An expression that rests on a longer chain than this is unknown.
const MAX_DEPTH: u32 = 400;

/// The resolution of one file.
pub struct Eval<'w> {
    pub(super) world: &'w World<'w>,
    pub(super) file: FileId,
    pub(super) own: &'w Facts,
    pub(super) out: Resolved,
    pub(super) depends: FxHashSet<Key>,
    pub(super) values: Interner,
    depth: u32,
    /// None while the expression is being evaluated.
    exprs: FxHashMap<(FileId, ExprId, Space), Option<Typed>>,
    pub(super) members: FxHashMap<(ValueId, Name, Space), Option<Typed>>,
    pub(super) lineages: FxHashMap<ValueId, Rc<[ValueId]>>,
    pub(super) parts: FxHashMap<ValueId, Rc<[Part]>>,
    pub(super) generics: FxHashMap<Def, Values>,
    pub(super) namesakes: FxHashMap<Name, Rc<Namesakes>>,
    remembered: FxHashMap<(FileId, Name), ValueId>,
    scratch: FxHashMap<TypeId, Box<dyn Any>>,
}

impl<'w> Eval<'w> {
    pub(super) fn new(world: &'w World<'w>, file: FileId) -> Self {
        let own = world.source.facts(file);
        Self {
            world,
            file,
            own,
            out: Resolved::default(),
            depends: FxHashSet::default(),
            values: Interner::new(),
            depth: 0,
            exprs: FxHashMap::with_capacity_and_hasher(own.exprs.len(), Default::default()),
            members: FxHashMap::default(),
            lineages: FxHashMap::default(),
            parts: FxHashMap::default(),
            generics: FxHashMap::default(),
            namesakes: FxHashMap::default(),
            remembered: FxHashMap::default(),
            scratch: FxHashMap::default(),
        }
    }

    pub(super) fn finish(mut self) -> Resolved {
        self.out.depends = self.depends.into_iter().collect();
        self.out.depends.sort_unstable();
        self.out
    }

    /// Works a value out once per file and topic. It is unknown to whatever asks for it meanwhile.
    pub fn remembered(&mut self, file: FileId, topic: Name, work: impl FnOnce(&mut Self) -> ValueId) -> ValueId {
        if let Some(&value) = self.remembered.get(&(file, topic)) {
            return value;
        }
        self.remembered.insert((file, topic), ValueId::UNKNOWN);
        let value = self.deeper(work).unwrap_or(ValueId::UNKNOWN);
        self.remembered.insert((file, topic), value);
        value
    }

    /// A language's own state, for as long as this file is being resolved.
    pub fn scratch<T: Default + 'static>(&mut self) -> &mut T {
        let slot = self.scratch.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
        slot.downcast_mut().expect("stored under its own type")
    }

    /// Runs a step that may recurse, unless the evaluator is too deep already.
    pub fn deeper<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        Some(result)
    }

    pub fn eval(&mut self, file: FileId, id: ExprId) -> Typed {
        self.eval_in(file, id, Space::ANY).unwrap_or(Typed::of(ValueId::UNKNOWN))
    }

    pub fn value(&mut self, file: FileId, id: ExprId) -> ValueId {
        self.eval(file, id).value
    }

    pub fn values(&mut self, file: FileId, list: List) -> Values {
        self.list(file, list).iter().map(|&item| self.value(file, item)).collect()
    }

    /// Evaluates an expression that, if it is a name or a member, is wanted in `space` alone. None if
    /// it rests on itself.
    pub(super) fn eval_in(&mut self, file: FileId, id: ExprId, space: Space) -> Option<Typed> {
        let mut expr = self.expr(file, id);
        let space = match &mut expr {
            Expr::Unknown => return Some(Typed::of(ValueId::UNKNOWN)),
            Expr::Nothing => return Some(Typed::of(ValueId::NOTHING)),
            Expr::External => return Some(Typed::of(ValueId::EXTERNAL)),
            Expr::Name { space: offered, .. } | Expr::Member { space: offered, .. } => {
                if offered.intersects(space) {
                    *offered &= space;
                }
                *offered
            }
            _ => Space::ANY,
        };
        if let Some(known) = self.exprs.get(&(file, id, space)) {
            return known.clone();
        }
        self.exprs.insert((file, id, space), None);
        let typed = self.deeper(|eval| eval.compute(file, expr)).unwrap_or(Typed::of(ValueId::UNKNOWN));
        self.exprs.insert((file, id, space), Some(typed.clone()));
        Some(typed)
    }

    fn compute(&mut self, file: FileId, expr: Expr) -> Typed {
        match expr {
            Expr::Unknown | Expr::Spread(_) => Typed::of(ValueId::UNKNOWN),
            Expr::Nothing => Typed::of(ValueId::NOTHING),
            Expr::External => Typed::of(ValueId::EXTERNAL),
            Expr::Name { scope, name, space } => self.lookup(file, scope, name, space),
            Expr::Builtin(name) => Typed::of(self.builtin_type(file, name)),
            Expr::Member { object, name, space } => {
                let object = self.eval(file, object);
                self.member(file, object.value, name, space).inferred_if(object.inferred)
            }
            Expr::Extended { member, candidates } => self.extended(file, member, candidates),
            Expr::Candidates { options, args, is_called } => {
                self.first_candidate(file, options, is_called.then_some(args))
            }
            Expr::Module(specifier) => {
                let specifier = &self.facts(file).specifiers[specifier.index()];
                Typed::of(self.rules(file).find_module(self, file, specifier))
            }
            Expr::Namespace(path) => Typed::of(self.namespace(file, path).unwrap_or(ValueId::EXTERNAL)),
            Expr::Object(scope) => Typed::of(self.intern(Value::Object { file, scope, env: Env::new() })),
            Expr::Symbol(symbol) => self.symbol_value(Def { file, symbol }),
            Expr::Function(signature) => self.function(file, signature),
            Expr::Getter(signature) => {
                let row = self.signature(file, signature);
                let result = self.eval(file, row.returns);
                Typed {
                    via: row.symbol.map(|symbol| Def { file, symbol }).into_iter().collect(),
                    ..result.derive(result.value)
                }
            }
            Expr::This(scope) => Typed::of(self.this(file, scope)),
            Expr::Super(scope) => {
                let this = self.this(file, scope);
                Typed::of(self.intern(Value::Super(this)))
            }
            Expr::Call { .. } | Expr::New { .. } | Expr::Force(_) => self.result(file, expr),
            Expr::Named { value, .. } => self.eval(file, value),
            Expr::Parameter { signature, index } => self.lambda_parameter(file, signature, index),
            Expr::Expected { call, index, result } => Typed::of(self.expected(file, call, index as usize, result)),
            Expr::Variable(variable) => {
                let instance = self.intern(Value::Variable(file, variable));
                Typed::of(self.type_of(instance))
            }
            Expr::Apply { generic, args } => {
                let generic = self.eval(file, generic);
                self.apply(file, generic, self.list(file, args))
            }
            Expr::Instance(ty) => self.changed(file, ty, Self::instance),
            Expr::TypeOf(value) => self.changed(file, value, Self::type_of),
            Expr::Inferred(value) => self.changed(file, value, |_, value| value).inferred_if(true),
            Expr::Union(items) => {
                let results = self.list(file, items).iter().map(|&item| self.eval(file, item)).collect();
                self.either(results)
            }
            Expr::Intersection(items) => self.compound(file, items, Value::Intersection),
            Expr::Tuple(items) => self.compound(file, items, Value::Tuple),
            Expr::Item { tuple, index, otherwise } => self.item(file, tuple, index as usize, otherwise),
            Expr::Narrow { value, to, keep } => {
                let to = self.value(file, to);
                self.changed(file, value, |eval, value| eval.narrow(value, to, keep))
            }
            Expr::Fallback { first, second } => self.fallback(file, first, second),
            Expr::Operator { code, args } => self.rules(file).operator(self, file, code, self.list(file, args)),
        }
    }

    fn changed(&mut self, file: FileId, id: ExprId, change: impl FnOnce(&mut Self, ValueId) -> ValueId) -> Typed {
        let typed = self.eval(file, id);
        typed.derive(change(self, typed.value))
    }

    fn compound(&mut self, file: FileId, items: List, make: fn(Values) -> Value) -> Typed {
        let items: Vec<Typed> = self.list(file, items).iter().map(|&item| self.eval(file, item)).collect();
        let value = self.intern(make(items.iter().map(|item| item.value).collect()));
        Typed::of(value).inferred_if(items.iter().any(|item| item.inferred))
    }

    fn fallback(&mut self, file: FileId, first: ExprId, second: ExprId) -> Typed {
        let first = self.eval(file, first);
        if (first.value.is_known() && !first.missed) || !first.via.is_empty() {
            return first;
        }
        let second = self.eval(file, second);
        if second.missed || (second.value == ValueId::UNKNOWN && second.via.is_empty()) { first } else { second }
    }

    fn item(&mut self, file: FileId, tuple: ExprId, index: usize, otherwise: ExprId) -> Typed {
        self.changed(file, tuple, |eval, tuple| {
            eval.map(tuple, |eval, one| match eval.get(one) {
                Value::Tuple(items) => items.get(index).copied().unwrap_or(ValueId::UNKNOWN),
                _ => eval.value(file, otherwise),
            })
        })
    }

    /// A class, or what a constant or an alias holds.
    pub fn symbol_value(&mut self, def: Def) -> Typed {
        let symbol = self.symbol(def);
        let (def, typed) = if symbol.body.is_some() {
            let class = self.canonical(def);
            let instance = self.intern(Value::Instance(class, Values::new()));
            (class, Typed::of(self.type_of(instance)))
        } else {
            (def, self.changed(def.file, symbol.value, |_, value| value))
        };
        Typed { via: [def].into_iter().collect(), ..typed }
    }

    fn function(&mut self, file: FileId, signature: SignatureId) -> Typed {
        let callee = Callee { file, signature, env: Env::new(), receiver: None };
        let via = self.function_def(&callee).into_iter().collect();
        Typed { via, ..Typed::of(self.intern(Value::Function(Rc::new([callee])))) }
    }

    /// The instance that a class, extension or object scope works on.
    pub fn this(&mut self, file: FileId, scope: ScopeId) -> ValueId {
        match self.scope(file, scope).kind {
            ScopeKind::Class { symbol, .. } => {
                let class = self.canonical(Def { file, symbol });
                self.intern(Value::This(class))
            }
            ScopeKind::Extension { target, .. } => {
                let target = self.value(file, target);
                self.instance(target)
            }
            _ => self.intern(Value::Object { file, scope, env: Env::new() }),
        }
    }
}
