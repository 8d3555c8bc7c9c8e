//! Seeded tile costs that look like land, and seeded edits to them.

use fastrand::Rng;

const PATCH_SIDE: u32 = 16;
const PATCH_COSTS: [u8; 5] = [2, 2, 3, 5, 8];
const ROAD_SPACING: u32 = 64;

/// The cost of every tile, row by row: 16 × 16 patches of cost 2, 2, 3, 5 or 8, with a road of
/// cost 1 on every 64th row and column.
pub fn terrain(width: u32, height: u32, seed: u64) -> Vec<u8> {
    let (mut rng, across) = (Rng::with_seed(seed), width.div_ceil(PATCH_SIDE));
    let patches = 0..across * height.div_ceil(PATCH_SIDE);
    let patches: Vec<u8> = patches.map(|_| patch_cost(&mut rng)).collect();
    let cost = |x: u32, y: u32| {
        if x.is_multiple_of(ROAD_SPACING) || y.is_multiple_of(ROAD_SPACING) {
            1
        } else {
            patches[(y / PATCH_SIDE * across + x / PATCH_SIDE) as usize]
        }
    };
    let tiles = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
    tiles.map(|(x, y)| cost(x, y)).collect()
}

fn patch_cost(rng: &mut Rng) -> u8 {
    PATCH_COSTS[rng.u32(..PATCH_COSTS.len() as u32) as usize]
}

/// A change to one tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The tile to change.
    pub tile: [i32; 2],
    /// Its new cost, or 0 for a wall.
    pub cost: u8,
}

/// A seeded stream of edits. With equal chances, each walls a random open tile, gives one a new
/// cost, or undoes an earlier edit.
#[derive(Clone, Debug)]
pub struct Edits {
    size: [i32; 2],
    rng: Rng,
    changes_costs: bool,
    undoings: Vec<Edit>,
}

impl Edits {
    /// Edits for a map of this size.
    pub fn new(width: u32, height: u32, seed: u64) -> Self {
        Self {
            size: [width as i32, height as i32],
            rng: Rng::with_seed(seed),
            changes_costs: true,
            undoings: Vec::new(),
        }
    }

    /// Builds a wall in place of each change of cost, which a class without costs would not notice.
    pub fn walls_only(mut self) -> Self {
        self.changes_costs = false;
        self
    }

    /// The next edit, for the caller to apply. `cost_of` gives a tile's present cost, or 0 for a
    /// wall. The map must have an open tile.
    pub fn draw(&mut self, cost_of: impl Fn([i32; 2]) -> u8) -> Edit {
        let kind = self.rng.u8(..3);
        if kind == 0 && !self.undoings.is_empty() {
            let earlier = self.rng.u32(..self.undoings.len() as u32);
            return self.undoings.swap_remove(earlier as usize);
        }
        let (tile, old) = loop {
            let tile = self.size.map(|side| self.rng.i32(0..side));
            match cost_of(tile) {
                0 => continue,
                old => break (tile, old),
            }
        };
        self.undoings.push(Edit { tile, cost: old });
        let mut cost = 0;
        while kind == 1 && self.changes_costs && (cost == 0 || cost == old) {
            cost = patch_cost(&mut self.rng);
        }
        Edit { tile, cost }
    }
}
