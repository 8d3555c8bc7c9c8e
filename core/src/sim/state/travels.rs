//! What a simulation knows of entities that came from other simulations.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::ids::{EntityId, Slot};
use crate::util::IdSet;

/// The nanoseconds that dispatches owe an entity, by their names.
pub(crate) type Debts = Vec<(Arc<str>, i64)>;

/// It is empty in a simulation that imports nothing.
#[derive(Clone, Debug, Default)]
#[cfg_attr(not(feature = "serde"), allow(dead_code))]
pub(crate) struct Travels {
    /// The copies of other shards' entities. They count as asleep, so no dispatch visits them.
    pub mirrors: IdSet<Slot>,
    /// What imports are owed, until their first cell gives them an account in each ledger.
    pub debts: BTreeMap<Slot, Debts>,
    /// The number of each entity's latest journey that ended here, or before a handover to here.
    /// It outlives the entity, which is how an import is refused after that has died or moved on.
    pub journeys: BTreeMap<EntityId, u32>,
    /// The most by which an import's debt exceeded the time that this simulation had run.
    pub head_start: i64,
}

impl Travels {
    pub fn retire(&mut self, slot: Slot) {
        self.mirrors.remove(slot);
        self.debts.remove(&slot);
    }

    /// What `dispatch` owes an entity that waits for its first cell.
    pub fn debt(&self, slot: Slot, dispatch: &str) -> i64 {
        let mut debts = self.debts.get(&slot).into_iter().flatten();
        debts.find(|it| *it.0 == *dispatch).map_or(0, |it| it.1)
    }
}

/// The numbers that one of several simulations gives out: those that leave the remainder `index`
/// when divided by `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Share {
    pub index: u32,
    pub count: u32,
}

impl Share {
    pub const ALL: Self = Self { index: 0, count: 1 };

    /// The first of them from `number` on.
    #[inline]
    pub fn first_from(self, number: u64) -> u64 {
        if self == Self::ALL {
            return number;
        }
        let (index, count) = (u64::from(self.index), u64::from(self.count));
        number + (index + count - number % count) % count
    }
}
