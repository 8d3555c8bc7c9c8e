//! The two ways in which the simulation names a batch of entities.

use std::fmt;
use std::marker::PhantomData;

use super::AgentStorage;
use crate::ids::Slot;
use crate::tier::Tier;
use crate::util::{IdSet, IdVec};

/// A list of entities with distinct indices. Only the simulation makes one, so `unsafe` code may
/// rely on that. Some of the entities may have been despawned.
pub struct Entities<'a, S> {
    handles: &'a [u64],
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage> Entities<'a, S> {
    /// `handles` must be those of distinct slots that were live at the same time.
    #[inline]
    pub(crate) fn new(handles: &'a [u64]) -> Self {
        Self {
            handles,
            storage: PhantomData,
        }
    }

    /// The number of entities.
    #[inline]
    pub fn len(&self) -> usize {
        self.handles.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.handles.is_empty()
    }

    /// The entity at this place in the list.
    #[inline]
    pub fn get(&self, at: usize) -> Option<S::Entity> {
        self.handles.get(at).map(|&bits| S::from_bits(bits))
    }

    /// How many entities from the place `at` on equal the first of `rows`, pair by pair.
    ///
    /// Lists tend to follow a host's tables, so one lookup can serve a whole run of rows.
    #[inline]
    pub fn run_length<T: Copy + Into<S::Entity>>(&self, at: usize, rows: &[T]) -> usize {
        let handles = self.handles.get(at..).unwrap_or_default();
        let difference = |(&bits, &row): (&u64, &T)| bits ^ S::to_bits(row.into());
        if handles.iter().zip(rows).next().map(difference) != Some(0) {
            return 0;
        }
        // Without a branch, a block is compared in vectors.
        let blocks = handles
            .as_chunks::<16>()
            .0
            .iter()
            .zip(rows.as_chunks::<16>().0);
        let equal = blocks.take_while(|(handles, rows)| {
            let pairs = handles.iter().zip(*rows);
            pairs.fold(0, |any, pair| any | difference(pair)) == 0
        });
        let whole = 16 * equal.count();
        let rest = handles[whole..].iter().zip(&rows[whole..]);
        whole + rest.take_while(|&pair| difference(pair) == 0).count()
    }

    /// Picks from `items` those of the listed entities, and puts them in the list's order, as
    /// [`TierQuery::lend`](super::TierQuery::lend) must. The cost follows the number of items.
    pub fn arrange<T>(&self, items: impl IntoIterator<Item = (S::Entity, T)>) -> Vec<Option<T>> {
        let places: foldhash::HashMap<u64, usize> = self.handles.iter().copied().zip(0..).collect();
        let mut arranged: Vec<_> = self.handles.iter().map(|_| None).collect();
        for (entity, item) in items {
            if let Some(&at) = places.get(&S::to_bits(entity)) {
                arranged[at] = Some(item);
            }
        }
        arranged
    }

    /// The entities, in order.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = S::Entity> + Clone + use<'a, S> {
        self.handles.iter().map(|&bits| S::from_bits(bits))
    }
}

impl<S> Clone for Entities<'_, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Entities<'_, S> {}

impl<S: AgentStorage> fmt::Debug for Entities<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// All the entities that have one tier's marker.
pub struct Marked<'a, S> {
    slots: &'a IdSet<Slot>,
    handles: &'a IdVec<Slot, u64>,
    tier: Tier,
    storage: PhantomData<fn() -> S>,
}

impl<'a, S: AgentStorage> Marked<'a, S> {
    pub(crate) fn new(tier: Tier, slots: &'a IdSet<Slot>, handles: &'a IdVec<Slot, u64>) -> Self {
        Self {
            slots,
            handles,
            tier,
            storage: PhantomData,
        }
    }

    /// The tier.
    #[inline]
    pub fn tier(&self) -> Tier {
        self.tier
    }

    /// The number of entities that had the marker when the tick began.
    pub fn count(&self) -> usize {
        self.slots.len()
    }

    /// Builds a list of them, for a host that cannot walk a marker.
    pub fn with_list<R>(&self, use_list: impl FnOnce(Entities<'_, S>) -> R) -> R {
        let handles = Vec::from_iter(self.slots.iter().map(|slot| self.handles[slot]));
        use_list(Entities::new(&handles))
    }
}

impl<S> fmt::Debug for Marked<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Marked").field(&self.tier).finish()
    }
}
