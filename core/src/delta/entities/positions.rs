//! Positions in the host's own precision.
//!
//! Every position that a tick checks passes through here, whether or not a reader sees it, so the
//! size of a record is most of what deltas cost. A record is a run of 32-bit words: a key, and then
//! the coordinates. That is 12 bytes for a 2D `f32` point, where three `f64`s would take 32.

use super::store::BlockId;
use crate::ids::{HostIndex, Id, Slot};
use crate::space::{Coords, Point};

/// The words of the longest record: a key and three `f64`s.
const LONGEST: usize = 7;
/// It reads as [`BlockId::NONE`] in a key, and as NaN in a coordinate of either precision.
const BLANK: u32 = u32::MAX;

/// The type of the host's points. It is the same throughout a simulation.
#[derive(Clone, Copy, Debug, Default)]
struct Format {
    planar: bool,
    single: bool,
}

impl Format {
    #[inline(always)]
    fn axes(self) -> usize {
        if self.planar { 2 } else { 3 }
    }

    /// The words of one record.
    #[inline(always)]
    fn stride(self) -> usize {
        1 + self.axes() * if self.single { 1 } else { 2 }
    }
}

/// The positions that a tick has checked so far, keyed by host index. They wait here so that
/// readers on other threads never see half of a tick.
#[derive(Debug, Default)]
pub(super) struct Observations {
    words: Vec<u32>,
    format: Format,
}

impl Observations {
    #[inline(always)]
    pub fn push<P: Point>(&mut self, index: HostIndex, point: P) {
        let format = Format {
            planar: P::PLANAR,
            single: P::SINGLE,
        };
        let mut record = [index.get(); LONGEST];
        for (axis, &value) in point.widen()[..format.axes()].iter().enumerate() {
            if P::SINGLE {
                record[1 + axis] = (value as f32).to_bits();
            } else {
                record[1 + 2 * axis] = value.to_bits() as u32;
                record[2 + 2 * axis] = (value.to_bits() >> 32) as u32;
            }
        }
        self.format = format;
        self.words.extend_from_slice(&record[..format.stride()]);
    }

    /// Empties the list, and frees what a burst has left unused.
    pub fn clear(&mut self) {
        const ALWAYS_KEPT: usize = 1 << 15;
        let needed = self.words.len().max(ALWAYS_KEPT);
        self.words.clear();
        if self.words.capacity() > 8 * needed {
            self.words.shrink_to(2 * needed);
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        crate::util::bytes(&self.words)
    }
}

/// Each slot's last finite position, keyed by the block that it stands in.
#[derive(Debug, Default)]
pub(super) struct Positions {
    words: Vec<u32>,
    format: Format,
}

impl Positions {
    #[inline]
    fn record(&self, slot: Slot) -> Option<&[u32]> {
        let stride = self.format.stride();
        self.words
            .get(slot.index().checked_mul(stride)?..)?
            .get(..stride)
    }

    /// The block of `slot`, or [`BlockId::NONE`].
    #[inline]
    pub fn block(&self, slot: Slot) -> BlockId {
        BlockId::new(self.record(slot).map_or(BLANK, |record| record[0]))
    }

    /// `slot` must have a position.
    #[inline]
    pub fn set_block(&mut self, slot: Slot, block: BlockId) {
        self.words[slot.index() * self.format.stride()] = block.get();
    }

    /// The position of `slot`, if it has had a finite one.
    #[inline]
    pub fn get(&self, slot: Slot) -> Option<Coords> {
        let (words, Format { planar, single }) = (&self.record(slot)?[1..], self.format);
        let value = |axis: usize| match single {
            true => f32::from_bits(words[axis]).into(),
            false => {
                f64::from_bits(u64::from(words[2 * axis + 1]) << 32 | u64::from(words[2 * axis]))
            }
        };
        let values = [value(0), value(1), if planar { 0.0 } else { value(2) }];
        (!values[0].is_nan()).then_some(Coords { values, planar })
    }

    /// Blanks the record of `slot`, which must have one.
    pub fn forget(&mut self, slot: Slot) {
        let stride = self.format.stride();
        self.words[slot.index() * stride..][..stride].fill(BLANK);
    }

    /// Takes in the finite positions of `seen`, and calls `on_move` with the block of each one
    /// that has changed, if `is_wanted` holds for that block.
    pub fn update(
        &mut self,
        seen: &Observations,
        slot_of: impl Fn(HostIndex) -> Slot,
        is_wanted: impl Fn(BlockId) -> bool,
        on_move: impl FnMut(BlockId),
    ) {
        self.format = seen.format;
        let words = &seen.words;
        match (self.format.single, self.format.planar) {
            (true, true) => self.update_as::<3, 1>(words, slot_of, is_wanted, on_move),
            (true, false) => self.update_as::<4, 1>(words, slot_of, is_wanted, on_move),
            (false, true) => self.update_as::<5, 2>(words, slot_of, is_wanted, on_move),
            (false, false) => self.update_as::<7, 2>(words, slot_of, is_wanted, on_move),
        }
    }

    /// A record has `STRIDE` words, and a coordinate `WIDTH`.
    fn update_as<const STRIDE: usize, const WIDTH: usize>(
        &mut self,
        seen: &[u32],
        slot_of: impl Fn(HostIndex) -> Slot,
        is_wanted: impl Fn(BlockId) -> bool,
        mut on_move: impl FnMut(BlockId),
    ) {
        // A number is finite unless its exponent, which lies in its last word, is all ones.
        let exponent = match WIDTH {
            1 => f32::INFINITY.to_bits(),
            _ => (f64::INFINITY.to_bits() >> 32) as u32,
        };
        let mut records = self.words.as_chunks_mut::<STRIDE>().0;
        for new in seen.as_chunks::<STRIDE>().0 {
            let slot = slot_of(HostIndex::new(new[0]));
            let is_finite = |axis: usize| new[(axis + 1) * WIDTH] & exponent != exponent;
            if slot == Slot::NONE || !(0..(STRIDE - 1) / WIDTH).all(is_finite) {
                continue;
            }
            if slot.index() >= records.len() {
                self.words.resize((slot.index() + 1) * STRIDE, BLANK);
                records = self.words.as_chunks_mut().0;
            }
            let old = &mut records[slot.index()];
            let block = BlockId::new(old[0]);
            if is_wanted(block) && old[1..] != new[1..] {
                on_move(block);
            }
            old[1..].copy_from_slice(&new[1..]);
        }
    }

    #[cfg(feature = "diagnostics")]
    pub fn bytes(&self) -> usize {
        crate::util::bytes(&self.words)
    }
}
