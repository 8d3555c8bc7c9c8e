//! All that the agents may know of a simulation, beyond its public methods and its adapter.

use super::state::{Activity, EntityChange, Request, State, Subscription};
use super::{EntityId, RealmId, Sim, Sweep};
use crate::host::AgentStorage;
use crate::ids::Slot;
use crate::tier::Tier;

/// A tracked entity, as of the last tick boundary. What is not asked for costs nothing.
#[derive(Clone, Copy)]
pub(crate) struct Tracked<'a> {
    state: &'a State,
    slot: Slot,
}

impl Tracked<'_> {
    #[inline]
    pub fn id(self) -> EntityId {
        self.state.roster.id(self.slot)
    }

    /// Its realm, or `None` while it waits for its first cell.
    #[inline]
    pub fn realm(self) -> Option<RealmId> {
        self.state.realms.realm_of(self.slot)
    }

    /// Its tier. One that has no cell yet counts as full.
    #[inline]
    pub fn tier(self) -> Tier {
        match self.state.activities.of(self.slot) {
            Activity::Awake(tier) | Activity::Asleep(tier) => tier,
            Activity::Unplaced => Tier::Full,
        }
    }

    /// Whether it has a tier marker, so that every tick checks its position unasked.
    #[inline]
    pub fn is_marked(self) -> bool {
        self.state.activities.marker(self.slot).is_some()
    }
}

impl<S: AgentStorage> Sim<S> {
    /// Starts to log changes of entities, for as long as the result lives. It is `None` while
    /// there is another subscriber.
    pub(crate) fn subscribe(&mut self) -> Option<Subscription> {
        let subscription = self.state.change_log.subscribe()?;
        self.state
            .sleep
            .iter_mut()
            .for_each(|it| it.clear_sleepless());
        Some(subscription)
    }

    /// Whether `subscription` came from this simulation.
    pub(crate) fn serves(&self, subscription: &Subscription) -> bool {
        self.state.change_log.serves(subscription)
    }

    /// Replaces `changes` with those since the last call, by handle and with repeats. If it returns
    /// false, some are missing, and the subscriber must look at every entity.
    #[must_use]
    pub(crate) fn take_changes(&mut self, changes: &mut Vec<(u64, EntityChange)>) -> bool {
        self.state.change_log.take(changes)
    }

    /// Makes the next [`take_changes`](Self::take_changes) return false.
    #[cfg(feature = "serde")]
    pub(crate) fn discard_changes(&mut self) {
        self.state.change_log.discard();
    }

    /// The tracked entity that has this handle.
    #[inline]
    pub(crate) fn tracked(&self, handle: u64) -> Option<Tracked<'_>> {
        let (state, slot) = (&self.state, self.state.roster.slot(handle)?);
        Some(Tracked { state, slot })
    }

    /// While `is_kept`, an entity does not fall asleep, even when told to, and the next tick wakes
    /// it if it sleeps. That ends with the entity or the subscription, and with a restore.
    pub(crate) fn keep_awake(&mut self, handle: u64, is_kept: bool) {
        let state = &mut self.state;
        if let Some(sleep) = &mut state.sleep
            && let Some(slot) = state.roster.slot(handle)
        {
            sleep.set_sleepless(slot, is_kept);
            if is_kept && sleep.clusters().is_asleep(slot) {
                state.requests.inbox().post(Request::Wake, handle);
            }
        }
    }

    /// As [`moved`](Self::moved), for many. Those that have a marker can be left out.
    pub(crate) fn moved_all(&self, handles: impl Iterator<Item = u64>) {
        if self.state.settings.sweep != Sweep::All {
            self.state
                .requests
                .inbox()
                .post_all(Request::Moved, handles);
        }
    }
}
