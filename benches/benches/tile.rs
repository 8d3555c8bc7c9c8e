//! The tile workloads of the scoreboard, in detail.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use tierra::tile::Execution;
use tierra_bench::tile::{Churning, Cooling, Editing};

fn kernel(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tile.kernel");
    for chunk in [16, 32, 64, 128] {
        group.bench_function(BenchmarkId::new("chunk side", chunk), |bencher| {
            let mut cooling = Cooling::new(chunk);
            bencher.iter(|| cooling.step_world());
        });
    }
    group.bench_function("plain Vec", |bencher| {
        let mut cooling = Cooling::new(64);
        bencher.iter(|| cooling.step_plain());
    });
}

fn threads(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tile.threads");
    for nanoseconds in [100, 1_000, 10_000] {
        let steps = Churning::steps_in(Duration::from_nanos(nanoseconds));
        for execution in [Execution::Serial, Execution::Parallel] {
            let id = BenchmarkId::new(format!("{execution:?}, ns per chunk"), nanoseconds);
            group.bench_function(id, |bencher| {
                let mut churning = Churning::new(1024, steps);
                bencher.iter(|| churning.step(execution));
            });
        }
    }
}

fn growth(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tile.growth");
    for side in [512, 4096] {
        for (name, queued) in [("queued", true), ("direct", false)] {
            group.bench_function(BenchmarkId::new(name, side), |bencher| {
                let mut editing = Editing::new(side);
                bencher.iter_custom(|rounds| (0..rounds).map(|_| editing.round(queued)).sum());
            });
        }
    }
}

criterion_group!(tile, kernel, threads, growth);
criterion_main!(tile);
