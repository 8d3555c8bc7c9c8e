//! Keeps the realms' neighbour indexes in step with the positions that a tick boundary reads.

#[cfg(feature = "diagnostics")]
mod audit;
#[cfg(feature = "serde")]
mod restore;

#[cfg(feature = "serde")]
pub(crate) use restore::NeighbourHints;

use super::movement::{Move, Movement};
use super::{Realms, Roster};
use crate::ids::{HostIndex, RealmId, Slot};
use crate::sim::SimError;
use crate::space::{Coords, Entry, Index, Upkeep};
use crate::util::{IdVec, trim};

#[derive(Clone, Debug)]
struct RealmIndex {
    realm: RealmId,
    index: Index,
    /// False until a tick has read the entities that were there first.
    filled: bool,
}

/// A row of a scan.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableRow {
    pub table: usize,
    pub row: usize,
}

/// Where the entity in a scanned row had its entry at the last tick. Rows rarely move, so this
/// saves most lookups. It is checked before use, and changes no result.
#[derive(Clone, Copy, Debug)]
struct CachedSeat {
    /// A position in [`NeighbourIndexes::indexes`], or [`UNINDEXED`].
    index: u32,
    /// The seat in that index, or the host index of an unindexed entity.
    seat: u32,
}

/// Marks an entity whose realm has no index.
const UNINDEXED: u32 = u32::MAX - 1;
const UNKNOWN: CachedSeat = CachedSeat {
    index: u32::MAX,
    seat: u32::MAX,
};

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
    /// By table and row, so that a table that grows does not shift the next one's entries.
    seat_cache: Vec<Vec<CachedSeat>>,
    /// Whether any cached seat says [`UNINDEXED`].
    caches_unindexed: bool,
}

impl NeighbourIndexes {
    #[inline]
    pub fn is_on(&self) -> bool {
        !self.indexes.is_empty()
    }

    #[inline]
    fn position(&self, realm: RealmId) -> Result<usize, usize> {
        self.indexes.binary_search_by_key(&realm, |it| it.realm)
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
        self.seat_cache.clear();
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

    /// Copies the positions of `len` rows. In a scan, `start` names the first of them.
    #[inline]
    pub fn write(
        &mut self,
        start: Option<TableRow>,
        len: usize,
        read: impl Fn(usize) -> (HostIndex, Coords),
        roster: &Roster,
        realms: &Realms,
    ) {
        let Some(TableRow { table, row: first }) = start else {
            for (host_index, position) in (0..len).map(read) {
                self.write_by_lookup(host_index, position, roster, realms);
            }
            return;
        };
        if self.seat_cache.len() <= table {
            self.seat_cache.resize(table + 1, Vec::new());
        }
        if self.seat_cache[table].len() < first + len {
            self.seat_cache[table].resize(first + len, UNKNOWN);
        }
        let mut row = 0;
        while row < len {
            let cached = &self.seat_cache[table][first..][..len];
            let (which, start) = (cached[row].index, row);
            if let Some(found) = self.indexes.get_mut(which as usize) {
                let mut writer = found.index.writer();
                // The writer checks that the entity sits in the seat, and an entity has one seat at
                // most, so the rows that follow can try this index whichever they have cached.
                for cached in &cached[start..] {
                    let (host_index, position) = read(row);
                    if !writer.write(cached.seat, host_index, position) {
                        break;
                    }
                    row += 1;
                }
            }
            if row == start {
                let (host_index, position) = read(row);
                if which != UNINDEXED || cached[row].seat != host_index.get() {
                    let found = self.write_by_lookup(host_index, position, roster, realms);
                    self.caches_unindexed |= found.index == UNINDEXED;
                    self.seat_cache[table][first + row] = found;
                }
                row += 1;
            }
        }
    }

    #[inline(never)]
    fn write_by_lookup(
        &mut self,
        host_index: HostIndex,
        position: Coords,
        roster: &Roster,
        realms: &Realms,
    ) -> CachedSeat {
        let slot = roster.at_index(host_index);
        if !position.is_finite() {
            return UNKNOWN;
        }
        if let Ok(which) = self.position(self.home(slot)) {
            let index = &mut self.indexes[which].index;
            index.write(slot, index.inward(position));
            return CachedSeat {
                index: which as u32,
                seat: index.seat(slot),
            };
        }
        if (realms.realm_of(slot)).is_some_and(|realm| self.position(realm).is_ok()) {
            self.misplaced.push((slot, position));
            return UNKNOWN;
        }
        CachedSeat {
            index: UNINDEXED,
            seat: host_index.get(),
        }
    }

    /// Takes entities out of indexes and puts them in, in slot order, and commits every index.
    pub fn commit(&mut self, roster: &Roster, realms: &Realms) {
        if !self.is_on() {
            return;
        }
        crate::trace::span!("tierra::neighbours");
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
        for found in &mut self.indexes {
            found.index.commit();
            found.filled = true;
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
        // The cache may say that its host index needs no entry.
        if std::mem::take(&mut self.caches_unindexed) {
            let cached = self.seat_cache.iter_mut().flatten();
            (cached.filter(|it| it.index == UNINDEXED)).for_each(|it| *it = UNKNOWN);
        }
    }
}
