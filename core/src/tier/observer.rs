//! An observer's rings, placed on a grid.

use super::rings::{NO_RING, RINGED};
use super::{Area, Rings, Tier};
use crate::space::{Cell, CellRange, Grid};

/// An observer's rings at its position in this tick.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Observer {
    centre: [f64; 3],
    /// The enter and leave distances of the coarse, reduced and full ring, as scaled.
    rings: [(f64, f64); 3],
}

/// The highest ring within whose enter distance a cell lies, and the same for the leave distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Sight {
    pub enter: Tier,
    pub leave: Tier,
}

impl Sight {
    pub const NONE: Self = Self {
        enter: Tier::Dormant,
        leave: Tier::Dormant,
    };
}

impl Observer {
    /// One that sees no cell.
    pub(super) const BLIND: Self = Self {
        centre: [0.0; 3],
        rings: [NO_RING; 3],
    };

    #[inline(always)]
    pub fn new(centre: [f64; 3], rings: &Rings, scale: f64) -> Self {
        let mut rings = rings.0;
        if scale != 1.0 {
            for (enter, leave) in rings.iter_mut().filter(|it| **it != NO_RING) {
                (*enter, *leave) = (
                    (*enter * scale).min(f64::MAX),
                    (*leave * scale).min(f64::MAX),
                );
            }
        }
        Self { centre, rings }
    }

    /// Its centre and its rings, as scaled.
    #[cfg(feature = "serde")]
    pub fn rings(&self) -> ([f64; 3], Rings) {
        let add =
            |rings: Rings, (tier, (enter, leave))| rings.ring(tier, enter, leave).unwrap_or(rings);
        let all = RINGED.into_iter().zip(self.rings);
        (self.centre, all.fold(Rings::new(), add))
    }

    /// A range that holds every cell that it sees, if it has a ring.
    pub(super) fn bounds(&self, grid: &Grid) -> Option<CellRange> {
        let reach = self.rings.iter().fold(-1.0, |most, it| it.1.max(most));
        (reach >= 0.0).then(|| Area::Sphere(self.centre, reach).bounds(grid))
    }

    #[inline]
    pub(super) fn sight(&self, grid: &Grid, cell: Cell) -> Sight {
        let squared = grid.distance_squared(cell, self.centre);
        let mut sight = Sight::NONE;
        for (tier, (enter, leave)) in RINGED.into_iter().zip(self.rings) {
            // The square keeps the sign, so a ring that is lacking reaches nothing.
            if squared <= enter * enter.abs() {
                sight.enter = tier;
            }
            if squared <= leave * leave.abs() {
                sight.leave = tier;
            }
        }
        sight
    }
}
