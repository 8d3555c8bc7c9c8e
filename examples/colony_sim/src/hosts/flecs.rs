use tierra::agent;
use tierra::flecs::flecs_ecs::prelude::*;
use tierra::flecs::prelude::*;
use tierra::storage::StorageReport;

use super::Pos;

pub(crate) struct Flecs;

impl crate::Host for Flecs {
    type Storage = tierra::flecs::Storage<Pos>;

    fn spawn(world: &mut World, at: [f32; 2]) -> Entity {
        *world.entity().set(Pos(at))
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.entity_from_id(entity).cloned::<&Pos>().0
    }

    fn enlist(world: &mut World, entity: Entity, agent: agent::Agent) {
        world.entity_from_id(entity).set(Agent::from(agent));
    }

    fn send(world: &mut World, entity: Entity, to: agent::Destination) {
        world.entity_from_id(entity).set(Destination::from(to));
    }

    fn put(world: &mut World, entity: Entity, at: [f32; 2]) {
        world.entity_from_id(entity).set(Pos(at));
    }

    fn observe(world: &mut World, entity: Entity, rings: Rings) {
        world.entity_from_id(entity).set(TierObserver::new(rings));
    }

    fn storage_report(world: &World) -> StorageReport {
        tierra::flecs::storage_report(world)
    }
}
