//! Which slots an amortised dispatch visits in which tick.
//!
//! A bucket belongs to the slot and not to the cell, so an entity keeps its rhythm as it walks, and
//! a crowd in one cell still spreads over all ticks. Slots are dealt out in runs, because
//! neighbouring slots are neighbouring host rows. Each round of N runs gives one run to every
//! bucket, from a scrambled start, so that no spawn pattern lines up with the buckets.

use crate::ids::Slot;
use crate::util::Bits;

/// The first slot, the end, and log2 of the run length. Runs are short among the low slots,
/// where a small world needs the finer spread.
const SEGMENTS: [(u64, u64, u32); 4] = [
    (0, 1 << 10, 0),
    (1 << 10, 1 << 14, 3),
    (1 << 14, 1 << 17, 6),
    (1 << 17, 1 << 32, 9),
];

/// The bucket that gets the first run of `round`: a multiplicative hash, scaled to the period.
#[inline]
fn rotation(round: u64, period: u64) -> u64 {
    let mixed = round.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    ((mixed >> 32) * period) >> 32
}

/// The bucket of `slot`, below `period`.
#[inline]
pub(super) fn bucket_of(slot: Slot, period: usize) -> usize {
    if period == 1 {
        return 0;
    }
    let (slot, period) = (u64::from(slot.get()), period as u64);
    let (start, _, shift) = SEGMENTS[SEGMENTS.iter().filter(|&&(_, end, _)| slot >= end).count()];
    let run = (slot - start) >> shift;
    ((run + rotation(run / period, period)) % period) as usize
}

/// Calls `visit(first, bits)` for the members of `set` in `bucket`: bit `i` is slot `first + i`.
#[inline]
pub(super) fn for_each_run(
    set: &impl Bits<Slot>,
    bucket: usize,
    period: usize,
    mut visit: impl FnMut(Slot, u64),
) {
    if period == 1 {
        return set.for_each_word(|index, bits| visit(Slot::new(index as u32 * 64), bits));
    }
    let (bucket, period) = (bucket as u64, period as u64);
    for (start, end, shift) in SEGMENTS {
        let mut cursor = start;
        while let Some(slot) = set
            .next(cursor as usize)
            .map(|slot| u64::from(slot.get()))
            .filter(|&slot| slot < end)
        {
            let round = ((slot - start) >> shift) / period;
            let run = round * period + (bucket + period - rotation(round, period)) % period;
            let first = start + (run << shift);
            let mask = u64::MAX >> (64 - (1 << shift.min(6)));
            for first in (first..end.min(first + (1 << shift))).step_by(64) {
                let bits = set.word(first as usize / 64) >> (first % 64) & mask;
                if bits != 0 {
                    visit(Slot::new(first as u32), bits);
                }
            }
            cursor = start + (((round + 1) * period) << shift);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::{IdSet, SparseSet};

    fn visits(set: &impl Bits<Slot>, bucket: usize, period: usize) -> Vec<Slot> {
        let mut slots = Vec::new();
        for_each_run(set, bucket, period, |first, bits| {
            slots.extend(
                (0..64)
                    .filter(|bit| bits >> bit & 1 == 1)
                    .map(|bit| Slot::new(first.get() + bit)),
            );
        });
        slots
    }

    #[test]
    fn buckets_partition_a_set_across_all_segments() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut set = IdSet::default();
        (0..200_000)
            .chain(900_000..900_300)
            .filter(|_| rng.bool())
            .for_each(|slot| set.insert(Slot::new(slot)));
        let mut sparse = SparseSet::default();
        set.iter().for_each(|slot| sparse.insert(slot));
        for period in [1, 2, 7, 60, 1500] {
            let mut all = Vec::new();
            for bucket in 0..period {
                let slots = visits(&set, bucket, period);
                assert!(slots.iter().all(|&slot| bucket_of(slot, period) == bucket));
                assert_eq!(slots, visits(&sparse, bucket, period));
                all.extend(slots);
            }
            all.sort_unstable();
            assert_eq!(all, set.iter().collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_spawn_pattern_with_the_same_period_is_still_spread() {
        let mut set = IdSet::default();
        (0..100).for_each(|index| set.insert(Slot::new(index * 10)));
        let busiest = (0..10).map(|bucket| visits(&set, bucket, 10).len()).max();
        assert!(busiest <= Some(20), "{busiest:?}");
    }
}
