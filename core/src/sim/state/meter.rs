//! Times ticks against the budget. Without a budget, it never reads a clock.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::sim::{Costs, SystemCost};
use crate::tier::{Budget, Governor};

#[derive(Debug)]
pub(crate) struct Meter {
    budget: Option<Budget>,
    governor: Option<Governor>,
    /// What the previous tick cost.
    costs: Costs,
    /// Nanoseconds that the game has charged to the current tick.
    charged: AtomicU64,
    /// What the current tick's boundary took.
    boundary: Duration,
}

impl Meter {
    pub fn new(budget: Option<Budget>) -> Self {
        Self {
            governor: budget.as_ref().and_then(Budget::governor),
            budget,
            costs: Costs::default(),
            charged: AtomicU64::new(0),
            boundary: Duration::ZERO,
        }
    }

    /// The budget's clock, or zero without a budget.
    #[inline]
    pub fn now(&self) -> Duration {
        self.budget.as_ref().map_or(Duration::ZERO, Budget::now)
    }

    #[inline]
    pub fn since(&self, started: Duration) -> Duration {
        self.now().saturating_sub(started)
    }

    pub fn costs(&self) -> &Costs {
        &self.costs
    }

    pub fn charge(&self, time: Duration) {
        let nanos = time.as_nanos().try_into().unwrap_or(u64::MAX);
        _ = (self.charged).fetch_update(Relaxed, Relaxed, |sum| Some(sum.saturating_add(nanos)));
    }

    pub fn ring_scale(&self) -> f64 {
        self.governor.as_ref().map_or(1.0, Governor::scale)
    }

    #[cfg(feature = "serde")]
    pub fn restore_ring_scale(&mut self, scale: f64) {
        self.governor.iter_mut().for_each(|it| it.resume(scale));
    }

    /// One that has timed nothing, and has the same scale.
    #[cfg(feature = "serde")]
    pub fn copy(&self) -> Self {
        let mut copy = Self::new(self.budget.clone());
        copy.restore_ring_scale(self.ring_scale());
        copy
    }

    pub fn finish_boundary(&mut self, started: Duration) {
        self.boundary = self.since(started);
    }

    /// Adds up a finished tick, from each dispatch's cost and the time that its selection took.
    pub fn close_tick(&mut self, dispatches: impl Iterator<Item = (SystemCost, Duration)>) {
        let costs = &mut self.costs;
        costs.boundary = self.boundary;
        costs.charged = Duration::from_nanos(std::mem::take(self.charged.get_mut()));
        costs.budget = self.budget.as_ref().map(|budget| budget.per_tick);
        costs.systems.clear();
        for (cost, overhead) in dispatches {
            costs.boundary += overhead;
            costs.systems.push(cost);
        }
        // A tick that nobody measured is no sign that there is time to spare.
        let has_clock = self.budget.as_ref().is_some_and(|it| it.has_clock);
        let utilisation = (costs.utilisation()).filter(|_| has_clock || !costs.charged.is_zero());
        if let Some((governor, utilisation)) = self.governor.as_mut().zip(utilisation) {
            governor.record(utilisation);
        }
    }
}

#[cfg(test)]
#[test]
fn without_a_clock_the_governor_goes_by_charges_alone() {
    let budget = Budget::without_clock(Duration::from_millis(1)).govern(0.5, 2.0);
    let mut meter = Meter::new(Some(budget));
    for (charge, scale) in [(0, 1.0), (10, 0.5)] {
        for _ in 0..60 {
            meter.charge(Duration::from_millis(charge));
            meter.close_tick(std::iter::empty());
        }
        assert_eq!(meter.ring_scale(), scale);
    }
}
