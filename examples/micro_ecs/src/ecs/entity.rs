//! Handles that name a slot and one lifetime of that slot.

use std::num::NonZeroU32;

/// A handle to an entity. Once the entity is despawned, the handle never resolves again.
///
/// It means something only to the world that issued it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity {
    slot: u32,
    generation: NonZeroU32,
}

impl Entity {
    /// The slot, which later entities may reuse.
    #[inline]
    pub fn slot(self) -> u32 {
        self.slot
    }

    /// Which of the slot's occupants this is, counted from 1.
    #[inline]
    pub fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The whole handle as a number, with the slot in the low half. Never zero.
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation.get()) << 32 | u64::from(self.slot)
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` for a number it cannot produce.
    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Some(Self {
            slot: bits as u32,
            generation: NonZeroU32::new((bits >> 32) as u32)?,
        })
    }
}

/// A handle named no living entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no entity lives in slot {} at generation {}", .0.slot, .0.generation)]
pub struct Stale(pub Entity);

#[derive(Clone, Copy, Debug)]
struct Slot {
    generation: NonZeroU32,
    occupied: bool,
}

/// Issues handles, and knows which are alive.
#[derive(Debug, Default)]
pub(super) struct Entities {
    slots: Vec<Slot>,
    free: Vec<u32>,
    alive: usize,
}

impl Entities {
    pub fn allocate(&mut self) -> Entity {
        let slot = self.free.pop().unwrap_or_else(|| {
            // Keeping `u32::MAX` out leaves the stores a row number that means "absent".
            let count = u32::try_from(self.slots.len() + 1).expect("fewer than 2^32 slots");
            self.slots.push(Slot {
                generation: NonZeroU32::MIN,
                occupied: false,
            });
            count - 1
        });
        let state = &mut self.slots[slot as usize];
        state.occupied = true;
        self.alive += 1;
        let generation = state.generation;
        Entity { slot, generation }
    }

    pub fn release(&mut self, entity: Entity) -> Result<(), Stale> {
        self.check(entity)?;
        let state = &mut self.slots[entity.slot as usize];
        state.occupied = false;
        self.alive -= 1;
        // Wrapping round would revive the slot's first handle, so a spent slot retires instead.
        if let Some(next) = state.generation.checked_add(1) {
            state.generation = next;
            self.free.push(entity.slot);
        }
        Ok(())
    }

    #[inline]
    pub fn check(&self, entity: Entity) -> Result<(), Stale> {
        match self.slots.get(entity.slot as usize) {
            Some(state) if state.occupied && state.generation == entity.generation => Ok(()),
            _ => Err(Stale(entity)),
        }
    }

    pub fn len(&self) -> usize {
        self.alive
    }

    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        let slots = self.slots.iter().zip(0..);
        slots.filter_map(|(state, slot)| {
            let generation = state.generation;
            state.occupied.then_some(Entity { slot, generation })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_retires_when_its_generation_runs_out() {
        let mut entities = Entities::default();
        let first = entities.allocate();
        entities.release(first).unwrap();
        entities.slots[0].generation = NonZeroU32::MAX;

        let last = entities.allocate();
        assert_eq!((last.slot(), last.generation()), (0, u32::MAX));
        entities.release(last).unwrap();

        let next = entities.allocate();
        assert_eq!((next.slot(), next.generation()), (1, 1));
        assert_eq!(entities.check(first), Err(Stale(first)));
        assert_eq!(entities.check(last), Err(Stale(last)));
        assert_eq!(entities.iter().collect::<Vec<_>>(), [next]);
    }
}
