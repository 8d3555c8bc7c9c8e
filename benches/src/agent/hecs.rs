//! The workload on hecs.

use tierra::hecs::hecs::{Entity, World};
use tierra::hecs::{Agent, Destination};

use super::{Host, PlainLoop, Walker};
use crate::tier::{Hecs, Pos};

impl Host for Hecs {
    fn spawn_at_speed(world: &mut World, pos: Pos, speed: f32) -> Entity {
        world.spawn((pos, Agent::new().with_speed(speed).unwrap()))
    }

    fn send(world: &mut World, entity: Entity, goal: [i32; 2]) {
        world.insert_one(entity, Destination::new(goal)).unwrap();
    }

    fn spawn_walker(world: &mut World, pos: Pos, walker: Walker) -> Entity {
        world.spawn((pos, walker))
    }

    fn plain_loop(_: &mut World) -> PlainLoop<Self> {
        Box::new(|world, board| {
            for (pos, walker) in world.query_mut::<(&mut Pos, &mut Walker)>() {
                walker.step(pos, board);
            }
        })
    }
}
