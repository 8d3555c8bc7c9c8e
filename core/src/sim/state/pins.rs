//! Pins, which hold an area or an entity's cell at a tier.

use super::{Realms, Roster};
use crate::ids::{EntityId, RealmId, Slot};
use crate::sim::SimError;
use crate::tier::{Area, Tier};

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

#[derive(Clone, Debug, Default)]
pub(crate) struct Pins {
    /// In order of number.
    entries: Vec<PinEntry>,
    next_number: u64,
}

impl Pins {
    pub fn add(&mut self, target: PinTarget, tier: Tier, until: Option<u64>) -> Pin {
        let number = self.next_number;
        self.next_number += 1;
        self.entries.push(PinEntry {
            number,
            target,
            tier,
            until,
        });
        Pin(number)
    }

    pub fn remove(&mut self, pin: Pin) -> Result<(), SimError> {
        let found = self.entries.binary_search_by_key(&pin.0, |it| it.number);
        self.entries
            .remove(found.or(Err(SimError::UnknownPin(pin)))?);
        Ok(())
    }

    /// Hands the pins to their realms, and drops those whose time, entity or realm has gone.
    pub fn apply(&mut self, tick: u64, roster: &Roster, realms: &mut Realms) {
        self.entries.retain(|pin| {
            let (realm, area) = match pin.target {
                _ if pin.until.is_some_and(|until| until <= tick) => return false,
                PinTarget::Area(realm, area) => (realm, area),
                PinTarget::Entity(slot, id) if !roster.holds(slot, id) => return false,
                PinTarget::Entity(slot, _) => match realms.cells().holding(slot) {
                    Some(cell) => (cell.realm, Area::cell(cell.cell)),
                    None => return true,
                },
            };
            (realms.get_mut(realm).map(|it| it.pin(area, pin.tier))).is_ok()
        });
    }
}

#[cfg(feature = "serde")]
impl Pins {
    pub fn entries(&self) -> &[PinEntry] {
        &self.entries
    }

    pub fn next_number(&self) -> u64 {
        self.next_number
    }

    pub fn restore(
        &mut self,
        mut entries: Vec<PinEntry>,
        next_number: u64,
    ) -> Result<(), crate::util::Invalid> {
        entries.sort_unstable_by_key(|it| it.number);
        let numbers = entries.iter().map(|it| it.number).chain([next_number]);
        let are_distinct = numbers.is_sorted_by(|a, b| a < b);
        (self.entries, self.next_number) = (entries, next_number);
        crate::util::ensure(
            are_distinct && next_number <= crate::util::MAX_COUNT,
            "the pins",
        )
    }
}
