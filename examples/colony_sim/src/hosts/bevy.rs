use tierra::agent;
use tierra::bevy::bevy_ecs::component::{Mutable, StorageType};
use tierra::bevy::bevy_ecs::prelude::*;
use tierra::bevy::prelude::*;
use tierra::storage::{StorageReport, TypeNames};

use super::Pos;

// A game would derive this. Here the other hosts share the type.
impl Component for Pos {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

pub(crate) struct Bevy;

impl crate::Host for Bevy {
    type Storage = tierra::bevy::Storage<Pos>;

    fn spawn(world: &mut World, at: [f32; 2]) -> Entity {
        world.spawn(Pos(at)).id()
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.get::<Pos>(entity).expect("nothing is despawned").0
    }

    fn enlist(world: &mut World, entity: Entity, agent: agent::Agent) {
        world.entity_mut(entity).insert(Agent::from(agent));
    }

    fn send(world: &mut World, entity: Entity, to: agent::Destination) {
        world.entity_mut(entity).insert(Destination::from(to));
    }

    fn put(world: &mut World, entity: Entity, at: [f32; 2]) {
        world.entity_mut(entity).insert(Pos(at));
    }

    fn observe(world: &mut World, entity: Entity, rings: Rings) {
        world.entity_mut(entity).insert(TierObserver::new(rings));
    }

    fn storage_report(world: &World) -> StorageReport {
        tierra::bevy::storage_report::<Pos>(world, &TypeNames::new())
    }
}
