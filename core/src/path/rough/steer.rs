//! What leads a search between clusters towards its goal.

use std::f32::consts::SQRT_2;

use super::cluster::{Cluster, Exit, STEP_WEIGHT};
use super::graph::Node;
use super::landmarks::{LANES, Landmarks, Row};
use super::layout::Layout;
use super::meter::{self, Meter};
use crate::path::topology::Pos;
use crate::path::{Moves, NavMap};

/// The landmarks that a goal must have distances from, for its route to count as near the best.
const ENOUGH_LANES: usize = LANES / 2;
/// With landmarks, an estimate is a blend of the best lower bound, the bound from the landmarks
/// beyond the goal, and the straight distance. The best bound alone often comes from a landmark
/// behind the search, which rewards every direction alike. These shares gave the fewest nodes for
/// under 4% of extra cost on city, terrain, noise and maze maps.
const BEST: f32 = 0.9;
const AHEAD: f32 = 0.3;
const STRAIGHT: f32 = 0.1;
/// Without landmarks a search begins at this greed. Each time that it has expanded `PATIENCE`
/// nodes more than its progress allows, its greed grows by `GROWTH`, up to `GREEDIEST` times the
/// cost of the ground. So it follows roads where there are some, and still never floods open land.
const BLIND_GREED: f32 = 1.25;
const PATIENCE: f32 = 28.0;
const GROWTH: f32 = 1.2;
const GREEDIEST: f32 = 1.5;
/// The expansions that one tile of progress allows: four for each cluster.
const ALLOWANCE: f32 = 0.25;

/// The exits that are estimated together.
const WIDTH: usize = 4;
type Four = [f32; WIDTH];

/// Some goal tiles that lie together.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Aim {
    /// The least and the greatest distance of any of them from each landmark.
    nearest: Row,
    farthest: Row,
    /// The box around them.
    area: [Pos; 2],
}

#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Steering {
    aims: Vec<Aim>,
    /// How many landmarks had been begun when the aims were last checked.
    begun: u64,
    pub is_guided: bool,
    greed: f32,
    /// Taken off each key, so that keys from before a growth in greed stay comparable.
    discount: f32,
    /// The least estimate of any expanded node, and the expansions beyond the allowance.
    closest: f32,
    strain: f32,
}

impl Steering {
    pub fn reset(&mut self) {
        self.aims.clear();
        (self.is_guided, self.greed, self.discount) = (false, BLIND_GREED, 0.0);
        (self.closest, self.strain) = (f32::MAX, 0.0);
    }

    pub fn aims(&self) -> usize {
        self.aims.len()
    }

    /// Adds a goal tile, as an aim of its own or as a part of the last one. `row` is its distance
    /// from each landmark.
    pub fn aim_at(&mut self, tile: Pos, row: Row, is_apart: bool, landmarks: &Landmarks) {
        self.follow(landmarks);
        if is_apart || self.aims.is_empty() {
            self.aims.push(Aim {
                nearest: [f32::MAX; LANES],
                farthest: [f32::MIN; LANES],
                area: [tile; 2],
            });
        }
        let last = self.aims.len() - 1;
        let aim = &mut self.aims[last];
        let mut known = 0;
        for (lane, distance) in row.into_iter().enumerate() {
            if distance < f32::INFINITY && landmarks.is_complete(lane) {
                aim.nearest[lane] = aim.nearest[lane].min(distance);
                aim.farthest[lane] = aim.farthest[lane].max(distance);
                known += 1;
            } else {
                aim.ignore(lane);
            }
        }
        for (axis, at) in tile.into_iter().enumerate() {
            aim.area[0][axis] = aim.area[0][axis].min(at);
            aim.area[1][axis] = aim.area[1][axis].max(at);
        }
        if known >= ENOUGH_LANES {
            (self.is_guided, self.greed) = (true, 1.0);
        }
    }

    /// Stops using the lanes whose landmarks have moved since the aims were taken.
    pub fn follow(&mut self, landmarks: &Landmarks) {
        for placing in (self.begun..landmarks.begun).take(LANES) {
            for aim in &mut self.aims {
                aim.ignore((placing % LANES as u64) as usize);
            }
        }
        self.begun = landmarks.begun;
    }

    /// Sets the estimates of some new nodes, which are those of a cluster's exits.
    #[inline]
    pub fn estimate(&self, map: &NavMap, cluster: &Cluster, nodes: &mut [Node]) {
        let (moves, cheapest) = (map.grid.moves, tile_weight(map));
        // A link that beats walking makes the straight distance mean nothing.
        let is_straight = !self.is_guided || map.links.shortcuts.is_empty();
        let per_tile = if is_straight { cheapest } else { 0.0 };
        for (nodes, exits) in nodes.chunks_mut(WIDTH).zip(cluster.exits.chunks(WIDTH)) {
            let exit = |place: usize| &exits[place.min(exits.len() - 1)];
            let exits = [exit(0), exit(1), exit(2), exit(3)];
            let mut least = [f32::MAX; WIDTH];
            for aim in &self.aims {
                self.lower(&mut least, aim, (moves, per_tile), exits, &cluster.rows);
            }
            for (node, least) in nodes.iter_mut().zip(least) {
                node.estimate = least;
            }
        }
    }

    /// Lowers the estimates of some exits to those for one aim. As a function of its own, it is
    /// compiled to vector instructions.
    #[inline(never)]
    fn lower(
        &self,
        least: &mut Four,
        aim: &Aim,
        (moves, per_tile): (Moves, f32),
        exits: [&Exit; WIDTH],
        rows: &[Row],
    ) {
        let row = |place: usize| &rows[usize::from(exits[place].gate)];
        let [ahead, behind] = aim.bounds([row(0), row(1), row(2), row(3)]);
        let tiles = aim.distances(moves, exits);
        let shares = match self.is_guided {
            true => [BEST, AHEAD, STRAIGHT],
            false => [0.0, 0.0, 1.0],
        };
        for place in 0..WIDTH {
            let straight = per_tile * tiles[place];
            let best = larger(larger(ahead[place], behind[place]), straight);
            let estimate = shares[0] * best + shares[1] * ahead[place] + shares[2] * straight;
            least[place] = smaller(estimate, least[place]);
        }
    }

    /// The key by which a node with these weights behind and ahead of it is queued.
    #[inline]
    pub fn key(&self, so_far: f32, estimate: f32) -> f32 {
        so_far + self.greed * estimate - self.discount
    }

    /// Notes an expansion in a search without landmarks, and grows its greed if it is slow.
    pub fn adapt(&mut self, map: &NavMap, estimate: f32, cluster: &Cluster) {
        let tile_weight = tile_weight(map);
        let progress = (self.closest - estimate).max(0.0) / tile_weight;
        self.closest = self.closest.min(estimate);
        self.strain = (self.strain + 1.0 - ALLOWANCE * progress).max(0.0);
        let ground = cluster.mean_cost * STEP_WEIGHT / tile_weight;
        if self.strain > PATIENCE && self.greed < GREEDIEST * ground {
            self.discount += (GROWTH - 1.0) * self.greed * self.closest;
            (self.greed, self.strain) = (self.greed * GROWTH, 0.0);
        }
    }

    pub fn bytes(&self) -> usize {
        self.aims.capacity() * size_of::<Aim>()
    }
}

impl Aim {
    fn ignore(&mut self, lane: usize) {
        (self.nearest[lane], self.farthest[lane]) = (f32::MIN, f32::MAX);
    }

    /// Two lower bounds on the weight from gates with these distances: one from the landmarks
    /// that lie beyond the aim, and one from those that lie behind the gate.
    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "a lane indexes three arrays")]
    fn bounds(&self, rows: [&Row; WIDTH]) -> [Four; 2] {
        let (mut ahead, mut behind) = ([0.0; WIDTH], [0.0; WIDTH]);
        for lane in 0..LANES {
            for place in 0..WIDTH {
                let here = rows[place][lane];
                // An unknown distance gives zero times infinity, which `larger` passes over.
                let gap = (here - self.farthest[lane]) + 0.0 * here;
                ahead[place] = larger(gap, ahead[place]);
                behind[place] = larger(self.nearest[lane] - here, behind[place]);
            }
        }
        [ahead, behind]
    }

    /// The steps over open ground from some exits to the box.
    #[inline(always)]
    fn distances(&self, moves: Moves, exits: [&Exit; WIDTH]) -> Four {
        let [low, high] = &self.area;
        let (diagonal, vertical) = match moves {
            Moves::Four | Moves::Hex => (1.0, 0.0),
            Moves::Six => (1.0, 1.0),
            Moves::Eight => (SQRT_2 - 1.0, 0.0),
        };
        let (mut gaps, mut tiles) = ([[0.0; WIDTH]; 3], [0.0; WIDTH]);
        for (axis, gaps) in gaps.iter_mut().enumerate() {
            for (gap, exit) in gaps.iter_mut().zip(exits) {
                let below = low[axis].wrapping_sub(exit.to[axis]) as i32 as f32;
                let above = exit.to[axis].wrapping_sub(high[axis]) as i32 as f32;
                *gap = larger(larger(below, above), 0.0);
            }
        }
        for (place, tiles) in tiles.iter_mut().enumerate() {
            let (x, y, z) = (gaps[0][place], gaps[1][place], gaps[2][place]);
            *tiles = larger(x, y) + diagonal * smaller(x, y) + vertical * z;
        }
        if moves == Moves::Hex {
            for (place, exit) in exits.into_iter().enumerate() {
                // Where the two axes lead opposite ways, each slant does for a step along both.
                if (exit.to[0] < low[0]) != (exit.to[1] < low[1]) {
                    tiles[place] = larger(gaps[0][place], gaps[1][place]);
                }
            }
        }
        tiles
    }
}

/// The weight of a step over the cheapest ground.
#[inline]
fn tile_weight(map: &NavMap) -> f32 {
    map.metric.cheapest.max(1) as u32 as f32 * STEP_WEIGHT
}

/// The distance of any tile of a ready cluster from each landmark.
pub(super) fn row_of(cluster: &Cluster, moves: Moves, pos: Pos, meter: &mut Meter) -> Row {
    let tile = Layout::of(moves).tile(pos);
    let mut row = [f32::INFINITY; LANES];
    cluster.prefetch_all_ways();
    for (gate, known) in cluster.rows.iter().enumerate() {
        let back = cluster.weight_to(moves, tile, gate, meter);
        let weight = cluster.reversed(back, [tile, cluster.gates[gate]]);
        for lane in 0..LANES {
            row[lane] = smaller(known[lane] + weight, row[lane]);
        }
    }
    meter.charge(meter::ESTIMATE, cluster.rows.len());
    row
}

/// Unlike `f32::max`, this is one instruction.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}
