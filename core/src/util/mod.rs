//! Small containers and helpers that several parts of the core share.

mod bulk;
mod free_list;
mod id_map;
mod id_set;
mod id_vec;
#[cfg(feature = "serde")]
mod invalid;
mod prefetch;
#[cfg(feature = "serde")]
mod renames;
mod sparse_set;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use bulk::Bulk;
#[cfg(feature = "serde")]
pub(crate) use bulk::{Freight, Luggage, Scratch, Stow};
pub(crate) use free_list::FreeList;
pub(crate) use id_map::IdMap;
pub(crate) use id_set::IdSet;
pub(crate) use id_vec::IdVec;
#[cfg(feature = "serde")]
pub(crate) use invalid::{Invalid, MAX_COUNT, ensure};
pub(crate) use prefetch::{prefetch, prefetch_all, prefetch_at, prefetch_start};
#[cfg(feature = "serde")]
pub(crate) use renames::Renames;
pub(crate) use sparse_set::{Bits, SparseSet};

/// Locks a mutex, even if a thread panicked while it held it. Use it only where the contents are
/// valid at every point at which a game's code can panic.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shrinks a reusable buffer that one burst, such as a large spawn, has grown.
pub(crate) fn trim<T>(buffer: &mut Vec<T>) {
    // The gap between the two sizes keeps a steady load from reallocating in every tick.
    const TOO_LARGE: usize = 256 << 10;
    const KEPT: usize = 32 << 10;
    if bytes(buffer) > TOO_LARGE {
        buffer.shrink_to(KEPT / size_of::<T>());
    }
}

/// Shrinks a reusable buffer that is far larger than its present contents need.
pub(crate) fn fit<T>(buffer: &mut Vec<T>) {
    const KEPT: usize = 1 << 12;
    if let Some(room) = fitted(buffer.len(), buffer.capacity(), KEPT) {
        buffer.shrink_to(room);
    }
}

/// The capacity to shrink a collection to, if it has far more than its `len` items need. Room for
/// `kept` items is never too much.
#[inline]
pub(crate) fn fitted(len: usize, capacity: usize, kept: usize) -> Option<usize> {
    (capacity > 4 * len + kept).then_some(2 * len)
}

/// The heap bytes of a vector's own buffer.
pub(crate) fn bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// The places of a word's set bits, ascending.
#[inline]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(bit)
    })
}

/// A word with a bit for each of up to 64 items that passes `test`. It takes no branch.
#[inline(always)]
pub(crate) fn bits_where<T>(
    items: impl DoubleEndedIterator<Item = T>,
    test: impl Fn(T) -> bool,
) -> u64 {
    items.rfold(0, |bits, item| bits << 1 | u64::from(test(item)))
}
