//! Checks the realms' neighbour indexes against the roster and the host.

use super::Nearby;
use crate::diagnostics::{Findings, Index::Neighbours, bytes};
use crate::realm::State;
use crate::space::Coords;
use crate::tier::{NONE, SlotSet};

impl Nearby {
    /// The heap bytes of the indexes, and of what leads to their entries.
    pub fn bytes(&self) -> usize {
        let indexes = self.indexes.iter().map(|it| it.index.stats().bytes);
        let lists = bytes(&self.homes) + bytes(&self.unsettled) + bytes(&self.recategorised);
        indexes.chain(self.hints.iter().map(bytes)).sum::<usize>() + lists
    }

    /// Whether queries in `realm`, if it answers any, find the entity at this finite position.
    pub fn shows(&self, realm: u32, slot: u32, position: Coords) -> bool {
        let found = self.place(realm).ok().map(|place| &self.indexes[place]);
        found.filter(|it| it.filled).is_none_or(|it| {
            it.index.get(slot).map(|entry| entry.at) == Some(it.index.inward(position))
        })
    }
}

impl State {
    pub fn check_neighbours(&self, found: &mut Findings) {
        let (nearby, roster, mut pending) = (&self.nearby, &self.roster, SlotSet::default());
        for &slot in &nearby.recategorised {
            pending.insert(slot);
        }
        let mut held = vec![0; nearby.indexes.len()];
        for (slot, &home) in (0..).zip(&nearby.homes).filter(|it| *it.1 != NONE) {
            let place = nearby.place(home).ok();
            place.into_iter().for_each(|place| held[place] += 1);
            let entry = place.and_then(|place| nearby.indexes[place].index.get(slot));
            let agrees = entry.is_some_and(|entry| {
                self.realm_of(slot).map(|realm| realm.get()) == Some(home)
                    && entry.id == roster.ids[slot as usize]
                    && entry.handle == roster.handles[slot as usize]
                    && (entry.categories == roster.categories(slot) || pending.contains(slot))
            });
            found.check(agrees, self.subject(Neighbours, slot), || {
                format!("has a wrong entry in the index of realm {home}: {entry:?}")
            });
        }
        for (it, held) in nearby.indexes.iter().zip(held) {
            let entries = it.index.stats().entries;
            found.check(entries == held, (Neighbours, None), || {
                format!("{} has {entries} entries for {held} entities", it.realm)
            });
            it.index.revealed().audit(&mut |fault| {
                found.check(false, (Neighbours, None), || {
                    format!("{fault} of {}", it.realm)
                });
            });
        }
    }
}
