//! Which assignments to a variable can reach a read of it, from the nesting of branches alone.

use super::walker::Read;
use super::{Outer, Walker};
use crate::facts::{Bind, Binding, Expr, ExprId, ScopeKind};

/// Of the assignments in an arm, the last so many may end the values from before its choice.
const MAX_REJOINED: usize = 32;

/// A stretch of code that runs as a whole or not at all: a function body or an arm of a branch.
/// Regions are numbered as they open, so one holds those from itself up to its `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RegionId(u32);

impl RegionId {
    pub const ROOT: Self = Self(0);
}

/// A set of arms of which at most one runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Choice(u32);

/// A point in the walk.
#[derive(Clone, Copy)]
pub struct Moment {
    /// How many bindings came before it.
    pub bindings: u32,
    pub region: RegionId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Always,
    Sometimes,
    Never,
}

struct Region {
    parent: RegionId,
    last: RegionId,
    /// None for a function body.
    choice: Option<Choice>,
    exits: bool,
}

pub struct Regions {
    regions: Vec<Region>,
    choices: u32,
}

const OPEN: RegionId = RegionId(u32::MAX);

impl Default for Regions {
    fn default() -> Self {
        Self { regions: vec![Region { parent: RegionId::ROOT, last: OPEN, choice: None, exits: false }], choices: 0 }
    }
}

impl Regions {
    fn get(&self, region: RegionId) -> &Region {
        &self.regions[region.0 as usize]
    }

    pub fn choice(&mut self) -> Choice {
        self.choices += 1;
        Choice(self.choices)
    }

    pub fn open(&mut self, parent: RegionId, choice: Option<Choice>) -> RegionId {
        self.regions.push(Region { parent, last: OPEN, choice, exits: false });
        RegionId(self.regions.len() as u32 - 1)
    }

    /// Closes `region` and those around it, back to `outer`.
    pub fn close(&mut self, mut region: RegionId, outer: RegionId) {
        let last = RegionId(self.regions.len() as u32 - 1);
        while region > outer {
            self.regions[region.0 as usize].last = last;
            region = self.get(region).parent;
        }
    }

    pub fn exit(&mut self, region: RegionId) {
        self.regions[region.0 as usize].exits = true;
    }

    fn holds(&self, outer: RegionId, inner: RegionId) -> bool {
        (outer..=self.get(outer).last).contains(&inner)
    }

    /// The regions from `from` outwards, short of the first that holds `other`.
    fn apart(&self, from: RegionId, other: RegionId) -> impl Iterator<Item = &Region> {
        std::iter::successors(Some(from), |&region| Some(self.get(region).parent))
            .take_while(move |&region| !self.holds(region, other))
            .map(|region| self.get(region))
    }

    /// Whether what happens in `earlier` has happened by the time that `later` runs.
    pub fn reach(&self, earlier: RegionId, later: RegionId) -> Reach {
        let Some(outermost) = self.apart(earlier, later).last() else { return Reach::Always };
        if self.apart(earlier, later).any(|region| region.choice.is_none()) {
            return Reach::Sometimes;
        }
        let is_other_arm = self.apart(later, earlier).last().is_some_and(|other| other.choice == outermost.choice);
        if is_other_arm || self.apart(earlier, later).any(|region| region.exits) {
            Reach::Never
        } else {
            Reach::Sometimes
        }
    }
}

impl Walker {
    /// Leaves an arm, and returns its end for [`Walker::rejoin`].
    pub fn end_arm(&mut self, outer: Outer) -> Moment {
        let end = self.moment();
        self.leave(outer);
        end
    }

    /// After an `if` and its `else`, a variable that is assigned on each way through has lost its earlier values.
    pub fn rejoin(&mut self, ends: [Moment; 2]) {
        let mut open = ends.into_iter().filter(|end| !self.regions.get(end.region).exits);
        let (Some(first), second) = (open.next(), open.next()) else { return };
        let drafts = self.bindings[..first.bindings as usize].iter().rev().take(MAX_REJOINED);
        let inside = drafts.take_while(|draft| draft.moment.region >= first.region);
        let mut assigned: Vec<Binding> = inside
            .filter(|draft| draft.moment.region == first.region)
            .map(|draft| draft.binding)
            .filter(|&binding| {
                self.is_reassigned(binding, |region| region < ends[0].region)
                    && second.is_none_or(|second| self.is_reassigned(binding, |region| region == second.region))
            })
            .collect();
        assigned.dedup_by_key(|binding| binding.name);
        for Binding { name, scope, space, .. } in assigned {
            let values: Vec<ExprId> = std::iter::once(first)
                .chain(second)
                .map(|moment| {
                    let expr = self.add(Expr::Name { scope, name, space });
                    self.reads.push(Read { expr, moment });
                    expr
                })
                .collect();
            let either = self.union(&values);
            self.assign(name, either);
        }
    }

    /// Whether a local that only ever holds values is given one in such a region.
    fn is_reassigned(&self, Binding { scope, name, .. }: Binding, is_meant: impl Fn(RegionId) -> bool) -> bool {
        let indices = self.bound[&(scope, name)].iter().rev().take(MAX_REJOINED);
        let mut drafts = indices.map(|&index| &self.bindings[index as usize]);
        self.scope_kind(scope) == ScopeKind::Local
            && drafts.clone().all(|draft| !draft.binding.flags.contains(Bind::DEFINITION))
            && drafts.any(|draft| is_meant(draft.moment.region))
    }
}
