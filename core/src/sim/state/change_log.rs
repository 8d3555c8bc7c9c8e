//! A log of the entities that came, went or changed tier, so that the agents need not look at all.

use std::sync::{Arc, Weak};

use crate::util::trim;

/// What happened to an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntityChange {
    /// It joined or left a realm.
    Membership,
    /// Its tier changed, or it fell asleep or woke.
    Activity,
}

/// The right to read a simulation's log. Dropping it lets another subscribe.
#[derive(Debug)]
pub(crate) struct Subscription(Arc<()>);

#[derive(Debug, Default)]
pub(crate) struct ChangeLog {
    subscriber: Weak<()>,
    changes: Vec<(u64, EntityChange)>,
    /// Whether the log holds all that happened since it was last taken. If not, it stays empty.
    complete: bool,
}

impl ChangeLog {
    /// A subscriber that falls this far behind looks at every entity instead. It bounds the log of
    /// one that has gone away at 16 MB.
    const LIMIT: usize = 1 << 20;

    pub fn subscribe(&mut self) -> Option<Subscription> {
        (!self.has_subscriber()).then(|| {
            let token = Arc::default();
            self.discard();
            self.subscriber = Arc::downgrade(&token);
            Subscription(token)
        })
    }

    pub fn has_subscriber(&self) -> bool {
        self.subscriber.strong_count() > 0
    }

    pub fn serves(&self, subscription: &Subscription) -> bool {
        self.subscriber.as_ptr() == Arc::as_ptr(&subscription.0)
    }

    #[inline]
    pub fn record(&mut self, handle: u64, change: EntityChange) {
        if self.complete {
            self.changes.push((handle, change));
            if self.changes.len() > Self::LIMIT {
                self.discard();
            }
        }
    }

    /// Sends the subscriber to look at every entity.
    pub fn discard(&mut self) {
        (self.changes, self.complete) = (Vec::new(), false);
    }

    /// Swaps the log into `changes`, and says whether it was complete.
    pub fn take(&mut self, changes: &mut Vec<(u64, EntityChange)>) -> bool {
        changes.clear();
        trim(changes);
        std::mem::swap(&mut self.changes, changes);
        std::mem::replace(&mut self.complete, true)
    }
}
