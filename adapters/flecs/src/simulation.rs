//! A simulation that a world's systems share.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, RwLock, TryLockError, TryLockResult};

use flecs_ecs::prelude::{Component, ComponentId, Entity, World};
use tierra_core::host::PositionComponent;
use tierra_core::sim::{HostError, Report, SimError};

use crate::binding::Binding;
use crate::{Sim, TierraModule};

/// A handle to the [`Sim`] in a world's singleton, which `world.progress()` ticks.
///
/// Clones share it, so a system can capture one.
pub struct Simulation<P: PositionComponent<M> + ComponentId, M: 'static = ()> {
    sim: Arc<RwLock<Sim<P, M>>>,
}

/// A simulation whose position type the module does not know.
pub(crate) trait Driver: Any + Send + Sync {
    fn tick(&self, world: &mut World, dt: f32) -> Result<Report<Entity>, SimError>;
}

/// The singleton. Systems clone it before use, so that replacing it cannot pull it from under them.
#[derive(Component, Clone)]
pub(crate) struct Installed(pub Arc<dyn Driver>);

impl<P: PositionComponent<M> + ComponentId, M: 'static> Simulation<P, M> {
    /// Imports [`TierraModule`], and puts `sim` in its singleton.
    pub fn install(world: &World, sim: Sim<P, M>) -> Result<Self, SimError> {
        let is_bound = sim.storage().binding(world)?.is_some();
        if Installed::of(world).is_some() || !is_bound && Binding::is_taken(world) {
            return Err(HostError::WorldTaken.into());
        }
        if world.is_deferred() {
            return Err(HostError::Refused("a deferred world cannot import a module").into());
        }
        world.import::<TierraModule>();
        let sim = Arc::new(RwLock::new(sim));
        world.set(Installed(sim.clone()));
        Ok(Self { sim })
    }

    /// The simulation that is installed in `world`, if it has this position type.
    pub fn of(world: &World) -> Option<Self> {
        let sim: Arc<dyn Any + Send + Sync> = Installed::of(world)?.0;
        sim.downcast().ok().map(|sim| Self { sim })
    }

    /// Borrows the simulation, which works inside a tiered system too. It never blocks.
    pub fn read(&self) -> Result<impl Deref<Target = Sim<P, M>>, SimError> {
        borrowed(self.sim.try_read())
    }

    /// Borrows the simulation exclusively, which fails inside a tiered system. It never blocks.
    pub fn write(&self) -> Result<impl DerefMut<Target = Sim<P, M>>, SimError> {
        borrowed(self.sim.try_write())
    }
}

impl Installed {
    pub fn of(world: &World) -> Option<Self> {
        world.get_component_id::<Self>()?;
        world.try_cloned::<&Self>()
    }
}

/// A panic leaves a simulation usable, so poison means nothing.
pub(crate) fn borrowed<G>(attempt: TryLockResult<G>) -> Result<G, SimError> {
    match attempt {
        Ok(guard) => Ok(guard),
        Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => {
            Err(HostError::Refused("the simulation is borrowed already").into())
        }
    }
}

impl<P: PositionComponent<M> + ComponentId, M: 'static> Driver for RwLock<Sim<P, M>> {
    fn tick(&self, world: &mut World, dt: f32) -> Result<Report<Entity>, SimError> {
        let mut sim = borrowed(self.try_write())?;
        sim.storage().in_module.store(true, Relaxed);
        let report = sim.tick(world, dt);
        sim.storage().in_module.store(false, Relaxed);
        report
    }
}

impl<P: PositionComponent<M> + ComponentId, M: 'static> Clone for Simulation<P, M> {
    fn clone(&self) -> Self {
        let sim = self.sim.clone();
        Self { sim }
    }
}

impl<P: PositionComponent<M> + ComponentId, M: 'static> fmt::Debug for Simulation<P, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Simulation").field(&self.sim).finish()
    }
}
