//! The choices that are fixed when a simulation is built.

use super::state::MarkerSpread;
use super::state::Share;
use crate::tier::{Budget, Sleep, Tier, TierError, TierSet};

/// How to find position writes that Tierra cannot know of.
///
/// Entities that carry a tier marker, or that a dispatch visited, are always checked. So are those
/// passed to `moved`. The sweep is for all the others, and there is no default, because every choice
/// costs either time or freshness.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sweep {
    /// Checks every entity in every tick: never stale, but it costs a scan of the world.
    All,
    /// Checks this many entities per tick, in turn.
    PerTick(u32),
    /// Checks no others. Call `moved` after such a write.
    Off,
}

/// A simulation's settings. A bare [`Sweep`] converts into the defaults.
#[derive(Clone, Debug)]
#[must_use]
pub struct Settings {
    pub(crate) sweep: Sweep,
    markers: Option<TierSet>,
    pub(crate) marker_spread: Option<MarkerSpread>,
    pub(crate) sleep: Option<Sleep>,
    pub(crate) budget: Option<Budget>,
    pub(crate) reorder: Option<u32>,
    pub(crate) deltas: Option<u32>,
    pub(crate) share: Share,
}

impl Settings {
    /// Marks the full tier, with no sleep, no budget and no reordering.
    pub fn new(sweep: Sweep) -> Self {
        Self {
            sweep,
            markers: Some(Tier::Full.into()),
            marker_spread: None,
            sleep: None,
            budget: None,
            reorder: None,
            deltas: None,
            share: Share::ALL,
        }
    }

    /// The tiers whose awake entities carry a marker component. Mark those that run every tick:
    /// the host then keeps them together, and they are checked for movement in every tick.
    pub fn markers(mut self, tiers: impl Into<TierSet>) -> Self {
        self.markers = Some(tiers.into());
        self
    }

    /// Marks no tier, so that a change of tier never moves a host's rows.
    pub fn without_markers(mut self) -> Self {
        self.markers = None;
        self
    }

    /// Shares a burst of marker changes out over `ticks`, so that no one tick moves all their rows
    /// in the host. A tick still makes a hundred or so changes at once.
    ///
    /// It changes no result of Tierra's: dispatches, position checks and reports follow the true
    /// tiers at once. But a marker component may be up to `ticks - 1` ticks late, and a restore or a
    /// rewind makes it punctual. So leave this off if your own queries filter by markers, and need
    /// them to be exact or repeatable.
    pub fn spread_markers(mut self, ticks: u32) -> Self {
        /// Moving so many rows takes about as long as the slower pass that late markers need.
        const AT_LEAST: usize = 128;
        self.marker_spread = Some(MarkerSpread {
            ticks,
            at_least: AT_LEAST,
        });
        self
    }

    /// Lets idle entities sleep.
    pub fn sleep(mut self, sleep: Sleep) -> Self {
        self.sleep = Some(sleep);
        self
    }

    /// Times every tick and system against `budget`.
    pub fn budget(mut self, budget: Budget) -> Self {
        self.budget = Some(budget);
        self
    }

    /// Once churn has scattered the host's rows, puts them back in the order in which amortised
    /// dispatches visit them, `rows_per_tick` at a time. The rows of a realm that has a dispatch of
    /// its own end up together. It changes no result.
    pub fn reorder_rows(mut self, rows_per_tick: u32) -> Self {
        self.reorder = Some(rows_per_tick);
        self
    }

    /// Publishes spawns, moves and despawns for entity readers. One that falls more than `history`
    /// ticks behind starts again from a snapshot. It changes no result.
    pub fn deltas(mut self, history: u32) -> Self {
        self.deltas = Some(history);
        self
    }

    pub(crate) fn marked(&self) -> TierSet {
        self.markers.unwrap_or(TierSet::EMPTY)
    }

    pub(crate) fn check(&self) -> Result<(), TierError> {
        if self.sweep == Sweep::PerTick(0) {
            return Err(TierError::Zero("the entities per tick of a sweep"));
        }
        if self.reorder == Some(0) {
            return Err(TierError::Zero("the rows to reorder per tick"));
        }
        if self.marker_spread.is_some_and(|it| it.ticks == 0) {
            return Err(TierError::Zero("the spread of markers"));
        }
        if self.deltas == Some(0) {
            return Err(TierError::Zero("the history of entity deltas"));
        }
        if self.markers == Some(TierSet::EMPTY) {
            return Err(TierError::NoTiers);
        }
        self.sleep.as_ref().map_or(Ok(()), Sleep::check)?;
        self.budget.as_ref().map_or(Ok(()), Budget::check)
    }
}

impl From<Sweep> for Settings {
    fn from(sweep: Sweep) -> Self {
        Self::new(sweep)
    }
}
