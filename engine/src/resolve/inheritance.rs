//! The edges that one file's classes and extensions give: supertypes, overrides and members.

use kenning_index_format::{Confidence, EdgeKind, NodeFlags};

use super::edges::confidence;
use super::{Callee, Def, Env, Eval, Overloading, Place, Value, ValueId};
use crate::facts::{Base, BaseKind, Bind, Binding, Expr, FileId, Name, ScopeId, ScopeKind};

/// A function or a property of a class.
struct Method {
    def: Def,
    callee: Callee,
    /// The ancestor that declares it.
    owner: ValueId,
    side: Bind,
}

impl Eval<'_> {
    pub(super) fn inheritance(&mut self) {
        for (index, scope) in self.own.scopes.iter().enumerate() {
            if matches!(scope.kind, ScopeKind::Class { .. } | ScopeKind::Extension { .. }) {
                self.inherit(ScopeId::at(index));
            }
        }
    }

    fn inherit(&mut self, id: ScopeId) {
        let (file, scope) = (self.file, &self.own.scopes[id.index()]);
        let this = self.this(file, id);
        let class = self.class_of(this);
        let mut bases = Vec::new();
        for base in &scope.bases {
            for instance in self.base_instances(file, base.ty) {
                self.extend(class, base, instance);
                bases.push(instance);
            }
        }
        let is_extension = matches!(scope.kind, ScopeKind::Extension { .. });
        let is_foreign = bases.iter().any(|&base| self.lineage(base).iter().any(|&ancestor| self.is_outside(ancestor)));
        if let (ScopeKind::Class { symbol, .. }, true) = (scope.kind, is_foreign) {
            self.flag(symbol, NodeFlags::FOREIGN_BASE);
        }
        // A body, or a part that names no supertypes, overrides all that the class inherits, unless by embedding.
        if (bases.is_empty() || !is_extension)
            && self.semantics(file).linearization != super::Linearization::BreadthFirst
        {
            let inherited =
                self.bases(this).into_iter().filter(|&(_, kind)| !is_extension || kind == BaseKind::Inherits);
            let more: Vec<ValueId> = inherited.map(|(base, _)| base).filter(|base| !bases.contains(base)).collect();
            bases.extend(more);
        }
        for &name in self.names_in(file, id) {
            for method in self.methods_in(file, id, name, this) {
                let symbol = self.symbol(method.def);
                if let Some(class) = class.filter(|class| (class.file, Some(class.symbol)) != (file, symbol.parent)) {
                    self.edge(class.into(), method.def.into(), EdgeKind::Defines, Confidence::Structural, symbol.line);
                }
                if is_extension && is_foreign {
                    self.flag(method.def.symbol, NodeFlags::FOREIGN_BASE);
                }
                if self.can_override(&method, name) {
                    self.override_in(&bases, &method, name, symbol.line);
                    if is_extension && self.is_interface(this) {
                        self.give_default(&method, name, symbol.line);
                    }
                }
            }
        }
        for base in scope.bases.iter().filter(|base| base.kind == BaseKind::Implements && !is_extension) {
            self.fulfil(this, base);
        }
    }

    fn extend(&mut self, class: Option<Def>, base: &Base, instance: ValueId) {
        let Some(class) = class else { return };
        let written = self.eval(self.file, base.ty);
        // A supertype that is a constant or an alias of no known class is the nearest thing to one.
        let target = self.class_of(instance).or(written.via.first().copied()).filter(|&target| target != class);
        if let Some(target) = target {
            self.symbol(target);
            self.edge(class.into(), target.into(), EdgeKind::Extends, confidence(written.inferred), base.line);
        }
        if let Some(&alias) = written.via.first().filter(|&&alias| Some(alias) != target && alias != class) {
            self.edge(class.into(), alias.into(), EdgeKind::References, confidence(written.via_inferred), base.line);
        }
    }

    fn methods_in(&mut self, file: FileId, scope: ScopeId, name: Name, owner: ValueId) -> Vec<Method> {
        let mut methods = Vec::new();
        for binding in
            self.bindings_in(file, scope, name).iter().filter(|binding| binding.flags.contains(Bind::DEFINITION))
        {
            if let Expr::Function(signature) | Expr::Getter(signature) = self.expr(file, binding.value) {
                let callee = Callee { file, signature, env: Env::new(), receiver: Some(owner) };
                let side = binding.flags & (Bind::STATIC_ONLY | Bind::INSTANCE_ONLY | Bind::FINAL);
                methods.extend(self.function_def(&callee).map(|def| Method { def, callee, owner, side }));
            }
        }
        methods
    }

    /// A method that is also bound as a constructor or an operator overrides by its own name alone.
    fn can_override(&mut self, method: &Method, name: Name) -> bool {
        !method.side.contains(Bind::FINAL) && name != Name::CONSTRUCTOR && self.symbol(method.def).anchor.tag == name
    }

    /// The methods that one ancestor declares under a name.
    fn declared_methods(&mut self, ancestor: ValueId, name: Name) -> Vec<Method> {
        let mut methods = Vec::new();
        let parts = self.parts(ancestor);
        // A method that is defined outside its class is final if its prototype says so.
        let declared = parts.first().map_or(&[][..], |body| self.bindings_in(body.file, body.scope, name));
        let is_sealed = |binding: &Binding| binding.flags.contains(Bind::FINAL | Bind::OVERLOAD);
        let is_final = !declared.is_empty() && declared.iter().all(is_sealed);
        for part in parts.iter() {
            for mut method in self.methods_in(part.file, part.scope, name, ancestor) {
                method.side.set(Bind::FINAL, is_final || method.side.contains(Bind::FINAL));
                let env = self.env_of(ancestor);
                method.callee.env =
                    part.env.iter().map(|&(from, to)| (from, self.substitute(to, &env))).chain(env.clone()).collect();
                methods.push(method);
            }
        }
        methods
    }

    /// The nearest method in a lineage that has the same name and parameters as `method`.
    fn counterpart(&mut self, ancestors: &[ValueId], method: &Method, name: Name) -> Option<Method> {
        ancestors.iter().find_map(|&ancestor| {
            let mut candidates = self.declared_methods(ancestor, name);
            let sides = Bind::STATIC_ONLY | Bind::INSTANCE_ONLY;
            candidates.retain(|other| {
                other.def != method.def
                    && !other.side.contains(Bind::FINAL)
                    && !(other.side | method.side).contains(sides)
            });
            if self.semantics(method.def.file).overloading == Overloading::None {
                return candidates.into_iter().next();
            }
            let own = self.erased_parameters(&method.callee);
            let mut best = None;
            for other in candidates {
                let theirs = self.erased_parameters(&other.callee);
                if theirs == own {
                    return Some(other);
                }
                let is_alike =
                    own.len() == theirs.len() && own.iter().zip(&theirs).all(|(&a, &b)| self.may_be_one_type(a, b));
                best = best.or(is_alike.then_some(other));
            }
            best
        })
    }

    /// Languages of one family spell their libraries' types differently.
    fn may_be_one_type(&mut self, first: ValueId, second: ValueId) -> bool {
        if let (Value::Foreign(label, ours), Value::Foreign(other, theirs)) = (self.get(first), self.get(second))
            && let (&[ours], &[theirs]) = (&ours[..], &theirs[..])
        {
            return label == other && self.may_be_one_type(ours, theirs);
        }
        let is_of_library = |value| {
            matches!(self.get(value), Value::Foreign(_, labelled) if labelled.is_empty())
                || self.class_of(value).is_some_and(|class| self.is_library(class.file))
        };
        first == second
            || !first.is_known()
            || !second.is_known()
            || (is_of_library(first) && is_of_library(second) && self.type_name(first) == self.type_name(second))
    }

    /// Links a method to the nearest declaration along each base, less those that another of them overrides.
    fn override_in(&mut self, bases: &[ValueId], method: &Method, name: Name, line: u32) {
        let mut nearest = Vec::new();
        for &base in bases {
            let ancestors = self.ancestors(base);
            nearest.extend(self.counterpart(&ancestors, method, name));
        }
        for found in &nearest {
            let is_hidden = nearest
                .iter()
                .any(|other| self.upcast(other.owner, found.owner).is_some_and(|(_, distance)| distance > 0));
            if !is_hidden {
                self.link_override(method.def, found.def, line);
            }
        }
    }

    /// A method in an extension of an interface implements the one like it in the interface's body.
    fn give_default(&mut self, method: &Method, name: Name, line: u32) {
        let Some(found) = self.counterpart(&[method.owner], method, name) else { return };
        let Some(body) = self.parts(method.owner).first().cloned() else { return };
        if self.methods_in(body.file, body.scope, name, method.owner).iter().any(|declared| declared.def == found.def) {
            self.link_override(method.def, found.def, line);
        }
    }

    /// A contract may be met by a method that the class inherits from one that never heard of it.
    fn fulfil(&mut self, this: ValueId, base: &Base) {
        let mut inherited = self.bases(this);
        inherited.retain(|&(_, kind)| kind == BaseKind::Inherits);
        let Some(&(parent, _)) = inherited.first() else { return };
        let ancestors = self.ancestors(this);
        for contract in self.base_instances(self.file, base.ty) {
            for part in self.parts(contract).iter() {
                for &name in self.names_in(part.file, part.scope) {
                    for wanted in self.declared_methods(contract, name) {
                        let found = self.counterpart(&ancestors, &wanted, name).filter(|found| {
                            self.upcast(parent, found.owner).is_some() && self.upcast(found.owner, contract).is_none()
                        });
                        found.into_iter().for_each(|found| self.link_override(found.def, wanted.def, base.line));
                    }
                }
            }
        }
    }

    fn link_override(&mut self, method: Def, overridden: Def, line: u32) {
        self.edge(Place::from(method), overridden.into(), EdgeKind::Overrides, Confidence::Declared, line);
    }
}
