//! What a saver, and with it a shard, needs of the ECS.

use std::any::TypeId;

use tierra_core::agent::Agent;
use tierra_core::host::PositionComponent;
use tierra_core::save::{SaveHost, Saver, Stores};

use super::{Storage, TierObserver, Track};
use crate::ecs::{Component, Entity, World};

impl<P: PositionComponent + Component> SaveHost for Storage<P> {
    fn position_type() -> TypeId {
        TypeId::of::<P>()
    }

    fn own_components(saver: Saver<Self>) -> Saver<Self> {
        saver
            .with::<Track, _>(
                "tierra::Track",
                |world, entity| Self::read(world, entity, |it: &Track| it.0),
                |world, entity, tracking| Self::insert(world, entity, Track(tracking)),
            )
            .with::<TierObserver, _>(
                "tierra::TierObserver",
                |world, entity| Self::read(world, entity, |it: &TierObserver| (it.realm, it.rings)),
                |world, entity, (realm, rings)| {
                    Self::insert(world, entity, TierObserver::in_realm(realm, rings));
                },
            )
    }

    fn applicants(world: &mut World) -> Vec<Entity> {
        let applies =
            |&it: &Entity| world.get::<Track>(it).is_some() || world.get::<Agent>(it).is_some();
        world.entities().filter(applies).collect()
    }

    fn spawn(world: &mut World) -> Entity {
        world.spawn(())
    }

    fn despawn(world: &mut World, entity: Entity) {
        _ = world.despawn(entity);
    }
}

impl<P: PositionComponent + Component, C: Component> Stores<C> for Storage<P> {
    fn read<R>(world: &World, entity: Entity, body: impl FnOnce(&C) -> R) -> Option<R> {
        world.get(entity).map(body)
    }

    fn insert(world: &mut World, entity: Entity, component: C) {
        _ = world.insert(entity, component);
    }
}
