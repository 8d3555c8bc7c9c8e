//! The neighbour and checkerboard workloads of the scoreboard, in detail.

use criterion::{BatchSize, BenchmarkId, Criterion, criterion_group, criterion_main};
use tierra_bench::board::with_threads;
use tierra_bench::space::aged;
use tierra_bench::space::contenders::Contender;
use tierra_bench::space::diffusion::{Field, Particles};
use tierra_bench::space::swarm::Spread;

fn neighbours(criterion: &mut Criterion) {
    for (name, spread) in [
        ("space.uniform", Spread::Uniform),
        ("space.crowded", Spread::Crowded),
    ] {
        let mut group = criterion.benchmark_group(name);
        let (swarm, ours, baselines) = aged(spread);
        let queries = swarm.clone().tick().queries;
        for k in [1, 8, 64] {
            let (near, mut found) = (ours.index.neighbours(), Vec::new());
            let mut centres = queries.iter().map(|query| query.0).cycle();
            group.bench_function(BenchmarkId::new("one k_nearest", k), |bencher| {
                bencher.iter(|| {
                    centres
                        .next()
                        .map(|at| near.k_nearest(at, k, None, &mut found))
                });
            });
        }
        for mut contender in baselines
            .into_iter()
            .chain([Box::new(ours) as Box<dyn Contender>])
        {
            let mut swarm = swarm.clone();
            group.bench_function(BenchmarkId::new("queries", contender.name()), |bencher| {
                bencher.iter(|| contender.query(&queries));
            });
            group.bench_function(BenchmarkId::new("moves", contender.name()), |bencher| {
                let apply = |moves: Vec<_>| contender.apply(&moves);
                bencher.iter_batched(|| swarm.moves(), apply, BatchSize::PerIteration);
            });
        }
    }
}

fn checkerboard(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("checker.threads");
    for threads in [1, 2] {
        group.bench_function(BenchmarkId::new("entities", threads), |bencher| {
            let mut particles = Particles::default();
            bencher.iter_custom(|ticks| with_threads(threads, || particles.run(ticks)));
        });
        group.bench_function(BenchmarkId::new("layer", threads), |bencher| {
            let mut field = Field::default();
            bencher.iter_custom(|ticks| with_threads(threads, || field.run(ticks)));
        });
    }
}

criterion_group!(benches, neighbours, checkerboard);
criterion_main!(benches);
