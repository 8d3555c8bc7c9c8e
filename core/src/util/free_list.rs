//! The vacant rows of a table.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Hands out the lowest vacant row first, so the order in which rows were freed changes nothing.
#[derive(Clone, Debug)]
pub(crate) struct FreeList<I>(BinaryHeap<Reverse<I>>);

impl<I: Ord> Default for FreeList<I> {
    fn default() -> Self {
        Self(BinaryHeap::new())
    }
}

impl<I: Ord> FreeList<I> {
    #[inline]
    pub fn release(&mut self, id: I) {
        self.0.push(Reverse(id));
    }

    #[inline]
    pub fn take(&mut self) -> Option<I> {
        self.0.pop().map(|lowest| lowest.0)
    }
}
