//! The fallback to names, for a member of something unknown.

use std::rc::Rc;

use kenning_index_format::Confidence;

use super::calls::Site;
use super::{Callee, Def, Env, Eval, Typed, Value, ValueId, Values};
use crate::facts::{Bind, Expr, ExprId, FileId, Key, Name, ScopeId, ScopeKind, Space};

/// A name with more candidates than this gets no edge.
pub(super) const MAX_CANDIDATES: usize = 5;
/// A member name with more files than this is not sought in extensions of unrelated types.
const MAX_EXTENDING_FILES: usize = 16;

/// The members that share a name.
#[derive(Default)]
pub(super) struct Namesakes {
    pub members: Vec<Namesake>,
    /// A standard library has one too.
    pub is_common: bool,
    /// The project has one, though `members` leaves out a crowd.
    pub is_of_project: bool,
}

pub(super) struct Namesake {
    pub file: FileId,
    pub scope: ScopeId,
    /// None for a field.
    pub def: Option<Def>,
    function: Option<Callee>,
    /// Only its own class and file may use it.
    is_private: bool,
}

impl<'w> Eval<'w> {
    /// What `object.name` could be: called at `site`, or else merely read.
    pub(super) fn guess(&mut self, written: ExprId, name: Name, site: Option<Site<'w>>) -> (Vec<Def>, Confidence) {
        let (object, namesakes) = (self.value(self.file, written), self.namesakes(name));
        let is_duck = object == ValueId::UNKNOWN && self.semantics(self.file).is_duck_typed;
        if is_duck
            && let Some(def) = self.by_use(written, name)
            && !self.seems_foreign(written, def)
        {
            return (vec![def], Confidence::Unique);
        }
        let instance = if let Value::Type(instance) = *self.get(object) { instance } else { object };
        let is_this = matches!(self.get(instance), Value::This(_));
        let mut members: Vec<&Namesake> = namesakes.members.iter().collect();
        members.retain(|member| {
            let takes_arguments = member.function.as_ref().zip(site).is_none_or(|(one, site)| self.accepts(one, site));
            takes_arguments && (is_this || !member.is_private) && self.could_have(instance, member)
        });
        let mut is_doubtful = namesakes.is_common || matches!(self.get(object), Value::Super(_));
        if is_this {
            let mut heirs = members.clone();
            heirs.retain(|member| self.is_of_subclass(member, instance));
            if !heirs.is_empty() && self.semantics(self.file).declares_mixins {
                (members, is_doubtful) = (heirs, false);
            } else if self.semantics(self.file).declares_mixins && !self.is_interface(instance) {
                is_doubtful |= members.iter().any(|member| {
                    let owner = self.this(member.file, member.scope);
                    !self.is_interface(owner)
                });
            }
        }
        let mut defs = Vec::new();
        for member in members {
            is_doubtful |= member.def.is_none();
            defs.extend(member.def.filter(|def| !defs.contains(def)));
        }
        match defs.len() {
            1 if !(is_doubtful || (is_duck && self.seems_foreign(written, defs[0]))) => (defs, Confidence::Unique),
            ..=MAX_CANDIDATES if site.is_some() => (defs, Confidence::Name),
            _ => (Vec::new(), Confidence::Name),
        }
    }

    /// The libraries' hierarchies are not known, so a member that extends just one of their types is taken
    /// to be meant: a view modifier after `padding()`, a helper of `UIView` on a `UILabel`.
    pub fn library_extension(&mut self, object: ValueId, name: Name, space: Space) -> Option<Typed> {
        if !self.is_of_library(object) || self.find_member(object, name, space).is_some() {
            return None;
        }
        let family = self.family(self.file);
        let files = self.publishers(family, Key::member(family, name));
        if files.len() > MAX_EXTENDING_FILES || files.iter().any(|&other| self.is_library(other)) {
            return None;
        }
        let mut extended = Values::new();
        for other in files {
            for binding in
                self.bindings_named(other, name).iter().filter(|binding| !binding.flags.contains(Bind::STATIC_ONLY))
            {
                if matches!(self.scope(other, binding.scope).kind, ScopeKind::Extension { .. }) {
                    let this = self.this(other, binding.scope);
                    let may_be_it =
                        matches!(self.get(this), Value::Foreign(..)) || (!object.is_known() && self.is_outside(this));
                    if may_be_it && !extended.contains(&this) {
                        extended.push(this);
                    }
                }
            }
        }
        let [only] = extended[..] else { return None };
        self.find_member(only, name, space).map(|found| found.inferred_if(true))
    }

    /// Whether a value may be of, or descend from, a library's type that has no stub.
    fn is_of_library(&mut self, value: ValueId) -> bool {
        match *self.get(value) {
            Value::Opaque | Value::External(_) => true,
            Value::Type(instance) => self.is_of_library(instance),
            Value::Instance(..) | Value::This(_) | Value::Foreign(..) => {
                self.lineage(value).iter().any(|&ancestor| matches!(self.get(ancestor), Value::Foreign(..)))
            }
            _ => false,
        }
    }

    /// An instance of a known class can only turn out to be of a subclass. `this` may be mixed into anything.
    fn could_have(&mut self, instance: ValueId, member: &Namesake) -> bool {
        !matches!(self.get(instance), Value::Instance(..))
            || self.lineage(instance).contains(&ValueId::UNKNOWN)
            || self.is_of_subclass(member, instance)
    }

    pub(super) fn is_of_subclass(&mut self, member: &Namesake, instance: ValueId) -> bool {
        let owner = self.this(member.file, member.scope);
        self.upcast(owner, instance).is_some()
    }

    /// Whether any type, the stubs' included, has a member of this name that is no extension.
    pub(super) fn is_member_name(&mut self, name: Name) -> bool {
        let family = self.family(self.file);
        let files = self.publishers(family, Key::member(family, name));
        files.len() > MAX_CANDIDATES
            || files.into_iter().any(|file| {
                let mut bindings = self.bindings_named(file, name).iter();
                bindings.any(|binding| self.facts(file).is_member(binding) && binding.space != Space::EXTENSION)
            })
    }

    pub(super) fn namesakes(&mut self, name: Name) -> Rc<Namesakes> {
        if let Some(known) = self.namesakes.get(&name) {
            return known.clone();
        }
        let family = self.family(self.file);
        let mut files = self.publishers(family, Key::member(family, name));
        let mut namesakes =
            Namesakes { is_common: files.iter().any(|&file| self.is_library(file)), ..Namesakes::default() };
        // Production code does not call into tests.
        let sees_tests = self.is_test(self.file);
        files.retain(|&file| !self.is_library(file) && (sees_tests || !self.is_test(file)));
        namesakes.is_of_project = !files.is_empty();
        if files.len() <= MAX_CANDIDATES {
            files.into_iter().for_each(|file| self.add_namesakes(file, name, &mut namesakes.members));
        }
        // Weighing a crowd at every use would take time in the square of its size.
        if namesakes.members.len() > 4 * MAX_CANDIDATES {
            namesakes.members.clear();
        }
        self.namesakes.entry(name).or_insert(Rc::new(namesakes)).clone()
    }

    fn add_namesakes(&mut self, file: FileId, name: Name, members: &mut Vec<Namesake>) {
        let facts = self.facts(file);
        for binding in self.bindings_named(file, name).iter().filter(|binding| facts.is_member(binding)) {
            let (function, symbol) = match facts.expr(binding.value) {
                Expr::Function(signature) => {
                    let callee = Callee { file, signature, env: Env::new(), receiver: Some(ValueId::UNKNOWN) };
                    (Some(callee), self.signature(file, signature).symbol)
                }
                Expr::Getter(signature) => (None, self.signature(file, signature).symbol),
                Expr::Symbol(symbol) => (None, Some(symbol)),
                _ => (None, None),
            };
            members.push(Namesake {
                file,
                scope: binding.scope,
                def: symbol.map(|symbol| Def { file, symbol }),
                function,
                is_private: file != self.file && binding.flags.contains(Bind::UNEXPORTED),
            });
        }
    }

    pub fn is_test(&self, file: FileId) -> bool {
        let source = self.world.files.get(file.index());
        source.is_some_and(|source| (source.lang.language().is_test_path)(source.path))
    }
}
