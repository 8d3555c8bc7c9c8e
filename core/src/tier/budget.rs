//! The frame budget, and the governor that scales observers' rings to hold it.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::TierError;

/// The time that one tick may take. Giving a simulation one turns on its timing.
#[derive(Clone)]
#[must_use]
pub struct Budget {
    pub(crate) per_tick: Duration,
    clock: Arc<dyn Fn() -> Duration + Send + Sync>,
    /// Whether the clock runs. If not, only what the game charges is known.
    pub(crate) has_clock: bool,
    scales: Option<(f64, f64)>,
}

impl Budget {
    /// Measures ticks against `per_tick` on the wall clock. Measuring changes no result.
    ///
    /// `wasm32-unknown-unknown` has no clock. There this counts only the time that the game
    /// charges, so pass the page's clock to [`with_clock`](Self::with_clock) to measure the rest.
    pub fn new(per_tick: Duration) -> Self {
        if cfg!(all(target_family = "wasm", target_os = "unknown")) {
            return Self::without_clock(per_tick);
        }
        let start = Instant::now();
        Self::with_clock(per_tick, move || start.elapsed())
    }

    pub(crate) fn without_clock(per_tick: Duration) -> Self {
        Self {
            has_clock: false,
            ..Self::with_clock(per_tick, || Duration::ZERO)
        }
    }

    /// As [`new`](Self::new), with another clock: it returns the time since any fixed moment.
    pub fn with_clock(
        per_tick: Duration,
        clock: impl Fn() -> Duration + Send + Sync + 'static,
    ) -> Self {
        Self {
            per_tick,
            clock: Arc::new(clock),
            has_clock: true,
            scales: None,
        }
    }

    /// Scales every observer's rings, by a factor from `min` to `max`, to stay within the budget.
    ///
    /// Tiers then depend on the clock, so runs are no longer repeatable.
    pub fn govern(mut self, min: f64, max: f64) -> Self {
        self.scales = Some((min, max));
        self
    }

    pub(crate) fn now(&self) -> Duration {
        (self.clock)()
    }

    pub(crate) fn check(&self) -> Result<(), TierError> {
        match self.scales {
            _ if self.per_tick.is_zero() => Err(TierError::Zero("the budget per tick")),
            Some((min, max)) if !(0.0 < min && min <= max && max.is_finite()) => {
                Err(TierError::RingScales { min, max })
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn governor(&self) -> Option<Governor> {
        self.scales.map(|(min, max)| Governor {
            min,
            max,
            scale: 1.0_f64.clamp(min, max),
            window: Vec::new(),
            ceiling: None,
            grew_from: None,
        })
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut budget = f.debug_struct("Budget");
        budget
            .field("per_tick", &self.per_tick)
            .field("scales", &self.scales);
        budget.finish_non_exhaustive()
    }
}

/// A growth that overran the budget. Cost comes in steps of whole cells, so there may be no scale
/// inside the dead band, and only this memory stops the governor from trying again for ever.
#[derive(Clone, Copy, Debug)]
struct Ceiling {
    scale: f64,
    utilisation: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Governor {
    min: f64,
    max: f64,
    scale: f64,
    window: Vec<f64>,
    /// The last scale that fitted before growth overran, and its utilisation then.
    ceiling: Option<Ceiling>,
    grew_from: Option<Ceiling>,
}

impl Governor {
    /// Ticks per decision. Their median ignores hitches, and the cost of a change of scale itself.
    const WINDOW: usize = 15;
    /// Rings grow below this utilisation and shrink above 1. In between, nothing changes.
    const GROW_BELOW: f64 = 0.7;
    /// The utilisation that a change aims for: the middle of that band.
    const AIM: f64 = 0.85;

    pub fn scale(&self) -> f64 {
        self.scale
    }

    /// Goes on from a saved scale.
    #[cfg(feature = "serde")]
    pub fn resume(&mut self, scale: f64) {
        self.scale = scale.clamp(self.min, self.max);
    }

    pub fn record(&mut self, utilisation: f64) {
        self.window.push(utilisation);
        if self.window.len() == Self::WINDOW {
            self.window.sort_unstable_by(f64::total_cmp);
            self.decide(self.window[Self::WINDOW / 2]);
            self.window.clear();
        }
    }

    fn decide(&mut self, utilisation: f64) {
        // Cost follows the area of the rings.
        let factor = (Self::AIM / utilisation).sqrt();
        let grew_from = self.grew_from.take();
        if utilisation > 1.0 {
            self.ceiling = grew_from;
            self.scale = grew_from.map_or(self.scale * factor.max(0.5), |fitted| fitted.scale);
        } else if utilisation < Self::GROW_BELOW && self.scale < self.max {
            // Only a clearly lighter load is a reason to try again.
            self.ceiling = self
                .ceiling
                .filter(|ceiling| utilisation >= 0.75 * ceiling.utilisation);
            if self.ceiling.is_none() {
                self.grew_from = Some(Ceiling {
                    scale: self.scale,
                    utilisation,
                });
                self.scale *= factor.min(1.1);
            }
        }
        self.scale = self.scale.clamp(self.min, self.max);
    }
}
