//! Saves and loads an app's game in one call.

use std::any::TypeId;
use std::iter;
use std::path::Path;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tierra_core::save::{SaveError, SaveHost, Stores};

use crate::{Agent, Position, Saver, Storage, TierObserver, Track, Tracked, WithParts};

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
        self.with_game_parts(|world, parts| saver.save(path, world, parts))
    }

    fn load_game<P: Position>(
        &mut self,
        saver: &Saver<P>,
        path: impl AsRef<Path>,
    ) -> Result<(), SaveError> {
        self.with_game_parts(|world, parts| saver.load(path, world, parts))
    }

    fn save_game_bytes<P: Position>(&mut self, saver: &Saver<P>) -> Result<Vec<u8>, SaveError> {
        self.with_game_parts(|world, parts| saver.save_bytes(world, parts))
    }

    fn load_game_bytes<P: Position>(
        &mut self,
        saver: &Saver<P>,
        bytes: &[u8],
    ) -> Result<(), SaveError> {
        self.with_game_parts(|world, parts| saver.load_bytes(bytes, world, parts))
    }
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
