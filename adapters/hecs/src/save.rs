//! What a saver needs of hecs.

use std::any::TypeId;

use hecs::{Component, Entity, Or, With, World};
use tierra_core::host::PositionComponent;
use tierra_core::save::{SaveHost, Saver, Stores};

use crate::{Agent, Storage, TierObserver, Track};

impl<P: PositionComponent<M> + Component, M: 'static> SaveHost for Storage<P, M> {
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
        let applicants = world.query_mut::<With<Entity, Or<&Track, &Agent>>>();
        applicants.into_iter().collect()
    }

    fn spawn(world: &mut World) -> Entity {
        world.spawn(())
    }

    fn despawn(world: &mut World, entity: Entity) {
        _ = world.despawn(entity);
    }
}

impl<P: PositionComponent<M> + Component, M: 'static, C: Component> Stores<C> for Storage<P, M> {
    fn read<R>(world: &World, entity: Entity, body: impl FnOnce(&C) -> R) -> Option<R> {
        world.get::<&C>(entity).ok().map(|it| body(&it))
    }

    fn insert(world: &mut World, entity: Entity, component: C) {
        _ = world.insert_one(entity, component);
    }
}
