//! A crowd wanders among a map's walls, and only the part near three roaming observers costs much.
//!
//! This file is the same for every ECS. What differs is in `hosts`.

mod hosts;
mod picture;
mod summary;
#[cfg(test)]
mod tests;
mod walker;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra_support::Progress;
use tierra_support::cli::{Common, Ecs, Outcome};
use tierra_support::movingai::Map;

use hosts::Host;
use summary::Summary;
use walker::{Pos, Walker};

const DT: f64 = 1.0 / 60.0;

/// Walkers wander among a map's walls, at rates that depend on their distance from observers
#[derive(Parser)]
#[command(name = "crowd")]
struct Args {
    /// Walkers
    #[arg(long, value_name = "N", default_value_t = 200_000, value_parser = clap::value_parser!(u32).range(..=50_000_000))]
    entities: u32,
    /// Ticks to run, at 60 a simulated second
    #[arg(long, value_name = "T", default_value_t = 600)]
    ticks: u32,
    #[command(flatten)]
    common: Common,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let summary = args.common.start_threads().and_then(|()| simulate(&args));
    tierra_support::cli::exit(summary.map(|summary| summary.print(&args.common)))
}

fn simulate(args: &Args) -> Outcome<Summary> {
    match args.common.ecs {
        Ecs::Micro => run::<hosts::Micro>(args),
        #[cfg(feature = "flecs")]
        Ecs::Flecs => run::<hosts::Flecs>(args),
        #[cfg(feature = "hecs")]
        Ecs::Hecs => run::<hosts::Hecs>(args),
        #[cfg(feature = "bevy")]
        Ecs::Bevy => run::<hosts::Bevy>(args),
        #[allow(unreachable_patterns, reason = "every host may be compiled in")]
        missing => Err(missing.not_compiled()),
    }
}

fn run<H: Host>(args: &Args) -> Outcome<Summary> {
    let map = args.common.map_or_town(512, 320)?;
    let open: Vec<_> = map.open_tiles().collect();
    if open.is_empty() {
        return Err("the map has no open tile".into());
    }

    // Only the dispatch moves walkers, so there is nothing for a sweep to find.
    let settings = Settings::new(Sweep::Off).budget(Budget::new(Duration::from_secs_f64(DT)));
    let grid = Grid::flat([0.0; 2], [map.width.into(), map.height.into()], 8.0)?;
    let mut sim = Sim::<H::Storage>::new(grid, settings)?;
    let rates = Rates::new()
        .every(Tier::Full, 1)
        .every(Tier::Reduced, 4)
        .every(Tier::Coarse, 30);
    let wander = sim.dispatch("wander", rates)?;
    sim.tiers().reset(Tier::Dormant);

    let mut world = H::world();
    let mut rng = fastrand::Rng::with_seed(args.common.seed);
    let spawn = |key: u32| {
        let tile = open[rng.u32(..open.len() as u32) as usize];
        let position = Pos(tile.map(|at| at as f32 + 0.1 + 0.8 * rng.f32()));
        H::spawn_walker(
            &mut world,
            position,
            Walker::new(rng.u64(..)),
            Tracking::new().key(key.into()),
        )
    };
    let walkers: Vec<_> = (0..args.entities).map(spawn).collect();
    let rings = Rings::new()
        .ring(Tier::Full, 14.0, 16.0)?
        .ring(Tier::Reduced, 36.0, 40.0)?
        .ring(Tier::Coarse, 68.0, 76.0)?;
    let observers = [(); 3].map(|()| H::spawn_observer(&mut world, Pos([0.0; 2]), rings));

    let mut summary = Summary::default();
    let mut progress = Progress::new("ticks", args.ticks.into());
    // A tick's costs are known once the next has begun, so one more begins than runs.
    for tick in 0..=args.ticks {
        for (index, &observer) in observers.iter().enumerate() {
            H::set_position(&mut world, observer, roam(&map, index, tick));
        }
        if let Some(&fault) = sim.tick(&mut world, DT)?.faults.first() {
            return Err(fault.into());
        }
        summary.add(tick, sim.costs());
        if tick < args.ticks {
            H::wander(&sim, &mut world, wander, &map)?;
        }
        progress.update(tick.into());
    }

    for &walker in &walkers {
        let bytes = H::position(&world, walker).0.map(f32::to_le_bytes);
        summary.digest.add(bytes.as_flattened());
    }
    if let Some(path) = &args.common.png {
        let at = |&entity| H::position(&world, entity).0;
        picture::draw(&map, &sim, walkers.iter().map(at), observers.iter().map(at))?.save(path)?;
    }
    summary.stats = sim.stats();
    Ok(summary)
}

/// Where an observer is: it crosses the map at 10 tiles a second, and bounces off its edges.
fn roam(map: &Map, observer: usize, tick: u32) -> Pos {
    let (start, velocity) = [
        ([0.04, 0.13], [8.0, 6.0]),
        ([0.55, 0.95], [-6.0, -8.0]),
        ([0.98, 0.1], [-8.0, 6.0]),
    ][observer];
    let size = [map.width, map.height].map(f64::from);
    Pos([0, 1].map(|axis| {
        let travelled = start[axis] * size[axis] + velocity[axis] * DT * f64::from(tick);
        (size[axis] - (travelled.rem_euclid(2.0 * size[axis]) - size[axis]).abs()) as f32
    }))
}
