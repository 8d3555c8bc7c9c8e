//! The lengths that landmark distances are measured in.
//!
//! A step costs the tile that it enters, so the way there and the way back differ. Counting half
//! of each end instead makes them equal, and changes the cost of any path between two tiles by
//! the same amount: half the difference of their costs. One table then bounds both directions.
//! Where a step still differs by direction, as a diagonal or a link does, the lower length counts.

use crate::path::cost::{DIAGONAL, STRAIGHT};
use crate::path::topology::Pos;
use crate::path::{Moves, NavMap};

/// Lengths are worked out in fixed point, with this many bits after the point.
const POINT: u32 = 16;
/// Table units to a straight step, finest first. Lengths are rounded down, and with these a diagonal
/// loses least by it. Without diagonals 2 is exact. Below 2, each scale is half the last.
const RUNGS: [u64; 6] = [58, 34, 17, 10, 5, 2];

/// How many table units a step counts for. The finer the scale, the sooner 16 bits run out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scale {
    /// The table units of half a straight step, and of what a diagonal adds to a straight step.
    half: u64,
    extra: u64,
    /// The cost of one table unit.
    unit: i64,
}

impl Scale {
    fn new(half: u64) -> Self {
        Self {
            half,
            extra: 2 * half * (DIAGONAL - STRAIGHT) / STRAIGHT,
            unit: ((STRAIGHT << (2 * POINT - 1)) / half) as i64,
        }
    }

    /// The finest scale that the map's distances are likely to fit.
    pub fn guess(map: &NavMap) -> Self {
        let finest = if map.grid.moves == Moves::Eight {
            RUNGS[0]
        } else {
            2
        };
        // Paths avoid dear tiles, so one across the map costs about its side times the median.
        let across = (map.passable_tiles().isqrt() * u64::from(map.census.median())).max(1);
        let mut scale = Self::new(finest << (POINT - 1));
        while (2 * across * scale.half) >> POINT > u16::MAX.into()
            && let Some(coarser) = scale.coarser()
        {
            scale = coarser;
        }
        scale
    }

    pub fn coarser(self) -> Option<Self> {
        let mut rungs = RUNGS.into_iter().map(|rung| rung << (POINT - 1));
        let half = rungs.find(|&it| it < self.half).unwrap_or(self.half / 2);
        (half > 0).then(|| Self::new(half))
    }

    /// Visits each neighbour of a passable tile, by a step in either direction, with its length.
    #[inline(always)]
    pub fn each_edge(self, map: &NavMap, id: u32, mut visit: impl FnMut(u32, u16)) {
        let (grid, here) = (&map.grid, u64::from(map.grid.cost(id)));
        let narrow = |length: u64| (length >> POINT).min(u16::MAX.into()) as u16;
        let ours = share(map, id, here);
        grid.any_neighbours(
            id,
            #[inline(always)]
            |direction, other, there| {
                let there = u64::from(there);
                let theirs = share(map, other, there);
                let extra = if !grid.moves.passes_a_corner(direction) {
                    0
                } else {
                    self.extra
                };
                let out = (2 * there - theirs + ours) * self.half + there * extra;
                let back = (2 * here - ours + theirs) * self.half + here * extra;
                visit(other, narrow(out.min(back)));
            },
        );
        if map.links.touch(id) {
            let pos: Pos = grid.pos_of(id);
            let links = map.links.leaving(pos).iter().chain(map.links.entering(pos));
            for link in links.filter(|it| !it.uncertain) {
                let other = grid.id(if link.to == pos { link.from } else { link.to });
                visit(other, narrow(2 * (link.cost / STRAIGHT) * self.half));
            }
        }
    }

    /// A lower bound on the cost of a path whose ends are `gap` apart in a table, and whose end
    /// has `gain` more of a [`share`] than its start.
    #[inline(always)]
    pub fn cost(self, gap: u16, gain: i64) -> u64 {
        let cost = i64::from(gap) * self.unit + gain * (STRAIGHT << (POINT - 1)) as i64;
        (cost >> POINT).max(0) as u64
    }
}

/// How much of a tile's cost is moved from the step that enters it to the step that leaves, in
/// halves. The end of a link moves none, or a cheap link onto a dear tile would be negative.
#[inline(always)]
pub(super) fn share(map: &NavMap, id: u32, cost: u64) -> u64 {
    if map.links.touch(id) { 0 } else { cost }
}
