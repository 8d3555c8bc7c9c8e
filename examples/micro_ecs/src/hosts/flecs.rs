//! The simulation on flecs, through the safe API of `flecs_ecs`.
//!
//! A flecs generation has 16 bits and wraps, so unlike stage 5 a stale id does resolve again
//! after 65,536 reuses of its slot.

use std::fmt;

use flecs_ecs::prelude::*;

use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation};
use crate::contract::{advance, check_dt, in_creation_order};

#[derive(Component, Clone)]
struct Position([f64; 2]);

#[derive(Component)]
struct Velocity([f64; 2]);

#[derive(Component)]
struct Lifetime(f64);

/// The rank in creation order.
#[derive(Component)]
struct Visible(u64);

/// The bodies as flecs entities.
pub struct Flecs {
    moving: Query<(&'static mut Position, &'static Velocity)>,
    expiring: Query<&'static mut Lifetime>,
    visible: Query<(&'static Visible, &'static Position)>,
    // Fields drop in order, and a world panics if it goes before its queries.
    world: World,
    created: u64,
}

impl Flecs {
    /// The world that holds the bodies.
    pub fn world(&self) -> &World {
        &self.world
    }

    // flecs does not check an id before using it.
    fn living(&self, id: Entity) -> Result<EntityView<'_>, NoSuchBody<Entity>> {
        let entity = self.world.entity_from_id(id);
        entity.is_valid().then_some(entity).ok_or(NoSuchBody(id))
    }
}

impl Default for Flecs {
    fn default() -> Self {
        let world = World::new();
        let moving = world.query().set_cached().build();
        let expiring = world.query().set_cached().build();
        let visible = world.query().set_cached().build();
        Self {
            moving,
            expiring,
            visible,
            world,
            created: 0,
        }
    }
}

impl Simulation for Flecs {
    type Id = Entity;

    fn spawn(&mut self, body: Body) -> Option<Entity> {
        if body.expired() {
            return None;
        }
        self.created += 1;
        let entity = self.world.entity().set(Position(body.position));
        if body.moving {
            entity.set(Velocity(body.velocity));
        }
        if body.expiring {
            entity.set(Lifetime(body.lifetime));
        }
        if body.visible {
            entity.set(Visible(self.created));
        }
        Some(entity.id())
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        self.moving
            .each(|(position, velocity)| advance(&mut position.0, velocity.0, dt));
        self.world.defer(|| {
            self.expiring.each_entity(|entity, left| {
                left.0 -= dt;
                if left.0 <= 0.0 {
                    entity.destruct();
                }
            });
        });
        Ok(())
    }

    fn alive(&self) -> usize {
        self.world.count(Position::id()) as usize
    }

    fn render(&self) -> Vec<[f64; 2]> {
        let mut ranked = Vec::new();
        self.visible.each(|(rank, at)| ranked.push((rank.0, at.0)));
        in_creation_order(ranked)
    }
}

impl Lookup for Flecs {
    fn position(&self, id: Entity) -> Result<[f64; 2], NoSuchBody<Entity>> {
        let position = self.living(id)?.try_cloned::<&Position>();
        position.map(|at| at.0).ok_or(NoSuchBody(id))
    }

    fn despawn(&mut self, id: Entity) -> Result<(), NoSuchBody<Entity>> {
        self.living(id).map(EntityView::destruct)
    }
}

impl fmt::Debug for Flecs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flecs({} bodies)", self.alive())
    }
}
