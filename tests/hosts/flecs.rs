//! flecs as a host. The traps that are its own are in `tests/flecs`.

use std::ops::DerefMut;

use tierra::conformance::{Host, agents};
use tierra::flecs::prelude::*;
use tierra::flecs::{Storage, flecs_ecs};
use tierra::host::{QuerySource, TierQuery};

use flecs_ecs::prelude::{
    Component, ComponentId, ComponentType, DataComponent, Entity, Struct, World,
};

use super::Pos;

pub(crate) struct Flecs;

#[derive(Component, Clone)]
struct Ballast(#[expect(dead_code, reason = "it only takes up a column")] u8);

fn set<T>(world: &World, entity: Entity, component: Option<T>)
where
    T: ComponentId + DataComponent + ComponentType<Struct>,
{
    let entity = world.entity_from_id(entity);
    match component {
        Some(component) => entity.set(component),
        None => entity.remove(T::entity_id(world)),
    };
}

impl Host for Flecs {
    type Storage = Storage<Pos>;
    type Position = Pos;

    fn create() -> (World, Storage<Pos>) {
        Default::default()
    }

    fn spawn(world: &mut World, position: [f32; 3]) -> Entity {
        *world.entity().set(Pos(position))
    }

    fn despawn(world: &mut World, entity: Entity) {
        world.entity_from_id(entity).destruct();
    }

    fn request(world: &mut World, entity: Entity, tracking: Tracking) {
        set(world, entity, Some(Track(tracking)));
    }

    fn set_position(world: &mut World, entity: Entity, position: Option<[f32; 3]>) {
        set(world, entity, position.map(Pos));
    }

    fn set_observer(world: &mut World, entity: Entity, observer: Option<(RealmId, Rings)>) {
        let observer = observer.map(|(realm, rings)| TierObserver::in_realm(realm, rings));
        set(world, entity, observer);
    }

    fn set_ballast(world: &mut World, entity: Entity, present: bool) {
        set(world, entity, present.then_some(Ballast(0)));
    }

    fn markers(world: &World, entity: Entity) -> TierSet {
        let entity = world.entity_from_id(entity);
        let markers = [
            entity.has(FullTier).then_some(Tier::Full),
            entity.has(ReducedTier).then_some(Tier::Reduced),
            entity.has(CoarseTier).then_some(Tier::Coarse),
            entity.has(DormantTier).then_some(Tier::Dormant),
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

impl agents::Host for Flecs {
    const REPORTS_STRAYS: bool = true;

    fn set_agent(world: &mut World, entity: Entity, agent: Option<tierra::agent::Agent>) {
        set(world, entity, agent.map(Agent::from));
    }

    fn set_destination(
        world: &mut World,
        entity: Entity,
        goal: Option<tierra::agent::Destination>,
    ) {
        set(world, entity, goal.map(Destination::from));
    }

    fn position_of(world: &World, entity: Entity) -> Option<[f32; 3]> {
        world
            .entity_from_id(entity)
            .try_cloned::<&Pos>()
            .map(|it| it.0)
    }

    fn status_of(world: &World, entity: Entity) -> Option<Status> {
        world
            .entity_from_id(entity)
            .try_cloned::<&AgentStatus>()
            .map(|it| it.get())
    }

    fn duplicate(world: &mut World, entity: Entity) -> Entity {
        *world.entity_from_id(entity).duplicate(true)
    }

    fn clear(world: &mut World) {
        world.delete_entities_with(Pos::id());
    }

    fn set_enabled(world: &mut World, entity: Entity, enabled: bool) -> bool {
        let entity = world.entity_from_id(entity);
        match enabled {
            true => entity.enable_self(),
            false => entity.disable_self(),
        };
        true
    }
}
