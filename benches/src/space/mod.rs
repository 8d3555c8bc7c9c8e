//! Neighbour queries against rstar, kiddo and flat_spatial, and checkerboard passes.

pub mod contenders;
pub mod diffusion;
pub mod swarm;
pub mod tracked;
mod upkeep;

use std::time::Duration;

use crate::board::{Board, Figure, timed};
use contenders::{Contender, Flat, Kiddo, Ours, Rstar};
use swarm::{Spread, Swarm, Tick};

/// Measures the rows that were asked for.
pub fn rows(board: &mut Board) {
    tracked::rows(board);
    board.row("space.uniform", || against_the_best(Spread::Uniform));
    board.row("space.crowded", || against_the_best(Spread::Crowded));
    upkeep::rows(board);
    board.row("checker.threads", diffusion::on_entities);
    board.row("checker.layer", diffusion::on_a_layer);
}

/// A swarm after 1,000 ticks, our index that lived through them, and then the baselines. Those
/// are built afresh, so they carry no wear, and flat_spatial comes in several cell sizes.
pub fn aged(spread: Spread) -> (Swarm, Ours, Vec<Box<dyn Contender>>) {
    let mut swarm = Swarm::new(spread);
    let mut ours = Ours::new(swarm.points());
    for _ in 0..1000 {
        ours.apply(&swarm.moves());
    }
    let points = swarm.points();
    let mut baselines: Vec<Box<dyn Contender>> =
        vec![Box::new(Rstar::new(points)), Box::new(Kiddo::new(points))];
    let sizes = match spread {
        Spread::Uniform => [32, 48, 64, 96],
        Spread::Crowded => [8, 12, 16, 24],
    };
    baselines.extend(sizes.map(|size| Box::new(Flat::new(points, size)) as _));
    (swarm, ours, baselines)
}

#[derive(Default)]
struct Clock {
    moves: Duration,
    total: Duration,
    worst: Duration,
}

impl Clock {
    /// Returns the number of hits and a checksum of them.
    fn run(&mut self, contender: &mut dyn Contender, ticks: &[Tick]) -> (u64, u64) {
        ticks.iter().fold((0, 0), |(hits, sum), tick| {
            let ((), moves) = timed(|| contender.apply(&tick.moves));
            let (found, queries) = timed(|| contender.query(&tick.queries));
            self.moves += moves;
            self.total += moves + queries;
            self.worst = self.worst.max(moves + queries);
            (hits + found.0, sum ^ found.1)
        })
    }
}

fn against_the_best(spread: Spread) -> Figure {
    const ROUNDS: u32 = 5;
    const TICKS: u32 = 12;
    let (mut swarm, mut ours, mut baselines) = aged(spread);
    let mut clock = Clock::default();
    let mut clocks: Vec<_> = baselines.iter().map(|_| Clock::default()).collect();
    let mut hits = 0;
    for _ in 0..ROUNDS {
        let ticks: Vec<_> = (0..TICKS).map(|_| swarm.tick()).collect();
        let found = clock.run(&mut ours, &ticks);
        hits += found.0;
        for (baseline, clock) in baselines.iter_mut().zip(&mut clocks) {
            assert_eq!(
                clock.run(&mut **baseline, &ticks),
                found,
                "{}",
                baseline.name()
            );
        }
    }
    let mean = |total: Duration| total.as_secs_f64() * 1e3 / f64::from(ROUNDS * TICKS);
    let best = clocks.iter().map(|clock| clock.total).min();
    let others = baselines.iter().zip(&clocks);
    let others = others.map(|(it, clock)| format!("{} {:.2} ms", it.name(), mean(clock.total)));
    Figure {
        value: mean(best.expect("there are baselines")) / mean(clock.total),
        detail: format!(
            "ours {:.2} ms (moves {:.2}, worst tick {:.2}), {}; {:.1} hits per query, {:.1} \
             candidates per hit",
            mean(clock.total),
            mean(clock.moves),
            clock.worst.as_secs_f64() * 1e3,
            others.collect::<Vec<_>>().join(", "),
            hits as f64 / f64::from(ROUNDS * TICKS) / swarm::QUERIES as f64,
            ours.index.stats().candidates_per_hit,
        ),
    }
}
