//! What the areas in force say about each cell that they cover.

use super::cells::{OccupiedCell, UNCOVERED};
use super::observer::Sight;
use super::{Cells, Tier};
use crate::ids::CellId;

/// How many areas hold a cell at each tier. Counting lets one area go without a look at the others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Holders([u32; 4]);

impl Holders {
    /// Moves one area from one tier to another. An area that is not there counts as dormant, and
    /// that count means nothing.
    #[inline]
    pub fn shift(&mut self, from: Tier, to: Tier) {
        self.0[from as usize] = self.0[from as usize].wrapping_sub(1);
        self.0[to as usize] = self.0[to as usize].wrapping_add(1);
    }

    #[inline]
    fn highest(&self) -> Tier {
        let mut held = Tier::ALL_ASCENDING.into_iter().zip(self.0);
        held.rfind(|it| it.1 > 0).map_or(Tier::Dormant, |it| it.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Coverage {
    id: CellId,
    /// The tier that the assignments give it.
    pub zone: Tier,
    pub pins: Holders,
    enter: Holders,
    leave: Holders,
    /// Whether the cell was created since the last tick. Nothing has been counted for it yet.
    pub is_new: bool,
    /// Whether `zone` is being worked out again.
    pub is_rezoned: bool,
    is_listed: bool,
}

impl Coverage {
    /// Counts an observer that saw the cell as `from`, and now sees it as `to`.
    #[inline]
    pub fn see(&mut self, from: Sight, to: Sight) {
        self.enter.shift(from.enter, to.enter);
        self.leave.shift(from.leave, to.leave);
    }
}

/// The coverage of those cells of one realm whose tier may differ from its base tier.
#[derive(Clone, Debug, Default)]
pub(super) struct Coverages {
    /// A cell knows its place in this list.
    all: Vec<Coverage>,
    /// The cells whose coverage may have changed since they were last settled.
    changed: Vec<CellId>,
}

impl Coverages {
    #[inline]
    pub fn of(&self, cell: &OccupiedCell) -> Option<&Coverage> {
        self.all.get(cell.coverage as usize)
    }

    /// The coverage of a cell, which the next [`settle`](Self::settle) looks at.
    #[inline]
    pub fn change(&mut self, cells: &mut Cells, id: CellId, base: Tier) -> &mut Coverage {
        let place = &mut cells[id].coverage;
        if *place == UNCOVERED {
            *place = self.all.len() as u32;
            self.all.push(Coverage {
                id,
                zone: base,
                pins: Holders::default(),
                enter: Holders::default(),
                leave: Holders::default(),
                is_new: false,
                is_rezoned: false,
                is_listed: false,
            });
        }
        let coverage = &mut self.all[*place as usize];
        if !std::mem::replace(&mut coverage.is_listed, true) {
            self.changed.push(id);
        }
        coverage
    }

    /// Gives the changed cells their tiers, and lists those that got another with their old one.
    pub fn settle(&mut self, cells: &mut Cells, base: Tier, retiered: &mut Vec<(CellId, Tier)>) {
        while let Some(id) = self.changed.pop() {
            let cell = &mut cells[id];
            let coverage = &mut self.all[cell.coverage as usize];
            (coverage.is_new, coverage.is_rezoned, coverage.is_listed) = (false, false, false);
            let (pinned, leave) = (coverage.pins.highest(), coverage.leave.highest());
            cell.ring_tier = coverage.enter.highest().max(cell.ring_tier.min(leave));
            let tier = coverage.zone.max(pinned).max(cell.ring_tier);
            if tier != cell.tier {
                retiered.push((id, std::mem::replace(&mut cell.tier, tier)));
            }
            if coverage.zone == base && pinned.max(leave) == Tier::Dormant {
                self.remove(cells, id);
            }
        }
        // A change of the base tier goes through every cell once.
        if self.all.capacity() > 8 * self.all.len() + 1024 {
            self.all.shrink_to(2 * self.all.len());
            self.changed.shrink_to(2 * self.all.len());
        }
    }

    /// Forgets a cell that is settled.
    pub fn remove(&mut self, cells: &mut Cells, id: CellId) {
        let place = std::mem::replace(&mut cells[id].coverage, UNCOVERED);
        if place != UNCOVERED {
            self.all.swap_remove(place as usize);
            if let Some(shifted) = self.all.get(place as usize) {
                cells[shifted.id].coverage = place;
            }
        }
    }
}
