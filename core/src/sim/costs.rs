//! What the previous tick cost.

use std::sync::Arc;
use std::time::Duration;

use crate::tier::TierSet;

/// What one dispatch did in one tick.
#[derive(Clone, Debug)]
pub struct SystemCost {
    pub(super) name: Arc<str>,
    pub(super) visits: [usize; 4],
    pub(super) times: [Duration; 4],
}

impl SystemCost {
    /// The name that the dispatch was registered under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The entities that it selected in `tiers`, before the host's own filters.
    pub fn visits(&self, tiers: impl Into<TierSet>) -> usize {
        tiers
            .into()
            .iter()
            .map(|tier| self.visits[tier as usize])
            .sum()
    }

    /// The time that it spent on `tiers`.
    pub fn time(&self, tiers: impl Into<TierSet>) -> Duration {
        tiers
            .into()
            .iter()
            .map(|tier| self.times[tier as usize])
            .sum()
    }
}

/// The cost of one finished tick: its boundary, and the systems that ran after it.
///
/// Times are zero unless the simulation has a [`Budget`](crate::tier::Budget).
#[derive(Clone, Debug, Default)]
pub struct Costs {
    pub(super) boundary: Duration,
    pub(super) charged: Duration,
    pub(super) systems: Vec<SystemCost>,
    pub(super) budget: Option<Duration>,
}

impl Costs {
    /// Each dispatch, in the order of registration.
    pub fn systems(&self) -> &[SystemCost] {
        &self.systems
    }

    /// The visits of all dispatches in `tiers`.
    pub fn visits(&self, tiers: impl Into<TierSet>) -> usize {
        let tiers = tiers.into();
        self.systems.iter().map(|system| system.visits(tiers)).sum()
    }

    /// The time of all dispatches in `tiers`.
    pub fn time(&self, tiers: impl Into<TierSet>) -> Duration {
        let tiers = tiers.into();
        self.systems.iter().map(|system| system.time(tiers)).sum()
    }

    /// Tierra's own time: the `tick` call, and choosing each dispatch's entities.
    pub fn overhead(&self) -> Duration {
        self.boundary
    }

    /// The overhead, all dispatches, and whatever the game charged.
    pub fn total(&self) -> Duration {
        (self.boundary + self.time(TierSet::ALL)).saturating_add(self.charged)
    }

    /// The total as a share of the budget, if there is one.
    pub fn utilisation(&self) -> Option<f64> {
        self.budget
            .map(|budget| self.total().div_duration_f64(budget))
    }
}
