use tierra::agent;
use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::prelude::*;
use tierra::storage::{StorageReport, TypeNames};

use super::Pos;

/// The colony on hecs, for a program that wants no other host.
#[derive(Debug)]
pub struct Hecs;

impl crate::Host for Hecs {
    type Storage = tierra::hecs::Storage<Pos>;

    fn spawn(world: &mut World, at: [f32; 2]) -> Entity {
        world.spawn((Pos(at),))
    }

    fn position(world: &World, entity: Entity) -> [f32; 2] {
        world.get::<&Pos>(entity).expect("nothing is despawned").0
    }

    fn enlist(world: &mut World, entity: Entity, agent: agent::Agent) {
        world
            .insert_one(entity, agent)
            .expect("nothing is despawned");
    }

    fn send(world: &mut World, entity: Entity, to: agent::Destination) {
        world.insert_one(entity, to).expect("nothing is despawned");
    }

    fn put(world: &mut World, entity: Entity, at: [f32; 2]) {
        world
            .insert_one(entity, Pos(at))
            .expect("nothing is despawned");
    }

    fn observe(world: &mut World, entity: Entity, rings: Rings) {
        world
            .insert_one(entity, TierObserver::new(rings))
            .expect("nothing is despawned");
    }

    fn storage_report(world: &World) -> StorageReport {
        tierra::hecs::storage_report(world, &TypeNames::new().with::<Pos>())
    }
}
