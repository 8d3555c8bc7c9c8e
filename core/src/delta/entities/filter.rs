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
    /// Tells where the entities of `grid` stand.
    #[inline]
    pub fn on(&self, grid: &Grid) -> impl Fn(&Row) -> Reach + use<> {
        let (mask, inner) = (self.categories, self.area.map(|it| it.points_on(grid)));
        let outer = self.area.filter(|_| self.margin > 0.0);
        let outer = outer.map(|it| it.grown(self.margin).points_on(grid));
        #[inline(always)]
        move |row| match (&inner, &outer) {
            _ if mask.is_some_and(|mask| mask & row.categories == 0) => Reach::Outside,
            (None, _) => Reach::Inside,
            (Some(inner), _) if inner.contains(&row.position) => Reach::Inside,
            (_, Some(outer)) if outer.contains(&row.position) => Reach::Margin,
            _ => Reach::Outside,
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
