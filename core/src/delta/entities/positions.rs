//! Where the store finds each entity's position.
//!
//! Every position that a tick checks passes through here, whether or not a reader sees it. So those
//! of a scan stay in the scan's own copy, which a publication takes over whole.

use super::store::BlockId;
use crate::ids::{HostIndex, Id, Slot};
use crate::space::{Coords, Grid, Point, PointColumn, PointKind, ScanRow, ScannedRows};
use crate::util::IdVec;

/// The finite positions that a tick has probed so far. They wait here so that readers on other
/// threads never see half of a tick.
#[derive(Debug, Default)]
pub(super) struct Observations {
    indices: Vec<HostIndex>,
    points: PointColumn,
}

impl Observations {
    #[inline(always)]
    pub fn push(&mut self, index: HostIndex, point: impl Point) {
        self.points.write(self.indices.len(), &[point], |&it| it);
        self.indices.push(index);
    }

    pub fn indices(&self) -> &[HostIndex] {
        &self.indices
    }

    /// Empties the list, and frees what a burst has left unused.
    pub fn clear(&mut self) {
        const ALWAYS_KEPT: usize = 1 << 13;
        let needed = self.indices.len().max(ALWAYS_KEPT);
        self.indices.clear();
        if self.indices.capacity() > 8 * needed {
            self.indices.shrink_to(2 * needed);
            self.points = PointColumn::default();
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        crate::util::bytes(&self.indices) + self.points.bytes()
    }
}

#[derive(Clone, Copy, Debug)]
struct Whereabouts {
    block: BlockId,
    row: ScanRow,
}

const NOWHERE: Whereabouts = Whereabouts {
    block: BlockId::NONE,
    row: ScanRow::NONE,
};

/// Each slot's last finite position, and the block that it stands in.
#[derive(Debug, Default)]
pub(super) struct Positions {
    whereabouts: IdVec<Slot, Whereabouts>,
    by_row: PointColumn,
    /// For those without a row.
    by_slot: PointColumn,
}

impl Positions {
    #[inline(always)]
    fn of(&self, slot: Slot) -> Whereabouts {
        *self.whereabouts.get(slot).unwrap_or(&NOWHERE)
    }

    /// The block of `slot`, or [`BlockId::NONE`].
    #[inline(always)]
    pub fn block(&self, slot: Slot) -> BlockId {
        self.of(slot).block
    }

    #[inline]
    pub fn set_block(&mut self, slot: Slot, block: BlockId) {
        self.whereabouts.grow_to(slot, NOWHERE).block = block;
    }

    /// Looks up the points on `grid` of slots that have one, and says whether any is scanned.
    #[inline]
    pub fn fill<'a>(
        &self,
        grid: &Grid,
        places: impl Iterator<Item = (Slot, &'a mut [f64; 3])>,
    ) -> bool {
        // The loop is compiled for each type of point.
        match [&self.by_row, &self.by_slot]
            .map(PointColumn::kind)
            .into_iter()
            .flatten()
            .next()
        {
            Some(PointKind::SinglePlanar) => self.fill_as::<[f32; 2]>(grid, places),
            Some(PointKind::Single) => self.fill_as::<[f32; 3]>(grid, places),
            Some(PointKind::DoublePlanar) => self.fill_as::<[f64; 2]>(grid, places),
            Some(PointKind::Double) | None => self.fill_as::<[f64; 3]>(grid, places),
        }
    }

    fn fill_as<'a, P: Point>(
        &self,
        grid: &Grid,
        places: impl Iterator<Item = (Slot, &'a mut [f64; 3])>,
    ) -> bool {
        places.fold(false, |is_any_scanned, (slot, point)| {
            let row = self.of(slot).row.some();
            *point = grid.lift(match row {
                Some(row) => self.by_row.read::<P>(row.index()),
                None => self.by_slot.read::<P>(slot.index()),
            });
            is_any_scanned | row.is_some()
        })
    }

    /// The position of `slot`, if it has had a finite one.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Option<Coords> {
        match self.of(slot).row.some() {
            Some(row) => self.by_row.get(row.index()),
            None => self.by_slot.get(slot.index()),
        }
    }

    /// Brings into the cache what [`set`](Self::set) needs for `slots`.
    #[inline]
    pub fn prefetch(&self, slots: impl Iterator<Item = Slot>) {
        std::hint::black_box(slots.fold(0, |sum, it| sum ^ self.by_slot.first_word(it.index())));
    }

    /// Gives `slot` the position at a place in `seen`, and says whether that is another.
    #[inline(always)]
    pub fn set(&mut self, slot: Slot, seen: &Observations, at: usize) -> bool {
        self.by_slot.copy(slot.index(), &seen.points, at)
    }

    /// Gives `slot` its row in the scan that [`take_rows`](Self::take_rows) takes next. Without one
    /// it keeps its position.
    #[inline]
    pub fn set_row(&mut self, slot: Slot, row: Option<ScanRow>) {
        let known = &mut self.whereabouts.grow_to(slot, NOWHERE).row;
        let old = std::mem::replace(known, row.unwrap_or(ScanRow::NONE));
        if let (Some(old), None) = (old.some(), row) {
            self.by_slot.copy(slot.index(), &self.by_row, old.index());
        }
    }

    pub fn take_rows(&mut self, scanned: &mut ScannedRows) {
        scanned.hand_over(&mut self.by_row);
    }

    /// Forgets all about `slot`, which must have a block.
    pub fn forget(&mut self, slot: Slot) {
        self.whereabouts[slot] = NOWHERE;
        self.by_slot.blank(slot.index());
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        self.whereabouts.bytes() + self.by_row.bytes() + self.by_slot.bytes()
    }
}
