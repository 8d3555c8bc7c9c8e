//! Footprints, layers, teams and placement: all that an `Agent` holds has to reach the engine.

use super::save::{load, save};
use super::stage::{Ground, Stage, Stair, draw, field, walker};
use super::{Host, checks};
use crate::agent::{Agent, AgentSettings, EventKind, LayerId, Status};
use crate::conformance::rig::Rig;
use crate::path::Moves;
use crate::tile::{MemoryStore, Shape, World};

checks!(
    an_enemy_in_a_door_stops_walkers_until_it_changes_sides,
    a_cart_clears_its_way_and_a_save_holds_every_bearing,
    a_patch_that_enlarges_a_class_moves_those_that_no_longer_fit,
    every_kind_of_body_takes_the_stairs,
    layers_and_reservations_outlast_the_pages_of_a_sparse_world,
);

/// Adds a class of square bodies, and returns an agent of it.
fn large<H: Host>(stage: &mut Stage<H>, side: u32) -> Agent {
    let class = walker(Moves::Four).footprint([side; 2]);
    Agent::new().with_class(stage.agents.add_class(&stage.tiles, class).unwrap())
}

fn an_enemy_in_a_door_stops_walkers_until_it_changes_sides<H: Host>() {
    let mut stage = Stage::<H>::new(&["..#..", ".....", "..#.."]);
    stage.has_layers = true;
    let keeper = stage.spawn_as([2, 1], Agent::new().with_team(1));
    let bird = stage.spawn_as([0, 1], Agent::new().with_layer(LayerId::AIR));
    let comer = stage.trip([0, 1], [4, 1]);
    stage.send(bird, [4, 1]);
    assert_eq!(stage.settle(&[bird], 4), 4);
    let id = stage.rig.sim.id(keeper).unwrap();
    assert_eq!(stage.news(comer), [EventKind::Obstructed(id)]);

    H::set_agent(
        &mut stage.rig.world,
        keeper,
        Some(Agent::new().holding_ground()),
    );
    stage.ticks(5);
    assert_eq!(stage.agents.blocker(comer), Ok(Some(keeper)));
    H::set_agent(&mut stage.rig.world, keeper, Some(Agent::new()));
    stage.settle(&[comer], 5);
    assert_eq!(stage.agents.blocker(comer), Ok(None));
}

fn a_cart_clears_its_way_and_a_save_holds_every_bearing<H: Host>() {
    let new = || {
        let rows = [
            "......#.......",
            "..............",
            "..............",
            "......#.......",
        ];
        let mut stage = Stage::<H>::with(draw(&rows), AgentSettings::new().spawn_radius(2));
        stage.has_layers = true;
        (large(&mut stage, 2), stage)
    };
    let ((cart, mut old), (_, mut new)) = (new(), new());
    let ant = Agent::new().with_layer(LayerId::shared(3));
    let guard = Agent::new().with_team(7).holding_ground();
    old.spawn_as([10, 2], guard);
    (0..3).for_each(|_| _ = old.spawn([5, 1]));
    let walkers = [cart, ant.clone(), ant].map(|it| old.spawn_as([0, 1], it));
    walkers.into_iter().for_each(|it| old.send(it, [12, 1]));
    old.ticks(5);
    let entities = load(&mut new, &save(&mut old));
    for _ in 0..40 {
        old.tick();
        new.tick();
        for (id, entity) in old.agents.iter() {
            assert_eq!(new.at(entities[&id]), old.at(entity));
        }
    }
    assert_eq!(walkers.map(|it| old.status(it)), [Status::Arrived; 3]);
    assert_eq!(save(&mut new), save(&mut old));
}

fn a_patch_that_enlarges_a_class_moves_those_that_no_longer_fit<H: Host>() {
    let [mut old, mut new] =
        [(); 2].map(|()| Stage::<H>::with(field([9, 9, 1]), AgentSettings::new()));
    let (cart, _) = (large(&mut old, 2), large(&mut new, 3));
    let carts = [[0, 0], [6, 6], [6, 2]].map(|it| old.spawn_as(it, cart.clone()));
    let others = old.spawn([5, 5]);
    old.tick();
    let entities = load(&mut new, &save(&mut old));
    new.tick();
    let has_moved = |it| new.at(entities[&old.rig.sim.id(it).unwrap()]) != old.at(it);
    assert_eq!(
        (carts.map(has_moved), has_moved(others)),
        ([true, true, false], false)
    );
    assert_eq!(new.events.len(), 2);
}

fn every_kind_of_body_takes_the_stairs<H: Host>() {
    let mut stage = Stage::<H>::with(field([8, 6, 2]), AgentSettings::new());
    stage.has_layers = true;
    (0..2).for_each(|z| stage.tiles.set::<Stair>([4, 2, z], true).unwrap());
    let cart = large(&mut stage, 2);
    stage.spawn([5, 3, 1]);
    let layers = [LayerId::GROUND, LayerId::AIR, LayerId::shared(0)];
    let bodies = layers.map(|it| stage.spawn_as([0, 0, 0], cart.clone().with_layer(it)));
    bodies.into_iter().for_each(|it| stage.send(it, [0, 0, 1]));
    stage.settle(&bodies, 20);
}

fn layers_and_reservations_outlast_the_pages_of_a_sparse_world<H: Host>() {
    const LENGTH: i32 = 3200;
    let shape = Shape::flat([LENGTH as u32, 3], [64, 4]).unwrap();
    let mut tiles = World::<Ground>::sparse(shape, 1 << 24, MemoryStore::new()).unwrap();
    for x in (0..LENGTH).step_by(64) {
        tiles.load(shape.chunk_of([x, 0]).unwrap()).unwrap();
    }
    let mut stage = Stage::<H>::with(tiles, AgentSettings::new());
    let cart = large(&mut stage, 2).with_speed(16.0).unwrap();
    let layers = [
        LayerId::GROUND,
        LayerId::AIR,
        LayerId::shared(0),
        LayerId::shared(0),
    ];
    let bodies = layers.map(|it| stage.spawn_as([0, 0], cart.clone().with_layer(it)));
    bodies
        .into_iter()
        .for_each(|it| stage.send(it, [LENGTH - 2, 0]));
    stage.agents.reserve([LENGTH - 9, 1], None).unwrap();
    // The stage's own tick would read every tile.
    for _ in 0..210 {
        stage.rig.tick();
        let Rig { sim, world } = &mut stage.rig;
        stage.agents.tick(sim, world, &stage.tiles).unwrap();
        stage.agents.validate(sim, world, &stage.tiles).unwrap();
    }
    assert_eq!(bodies.map(|it| stage.at(it)[0]), [LENGTH - 11; 4]);
}
