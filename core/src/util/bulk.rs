//! A large vector whose snapshots share the blocks that were not written between them.
#![cfg_attr(not(feature = "serde"), allow(dead_code))]

use std::any::Any;
use std::ops::{Deref, DerefMut, Index, IndexMut, Range};
use std::slice::SliceIndex;
use std::sync::Arc;

/// A vector that notes which blocks of `BLOCK` items were written since its last snapshot.
///
/// Until the first snapshot it notes nothing, and a write costs one comparison more than a
/// vector's. Writing through an index marks one block, and through the slice it marks them all.
#[derive(Clone, Debug)]
pub(crate) struct Bulk<T, const BLOCK: usize> {
    items: Vec<T>,
    /// The blocks as they were when it was last stowed.
    copies: Arc<[Arc<[T]>]>,
    /// Whether each block still equals its copy. Those beyond the end do not.
    is_copied: Vec<bool>,
}

impl<T, const BLOCK: usize> Bulk<T, BLOCK> {
    #[inline(always)]
    fn mark(&mut self, block: usize) {
        if let Some(is_copied) = self.is_copied.get_mut(block) {
            *is_copied = false;
        }
    }

    /// The vector, for a change that leaves its first `kept` items alone.
    pub fn beyond(&mut self, kept: usize) -> &mut Vec<T> {
        self.is_copied.truncate(kept / BLOCK);
        &mut self.items
    }

    pub fn push(&mut self, item: T) {
        self.beyond(self.len()).push(item);
    }

    pub fn resize(&mut self, len: usize, item: T)
    where
        T: Clone,
    {
        self.beyond(self.len().min(len)).resize(len, item);
    }

    pub fn clear(&mut self) {
        self.beyond(0).clear();
    }

    pub fn swap_remove(&mut self, index: usize) -> T {
        self.mark(index / BLOCK);
        self.beyond(self.len() - 1).swap_remove(index)
    }

    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.mark(index / BLOCK);
        self.items.get_mut(index)
    }

    pub fn shrink_to_fit(&mut self) {
        self.items.shrink_to_fit();
    }

    pub fn capacity(&self) -> usize {
        self.items.capacity()
    }
}

/// A part whose snapshot is a clone, made while its bulky members are [stowed](Stow). A member that
/// it does not list is simply cloned.
pub(crate) trait Freight: Clone {
    /// Visits the bulky members, in an order that seldom changes.
    fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn Stow));

    /// A copy that is good only for [`rewind`](Self::rewind), and for reading other members.
    fn snapshot(&mut self) -> Self {
        let mut luggage = Vec::new();
        self.bulky(&mut |it| luggage.push(it.stow()));
        let copy = self.clone();
        let mut luggage = luggage.into_iter();
        self.bulky(&mut |it| it.fill(luggage.next()));
        copy
    }

    fn rewind(&mut self, snapshot: &Self) {
        let mut luggage = Vec::new();
        self.bulky(&mut |it| luggage.push(it.surrender()));
        *self = snapshot.clone();
        let mut luggage = luggage.into_iter();
        self.bulky(&mut |it| it.fill(luggage.next()));
    }
}

/// A member that is too large to clone for each snapshot.
pub(crate) trait Stow {
    /// Keeps what a snapshot needs and hands over the rest, so that a clone is cheap.
    /// Nothing may read it until it is filled again with what this returns.
    fn stow(&mut self) -> Luggage;

    /// Hands over the memory of one that is about to be dropped.
    fn surrender(&mut self) -> Luggage;

    /// Makes a stowed one whole, writing as little as `luggage` allows.
    fn fill(&mut self, luggage: Option<Luggage>);
}

/// What a member has handed over. Whatever was surrendered fills any member correctly, and its own quickly.
pub(crate) type Luggage = Box<dyn Any>;

/// A member that is kept only for its memory, and that a snapshot leaves out.
pub(crate) struct Scratch<'a, T>(pub &'a mut T);

impl<T: Default + 'static> Stow for Scratch<'_, T> {
    fn stow(&mut self) -> Luggage {
        self.surrender()
    }

    fn surrender(&mut self) -> Luggage {
        Box::new(std::mem::take(self.0))
    }

    fn fill(&mut self, luggage: Option<Luggage>) {
        if let Some(Ok(memory)) = luggage.map(Luggage::downcast) {
            *self.0 = *memory;
        }
    }
}

impl<T: Clone + 'static, const BLOCK: usize> Stow for Bulk<T, BLOCK> {
    fn stow(&mut self) -> Luggage {
        let blocks = self.items.len().div_ceil(BLOCK);
        self.is_copied.resize(blocks, false);
        if self.copies.len() != blocks || self.is_copied.contains(&false) {
            let copy = |(block, items): (usize, &[T])| match self.is_copied[block] {
                true => self.copies[block].clone(),
                false => items.into(),
            };
            self.copies = self.items.chunks(BLOCK).enumerate().map(copy).collect();
            self.is_copied.fill(true);
        }
        self.surrender()
    }

    fn surrender(&mut self) -> Luggage {
        Box::new(Self {
            items: std::mem::take(&mut self.items),
            copies: self.copies.clone(),
            is_copied: std::mem::take(&mut self.is_copied),
        })
    }

    fn fill(&mut self, luggage: Option<Luggage>) {
        let old = luggage.and_then(|it| it.downcast::<Self>().ok());
        let mut old = old.map_or_else(Self::default, |it| *it);
        let len = self.copies.iter().map(|it| it.len()).sum();
        old.items.truncate(len);
        for (block, copy) in self.copies.iter().enumerate() {
            let is_copied = old.is_copied.get(block) == Some(&true);
            let start = block * BLOCK;
            match old.items.get_mut(start..start + copy.len()) {
                Some(_) if is_copied && Arc::ptr_eq(&old.copies[block], copy) => {}
                Some(items) => items.clone_from_slice(copy),
                None => {
                    old.items.truncate(start);
                    old.items.extend_from_slice(copy);
                }
            }
        }
        (self.items, self.is_copied) = (old.items, vec![true; self.copies.len()]);
    }
}

impl<T, const BLOCK: usize> Default for Bulk<T, BLOCK> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T, const BLOCK: usize> From<Vec<T>> for Bulk<T, BLOCK> {
    fn from(items: Vec<T>) -> Self {
        Self {
            items,
            copies: Arc::default(),
            is_copied: Vec::new(),
        }
    }
}

impl<T, const BLOCK: usize> Deref for Bulk<T, BLOCK> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T, const BLOCK: usize> DerefMut for Bulk<T, BLOCK> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        self.beyond(0)
    }
}

impl<T, I: SliceIndex<[T]>, const BLOCK: usize> Index<I> for Bulk<T, BLOCK> {
    type Output = I::Output;

    #[inline(always)]
    fn index(&self, index: I) -> &I::Output {
        &self.items[index]
    }
}

impl<T, const BLOCK: usize> IndexMut<usize> for Bulk<T, BLOCK> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.mark(index / BLOCK);
        &mut self.items[index]
    }
}

impl<T, const BLOCK: usize> IndexMut<Range<usize>> for Bulk<T, BLOCK> {
    #[inline]
    fn index_mut(&mut self, range: Range<usize>) -> &mut [T] {
        (range.start / BLOCK..range.end.div_ceil(BLOCK)).for_each(|block| self.mark(block));
        &mut self.items[range]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Small = Bulk<u32, 4>;

    impl Freight for Small {
        fn bulky(&mut self, visit: &mut dyn FnMut(&mut dyn Stow)) {
            visit(self);
        }
    }

    #[test]
    fn any_snapshot_comes_back_as_a_vector_would() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut live, mut model, mut kept) = (Small::default(), Vec::new(), Vec::new());
        for value in 0..5000 {
            let (at, len) = (rng.usize(..model.len().max(1)), rng.usize(..30));
            match rng.u32(..9) {
                0 => (live.resize(len, value), model.resize(len, value)).0,
                1 => (live.push(value), model.push(value)).0,
                2 => kept.push((live.snapshot(), model.clone())),
                3 if !kept.is_empty() => {
                    let luggage = Some(live.surrender()).filter(|_| len > 3);
                    (live, model) =
                        kept[rng.usize(kept.len().saturating_sub(5)..kept.len())].clone();
                    live.fill(luggage);
                }
                _ if model.is_empty() => {}
                4 => assert_eq!(live.swap_remove(at), model.swap_remove(at)),
                5 => (live[at / 2..at].fill(value), model[at / 2..at].fill(value)).0,
                6 => (live.reverse(), model.reverse()).0,
                _ => (live[at], model[at]) = (value, value),
            }
            assert_eq!(*live, *model);
        }
    }

    #[test]
    fn snapshots_share_the_blocks_that_were_not_written() {
        let mut live = Small::from(vec![0; 12]);
        let first = live.snapshot();
        live[5] = 1;
        let second = live.snapshot();
        let shared = [0, 1, 2].map(|it| Arc::ptr_eq(&first.copies[it], &second.copies[it]));
        assert_eq!((shared, second.capacity()), ([true, false, true], 0));
    }
}
