//! Turns a finished walk into facts: each read of a local becomes the expressions that reach it, and
//! what is left is stored once.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::flow::{Moment, Reach};
use super::walker::DraftBinding;
use super::{Extracted, Walker, naming};
use crate::facts::{
    Bind, Binding, Expr, ExprId, Facts, List, Name, Row, ScopeId, ScopeKind, SignatureId, Slot, Space, UseKind,
};

/// A read looks back over this many assignments at most, and keeps this many.
const MAX_LOOK_BACK: usize = 64;
const MAX_REACHING: usize = 8;
/// Of a chain of variables that are read before they are assigned.
const MAX_DEPTH: u32 = 10_000;

const UNLINKED: ExprId = ExprId(u32::MAX);

type Reaching<'w> = SmallVec<[&'w Binding; 2]>;

pub fn link(mut walker: Walker) -> Extracted {
    for function in (0..walker.bodies.len()).map(SignatureId::at) {
        walker.signature(function).returns = walker.result_of_body(function);
    }
    let mut scope_ids = Vec::with_capacity(walker.scopes.len());
    let mut kept = Vec::new();
    for (index, scope) in walker.facts.scopes.iter().enumerate() {
        match scope.parent {
            Some(parent) if scope.kind == ScopeKind::Local && scope.wildcards.is_empty() => {
                scope_ids.push(scope_ids[parent.index()]);
            }
            _ => {
                scope_ids.push(ScopeId::at(kept.len()));
                kept.push(ScopeId::at(index));
            }
        }
    }
    naming::name_symbols(&mut walker);
    naming::adopt_members(&mut walker);
    naming::anchor_rows(&mut walker, |scope| kept.binary_search(&scope).is_ok());

    let facts = Linker::new(&walker, scope_ids).finish(&kept);
    let mut outline = walker.outline;
    outline.mentions.sort_unstable();
    outline.mentions.dedup();
    Extracted { outline, facts }
}

struct Linker<'w> {
    walker: &'w Walker,
    /// By draft scope: itself, or the nearest one around it that is kept.
    scope_ids: Vec<ScopeId>,
    /// By draft expression.
    linked: Vec<ExprId>,
    /// By draft expression, for names.
    moments: Vec<Moment>,
    exprs: Vec<Expr>,
    lists: Vec<ExprId>,
    expr_ids: FxHashMap<Expr, ExprId>,
    list_ids: FxHashMap<u64, List>,
    depth: u32,
}

impl<'w> Linker<'w> {
    fn new(walker: &'w Walker, scope_ids: Vec<ScopeId>) -> Self {
        let drafts = walker.facts.exprs.len();
        let mut moments = vec![walker.moment(); drafts];
        walker.reads.iter().for_each(|read| moments[read.expr.index()] = read.moment);
        let mut linker = Self {
            walker,
            scope_ids,
            linked: vec![UNLINKED; drafts],
            moments,
            exprs: Vec::with_capacity(drafts / 2),
            lists: Vec::new(),
            expr_ids: FxHashMap::with_capacity_and_hasher(drafts / 2, FxBuildHasher),
            list_ids: FxHashMap::default(),
            depth: 0,
        };
        for fixed in Expr::FIXED {
            linker.intern(fixed);
        }
        linker
    }

    fn finish(mut self, kept: &[ScopeId]) -> Facts {
        let walker = self.walker;
        let draft = &walker.facts;
        // Uses come first and in source order, which keeps the recursion shallow.
        let mut uses = self.rows(draft.uses.iter());
        uses.retain(|used| used.kind == UseKind::Call || may_name_a_symbol(self.exprs[used.expr.index()]));
        uses.dedup();
        let lasting = walker.bindings.iter().filter(|draft| lasts(walker, draft));
        let mut bindings = self.rows(lasting.map(|draft| &draft.binding));
        bindings.sort_by_key(|binding| (binding.name, binding.scope));
        bindings.dedup_by_key(|binding| (binding.name, binding.scope, binding.value, binding.space, binding.flags));
        let mut namespaces = draft.namespaces.clone();
        namespaces.sort_unstable();
        namespaces.dedup();
        let mut facts = Facts {
            lang: draft.lang,
            symbols: self.rows(draft.symbols.iter()),
            scopes: self.rows(kept.iter().map(|scope| &draft.scopes[scope.index()])),
            signatures: self.rows(draft.signatures.iter()),
            variables: self.rows(draft.variables.iter()),
            imports: self.rows(draft.imports.iter()),
            specifiers: draft.specifiers.clone(),
            exprs: self.exprs,
            lists: self.lists,
            bindings,
            namespaces,
            uses,
        };
        facts.exprs.shrink_to_fit();
        facts.lists.shrink_to_fit();
        facts.uses.shrink_to_fit();
        facts.bindings.shrink_to_fit();
        facts
    }

    fn rows<R: Row + Clone + 'w>(&mut self, drafts: impl Iterator<Item = &'w R>) -> Vec<R> {
        drafts.map(|draft| self.row(draft.clone())).collect()
    }

    fn row<R: Row>(&mut self, mut row: R) -> R {
        row.slots(&mut |slot| match slot {
            Slot::Expr(expr) => *expr = self.expr(*expr),
            Slot::List(list) => {
                let items: SmallVec<[ExprId; 8]> =
                    self.walker.items(*list).iter().map(|&item| self.expr(item)).collect();
                *list = self.list(&items);
            }
            Slot::Scope(scope) => *scope = self.scope_ids[scope.index()],
            Slot::Symbol(_) | Slot::Signature(_) | Slot::Variable(_) | Slot::Specifier(_) => {}
        });
        row
    }

    fn expr(&mut self, draft: ExprId) -> ExprId {
        if self.linked[draft.index()] != UNLINKED {
            return self.linked[draft.index()];
        }
        // A variable that is defined by itself, as in a loop, gains nothing from that.
        self.linked[draft.index()] = ExprId::NOTHING;
        self.depth += 1;
        let linked = match self.walker.get(draft) {
            _ if self.depth > MAX_DEPTH => ExprId::UNKNOWN,
            Expr::Name { scope, name, space } => self.name(scope, name, space, self.moments[draft.index()]),
            Expr::Parameter { signature, .. }
                if self.walker.facts.signatures[signature.index()].context == ExprId::UNKNOWN =>
            {
                ExprId::UNKNOWN
            }
            other => {
                let other = self.row(other);
                self.simplified(other)
            }
        };
        self.depth -= 1;
        self.linked[draft.index()] = linked;
        linked
    }

    fn simplified(&mut self, expr: Expr) -> ExprId {
        match expr {
            Expr::Inferred(inner) if inner <= ExprId::EXTERNAL => inner,
            Expr::Inferred(inner) if matches!(self.exprs[inner.index()], Expr::Inferred(_)) => inner,
            Expr::Union(list) => {
                let mut distinct: SmallVec<[ExprId; 8]> = SmallVec::new();
                for &item in &self.lists[list.range()] {
                    if item != ExprId::NOTHING && !distinct.contains(&item) {
                        distinct.push(item);
                    }
                }
                match distinct[..] {
                    [] => ExprId::NOTHING,
                    [only] => only,
                    _ => {
                        let list = self.list(&distinct);
                        self.intern(Expr::Union(list))
                    }
                }
            }
            _ => self.intern(expr),
        }
    }

    fn intern(&mut self, expr: Expr) -> ExprId {
        *self.expr_ids.entry(expr).or_insert_with(|| {
            self.exprs.push(expr);
            ExprId::at(self.exprs.len() - 1)
        })
    }

    fn list(&mut self, items: &[ExprId]) -> List {
        if items.is_empty() {
            return List::default();
        }
        let known = self.list_ids.entry(FxBuildHasher.hash_one(items)).or_default();
        if self.lists[known.range()] != *items {
            *known = List { start: self.lists.len() as u32, len: items.len() as u32 };
            self.lists.extend(items);
        }
        *known
    }

    fn name(&mut self, scope: ScopeId, name: Name, space: Space, moment: Moment) -> ExprId {
        let reaching = reaching(self.walker, scope, name, space, moment);
        if reaching.is_empty() {
            return self.intern(Expr::Name { scope: self.scope_ids[scope.index()], name, space });
        }
        let values: SmallVec<[ExprId; 2]> = reaching.iter().map(|binding| self.value(binding, space)).collect();
        match values[..] {
            [only] => only,
            _ => {
                let list = self.list(&values);
                self.simplified(Expr::Union(list))
            }
        }
    }

    /// What a read in `space` gets from one binding.
    fn value(&mut self, binding: &Binding, space: Space) -> ExprId {
        let value = self.expr(binding.value);
        match self.exprs[value.index()] {
            // An import binds whatever the name means, and the read says which meaning it wants.
            Expr::Member { object, name, space: offered } if binding.flags.contains(Bind::DEFINITION) => {
                self.intern(Expr::Member { object, name, space: offered & space })
            }
            _ if binding.flags.intersects(Bind::DEFINITION | Bind::DECLARED) => value,
            _ => self.simplified(Expr::Inferred(value)),
        }
    }
}

fn may_name_a_symbol(expr: Expr) -> bool {
    matches!(
        expr,
        Expr::Name { .. }
            | Expr::Member { .. }
            | Expr::Extended { .. }
            | Expr::Candidates { .. }
            | Expr::Symbol(_)
            | Expr::Function(_)
            | Expr::Union(_)
            | Expr::Fallback { .. }
            | Expr::Operator { .. }
    )
}

/// Whether a binding is still in force, for other code to find, once its scope has run.
fn lasts(walker: &Walker, draft: &DraftBinding) -> bool {
    let Binding { scope, name, space, .. } = draft.binding;
    if walker.scope_kind(scope) == ScopeKind::Local {
        return false;
    }
    if !walker.lang().language().semantics.runs_top_down {
        return true;
    }
    let indices = &walker.bound[&(scope, name)];
    let later = &indices[indices.partition_point(|&index| index <= draft.moment.bindings)..];
    let replaces = |other: &DraftBinding| {
        let sides = Bind::EXPORT_ONLY | Bind::STATIC_ONLY | Bind::INSTANCE_ONLY;
        other.binding.flags & (Bind::DEFINITION | Bind::OVERLOAD) == Bind::DEFINITION
            && other.binding.flags & sides == draft.binding.flags & sides
            && other.binding.space.contains(space)
            && walker.regions.reach(other.moment.region, walker.scopes[scope.index()].region) == Reach::Always
    };
    !later.iter().take(MAX_LOOK_BACK).any(|&index| replaces(&walker.bindings[index as usize]))
}

/// The bindings that a read gets its value from, or none if the resolver must look the name up.
fn reaching(walker: &Walker, from: ScopeId, name: Name, space: Space, moment: Moment) -> Reaching<'_> {
    let semantics = &walker.lang().language().semantics;
    let mut runs_later = false;
    for scope in std::iter::successors(Some(from), |scope| walker.facts.scopes[scope.index()].parent) {
        if let Some(indices) = walker.bound.get(&(scope, name)) {
            let variable = Variable { walker, indices, space };
            let kind = walker.scope_kind(scope);
            let is_type = matches!(kind, ScopeKind::Class { .. } | ScopeKind::Extension { .. });
            if kind == ScopeKind::Local {
                let found = variable.local(moment);
                if !found.is_empty() {
                    return found;
                }
            } else if semantics.runs_top_down && !runs_later && (is_type || indices.len() > 1) {
                let found = variable.before(moment);
                if !found.is_empty() {
                    return found;
                }
            } else if (!is_type || semantics.members_in_scope) && variable.among(indices).next().is_some() {
                break;
            }
        }
        runs_later |= walker.scopes[scope.index()].is_function;
    }
    Reaching::new()
}

/// The bindings of one name in one scope.
struct Variable<'w> {
    walker: &'w Walker,
    indices: &'w [u32],
    space: Space,
}

impl<'w> Variable<'w> {
    /// Those that the read could see, latest first.
    fn among(&self, indices: &'w [u32]) -> impl Iterator<Item = &'w DraftBinding> {
        let drafts = indices.iter().rev().take(MAX_LOOK_BACK).map(|&index| &self.walker.bindings[index as usize]);
        let sees_members = self.walker.lang().language().semantics.members_in_scope;
        let unseen = if sees_members { Bind::EXPORT_ONLY } else { Bind::EXPORT_ONLY | Bind::INSTANCE_ONLY };
        drafts
            .filter(move |draft| draft.binding.space.intersects(self.space) && !draft.binding.flags.intersects(unseen))
    }

    fn before(&self, moment: Moment) -> Reaching<'w> {
        let mut found = Reaching::new();
        for draft in self.among(&self.indices[..self.indices.partition_point(|&index| index < moment.bindings)]) {
            match self.walker.regions.reach(draft.moment.region, moment.region) {
                Reach::Never => {}
                Reach::Sometimes if found.len() < MAX_REACHING => found.push(&draft.binding),
                Reach::Sometimes | Reach::Always => {
                    found.push(&draft.binding);
                    break;
                }
            }
        }
        found
    }

    /// A local that has no value yet gets one later: on the next turn of a loop, or before a closure runs.
    fn local(&self, moment: Moment) -> Reaching<'w> {
        let before = self.before(moment);
        if before.iter().any(|binding| binding.value != ExprId::NOTHING) {
            return before;
        }
        let is_same_variable = |draft: &&DraftBinding| {
            draft.binding.flags.contains(Bind::HOISTED) || (draft.is_assignment && !before.is_empty())
        };
        let mut later: Reaching =
            self.among(self.indices).filter(is_same_variable).take(MAX_REACHING).map(|draft| &draft.binding).collect();
        if later.is_empty() {
            later = before;
        }
        later
    }
}
