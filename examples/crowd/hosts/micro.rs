use micro_ecs::ecs::{Entity, World};
use micro_ecs::tiered::{Sim, TierObserver, Track};
use tierra::prelude::*;
use tierra_support::movingai::Map;

use crate::walker::{Pos, Walker};

pub struct Micro;

impl super::Host for Micro {
    type World = World;
    type Entity = Entity;
    type Storage = micro_ecs::tiered::Storage<Pos>;

    fn world() -> World {
        World::new()
    }

    fn spawn_walker(world: &mut World, at: Pos, walker: Walker, tracking: Tracking) -> Entity {
        world.spawn((at, walker, Track(tracking)))
    }

    fn spawn_observer(world: &mut World, at: Pos, rings: Rings) -> Entity {
        world.spawn((at, TierObserver::new(rings)))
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
            .par_for_each(|(pos, walker), step| walker.wander(pos, map, step.dt));
        Ok(())
    }
}
