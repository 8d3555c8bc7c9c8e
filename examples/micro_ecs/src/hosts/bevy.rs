//! The simulation on bevy_ecs, with queries kept between steps as a system would keep them.

use bevy_ecs::prelude::*;

use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation};
use crate::contract::{advance, check_dt, in_creation_order};

#[derive(Component)]
struct Position([f64; 2]);

#[derive(Component)]
struct Velocity([f64; 2]);

#[derive(Component)]
struct Lifetime(f64);

/// The rank in creation order.
#[derive(Component)]
struct Visible(u64);

/// The bodies as Bevy entities.
#[derive(Debug)]
pub struct Bevy {
    world: World,
    moving: QueryState<(&'static mut Position, &'static Velocity)>,
    expiring: QueryState<(Entity, &'static mut Lifetime)>,
    expired: Vec<Entity>,
    created: u64,
}

impl Bevy {
    /// The world that holds the bodies.
    pub fn world(&self) -> &World {
        &self.world
    }
}

impl Default for Bevy {
    fn default() -> Self {
        let mut world = World::new();
        Self {
            moving: world.query(),
            expiring: world.query(),
            world,
            expired: Vec::new(),
            created: 0,
        }
    }
}

impl Simulation for Bevy {
    type Id = Entity;

    fn spawn(&mut self, body: Body) -> Option<Entity> {
        if body.expired() {
            return None;
        }
        self.created += 1;
        let (at, velocity) = (Position(body.position), Velocity(body.velocity));
        let (left, rank) = (Lifetime(body.lifetime), Visible(self.created));
        // A whole bundle goes straight to its table; each later insert would move the entity.
        let entity = match (body.moving, body.expiring, body.visible) {
            (false, false, false) => self.world.spawn(at),
            (false, false, true) => self.world.spawn((at, rank)),
            (false, true, false) => self.world.spawn((at, left)),
            (false, true, true) => self.world.spawn((at, left, rank)),
            (true, false, false) => self.world.spawn((at, velocity)),
            (true, false, true) => self.world.spawn((at, velocity, rank)),
            (true, true, false) => self.world.spawn((at, velocity, left)),
            (true, true, true) => self.world.spawn((at, velocity, left, rank)),
        };
        Some(entity.id())
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        // `for_each` runs a loop per table, which optimises better than `for` over all of them.
        let moving = self.moving.iter_mut(&mut self.world);
        moving.for_each(|(mut position, velocity)| advance(&mut position.0, velocity.0, dt));
        let expiring = self.expiring.iter_mut(&mut self.world);
        expiring.for_each(|(entity, mut left)| {
            left.0 -= dt;
            if left.0 <= 0.0 {
                self.expired.push(entity);
            }
        });
        for entity in self.expired.drain(..) {
            self.world.despawn(entity);
        }
        // An `App` does this once a frame. Without it, the log of removals grows for ever.
        self.world.clear_trackers();
        Ok(())
    }

    fn alive(&self) -> usize {
        // Resources are entities too, so the world's own count is too high.
        let bodies = self.world.try_query::<&Position>();
        bodies.map_or(0, |mut bodies| bodies.iter(&self.world).len())
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let Some(mut visible) = self.world.try_query::<(&Visible, &Position)>() else {
            return Vec::new();
        };
        let ranked = visible.iter(&self.world).map(|(rank, at)| (rank.0, at.0));
        in_creation_order(ranked.collect())
    }
}

impl Lookup for Bevy {
    fn position(&self, id: Entity) -> Result<[f64; 2], NoSuchBody<Entity>> {
        let position = self.world.get::<Position>(id).ok_or(NoSuchBody(id))?;
        Ok(position.0)
    }

    fn despawn(&mut self, id: Entity) -> Result<(), NoSuchBody<Entity>> {
        self.world.try_despawn(id).map_err(|_| NoSuchBody(id))
    }
}
