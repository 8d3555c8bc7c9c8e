//! Tiers, sleep, edits, crowds, orders and checkpoints at once, on every host.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;
use tierra::agent::{Agent, Destination};
use tierra::prelude::*;
use tierra::tile::Bounds;

use crate::game::{Game, Host, Rules, WIDE, Wall, centre};
use crate::hosts::Micro;
use crate::shards::{IsHere, Plan, Seen, Shards};

const DRIFTERS: u32 = 60;
const WALKERS: u32 = 90;

/// A wall with doors stands on the line between the shards.
fn is_wall(x: i32, y: i32) -> bool {
    x == 32 && y % 8 > 2
}

fn any_tile(rng: &mut Rng) -> [i32; 2] {
    let tile = [rng.i32(12..52), rng.i32(2..30)];
    [tile[0] + i32::from(tile[0] == 32), tile[1]]
}

fn populate<H: Host>(game: &mut Game<H>, is_here: IsHere<'_>) {
    let rng = &mut Rng::with_seed(7);
    for key in 0..DRIFTERS {
        let [x, y, z] = centre(any_tile(rng));
        let velocity = [(); 2].map(|()| rng.i32(-12..=12) as f32);
        if is_here([x, y, z]) {
            let drifter = game.drifter(key, [x, y], velocity);
            game.sim.set_categories(drifter, 2).unwrap();
            let rings = Rings::new().ring(Tier::Full, 6.0, 8.0).unwrap();
            let observer = (key < 2).then_some((RealmId::MAIN, rings));
            H::set_observer(&mut game.world, drifter, observer);
        }
    }
    for number in 0..WALKERS {
        let home = [17 + 2 * (number as i32 % 15), 3 + 4 * (number as i32 / 15)];
        let goals = [(); 3].map(|()| any_tile(rng));
        let agent = match number % 9 {
            0 => Agent::new().with_tiles_per_second(11.0).unwrap(),
            1 => Agent::new().with_speed(0.4).unwrap(),
            2 => Agent::new().with_team(1),
            3 if home[0] < 29 => Agent::new().with_class(WIDE),
            _ => Agent::new(),
        };
        let goal = match number % 10 {
            0 => Destination::claim_nearest(2).repeat(),
            1 => Destination::flee_category(2, 4),
            2 => Destination::follow(EntityId::new(number.into())),
            3 => Destination::new(goals[0]).then(goals[1]).or_closest(),
            4 => Destination::new(goals[0]).urgent(),
            _ => Destination::patrol(goals),
        };
        if is_here(centre(home)) {
            game.walker(DRIFTERS + number, home, agent, goal);
        }
    }
}

/// Each shard builds and razes walls anywhere, and meddles with its own entities.
fn script<H: Host>(game: &mut Game<H>, shard: u32) {
    let (tick, own) = (game.sim.current_tick(), game.own());
    let rng = &mut Rng::with_seed(tick << 8 | u64::from(shard));
    let tile = any_tile(rng);
    (game.tiles.set::<Wall>(tile, rng.u8(..4) == 0)).unwrap();
    let Some(&(_, entity)) = rng.choice(&own) else {
        return;
    };
    match rng.u8(..4) {
        0 => {
            game.sim.sleep(entity).unwrap();
            game.sim.wake_at(entity, tick + 9).unwrap();
        }
        1 => _ = game.sim.pin(entity, Tier::Full, Some(tick + 20)).unwrap(),
        2 => {
            let walkers = own
                .iter()
                .map(|it| it.1)
                .filter(|&it| game.tile(it).is_some());
            let group = Vec::from_iter(walkers.skip(rng.usize(..20)).take(4));
            if !group.is_empty() && tick % 4 == 0 {
                game.agents.order_group(&group, any_tile(rng)).unwrap();
            }
        }
        _ if game.tile(entity).is_some() => {
            let goal = Destination::new(any_tile(rng));
            H::set_destination(&mut game.world, entity, Some(goal));
        }
        _ => {}
    }
}

pub fn plan<H: Host>() -> Plan<H> {
    Plan {
        rules: Rules {
            tier: Tier::Coarse,
            is_wall,
            agents: (AgentSettings::new().every(Tier::Coarse, 4)).smooth_positions(true),
        },
        counts: [2, 2],
        checkpoint_period: 16,
        populate,
        script,
    }
}

/// Everyone, and each shard's walls.
#[derive(PartialEq)]
pub struct Outcome(BTreeMap<u32, Seen>, Vec<Vec<bool>>);

#[track_caller]
pub fn assert_same(found: &Outcome, expected: &Outcome) {
    (found.0.values().zip(expected.0.values())).for_each(|(a, b)| assert_eq!(a, b));
    assert!(found == expected, "the walls differ");
}

pub fn outcome<H: Host>(shards: &Shards<H>) -> Outcome {
    let census = shards.census();
    assert_eq!(census.len() as u32, DRIFTERS + WALKERS);
    let walls = |game: &Game<H>| {
        let tiles = Bounds::tiles(&game.tiles.shape().bounds());
        Vec::from_iter(tiles.map(|it| game.tiles.get::<Wall>(it).unwrap()))
    };
    let walls = shards.nodes.iter().map(|it| walls(&it.game)).collect();
    Outcome(census, walls)
}

/// How the micro ECS stands after every 13 ticks when no shard is killed, and its handovers.
static CALM: LazyLock<(Vec<Outcome>, u64)> = LazyLock::new(|| {
    let mut shards = plan::<Micro>().start();
    let outcomes = (0..5).map(|_| outcome(shards.run(13))).collect();
    (outcomes, shards.handovers())
});

fn turmoil<H: Host>() {
    let (mut shards, (outcomes, handovers)) = (plan::<H>().start(), &*CALM);
    for (round, expected) in outcomes.iter().enumerate() {
        assert_same(&outcome(shards.run(13)), expected);
        shards.nodes.iter_mut().for_each(|it| it.game.validate());
        shards.kill(round % 4);
    }
    assert!(shards.nodes.iter().all(|it| it.shard.has_resumed()));
    assert_eq!(shards.run(0).handovers(), *handovers);
    assert!(*handovers > 120, "{handovers}");
}

macro_rules! on_hosts {
    ($check:ident) => {
        mod $check {
            #[test]
            fn on_micro() {
                super::$check::<crate::hosts::Micro>();
            }

            #[cfg(feature = "hecs")]
            #[test]
            fn on_hecs() {
                super::$check::<crate::hosts::Hecs>();
            }

            #[cfg(feature = "bevy")]
            #[test]
            fn on_bevy() {
                super::$check::<crate::hosts::Bevy>();
            }

            #[cfg(feature = "flecs")]
            #[test]
            fn on_flecs() {
                super::$check::<crate::hosts::Flecs>();
            }
        }
    };
}
pub(crate) use on_hosts;

on_hosts!(turmoil);

#[test]
fn nobody_is_lost_doubled_or_left_off_the_board_in_any_tick() {
    let mut shards = plan::<Micro>().on([4, 2]).start();
    let mut parked = BTreeMap::<u32, u32>::new();
    for _ in 0..150 {
        for (key, it) in outcome(shards.run(1)).0.split_off(&DRIFTERS) {
            let ticks = parked.entry(key).or_default();
            *ticks = if it.tile.is_some() { 0 } else { *ticks + 1 };
            assert!(*ticks < 10, "{it:?}");
        }
    }
    shards.nodes.iter_mut().for_each(|it| it.game.validate());
    // An edit crosses four shards to its owner, and back.
    shards.plan.script = |_, _| {};
    let walls = outcome(shards.run(6)).1;
    assert!(walls.iter().all(|it| *it == walls[0]));
}
