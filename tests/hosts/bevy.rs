//! Bevy as a host. Its own traps are in `tests/bevy`.

use std::ops::DerefMut;

use tierra::bevy::Storage;
use tierra::bevy::bevy_ecs::component::{Mutable, StorageType};
use tierra::bevy::bevy_ecs::entity_disabling::Disabled;
use tierra::bevy::bevy_ecs::prelude::*;
use tierra::bevy::prelude::*;
use tierra::conformance::{Host, agents};
use tierra::host::{QuerySource, TierQuery};

use super::{Ballast, Pos};

impl Component for Pos {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

// In a sparse set, it splits archetypes that share a table. Observers and markers split tables.
impl Component for Ballast {
    const STORAGE_TYPE: StorageType = StorageType::SparseSet;
    type Mutability = Mutable;
}

pub(crate) struct Bevy;

fn set<T: Component>(world: &mut World, entity: Entity, component: Option<T>) {
    let mut entity = world.entity_mut(entity);
    match component {
        Some(component) => entity.insert(component),
        None => entity.remove::<T>(),
    };
}

impl Host for Bevy {
    type Storage = Storage<Pos>;
    type Position = Pos;

    fn create() -> (World, Storage<Pos>) {
        Default::default()
    }

    fn spawn(world: &mut World, position: [f32; 3]) -> Entity {
        world.spawn(Pos(position)).id()
    }

    fn despawn(world: &mut World, entity: Entity) {
        assert!(world.despawn(entity));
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
        set(world, entity, present.then_some(Ballast));
    }

    fn markers(world: &World, entity: Entity) -> TierSet {
        let entity = world.entity(entity);
        let markers = [
            entity.get::<FullTier>().map(|_| Tier::Full),
            entity.get::<ReducedTier>().map(|_| Tier::Reduced),
            entity.get::<CoarseTier>().map(|_| Tier::Coarse),
            entity.get::<DormantTier>().map(|_| Tier::Dormant),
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

impl agents::Host for Bevy {
    const REPORTS_STRAYS: bool = true;

    fn take_destination(world: &mut World, entity: Entity) -> Option<tierra::agent::Destination> {
        world
            .entity_mut(entity)
            .take::<Destination>()
            .as_deref()
            .cloned()
    }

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
        world.get::<Pos>(entity).map(|it| it.0)
    }

    fn status_of(world: &World, entity: Entity) -> Option<Status> {
        world.get(entity).map(AgentStatus::get)
    }

    fn duplicate(world: &mut World, entity: Entity) -> Entity {
        world.entity_mut(entity).clone_and_spawn()
    }

    fn clear(world: &mut World) {
        world.clear_entities();
    }

    fn set_enabled(world: &mut World, entity: Entity, enabled: bool) -> bool {
        set(world, entity, (!enabled).then_some(Disabled));
        true
    }
}
