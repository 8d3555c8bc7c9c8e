//! Bodies of several tiles. The stage checks in every tick that none overlaps a wall or another.

use tierra::agent::{Failure, Refusal};
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::build::{CART, GUARD, WAGON, WALKER};
use crate::hosts::Micro;
use crate::land::{Land, WALL, tiles};
use crate::setup::{Facing, NEAR, PLAIN, Setup, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(a_wagon_takes_the_gate_that_it_fits_through);

/// Every tier and both move sets, with and without swaps. A side of even length does not lie evenly
/// around its tile, so all face east.
fn setups() -> impl Iterator<Item = Setup> + Clone {
    let all = near_and_far().map(|it| Setup {
        facing: Facing::East,
        swaps: matches!(it.facing, Facing::East | Facing::West),
        ..it
    });
    all.chain([NEAR[0].eight_way().tier(Tier::Coarse)])
}

fn a_wagon_takes_the_gate_that_it_fits_through<H: Host>() {
    let land = Land::divided([20, 16], 10, &[2, 6, 7, 11, 12, 13]);
    for (build, gate, steps) in [(WALKER, 2, 15), (CART, 6, 23), (WAGON, 12, 35)] {
        let mut stage = Stage::<H>::new(&land, PLAIN);
        let agent = stage.trip_as(build, [2, 2], [17, 2]);
        stage.arrives_by(agent, steps);
        assert!(stage.members[agent].trail.contains(&[10, gate]));
        let (entity, area) = (stage.members[agent].entity, build.under([17, 2].into()));
        assert_eq!(stage.agents.footprint(entity), Ok(Some(area)));
        assert!(area.tiles().all(|it| stage.agents.at(it) == Some(entity)));
        stage.validate();
    }
}

#[test]
fn a_crowd_makes_way_and_goes_back() {
    each(pairs([CART, WAGON], setups()), |(build, setup)| {
        let mut stage = Stage::<Micro>::new(&Land::open([40, 15]), setup);
        let places = tiles([12, 4], [12, 7]).filter(|[x, y]| (x + y) % 2 == 0);
        let crowd = Vec::from_iter(places.map(|it| (stage.trip(it, it), it)));
        stage.tick();
        let agent = stage.trip_as(build, [2, 7], [37, 7]);
        stage.arrives_by(agent, 70 + setup.slack());
        stage.ticks(30 + setup.slack());
        assert!(
            crowd
                .iter()
                .all(|&(it, _)| stage.status(it) == Status::Arrived)
        );
        let back = crowd
            .iter()
            .filter(|&&(it, home)| stage.at(it) == home)
            .count();
        assert!(
            back + 4 >= crowd.len(),
            "{back} of {} are back",
            crowd.len()
        );
        stage.validate();
    });
}

#[test]
fn a_slow_cart_gets_through_a_gate_against_a_stream() {
    each(setups(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([30, 12], 15, &[5, 6]), setup);
        let cart = stage.spawn_as([8, 5], 0.25, CART);
        stage.send(cart, [27, 9]);
        tiles([22, 0], [4, 8]).for_each(|[x, y]| _ = stage.trip([x, y], [x - 22, y]));
        stage.arrives_by(cart, 120 + setup.slack());
        stage.everyone().for_each(|it| stage.arrives_by(it, 300));
    });
}

#[test]
fn carts_do_not_plug_an_alley_that_is_packed_from_both_ends() {
    let is_wall = |[x, y]: [i32; 2]| (12..36).contains(&x) && !(7..9).contains(&y);
    let land = Land::new([48, 16], |it| u8::from(!is_wall(it)));
    each(setups().filter(|it| it.swaps), |setup| {
        let mut stage = Stage::<Micro>::new(&land, setup);
        stage.trip_as(CART, [21, 7], [45, 0]);
        stage.trip_as(CART, [25, 7], [1, 0]);
        for (west, home) in tiles([12, 7], [9, 2])
            .chain(tiles([6, 3], [6, 10]))
            .zip(tiles([38, 3], [10, 13]))
        {
            let mirror = |[x, y]: [i32; 2]| [47 - x, y];
            stage.trip(west, home);
            stage.trip(mirror(west), mirror(home));
        }
        stage.everyone().for_each(|it| stage.arrives_by(it, 500));
        stage.validate();
    });
}

#[test]
fn large_bodies_get_past_each_other() {
    let sizes = [(CART, CART), (CART, WAGON), (WAGON, WAGON)];
    let lands = [None, Some(1), Some(8)];
    each(
        pairs(pairs(sizes, lands), setups()),
        |(((first, second), tunnel), setup)| {
            let is_wall = |[x, y]: [i32; 2]| {
                tunnel.is_some_and(|it| (12..12 + it).contains(&x) && !(5..8).contains(&y))
            };
            let mut stage =
                Stage::<Micro>::new(&Land::new([32, 13], |it| u8::from(!is_wall(it))), setup);
            stage.trip_as(first, [2, 6], [29, 6]);
            stage.trip_as(second, [29, 6], [2, 6]);
            let deadline = 40 + 6 * tunnel.map_or(0, |it| it + 4) as u32 + setup.slack();
            stage
                .everyone()
                .for_each(|it| stage.arrives_by(it, deadline));
        },
    );
}

#[test]
fn a_cart_at_rest_is_gone_round_unless_it_bars_the_only_way() {
    each(pairs([false, true], setups()), |(is_in_a_gate, setup)| {
        let land = match is_in_a_gate {
            true => Land::divided([20, 9], 10, &[4, 5]),
            false => Land::open([20, 9]),
        };
        let mut stage = Stage::<Micro>::new(&land, setup);
        let cart = stage.spawn_as([10, 4], 1.0, CART);
        let walker = stage.trip([0, 4], [19, 4]);
        stage.arrives_by(walker, 40 + setup.slack());
        assert_eq!(stage.moves(cart) > 0, is_in_a_gate);
    });
}

#[test]
fn a_wagon_goes_round_what_does_not_yield() {
    each(setups(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([36, 11]), setup);
        let firm = [
            ([8, 6], GUARD),
            ([16, 5], WALKER.team(1)),
            ([16, 3], WALKER.team(1)),
        ];
        let firm = firm.map(|(tile, build)| stage.spawn_as(tile, 1.0, build));
        stage.agents.reserve([26, 4], None).unwrap();
        let wagon = stage.trip_as(WAGON, [1, 5], [34, 5]);
        while stage.arrived(wagon).is_none() {
            assert!(stage.now < 70 + setup.slack());
            stage.tick();
            stage.validate();
        }
        assert_eq!(firm.map(|it| stage.moves(it)), [0; 3]);
        assert_eq!(stage.obstacles(wagon)[0], firm[0]);
    });
}

#[test]
fn a_cart_backs_out_of_a_dead_end_in_which_it_has_shut_another_in() {
    each(setups(), |setup| {
        let land = Land::new([20, 10], |[x, y]| u8::from(x < 12 || y == 4 || y == 5));
        let mut stage = Stage::<Micro>::new(&land, setup);
        stage.trip_as(CART, [13, 4], [18, 4]);
        stage.trip([19, 4], [0, 0]);
        stage.everyone().for_each(|it| stage.arrives_by(it, 250));
    });
}

#[test]
fn a_body_that_fits_nowhere_says_so() {
    let mut stage = Stage::<Micro>::new(&Land::divided([12, 6], 5, &[2]), PLAIN);
    let squeezed = stage.spawn_as([4, 2], 1.0, WAGON);
    let shut_in = stage.trip_as(WAGON, [1, 1], [9, 2]);
    let too_near = stage.trip_as(WAGON, [8, 2], [11, 2]);
    let overlapping = stage.spawn_as([9, 3], 1.0, CART);
    stage.tick();
    let taken = Refusal::Taken(
        [9, 3].into(),
        stage.sim.id(stage.members[too_near].entity).unwrap(),
    );
    for (agent, event) in [
        (
            squeezed,
            EventKind::Refused(Refusal::Blocked([4, 2].into())),
        ),
        (shut_in, EventKind::Unreachable(Failure::NoPath)),
        (too_near, EventKind::Unreachable(Failure::BlockedGoal)),
        (overlapping, EventKind::Refused(taken)),
    ] {
        assert_eq!(stage.members[agent].news, [(1, event)]);
    }
    stage.send(too_near, [10, 4]);
    [1, 3].into_iter().for_each(|y| stage.edit([5, y], 1));
    stage.send(shut_in, [7, 1]);
    stage.arrives_by(shut_in, 15);
}

#[test]
fn a_body_that_grows_or_is_built_on_is_moved() {
    let mut stage = Stage::<Micro>::new(&Land::open([12, 12]), PLAIN);
    let (wagon, grower) = (stage.spawn_as([3, 3], 1.0, WAGON), stage.spawn([8, 8], 1.0));
    let neighbour = stage.spawn([9, 9], 1.0);
    stage.tick();
    stage.edit([4, 4], WALL);
    stage.rebuild(grower, WAGON);
    stage.tick();
    assert_eq!(
        [wagon, grower, neighbour].map(|it| stage.moves(it)),
        [1, 1, 0]
    );
    stage.validate();
}
