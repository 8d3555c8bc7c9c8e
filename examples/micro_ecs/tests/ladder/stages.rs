//! What single stages promise beyond the contract.

use micro_ecs::contract::{Lookup, NoSuchBody, Simulation};
use micro_ecs::deferred::Deferred;
use micro_ecs::generational::{Generational, Velocity};
use micro_ecs::identity::Identity;
use micro_ecs::minimal::Minimal;

use crate::contract::{at, expiring};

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
