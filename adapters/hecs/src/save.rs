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
