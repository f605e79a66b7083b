//! Bringing an inventory up to date without a walk, where what was touched allows it.

use rayon::prelude::*;

use super::inventory::{Inventory, Item, Observer, Role, Seal};
use crate::disk::Root;
use crate::error::Result;

impl Inventory {
    /// The same inventory with what was touched observed anew, or `None` if the set of files may
    /// have changed, so that it takes a walk.
    pub fn rechecked(&self, root: &Root) -> Result<Option<Self>> {
        let observer = Observer::new(root)?;
        let items = self.items.par_iter().map(|old| {
            if observer.is_untouched(old) {
                return Some(old.clone());
            }
            let new = observer.again(old);
            let edited = matches!(new.role, Role::Input(_)) && new.seal != Seal::Absent;
            (edited || is_alike(old, &new)).then_some(new)
        });
        Ok(items.collect::<Option<_>>().map(|items| Self { items }))
    }

    /// Seals what was too fresh when it was seen and has stayed the same since, so that the next
    /// check need not read it.
    pub fn settle(&mut self, root: &Root) -> Result<()> {
        let observer = Observer::new(root)?;
        let items = self.items.par_iter_mut();
        items.filter(|item| item.seal == Seal::Unsettled).for_each(|item| {
            let new = observer.again(item);
            if new.digest.is_some() && is_alike(item, &new) {
                *item = new;
            }
        });
        Ok(())
    }

    /// The items that can change without an event in any of the project's folders.
    pub fn beyond_events(&self) -> Self {
        let items = self.items.iter().filter(|item| item.role == Role::GitFile || item.hard_linked);
        Self { items: items.cloned().collect() }
    }
}

impl Observer<'_> {
    fn again(&self, old: &Item) -> Item {
        match old.role {
            Role::Folder => self.folder(&old.path).0,
            Role::Rules | Role::GitFile => self.rule_file(&old.path, old.role).0,
            Role::Input(_) | Role::Bystander => self.file(&old.path, true),
            Role::Blocked(_) => old.clone(),
        }
    }
}

fn is_alike(old: &Item, new: &Item) -> bool {
    let present = |item: &Item| item.seal != Seal::Absent;
    (old.role, old.digest, present(old)) == (new.role, new.digest, present(new))
}
