//! Pins, which hold a region or an entity's cell at a tier.

use super::{RealmId, SimError, State};
use crate::tier::{Shape, Tier};

/// Names a pin, so that it can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Pin(u64);

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Held {
    Region(RealmId, Shape),
    Entity { slot: u32, id: u64 },
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Hold {
    pin: Pin,
    held: Held,
    tier: Tier,
    /// The first tick without the pin.
    until: u64,
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Pins {
    holds: Vec<Hold>,
    next: u64,
}

impl Pins {
    pub fn add(&mut self, held: Held, tier: Tier, until: Option<u64>) -> Pin {
        let pin = Pin(self.next);
        self.next += 1;
        self.holds.push(Hold {
            pin,
            held,
            tier,
            until: until.unwrap_or(u64::MAX),
        });
        pin
    }

    pub fn remove(&mut self, pin: Pin) -> Result<(), SimError> {
        let found = self.holds.binary_search_by_key(&pin.0, |hold| hold.pin.0);
        self.holds.remove(found.or(Err(SimError::UnknownPin(pin)))?);
        Ok(())
    }
}

#[cfg(feature = "serde")]
impl Pins {
    /// Checks pins that were read from a file.
    pub fn check(&self, realms: &super::state::Realms) -> Result<(), crate::save::SaveError> {
        let numbers = self.holds.iter().map(|hold| hold.pin.0).chain([self.next]);
        let fits = |hold: &Hold| match hold.held {
            Held::Region(realm, shape) => realms
                .get(realm)
                .map_or(realm.get() < realms.next_id, |it| shape.fits(it.grid())),
            Held::Entity { .. } => true,
        };
        let counted = numbers.is_sorted_by(|a, b| a < b) && self.next <= crate::save::MAX_COUNT;
        crate::save::ensure(counted && self.holds.iter().all(fits), "the pins")
    }
}

impl State {
    /// Hands the pins to their realms' painters, and drops those that have run out.
    pub(super) fn apply_pins(&mut self) {
        self.pins.holds.retain(|hold| {
            let (realm, shape) = match hold.held {
                _ if hold.until <= self.tick => return false,
                Held::Region(realm, shape) => (realm, shape),
                Held::Entity { slot, id } => {
                    if !self.roster.holds(slot, id) {
                        return false;
                    }
                    let Some(cell) = self.cells.holding(slot) else {
                        return true;
                    };
                    (RealmId::new(cell.realm), Shape::cell(cell.cell))
                }
            };
            self.realms
                .get_mut(realm)
                .map(|realm| realm.painter.pin(shape, hold.tier))
                .is_ok()
        });
    }
}
