//! All of the planner's work is inside its budget.

use tierra::agent::{Destination, Failure};
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::{Land, WALL, tiles};
use crate::setup::{COARSE, NEAR, PLAIN, each, pairs};
use crate::stage::Stage;

on_every_host!(detours_round_a_reserved_door_are_inside_the_budget);

/// A tick may finish the piece of work that it has begun, and so pass its budget by this much.
const OVERRUN: u64 = 2000;

fn tick_within<H: Host>(stage: &mut Stage<H>, budget: u64) {
    let work = stage.tick().work;
    assert!(
        work <= budget + OVERRUN,
        "{work} units in tick {}",
        stage.now
    );
}

fn detours_round_a_reserved_door_are_inside_the_budget<H: Host>() {
    let land = Land::divided([64, 64], 32, &[32]);
    // From the wall itself, all run out of patience in the same few ticks.
    each(pairs([PLAIN, NEAR[3], COARSE], [2, 31]), |(setup, x)| {
        let mut stage = Stage::<H>::with(&land, setup, AgentSettings::new().budget(2000));
        let door = stage.coord([32, 32]);
        stage.agents.reserve(door, None).unwrap();
        (2..62).for_each(|y| _ = stage.trip([x, y], [60, y]));
        (0..150).for_each(|_| tick_within(&mut stage, 2000));
        assert!(stage.everyone().all(|it| stage.at(it)[0] < 32));
        let silent = stage
            .everyone()
            .filter(|&it| stage.members[it].news.is_empty());
        assert_eq!(silent.count(), 0, "those that have not said why they stand");

        stage.agents.release(door);
        (stage.everyone()).for_each(|agent| stage.arrives_by(agent, 400));
    });
}

#[test]
fn searches_that_edits_interrupt_are_inside_the_budget_and_still_end() {
    let land = Land::noise(96);
    each(
        pairs([PLAIN, NEAR[1]], [false, true]),
        |(setup, is_exact)| {
            let settings = AgentSettings::new().budget(3000).exact_routes(is_exact);
            let mut stage = Stage::<Micro>::with(&land, setup, settings);
            (0..12).for_each(|n| _ = stage.trip([0, 8 * n], [95, 95 - 8 * n]));
            let places = land.shuffled(3).into_iter();
            for (tile, cost) in places.filter(|it| it[0] < 90).zip([WALL, 8, 1].repeat(50)) {
                stage.edit(tile, cost);
                tick_within(&mut stage, 3000);
            }
            let started = stage.everyone().filter(|&it| stage.moves(it) > 20);
            assert_eq!(started.count(), 12);
        },
    );
}

#[test]
fn a_goal_of_a_million_tiles_is_inside_the_budget() {
    let mut stage = Stage::<Micro>::new(&Land::open([1040, 1000]), PLAIN);
    let goal = stage.nearest(tiles([40, 0], [1000, 1000]));
    for y in 0..1000 {
        let agent = stage.spawn([y % 20, y], 1.0);
        stage.order(agent, Destination::new(goal.clone()));
    }
    // There is time to read the goal a few times, but not once for each agent.
    let is_done = |stage: &Stage<_>| stage.everyone().all(|it| stage.arrived(it).is_some());
    while !is_done(&stage) {
        assert!(stage.now < 200, "{:?}", stage.agents.stats());
        tick_within(&mut stage, AgentSettings::DEFAULT_BUDGET);
    }
}

#[test]
fn far_edits_do_not_stir_agents_that_are_walled_off() {
    // Walling the second tile also cuts off the corner, and so changes the map's regions.
    each([[250, 60], [254, 127]], |edited| {
        let mut land = Land::divided([256, 128], 128, &[]);
        land.set([255, 126], WALL);
        let mut stage = Stage::<Micro>::new(&land, PLAIN);
        let goal = stage.nearest(tiles([140, 10], [10, 100]));
        for tile in tiles([0, 0], [100, 100]) {
            let agent = stage.spawn(tile, 1.0);
            stage.order(agent, Destination::new(goal.clone()));
        }
        while stage.agents.stats().count(Status::Unreachable) < 10_000 {
            assert!(stage.now < 30, "{:?}", stage.agents.stats());
            tick_within(&mut stage, AgentSettings::DEFAULT_BUDGET);
        }
        for cost in [WALL, 1].repeat(3) {
            stage.edit(edited, cost);
            let report = stage.tick();
            assert_eq!((report.planned, report.events.len()), (0, 0));
            assert!(report.work <= OVERRUN, "{} units", report.work);
        }
        let refusal = EventKind::Unreachable(Failure::NoPath);
        assert!((stage.members.iter()).all(|it| it.news.len() == 1 && it.news[0].1 == refusal));

        stage.edit([128, 50], 1);
        (0..3).for_each(|_| tick_within(&mut stage, AgentSettings::DEFAULT_BUDGET));
        assert!(stage.agents.stats().count(Status::Unreachable) < 10_000);
    });
}

#[test]
fn no_more_fields_are_kept_than_allowed_and_everyone_still_arrives() {
    let land = Land::noise(48);
    let places = land.shuffled(1);
    each([(0, 0), (2, 2), (8, 4)], |(allowed, expected)| {
        let settings = AgentSettings::new().max_fields(allowed).exact_routes(true);
        let mut stage = Stage::<Micro>::with(&land, PLAIN, settings);
        // Four goals, each of which is worth a field.
        for (n, &start) in places[4..124].iter().enumerate() {
            stage.trip(start, places[n % 4]);
        }
        let kept = (0..40).map(|_| {
            stage.tick();
            stage.agents.stats().fields
        });
        assert_eq!(kept.max(), Some(expected));
        assert_eq!(stage.agents.stats().shared_routes > 0, allowed > 0);
        (stage.everyone()).for_each(|agent| stage.arrives_by(agent, 600));
    });
}
