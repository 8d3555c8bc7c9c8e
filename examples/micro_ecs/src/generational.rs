//! Stage 5: generational handles.
//!
//! A handle is a slot and a generation. Despawning frees the slot and raises its generation, so
//! the old handle never resolves again; a slot whose generation runs out retires. The mechanism
//! is `ecs/entity.rs`, and the stores that it makes possible are `ecs/store.rs`.
//!
//! - **Fixes:** the hashing. Reused slots stay small, so they index arrays, and each store is a
//!   packed array too. The world also knows all of its stores, so despawning cannot forget one.
//! - **Costs:** handles no longer tell creation order, which becomes data. They do not name their
//!   world, so keep each with its own. A system cannot despawn while it borrows a store.
//! - **Stop here** if only one or two systems create or destroy things.

use crate::contract::in_creation_order;
use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation, advance, check_dt};
use crate::ecs::{Entity, Stale, World};

/// Where a body is.
#[derive(Clone, Copy, Debug)]
pub struct Position(pub [f64; 2]);

/// Present on the moving bodies.
#[derive(Clone, Copy, Debug)]
pub struct Velocity(pub [f64; 2]);

/// Present on the expiring bodies: the seconds left.
#[derive(Clone, Copy, Debug)]
pub struct Lifetime(pub f64);

/// Present on the visible bodies: the rank in creation order.
#[derive(Clone, Copy, Debug)]
pub struct Visible(pub u64);

/// The simulation on the [micro ECS](crate::ecs).
#[derive(Debug, Default)]
pub struct Generational {
    pub(crate) world: World,
    created: u64,
}

impl Generational {
    fn attach(&mut self, entity: Entity, body: Body) -> Result<(), Stale> {
        if body.moving {
            self.world.insert(entity, Velocity(body.velocity))?;
        }
        if body.expiring {
            self.world.insert(entity, Lifetime(body.lifetime))?;
        }
        if body.visible {
            self.world.insert(entity, Visible(self.created))?;
        }
        Ok(())
    }
}

/// Moves every body that has a velocity.
pub fn movement(world: &mut World, dt: f64) {
    let joined = world.join::<Position, Velocity>();
    let (mut positions, velocities) = joined.expect("two different stores");
    for (entity, velocity) in velocities.iter() {
        if let Some(position) = positions.get_mut(entity) {
            advance(&mut position.0, velocity.0, dt);
        }
    }
}

/// Ages every body that has a lifetime, and despawns those with none left.
pub fn ageing(world: &mut World, dt: f64) {
    let mut expired = Vec::new();
    for (entity, left) in world.view_mut::<Lifetime>().iter_mut() {
        left.0 -= dt;
        if left.0 <= 0.0 {
            // Despawning here would move rows under the loop, and does not compile.
            expired.push(entity);
        }
    }
    for entity in expired {
        world.despawn(entity).expect("each is listed once");
    }
}

impl Simulation for Generational {
    type Id = Entity;

    fn spawn(&mut self, body: Body) -> Option<Entity> {
        if body.expired() {
            return None;
        }
        let entity = self.world.spawn((Position(body.position),));
        self.attach(entity, body).expect("it was just spawned");
        self.created += 1;
        Some(entity)
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        movement(&mut self.world, dt);
        ageing(&mut self.world, dt);
        Ok(())
    }

    fn alive(&self) -> usize {
        self.world.len()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let positions = self.world.view::<Position>();
        let visible = self.world.view::<Visible>().iter();
        let ranked = visible.filter_map(|(entity, rank)| Some((rank.0, positions.get(entity)?.0)));
        in_creation_order(ranked.collect())
    }
}

impl Lookup for Generational {
    fn position(&self, id: Entity) -> Result<[f64; 2], NoSuchBody<Entity>> {
        let position = self.world.get::<Position>(id).ok_or(NoSuchBody(id))?;
        Ok(position.0)
    }

    fn despawn(&mut self, id: Entity) -> Result<(), NoSuchBody<Entity>> {
        self.world.despawn(id).map_err(|_| NoSuchBody(id))
    }
}
