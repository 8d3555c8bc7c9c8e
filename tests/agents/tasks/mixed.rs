//! Orders to agents that differ in size, layer and team, and orders on hexes.

use std::collections::BTreeSet;

use tierra::agent::{Destination, EventKind};
use tierra::prelude::*;

use super::{ITEM, is_arrival, is_contact, rubble, steps_from};
use crate::build::{BIRD, CART, GUARD, RAIDER, WAGON, WALKER};
use crate::hosts::Micro;
use crate::land::{Land, tiles};
use crate::setup::{COARSE, HEXES, PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

#[test]
fn bodies_of_any_size_make_contact_side_by_side() {
    let builds = [WALKER, CART, WAGON];
    let couples = Vec::from_iter(pairs(builds, builds));
    each(pairs(near_and_far(), couples), |(setup, (own, its))| {
        let mut stage = Stage::<Micro>::new(&Land::open([40, 16]), setup);
        let (hunter, prey) = (
            stage.spawn_as([3, 4], 1.0, own),
            stage.spawn_as([30, 10], 1.0, its),
        );
        stage.order(hunter, Destination::follow(stage.entity(prey)));
        stage.until(hunter, 40, is_contact);
        let around = own.under(stage.coord(stage.at(hunter))).grown(1);
        let body = its.under(stage.coord(stage.at(prey)));
        assert!(around.intersection(body).is_some());
        stage.ticks(40);
        assert_eq!((stage.moves(prey), stage.news(hunter).len()), (0, 1));
    });
}

#[test]
fn a_guard_in_a_door_keeps_a_raider_from_its_prey_and_a_bird_from_nothing() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([40, 9], 20, &[4]), setup);
        let (guard, prey) = (
            stage.spawn_as([20, 4], 1.0, GUARD),
            stage.spawn([30, 4], 1.0),
        );
        let [raider, crow] = [RAIDER, BIRD.team(1)].map(|it| stage.spawn_as([2, 4], 1.0, it));
        for hunter in [raider, crow] {
            stage.order(hunter, Destination::follow(stage.entity(prey)));
        }
        stage.ticks(100 + setup.slack());
        assert!(stage.said(crow, is_contact).is_some());
        assert!(stage.at(raider)[0] < 20 && stage.said(raider, is_contact).is_none());
        assert_eq!(
            (stage.obstacles(raider), stage.moves(guard)),
            (vec![guard], 0)
        );
        stage.despawn(guard);
        stage.until(raider, 100 + setup.slack(), is_contact);
    });
}

#[test]
fn a_mixed_group_keeps_its_builds_and_has_room_for_every_body() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([70, 30]), setup);
        let places = tiles([0, 0], [3, 3]).map(|[x, y]| [3 + 4 * x, 3 + 4 * y]);
        let builds = [WALKER, WAGON, CART]
            .map(|it| it.team(2))
            .into_iter()
            .cycle();
        (places.zip(builds)).for_each(|(at, build)| _ = stage.spawn_as(at, 1.0, build));
        let sentry = stage.spawn_as([1, 28], 1.0, RAIDER);
        stage.tick();
        stage.march(0..sentry, [55, 15]);
        stage.ticks(400 + setup.slack());
        stage.validate();
        for agent in 0..sentry {
            assert!(stage.said(agent, is_arrival).is_some(), "{agent}");
            assert_eq!(stage.status(agent), Status::Arrived);
        }
        // A friend would make way for it.
        let held = stage.at(0);
        stage.send(sentry, held);
        stage.ticks(150 + setup.slack());
        assert_eq!((stage.at(0), stage.arrived(sentry)), (held, None));
    });
}

#[test]
fn a_cart_claims_the_nearest_item_that_it_fits_beside() {
    each([PLAIN, COARSE], |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([40, 12], 10, &[5]), setup);
        let (near, far) = (stage.prop([8, 5], ITEM), stage.prop([30, 5], ITEM));
        let (cart, walker) = (
            stage.spawn_as([13, 5], 1.0, CART),
            stage.spawn([18, 5], 1.0),
        );
        for hauler in [cart, walker] {
            stage.order(hauler, Destination::claim_nearest(ITEM));
        }
        stage.ticks(40 + setup.slack());
        for (hauler, item) in [(cart, far), (walker, near)] {
            let contact = EventKind::Contact(stage.id(item));
            assert!(stage.news(hauler).contains(&contact), "{hauler}");
        }
    });
}

#[test]
fn a_group_of_several_classes_keeps_one_shape() {
    let mut stage = Stage::<Micro>::new(&Land::open([60, 20]), PLAIN);
    let places = Vec::from_iter(tiles([0, 0], [3, 2]).map(|[x, y]| [2 + 3 * x, 2 + 4 * y]));
    for &at in &places {
        stage.spawn_as(at, 1.0, if at[1] == 2 { WALKER } else { CART });
    }
    stage.tick();
    stage.march(stage.everyone(), [45, 10]);
    assert_eq!(stage.agents.awaits_group_order(stage.entity(0)), Ok(true));
    stage.ticks(90);
    assert_eq!(stage.agents.awaits_group_order(stage.entity(0)), Ok(false));
    let ends = Vec::from_iter(stage.everyone().map(|it| stage.at(it)));
    assert_eq!(
        ends,
        Vec::from_iter(places.iter().map(|[x, y]| [x + 40, y + 6]))
    );
}

#[test]
fn a_body_of_any_size_has_an_item_in_a_wall_from_beside_it() {
    each(
        pairs(near_and_far(), [WALKER, CART, WAGON]),
        |(setup, build)| {
            let mut stage = Stage::<Micro>::new(&Land::divided([30, 9], 16, &[]), setup);
            let (ore, miner) = (
                stage.prop([16, 4], ITEM),
                stage.spawn_as([3, 4], 1.0, build),
            );
            stage.order(miner, Destination::claim_nearest(ITEM).within(1));
            stage.until(miner, 20, is_contact);
            let around = build.under(stage.coord(stage.at(miner))).grown(1);
            assert!(around.contains(stage.coord(stage.at(ore))));
        },
    );
}

#[test]
fn a_claim_ends_on_a_later_leg_when_the_game_takes_the_item() {
    let mut stage = Stage::<Micro>::new(&Land::open([30, 1]), PLAIN);
    let (log, hauler) = (stage.prop([3, 0], ITEM), stage.spawn([0, 0], 1.0));
    stage.order(hauler, Destination::claim_nearest(ITEM).then([29, 0]));
    stage.until(hauler, 9, is_contact);
    stage.ticks(3);
    assert_eq!(stage.claim(hauler), Some(stage.id(log)));
    stage.sim.set_categories(stage.entity(log), 0).unwrap();
    stage.tick();
    assert_eq!(stage.claim(hauler), None);
}

#[test]
fn within_counts_the_same_for_one_tile_and_for_a_set() {
    each(pairs([false, true], 0..4), |(is_set, within)| {
        let mut stage = Stage::<Micro>::new(&Land::open([20, 1]), PLAIN);
        let (agent, set) = (stage.spawn([0, 0], 1.0), stage.nearest([[10, 0], [15, 0]]));
        let goal = if is_set { set } else { [10, 0].into() };
        stage.order(agent, Destination::new(goal).within(within));
        stage.until(agent, 12, is_arrival);
        assert_eq!(stage.at(agent), [10 - within as i32, 0]);
    });
}

#[test]
fn orders_decide_who_gets_the_tile_of_those_spawned_on_one_point() {
    let winners = [[0, 1], [1, 0]].map(|turns| {
        let mut stage = Stage::<Micro>::new(&Land::open([9, 9]), PLAIN);
        let fox = stage.prop([8, 8], ITEM);
        let orders = [
            Destination::follow(stage.id(fox)),
            Destination::flee([stage.id(fox)], 3),
        ];
        let agents = turns.map(|_| stage.spawn([0, 0], 1.0));
        (0..2).for_each(|it| stage.order(agents[it], orders[turns[it]].clone()));
        stage.tick();
        turns[usize::from(stage.status(agents[0]) == Status::Parked)]
    });
    assert_eq!(winners[0], winners[1]);
}

#[test]
fn orders_count_steps_between_hexes() {
    let setups = pairs(HEXES, [Tier::Full, Tier::Coarse]).map(|(it, tier)| it.tier(tier));
    each(pairs(setups, 0..4), |(setup, seed)| {
        let land = rubble([40, 30], 12, seed);
        let mut stage = Stage::<Micro>::new(&land, setup);
        let steps = |from| steps_from(&land, setup.moves, from);
        let mut places = land.shuffled(seed);
        let joined = steps(places[0]);
        places.retain(|it| joined.contains_key(it));
        let [fox, hunter, hauler] = [0, 1, 2].map(|it| stage.spawn(places[it], 1.0));
        let den = places.iter().find(|&it| joined[it] == 2).unwrap();
        let hare = stage.spawn(*den, 1.0);
        let items = Vec::from_iter(places[3..9].iter().map(|&it| stage.prop(it, ITEM)));
        stage.order(hunter, Destination::follow(stage.entity(fox)).within(3));
        stage.order(hare, Destination::flee([stage.entity(fox)], 7));
        stage.order(hauler, Destination::claim_nearest(ITEM));
        stage.ticks(120 + setup.slack());

        let from_the_fox = steps(stage.at(fox));
        assert!(stage.said(hunter, is_contact).is_some());
        assert!(from_the_fox[&stage.at(hunter)] <= 3);
        assert!(from_the_fox[&stage.at(hare)] >= 7);
        let cost = |&item: &usize| land.cheapest(setup.moves, places[2], stage.at(item));
        let claimed = items
            .iter()
            .find(|&&it| stage.claim(hauler) == Some(stage.id(it)));
        assert_eq!(claimed.map(cost), items.iter().map(cost).min());

        stage.march([fox, hunter, hauler, hare], places[9]);
        let since = stage.now;
        stage.ticks(120 + setup.slack());
        let squad = [fox, hunter, hauler, hare];
        assert!(squad.iter().all(|&it| stage.arrived(it) > Some(since)));
        let (ends, near) = (
            BTreeSet::from(squad.map(|it| stage.at(it))),
            steps(places[9]),
        );
        assert!(
            ends.len() == 4 && ends.iter().all(|it| near[it] <= 8),
            "{ends:?}"
        );
    });
}
