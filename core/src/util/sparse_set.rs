//! A set of a few of a large table's rows.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::marker::PhantomData;

use super::IdSet;
use crate::ids::Id;

/// What the two kinds of set have in common.
pub(crate) trait Bits<I> {
    /// The bits of the 64 rows from `64 * index`.
    fn word(&self, index: usize) -> u64;
    /// The lowest member whose index is `from` or above.
    fn next(&self, from: usize) -> Option<I>;
    /// Visits the words that are not zero with their indices, ascending.
    fn for_each_word(&self, visit: impl FnMut(usize, u64));
}

/// As an [`IdSet`], but slower, and its size follows its members and not the highest of them.
#[derive(Clone, Debug)]
pub(crate) struct SparseSet<I> {
    words: BTreeMap<u32, u64>,
    version: u64,
    id: PhantomData<fn(I)>,
}

impl<I: Id> SparseSet<I> {
    /// It is another after any change.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn insert(&mut self, id: I) {
        self.version += 1;
        *self.words.entry((id.index() / 64) as u32).or_default() |= 1 << (id.index() % 64);
    }

    pub fn remove(&mut self, id: I) {
        self.version += 1;
        if let Entry::Occupied(mut word) = self.words.entry((id.index() / 64) as u32) {
            *word.get_mut() &= !(1 << (id.index() % 64));
            if *word.get() == 0 {
                word.remove();
            }
        }
    }
}

impl<I> Default for SparseSet<I> {
    fn default() -> Self {
        Self {
            words: BTreeMap::new(),
            version: 0,
            id: PhantomData,
        }
    }
}

impl<I: Id> Bits<I> for SparseSet<I> {
    fn word(&self, index: usize) -> u64 {
        self.words.get(&(index as u32)).copied().unwrap_or(0)
    }

    fn next(&self, from: usize) -> Option<I> {
        let mut words = self.words.range((from / 64) as u32..);
        words.find_map(|(&index, &word)| {
            let first = index as usize * 64;
            let rest = word & u64::MAX << from.saturating_sub(first);
            (rest != 0).then(|| I::from_index(first + rest.trailing_zeros() as usize))
        })
    }

    #[inline]
    fn for_each_word(&self, mut visit: impl FnMut(usize, u64)) {
        (self.words.iter()).for_each(|(&index, &word)| visit(index as usize, word));
    }
}

impl<I: Id> Bits<I> for IdSet<I> {
    #[inline]
    fn word(&self, index: usize) -> u64 {
        self.word(index)
    }

    #[inline]
    fn next(&self, from: usize) -> Option<I> {
        self.next(from)
    }

    #[inline]
    fn for_each_word(&self, mut visit: impl FnMut(usize, u64)) {
        let mut from = 0;
        while let Some(index) = self.next(from).map(|id| id.index() / 64) {
            visit(index, self.word(index));
            from = (index + 1) * 64;
        }
    }
}
