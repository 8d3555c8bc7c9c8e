//! Placement near a tile that cannot be had.

use tierra::agent::Refusal;
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::build::{CART, GUARD, RAIDER, WALKER};
use crate::hosts::Micro;
use crate::land::{Land, apart};
use crate::setup::PLAIN;
use crate::stage::Stage;

on_every_host!(a_crowd_on_one_point_fills_the_tiles_around_it);

fn stage<H: Host>(land: &Land, radius: u8) -> Stage<H> {
    Stage::with(land, PLAIN, AgentSettings::new().spawn_radius(radius))
}

fn placed<H: Host>(stage: &Stage<H>) -> Vec<usize> {
    (stage
        .everyone()
        .filter(|&it| stage.status(it) != Status::Parked))
    .collect()
}

fn a_crowd_on_one_point_fills_the_tiles_around_it<H: Host>() {
    for (radius, expected) in [(0, 1), (1, 9), (8, 30)] {
        let mut stage = stage::<H>(&Land::open([20, 20]), radius);
        (0..30).for_each(|_| _ = stage.spawn([10, 10], 1.0));
        let events = stage.tick().events;
        assert_eq!((placed(&stage).len(), events.len()), (expected, 29));
        let is_displaced = |it: &&_| matches!(it, EventKind::Displaced { .. });
        let kinds = Vec::from_iter(events.iter().map(|it| it.kind));
        assert_eq!(kinds.iter().filter(is_displaced).count(), expected - 1);
        // 25 tiles lie within three four-way steps.
        let steps = |it| {
            stage
                .at(it)
                .iter()
                .map(|at: &i32| (at - 10).abs())
                .sum::<i32>()
        };
        let near = placed(&stage)
            .into_iter()
            .filter(|&it| steps(it) <= 3)
            .count();
        assert_eq!(near, expected.min(25));
        stage.validate();
    }
}

#[test]
fn nobody_is_put_behind_a_wall_or_an_enemy_guard() {
    for (build, expected) in [(RAIDER, 20), (WALKER, 30), (CART, 4)] {
        let mut stage = stage::<Micro>(&Land::divided([12, 5], 4, &[2]), 20);
        stage.spawn_as([4, 2], 1.0, GUARD);
        stage.tick();
        (0..30).for_each(|_| _ = stage.spawn_as([0, 0], 1.0, build));
        stage.tick();
        assert_eq!(placed(&stage).len(), 1 + expected, "{build:?}");
    }
}

#[test]
fn place_near_finds_the_nearest_free_tile_or_changes_nothing() {
    let mut stage = stage::<Micro>(&Land::divided([12, 5], 4, &[]), 0);
    let [first, second] = [[1, 1], [9, 1]].map(|it| stage.spawn(it, 1.0));
    stage.tick();
    let (id, entity) = (
        stage.sim.id(stage.members[first].entity).unwrap(),
        stage.members[second].entity,
    );
    let mut place = |tile: [i32; 2], radius| {
        let outcome = stage.agents.place_near(&stage.tiles, entity, tile, radius);
        outcome.map(|it| apart([it.x, it.y], tile))
    };
    assert_eq!(place([2, 3], 5), Ok(0));
    assert_eq!(place([4, 3], 5), Ok(1));
    assert_eq!(place([1, 1], 255), Ok(1));
    assert_eq!(
        place([1, 1], 0),
        Err(Refusal::Taken([1, 1].into(), id).into())
    );
    assert_eq!(
        place([4, 3], 0),
        Err(Refusal::Blocked([4, 3].into()).into())
    );
    let outside = [i32::MAX, i32::MIN];
    assert_eq!(
        place(outside, 255),
        Err(Refusal::OutOfBounds(outside.into()).into())
    );
    let tile = stage.agents.tile(entity).unwrap().unwrap();
    assert_eq!(apart([tile.x, tile.y], [1, 1]), 1);
}
