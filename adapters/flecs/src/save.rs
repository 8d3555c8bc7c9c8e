//! Saves and loads a world's game in one call.
#![allow(unsafe_code, reason = "the safe API's queries skip what is disabled")]

use std::any::{Any, TypeId};
use std::path::Path;

use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use tierra_core::host::PositionComponent;
use tierra_core::save::{GameParts, SaveError, SaveHost, Stores};
use tierra_core::sim::HostError;

use crate::agent::InstalledAgents;
use crate::raw::Host;
use crate::{Agent, Saver, Sim, Simulation, Storage, TierObserver, Track};

/// Saves and loads the world's [`Simulation`], with its [`Navigation`](crate::Navigation) if it has
/// one. Call these between frames.
pub trait SaveGame: Sealed {
    /// As [`Saver::save`](tierra_core::save::Saver::save), with what is installed.
    fn save_game<P, M>(&self, saver: &Saver<P, M>, path: impl AsRef<Path>) -> Result<(), SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static;

    /// As [`Saver::load`](tierra_core::save::Saver::load), with what is installed.
    fn load_game<P, M>(&self, saver: &Saver<P, M>, path: impl AsRef<Path>) -> Result<(), SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static;

    /// As [`Saver::save_bytes`](tierra_core::save::Saver::save_bytes), with what is installed.
    fn save_game_bytes<P, M>(&self, saver: &Saver<P, M>) -> Result<Vec<u8>, SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static;

    /// As [`Saver::load_bytes`](tierra_core::save::Saver::load_bytes), with what is installed.
    fn load_game_bytes<P, M>(&self, saver: &Saver<P, M>, bytes: &[u8]) -> Result<(), SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static;
}

pub trait Sealed {}

impl Sealed for World {}

impl SaveGame for World {
    fn save_game<P, M>(&self, saver: &Saver<P, M>, path: impl AsRef<Path>) -> Result<(), SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static,
    {
        run(self, saver, Job::Save(path.as_ref()))
    }

    fn load_game<P, M>(&self, saver: &Saver<P, M>, path: impl AsRef<Path>) -> Result<(), SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static,
    {
        run(self, saver, Job::Load(path.as_ref()))
    }

    fn save_game_bytes<P, M>(&self, saver: &Saver<P, M>) -> Result<Vec<u8>, SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static,
    {
        let mut bytes = Vec::new();
        run(self, saver, Job::SaveBytes(&mut bytes)).map(|()| bytes)
    }

    fn load_game_bytes<P, M>(&self, saver: &Saver<P, M>, bytes: &[u8]) -> Result<(), SaveError>
    where
        P: PositionComponent<M> + ComponentId,
        M: 'static,
    {
        run(self, saver, Job::LoadBytes(bytes))
    }
}

pub(crate) enum Job<'a> {
    Save(&'a Path),
    Load(&'a Path),
    SaveBytes(&'a mut Vec<u8>),
    LoadBytes(&'a [u8]),
}

impl Job<'_> {
    pub fn run<'a, P: PositionComponent<M> + ComponentId, M: 'static>(
        self,
        saver: &Saver<P, M>,
        world: &'a mut World,
        parts: GameParts<'a, Storage<P, M>>,
    ) -> Result<(), SaveError> {
        match self {
            Self::Save(path) => saver.save(path, world, parts),
            Self::Load(path) => saver.load(path, world, parts),
            Self::SaveBytes(out) => saver.save_bytes(world, parts).map(|bytes| *out = bytes),
            Self::LoadBytes(bytes) => saver.load_bytes(bytes, world, parts),
        }
    }
}

pub(crate) const BORROWED: HostError =
    HostError::Refused("the simulation, the agents or the tiles are borrowed already");
const NOT_INSTALLED: HostError =
    HostError::Refused("the world has no `Simulation` with the saver's position type");

type Typed<'a, P, M> = (&'a mut Sim<P, M>, &'a Saver<P, M>);

/// Gives a simulation and a saver their types back, after a call through the installed agents.
pub(crate) fn typed<'a, P: PositionComponent<M> + ComponentId, M: 'static>(
    sim: &'a mut dyn Any,
    saver: &'a dyn Any,
) -> Result<Typed<'a, P, M>, HostError> {
    (sim.downcast_mut().zip(saver.downcast_ref())).ok_or(NOT_INSTALLED)
}

fn run<P, M>(world: &World, saver: &Saver<P, M>, job: Job<'_>) -> Result<(), SaveError>
where
    P: PositionComponent<M> + ComponentId,
    M: 'static,
{
    let simulation = Simulation::<P, M>::of(world).ok_or(NOT_INSTALLED)?;
    let (sim, world) = (
        &mut *simulation.write().or(Err(BORROWED))?,
        &mut world.clone(),
    );
    match InstalledAgents::of(world) {
        Some(InstalledAgents(agents)) => agents.save_or_load(world, sim, saver, job),
        None => job.run(saver, world, sim.into()),
    }
}

fn view(world: &World, entity: Entity) -> Option<EntityView<'_>> {
    Host::of(world)
        .is_alive(entity.0)
        .then(|| world.entity_from_id(entity))
}

impl<P: PositionComponent<M> + ComponentId, M: 'static> SaveHost for Storage<P, M> {
    fn position_type() -> TypeId {
        TypeId::of::<P>()
    }

    fn own_components(saver: Saver<P, M>) -> Saver<P, M> {
        saver
            .track_and_observer(
                |it: &Track| it.0,
                Track,
                |it: &TierObserver| (it.realm, it.rings),
                TierObserver::in_realm,
            )
            .with::<flecs::Disabled, _>(
                "flecs::Disabled",
                |world, entity| {
                    Host::of(world)
                        .owns(entity.0, flecs::Disabled::ID)
                        .then_some(())
                },
                |world, entity, ()| Host::of(world).add(entity.0, flecs::Disabled::ID),
            )
            .link(
                "flecs::ChildOf",
                |world, child| view(world, child)?.parent().map(|it| it.id()),
                |world, child, parent| {
                    if let Some((child, parent)) = view(world, child).zip(view(world, parent)) {
                        child.child_of(parent);
                    }
                },
            )
    }

    fn applicants(world: &mut World) -> Vec<Entity> {
        let (ids, host) = (
            [Track::entity_id(&*world), Agent::entity_id(&*world)],
            Host::of(world),
        );
        let tables = ids.into_iter().flat_map(|id| host.tables(id));
        let tables = tables.filter(|table| !table.has_flag(sys::EcsTableIsPrefab));
        // SAFETY: the tables have rows, and the ids are copied before anything changes.
        let entities = tables.flat_map(|table| unsafe { table.entities() });
        entities.copied().map(Entity).collect()
    }

    fn spawn(world: &mut World) -> Entity {
        world.entity().id()
    }

    fn despawn(world: &mut World, entity: Entity) {
        if let Some(entity) = view(world, entity) {
            world.remove_all((flecs::ChildOf::ID, entity));
            entity.destruct();
        }
    }
}

impl<P, M, C> Stores<C> for Storage<P, M>
where
    P: PositionComponent<M> + ComponentId,
    M: 'static,
    C: ComponentId + ComponentOrPairId<CastType = C> + DataComponent,
{
    fn read<R>(world: &World, entity: Entity, body: impl FnOnce(&C) -> R) -> Option<R> {
        view(world, entity)?.try_get::<&C>(|it| body(it))
    }

    fn insert(world: &mut World, entity: Entity, component: C) {
        if let Some(entity) = view(world, entity) {
            entity.set(component);
        }
    }
}
