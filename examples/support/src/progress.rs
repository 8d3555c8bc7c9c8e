//! Progress on long runs.

use std::time::{Duration, Instant};

/// Prints a line to stderr every two seconds, so a short run prints nothing.
#[derive(Debug)]
pub struct Progress {
    unit: &'static str,
    total: u64,
    last: Instant,
}

impl Progress {
    /// Counts up to `total` of `unit`.
    pub fn new(unit: &'static str, total: u64) -> Self {
        Self {
            unit,
            total,
            last: Instant::now(),
        }
    }

    /// Says that `done` are finished.
    pub fn update(&mut self, done: u64) {
        if self.last.elapsed() >= Duration::from_secs(2) {
            eprintln!("{done} of {} {}", self.total, self.unit);
            self.last = Instant::now();
        }
    }
}
