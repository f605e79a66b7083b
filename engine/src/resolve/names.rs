//! Finds names: in scopes, modules, namespaces and the builtins.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::{Callee, Eval, Typed, Value, ValueId, shared_folders};
use crate::facts::{Bind, Binding, FileId, Key, Name, ScopeId, ScopeKind, Space};

/// Of the files that add overloads of one name to a namespace, the nearest so many are read.
const MAX_OVERLOADING_FILES: usize = 64;

/// What is sought, and the bindings that do not count.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub name: Name,
    pub space: Space,
    pub except: Bind,
}

impl Wanted {
    fn admits(self, binding: &Binding) -> bool {
        binding.space.intersects(self.space) && !binding.flags.intersects(self.except)
    }

    /// Extension functions do not hide each other: every one in scope is a candidate.
    fn gathers(self) -> bool {
        self.space == Space::EXTENSION
    }
}

/// A name in the namespace `path`, as the file `home` seeks it.
#[derive(Clone, Copy)]
pub struct Global {
    pub home: FileId,
    pub path: Name,
    pub name: Name,
    pub space: Space,
}

type Visited = FxHashSet<(FileId, ScopeId)>;

impl Eval<'_> {
    /// A name as the code in a scope sees it.
    pub fn lookup(&mut self, file: FileId, scope: ScopeId, name: Name, space: Space) -> Typed {
        let wanted = Wanted { name, space, except: Bind::EXPORT_ONLY };
        let mut found = Vec::new();
        let mut next = Some(scope);
        while let Some(scope) = next.filter(|_| found.is_empty() || wanted.gathers()) {
            found.extend(self.in_scope(file, scope, wanted));
            next = self.scope(file, scope).parent;
        }
        if found.is_empty() || wanted.gathers() {
            found.extend(self.builtin(file, name, space));
        }
        self.overloaded(found)
            .or_else(|| self.rules(file).undefined(self, file, name, space))
            .unwrap_or_else(|| Typed::missed(self.intern(Value::External(name))))
    }

    /// A name of the builtins of a file's language.
    pub fn builtin(&mut self, file: FileId, name: Name, space: Space) -> Option<Typed> {
        let builtins = self.library(self.lang(file), "")?;
        self.in_scope(builtins, ScopeId::ROOT, Wanted { name, space, except: Bind::empty() })
    }

    /// A builtin type, with or without a stub.
    pub fn builtin_type(&mut self, file: FileId, name: Name) -> ValueId {
        self.builtin(file, name, Space::TYPE).map_or_else(|| self.intern(Value::External(name)), |found| found.value)
    }

    fn in_scope(&mut self, file: FileId, scope: ScopeId, wanted: Wanted) -> Option<Typed> {
        let Wanted { name, space, .. } = wanted;
        let own = match self.scope(file, scope).kind {
            ScopeKind::Class { .. } | ScopeKind::Extension { .. } if self.semantics(file).members_in_scope => {
                let this = self.this(file, scope);
                let class = self.type_of(this);
                self.find_member(this, name, space).or_else(|| self.find_member(class, name, space))
            }
            ScopeKind::Class { .. } | ScopeKind::Extension { .. } => None,
            ScopeKind::Namespace(path) => self.in_namespace_scope(file, scope, path, wanted),
            ScopeKind::Module | ScopeKind::Local => self.bound(file, scope, wanted),
        };
        self.or_wildcards(own, file, scope, wanted, &mut Visited::default())
    }

    /// What a file keeps to itself comes first, though its overloads still join the namespace's.
    fn in_namespace_scope(&mut self, file: FileId, scope: ScopeId, path: Name, wanted: Wanted) -> Option<Typed> {
        let mut private = Vec::new();
        for binding in self.bindings_named(file, wanted.name) {
            // A definition is seen wherever the file opens the namespace again; an import is not.
            let is_here = binding.scope == scope
                || (self.facts(file).symbol_of(binding.value).is_some()
                    && self.scope(file, binding.scope).kind == ScopeKind::Namespace(path));
            if binding.flags.contains(Bind::UNEXPORTED) && wanted.admits(binding) && is_here {
                private.push(binding);
            }
        }
        let own = self.combine(file, private.iter().copied(), wanted.space);
        let is_overloaded = private.iter().all(|binding| binding.flags.contains(Bind::OVERLOAD))
            && self.semantics(file).overloading != super::Overloading::None;
        if own.is_some() && !is_overloaded && !wanted.gathers() {
            return own;
        }
        let shared = self.in_namespace(file, path, wanted.name, wanted.space);
        // An import that offers nothing in this space, a function where a type is wanted, hides nothing.
        let own = own.filter(|own| !own.missed || shared.is_none());
        self.overloaded(own.into_iter().chain(shared).collect())
    }

    pub fn namespace(&mut self, home: FileId, path: Name) -> Option<ValueId> {
        self.has_namespace(self.family(home), path).then(|| self.intern(Value::Namespace { path, home }))
    }

    /// A name that any file adds to a namespace, as `home` sees it.
    pub fn in_namespace(&mut self, home: FileId, path: Name, name: Name, space: Space) -> Option<Typed> {
        let family = self.family(home);
        let mut files = self.publishers(family, Key::global(family, path, name));
        if files.len() > 1 {
            let here = self.path(home);
            files.sort_by_cached_key(|&file| {
                (self.is_library(file), file != home, Reverse(shared_folders(here, self.path(file))))
            });
        }
        let global = Global { home, path, name, space };
        let found = if files.is_empty() { None } else { self.rules(home).choose_global(self, global, files) };
        found.or_else(|| {
            let inner = space.contains(Space::TYPE).then(|| self.namespace(home, path.join(name)))?;
            inner.map(Typed::of)
        })
    }

    /// What the first of the files offers under a name, with the overloads of those after it.
    pub(super) fn first_offered(&mut self, global: Global, files: Vec<FileId>) -> Option<Typed> {
        let mut found = Vec::new();
        for file in files.into_iter().take(MAX_OVERLOADING_FILES) {
            let Some((typed, flags)) = self.offered(file, global) else { continue };
            found.push(typed);
            if !flags.contains(Bind::OVERLOAD) {
                break;
            }
        }
        self.overloaded(found)
    }

    /// What one file adds to a namespace under a name, and the flags that all those bindings have.
    pub fn offered(&mut self, file: FileId, Global { path, name, space, .. }: Global) -> Option<(Typed, Bind)> {
        let wanted = Wanted { name, space, except: Bind::UNEXPORTED };
        let mut bindings: Vec<&Binding> = self.bindings_named(file, name).iter().collect();
        bindings.retain(|binding| {
            wanted.admits(binding) && self.scope(file, binding.scope).kind == ScopeKind::Namespace(path)
        });
        let flags = bindings.iter().fold(Bind::all(), |flags, binding| flags & binding.flags);
        Some((self.combine(file, bindings.into_iter(), space)?, flags))
    }

    /// A member of a module or an object.
    pub(super) fn exported(&mut self, file: FileId, scope: ScopeId, name: Name, space: Space) -> Option<Typed> {
        let wanted = Wanted { name, space, except: Bind::UNEXPORTED };
        let own = self.bound(file, scope, wanted);
        self.or_wildcards(own, file, scope, wanted, &mut Visited::default())
    }

    /// Modules may import each other's stars, so the search keeps track of where it has been.
    fn or_wildcards(
        &mut self,
        own: Option<Typed>,
        file: FileId,
        scope: ScopeId,
        wanted: Wanted,
        visited: &mut Visited,
    ) -> Option<Typed> {
        if own.is_some() && !wanted.gathers() {
            return own;
        }
        let mut found: Vec<Typed> = own.into_iter().collect();
        for wildcard in self.scope(file, scope).wildcards.iter().rev() {
            if wildcard.flags.intersects(wanted.except) || wildcard.except.contains(&wanted.name) {
                continue;
            }
            visited.insert((file, scope));
            let source = self.eval(file, wildcard.source);
            let member = self.deeper(|eval| eval.starred(file, source.value, wanted, visited)).flatten();
            let is_left_out = |member: &Typed| {
                wildcard.flags.contains(Bind::SHALLOW) && matches!(self.get(member.value), Value::Namespace { .. })
            };
            found
                .extend(member.filter(|member| !is_left_out(member)).map(|member| member.inferred_if(source.inferred)));
            if !found.is_empty() && !wanted.gathers() {
                break;
            }
        }
        self.overloaded(found)
    }

    fn starred(&mut self, from: FileId, source: ValueId, wanted: Wanted, visited: &mut Visited) -> Option<Typed> {
        let Value::Object { file, scope, env } = self.get(source).clone() else {
            return self.reach_member(from, source, wanted.name, wanted.space);
        };
        if !visited.insert((file, scope)) || !self.rules(file).is_starred(self, file, wanted.name) {
            return None;
        }
        let wanted = Wanted { except: Bind::UNEXPORTED | Bind::UNSTARRED, ..wanted };
        let own = self.bound(file, scope, wanted);
        let found = self.or_wildcards(own, file, scope, wanted, visited)?;
        Some(Typed { value: self.substitute(found.value, &env), ..found })
    }

    /// What one scope itself binds a name to.
    pub(super) fn bound(&mut self, file: FileId, scope: ScopeId, wanted: Wanted) -> Option<Typed> {
        let bindings = self.bindings_in(file, scope, wanted.name);
        self.combine(file, bindings.iter().filter(|binding| wanted.admits(binding)), wanted.space)
    }

    fn combine<'b>(
        &mut self,
        file: FileId,
        bindings: impl Iterator<Item = &'b Binding> + Clone,
        space: Space,
    ) -> Option<Typed> {
        let has_declaration = bindings.clone().any(|binding| binding.flags.contains(Bind::DECLARED));
        let (mut overloads, mut others, mut assigned) = (Vec::new(), Vec::new(), Vec::new());
        for binding in bindings {
            if binding.flags.contains(Bind::DEFINITION) {
                let into = if binding.flags.contains(Bind::OVERLOAD) { &mut overloads } else { &mut others };
                into.extend(self.eval_in(file, binding.value, space));
            } else if binding.flags.contains(Bind::DECLARED) == has_declaration {
                let typed = self.eval(file, binding.value);
                let into = if has_declaration { &mut others } else { &mut assigned };
                into.push(Typed { inferred: typed.inferred || !has_declaration, ..Typed::of(typed.value) });
            }
        }
        others.extend(self.overloaded(overloads));
        // Assigning to a name does not change which symbol it stands for.
        if others.iter().all(|typed| typed.via.is_empty()) {
            others.append(&mut assigned);
        }
        // An import that offers nothing in this space does not dilute a definition that does.
        if others.iter().any(|typed| !typed.missed) {
            others.retain(|typed| !typed.missed);
        }
        (!others.is_empty()).then(|| self.either(others))
    }

    /// All the functions among the results as one with overloads, or else the first result.
    pub fn overloaded(&mut self, mut results: Vec<Typed>) -> Option<Typed> {
        let is_function = |typed: &Typed| matches!(self.get(typed.value), Value::Function(_));
        if results.len() < 2 || !results.iter().any(is_function) {
            return results.into_iter().next();
        }
        results.retain(is_function);
        let mut callees: Vec<Callee> = Vec::new();
        for result in &results {
            if let Value::Function(more) = self.get(result.value) {
                callees.extend(more.iter().cloned());
            }
        }
        let value = self.intern(Value::Function(callees.into()));
        Some(Typed { value, ..self.either(results) })
    }
}
