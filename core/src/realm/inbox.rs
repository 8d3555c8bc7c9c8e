//! Requests that any thread can make between two ticks.

use std::sync::Mutex;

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

#[derive(Debug, Default)]
pub(crate) struct Inbox(Mutex<Vec<(Request, u64)>>);

impl Inbox {
    pub fn post(&self, request: Request, handle: u64) {
        lock(&self.0).push((request, handle));
    }

    pub fn post_all(&self, request: Request, handles: impl Iterator<Item = u64>) {
        let mut posted = lock(&self.0);
        handles.for_each(|handle| posted.push((request, handle)));
    }

    /// Lists the requests that wait, and leaves them waiting.
    #[cfg(any(feature = "serde", feature = "diagnostics"))]
    pub fn pending(&self) -> Vec<(Request, u64)> {
        lock(&self.0).clone()
    }

    /// Lists the requests by kind and slot, without repeats or stale handles, so that neither
    /// threads nor hosts decide their order.
    pub fn collect(&self, slot_of: impl Fn(u64) -> Option<u32>, out: &mut Vec<(Request, u32)>) {
        out.clear();
        let mut posted = lock(&self.0);
        out.extend(
            posted
                .drain(..)
                .filter_map(|(request, handle)| Some((request, slot_of(handle)?))),
        );
        out.sort_unstable();
        out.dedup();
    }
}
