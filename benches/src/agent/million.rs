//! A million agents on errands in a town, of which a moving observer keeps a few near.

use std::cell::LazyCell;

use fastrand::Rng;
use tierra::agent::{Agents, ClassId};
use tierra::path::{Moves, RoughMap};
use tierra::prelude::*;
use tierra::sim::Sim;
use tierra_support::town;

use super::{COMPONENT_BYTES, Host, Site, Streets};
use crate::board::{Board, Figure, timed};
use crate::tier::{DT, Entity, Plain, Population, Pos, TickTime, World};

const AGENTS: usize = 1_000_000;
const SIDE: u32 = 4096;
const SPEED: f32 = 0.1;
/// How far off a goal is. Its route then has about 100 steps.
const ERRAND: f32 = 80.0;
/// The share of the town that is at least in each tier. The rest is dormant.
const SHARES: [(Tier, f64); 3] = [
    (Tier::Coarse, 0.55),
    (Tier::Reduced, 0.1),
    (Tier::Full, 0.02),
];
/// The observer's speed in tiles a tick, as in the `tier` rows.
const OBSERVER_SPEED: f64 = 0.2;
/// The planning budget for each thousand agents. Less leaves over 1% of them waiting.
const BUDGET_PER_THOUSAND: u64 = 250;
/// The ticks from the first orders to the first timed tick.
const WARM_UP: u32 = 600;
const TIMED: usize = 600;

/// A town full of agents.
pub struct Errands<'a, H: Host> {
    /// The agents.
    pub agents: Agents<H::Storage, Streets>,
    sim: Sim<H::Storage>,
    _host: H,
    world: World<H>,
    site: &'a Site,
    members: Vec<Entity<H>>,
    rng: Rng,
    ticks: u32,
}

/// A town with terrain, for eight-way agents.
pub fn site(side: u32) -> Site {
    Site::new(&town(side, side, 1), Moves::Eight).with_terrain()
}

impl<'a, H: Host> Errands<'a, H> {
    /// Spawns agents in random spatial order, each somewhere along its first errand.
    pub fn new(site: &'a Site, count: usize) -> Self {
        let (_host, mut world) = H::create();
        let mut sim = Sim::new(site.grid(), Sweep::Off).unwrap();
        let settings = AgentSettings::new().budget(1 + count as u64 * BUDGET_PER_THOUSAND / 1000);
        let agents = Agents::new(&mut sim, &site.tiles(), site.class(), settings).unwrap();
        let mut rng = Rng::with_seed(1);
        let starts = site.distinct_tiles(count, &mut rng);
        let spawn = |&tile: &[i32; 2]| {
            let entity = H::spawn_at_speed(&mut world, Pos(agents.centre_of(tile)), SPEED);
            let goal = site.tile_around(tile.into(), ERRAND * rng.f32(), &mut rng);
            H::send(&mut world, entity, goal);
            sim.track(&mut world, entity).unwrap();
            entity
        };
        Self {
            members: starts.iter().map(spawn).collect(),
            agents,
            sim,
            _host,
            world,
            site,
            rng,
            ticks: 0,
        }
    }

    /// Moves the observer, runs a tick, and gives all who arrived a new errand. Returns how many.
    pub fn tick(&mut self) -> usize {
        let side = f64::from(self.site.size()[0]);
        let centre = [
            0.4 * side + OBSERVER_SPEED * f64::from(self.ticks),
            side / 2.0,
        ];
        let tiers = self.sim.tiers().reset(Tier::Dormant);
        for (tier, share) in SHARES {
            // A cell that a zone only touches is promoted too.
            let half = share.sqrt() * side / 2.0 - 16.0;
            let zone = Zone::aabb(centre.map(|it| it - half), centre.map(|it| it + half));
            tiers.promote(zone.unwrap(), tier);
        }
        self.ticks += 1;
        self.sim.tick(&mut self.world, DT).unwrap();
        let report = (self.agents).tick(&mut self.sim, &mut self.world, &self.site.tiles());
        let mut arrived = 0;
        for event in &report.unwrap().events {
            match event.kind {
                EventKind::Arrived(tile) => {
                    let goal = self.site.tile_around(tile, ERRAND, &mut self.rng);
                    H::send(&mut self.world, event.entity, goal);
                    arrived += 1;
                }
                EventKind::Blocked => {}
                other => panic!("every errand can be run, but: {other:?}"),
            }
        }
        arrived
    }

    /// The agents that wait for a route.
    pub fn waiting(&self) -> usize {
        self.agents.stats().count(Status::Planning)
    }

    /// Runs until the first orders are planned and arrivals are steady.
    pub fn warm_up(&mut self) {
        (0..WARM_UP).for_each(|_| _ = self.tick());
        while self.waiting() > self.members.len() / 100 {
            (0..WARM_UP / 10).for_each(|_| _ = self.tick());
        }
    }

    /// Checks that every agent's position is an open tile that it has to itself.
    pub fn check(&self) {
        for &entity in &self.members {
            let tile = self.agents.tile_under(H::position(&self.world, entity));
            assert_eq!(self.agents.at(tile.unwrap()), Some(entity));
        }
    }

    /// The heap bytes that the simulation and the agents hold, found by dropping them.
    fn into_bytes(self) -> usize {
        let ours = (self.agents, self.sim);
        H::measure(|| drop(ours)).1.net_bytes.unsigned_abs()
    }
}

impl<H: Host> std::fmt::Debug for Errands<'_, H> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Errands").field(&self.agents).finish()
    }
}

/// What one run measured. Times are in milliseconds.
struct Run {
    mean: f64,
    percentile: f64,
    worst: f64,
    arrivals: usize,
    most_waiting: usize,
    /// For each agent, without the tiles and the tables of the map.
    bytes: f64,
}

/// The bytes that follow the map and not the agents: those of a town with one agent, who has the
/// table of who stands on each tile made, and the hierarchy of its map.
fn map_bytes<H: Host>(site: &Site) -> usize {
    let (mut empty, mut hierarchy) = (Errands::<H>::new(site, 1), RoughMap::new());
    (empty
        .agents
        .sync(&mut empty.sim, &mut empty.world, &site.tiles()))
    .unwrap();
    let (paths, tiles) = (empty.agents.pathfinder(ClassId::default()), site.tiles());
    hierarchy.prepare(paths.unwrap().sync(&tiles).unwrap(), u64::MAX / 1024);
    hierarchy.bytes() + empty.into_bytes()
}

fn run<H: Host>(site: &Site) -> Run {
    let mut town = Errands::<H>::new(site, AGENTS);
    town.warm_up();
    let (mut times, mut arrivals, mut most_waiting) = (Vec::new(), 0, 0);
    for tick in 0..TIMED {
        let (arrived, time) = timed(|| town.tick());
        times.push(time.as_secs_f64() * 1e3);
        arrivals += arrived;
        if tick % 20 == 0 {
            most_waiting = most_waiting.max(town.waiting());
        }
    }
    assert!(most_waiting <= AGENTS / 100, "{most_waiting} were waiting");
    town.check();
    let heap = town.into_bytes() - map_bytes::<H>(site);
    times.sort_by(f64::total_cmp);
    Run {
        mean: times.iter().sum::<f64>() / TIMED as f64,
        percentile: times[TIMED * 99 / 100],
        worst: times[TIMED - 1],
        arrivals: arrivals / TIMED,
        most_waiting,
        bytes: (heap / AGENTS + COMPONENT_BYTES) as f64,
    }
}

/// Prints one host's rows. `agent.million_bytes` is measured on hecs.
pub fn rows<H: Host>(board: &mut Board) {
    let run = LazyCell::new(|| run::<H>(&site(SIDE)));
    board.row(&format!("agent.million/{}", H::NAME), || {
        let mut plain = Plain::<H>::new(&Population::new(AGENTS));
        let plain = TickTime::of(|| plain.step());
        Figure {
            value: run.mean * 1e3 / plain.mean,
            detail: format!(
                "ours {:.1} ms (worst {:.1} ms), {} arrive a tick and at most {} wait; plain loop {plain}",
                run.mean, run.worst, run.arrivals, run.most_waiting
            ),
        }
    });
    board.row(&format!("agent.million_hitch/{}", H::NAME), || Figure {
        value: run.percentile / run.mean,
        detail: format!("{:.1} ms; mean {:.1} ms", run.percentile, run.mean),
    });
    if H::NAME == "hecs" {
        board.row("agent.million_bytes", || Figure {
            value: run.bytes,
            detail: "with the agents' components".into(),
        });
    }
}
