//! What a type is made of: its parts, wherever they are written, and its ancestors in look-up order.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{Def, Env, Eval, Linearization, Value, ValueId, Values};
use crate::facts::{BaseKind, Expr, FileId, Key, Name, ScopeId, ScopeKind};

/// The name of an extension whose target is a type parameter.
pub const ANY_TYPE: Name = Name::fixed("<any type>");

/// A class body or an extension.
#[derive(Clone, Debug)]
pub struct Part {
    pub file: FileId,
    pub scope: ScopeId,
    /// From the extension's type parameters to the class's.
    pub env: Env,
}

impl Part {
    /// Joined to a type's name, the name of an empty extension whose target is an alias of that type.
    pub const ALIASES: Name = Name::fixed("<aliases>");
}

impl Eval<'_> {
    /// Of the bodies of a class that several files define, the one that stands for it: that with the
    /// shortest path.
    pub fn canonical(&mut self, class: Def) -> Def {
        let Some(shared) = self.shared_name(class) else { return class };
        let found = self.remembered(class.file, shared, |eval| {
            let family = eval.family(class.file);
            let mut files = eval.publishers(family, Key::extension(family, shared));
            files.retain(|&file| eval.rules(class.file).may_extend(eval, file, class.file));
            files.sort_by_key(|&file| (!eval.is_library(file), eval.path(file).len()));
            let first = files.into_iter().find_map(|file| {
                eval.scopes_adding_to(file, shared).iter().find_map(|&scope| match eval.scope(file, scope).kind {
                    ScopeKind::Class { symbol, .. } => Some(Def { file, symbol }),
                    _ => None,
                })
            });
            eval.intern(Value::This(first.unwrap_or(class)))
        });
        self.class_of(found).unwrap_or(class)
    }

    fn shared_name(&mut self, class: Def) -> Option<Name> {
        let body = self.symbol(class).body?;
        self.scope(class.file, body).kind.adds_to()
    }

    /// An instance without its type arguments.
    pub fn head(&mut self, instance: ValueId) -> ValueId {
        match *self.get(instance) {
            Value::Instance(_, ref arguments) | Value::Foreign(_, ref arguments) if arguments.is_empty() => instance,
            Value::Instance(class, _) | Value::This(class) => self.intern(Value::Instance(class, Values::new())),
            Value::Foreign(name, _) => self.intern(Value::Foreign(name, Values::new())),
            _ => instance,
        }
    }

    /// An instance of the same class whose type arguments are the class's own type parameters.
    fn generic_instance(&mut self, instance: ValueId) -> ValueId {
        let Some(class) = self.class_of(instance) else { return self.head(instance) };
        let parameters = self.generics_of(class);
        self.intern(Value::Instance(class, parameters))
    }

    /// The body of an instance's class, then whatever else adds to it.
    pub fn parts(&mut self, instance: ValueId) -> Rc<[Part]> {
        let head = self.head(instance);
        if let Some(parts) = self.parts.get(&head) {
            return parts.clone();
        }
        let class = self.class_of(head);
        let body =
            class.and_then(|class| Some(Part { file: class.file, scope: self.symbol(class).body?, env: Env::new() }));
        let mut parts: Vec<Part> = body.into_iter().collect();
        self.parts.insert(head, parts.as_slice().into());
        let home = class.map_or(self.file, |class| class.file);
        if self.semantics(home).has_extensions {
            let names = [class.and_then(|class| self.shared_name(class)), self.type_name(head)];
            let aliases = class.map(|class| self.alias_names(class)).unwrap_or_default();
            for name in names.into_iter().flatten().chain(aliases) {
                self.add_parts(head, home, name, &mut parts);
            }
            self.parts.insert(head, parts.into());
        }
        self.parts[&head].clone()
    }

    /// The other names under which one of the project's classes may be extended.
    fn alias_names(&mut self, class: Def) -> Vec<Name> {
        let mut names = Vec::new();
        if self.is_library(class.file) {
            return names;
        }
        let (family, own) = (self.family(class.file), self.symbol(class).anchor.tag);
        let topic = Part::ALIASES.join(own);
        for file in self.publishers(family, Key::extension(family, topic)) {
            for &scope in self.scopes_adding_to(file, topic) {
                if let ScopeKind::Extension { target, .. } = self.scope(file, scope).kind
                    && let Expr::Symbol(symbol) = self.expr(file, target)
                {
                    names.push(self.symbol(Def { file, symbol }).anchor.tag);
                }
            }
        }
        names.retain(|&name| name != own);
        names.sort_unstable();
        names.dedup();
        names
    }

    fn add_parts(&mut self, head: ValueId, home: FileId, name: Name, parts: &mut Vec<Part>) {
        let family = self.family(home);
        let body = parts.first().map(|body| (body.file, body.scope));
        let start = parts.len();
        for file in self.publishers(family, Key::extension(family, name)) {
            if !self.rules(home).may_extend(self, home, file) {
                continue;
            }
            for &scope in self.scopes_adding_to(file, name).iter().filter(|&&scope| body != Some((file, scope))) {
                let this = self.this(file, scope);
                if self.head(this) == head {
                    let written = match self.scope(file, scope).kind {
                        ScopeKind::Class { symbol, .. } => self.generics_of(Def { file, symbol }),
                        _ => self.arguments(this).into(),
                    };
                    let own = self.generic_instance(head);
                    let pairs = written.into_iter().zip(self.arguments(own).iter().copied());
                    let env = pairs.filter(|&(from, _)| matches!(self.get(from), Value::Variable(..))).collect();
                    parts.push(Part { file, scope, env });
                }
            }
        }
        // A type's own members come before those that it has for the sake of a supertype.
        parts[start..].sort_by_cached_key(|part| !self.scope(part.file, part.scope).bases.is_empty());
    }

    /// The direct supertypes of an instance's class, in terms of its own type parameters.
    pub fn bases(&mut self, instance: ValueId) -> Vec<(ValueId, BaseKind)> {
        let mut bases = Vec::new();
        for part in self.parts(instance).iter() {
            for base in &self.scope(part.file, part.scope).bases {
                for value in self.base_instances(part.file, base.ty) {
                    bases.push((self.substitute(value, &part.env), base.kind));
                }
            }
        }
        bases
    }

    /// The instances that one written supertype stands for.
    pub(super) fn base_instances(&mut self, file: FileId, ty: crate::facts::ExprId) -> Values {
        let ty = self.value(file, ty);
        let instance = self.instance(ty);
        let instances = match self.get(instance) {
            Value::Intersection(parts) | Value::Union(parts) => parts.clone(),
            _ => Values::from_slice(&[instance]),
        };
        let concrete =
            |eval: &mut Self, one| if matches!(eval.get(one), Value::This(_)) { eval.head(one) } else { one };
        instances.into_iter().filter(|&one| one != ValueId::NOTHING).map(|one| concrete(self, one)).collect()
    }

    /// An instance's class and its ancestors in look-up order, in terms of the class's own type
    /// parameters. An ancestor that is no class stands for whatever may be behind it.
    pub fn lineage(&mut self, instance: ValueId) -> Rc<[ValueId]> {
        let head = self.head(instance);
        if let Some(lineage) = self.lineages.get(&head) {
            return lineage.clone();
        }
        let own = self.generic_instance(head);
        self.lineages.insert(head, Rc::new([own]));
        if let Some(lineage) = self.deeper(|eval| eval.linearize(own)) {
            self.lineages.insert(head, lineage.into());
        }
        self.lineages[&head].clone()
    }

    /// Single inheritance is followed in a loop, so that a deep hierarchy costs neither stack nor a
    /// list for each level.
    fn linearize(&mut self, own: ValueId) -> Vec<ValueId> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut current = own;
        while seen.insert(self.head(current)) {
            let env = self.env_of(current);
            let mut bases = self.bases(current);
            bases.iter_mut().for_each(|(base, _)| *base = self.substitute(*base, &env));
            match bases[..] {
                [(only, BaseKind::Inherits | BaseKind::Implements)] => {
                    order.push(std::mem::replace(&mut current, only))
                }
                _ => {
                    let merged = self.merge(current, &bases);
                    order.extend(merged.into_iter().filter(|&one| one == current || !seen.contains(&self.head(one))));
                    break;
                }
            }
        }
        order
    }

    /// The lineage of an instance, with its own type arguments.
    pub fn ancestors(&mut self, instance: ValueId) -> Vec<ValueId> {
        let env = self.env_of(instance);
        self.lineage(instance).iter().map(|&ancestor| self.substitute(ancestor, &env)).collect()
    }

    fn merge(&mut self, own: ValueId, bases: &[(ValueId, BaseKind)]) -> Vec<ValueId> {
        let (mut order, mut lines) = (Vec::new(), Vec::new());
        for &(base, kind) in bases {
            match kind {
                BaseKind::Prepends => order.extend(self.ancestors(base)),
                _ => lines.push(self.ancestors(base)),
            }
        }
        order.push(own);
        let home = self.class_of(own).map_or(self.file, |class| class.file);
        match self.semantics(home).linearization {
            Linearization::C3 => order.extend(self.c3(lines)),
            Linearization::DepthFirst => {
                let mut last_places = self.distinct(lines.concat().into_iter().rev());
                last_places.reverse();
                order.extend(last_places);
            }
            Linearization::BreadthFirst => order.extend(self.breadth_first(bases)),
        }
        self.distinct(order.into_iter())
    }

    fn distinct(&mut self, instances: impl Iterator<Item = ValueId>) -> Vec<ValueId> {
        let mut seen = FxHashSet::default();
        instances.filter(|&instance| seen.insert(self.head(instance))).collect()
    }

    /// Takes the first class that no line has further on; if the lines disagree, the first at all.
    fn c3(&mut self, lines: Vec<Vec<ValueId>>) -> Vec<ValueId> {
        let mut stacks: Vec<Vec<(ValueId, ValueId)>> =
            lines.into_iter().map(|line| line.into_iter().rev().map(|one| (self.head(one), one)).collect()).collect();
        let mut order = Vec::new();
        loop {
            let mut tops = stacks.iter().filter_map(|stack| stack.last().copied());
            let is_free = |&(head, _): &(ValueId, ValueId)| {
                !stacks.iter().any(|stack| stack.iter().rev().skip(1).any(|&(other, _)| other == head))
            };
            let Some((head, next)) = tops.clone().find(is_free).or_else(|| tops.next()) else { return order };
            order.push(next);
            stacks.iter_mut().for_each(|stack| stack.retain(|&(other, _)| other != head));
        }
    }

    fn breadth_first(&mut self, bases: &[(ValueId, BaseKind)]) -> Vec<ValueId> {
        let mut order: Vec<ValueId> = bases.iter().map(|&(base, _)| base).collect();
        let mut seen = FxHashSet::default();
        let mut next = 0;
        while let Some(&current) = order.get(next) {
            next += 1;
            if seen.insert(self.head(current)) {
                let env = self.env_of(current);
                order.extend(self.bases(current).into_iter().map(|(base, _)| self.substitute(base, &env)));
            }
        }
        order
    }

    /// An instance seen as the class of `target`, and how many places down its lineage that is.
    pub fn upcast(&mut self, instance: ValueId, target: ValueId) -> Option<(ValueId, usize)> {
        let target = self.head(target);
        let lineage = self.lineage(instance);
        let distance = lineage.iter().position(|&ancestor| self.head(ancestor) == target)?;
        if self.head(instance) == target && !matches!(self.get(instance), Value::This(_)) {
            return Some((instance, 0));
        }
        let env = self.env_of(instance);
        Some((self.substitute(lineage[distance], &env), distance))
    }

    /// Whether an ancestor may have members that are not known here.
    pub fn is_outside(&self, ancestor: ValueId) -> bool {
        match *self.get(ancestor) {
            Value::Instance(class, _) => self.is_library(class.file),
            Value::Object { .. } | Value::Function(_) => false,
            _ => true,
        }
    }

    /// An instance of the class that all others of a file's language extend.
    pub(super) fn root_instance(&mut self, file: FileId) -> Option<ValueId> {
        let name = Some(self.semantics(file).root_class).filter(|&name| name != Name::NONE)?;
        Some(self.remembered(file, name, |eval| {
            let class = eval.builtin_type(file, name);
            eval.instance(class)
        }))
    }
}
