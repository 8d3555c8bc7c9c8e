//! Criterion detail for path agents: 10,000 on a generated town, beside the plain loop.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use tierra::path::Moves;
use tierra::prelude::*;
use tierra_bench::agent::{Crowd, Host, Plain, Site};
use tierra_bench::board::timed;

/// Splits `ticks` into windows, between which agents get new goals, and adds up their times.
fn windows(ticks: u64, mut window: impl FnMut(u64) -> Duration) -> Duration {
    let lengths = (0..ticks).step_by(16).map(|done| (ticks - done).min(16));
    lengths.map(&mut window).sum()
}

#[allow(dead_code, reason = "it has no caller without a host's feature")]
fn host<H: Host>(criterion: &mut Criterion) {
    let site = Site::new(&tierra_support::town(512, 512, 1), Moves::Eight);
    let mut crowd = Crowd::<H>::new(&site, 10_000, AgentSettings::new());
    let mut group = criterion.benchmark_group(format!("agent/{}", H::NAME));
    group.sample_size(10);
    group.bench_function("idle", |bencher| bencher.iter(|| crowd.tick()));
    crowd.top_up(32);
    group.bench_function("plain loop", |bencher| {
        bencher.iter_custom(|ticks| {
            windows(ticks, |ticks| {
                let mut plain = Plain::new(&crowd);
                timed(|| (0..ticks).for_each(|_| plain.tick())).1
            })
        })
    });
    for (name, goals, focused) in [
        ("step", 0, false),
        ("regoal", 1, false),
        ("tiered", 0, true),
    ] {
        let mut window = |ticks| {
            crowd.top_up(32);
            if focused {
                crowd.focus();
            }
            let tick = |_| {
                (0..goals).for_each(|_| crowd.send_one());
                crowd.tick()
            };
            timed(|| (0..ticks).map(tick).sum::<usize>()).1
        };
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|ticks| windows(ticks, &mut window))
        });
    }
}

#[allow(unused_variables, reason = "it is unused without a host's feature")]
fn agent(criterion: &mut Criterion) {
    #[cfg(feature = "flecs")]
    host::<tierra_bench::tier::Flecs>(criterion);
    #[cfg(feature = "hecs")]
    host::<tierra_bench::tier::Hecs>(criterion);
    #[cfg(feature = "bevy")]
    host::<tierra_bench::tier::Bevy>(criterion);
}

criterion_group!(benches, agent);
criterion_main!(benches);
