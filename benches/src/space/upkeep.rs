//! What each part of cluster upkeep is worth: the same histories, with one part turned off.

use std::time::Duration;

use fastrand::Rng;
use tierra::space::{Grid, PointIndex, PointKey, Upkeep};

use crate::board::{Board, Figure, timed};

/// Points in a world of 64 × 64 cells of side 1.
#[derive(Clone, Copy, Debug)]
struct Scene {
    name: &'static str,
    points: usize,
    /// The side of the square that they stay in.
    side: f64,
    /// The most that one moves along an axis in a tick.
    speed: f64,
    /// One in this many moves.
    movers: usize,
    /// How many start close together and share a heading.
    herd: usize,
    /// How many are replaced in every tick.
    turnover: usize,
}

const TICKS: usize = 150;

#[rustfmt::skip]
const SCENES: [Scene; 6] = {
    let base = Scene { name: "", points: 12_000, side: 2.0, speed: 0.0, movers: 1, herd: 1, turnover: 0 };
    [
        Scene { name: "city", points: 40_000, side: 12.0, speed: 0.01, ..base },
        Scene { name: "crowd", points: 24_000, side: 1.0, speed: 0.0005, ..base },
        Scene { name: "stampede", speed: 0.01, ..base },
        Scene { name: "couriers", points: 24_000, speed: 0.05, movers: 100, ..base },
        Scene { name: "herds", side: 6.0, speed: 0.002, herd: 6, turnover: 60, ..base },
        Scene { name: "spawns", turnover: 4000, ..base },
    ]
};

type Change = fn(&mut Upkeep);

const PARTS: [(&str, Change); 7] = [
    ("target_extent", |it| it.target_extent = 0.75),
    ("drift_margin", |it| it.drift_margin = 1e6),
    ("bulk_spawn", |it| it.bulk_spawn = usize::MAX),
    ("resort_extent", |it| it.resort_extent = 1.0),
    ("resort_candidates", |it| it.resort_candidates = 1e6),
    ("repair_budget", |it| it.repair_budget = 0),
    ("cooldown", |it| it.cooldown = 0),
];

impl Scene {
    /// The positions and headings of `count` new points.
    fn spawn(&self, rng: &mut Rng, count: usize) -> Vec<[[f64; 2]; 2]> {
        let mut points = Vec::new();
        while points.len() < count {
            let centre = [(); 2].map(|()| rng.f64() * (self.side - 0.01));
            let heading = [(); 2].map(|()| (2.0 * rng.f64() - 1.0) * self.speed);
            let member = |_| [centre.map(|at| at + 0.01 * rng.f64()), heading];
            points.extend((0..self.herd).map(member));
        }
        points
    }
}

/// One index, and the time that it has taken.
struct Player {
    index: PointIndex,
    keys: Vec<PointKey>,
    time: Duration,
}

impl Player {
    fn new(upkeep: Upkeep, points: &[[[f64; 2]; 2]]) -> Self {
        let grid = Grid::flat([0.0; 2], [64.0; 2], 1.0).expect("a valid grid");
        let mut index = PointIndex::with_upkeep(&grid, upkeep).expect("valid settings");
        let mut batch = index.batch();
        let insert = |[at, _]: &[[f64; 2]; 2]| batch.insert(*at, 0, 1).expect("a finite point");
        let keys = points.iter().map(insert).collect();
        drop(batch);
        let time = Duration::ZERO;
        Self { index, keys, time }
    }

    /// Replaces some points, moves all, queries around some, and returns the number of hits.
    fn tick(&mut self, points: &[[[f64; 2]; 2]], new: &std::ops::Range<usize>, radius: f64) -> u64 {
        let (hits, time) = timed(|| {
            let mut batch = self.index.batch();
            for (place, (key, &[at, _])) in self.keys.iter_mut().zip(points).enumerate() {
                if new.contains(&place) {
                    batch.remove(*key).expect("a live key");
                    *key = batch.insert(at, 0, 1).expect("a finite point");
                } else {
                    batch.set_position(*key, at).expect("a live key");
                }
            }
            drop(batch);
            let (near, mut hits) = (self.index.neighbours(), 0);
            for &[at, _] in points.iter().step_by(13) {
                let asked = near.within(at, radius, |_| hits += 1);
                asked.expect("a valid query");
            }
            hits
        });
        self.time += time;
        hits
    }
}

/// For each part, the time of a scene without it ÷ with the defaults.
fn play(scene: &Scene) -> Vec<f64> {
    let mut rng = Rng::with_seed(11);
    let mut points = scene.spawn(&mut rng, scene.points);
    let settings = PARTS.iter().map(|(_, turn_off)| {
        let mut upkeep = Upkeep::default();
        turn_off(&mut upkeep);
        upkeep
    });
    let settings = settings.chain([Upkeep::default()]);
    let mut players = Vec::from_iter(settings.map(|upkeep| Player::new(upkeep, &points)));
    let radius = scene.side * (20.0 / std::f64::consts::PI / scene.points as f64).sqrt();
    for tick in 0..TICKS {
        for [at, heading] in points.iter_mut().step_by(scene.movers) {
            for (at, step) in at.iter_mut().zip(heading) {
                if !(0.0..scene.side).contains(&(*at + *step)) {
                    *step = -*step;
                }
                *at += *step;
            }
        }
        let first = tick * scene.turnover % scene.points;
        let new = first..first + scene.turnover;
        points[new.clone()].copy_from_slice(&scene.spawn(&mut rng, scene.turnover));
        let hits = Vec::from_iter(players.iter_mut().map(|it| it.tick(&points, &new, radius)));
        assert!(hits.iter().all(|&count| count == hits[0]));
    }
    let usual = players.pop().expect("the defaults play last").time;
    let ratio = |player: &Player| player.time.div_duration_f64(usual);
    players.iter().map(ratio).collect()
}

/// Each row is the greatest slowdown over the scenes.
pub(super) fn rows(board: &mut Board) {
    let played = std::cell::LazyCell::new(|| SCENES.each_ref().map(play));
    for (place, (part, _)) in PARTS.iter().enumerate() {
        board.row(&format!("upkeep.{part}"), || {
            let ratios = played.each_ref().map(|ratios| ratios[place]);
            let named = SCENES.iter().zip(ratios);
            let named = named.map(|(scene, ratio)| format!("{} {ratio:.2}", scene.name));
            Figure {
                value: ratios.into_iter().fold(0.0, f64::max),
                detail: Vec::from_iter(named).join(", "),
            }
        });
    }
}
