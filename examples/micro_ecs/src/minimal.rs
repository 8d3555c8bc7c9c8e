//! Stage 4: a minimal ECS. An entity is an id, and each component has a store of its own.
//!
//! - **Fixes:** paying for what a body lacks. A flag becomes membership of a store, so a system
//!   visits only the bodies that concern it, and a new component touches no existing type.
//! - **Costs:** a system that needs two components hashes its way from one to the other, and
//!   despawning must remember every store. Where most bodies have most components, this is
//!   slower than stage 1.
//! - **Stop here** when there are many kinds of component, each on few bodies.

use foldhash::{HashMap, HashSet};

use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation, advance, check_dt};
use crate::identity::{Id, Issuer};

/// One store per component. Every body has a position.
#[derive(Debug, Default)]
pub struct Minimal {
    ids: Issuer,
    positions: HashMap<Id, [f64; 2]>,
    velocities: HashMap<Id, [f64; 2]>,
    lifetimes: HashMap<Id, f64>,
    visible: HashSet<Id>,
}

impl Minimal {
    fn movement(&mut self, dt: f64) {
        for (id, velocity) in &self.velocities {
            if let Some(position) = self.positions.get_mut(id) {
                advance(position, *velocity, dt);
            }
        }
    }

    fn ageing(&mut self, dt: f64) {
        self.lifetimes.retain(|id, left| {
            *left -= dt;
            let expired = *left <= 0.0;
            if expired {
                self.positions.remove(id);
                self.velocities.remove(id);
                self.visible.remove(id);
            }
            !expired
        });
    }
}

impl Simulation for Minimal {
    type Id = Id;

    fn spawn(&mut self, body: Body) -> Option<Id> {
        if body.expired() {
            return None;
        }
        let id = self.ids.issue();
        self.positions.insert(id, body.position);
        if body.moving {
            self.velocities.insert(id, body.velocity);
        }
        if body.expiring {
            self.lifetimes.insert(id, body.lifetime);
        }
        if body.visible {
            self.visible.insert(id);
        }
        Some(id)
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        self.movement(dt);
        self.ageing(dt);
        Ok(())
    }

    fn alive(&self) -> usize {
        self.positions.len()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        // A store has no order to rely on, but ids rise with creation.
        let mut ids: Vec<&Id> = self.visible.iter().collect();
        ids.sort_unstable();
        ids.into_iter().map(|id| self.positions[id]).collect()
    }
}

impl Lookup for Minimal {
    fn position(&self, id: Id) -> Result<[f64; 2], NoSuchBody<Id>> {
        self.positions.get(&id).copied().ok_or(NoSuchBody(id))
    }

    fn despawn(&mut self, id: Id) -> Result<(), NoSuchBody<Id>> {
        self.positions.remove(&id).ok_or(NoSuchBody(id))?;
        self.velocities.remove(&id);
        self.lifetimes.remove(&id);
        self.visible.remove(&id);
        Ok(())
    }
}
