//! A column of a table.
#![allow(dead_code, reason = "which methods are used depends on the features")]

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use crate::ids::Id;

/// A vector that only an `I` can index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IdVec<I, T> {
    items: Vec<T>,
    id: PhantomData<fn(I)>,
}

impl<I: Id, T> IdVec<I, T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The row that the next [`push`](Self::push) fills.
    #[inline]
    pub fn next_id(&self) -> I {
        I::from_index(self.items.len())
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.items.get_mut(id.index())
    }

    /// Starts to load a row.
    #[inline(always)]
    pub fn prefetch(&self, id: I) {
        super::prefetch(&self.items, id.index());
    }

    #[inline]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(item);
        id
    }

    /// Makes room for so many rows in all. It grows by a quarter at least, which suits large rows.
    pub fn reserve_rows(&mut self, rows: usize) {
        if rows > self.items.capacity() {
            self.items
                .reserve_exact((rows - self.len()).max(self.len() / 4));
        }
    }

    /// Replaces the row `id`, or appends it if it is the [next](Self::next_id).
    #[inline]
    pub fn put(&mut self, id: I, item: T) {
        match id == self.next_id() {
            true => self.items.push(item),
            false => self[id] = item,
        }
    }

    /// The row `id`, after filling the column with `blank` up to there if it was shorter.
    #[inline]
    pub fn grow_to(&mut self, id: I, blank: T) -> &mut T
    where
        T: Clone,
    {
        if self.items.len() <= id.index() {
            self.items.resize(id.index() + 1, blank);
        }
        &mut self[id]
    }

    /// Every row with its index, in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        let rows = self.items.iter().enumerate();
        rows.map(|(index, item)| (I::from_index(index), item))
    }

    #[inline]
    pub fn as_slice(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// The heap bytes of its own buffer.
    pub fn bytes(&self) -> usize {
        super::bytes(&self.items)
    }
}

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for IdVec<I, T> {
    fn from(items: Vec<T>) -> Self {
        let id = PhantomData;
        Self { items, id }
    }
}

impl<I, T> From<IdVec<I, T>> for Vec<T> {
    fn from(column: IdVec<I, T>) -> Self {
        column.items
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.items[id.index()]
    }
}
