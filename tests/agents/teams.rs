//! Layers, teams and holding ground: who meets whom, and who stops whom, in every tier.

use tierra::agent::Refusal;
use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::build::{ANT, BIRD, Build, GUARD, RAIDER, WALKER};
use crate::hosts::Micro;
use crate::land::{Land, Tile};
use crate::setup::{NEAR, PLAIN, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(a_guard_holds_a_door_until_it_is_called_away);

impl<H: Host> Stage<H> {
    /// Spawns an agent of speed 1 with a goal.
    pub fn trip_as(&mut self, build: Build, from: Tile, goal: Tile) -> usize {
        let agent = self.spawn_as(from, 1.0, build);
        self.send(agent, goal);
        agent
    }
}

fn a_guard_holds_a_door_until_it_is_called_away<H: Host>() {
    each(
        [PLAIN, NEAR[1].no_swaps(), PLAIN.tier(Tier::Coarse)],
        |setup| {
            let mut stage = Stage::<H>::new(&Land::divided([20, 10], 10, &[5]), setup);
            let guard = stage.spawn_as([10, 5], 1.0, GUARD);
            let raiders =
                [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(|y| stage.trip_as(RAIDER, [1, y], [18, y]));
            stage.ticks(90);
            stage = stage.reloaded();
            stage.ticks(10);
            assert_eq!(stage.moves(guard), 0);
            assert!(raiders.iter().all(|&it| stage.at(it)[0] < 10));
            let first = raiders
                .into_iter()
                .find(|&it| stage.at(it) == [9, 5])
                .unwrap();
            assert_eq!(stage.blocker(first), Some(guard));
            assert_eq!(stage.obstacles(first).last(), Some(&guard));
            assert!(raiders.iter().all(|&it| stage.blocked(it).is_some()));

            stage.send(guard, [11, 0]);
            raiders.into_iter().for_each(|it| stage.arrives_by(it, 260));
            assert_eq!(stage.blocker(first), None);
            stage.validate();
        },
    );
}

#[test]
fn the_same_ones_stop_each_other_in_every_tier() {
    let cases = [
        // The one in the door, the one that comes, and whether it gets through.
        (WALKER, WALKER, true),
        (WALKER, RAIDER, false),
        (GUARD, WALKER, false),
        (GUARD, BIRD.team(1), true),
        (ANT.holding(), ANT, true),
        (ANT, ANT.team(2), false),
        (ANT.team(1), WALKER, true),
    ];
    each(
        pairs(cases, near_and_far()),
        |((keeper, comer, passes), setup)| {
            let mut stage = Stage::<Micro>::new(&Land::divided([24, 5], 12, &[2]), setup);
            let is_pushed = keeper == comer;
            let keeper = stage.spawn_as([12, 2], 1.0, keeper);
            let comer = stage.trip_as(comer, [0, 2], [23, 2]);
            stage.ticks(40 + setup.slack());
            assert_eq!(stage.arrived(comer).is_some(), passes);
            assert_eq!(stage.moves(keeper) > 0, is_pushed);
            assert_eq!(stage.blocker(comer), (!passes).then_some(keeper));
            assert_eq!(stage.obstacles(comer), Vec::from_iter(stage.blocker(comer)));
            assert_eq!(stage.blocked(comer).is_some(), !passes);
            stage.validate();
        },
    );
}

#[test]
fn one_that_is_stopped_takes_another_door() {
    each(pairs([WALKER, RAIDER], near_and_far()), |(build, setup)| {
        let mut stage = Stage::<Micro>::new(&Land::divided([20, 12], 10, &[2, 10]), setup);
        let guard = stage.spawn_as([10, 2], 1.0, GUARD);
        let agent = stage.trip_as(build, [0, 2], [19, 2]);
        stage.arrives_by(agent, 45 + setup.slack());
        assert_eq!(stage.moves(guard), 0);
    });
}

#[test]
fn enemies_pass_each_other_in_the_open_and_never_in_a_corridor() {
    each(pairs([1, 3], near_and_far()), |(width, setup)| {
        let mut stage = Stage::<Micro>::new(&Land::open([21, width]), setup);
        let [left, right] = [[0, width / 2], [20, width / 2]];
        let pair = [stage.trip(left, right), stage.trip_as(RAIDER, right, left)];
        stage.ticks(50 + setup.slack());
        for (agent, other) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            assert_eq!(stage.arrived(agent).is_some(), width > 1);
            assert_eq!(stage.blocker(agent), (width == 1).then_some(other));
        }
    });
}

#[test]
fn a_slanting_line_of_enemies_has_no_gaps() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([10, 10]), setup.eight_way());
        (0..10).for_each(|at| _ = stage.spawn([at, 9 - at], 1.0));
        let raider = stage.trip_as(RAIDER, [0, 0], [9, 9]);
        stage.ticks(60 + setup.slack());
        assert_eq!(stage.arrived(raider), None);
        assert!(stage.blocker(raider).is_some());
        stage.agents.park(stage.members[8].entity).unwrap();
        stage.arrives_by(raider, 300);
    });
}

#[test]
fn other_layers_cross_a_crowd_as_if_it_were_not_there() {
    each(pairs([BIRD, ANT], near_and_far()), |(build, setup)| {
        let mut stage = Stage::<Micro>::new(&Land::open([30, 1]), setup.no_swaps());
        let crowd = Vec::from_iter((0..30).map(|x| stage.spawn([x, 0], 1.0)));
        let agent = stage.trip_as(build, [0, 0], [29, 0]);
        stage.arrives_by(agent, 29);
        assert!(crowd.iter().all(|&it| stage.moves(it) == 0));
        let pile = [crowd[29], agent].map(|it| stage.members[it].entity);
        assert!(stage.agents.all_at(stage.coord([29, 0])).eq(pile));
        assert!(stage.agents.at(stage.coord([29, 0])) == Some(pile[0]));
    });
}

#[test]
fn any_number_share_a_tile_and_a_door_on_a_shared_layer() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<Micro>::new(&Land::divided([21, 3], 10, &[1]), setup.no_swaps());
        for [from, to] in [[0, 20], [20, 0]].repeat(25) {
            stage.trip_as(ANT, [from, 1], [to, 1]);
        }
        stage.ticks(5);
        stage = stage.reloaded();
        stage.everyone().for_each(|it| stage.arrives_by(it, 20));
        assert_eq!(stage.agents.all_at(stage.coord([0, 1])).count(), 25);
        stage.validate();
    });
}

#[test]
fn a_reservation_counts_on_its_holders_layer_or_else_on_all() {
    let mut stage = Stage::<Micro>::new(&Land::open([9, 1]), PLAIN);
    let walker = stage.spawn([0, 0], 1.0);
    stage.tick();
    let holder = Some(stage.members[walker].entity);
    stage.agents.reserve([3, 0], holder).unwrap();
    stage.agents.reserve([6, 0], None).unwrap();
    let others = [BIRD, ANT].map(|build| stage.trip_as(build, [0, 0], [8, 0]));
    stage.ticks(10);
    assert_eq!(others.map(|it| stage.at(it)), [[5, 0]; 2]);
    assert!(stage.agents.reserve([5, 0], None).is_err());
    stage.agents.reserve([5, 0], holder).unwrap();

    stage.rebuild(walker, BIRD);
    stage.tick();
    assert_eq!(stage.agents.reservations().count(), 1);
    stage.validate();
}

#[test]
fn one_that_changes_its_layer_or_team_keeps_its_tile_only_if_it_may() {
    let mut stage = Stage::<Micro>::new(&Land::open([5, 5]), PLAIN);
    let [walker, bird, ant, turncoat] =
        [WALKER, BIRD, ANT, ANT].map(|it| stage.spawn_as([2, 2], 1.0, it));
    stage.tick();
    stage.rebuild(walker, RAIDER);
    stage.rebuild(bird, WALKER);
    stage.rebuild(turncoat, ANT.team(1));
    stage.tick();
    let is_displaced = |it| {
        stage
            .said(it, |it| matches!(it, EventKind::Displaced { .. }))
            .is_some()
    };
    assert_eq!(
        [walker, bird, ant, turncoat].map(is_displaced),
        [false, true, false, true]
    );

    let layer = LayerId::new(LayerId::COUNT);
    stage.rebuild(ant, ANT.on(layer));
    let newcomer = stage.spawn_as([0, 0], 1.0, WALKER.on(layer));
    stage.tick();
    stage = stage.reloaded();
    for agent in [ant, newcomer] {
        let refusal = EventKind::Refused(Refusal::UnknownLayer(layer));
        assert_eq!(stage.members[agent].news, [(3, refusal)]);
        assert_eq!(stage.status(agent), Status::Parked);
    }
    stage.validate();
}
