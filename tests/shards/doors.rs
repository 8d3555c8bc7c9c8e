//! Crowds at doors on the line.

use tierra::agent::{Agent, Destination};
use tierra::prelude::*;

use crate::game::{Game, Host, Life, Rules, centre};
use crate::hosts::Micro;
use crate::shards::{IsHere, Plan, Shards};
use crate::turmoil::on_hosts;

fn has_arrived(life: &Life) -> bool {
    (life.kinds().iter()).any(|it| matches!(it, EventKind::Arrived(_)))
}

/// Runs until the agents with keys below `walkers` have arrived. Returns the ticks that this took,
/// and the most agents that were off the board at once.
fn until_arrival<H: Host>(shards: &mut Shards<H>, walkers: u32) -> (u64, usize) {
    let mut most = 0;
    while shards.tick < 2000 {
        let census = shards.run(1).census();
        most = most.max(census.values().filter(|it| it.tile.is_none()).count());
        if census.range(..walkers).all(|it| has_arrived(&it.1.life)) {
            return (shards.tick, most);
        }
    }
    panic!("not all have arrived");
}

/// A hall three tiles wide begins at the line, and ends in a door beyond where an agent could be put down.
fn funnel(x: i32, y: i32) -> bool {
    match x {
        32..46 => !(15..18).contains(&y),
        46 => y != 16,
        _ => false,
    }
}

const EASTBOUND: i32 = 256;

/// Blocks of agents on either side, who walk to the other.
fn streams<const WESTBOUND: i32>(game: &mut Game<Micro>, is_here: IsHere<'_>) {
    for key in 0..EASTBOUND + WESTBOUND {
        let (column, y) = (key % EASTBOUND / 32, key % 32);
        let [from, to] = match key < EASTBOUND {
            true => [20 + column, 48 + 2 * column],
            false => [50 + column, 2 * column],
        };
        if is_here(centre([from, y])) {
            let goal = Destination::new([to, y]);
            game.walker(key as u32, [from, y], Agent::new(), goal);
        }
    }
}

#[test]
fn a_full_door_holds_agents_back_on_their_own_side() {
    let scenes = [
        (streams::<0> as fn(&mut _, IsHere<'_>), 0),
        (streams::<128>, 128),
    ];
    for (populate, westbound) in scenes {
        for tier in [Tier::Full, Tier::Coarse] {
            let [one, two] = [[1, 1], [2, 1]].map(|counts| {
                let mut plan = Plan::new(populate).on(counts);
                plan.rules = Rules {
                    tier,
                    is_wall: funnel,
                    ..Rules::default()
                };
                until_arrival(&mut plan.start(), (EASTBOUND + westbound) as u32)
            });
            let scene = format!("{two:?} against {one:?}, {westbound} westbound, {tier:?}");
            // Each of the hall's three tiles may let in a few before the news has crossed.
            assert!(two.1 <= 9 && two.0 < one.0 * 11 / 10, "{scene}");
        }
    }
}

#[test]
fn a_restart_at_a_full_door_changes_nothing() {
    for step_aside in [true, false] {
        let [steady, killed] = [None, Some(7)].map(|period| {
            let mut plan = Plan::new(streams::<128>);
            (plan.rules.is_wall, plan.checkpoint_period) = (funnel, 5);
            plan.rules.agents = AgentSettings::new().step_aside(step_aside);
            let mut shards = plan.start();
            for tick in 1..150 {
                shards.run(1);
                if period.is_some_and(|it| tick % it == 0) {
                    shards.kill(tick % 2);
                }
            }
            shards.run(1).census()
        });
        assert_eq!(steady, killed);
    }
}

fn an_agent_gets_past_idlers_that_fill_a_passage_beyond_the_line<H: Host>() {
    let populate = |game: &mut Game<H>, is_here: IsHere<'_>| {
        if is_here(centre([20, 5])) {
            game.walker(0, [20, 5], Agent::new(), Destination::new([60, 5]));
        }
        for x in (32..50).filter(|&x| is_here(centre([x, 5]))) {
            game.walker(x as u32, [x, 5], Agent::new(), None);
        }
    };
    let [one, two] = [[1, 1], [2, 1]].map(|counts| {
        let mut plan = Plan::new(populate).on(counts);
        plan.rules.is_wall = |x, y| (30..50).contains(&x) && y != 5;
        let mut shards = plan.start();
        let ticks = until_arrival(&mut shards, 1).0;
        assert!(shards.census().values().all(|it| it.tile.is_some()));
        ticks
    });
    assert!(two <= one + 3, "{two} against {one}");
}

on_hosts!(an_agent_gets_past_idlers_that_fill_a_passage_beyond_the_line);

fn a_raider_does_not_land_behind_a_guard_that_took_the_door_in_the_same_tick<H: Host>() {
    let mut plan = Plan::<H>::new(|game, is_here| {
        if is_here(centre([28, 5])) {
            game.walker(
                0,
                [28, 5],
                Agent::new().with_team(1),
                Destination::new([60, 5]),
            );
        } else {
            game.walker(
                1,
                [36, 5],
                Agent::new().holding_ground(),
                Destination::new([32, 5]),
            );
        }
    });
    plan.rules.is_wall = |x, y| (26..38).contains(&x) && y != 5;
    let mut shards = plan.start();
    for _ in 0..40 {
        assert!(shards.run(1).seen(0).tile.is_none_or(|[x, _]| x < 32));
    }
    assert!(shards.handovers() >= 2, "the two did not race for the door");
    assert_eq!(
        [0, 1].map(|key| shards.seen(key).tile),
        [Some([31, 5]), Some([32, 5])]
    );
}

on_hosts!(a_raider_does_not_land_behind_a_guard_that_took_the_door_in_the_same_tick);

#[test]
fn streams_that_pack_both_sides_of_the_line_get_through() {
    for swaps in [true, false] {
        let mut plan = Plan::new(streams::<128>);
        plan.rules.is_wall = |x, y| (29..46).contains(&x) && !(15..17).contains(&y);
        plan.rules.agents = AgentSettings::new().swaps(swaps);
        let (_, most) = until_arrival(&mut plan.start(), EASTBOUND as u32 + 128);
        assert!(most <= 12, "{most} waited, with swaps {swaps}");
    }
}
