//! On hecs: two guards cross a yard head-on, through a gate that opens only after they set out.

use std::error::Error;

use tierra::hecs::{hecs::World, prelude::*};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, Bounds, schema, shape};

schema! { struct Yard { Wall: bool } }

/// Any component that implements `PositionComponent` will do.
type Pos = [f32; 2];

fn main() -> Result<(), Box<dyn Error>> {
    let mut tiles = tile::World::<Yard>::dense(shape!([16, 8], [8, 8]))?;
    tiles.fill::<Wall>(Bounds::new([8, 0], [8, 7]), true)?;
    let mut sim = Sim::<Pos>::new(Grid::flat([0.0; 2], [16.0, 8.0], 8.0)?, Sweep::Off)?;
    let on_foot = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let mut agents = Agents::new(&mut sim, &tiles, on_foot, AgentSettings::new())?;

    let mut world = World::new();
    let west = world.spawn(([1.5_f32, 1.5], Agent::new(), Destination::new([14, 1])));
    let east = world.spawn(([14.5_f32, 1.5], Agent::new(), Destination::new([1, 1])));

    for tick in 1..=40 {
        if tick == 5 {
            assert_eq!(*world.get::<&AgentStatus>(west)?, Status::Unreachable);
            tiles.set::<Wall>([8, 6], false)?;
        }
        sim.tick(&mut world, 0.1)?;
        for event in &agents.tick(&mut sim, &mut world, &tiles)?.events {
            println!("tick {tick}: {:?} {:?}", event.entity, event.kind);
        }
    }
    assert_eq!(*world.get::<&Pos>(west)?, [14.5, 1.5]);
    assert_eq!(*world.get::<&Pos>(east)?, [1.5, 1.5]);
    Ok(())
}

#[test]
fn still_runs() {
    main().unwrap();
}
