//! The changes of marker that the host has not been told of yet.
//!
//! A *late* entity may wear another marker than it is due. Every pass over a marker skips it, and
//! it is taken from a list instead, so no result shows when its row moves. That is why neither a
//! save nor a snapshot holds any of this.

use std::collections::VecDeque;

use super::{Activities, Roster};
use crate::host::MarkerChange;
use crate::ids::{HostIndex, Slot};
use crate::tier::Tier;
use crate::util::{IdMap, IdSet, IdVec, trim};

/// How soon the host must hear of changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MarkerSpread {
    /// A change is made in its own tick, or in one of the `ticks - 1` after it.
    pub ticks: u32,
    /// A tick makes this many changes at least, if it has them.
    pub at_least: usize,
}

#[derive(Debug)]
pub(crate) struct LateMarkers {
    /// Oldest first. It may also list some that are no longer late.
    queue: VecDeque<Slot>,
    /// Those of this tick that only lose a marker. They queue last, as skipping them costs less
    /// than listing the others.
    losing: Vec<Slot>,
    /// The changes that each tick makes until the queue is empty.
    quota: usize,
    /// A bit for each late entity's host index, which a pass over rows has at hand.
    bits: IdMap<u32, u64>,
    /// The marker that each late entity has in the host.
    worn: IdVec<Slot, Option<Tier>>,
    /// The late entities, by the marker that they are due.
    due: [IdSet<Slot>; 4],
    /// How many late entities wear each marker.
    wearers: [usize; 4],
}

impl Default for LateMarkers {
    fn default() -> Self {
        /// With this many, a hundred late entities pay for a plain column in a world of millions.
        const WORDS_PER_ENTITY: usize = 1 << 10;
        Self {
            queue: VecDeque::new(),
            losing: Vec::new(),
            quota: 0,
            bits: IdMap::with_spare_rows(0, WORDS_PER_ENTITY),
            worn: IdVec::default(),
            due: Default::default(),
            wearers: [0; 4],
        }
    }
}

#[inline(always)]
fn bit_of(index: HostIndex) -> (u32, u64) {
    (index.get() / 64, 1 << (index.get() % 64))
}

impl LateMarkers {
    #[inline(always)]
    pub fn contains(&self, index: HostIndex) -> bool {
        let (word, bit) = bit_of(index);
        self.bits.get(word) & bit != 0
    }

    /// Whether any late entity wears the marker of `tier`, or is due it.
    #[inline]
    pub fn concern(&self, tier: Tier) -> bool {
        self.wearers[tier as usize] + self.due[tier as usize].len() > 0
    }

    /// The handles of the late entities that are due the marker of `tier`.
    pub fn due(&self, tier: Tier, roster: &Roster) -> impl Iterator<Item = u64> {
        self.due[tier as usize].iter().map(|it| roster.handle(it))
    }

    /// How many entities should have the marker of `tier` in the host.
    pub fn count_worn(&self, tier: Tier, activities: &Activities) -> usize {
        activities.awake(tier).len() - self.due[tier as usize].len() + self.wearers[tier as usize]
    }

    /// The marker that a live entity should have in the host.
    #[cfg(feature = "diagnostics")]
    pub fn worn(&self, slot: Slot, roster: &Roster, activities: &Activities) -> Option<Tier> {
        match self.contains(HostIndex::of(roster.handle(slot))) {
            true => self.worn[slot],
            false => activities.marker(slot),
        }
    }

    /// Holds back a change of the marker that `slot` is due.
    #[inline]
    pub fn hold(&mut self, slot: Slot, MarkerChange { entity, from, to }: MarkerChange<u64>) {
        let (word, bit) = bit_of(HostIndex::of(entity));
        if self.bits.set(word, self.bits.get(word) | bit) & bit == 0 {
            match to {
                Some(_) => self.queue.push_back(slot),
                None => self.losing.push(slot),
            }
            *self.worn.grow_to(slot, None) = from;
            from.inspect(|&tier| self.wearers[tier as usize] += 1);
        } else if let Some(tier) = from {
            self.due[tier as usize].remove(slot);
        }
        to.inspect(|&tier| self.due[tier as usize].insert(slot));
    }

    /// Has a live entity stop being late, and returns the change that the host then needs.
    #[inline]
    pub fn release(
        &mut self,
        slot: Slot,
        roster: &Roster,
        activities: &Activities,
    ) -> Option<MarkerChange<u64>> {
        let entity = roster.handle(slot);
        if !self.contains(HostIndex::of(entity)) {
            return None;
        }
        let (word, bit) = bit_of(HostIndex::of(entity));
        self.bits.set(word, self.bits.get(word) & !bit);
        let (from, to) = (self.worn[slot], activities.marker(slot));
        from.inspect(|&tier| self.wearers[tier as usize] -= 1);
        to.inspect(|&tier| self.due[tier as usize].remove(slot));
        (from != to).then_some(MarkerChange { entity, from, to })
    }

    /// Lists this tick's share of the changes, or all of them without a `spread`.
    pub fn release_share(
        &mut self,
        spread: Option<MarkerSpread>,
        roster: &Roster,
        activities: &Activities,
        mut remark: impl FnMut(MarkerChange<u64>),
    ) {
        self.queue.extend(self.losing.drain(..));
        trim(&mut self.losing);
        let waiting = self.queue.len();
        let needed = spread.map_or(waiting, |it| {
            waiting.div_ceil(it.ticks as usize).max(it.at_least)
        });
        self.quota = self.quota.max(needed);
        for _ in 0..self.quota.min(waiting) {
            let slot = self.queue.pop_front();
            let slot = slot.filter(|&slot| roster.live().contains(slot));
            if let Some(change) = slot.and_then(|slot| self.release(slot, roster, activities)) {
                remark(change);
            }
        }
        if self.queue.is_empty() {
            self.quota = 0;
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        let due: usize = self.due.iter().map(IdSet::bytes).sum();
        self.queue.capacity() * size_of::<Slot>() + self.bits.bytes() + self.worn.bytes() + due
    }
}
