//! One claimant for each item.

use std::collections::BTreeMap;

use tierra::agent::EventKind::{Arrived, ClaimLost, Claimed, Contact, Unreachable};
use tierra::agent::{Destination, Failure};
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use super::{ITEM, THREAT, is_arrival, is_contact, rubble};
use crate::hosts::Micro;
use crate::land::{Land, WALL, tiles};
use crate::setup::{PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(
    a_claim_ends_with_a_despawn_a_new_order_or_a_failure,
    a_hauler_whose_item_is_gone_claims_the_next,
);

#[test]
fn each_hauler_gets_the_cheapest_item_that_no_earlier_one_took() {
    each(pairs(near_and_far(), [3, 40]), |(setup, count)| {
        let land = rubble([26, 20], 22, count as u64);
        let (places, mut stage) = (land.shuffled(1), Stage::<Micro>::new(&land, setup));
        let haulers = Vec::from_iter(places[..8].iter().map(|&it| stage.spawn(it, 1.0)));
        let items = Vec::from_iter(places[8..][..count].iter().map(|&it| stage.prop(it, ITEM)));
        (places[60..90].iter()).for_each(|&it| _ = stage.prop(it, THREAT));
        stage.tick();
        (haulers.iter()).for_each(|&it| stage.order(it, Destination::claim_nearest(ITEM)));
        stage.ticks(2);
        let mut free = BTreeMap::from_iter(items.iter().map(|&it| (stage.id(it), stage.at(it))));
        let (mut by_id, mut sites) = (haulers.clone(), Vec::new());
        by_id.sort_by_key(|&it| stage.id(it));
        for hauler in by_id {
            let cost = |tile| land.cheapest(setup.moves, places[hauler], tile);
            let least = free.values().filter_map(|&it| cost(it)).min();
            let Some(item) = stage.claim(hauler) else {
                assert_eq!(least, None);
                assert_eq!(stage.news(hauler), [Unreachable(Failure::NothingToClaim)]);
                continue;
            };
            let site = free.remove(&item).expect("nobody else has it");
            assert_eq!(cost(site), least);
            assert_eq!(stage.agents.claimant(item), Some(stage.entity(hauler)));
            sites.push((hauler, item, site));
        }
        stage.ticks(150);
        assert!(sites.len() >= 2);
        for (hauler, item, site) in sites {
            assert_eq!(stage.news(hauler), [Claimed(item), Contact(item)]);
            assert_eq!(stage.at(hauler), site);
        }
    });
}

#[test]
fn a_claimant_that_waits_for_its_search_can_be_moved_parked_or_sent_elsewhere() {
    let (land, settings) = (Land::open([60, 12]), AgentSettings::new().budget(40));
    let mut stage = Stage::<Micro>::with(&land, PLAIN, settings);
    let haulers = [0, 1, 2, 3].map(|y| stage.spawn([0, y], 1.0));
    (0..4).for_each(|y| _ = stage.prop([50, y], ITEM));
    stage.tick();
    (haulers.iter()).for_each(|&it| stage.order(it, Destination::claim_nearest(ITEM)));
    stage.ticks(3);
    let [_, moved, parked, sent] = haulers;
    assert_eq!(haulers.map(|it| stage.status(it)), [Status::Planning; 4]);
    stage.set_tier(Tier::Reduced);
    (stage
        .agents
        .place(&stage.tiles, stage.entity(moved), [9, 9]))
    .unwrap();
    stage.agents.park(stage.entity(parked)).unwrap();
    stage.order(sent, Destination::new([3, 3]).then([3, 6]));
    stage.ticks(20);
    (stage
        .agents
        .place(&stage.tiles, stage.entity(parked), [0, 9]))
    .unwrap();
    stage.ticks(400);
    for hauler in [moved, parked] {
        let item = stage.claim(hauler).unwrap();
        assert_eq!(stage.news(hauler), [Claimed(item), Contact(item)]);
    }
    assert_eq!((stage.at(sent), stage.claim(sent)), ([3, 6], None));
}

#[test]
fn a_crowd_that_claims_far_items_shares_its_searches() {
    let (land, settings) = (Land::noise(96), AgentSettings::new().budget(8000));
    let [shared, exact] = [false, true].map(|is_exact| {
        let mut stage = Stage::<Micro>::with(&land, PLAIN, settings.clone().exact_routes(is_exact));
        let items = Vec::from_iter(tiles([86, 86], [8, 8]).map(|it| stage.prop(it, ITEM)));
        let haulers = Vec::from_iter(tiles([2, 2], [6, 6]).map(|it| stage.spawn(it, 0.01)));
        (haulers.iter()).for_each(|&it| stage.order(it, Destination::claim_nearest(ITEM)));
        while stage.now == 0 || haulers.iter().any(|&it| stage.claim(it).is_none()) {
            stage.tick();
        }
        for hauler in haulers {
            let cost = |&it: &usize| land.cheapest(PLAIN.moves, stage.at(hauler), stage.at(it));
            let holder = |&it: &usize| stage.agents.claimant(stage.id(it));
            let own = items
                .iter()
                .find(|it| holder(it) == Some(stage.entity(hauler)));
            let spare = items.iter().find(|it| holder(it).is_none());
            let [own, spare] = [own, spare].map(|it| cost(it.unwrap()).unwrap());
            assert!(own <= spare + spare / 4);
        }
        stage.now
    });
    assert!(3 * shared < exact, "{shared} ticks, against {exact}");
}

fn a_claim_ends_with_a_despawn_a_new_order_or_a_failure<H: Host>() {
    type Ending<H> = fn(&mut Stage<H>);
    let endings: [(&str, Ending<H>); 6] = [
        ("despawn", |it| it.despawn(0)),
        ("new order", |it| it.send(0, [0, 0])),
        ("no order", |it| {
            H::set_destination(&mut it.world, it.members[0].entity, None)
        }),
        ("no agent", |it| {
            H::set_agent(&mut it.world, it.members[0].entity, None)
        }),
        ("parked", |it| it.agents.park(it.entity(0)).unwrap()),
        ("walled off", |it| it.edit([15, 0], WALL)),
    ];
    each(endings, |(name, end)| {
        let mut stage = Stage::<H>::new(&Land::divided([40, 5], 15, &[0]), PLAIN);
        let (first, second) = (stage.spawn([0, 0], 0.5), stage.spawn([39, 0], 1.0));
        let item = stage.prop([25, 2], ITEM);
        let item = stage.id(item);
        stage.order(first, Destination::claim_nearest(ITEM));
        stage.until(first, 2, |it| it == Claimed(item));
        stage.order(second, Destination::claim_nearest(ITEM));
        stage.ticks(10);
        assert_eq!(stage.news(second), [Unreachable(Failure::NothingToClaim)]);
        end(&mut stage);
        stage.until(second, 12, |it| it == Claimed(item));
        let is_failure = matches!(name, "parked" | "walled off");
        assert_eq!(stage.news(first).contains(&ClaimLost(item)), is_failure);
        stage.until(second, 16, is_contact);
    });
}

fn a_hauler_whose_item_is_gone_claims_the_next<H: Host>() {
    let mut stage = Stage::<H>::new(&Land::open([40, 5]), PLAIN);
    let hauler = stage.spawn([0, 0], 1.0);
    let items = [10, 20, 30].map(|x| stage.prop([x, 0], ITEM));
    let [a, b, c] = items.map(|it| stage.id(it));
    stage.order(hauler, Destination::claim_nearest(ITEM));
    stage.ticks(4);
    stage.despawn(items[0]);
    stage.ticks(4);
    stage.sim.set_categories(stage.entity(items[1]), 0).unwrap();
    stage.ticks(4);
    stage.move_prop(items[2], [25, 4]);
    stage.until(hauler, 24, is_contact);
    let expected = [
        Claimed(a),
        ClaimLost(a),
        Claimed(b),
        ClaimLost(b),
        Claimed(c),
        Contact(c),
    ];
    assert_eq!(stage.news(hauler), expected);
    assert_eq!(stage.at(hauler), [25, 4]);
}

#[test]
fn a_hauler_keeps_its_claim_until_it_has_delivered() {
    let mut stage = Stage::<Micro>::new(&Land::open([20, 5]), PLAIN);
    let (hauler, item) = (stage.spawn([0, 0], 1.0), stage.prop([5, 0], ITEM));
    stage.order(hauler, Destination::claim_nearest(ITEM).then([19, 4]));
    stage.until(hauler, 30, is_arrival);
    let id = stage.id(item);
    let expected = [Claimed(id), Contact(id), Arrived([19, 4].into())];
    assert_eq!(stage.news(hauler), expected);
    assert_eq!(stage.claim(hauler), Some(id));
}

#[test]
fn haulers_that_repeat_clear_the_map_in_every_tier() {
    each(near_and_far(), |setup| {
        let land = rubble([30, 20], 0, 1);
        let (places, mut stage) = (land.shuffled(1), Stage::<Micro>::new(&land, setup));
        for &place in &places[..5] {
            let hauler = stage.spawn(place, 1.0);
            stage.order(hauler, Destination::claim_nearest(ITEM).repeat());
        }
        let items = Vec::from_iter(places[5..65].iter().map(|&it| stage.prop(it, ITEM)));
        let mut left = BTreeMap::from_iter(items.into_iter().map(|it| (stage.id(it), it)));
        while !left.is_empty() {
            assert!(stage.now < 150, "{} are left", left.len());
            for event in stage.tick().events {
                if let Contact(item) = event.kind {
                    stage.despawn(left.remove(&item).expect("each is reached once"));
                }
            }
        }
        stage.ticks(2);
        assert_eq!(stage.agents.stats().count(Status::Unreachable), 5);
    });
}

#[test]
fn an_item_in_a_wall_is_had_from_beside_it() {
    let mut stage = Stage::<Micro>::new(&Land::divided([20, 5], 10, &[]), PLAIN);
    let [walker, miner] = [0, 1].map(|y| stage.spawn([0, y], 1.0));
    stage.prop([10, 3], ITEM);
    stage.order(walker, Destination::claim_nearest(ITEM));
    stage.order(miner, Destination::claim_nearest(ITEM).within(1));
    stage.until(miner, 13, is_contact);
    assert_eq!(stage.at(miner), [9, 3]);
    assert_eq!(stage.news(walker), [Unreachable(Failure::NothingToClaim)]);
}
