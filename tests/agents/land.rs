//! Maps, and what walking on them costs, worked out without Tierra.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use tierra::path::{Cost, Moves};

pub type Tile = [i32; 2];

/// The cost of a wall.
pub const WALL: u8 = 0;

#[derive(Clone)]
pub struct Land {
    pub size: [i32; 2],
    costs: Vec<u8>,
}

impl Land {
    pub fn new(size: [i32; 2], cost: impl FnMut(Tile) -> u8) -> Self {
        let costs = tiles([0, 0], size).map(cost).collect();
        Self { size, costs }
    }

    pub fn open(size: [i32; 2]) -> Self {
        Self::new(size, |_| 1)
    }

    /// A seeded cost from 1 to 8 on every tile.
    pub fn noise(side: i32) -> Self {
        let mut rng = Rng::with_seed(1);
        Self::new([side; 2], |_| rng.u8(1..=8))
    }

    pub fn terrain(side: i32) -> Self {
        let costs = tierra_support::terrain(side as u32, side as u32, 1);
        let size = [side; 2];
        Self { size, costs }
    }

    /// Open ground with a wall down the column `x`, but for the rows `doors`.
    pub fn divided(size: [i32; 2], x: i32, doors: &[i32]) -> Self {
        Self::new(size, |it| u8::from(it[0] != x || doors.contains(&it[1])))
    }

    pub fn has_costs(&self) -> bool {
        self.costs.iter().any(|&cost| cost > 1)
    }

    fn index(&self, [x, y]: Tile) -> Option<usize> {
        let is_inside = x >= 0 && y >= 0 && x < self.size[0] && y < self.size[1];
        is_inside.then_some((y * self.size[0] + x) as usize)
    }

    pub fn cost(&self, tile: Tile) -> u8 {
        self.index(tile).map_or(WALL, |index| self.costs[index])
    }

    pub fn set(&mut self, tile: Tile, cost: u8) {
        let index = self.index(tile).unwrap();
        self.costs[index] = cost;
    }

    /// The open tiles, in a seeded order.
    pub fn shuffled(&self, seed: u64) -> Vec<Tile> {
        let open = tiles([0, 0], self.size).filter(|&it| self.cost(it) != WALL);
        let mut open: Vec<_> = open.collect();
        Rng::with_seed(seed).shuffle(&mut open);
        open
    }

    /// The cost of one step, if it is legal.
    pub fn step(&self, moves: Moves, from: Tile, to: Tile) -> Option<u64> {
        let is_open = |tile| self.cost(tile) != WALL;
        let has_room = || is_open([from[0], to[1]]) && is_open([to[0], from[1]]);
        let length = match (from[0].abs_diff(to[0]), from[1].abs_diff(to[1])) {
            (0, 1) | (1, 0) => Cost::STRAIGHT,
            (1, 1) if moves == Moves::Eight && has_room() => Cost::DIAGONAL,
            (1, 1) if moves == Moves::Hex && from[0] + from[1] == to[0] + to[1] => Cost::STRAIGHT,
            _ => return None,
        };
        is_open(to).then(|| length.units() * u64::from(self.cost(to)))
    }

    /// The cost of walking along some tiles, if every step is legal.
    pub fn walk(&self, moves: Moves, tiles: &[Tile]) -> Option<u64> {
        let steps = tiles.windows(2);
        steps.map(|it| self.step(moves, it[0], it[1])).sum()
    }

    /// The cost of the cheapest walk, by Dijkstra's algorithm.
    pub fn cheapest(&self, moves: Moves, start: Tile, goal: Tile) -> Option<u64> {
        let mut best = vec![u64::MAX; self.costs.len()];
        let mut open = BinaryHeap::from([Reverse((0, start))]);
        while let Some(Reverse((cost, from))) = open.pop() {
            if from == goal {
                return Some(cost);
            }
            for to in tiles([from[0] - 1, from[1] - 1], [3, 3]) {
                if let Some(step) = self.step(moves, from, to)
                    && let Some(index) = self.index(to)
                    && cost + step < best[index]
                {
                    best[index] = cost + step;
                    open.push(Reverse((cost + step, to)));
                }
            }
        }
        None
    }
}

/// The tiles of a rectangle, row by row.
pub fn tiles([left, top]: Tile, [width, height]: [i32; 2]) -> impl Iterator<Item = Tile> {
    (top..top + height).flat_map(move |y| (left..left + width).map(move |x| [x, y]))
}

/// The four-way steps between two tiles on open ground.
pub fn apart(a: Tile, b: Tile) -> u32 {
    a[0].abs_diff(b[0]) + a[1].abs_diff(b[1])
}
