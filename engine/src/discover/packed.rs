//! An inventory as it is stored: in runs that threads can check without allocating anything.

use super::inventory::{Inventory, Item, Observer};
use crate::disk::{Root, crew};

#[derive(Clone, Debug)]
pub(crate) struct PackedInventory(pub Vec<u8>);

impl Inventory {
    pub fn pack(&self) -> PackedInventory {
        // Writing plain data to memory cannot fail, and an empty run would only cause a walk.
        let runs = self.items.chunks(crew::TURN).map(|run| postcard::to_stdvec(run).unwrap_or_default());
        let mut bytes = Vec::new();
        for run in runs {
            bytes.extend((run.len() as u32).to_le_bytes());
            bytes.extend(run);
        }
        PackedInventory(bytes)
    }
}

impl PackedInventory {
    /// Whether stamps alone show that nothing has changed.
    pub fn is_untouched(&self, root: &Root) -> bool {
        self.runs().is_some_and(|runs| {
            crew::all(runs.into_iter(), || Observer::new(root).ok(), |observer, run| check(observer, run) == Some(true))
        })
    }

    pub fn unpack(&self) -> Option<Inventory> {
        let mut items = Vec::new();
        for run in self.runs()? {
            items.append(&mut postcard::from_bytes(run).ok()?);
        }
        Some(Inventory { items })
    }

    fn runs(&self) -> Option<Vec<&[u8]>> {
        let (mut runs, mut rest) = (Vec::new(), self.0.as_slice());
        while let Some((length, after)) = rest.split_first_chunk() {
            let run;
            (run, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            runs.push(run);
        }
        Some(runs)
    }
}

fn check(observer: &Observer, run: &[u8]) -> Option<bool> {
    let (count, mut rest) = postcard::take_from_bytes::<usize>(run).ok()?;
    for _ in 0..count {
        let item: Item<&str>;
        (item, rest) = postcard::take_from_bytes(rest).ok()?;
        if !observer.is_untouched(&item) {
            return Some(false);
        }
    }
    Some(true)
}
