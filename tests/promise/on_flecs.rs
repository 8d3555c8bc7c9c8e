//! On flecs: guests from one prefab make for the nearest exit, and leave the world there.

use std::error::Error;

use tierra::flecs::flecs_ecs::{self, prelude::*};
use tierra::flecs::prelude::*;
use tierra::path::{Goal, MovementClass, Moves, Passable};
use tierra::tile::{self, Bounds, schema, shape};

schema! { struct Hall { Wall: bool } }

#[derive(Component, Clone)]
struct Pos([f32; 2]);

impl PositionComponent for Pos {
    type Point = [f32; 2];

    fn position(&self) -> [f32; 2] {
        self.0
    }

    fn set_position(&mut self, point: [f32; 2]) {
        self.0 = point;
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut tiles = tile::World::<Hall>::dense(shape!([16, 8], [8, 8]))?;
    tiles.fill::<Wall>(Bounds::new([2, 4], [13, 4]), true)?;
    let mut sim = Sim::<Pos>::new(Grid::flat([0.0; 2], [16.0, 8.0], 8.0)?, Sweep::Off)?;
    let on_foot = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let agents = Agents::new(&mut sim, &tiles, on_foot, AgentSettings::new())?;

    let world = World::new();
    Simulation::install(&world, sim)?;
    let navigation = Navigation::install(&world, agents, tiles)?;

    let mut observer = world.observer::<AgentEvent, ()>();
    observer.with(Agent::id()).each_iter(|it, row, ()| {
        if let EventKind::Arrived(exit) = it.param().kind {
            println!("{} leaves at {exit}", it.param().id);
            it.entity(row).destruct();
        }
    });
    let exits = Destination::new(Goal::nearest([[5, 7], [10, 7]]));
    let guest = world.prefab().set(Agent::new()).set(exits);
    for x in 3..13 {
        world.entity().set(Pos([x as f32 + 0.5, 1.5])).is_a(guest);
    }

    world.progress_time(0.1);
    assert_eq!(navigation.read()?.stats().agents, 10);
    (0..40).for_each(|_| _ = world.progress_time(0.1));
    assert_eq!(navigation.read()?.stats().agents, 0);
    Ok(())
}

#[test]
fn still_runs() {
    main().unwrap();
}
