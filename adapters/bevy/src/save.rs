//! Saves and loads an app's game in one call.

use std::any::TypeId;
use std::iter;
use std::path::Path;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tierra_core::save::{GameParts, SaveError, SaveHost, Stores};
use tierra_core::sim::HostError;
use tierra_core::tile::Schema;

use crate::agent::{restore_positions, with_agents, with_boards};
use crate::scope::scope;
use crate::{Agent, Position, Saver, Simulation, Storage, TierObserver, Track, Tracked};

/// Saves and loads the game of a [`TierraPlugin`](crate::TierraPlugin), with its agents and tiles
/// if it has any. Call these from an exclusive system or a command.
pub trait SaveGame: Sealed {
    /// As [`Saver::save`](tierra_core::save::Saver::save), with the world's resources.
    fn save_game<P: Position>(
        &mut self,
        saver: &Saver<P>,
        path: impl AsRef<Path>,
    ) -> Result<(), SaveError>;

    /// As [`Saver::load`](tierra_core::save::Saver::load), with the world's resources.
    fn load_game<P: Position>(
        &mut self,
        saver: &Saver<P>,
        path: impl AsRef<Path>,
    ) -> Result<(), SaveError>;

    /// As [`Saver::save_bytes`](tierra_core::save::Saver::save_bytes), with the world's resources.
    fn save_game_bytes<P: Position>(&mut self, saver: &Saver<P>) -> Result<Vec<u8>, SaveError>;

    /// As [`Saver::load_bytes`](tierra_core::save::Saver::load_bytes), with the world's resources.
    fn load_game_bytes<P: Position>(
        &mut self,
        saver: &Saver<P>,
        bytes: &[u8],
    ) -> Result<(), SaveError>;
}

pub trait Sealed {}

impl Sealed for World {}

impl SaveGame for World {
    fn save_game<P: Position>(
        &mut self,
        saver: &Saver<P>,
        path: impl AsRef<Path>,
    ) -> Result<(), SaveError> {
        run(self, saver, Job::Save(path.as_ref()))
    }

    fn load_game<P: Position>(
        &mut self,
        saver: &Saver<P>,
        path: impl AsRef<Path>,
    ) -> Result<(), SaveError> {
        run(self, saver, Job::Load(path.as_ref()))
    }

    fn save_game_bytes<P: Position>(&mut self, saver: &Saver<P>) -> Result<Vec<u8>, SaveError> {
        let mut bytes = Vec::new();
        run(self, saver, Job::SaveBytes(&mut bytes)).map(|()| bytes)
    }

    fn load_game_bytes<P: Position>(
        &mut self,
        saver: &Saver<P>,
        bytes: &[u8],
    ) -> Result<(), SaveError> {
        run(self, saver, Job::LoadBytes(bytes))
    }
}

enum Job<'a> {
    Save(&'a Path),
    Load(&'a Path),
    SaveBytes(&'a mut Vec<u8>),
    LoadBytes(&'a [u8]),
}

impl Job<'_> {
    fn run<'a, P: Position>(
        self,
        saver: &Saver<P>,
        world: &'a mut World,
        parts: GameParts<'a, Storage<P>>,
    ) -> Result<(), SaveError> {
        match self {
            Self::Save(path) => saver.save(path, world, parts),
            Self::Load(path) => saver.load(path, world, parts),
            Self::SaveBytes(out) => saver.save_bytes(world, parts).map(|bytes| *out = bytes),
            Self::LoadBytes(bytes) => saver.load_bytes(bytes, world, parts),
        }
    }
}

pub(crate) const MISSING: HostError = HostError::Refused(
    "a resource is missing: `Simulation`, `Navigation`, `Tiles` or `RealmNavigation`",
);

/// `None` if a resource is missing.
type Outcome = Option<Result<(), SaveError>>;

/// Remembers the schema of an app's tiles, which a saver does not name.
#[derive(Resource)]
pub(crate) struct WithAgents<P: Position>(fn(&mut World, &Saver<P>, Job<'_>) -> Outcome);

impl<P: Position> WithAgents<P> {
    pub fn new<T: Schema>() -> Self {
        Self(|world, saver, job| {
            with_agents::<T, P, _>(world, |world, sim, agents, tiles| {
                let tiles = match job {
                    Job::Save(_) | Job::SaveBytes(_) => tiles.bypass_change_detection(),
                    Job::Load(_) | Job::LoadBytes(_) => tiles,
                };
                job.run(saver, world, (sim, agents, &mut **tiles).into())
            })
        })
    }

    pub fn in_realms<T: Schema>() -> Self {
        Self(|world, saver, job| {
            with_boards::<T, P, _>(world, |world, sim, boards| {
                job.run(saver, world, (sim, boards).into())
            })
        })
    }
}

fn run<P: Position>(world: &mut World, saver: &Saver<P>, job: Job<'_>) -> Result<(), SaveError> {
    restore_positions::<P>(world);
    let outcome = match world.get_resource::<WithAgents<P>>() {
        Some(&WithAgents(run)) => run(world, saver, job),
        None => scope(world, |world, sim: &mut Mut<Simulation<P>>| {
            job.run(saver, world, (&mut ***sim).into())
        }),
    };
    outcome.unwrap_or(Err(MISSING.into()))
}

fn parent(world: &World, child: Entity) -> Option<Entity> {
    world.get::<ChildOf>(child).map(ChildOf::parent)
}

/// An entity whose parent is not saved comes back without one, so it is saved in world space.
fn read_transform<P: Position>(
    world: &World,
    entity: Entity,
) -> Option<([f32; 3], [f32; 4], [f32; 3])> {
    let is_saved = |it: EntityRef<'_>| {
        it.contains::<Tracked<P>>() || it.contains::<Track>() || it.contains::<Agent>()
    };
    let first = parent(world, entity).filter(|&it| !world.get_entity(it).is_ok_and(is_saved));
    // Bevy allows a loop of parents, which no chain without one is as long as.
    let ancestors = iter::successors(first, |&it| parent(world, it));
    let ancestors = ancestors.take(world.entities().len() as usize);
    let at = (ancestors.map_while(|it| world.get::<Transform>(it)))
        .fold(*world.get::<Transform>(entity)?, |at, outer| *outer * at);
    Some((at.translation.into(), at.rotation.into(), at.scale.into()))
}

impl<P: Position> SaveHost for Storage<P> {
    fn position_type() -> TypeId {
        TypeId::of::<P::Component>()
    }

    fn own_components(saver: Saver<P>) -> Saver<P> {
        saver
            .track_and_observer(
                |it: &Track| it.0,
                Track,
                |it: &TierObserver| (it.realm, it.rings),
                TierObserver::in_realm,
            )
            .with::<Transform, _>(
                "bevy::Transform",
                read_transform::<P>,
                |world, entity, (translation, rotation, scale)| {
                    let at = Transform {
                        translation: translation.into(),
                        rotation: glam::Quat::from_array(rotation),
                        scale: scale.into(),
                    };
                    Self::insert(world, entity, at);
                },
            )
            .with::<Disabled, _>(
                "bevy::Disabled",
                |world, entity| world.get::<Disabled>(entity).map(|_| ()),
                |world, entity, ()| Self::insert(world, entity, Disabled),
            )
            .link("bevy::ChildOf", parent, |world, child, parent| {
                Self::insert(world, child, ChildOf(parent));
            })
    }

    fn applicants(world: &mut World) -> Vec<Entity> {
        // A query would skip those that are disabled.
        let ids = [
            world.register_component::<Track>(),
            world.register_component::<Agent>(),
        ];
        let archetypes = world.archetypes().iter();
        let archetypes = archetypes.filter(|it| ids.iter().any(|&id| it.contains(id)));
        archetypes
            .flat_map(|it| it.entities())
            .map(|it| it.id())
            .collect()
    }

    fn spawn(world: &mut World) -> Entity {
        world.spawn_empty().id()
    }

    fn despawn(world: &mut World, entity: Entity) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.remove::<Children>();
        }
        _ = world.try_despawn(entity);
    }
}

impl<P: Position, C: Component> Stores<C> for Storage<P> {
    fn read<R>(world: &World, entity: Entity, body: impl FnOnce(&C) -> R) -> Option<R> {
        world.get(entity).map(body)
    }

    fn insert(world: &mut World, entity: Entity, component: C) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            entity.insert(component);
        }
    }
}
