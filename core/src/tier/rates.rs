//! How often a dispatch visits each tier.

use std::time::Duration;

use super::{Tier, TierError, TierSet};

/// The tiers that a dispatch covers, and the period of each. Mistakes are reported when the
/// dispatch is registered.
///
/// ```
/// use tierra_core::tier::{Rates, Tier};
///
/// let rates = Rates::new().every(Tier::Full | Tier::Reduced, 1).every(Tier::Coarse, 60);
/// assert_eq!(rates.period(Tier::Coarse), Some(60));
/// assert_eq!(rates.period(Tier::Dormant), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Rates {
    periods: [u32; 4],
    pub(crate) catch_up: bool,
    pub(crate) max_step: Option<Duration>,
    mistake: Option<TierError>,
}

impl Rates {
    /// The longest period, in ticks.
    pub const MAX_PERIOD: u32 = 1 << 20;

    /// Covers no tier yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Visits each entity in `tiers` once every `period` ticks, a share of them in each tick.
    pub fn every(mut self, tiers: impl Into<TierSet>, period: u32) -> Self {
        let tiers = tiers.into();
        if tiers.is_empty() {
            self.mistake.get_or_insert(TierError::NoTiers);
        }
        if !(1..=Self::MAX_PERIOD).contains(&period) {
            self.mistake.get_or_insert(TierError::Period { period });
        }
        for tier in tiers.iter() {
            let first = std::mem::replace(&mut self.periods[tier as usize], period);
            if first != 0 && first != period {
                self.mistake.get_or_insert(TierError::TwoPeriods {
                    tier,
                    first,
                    second: period,
                });
            }
        }
        self
    }

    /// Also owes an entity the time that it spends asleep or not covered, and delivers that at its
    /// next visit. Without this, that time is dropped.
    pub fn catch_up(mut self) -> Self {
        self.catch_up = true;
        self
    }

    /// Delivers at most `limit` in one visit. The rest stays owed.
    pub fn max_step(mut self, limit: Duration) -> Self {
        self.max_step = Some(limit);
        self
    }

    /// The period of `tier`, if it is covered.
    pub fn period(&self, tier: Tier) -> Option<u32> {
        Some(self.periods[tier as usize]).filter(|&period| period != 0)
    }

    pub(crate) fn check(&self) -> Result<(), TierError> {
        match self.mistake {
            Some(mistake) => Err(mistake),
            None if self.periods == [0; 4] => Err(TierError::NoTiers),
            None if self.max_step == Some(Duration::ZERO) => Err(TierError::Zero("max_step")),
            None => Ok(()),
        }
    }
}
