//! Agents and tiles that a world's systems share, and that `world.progress()` moves.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock};

use flecs_ecs::prelude::{Component, ComponentId, Entity, World};
use tierra_core::agent::{AgentError, AgentReport, Event, EventKind};
use tierra_core::host::PositionComponent;
use tierra_core::sim::{EntityId, HostError};
use tierra_core::tile::{self, Schema};

use super::Agent;
use super::components::Ids;
use crate::simulation::borrowed;
use crate::{Agents, Sim, Simulation};
#[cfg(feature = "save")]
use {
    crate::save::{BORROWED, Job, typed},
    tierra_core::save::SaveError,
};

/// A handle to the [`Agents`] in a world's singleton, and to the tiles that they walk on.
///
/// Clones share them, so a system can capture one. No borrow ever blocks.
pub struct Navigation<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static = ()> {
    shared: Arc<Shared<T, P, M>>,
}

struct Shared<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> {
    agents: RwLock<Agents<T, P, M>>,
    tiles: RwLock<tile::World<T>>,
}

/// An event for something that happened to an agent. It is emitted for the entity's [`Agent`].
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AgentEvent {
    /// The agent.
    pub entity: Entity,
    /// Its stable id.
    pub id: EntityId,
    /// What happened.
    pub kind: EventKind,
}

/// An event for an entity that was given a [`Destination`](super::Destination) but has no [`Agent`],
/// and so goes nowhere. flecs's log gets a warning too.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct StrayDestination(pub Entity);

/// An event for the module's system, if the agents could not run.
#[derive(Component, Clone, Debug)]
pub struct AgentsFailed(pub AgentError);

/// Agents whose types the module does not know.
pub(crate) trait Walker: Any + Send + Sync {
    fn walk(&self, world: &mut World, paused: bool) -> Result<AgentReport<Entity>, AgentError>;

    /// `sim` and `saver` are a `Sim` and a `Saver` for the agents' position type.
    #[cfg(feature = "save")]
    fn save_or_load(
        &self,
        world: &mut World,
        sim: &mut dyn Any,
        saver: &dyn Any,
        job: Job<'_>,
    ) -> Result<(), SaveError>;
}

/// The singleton.
#[derive(Component, Clone)]
pub(crate) struct InstalledAgents(pub Arc<dyn Walker>);

/// Registers what systems may use while the world is deferred.
pub(crate) fn register(world: &World) {
    Ids::register(world);
    world.component::<InstalledAgents>();
    world.component::<AgentEvent>();
    world.component::<AgentsFailed>();
    world.component::<StrayDestination>();
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Navigation<T, P, M> {
    /// Has each tick of the world's [`Simulation`], for which `agents` were made, move them over
    /// `tiles`. They take the place of any earlier ones.
    pub fn install(
        world: &World,
        agents: Agents<T, P, M>,
        tiles: tile::World<T>,
    ) -> Result<Self, AgentError> {
        let shared = Arc::new(Shared {
            agents: RwLock::new(agents),
            tiles: RwLock::new(tiles),
        });
        InstalledAgents(shared.clone()).install::<P, M>(world)?;
        Ok(Self { shared })
    }

    /// The agents that are installed in `world`, if they have these types.
    pub fn of(world: &World) -> Option<Self> {
        let shared: Arc<dyn Any + Send + Sync> = InstalledAgents::of(world)?.0;
        shared.downcast().ok().map(|shared| Self { shared })
    }

    /// Borrows the agents.
    pub fn read(&self) -> Result<impl Deref<Target = Agents<T, P, M>>, AgentError> {
        Ok(borrowed(self.shared.agents.try_read())?)
    }

    /// Borrows the agents exclusively.
    pub fn write(&self) -> Result<impl DerefMut<Target = Agents<T, P, M>>, AgentError> {
        Ok(borrowed(self.shared.agents.try_write())?)
    }

    /// Borrows the tiles.
    pub fn tiles(&self) -> Result<impl Deref<Target = tile::World<T>>, AgentError> {
        Ok(borrowed(self.shared.tiles.try_read())?)
    }

    /// Borrows the tiles exclusively.
    pub fn tiles_mut(&self) -> Result<impl DerefMut<Target = tile::World<T>>, AgentError> {
        Ok(borrowed(self.shared.tiles.try_write())?)
    }
}

impl InstalledAgents {
    pub fn of(world: &World) -> Option<Self> {
        world.try_cloned::<&Self>()
    }

    pub fn install<P, M>(self, world: &World) -> Result<(), HostError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static,
    {
        if world.is_deferred() {
            return Err(HostError::Refused("a deferred world cannot install agents"));
        }
        let missing = HostError::Refused("install the agents' `Simulation` first");
        Simulation::<P, M>::of(world).ok_or(missing)?;
        world.set(self);
        Ok(())
    }
}

/// Lends `body` the world's simulation, on behalf of the module's system.
pub(super) fn in_module<P: PositionComponent<M> + ComponentId, M: 'static, R>(
    world: &mut World,
    body: impl FnOnce(&mut World, &mut Sim<P, M>) -> Result<R, AgentError>,
) -> Result<R, AgentError> {
    let sim = Simulation::<P, M>::of(world).ok_or(AgentError::WrongSim)?;
    let mut sim = sim.write()?;
    sim.storage().in_module.store(true, Relaxed);
    let outcome = body(world, &mut sim);
    sim.storage().in_module.store(false, Relaxed);
    outcome
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Walker for Shared<T, P, M> {
    fn walk(&self, world: &mut World, paused: bool) -> Result<AgentReport<Entity>, AgentError> {
        let mut agents = borrowed(self.agents.try_write())?;
        let tiles = borrowed(self.tiles.try_read())?;
        in_module(world, |world, sim| {
            agents.keep_up(sim, world, &tiles, paused).cloned()
        })
    }

    #[cfg(feature = "save")]
    fn save_or_load(
        &self,
        world: &mut World,
        sim: &mut dyn Any,
        saver: &dyn Any,
        job: Job<'_>,
    ) -> Result<(), SaveError> {
        let (sim, saver) = typed::<P, M>(sim, saver)?;
        let agents = &mut borrowed(self.agents.try_write()).or(Err(BORROWED))?;
        let tiles = &mut borrowed(self.tiles.try_write()).or(Err(BORROWED))?;
        job.run(saver, world, (sim, &mut **agents, &mut **tiles).into())
    }
}

impl AgentEvent {
    pub(crate) fn emit(
        Event {
            entity, id, kind, ..
        }: Event<Entity>,
        world: &World,
    ) {
        let agent = Agent::entity_id(world);
        // An observer of its status or position may have ended it.
        if crate::raw::Host::of(world).owns(entity.0, agent) {
            let event = Self { entity, id, kind };
            world.event().add(agent).entity(entity).emit(&event);
        }
    }
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Clone for Navigation<T, P, M> {
    fn clone(&self) -> Self {
        let shared = self.shared.clone();
        Self { shared }
    }
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M> fmt::Debug for Navigation<T, P, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Navigation")
            .field(&self.shared.agents)
            .finish()
    }
}
