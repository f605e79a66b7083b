//! An inventory as it is stored: in runs that threads can check without allocating anything. A run
//! names the folder that its items share once, which also spares the kernel walking to it for each.

use super::inventory::{Inventory, Item, Seal};
use crate::disk::platform::Anchor;
use crate::disk::{Root, crew};

#[derive(Clone, Debug)]
pub(crate) struct PackedInventory(pub Vec<u8>);

impl Inventory {
    pub fn pack(&self) -> PackedInventory {
        let mut bytes = Vec::new();
        for items in self.items.chunks(crew::TURN) {
            let folder = shared_folder(items);
            let items: Vec<_> = items.iter().map(|item| item.at(&item.path[folder.len()..])).collect();
            // Writing plain data to memory cannot fail, and an empty run would only cause a walk.
            let run = postcard::to_stdvec(&(folder, items)).unwrap_or_default();
            bytes.extend((run.len() as u32).to_le_bytes());
            bytes.extend(run);
        }
        PackedInventory(bytes)
    }
}

/// Empty, or ending in `/`. It is one that exists, so that failing to open it means a change.
fn shared_folder(items: &[Item]) -> &str {
    let Some(present) = items.iter().find(|item| item.seal != Seal::Absent) else { return "" };
    let mut folders = present.path.rmatch_indices('/').map(|(slash, _)| &present.path[..=slash]);
    folders.find(|folder| items.iter().all(|item| item.path.starts_with(folder))).unwrap_or_default()
}

impl PackedInventory {
    /// Whether stamps alone show that nothing has changed.
    pub fn is_untouched(&self, root: &Root) -> bool {
        self.runs().is_some_and(|runs| {
            crew::all(runs.into_iter(), || Anchor::open(root.path()).ok(), |root, run| check(root, run) == Some(true))
        })
    }

    pub fn unpack(&self) -> Option<Inventory> {
        let mut items = Vec::new();
        for run in self.runs()? {
            let (folder, within): (&str, Vec<Item<&str>>) = postcard::from_bytes(run).ok()?;
            items.extend(within.iter().map(|item| item.at([folder, item.path].concat())));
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

fn check(root: &Anchor, run: &[u8]) -> Option<bool> {
    let ((folder, count), mut rest) = postcard::take_from_bytes::<(&str, usize)>(run).ok()?;
    let anchor = root.below(folder).ok()?;
    for _ in 0..count {
        let item: Item<&str>;
        (item, rest) = postcard::take_from_bytes(rest).ok()?;
        if !item.is_untouched(&anchor) {
            return Some(false);
        }
    }
    Some(true)
}
