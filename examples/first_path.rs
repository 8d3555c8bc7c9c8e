//! Finds a path, builds a wall across it, and finds the way round.

use tierra::path::{MovementClass, Moves, Passable, Path, Pathfinder};
use tierra::tile::{Bounds, World, schema, shape};

schema! { struct Terrain { Wall: bool } }

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::<Terrain>::dense(shape!([24, 7], [8, 8]))?;
    let walker = MovementClass::new(Moves::Eight, !Passable::is::<Wall>());
    let mut paths = Pathfinder::new(&world, walker)?;
    let (start, goal) = ([1, 1], [22, 1]);

    let straight = paths.find(&world, start, goal)?.path().ok_or("no path")?;
    draw(&world, straight);
    assert_eq!(straight.cost().as_f64(), 21.0);

    // The pathfinder sees the edit by itself.
    world.fill::<Wall>(Bounds::new([12, 0], [12, 4]), true)?;
    let detour = paths.find(&world, start, goal)?.path().ok_or("no path")?;
    draw(&world, detour);
    assert!((detour.cost().as_f64() - (13.0 + 8.0 * 2f64.sqrt())).abs() < 1e-6);
    Ok(())
}

fn draw(world: &World<Terrain>, path: &Path) {
    let bounds = world.shape().bounds();
    for at in bounds.tiles() {
        let ground = if world.get::<Wall>(at) == Ok(true) {
            '#'
        } else {
            '.'
        };
        print!(
            "{}",
            if path.tiles().any(|tile| tile == at) {
                'o'
            } else {
                ground
            }
        );
        if at.x == bounds.max().x {
            println!();
        }
    }
    println!("{} steps that cost {:.2}\n", path.steps(), path.cost());
}
