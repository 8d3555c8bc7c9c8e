//! Times a crowd's steady ticks, a few at a time.

use std::fmt;

use super::{Crowd, Host};
use crate::board::{Figure, timed};

pub const AGENTS: usize = 10_000;
/// Agents get new goals between windows of ticks, so that no timed tick has to plan for them.
pub const WINDOW: usize = 16;
pub const WINDOWS: usize = 12;

/// The times of some ticks in microseconds, and the agents that they moved.
#[derive(Default)]
pub struct Ticks {
    pub times: Vec<f64>,
    moved: usize,
}

impl Ticks {
    pub fn run(&mut self, tick: impl FnOnce() -> usize) {
        let (moved, time) = timed(tick);
        self.times.push(time.as_secs_f64() * 1e6);
        self.moved += moved;
    }

    /// The mean tick of the median window.
    pub fn mean(&self) -> f64 {
        let mean = |window: &[f64]| window.iter().sum::<f64>() / window.len() as f64;
        median(self.times.chunks(WINDOW).map(mean).collect())
    }

    pub fn worst(&self) -> f64 {
        self.times.iter().copied().fold(0.0, f64::max)
    }

    pub fn moved(&self) -> usize {
        self.moved / self.times.len()
    }
}

impl fmt::Display for Ticks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mean, worst, moved) = (self.mean(), self.worst(), self.moved());
        write!(f, "{mean:.1} µs (worst {worst:.0} µs, {moved} move)")
    }
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn ratio((top_name, top): (&str, &Ticks), (bottom_name, bottom): (&str, &Ticks)) -> Figure {
    Figure {
        value: top.mean() / bottom.mean(),
        detail: format!("{top_name} {top}; {bottom_name} {bottom}"),
    }
}

/// Times one window of a crowd whose members all have far enough to go.
pub fn window<H: Host>(
    crowd: &mut Crowd<H>,
    ticks: &mut Ticks,
    mut before: impl FnMut(&mut Crowd<H>),
) {
    crowd.tick();
    for _ in 0..WINDOW {
        ticks.run(|| {
            before(crowd);
            crowd.tick()
        });
    }
}

pub fn assert_steady<H: Host>(crowd: &Crowd<H>, ticks: &Ticks) {
    let agents = crowd.positions().len();
    assert!(ticks.moved() * 10 >= agents * 9, "{ticks}");
}
