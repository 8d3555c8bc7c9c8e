//! Known cases: observers, pins and the frame budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::rig::Rig;
use super::{Host, checks};
use crate::sim::{RealmId, Settings, SimError, Sweep};
use crate::tier::{Budget, Rates, Rings, Tier, Zone};

checks!(
    a_dithering_observer_causes_one_transition,
    five_hundred_observers_unite,
    pins_hold_until_their_tick,
    costs_are_split_by_tier_and_system,
    the_governor_holds_the_budget_without_oscillating,
);

fn observe<H: Host>(
    rig: &mut Rig<H>,
    [x, y]: [f32; 2],
    enter: f64,
    leave: f64,
) -> super::Entity<H> {
    let observer = H::spawn(&mut rig.world, [x, y, 0.0]);
    let rings = Rings::new().ring(Tier::Full, enter, leave).unwrap();
    H::set_observer(&mut rig.world, observer, Some((RealmId::MAIN, rings)));
    rig.sim.tiers().reset(Tier::Dormant);
    observer
}

fn a_dithering_observer_causes_one_transition<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entity = rig.add(0.0, 8.0);
    let observer = observe(&mut rig, [-33.0, 8.0], 32.0, 40.0);
    let transitions =
        [33.0, 31.0, 33.0, 31.0, 33.0, 40.0, 41.0, 33.0, 32.0].map(|distance: f32| {
            rig.write(observer, -distance, 8.0);
            rig.tick().remarked
        });
    assert_eq!(transitions, [0, 1, 0, 0, 0, 0, 1, 0, 1]);
    H::despawn(&mut rig.world, observer);
    rig.tick();
    assert_eq!(rig.at(entity).tier, Tier::Dormant);
}

/// An entity in the middle of each of the grid's cells, in rows.
fn populate<H: Host>(rig: &mut Rig<H>) -> Vec<[f32; 2]> {
    let middle = |index: u32| index as f32 * 16.0 - 248.0;
    let points: Vec<_> = (0..1024)
        .map(|index| [middle(index % 32), middle(index / 32)])
        .collect();
    points.iter().for_each(|&[x, y]| _ = rig.add(x, y));
    points
}

fn five_hundred_observers_unite<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let dispatch = rig.every(Tier::Full, 1);
    let points = populate(&mut rig);
    points
        .iter()
        .step_by(2)
        .take(500)
        .for_each(|&point| _ = observe(&mut rig, point, 7.0, 7.5));
    rig.tick();
    let visited: Vec<_> = rig.run(dispatch).iter().map(|visit| visit.id).collect();
    assert_eq!(visited, (0..1000).step_by(2).collect::<Vec<_>>());
}

fn pins_hold_until_their_tick<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (boss, guard) = (rig.add(0.0, 0.0), rig.add(100.0, 100.0));
    let lair = Zone::sphere([100.0, 100.0], 1.0).unwrap();
    let pin = rig.sim.pin(boss, Tier::Full, None).unwrap();
    let timed = rig
        .sim
        .pin_zone(RealmId::MAIN, lair, Tier::Reduced, Some(3))
        .unwrap();
    let tiers = [0.0, -50.0, -100.0].map(|x| {
        rig.sim.tiers().reset(Tier::Dormant);
        rig.write(boss, x, 0.0);
        rig.tick();
        (rig.at(boss).tier, rig.at(guard).tier)
    });
    assert_eq!(tiers.map(|pair| pair.0), [Tier::Full; 3]);
    assert_eq!(
        tiers.map(|pair| pair.1),
        [Tier::Reduced, Tier::Reduced, Tier::Dormant]
    );
    assert_eq!(rig.sim.unpin(timed), Err(SimError::UnknownPin(timed)));
    rig.sim.unpin(pin).unwrap();
    rig.tick();
    assert_eq!(rig.at(boss).tier, Tier::Dormant);
}

/// A budget of `micros`, on a clock that only the test advances.
fn fake_budget(micros: u64) -> (Budget, Arc<AtomicU64>) {
    let clock = Arc::new(AtomicU64::new(0));
    let hands = clock.clone();
    let now = move || Duration::from_micros(hands.load(Relaxed));
    (
        Budget::with_clock(Duration::from_micros(micros), now),
        clock,
    )
}

fn costs_are_split_by_tier_and_system<H: Host>() {
    let (budget, clock) = fake_budget(100);
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).budget(budget));
    let think = rig
        .sim
        .dispatch("think", Rates::new().every(Tier::Full | Tier::Coarse, 1))
        .unwrap();
    let draw = rig
        .sim
        .dispatch("draw", Rates::new().every(Tier::Full, 1))
        .unwrap();
    [0.0, 50.0, 60.0]
        .into_iter()
        .for_each(|x| _ = rig.add(x, 0.0));
    rig.sim
        .tiers()
        .reset(Tier::Coarse)
        .promote(Zone::sphere([0.0; 2], 1.0).unwrap(), Tier::Full);
    rig.tick();
    rig.run_with(think, false, |_, _| _ = clock.fetch_add(10, Relaxed));
    rig.run_with(draw, true, |_, _| _ = clock.fetch_add(5, Relaxed));
    rig.sim.charge(Duration::from_micros(15));
    rig.tick();
    let costs = rig.sim.costs();
    let by_system = costs.systems().iter().map(|it| {
        (
            it.name(),
            it.visits(Tier::Coarse),
            it.time(Tier::Full).as_micros(),
        )
    });
    assert_eq!(
        by_system.collect::<Vec<_>>(),
        [("think", 2, 10), ("draw", 0, 5)]
    );
    assert_eq!(
        (
            costs.visits(Tier::Full),
            costs.time(Tier::Coarse).as_micros()
        ),
        (2, 20)
    );
    assert_eq!(costs.utilisation(), Some(0.5));
}

fn the_governor_holds_the_budget_without_oscillating<H: Host>() {
    let (budget, clock) = fake_budget(1000);
    let mut rig = Rig::<H>::new(Settings::new(Sweep::Off).budget(budget.govern(0.05, 1.0)));
    let dispatch = rig.every(Tier::Full, 1);
    populate(&mut rig);
    observe(&mut rig, [8.0, 8.0], 80.0, 84.0);
    // At 120 µs a visit, 5 cells use 60% of the budget and the next ring of 9 overruns it.
    let settled = [20, 120, 40, 1].map(|micros| {
        let history = [(); 600].map(|()| {
            rig.tick();
            rig.run_with(dispatch, false, |_, _| _ = clock.fetch_add(micros, Relaxed));
            (
                rig.sim.costs().utilisation().unwrap(),
                rig.sim.costs().visits(Tier::Full),
            )
        });
        let (utilisation, visits) = history[599];
        assert!(
            history[400..].iter().all(|tick| tick.1 == visits),
            "unsettled at {micros} µs"
        );
        assert!(utilisation <= 1.0, "{utilisation} at {micros} µs");
        assert!(
            utilisation >= 0.5 || rig.sim.ring_scale() == 1.0,
            "{utilisation} at {micros} µs"
        );
        rig.sim.ring_scale()
    });
    assert!(
        settled[1] < settled[2] && settled[2] < settled[0] && settled[3] == 1.0,
        "{settled:?}"
    );
}
