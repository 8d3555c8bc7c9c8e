//! What a partition and a shard refuse.

use tierra::prelude::*;
use tierra::save::SaveError;
use tierra::shard::{
    Channels, Partition, Shard, ShardError, ShardId, ShardSettings, TransportError,
};

use crate::game::{Game, Rules, grid, on_foot, saver};
use crate::hosts::Micro;
use crate::shards::join;

type Plan = crate::shards::Plan<Micro>;
type Joined = (
    Game<Micro>,
    Shard<<Micro as tierra::conformance::Host>::Storage>,
);

fn plan() -> Plan {
    Plan::new(|_, _| {})
}

fn start(
    channels: &Channels,
    (rules, settings, label): (&Rules, ShardSettings, &str),
) -> Result<Joined, ShardError> {
    let mut game = Game::new(rules);
    let shard = join(&mut game, settings, label, channels.clone())?;
    Ok((game, shard))
}

fn plain(channels: &Channels, id: u32) -> Result<Joined, ShardError> {
    start(channels, (&Rules::default(), plan().settings(id), "test"))
}

fn exchange((game, shard): &mut Joined) -> Result<(), ShardError> {
    let parts = (&mut game.sim, &mut game.agents, &mut game.tiles);
    shard.exchange(&mut game.world, parts).map(drop)
}

#[test]
fn a_partition_gives_each_cell_to_one_shard_and_refuses_nonsense() {
    let partition = Partition::new(&grid(), [3, 2, 1]).unwrap();
    let owners = (-1..9).map(|cell| partition.owner([cell as f32 * 8.0, 99.0]).get());
    assert!(owners.eq([3, 3, 3, 3, 4, 4, 4, 5, 5, 5]));
    assert_eq!(
        partition.neighbours(ShardId::new(0)),
        [1, 3, 4].map(ShardId::new)
    );
    assert_eq!(partition.neighbours(ShardId::new(6)), []);
    for counts in [[0, 1, 1], [9, 1, 1], [1, 1, 2], [u32::MAX; 3]] {
        let refusal = Partition::new(&grid(), counts);
        assert!(matches!(refusal, Err(ShardError::Counts { .. })));
    }
    for (strip, hysteresis) in [
        (-1.0, 0.0),
        (f64::NAN, 0.0),
        (1.0, f64::INFINITY),
        (14.0, 1.0),
    ] {
        let refusal = partition.clone().with_border(strip, hysteresis);
        assert!(matches!(refusal, Err(ShardError::Border { .. })));
    }
}

#[test]
fn a_second_claim_is_refused_until_the_first_ends() {
    let channels = Channels::new();
    let first = plain(&channels, 1).unwrap();
    let refusal = plain(&channels, 1).err().unwrap();
    assert!(
        refusal
            .to_string()
            .starts_with("shard 1 is running already")
    );
    assert!(matches!(
        refusal,
        ShardError::Transport(TransportError::Claimed(_))
    ));
    drop(first);
    plain(&channels, 1).unwrap();
}

#[test]
fn a_peer_of_another_version_map_or_partition_is_named_and_the_right_one_can_follow() {
    let (rules, settings) = (Rules::default(), || plan().settings(1));
    let walled = Rules {
        is_wall: |x, y| [x, y] == [63, 31],
        ..Rules::default()
    };
    let other_strip = plan().partition().with_border(3.0, 1.0).unwrap();
    let other_strip = ShardSettings::new(&other_strip, ShardId::new(1));
    for (peer, cause) in [
        ((&rules, settings(), "test/2"), "version"),
        ((&rules, settings().mirror("life"), "test"), "version"),
        ((&walled, settings(), "test"), "map"),
        ((&rules, other_strip, "test"), "partition"),
    ] {
        let channels = Channels::new();
        let (mut own, mut peer) = (
            plain(&channels, 0).unwrap(),
            start(&channels, peer).unwrap(),
        );
        assert!(matches!(
            exchange(&mut own),
            Err(ShardError::Stalled { .. })
        ));
        for (shard, other) in [(&mut peer, 0), (&mut own, 1)] {
            let refusal = exchange(shard).unwrap_err().to_string();
            assert!(
                refusal.starts_with(&format!("shard {other} has another {cause}")),
                "{refusal}"
            );
        }
        drop(peer);
        exchange(&mut plain(&channels, 1).unwrap()).unwrap();
        exchange(&mut own).unwrap();
    }
}

#[test]
fn a_peer_of_another_release_is_named() {
    use tierra::shard::Transport;
    let channels = Channels::new();
    // Every release begins a message with its checksum, its sender and a checksum of the release.
    let body = [&[1][..], &[0xEE; 16], b"a layout of the future"].concat();
    let message = [&crc32fast::hash(&body).to_le_bytes()[..], &body].concat();
    channels
        .clone()
        .send(ShardId::new(0), "", &message)
        .unwrap();
    let refusal = exchange(&mut plain(&channels, 0).unwrap()).unwrap_err();
    assert_eq!(refusal.to_string(), "shard 1 has another release of Tierra");
}

#[test]
fn a_tick_too_few_too_many_or_of_another_length_is_refused() {
    let mut shards = plan().start();
    let [first, second] = &mut shards.run(1).nodes[..] else {
        unreachable!()
    };
    assert!(matches!(
        first.exchange(),
        Err(ShardError::OutOfStep {
            expected: 2,
            found: 1
        })
    ));
    first.tick();
    second.game.sim.tick(&mut second.game.world, 0.5).unwrap();
    assert!(matches!(first.exchange(), Err(ShardError::Stalled { .. })));
    assert!(
        second
            .exchange()
            .unwrap_err()
            .to_string()
            .contains("other lengths")
    );
    first.tick();
    assert!(matches!(
        first.exchange(),
        Err(ShardError::OutOfStep {
            expected: 2,
            found: 3
        })
    ));
}

#[test]
fn a_peer_that_begins_at_a_later_tick_is_named() {
    let channels = Channels::new();
    let [mut own, mut peer] = [0, 1].map(|id| plain(&channels, id).unwrap());
    peer.0.run(2);
    assert!(matches!(
        exchange(&mut peer),
        Err(ShardError::Stalled { .. })
    ));
    let refusal = exchange(&mut own).unwrap_err();
    assert!(matches!(refusal, ShardError::Lost { shard, tick: 0 } if shard.get() == 1));
}

#[test]
fn a_game_that_cannot_be_a_shard_is_told_why() {
    let (channels, rules) = (Channels::new(), Rules::default());
    let why = |settings| {
        start(&channels, (&rules, settings, "test"))
            .err()
            .unwrap()
            .to_string()
    };
    assert!(why(plan().settings(2)).contains("no shard 2"));
    assert!(why(plan().settings(0).mirror("soul")).contains("soul"));
    let other = Grid::flat([0.0; 2], [64.0; 2], 8.0).unwrap();
    let other = Partition::new(&other, [2, 1, 1]).unwrap();
    assert!(why(ShardSettings::new(&other, ShardId::new(0))).contains("grid"));

    let (mut game, saver) = (Game::<Micro>::new(&rules), saver::<Micro>("test"));
    let alone = Shard::join(
        plan().settings(0),
        saver,
        channels.clone(),
        &mut game.world,
        &mut game.sim,
    );
    assert!(alone.unwrap_err().to_string().contains("has agents"));
    game.drifter(0, [1.0; 2], [0.0; 2]);
    let late = join(&mut game, plan().settings(0), "test", channels.clone());
    assert!(matches!(late, Err(ShardError::Sim(SimError::IdsInUse))));
    plain(&channels, 0).unwrap();
}

#[test]
fn a_checkpoint_of_another_game_or_none_at_all_is_not_resumed() {
    let (rules, mut plan) = (Rules::default(), plan().on([1, 1]));
    plan.checkpoint_period = 1;
    for (settings, cause) in [
        (plan.settings(0), "shard 0 has another version"),
        (plan.settings(0).without_checkpoints(), "cannot resume"),
    ] {
        let channels = Channels::new();
        let label = if cause == "cannot resume" {
            "test"
        } else {
            "test/2"
        };
        let mut shard = start(&channels, (&rules, settings, label)).unwrap();
        for _ in 0..2 {
            exchange(&mut shard).unwrap();
            shard.0.tick();
        }
        drop(shard);
        let refusal = start(&channels, (&rules, plan.settings(0), "test"))
            .err()
            .unwrap();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn a_peer_with_other_dispatches_classes_or_layout_is_named_at_the_first_exchange() {
    let shifted = Rules {
        agents: AgentSettings::new().tile_size(0.5),
        ..Rules::default()
    };
    let mut peers = [&Rules::default(), &Rules::default(), &shifted].map(Game::<Micro>::new);
    let [busy, classy, _] = &mut peers;
    busy.sim
        .dispatch("more", Rates::new().every(Tier::Full, 1))
        .unwrap();
    classy.agents.add_class(&classy.tiles, on_foot()).unwrap();
    for (mut game, cause) in peers.into_iter().zip(["dispatches", "classes", "layout"]) {
        let channels = Channels::new();
        let shard = join(&mut game, plan().settings(1), "test", channels.clone()).unwrap();
        assert!(matches!(
            exchange(&mut (game, shard)),
            Err(ShardError::Stalled { .. })
        ));
        let refusal = exchange(&mut plain(&channels, 0).unwrap())
            .unwrap_err()
            .to_string();
        assert!(
            refusal.starts_with("shard 1 has another") && refusal.contains(cause),
            "{refusal}"
        );
    }
}

#[test]
fn an_entity_that_needs_a_later_dispatch_waits_for_it_and_its_sender_is_named() {
    let (mut shards, rates) = (plan().start(), || {
        Rates::new().every(Tier::Full, 64).catch_up()
    });
    let game = &mut shards.run(0).nodes[1].game;
    game.sim.dispatch("late", rates()).unwrap();
    game.drifter(0, [34.0, 4.0], [-16.0, 0.0]);
    let refusal = shards.try_run(8).unwrap_err();
    assert!(
        matches!(&refusal, ShardError::Unfit { shard, cause: SaveError::Sim(SimError::NoSuchDispatch(_)) } if shard.get() == 1),
        "{refusal}"
    );
    shards.nodes[0].game.sim.dispatch("late", rates()).unwrap();
    assert_eq!(shards.run(0).seen(0).shard, 0);
}

#[test]
fn the_right_peer_can_follow_one_with_another_dt_whenever_its_letter_comes() {
    for is_early in [false, true] {
        // Shard 1 lies between the others, and waits for shard 2 before it opens any letter.
        let mut shards = plan().on([3, 1]).start();
        let wrong = &mut shards.run(0).nodes[0];
        wrong.game.sim.tick(&mut wrong.game.world, 0.5).unwrap();
        assert!(matches!(wrong.exchange(), Err(ShardError::Stalled { .. })));
        shards.tick = 1;
        let replace = |shards: &mut crate::shards::Shards<Micro>| {
            shards.kill(0);
            (0..2).for_each(|_| _ = shards.advance(0));
        };
        if is_early {
            replace(&mut shards);
        }
        assert!(matches!(shards.advance(2), Err(ShardError::Stalled { .. })));
        let refusal = shards.advance(1).unwrap_err();
        assert!(matches!(refusal, ShardError::Mismatch { shard, .. } if shard.get() == 0));
        if !is_early {
            assert!(matches!(shards.advance(1), Err(ShardError::Stalled { .. })));
            replace(&mut shards);
        }
        shards.advance(1).unwrap();
        assert_eq!(shards.run(3).nodes[0].game.sim.current_tick(), 4);
    }
}
