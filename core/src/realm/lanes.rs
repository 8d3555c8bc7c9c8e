//! Each entity's standing with dispatches: its tier, and whether it is awake.

use super::{EntityChange, State};
use crate::tier::{Sleepers, SlotSet, Tier, TierSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// The slot has no entity.
    Gone,
    /// Tracked, but not in a cell yet.
    Waiting,
    Awake(Tier),
    Asleep(Tier),
}

impl Lane {
    /// The lane that `slot` belongs in, given the tier of its cell.
    #[inline]
    pub fn of(slot: u32, tier: Tier, sleepers: Option<&Sleepers>) -> Self {
        match sleepers.is_some_and(|sleepers| sleepers.is_asleep(slot)) {
            true => Self::Asleep(tier),
            false => Self::Awake(tier),
        }
    }

    #[inline]
    pub fn awake(self) -> Option<Tier> {
        match self {
            Self::Awake(tier) => Some(tier),
            _ => None,
        }
    }

    #[inline]
    pub fn marker(self, marked: TierSet) -> Option<Tier> {
        self.awake().filter(|&tier| marked.contains(tier))
    }
}

/// A handle, the marker that it has, and the marker that it should have.
pub(crate) type Remark = (u64, Option<Tier>, Option<Tier>);

#[derive(Debug, Default)]
pub(crate) struct Lanes {
    pub awake: [SlotSet; 4],
    pub asleep: [usize; 4],
}

impl Lanes {
    #[inline]
    pub fn shift(&mut self, slot: u32, lane: &mut Lane, to: Lane) {
        match std::mem::replace(lane, to) {
            Lane::Awake(tier) => self.awake[tier as usize].remove(slot),
            Lane::Asleep(tier) => self.asleep[tier as usize] -= 1,
            Lane::Gone | Lane::Waiting => {}
        }
        match to {
            Lane::Awake(tier) => self.awake[tier as usize].insert(slot),
            Lane::Asleep(tier) => self.asleep[tier as usize] += 1,
            Lane::Gone | Lane::Waiting => {}
        }
    }
}

impl State {
    /// Moves every touched entity to the lane that its cell and cluster call for, carries its owed
    /// time along, and lists the markers to change.
    pub fn resolve_lanes(&mut self, mut remark: impl FnMut(Remark)) {
        let marked = self.settings.marked();
        // In slot order, the rows that markers move stay in the order in which lists visit them.
        self.work.touched.sort_unstable();
        // These loads are independent, so their cache misses overlap here as they cannot below.
        std::hint::black_box(self.work.touched.iter().fold(0, |sum, &slot| {
            let lane = self.roster.lanes[slot as usize].awake().is_some();
            sum ^ self.roster.handles[slot as usize]
                ^ u64::from(self.cells.of(slot))
                ^ u64::from(lane)
        }));
        for slot in self.work.touched.drain(..) {
            let Some(cell) = self.cells.holding(slot) else {
                continue;
            };
            let to = Lane::of(slot, cell.tier, self.sleepers.as_ref());
            let lane = &mut self.roster.lanes[slot as usize];
            let from = *lane;
            if from == to {
                continue;
            }
            self.lanes.shift(slot, lane, to);
            self.notes
                .record(self.roster.handles[slot as usize], EntityChange::Activity);
            for system in &mut self.systems {
                let before = (from != Lane::Waiting).then_some((from, cell.realm));
                system.carry(slot, before, (to, cell.realm), self.now);
            }
            if from.marker(marked) != to.marker(marked) {
                remark((
                    self.roster.handles[slot as usize],
                    from.marker(marked),
                    to.marker(marked),
                ));
                self.work.report.remarked += 1;
            }
        }
    }
}
