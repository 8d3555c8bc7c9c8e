//! Two floors joined by a stair, which is then demolished.

use tierra::path::{MovementClass, Moves, Outcome, Passable, Pathfinder};
use tierra::tile::{Bounds, World, schema, shape};

schema! { struct House { Wall: bool, Stair: bool } }

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::<House>::dense(shape!([16, 8, 2], [8, 8, 1]))?;
    let stair = Bounds::new([12, 1, 0], [12, 1, 1]);
    world.fill::<Stair>(stair, true)?;

    // Four-way steps stay on their floor. A flight of stairs costs as much as three of them.
    let resident = MovementClass::new(Moves::Four, !Passable::is::<Wall>()).stairs::<Stair>(3);
    let mut paths = Pathfinder::new(&world, resident)?;
    let (kitchen, bedroom) = ([2, 1, 0], [2, 6, 1]);

    let path = paths
        .find(&world, kitchen, bedroom)?
        .path()
        .ok_or("no path")?;
    println!("With the stair, the way to bed costs {}:", path.cost());
    for waypoint in path.waypoints() {
        println!("  {waypoint}");
    }
    assert_eq!(path.cost().as_f64(), 10.0 + 3.0 + 15.0);

    world.fill::<Stair>(stair, false)?;
    let outcome = paths.find(&world, kitchen, bedroom)?;
    println!("Without it, {outcome}.");
    assert_eq!(outcome, &Outcome::NoPath);
    Ok(())
}
