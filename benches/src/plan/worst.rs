//! Finds a workload's worst tick, without the machine's own hitches.

use std::fmt;

use crate::agent::window::{Ticks, median};

/// Every run does the same work in the same tick. So a tick's least time over a few runs keeps the
/// workload's hitches, and drops those of the machine.
pub const RUNS: usize = 3;

/// Each tick's least time, in microseconds.
pub struct Times(Vec<f64>);

impl Times {
    pub fn least_of(mut run: impl FnMut(&mut Ticks)) -> Self {
        let runs = [(); RUNS].map(|()| {
            let mut ticks = Ticks::default();
            run(&mut ticks);
            ticks.times
        });
        let least =
            |tick: usize| (runs.iter()).fold(f64::INFINITY, |least, run| least.min(run[tick]));
        Self((0..runs[0].len()).map(least).collect())
    }

    /// The longest time, and its tick.
    pub fn worst(&self) -> (f64, usize) {
        let ticks = self.0.iter().copied().zip(1..);
        ticks.max_by(|a, b| a.0.total_cmp(&b.0)).expect("a tick")
    }

    pub fn median(&self) -> f64 {
        median(self.0.clone())
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ((worst, tick), median, ticks) = (self.worst(), self.median(), self.0.len());
        write!(
            f,
            "worst {worst:.0} µs in tick {tick} of {ticks}, median {median:.0} µs"
        )
    }
}
