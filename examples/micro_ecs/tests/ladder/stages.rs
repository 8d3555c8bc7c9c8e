//! What single stages promise beyond the contract.

use micro_ecs::contract::{Lookup, NoSuchBody, Simulation};
use micro_ecs::deferred::Deferred;
use micro_ecs::generational::{Generational, Velocity};
use micro_ecs::identity::Identity;
use micro_ecs::minimal::Minimal;
use micro_ecs::tiered::{Tiered, storage_report};
use tierra_core::tier::Zone;

use crate::contract::{at, expiring, moving};

#[test]
fn a_foreign_id_fails() {
    fn check<S: Lookup>() {
        let (mut ours, mut theirs) = (S::default(), S::default());
        ours.spawn(at(1.0, 1.0));
        let foreign = theirs.spawn(at(2.0, 2.0)).unwrap();
        assert_eq!(ours.position(foreign), Err(NoSuchBody(foreign)));
        assert_eq!(ours.despawn(foreign), Err(NoSuchBody(foreign)));
        assert_eq!(ours.render(), [[1.0, 1.0]]);
    }
    check::<Identity>();
    check::<Minimal>();
}

#[test]
fn an_expired_body_gives_its_slot_to_the_next() {
    let mut simulation = Generational::default();
    let old = simulation.spawn(expiring(at(0.0, 0.0), 0.25)).unwrap();
    simulation.step(0.25).unwrap();
    let new = simulation.spawn(at(0.0, 0.0)).unwrap();
    assert_eq!((old.slot(), old.generation()), (0, 1));
    assert_eq!((new.slot(), new.generation()), (0, 2));
}

#[test]
fn a_body_that_is_destroyed_twice_counts_one_stale_command() {
    let mut simulation = Deferred::default();
    let id = simulation.spawn(expiring(at(0.0, 0.0), 0.25)).unwrap();
    simulation.commands().despawn(id);
    simulation.step(f64::NAN).unwrap_err();
    assert_eq!((simulation.alive(), simulation.stale_commands()), (1, 0));
    simulation.step(0.25).unwrap();
    assert_eq!((simulation.alive(), simulation.stale_commands()), (0, 1));
}

#[test]
fn a_command_takes_effect_after_the_systems_of_its_step() {
    let mut simulation = Deferred::default();
    let id = simulation.spawn(at(0.0, 0.0)).unwrap();
    simulation.commands().insert(id, Velocity([4.0, 0.0]));
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.position(id), Ok([0.0, 0.0]));
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.position(id), Ok([1.0, 0.0]));
}

#[test]
fn a_far_body_moves_seldom_and_loses_no_time() {
    let mut simulation = Tiered::default();
    simulation.watch(Zone::sphere([0.0, 0.0], 50.0).unwrap());
    let [near, far] =
        [0.0, 1000.0].map(|y| simulation.spawn(moving(at(0.0, y), [4.0, 0.0])).unwrap());
    let (mut moves, mut last) = (0, 0.0);
    for step in 1..=24 {
        simulation.step(0.25).unwrap();
        let expected = f64::from(step);
        assert_eq!(simulation.position(near), Ok([expected, 0.0]));
        let [x, _] = simulation.position(far).unwrap();
        if x != last {
            assert_eq!(x, expected);
            (moves, last) = (moves + 1, x);
        }
    }
    assert_eq!(moves, 3);

    let report = storage_report(simulation.world());
    let entities = |name| report.component(name).map(|used| used.entities);
    assert_eq!(
        ["Position", "Tracked", "tierra::InTier<3>"].map(entities),
        [Some(2), Some(2), Some(1)]
    );
    assert!(report.components.iter().all(|used| used.extra_tables == 0));
}
