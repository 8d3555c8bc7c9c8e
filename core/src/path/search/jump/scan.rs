//! Finds the edges that leave a tile, by sweeps and scans over the bit lines.

use super::graph::{Edge, JumpGraph, Point};
use crate::path::search::queue::ones;

/// The directions worth taking from a tile: a bit for each of the four straight ones, in the
/// grid's order, and then one for each diagonal. Four-way search ignores the diagonal bits.
pub(super) type Cone = u8;
pub(super) const EVERY_WAY: Cone = 0xff;

/// How many steps each of the four sweeps can take. Four-way search uses the first and the third.
pub(super) type Reach = [u32; 4];

/// A bit for each sweep of a cone. The low bit of its place says west, and the high bit north.
#[inline(always)]
pub(super) fn sweeps<const DIAGONAL: bool>(cone: Cone) -> u8 {
    if DIAGONAL {
        cone >> 4
    } else {
        cone >> 2 & 1 | cone >> 1 & 4
    }
}

/// Where a diagonal sweep is after so many steps.
#[inline]
pub(super) fn swept(from: Point, sweep: usize, steps: u32) -> Point {
    let along = |axis: usize| {
        if sweep >> axis & 1 == 0 {
            from[axis] + steps
        } else {
            from[axis] - steps
        }
    };
    [along(0), along(1)]
}

/// The cone after arriving in each straight direction, for each 3 x 3 pattern of passable tiles.
static CONES: [[Cone; 4]; 512] = {
    const CENTRE: i32 = 4;
    const OFFSETS: [i32; 4] = [1, -1, 3, -3];
    let mut cones = [[0; 4]; 512];
    let mut case = 0;
    while case < 512 * 8 {
        let (open, arrival) = (case / 8, case / 2 % 4);
        let side = (arrival & 2 ^ 2) + case % 2;
        let (behind, beside) = (CENTRE - OFFSETS[arrival], CENTRE + OFFSETS[side]);
        if open >> behind & open >> beside & !(open >> (behind + OFFSETS[side])) & 1 != 0 {
            let (x, y) = if arrival < side {
                (arrival, side)
            } else {
                (side, arrival)
            };
            cones[open][arrival] |= 1 << arrival | 1 << side | 16 << (x % 2 + y % 2 * 2);
        }
        case += 1;
    }
    cones
};

impl JumpGraph {
    /// Where a path may go on from a corner, for each straight direction that it may arrive in.
    /// A cone is empty if no scan in its direction stops there.
    #[inline(always)]
    pub(super) fn cones(&self, at: Point) -> [Cone; 4] {
        let (bit, pitch) = (self.row_bit(at) - 1, self.rows.pitch);
        let row = |bit: usize| self.rows.open.window(bit) as usize & 7;
        CONES[row(bit - pitch) | row(bit) << 3 | row(bit + pitch) << 6]
    }

    /// Visits the edges that leave a tile within a cone, and notes how far its sweeps go.
    #[inline(always)]
    pub(super) fn explore<const DIAGONAL: bool>(
        &self,
        from: Point,
        cone: Cone,
        reach: &mut Reach,
        mut visit: impl FnMut(Edge),
    ) {
        self.scan_cone(from, cone & if DIAGONAL { 15 } else { 3 }, &mut visit);
        for sweep in ones(sweeps::<DIAGONAL>(cone).into()) {
            reach[sweep] = match (DIAGONAL, sweep) {
                (true, _) => self.sweep(from, sweep, u32::MAX, &mut visit),
                (false, 0) => self.sweep_column::<2>(from, &mut visit),
                (false, _) => self.sweep_column::<3>(from, &mut visit),
            };
        }
    }

    /// Visits the edges that go straight from the tile.
    #[inline(always)]
    pub(super) fn scan_cone(&self, from: Point, cone: Cone, visit: &mut impl FnMut(Edge)) {
        if cone & 1 != 0 {
            self.scan::<0>(from, visit);
        }
        if cone & 2 != 0 {
            self.scan::<1>(from, visit);
        }
        if cone & 4 != 0 {
            self.scan::<2>(from, visit);
        }
        if cone & 8 != 0 {
            self.scan::<3>(from, visit);
        }
    }

    /// Takes at most so many diagonal steps, scans from each, and returns how many it took.
    #[inline(always)]
    pub(super) fn sweep(
        &self,
        from: Point,
        sweep: usize,
        most: u32,
        visit: &mut impl FnMut(Edge),
    ) -> u32 {
        match sweep {
            0 => self.sweep_diagonal::<0, 2>(from, most, visit),
            1 => self.sweep_diagonal::<1, 2>(from, most, visit),
            2 => self.sweep_diagonal::<0, 3>(from, most, visit),
            _ => self.sweep_diagonal::<1, 3>(from, most, visit),
        }
    }

    /// Visits the corner that a straight scan ends on, if any. Returns whether it took a step.
    #[inline(always)]
    fn scan<const DIRECTION: usize>(&self, from: Point, visit: &mut impl FnMut(Edge)) -> bool {
        let (axis, back) = (DIRECTION / 2, DIRECTION % 2 == 1);
        let lines = [&self.rows, &self.columns][axis];
        if !lines.has_corners(from[1 - axis] as usize) {
            let pitch = self.rows.pitch as isize;
            return self.rows.open.get(
                self.row_bit(from)
                    .wrapping_add_signed([1, -1, pitch, -pitch][DIRECTION]),
            );
        }
        let (distance, found) = lines.scan(
            lines.bit(from[axis] as usize, from[1 - axis] as usize),
            back,
        );
        if found {
            let mut to = from;
            to[axis] = if back {
                to[axis] - distance as u32
            } else {
                to[axis] + distance as u32
            };
            visit(Edge {
                node: self.number(to) * 4 + DIRECTION as u32,
                to: self.pack(to),
            });
        }
        found | (distance > 1)
    }

    #[inline(always)]
    fn sweep_diagonal<const X: usize, const Y: usize>(
        &self,
        from: Point,
        most: u32,
        visit: &mut impl FnMut(Edge),
    ) -> u32 {
        let (dx, dy) = (if X == 0 { 1 } else { -1 }, if Y == 2 { 1 } else { -1 });
        let (across, down) = (dx as isize, dy as isize * self.rows.pitch as isize);
        let open = |bit: usize, offset| self.rows.open.get(bit.wrapping_add_signed(offset));
        let (mut at, mut bit) = (from, self.row_bit(from));
        let mut free = open(bit, across) & open(bit, down);
        let mut steps = 0;
        while free & open(bit, across + down) & (steps < most) {
            steps += 1;
            at = [at[0].wrapping_add_signed(dx), at[1].wrapping_add_signed(dy)];
            bit = bit.wrapping_add_signed(across + down);
            if self.visit_hub(at, visit) {
                break;
            }
            free = self.scan::<X>(at, visit) & self.scan::<Y>(at, visit);
        }
        steps
    }

    #[inline(always)]
    fn sweep_column<const Y: usize>(&self, from: Point, visit: &mut impl FnMut(Edge)) -> u32 {
        let dy = if Y == 2 { 1 } else { -1 };
        let down = dy as isize * self.rows.pitch as isize;
        let mut at = from;
        while self
            .rows
            .open
            .get(self.row_bit(at).wrapping_add_signed(down))
        {
            at[1] = at[1].wrapping_add_signed(dy);
            if self.visit_hub(at, visit) {
                break;
            }
            self.scan::<0>(at, visit);
            self.scan::<1>(at, visit);
        }
        at[1].abs_diff(from[1])
    }

    #[inline(always)]
    fn visit_hub(&self, at: Point, visit: &mut impl FnMut(Edge)) -> bool {
        let is_hub = self.is_hub(at);
        if is_hub {
            visit(Edge {
                node: self.number(at) * 4,
                to: self.pack(at),
            });
        }
        is_hub
    }
}
