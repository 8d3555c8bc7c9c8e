//! On hecs: a scout crosses an island of hexes, round a ridge and a marsh.

use std::error::Error;

use tierra::hecs::{hecs::World, prelude::*};
use tierra::path::{Hexes, MovementClass, Moves, Passable};
use tierra::tile::{self, Coord, Shape, schema};

schema! { struct Island { Land: bool, Effort: u8 } }

const RADIUS: i32 = 5;

fn main() -> Result<(), Box<dyn Error>> {
    // A tile's x and y are a hex's axial coordinates, so the world is a rhombus round the island.
    let shape = Shape::flat([11, 11], [16, 16])?.with_origin(Coord::new(-RADIUS, -RADIUS, 0))?;
    let mut tiles = tile::World::<Island>::dense(shape)?;
    for at in shape.bounds().tiles() {
        let is_ridge = at.x == 0 && (-3..=1).contains(&at.y);
        tiles.set::<Land>(at, (at.x + at.y).abs() <= RADIUS && !is_ridge)?;
        tiles.set::<Effort>(at, if at.y >= 2 { 4 } else { 1 })?;
    }

    let mut sim = Sim::<[f32; 2]>::new(Grid::flat([-100.0; 2], [100.0; 2], 50.0)?, Sweep::Off)?;
    let on_foot = MovementClass::new(Moves::Hex, Passable::is::<Land>()).cost::<Effort>();
    let settings = AgentSettings::new().hexes(Hexes::Pointy).tile_size(10.0);
    let mut agents = Agents::new(&mut sim, &tiles, on_foot, settings)?;

    let (mut world, camp) = (World::new(), Coord::flat(4, 0));
    let walker = Agent::new().with_tiles_per_second(2.0)?;
    let scout = world.spawn((agents.centre_of([-4, 0]), walker, Destination::new(camp)));
    let mut trail = Vec::new();
    for _ in 0..80 {
        sim.tick(&mut world, 0.1)?;
        agents.tick(&mut sim, &mut world, &tiles)?;
        trail.extend(agents.tile(scout)?);
    }

    for y in -RADIUS..=RADIUS {
        // Each row lies half a hex to the right of the one before.
        print!("{:1$}", "", (y + RADIUS) as usize);
        for at in (-RADIUS..=RADIUS).map(|x| Coord::flat(x, y)) {
            match (tiles.get::<Land>(at)?, tiles.get::<Effort>(at)?) {
                _ if trail.contains(&at) => print!("o "),
                (false, _) => print!("  "),
                (true, 1) => print!(". "),
                (true, _) => print!("~ "),
            }
        }
        println!();
    }
    let position = *world.get::<&[f32; 2]>(scout)?;
    println!("The scout is at {position:?}.");
    assert_eq!(agents.tile_under(position), Some(camp));
    assert!(trail.iter().all(|at| at.y < 2), "it kept out of the marsh");
    Ok(())
}
