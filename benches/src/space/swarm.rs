//! 100,000 points of which a tenth move each tick, and the queries that follow.
//!
//! Coordinates are whole 64ths, so `f32` and `f64` agree on every distance that matters, and the
//! baselines can use the faster type.

/// The side of the world.
pub const SIDE: f32 = 4096.0;
/// The side of a cell, which holds about 100 points when they are spread evenly.
pub const CELL: f32 = 128.0;
/// The queries of one tick.
pub const QUERIES: usize = 10_000;

const POINTS: usize = 100_000;
const CROWD: [f32; 2] = [SIDE / 2.0 - CELL, SIDE / 2.0 + CELL];

/// Where the points are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// Evenly over the world.
    Uniform,
    /// Four fifths of them inside four cells.
    Crowded,
}

/// One point's move.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// The point's number.
    pub point: u32,
    /// Where it was.
    pub from: [f32; 2],
    /// Where it is now.
    pub to: [f32; 2],
}

/// The work of one tick.
#[derive(Clone, Debug)]
pub struct Tick {
    /// The moves, in order of point.
    pub moves: Vec<Move>,
    /// Centres and radii, in no order.
    pub queries: Vec<([f32; 2], f32)>,
}

/// Points that each keep a heading, and go up to 1% of a cell per axis when they move.
#[derive(Clone, Debug)]
pub struct Swarm {
    points: Vec<[f32; 2]>,
    steps: Vec<[f32; 2]>,
    spread: Spread,
    rng: fastrand::Rng,
}

impl Swarm {
    /// The same swarm every time.
    pub fn new(spread: Spread) -> Self {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut draw = |[low, high]: [f32; 2]| {
            [(); 2].map(|()| rng.i32((low * 64.0) as i32..(high * 64.0) as i32) as f32 / 64.0)
        };
        Self {
            points: (0..POINTS).map(|point| draw(pen(spread, point))).collect(),
            steps: (0..POINTS)
                .map(|_| draw([-0.01 * CELL, 0.01 * CELL]))
                .collect(),
            spread,
            rng,
        }
    }

    /// Where the points are now.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.points
    }

    /// Moves a random tenth of the points.
    pub fn moves(&mut self) -> Vec<Move> {
        let moves = (0..POINTS).step_by(10).map(|first| {
            let point = first + self.rng.usize(..10);
            let (from, step) = (self.points[point], &mut self.steps[point]);
            let [low, high] = pen(self.spread, point);
            let to = [0, 1].map(|axis| {
                if !(low..high).contains(&(from[axis] + step[axis])) {
                    step[axis] = -step[axis];
                }
                from[axis] + step[axis]
            });
            self.points[point] = to;
            let point = point as u32;
            Move { point, from, to }
        });
        moves.collect()
    }

    /// The next moves, and queries around random points with about 20 hits each.
    pub fn tick(&mut self) -> Tick {
        let moves = self.moves();
        // Half a 64th on the radius keeps points off the edge, where the libraries differ.
        let radius = |side: f32, points: usize| {
            let exact = side * (19.0 / std::f32::consts::PI / points as f32).sqrt();
            ((exact * 64.0).floor() + 0.5) / 64.0
        };
        let queries = std::iter::repeat_with(|| {
            let point = self.rng.usize(..POINTS);
            let centre = self.points[point];
            if self.spread == Spread::Uniform {
                return Some((centre, radius(SIDE, POINTS)));
            } else if pen(self.spread, point) == CROWD {
                return Some((centre, radius(2.0 * CELL, POINTS / 5 * 4)));
            }
            // A wide query that reached the crowd would have thousands of hits.
            let wide = radius(SIDE, POINTS / 5);
            let clear = centre
                .iter()
                .any(|at| (at - SIDE / 2.0).abs() > CELL + wide);
            clear.then_some((centre, wide))
        });
        let queries = queries.flatten().take(QUERIES).collect();
        Tick { moves, queries }
    }
}

/// The interval that a point stays in on both axes.
fn pen(spread: Spread, point: usize) -> [f32; 2] {
    match spread == Spread::Crowded && !point.is_multiple_of(5) {
        true => CROWD,
        false => [0.0, SIDE],
    }
}
