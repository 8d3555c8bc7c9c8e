//! Agents and tiles that a world's systems share, and that `world.progress()` moves.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock};

use flecs_ecs::prelude::{Component, ComponentId, Entity, World};
use tierra_core::agent::{AgentError, Event, EventKind};
use tierra_core::host::PositionComponent;
use tierra_core::sim::{EntityId, HostError};
use tierra_core::tile::{self, Schema};

use super::Agent;
use super::components::Ids;
use crate::simulation::borrowed;
use crate::{Agents, Simulation};
#[cfg(feature = "save")]
use {
    crate::Saver,
    crate::save::{BORROWED, Job, NOT_INSTALLED},
    std::path::Path,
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

/// An event for the module's system, if the agents could not run.
#[derive(Component, Clone, Debug)]
pub struct AgentsFailed(pub AgentError);

/// Agents whose types the module does not know.
pub(crate) trait Walker: Any + Send + Sync {
    fn walk(&self, world: &mut World, paused: bool) -> Result<Vec<AgentEvent>, AgentError>;

    /// `sim` and `saver` are a `Sim` and a `Saver` for the agents' position type.
    #[cfg(feature = "save")]
    fn save_or_load(
        &self,
        world: &mut World,
        sim: &mut dyn Any,
        saver: &dyn Any,
        job: Job,
        path: &Path,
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
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Navigation<T, P, M> {
    /// Has each tick of the world's [`Simulation`], for which `agents` were made, move them over
    /// `tiles`. They take the place of any earlier ones.
    pub fn install(
        world: &World,
        agents: Agents<T, P, M>,
        tiles: tile::World<T>,
    ) -> Result<Self, AgentError> {
        if world.is_deferred() {
            return Err(HostError::Refused("a deferred world cannot install agents").into());
        }
        let missing = HostError::Refused("install the agents' `Simulation` first");
        Simulation::<P, M>::of(world).ok_or(missing)?;
        let shared = Arc::new(Shared {
            agents: RwLock::new(agents),
            tiles: RwLock::new(tiles),
        });
        world.set(InstalledAgents(shared.clone()));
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
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Walker for Shared<T, P, M> {
    fn walk(&self, world: &mut World, paused: bool) -> Result<Vec<AgentEvent>, AgentError> {
        let sim = Simulation::<P, M>::of(world).ok_or(AgentError::WrongSim)?;
        let (mut sim, mut agents) = (sim.write()?, borrowed(self.agents.try_write())?);
        let tiles = borrowed(self.tiles.try_read())?;
        sim.storage().in_module.store(true, Relaxed);
        let report = agents.keep_up(&mut sim, world, &tiles, paused);
        sim.storage().in_module.store(false, Relaxed);
        let native = |&Event {
                          entity, id, kind, ..
                      }| AgentEvent { entity, id, kind };
        Ok(report?.events.iter().map(native).collect())
    }

    #[cfg(feature = "save")]
    fn save_or_load(
        &self,
        world: &mut World,
        sim: &mut dyn Any,
        saver: &dyn Any,
        job: Job,
        path: &Path,
    ) -> Result<(), SaveError> {
        let typed = sim.downcast_mut().zip(saver.downcast_ref::<Saver<P, M>>());
        let (sim, saver) = typed.ok_or(NOT_INSTALLED)?;
        let agents = &mut borrowed(self.agents.try_write()).or(Err(BORROWED))?;
        let tiles = &mut borrowed(self.tiles.try_write()).or(Err(BORROWED))?;
        match job {
            Job::Save => saver.save_with_agents(path, world, sim, agents, tiles),
            Job::Load => saver.load_with_agents(path, world, sim, agents, tiles),
        }
    }
}

impl AgentEvent {
    pub(crate) fn emit(&self, world: &World) {
        let agent = Agent::entity_id(world);
        // An observer of its status or position may have ended it.
        if crate::raw::Host::of(world).owns(self.entity.0, agent) {
            world.event().add(agent).entity(self.entity).emit(self);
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
