//! Keeps the realms' neighbour indexes in step with the positions that a tick boundary reads.

#[cfg(feature = "serde")]
pub(super) mod save;
#[cfg(feature = "diagnostics")]
mod validate;

use super::placement::Move;
use super::{RealmId, SimError, State, trim};
use crate::space::{Coords, Entry, Index, Upkeep};
use crate::tier::NONE;

#[derive(Debug)]
struct RealmIndex {
    realm: RealmId,
    index: Index,
    /// False until a tick has read the entities that were there first.
    filled: bool,
}

/// Where the entity in a scanned row was at the last tick. It changes no result.
#[derive(Clone, Copy, Debug)]
struct Hint {
    /// A place in [`Nearby::indexes`], or [`OUTSIDE`].
    index: u32,
    /// The seat, or the host index of an entity that is outside.
    seat: u32,
}

const OUTSIDE: u32 = NONE - 1;
const NO_HINT: Hint = Hint {
    index: NONE,
    seat: NONE,
};

#[derive(Debug, Default)]
pub(crate) struct Nearby {
    /// In order of realm.
    indexes: Vec<RealmIndex>,
    /// By slot, the number of the realm whose index holds it, or [`NONE`].
    homes: Vec<u32>,
    /// Slots that may belong in another index than their home, with their positions.
    unsettled: Vec<(u32, Coords)>,
    recategorised: Vec<u32>,
    /// By table and row, so that a table that grows does not shift the next one's hints.
    hints: Vec<Vec<Hint>>,
    /// Whether any hint says [`OUTSIDE`].
    outsiders: bool,
}

impl Nearby {
    #[inline]
    pub fn is_on(&self) -> bool {
        !self.indexes.is_empty()
    }

    #[inline]
    fn place(&self, realm: u32) -> Result<usize, usize> {
        self.indexes
            .binary_search_by_key(&realm, |it| it.realm.get())
    }

    #[inline]
    fn home(&self, slot: u32) -> u32 {
        self.homes.get(slot as usize).copied().unwrap_or(NONE)
    }

    pub fn index(&self, realm: RealmId) -> Result<&Index, SimError> {
        match self.place(realm.get()).map(|place| &self.indexes[place]) {
            Ok(found) if found.filled => Ok(&found.index),
            _ => Err(SimError::NeighboursOff(realm)),
        }
    }

    pub fn disable(&mut self, realm: RealmId) {
        let Ok(place) = self.place(realm.get()) else {
            return;
        };
        if self.indexes.remove(place).index.stats().entries > 0 {
            let homes = self.homes.iter_mut().filter(|home| **home == realm.get());
            homes.for_each(|home| *home = NONE);
        }
        if !self.is_on() {
            *self = Self::default();
        }
    }

    /// Notes that an entity has entered a cell, and so perhaps a realm.
    #[inline]
    pub fn arrive(&mut self, step: &Move) {
        if self.is_on() && self.home(step.slot) != step.realm.get() {
            self.unsettled.push((step.slot, step.position));
        }
    }
}

impl State {
    pub fn enable_neighbours(&mut self, id: RealmId, upkeep: Upkeep) -> Result<(), SimError> {
        let realm = self.realms.get(id)?;
        let place = match self.nearby.place(id.get()) {
            Ok(place) => return Ok(self.nearby.indexes[place].index.set_upkeep(upkeep)?),
            Err(place) => place,
        };
        let (index, filled) = (Index::new(realm.grid(), upkeep)?, realm.map.is_empty());
        self.nearby.indexes.insert(
            place,
            RealmIndex {
                realm: id,
                index,
                filled,
            },
        );
        self.nearby.hints.clear();
        // The next tick reads whoever is joining. These go first, so that a transfer still counts.
        let members = realm
            .map
            .values()
            .flat_map(|&cell| &self.cells[cell].members);
        let mut members = Vec::from_iter(members.map(|&slot| (slot, id)));
        members.sort_unstable();
        self.joining.splice(..0, members);
        Ok(())
    }

    pub fn set_categories(&mut self, slot: u32, categories: u32) {
        self.roster.set_categories(slot, categories);
        if self.nearby.home(slot) != NONE {
            self.nearby.recategorised.push(slot);
        }
    }

    /// Copies positions, each with its host index, from `len` rows. In a scan, `start` is their table
    /// and first row.
    #[inline]
    pub fn index_rows(
        &mut self,
        start: Option<(usize, usize)>,
        len: usize,
        read: impl Fn(usize) -> (u32, Coords),
    ) {
        let Some((table, first)) = start else {
            return (0..len)
                .map(read)
                .for_each(|(index, at)| _ = self.look_up(index, at));
        };
        if self.nearby.hints.len() <= table {
            self.nearby.hints.resize(table + 1, Vec::new());
        }
        if self.nearby.hints[table].len() < first + len {
            self.nearby.hints[table].resize(first + len, NO_HINT);
        }
        let mut row = 0;
        while row < len {
            let hints = &self.nearby.hints[table][first..][..len];
            let (place, start) = (hints[row].index, row);
            if let Some(found) = self.nearby.indexes.get_mut(place as usize) {
                let mut writer = found.index.writer();
                // A host index is in one seat at most, so the hint's own index needs no check.
                for hint in &hints[start..] {
                    let (host_index, position) = read(row);
                    if !writer.write(hint.seat, host_index, position) {
                        break;
                    }
                    row += 1;
                }
            }
            if row == start {
                let (host_index, position) = read(row);
                if place != OUTSIDE || hints[row].seat != host_index {
                    let hint = self.look_up(host_index, position);
                    self.nearby.outsiders |= hint.index == OUTSIDE;
                    self.nearby.hints[table][first + row] = hint;
                }
                row += 1;
            }
        }
    }

    #[inline(never)]
    fn look_up(&mut self, host_index: u32, position: Coords) -> Hint {
        let slot = self.roster.at_index(host_index);
        if !position.is_finite() {
            return NO_HINT;
        }
        if let Ok(place) = self.nearby.place(self.nearby.home(slot)) {
            let index = &mut self.nearby.indexes[place].index;
            index.write(slot, index.inward(position));
            return Hint {
                index: place as u32,
                seat: index.seat(slot),
            };
        }
        if self
            .realm_of(slot)
            .is_some_and(|realm| self.nearby.place(realm.get()).is_ok())
        {
            self.nearby.unsettled.push((slot, position));
            return NO_HINT;
        }
        Hint {
            index: OUTSIDE,
            seat: host_index,
        }
    }

    /// Takes entities out of indexes and puts them in, in slot order, and commits every index.
    pub fn commit_neighbours(&mut self) {
        if !self.nearby.is_on() {
            return;
        }
        crate::trace::span!("tierra::neighbours");
        let mut unsettled = std::mem::take(&mut self.nearby.unsettled);
        unsettled.extend(
            self.leaving
                .iter()
                .map(|&slot| (slot, Coords::of([0.0; 3]))),
        );
        unsettled.sort_unstable_by_key(|&(slot, _)| slot);
        for (slot, position) in unsettled.drain(..) {
            self.rehome(slot, position);
        }
        trim(&mut unsettled);
        let nearby = &mut self.nearby;
        nearby.unsettled = unsettled;
        while let Some(slot) = nearby.recategorised.pop() {
            if let Ok(place) = nearby.place(nearby.home(slot)) {
                (nearby.indexes[place].index).set_categories(slot, self.roster.categories(slot));
            }
        }
        for found in &mut nearby.indexes {
            found.index.commit();
            found.filled = true;
        }
    }

    fn rehome(&mut self, slot: u32, position: Coords) {
        let realm = self
            .realm_of(slot)
            .filter(|_| self.roster.live.contains(slot));
        let (realm, nearby) = (realm.map_or(NONE, RealmId::get), &mut self.nearby);
        if nearby.home(slot) == realm {
            return;
        }
        if let Ok(place) = nearby.place(nearby.home(slot)) {
            nearby.indexes[place].index.remove(slot);
            nearby.homes[slot as usize] = NONE;
        }
        let Ok(place) = nearby.place(realm) else {
            return;
        };
        let index = &mut nearby.indexes[place].index;
        index.insert(Entry {
            at: index.inward(position),
            handle: self.roster.handles[slot as usize],
            id: self.roster.ids[slot as usize],
            slot,
            categories: self.roster.categories(slot),
        });
        nearby
            .homes
            .resize(nearby.homes.len().max(slot as usize + 1), NONE);
        nearby.homes[slot as usize] = realm;
        // Its host index may be one that a hint calls an outsider.
        if std::mem::take(&mut nearby.outsiders) {
            let outside = nearby
                .hints
                .iter_mut()
                .flatten()
                .filter(|hint| hint.index == OUTSIDE);
            outside.for_each(|hint| *hint = NO_HINT);
        }
    }
}
