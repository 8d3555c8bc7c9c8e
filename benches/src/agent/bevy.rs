//! The workload on Bevy. The plain loop bypasses change detection, which the agents do not.

use tierra::bevy::bevy_ecs::component::{Mutable, StorageType};
use tierra::bevy::bevy_ecs::prelude::*;
use tierra::bevy::{Agent, Destination};

use super::{Host, PlainLoop, Walker};
use crate::tier::{Bevy, Pos};

impl Component for Walker {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;
}

impl Host for Bevy {
    fn spawn_at_speed(world: &mut World, pos: Pos, speed: f32) -> Entity {
        world
            .spawn((pos, Agent::new().with_speed(speed).unwrap()))
            .id()
    }

    fn send(world: &mut World, entity: Entity, goal: [i32; 2]) {
        world.entity_mut(entity).insert(Destination::new(goal));
    }

    fn spawn_walker(world: &mut World, pos: Pos, walker: Walker) -> Entity {
        world.spawn((pos, walker)).id()
    }

    fn plain_loop(world: &mut World) -> PlainLoop<Self> {
        let mut query = world.query::<(&mut Pos, &mut Walker)>();
        Box::new(move |world, board| {
            let tables = query.query_mut(world).contiguous_iter_inner();
            for (mut positions, mut walkers) in tables.unwrap() {
                let walkers = walkers.bypass_change_detection().iter_mut();
                let rows = walkers.zip(positions.bypass_change_detection());
                rows.for_each(|(walker, pos)| walker.step(pos, board));
            }
        })
    }
}
