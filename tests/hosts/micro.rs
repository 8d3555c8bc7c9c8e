//! The micro ECS as a host: all that checking an adapter takes.

use std::ops::DerefMut;

use micro_ecs::ecs::{Component, Entity, World};
use micro_ecs::tiered::*;
use tierra::agent::{Agent, Destination};
use tierra::conformance::{Host, agents};
use tierra::host::{QuerySource, TierQuery};
use tierra::prelude::*;

use super::{Ballast, Pos};

pub(crate) struct Micro;

fn set<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    match component {
        Some(component) => world.insert(entity, component).unwrap(),
        None => world.remove(entity).unwrap(),
    };
}

impl Host for Micro {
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
            world.get::<FullTier>(entity).map(|_| Tier::Full),
            world.get::<ReducedTier>(entity).map(|_| Tier::Reduced),
            world.get::<CoarseTier>(entity).map(|_| Tier::Coarse),
            world.get::<DormantTier>(entity).map(|_| Tier::Dormant),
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

impl agents::Host for Micro {
    const REPORTS_STRAYS: bool = true;

    fn take_destination(world: &mut World, entity: Entity) -> Option<Destination> {
        world.remove(entity).unwrap()
    }

    fn set_agent(world: &mut World, entity: Entity, agent: Option<Agent>) {
        set(world, entity, agent);
    }

    fn set_destination(world: &mut World, entity: Entity, goal: Option<Destination>) {
        set(world, entity, goal);
    }

    fn position_of(world: &World, entity: Entity) -> Option<[f32; 3]> {
        world.get::<Pos>(entity).map(|it| it.0)
    }

    fn status_of(world: &World, entity: Entity) -> Option<Status> {
        copy(world, entity)
    }

    fn duplicate(world: &mut World, entity: Entity) -> Entity {
        let clone = world.spawn((Pos([0.0; 3]),));
        set(world, clone, copy::<Agent>(world, entity));
        set(world, clone, copy::<Destination>(world, entity));
        set(world, clone, copy::<Status>(world, entity));
        clone
    }

    fn clear(world: &mut World) {
        world.clear();
    }
}

fn copy<T: Component + Clone>(world: &World, entity: Entity) -> Option<T> {
    world.get::<T>(entity).cloned()
}
