//! Shards that die or stall, and messages that are repeated, damaged or lost.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tierra::shard::{Channels, ShardError, ShardId};

use crate::game::{Game, Paint};
use crate::hosts::Micro;
use crate::shards::{Meddler, Narrow, Shards, join};
use crate::turmoil::{assert_same, outcome, plan};

/// Two shards of the turmoil, whose letters take several messages each.
fn meddled(
    size: usize,
    meddler: impl FnMut(Vec<u8>) -> Vec<Vec<u8>> + Send + 'static,
) -> Shards<Micro> {
    let (channels, meddler): (_, Meddler) = (Channels::new(), Arc::new(Mutex::new(meddler)));
    let mut plan = plan().on([2, 1]);
    plan.checkpoint_period = 4;
    plan.start_on(move || Box::new(Narrow(channels.clone(), size, meddler.clone())))
}

fn calm() -> Shards<Micro> {
    meddled(usize::MAX, |it| vec![it])
}

#[test]
fn a_shard_may_die_before_or_after_any_call_of_its_transport() {
    let mut calm = calm();
    let handovers = calm.run(2).handovers();
    assert!(calm.run(4).handovers() > handovers + 4);
    let expected = outcome(calm.run(3));
    for victim in 0..2 {
        // The moments of four ticks with handovers, of which the second has the first checkpoint.
        for moment in 0.. {
            let mut shards = meddled(700, |it| vec![it]);
            shards.run(2).nodes[victim].fuse.store(moment, Relaxed);
            if shards.run(4).deaths == 0 {
                assert!(moment > 24, "{moment}");
                break;
            }
            println!("shard {victim} died at moment {moment}");
            assert_same(&outcome(shards.run(3)), &expected);
            assert_eq!(shards.handovers(), calm.handovers());
        }
    }
}

#[test]
fn all_shards_may_die_at_once() {
    let mut shards = calm();
    shards.run(10);
    (0..2).for_each(|it| shards.kill(it));
    assert_eq!(shards.nodes[0].game.sim.current_tick(), 8);
    assert_same(&outcome(shards.run(10)), &outcome(calm().run(20)));
}

#[test]
fn repeated_messages_change_nothing() {
    let mut shards = meddled(300, |it| vec![it; 3]);
    assert_same(&outcome(shards.run(20)), &outcome(calm().run(20)));
}

#[test]
fn a_stalled_shard_is_named_and_nothing_piles_up() {
    let sent = Arc::new(AtomicUsize::new(0));
    let count = sent.clone();
    let mut shards = meddled(usize::MAX, move |it| {
        count.fetch_add(1, Relaxed);
        vec![it]
    });
    let before = shards.run(5).nodes.len() * 6;
    assert_eq!(sent.load(Relaxed), before);
    shards.tick += 20;
    for _ in 0..100 {
        let error = shards.advance(0).unwrap_err();
        assert_eq!(
            error.to_string(),
            "still waiting for shard 1 to finish tick 6"
        );
        assert!(
            matches!(error, ShardError::Stalled { shards, tick: 6 } if shards == [ShardId::new(1)])
        );
    }
    assert_eq!(sent.load(Relaxed), before + 1);
    assert_same(&outcome(shards.run(0)), &outcome(calm().run(25)));
}

#[test]
fn shards_on_threads_wait_for_each_other() {
    let (channels, plan) = (Channels::new(), plan::<Micro>().on([2, 1]));
    let run = |id: u32| {
        let (mut game, settings) = (Game::<Micro>::new(&plan.rules), plan.settings(id));
        let settings = settings.patience(Duration::MAX);
        let mut shard = join(&mut game, settings, "test", channels.clone()).unwrap();
        (plan.populate)(&mut game, &|at| shard.partition().owner(at) == shard.id());
        loop {
            let parts = (&mut game.sim, &mut game.agents, &mut game.tiles);
            let report = shard.exchange(&mut game.world, parts).unwrap();
            assert_eq!(report.slowest, Some(ShardId::new(1 - id)));
            for handover in &report.arrived {
                assert!(game.own().iter().any(|it| it.0 == handover.id));
            }
            for handover in &report.left {
                assert!(game.own().iter().all(|it| it.0 != handover.id));
            }
            if game.sim.current_tick() == 20 {
                return Vec::from_iter(game.own().iter().map(|it| game.life(it.1)));
            }
            (plan.script)(&mut game, id);
            game.tick();
        }
    };
    let mut lives = std::thread::scope(|scope| {
        let other = scope.spawn(|| run(1));
        [run(0), other.join().unwrap()].concat()
    });
    lives.sort_by_key(|it| it.key);
    assert!(
        lives
            .iter()
            .eq(calm().run(20).census().values().map(|it| &it.life))
    );
}

#[test]
fn a_damaged_message_is_reported_and_passed_over() {
    let mut serial = 0;
    let mut shards = meddled(usize::MAX, move |sound| {
        serial += 1;
        let mut damaged = sound.clone();
        match serial % 3 {
            0 => damaged[serial * 37 % sound.len()] ^= 1 << (serial % 8),
            1 => damaged.truncate(serial * 5 % sound.len()),
            // The checksum fits, but it is somebody else's message.
            _ => damaged = [&crc32fast::hash(b"hello").to_le_bytes()[..], b"hello"].concat(),
        }
        vec![damaged, sound]
    });
    shards.tick = 10;
    let mut reports = 0;
    while let Err(error) = shards.try_run(0) {
        assert!(matches!(error, ShardError::Damaged(_)), "{error}");
        reports += 1;
    }
    assert_eq!(reports, 2 * 11);
    assert_same(&outcome(&shards), &outcome(calm().run(10)));
}

#[test]
fn a_letter_that_is_lost_comes_again_when_its_sender_replays() {
    let mut serial = 0;
    let mut shards = meddled(usize::MAX, move |it| {
        serial += 1;
        Vec::from_iter((serial != 13).then_some(it))
    });
    shards.run(5).tick = 10;
    for at in [0, 1, 0, 1, 0] {
        _ = shards.advance(at);
    }
    assert!(matches!(
        shards.advance(0),
        Err(ShardError::Stalled { tick: 7, .. })
    ));
    let error = shards.advance(1).unwrap_err();
    assert!(
        matches!(error, ShardError::Lost { shard, tick: 6 } if shard.get() == 0),
        "{error}"
    );
    shards.kill(0);
    assert_same(&outcome(shards.run(0)), &outcome(calm().run(10)));
}

#[test]
fn a_shard_that_does_not_repeat_itself_is_found_out() {
    let mut shards = calm();
    shards.run(7).kill(1);
    shards.plan.script = |game, shard| {
        if (shard, game.sim.current_tick()) == (1, 5) {
            game.tiles.set::<Paint>([40, 0], 1).unwrap();
        }
    };
    let error = shards.try_run(1).unwrap_err();
    assert!(
        matches!(error, ShardError::Diverged { shard, tick: 8 } if shard.get() == 1),
        "{error}"
    );
}
