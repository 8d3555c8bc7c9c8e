//! A planned batch with a chosen amount of work per chunk, on one thread and on two.

use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tierra::tile::{Batch, Domain, Execution, Op, Shape, World};

use super::{Kind, Land, medians};
use crate::board::{Figure, timed};

/// A world in which each chunk needs a fixed amount of arithmetic.
#[derive(Debug)]
pub struct Churning {
    world: World<Land>,
    batch: Batch<Land>,
    steps: usize,
    digest: u64,
}

/// A dependent chain of `steps` that reads and writes the tiles, and cannot be vectorised.
fn churn(tiles: &mut [u8], steps: usize) -> u64 {
    let mut hash = 0x9e37_79b9_7f4a_7c15_u64;
    for first in (0..steps).step_by(tiles.len()) {
        for tile in tiles.iter_mut().take(steps - first) {
            hash = (hash ^ u64::from(*tile))
                .wrapping_mul(0x2545_f491_4f6c_dd1d)
                .rotate_left(23);
            *tile = hash as u8;
        }
    }
    hash
}

impl Churning {
    /// A row of 32² chunks, with `steps` of work for each.
    pub fn new(chunks: u32, steps: usize) -> Self {
        let shape = Shape::flat([32 * chunks, 32], [32, 32]).expect("a valid shape");
        let world = World::dense(shape).expect("the world fits in memory");
        Self {
            world,
            batch: Batch::new(),
            steps,
            digest: 0,
        }
    }

    /// How many steps take this long on this machine.
    pub fn steps_in(work: Duration) -> usize {
        const STEPS: usize = 100_000;
        let mut tiles = [0; 1024];
        let once = |_| timed(|| churn(std::hint::black_box(&mut tiles), STEPS)).1;
        let best = (0..50).map(once).min().expect("there are samples");
        (STEPS as f64 * work.div_duration_f64(best)).round() as usize
    }

    /// Queues, plans and executes one operation over the world, and takes its results.
    pub fn step(&mut self, execution: Execution) {
        let (op, steps) = (
            Op::new("churn", Domain::Resident).writes::<Kind>(),
            self.steps,
        );
        let ticket =
            self.batch.push(op.run(move |_, (), mut kind| {
                churn(kind.as_mut_slice().expect("a whole chunk"), steps)
            }));
        self.batch
            .apply(&mut self.world, execution)
            .expect("a valid batch");
        let hashes = ticket.take().expect("the batch ran");
        self.digest = hashes.iter().fold(self.digest, |digest, (_, hash)| {
            digest.rotate_left(1) ^ hash
        });
    }
}

/// The microseconds of a serial batch, and of one sent to a sleeping pool, as in a game's frame.
fn measure(pool: &ThreadPool, chunks: u32, steps: usize, rounds: usize) -> [f64; 2] {
    let (mut one, mut two) = (Churning::new(chunks, steps), Churning::new(chunks, steps));
    let serial = || {
        let start = Instant::now();
        let time = timed(|| one.step(Execution::Serial)).1;
        while start.elapsed() < Duration::from_micros(500) {
            std::hint::spin_loop();
        }
        time
    };
    let times = medians(rounds, serial, || {
        timed(|| pool.install(|| two.step(Execution::Parallel))).1
    });
    let tiles = |churning: &Churning| {
        churning
            .world
            .read::<Kind>(churning.world.shape().bounds())
            .expect("a dense world")
    };
    assert!(one.digest == two.digest && tiles(&one) == tiles(&two));
    times
}

fn two_threads() -> ThreadPool {
    ThreadPoolBuilder::new()
        .num_threads(2)
        .build()
        .expect("the system can start threads")
}

pub(super) fn row() -> Figure {
    let steps = Churning::steps_in(Duration::from_micros(10));
    let [one, two] = measure(&two_threads(), 1024, steps, 61);
    Figure {
        value: one / two,
        detail: format!("1,024 chunks: one thread {one:.0} µs, two {two:.0} µs"),
    }
}

/// The least work per chunk, in doubling steps, at which two threads are a tenth faster than one.
pub(super) fn break_even() -> Figure {
    let (pool, per_microsecond) = (two_threads(), Churning::steps_in(Duration::from_micros(1)));
    let least = |chunks| {
        let mut microseconds = (-4..8).map(|power| 2f64.powi(power));
        let pays = |work: &f64| {
            let [one, two] = measure(&pool, chunks, (per_microsecond as f64 * work) as usize, 41);
            one / two >= 1.1
        };
        microseconds.find(pays).unwrap_or(f64::INFINITY)
    };
    let [few, some, many] = [16, 128, 1024].map(least);
    Figure {
        value: many,
        detail: format!("µs per chunk: {few} for 16 chunks, {some} for 128, {many} for 1,024"),
    }
}
