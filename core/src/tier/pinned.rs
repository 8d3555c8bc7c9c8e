//! The areas that pins hold in one realm, indexed so that a cell finds those near it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::zone::{Assignment, AssignmentKey};
use crate::space::{Cell, CellRange, Grid};

/// An area is filed under the smallest power of two that exceeds its extent in cells, and the block
/// of that size which holds its lowest corner. So it reaches at most into the next block.
type Shelf = (u32, Cell);

#[derive(Clone, Debug, Default)]
pub(super) struct PinnedAreas {
    /// Each distinct area and tier, with the number of pins that hold it.
    held: BTreeMap<(Shelf, AssignmentKey), (Assignment, usize)>,
    /// A bit for each size of block that has been used since the index was last empty.
    levels: u32,
}

impl PinnedAreas {
    fn key(grid: &Grid, pin: &Assignment) -> (Shelf, AssignmentKey) {
        let CellRange { min, max } = pin.area.bounds(grid);
        let extent = (max.x - min.x).max(max.y - min.y).max(max.z - min.z);
        let level = u32::BITS - extent.leading_zeros();
        ((level, block(min, level)), pin.key())
    }

    /// Counts one more pin, and says whether it is the first with its area and tier.
    pub fn hold(&mut self, grid: &Grid, pin: Assignment) -> bool {
        let key = Self::key(grid, &pin);
        self.levels |= 1 << key.0.0;
        let (_, count) = self.held.entry(key).or_insert((pin, 0));
        *count += 1;
        *count == 1
    }

    /// Counts one pin less, and says whether it was the last with its area and tier.
    pub fn release(&mut self, grid: &Grid, pin: Assignment) -> bool {
        let Entry::Occupied(mut entry) = self.held.entry(Self::key(grid, &pin)) else {
            return false;
        };
        entry.get_mut().1 -= 1;
        if entry.get().1 > 0 {
            return false;
        }
        entry.remove();
        if self.held.is_empty() {
            self.levels = 0;
        }
        true
    }

    /// Each distinct area and tier, in an order that depends on nothing else.
    #[cfg(feature = "serde")]
    pub fn iter(&self) -> impl Iterator<Item = &Assignment> {
        self.held.values().map(|it| &it.0)
    }

    /// Visits the distinct pins that cover `cell`.
    #[inline]
    pub fn for_each_over(&self, grid: &Grid, cell: Cell, mut visit: impl FnMut(&Assignment)) {
        for level in crate::util::set_bits(self.levels.into()) {
            let max = block(cell, level);
            let [x, y, z] = (max.to_array()).map(|it| it.saturating_sub(level.min(1)));
            let min = Cell::new(x, y, z);
            CellRange { min, max }.for_each(|block| {
                let shelf = (level, block);
                let from_shelf = self.held.range((shelf, AssignmentKey::default())..);
                let pins = from_shelf
                    .take_while(|it| it.0.0 == shelf)
                    .map(|it| &it.1.0);
                let pins = pins.filter(|pin| pin.area.covers(grid, cell));
                (pins.filter(|pin| pin.area.bounds(grid).contains(cell))).for_each(&mut visit);
            });
        }
    }
}

fn block(cell: Cell, level: u32) -> Cell {
    Cell::new(cell.x >> level, cell.y >> level, cell.z >> level)
}
