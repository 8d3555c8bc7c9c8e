use tierra::flecs::flecs_ecs::prelude::*;
use tierra::flecs::prelude::*;
use tierra_support::movingai::Map;

use crate::walker::{Pos, Walker};

pub struct Flecs;

impl super::Host for Flecs {
    type World = World;
    type Entity = Entity;
    type Storage = tierra::flecs::Storage<Pos>;

    fn world() -> World {
        World::new()
    }

    fn spawn_walker(world: &mut World, at: Pos, walker: Walker, tracking: Tracking) -> Entity {
        *world.entity().set(at).set(walker).set(Track(tracking))
    }

    fn spawn_observer(world: &mut World, at: Pos, rings: Rings) -> Entity {
        *world.entity().set(at).set(TierObserver::new(rings))
    }

    fn position(world: &World, entity: Entity) -> Pos {
        world.entity_from_id(entity).cloned::<&Pos>()
    }

    fn set_position(world: &mut World, entity: Entity, at: Pos) {
        world.entity_from_id(entity).set(at);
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
