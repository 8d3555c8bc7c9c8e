//! Pins, which hold a region or an entity's cell at a tier.

use super::{RealmId, SimError, State};
use crate::tier::{Shape, Tier};

/// Names a pin, so that it can be removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pin(u64);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Held {
    Region(RealmId, Shape),
    Entity { slot: u32, id: u64 },
}

#[derive(Debug)]
struct Hold {
    pin: Pin,
    held: Held,
    tier: Tier,
    /// The first tick without the pin.
    until: u64,
}

#[derive(Debug, Default)]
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

impl State {
    /// Hands the pins to their realms' painters, and drops those that have run out.
    pub(super) fn apply_pins(&mut self) {
        self.pins.holds.retain(|hold| {
            let (realm, shape) = match hold.held {
                _ if hold.until <= self.tick => return false,
                Held::Region(realm, shape) => (realm, shape),
                Held::Entity { slot, id } => {
                    if !self.roster.live.contains(slot) || self.roster.ids[slot as usize] != id {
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
