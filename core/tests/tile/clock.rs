use std::time::Duration;

use fastrand::Rng;
use tierra_core::schedule::{Clock, ClockError};

#[test]
fn display_rates_add_up_to_whole_ticks() {
    for rate in [2, 20, 30, 60, 64] {
        for fps in [30, 60, 75, 120, 144, 165, 240] {
            let mut clock = Clock::new(rate as f64).unwrap();
            for frame in 1..=10 * fps {
                let _ = clock.advance(1.0 / fps as f64).unwrap();
                assert_eq!(clock.ticks(), frame * rate / fps, "{rate} Hz at {fps} fps");
            }
        }
    }
}

#[test]
fn time_is_run_dropped_or_carried() {
    let mut rng = Rng::with_seed(1);
    let mut clock = Clock::new(50.0).unwrap();
    clock.set_max_ticks(3).unwrap();
    let (mut simulated, mut dropped) = (0.0, Duration::ZERO);
    for _ in 0..10_000 {
        let (seconds, speed, paused) = (rng.f64() * 0.05, rng.f64() * 4.0, rng.u8(..5) == 0);
        clock.set_speed(speed).unwrap();
        clock.set_paused(paused);
        let frame = clock.advance(seconds).unwrap();
        assert!(frame.ticks <= 3 && (0.0..1.0).contains(&frame.fraction));
        assert!(frame.dropped.is_zero() || frame.ticks == 3);
        simulated += if paused { 0.0 } else { seconds * speed };
        dropped += frame.dropped;
        let accounted = (clock.ticks() as f64 + frame.fraction) / 50.0 + dropped.as_secs_f64();
        assert!((accounted - simulated).abs() < 1e-6);
    }
    assert!(clock.dropped() == dropped && !dropped.is_zero());
    assert_eq!(clock.step(), Duration::from_millis(20));
}

#[test]
fn an_absurd_frame_is_capped() {
    let mut clock = Clock::new(1e6).unwrap();
    clock.set_speed(f64::MAX).unwrap();
    for _ in 0..2 {
        let frame = clock.advance(f64::MAX).unwrap();
        assert_eq!((frame.ticks, frame.dropped), (8, Duration::MAX));
    }
    assert_eq!(clock.advance(0.0).unwrap().ticks, 0);
}

#[test]
fn bad_numbers_change_nothing() {
    let mut clock = Clock::new(10.0).unwrap();
    assert_eq!(clock.advance(0.25).unwrap().fraction, 0.5);
    let before = clock.clone();
    for bad in [-1e-9, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert!(matches!(clock.advance(bad), Err(ClockError::FrameTime(_))));
        assert!(matches!(clock.set_speed(bad), Err(ClockError::Speed(_))));
        assert!(matches!(clock.set_rate(bad), Err(ClockError::Rate(_))));
    }
    assert_eq!(Clock::new(0.0), Err(ClockError::Rate(0.0)));
    assert_eq!(clock.set_max_ticks(0), Err(ClockError::ZeroCap));
    assert_eq!(clock, before);
}
