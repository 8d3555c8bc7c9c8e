//! What the stages with ids add to the contract.

use micro_ecs::contract::{Body, Lookup, NoSuchBody};

use crate::contract::{at, expiring, moving};

pub fn an_id_follows_its_body<S: Lookup>() {
    let mut simulation = S::default();
    let first = simulation.spawn(moving(at(9.0, 9.0), [1.0, 1.0])).unwrap();
    let hidden = Body {
        visible: false,
        ..moving(at(0.0, 1.0), [0.0, 1.0])
    };
    let second = simulation.spawn(hidden).unwrap();
    simulation.despawn(first).unwrap();
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.position(second), Ok([0.0, 1.25]));
    assert_eq!((simulation.alive(), simulation.render()), (1, vec![]));
}

pub fn a_despawned_id_never_resolves_again<S: Lookup>() {
    let mut simulation = S::default();
    let old = simulation.spawn(at(1.0, 1.0)).unwrap();
    simulation.despawn(old).unwrap();
    for _ in 0..1000 {
        let new = simulation.spawn(at(2.0, 2.0)).unwrap();
        assert_eq!(simulation.position(old), Err(NoSuchBody(old)));
        assert_eq!(simulation.despawn(old), Err(NoSuchBody(old)));
        assert_eq!(simulation.position(new), Ok([2.0, 2.0]));
        simulation.despawn(new).unwrap();
    }
}

pub fn an_expired_id_fails<S: Lookup>() {
    let mut simulation = S::default();
    let id = simulation.spawn(expiring(at(1.0, 1.0), 0.25)).unwrap();
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.position(id), Err(NoSuchBody(id)));
    assert_eq!(simulation.despawn(id), Err(NoSuchBody(id)));
}
