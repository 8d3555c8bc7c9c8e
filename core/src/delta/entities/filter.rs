//! Which entities a reader is shown.

use super::store::Row;
use crate::space::Grid;
use crate::tier::{Area, Zone, ZonePoints};
use crate::util::bits_where;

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
    /// Readies it for the entities of `grid`.
    pub fn on(&self, grid: &Grid) -> Sieve {
        let outer = self.area.filter(|_| self.margin > 0.0);
        Sieve {
            categories: self.categories,
            inner: self.area.map(|it| it.points_on(grid)),
            outer: outer.map(|it| it.grown(self.margin).points_on(grid)),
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

/// A filter on one grid.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sieve {
    categories: Option<u32>,
    inner: Option<ZonePoints>,
    /// The area with its margin, if it has one.
    outer: Option<ZonePoints>,
}

/// Where up to 64 entities stand, with a bit for each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reaches {
    inside: u64,
    /// Those that are inside or in the margin.
    pub near: u64,
}

impl Sieve {
    #[inline]
    pub fn sift(&self, rows: &[Row]) -> Reaches {
        let wanted = match self.categories {
            Some(mask) => bits_where(rows.iter(), |row| mask & row.categories != 0),
            None => u64::MAX.unbounded_shr(64 - rows.len() as u32),
        };
        let within = |zone: &ZonePoints| wanted & zone.select(rows.iter().map(|it| &it.position));
        let inside = self.inner.as_ref().map_or(wanted, within);
        let near = inside | self.outer.as_ref().map_or(0, within);
        Reaches { inside, near }
    }

    #[inline]
    pub fn reach(&self, row: &Row) -> Reach {
        self.sift(std::slice::from_ref(row)).of(0)
    }
}

impl Reaches {
    #[inline]
    pub fn of(self, at: u32) -> Reach {
        match (self.inside >> at & 1, self.near >> at & 1) {
            (1, _) => Reach::Inside,
            (_, 1) => Reach::Margin,
            _ => Reach::Outside,
        }
    }
}
