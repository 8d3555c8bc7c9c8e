//! Pathfinding in detail: on a generated town, and on the Moving AI maps if `TIERRA_MAPS` is set.
#![allow(missing_docs, reason = "criterion's macros define undocumented items")]

mod rivals;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use tierra::path::{DistanceField, Method, Pathfinder, RouteCache, Searcher};
use tierra_bench::board::maps_folder;
use tierra_bench::path::{Baseline, Class, MAPS, Query, Terrain, Workload};

fn paths(criterion: &mut Criterion) {
    for class in Class::ALL {
        measure(criterion, "town", Workload::town(class));
        if let Some(folder) = maps_folder() {
            for map in MAPS {
                measure(criterion, map, Workload::read(&folder, map, class));
            }
        }
    }
}

fn measure(criterion: &mut Criterion, map_name: &str, mut workload: Workload) {
    let mut group = criterion.benchmark_group(format!("path/{:?}/{map_name}", workload.class));
    group
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    let (queries, mut paths) = (workload.queries.clone(), workload.prepare_all());
    group.bench_function("100 queries, prepared", |b| {
        b.iter(|| found(&workload, &mut paths));
    });
    let map = paths.sync(&workload.world).expect("the map is small");

    let baseline = Baseline::new(&workload);
    group.bench_function("100 queries, baseline", |b| {
        b.iter(|| {
            queries
                .iter()
                .filter_map(|&(start, goal)| baseline.find(start, goal))
                .count()
        });
    });
    for method in [Method::Fastest, Method::AStar] {
        let mut searcher = Searcher::with_method(method);
        group.bench_function(format!("100 queries, {method:?}"), |b| {
            b.iter(|| {
                queries
                    .iter()
                    .filter(|&&(start, goal)| searcher.find(map, start, goal).path().is_some())
                    .count()
            });
        });
    }
    let mut cache = RouteCache::new(1 << 20);
    group.bench_function("100 queries, cached", |b| {
        b.iter(|| {
            queries
                .iter()
                .filter(|&&(start, goal)| cache.find(map, start, goal).path().is_some())
                .count()
        });
    });
    group.bench_function("100 queries, batch", |b| {
        b.iter(|| map.find_all(queries.iter().copied()))
    });
    group.bench_function("field", |b| {
        b.iter(|| DistanceField::complete(map, queries[50].1))
    });
    group.bench_function("prepare", |b| b.iter(|| workload.prepare()));
    group.bench_function("prepare all", |b| b.iter(|| workload.prepare_all()));

    let mut edits = workload
        .open_tiles(500)
        .into_iter()
        .flat_map(|tile| [tile; 2])
        .cycle();
    group.bench_function("repair", |b| {
        b.iter(|| {
            workload.flip(edits.next().expect("the edits cycle"));
            paths.sync(&workload.world).map(|map| map.revision())
        });
    });
}

fn found(workload: &Workload, paths: &mut Pathfinder<Terrain>) -> usize {
    let mut finds = |&&(start, goal): &&Query| {
        let outcome = paths.find(&workload.world, start, goal);
        outcome.is_ok_and(|it| it.path().is_some())
    };
    workload.queries.iter().filter(|it| finds(it)).count()
}

/// Two crates that also prepare a map, beside ours on Berlin. Each is prepared only if one of its
/// benchmarks is run, and then prints how long that took and how long its paths are.
fn rivals(criterion: &mut Criterion) {
    let Some(folder) = maps_folder() else { return };
    for class in [Class::Weighted, Class::Terrain] {
        let workload = Workload::read(&folder, MAPS[0], class);
        let mut group = criterion.benchmark_group(format!("rivals/{class:?}"));
        group
            .sample_size(10)
            .warm_up_time(Duration::from_millis(200))
            .measurement_time(Duration::from_secs(1));
        for (name, prepare) in rivals::ALL {
            let mut prepared = None;
            group.bench_function(format!("100 queries, {name}"), |b| {
                let route = prepared.get_or_insert_with(|| rivals::check(&workload, prepare));
                b.iter(|| {
                    workload
                        .queries
                        .iter()
                        .map(|&it| route(it).len())
                        .sum::<usize>()
                });
            });
        }
    }
}

criterion_group!(benches, paths, rivals);
criterion_main!(benches);
