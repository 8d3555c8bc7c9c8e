//! Draws the map, the tiers and the walkers.

use tierra::host::AgentStorage;
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra_support::cli::Outcome;
use tierra_support::movingai::Map;
use tierra_support::{Canvas, Colour};

/// The colours of ground, walls and walkers.
fn palette(tier: Tier) -> [Colour; 3] {
    match tier {
        Tier::Full => [[92, 58, 20], [236, 176, 92], [255, 244, 200]],
        Tier::Reduced => [[22, 72, 62], [72, 170, 138], [170, 240, 210]],
        Tier::Coarse => [[24, 42, 78], [70, 108, 176], [112, 150, 214]],
        Tier::Dormant => [[18, 20, 28], [58, 62, 78], [44, 48, 62]],
    }
}

pub fn draw<S: AgentStorage>(
    map: &Map,
    sim: &Sim<S>,
    walkers: impl Iterator<Item = [f32; 2]>,
    observers: impl Iterator<Item = [f32; 2]>,
) -> Outcome<Canvas> {
    let scale = (1536 / map.width.max(map.height)).clamp(1, 16);
    let grid = sim.grid(RealmId::MAIN)?;
    let colours = |point: [f32; 2]| {
        let tier = grid
            .cell_at(point)
            .ok()
            .and_then(|cell| sim.cell_tier(RealmId::MAIN, cell).ok());
        palette(tier.unwrap_or(Tier::Dormant))
    };
    let mut canvas = Canvas::from_fn(map.width * scale, map.height * scale, |x, y| {
        let [x, y] = [x / scale, y / scale];
        colours([x as f32, y as f32])[usize::from(!map.is_open(x as i32, y as i32))]
    });
    let pixel = |point: [f32; 2]| point.map(|at| (at * scale as f32) as i32);
    for point in walkers {
        let [x, y] = pixel(point);
        canvas.dot(x, y, colours(point)[2]);
    }
    for [x, y] in observers.map(pixel) {
        canvas.disc(x, y, 8, [255; 3]);
        canvas.disc(x, y, 5, [220, 50, 50]);
    }
    Ok(canvas)
}
