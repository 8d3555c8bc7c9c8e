//! What is asked of the processor by name, and the only `unsafe` code in pathfinding.
//!
//! The compiler turns the comparison of two rows of landmark tables into sixteen branches.
//! `path.weighted` is the benchmark that this earns its place in.
#![allow(unsafe_code)]

/// The least and the greatest value of each of sixteen ranges.
pub(super) type Ranges<'a> = [&'a [u16; 16]; 2];

/// For each of two sets of ranges, the furthest that one of the values lies outside its range.
#[inline(always)]
pub(super) fn gaps(values: &[u16; 16], sets: [Ranges<'_>; 2]) -> [u16; 2] {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: SSE2 is present, and any 32 bytes are valid as two vectors.
    return unsafe {
        use std::arch::x86_64::*;
        let load = |row: &[u16; 16]| std::mem::transmute::<[u16; 16], [__m128i; 2]>(*row);
        // SSE2 has no unsigned maximum.
        let max = |a, b| _mm_add_epi16(_mm_subs_epu16(a, b), b);
        let gap = |[low, high]: Ranges<'_>| {
            let (values, low, high) = (load(values), load(low), load(high));
            let half = |it: usize| {
                let below = _mm_subs_epu16(low[it], values[it]);
                _mm_or_si128(below, _mm_subs_epu16(values[it], high[it]))
            };
            max(half(0), half(1))
        };
        let (a, b) = (gap(sets[0]), gap(sets[1]));
        let pairs = max(_mm_unpacklo_epi16(a, b), _mm_unpackhi_epi16(a, b));
        let pairs = max(pairs, _mm_srli_si128::<8>(pairs));
        let pair = _mm_cvtsi128_si32(max(pairs, _mm_srli_si128::<4>(pairs))) as u32;
        [pair as u16, (pair >> 16) as u16]
    };
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    portable_gaps(values, sets)
}

#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
#[inline(always)]
fn portable_gaps(values: &[u16; 16], sets: [Ranges<'_>; 2]) -> [u16; 2] {
    sets.map(|[low, high]| {
        let gaps: [u16; 16] = std::array::from_fn(|it| {
            low[it].saturating_sub(values[it]) | values[it].saturating_sub(high[it])
        });
        gaps.into_iter().fold(0, u16::max)
    })
}

#[cfg(test)]
#[test]
fn gaps_are_the_same_on_every_processor() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let [values, a, b, c, d] = [0; 5].map(|_| [0; 16].map(|_| rng.u16(..)));
        let ends = |a: [u16; 16], b: [u16; 16]| {
            [u16::min, u16::max].map(|pick| std::array::from_fn(|it| pick(a[it], b[it])))
        };
        let (first, second) = (ends(a, b), ends(c, d));
        let sets = [first.each_ref(), second.each_ref()];
        assert_eq!(gaps(&values, sets), portable_gaps(&values, sets));
    }
}
