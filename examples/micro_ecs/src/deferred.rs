//! Stage 6: deferred commands.
//!
//! Systems decide while they iterate, and queue what they decided (`ecs/commands.rs`). The queue
//! is applied in order once they are done. Storage, spawning and rendering are those of stage 5.
//!
//! - **Fixes:** each system keeping its own list of things to do afterwards, and two such lists
//!   destroying the same body. All systems of a step see the same set of bodies.
//! - **Costs:** a change is invisible until the queue is applied, and by then its entity may be
//!   gone. Such a command is skipped and counted, so that it is neither a crash nor a secret.
//! - **Stop here** while a step can afford to visit every body. This is a whole ECS.

use crate::contract::{BadDt, Body, Lookup, NoSuchBody, Simulation, check_dt};
use crate::ecs::{Commands, Entity, World};
use crate::generational::{Generational, Lifetime, movement};

/// Stage 5's world with a command queue.
#[derive(Debug, Default)]
pub struct Deferred {
    bodies: Generational,
    commands: Commands,
    stale: usize,
}

impl Deferred {
    /// The queue, for changes that should take effect at the end of the next step.
    pub fn commands(&mut self) -> &mut Commands {
        &mut self.commands
    }

    /// How many commands so far have found their entity gone.
    pub fn stale_commands(&self) -> usize {
        self.stale
    }
}

fn ageing(world: &mut World, commands: &mut Commands, dt: f64) {
    for (entity, left) in world.view_mut::<Lifetime>().iter_mut() {
        left.0 -= dt;
        if left.0 <= 0.0 {
            commands.despawn(entity);
        }
    }
}

impl Simulation for Deferred {
    type Id = Entity;

    fn spawn(&mut self, body: Body) -> Option<Entity> {
        self.bodies.spawn(body)
    }

    fn step(&mut self, dt: f64) -> Result<(), BadDt> {
        check_dt(dt)?;
        let world = &mut self.bodies.world;
        movement(world, dt);
        ageing(world, &mut self.commands, dt);
        self.stale += self.commands.apply(world).stale;
        Ok(())
    }

    fn alive(&self) -> usize {
        self.bodies.alive()
    }

    fn render(&self) -> Vec<[f64; 2]> {
        self.bodies.render()
    }
}

impl Lookup for Deferred {
    fn position(&self, id: Entity) -> Result<[f64; 2], NoSuchBody<Entity>> {
        self.bodies.position(id)
    }

    fn despawn(&mut self, id: Entity) -> Result<(), NoSuchBody<Entity>> {
        self.bodies.despawn(id)
    }
}
