//! One agent or two in a far tier: as fast, and as solid, as in the full one.

use tierra::conformance::agents::Host;
use tierra::prelude::*;

use crate::hosts::Micro;
use crate::land::{Land, apart};
use crate::setup::{COARSE, DORMANT, FAR, NEAR, PLAIN, REDUCED, Setup, each, near_and_far, pairs};
use crate::stage::Stage;

on_every_host!(
    a_new_goal_loses_no_steps,
    agents_that_meet_in_a_corridor_block_each_other_in_every_tier,
    a_promoted_agent_catches_up_at_once_and_says_so,
    an_agent_with_a_route_stays_awake,
);

fn a_new_goal_loses_no_steps<H: Host>() {
    // The goal is the same each time, or moves by a row.
    each(pairs(FAR, [1, 2]), |(setup, rows)| {
        let mut stage = Stage::<H>::new(&Land::open([700, 8]), setup);
        let agent = stage.spawn([0, 4], 1.0);
        for order in 0..64 {
            stage.send(agent, [699, 4 + order % rows]);
            stage.ticks(5);
        }
        let covered = stage.at(agent)[0] as u32;
        let allowed = 316 - setup.slack()..=320;
        assert!(allowed.contains(&covered), "{covered} tiles");
    });
}

#[test]
fn a_chaser_keeps_up_in_every_tier() {
    each(pairs(FAR, [0.5, 1.0, 3.0]), |(setup, speed)| {
        let mut stage = Stage::<Micro>::new(&Land::open([1400, 8]), setup);
        let chaser = stage.spawn([0, 4], speed);
        for tick in 0..320 {
            stage.send(chaser, [250 + (tick as f32 * speed) as i32, 4]);
            stage.tick();
        }
        let ticks_walked = stage.at(chaser)[0] as f32 / speed;
        let allowed = (316 - setup.slack()) as f32..=322.0;
        assert!(
            allowed.contains(&ticks_walked),
            "{ticks_walked} ticks' worth"
        );
    });
}

#[test]
fn a_lone_hauler_makes_as_many_trips_in_every_tier() {
    each(pairs(FAR, [10, 45]), |(setup, length)| {
        let mut stage = Stage::<Micro>::new(&Land::open([50, 3]), setup);
        let (agent, mut trips) = (stage.trip([0, 1], [length, 1]), 0);
        for _ in 0..900 {
            stage.tick();
            if stage.has_just_arrived(agent) {
                trips += 1;
                stage.send(agent, [length - stage.at(agent)[0], 1]);
            }
        }
        let watched = 900 / length;
        let allowed = watched * 4 / 5..=watched;
        assert!(allowed.contains(&trips), "{trips} trips");
    });
}

#[test]
fn changes_of_tier_and_of_goal_leave_the_speed_alone() {
    each(pairs([0.3, 1.0, 2.5], [1, 7, 23, 70]), |(speed, stint)| {
        let [watched, unwatched] = [false, true].map(|looks_away| {
            let mut stage = Stage::<Micro>::new(&Land::open([900, 3]), PLAIN);
            let agent = stage.spawn([0, 1], speed);
            for tick in 0..300 {
                if tick % 11 == 0 {
                    stage.send(agent, [899 - tick as i32 % 7, 1]);
                }
                if looks_away {
                    stage.set_tier(Tier::ALL[(tick / stint * 3 + 2) % 4]);
                }
                stage.tick();
            }
            stage.set_tier(Tier::Full);
            stage.tick();
            stage.at(agent)
        });
        assert_eq!(unwatched, watched);
    });
}

#[test]
fn a_far_agent_that_nothing_hinders_moves_once_a_period() {
    each(FAR, |setup| {
        let mut stage = Stage::<Micro>::new(&Land::open([400, 40]), setup);
        (0..5).for_each(|n| _ = stage.trip([0, 8 * n], [399, 8 * n]));
        stage.ticks(320);
        for agent in stage.everyone() {
            let moves = stage.moves(agent) as u32;
            assert!(moves <= 320 / setup.slack() + 2, "{moves} moves");
            assert!(stage.at(agent)[0] as u32 >= 320 - setup.slack());
        }
    });
}

/// The ticks in which two agents that meet head-on in a corridor first report `Blocked`.
fn meet_head_on<H: Host>(setup: Setup, speeds: [f32; 2], left_is_watched: bool) -> [u32; 2] {
    let mut stage = Stage::<H>::new(&Land::open([40, 1]), setup.no_swaps());
    if left_is_watched {
        stage.promote([0, 0], 18.0, Tier::Full);
    }
    let pair = [
        stage.spawn([0, 0], speeds[0]),
        stage.spawn([39, 0], speeds[1]),
    ];
    stage.send(pair[0], [39, 0]);
    stage.send(pair[1], [0, 0]);
    for _ in 0..260 {
        stage.tick();
        let [left, right] = pair.map(|it| stage.at(it));
        assert!(left < right, "they have passed in tick {}", stage.now);
    }
    pair.map(|agent| {
        let mut news = stage.members[agent].news.iter();
        let first = news.find(|it| it.1 == EventKind::Blocked);
        first.expect("it reports `Blocked`").0
    })
}

fn agents_that_meet_in_a_corridor_block_each_other_in_every_tier<H: Host>() {
    let speeds = [[1.0, 1.0], [3.0, 0.5]];
    each(pairs(FAR, speeds), |(setup, speeds)| {
        let watched = meet_head_on::<H>(setup.tier(Tier::Full), speeds, false);
        let latest = watched[0].max(watched[1]) + 2 * setup.slack();
        for left_is_watched in [false, true] {
            let ticks = meet_head_on::<H>(setup, speeds, left_is_watched);
            let is_in_time = ticks.iter().all(|&tick| tick <= latest);
            assert!(
                is_in_time,
                "blocked in {ticks:?}, but in {watched:?} if watched"
            );
        }
    });
}

#[test]
fn nobody_overtakes_in_a_corridor_without_swaps() {
    // The one ahead is slow, or stands fast.
    each(pairs(near_and_far(), [true, false]), |(setup, walks)| {
        let settings = AgentSettings::new().step_aside(false);
        let mut stage = Stage::<Micro>::with(&Land::open([120, 1]), setup.no_swaps(), settings);
        let [behind, ahead] = [stage.spawn([0, 0], 2.0), stage.spawn([10, 0], 0.25)];
        stage.send(behind, [118, 0]);
        if walks {
            stage.send(ahead, [119, 0]);
        }
        for _ in 0..200 {
            stage.tick();
            assert!(stage.at(behind) < stage.at(ahead), "in tick {}", stage.now);
        }
        assert!(walks || stage.blocked(behind).is_some());
    });
}

fn a_promoted_agent_catches_up_at_once_and_says_so<H: Host>() {
    each(
        [(COARSE, 0.5), (DORMANT, 1.0), (REDUCED, 2.0)],
        |(setup, speed)| {
            let mut jumps = 0;
            // Wherever in its period the promotion comes.
            for wait in [70, 73, 79, 100] {
                let [mut watched, mut stage] = [Tier::Full, setup.tier].map(|tier| {
                    let mut stage = Stage::<H>::new(&Land::open([240, 3]), setup.tier(tier));
                    let agent = stage.spawn([0, 1], speed);
                    stage.send(agent, [239, 1]);
                    stage.ticks(wait);
                    stage
                });
                let (before, stride) = (stage.at(0), speed.ceil() as u32);
                stage.set_tier(Tier::Full);
                let mut seen = Vec::new();
                for _ in 0..6 {
                    watched.tick();
                    stage.tick();
                    assert_eq!(stage.at(0), watched.at(0), "in tick {}", stage.now);
                    seen.push(stage.at(0));
                }
                // Neither its far moves nor its later steps are jumps.
                match stage.members[0].jumps[..] {
                    [] => assert!(apart(before, seen[0]) <= stride, "a silent jump"),
                    [(tick, from, to)] => {
                        assert_eq!((tick, from), (wait + 1, before));
                        assert!(apart(to, seen[0]) <= stride);
                        jumps += 1;
                    }
                    ref several => panic!("{several:?}"),
                }
            }
            assert!(jumps > 0);
        },
    );
}

fn an_agent_with_a_route_stays_awake<H: Host>() {
    let variants = [
        (PLAIN, 0.05),
        (NEAR[3], 0.02),
        (COARSE, 0.05),
        (DORMANT, 0.2),
    ];
    each(variants, |(setup, speed)| {
        let sleepy = Settings::new(Sweep::Off).sleep(Sleep::after(10));
        let mut stage = Stage::<H>::on(&Land::open([200, 1]), setup, sleepy, AgentSettings::new());
        let agent = stage.spawn([0, 0], speed);
        let is_asleep = |stage: &Stage<H>| {
            let location = stage.sim.locate(stage.members[agent].entity);
            location.unwrap().is_some_and(|it| it.asleep)
        };
        stage.send(agent, [199, 0]);
        let asleep = (0..640).filter(|_| {
            stage.tick();
            is_asleep(&stage)
        });
        assert_eq!(asleep.count(), 0, "the ticks that it slept on its way");

        stage.send(agent, stage.at(agent));
        stage.ticks(200);
        assert!(stage.status(agent) == Status::Arrived && is_asleep(&stage));
    });
}
