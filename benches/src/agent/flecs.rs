//! The workload on flecs.

use flecs_ecs::prelude::*;
use tierra::flecs::{Agent, Destination};

use super::{Host, PlainLoop, Walker};
use crate::tier::{Flecs, Pos};

impl Host for Flecs {
    fn spawn_at_speed(world: &mut World, pos: Pos, speed: f32) -> Entity {
        *world
            .entity()
            .set(pos)
            .set(Agent::new().with_speed(speed).unwrap())
    }

    fn send(world: &mut World, entity: Entity, goal: [i32; 2]) {
        world.entity_from_id(entity).set(Destination::new(goal));
    }

    fn spawn_walker(world: &mut World, pos: Pos, walker: Walker) -> Entity {
        *world.entity().set(pos).set(walker)
    }

    fn plain_loop(world: &mut World) -> PlainLoop<Self> {
        let query: Query<(&mut Pos, &mut Walker)> = world.query().set_cached().build();
        Box::new(move |_, board| {
            query.run(|mut table| {
                while table.next() {
                    let mut positions = table.field_mut::<Pos>(0);
                    let mut walkers = table.field_mut::<Walker>(1);
                    let rows = (walkers.as_mut_slice().iter_mut()).zip(positions.as_mut_slice());
                    rows.for_each(|(walker, pos)| walker.step(pos, board));
                }
            });
        })
    }
}
