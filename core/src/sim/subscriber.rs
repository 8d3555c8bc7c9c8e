//! All that the agents may know of a simulation, beyond its public methods and its adapter.

use foldhash::HashMap;

use super::state::{Activity, Dropped, EntityChange, Request, State, Subscription};
use super::{EntityId, RealmId, Sim, Sweep};
use crate::host::AgentStorage;
use crate::ids::Slot;
use crate::tier::Tier;
use crate::util::{lock, trim};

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

    /// The realm whose agents it belongs with: the one that it is on its way to, or else its own.
    /// `None` stands for the first subscriber's. It needs [`Sim::find_travellers`].
    #[inline]
    pub fn home(self) -> Option<RealmId> {
        let destination = self.state.change_log.destination(self.slot);
        destination.or_else(|| self.realm())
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
    /// Starts to log changes of the entities in `realm`, for as long as the result lives. It is
    /// `None` while that realm has another subscriber.
    pub(crate) fn subscribe(&mut self, realm: RealmId) -> Option<Subscription> {
        let state = &mut self.state;
        let subscription = state.change_log.subscribe(realm)?;
        if let (Some(sleep), [_]) = (&mut state.sleep, state.change_log.realms()) {
            sleep.clear_sleepless();
        }
        Some(subscription)
    }

    /// Whether `subscription` came from this simulation. The methods below take only one that did.
    pub(crate) fn serves(&self, subscription: &Subscription) -> bool {
        self.state.change_log.serves(subscription)
    }

    /// The realms that have a subscriber, in order.
    pub(crate) fn subscribers(&mut self) -> &[RealmId] {
        self.state.change_log.tidy();
        self.state.change_log.realms()
    }

    /// A subscriber's place among them, and their number.
    #[inline]
    pub(crate) fn rank(&self, own: &Subscription) -> (usize, usize) {
        let log = &self.state.change_log;
        (log.place(Some(own.realm())), log.realms().len())
    }

    /// Where the components that subscribers have read report their end.
    pub(crate) fn dropped(&self) -> &Dropped {
        self.state.change_log.dropped()
    }

    /// Whether the simulation has ticked since this subscriber last asked.
    pub(crate) fn take_tick(&mut self, own: &Subscription) -> bool {
        if std::mem::take(&mut self.has_ticked) {
            self.state.change_log.announce_tick();
        }
        self.state.change_log.take_tick(own)
    }

    /// Logs the entities that the host has `listed`, and those whose components were dropped, each
    /// for the subscriber that answers for it.
    pub(crate) fn distribute(&mut self, world: &mut S::World, listed: &[S::Entity]) {
        let is_shared = self.subscribers().len() > 1;
        let handles = listed.iter().map(|&it| S::to_bits(it));
        // Only its request to be tracked says whose a new entity is.
        if is_shared && handles.clone().any(|it| self.tracked(it).is_none()) {
            self.admit_newcomers(world);
        }
        self.find_travellers();
        let mut dropped = std::mem::take(&mut *lock(self.dropped()));
        let listed = handles.map(|it| (it, EntityChange::Listed));
        for (handle, change) in
            listed.chain(dropped.drain(..).map(|it| (it, EntityChange::Dropped)))
        {
            let tracked = is_shared.then(|| self.tracked(handle)).flatten();
            let home = tracked.and_then(Tracked::home);
            self.state.change_log.post(handle, home, change);
        }
        // The buffer goes back, so that a tick need not allocate.
        trim(&mut dropped);
        let mut queue = lock(self.dropped());
        dropped.append(&mut queue);
        *queue = dropped;
    }

    /// Tells the subscribers of both realms at once. If the old one's agents ran again before the
    /// boundary, they would overwrite the position that the game has set for the new one.
    pub(super) fn announce_transfer(&mut self, slot: Slot, to: RealmId) {
        let state = &mut self.state;
        let (handle, from) = (state.roster.handle(slot), state.realms.realm_of(slot));
        state.change_log.forget_travellers();
        state.change_log.record_move(handle, from, Some(to));
    }

    /// Brings [`Tracked::home`] up to date. It is free unless entities were tracked or transferred.
    #[inline]
    pub(crate) fn find_travellers(&mut self) {
        let state = &mut self.state;
        let subscribers = state.change_log.realms();
        let (first, is_shared) = (subscribers.first().copied(), subscribers.len() > 1);
        state.change_log.note_travellers(|| {
            let mut travellers = HashMap::default();
            for &(slot, to) in state.movement.joining() {
                // With one board there is none to go on to, so a transfer waits for the boundary.
                let from = state.realms.realm_of(slot);
                match from.or(first) != Some(to) && (is_shared || from.is_none()) {
                    true => travellers.insert(slot, to),
                    false => travellers.remove(&slot),
                };
            }
            travellers
        });
    }

    /// Whether an entity is this subscriber's concern. It needs [`Self::find_travellers`].
    #[inline]
    pub(crate) fn answers_for(&self, own: &Subscription, handle: u64) -> bool {
        let (log, (place, count)) = (&self.state.change_log, self.rank(own));
        count == 1 || place == log.place(self.tracked(handle).and_then(Tracked::home))
    }

    /// The tracked entities that a subscriber answers for, in no order. Only the first subscriber
    /// pays for those of other realms.
    pub(crate) fn subscribed(&mut self, own: &Subscription) -> Vec<(EntityId, S::Entity)> {
        self.state.change_log.tidy();
        self.find_travellers();
        let State {
            roster,
            realms,
            movement,
            ..
        } = &self.state;
        let mut slots: Vec<Slot> = match realms.get(own.realm()) {
            Ok(realm) if self.rank(own).0 > 0 => {
                let cells = realm.occupied().values();
                let members = cells.flat_map(|&cell| realms.cells()[cell].members());
                let joining = movement.joining().iter().filter(|it| it.1 == own.realm());
                let mut slots = Vec::from_iter(members.copied().chain(joining.map(|it| it.0)));
                slots.sort_unstable();
                slots.dedup();
                slots
            }
            _ => roster.live().iter().collect(),
        };
        slots.retain(|&it| roster.live().contains(it) && self.answers_for(own, roster.handle(it)));
        let entry = |slot| (roster.id(slot), S::from_bits(roster.handle(slot)));
        slots.into_iter().map(entry).collect()
    }

    /// Replaces `changes` with those since the last call, by handle and with repeats. If it returns
    /// false, some are missing, and the subscriber must look at every entity.
    #[must_use]
    #[inline]
    pub(crate) fn take_changes(
        &mut self,
        own: &Subscription,
        changes: &mut Vec<(u64, EntityChange)>,
    ) -> bool {
        self.state.change_log.take(own, changes)
    }

    /// The handles of the entities whose components a subscriber has yet to look at, with repeats.
    #[cfg(feature = "serde")]
    pub(crate) fn unread_changes(&mut self, own: &Subscription) -> Vec<u64> {
        let (handles, is_complete) = self.state.change_log.unread(own);
        let mut handles = Vec::from_iter(handles);
        if !is_complete {
            handles.extend(self.subscribed(own).into_iter().map(|it| S::to_bits(it.1)));
        }
        handles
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
