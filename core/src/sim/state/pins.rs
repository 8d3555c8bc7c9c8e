//! Pins, which hold an area or an entity's cell at a tier. One that stays as it is costs nothing.

use std::collections::{BTreeMap, BTreeSet};

use super::{Realms, Roster, Share};
use crate::ids::{EntityId, RealmId, Slot};
use crate::sim::SimError;
use crate::tier::{Area, Tier};
use crate::util::{IdSet, trim};

/// Names a pin, so that it can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pin(u64);

#[derive(Clone, Copy, Debug)]
pub(crate) enum PinTarget {
    Area(RealmId, Area),
    Entity(Slot, EntityId),
}

#[derive(Clone, Debug)]
pub(crate) struct PinEntry {
    pub number: u64,
    pub target: PinTarget,
    pub tier: Tier,
    /// The first tick without the pin.
    pub until: Option<u64>,
}

/// What a pin moves and ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    Realm(RealmId),
    Entity(Slot),
}

impl PinEntry {
    fn owner(&self) -> Owner {
        match self.target {
            PinTarget::Area(realm, _) => Owner::Realm(realm),
            PinTarget::Entity(slot, _) => Owner::Entity(slot),
        }
    }
}

/// An area that a realm holds at a tier for one pin.
type Hold = (RealmId, Area, Tier);

#[derive(Clone, Debug, Default)]
pub(crate) struct Pins {
    /// By number, each with what its realm holds for it.
    entries: BTreeMap<u64, (PinEntry, Option<Hold>)>,
    next_number: u64,
    by_owner: BTreeSet<(Owner, u64)>,
    /// The slots in `by_owner`, which spares other entities a search there when they move.
    pinned: IdSet<Slot>,
    by_end: BTreeSet<(u64, u64)>,
    /// The pins that the next tick looks at.
    changed: Vec<u64>,
    /// What realms still hold for pins that are gone.
    released: Vec<Hold>,
}

impl Pins {
    pub fn add(&mut self, target: PinTarget, tier: Tier, until: Option<u64>, share: Share) -> Pin {
        let number = share.first_from(self.next_number);
        self.next_number = number + 1;
        self.insert(PinEntry {
            number,
            target,
            tier,
            until,
        });
        Pin(number)
    }

    fn insert(&mut self, pin: PinEntry) {
        self.by_owner.insert((pin.owner(), pin.number));
        if let Owner::Entity(slot) = pin.owner()
            && slot != Slot::NONE
        {
            self.pinned.insert(slot);
        }
        self.by_end.extend(pin.until.map(|end| (end, pin.number)));
        self.changed.push(pin.number);
        self.entries.insert(pin.number, (pin, None));
    }

    pub fn remove(&mut self, pin: Pin) -> Result<(), SimError> {
        let (entry, hold) = (self.entries.remove(&pin.0)).ok_or(SimError::UnknownPin(pin))?;
        self.released.extend(hold);
        self.by_owner.remove(&(entry.owner(), pin.0));
        if let Owner::Entity(slot) = entry.owner()
            && owned_by(&self.by_owner, entry.owner()).next().is_none()
        {
            self.pinned.remove(slot);
        }
        if let Some(end) = entry.until {
            self.by_end.remove(&(end, pin.0));
        }
        Ok(())
    }

    /// Notes that an entity has changed cell, or has left.
    #[inline]
    pub fn follow(&mut self, slot: Slot) {
        if self.pinned.contains(slot) {
            (self.changed).extend(owned_by(&self.by_owner, Owner::Entity(slot)));
        }
    }

    /// Has the next tick drop the pins of a realm that was removed.
    pub fn forget_realm(&mut self, realm: RealmId) {
        (self.changed).extend(owned_by(&self.by_owner, Owner::Realm(realm)));
    }

    /// Tells the realms what has changed, and drops the pins whose time, entity or realm has gone.
    pub fn apply(&mut self, tick: u64, roster: &Roster, realms: &mut Realms) {
        while let Some(&(_, number)) = self.by_end.first().filter(|it| it.0 <= tick) {
            _ = self.remove(Pin(number));
        }
        while let Some(number) = self.changed.pop() {
            let Some((pin, hold)) = self.entries.get_mut(&number) else {
                continue;
            };
            let place = match pin.target {
                PinTarget::Area(realm, area) if realms.get(realm).is_ok() => Some((realm, area)),
                PinTarget::Entity(slot, id) if roster.holds(slot, id) => {
                    (realms.cells().holding(slot)).map(|it| (it.realm, Area::cell(it.cell)))
                }
                _ => {
                    _ = self.remove(Pin(number));
                    continue;
                }
            };
            self.released.extend(hold.take());
            *hold = place.map(|(realm, area)| (realm, area, pin.tier));
            if let Some((realm, area)) = place {
                _ = realms.get_mut(realm).map(|it| it.pin(area, pin.tier));
            }
        }
        for (realm, area, tier) in self.released.drain(..) {
            _ = realms.get_mut(realm).map(|it| it.unpin(area, tier));
        }
        trim(&mut self.changed);
        trim(&mut self.released);
    }
}

fn owned_by(pins: &BTreeSet<(Owner, u64)>, owner: Owner) -> impl Iterator<Item = u64> {
    pins.range((owner, 0)..=(owner, u64::MAX)).map(|it| it.1)
}

#[cfg(feature = "serde")]
impl Pins {
    /// In order of number.
    pub fn entries(&self) -> impl Iterator<Item = &PinEntry> {
        self.entries.values().map(|it| &it.0)
    }

    /// The pins of the entity with this id, in order of number.
    pub fn all_of(&self, slot: Slot, id: EntityId) -> impl Iterator<Item = &PinEntry> {
        let pins = owned_by(&self.by_owner, Owner::Entity(slot)).map(|it| &self.entries[&it].0);
        pins.filter(move |it| matches!(it.target, PinTarget::Entity(_, owner) if owner == id))
    }

    pub fn remove_all_of(&mut self, slot: Slot) {
        for number in Vec::from_iter(owned_by(&self.by_owner, Owner::Entity(slot))) {
            _ = self.remove(Pin(number));
        }
    }

    /// Adds a pin from another simulation. It keeps its number, unless a pin here has that.
    pub fn adopt(&mut self, pin: PinEntry, share: Share) {
        if self.entries.contains_key(&pin.number) {
            self.add(pin.target, pin.tier, pin.until, share);
        } else {
            self.next_number = self.next_number.max(pin.number + 1);
            self.insert(pin);
        }
    }

    pub fn next_number(&self) -> u64 {
        self.next_number
    }

    /// Has a realm hold what a saved tick had in force, until the next tick applies the pins.
    pub fn restore_hold(&mut self, realm: &mut super::Realm, area: Area, tier: Tier) {
        realm.pin(area, tier);
        self.released.push((realm.id(), area, tier));
    }

    pub fn restore(
        &mut self,
        mut entries: Vec<PinEntry>,
        next_number: u64,
    ) -> Result<(), crate::util::Invalid> {
        entries.sort_unstable_by_key(|it| it.number);
        let numbers = entries.iter().map(|it| it.number).chain([next_number]);
        let are_distinct = numbers.is_sorted_by(|a, b| a < b);
        self.next_number = next_number;
        entries.into_iter().for_each(|pin| self.insert(pin));
        crate::util::ensure(
            are_distinct && next_number <= crate::util::MAX_COUNT,
            "the pins",
        )
    }
}
