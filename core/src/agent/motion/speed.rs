//! The two kinds of speed, and the time that each gives a step.

use crate::agent::table::TICK;
use crate::agent::watch::Watch;
use crate::agent::{Agent, AgentError};
use crate::path::Cost;

/// The most steps that an agent takes in one tick, however fast it is and however long the tick.
pub(in crate::agent) const MOST_STEPS_PER_TICK: u64 = 1024;
/// The longest time that a clock is put forward by, so that none overflows.
pub(super) const LONGEST: u64 = 1 << 56;

/// A speed, in the 32 bits that components, bodies and saves have for it.
///
/// With the top bit clear it is the time of any step. With that bit set the agent is *timed*, and
/// the rest are those of an `f32`, in tiles per second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agent) struct Speed(pub u32);

impl Speed {
    const TIMED: u32 = 1 << 31;

    #[inline(always)]
    pub fn is_timed(self) -> bool {
        self.0 & Self::TIMED != 0
    }

    #[inline(always)]
    fn tiles_per_second(self) -> Option<f32> {
        self.is_timed()
            .then(|| f32::from_bits(self.0 & !Self::TIMED))
    }

    /// Whether an [`Agent`] can have it.
    #[cfg(any(feature = "diagnostics", feature = "serde"))]
    pub fn is_valid(self) -> bool {
        match self.tiles_per_second() {
            Some(speed) => Agent::new().with_tiles_per_second(speed).is_ok(),
            None => (1 << 12..=1 << 30).contains(&self.0),
        }
    }

    /// The time of a step of this cost, when a tick is so many nanoseconds long.
    ///
    /// Products and quotients of floats are the same on every processor, and the result is whole,
    /// so clocks never drift apart. It is rounded up, so that no step comes a tick too early.
    #[inline]
    pub fn time_for(self, cost: Cost, tick_nanos: u64) -> u64 {
        let Some(speed) = self.tiles_per_second() else {
            return self.0.into();
        };
        let units_per_tick = f64::from(speed) * (Cost::STRAIGHT.units() as f64 * tick_nanos as f64);
        let time = cost.units() as f64 * (TICK as f64 * 1e9) / units_per_tick;
        // The slack keeps an exact quotient from being rounded up for an error in its last bit.
        ((time + (1.0 - 1e-6)) as u64).clamp(TICK / MOST_STEPS_PER_TICK, LONGEST)
    }
}

impl Agent {
    /// The lowest speed in tiles per second.
    pub const MIN_TILES_PER_SECOND: f32 = 1.0 / 1024.0;
    /// The highest speed in tiles per second.
    pub const MAX_TILES_PER_SECOND: f32 = 1024.0;

    /// Sets the speed over tiles of cost 1, in the seconds that [`Sim::tick`](crate::sim::Sim::tick)
    /// is given. It replaces [`with_speed`](Self::with_speed).
    ///
    /// A step takes as long as it is dear: twice the time onto a tile of cost 2, and √2 times on
    /// a diagonal. So the cheapest route is also the quickest.
    pub fn with_tiles_per_second(mut self, speed: f32) -> Result<Self, AgentError> {
        if !(Self::MIN_TILES_PER_SECOND..=Self::MAX_TILES_PER_SECOND).contains(&speed) {
            return Err(AgentError::TilesPerSecond(speed));
        }
        (self.interval, self.watch) = (speed.to_bits() | Speed::TIMED, Watch::NONE);
        Ok(self)
    }

    /// The speed that [`with_tiles_per_second`](Self::with_tiles_per_second) gave it, if any.
    pub fn tiles_per_second(&self) -> Option<f32> {
        Speed(self.interval).tiles_per_second()
    }

    /// The steps per tick. It is 0 for an agent whose speed is in tiles per second.
    pub fn speed(&self) -> f32 {
        match Speed(self.interval).is_timed() {
            true => 0.0,
            false => TICK as f32 / self.interval as f32,
        }
    }
}
