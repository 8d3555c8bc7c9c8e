//! Known cases: bad input, and systems that panic.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::rig::{NANOS, Rig, grid};
use super::{Host, checks};
use crate::sim::{FaultKind, RealmId, SimError, Sweep, Tracking};
use crate::space::Cell;
use crate::tier::{Rates, Rings, Tier};

checks!(
    a_bad_dt_changes_nothing,
    a_non_finite_position_is_reported_and_keeps_its_cell,
    an_entity_without_a_usable_position_waits,
    a_lost_position_is_reported_under_every_sweep,
    an_unknown_realm_is_named,
    a_foreign_dispatch_is_refused,
    a_panic_reaches_the_caller_and_leaves_the_simulation_usable,
);

fn faults<H: Host>(rig: &mut Rig<H>) -> Vec<(super::Entity<H>, FaultKind)> {
    rig.tick()
        .faults
        .iter()
        .map(|fault| (fault.entity, fault.kind))
        .collect()
}

fn a_bad_dt_changes_nothing<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let entity = rig.add(0.0, 0.0);
    for dt in [0.0, -1.0, 1e-10, f64::NAN, f64::INFINITY] {
        assert!(
            matches!(rig.sim.tick(&mut rig.world, dt), Err(SimError::Dt(_))),
            "{dt}"
        );
    }
    assert_eq!(
        rig.sim.tick(&mut rig.world, 1e300),
        Err(SimError::ClockOverflow(1e300))
    );
    assert_eq!(
        (rig.sim.current_tick(), rig.sim.locate(entity)),
        (0, Ok(None))
    );
}

fn a_non_finite_position_is_reported_and_keeps_its_cell<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (lost, other) = (rig.add(20.0, 0.0), rig.add(20.0, 0.0));
    rig.tick();
    for point in [[f32::NAN, 0.0, 0.0], [20.0, 0.0, f32::INFINITY]] {
        H::set_position(&mut rig.world, lost, Some(point));
        rig.write(other, -20.0, 0.0);
        assert_eq!(faults(&mut rig), [(lost, FaultKind::NonFinitePosition)]);
        assert_eq!([lost, other].map(|entity| rig.at(entity).cell.x), [17, 14]);
    }
    rig.write(lost, 40.0, 0.0);
    assert_eq!(faults(&mut rig), []);
    assert_eq!(rig.at(lost).cell.x, 18);
}

fn an_entity_without_a_usable_position_waits<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let dispatch = rig.every(Tier::Full, 1);
    let entity = H::spawn(&mut rig.world, [f32::NAN; 3]);
    H::request(&mut rig.world, entity, Tracking::new());
    assert_eq!(faults(&mut rig), [(entity, FaultKind::NonFinitePosition)]);
    H::set_position(&mut rig.world, entity, None);
    assert_eq!(faults(&mut rig), [(entity, FaultKind::MissingPosition)]);
    assert_eq!(rig.sim.locate(entity), Ok(None));
    rig.write(entity, 0.0, 0.0);
    assert_eq!(faults(&mut rig), []);
    assert_eq!(rig.at(entity).cell, Cell::new(16, 16, 0));
    assert_eq!(rig.run(dispatch)[0].nanos, NANOS);
}

fn a_lost_position_is_reported_under_every_sweep<H: Host>() {
    for sweep in [Sweep::Off, Sweep::PerTick(1), Sweep::All] {
        let mut rig = Rig::<H>::new(sweep);
        let entities = [0.0, 20.0, 40.0, 60.0].map(|x| rig.add(x, 0.0));
        rig.tick();
        H::set_position(&mut rig.world, entities[1], None);
        for _ in 0..entities.len() {
            let expected = [(entities[1], FaultKind::MissingPosition)];
            assert_eq!(faults(&mut rig), expected, "{sweep:?}");
        }
        assert_eq!(rig.at(entities[1]).cell.x, 17);
        rig.write(entities[1], -20.0, 0.0);
        assert_eq!(faults(&mut rig), []);
        assert_eq!(rig.at(entities[1]).cell.x, 14);
    }
}

fn an_unknown_realm_is_named<H: Host>() {
    let mut rig = Rig::<H>::new(Sweep::Off);
    let (realm, tracked) = (RealmId::new(1), rig.add(0.0, 0.0));
    let unknown = Err(SimError::UnknownRealm(realm));
    assert_eq!(rig.sim.transfer(tracked, realm), unknown);
    assert_eq!(rig.sim.tiers_in(realm).map(drop), unknown);

    let entity = H::spawn(&mut rig.world, [0.0; 3]);
    assert_eq!(
        rig.sim
            .track_with(&mut rig.world, entity, Tracking::new().realm(realm))
            .map(drop),
        unknown
    );
    H::request(&mut rig.world, entity, Tracking::new().realm(realm));
    assert_eq!(faults(&mut rig), [(entity, FaultKind::UnknownRealm(realm))]);
    assert_eq!(rig.sim.add_realm(grid()), realm);
    assert_eq!(faults(&mut rig), []);
    assert_eq!(
        rig.sim.remove_realm(realm),
        Err(SimError::RealmInUse(realm))
    );

    H::despawn(&mut rig.world, entity);
    rig.tick();
    rig.sim.remove_realm(realm).unwrap();
    let observer = H::spawn(&mut rig.world, [0.0; 3]);
    H::set_observer(&mut rig.world, observer, Some((realm, Rings::new())));
    assert_eq!(
        faults(&mut rig),
        [(observer, FaultKind::UnknownRealm(realm))]
    );
}

fn a_foreign_dispatch_is_refused<H: Host>() {
    let (mut rig, mut other) = (Rig::<H>::new(Sweep::Off), Rig::<H>::new(Sweep::Off));
    let rates = Rates::new().every(Tier::Full, 1);
    let ours = rig.sim.dispatch("walk", rates.clone()).unwrap();
    let theirs = other.sim.dispatch("walk", rates.clone()).unwrap();
    assert_eq!(rig.sim.dispatch("walk", rates.clone()), Ok(ours));
    assert_eq!(
        rig.sim.dispatch("walk", rates.catch_up()),
        Err(SimError::DispatchConflict("walk".into()))
    );
    let run = rig
        .sim
        .run(theirs, H::query(rig.sim.storage(), &mut rig.world));
    assert_eq!(run.err(), Some(SimError::UnknownDispatch));
}

fn a_panic_reaches_the_caller_and_leaves_the_simulation_usable<H: Host>() {
    for (tier, parallel) in [
        (Tier::Full, false),
        (Tier::Full, true),
        (Tier::Coarse, false),
        (Tier::Coarse, true),
    ] {
        let mut rig = Rig::<H>::new(Sweep::Off);
        let dispatch = rig.every(tier, 1);
        rig.sim.tiers().reset(tier);
        let entities: Vec<_> = (0..50).map(|_| rig.add(0.0, 0.0)).collect();
        rig.tick();
        let run = || {
            rig.run_with(dispatch, parallel, |_, _| resume_unwind(Box::new(42_u8)))
                .len()
        };
        assert_eq!(
            catch_unwind(AssertUnwindSafe(run))
                .unwrap_err()
                .downcast_ref(),
            Some(&42_u8)
        );
        H::despawn(&mut rig.world, entities[7]);
        rig.tick();
        let visits = rig.run_with(dispatch, parallel, |point, _| point[0] += 1.0);
        assert_eq!(
            visits.iter().map(|visit| visit.nanos).collect::<Vec<_>>(),
            [NANOS; 49]
        );
    }
}
