//! A side view in which sand falls down a shaft: queued edits, a dirty-driven task and a clock.

use std::error::Error;

use tierra::schedule::{Cadence, Clock, Phase, Run, Schedule, Task, TaskError};
use tierra::tile::{Batch, Bounds, Coord, Dirty, Execution, Op, Shape, World, schema, shape};

schema! {
    struct Mine {
        Rock: bool,
        Sand: bool,
    }
}

/// The y axis is unused, and costs nothing. The surface is at z = 0.
const SHAPE: Shape = shape!([21, 1, 10], [8, 1, 8], origin = [-10, 0, -6]);

#[derive(Default)]
struct Game {
    edits: Batch<Mine>,
    gravity_runs: u32,
}

/// Drops each grain that has air below it by one tile.
fn gravity(world: &mut World<Mine>, game: &mut Game, _: Run) -> Result<(), TaskError> {
    game.gravity_runs += 1;
    let is_air =
        |at: Coord| world.get::<Rock>(at) == Ok(false) && world.get::<Sand>(at) == Ok(false);
    for at in SHAPE.bounds().tiles() {
        let below = at.offset([0, 0, -1]);
        if world.get::<Sand>(at)? && is_air(below) {
            game.edits.set::<Sand>(at, false);
            game.edits.set::<Sand>(below, true);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::<Mine>::dense(SHAPE)?;
    world.fill::<Rock>(Bounds::new([-10, 0, -6], [10, 0, -1]), true)?;
    world.fill::<Sand>(Bounds::new([-3, 0, 0], [3, 0, 1]), true)?;

    let mut schedule = Schedule::new();
    let ground_moved = Cadence::on_dirty(Dirty::field::<Rock>() | Dirty::field::<Sand>());
    schedule.add(Phase::Simulate, Task::new("gravity", ground_moved, gravity))?;
    schedule.add(
        Phase::Edit,
        Task::apply_edits(Execution::Serial, |game: &mut Game| &mut game.edits),
    )?;

    let mut game = Game::default();
    let dig = Op::new("dig", Bounds::new([-1, 0, -4], [1, 0, -1])).writes::<Rock>();
    let dug = game.edits.push(dig.run(|_, (), mut rock| {
        let tiles = rock.iter().filter(|&solid| solid).count();
        rock.fill(false);
        tiles
    }));

    // Five seconds at 60 frames and 20 ticks a second.
    let mut clock = Clock::new(20.0)?;
    for _ in 0..300 {
        for _ in 0..clock.advance(1.0 / 60.0)?.ticks {
            schedule.tick(&mut world, &mut game, clock.step())?;
        }
    }

    for z in (-6..4).rev() {
        let glyph = |x| match (world.get::<Rock>([x, 0, z]), world.get::<Sand>([x, 0, z])) {
            (Ok(true), _) => '#',
            (_, Ok(true)) => 'o',
            _ => ' ',
        };
        println!("{}", (-10..=10).map(glyph).collect::<String>());
    }
    let dug: usize = dug.take()?.iter().map(|(_chunk, tiles)| tiles).sum();
    println!(
        "dug {dug} tiles; gravity ran in {} of {} ticks",
        game.gravity_runs,
        schedule.ticks()
    );

    assert_eq!(dug, 12);
    assert_eq!(
        world.read::<Sand>(Bounds::new([-1, 0, -4], [1, 0, -3]))?,
        [true; 6]
    );
    assert!(
        schedule.ticks() == 100 && game.gravity_runs < 10,
        "settled sand costs nothing"
    );
    Ok(())
}
