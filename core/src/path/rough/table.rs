//! The way to one tile of a cluster from all of the others.
//!
//! Tables are made eight at a time, by passes over the rows that relax all eight distances at
//! once. That has no queue and no branch, so it is many times faster than eight searches.

use super::layout::{Layout, TILES};
use super::meter::{self, Meter};
use crate::path::Moves;
use crate::path::topology::{DIRECTIONS, FIRST_DIAGONAL, HEX};

/// The tables that are made together.
pub(super) const BATCH: usize = 8;

/// The cost of entering each tile of a cluster, or 0.
pub(super) type Costs = [u16; TILES];

/// A distance for each table of a batch. No shortest path in a cluster reaches 2²⁴, so every step
/// makes a distance larger, and the directions that follow from them form no loop.
type Lanes = [f32; BATCH];

/// √2 to so few bits that sums are exact, and equal ways tie.
const DIAGONAL: f32 = 181.0 / 128.0;
/// Passes end when one gains less than so many typical steps anywhere. A quarter of this takes a
/// fifth more time, for routes that are under 1% cheaper.
const TOLERANCE: f32 = 4.0;
/// The direction of the target itself, and of a tile that does not lead there.
const STOP: u8 = 15;
/// Room on both sides of the distances, so that a step off the cluster needs no test.
const MARGIN: usize = 64;

/// The direction of the next step from each tile, in half a byte.
#[derive(Clone, Debug)]
pub(super) struct Table {
    directions: [u8; TILES / 2],
}

impl Table {
    #[inline]
    fn direction(&self, tile: u8) -> u8 {
        self.directions[usize::from(tile) % (TILES / 2)] >> (tile / 128 * 4) & 15
    }

    /// Walks from a tile as far as the table leads, and returns where that is. `run` is given
    /// each straight run: its direction, its steps, and the summed costs of the tiles it enters.
    #[inline]
    pub fn walk(
        &self,
        (moves, costs): (Moves, &Costs),
        mut tile: u8,
        meter: &mut Meter,
        mut run: impl FnMut(usize, u32, u64),
    ) -> u8 {
        let mut direction = self.direction(tile);
        while direction != STOP {
            let heading = direction;
            let offset = Layout::of(moves).offset(heading.into()) as u8;
            let (mut steps, mut sum) = (0, 0);
            while direction == heading {
                tile = tile.wrapping_add(offset);
                (steps, sum) = (steps + 1, sum + u64::from(costs[usize::from(tile)]));
                direction = self.direction(tile);
            }
            meter.charge(meter::TURN + meter::STEP * u64::from(steps), 1);
            run(heading.into(), steps, sum);
        }
        tile
    }

    /// The cost of the walk from a tile to the table's `target`, if it leads there.
    #[inline]
    pub fn cost(
        &self,
        ground: (Moves, &Costs),
        [from, target]: [u8; 2],
        meter: &mut Meter,
    ) -> Option<u64> {
        let mut cost = 0;
        let add = |direction, _, sum| cost += sum * ground.0.length(direction);
        (self.walk(ground, from, meter, add) == target).then_some(cost)
    }
}

/// The distances from every tile of a cluster to a batch of targets.
pub(super) struct Sweep {
    distances: [Lanes; TILES + 2 * MARGIN],
    /// The cost of each step from each tile. It is infinite where there is none.
    steps: [[f32; TILES]; DIRECTIONS.len()],
}

impl Sweep {
    /// Makes the tables for at most [`BATCH`] passable targets, and lends their distances.
    pub fn run<T>(
        moves: Moves,
        costs: &Costs,
        targets: &[u8],
        meter: &mut Meter,
        finish: impl FnOnce(&Self, [Table; BATCH]) -> T,
    ) -> T {
        let mut sweep = Self {
            distances: [[f32::INFINITY; BATCH]; TILES + 2 * MARGIN],
            steps: [[f32::INFINITY; TILES]; DIRECTIONS.len()],
        };
        for (lane, &target) in targets.iter().enumerate() {
            sweep.distances[MARGIN + usize::from(target)][lane] = 0.0;
        }
        let tables = match moves {
            Moves::Four => sweep.solve::<4>(costs, meter),
            Moves::Six => sweep.solve::<6>(costs, meter),
            Moves::Eight => sweep.solve::<8>(costs, meter),
            Moves::Hex => sweep.solve::<HEX>(costs, meter),
        };
        finish(&sweep, tables)
    }

    /// The distance from a tile to each target, in steps of cost 1.
    pub fn distances(&self, tile: u8) -> Lanes {
        self.distances[MARGIN + usize::from(tile)]
    }

    fn solve<const WAYS: usize>(&mut self, costs: &Costs, meter: &mut Meter) -> [Table; BATCH] {
        self.price_steps::<WAYS>(costs);
        // A tile that is reached for the first time gains without limit, so none is left out.
        let tolerance = TOLERANCE * mean_cost(costs);
        let mut passes = 1;
        self.pass::<WAYS, true>(tolerance);
        loop {
            passes += 1;
            let gained = match passes % 2 {
                0 => self.pass::<WAYS, false>(tolerance),
                _ => self.pass::<WAYS, true>(tolerance),
            };
            if !gained {
                break;
            }
        }
        meter.charge(
            meter::TABLES + meter::SWEEP * passes,
            Moves::of_ways(WAYS).count(),
        );
        self.tables::<WAYS>()
    }

    fn price_steps<const WAYS: usize>(&mut self, costs: &Costs) {
        let layout = const { layout_of(WAYS) };
        let mut entering = [f32::INFINITY; TILES + 2 * MARGIN];
        for (price, &cost) in entering[MARGIN..].iter_mut().zip(costs) {
            *price = if cost == 0 { *price } else { cost.into() };
        }
        let beyond = |direction| &entering[shifted(layout, 0, direction)..][..TILES];
        for face in 0..if WAYS == 6 { 6 } else { 4 } {
            self.steps[face].copy_from_slice(beyond(face));
            // A step over the edge would wrap around to another row.
            let (side, stride) = (
                layout.sides()[face / 2] as usize,
                layout.strides()[face / 2],
            );
            let edge = if face % 2 == 0 { side - 1 } else { 0 };
            for slab in self.steps[face].chunks_exact_mut(side * stride) {
                slab[edge * stride..][..stride].fill(f32::INFINITY);
            }
        }
        for &slant in Moves::of_ways(WAYS).slants() {
            self.steps[slant].copy_from_slice(beyond(slant));
            // The margins stop a step over the top or the bottom.
            let side = layout.sides()[0] as usize;
            let edge = if DIRECTIONS[slant][0] > 0 {
                side - 1
            } else {
                0
            };
            for row in self.steps[slant].chunks_exact_mut(side) {
                row[edge] = f32::INFINITY;
            }
        }
        for corner in 0..if WAYS == 8 { 4 } else { 0 } {
            let direction = FIRST_DIAGONAL + corner;
            for (tile, &price) in beyond(direction).iter().enumerate() {
                let sides = self.steps[corner % 2][tile] + self.steps[2 + corner / 2][tile];
                let is_free = sides < f32::INFINITY;
                self.steps[direction][tile] = if is_free { price * DIAGONAL } else { sides };
            }
        }
    }

    /// Relaxes each row from the rows before it and then along itself, both ways. Returns whether
    /// a distance fell by more than `tolerance`.
    fn pass<const WAYS: usize, const UP: bool>(&mut self, tolerance: f32) -> bool {
        let layout = const { layout_of(WAYS) };
        let width = layout.sides()[0] as usize;
        let behind: &[usize] = match (WAYS, UP) {
            (4, true) => &[3],
            (4, false) => &[2],
            (6, true) => &[3, 5],
            (6, false) => &[2, 4],
            (HEX, true) => &[3, 8],
            (HEX, false) => &[2, 7],
            (_, true) => &[3, 8, 9],
            (_, false) => &[2, 6, 7],
        };
        let mut gain = [0.0; BATCH];
        let mut row = [[0.0; BATCH]; 16];
        for number in 0..TILES / width {
            let first = width
                * if UP {
                    number
                } else {
                    TILES / width - 1 - number
                };
            let mut carried = [f32::INFINITY; BATCH];
            for (tile, kept) in (first..first + width).zip(&mut row) {
                let mut best = self.distances[MARGIN + tile];
                for &direction in behind {
                    let there = self.distances[shifted(layout, tile, direction)];
                    best = relaxed(best, there, self.steps[direction][tile]);
                }
                carried = relaxed(best, carried, self.steps[1][tile]);
                *kept = carried;
            }
            for x in (0..width).rev() {
                carried = relaxed(row[x], carried, self.steps[0][first + x]);
                let old = std::mem::replace(&mut self.distances[MARGIN + first + x], carried);
                for lane in 0..BATCH {
                    // Infinity less infinity is not a number, which the comparison passes over.
                    let fall = old[lane] - carried[lane];
                    gain[lane] = if fall > gain[lane] { fall } else { gain[lane] };
                }
            }
        }
        gain.iter().any(|&gain| gain > tolerance)
    }

    /// Gives each tile the first direction that its distance allows, which keeps runs long.
    fn tables<const WAYS: usize>(&self) -> [Table; BATCH] {
        let layout = const { layout_of(WAYS) };
        let mut chosen = [[0_i32; BATCH]; TILES];
        for (tile, chosen) in chosen.iter_mut().enumerate() {
            let here =
                self.distances[MARGIN + tile].map(|it| if it < f32::MAX { it } else { -1.0 });
            *chosen = [STOP.into(); BATCH];
            for way in (0..const { Moves::of_ways(WAYS).count() }).rev() {
                let direction = const { Moves::of_ways(WAYS) }.direction(way);
                let there = self.distances[shifted(layout, tile, direction)];
                for lane in 0..BATCH {
                    let leads = there[lane] + self.steps[direction][tile] <= here[lane];
                    chosen[lane] = if leads {
                        direction as i32
                    } else {
                        chosen[lane]
                    };
                }
            }
        }
        std::array::from_fn(|lane| Table {
            directions: std::array::from_fn(|tile| {
                (chosen[tile][lane] | chosen[tile + TILES / 2][lane] << 4) as u8
            }),
        })
    }
}

/// The mean cost of the passable tiles.
pub(super) fn mean_cost(costs: &Costs) -> f32 {
    let sum: u32 = costs.iter().map(|&cost| u32::from(cost)).sum();
    let open: u16 = costs.iter().map(|&cost| u16::from(cost != 0)).sum();
    sum as f32 / f32::from(open.max(1))
}

const fn layout_of(ways: usize) -> Layout {
    Layout::of(Moves::of_ways(ways))
}

/// Where the tile one step on is in an array with margins.
#[inline(always)]
fn shifted(layout: Layout, tile: usize, direction: usize) -> usize {
    (MARGIN + tile).wrapping_add_signed(layout.offset(direction))
}

#[inline(always)]
fn relaxed(mut best: Lanes, there: Lanes, step: f32) -> Lanes {
    for lane in 0..BATCH {
        let through = there[lane] + step;
        best[lane] = if through < best[lane] {
            through
        } else {
            best[lane]
        };
    }
    best
}
