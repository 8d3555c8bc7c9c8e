use tierra::bevy::bevy_ecs::component::{Mutable, StorageType};
use tierra::bevy::bevy_ecs::prelude::*;
use tierra::bevy::prelude::*;
use tierra_support::movingai::Map;

use crate::walker::{Pos, Walker};

// A game would derive these. Here the other hosts share the types.
impl Component for Pos {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

impl Component for Walker {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

pub struct Bevy;

impl super::Host for Bevy {
    type World = World;
    type Entity = Entity;
    type Storage = tierra::bevy::Storage<Pos>;

    fn world() -> World {
        World::new()
    }

    fn spawn_walker(world: &mut World, at: Pos, walker: Walker, tracking: Tracking) -> Entity {
        world.spawn((at, walker, Track(tracking))).id()
    }

    fn spawn_observer(world: &mut World, at: Pos, rings: Rings) -> Entity {
        world.spawn((at, TierObserver::new(rings))).id()
    }

    fn position(world: &World, entity: Entity) -> Pos {
        *world.get(entity).expect("nothing is despawned")
    }

    fn set_position(world: &mut World, entity: Entity, at: Pos) {
        *world.get_mut(entity).expect("nothing is despawned") = at;
    }

    fn wander(
        sim: &Sim<Pos>,
        world: &mut World,
        dispatch: Dispatch,
        map: &Map,
    ) -> Result<(), SimError> {
        sim.query::<(&mut Pos, &mut Walker)>(world, dispatch)?
            .par_for_each(|(mut pos, mut walker), step| walker.wander(&mut pos, map, step.dt));
        Ok(())
    }
}
