//! A log of the entities that came, went or changed tier, so that the agents need not look at all.
//!
//! Each realm may have one subscriber. The *first*, whose realm is the oldest, also answers for the
//! entities that are not tracked, and for those in realms that have none.

use std::sync::{Arc, Mutex, Weak};

use foldhash::HashMap;

use crate::ids::{RealmId, Slot};
use crate::util::trim;

/// What happened to an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntityChange {
    /// It joined or left a realm, or is about to.
    Membership,
    /// Its tier changed, or it fell asleep or woke.
    Activity,
    /// The host says that it gained or lost a component.
    Listed,
    /// One of its components was overwritten, or ended with it.
    Dropped,
}

/// The handles of the entities whose components were dropped after a subscriber had read them.
pub(crate) type Dropped = Arc<Mutex<Vec<u64>>>;

/// The right to read one realm's log. Dropping it lets another subscribe.
#[derive(Debug)]
pub(crate) struct Subscription {
    token: Arc<()>,
    realm: RealmId,
}

impl Subscription {
    #[inline]
    pub fn realm(&self) -> RealmId {
        self.realm
    }
}

#[derive(Debug)]
struct Mailbox {
    subscriber: Weak<()>,
    changes: Vec<(u64, EntityChange)>,
    /// Whether it holds all that was recorded since it was last taken. If not, records pass it by.
    complete: bool,
    /// Whether the simulation has ticked since the subscriber last asked.
    is_due: bool,
}

impl Mailbox {
    /// A subscriber that falls this far behind looks at every entity instead. It bounds the log of
    /// one that has gone away at 16 MB.
    const LIMIT: usize = 1 << 20;

    fn discard(&mut self) {
        (self.changes, self.complete) = (Vec::new(), false);
    }

    #[inline]
    fn limit(&mut self) {
        if self.changes.len() > Self::LIMIT {
            self.discard();
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct ChangeLog {
    /// The realms that have a subscriber, in order.
    realms: Vec<RealmId>,
    /// One for each of `realms`.
    mailboxes: Vec<Mailbox>,
    dropped: Dropped,
    /// Where the next tick sends entities, unless that has changed since it was worked out.
    travellers: Option<HashMap<Slot, RealmId>>,
}

impl ChangeLog {
    pub fn subscribe(&mut self, realm: RealmId) -> Option<Subscription> {
        self.tidy();
        let place = self.realms.binary_search(&realm).err()?;
        match self.mailboxes.first_mut() {
            // It has been answering for this realm.
            Some(first) => first.discard(),
            // What earlier subscribers have read is new to this one.
            None => self.dropped = Dropped::default(),
        }
        let token = Arc::default();
        let mailbox = Mailbox {
            subscriber: Arc::downgrade(&token),
            changes: Vec::new(),
            complete: false,
            is_due: false,
        };
        self.realms.insert(place, realm);
        self.mailboxes.insert(place, mailbox);
        self.forget_travellers();
        Some(Subscription { token, realm })
    }

    /// Hands the realms of subscribers that are gone to the first, and bounds the logs.
    pub fn tidy(&mut self) {
        for place in (0..self.mailboxes.len()).rev() {
            self.mailboxes[place].limit();
            if self.mailboxes[place].subscriber.strong_count() == 0 {
                self.realms.remove(place);
                self.mailboxes.remove(place);
                self.mailboxes.iter_mut().take(1).for_each(Mailbox::discard);
                self.forget_travellers();
            }
        }
    }

    pub fn has_subscriber(&self) -> bool {
        (self.mailboxes.iter()).any(|it| it.subscriber.strong_count() > 0)
    }

    /// The realms that had a subscriber at the last [`tidy`](Self::tidy), in order.
    #[inline]
    pub fn realms(&self) -> &[RealmId] {
        &self.realms
    }

    pub fn dropped(&self) -> &Dropped {
        &self.dropped
    }

    pub fn serves(&self, subscription: &Subscription) -> bool {
        let mailbox = self.mailboxes.get(self.place(Some(subscription.realm)));
        mailbox.is_some_and(|it| it.subscriber.as_ptr() == Arc::as_ptr(&subscription.token))
    }

    /// The place of the subscriber that answers for `realm`.
    #[inline]
    pub fn place(&self, realm: Option<RealmId>) -> usize {
        let found = realm.and_then(|realm| self.realms.binary_search(&realm).ok());
        found.unwrap_or(0)
    }

    /// Tells the subscriber that answers for `realm`, unless it will look at every entity anyway.
    #[inline]
    pub fn record(&mut self, handle: u64, realm: Option<RealmId>, change: EntityChange) {
        let place = self.place(realm);
        if let Some(mailbox) = self.mailboxes.get_mut(place).filter(|it| it.complete) {
            mailbox.changes.push((handle, change));
            mailbox.limit();
        }
    }

    /// Tells those that answer for two realms that an entity goes from one to the other.
    #[inline]
    pub fn record_move(&mut self, handle: u64, from: Option<RealmId>, to: Option<RealmId>) {
        self.record(handle, to, EntityChange::Membership);
        if self.place(from) != self.place(to) {
            self.record(handle, from, EntityChange::Membership);
        }
    }

    /// As [`record`](Self::record), for what a look at every tracked entity would not find.
    #[inline]
    pub fn post(&mut self, handle: u64, realm: Option<RealmId>, change: EntityChange) {
        let place = self.place(realm);
        if let Some(mailbox) = self.mailboxes.get_mut(place) {
            mailbox.changes.push((handle, change));
        }
    }

    /// Sends every subscriber to look at every entity.
    #[cfg(feature = "serde")]
    pub fn discard(&mut self) {
        self.mailboxes.iter_mut().for_each(Mailbox::discard);
        self.forget_travellers();
    }

    /// Swaps a subscriber's log into `changes`, and says whether it was complete.
    #[inline]
    pub fn take(&mut self, own: &Subscription, changes: &mut Vec<(u64, EntityChange)>) -> bool {
        let place = self.place(Some(own.realm));
        let mailbox = &mut self.mailboxes[place];
        changes.clear();
        trim(changes);
        std::mem::swap(&mut mailbox.changes, changes);
        std::mem::replace(&mut mailbox.complete, true)
    }

    /// The handles in a subscriber's log whose components it will read, and whether it is complete.
    #[cfg(feature = "serde")]
    pub fn unread(&self, own: &Subscription) -> (impl Iterator<Item = u64>, bool) {
        let mailbox = &self.mailboxes[self.place(Some(own.realm))];
        let changes = mailbox
            .changes
            .iter()
            .filter(|it| it.1 != EntityChange::Activity);
        (changes.map(|it| it.0), mailbox.complete)
    }

    /// A copy in which each handle has been through `new`.
    #[cfg(feature = "serde")]
    pub fn copy(&self, new: impl Fn(u64) -> u64) -> Self {
        let copy = |mailbox: &Mailbox| Mailbox {
            subscriber: mailbox.subscriber.clone(),
            changes: mailbox.changes.iter().map(|it| (new(it.0), it.1)).collect(),
            ..*mailbox
        };
        Self {
            realms: self.realms.clone(),
            mailboxes: self.mailboxes.iter().map(copy).collect(),
            dropped: self.dropped.clone(),
            travellers: None,
        }
    }

    #[cfg(feature = "serde")]
    pub fn has_subscribers_of(&self, other: &Self) -> bool {
        let [ours, theirs] =
            [self, other].map(|it| it.mailboxes.iter().map(|it| it.subscriber.as_ptr()));
        ours.eq(theirs)
    }

    /// Adds what the host has told a later log of the same subscribers, and will not tell again.
    #[cfg(feature = "serde")]
    pub fn take_over(&mut self, later: &Self) {
        for (mailbox, later) in self.mailboxes.iter_mut().zip(&later.mailboxes) {
            let is_news =
                |it: &&(_, _)| matches!(it.1, EntityChange::Listed | EntityChange::Dropped);
            mailbox.changes.extend(later.changes.iter().filter(is_news));
            mailbox.complete &= later.complete;
        }
    }

    pub fn announce_tick(&mut self) {
        self.mailboxes.iter_mut().for_each(|it| it.is_due = true);
    }

    /// Whether a tick was announced since this subscriber's last call.
    pub fn take_tick(&mut self, own: &Subscription) -> bool {
        let place = self.place(Some(own.realm));
        self.serves(own) && std::mem::take(&mut self.mailboxes[place].is_due)
    }

    /// Call it whenever the entities that are joining realms change.
    #[inline]
    pub fn forget_travellers(&mut self) {
        self.travellers = None;
    }

    pub fn note_travellers(&mut self, list: impl FnOnce() -> HashMap<Slot, RealmId>) {
        self.travellers.get_or_insert_with(list);
    }

    #[inline]
    pub fn destination(&self, slot: Slot) -> Option<RealmId> {
        self.travellers.as_ref()?.get(&slot).copied()
    }
}
