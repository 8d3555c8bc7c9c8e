//! Agents in many realms, inside `world.progress()`.

use std::cell::Cell;
use std::rc::Rc;

use tierra::flecs::{Boards, RealmNavigation, StrayDestination};
use tierra::path::{MovementClass, Moves, Passable};
use tierra::tile::{self, schema, shape};

use crate::scene::*;

schema! { struct Terrain { Wall: bool } }

const CELLAR: RealmId = RealmId::new(1);

/// Whoever arrives upstairs goes down, and walks back.
fn game() -> World {
    let (world, (mut sim, _)) = (World::new(), sim_in(Tier::Full));
    let class = MovementClass::new(Moves::Four, !Passable::is::<Wall>());
    let mut boards = Boards::new(class, AgentSettings::new());
    let grid = Grid::flat([0.0; 2], [8.0; 2], 4.0).unwrap();
    for realm in [RealmId::MAIN, sim.add_realm(grid)] {
        let tiles = tile::World::<Terrain>::dense(shape!([8, 8], [8, 8])).unwrap();
        boards.add(&mut sim, realm, tiles).unwrap();
    }
    let simulation = Simulation::install(&world, sim).unwrap();
    RealmNavigation::install(&world, boards).unwrap();
    let mut stairs = world.observer::<AgentEvent, ()>();
    stairs.with(Agent::id()).each_iter(move |it, row, ()| {
        if it.param().kind == EventKind::Arrived([3, 0].into()) {
            let mut sim = simulation.write().unwrap();
            sim.transfer(it.param().entity, CELLAR).unwrap();
            it.entity(row).set(Destination::new([0, 0]));
        }
    });
    world
}

fn in_cellar(world: &World, tile: [i32; 2]) -> Option<Entity> {
    let boards = RealmNavigation::<Terrain, Pos>::of(world).unwrap();
    boards.read().unwrap().agents(CELLAR).unwrap().at(tile)
}

#[test]
fn an_agent_takes_the_stairs_and_is_saved_below() {
    let world = game();
    let hero = world.entity().set(Pos([0.5; 2])).set(Agent::new());
    hero.set(Destination::new([3, 0]));
    (0..4).for_each(|_| _ = world.progress_time(0.1));
    assert_eq!(in_cellar(&world, [2, 0]), Some(*hero));

    #[cfg(feature = "serde")]
    let world = {
        let (saver, loaded) = (crate::save::saver(), game());
        let file = concat!(env!("CARGO_TARGET_TMPDIR"), "/flecs-realms.tierra");
        world.save_game(&saver, file).unwrap();
        loaded.load_game(&saver, file).unwrap();
        loaded
    };
    (0..2).for_each(|_| _ = world.progress_time(0.1));
    let hero = world.entity_from_id(in_cellar(&world, [0, 0]).unwrap());
    assert_eq!(hero.cloned::<&AgentStatus>(), Status::Arrived);
}

#[test]
fn a_destination_without_an_agent_is_an_event() {
    let (world, heard) = (game(), Rc::new(Cell::new(0)));
    let (stray, count) = (world.entity().set(Destination::new([3, 0])), heard.clone());
    let (stray, mut observer) = (*stray, world.observer::<StrayDestination, ()>());
    observer
        .with(Destination::id())
        .each_iter(move |it, _, ()| {
            count.set(count.get() + i32::from(it.param().0 == stray));
        });
    world.prefab().set(Destination::new([3, 0]));
    (0..3).for_each(|_| _ = world.progress_time(0.1));
    assert_eq!(heard.get(), 1);
}
