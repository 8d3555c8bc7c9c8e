//! What a query returns.

use std::fmt;
use std::marker::PhantomData;

use super::{Entry, Index, PointIndex};
use crate::ids::Slot;
use crate::space::Point;

/// An entry that a query found. `S` is the host that it belongs to, or [`PointIndex`].
pub struct Neighbour<S = PointIndex> {
    pub(crate) entry: Entry,
    pub(super) squared: f64,
    swapped: bool,
    source: PhantomData<fn() -> S>,
}

impl<S> Neighbour<S> {
    /// Where it stood at the last commit. A 2D type gives the two axes of the grid's plane.
    #[inline]
    pub fn position<P: Point>(&self) -> P {
        let [a, b, c] = self.entry.at;
        P::narrow(if self.swapped && !P::PLANAR {
            [a, c, b]
        } else {
            [a, b, c]
        })
    }

    /// Its category mask.
    #[inline]
    pub fn categories(&self) -> u32 {
        self.entry.categories
    }

    /// Its squared distance from the centre of the query, or of the box.
    #[inline]
    pub fn distance_squared(&self) -> f64 {
        self.squared
    }

    /// Its distance from the centre of the query, or of the box.
    #[inline]
    pub fn distance(&self) -> f64 {
        self.squared.sqrt()
    }

    /// Nearest first, then by id. A squared distance is never negative, so its bits are in order.
    #[inline]
    pub(super) fn rank(&self) -> (u64, u64, Slot) {
        (self.squared.to_bits(), self.entry.id, self.entry.slot)
    }
}

impl Index {
    #[inline]
    pub(super) fn neighbour<S>(&self, entry: Entry, squared: f64) -> Neighbour<S> {
        Neighbour {
            entry,
            squared,
            swapped: self.swapped,
            source: PhantomData,
        }
    }

    /// Summed as x, y, z whatever the index's own axes, so that it rounds as a user's would.
    #[inline]
    pub(super) fn squared(&self, from: [f64; 3], to: [f64; 3]) -> f64 {
        let [a, b, c] = [0, 1, 2].map(|axis| (to[axis] - from[axis]) * (to[axis] - from[axis]));
        if self.swapped { a + c + b } else { a + b + c }
    }

    /// As [`squared`](Self::squared), without the height if `planar`.
    #[inline]
    pub(super) fn squared_in(&self, planar: bool, [x, y, z]: [f64; 3], to: [f64; 3]) -> f64 {
        self.squared([x, y, if planar { to[2] } else { z }], to)
    }

    /// What the last commit changed, by id, if changes are recorded.
    pub(crate) fn changes<S>(&self) -> impl Iterator<Item = (Change, Neighbour<S>)> {
        let changes = self.record.iter().flat_map(|record| &record.changes);
        changes.map(|&(change, entry)| (change, self.neighbour(entry, 0.0)))
    }
}

/// What a commit did to an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Change {
    /// It left the index.
    Removed,
    /// It joined the index.
    Inserted,
    /// Its position changed.
    Moved,
}

// Derives would ask the same of `S`.
impl<S> Clone for Neighbour<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Neighbour<S> {}

impl<S> fmt::Debug for Neighbour<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Neighbour"))
            .field("id", &self.entry.id)
            .field("position", &self.position::<[f64; 3]>())
            .field("categories", &self.entry.categories)
            .field("distance", &self.distance())
            .finish()
    }
}
