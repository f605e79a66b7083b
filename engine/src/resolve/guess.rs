//! The fallback to names, for a member of something unknown.

use std::rc::Rc;

use kenning_index_format::Confidence;

use super::calls::Site;
use super::{Callee, Def, Env, Eval, Value, ValueId};
use crate::facts::{Expr, FileId, Key, Name, ScopeId, Space};

/// A name with more candidates than this gets no edge.
pub(super) const MAX_CANDIDATES: usize = 5;

/// The members that share a name.
#[derive(Default)]
pub(super) struct Namesakes {
    members: Vec<Namesake>,
    /// A standard library has one too.
    is_common: bool,
}

struct Namesake {
    file: FileId,
    scope: ScopeId,
    /// None for a field.
    def: Option<Def>,
    function: Option<Callee>,
}

impl<'w> Eval<'w> {
    /// What `object.name` could be: called at `site`, or else merely read.
    pub(super) fn guess(&mut self, object: ValueId, name: Name, site: Option<Site<'w>>) -> (Vec<Def>, Confidence) {
        let namesakes = self.namesakes(name);
        let (mut defs, mut has_field) = (Vec::new(), false);
        for member in &namesakes.members {
            let takes_arguments = match (&member.function, site) {
                (Some(function), Some(site)) => self.accepts(function, site),
                _ => true,
            };
            if takes_arguments && self.could_have(object, member) {
                has_field |= member.def.is_none();
                defs.extend(member.def.filter(|def| !defs.contains(def)));
            }
        }
        match defs.len() {
            1 if !has_field && !namesakes.is_common && !matches!(self.get(object), Value::Super(_)) => {
                (defs, Confidence::Unique)
            }
            ..=MAX_CANDIDATES if site.is_some() => (defs, Confidence::Name),
            _ => (Vec::new(), Confidence::Name),
        }
    }

    /// An instance of a known class can only turn out to be of a subclass. `this` may be mixed into anything.
    fn could_have(&mut self, object: ValueId, member: &Namesake) -> bool {
        let instance = if let Value::Type(instance) = *self.get(object) { instance } else { object };
        if !matches!(self.get(instance), Value::Instance(..)) || self.lineage(instance).contains(&ValueId::UNKNOWN) {
            return true;
        }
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

    fn namesakes(&mut self, name: Name) -> Rc<Namesakes> {
        if let Some(known) = self.namesakes.get(&name) {
            return known.clone();
        }
        let family = self.family(self.file);
        let mut files = self.publishers(family, Key::member(family, name));
        let mut namesakes =
            Namesakes { is_common: files.iter().any(|&file| self.is_library(file)), members: Vec::new() };
        // Production code does not call into tests.
        let sees_tests = self.is_test(self.file);
        files.retain(|&file| !self.is_library(file) && (sees_tests || !self.is_test(file)));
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
            });
        }
    }

    pub fn is_test(&self, file: FileId) -> bool {
        let source = self.world.files.get(file.index());
        source.is_some_and(|source| (source.lang.language().is_test_path)(source.path))
    }
}
