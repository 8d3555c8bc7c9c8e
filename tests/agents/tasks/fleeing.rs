//! Keeping away from threats.

use tierra::agent::EventKind::{Escaped, Unreachable};
use tierra::agent::{Destination, Failure};
use tierra::conformance::agents::Host;

use super::{THREAT, draw, is_contact, rubble, steps_from};
use crate::hosts::Micro;
use crate::land::{Land, apart};
use crate::setup::{PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(a_threat_counts_by_the_steps_that_it_would_walk);

fn a_threat_counts_by_the_steps_that_it_would_walk<H: Host>() {
    each([false, true], |by_category| {
        let mut stage = Stage::<H>::new(&Land::divided([60, 40], 30, &[39]), PLAIN);
        let (hare, fox) = (stage.spawn([29, 5], 1.0), stage.prop([31, 5], THREAT));
        let order = match by_category {
            true => Destination::flee_category(THREAT, 12),
            false => Destination::flee([stage.entity(fox)], 12),
        };
        stage.order(hare, order);
        stage.ticks(10);
        assert_eq!((stage.moves(hare), stage.news(hare)), (0, vec![Escaped]));
        stage.edit([30, 5], 1);
        stage.until(hare, 24, |it| it == Escaped);
        assert!(apart(stage.at(hare), [31, 5]) >= 12);
    });
}

#[test]
fn it_runs_for_open_ground_and_not_into_a_dead_end() {
    // The corridor leads straight away from the threat, and is long enough to seem safe.
    let mut rows = vec![
        "#########################################",
        "#.......................................#",
        "######.##################################",
        "######.##################################",
    ];
    rows.extend(["........................................."; 20]);
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&draw(&rows), setup);
        let (hare, fox) = (stage.spawn([7, 1], 1.0), stage.spawn([1, 1], 1.0));
        stage.order(hare, Destination::flee([stage.entity(fox)], 8));
        stage.until(hare, 24, |it| it == Escaped);
        assert!(stage.at(hare)[1] > 3, "on {:?}", stage.at(hare));
    });
}

#[test]
fn it_escapes_to_a_true_distance_or_is_cornered() {
    each(pairs(near_and_far(), 0..8), |(setup, seed)| {
        let (land, keep) = (rubble([36, 30], 25, seed), 4 + 2 * seed as u32);
        let places = land.shuffled(seed);
        let mut stage = Stage::<Micro>::new(&land, setup);
        let foxes = [0, 1].map(|n| stage.prop(places[n], THREAT));
        let steps = [0, 1].map(|n| steps_from(&land, setup.moves, places[n]));
        let away = |tile| steps.iter().filter_map(|it| it.get(&tile).copied()).min();
        let start = places[2..].iter().find(|&&it| away(it) <= Some(3));
        let hare = stage.spawn(*start.unwrap(), 1.0);
        stage.order(hare, Destination::flee(foxes.map(|it| stage.id(it)), keep));
        let is_over = |it| it == Escaped || it == Unreachable(Failure::Cornered);
        stage.until(hare, 100, is_over);
        let is_safe = away(stage.at(hare)).is_none_or(|it| it >= keep);
        assert_eq!(stage.news(hare) == [Escaped], is_safe);
        assert!(away(stage.at(hare)) >= away(stage.members[hare].trail[0]));
    });
}

#[test]
fn one_that_is_cornered_says_so_and_runs_when_a_way_opens() {
    let mut rows = vec!["........#", "#########"];
    rows.extend(["........."; 40]);
    let mut stage = Stage::<Micro>::new(&draw(&rows), PLAIN);
    let (hare, fox) = (stage.spawn([4, 0], 1.0), stage.spawn([1, 0], 1.0));
    stage.order(hare, Destination::flee([stage.entity(fox)], 12));
    stage.ticks(30);
    assert_eq!(stage.at(hare), [7, 0]);
    assert_eq!(stage.news(hare), [Unreachable(Failure::Cornered)]);
    stage.edit([7, 1], 1);
    stage.until(hare, 20, |it| it == Escaped);
}

#[test]
fn a_slower_hunter_never_catches_one_that_has_room_in_any_tier() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([200, 200]), setup);
        let (hare, fox) = (stage.spawn([100, 100], 1.0), stage.spawn([70, 100], 0.5));
        stage.order(hare, Destination::flee([stage.entity(fox)], 10));
        stage.order(fox, Destination::follow(stage.entity(hare)));
        for _ in 0..200 {
            stage.tick();
            let gap = apart(stage.at(hare), stage.at(fox));
            assert!(gap >= 6, "{gap} apart in tick {}", stage.now);
        }
        assert!(stage.moves(hare) > 50 && stage.said(fox, is_contact).is_none());
    });
}
