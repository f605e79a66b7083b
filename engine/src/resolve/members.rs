//! Finds the members of values.

use kenning_index_format::NodeKind;

use super::names::Wanted;
use super::{ANY_TYPE, Callee, Env, Eval, Fit, Overloading, Part, Typed, Value, ValueId, Values};
use crate::facts::{Bind, Expr, ExprId, FileId, Key, Name, ScopeKind, Space};

/// Inherited overloads are gathered from so many ancestors at most.
const MAX_OVERLOADING_ANCESTORS: usize = 32;

/// One search through a class and its ancestors.
#[derive(Clone, Copy)]
struct Search {
    wanted: Wanted,
    /// What `this` stands for in whatever is found.
    this: ValueId,
    /// Start after the class itself.
    is_super: bool,
}

impl Search {
    fn is_static(self) -> bool {
        self.wanted.except.contains(Bind::INSTANCE_ONLY)
    }
}

impl Eval<'_> {
    /// `object.name`, as code in `file` has it.
    pub fn member(&mut self, file: FileId, object: ValueId, name: Name, space: Space) -> Typed {
        if let Some(found) = self.reach_member(file, object, name, space) {
            return found;
        }
        let misses = self.alternatives(object).into_iter().map(|one| self.absent(one, name)).collect::<Vec<_>>();
        let doubt = misses.iter().position(|miss| miss.value == ValueId::UNKNOWN);
        let doubt = doubt.or_else(|| misses.iter().position(|miss| miss.missed));
        misses[doubt.unwrap_or(0)].clone()
    }

    /// The member of each alternative that has it, by the common rules or the language's own.
    pub fn reach_member(&mut self, file: FileId, object: ValueId, name: Name, space: Space) -> Option<Typed> {
        let alternatives = self.alternatives(object);
        let mut found = Vec::new();
        for &one in alternatives.iter().filter(|one| one.is_known()) {
            found.extend(self.find_member(one, name, space).or_else(|| {
                self.deeper(|eval| eval.rules(file).missing_member(eval, file, one, name, space)).flatten()
            }));
        }
        let is_partial = found.len() < alternatives.len();
        (!found.is_empty()).then(|| self.either(found).inferred_if(is_partial))
    }

    /// What a member is when it was not found.
    fn absent(&mut self, object: ValueId, name: Name) -> Typed {
        match self.get(object).clone() {
            Value::Unknown | Value::Nothing => Typed::missed(ValueId::UNKNOWN),
            Value::External(Name::NONE) | Value::Opaque => Typed::missed(ValueId::OPAQUE),
            Value::External(_) => Typed::of(self.intern(Value::External(name))),
            Value::Object { file, .. } if self.is_library(file) => Typed::of(self.intern(Value::External(name))),
            Value::Namespace { path, home } if self.is_standard_namespace(self.family(home), path) => {
                Typed::of(self.intern(Value::External(name)))
            }
            Value::Namespace { .. } => Typed::missed(self.intern(Value::External(name))),
            Value::Foreign(..) | Value::Tuple(_) | Value::Function(_) => Typed::of(ValueId::EXTERNAL),
            Value::Object { .. } | Value::Folder(_) | Value::Union(_) => Typed::missed(ValueId::OPAQUE),
            Value::Type(inner) if matches!(self.get(inner), Value::Foreign(..)) => {
                Typed::of(self.intern(Value::External(name)))
            }
            Value::Type(inner) | Value::Super(inner) => self.absent(inner, name),
            Value::Variable(..) => {
                let bound = self.bound_of(object);
                self.deeper(|eval| eval.absent(bound, name)).unwrap_or(Typed::missed(ValueId::UNKNOWN))
            }
            Value::Intersection(parts) if parts.contains(&ValueId::UNKNOWN) => Typed::missed(ValueId::UNKNOWN),
            Value::Intersection(_) => Typed::missed(ValueId::OPAQUE),
            Value::Instance(class, _) | Value::This(class) => {
                let lineage = self.lineage(object);
                let is_doubtful = |&ancestor: &ValueId| !ancestor.is_known();
                if self.is_library(class.file) {
                    Typed::of(ValueId::EXTERNAL)
                } else if lineage.contains(&ValueId::UNKNOWN) {
                    Typed::missed(ValueId::UNKNOWN)
                } else if !lineage.iter().any(is_doubtful) && lineage.iter().any(|&ancestor| self.is_outside(ancestor))
                {
                    Typed::of(ValueId::EXTERNAL)
                } else if self.semantics(class.file).is_dynamic && !lineage.iter().any(is_doubtful) {
                    Typed::missed(ValueId::UNKNOWN)
                } else {
                    Typed::missed(ValueId::OPAQUE)
                }
            }
        }
    }

    /// A member by the common rules alone.
    pub fn find_member(&mut self, object: ValueId, name: Name, space: Space) -> Option<Typed> {
        if let Some(known) = self.members.get(&(object, name, space)) {
            return known.clone();
        }
        let wanted = Wanted { name, space, except: Bind::STATIC_ONLY };
        let found = self.search(object, Search { wanted, this: object, is_super: false });
        self.members.insert((object, name, space), found.clone());
        found
    }

    fn search(&mut self, object: ValueId, search: Search) -> Option<Typed> {
        self.deeper(|eval| eval.search_value(object, search)).flatten()
    }

    fn search_value(&mut self, object: ValueId, search: Search) -> Option<Typed> {
        let Wanted { name, space, .. } = search.wanted;
        match self.get(object).clone() {
            Value::Instance(..) | Value::This(_) | Value::Foreign(..) => self.inherited(object, search),
            Value::Type(instance) if !search.is_static() => {
                let wanted = Wanted { except: Bind::INSTANCE_ONLY, ..search.wanted };
                self.search(instance, Search { wanted, this: instance, ..search })
            }
            Value::Super(this) => {
                let wanted = Wanted { except: Bind::empty(), ..search.wanted };
                self.search(this, Search { wanted, this, is_super: true })
            }
            Value::Variable(..) => {
                let bound = self.bound_of(object);
                self.search(bound, search)
            }
            Value::Object { file, scope, env } => {
                let found = self.exported(file, scope, name, space)?;
                Some(Typed { value: self.substitute(found.value, &env), ..found })
            }
            Value::Namespace { path, home } => self.in_namespace(home, path, name, space),
            Value::Tuple(items) => {
                let sequence = self.tuple_instance(items)?;
                self.search(sequence, search)
            }
            Value::Intersection(parts) => parts.into_iter().find_map(|part| self.search(part, search)),
            Value::Union(alternatives) => {
                let found: Vec<Typed> = alternatives.into_iter().filter_map(|one| self.search(one, search)).collect();
                (!found.is_empty()).then(|| self.either(found))
            }
            _ => None,
        }
    }

    /// A tuple as an instance of the language's class for them.
    pub(super) fn tuple_instance(&mut self, items: Values) -> Option<ValueId> {
        let class = self.builtin(self.file, self.semantics(self.file).tuple_class, Space::TYPE)?;
        let instance = self.instance(class.value);
        let (class, item) = (self.class_of(instance)?, self.union(items));
        Some(self.intern(Value::Instance(class, Values::from_slice(&[item]))))
    }

    fn inherited(&mut self, object: ValueId, search: Search) -> Option<Typed> {
        let home = self.class_of(object).map_or(self.file, |class| class.file);
        let semantics = self.semantics(home);
        let is_constructor = search.wanted.name == Name::CONSTRUCTOR;
        let (head, lineage) = (self.head(object), self.lineage(object));
        let own = || lineage.iter().position(|&ancestor| self.class_of(ancestor) == self.class_of(head)).unwrap_or(0);
        let start = if search.is_super { own() + 1 } else { 0 };
        let count = if is_constructor && !semantics.inherits_constructors { 1 } else { lineage.len() };
        let root = self.root_instance(home).filter(|_| !is_constructor);
        let mut found: Vec<Typed> = Vec::new();
        let mut passed_outside = false;
        for ancestor in lineage.iter().copied().skip(start).take(count).chain(root) {
            let member = self.declared_in(ancestor, object, search);
            let Some(member) =
                member.filter(|_| !semantics.has_extensions || self.is_reached(ancestor, object, search))
            else {
                passed_outside |= self.is_outside(ancestor) && self.class_of(ancestor).is_none();
                continue;
            };
            let is_function = matches!(self.get(member.value), Value::Function(_));
            // A field that a subclass merely assigns may have a better type further up.
            let is_vague = !member.value.is_known() && member.via.is_empty();
            if !is_vague && found.first().is_some_and(|first| !first.value.is_known()) {
                found.clear();
            }
            found.push(member.inferred_if(passed_outside && semantics.is_dynamic));
            let goes_on =
                is_vague || (is_function && !is_constructor && semantics.overloading == Overloading::Inherited);
            if !goes_on || found.len() == MAX_OVERLOADING_ANCESTORS {
                break;
            }
        }
        if found.is_empty() && semantics.has_extensions && !is_constructor && !search.is_super {
            return self.blanket(home, object, search);
        }
        // An overridden function is no target of a reference, though overloads further up still compete in a call.
        let nearest = found.first()?.via.clone();
        Some(Typed { via: nearest, ..self.overloaded(found)? })
    }

    /// A type's own body always does.
    fn applies(&mut self, part: &Part, instance: ValueId, search: Search) -> bool {
        !matches!(self.scope(part.file, part.scope).kind, ScopeKind::Extension { .. })
            || self.rules(part.file).applies(self, part, instance, search.wanted.name)
    }

    /// False if `object` has the ancestor only through extensions that do not apply to it.
    fn is_reached(&mut self, ancestor: ValueId, object: ValueId, search: Search) -> bool {
        if self.head(ancestor) == self.head(object) {
            return true;
        }
        let mut leading = self.parts(object).to_vec();
        leading.retain(|part| {
            let bases = &self.scope(part.file, part.scope).bases;
            let bases: Values = bases.iter().flat_map(|base| self.base_instances(part.file, base.ty)).collect();
            bases.into_iter().any(|base| self.upcast(base, ancestor).is_some())
        });
        leading.is_empty() || leading.iter().any(|part| self.applies(part, object, search))
    }

    /// A member that one ancestor of `object` declares itself, in any of its parts.
    fn declared_in(&mut self, ancestor: ValueId, object: ValueId, search: Search) -> Option<Typed> {
        if let Value::Object { .. } = self.get(ancestor) {
            let env = self.env_of(object);
            let ancestor = self.substitute(ancestor, &env);
            return self.search(ancestor, search);
        }
        let mut found = Vec::new();
        // With no type arguments to go by, an extension's own parameters are left for the call to infer.
        let is_bare = self.head(ancestor) == object;
        for part in self.parts(ancestor).iter() {
            let mut wanted = search.wanted;
            wanted.except.set(Bind::UNEXPORTED, part.file != self.file && self.semantics(part.file).members_in_scope);
            let Some(member) = self.bound(part.file, part.scope, wanted) else { continue };
            let (kind, env) = (self.scope(part.file, part.scope).kind, self.env_of(object));
            let (is_extension, seen) = (matches!(kind, ScopeKind::Extension { .. }), self.substitute(ancestor, &env));
            if !self.applies(part, seen, search) {
                continue;
            }
            let value = if is_extension && is_bare { member.value } else { self.substitute(member.value, &part.env) };
            found.push(Typed { value, ..member });
        }
        // A class that leaves a requirement to the interface runs the default that an extension gives.
        if found.len() > 1 && self.is_interface(ancestor) && !self.is_interface(object) {
            found.rotate_left(1);
        }
        let member = self.overloaded(found)?;
        if !self.is_open(member.value) {
            return Some(member);
        }
        let env = self.env_of(object);
        let ancestor = self.substitute(ancestor, &env);
        let mut env = self.env_of(ancestor);
        env.extend(self.class_of(ancestor).map(|class| (self.intern(Value::This(class)), search.this)));
        Some(self.received(member, &env, search))
    }

    pub fn is_interface(&mut self, instance: ValueId) -> bool {
        self.class_of(instance).is_some_and(|class| self.symbol(class).kind == NodeKind::Interface)
    }

    /// A member as the searched instance has it.
    fn received(&mut self, member: Typed, env: &Env, search: Search) -> Typed {
        let value = self.substitute(member.value, env);
        if search.is_static() {
            return Typed { value, ..member };
        }
        let value = self.map(value, |eval, one| match eval.get(one) {
            Value::Function(callees) => {
                let bind =
                    |callee: &Callee| Callee { receiver: callee.receiver.or(Some(search.this)), ..callee.clone() };
                eval.intern(Value::Function(callees.iter().map(bind).collect()))
            }
            _ => one,
        });
        Typed { value, ..member }
    }

    /// A member from an extension of every type that meets some bound.
    fn blanket(&mut self, home: FileId, object: ValueId, search: Search) -> Option<Typed> {
        let family = self.family(home);
        let mut extensions = Vec::new();
        for file in self.publishers(family, Key::extension(family, ANY_TYPE)) {
            extensions.extend(self.scopes_adding_to(file, ANY_TYPE).iter().map(|&scope| (file, scope)));
        }
        extensions.into_iter().find_map(|(file, scope)| {
            let member = self.bound(file, scope, search.wanted).or_else(|| {
                let bases = &self.scope(file, scope).bases;
                let bases: Values = bases.iter().flat_map(|base| self.base_instances(file, base.ty)).collect();
                bases.into_iter().find_map(|base| self.declared_in(base, base, search))
            })?;
            let target = self.this(file, scope);
            (self.fit(object, target) != Fit::NO
                && self.applies(&Part { file, scope, env: Env::new() }, object, search))
            .then(|| self.received(member, &Env::from_slice(&[(target, search.this)]), search).inferred_if(true))
        })
    }

    /// On an object of no known type, an extension of a particular type is plausible only if nothing else
    /// goes by its name.
    fn keep_plausible(&mut self, object: ValueId, name: Name, extensions: &mut Vec<(Fit, Callee)>) {
        let mut receivers = extensions.iter().map(|(_, callee)| self.receiver_of(callee));
        let first = receivers.next();
        let is_contested = receivers.any(|other| Some(other) != first)
            || extensions.iter().any(|(_, callee)| self.is_library(callee.file))
            || self.is_member_name(name);
        extensions.retain(|(_, callee)| {
            let takes_any = self.receiver_of(callee).is_some_and(|one| matches!(self.get(one), Value::Variable(..)));
            object != ValueId::NOTHING && (takes_any || !is_contested)
        });
    }

    /// A member together with the extension functions in scope that take its object.
    pub(super) fn extended(&mut self, file: FileId, member: ExprId, candidates: ExprId) -> Typed {
        let own = self.eval(file, member);
        let Expr::Member { object, name, space } = self.expr(file, member) else { return own };
        let candidates = self.value(file, candidates);
        let Value::Function(candidates) = self.get(candidates).clone() else { return own };
        let object = self.eval(file, object);
        let has_member = self.reach_member(file, object.value, name, space).is_some();
        let mut fitting: Vec<(Fit, Callee)> = Vec::new();
        for callee in candidates.iter() {
            let fit = self.receiver_of(callee).map_or(Fit::NO, |receiver| self.fit(object.value, receiver));
            if fit != Fit::NO {
                fitting.push((fit, Callee { receiver: Some(object.value), ..callee.clone() }));
            }
        }
        if !object.value.is_known() {
            self.keep_plausible(object.value, name, &mut fitting);
        } else if fitting.iter().any(|&(fit, _)| fit >= Fit::ANYTHING) {
            fitting.retain(|&(fit, _)| fit > Fit::UNLIKELY);
        }
        fitting.sort_by_key(|&(fit, _)| std::cmp::Reverse(fit));
        let Some((best, first)) = fitting.first().cloned() else { return own };
        if has_member && !matches!(self.get(own.value), Value::Function(_)) {
            return own;
        }
        let via = self.function_def(&first).into_iter().collect();
        let value = self.intern(Value::Function(fitting.into_iter().map(|(_, callee)| callee).collect()));
        let extension = Typed { via, ..Typed::of(value) }.inferred_if(object.inferred || best <= Fit::MAYBE);
        if !has_member {
            return extension;
        }
        let merged = self.overloaded(vec![own.clone(), extension]).map_or(own.value, |merged| merged.value);
        Typed { value: merged, ..own }
    }
}
