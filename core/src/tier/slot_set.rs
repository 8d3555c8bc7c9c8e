//! A set of slots that skips its empty stretches.

/// A bit per slot, and a summary bit per 64 slots.
#[derive(Debug, Default)]
pub(crate) struct SlotSet {
    words: Vec<u64>,
    summary: Vec<u64>,
    len: usize,
}

impl SlotSet {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        use crate::diagnostics::bytes;
        bytes(&self.words) + bytes(&self.summary)
    }

    /// The bits of the slots from `64 * index`.
    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.words.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        self.word(slot as usize / 64) >> (slot % 64) & 1 == 1
    }

    #[inline]
    pub fn insert(&mut self, slot: u32) {
        let index = slot as usize / 64;
        if index >= self.words.len() {
            self.words.resize(index + 1, 0);
            self.summary.resize(index / 64 + 1, 0);
        }
        self.len += usize::from(!self.contains(slot));
        self.words[index] |= 1 << (slot % 64);
        self.summary[index / 64] |= 1 << (index % 64);
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        if self.contains(slot) {
            let index = slot as usize / 64;
            self.len -= 1;
            self.words[index] &= !(1 << (slot % 64));
            self.summary[index / 64] &= !(u64::from(self.words[index] == 0) << (index % 64));
        }
    }

    /// The lowest member that is `from` or above.
    #[inline]
    pub fn next(&self, from: usize) -> Option<u32> {
        let rest = self.word(from / 64) >> (from % 64);
        if rest != 0 {
            return Some(from as u32 + rest.trailing_zeros());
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
        Some(index as u32 * 64 + self.words[index].trailing_zeros())
    }

    /// The members from `from` on, ascending.
    pub fn iter_from(&self, from: usize) -> impl Iterator<Item = u32> {
        std::iter::successors(self.next(from), |&slot| self.next(slot as usize + 1))
    }
}
