//! How agents get past each other, and what they say when they cannot.

use fastrand::Rng;
use tierra::agent::Destination;
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::{Land, WALL, tiles};
use crate::setup::{COARSE, NEAR, PLAIN, REDUCED, Setup, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(
    two_that_share_a_causeway_keep_off_the_dear_ground,
    an_agent_is_not_herded_by_one_that_crosses_its_way,
    a_fast_agent_overtakes_a_slow_one,
    a_crowd_fills_the_block_that_it_is_sent_to,
    an_agent_in_a_door_that_shuts_goes_back_the_way_it_came,
);

/// The columns 12 to 51 cost 250, but for some rows.
fn causeway(rows: &[i32]) -> Land {
    let is_dear = |x, y| (12..=51).contains(&x) && !rows.contains(&y);
    Land::new([64, 64], |[x, y]| if is_dear(x, y) { 250 } else { 1 })
}

#[track_caller]
fn assert_all_arrive_dry<H: Host>(stage: &mut Stage<H>, deadline: u32) {
    for agent in stage.everyone() {
        stage.arrives_by(agent, deadline);
        let trail = stage.members[agent].trail.iter();
        let dear = trail.filter(|&&it| stage.land.cost(it) > 1).count();
        assert_eq!(dear, 0, "the dear tiles that agent {agent} stood on");
    }
}

fn two_that_share_a_causeway_keep_off_the_dear_ground<H: Host>() {
    each(near_and_far().chain([PLAIN.eight_way()]), |setup| {
        let mut stage = Stage::<H>::new(&causeway(&[32]), setup);
        stage.trip([2, 31], [60, 31]);
        stage.trip([2, 32], [60, 32]);
        assert_all_arrive_dry(&mut stage, 70 + setup.slack());
    });
}

#[test]
fn sidesteps_take_the_cheap_side() {
    each(pairs(NEAR, [[31, 32], [32, 33]]), |(setup, rows)| {
        let mut stage = Stage::<Micro>::new(&causeway(&rows), setup.no_swaps());
        // One oncoming, one resting in the way, and one slow.
        stage.trip([2, 32], [60, 32]);
        stage.trip([61, 32], [3, 32]);
        stage.trip([22, 32], [22, 32]);
        let slow = stage.spawn([36, 32], 0.25);
        stage.send(slow, [56, 32]);
        assert_all_arrive_dry(&mut stage, 130);
    });
}

fn an_agent_is_not_herded_by_one_that_crosses_its_way<H: Host>() {
    each(
        pairs(near_and_far().map(Setup::eight_way), [16, 40]),
        |(setup, side)| {
            let mut stage = Stage::<H>::new(&Land::open([side; 2]), setup);
            stage.trip([0, 0], [side - 1; 2]);
            stage.trip([1, 0], [1, side - 1]);
            let deadline = side as u32 + 2 + setup.slack();
            (stage.everyone()).for_each(|agent| stage.arrives_by(agent, deadline));
        },
    );
}

fn a_fast_agent_overtakes_a_slow_one<H: Host>() {
    let setups = near_and_far().chain([PLAIN.no_swaps(), COARSE.no_swaps()]);
    each(pairs(setups, [0.1, 0.5]), |(setup, speed)| {
        let mut stage = Stage::<H>::new(&Land::open([110, 5]), setup);
        let slow = stage.spawn([3, 2], speed);
        stage.send(slow, [109, 2]);
        let fast = stage.trip([0, 2], [100, 2]);
        stage.arrives_by(fast, 115 + setup.slack());
    });
}

fn a_crowd_fills_the_block_that_it_is_sent_to<H: Host>() {
    let setups = [
        PLAIN.eight_way(),
        NEAR[2],
        NEAR[3].no_swaps(),
        REDUCED,
        COARSE,
    ];
    each(pairs(setups, [[4, 5], [7, 2]]), |(setup, size)| {
        let mut stage = Stage::<H>::new(&Land::open([40, 24]), setup);
        let block: Vec<_> = tiles([25, 10], size).collect();
        let goal = stage.nearest(block.iter().copied());
        for y in 0..block.len() as i32 {
            let agent = stage.spawn([1, 2 + y], 1.0);
            stage.order(agent, Destination::new(goal.clone()));
        }
        stage.ticks(150 + setup.slack());
        let inside = stage.everyone().filter(|&it| block.contains(&stage.at(it)));
        assert_eq!(inside.count(), block.len(), "those in the block");
        assert!(
            stage
                .everyone()
                .all(|it| stage.status(it) == Status::Arrived)
        );
        assert_eq!(stage.tick().moved, 0, "they have come to rest");
    });
}

fn an_agent_in_a_door_that_shuts_goes_back_the_way_it_came<H: Host>() {
    // It is passing through, or has come to stand there.
    let variants = pairs(NEAR, [[8, 2]]).chain(pairs(near_and_far(), [[4, 2]]));
    each(variants, |(setup, goal)| {
        let mut stage = Stage::<H>::new(&Land::divided([9, 5], 4, &[2]), setup);
        let agent = stage.trip([0, 2], goal);
        while stage.at(agent) != [4, 2] {
            assert!(stage.now < 70, "it never stood in the door");
            stage.tick();
        }
        stage.edit([4, 2], WALL);
        stage.tick();
        let (from, to) = (stage.coord([4, 2]), stage.coord([3, 2]));
        let went_back = stage.said(agent, |it| it == EventKind::Displaced { from, to });
        assert!(went_back.is_some(), "it is on {:?}", stage.at(agent));
    });
}

/// After every tick, the stage checks that whoever has arrived stands on the tile that the event
/// names, and in the full tier that no two have traded tiles or crossed diagonally.
#[test]
fn a_dense_crowd_stands_where_it_arrives_and_never_passes_through_itself() {
    let mut rng = Rng::with_seed(1);
    let land = Land::new([32, 32], |_| u8::from(rng.u8(..10) > 0));
    let places = land.shuffled(2);
    let variants = [(PLAIN, 1.0), (NEAR[1], 1.0), (NEAR[2], 2.5), (COARSE, 1.0)];
    each(variants, |(setup, top_speed)| {
        let mut stage = Stage::<Micro>::new(&land, setup.no_swaps());
        let (mut goals, mut arrivals) = (places.iter().copied().rev().step_by(7).cycle(), 0);
        for (&start, speed) in places.iter().zip([1.0, top_speed].repeat(200)) {
            let agent = stage.spawn(start, speed);
            stage.send(agent, goals.next().unwrap());
        }
        for _ in 0..150 {
            stage.tick();
            for agent in stage.everyone() {
                if stage.has_just_arrived(agent) {
                    arrivals += 1;
                    stage.send(agent, goals.next().unwrap());
                }
            }
        }
        assert!(arrivals > 400, "{arrivals} arrivals");
    });
}

#[test]
fn without_swaps_two_diagonal_steps_do_not_cross() {
    each(pairs(NEAR, [1, 3, 5]), |(setup, far)| {
        let mut stage = Stage::<Micro>::new(&Land::open([8, 8]), setup.eight_way().no_swaps());
        stage.trip([0, 0], [far, far]);
        stage.trip([far, 0], [0, far]);
        (stage.everyone()).for_each(|agent| stage.arrives_by(agent, far as u32 + 3));
    });
}

#[test]
fn an_agent_that_is_led_up_and_down_a_corridor_says_that_it_is_blocked() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([30, 1]), setup.no_swaps());
        // The sentry is always between the agent and its goal, and hardly ever at rest.
        let (agent, sentry) = (stage.trip([0, 0], [29, 0]), stage.spawn([20, 0], 1.0));
        for post in [26, 18].repeat(20) {
            stage.send(sentry, [post, 0]);
            stage.ticks(8);
            assert!(stage.at(agent) < stage.at(sentry));
        }
        assert!(
            stage.blocked(agent).is_some(),
            "{} moves",
            stage.moves(agent)
        );
    });
}

#[test]
fn an_agent_that_is_sent_from_door_to_door_says_that_it_is_blocked() {
    each([PLAIN, NEAR[3], REDUCED], |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([21, 30], 10, &[2]), setup);
        let (agent, [mut open, mut shut]) = (stage.trip([0, 15], [20, 15]), [[10, 2], [10, 27]]);
        for _ in 0..500 {
            // Whichever door it comes near shuts, and the other opens.
            if (stage.at(agent)[1] - open[1]).abs() < 8 {
                (open, shut) = (shut, open);
                stage.edit(shut, WALL);
                stage.edit(open, 1);
            }
            stage.tick();
        }
        assert_eq!(stage.arrived(agent), None);
        assert!(
            stage.blocked(agent).is_some(),
            "{} moves",
            stage.moves(agent)
        );
    });
}

#[test]
fn a_long_way_round_and_a_slow_pace_are_no_blockage() {
    each(pairs(near_and_far(), [0.04, 1.0]), |(setup, speed)| {
        let length = if speed < 1.0 { 6 } else { 150 };
        let land = Land::divided([5, length], 2, &[length - 1]);
        let mut stage = Stage::<Micro>::new(&land, setup);
        let agent = stage.spawn([1, 0], speed);
        stage.send(agent, [3, 0]);
        stage.arrives_by(agent, 302 + setup.slack());
        assert_eq!(stage.blocked(agent), None);
    });
}

#[test]
fn an_agent_that_loses_its_tile_takes_another_of_its_goal() {
    each(NEAR, |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([9, 9]), setup);
        let seats = [[4, 4], [7, 7]];
        let first = stage.spawn(seats[0], 1.0);
        stage.order(first, Destination::new(stage.nearest(seats)));
        let second = stage.trip([0, 4], seats[0]);
        stage.ticks(30);
        assert_eq!([second, first].map(|it| stage.at(it)), seats);
    });
}
