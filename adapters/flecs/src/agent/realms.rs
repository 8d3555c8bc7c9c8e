//! Agents and tiles in many realms, which `world.progress()` moves.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, RwLock};

use flecs_ecs::prelude::{ComponentId, Entity, World};
use tierra_core::agent::{AgentError, AgentReport};
use tierra_core::host::PositionComponent;
use tierra_core::tile::Schema;

use super::navigation::{InstalledAgents, Walker, in_module};
use crate::Boards;
use crate::simulation::borrowed;
#[cfg(feature = "save")]
use {
    crate::save::{BORROWED, Job, typed},
    tierra_core::save::SaveError,
};

/// A handle to the [`Boards`] in a world's singleton. It takes the place of a
/// [`Navigation`](crate::Navigation).
///
/// Clones share them, so a system can capture one. No borrow ever blocks.
pub struct RealmNavigation<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static = ()> {
    boards: Arc<RwLock<Boards<T, P, M>>>,
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> RealmNavigation<T, P, M> {
    /// Has each tick of the world's [`Simulation`](crate::Simulation), for which `boards` were
    /// made, move their agents. They take the place of any earlier ones.
    pub fn install(world: &World, boards: Boards<T, P, M>) -> Result<Self, AgentError> {
        let boards = Arc::new(RwLock::new(boards));
        InstalledAgents(boards.clone()).install::<P, M>(world)?;
        Ok(Self { boards })
    }

    /// The boards that are installed in `world`, if they have these types.
    pub fn of(world: &World) -> Option<Self> {
        let boards: Arc<dyn Any + Send + Sync> = InstalledAgents::of(world)?.0;
        boards.downcast().ok().map(|boards| Self { boards })
    }

    /// Borrows the boards.
    pub fn read(&self) -> Result<impl Deref<Target = Boards<T, P, M>>, AgentError> {
        Ok(borrowed(self.boards.try_read())?)
    }

    /// Borrows the boards exclusively.
    pub fn write(&self) -> Result<impl DerefMut<Target = Boards<T, P, M>>, AgentError> {
        Ok(borrowed(self.boards.try_write())?)
    }
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Walker
    for RwLock<Boards<T, P, M>>
{
    fn walk(&self, world: &mut World, paused: bool) -> Result<AgentReport<Entity>, AgentError> {
        let mut boards = borrowed(self.try_write())?;
        in_module(world, |world, sim| {
            boards.keep_up(sim, world, paused).cloned()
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
        let boards = &mut borrowed(self.try_write()).or(Err(BORROWED))?;
        job.run(saver, world, (sim, &mut **boards).into())
    }
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M: 'static> Clone
    for RealmNavigation<T, P, M>
{
    fn clone(&self) -> Self {
        let boards = self.boards.clone();
        Self { boards }
    }
}

impl<T: Schema, P: PositionComponent<M> + ComponentId, M> fmt::Debug for RealmNavigation<T, P, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RealmNavigation")
            .field(&self.boards)
            .finish()
    }
}
