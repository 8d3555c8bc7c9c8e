//! A priority queue for keys that never fall, with constant-time operations.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::path::{Moves, NavMap};

const WORDS: usize = 64;
const RING: usize = WORDS * 64;
/// Entry 0 is never used, so that zeroed memory is an empty ring.
const NONE: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    key: u64,
    node: u32,
    next: u32,
}

/// A ring of buckets, each `1 << shift` keys wide and last in, first out.
///
/// Keys that share a bucket come out in no order of size, so a search reopens a node when it finds
/// a better way there, and goes on until the bucket that holds its best answer is empty. The order
/// depends on the keys and on the order of pushes, never on a node's number.
#[derive(Clone, Debug)]
pub(in crate::path) struct Queue {
    heads: Box<[u32; RING]>,
    /// A bit for each bucket that may hold entries, and a bit for each word of those.
    used: Box<[u64; WORDS]>,
    summary: u64,
    entries: Vec<Entry>,
    free: u32,
    /// The first entry that was not used since the last reset.
    fresh: u32,
    /// The bucket being emptied, before it is wrapped into the ring.
    cursor: u64,
    shift: u32,
    /// The keys beyond the ring, each with its turn and its node.
    far: BinaryHeap<Reverse<(u64, u64, u32)>>,
    turns: u64,
}

impl Queue {
    /// Narrower than a straight step, so exact when no key has a diagonal in it, or when every
    /// push is a whole step ahead.
    pub const COARSE: u32 = 12;
    /// A tenth of a step, which leaves few eight-way keys out of order.
    pub const FINE: u32 = 9;

    /// The width of bucket for A* on a map.
    #[inline]
    pub fn shift_for(map: &NavMap) -> u32 {
        match map.grid.moves {
            Moves::Eight => Self::FINE,
            _ => Self::COARSE,
        }
    }

    pub fn new() -> Self {
        Self {
            heads: Box::new([NONE; RING]),
            used: Box::new([0; WORDS]),
            summary: 0,
            entries: vec![Entry::default()],
            free: NONE,
            fresh: 1,
            cursor: 0,
            shift: 0,
            far: BinaryHeap::new(),
            turns: 0,
        }
    }

    /// Empties the queue, for keys of at least `least`.
    pub fn reset(&mut self, least: u64, shift: u32) {
        for word in ones(std::mem::take(&mut self.summary)) {
            for bit in ones(std::mem::take(&mut self.used[word])) {
                self.heads[word * 64 + bit] = NONE;
            }
        }
        self.fresh = 1;
        self.far.clear();
        (self.free, self.cursor, self.shift) = (NONE, least >> shift, shift);
    }

    #[inline(always)]
    pub fn push(&mut self, key: u64, node: u32) {
        let bucket = key >> self.shift;
        if bucket - self.cursor >= RING as u64 {
            return self.push_far(key, node);
        }
        let bucket = bucket as usize % RING;
        let entry = Entry {
            key,
            node,
            next: self.heads[bucket],
        };
        if self.fresh as usize == self.entries.len() {
            self.entries.push(Entry::default());
        }
        // No branch can predict whether an entry is free. Entry 0 links to itself.
        let index = std::hint::select_unpredictable(self.free == NONE, self.fresh, self.free);
        self.fresh += u32::from(self.free == NONE);
        self.free = self.entries[self.free as usize].next;
        self.entries[index as usize] = entry;
        self.heads[bucket] = index;
        self.used[bucket / 64] |= 1 << (bucket % 64);
        self.summary |= 1 << (bucket / 64);
    }

    #[cold]
    fn push_far(&mut self, key: u64, node: u32) {
        self.turns += 1;
        self.far.push(Reverse((key, self.turns, node)));
    }

    /// The next key below `limit`, with its node. Larger keys that come up on the way are dropped.
    #[inline(always)]
    pub fn pop_below(&mut self, limit: u64) -> Option<(u64, u32)> {
        loop {
            if self.heads[self.cursor as usize % RING] == NONE && !self.advance(limit) {
                return None;
            }
            let head = &mut self.heads[self.cursor as usize % RING];
            let entry = &mut self.entries[*head as usize];
            let next = std::mem::replace(&mut entry.next, self.free);
            self.free = std::mem::replace(head, next);
            if entry.key < limit {
                return Some((entry.key, entry.node));
            }
        }
    }

    /// Moves to the next bucket that has entries, if it starts below `limit`.
    #[inline(always)]
    fn advance(&mut self, limit: u64) -> bool {
        let at = self.cursor as usize % RING;
        let (word, bit) = (at / 64, at % 64);
        self.used[word] &= !(1 << bit);
        self.summary &= !(u64::from(self.used[word] == 0) << word);
        let ahead = self.used[word] >> bit << bit;
        let later = self.summary.rotate_right(word as u32 + 1).trailing_zeros() as usize;
        let word = std::hint::select_unpredictable(ahead != 0, word, (word + 1 + later) % WORDS);
        let bits = std::hint::select_unpredictable(ahead != 0, ahead, self.used[word]);
        let next = match (bits, self.far.peek()) {
            (0, None) => return false,
            (0, Some(Reverse((key, ..)))) => key >> self.shift,
            _ => {
                self.cursor
                    + ((word * 64 + bits.trailing_zeros() as usize + RING - at) % RING) as u64
            }
        };
        if next << self.shift >= limit {
            return false;
        }
        self.cursor = next;
        if !self.far.is_empty() {
            self.admit_far();
        }
        true
    }

    /// No key is lower than this, and the next is less than a bucket's width above it.
    #[inline]
    pub fn floor(&self) -> u64 {
        self.cursor << self.shift
    }

    /// The least key of a `wanted` node in the bucket being emptied, or else that bucket's end.
    pub fn least(&self, wanted: impl Fn(u32) -> bool) -> u64 {
        let entry = |index: u32| (index != NONE).then(|| self.entries[index as usize]);
        let first = entry(self.heads[self.cursor as usize % RING]);
        (std::iter::successors(first, |it| entry(it.next)).filter(|it| wanted(it.node)))
            .fold((self.cursor + 1) << self.shift, |least, it| {
                least.min(it.key)
            })
    }

    #[cold]
    fn admit_far(&mut self) {
        while let Some(&Reverse((key, _, node))) = self.far.peek()
            && (key >> self.shift) - self.cursor < RING as u64
        {
            self.far.pop();
            self.push(key, node);
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<([u32; RING], [u64; WORDS])>()
            + self.entries.capacity() * size_of::<Entry>()
            + self.far.capacity() * size_of::<(u64, u64, u32)>()
    }
}

/// The places of a word's set bits, ascending.
#[inline]
pub(in crate::path) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
