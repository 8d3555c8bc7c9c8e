//! Saving and restoring the tier workload.

use std::time::Duration;

use tierra::prelude::*;
use tierra::save::{self, SavedSim};

use crate::board::{Board, Figure, timed};
use crate::tier::{DT, Host, Population, Tiered};

/// Nanoseconds per entity to save and to restore `count` entities, and the file's bytes per entity.
fn per_entity<H: Host>(count: usize) -> [f64; 3] {
    let population = Population::new(count);
    let settings = Settings::new(Sweep::Off).sleep(Sleep::after(30));
    let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 60);
    let mut game = Tiered::<H>::with(&population, settings.clone(), rates, false);
    for _ in 0..20 {
        game.observe(Tier::Coarse);
        game.advance(DT);
    }
    let encode = |sim: &mut tierra::sim::Sim<H::Storage>, world: &mut _| {
        save::to_bytes("bench", &sim.save(world).unwrap()).unwrap()
    };
    let mut round = || {
        let (bytes, saving) = timed(|| encode(&mut game.sim, &mut game.world));
        let (_host, mut world) = H::create();
        let grid = game.sim.grid(RealmId::MAIN).unwrap().clone();
        let mut sim = tierra::sim::Sim::new(grid, settings.clone()).unwrap();
        let bodies = population.bodies.iter();
        let entities: Vec<_> = bodies
            .map(|&body| H::spawn(&mut world, body, false))
            .collect();
        let ((), restoring) = timed(|| {
            let saved: SavedSim = save::from_bytes("bench", &bytes).unwrap();
            sim.restore(&mut world, &saved, saved.entities().zip(entities))
                .unwrap();
        });
        assert!(
            encode(&mut sim, &mut world) == bytes,
            "the restored state differs"
        );
        (saving, restoring, bytes.len())
    };
    let mut rounds: Vec<_> = (0..5).map(|_| round()).collect();
    rounds.sort_by_key(|&(saving, restoring, _)| saving + restoring);
    let (saving, restoring, bytes) = rounds[2];
    let nanos = |time: Duration| time.as_secs_f64() * 1e9;
    [nanos(saving), nanos(restoring), bytes as f64].map(|total| total / count as f64)
}

/// Measures `save.growth` on one host.
pub fn growth<H: Host>() -> Figure {
    let [large, small] = [1_000_000, 100_000].map(per_entity::<H>);
    let show = |[save, restore, bytes]: [f64; 3]| {
        format!("save {save:.0} ns, restore {restore:.0} ns, {bytes:.1} bytes")
    };
    Figure {
        value: (large[0] + large[1]) / (small[0] + small[1]),
        detail: format!(
            "per entity on {}; 1M: {}; 100k: {}",
            H::NAME,
            show(large),
            show(small)
        ),
    }
}

/// Prints the `save` row.
pub fn rows(board: &mut Board) {
    #[cfg(feature = "hecs")]
    board.row("save.growth", growth::<crate::tier::Hecs>);
    #[cfg(not(feature = "hecs"))]
    board.skip("save.growth", "the feature `hecs` is off");
}
