//! Requests that any thread can make between two ticks.

use std::sync::Mutex;

use foldhash::HashMap;

use super::lock;

/// The variants are in the order in which they apply, so a wake overrides a sleep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Request {
    Moved,
    Sleep,
    Wake,
    WakeAt(u64),
}

/// Requests by handle. `None` cancels the earlier ones for its handle.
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
        in_force(&lock(&self.0)).collect()
    }

    /// Takes the requests by kind and slot, without repeats or stale handles, so that neither
    /// threads nor hosts decide their order.
    pub fn collect(&self, slot_of: impl Fn(u64) -> Option<u32>, out: &mut Vec<(Request, u32)>) {
        out.clear();
        let mut posted = lock(&self.0);
        let tracked = |(request, handle)| Some((request, slot_of(handle)?));
        out.extend(in_force(&posted).filter_map(tracked));
        posted.clear();
        out.sort_unstable();
        out.dedup();
    }
}

/// The requests that are not cancelled, oldest first.
fn in_force(posted: &[(Option<Request>, u64)]) -> impl Iterator<Item = (Request, u64)> {
    let entries = posted.iter().copied().enumerate();
    let cancels = entries.clone().filter(|(_, entry)| entry.0.is_none());
    let cancelled: HashMap<_, _> = cancels.map(|(at, entry)| (entry.1, at)).collect();
    entries.filter_map(move |(at, (request, handle))| {
        let stands = cancelled.is_empty() || cancelled.get(&handle).is_none_or(|&last| last < at);
        Some((request.filter(|_| stands)?, handle))
    })
}
