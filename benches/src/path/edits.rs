//! The rows in which the map is edited between queries.

use std::path::Path;

use fastrand::Rng;
use tierra::path::DistanceField;
use tierra_support::{Edit, Edits};

use super::{BERLIN, Baseline, Class, MAPS, Workload, cost, median, micros};
use crate::board::Figure;

const EDITS: usize = 1000;

fn edits_of(workload: &Workload) -> impl FnMut(&Workload) -> Edit + use<> {
    let [width, height, _] = workload.world.shape().size();
    let mut edits = Edits::new(width, height, 4);
    move |workload| edits.draw(|tile| workload.cost(tile.into()))
}

/// An edit before each query. Our time is the mean of 1,000, so that rare large repairs count.
/// The baseline answers each query once, at one turn in ten, on the map of that turn.
pub(super) fn edited(folder: &Path) -> Figure {
    let races = MAPS.map(|map| {
        let mut workload = Workload::read(folder, map, Class::Terrain);
        let (mut paths, mut draw) = (workload.prepare_all(), edits_of(&workload));
        let mut baseline = Baseline::new(&workload);
        let (count, mut ours, mut theirs) = (workload.queries.len(), 0.0, 0.0);
        for turn in 0..EDITS {
            let (edit, (start, goal)) = (draw(&workload), workload.queries[turn % count]);
            workload.apply(edit);
            baseline.update(&workload, edit.tile);
            let (found, time) = micros(|| {
                cost(
                    paths
                        .find(&workload.world, start, goal)
                        .expect("the map is small"),
                )
            });
            ours += time / EDITS as f64;
            if turn % 10 == turn / count {
                let (expected, time) = micros(|| baseline.find(start, goal));
                assert_eq!(found, expected.filter(|_| workload.cost(start.into()) != 0));
                // A walled-in end costs the baseline a whole flood, and us nothing.
                theirs += if found.is_some() {
                    time / count as f64
                } else {
                    0.0
                };
            }
        }
        (
            theirs / ours,
            format!("{map}: A* {theirs:.0} µs, ours {ours:.1} µs"),
        )
    });
    let product: f64 = races.iter().map(|(ratio, _)| ratio).product();
    Figure {
        value: product.powf(1.0 / MAPS.len() as f64),
        detail: races.map(|(_, detail)| detail).join("; ") + "; all preparation came first",
    }
}

/// Landmarks are mended by the next query and not by `sync`, so each timing includes a query of
/// no steps. A real query follows it, and earns the next slice.
pub(super) fn hitch(folder: &Path) -> Figure {
    let mut workload = Workload::read(folder, "maze512-32-9", Class::Terrain);
    let (baseline, queries) = (Baseline::new(&workload), workload.queries.clone());
    let search = || {
        queries
            .iter()
            .filter_map(|&(start, goal)| baseline.find(start, goal))
            .count()
    };
    let theirs = micros(search).1 / queries.len() as f64;

    let (mut paths, mut draw, mut rng) = (
        workload.prepare_all(),
        edits_of(&workload),
        Rng::with_seed(5),
    );
    let tiles = workload.world.shape().bounds().tiles();
    let walls: Vec<_> = tiles.filter(|&at| workload.cost(at) == 0).collect();
    let (mut worst_sync, mut worst) = (0.0_f64, 0.0_f64);
    for turn in 0..EDITS {
        let wall = walls[rng.usize(..walls.len())];
        let edit = match turn % 10 {
            0 => Edit {
                tile: [wall.x, wall.y],
                cost: 2,
            },
            _ => draw(&workload),
        };
        workload.apply(edit);
        let (world, (start, goal)) = (&workload.world, queries[turn % queries.len()]);
        let sync = micros(|| paths.sync(world).is_ok()).1;
        let mending = micros(|| paths.find(world, start, start).is_ok()).1;
        (worst_sync, worst) = (worst_sync.max(sync), worst.max(sync + mending));
        paths.find(world, start, goal).expect("the map is small");
    }
    let baseline = Baseline::new(&workload);
    for &(start, goal) in queries.iter().step_by(10) {
        let found = cost(
            paths
                .find(&workload.world, start, goal)
                .expect("the map is small"),
        );
        assert_eq!(
            found,
            baseline
                .find(start, goal)
                .filter(|_| workload.cost(start.into()) != 0)
        );
    }
    Figure {
        value: worst / theirs,
        detail: format!(
            "worst sync {worst_sync:.0} µs, with its slice of mending {worst:.0} µs, A* {theirs:.0} µs; all preparation came first"
        ),
    }
}

pub(super) fn field_repair(folder: &Path) -> Figure {
    let mut workload = Workload::read(folder, BERLIN, Class::Terrain);
    let (goal, mut paths) = (
        workload.queries[workload.queries.len() / 2].1,
        workload.prepare(),
    );
    let map = paths.sync(&workload.world).expect("the map is small");
    let building = median((0..5).map(|_| micros(|| DistanceField::complete(map, goal)).1));
    let mut field = DistanceField::complete(map, goal).expect("the goal is on the map");
    let (mut draw, mut mean, mut worst) = (edits_of(&workload), 0.0, 0.0_f64);
    for _ in 0..EDITS {
        let edit = draw(&workload);
        let (_, time) = micros(|| {
            workload.apply(edit);
            let map = paths.sync(&workload.world).expect("the map is small");
            field.repair(map, u64::MAX).expect("the goal is on the map")
        });
        (mean, worst) = (mean + time / EDITS as f64, worst.max(time));
    }
    let map = paths.sync(&workload.world).expect("the map is small");
    let fresh = DistanceField::complete(map, goal).expect("the goal is on the map");
    let mut tiles = workload.world.shape().bounds().tiles();
    assert!(tiles.all(|at| field.distance(map, at) == fresh.distance(map, at)));
    Figure {
        value: mean / building,
        detail: format!(
            "edit and repair {mean:.1} µs (worst {worst:.0}), building {building:.0} µs"
        ),
    }
}
