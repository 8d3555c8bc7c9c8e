//! A column in which most rows may be blank.

use std::hash::Hash;

use foldhash::HashMap;

use super::IdVec;
use crate::ids::Id;

/// A plain column for the low ids, as far as enough of them have a value, and a hash table for the
/// others. So its size follows the values that it holds, and a full one is as fast as a vector.
#[derive(Clone, Debug)]
pub(crate) struct IdMap<I, T> {
    low: IdVec<I, T>,
    high: HashMap<I, T>,
    blank: T,
    /// The values that are not blank.
    len: usize,
    /// The rows of `low` that each value may pay for.
    rows_per_value: usize,
}

impl<I: Id + Hash, T: Copy + PartialEq> IdMap<I, T> {
    /// An entry of a hash table takes about as much memory as this many rows of a column.
    const BREAK_EVEN: usize = 4;

    pub fn new(blank: T) -> Self {
        Self {
            low: IdVec::default(),
            high: HashMap::default(),
            blank,
            len: 0,
            rows_per_value: Self::BREAK_EVEN,
        }
    }

    /// One that never hashes, for a column of which there are few.
    pub fn plain(blank: T) -> Self {
        Self::with_spare_rows(blank, usize::MAX)
    }

    /// One that hashes only where its column would have more than so many rows for each value.
    pub fn with_spare_rows(blank: T, rows_per_value: usize) -> Self {
        Self {
            rows_per_value,
            ..Self::new(blank)
        }
    }

    /// The number of values that are not blank.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, id: I) -> T {
        match self.low.get(id) {
            Some(&value) => value,
            None if self.high.is_empty() => self.blank,
            None => self.get_high(id),
        }
    }

    #[inline(never)]
    fn get_high(&self, id: I) -> T {
        self.high.get(&id).copied().unwrap_or(self.blank)
    }

    /// Sets a value, and returns the old one.
    #[inline]
    pub fn set(&mut self, id: I, value: T) -> T {
        let old = match self.low.get_mut(id) {
            Some(row) => std::mem::replace(row, value),
            None if value == self.blank && self.high.is_empty() => value,
            None => self.set_high(id, value),
        };
        self.len = self.len + usize::from(value != self.blank) - usize::from(old != self.blank);
        old
    }

    fn set_high(&mut self, id: I, value: T) -> T {
        let blank = self.blank;
        if value == blank {
            return self.high.remove(&id).unwrap_or(blank);
        }
        let affordable = (self.len + 1).saturating_mul(self.rows_per_value);
        // Taking rows over from the table costs a pass over it, which only a doubling repays.
        let rows = match self.high.is_empty() {
            true => id.index() + 1,
            false => (id.index() + 1).max(2 * self.low.len()),
        };
        if rows > affordable {
            return self.high.insert(id, value).unwrap_or(blank);
        }
        self.low.grow_to(I::from_index(rows - 1), blank);
        if !self.high.is_empty() {
            for (id, value) in self.high.extract_if(|id, _| id.index() < rows) {
                self.low[id] = value;
            }
            self.high.shrink_to_fit();
        }
        std::mem::replace(&mut self.low[id], value)
    }

    /// The values that are not blank, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (I, T)> {
        let high = self.high.iter().map(|(&id, value)| (id, value));
        let all = self.low.iter().chain(high).map(|(id, &value)| (id, value));
        all.filter(|it| it.1 != self.blank)
    }

    pub fn bytes(&self) -> usize {
        self.low.bytes() + self.high.capacity() * (size_of::<(I, T)>() + 1)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_holds_what_a_tree_map_holds() {
        let mut rng = fastrand::Rng::with_seed(3);
        for ids in [10, 1000, 100_000] {
            let (mut map, mut model) = (IdMap::<u32, u8>::new(0), BTreeMap::new());
            for _ in 0..5000 {
                let (id, value) = (rng.u32(..ids) >> rng.u32(..8), rng.u8(..3));
                assert_eq!(map.set(id, value), model.insert(id, value).unwrap_or(0));
            }
            model.retain(|_, value| *value != 0);
            assert_eq!((map.len(), map.iter().collect()), (model.len(), model));
        }
    }

    #[test]
    fn a_few_high_ids_take_little_memory() {
        let mut map = IdMap::<u32, u32>::new(0);
        (0..100).for_each(|at| _ = map.set(at * 10_000, 1));
        assert!(map.bytes() < 4096, "{}", map.bytes());
    }
}
