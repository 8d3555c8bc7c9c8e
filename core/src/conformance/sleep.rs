//! Known cases: falling asleep, and every way of waking.

use super::rig::{NANOS, Rig};
use super::{Entity, Host, checks};
use crate::sim::{Dispatch, Settings, Sweep};
use crate::tier::{Rates, Sleep, Tier, TierSet};

checks!(
    an_idle_cluster_sleeps_and_loses_its_marker,
    moving_or_saying_so_keeps_an_entity_awake,
    a_slow_dispatch_does_not_put_its_walkers_to_sleep,
    sleeping_twice_and_waking_once_gives_one_update,
    despawning_the_last_sleeper_clears_the_counts,
    every_cause_wakes_within_one_tick,
    a_timer_wakes_at_its_tick,
    heartbeats_are_staggered,
    clusters_that_go_idle_together_can_fall_asleep_in_turn,
    requests_and_timers_end_with_their_entity,
    time_asleep_is_dropped_or_caught_up,
    an_entity_that_the_agents_keep_awake_never_sleeps,
);

fn drowsy<H: Host>(sleep: Sleep) -> (Rig<H>, Dispatch) {
    let mut rig = Rig::new(Settings::new(Sweep::Off).sleep(sleep));
    let dispatch = rig.every(TierSet::ALL, 1);
    (rig, dispatch)
}

fn visits_per_tick<H: Host, const TICKS: usize>(
    rig: &mut Rig<H>,
    dispatch: Dispatch,
) -> [usize; TICKS] {
    [(); TICKS].map(|()| {
        rig.tick();
        rig.run(dispatch).len()
    })
}

fn an_idle_cluster_sleeps_and_loses_its_marker<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(3));
    let entity = rig.add(1.0, 1.0);
    rig.add(2.0, 2.0);
    assert_eq!(visits_per_tick(&mut rig, dispatch), [2, 2, 2, 0, 0]);
    assert_eq!(H::markers(&rig.world, entity), TierSet::EMPTY);
    let stats = rig.sim.stats();
    assert_eq!(
        (
            stats.sleeping_clusters,
            stats.asleep(Tier::Full),
            stats.awake(Tier::Full)
        ),
        (1, 2, 0)
    );
}

fn moving_or_saying_so_keeps_an_entity_awake<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(1));
    let entities = [0.0, 50.0, 100.0].map(|x| rig.add(x, 1.0));
    for _ in 0..10 {
        rig.tick();
        rig.run_with(dispatch, true, |point, step| match step.id().get() {
            0 => point[2] += 1e-3,
            1 => step.keep_awake(),
            _ => {}
        });
    }
    assert_eq!(
        entities.map(|entity| rig.at(entity).asleep),
        [false, false, true]
    );
}

fn a_slow_dispatch_does_not_put_its_walkers_to_sleep<H: Host>() {
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).sleep(Sleep::after(2)));
    let rates = Rates::new().every(Tier::Reduced, 5).every(Tier::Coarse, 12);
    let dispatch = rig.sim.dispatch("slow", rates).unwrap();
    (0..20).for_each(|index| _ = rig.add(index as f32 * 16.0 - 200.0, 1.0));
    for tick in 0..90 {
        rig.sim.tiers().reset(if tick % 30 < 13 {
            Tier::Reduced
        } else {
            Tier::Coarse
        });
        rig.tick();
        rig.run_with(dispatch, false, |point, _| point[1] += 0.01);
        assert_eq!(rig.sim.stats().asleep(TierSet::ALL), 0, "at tick {tick}");
    }
}

fn sleeping_twice_and_waking_once_gives_one_update<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(100));
    let (entity, mate) = (rig.add(1.0, 1.0), rig.add(2.0, 2.0));
    for _ in 0..2 {
        rig.sim.sleep(entity).unwrap();
        rig.tick();
        assert_eq!(
            rig.run(dispatch)
                .iter()
                .map(|visit| visit.entity)
                .collect::<Vec<_>>(),
            [mate]
        );
    }
    rig.sim.wake(entity).unwrap();
    rig.tick();
    let visits = rig.run(dispatch);
    assert_eq!(
        visits
            .iter()
            .map(|it| (it.entity, it.nanos))
            .collect::<Vec<_>>(),
        [(entity, NANOS), (mate, NANOS)]
    );
}

fn despawning_the_last_sleeper_clears_the_counts<H: Host>() {
    let (mut rig, _) = drowsy::<H>(Sleep::after(1));
    let entities = [rig.add(1.0, 1.0), rig.add(2.0, 2.0)];
    rig.ticks(3);
    for (entity, expected) in entities.into_iter().zip([(1, 1), (0, 0)]) {
        H::despawn(&mut rig.world, entity);
        rig.tick();
        assert_eq!(
            (
                rig.sim.stats().sleeping_clusters,
                rig.sim.stats().asleep(TierSet::ALL)
            ),
            expected
        );
    }
}

fn every_cause_wakes_within_one_tick<H: Host>() {
    type Cause<H> = fn(&mut Rig<H>, Entity<H>);
    let causes: [(&str, Cause<H>); 5] = [
        ("a changed position", |rig, entity| {
            rig.teleport(entity, 1.5, 1.0)
        }),
        ("a wake", |rig, entity| rig.sim.wake(entity).unwrap()),
        ("a wake from another thread", |rig, entity| {
            let waker = rig.sim.waker();
            std::thread::spawn(move || waker.wake(entity))
                .join()
                .unwrap();
        }),
        ("an arrival", |rig, _| _ = rig.add(2.0, 2.0)),
        ("a promotion", |rig, _| {
            _ = rig.sim.tiers().reset(Tier::Full)
        }),
    ];
    for (name, cause) in causes {
        let (mut rig, _) = drowsy::<H>(Sleep::after(2));
        rig.sim.tiers().reset(Tier::Reduced);
        let entity = rig.add(1.0, 1.0);
        rig.ticks(4);
        // Neither a check that finds no change nor a demotion is a cause.
        rig.teleport(entity, 1.0, 1.0);
        rig.sim.tiers().reset(Tier::Coarse);
        rig.tick();
        cause(&mut rig, entity);
        assert!(rig.at(entity).asleep, "awake before {name}");
        let asleep = [(); 3].map(|()| {
            rig.tick();
            rig.at(entity).asleep
        });
        assert_eq!(asleep, [false, false, true], "after {name}");
    }
}

fn a_timer_wakes_at_its_tick<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(1));
    let (entity, doomed) = (rig.add(1.0, 1.0), rig.add(100.0, 1.0));
    rig.sim.wake_at(entity, 6).unwrap();
    rig.sim.wake_at(doomed, 5).unwrap();
    rig.tick();
    H::despawn(&mut rig.world, doomed);
    rig.tick();
    // The heir of a despawned entity's slot does not inherit its timer.
    rig.add(100.0, 1.0);
    assert_eq!(visits_per_tick(&mut rig, dispatch), [1, 0, 0, 1, 0]);
}

fn heartbeats_are_staggered<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(3).heartbeat(5));
    (0..20).for_each(|index| _ = rig.add(index as f32 * 16.0 - 200.0, 1.0));
    rig.ticks(5);
    let mut beats = [0; 20];
    for _ in 0..10 {
        rig.tick();
        let visits = rig.run(dispatch);
        assert_eq!(visits.len(), 4);
        visits
            .iter()
            .for_each(|visit| beats[visit.id as usize] += 1);
    }
    assert_eq!(beats, [2; 20]);
}

fn clusters_that_go_idle_together_can_fall_asleep_in_turn<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(3).spread(4));
    (0..20).for_each(|index| _ = rig.add(index as f32 * 16.0 - 200.0, 1.0));
    let visits = visits_per_tick(&mut rig, dispatch);
    assert_eq!(visits, [20, 20, 20, 15, 10, 5, 0, 0]);
}

fn time_asleep_is_dropped_or_caught_up<H: Host>() {
    let (mut rig, dropping) = drowsy::<H>(Sleep::after(1));
    let catching = rig
        .sim
        .dispatch("catching", Rates::new().every(Tier::Full, 1).catch_up())
        .unwrap();
    let entity = rig.add(1.0, 1.0);
    rig.ticks(9);
    rig.sim.wake(entity).unwrap();
    rig.tick();
    assert_eq!(
        [dropping, catching].map(|it| rig.run(it)[0].nanos),
        [2 * NANOS, 10 * NANOS]
    );
}

fn requests_and_timers_end_with_their_entity<H: Host>() {
    let (mut rig, _) = drowsy::<H>(Sleep::after(9));
    let entity = rig.add(1.0, 1.0);
    rig.tick();
    for _ in 0..300 {
        rig.sim.sleep(entity).unwrap();
        rig.sim.untrack(&mut rig.world, entity).unwrap();
        rig.sim.track(&mut rig.world, entity).unwrap();
        rig.sim.wake_at(entity, u64::MAX).unwrap();
        rig.tick();
        assert!(!rig.at(entity).asleep);
    }
    let sleep = crate::sim::state::State::of(&rig.sim)
        .sleep
        .as_ref()
        .unwrap();
    assert!((1..100).contains(&sleep.timers().count()));
}

fn an_entity_that_the_agents_keep_awake_never_sleeps<H: Host>() {
    let (mut rig, dispatch) = drowsy::<H>(Sleep::after(2));
    let [kept, _] = [rig.add(1.0, 1.0), rig.add(100.0, 1.0)];
    let handle = <H::Storage as crate::host::AgentStorage>::to_bits(kept);
    let subscription = rig.sim.subscribe(crate::sim::RealmId::MAIN);
    rig.ticks(4);
    rig.sim.keep_awake(handle, true);
    assert_eq!(visits_per_tick(&mut rig, dispatch), [1; 8]);
    rig.sim.sleep(kept).unwrap();
    assert_eq!(visits_per_tick(&mut rig, dispatch), [1; 2]);
    rig.sim.keep_awake(handle, false);
    rig.ticks(2);
    assert!(rig.at(kept).asleep);

    rig.sim.keep_awake(handle, true);
    assert_eq!(visits_per_tick(&mut rig, dispatch), [1; 4]);
    drop(subscription);
    rig.ticks(2);
    assert!(rig.at(kept).asleep);
}
