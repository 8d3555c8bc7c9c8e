use micro_ecs::ecs::{Entity, World};
use micro_ecs::tiered::TierObserver;
use tierra::agent;
use tierra::storage::StorageReport;
use tierra::tier::Rings;

use super::Pos;

pub(crate) struct Micro;

impl crate::Host for Micro {
    type Storage = micro_ecs::tiered::Storage<Pos>;

    fn spawn(world: &mut World, at: [f32; 2]) -> Entity {
        world.spawn((Pos(at),))
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.get::<Pos>(entity).expect("nothing is despawned").0
    }

    fn enlist(world: &mut World, entity: Entity, agent: agent::Agent) {
        world.insert(entity, agent).expect("nothing is despawned");
    }

    fn send(world: &mut World, entity: Entity, to: agent::Destination) {
        world.insert(entity, to).expect("nothing is despawned");
    }

    fn put(world: &mut World, entity: Entity, at: [f32; 2]) {
        world.insert(entity, Pos(at)).expect("nothing is despawned");
    }

    fn observe(world: &mut World, entity: Entity, rings: Rings) {
        world
            .insert(entity, TierObserver::new(rings))
            .expect("nothing is despawned");
    }

    fn storage_report(world: &World) -> StorageReport {
        micro_ecs::tiered::storage_report(world)
    }
}
