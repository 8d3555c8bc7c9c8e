//! What the next tick boundary is asked to do, and whose positions it should check.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use super::Roster;
use crate::ids::{Id, Slot};
use crate::sim::Sweep;
use crate::util::{fit, lock};

/// The variants are in the order in which they apply, so a wake overrides a sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Request {
    Moved,
    Sleep,
    Wake,
    WakeAt(u64),
}

/// Requests by handle, which any thread can post. `None` cancels the earlier ones for its handle.
#[derive(Debug, Default)]
pub(crate) struct Inbox(Mutex<Vec<(Option<Request>, u64)>>);

impl Inbox {
    pub fn post(&self, request: Request, handle: u64) {
        lock(&self.0).push((Some(request), handle));
    }

    pub fn post_all(&self, request: Request, handles: impl Iterator<Item = u64>) {
        let mut posted = lock(&self.0);
        handles.for_each(|handle| posted.push((Some(request), handle)));
    }

    /// Drops the requests so far for an entity that has left, because its handle may come back.
    pub fn cancel(&self, handle: u64) {
        let mut posted = lock(&self.0);
        if !posted.is_empty() {
            posted.push((None, handle));
        }
    }

    /// Lists the requests that wait, and leaves them waiting.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub fn pending(&self) -> Vec<(Request, u64)> {
        not_cancelled(&lock(&self.0)).collect()
    }
}

fn not_cancelled(posted: &[(Option<Request>, u64)]) -> impl Iterator<Item = (Request, u64)> {
    let entries = posted.iter().copied().enumerate();
    let cancels = entries.clone().filter(|(_, entry)| entry.0.is_none());
    let cancelled: HashMap<_, _> = cancels.map(|(at, entry)| (entry.1, at)).collect();
    entries.filter_map(move |(at, (request, handle))| {
        let stands = cancelled.is_empty() || cancelled.get(&handle).is_none_or(|&last| last < at);
        Some((request.filter(|_| stands)?, handle))
    })
}

/// Fills `out` with the requests by kind and slot, without repeats or stale handles, so that
/// neither threads nor hosts decide their order.
pub(super) fn by_slot(
    posted: impl Iterator<Item = (Request, u64)>,
    roster: &Roster,
    out: &mut Vec<(Request, Slot)>,
) {
    out.clear();
    out.extend(posted.filter_map(|(request, handle)| Some((request, roster.slot(handle)?))));
    out.sort_unstable();
    out.dedup();
}

#[derive(Debug, Default)]
pub(crate) struct Requests {
    inbox: Arc<Inbox>,
    /// What the latest boundary took from the inbox.
    taken: Vec<(Request, Slot)>,
    /// The slot from which [`Sweep::PerTick`] goes on.
    sweep_cursor: usize,
}

impl Requests {
    #[inline]
    pub fn inbox(&self) -> &Arc<Inbox> {
        &self.inbox
    }

    pub fn taken(&self) -> &[(Request, Slot)] {
        &self.taken
    }

    /// Empties the inbox, and lists the entities that `moved` and the sweep want checked.
    pub fn take(&mut self, sweep: Sweep, roster: &Roster, to_check: &mut Vec<u64>) {
        let mut posted = lock(&self.inbox.0);
        by_slot(not_cancelled(&posted), roster, &mut self.taken);
        // One burst would otherwise hold its memory for good.
        fit(&mut posted);
        fit(&mut self.taken);
        posted.clear();
        drop(posted);
        let moved = &self.taken[..self.taken.partition_point(|it| it.0 == Request::Moved)];
        to_check.clear();
        to_check.extend(moved.iter().map(|&(_, slot)| roster.handle(slot)));
        if let Sweep::PerTick(count) = sweep {
            let live = roster.live();
            let turn = live.iter_from(self.sweep_cursor).chain(live.iter());
            for slot in turn.take(live.len().min(count as usize)) {
                self.sweep_cursor = slot.index() + 1;
                if moved.binary_search(&(Request::Moved, slot)).is_err() {
                    to_check.push(roster.handle(slot));
                }
            }
        }
    }
}

#[cfg(feature = "serde")]
impl Requests {
    pub fn sweep_cursor(&self) -> u32 {
        self.sweep_cursor as u32
    }

    pub fn restore_sweep_cursor(&mut self, cursor: u32) {
        self.sweep_cursor = cursor as usize;
    }

    /// A copy with an inbox of its own, in which each handle has been through `new`.
    pub fn copy(&self, new: impl Fn(u64) -> u64) -> Self {
        let posted = lock(&self.inbox.0);
        let posted = not_cancelled(&posted).map(|(request, handle)| (Some(request), new(handle)));
        Self {
            inbox: Arc::new(Inbox(Mutex::new(posted.collect()))),
            taken: Vec::new(),
            sweep_cursor: self.sweep_cursor,
        }
    }

    /// Moves the waiting requests into the inbox of `old`, in place of its own, and goes on with
    /// that one, because the game's wakers post there.
    pub fn take_over(&mut self, old: &Self) {
        *lock(&old.inbox.0) = std::mem::take(&mut lock(&self.inbox.0));
        self.inbox = old.inbox.clone();
    }
}
