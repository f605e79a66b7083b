//! What the members that a file uses of an untyped object say about its class.

use std::rc::Rc;

use super::guess::Namesakes;
use super::{Def, Eval, ValueId};
use crate::facts::{Expr, ExprId, Facts, Name, Space, run};

/// So many of the members that are used of an object go into a guess at its class.
const MAX_MEMBERS_USED: usize = 32;
/// How far back a chain of calls, or the wrapping of one expression, is followed.
const MAX_LINKS: usize = 6;
/// A guess at an object's class stands while the class has so many of its methods for each one that it lacks.
const FITTING_PER_STRANGE: usize = 3;

/// The names that a file takes from each of its expressions, sorted.
#[derive(Default)]
struct MembersUsed(Option<Vec<(ExprId, Name)>>);

/// The methods that a file calls on the objects of each [`Origin::label`], sorted.
#[derive(Default)]
struct MethodsCalled(Option<Vec<(Name, Name)>>);

/// Where an untyped object comes from.
struct Origin {
    /// The name of its variable, as a class would spell it, or of the member that gave it.
    label: Name,
    /// What that member is of.
    holder: Option<ExprId>,
}

fn origin(facts: &Facts, mut expr: ExprId) -> Option<Origin> {
    for _ in 0..MAX_LINKS {
        expr = match facts.expr(expr) {
            Expr::Named { name, value: ExprId::UNKNOWN } => return Some(Origin { label: name, holder: None }),
            Expr::Member { object, name, .. } => return Some(Origin { label: name, holder: Some(object) }),
            Expr::Named { value: inner, .. }
            | Expr::Call { callee: inner, .. }
            | Expr::Fallback { first: inner, .. }
            | Expr::Inferred(inner) => inner,
            Expr::Union(parts) => *facts.list(parts).iter().find(|&&part| part > ExprId::EXTERNAL)?,
            Expr::Operator { args, .. } => *facts.list(args).last()?,
            _ => return None,
        };
    }
    None
}

fn sorted<T: Ord>(rows: impl Iterator<Item = T>) -> Vec<T> {
    let mut table: Vec<T> = rows.collect();
    table.sort_unstable();
    table.dedup();
    table
}

impl Eval<'_> {
    /// The member `name`, if the classes that have all that this file uses of the object agree on it.
    pub(super) fn by_use(&mut self, object: ExprId, name: Name) -> Option<Def> {
        let mut used: Vec<(Name, Rc<Namesakes>)> = Vec::new();
        for other in self.members_used(object) {
            used.push((other, self.namesakes(other)));
        }
        used.retain(|(other, namesakes)| *other == name || (namesakes.is_of_project && !namesakes.is_common));
        let telling =
            used.iter().map(|(_, namesakes)| namesakes).filter(|one| !one.is_common && !one.members.is_empty());
        let rarest = telling.min_by_key(|namesakes| namesakes.members.len()).filter(|_| used.len() > 1)?;
        let mut defs = Vec::new();
        for member in &rarest.members {
            let owner = self.this(member.file, member.scope);
            let has = |eval: &mut Self, name| eval.find_member(owner, name, Space::FUNCTION);
            if used.iter().all(|&(other, _)| has(self, other).is_some()) {
                defs.extend(has(self, name)?.via);
            }
        }
        defs.dedup();
        if let [only] = defs[..] { Some(only) } else { None }
    }

    fn members_used(&mut self, object: ExprId) -> Vec<Name> {
        let own = self.own;
        let table = self.scratch::<MembersUsed>().0.get_or_insert_with(|| {
            let member = |expr: &Expr| match *expr {
                Expr::Member { object, name, .. } if object > ExprId::EXTERNAL => Some((object, name)),
                _ => None,
            };
            sorted(own.exprs.iter().filter_map(member))
        });
        run(table, |(other, _)| other.cmp(&object)).iter().take(MAX_MEMBERS_USED).map(|&(_, name)| name).collect()
    }

    /// Whether `guessed` is likely a mere namesake of what is used of an object: the object, or one that it came
    /// from, has methods that its supposed class lacks. Being named after the class outweighs that.
    pub(super) fn seems_foreign(&mut self, object: ExprId, guessed: Def) -> bool {
        let (mut object, mut supposed) = (object, Some(guessed));
        for _ in 0..MAX_LINKS {
            let Some(Origin { label, holder }) = origin(self.own, object) else { break };
            let class = supposed.and_then(|def| Some(Def { symbol: self.symbol(def).parent?, ..def }));
            let class = class.map(|class| self.symbol(class));
            if class.is_some_and(|class| class.anchor.tag == label) {
                break;
            }
            let instance = supposed.zip(class).and_then(|(def, class)| Some(self.this(def.file, class.body?)));
            if self.contradicts(label, instance) {
                return true;
            }
            let Some(holder) = holder.filter(|&holder| self.value(self.file, holder) == ValueId::UNKNOWN) else {
                break;
            };
            let link = self.namesakes(label);
            if !link.is_of_project && !link.is_common {
                return true;
            }
            (object, supposed) = (holder, if let [only] = &link.members[..] { only.def } else { None });
        }
        false
    }

    /// Whether too many of the methods that are called on the objects of a label are not those of `instance`,
    /// or with none, of any class.
    fn contradicts(&mut self, label: Name, instance: Option<ValueId>) -> bool {
        let (mut fitting, mut strange) = (0, 0);
        for name in self.methods_called(label) {
            let namesakes = self.namesakes(name);
            let fits = instance.filter(|_| !namesakes.members.is_empty()).map_or(namesakes.is_of_project, |instance| {
                self.find_member(instance, name, Space::FUNCTION).is_some()
                    || namesakes.members.iter().any(|member| self.is_of_subclass(member, instance))
            });
            fitting += usize::from(fits && !namesakes.is_common);
            strange += usize::from(!fits && !namesakes.is_common);
        }
        FITTING_PER_STRANGE * strange > fitting
    }

    fn methods_called(&mut self, label: Name) -> Vec<Name> {
        let own = self.own;
        let table = self.scratch::<MethodsCalled>().0.get_or_insert_with(|| {
            sorted(own.uses.iter().filter_map(|used| {
                let Expr::Call { callee, .. } = own.expr(used.expr) else { return None };
                let Expr::Member { object, name, .. } = own.expr(callee) else { return None };
                Some((origin(own, object)?.label, name))
            }))
        });
        run(table, |(other, _)| other.cmp(&label)).iter().take(MAX_MEMBERS_USED).map(|&(_, name)| name).collect()
    }
}
