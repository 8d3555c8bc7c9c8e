//! Tests on sixteen values at once. A result has one bit per lane, and a lane that holds NaN is
//! empty: it passes no test and widens no range.
//!
//! The compiler does not turn a row of comparisons into a bit mask well, so x86-64 has its own
//! version. Both give the same bits.
#![allow(unsafe_code)]

/// The seats of a cluster, and the children of a node.
pub(super) const WIDTH: usize = 16;

pub(super) type Lanes<T> = [T; WIDTH];

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
pub(super) use portable::*;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
pub(super) use sse2::*;

/// The numbers of the set bits, lowest first.
#[inline]
pub(super) fn each(mut bits: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % WIDTH);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
mod portable {
    use super::{Lanes, WIDTH};

    #[inline]
    fn bits(test: impl Fn(usize) -> bool) -> u16 {
        (0..WIDTH).fold(0, |bits, lane| bits | u16::from(test(lane)) << lane)
    }

    #[inline]
    pub fn in_ball<const N: usize>(axes: [(&Lanes<f64>, f64); N], limit: f64) -> u16 {
        bits(|lane| {
            let gaps = axes.map(|(values, centre)| values[lane] - centre);
            gaps.iter().fold(0.0, |sum, gap| sum + gap * gap) <= limit
        })
    }

    #[inline]
    pub fn between(values: &Lanes<f64>, low: f64, high: f64) -> u16 {
        bits(|lane| (low <= values[lane]) & (values[lane] <= high))
    }

    #[inline]
    pub fn overlap<const N: usize>(axes: [(&[Lanes<f32>; 2], f32, f32); N]) -> u16 {
        bits(|lane| {
            (axes.iter()).all(|([min, max], low, high)| min[lane] <= *high && *low <= max[lane])
        })
    }

    #[inline]
    pub fn share_a_bit(values: &Lanes<u32>, mask: u32) -> u16 {
        bits(|lane| values[lane] & mask != 0)
    }

    #[inline]
    pub fn range(values: &Lanes<f64>) -> [f64; 2] {
        let min = values.iter().fold(f64::INFINITY, |a, &b| a.min(b));
        [min, values.iter().fold(-f64::INFINITY, |a, &b| a.max(b))]
    }

    #[inline]
    pub fn hull([min, max]: &[Lanes<f32>; 2]) -> [f32; 2] {
        let min = min.iter().fold(f32::INFINITY, |a, &b| a.min(b));
        [min, max.iter().fold(-f32::INFINITY, |a, &b| a.max(b))]
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use super::Lanes;
    use std::arch::x86_64::*;

    /// Defines functions whose bodies use intrinsics that take no pointer to read or write.
    macro_rules! kernels {
        ($($(#[$doc:meta])* $visibility:vis fn $name:ident $([$($generic:tt)*])?
            ($($argument:ident: $kind:ty),*) -> $result:ty $body:block)*) => {$(
            $(#[$doc])*
            #[inline(always)]
            $visibility fn $name $(<$($generic)*>)? ($($argument: $kind),*) -> $result {
                // SAFETY: the intrinsics ask for nothing but SSE2, and this module is compiled
                // only for targets that have it.
                unsafe { $body }
            }
        )*};
    }

    kernels! {
        fn pair(values: &Lanes<f64>, index: usize) -> __m128d {
            _mm_set_pd(values[2 * index + 1], values[2 * index])
        }

        fn quad(values: &Lanes<f32>, index: usize) -> __m128 {
            let at = 4 * index;
            _mm_set_ps(values[at + 3], values[at + 2], values[at + 1], values[at])
        }

        fn quad_bits(quads: [__m128i; 4]) -> u16 {
            let [a, b, c, d] = quads;
            _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d))) as u16
        }

        fn pair_bits(pairs: [__m128d; 8]) -> u16 {
            let mut quads = [_mm_setzero_si128(); 4];
            for (quad, [a, b]) in quads.iter_mut().zip(pairs.as_chunks().0) {
                *quad = _mm_packs_epi32(_mm_castpd_si128(*a), _mm_castpd_si128(*b));
            }
            quad_bits(quads)
        }

        /// The lanes whose squared gaps from the centre, summed in order, are at most `limit`.
        pub fn in_ball[const N: usize](axes: [(&Lanes<f64>, f64); N], limit: f64) -> u16 {
            let mut pairs = [_mm_setzero_pd(); 8];
            for (index, sum) in pairs.iter_mut().enumerate() {
                for (axis, &(values, centre)) in axes.iter().enumerate() {
                    let gap = _mm_sub_pd(pair(values, index), _mm_set1_pd(centre));
                    let square = _mm_mul_pd(gap, gap);
                    *sum = if axis == 0 { square } else { _mm_add_pd(*sum, square) };
                }
                *sum = _mm_cmple_pd(*sum, _mm_set1_pd(limit));
            }
            pair_bits(pairs)
        }

        /// The lanes from `low` to `high`, both included.
        pub fn between(values: &Lanes<f64>, low: f64, high: f64) -> u16 {
            let mut pairs = [_mm_setzero_pd(); 8];
            for (index, passed) in pairs.iter_mut().enumerate() {
                let value = pair(values, index);
                let above = _mm_cmple_pd(_mm_set1_pd(low), value);
                *passed = _mm_and_pd(above, _mm_cmple_pd(value, _mm_set1_pd(high)));
            }
            pair_bits(pairs)
        }

        /// The lanes whose interval meets the given one on every axis.
        pub fn overlap[const N: usize](axes: [(&[Lanes<f32>; 2], f32, f32); N]) -> u16 {
            let mut quads = [_mm_set1_epi32(-1); 4];
            for (index, passed) in quads.iter_mut().enumerate() {
                for &([min, max], low, high) in &axes {
                    let starts = _mm_cmple_ps(quad(min, index), _mm_set1_ps(high));
                    let ends = _mm_cmple_ps(_mm_set1_ps(low), quad(max, index));
                    *passed = _mm_and_si128(*passed, _mm_castps_si128(_mm_and_ps(starts, ends)));
                }
            }
            quad_bits(quads)
        }

        /// The lanes that have one of the bits of `mask`.
        pub fn share_a_bit(values: &Lanes<u32>, mask: u32) -> u16 {
            let mut quads = [_mm_setzero_si128(); 4];
            for (none, &[a, b, c, d]) in quads.iter_mut().zip(values.as_chunks().0) {
                let values = _mm_set_epi32(d as i32, c as i32, b as i32, a as i32);
                *none = _mm_cmpeq_epi32(_mm_and_si128(values, _mm_set1_epi32(mask as i32)), *none);
            }
            !quad_bits(quads)
        }

        /// The least and the greatest value.
        pub fn range(values: &Lanes<f64>) -> [f64; 2] {
            let (mut min, mut max) = (_mm_set1_pd(f64::INFINITY), _mm_set1_pd(-f64::INFINITY));
            for index in 0..8 {
                // With a NaN, these return their second argument.
                min = _mm_min_pd(pair(values, index), min);
                max = _mm_max_pd(pair(values, index), max);
            }
            [
                _mm_cvtsd_f64(_mm_min_sd(min, _mm_unpackhi_pd(min, min))),
                _mm_cvtsd_f64(_mm_max_sd(max, _mm_unpackhi_pd(max, max))),
            ]
        }

        /// The interval that holds all the intervals.
        pub fn hull(intervals: &[Lanes<f32>; 2]) -> [f32; 2] {
            let (mut min, mut max) = (_mm_set1_ps(f32::INFINITY), _mm_set1_ps(-f32::INFINITY));
            for index in 0..4 {
                min = _mm_min_ps(quad(&intervals[0], index), min);
                max = _mm_max_ps(quad(&intervals[1], index), max);
            }
            min = _mm_min_ps(min, _mm_movehl_ps(min, min));
            max = _mm_max_ps(max, _mm_movehl_ps(max, max));
            [
                _mm_cvtss_f32(_mm_min_ss(min, _mm_shuffle_ps::<1>(min, min))),
                _mm_cvtss_f32(_mm_max_ss(max, _mm_shuffle_ps::<1>(max, max))),
            ]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_native_kernels_agree_with_the_portable_ones() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [x, y, z]: [Lanes<f64>; 3] = std::array::from_fn(|_| {
                std::array::from_fn(|_| match rng.i8(-5..6) {
                    5 => f64::NAN,
                    value => value.into(),
                })
            });
            let axes = [(&x, 1.0), (&y, -1.0), (&z, 0.0)];
            assert_eq!(in_ball(axes, 25.0), portable::in_ball(axes, 25.0));
            assert_eq!(between(&x, -2.0, 3.0), portable::between(&x, -2.0, 3.0));
            assert_eq!(range(&x), portable::range(&x));
            let spans = [x, y].map(|lanes| lanes.map(|value| value as f32));
            let axes = [(&spans, -1.0, 2.0)];
            assert_eq!(overlap(axes), portable::overlap(axes));
            assert_eq!(hull(&spans), portable::hull(&spans));
            let masks = z.map(|value| value as u32);
            assert_eq!(share_a_bit(&masks, 5), portable::share_a_bit(&masks, 5));
        }
    }
}
