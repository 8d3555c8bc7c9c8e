//! Pathfinding on Moving AI maps, against the `pathfinding` crate's A*.

mod baseline;
mod edits;
mod workload;

use std::collections::BTreeMap;
use std::path::Path;

pub use baseline::Baseline;
use fastrand::Rng;
use tierra::path::{Cost, Outcome, Pathfinder};
pub use workload::{Class, Query, Terrain, Workload};

use crate::board::{Board, Figure, timed, with_threads};

/// The maps that the rows use.
pub const MAPS: [&str; 4] = [
    "Berlin_0_512",
    "maze512-32-9",
    "8room_000",
    "random512-10-0",
];
const BERLIN: &str = MAPS[0];
const PASSES: usize = 5;

/// Runs the `path.*` rows that were asked for.
pub fn rows(board: &mut Board) {
    let mut races = Races::default();
    for map in MAPS {
        board.map_row(&format!("path.octile/{map}"), |folder| {
            races.get(&folder, map, Class::Octile).figure()
        });
    }
    board.map_row("path.four", |folder| races.mean(&folder, Class::Four));
    board.map_row("path.weighted", |folder| {
        races.mean(&folder, Class::Weighted)
    });
    for (row, class) in [
        ("path.terrain", Class::Terrain),
        ("path.terrain_eight", Class::TerrainEight),
    ] {
        board.map_row(row, |folder| races.mean(&folder, class));
    }
    board.map_row("path.edited", |folder| edits::edited(&folder));
    board.map_row("path.huge", |folder| {
        Race::run(&Workload::tiled(&folder, BERLIN, 4, Class::Terrain)).figure()
    });
    board.map_row("path.hitch", |folder| edits::hitch(&folder));
    board.map_row("path.field_repair", |folder| edits::field_repair(&folder));
    board.map_row("path.bytes", |folder| bytes(&folder));
    board.map_row("path.unreachable", |folder| {
        let mut workload = Workload::read(&folder, BERLIN, Class::Octile);
        workload.wall_off_goal();
        let race = Race::run(&workload);
        assert_eq!(race.found, 0);
        race.figure()
    });
    board.map_row("path.shared_goal", |folder| shared_goal(&folder));
    board.map_row("path.prepare", |folder| {
        races.worst_preparation(&folder, |race| race.preparation)
    });
    board.map_row("path.prepare_all", |folder| {
        races.worst_preparation(&folder, |race| race.all_preparation)
    });
    board.map_row("path.repair", |folder| repair(&folder));
}

fn cost(outcome: &Outcome) -> Option<Cost> {
    outcome.path().map(|path| path.cost())
}

fn micros<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let (result, time) = timed(work);
    (result, time.as_secs_f64() * 1e6)
}

fn median(samples: impl Iterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.collect();
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn preparation(workload: &Workload) -> f64 {
    median((0..5).map(|_| micros(|| workload.prepare()).1))
}

/// Both sides on one workload, in microseconds for a mean query.
#[derive(Clone, Copy)]
struct Race {
    baseline: f64,
    /// The median of the passes over the queries, and the first pass of a new pathfinder.
    ours: f64,
    first: f64,
    /// What must come before the first query, and all that came before these.
    preparation: f64,
    all_preparation: f64,
    bytes: usize,
    found: usize,
}

impl Race {
    fn run(workload: &Workload) -> Self {
        let (Workload { world, queries, .. }, baseline) = (workload, Baseline::new(workload));
        let (mut paths, all_preparation) = micros(|| workload.prepare_all());
        let (mut expected, mut theirs, mut passes) = (Vec::new(), 0.0, Vec::new());
        // The two take turns, so that both meet the same noise and neither keeps a warm cache.
        for part in queries.chunks(queries.len() / PASSES) {
            theirs += micros(|| {
                expected.extend(part.iter().map(|&(start, goal)| baseline.find(start, goal)))
            })
            .1;
            let find = |&(start, goal): &Query| {
                cost(paths.find(world, start, goal).expect("the map is small"))
            };
            passes.push(micros(|| queries.iter().map(find).collect::<Vec<_>>()));
        }
        assert!(passes.iter().all(|(costs, _)| *costs == expected));
        Self {
            baseline: theirs / queries.len() as f64,
            ours: median(passes.iter().map(|(_, time)| time / queries.len() as f64)),
            first: passes[0].1 / queries.len() as f64,
            preparation: preparation(workload),
            all_preparation: median(
                [
                    all_preparation,
                    micros(|| workload.prepare_all()).1,
                    micros(|| workload.prepare_all()).1,
                ]
                .into_iter(),
            ),
            bytes: paths.sync(world).expect("the map is small").bytes(),
            found: expected.iter().flatten().count(),
        }
    }

    fn figure(self) -> Figure {
        let Self {
            baseline,
            ours,
            first,
            all_preparation: preparation,
            bytes,
            ..
        } = self;
        Figure {
            value: baseline / ours,
            detail: format!(
                "A* {baseline:.0} µs, ours {ours:.2} µs (first pass {first:.2}); prepared in {preparation:.0} µs, {:.1} MB",
                bytes as f64 / 1e6
            ),
        }
    }
}

/// Several rows read the same race, and the baseline is too slow to run twice.
#[derive(Default)]
struct Races(BTreeMap<(&'static str, Class), Race>);

impl Races {
    fn get(&mut self, folder: &Path, map: &'static str, class: Class) -> Race {
        *self
            .0
            .entry((map, class))
            .or_insert_with(|| Race::run(&Workload::read(folder, map, class)))
    }

    fn mean(&mut self, folder: &Path, class: Class) -> Figure {
        let races = MAPS.map(|map| (map, self.get(folder, map, class)));
        let product: f64 = races
            .iter()
            .map(|(_, race)| race.baseline / race.ours)
            .product();
        let parts = races.map(|(map, race)| {
            format!(
                "{map}: A* {:.0} µs, ours {:.1} µs, after {:.0} ms of preparation",
                race.baseline,
                race.ours,
                race.all_preparation / 1e3
            )
        });
        Figure {
            value: product.powf(1.0 / MAPS.len() as f64),
            detail: parts.join("; "),
        }
    }

    fn worst_preparation(&mut self, folder: &Path, time: fn(&Race) -> f64) -> Figure {
        let worst = Class::ALL.map(|class| {
            let ratio = |(_, race): &(&str, Race)| time(race) / race.baseline;
            let races = MAPS
                .map(|map| (map, self.get(folder, map, class)))
                .into_iter();
            let (map, race) = races
                .max_by(|a, b| ratio(a).total_cmp(&ratio(b)))
                .expect("there are maps");
            (
                time(&race) / race.baseline,
                format!(
                    "{class:?} on {map}: {:.0} µs, A* {:.0} µs",
                    time(&race),
                    race.baseline
                ),
            )
        });
        Figure {
            value: worst.iter().map(|(ratio, _)| *ratio).fold(0.0, f64::max),
            detail: worst.map(|(_, detail)| detail).join("; "),
        }
    }
}

fn bytes(folder: &Path) -> Figure {
    let workload = Workload::read(folder, BERLIN, Class::Weighted);
    let size = |mut paths: Pathfinder<Terrain>| {
        paths
            .sync(&workload.world)
            .expect("the map is small")
            .bytes() as f64
    };
    let (before, after) = (size(workload.prepare()), size(workload.prepare_all()));
    Figure {
        value: after / workload.world.shape().bounds().tile_count() as f64,
        detail: format!(
            "{:.1} MB with all preparation, {:.1} MB before it",
            after / 1e6,
            before / 1e6
        ),
    }
}

fn shared_goal(folder: &Path) -> Figure {
    let mut workload = Workload::read(folder, BERLIN, Class::Weighted);
    workload.share_goal();
    let (baseline, mut paths) = (Baseline::new(&workload), workload.prepare());
    let queries = workload.queries.iter().copied();
    let (expected, theirs) = micros(|| {
        queries
            .clone()
            .map(|(start, goal)| baseline.find(start, goal))
            .collect::<Vec<_>>()
    });
    let map = paths.sync(&workload.world).expect("the map is small");
    let ours = median((0..5).map(|_| {
        let (outcomes, time) = with_threads(1, || micros(|| map.find_all(queries.clone())));
        assert!(outcomes.iter().map(cost).eq(expected.iter().copied()));
        time
    }));
    Figure {
        value: theirs / ours,
        detail: format!(
            "A* {:.0} ms, ours {:.2} ms, for 1,000 paths",
            theirs / 1e3,
            ours / 1e3
        ),
    }
}

/// Flips 500 seeded tiles, each there and back, so that the map stays the map it was.
fn repair(folder: &Path) -> Figure {
    let mut workload = Workload::read(folder, BERLIN, Class::Octile);
    let (preparation, mut paths) = (preparation(&workload), workload.prepare());
    let (mut rng, [width, height, _]) = (Rng::with_seed(3), workload.world.shape().size());
    let tiles: Vec<_> = (0..500)
        .map(|_| [rng.i32(0..width as i32), rng.i32(0..height as i32)])
        .collect();
    let edits = || tiles.iter().flat_map(|&tile| [tile; 2]).enumerate();

    let (mut costs, mut times) = (Vec::new(), Vec::new());
    for (turn, tile) in edits() {
        let (start, goal) = workload.queries[turn % 100];
        let (found, time) = micros(|| {
            workload.flip(tile);
            cost(
                paths
                    .find(&workload.world, start, goal)
                    .expect("the map is small"),
            )
        });
        costs.push(found);
        times.push(time);
    }
    // Checked in a replay, so that the baseline does not empty the caches between timings.
    let mut baseline = Baseline::new(&workload);
    for (turn, tile) in edits() {
        workload.flip(tile);
        baseline.update(&workload, tile);
        let (start, goal) = workload.queries[turn % 100];
        assert_eq!(
            costs[turn],
            baseline
                .find(start, goal)
                .filter(|_| workload.cost(start.into()) != 0)
        );
    }
    let (mean, worst) = (
        times.iter().sum::<f64>() / times.len() as f64,
        times.iter().copied().fold(0.0, f64::max),
    );
    Figure {
        value: mean / preparation,
        detail: format!(
            "edit and query {mean:.1} µs (worst {worst:.0}), preparation {preparation:.0} µs"
        ),
    }
}
