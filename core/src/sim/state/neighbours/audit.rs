//! Checks the realms' neighbour indexes against the roster and the host.

use super::{NeighbourIndexes, Realms, Roster};
use crate::ids::{RealmId, Slot};
use crate::space::Coords;
use crate::util::{IdSet, bytes};

impl NeighbourIndexes {
    /// The heap bytes of the indexes, and of what leads to their entries.
    pub fn bytes(&self) -> usize {
        let indexes = self.indexes.iter().map(|it| it.index.stats().bytes);
        let lists = self.homes.bytes() + bytes(&self.misplaced) + bytes(&self.recategorised);
        indexes.sum::<usize>() + lists
    }

    /// Whether queries in `realm`, if it answers any, find the entity at this finite position.
    pub fn shows(&self, realm: RealmId, slot: Slot, position: Coords) -> bool {
        self.index(realm).ok().is_none_or(|index| {
            index.get(slot).map(|entry| entry.at) == Some(index.inward(position))
        })
    }

    /// Reports each thing that is wrong, with its entity if it is about one.
    pub fn audit(
        &self,
        roster: &Roster,
        realms: &Realms,
        mut report: impl FnMut(Option<Slot>, String),
    ) {
        let pending: IdSet<_> = self.recategorised.iter().copied().collect();
        let mut counts = vec![0; self.indexes.len()];
        for (slot, &home) in self.homes.iter().filter(|it| *it.1 != RealmId::NONE) {
            let which = self.position(home).ok();
            which.into_iter().for_each(|which| counts[which] += 1);
            let entry = which.and_then(|which| self.indexes[which].index.get(slot));
            let agrees = entry.is_some_and(|entry| {
                realms.realm_of(slot) == Some(home)
                    && (entry.id, entry.handle) == (roster.id(slot).get(), roster.handle(slot))
                    && (entry.categories == roster.categories(slot) || pending.contains(slot))
            });
            if !agrees {
                report(
                    Some(slot),
                    format!("has a wrong entry in the index of {home}: {entry:?}"),
                );
            }
        }
        for (it, count) in self.indexes.iter().zip(counts) {
            let (realm, entries) = (it.realm, it.index.stats().entries);
            if entries != count {
                report(
                    None,
                    format!("{realm} has {entries} entries for {count} entities"),
                );
            }
            (it.index.revealed()).audit(&mut |fault| report(None, format!("{fault} of {realm}")));
        }
    }
}
