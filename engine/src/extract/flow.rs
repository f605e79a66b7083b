//! Which assignments to a variable can reach a read of it, from the nesting of branches alone.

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
