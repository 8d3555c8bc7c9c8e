//! Agents keep going while the map changes, and an edit costs what it touches.

use tierra::conformance::agents::Host;
use tierra::prelude::*;
use tierra_support::{Edit, Edits};

use crate::hosts::Micro;
use crate::land::{Land, WALL};
use crate::setup::{COARSE, NEAR, PLAIN, REDUCED, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(
    a_shortcut_that_opens_is_taken,
    a_door_that_shuts_for_a_moment_is_waited_for,
    a_door_that_stays_shut_is_given_up,
    a_door_that_is_held_is_walked_round_however_far,
);

fn without_a_route<H: Host>(stage: &Stage<H>) -> usize {
    let is_served = |it| stage.status(it).has_route() || stage.arrived(it).is_some();
    stage.everyone().filter(|&it| !is_served(it)).count()
}

#[test]
fn a_shared_goal_serves_everyone_while_a_tile_is_toggled() {
    let land = Land::noise(256);
    // The toggled tile, its other cost, and the ticks between changes.
    let variants = [(PLAIN, [0, 0], WALL, 2), (NEAR[3], [130, 129], 200, 1)];
    each(variants, |(setup, toggled, cost, period)| {
        let mut stage = Stage::<Micro>::new(&land, setup);
        let starts = land.shuffled(1).into_iter().filter(|&it| it != toggled);
        (starts.take(2000)).for_each(|start| _ = stage.trip(start, [128, 128]));
        for cost in [cost, 1].repeat(50 / period as usize) {
            stage.edit(toggled, cost);
            stage.ticks(period);
        }
        assert_eq!(without_a_route(&stage), 0);
    });
}

#[test]
fn a_shared_goal_serves_everyone_while_the_whole_map_is_edited() {
    let land = Land::terrain(320);
    let mut stage = Stage::<Micro>::new(&land, PLAIN.eight_way());
    let starts = land.shuffled(1).into_iter().take(1000);
    starts.for_each(|start| _ = stage.trip(start, [300, 310]));
    let mut edits = Edits::new(320, 320, 1);
    for _ in 0..60 {
        let Edit { tile, cost } = edits.draw(|tile| stage.land.cost(tile));
        stage.edit(tile, cost);
        stage.tick();
    }
    stage.tick();
    assert_eq!(without_a_route(&stage), 0);
}

#[test]
fn a_wall_on_a_long_route_is_mended_where_it_stands() {
    let land = Land::noise(192);
    each(pairs([PLAIN, NEAR[1]], [2, 100]), |(setup, ahead)| {
        let mut stage = Stage::<Micro>::new(&land, setup);
        let agent = stage.trip([0, 0], [191, 191]);
        let search: u64 = (0..20).map(|_| stage.tick().work).sum();
        let (before, wall) = (stage.moves(agent), stage.route(agent)[ahead]);
        stage.edit(wall, WALL);
        let mending: u64 = (0..10).map(|_| stage.tick().work).sum();
        assert_eq!(stage.moves(agent) - before, 10, "its steps in ten ticks");
        assert!(mending * 4 < search, "{mending} units after {search}");
        let route = [vec![stage.at(agent)], stage.route(agent)].concat();
        assert_eq!(route.last(), Some(&[191, 191]));
        assert!(stage.land.walk(setup.moves, &route).is_some());
    });
}

#[derive(Clone, Copy, Debug)]
enum Shortcut {
    Door,
    CheapGround,
    Portal,
}

fn a_shortcut_that_opens_is_taken<H: Host>() {
    let doors = pairs(near_and_far(), [Shortcut::Door]);
    let others = pairs([PLAIN], [Shortcut::CheapGround, Shortcut::Portal]);
    each(doors.chain(others), |(mut setup, shortcut)| {
        let mut land = Land::divided([41, 253], 20, &[250]);
        match shortcut {
            Shortcut::Door => {}
            Shortcut::CheapGround => {
                for x in 19..=21 {
                    (0..5).for_each(|y| land.set([x, y], if y == 2 { 250 } else { WALL }));
                }
            }
            // The stage knows no portals, and checks single steps in the full tier only.
            Shortcut::Portal => setup.tier = Tier::Reduced,
        }
        let mut stage = Stage::<H>::new(&land, setup);
        let agent = stage.trip([0, 2], [40, 2]);
        stage.ticks(9);
        match shortcut {
            Shortcut::Door => stage.edit([20, 2], 1),
            Shortcut::CheapGround => (19..=21).for_each(|x| stage.edit([x, 2], 1)),
            Shortcut::Portal => {
                let (from, to) = (stage.coord([19, 2]), stage.coord([21, 2]));
                let paths = stage.agents.pathfinder(ClassId::FIRST).unwrap();
                paths.add_portal(from, to, 2).unwrap();
            }
        }
        stage.arrives_by(agent, 100 + setup.slack());
    });
}

fn two_doors() -> Land {
    Land::divided([41, 103], 20, &[2, 100])
}

fn a_door_that_shuts_for_a_moment_is_waited_for<H: Host>() {
    // The ticks between changes, and how far into the first of them the scene begins.
    let rhythms = [(5, 0), (5, 3), (5, 5), (5, 8), (3, 0), (8, 0)];
    let others = pairs([NEAR[1], NEAR[2], REDUCED, COARSE], [(5, 0)]);
    each(
        pairs([PLAIN], rhythms).chain(others),
        |(setup, (period, phase))| {
            let mut stage = Stage::<H>::new(&two_doors(), setup);
            let (agent, deadline) = (stage.trip([0, 2], [40, 2]), 120 + setup.slack());
            while stage.now < deadline && stage.arrived(agent).is_none() {
                let cost = [1, WALL][((stage.now + phase) / period % 2) as usize];
                if stage.land.cost([20, 2]) != cost {
                    stage.edit([20, 2], cost);
                }
                stage.tick();
            }
            stage.arrives_by(agent, deadline);
        },
    );
}

fn a_door_that_stays_shut_is_given_up<H: Host>() {
    each(near_and_far(), |setup| {
        let mut stage = Stage::<H>::new(&two_doors(), setup);
        let agent = stage.trip([0, 2], [40, 2]);
        stage.ticks(5);
        stage.edit([20, 2], WALL);
        // The long way takes 236 steps. Waiting for longer than the 196 that it adds cannot pay.
        stage.arrives_by(agent, 236 + 196 + setup.slack());
    });
}

#[derive(Clone, Copy, Debug)]
enum Holder {
    Reservation,
    AgentThatStandsFast,
}

fn a_door_that_is_held_is_walked_round_however_far<H: Host>() {
    let land = Land::divided([201, 113], 100, &[2, 110]);
    let holders = [Holder::Reservation, Holder::AgentThatStandsFast];
    each(
        pairs([PLAIN, NEAR[3], COARSE], holders),
        |(setup, holder)| {
            let steps_aside = matches!(holder, Holder::Reservation);
            let settings = AgentSettings::new().step_aside(steps_aside);
            let mut stage = Stage::<H>::with(&land, setup, settings);
            match holder {
                Holder::Reservation => stage.agents.reserve(stage.coord([100, 2]), None).unwrap(),
                Holder::AgentThatStandsFast => _ = stage.spawn([100, 2], 1.0),
            }
            let agent = stage.trip([90, 2], [110, 2]);
            stage.arrives_by(agent, 280 + setup.slack());
        },
    );
}
