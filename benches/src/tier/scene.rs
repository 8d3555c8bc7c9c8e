//! The bodies, and the same world with and without Tierra.

use tierra::prelude::*;
use tierra::sim::{Report, Sim};

use super::{DT, Entity, Host, Pos, Vel, World};

const CELL: f32 = 32.0;

/// One entity's components.
pub type Body = (Pos, Vel);

/// A half-open rectangle.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    min: [f32; 2],
    max: [f32; 2],
}

impl Rect {
    /// The observer's box at `tick`. It is nine cells wide and never aligned, so it touches ten.
    fn view(tick: u32) -> Self {
        // It turns round every 100 s, so that it stays within the smallest world.
        let along = (tick % 12_000).min(12_000 - tick % 12_000) as f32;
        let min = [10.0 * CELL + 0.1 + 12.0 * DT * along, 10.5 * CELL];
        Self {
            min,
            max: min.map(|at| at + 9.0 * CELL),
        }
    }

    /// The 10 × 10 cells that the observer keeps near at `tick`.
    pub fn near(tick: u32) -> Self {
        let min = Self::view(tick).min.map(|at| (at / CELL).floor() * CELL);
        Self {
            min,
            max: min.map(|at| at + 10.0 * CELL),
        }
    }

    /// Whether `point` is inside, without a branch.
    #[inline]
    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        (x >= self.min[0]) & (x < self.max[0]) & (y >= self.min[1]) & (y < self.max[1])
    }

    /// The rectangle, larger by `margin` on every side.
    pub fn grown(&self, margin: f32) -> Self {
        Self {
            min: self.min.map(|at| at - margin),
            max: self.max.map(|at| at + margin),
        }
    }
}

/// Bodies in random spatial order, moving at up to 2 units a second.
#[derive(Clone, Debug)]
pub struct Population {
    side: f32,
    /// The bodies, in spawn order.
    pub bodies: Vec<Body>,
}

impl Population {
    /// `count` bodies on a square that gives each cell about 100.
    pub fn new(count: usize) -> Self {
        let side = (count as f32 / 100.0).sqrt().round() * CELL;
        let mut rng = fastrand::Rng::with_seed(7);
        let mut body = |_| {
            let (speed, (sin, cos)) = (
                2.0 * rng.f32(),
                (std::f32::consts::TAU * rng.f32()).sin_cos(),
            );
            (
                Pos([side * rng.f32(), side * rng.f32()]),
                Vel([speed * cos, speed * sin]),
            )
        };
        Self {
            side,
            bodies: (0..count).map(&mut body).collect(),
        }
    }

    /// Only the bodies that start near the observer.
    pub fn near(&self) -> Self {
        let near = self
            .bodies
            .iter()
            .filter(|(pos, _)| Rect::near(0).contains(pos.0));
        Self {
            side: self.side,
            bodies: near.copied().collect(),
        }
    }
}

/// A world without Tierra.
#[allow(
    missing_debug_implementations,
    reason = "not every host's world is `Debug`"
)]
pub struct Plain<H: Host> {
    host: H,
    world: World<H>,
    entities: Vec<Entity<H>>,
    tick: u32,
}

impl<H: Host> Plain<H> {
    /// Spawns `population`.
    pub fn new(population: &Population) -> Self {
        let (host, mut world) = H::create();
        let entities = population
            .bodies
            .iter()
            .map(|&body| H::spawn(&mut world, body, false))
            .collect();
        Self {
            host,
            world,
            entities,
            tick: 0,
        }
    }

    /// Moves every body.
    pub fn step(&mut self) {
        self.host.plain(&mut self.world);
    }

    /// Moves the bodies near the observer, by looking at all.
    pub fn scan(&mut self) {
        self.host.scan(&mut self.world, &Rect::near(self.tick));
        self.tick += 1;
    }

    /// The position of the body that was spawned at this place in the order.
    pub fn position(&self, body: usize) -> [f32; 2] {
        H::position(&self.world, self.entities[body])
    }
}

/// A world with Tierra, and one dispatch.
#[allow(
    missing_debug_implementations,
    reason = "not every host's world is `Debug`"
)]
pub struct Tiered<H: Host> {
    host: H,
    /// The simulation.
    pub sim: Sim<H::Storage>,
    pub(crate) world: World<H>,
    entities: Vec<Entity<H>>,
    dispatch: Dispatch,
    tick: u32,
}

impl<H: Host> Tiered<H> {
    /// Spawns `population`, and tracks each body as it is spawned. The dispatch runs the full tier
    /// in every tick.
    pub fn new(population: &Population, settings: impl Into<Settings>) -> Self {
        Self::with(
            population,
            settings.into(),
            Rates::new().every(Tier::Full, 1),
            false,
        )
    }

    /// As [`new`](Self::new), with other rates, and leaving it to the first tick to `discover` the
    /// bodies if asked.
    pub fn with(population: &Population, settings: Settings, rates: Rates, discover: bool) -> Self {
        let (host, mut world) = H::create();
        let grid = Grid::flat([0.0; 2], [population.side.into(); 2], CELL.into()).unwrap();
        let mut sim = Sim::new(grid, settings).unwrap();
        let dispatch = sim.dispatch("advance", rates).unwrap();
        let spawn = |&body: &Body| {
            let entity = H::spawn(&mut world, body, discover);
            if !discover {
                sim.track(&mut world, entity).unwrap();
            }
            entity
        };
        let entities = population.bodies.iter().map(spawn).collect();
        Self {
            host,
            sim,
            world,
            entities,
            dispatch,
            tick: 0,
        }
    }

    /// Moves the observer on, and assigns `far` to all but the cells near it.
    pub fn observe(&mut self, far: Tier) {
        let view = Rect::view(self.tick);
        self.sim
            .tiers()
            .reset(far)
            .promote(Zone::aabb(view.min, view.max).unwrap(), Tier::Full);
        self.tick += 1;
    }

    /// A tick and the dispatch, with the tiers as they are.
    pub fn advance(&mut self, dt: f32) -> Report<Entity<H>> {
        let report = self.sim.tick(&mut self.world, dt).unwrap();
        self.host.run(&self.sim, &mut self.world, self.dispatch);
        report
    }

    /// One whole tick of the standard workload.
    pub fn step(&mut self) {
        self.observe(Tier::Dormant);
        self.advance(DT);
    }

    /// As [`step`](Self::step), with the heavy system on rayon.
    pub fn think(&mut self) {
        self.observe(Tier::Dormant);
        self.sim.tick(&mut self.world, DT).unwrap();
        self.host.think(&self.sim, &mut self.world, self.dispatch);
    }

    /// The position of the body that was spawned at this place in the order.
    pub fn position(&self, body: usize) -> [f32; 2] {
        H::position(&self.world, self.entities[body])
    }

    /// The seconds that the dispatch still owes that body.
    pub fn owed(&self, body: usize) -> f32 {
        self.sim
            .owed(self.dispatch, self.entities[body])
            .unwrap()
            .as_secs_f32()
    }
}
