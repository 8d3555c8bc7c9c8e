//! Stage 7 at work: stage 5's bodies, moved by a Tierra dispatch.

use tierra_core::prelude::*;

use super::{Sim, Track};
use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation, advance, check_dt};
use crate::ecs::{Entity, World};
use crate::generational::{Generational, Position, Velocity, ageing};

impl PositionComponent for Position {
    type Point = [f64; 2];

    fn position(&self) -> [f64; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f64; 2]) {
        self.0 = point;
    }
}

/// The simulation with tiers. It keeps the contract exactly until [`watch`](Self::watch) is called.
#[derive(Debug)]
pub struct Tiered {
    bodies: Generational,
    sim: Sim<Position>,
    movement: Dispatch,
}

impl Tiered {
    /// From now on, only the bodies in the cells that `zone` covers move in every step. The others
    /// move in one step out of eight, by all the time that they are owed.
    pub fn watch(&mut self, zone: Zone) {
        self.sim
            .tiers()
            .reset(Tier::Coarse)
            .promote(zone, Tier::Full);
    }

    /// The world that holds the bodies.
    pub fn world(&self) -> &World {
        &self.bodies.world
    }
}

impl Default for Tiered {
    fn default() -> Self {
        let grid = Grid::flat([-4096.0; 2], [4096.0; 2], 32.0).expect("valid bounds");
        // Only the dispatch moves bodies, so there are no other writes to sweep for.
        let mut sim = Sim::new(grid, Sweep::Off).expect("valid settings");
        sim.tiers().reset(Tier::Full);
        let rates = Rates::new().every(Tier::Full, 1).every(Tier::Coarse, 8);
        Self {
            bodies: Generational::default(),
            movement: sim.dispatch("movement", rates).expect("valid rates"),
            sim,
        }
    }
}

impl Simulation for Tiered {
    type Id = Entity;

    fn spawn(&mut self, body: Body) -> Option<Entity> {
        let entity = self.bodies.spawn(body)?;
        // Newcomers are ordered by key, so visits now follow the stores instead of jumping about.
        let track = Track(Tracking::new().key(entity.slot().into()));
        let tracked = self.bodies.world.insert(entity, track);
        tracked.expect("it was just spawned");
        Some(entity)
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        // The contract allows any length of step, but Tierra counts whole nanoseconds. So its
        // clock takes what it can, and this step's own part is swapped for the exact `dt` below.
        // A game passes its `dt` straight in, and moves by `step.dt`.
        let counted = (dt * 1e9).round().clamp(1.0, 1e15) / 1e9;
        let world = &mut self.bodies.world;
        self.sim.tick(world, counted).map_err(|_| BadDt(dt))?;

        let due = self
            .sim
            .query::<(&mut Position, &Velocity)>(world, self.movement);
        due.expect("its own world and dispatch")
            .for_each(|(position, velocity), step| {
                advance(&mut position.0, velocity.0, step.dt_f64() - counted + dt);
            });
        // Tiers are chosen per system. This one stays as it was, so that no body outlives its time.
        ageing(world, dt);
        Ok(())
    }

    fn alive(&self) -> usize {
        self.bodies.alive()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        self.bodies.render()
    }
}

impl Lookup for Tiered {
    fn position(&self, id: Entity) -> Result<[f64; 2], NoSuchBody<Entity>> {
        self.bodies.position(id)
    }

    fn despawn(&mut self, id: Entity) -> Result<(), NoSuchBody<Entity>> {
        self.bodies.despawn(id)
    }
}
