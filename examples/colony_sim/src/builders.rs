//! Construction: fences go up round plots, a tile a tick, and come down again.
//!
//! A closed fence splits a region. Whoever is inside has no route until it opens.

use std::collections::BTreeMap;

use tierra::tile::{Batch, World};

use crate::land::{Fence, Land, Site, Tile, Wall};

/// The ticks between one plot and the next.
const INTERVAL: u64 = 24;
/// The ticks for which each piece stands.
const LIFE: u64 = 130;
const LONGEST_SIDE: i32 = 16;

/// The border of the plot with this number, clockwise.
fn border(seed: u64, plot: u64, size: [u32; 3]) -> Vec<Tile> {
    let mut rng = crate::dice(seed, u64::MAX, plot);
    let [w, h] = [(); 2].map(|()| rng.i32(6..=LONGEST_SIDE));
    let (x, y) = (rng.i32(0..size[0] as i32), rng.i32(0..size[1] as i32));
    let top = (0..w).map(|step| [x + step, y]);
    let right = (0..h).map(|step| [x + w, y + step]);
    let bottom = (0..w).map(|step| [x + w - step, y + h]);
    let left = (0..h).map(|step| [x, y + h - step]);
    top.chain(right).chain(bottom).chain(left).collect()
}

/// Queues the pieces that are due at `tick`.
pub(crate) fn queue(seed: u64, tick: u64, tiles: &World<Land>, edits: &mut Batch<Land>) {
    // Two plots may cross, and a batch refuses two writes to one tile.
    let mut due = BTreeMap::new();
    let oldest = tick.saturating_sub(LIFE + 4 * LONGEST_SIDE as u64) / INTERVAL;
    for plot in oldest..=tick / INTERVAL {
        let (border, age) = (
            border(seed, plot, tiles.shape().size()),
            tick - plot * INTERVAL,
        );
        for (piece, raise) in [(Some(age), true), (age.checked_sub(LIFE), false)] {
            due.extend(piece.and_then(|piece| Some((*border.get(piece as usize)?, raise))));
        }
    }
    for (tile, raise) in due {
        let is_free = tiles.get::<Wall>(tile) == Ok(false) && tiles.get::<Site>(tile) == Ok(0);
        if tiles.get::<Fence>(tile) == Ok(!raise) && (is_free || !raise) {
            edits.set::<Fence>(tile, raise);
        }
    }
}
