//! What a large world leans on: routes planned on all threads, and slow crowds far away.

use tierra::agent::Destination;
use tierra::path::Moves;
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL, apart};
use crate::setup::{FAR, PLAIN, Setup, each, pairs};
use crate::stage::Stage;

const BUDGET: u64 = 100_000;

/// A burst of long orders under a large budget, with edits. Returns everyone's trail and route.
fn burst(threads: usize, reloads: bool) -> Vec<(Vec<Tile>, Vec<Tile>)> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(|| {
        let land = Land::terrain(128);
        let settings = AgentSettings::new().budget(BUDGET).traffic_guidance(false);
        let mut stage = Stage::<Micro>::with(&land, PLAIN.eight_way(), settings);
        let trips = land.shuffled(1).into_iter().zip(land.shuffled(2));
        let trips = Vec::from_iter(trips.filter(|it| apart(it.0, it.1) > 60).take(1200));
        (trips.iter()).for_each(|&(from, goal)| _ = stage.trip(from, goal));
        let is_spare = |tile: &Tile| trips.iter().all(|it| it.1 != *tile);
        for (tick, tile) in (0..5).zip(land.shuffled(3).into_iter().filter(is_spare)) {
            stage.edit(tile, WALL);
            assert!(stage.tick().work <= BUDGET + 2000);
            if reloads && tick == 0 {
                assert!(stage.agents.stats().count(Status::Planning) > 100);
                stage = stage.reloaded();
            }
        }
        assert_eq!(stage.agents.stats().count(Status::Planning), 0);
        stage.validate();

        let (mut planned, mut least) = (0, 0);
        for agent in stage.everyone().step_by(100) {
            let (here, goal, moves) = (stage.at(agent), trips[agent].1, PLAIN.eight_way().moves);
            let tiles = [vec![here], stage.route(agent)].concat();
            assert_eq!(tiles.last(), Some(&goal));
            planned += stage.land.walk(moves, &tiles).unwrap();
            least += stage.land.cheapest(moves, here, goal).unwrap();
        }
        assert!(planned < least + least / 8, "{planned} against {least}");
        let outcome = |agent: usize| (stage.members[agent].trail.clone(), stage.route(agent));
        stage.everyone().map(outcome).collect()
    })
}

#[test]
fn a_burst_of_orders_gets_the_same_routes_on_any_number_of_threads_and_across_a_save() {
    let alone = burst(1, false);
    assert!(burst(3, false) == alone);
    assert!(burst(2, true) == alone);
}

/// Haulers who walk while a wave plans for the next, and claimants among them. Returns their trails.
fn busy_town(threads: usize, reloads: bool) -> Vec<Vec<Tile>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(|| {
        let (land, settings) = (Land::terrain(96), AgentSettings::new().budget(BUDGET / 2));
        let mut stage = Stage::<Micro>::with(&land, PLAIN.eight_way(), settings);
        let (homes, mut goals) = (land.shuffled(1), land.shuffled(2).into_iter().cycle());
        (homes[..900].iter()).for_each(|&home| _ = stage.spawn(home, 1.0));
        for tick in 0..24 {
            for agent in stage.everyone().skip(tick % 6).step_by(6) {
                let mut far = goals.by_ref().filter(|&it| apart(it, stage.at(agent)) > 70);
                let order = Destination::new(stage.coord(far.next().unwrap()));
                stage.order(
                    agent,
                    if agent % 30 == 0 {
                        order.then([0, 0])
                    } else {
                        order
                    },
                );
            }
            if reloads && tick % 8 == 5 {
                stage = stage.reloaded();
            }
            assert!(stage.tick().work <= BUDGET / 2 + 2000);
        }
        stage.validate();
        assert!(stage.everyone().all(|it| stage.moves(it) > 4));
        stage.members.into_iter().map(|it| it.trail).collect()
    })
}

#[test]
fn steps_that_are_taken_during_a_wave_are_the_same_on_any_number_of_threads() {
    assert!(busy_town(1, false) == busy_town(3, true));
}

/// Calls `test` with 150 agents in the west of a map whose hierarchy is ready, under a budget that has waves.
fn under_waves(test: impl FnOnce(&mut Stage<Micro>)) {
    let (land, settings) = (Land::terrain(128), AgentSettings::new().budget(BUDGET));
    let mut stage = Stage::<Micro>::with(&land, PLAIN.eight_way(), settings);
    (0..150).for_each(|it| _ = stage.trip([it % 5 * 4, it / 5 * 4], [127, it % 128]));
    stage.ticks(3);
    test(&mut stage);
}

#[test]
fn agents_that_get_a_new_order_in_every_tick_walk_while_waves_run() {
    under_waves(|stage| {
        let before = Vec::from_iter(stage.everyone().map(|it| stage.moves(it)));
        for tick in 0..10 {
            (stage.everyone()).for_each(|it| stage.send(it, [127, tick % 2 * 127]));
            stage.tick();
        }
        let steps = stage.everyone().map(|it| stage.moves(it) - before[it]);
        assert!(steps.sum::<usize>() > 150 * 7);
    });
}

#[test]
fn a_group_sets_out_abreast_while_a_wave_runs() {
    under_waves(|stage| {
        let group = [0, 1, 2].map(|it| stage.spawn([36, 36 + 2 * it], 1.0));
        stage.ticks(6);
        (0..150).for_each(|it| stage.send(it, [127 - it as i32 % 9, 127 - it as i32 % 128]));
        let members = group.map(|it| stage.members[it].entity);
        stage.agents.order_group(&members, [44, 38]).unwrap();
        stage.ticks(4);
        assert_eq!(group.map(|it| stage.at(it)), [36, 38, 40].map(|y| [40, y]));
    });
}

/// A road with a verge on each side, and beyond those ground of another cost.
fn road(verge: u8, beyond: u8) -> Land {
    Land::new([60, 9], |[_, y]| {
        [1, verge, beyond][y.abs_diff(4).min(2) as usize]
    })
}

/// Has haulers walk to and fro along the middle of a map. Returns the stage and their trips.
fn commute(land: &Land, haulers: i32) -> (Stage<Micro>, u32) {
    let (mut stage, mut trips) = (Stage::<Micro>::new(land, PLAIN.eight_way()), 0);
    let end = |agent: usize, x: i32| [x + agent as i32 % 6, 3 + agent as i32 % 3];
    for agent in 0..haulers {
        let hauler = stage.spawn([8 + agent, 4], [0.5, 0.3, 0.4][agent as usize % 3]);
        stage.send(hauler, end(hauler, 54 * (agent % 2)));
    }
    for _ in 0..900 {
        stage.tick();
        for agent in stage
            .everyone()
            .filter(|&it| stage.has_just_arrived(it))
            .collect::<Vec<_>>()
        {
            trips += 1;
            stage.send(agent, end(agent, 54 * i32::from(stage.at(agent)[0] < 30)));
        }
    }
    (stage, trips)
}

#[test]
fn a_crowd_spreads_beside_a_road_and_keeps_its_speed_but_stays_out_of_a_hazard() {
    let (land, unhindered) = (road(4, 250), 40.0 * 900.0 * 0.4 / 54.0);
    let (stage, trips) = commute(&land, 40);
    assert!(f64::from(trips) > 0.8 * unhindered, "{trips} trips");
    let trodden = stage.members.iter().flat_map(|it| &it.trail);
    let in_the_hazard = trodden.filter(|&&it| land.cost(it) == 250).count();
    let steps: usize = stage.everyone().map(|it| stage.moves(it)).sum();
    assert!(
        in_the_hazard * 200 < steps,
        "{in_the_hazard} of {steps} steps"
    );
}

#[test]
fn two_agents_keep_to_a_road() {
    let (stage, _) = commute(&road(4, 4), 2);
    let trodden = stage.members.iter().flat_map(|it| &it.trail);
    let (on, off): (Vec<&Tile>, Vec<_>) = trodden
        .filter(|it| (8..52).contains(&it[0]))
        .partition(|it| it[1] == 4);
    assert!(off.len() * 20 < on.len(), "{} off the road", off.len());
}

/// The trips of slow haulers who go to and fro between the two ends of a scene.
fn slow_trips(land: &Land, setup: Setup) -> u32 {
    let mut stage = Stage::<Micro>::new(land, setup);
    let mirror = |[x, y]: Tile| [land.size[0] - 1 - x, y];
    let is_at_an_end = |&[x, _]: &Tile| x < 5 || x >= land.size[0] - 5;
    let homes = Vec::from_iter(land.shuffled(4).into_iter().filter(is_at_an_end).take(30));
    let mut goals = Vec::from_iter(homes.iter().copied().map(mirror));
    for (&home, &goal) in homes.iter().zip(&goals) {
        let agent = stage.spawn(home, 0.2);
        stage.send(agent, goal);
    }
    let mut trips = 0;
    for _ in 0..1500 {
        stage.tick();
        for agent in stage.everyone() {
            if stage.has_just_arrived(agent) {
                (trips, goals[agent]) = (trips + 1, mirror(goals[agent]));
                stage.send(agent, goals[agent]);
            }
        }
    }
    trips
}

#[test]
fn a_slow_crowd_gets_as_far_in_every_tier() {
    let road = Land::new([40, 9], |[_, y]| if y == 4 { 1 } else { 3 });
    let door = Land::divided([24, 9], 12, &[4]);
    each(
        pairs([0, 1], [Moves::Four, Moves::Eight]),
        |(scene, moves)| {
            let land = [&road, &door][scene];
            let shaped = |setup| Setup { moves, ..setup };
            let watched = slow_trips(land, shaped(PLAIN));
            for setup in FAR {
                let unwatched = slow_trips(land, shaped(setup));
                let allowed = watched * 4 / 5..=watched * 5 / 4;
                assert!(
                    allowed.contains(&unwatched),
                    "{setup:?}: {unwatched} of {watched}"
                );
            }
        },
    );
}

#[test]
fn a_change_of_tier_and_an_order_in_one_tick_are_taken_alike_after_a_load() {
    each(1..6, |wait| {
        let saves = [false, true].map(|reloads| {
            let settings = AgentSettings::new().step_aside(false);
            let mut stage = Stage::<Micro>::with(&Land::open([9, 1]), PLAIN, settings);
            let blocker = stage.spawn([2, 0], 1.0);
            stage.tick();
            stage.trip([0, 0], [5, 0]);
            stage.ticks(wait);
            stage.send(blocker, [8, 0]);
            stage.set_tier(Tier::Reduced);
            if reloads {
                stage = stage.reloaded();
            }
            stage.tick();
            let saved = (stage.agents).save(&mut stage.sim, &mut stage.world, &stage.tiles);
            tierra::save::to_bytes("agents", &saved.unwrap()).unwrap()
        });
        assert!(saves[0] == saves[1]);
    });
}
