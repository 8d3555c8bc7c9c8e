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
        saver.track_and_observer(
            |it: &Track| it.0,
            Track,
            |it: &TierObserver| (it.realm, it.rings),
            TierObserver::in_realm,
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
