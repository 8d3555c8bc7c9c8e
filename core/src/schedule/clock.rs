//! Turns frame times into whole ticks.

#[cfg(feature = "serde")]
mod save;

use std::time::Duration;

/// The parts into which a tick is divided. Every number up to 16 divides it, so frames at the usual
/// display rates add up to whole ticks exactly, and integers keep long runs from drifting.
const PARTS: u64 = 720_720_000_000;

/// Why a [`Clock`] refused a value. The clock is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ClockError {
    /// The tick rate is out of range, or not a number.
    #[error("a tick rate of {0} per second is not between 1e-6 and 1e6")]
    Rate(f64),
    /// The frame time is negative or not finite.
    #[error("a frame time of {0} s is negative or not finite")]
    FrameTime(f64),
    /// The speed is negative or not finite.
    #[error("a speed of {0} is negative or not finite")]
    Speed(f64),
    /// A cap of zero would never let a tick run.
    #[error("the cap on ticks per frame is zero")]
    ZeroCap,
}

/// What one frame is worth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use = "the ticks are consumed whether or not you run them"]
pub struct Advance {
    /// How many ticks to run now.
    pub ticks: u32,
    /// Simulated time that was given up to stay within the cap, saturating.
    pub dropped: Duration,
    /// As [`Clock::fraction`].
    pub fraction: f64,
}

/// A fixed-step clock. It never reads the system's time, and is plain data.
///
/// ```
/// use tierra_core::schedule::Clock;
///
/// let mut clock = Clock::new(20.0)?;
/// let frame = clock.advance(0.125)?;
/// assert_eq!((frame.ticks, frame.fraction), (2, 0.5));
/// # Ok::<(), tierra_core::schedule::ClockError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(into = "save::Wire", try_from = "save::Wire"))]
pub struct Clock {
    rate: f64,
    speed: f64,
    max_ticks: u32,
    paused: bool,
    /// Progress towards the next tick, below `PARTS`.
    parts: u64,
    ticks: u64,
    dropped: Duration,
}

impl Clock {
    /// A running clock with `rate` ticks per second, at speed 1 and at most 8 ticks per frame.
    pub fn new(rate: f64) -> Result<Self, ClockError> {
        let mut clock = Self {
            rate: 1.0,
            speed: 1.0,
            max_ticks: 8,
            paused: false,
            parts: 0,
            ticks: 0,
            dropped: Duration::ZERO,
        };
        clock.set_rate(rate)?;
        Ok(clock)
    }

    /// Takes a frame's length in seconds. Whole ticks beyond the cap are dropped and reported; the
    /// fraction of a tick is carried. While paused, the time is ignored.
    pub fn advance(&mut self, seconds: f64) -> Result<Advance, ClockError> {
        if !(seconds.is_finite() && seconds >= 0.0) {
            return Err(ClockError::FrameTime(seconds));
        }
        let speed = if self.paused { 0.0 } else { self.speed };
        let earned = (seconds * speed * self.rate * PARTS as f64).round() as u128;
        let parts = earned.saturating_add(self.parts.into());
        let due = parts / u128::from(PARTS);
        let ticks = due.min(self.max_ticks.into()) as u32;
        let excess = (due - u128::from(ticks)) as f64 / self.rate;
        let dropped = Duration::try_from_secs_f64(excess).unwrap_or(Duration::MAX);

        self.parts = (parts % u128::from(PARTS)) as u64;
        self.ticks = self.ticks.saturating_add(ticks.into());
        self.dropped = self.dropped.saturating_add(dropped);
        Ok(Advance {
            ticks,
            dropped,
            fraction: self.fraction(),
        })
    }

    /// The simulated length of a tick, to the nearest nanosecond. Speed does not change it.
    pub fn step(&self) -> Duration {
        Duration::from_secs_f64(1.0 / self.rate)
    }

    /// How far the next tick has come, from 0 up to but not including 1, for drawing between the
    /// last two states.
    pub fn fraction(&self) -> f64 {
        self.parts as f64 / PARTS as f64
    }

    /// All the ticks handed out so far.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// All the simulated time dropped so far.
    pub fn dropped(&self) -> Duration {
        self.dropped
    }

    /// Ticks per simulated second.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Changes the tick rate, keeping the [`fraction`](Self::fraction).
    pub fn set_rate(&mut self, rate: f64) -> Result<(), ClockError> {
        if !(1e-6..=1e6).contains(&rate) {
            return Err(ClockError::Rate(rate));
        }
        self.rate = rate;
        Ok(())
    }

    /// Simulated seconds per second of frame time.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Multiplies the number of ticks that a frame earns. The cap stays as it is.
    pub fn set_speed(&mut self, speed: f64) -> Result<(), ClockError> {
        if !(speed.is_finite() && speed >= 0.0) {
            return Err(ClockError::Speed(speed));
        }
        self.speed = speed;
        Ok(())
    }

    /// The most ticks that one frame can get.
    pub fn max_ticks(&self) -> u32 {
        self.max_ticks
    }

    /// Caps the ticks of one frame, so that a slow frame cannot cause a slower one.
    pub fn set_max_ticks(&mut self, ticks: u32) -> Result<(), ClockError> {
        if ticks == 0 {
            return Err(ClockError::ZeroCap);
        }
        self.max_ticks = ticks;
        Ok(())
    }

    /// Whether frames earn nothing.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Pauses or resumes, keeping the speed and the [`fraction`](Self::fraction).
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }
}
