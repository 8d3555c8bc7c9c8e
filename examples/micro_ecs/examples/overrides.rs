//! What each override of the fast adapter buys: the same work on both adapters, in one run.
//!
//! `cargo run --release -p micro-ecs --example overrides`

use std::error::Error;
use std::time::Instant;

use micro_ecs::ecs::{Entity, World};
use micro_ecs::{short, tiered};
use tierra_core::agent::{Agent, AgentHost, Agents, Destination};
use tierra_core::host::{QuerySource, TierQuery};
use tierra_core::path::{MovementClass, Moves, Passable};
use tierra_core::prelude::*;
use tierra_core::sim::Sim;
use tierra_core::tile::{self, schema, shape};

schema! { struct Terrain { Wall: bool } }

type Pos = [f32; 2];
type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The entities stand in a square of this side, one to a tile.
const SIDE: usize = 300;
/// Every tenth row of them walks.
const AGENT_ROWS: usize = 10;
const TICKS: usize = 41;

const ROWS: [&str; 5] = [
    "`departures`: a tick in which nothing happens",
    "`scan`: what `Sweep::All` adds to that",
    "`probe`: what checking the visited adds to it",
    "`visit_listed`: a dispatch",
    "`AgentHost`: a tick of walking agents",
];

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn micros<T>(times: &mut Vec<f64>, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = work();
    times.push(started.elapsed().as_secs_f64() * 1e6);
    result
}

/// The median microseconds of each of [`ROWS`], and where everyone ended up.
fn measure<S>() -> Result<([f64; 5], Vec<Pos>)>
where
    S: AgentHost<World = World, Entity = Entity, Point = Pos> + Default,
    S: QuerySource<&'static mut Pos>,
    for<'w, 'a> <S::Query<'w> as TierQuery<S>>::Item<'a>: Into<&'a mut Pos>,
{
    let scene = |sweep| -> Result<_> {
        let mut world = World::new();
        let mut sim = Sim::<S>::new(Grid::flat([0.0; 2], [512.0; 2], 16.0)?, sweep)?;
        sim.tiers().reset(Tier::Coarse);
        for at in 0..SIDE * SIDE {
            let entity = world.spawn(([at % SIDE, at / SIDE].map(|it| it as f32 + 0.5),));
            sim.track(&mut world, entity)?;
        }
        Ok((world, sim))
    };
    let [mut idle, mut swept, mut probed, mut visits, mut walks] = [(); 5].map(|()| Vec::new());

    let (mut world, mut sim) = scene(Sweep::All)?;
    for _ in 0..TICKS {
        micros(&mut swept, || sim.tick(&mut world, 0.01))?;
    }
    let (mut world, mut sim) = scene(Sweep::Off)?;
    for _ in 0..TICKS {
        micros(&mut idle, || sim.tick(&mut world, 0.01))?;
    }
    let drift = sim.dispatch("drift", Rates::new().every(Tier::Coarse, 1))?;
    for _ in 0..TICKS {
        micros(&mut probed, || sim.tick(&mut world, 0.01))?;
        let run = sim.query(&mut world, drift)?;
        micros(&mut visits, || {
            run.for_each(|at, step| at.into()[0] += step.dt)
        });
    }

    let tiles = tile::World::<Terrain>::dense(shape!([512, 512], [32, 32]))?;
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let mut agents = Agents::new(&mut sim, &tiles, class, AgentSettings::new())?;
    let walkers = world
        .view::<Pos>()
        .iter()
        .filter(|it| (it.1[1] as usize).is_multiple_of(AGENT_ROWS));
    let walkers: Vec<_> = walkers
        .map(|(entity, at)| (entity, at.map(|it| it as i32)))
        .collect();
    for (entity, [x, y]) in walkers {
        world.insert(entity, Agent::new())?;
        world.insert(entity, Destination::new([x, y + 100]))?;
    }
    for _ in 0..TICKS {
        sim.tick(&mut world, 0.01)?;
        micros(&mut walks, || {
            agents.tick(&mut sim, &mut world, &tiles).map(drop)
        })?;
    }

    let [idle, swept, probed, visits, walks] = [idle, swept, probed, visits, walks].map(median);
    let positions = world.view::<Pos>().iter().map(|it| *it.1).collect();
    Ok((
        [idle, swept - idle, probed - idle, visits, walks],
        positions,
    ))
}

fn main() -> Result<()> {
    let (slow, expected) = measure::<short::Storage<Pos>>()?;
    let (fast, positions) = measure::<tiered::Storage<Pos>>()?;
    assert!(positions == expected, "the adapters disagree");
    println!("| Override | Short, µs | Fast, µs |\n|---|--:|--:|");
    for ((row, slow), fast) in ROWS.iter().zip(slow).zip(fast) {
        println!("| {row} | {slow:.1} | {fast:.1} |");
    }
    Ok(())
}
