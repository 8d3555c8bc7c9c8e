//! Going after an entity.

use tierra::agent::EventKind::{Contact, Unreachable};
use tierra::agent::{Destination, Failure};
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use super::{is_contact, is_shortfall, rubble, steps_from};
use crate::hosts::Micro;
use crate::land::{Land, WALL, apart};
use crate::setup::{NEAR, PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(
    a_faster_hunter_catches_its_prey_in_every_tier,
    a_target_that_cannot_be_followed_is_reported_once,
    an_entity_that_is_no_agent_is_followed_wherever_the_game_puts_it,
);

fn a_faster_hunter_catches_its_prey_in_every_tier<H: Host>() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<H>::new(&Land::open([160, 9]), setup);
        let (hunter, prey) = (stage.spawn([0, 4], 1.0), stage.spawn([20, 4], 0.5));
        stage.send(prey, [159, 4]);
        stage.order(hunter, Destination::follow(stage.entity(prey)));
        // It gains half a tile in a tick, and has 19 to gain.
        stage.until(hunter, 38 + 4, is_contact);
        assert!(stage.now >= 36, "in tick {}", stage.now);
        assert_eq!(stage.news(hunter), [Contact(stage.id(prey))]);
        assert_eq!(apart(stage.at(hunter), stage.at(prey)), 1);
        stage.arrives_by(prey, 280 + setup.slack());
        stage.ticks(4);
        assert_eq!(stage.at(hunter), [158, 4]);
        assert_eq!(stage.status(hunter), Status::Arrived);
    });
}

#[test]
fn a_hunter_meets_prey_that_comes_towards_it_in_every_tier() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([200, 9]), setup);
        let (hunter, prey) = (stage.spawn([0, 4], 1.0), stage.trip([199, 4], [3, 4]));
        stage.order(hunter, Destination::follow(stage.entity(prey)));
        stage.until(hunter, 100 + 4, is_contact);
    });
}

#[test]
fn a_follower_keeps_up_with_a_leader_as_fast_as_itself() {
    each(NEAR, |setup| {
        let mut stage = Stage::<Micro>::new(&rubble([90, 30], 0, 1), setup);
        let (follower, leader) = (stage.spawn([0, 0], 1.0), stage.trip([3, 0], [89, 29]));
        stage.order(follower, Destination::follow(stage.entity(leader)));
        while stage.arrived(leader).is_none() {
            stage.tick();
            let gap = apart(stage.at(follower), stage.at(leader));
            assert!(gap <= 8, "{gap} behind in tick {}", stage.now);
        }
    });
}

#[test]
fn contact_is_by_steps_along_a_path_and_never_through_a_wall() {
    each(pairs(near_and_far(), 0..6), |(setup, seed)| {
        let (land, within) = (rubble([24, 20], 28, seed), 1 + seed as u32);
        let places = land.shuffled(seed);
        let steps = steps_from(&land, setup.moves, places[0]);
        let mut stage = Stage::<Micro>::new(&land, setup);
        let (target, hunter) = (stage.spawn(places[0], 1.0), stage.spawn(places[1], 1.0));
        let order = Destination::follow(stage.entity(target)).within(within);
        stage.order(hunter, order);
        let Some(&first) = steps.get(&places[1]) else {
            return stage.until(hunter, 2, |it| it == Unreachable(Failure::NoPath));
        };
        stage.until(hunter, 200, is_contact);
        let last = steps[&stage.at(hunter)];
        assert!(last <= within, "contact at {last} steps, from {first}");
        stage.ticks(70);
        assert_eq!(stage.news(hunter).len(), 1);
        assert_eq!(steps[&stage.at(hunter)], last);
    });
}

fn a_target_that_cannot_be_followed_is_reported_once<H: Host>() {
    let mut stage = Stage::<H>::new(&Land::open([40, 9]), PLAIN);
    let [mourner, late, vain, stranger, puzzled, patient] =
        [0, 1, 2, 3, 4, 5].map(|y| stage.spawn([0, y], 1.0));
    let [mortal, absent] = [0, 5].map(|y| stage.spawn([39, y], 1.0));
    let untracked = H::spawn(&mut stage.world, [9.5, 3.5, 0.0]);
    stage.order(mourner, Destination::follow(stage.entity(mortal)));
    stage.order(vain, Destination::follow(stage.entity(vain)));
    stage.order(stranger, Destination::follow(untracked));
    stage.order(puzzled, Destination::follow("no entity"));
    stage.order(patient, Destination::follow(stage.entity(absent)));
    stage.ticks(3);
    stage.despawn(mortal);
    stage.order(late, Destination::follow(stage.entity(mortal)));
    stage.agents.park(stage.entity(absent)).unwrap();
    stage.ticks(20);
    for (agent, failure) in [
        (mourner, Failure::TargetGone),
        (late, Failure::TargetGone),
        (vain, Failure::FollowsItself),
        (stranger, Failure::UntrackedTarget),
        (puzzled, Failure::UntrackedTarget),
        (patient, Failure::TargetAway),
    ] {
        assert_eq!(stage.news(agent), [Unreachable(failure)]);
        assert_eq!(stage.status(agent), Status::Unreachable);
    }
    assert_eq!(stage.moves(mourner), 3);

    // Two of the causes end.
    stage.sim.track(&mut stage.world, untracked).unwrap();
    stage.until(stranger, 10, is_contact);
    (stage
        .agents
        .place(&stage.tiles, stage.members[absent].entity, [39, 5]))
    .unwrap();
    stage.until(patient, 40, is_contact);
}

fn an_entity_that_is_no_agent_is_followed_wherever_the_game_puts_it<H: Host>() {
    let mut stage = Stage::<H>::new(&Land::divided([30, 20], 15, &[18]), PLAIN);
    let (dog, ball) = (stage.spawn([0, 0], 1.0), stage.prop([8, 0], 0));
    stage.order(dog, Destination::follow(stage.id(ball)).within(0));
    stage.until(dog, 8, is_contact);
    assert_eq!(stage.at(dog), [8, 0]);
    stage.move_prop(ball, [16, 0]);
    stage.until(dog, 8 + 2 * 18, is_contact);
    assert_eq!(stage.at(dog), [16, 0]);
}

#[test]
fn a_hunter_waits_at_the_wall_until_a_door_opens() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([30, 20], 15, &[]), setup);
        let (hunter, prey) = (stage.spawn([0, 0], 1.0), stage.spawn([20, 7], 1.0));
        stage.order(hunter, Destination::follow(stage.entity(prey)).or_closest());
        stage.until(hunter, 24 + setup.slack(), is_shortfall);
        assert_eq!(stage.at(hunter), [14, 7]);
        assert_eq!(stage.land.cost([15, 1]), WALL);
        stage.edit([15, 1], 1);
        stage.until(hunter, 8 + 18 + setup.slack(), is_contact);
    });
}
