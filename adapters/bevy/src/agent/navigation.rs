//! An app's agents and tiles, and the system that moves them.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::InternedScheduleLabel;
use bevy_time::Time;
use tierra_core::agent::{AgentError, Event, EventKind};
use tierra_core::sim::EntityId;
use tierra_core::tile::{self, Schema};

use crate::{Agents, Position, Simulation, TierraSystems, WorldTransform};

/// The tile world that an app's agents walk on, which it dereferences to.
#[derive(Resource, Debug)]
pub struct Tiles<T: Schema>(pub tile::World<T>);

impl<T: Schema> Deref for Tiles<T> {
    type Target = tile::World<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Schema> DerefMut for Tiles<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// An app's [`Agents`], which it dereferences to.
///
/// No agent moves while this, [`Tiles`] or the [`Simulation`] is missing, so a game can replace
/// them between levels.
#[derive(Resource)]
pub struct Navigation<T: Schema, P: Position = WorldTransform> {
    agents: Agents<T, P>,
}

impl<T: Schema, P: Position> Navigation<T, P> {
    /// Wraps `agents`.
    pub fn new(agents: Agents<T, P>) -> Self {
        Self { agents }
    }

    /// Unwraps the agents.
    pub fn into_inner(self) -> Agents<T, P> {
        self.agents
    }
}

impl<T: Schema, P: Position> Deref for Navigation<T, P> {
    type Target = Agents<T, P>;

    fn deref(&self) -> &Self::Target {
        &self.agents
    }
}

impl<T: Schema, P: Position> DerefMut for Navigation<T, P> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.agents
    }
}

impl<T: Schema, P: Position> fmt::Debug for Navigation<T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Navigation").field(&self.agents).finish()
    }
}

/// Something that happened to an agent. Read it as a message, or observe it, on all entities or
/// on one.
#[derive(Message, EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentEvent {
    /// The agent.
    pub entity: Entity,
    /// Its stable id.
    pub id: EntityId,
    /// What happened.
    pub kind: EventKind,
}

pub(crate) fn install<T: Schema, P: Position>(
    app: &mut App,
    schedule: InternedScheduleLabel,
    agents: Agents<T, P>,
    tiles: tile::World<T>,
) {
    app.insert_resource(Navigation::new(agents))
        .insert_resource(Tiles(tiles))
        .add_message::<AgentEvent>()
        .add_systems(schedule, walk::<T, P>.in_set(TierraSystems::Walk));
}

fn walk<T: Schema, P: Position>(world: &mut World, mut events: Local<Vec<AgentEvent>>) -> Result {
    let time = world.get_resource::<Time>();
    let paused = time.is_none_or(|time| time.delta().is_zero());
    let outcome = world.try_resource_scope(|world, mut sim: Mut<Simulation<P>>| {
        world.try_resource_scope(|world, mut navigation: Mut<Navigation<T, P>>| {
            world.try_resource_scope(|world, tiles: Mut<Tiles<T>>| {
                let report = navigation.keep_up(&mut sim, world, &tiles, paused)?;
                let native = |&Event {
                                  entity, id, kind, ..
                              }| AgentEvent { entity, id, kind };
                events.extend(report.events.iter().map(native));
                Ok::<(), AgentError>(())
            })
        })
    });
    outcome.flatten().flatten().transpose()?;
    // Observers run last, so that they find the resources.
    world.write_message_batch(events.iter().copied());
    for event in events.drain(..) {
        world.trigger(event);
    }
    world.flush();
    Ok(())
}
