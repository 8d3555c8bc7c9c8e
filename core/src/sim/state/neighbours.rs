//! Keeps the realms' neighbour indexes in step with the positions that a tick boundary reads.

#[cfg(feature = "diagnostics")]
mod audit;
#[cfg(feature = "serde")]
mod restore;

#[cfg(feature = "serde")]
pub(crate) use restore::NeighbourHints;

use super::movement::{Move, Movement};
use super::{Realms, Roster};
use crate::ids::{Id, RealmId, Slot};
use crate::sim::SimError;
use crate::space::{Coords, Entry, Index, Point, ScannedRows, Upkeep};
use crate::util::{IdVec, trim};

#[derive(Clone, Debug)]
struct RealmIndex {
    realm: RealmId,
    index: Index,
    /// False until a tick has read the entities that were there first.
    filled: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NeighbourIndexes {
    /// In order of realm.
    indexes: Vec<RealmIndex>,
    /// The realm whose index holds each slot, or [`RealmId::NONE`].
    homes: IdVec<Slot, RealmId>,
    /// Slots that may belong in another index than their home, with their positions.
    misplaced: Vec<(Slot, Coords)>,
    /// Slots whose entries get the roster's categories at the next commit.
    recategorised: Vec<Slot>,
}

impl NeighbourIndexes {
    #[inline]
    pub fn is_on(&self) -> bool {
        !self.indexes.is_empty()
    }

    #[inline]
    fn position(&self, realm: RealmId) -> Result<usize, usize> {
        // Where every realm has an index, each one's id is its position.
        match self.indexes.get(realm.get() as usize) {
            Some(found) if found.realm == realm => Ok(realm.get() as usize),
            _ => self.indexes.binary_search_by_key(&realm, |it| it.realm),
        }
    }

    #[inline]
    fn home(&self, slot: Slot) -> RealmId {
        *self.homes.get(slot).unwrap_or(&RealmId::NONE)
    }

    pub fn index(&self, realm: RealmId) -> Result<&Index, SimError> {
        match self.position(realm).map(|at| &self.indexes[at]) {
            Ok(found) if found.filled => Ok(&found.index),
            _ => Err(SimError::NeighboursOff(realm)),
        }
    }

    /// Gives `realm` an index, which the next tick fills, or replaces the settings of its index.
    pub fn enable(
        &mut self,
        realm: RealmId,
        upkeep: Upkeep,
        realms: &Realms,
        movement: &mut Movement,
    ) -> Result<(), SimError> {
        let home = realms.get(realm)?;
        let position = match self.position(realm) {
            Ok(position) => return Ok(self.indexes[position].index.set_upkeep(upkeep)?),
            Err(position) => position,
        };
        let new = RealmIndex {
            realm,
            index: Index::new(home.grid(), upkeep)?,
            filled: home.occupied().is_empty(),
        };
        self.indexes.insert(position, new);
        movement.rejoin(realm, realms);
        Ok(())
    }

    pub fn disable(&mut self, realm: RealmId) {
        let Ok(position) = self.position(realm) else {
            return;
        };
        for slot in self.indexes.remove(position).index.slots() {
            self.homes[slot] = RealmId::NONE;
        }
        if !self.is_on() {
            *self = Self::default();
        }
    }

    /// Notes that an entity has entered a cell, and so perhaps a realm.
    #[inline]
    pub fn arrive(&mut self, step: &Move) {
        if self.is_on() && self.home(step.slot) != step.realm {
            self.misplaced.push((step.slot, step.position));
        }
    }

    /// Notes that the roster has new categories for `slot`.
    pub fn recategorise(&mut self, slot: Slot) {
        if self.home(slot) != RealmId::NONE {
            self.recategorised.push(slot);
        }
    }

    /// Takes one entity's finite position.
    #[inline]
    pub fn write(&mut self, slot: Slot, position: Coords, realms: &Realms) {
        match self.position(self.home(slot)) {
            Ok(which) => {
                let index = &mut self.indexes[which].index;
                index.write(slot, index.inward(position));
            }
            Err(_) => self.admit(slot, position, realms),
        }
    }

    /// Has the next commit give an entry to one that has none, if its realm has an index.
    fn admit(&mut self, slot: Slot, position: Coords, realms: &Realms) {
        if (realms.realm_of(slot)).is_some_and(|realm| self.position(realm).is_ok()) {
            self.misplaced.push((slot, position));
        }
    }

    /// Takes the scanned positions, which are `P`s. Then it takes entities out of indexes and puts
    /// them in, in slot order, and commits every index.
    pub fn commit<P: Point>(&mut self, scanned: &ScannedRows, roster: &Roster, realms: &Realms) {
        if !self.is_on() {
            return;
        }
        crate::trace::span!("tierra::neighbours");
        for &slot in scanned.changed() {
            if let Ok(which) = self.position(self.home(slot)) {
                self.indexes[which].index.follow_row(slot);
            } else if let Some(row) = scanned.row_of(slot) {
                self.admit(slot, scanned.points().read::<P>(row.index()), realms);
            }
        }
        let reads_all = !scanned.has_few_moves();
        for (row, _, slot) in scanned.moved().take_while(|_| !reads_all) {
            self.write(slot, scanned.points().read::<P>(row.index()), realms);
        }
        self.rehouse(roster, realms);
        for at in 0..self.indexes.len() {
            (self.indexes.get(at + 2)).inspect(|it| it.index.prefetch_fields());
            if reads_all {
                (self.indexes.get(at + 1)).inspect(|it| it.index.prefetch_rows());
                self.indexes[at].index.read_rows::<P>(scanned);
            }
            let found = &mut self.indexes[at];
            found.index.track_rows();
            found.index.commit();
            found.filled = true;
        }
    }

    fn rehouse(&mut self, roster: &Roster, realms: &Realms) {
        let mut misplaced = std::mem::take(&mut self.misplaced);
        let nowhere = Coords::of([0.0; 3]);
        misplaced.extend(roster.departed().iter().map(|&slot| (slot, nowhere)));
        misplaced.sort_unstable_by_key(|&(slot, _)| slot);
        for (slot, position) in misplaced.drain(..) {
            let realm = (realms.realm_of(slot)).filter(|_| roster.live().contains(slot));
            self.move_entry(slot, realm.unwrap_or(RealmId::NONE), position, roster);
        }
        trim(&mut misplaced);
        self.misplaced = misplaced;
        while let Some(slot) = self.recategorised.pop() {
            if let Ok(which) = self.position(self.home(slot)) {
                (self.indexes[which].index).set_categories(slot, roster.categories(slot));
            }
        }
    }

    /// Takes an entity out of its index, and puts it in that of `realm` if there is one.
    fn move_entry(&mut self, slot: Slot, realm: RealmId, position: Coords, roster: &Roster) {
        if self.home(slot) == realm {
            return;
        }
        if let Ok(which) = self.position(self.home(slot)) {
            self.indexes[which].index.remove(slot);
            self.homes[slot] = RealmId::NONE;
        }
        let Ok(which) = self.position(realm) else {
            return;
        };
        let index = &mut self.indexes[which].index;
        index.insert(Entry {
            at: index.inward(position),
            handle: roster.handle(slot),
            id: roster.id(slot).get(),
            slot,
            categories: roster.categories(slot),
        });
        *self.homes.grow_to(slot, RealmId::NONE) = realm;
    }
}
