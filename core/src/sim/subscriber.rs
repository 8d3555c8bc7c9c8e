//! All that the agents may know of a simulation, beyond its public methods and its adapter.

use super::{EntityId, RealmId, Sim, Sweep};
use crate::host::AgentStorage;
use crate::realm::{EntityChange, Lane, Request, State, Subscription};
use crate::tier::Tier;

/// A tracked entity, as of the last tick boundary. What is not asked for costs nothing.
#[derive(Clone, Copy)]
pub(crate) struct Tracked<'a> {
    state: &'a State,
    slot: u32,
}

impl Tracked<'_> {
    #[inline]
    pub fn id(self) -> EntityId {
        EntityId::new(self.state.roster.ids[self.slot as usize])
    }

    /// Its realm, or `None` while it waits for its first cell.
    #[inline]
    pub fn realm(self) -> Option<RealmId> {
        self.state.realm_of(self.slot)
    }

    /// Its tier. One that has no cell yet counts as full.
    #[inline]
    pub fn tier(self) -> Tier {
        match self.state.roster.lanes[self.slot as usize] {
            Lane::Awake(tier) | Lane::Asleep(tier) => tier,
            Lane::Waiting | Lane::Gone => Tier::Full,
        }
    }

    /// Whether it has a tier marker, so that every tick checks its position unasked.
    #[inline]
    pub fn is_marked(self) -> bool {
        let lane = self.state.roster.lanes[self.slot as usize];
        lane.marker(self.state.settings.marked()).is_some()
    }
}

impl<S: AgentStorage> Sim<S> {
    /// Starts to log changes of entities, for as long as the result lives. It is `None` while
    /// there is another subscriber.
    pub(crate) fn subscribe(&mut self) -> Option<Subscription> {
        self.state.notes.subscribe()
    }

    /// Whether `subscription` came from this simulation.
    pub(crate) fn serves(&self, subscription: &Subscription) -> bool {
        self.state.notes.serves(subscription)
    }

    /// Replaces `changes` with those since the last call, by handle and with repeats. If it returns
    /// false, some are missing, and the subscriber must look at every entity.
    #[must_use]
    pub(crate) fn take_changes(&mut self, changes: &mut Vec<(u64, EntityChange)>) -> bool {
        self.state.notes.take(changes)
    }

    /// Makes the next [`take_changes`](Self::take_changes) return false.
    #[cfg(feature = "serde")]
    pub(crate) fn discard_changes(&mut self) {
        self.state.notes.discard();
    }

    /// The tracked entity that has this handle.
    #[inline]
    pub(crate) fn tracked(&self, handle: u64) -> Option<Tracked<'_>> {
        let (state, slot) = (&self.state, self.state.roster.slot(handle)?);
        Some(Tracked { state, slot })
    }

    /// As [`moved`](Self::moved), for many. Those that have a marker can be left out.
    pub(crate) fn moved_all(&self, handles: impl Iterator<Item = u64>) {
        if self.state.settings.sweep != Sweep::All {
            self.state.inbox.post_all(Request::Moved, handles);
        }
    }
}
