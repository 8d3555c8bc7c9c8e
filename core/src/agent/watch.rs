//! How a change to an agent's components is noticed without a scan.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{Agent, Destination};
use crate::sim::Dropped;
use crate::util::lock;

/// Reports its own drop, which every overwrite and every kind of despawn has in common.
pub(super) struct Watch(Option<Armed>);

struct Armed {
    dropped: Dropped,
    handle: u64,
    /// In a destination, a number that no other has. In an agent, that of the destination which it
    /// was last read with. Only their equality matters, so no result follows the numbers.
    order: u64,
}

/// The number in an agent that was read without a destination.
const NO_ORDER: u64 = 0;

impl Watch {
    pub const NONE: Self = Self(None);

    /// Whether a tick has read the component.
    pub fn is_armed(&self) -> bool {
        self.0.is_some()
    }

    /// Returns whether an entity's agent and its destination are each new to it. Those that `arm`
    /// lists no longer are afterwards.
    #[inline]
    pub fn look(
        (agent, destination): (&mut Self, Option<&mut Self>),
        dropped: &Dropped,
        handle: u64,
        arm: [bool; 2],
    ) -> [bool; 2] {
        static NEXT_ORDER: AtomicU64 = AtomicU64::new(NO_ORDER + 1);

        let is_known = |it: &Armed| Arc::ptr_eq(&it.dropped, dropped) && it.handle == handle;
        let armed = |order| {
            Self(Some(Armed {
                dropped: dropped.clone(),
                handle,
                order,
            }))
        };
        let last = agent.0.as_ref().filter(|it| is_known(it));
        let last = last.map(|it| it.order);
        let (mut order, mut is_new_goal) = (NO_ORDER, false);
        if let Some(destination) = destination {
            match destination.0.as_ref().filter(|it| is_known(it)) {
                // One that was read before, and another since, was kept and has been put back.
                Some(known) => {
                    is_new_goal = last.is_some_and(|last| last != known.order);
                    order = known.order;
                }
                None if arm[1] => {
                    (order, is_new_goal) = (NEXT_ORDER.fetch_add(1, Relaxed), true);
                    *destination = armed(order);
                }
                None => is_new_goal = true,
            }
        }
        match &mut agent.0 {
            Some(known) if last.is_some() && arm[1] => known.order = order,
            _ if last.is_none() && arm[0] => *agent = armed(order),
            _ => {}
        }
        [last.is_none(), is_new_goal]
    }

    /// What tells this reading of the component from any other, if it was read on this entity.
    #[inline]
    pub fn mark(&self, dropped: &Dropped, handle: u64) -> Option<u64> {
        let is_known = |it: &&Armed| Arc::ptr_eq(&it.dropped, dropped) && it.handle == handle;
        self.0.as_ref().filter(is_known).map(|it| it.order)
    }

    /// The watch that had this [`mark`](Self::mark).
    #[cfg(feature = "serde")]
    pub fn with_mark(dropped: &Dropped, handle: u64, mark: Option<u64>) -> Self {
        Self(mark.map(|order| Armed {
            dropped: dropped.clone(),
            handle,
            order,
        }))
    }

    #[inline]
    pub fn order(&self) -> Option<u64> {
        self.0.as_ref().map(|it| it.order)
    }
}

impl Agent {
    /// Whether a tick has read this agent, and `destination` is the one that it had then.
    ///
    /// It is for an adapter whose host lets a game take a component away and keep it. No drop
    /// reports that, so [`changed_agents`](super::AgentHost::changed_agents) lists those that fail.
    #[inline]
    pub fn was_read_with(&self, destination: &Destination) -> bool {
        destination.watch.is_armed() && self.watch.order() == destination.watch.order()
    }
}

impl Clone for Watch {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        if let Some(armed) = &self.0 {
            lock(&armed.dropped).push(armed.handle);
        }
    }
}

impl fmt::Debug for Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_armed() { "read" } else { "unread" })
    }
}
