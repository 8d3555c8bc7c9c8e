//! The settings of sleep.

use super::TierError;

/// When entities sleep. They do so by cluster: up to 16 entities of one cell.
///
/// A cluster is active when a member's position changes or a system says so. It never falls asleep
/// sooner than the longest period of a dispatch in its tier, or it could miss its own activity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Sleep {
    pub(super) after: u32,
    pub(super) heartbeat: Option<u32>,
    pub(super) spread: u32,
}

impl Sleep {
    /// Clusters sleep after `ticks` without activity.
    pub const fn after(ticks: u32) -> Self {
        Self {
            after: ticks,
            heartbeat: None,
            spread: 1,
        }
    }

    /// Wakes each sleeping cluster every `ticks`, for one visit by every dispatch. The clusters
    /// take turns. A dispatch that skips ticks can miss that visit.
    pub const fn heartbeat(mut self, ticks: u32) -> Self {
        self.heartbeat = Some(ticks);
        self
    }

    /// Has clusters that go idle together fall asleep over so many ticks, in turn; 1 by default.
    /// Each sleeper's marker is taken off, so a million at once make for a long tick.
    pub const fn spread(mut self, ticks: u32) -> Self {
        self.spread = ticks;
        self
    }

    pub(crate) fn check(&self) -> Result<(), TierError> {
        match (self.after, self.heartbeat, self.spread) {
            (0, ..) => Err(TierError::Zero("the ticks before sleep")),
            (_, Some(0), _) => Err(TierError::Zero("the heartbeat")),
            (.., 0) => Err(TierError::Zero("the spread of sleep")),
            _ => Ok(()),
        }
    }
}
