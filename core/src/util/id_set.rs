//! A set of a table's rows.

use std::marker::PhantomData;

use crate::ids::Id;

/// A bit per row, and a summary bit per 64 rows, so that iteration skips empty stretches.
#[derive(Clone, Debug)]
pub(crate) struct IdSet<I> {
    words: Vec<u64>,
    summary: Vec<u64>,
    len: usize,
    id: PhantomData<fn(I)>,
}

impl<I: Id> IdSet<I> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[allow(dead_code, reason = "which parts count bytes depends on the features")]
    pub fn bytes(&self) -> usize {
        super::bytes(&self.words) + super::bytes(&self.summary)
    }

    /// The bits of the 64 rows from `64 * index`.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, id: I) -> bool {
        self.word(id.index() / 64) >> (id.index() % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, id: I) {
        let index = id.index() / 64;
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
            self.summary.resize(index / 64 + 1, 0);
        }
        self.len += usize::from(!self.contains(id));
        self.words[index] |= 1 << (id.index() % 64);
        self.summary[index / 64] |= 1 << (index % 64);
    }

    #[inline]
    pub fn remove(&mut self, id: I) {
        if self.contains(id) {
            let index = id.index() / 64;
            self.len -= 1;
            self.words[index] &= !(1 << (id.index() % 64));
            self.summary[index / 64] &= !(u64::from(self.words[index] == 0) << (index % 64));
        }
    }

    /// Inserts `id` or removes it.
    #[inline]
    pub fn set(&mut self, id: I, is_member: bool) {
        match is_member {
            true => self.insert(id),
            false => self.remove(id),
        }
    }

    /// The lowest member whose index is `from` or above.
    #[inline]
    pub fn next(&self, from: usize) -> Option<I> {
        let rest = self.word(from / 64) >> (from % 64);
        if rest != 0 {
            return Some(I::from_index(from + rest.trailing_zeros() as usize));
        }
        if self.len == 0 {
            return None;
        }
        let after = from / 64 + 1;
        let mut group = after / 64;
        let mut bits = self.summary.get(group)? & u64::MAX << (after % 64);
        while bits == 0 {
            group += 1;
            bits = *self.summary.get(group)?;
        }
        let index = group * 64 + bits.trailing_zeros() as usize;
        let bit = self.words[index].trailing_zeros() as usize;
        Some(I::from_index(index * 64 + bit))
    }

    /// As [`next`](Self::next), passing over those that `other` has.
    #[inline]
    pub fn next_outside(&self, other: &Self, mut from: usize) -> Option<I> {
        loop {
            let first = self.next(from)?.index();
            let rest = (self.words[first / 64] & !other.word(first / 64)) >> (first % 64);
            if rest != 0 {
                return Some(I::from_index(first + rest.trailing_zeros() as usize));
            }
            from = (first / 64 + 1) * 64;
        }
    }

    /// The members whose index is `from` or above, ascending.
    #[inline]
    pub fn iter_from(&self, from: usize) -> impl Iterator<Item = I> + Clone {
        std::iter::successors(self.next(from), |&id| self.next(id.index() + 1))
    }

    /// The members that `other` has too, ascending. It costs what this set holds.
    #[inline]
    pub fn common<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = I> + use<'a, I> {
        let groups = self.summary.iter().enumerate();
        let indices = groups.flat_map(|(group, &bits)| places(group, bits));
        let both = |index| places(index, self.words[index] & other.word(index));
        indices.flat_map(both).map(I::from_index)
    }

    /// The members, ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = I> + Clone {
        self.iter_from(0)
    }
}

/// What the set bits stand for, in the word with this index.
#[inline]
fn places(index: usize, word: u64) -> impl Iterator<Item = usize> {
    super::set_bits(word).map(move |bit| 64 * index + bit as usize)
}

impl<I> Default for IdSet<I> {
    fn default() -> Self {
        Self {
            words: Vec::new(),
            summary: Vec::new(),
            len: 0,
            id: PhantomData,
        }
    }
}

impl<I: Id> FromIterator<I> for IdSet<I> {
    fn from_iter<Ids: IntoIterator<Item = I>>(ids: Ids) -> Self {
        let mut set = Self::default();
        ids.into_iter().for_each(|id| set.insert(id));
        set
    }
}
