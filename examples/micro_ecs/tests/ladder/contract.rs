//! The contract, with literal expected values. Every number is exact in binary.

use micro_ecs::contract::{BadDt, Body, Simulation};

/// A visible body that neither moves nor expires.
pub fn at(x: f64, y: f64) -> Body {
    Body {
        position: [x, y],
        visible: true,
        ..Body::default()
    }
}

pub fn moving(body: Body, velocity: [f64; 2]) -> Body {
    Body {
        moving: true,
        velocity,
        ..body
    }
}

pub fn expiring(body: Body, lifetime: f64) -> Body {
    Body {
        expiring: true,
        lifetime,
        ..body
    }
}

fn with<S: Simulation>(bodies: impl IntoIterator<Item = Body>) -> S {
    let mut simulation = S::default();
    for body in bodies {
        simulation.spawn(body).expect("it has time left");
    }
    simulation
}

pub fn moves_by_velocity_times_dt<S: Simulation>() {
    let mut simulation: S = with([moving(at(0.0, 0.0), [2.0, -4.0])]);
    assert_eq!(simulation.render(), [[0.0, 0.0]]);
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.render(), [[0.5, -1.0]]);
}

pub fn a_stationary_body_ignores_its_velocity<S: Simulation>() {
    let mut simulation: S = with([Body {
        velocity: [7.0, 7.0],
        ..at(3.0, 4.0)
    }]);
    simulation.step(1.0).unwrap();
    assert_eq!(simulation.render(), [[3.0, 4.0]]);
}

pub fn the_flags_are_independent<S: Simulation>() {
    type Seen = (usize, &'static [[f64; 2]]);
    // (moving, visible, expiring), then what is alive and shown after 0.25 s and after 0.5 s.
    let table: [(_, Seen, Seen); 8] = [
        ((false, false, false), (1, &[]), (1, &[])),
        ((false, false, true), (1, &[]), (0, &[])),
        ((false, true, false), (1, &[[1.0, 1.0]]), (1, &[[1.0, 1.0]])),
        ((false, true, true), (1, &[[1.0, 1.0]]), (0, &[])),
        ((true, false, false), (1, &[]), (1, &[])),
        ((true, false, true), (1, &[]), (0, &[])),
        ((true, true, false), (1, &[[2.0, 3.0]]), (1, &[[3.0, 5.0]])),
        ((true, true, true), (1, &[[2.0, 3.0]]), (0, &[])),
    ];
    for (flags @ (moving, visible, expiring), first, second) in table {
        let mut simulation: S = with([Body {
            position: [1.0, 1.0],
            velocity: [4.0, 8.0],
            moving,
            visible,
            expiring,
            lifetime: 0.5,
        }]);
        for expected in [first, second] {
            simulation.step(0.25).unwrap();
            assert_eq!(
                (simulation.alive(), &*simulation.render()),
                expected,
                "{flags:?}"
            );
        }
    }
}

pub fn expires_exactly_on_the_boundary<S: Simulation>() {
    let just_over = 0.5_f64.next_up();
    let mut simulation: S = with([
        expiring(at(1.0, 0.0), 0.5),
        expiring(at(2.0, 0.0), just_over),
    ]);
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.alive(), 2);
    simulation.step(0.25).unwrap();
    assert_eq!(
        (simulation.alive(), simulation.render()),
        (1, vec![[2.0, 0.0]])
    );
}

pub fn a_dt_longer_than_a_lifetime_removes_the_body<S: Simulation>() {
    let runner = moving(at(0.0, 0.0), [1.0, 0.0]);
    let mut simulation: S = with([expiring(runner, 0.5), runner]);
    simulation.step(10.0).unwrap();
    assert_eq!(
        (simulation.alive(), simulation.render()),
        (1, vec![[10.0, 0.0]])
    );
}

pub fn a_body_that_starts_expired_is_absent<S: Simulation>() {
    let mut simulation = S::default();
    for lifetime in [0.0, -0.0, -1.0, f64::NEG_INFINITY] {
        assert_eq!(simulation.spawn(expiring(at(1.0, 1.0), lifetime)), None);
    }
    assert_eq!((simulation.alive(), simulation.render()), (0, vec![]));

    // Without the flag, the lifetime means nothing.
    assert!(
        simulation
            .spawn(Body {
                lifetime: -1.0,
                ..at(2.0, 2.0)
            })
            .is_some()
    );
    simulation.step(1.0).unwrap();
    assert_eq!(simulation.render(), [[2.0, 2.0]]);
}

pub fn endless_lifetimes_never_expire<S: Simulation>() {
    let mut simulation: S =
        with([f64::INFINITY, f64::NAN].map(|left| expiring(at(0.0, 0.0), left)));
    simulation.step(1e6).unwrap();
    assert_eq!(simulation.alive(), 2);
}

pub fn an_empty_world_steps<S: Simulation>() {
    let mut simulation = S::default();
    assert_eq!(simulation.step(0.25), Ok(()));
    assert_eq!(simulation.step(0.0), Err(BadDt(0.0)));
    assert_eq!((simulation.alive(), simulation.render()), (0, vec![]));
}

pub fn a_bad_dt_changes_nothing<S: Simulation>() {
    let mut simulation: S = with([expiring(moving(at(0.0, 0.0), [2.0, -4.0]), 0.5)]);
    for dt in [0.0, -0.0, -0.25, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let BadDt(named) = simulation.step(dt).unwrap_err();
        assert_eq!(named.to_bits(), dt.to_bits());
        assert_eq!(simulation.render(), [[0.0, 0.0]]);
    }
    // The lifetime is untouched too: it still ends on the second step.
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.render(), [[0.5, -1.0]]);
    simulation.step(0.25).unwrap();
    assert_eq!(simulation.alive(), 0);
}

pub fn takes_any_finite_positive_dt<S: Simulation>() {
    for dt in [1e-300, 1.0 / 60.0, 1e300] {
        let mut simulation: S = with([moving(at(0.0, 0.0), [1.0, -2.0])]);
        simulation.step(dt).unwrap();
        assert_eq!(simulation.render(), [[dt, -2.0 * dt]]);
    }
}

pub fn renders_in_creation_order_after_reuse<S: Simulation>() {
    let mut simulation: S = with([
        expiring(at(1.0, 0.0), 0.25),
        moving(at(2.0, 0.0), [0.0, 0.0]),
        at(3.0, 0.0),
        expiring(at(4.0, 0.0), 9.0),
    ]);
    simulation.step(0.25).unwrap();
    // This one takes the first body's slot, and shares the second body's table.
    simulation.spawn(moving(at(5.0, 0.0), [0.0, 0.0]));
    assert_eq!(
        simulation.render(),
        [[2.0, 0.0], [3.0, 0.0], [4.0, 0.0], [5.0, 0.0]]
    );
}

/// The oracle stores no state: a body's place and fate follow from its age.
pub fn follows_a_closed_form_under_churn<S: Simulation>() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut simulation = S::default();
    let (mut born, mut now) = (Vec::new(), 0.0);
    for _ in 0..200 {
        for _ in 0..rng.usize(..6) {
            let body = Body {
                position: [rng.i8(..), rng.i8(..)].map(f64::from),
                velocity: [rng.i8(..), rng.i8(..)].map(f64::from),
                moving: rng.bool(),
                visible: rng.bool(),
                expiring: rng.bool(),
                lifetime: f64::from(rng.i8(-2..40)) / 8.0,
            };
            simulation.spawn(body);
            born.push((now, body));
        }
        let dt = f64::from(rng.u8(1..8)) / 8.0;
        simulation.step(dt).unwrap();
        now += dt;

        born.retain(|(birth, body)| !body.expiring || now - birth < body.lifetime);
        let visible = born.iter().filter(|(_, body)| body.visible);
        let expected = visible.map(|(birth, body)| {
            let travelled = if body.moving { now - birth } else { 0.0 };
            [0, 1].map(|axis| body.position[axis] + body.velocity[axis] * travelled)
        });
        assert_eq!(simulation.render(), expected.collect::<Vec<_>>());
        assert_eq!(simulation.alive(), born.len());
    }
}
