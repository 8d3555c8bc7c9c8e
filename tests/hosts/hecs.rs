//! hecs as a host, and the traps that are its own.

use std::ops::DerefMut;

use tierra::conformance::{Host, agents};
use tierra::hecs::Storage;
use tierra::hecs::hecs::{Component, Entity, World};
use tierra::hecs::prelude::*;
use tierra::host::{QuerySource, TierQuery};

use super::{Ballast, Pos};

pub(crate) struct Hecs;

fn set<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    match component {
        Some(component) => world.insert_one(entity, component).unwrap(),
        None => _ = world.remove_one::<T>(entity),
    }
}

impl Host for Hecs {
    type Storage = Storage<Pos>;
    type Position = Pos;

    fn create() -> (World, Storage<Pos>) {
        Default::default()
    }

    fn spawn(world: &mut World, position: [f32; 3]) -> Entity {
        world.spawn((Pos(position),))
    }

    fn despawn(world: &mut World, entity: Entity) {
        world.despawn(entity).unwrap();
    }

    fn request(world: &mut World, entity: Entity, tracking: Tracking) {
        set(world, entity, Some(Track(tracking)));
    }

    fn set_position(world: &mut World, entity: Entity, position: Option<[f32; 3]>) {
        set(world, entity, position.map(Pos));
    }

    fn set_observer(world: &mut World, entity: Entity, observer: Option<(RealmId, Rings)>) {
        set(
            world,
            entity,
            observer.map(|(realm, rings)| TierObserver::in_realm(realm, rings)),
        );
    }

    fn set_ballast(world: &mut World, entity: Entity, present: bool) {
        set(world, entity, present.then_some(Ballast));
    }

    fn markers(world: &World, entity: Entity) -> TierSet {
        let markers = [
            world.satisfies::<&FullTier>(entity).then_some(Tier::Full),
            world
                .satisfies::<&ReducedTier>(entity)
                .then_some(Tier::Reduced),
            world
                .satisfies::<&CoarseTier>(entity)
                .then_some(Tier::Coarse),
            world
                .satisfies::<&DormantTier>(entity)
                .then_some(Tier::Dormant),
        ];
        markers.into_iter().flatten().collect()
    }

    fn query<'w>(
        storage: &'w Storage<Pos>,
        world: &'w mut World,
    ) -> impl for<'a> TierQuery<Storage<Pos>, Item<'a>: DerefMut<Target = Pos> + Send + Sync> {
        QuerySource::<&mut Pos>::query(storage, world).unwrap()
    }
}

impl agents::Host for Hecs {
    const REPORTS_STRAYS: bool = true;

    fn take_destination(world: &mut World, entity: Entity) -> Option<Destination> {
        world.remove_one(entity).ok()
    }

    fn set_agent(world: &mut World, entity: Entity, agent: Option<Agent>) {
        set(world, entity, agent);
    }

    fn set_destination(world: &mut World, entity: Entity, goal: Option<Destination>) {
        set(world, entity, goal);
    }

    fn position_of(world: &World, entity: Entity) -> Option<[f32; 3]> {
        world.get::<&Pos>(entity).ok().map(|it| it.0)
    }

    fn status_of(world: &World, entity: Entity) -> Option<Status> {
        copy(world, entity).as_ref().map(AgentStatus::get)
    }

    fn duplicate(world: &mut World, entity: Entity) -> Entity {
        let clone = world.spawn((Pos([0.0; 3]),));
        set(world, clone, copy::<Agent>(world, entity));
        set(world, clone, copy::<Destination>(world, entity));
        set(world, clone, copy::<AgentStatus>(world, entity));
        clone
    }

    fn clear(world: &mut World) {
        world.clear();
    }
}

fn copy<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.get::<&T>(entity).ok().as_deref().cloned()
}
