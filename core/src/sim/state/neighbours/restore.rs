//! Reads the neighbour indexes out for a save, and builds them again.

use serde::{Deserialize, Serialize};

use super::{NeighbourIndexes, RealmIndex, Realms, Roster};
use crate::ids::{RealmId, Slot};
use crate::space::{Coords, Entry, Index, IndexHints, Upkeep};
use crate::util::{Invalid, ensure};

const PART: &str = "the list of neighbour indexes";

/// What decides the order of hits, and the work of upkeep.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct NeighbourHints {
    /// In order of realm.
    indexes: Vec<IndexHints>,
    /// Even categories that stay the same make upkeep look at their cluster.
    recategorised: Vec<Slot>,
}

impl NeighbourIndexes {
    /// The settings of the index of `realm`, and whether a tick has filled it.
    pub fn settings(&self, realm: RealmId) -> Option<(Upkeep, bool)> {
        let found = &self.indexes[self.position(realm).ok()?];
        Some((found.index.upkeep(), found.filled))
    }

    /// Visits every entry, with its position in world coordinates and its categories.
    pub fn for_each_entry(&self, mut visit: impl FnMut(Slot, [f64; 3], u32)) {
        for found in &self.indexes {
            let index = found.index.revealed();
            for entry in index.entries() {
                // Going to the index's own axes at most swaps two, so it also leads back.
                visit(
                    entry.slot,
                    index.inward(Coords::of(entry.at)),
                    entry.categories,
                );
            }
        }
    }

    /// Gives the entry in `slot` the handle that the roster has for it now.
    pub fn rename(&mut self, slot: Slot, roster: &Roster) {
        if let Ok(which) = self.position(self.home(slot)) {
            (self.indexes[which].index).set_handle(slot, roster.handle(slot));
        }
    }

    pub fn hints(&self) -> NeighbourHints {
        let mut recategorised = self.recategorised.clone();
        recategorised.retain(|&slot| self.home(slot) != RealmId::NONE);
        recategorised.sort_unstable();
        recategorised.dedup();
        NeighbourHints {
            indexes: self.indexes.iter().map(|it| it.index.hints()).collect(),
            recategorised,
        }
    }

    /// Fills an empty part. `settings` lists the indexed realms in order, and `entry_of` gives an
    /// entity's position and categories as queries saw them.
    pub fn restore(
        &mut self,
        settings: &[(RealmId, Upkeep, bool)],
        entry_of: impl Fn(Slot) -> Option<([f64; 3], u32)>,
        hints: Option<&NeighbourHints>,
        roster: &Roster,
        realms: &Realms,
    ) -> Result<(), Invalid> {
        ensure(
            hints.is_none_or(|it| it.indexes.len() == settings.len()),
            PART,
        )?;
        for &(realm, upkeep, filled) in settings {
            let index = Index::new(realms.inhabited(realm).grid(), upkeep);
            self.indexes.push(RealmIndex {
                realm,
                index: index.or(Err(Invalid("the upkeep of a neighbour index")))?,
                filled,
            });
        }
        let entry = |index: &Index, slot| {
            let (position, categories) = entry_of(slot)?;
            Some(Entry {
                at: index.inward(Coords::of(position)),
                handle: roster.handle(slot),
                id: roster.id(slot).get(),
                slot,
                categories,
            })
        };
        let mut counts = vec![0; settings.len()];
        for (slot, _) in roster.ids().iter() {
            let Some((position, categories)) = entry_of(slot) else {
                continue;
            };
            let realm = realms.realm_of(slot).unwrap_or(RealmId::NONE);
            let which = self.position(realm).or(Err(Invalid(PART)))?;
            counts[which] += 1;
            ensure(
                Coords::of(position).is_finite() && counts[which] <= Index::CAPACITY,
                PART,
            )?;
            *self.homes.grow_to(slot, RealmId::NONE) = realm;
            if categories != roster.categories(slot) {
                self.recategorised.push(slot);
            }
            let index = &mut self.indexes[which].index;
            if let Some(entry) = entry(index, slot).filter(|_| hints.is_none()) {
                index.insert(entry);
            }
        }
        let Some(hints) = hints else {
            self.indexes.iter_mut().for_each(|it| it.index.commit());
            return Ok(());
        };
        for ((found, hints), count) in self.indexes.iter_mut().zip(&hints.indexes).zip(counts) {
            let is_here = |slot| self.homes.get(slot) == Some(&found.realm);
            let entry = |index: &Index, slot| entry(index, slot).filter(|_| is_here(slot));
            found.index.restore(hints, entry)?;
            ensure(found.index.stats().entries == count, PART)?;
            // Departed entities have no handle now, but keep their seats until the next tick.
            roster
                .departed()
                .iter()
                .for_each(|&it| found.index.hide(it));
        }
        hints
            .recategorised
            .iter()
            .for_each(|&it| self.recategorise(it));
        Ok(())
    }
}
