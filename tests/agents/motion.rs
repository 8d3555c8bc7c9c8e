//! Speeds in tiles per second, and positions that are written between two tiles.

use tierra::agent::{Agent, AgentError};
use tierra::conformance::agents::Host;
use tierra::path::{Cost, Moves};
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::Land;
use crate::setup::{HEXES, NEAR, PLAIN, each, near_and_far, pairs};
use crate::stage::{DT, Stage};

on_every_host!(
    a_trip_takes_as_long_as_it_costs_in_every_tier,
    smooth_positions_advance_evenly_and_end_on_the_centre,
);

fn a_trip_takes_as_long_as_it_costs_in_every_tier<H: Host>() {
    let setups = near_and_far().chain([HEXES[0], HEXES[1].tier(Tier::Coarse)]);
    let land = Land::noise(24);
    each(pairs(setups, [3.0, 37.0]), |(setup, speed)| {
        let (from, goal) = ([1, 22], [21, 3]);
        let mut stage = Stage::<H>::new(&land, setup);
        let agent = stage.trip(from, goal);
        stage.pace(agent, speed);
        stage.arrives_by(agent, 400);
        // An agent has a tile, and so has arrived, from the moment that it sets out for it.
        let last = stage.agents.step(stage.members[agent].entity);
        let last = last.unwrap().unwrap();
        assert_eq!(last.began as u32 + 1, stage.now);
        let cost = land.cheapest(setup.moves, from, goal).unwrap() as f64;
        let ticks = cost / Cost::STRAIGHT.units() as f64 / f64::from(speed * DT);
        assert!((last.ends - ticks).abs() < 0.01, "{last:?}, not {ticks}");
    });
}

#[test]
fn the_way_round_by_road_is_quicker_than_the_way_through_mud() {
    // Forty tiles of mud, or twice as many of road.
    let is_road = |[x, y]: [i32; 2]| x == 0 || x == 40 || y == 20;
    let [by_road, through_mud] = [1, 3].map(|road| {
        let land = Land::new([41, 21], |tile| if is_road(tile) { road } else { 3 });
        let mut stage = Stage::<Micro>::new(&land, PLAIN);
        let agent = stage.trip([0, 0], [40, 0]);
        stage.pace(agent, 1.0 / DT);
        stage.arrives_by(agent, 200);
        (stage.moves(agent), stage.now)
    });
    assert_eq!([by_road, through_mud], [(80, 80), (40, 118)]);
}

#[test]
fn the_length_of_ticks_leaves_the_speed_alone() {
    let lengths: [&[f64]; 4] = [&[0.5], &[1.0 / 64.0], &[0.125, 0.5, 0.0, 0.375], &[5.0]];
    each(pairs(near_and_far(), lengths), |(setup, lengths)| {
        let mut stage = Stage::<Micro>::new(&Land::open([100, 1]), setup);
        let agent = stage.trip([0, 0], [99, 0]);
        stage.pace(agent, 3.0);
        let (mut seconds, mut lengths) = (0.0, lengths.iter().cycle());
        while seconds < 20.0 {
            let dt = *lengths.next().unwrap();
            seconds += dt;
            if seconds >= 20.0 {
                stage.set_tier(Tier::Full);
            }
            let (sim, world) = (&mut stage.sim, &mut stage.world);
            // A paused frame has no tick.
            (dt > 0.0).then(|| sim.tick(world, dt).unwrap());
            let agents = &mut stage.agents;
            agents.keep_up(sim, world, &stage.tiles, dt == 0.0).unwrap();
        }
        let tile = stage.agents.tile(stage.members[agent].entity).unwrap();
        let walked = stage.tile(tile.unwrap())[0];
        assert!((60..=61).contains(&walked), "{walked} tiles");
    });
}

#[test]
fn a_speed_that_nobody_can_have_is_refused() {
    for speed in [0.0, -1.0, 1e9, f32::INFINITY, f32::NAN] {
        let refusal = Agent::new().with_tiles_per_second(speed);
        assert!(matches!(refusal, Err(AgentError::TilesPerSecond(_))));
    }
}

/// Runs a tick without the stage's check that positions name tiles, and returns everyone's position.
fn glide<H: Host>(stage: &mut Stage<H>) -> Vec<[f32; 3]> {
    let (sim, world) = (&mut stage.sim, &mut stage.world);
    sim.tick(world, f64::from(DT)).unwrap();
    stage.agents.tick(sim, world, &stage.tiles).unwrap();
    stage.validate();
    let position = |agent: usize| H::position_of(&stage.world, stage.members[agent].entity);
    stage.everyone().map(|it| position(it).unwrap()).collect()
}

fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn smooth_positions_advance_evenly_and_end_on_the_centre<H: Host>() {
    each([NEAR[0], NEAR[1], HEXES[0], HEXES[1]], |setup| {
        let settings = AgentSettings::new().smooth_positions(true);
        let mut stage = Stage::<H>::with(&Land::open([8, 8]), setup, settings);
        let goal = if setup.moves == Moves::Four {
            [0, 0]
        } else {
            [6, 0]
        };
        let agent = stage.trip([0, 6], goal);
        stage.pace(agent, 0.7);
        let [start, end] = [[0, 6], goal].map(|it| stage.agents.centre_of(stage.coord(it)));
        let tile = distance(start, stage.agents.centre_of(stage.coord([1, 6])));
        for tick in 1..60 {
            if tick % 13 == 0 {
                stage = stage.reloaded();
            }
            let at = glide(&mut stage)[agent];
            let walked = (tick as f32 * DT * 0.7 * tile).min(distance(start, end));
            assert!(
                (distance(start, at) - walked).abs() < 1e-3,
                "{at:?} in tick {tick}"
            );
        }
        assert_eq!(glide(&mut stage)[agent], end);
    });
}

#[test]
fn nobody_in_a_crowd_jumps_when_positions_are_smooth() {
    let land = Land::divided([13, 8], 6, &[3]);
    let setups = [PLAIN, NEAR[1], NEAR[1].no_swaps(), HEXES[0].no_swaps()];
    each(setups, |setup| {
        let settings = AgentSettings::new().smooth_positions(true);
        let (mut stage, places) = (
            Stage::<Micro>::with(&land, setup, settings),
            land.shuffled(1),
        );
        let speed = |agent: usize, tick: usize| [0.4, 1.0, 1.7][(agent + tick / 50) % 3];
        (0..30).for_each(|n| _ = stage.trip(places[n], places[n + 40]));
        let start = |&it| stage.agents.centre_of(stage.coord(it));
        let mut before: Vec<_> = places[..30].iter().map(start).collect();
        for tick in 0..300 {
            for agent in stage.everyone().filter(|_| tick % 50 == 0) {
                stage.pace(agent, speed(agent, tick));
            }
            let now = glide(&mut stage);
            for agent in stage.everyone() {
                let moved = distance(before[agent], now[agent]);
                let most = speed(agent, tick) * DT * 1.01;
                assert!(moved <= most, "{agent} moved by {moved} in tick {tick}");
            }
            before = now;
        }
        assert!(stage.agents.stats().yields > 0);
    });
}
