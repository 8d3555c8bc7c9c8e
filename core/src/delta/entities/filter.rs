//! Which entities a reader is shown.

use super::store::Row;
use crate::space::Grid;
use crate::tier::{Area, Zone};

/// Where an entity stands for a reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Inside,
    /// Outside the area but within its margin: it is shown only if it was shown before.
    Margin,
    Outside,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Filter {
    pub area: Option<Zone>,
    pub margin: f64,
    pub categories: Option<u32>,
}

impl Filter {
    #[inline]
    pub fn reach(&self, grid: &Grid, row: &Row) -> Reach {
        let holds = |zone: Zone| zone.contains(grid, row.position);
        match self.area {
            _ if (self.categories).is_some_and(|mask| mask & row.categories == 0) => Reach::Outside,
            None => Reach::Inside,
            Some(area) if holds(area) => Reach::Inside,
            Some(area) if self.margin > 0.0 && holds(area.grown(self.margin)) => Reach::Margin,
            Some(_) => Reach::Outside,
        }
    }

    /// The cells that can hold an entity that is not outside, or `None` for all.
    pub fn cells(&self, grid: &Grid) -> Option<Area> {
        // A grid is refused unless its rounding errors are less than half of this.
        let rounding = grid.cell_size() / 512.0;
        let reach = self.margin + grid.margin() + rounding;
        Some(self.area?.grown(reach).on(grid))
    }
}
