//! Nobody stands waiting for the planner, and routes are as good as promised.

use tierra::agent::Destination;
use tierra::conformance::agents::Host;
use tierra::path::Moves;
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL, apart, tiles};
use crate::setup::{COARSE, NEAR, PLAIN, Setup, each, pairs};
use crate::stage::Stage;

on_every_host!(
    an_agent_follows_a_goal_that_moves_every_tick,
    an_urgent_order_overtakes_the_backlog,
);

fn an_agent_follows_a_goal_that_moves_every_tick<H: Host>() {
    let land = Land::noise(320);
    // The goal drifts along the edge, or goes back and forth between two tiles.
    each(
        [(PLAIN, 200), (NEAR[1], 2), (COARSE, 200)],
        |(setup, range)| {
            let goal = |tick: i32| [319, 319 - tick % range];
            let mut stage = Stage::<H>::new(&land, setup);
            let agent = stage.spawn([0, 0], 1.0);
            for tick in 0..200 {
                stage.send(agent, goal(tick));
                stage.tick();
            }
            let steps = stage.moves(agent);
            assert!(setup.tier != Tier::Full || steps >= 180, "{steps} steps");
            // The cheap way over noise winds, so a few steps lead away from the goal.
            let gain = apart([0, 0], goal(199)) - apart(stage.at(agent), goal(199));
            assert!(gain >= 150 - setup.slack(), "it came {gain} tiles nearer");
        },
    );
}

#[test]
fn a_new_goal_near_the_old_one_costs_no_pause_and_little_work() {
    let land = Land::noise(192);
    each(NEAR, |setup| {
        let mut stage = Stage::<Micro>::new(&land, setup);
        let agent = stage.trip([0, 0], [185, 185]);
        let search: u64 = (0..20).map(|_| stage.tick().work).sum();
        let before = stage.moves(agent);
        stage.send(agent, [188, 183]);
        let mending: u64 = (0..10).map(|_| stage.tick().work).sum();
        assert_eq!(stage.moves(agent) - before, 10);
        assert_eq!(stage.route(agent).last(), Some(&[188, 183]));
        assert!(mending * 4 < search, "{mending} units after {search}");
    });
}

#[test]
fn a_short_order_overtakes_long_ones_and_those_start_soon() {
    each(
        [(512, PLAIN.eight_way()), (300, NEAR[2])],
        |(side, setup)| {
            let mut stage = Stage::<Micro>::new(&Land::noise(side), setup);
            for n in 0..50 {
                stage.trip([0, 2 * n], [side - 1, side - 1 - n]);
            }
            stage.tick();
            let near = stage.trip([200, 20], [203, 20]);
            stage.arrives_by(near, 1 + 8);
            stage.ticks(20 - stage.now);
            // One that has started walks on, and does not wait for the planner again.
            for _ in 20..60 {
                let has_started = |it| stage.moves(it) > 0 && stage.status(it).has_route();
                let started = (0..50).filter(|&it| has_started(it)).count();
                assert_eq!(started, 50, "those on their way after tick {}", stage.now);
                stage.tick();
            }
        },
    );
}

/// Agents on the left edge of 64² noise, each with a goal of its own on the right edge, and a
/// planner that has the budget for about one exact search in two ticks.
fn backlog<H: Host>(setup: Setup, settings: AgentSettings) -> (Stage<H>, Vec<Tile>) {
    let mut stage = Stage::with(&Land::noise(64), setup, settings.budget(2000));
    let goals: Vec<Tile> = (0..32).map(|n| [63, 63 - 2 * n]).collect();
    for (n, &goal) in (0..).zip(&goals) {
        stage.trip([0, 2 * n], goal);
    }
    (stage, goals)
}

#[test]
fn a_short_order_overtakes_exact_searches_too() {
    each(NEAR, |setup| {
        let (mut stage, _) = backlog::<Micro>(setup, AgentSettings::new().exact_routes(true));
        stage.tick();
        let near = stage.trip([30, 30], [33, 30]);
        stage.arrives_by(near, 1 + 8);
        assert!(
            stage.agents.stats().backlog > 10,
            "the long ones still wait"
        );
    });
}

fn an_urgent_order_overtakes_the_backlog<H: Host>() {
    each(pairs([PLAIN, COARSE], [false, true]), |(setup, reloads)| {
        let (mut stage, _) = backlog::<H>(setup, AgentSettings::new().exact_routes(true));
        let [ordinary, urgent] = [[2, 0], [2, 63]].map(|tile| stage.spawn(tile, 1.0));
        stage.tick();
        // Both are later and longer than most of those that wait.
        stage.send(ordinary, [62, 63]);
        stage.order(urgent, Destination::new(stage.coord([62, 0])).urgent());
        for _ in 0..5 {
            if reloads {
                stage = stage.reloaded();
            }
            stage.tick();
        }
        assert!(stage.status(urgent).has_route());
        assert_eq!(stage.status(ordinary), Status::Planning);
    });
}

#[test]
fn with_exact_routes_even_a_backlog_gets_the_cheapest() {
    each([PLAIN, NEAR[1]], |setup| {
        let (mut stage, goals) = backlog::<Micro>(setup, AgentSettings::new().exact_routes(true));
        let mut waiting: Vec<usize> = stage.everyone().collect();
        while !waiting.is_empty() {
            assert!(stage.now < 200, "{waiting:?} have no route");
            stage.tick();
            for agent in waiting.extract_if(.., |it| stage.status(*it).has_route()) {
                let route = stage.route(agent);
                let cheapest = stage.land.cheapest(setup.moves, route[0], goals[agent]);
                assert_eq!(stage.land.walk(setup.moves, &route), cheapest);
            }
        }
        assert!(stage.now > 10, "there was no backlog");
    });
}

#[test]
fn under_a_backlog_a_route_is_whole_and_walkable() {
    let mut land = Land::terrain(256);
    (land.shuffled(1).into_iter().take(6000)).for_each(|tile| land.set(tile, WALL));
    each([PLAIN.eight_way(), NEAR[2], COARSE], |setup| {
        let (mut stage, places) = (Stage::<Micro>::new(&land, setup), land.shuffled(2));
        let (starts, goals) = (&places[..300], &places[300..600]);
        (starts.iter().zip(goals)).for_each(|(&start, &goal)| _ = stage.trip(start, goal));
        let mut routes = 0;
        for pause in [1, 1, 2, 4, 8, 16] {
            stage.ticks(pause);
            for agent in stage.everyone().filter(|&it| stage.status(it).has_route()) {
                // Whoever has given way walks beside its route, so the first step is left out.
                let route = stage.route(agent);
                assert_eq!(route.last(), Some(&goals[agent]));
                assert!(land.walk(setup.moves, &route).is_some(), "{route:?}");
                routes += 1;
            }
        }
        assert!(routes >= 300, "only {routes} routes were seen");
    });
}

#[test]
fn a_lone_order_on_an_idle_planner_is_walked_at_the_least_cost() {
    let lands = [Land::noise(96), Land::terrain(96)];
    // With the smaller budget, the search takes several ticks.
    let budgets = [AgentSettings::DEFAULT_BUDGET, 2000];
    each(
        pairs(pairs(0..2, budgets), [PLAIN, NEAR[3]]),
        |((land, budget), setup)| {
            let land = &lands[land];
            let mut stage = Stage::<Micro>::with(land, setup, AgentSettings::new().budget(budget));
            let agent = stage.spawn([3, 5], 1.0);
            // The way back shows that the agent's own traffic does not put it off.
            for goal in [[90, 80], [3, 5]] {
                let (start, first) = (stage.at(agent), stage.moves(agent));
                stage.members[agent].news.clear();
                stage.send(agent, goal);
                stage.arrives_by(agent, stage.now + 300);
                let walked = land.walk(setup.moves, &stage.members[agent].trail[first..]);
                assert_eq!(walked, land.cheapest(setup.moves, start, goal));
            }
        },
    );
}

#[test]
fn an_agent_that_meets_nobody_walks_straight_while_a_crowd_mills_elsewhere() {
    let land = Land::divided([61, 40], 40, &[]);
    each(
        pairs(NEAR, [[37, 24], [37, 3], [2, 37]]),
        |(setup, goal)| {
            let mut stage = Stage::<Micro>::new(&land, setup.no_swaps());
            for [x, y] in tiles([41, 0], [2, 40]).chain(tiles([59, 0], [2, 40])) {
                stage.trip([x, y], [101 - x, 39 - y]);
            }
            stage.ticks(8);
            let agent = stage.trip([2, 3], goal);
            stage.arrives_by(agent, 80);
            let trail = &stage.members[agent].trail;
            let cheapest = land.cheapest(setup.moves, [2, 3], goal);
            assert_eq!(land.walk(setup.moves, trail), cheapest);
            let way = |from: Tile, to: Tile| [to[0] - from[0], to[1] - from[1]];
            let is_turn = |it: &&[Tile]| way(it[0], it[1]) != way(it[1], it[2]);
            let turns = trail.windows(3).filter(is_turn).count();
            let most = if setup.moves == Moves::Four { 3 } else { 2 };
            assert!(turns <= most, "{turns} turns: {trail:?}");
        },
    );
}

#[test]
fn an_agent_follows_a_set_of_goals_that_changes_every_tick() {
    let land = Land::noise(256);
    each(pairs([false, true], [3, 100]), |(is_exact, size)| {
        let settings = AgentSettings::new().exact_routes(is_exact);
        let mut stage = Stage::<Micro>::with(&land, PLAIN, settings);
        let agent = stage.spawn([0, 0], 1.0);
        for tick in 0..60 {
            let prey = stage.nearest(tiles([255, 150 - tick], [1, size]));
            stage.order(agent, Destination::new(prey));
            stage.tick();
        }
        assert!(stage.moves(agent) >= 45, "{} steps", stage.moves(agent));
    });
}
