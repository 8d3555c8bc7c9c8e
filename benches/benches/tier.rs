//! Criterion detail for the tier engine: each kind of tick at 1M entities, beside its baseline.

use criterion::{Criterion, criterion_group, criterion_main};
use tierra::prelude::*;
use tierra_bench::tier::rows::coarse_world;
use tierra_bench::tier::{DT, Host, Plain, Population, Tiered};

#[allow(dead_code, reason = "it has no caller without a host's feature")]
fn host<H: Host>(criterion: &mut Criterion) {
    let population = Population::new(1_000_000);
    let mut group = criterion.benchmark_group(format!("tier/{}", H::NAME));
    let mut plain = Plain::<H>::new(&population);
    group.bench_function("scan", |bencher| bencher.iter(|| plain.scan()));
    group.bench_function("plain loop", |bencher| bencher.iter(|| plain.step()));
    for sweep in [Sweep::Off, Sweep::PerTick(4096), Sweep::All] {
        let mut ours = Tiered::<H>::new(&population, sweep);
        group.bench_function(format!("near, sweep {sweep:?}"), |bencher| {
            bencher.iter(|| ours.step())
        });
    }
    let mut ours = Tiered::<H>::new(&population, Sweep::Off);
    group.bench_function("all full", |bencher| bencher.iter(|| ours.advance(DT)));
    let mut ours = coarse_world::<H>(&population, Sweep::Off.into());
    group.bench_function("all coarse", |bencher| bencher.iter(|| ours.advance(DT)));
}

#[allow(unused_variables, reason = "it is unused without a host's feature")]
fn tier(criterion: &mut Criterion) {
    #[cfg(feature = "flecs")]
    host::<tierra_bench::tier::Flecs>(criterion);
    #[cfg(feature = "hecs")]
    host::<tierra_bench::tier::Hecs>(criterion);
    #[cfg(feature = "bevy")]
    host::<tierra_bench::tier::Bevy>(criterion);
}

criterion_group!(benches, tier);
criterion_main!(benches);
