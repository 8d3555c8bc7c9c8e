//! An app's agents and tiles, and the system that moves them.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy_time::{Time, Virtual};
use tierra_core::agent::{AgentError, EventKind};
use tierra_core::sim::EntityId;
use tierra_core::tile::{self, Schema};

use crate::scope::scope;
use crate::{Agents, Position, Sim, Simulation, TierraSystems, WorldTransform};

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
    #[cfg(feature = "save")]
    app.insert_resource(crate::save::WithAgents::<P>::new::<T>());
    let fixed = [
        FixedFirst.intern(),
        FixedPreUpdate.intern(),
        FixedUpdate.intern(),
        FixedPostUpdate.intern(),
        FixedLast.intern(),
    ];
    // A pause stops these schedules altogether, but orders are still given.
    if fixed.contains(&schedule) {
        let system = walk::<T, P>.run_if(is_paused);
        let system = system.in_set(RunFixedMainLoopSystems::AfterFixedMainLoop);
        app.add_systems(RunFixedMainLoop, system.in_set(TierraSystems::Walk));
    }
}

fn is_paused(time: Option<Res<Time<Virtual>>>) -> bool {
    time.is_some_and(|time| time.effective_speed_f64() == 0.0)
}

/// Lends `body` the three resources that agents need, if the world has them all.
pub(crate) fn with_agents<T: Schema, P: Position, R>(
    world: &mut World,
    body: impl FnOnce(&mut World, &mut Sim<P>, &mut Agents<T, P>, &mut Mut<Tiles<T>>) -> R,
) -> Option<R> {
    scope(world, |world, sim: &mut Mut<Simulation<P>>| {
        scope(world, |world, agents: &mut Mut<Navigation<T, P>>| {
            scope(world, |world, tiles| body(world, sim, agents, tiles))
        })?
    })?
}

fn walk<T: Schema, P: Position>(world: &mut World, mut events: Local<Vec<AgentEvent>>) -> Result {
    let time = world.get_resource::<Time>();
    let paused = time.is_none_or(|time| time.delta().is_zero());
    let outcome = with_agents::<T, P, _>(world, |world, sim, agents, tiles| {
        let report = agents.keep_up(sim, world, tiles, paused)?;
        events.extend(report.events.iter().map(|event| AgentEvent {
            entity: event.entity,
            id: event.id,
            kind: event.kind,
        }));
        Ok::<(), AgentError>(())
    });
    outcome.transpose()?;
    // Observers run last, so that they find the resources.
    world.write_message_batch(events.iter().copied());
    for event in events.drain(..) {
        world.trigger(event);
    }
    world.flush();
    Ok(())
}
