//! On hecs: the program of the manual's page on saving.

use tierra::hecs::{hecs::World, prelude::*};
use tierra::save::{self, SavedSim};

#[derive(serde::Serialize, serde::Deserialize)]
struct Game {
    sim: SavedSim,
    bodies: Vec<(EntityId, [f32; 2])>,
}

fn new_sim() -> Result<Sim<[f32; 2]>, SimError> {
    Sim::new(Grid::flat([0.0; 2], [1e3; 2], 32.0)?, Sweep::Off)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::temp_dir().join(format!("game-{}.tierra", std::process::id()));
    let (mut world, mut sim) = (World::new(), new_sim()?);
    world.spawn(([5.0_f32, 5.0], Track::default()));
    sim.tick(&mut world, 0.5)?;

    let saved = sim.save(&mut world)?;
    let bodies = sim
        .entities()
        .map(|(id, entity)| (id, *world.get::<&[f32; 2]>(entity).unwrap()));
    save::write(
        &path,
        "my-game/1",
        &Game {
            sim: saved,
            bodies: bodies.collect(),
        },
    )?;

    let game: Game = save::read(&path, "my-game/1")?;
    let (mut world, mut sim) = (World::new(), new_sim()?);
    let entities: Vec<_> = game
        .bodies
        .iter()
        .map(|&(id, at)| (id, world.spawn((at,))))
        .collect();
    sim.restore(&mut world, &game.sim, entities)?;
    assert_eq!((sim.current_tick(), sim.stats().entities), (1, 1));
    Ok(std::fs::remove_file(path)?)
}

#[test]
fn still_runs() {
    main().unwrap();
}
