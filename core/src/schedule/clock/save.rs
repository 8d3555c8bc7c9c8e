//! A clock's saved form.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Clock, ClockError, PARTS};

#[derive(Serialize, Deserialize)]
pub(super) enum Wire {
    V1 {
        rate: f64,
        speed: f64,
        max_ticks: u32,
        paused: bool,
        parts: u64,
        ticks: u64,
        dropped: Duration,
    },
}

impl From<Clock> for Wire {
    fn from(clock: Clock) -> Self {
        Self::V1 {
            rate: clock.rate,
            speed: clock.speed,
            max_ticks: clock.max_ticks,
            paused: clock.paused,
            parts: clock.parts,
            ticks: clock.ticks,
            dropped: clock.dropped,
        }
    }
}

impl TryFrom<Wire> for Clock {
    type Error = ClockError;

    fn try_from(wire: Wire) -> Result<Self, ClockError> {
        let Wire::V1 {
            rate,
            speed,
            max_ticks,
            paused,
            parts,
            ticks,
            dropped,
        } = wire;
        if parts >= PARTS {
            return Err(ClockError::FrameTime(parts as f64 / PARTS as f64 / rate));
        }
        let mut clock = Self {
            paused,
            parts,
            ticks,
            dropped,
            ..Self::new(rate)?
        };
        clock.set_speed(speed)?;
        clock.set_max_ticks(max_ticks)?;
        Ok(clock)
    }
}
