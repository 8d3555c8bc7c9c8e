//! Random histories, checked against a list that is searched by brute force.

use fastrand::Rng;
use tierra_core::space::{Change, Grid, Neighbour, PointIndex, PointKey, Upkeep};

#[derive(Clone, Copy)]
struct Body {
    key: PointKey,
    value: u64,
    at: [f64; 3],
    categories: u32,
}

fn squared(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3)
        .map(|axis| (a[axis] - b[axis]) * (a[axis] - b[axis]))
        .sum()
}

struct World {
    rng: Rng,
    index: PointIndex,
    bodies: Vec<Body>,
    next: u64,
    origin: f64,
    unit: f64,
    /// 1 on the axes that points use.
    axes: [f64; 3],
}

impl World {
    /// Lattice points give ties and exact edges; others crowd, heap up or lie far outside.
    fn point(&mut self) -> [f64; 3] {
        let kind = self.rng.u32(..200);
        self.axes.map(|used| {
            let offset = match kind {
                0..50 => f64::from(self.rng.i32(-24..24)),
                50..90 => self.rng.f64() * 100.0 - 50.0,
                90..180 => 7.0 + self.rng.f64() * 2.0,
                180..196 => 8.0,
                196..199 => self.rng.f64() * 2e4 - 1e4,
                _ => (self.rng.f64() - 0.5) * 10f64.powi(self.rng.i32(0..290)),
            };
            (self.origin + offset * self.unit) * used + 0.0
        })
    }

    fn step(&mut self, spawns: usize, despawns: usize) {
        let before = self.bodies.clone();
        let points: Vec<_> = (0..spawns + 20).map(|_| self.point()).collect();
        let Self { rng, bodies, .. } = self;
        let mut batch = self.index.batch();
        for &at in &points[20..] {
            let (value, categories) = (self.next, 1 << rng.u32(..40).min(rng.u32(..5)) >> 1);
            let key = batch.insert(at, value, categories).unwrap();
            bodies.push(Body {
                key,
                value,
                at,
                categories,
            });
            self.next += 1;
        }
        let (stride, mut jumps) = (rng.f64().powi(3) * 4.0 * self.unit, points[..20].iter());
        for body in bodies.iter_mut() {
            match rng.u32(..100) {
                0 => body.at = *jumps.next().unwrap_or(&body.at),
                1 => {
                    body.categories = rng.u32(..16);
                    batch.set_categories(body.key, body.categories).unwrap();
                }
                2..40 => {
                    for (at, used) in body.at.iter_mut().zip(self.axes) {
                        *at += (rng.f64() - 0.5) * stride * used;
                    }
                }
                _ => continue,
            }
            batch.set_position(body.key, body.at).unwrap();
        }
        for _ in 0..despawns.min(bodies.len()) {
            let body = bodies.remove(rng.usize(..bodies.len()));
            assert_eq!(batch.remove(body.key), Ok(body.value));
        }
        drop(batch);
        self.check_changes(&before);
    }

    fn check_changes(&self, before: &[Body]) {
        let find = |bodies: &[Body], value| {
            let place = bodies.binary_search_by_key(&value, |body| body.value);
            place.ok().map(|place| bodies[place].at)
        };
        let expected = (0..self.next).filter_map(|value| {
            match (find(before, value), find(&self.bodies, value)) {
                (Some(_), None) => Some((Change::Removed, value)),
                (None, Some(_)) => Some((Change::Inserted, value)),
                (old, new) => (old != new).then_some((Change::Moved, value)),
            }
        });
        let listed = self
            .index
            .changes()
            .map(|(change, it)| (change, it.value()));
        assert_eq!(listed.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }

    fn check_query(&mut self) {
        let (mut centre, other) = (self.point(), self.point());
        let rng = &mut self.rng;
        if rng.u32(..8) == 0 {
            centre[rng.usize(..3)] += self.unit;
        }
        let radius = match rng.u32(..10) {
            0 => 0.0,
            1 => 10f64.powi(rng.i32(0..300)),
            2..5 => f64::from(rng.u32(..14)) * self.unit,
            _ => rng.f64().powi(2) * 20.0 * self.unit,
        };
        let mask = rng.bool().then(|| rng.u32(..16));
        let near = self.index.neighbours();
        let near = mask.map_or(near, |mask| near.in_categories(mask));
        let wanted = |body: &&Body| mask.is_none_or(|mask| body.categories & mask != 0);
        let bodies = self.bodies.iter().filter(wanted);
        let describe = |body: &Body| (squared(centre, body.at), body.value, body.key, body.at);
        let seen = |hit: &Neighbour| {
            (
                hit.distance_squared(),
                hit.value(),
                hit.key(),
                hit.position(),
            )
        };
        let mut ranked: Vec<_> = bodies.clone().map(describe).collect();
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let inside = ranked.partition_point(|body| body.0 <= radius * radius);

        let mut found = Vec::new();
        near.within(centre, radius, |hit| found.push(seen(&hit)))
            .unwrap();
        found.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert_eq!(found, ranked[..inside], "within {radius} of {centre:?}");

        let reach = rng.bool().then_some(radius);
        let ranked = &ranked[..reach.map_or(ranked.len(), |_| inside)];
        let (k, mut nearest) = ([0, 1, 2, 7, 40, usize::MAX][rng.usize(..6)], Vec::new());
        near.k_nearest(centre, k, reach, &mut nearest).unwrap();
        let nearest: Vec<_> = nearest.iter().map(seen).collect();
        assert_eq!(
            nearest,
            ranked[..k.min(ranked.len())],
            "{k} nearest {centre:?}"
        );

        let rarity = [1, 5, 300][rng.usize(..3)];
        let first = near.nearest_matching(centre, reach, |hit| hit.value() % rarity == 0);
        let expected = ranked.iter().find(|body| body.1 % rarity == 0);
        assert_eq!(first.unwrap().as_ref().map(seen).as_ref(), expected);

        let min: [f64; 3] = std::array::from_fn(|axis| centre[axis].min(other[axis]));
        let max: [f64; 3] = std::array::from_fn(|axis| centre[axis].max(other[axis]));
        let holds = |body: &&Body| (0..3).all(|i| min[i] <= body.at[i] && body.at[i] <= max[i]);
        let mut found = Vec::new();
        near.in_box(min, max, |hit| found.push(hit.value()))
            .unwrap();
        found.sort_unstable();
        assert_eq!(
            found,
            bodies
                .filter(holds)
                .map(|body| body.value)
                .collect::<Vec<_>>()
        );
    }
}

fn run(seed: u64, axes: [f64; 3], grid: impl Fn(f64, f64, f64) -> Grid) {
    let mut rng = Rng::with_seed(seed);
    let (origin, unit) = [(0.0, 1.0), (0.0, 1.0), (3e11, 0.7), (0.0, 1e-9)][seed as usize % 4];
    let grid = grid(origin - 40.0 * unit, origin + 40.0 * unit, 8.0 * unit);
    let grid = grid
        .with_hysteresis([0.0, 0.05, 0.5][seed as usize % 3])
        .unwrap();
    let mut upkeep = Upkeep::default();
    if seed % 2 == 1 {
        upkeep.target_extent = 0.01 + 0.7 * rng.f64();
        upkeep.drift_margin = [0.0, 1e6][rng.usize(..2)];
        upkeep.bulk_spawn = [1, 20, usize::MAX][rng.usize(..3)];
        upkeep.repair_budget = [0, 50, usize::MAX][rng.usize(..3)];
        upkeep.cooldown = rng.u32(..3);
    }
    let mut index = PointIndex::with_upkeep(&grid, upkeep).unwrap();
    index.record_changes(true);
    let mut world = World {
        rng,
        index,
        bodies: Vec::new(),
        next: 0,
        origin,
        unit,
        axes,
    };
    for tick in 0..48 {
        match tick {
            3 | 36 => world.step(900, 5),
            24..30 => world.step(3, 400),
            30 => world.step(0, usize::MAX),
            _ => world.step(60, 20),
        }
        let stats = world.index.stats();
        assert_eq!(stats.entries, world.bodies.len());
        assert!(
            stats.cells <= stats.clusters && stats.clusters <= stats.entries,
            "{stats:?}"
        );
        (0..8).for_each(|_| world.check_query());
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("TIERRA_SEEDS").map_or(6, |seeds| seeds.parse().unwrap())
}

#[test]
fn flat_worlds_match_brute_force() {
    for seed in seeds() {
        run(seed, [1.0, 1.0, 0.0], |min, max, cell| {
            Grid::flat([min; 2], [max; 2], cell).unwrap()
        });
    }
}

#[test]
fn worlds_on_xz_match_brute_force_with_and_without_height() {
    for seed in seeds() {
        let axes = [1.0, f64::from(seed % 5 < 3), 1.0];
        run(seed, axes, |min, max, cell| {
            Grid::flat_xz([min; 2], [max; 2], cell).unwrap()
        });
    }
}

#[test]
fn solid_worlds_match_brute_force() {
    for seed in seeds() {
        let axes = [1.0, 1.0, f64::from(seed % 5 < 4)];
        run(seed, axes, |min, max, cell| {
            Grid::new([min; 3], [max; 3], cell).unwrap()
        });
    }
}
