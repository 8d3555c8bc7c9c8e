//! The simulation on hecs, where any type is a component and a system is a loop.

use std::fmt;

use hecs::{CommandBuffer, Entity, World};

use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation};
use crate::contract::{advance, check_dt, in_creation_order};
use crate::generational::{Lifetime, Position, Velocity, Visible};

/// The bodies as hecs entities.
#[derive(Default)]
pub struct Hecs {
    world: World,
    commands: CommandBuffer,
    created: u64,
}

impl Hecs {
    /// The world that holds the bodies.
    pub fn world(&self) -> &World {
        &self.world
    }
}

impl Simulation for Hecs {
    type Id = Entity;

    fn spawn(&mut self, body: Body) -> Option<Entity> {
        if body.expired() {
            return None;
        }
        self.created += 1;
        let (at, velocity) = (Position(body.position), Velocity(body.velocity));
        let (left, rank) = (Lifetime(body.lifetime), Visible(self.created));
        // A whole bundle goes straight to its table; each later insert would move the entity.
        Some(match (body.moving, body.expiring, body.visible) {
            (false, false, false) => self.world.spawn((at,)),
            (false, false, true) => self.world.spawn((at, rank)),
            (false, true, false) => self.world.spawn((at, left)),
            (false, true, true) => self.world.spawn((at, left, rank)),
            (true, false, false) => self.world.spawn((at, velocity)),
            (true, false, true) => self.world.spawn((at, velocity, rank)),
            (true, true, false) => self.world.spawn((at, velocity, left)),
            (true, true, true) => self.world.spawn((at, velocity, left, rank)),
        })
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        let moving = self.world.query_mut::<(&mut Position, &Velocity)>();
        // `for_each` runs a loop per table, which optimises better than `for` over all of them.
        moving
            .into_iter()
            .for_each(|(position, velocity)| advance(&mut position.0, velocity.0, dt));
        let expiring = self.world.query_mut::<(Entity, &mut Lifetime)>();
        expiring.into_iter().for_each(|(entity, left)| {
            left.0 -= dt;
            if left.0 <= 0.0 {
                self.commands.despawn(entity);
            }
        });
        self.commands.run_on(&mut self.world);
        Ok(())
    }

    fn alive(&self) -> usize {
        self.world.len() as usize
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let mut visible = self.world.query::<(&Visible, &Position)>();
        in_creation_order(visible.iter().map(|(rank, at)| (rank.0, at.0)).collect())
    }
}

impl Lookup for Hecs {
    fn position(&self, id: Entity) -> Result<[f64; 2], NoSuchBody<Entity>> {
        let position = self.world.get::<&Position>(id);
        position.map(|at| at.0).map_err(|_| NoSuchBody(id))
    }

    fn despawn(&mut self, id: Entity) -> Result<(), NoSuchBody<Entity>> {
        self.world.despawn(id).map_err(|_| NoSuchBody(id))
    }
}

impl fmt::Debug for Hecs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hecs({} bodies)", self.alive())
    }
}
