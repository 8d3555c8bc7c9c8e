//! Long seeded churn on every host: `cargo bench --all-features --bench soak -- [TICKS [SCALE]]`.
//!
//! It fails if a validation does, if the heap keeps growing, or if two hosts end differently.

mod churn;
#[path = "../../../tests/hosts/mod.rs"]
mod hosts;

use std::time::Instant;

use churn::{Churn, Outcome};
use tierra::conformance::{World, agents::Host};
use tierra_bench::heap;

const FULL_LENGTH: u64 = 100_000;

/// Rust's heap and flecs's, since the measurement began.
fn live_bytes() -> isize {
    #[cfg(feature = "flecs")]
    return heap::live_bytes() + tierra_bench::flecs_heap::live_bytes() as isize;
    #[cfg(not(feature = "flecs"))]
    heap::live_bytes()
}

/// Returns the hash of the last save. `end_frame` is what the host asks of any game's loop.
fn soak<H: Host>(
    name: &str,
    (ticks, scale): (u64, u32),
    end_frame: fn(&mut World<H>),
) -> Outcome<String> {
    let (mut churn, started) = (Churn::<H>::new(scale)?, Instant::now());
    let mut peaks = [0; 10];
    for tick in 0..ticks {
        let tenth = (tick * 10 / ticks) as usize;
        churn.tick()?;
        end_frame(churn.world());
        if tick % 100 == 99 {
            churn.validate()?;
            peaks[tenth] = peaks[tenth].max(live_bytes() / 1024);
        }
        // A restore would hide a leak, so the middle of the run only saves.
        if tick % 500 == 499 {
            let bytes = churn.save()?;
            if !(2..8).contains(&tenth) {
                churn.restore(&bytes, tick % 1000 == 999)?;
            }
        }
    }
    let mut digest = tierra_support::Digest::default();
    digest.add(&churn.save()?);
    let micros = started.elapsed().as_micros() / u128::from(ticks);
    println!("{name}\t{digest}\t{micros} µs a tick; {churn}; peak KiB by tenth {peaks:?}");
    let (settled, later) = (peaks[3].max(peaks[4]), &peaks[5..]);
    // Buffers take tens of thousands of ticks to reach their working size.
    match ticks < FULL_LENGTH || later.iter().all(|&peak| peak <= settled + settled / 10) {
        true => Ok(digest.to_string()),
        false => Err(format!("the heap on {name} keeps growing").into()),
    }
}

fn run(size: (u64, u32)) -> Outcome {
    let digests = [
        soak::<hosts::Micro>("micro", size, |_| {})?,
        #[cfg(feature = "hecs")]
        soak::<hosts::Hecs>("hecs", size, |_| {})?,
        #[cfg(feature = "bevy")]
        soak::<hosts::Bevy>("bevy", size, World::<hosts::Bevy>::clear_trackers)?,
        #[cfg(feature = "flecs")]
        soak::<hosts::Flecs>("flecs", size, |_| {})?,
    ];
    match digests.iter().all(|digest| *digest == digests[0]) {
        true => Ok(()),
        false => Err("the hosts ended in different states".into()),
    }
}

fn main() -> Outcome {
    let mut args = std::env::args().skip(1).filter(|arg| arg != "--bench");
    let ticks = args.next().map_or(Ok(FULL_LENGTH), |it| it.parse())?;
    let scale = args.next().map_or(Ok(1), |it| it.parse())?;
    if ticks < 1000 || !(1..=1000).contains(&scale) {
        return Err("give at least 1,000 ticks, and a scale from 1 to 1,000".into());
    }
    let run = || heap::measure(|| run((ticks, scale))).0;
    #[cfg(feature = "flecs")]
    let run = || tierra_bench::flecs_heap::measure(run).0;
    run()
}
