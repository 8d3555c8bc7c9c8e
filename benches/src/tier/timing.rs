//! Mean and worst tick times.

use std::fmt;
use std::time::{Duration, Instant};

/// The time that a kind of tick takes.
#[derive(Clone, Copy, Debug)]
pub struct TickTime {
    /// The mean, in microseconds.
    pub mean: f64,
    /// The longest.
    pub worst: Duration,
}

impl TickTime {
    /// Runs `tick` 600 times, in several rounds if they are short, and returns the round with the
    /// median mean.
    pub fn of(tick: impl FnMut()) -> Self {
        Self::rounds(600, 7, tick)
    }

    /// As [`of`](Self::of), for exactly one round of `ticks`.
    pub fn once(ticks: u32, tick: impl FnMut()) -> Self {
        Self::rounds(ticks, 1, tick)
    }

    fn rounds(ticks: u32, most: usize, mut tick: impl FnMut()) -> Self {
        let (started, mut rounds) = (Instant::now(), Vec::new());
        while rounds.is_empty() || (rounds.len() < most && started.elapsed().as_millis() < 400) {
            let start = Instant::now();
            let (mut last, mut worst) = (start, Duration::ZERO);
            for _ in 0..ticks {
                tick();
                let now = Instant::now();
                (worst, last) = (worst.max(now - last), now);
            }
            rounds.push(Self {
                mean: (last - start).as_secs_f64() * 1e6 / f64::from(ticks),
                worst,
            });
        }
        rounds.sort_by(|a, b| a.mean.total_cmp(&b.mean));
        rounds[rounds.len() / 2]
    }

    /// The ratio of two means, with both named in the detail.
    pub fn ratio(
        (top_name, top): (&str, Self),
        (bottom_name, bottom): (&str, Self),
    ) -> crate::board::Figure {
        let detail = format!("{top_name} {top}; {bottom_name} {bottom}");
        crate::board::Figure {
            value: top.mean / bottom.mean,
            detail,
        }
    }
}

impl fmt::Display for TickTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:.1} µs (worst {} µs)",
            self.mean,
            self.worst.as_micros()
        )
    }
}
