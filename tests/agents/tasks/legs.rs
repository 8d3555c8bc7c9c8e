//! Waypoints, patrols, and goals that are out of reach.

use tierra::agent::EventKind::{Arrived, FellShort, Unreachable, Waypoint};
use tierra::agent::{Destination, Failure};
use tierra::conformance::agents::Host;

use super::{is_arrival, is_shortfall, rubble, steps_from};
use crate::hosts::Micro;
use crate::land::{Land, Tile, WALL};
use crate::setup::{PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(waypoints_are_visited_in_turn_and_cost_no_time);

fn waypoints_are_visited_in_turn_and_cost_no_time<H: Host>() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<H>::new(&Land::open([30, 30]), setup);
        let agent = stage.spawn([0, 0], 1.0);
        let [a, b, c] = [[20, 0], [20, 25], [3, 25]].map(|it| stage.coord(it));
        stage.order(agent, Destination::new(a).then(b).then(c));
        stage.until(agent, 20, |it| it == Waypoint(0));
        assert_eq!(stage.at(agent), [20, 0]);
        stage.until(agent, 25, |it| it == Waypoint(1));
        assert_eq!(stage.at(agent), [20, 25]);
        stage.until(agent, 17, is_arrival);
        stage.ticks(70);
        assert_eq!(stage.news(agent), [Waypoint(0), Waypoint(1), Arrived(c)]);
    });
}

#[test]
fn a_patrol_goes_round_as_fast_in_every_tier_and_through_a_reload() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([12, 3]), setup);
        let agent = stage.spawn([0, 0], 1.0);
        let posts = [[10, 0], [0, 0]].map(|it| stage.coord(it));
        stage.order(agent, Destination::patrol(posts));
        stage.ticks(35);
        stage = stage.reloaded();
        stage.ticks(65);
        let expected = (0..10).map(|n| (10 * n + 10, Waypoint(n % 2)));
        assert_eq!(stage.members[agent].news, Vec::from_iter(expected));
    });
}

#[test]
fn giving_the_same_patrol_in_every_tick_does_not_restart_it() {
    let mut stage = Stage::<Micro>::new(&Land::open([12, 3]), PLAIN);
    let agent = stage.spawn([0, 0], 1.0);
    for _ in 0..30 {
        stage.order(agent, Destination::new([10, 0]).then([0, 0]).repeat());
        stage.tick();
    }
    assert_eq!(stage.news(agent), [0, 1, 0].map(Waypoint));
}

#[test]
fn a_patrol_that_is_empty_or_blocked_says_so() {
    let mut stage = Stage::<Micro>::new(&Land::divided([12, 4], 6, &[]), PLAIN);
    let [empty, single, barred] = [0, 1, 2].map(|y| stage.spawn([0, y], 1.0));
    stage.order(empty, Destination::patrol([[0, 0]; 0]));
    stage.order(single, Destination::patrol([[3, 1]]));
    stage.order(barred, Destination::patrol([[2, 2], [9, 2]]));
    stage.ticks(20);
    assert_eq!(stage.news(empty), [Unreachable(Failure::EmptyGoal)]);
    assert_eq!(stage.news(single), [Arrived([3, 1].into())]);
    let expected = [Waypoint(0), Unreachable(Failure::NoPath)];
    assert_eq!(stage.news(barred), expected);
    stage.edit([6, 2], 1);
    stage.until(barred, 9, |it| it == Waypoint(1));
}

#[test]
fn a_leg_can_end_some_steps_short() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([90, 1]), setup);
        let agent = stage.spawn([0, 0], 1.0);
        stage.order(agent, Destination::new(stage.coord([80, 0])).within(7));
        stage.until(agent, 73, is_arrival);
        assert_eq!(stage.at(agent), [73, 0]);
    });
}

#[test]
fn the_closest_tile_is_the_nearest_of_all_that_can_be_reached() {
    each(pairs(near_and_far(), 0..10), |(setup, seed)| {
        let land = rubble([28, 22], 36, seed);
        let start = land.shuffled(seed)[0];
        let mut rng = fastrand::Rng::with_seed(seed);
        let click = [rng.i32(-9..37), rng.i32(-9..31)];
        let squared = |[x, y]: Tile| (x - click[0]).pow(2) + (y - click[1]).pow(2);
        let reachable = steps_from(&land, setup.moves, start).into_keys();
        let least = reachable.map(squared).min().unwrap();

        let mut stage = Stage::<Micro>::new(&land, setup);
        let agent = stage.spawn(start, 1.0);
        stage.order(agent, Destination::new(stage.coord(click)).or_closest());
        stage.until(agent, 200, |_| true);
        assert_eq!(squared(stage.at(agent)), least);
        stage.ticks(20);
        let end = stage.coord(stage.at(agent));
        let expected = if least == 0 { Arrived } else { FellShort };
        assert_eq!(stage.news(agent), [expected(end)]);
    });
}

#[test]
fn a_door_that_is_locked_on_the_way_and_opened_again_is_waited_at() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([120, 9], 100, &[4]), setup);
        let (agent, click) = (stage.spawn([0, 4], 1.0), stage.coord([110, 4]));
        stage.order(agent, Destination::new(click).or_closest());
        stage.ticks(5);
        stage.edit([100, 4], WALL);
        stage.until(agent, 100 + setup.slack(), is_shortfall);
        let door = stage.coord([99, 4]);
        stage.edit([100, 4], 1);
        stage.until(agent, 8 + 11, is_arrival);
        assert_eq!(stage.news(agent), [FellShort(door), Arrived(click)]);
    });
}
