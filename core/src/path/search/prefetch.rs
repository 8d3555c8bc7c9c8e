//! A hint to the processor, and the only `unsafe` code in pathfinding.
//!
//! Jump points on a cluttered map, and landmark tables on any, are far larger than the cache, and a
//! search waits on memory for most of its time. `path.octile/random512-10-0` and `path.weighted`
//! are the benchmarks that this earns its place in.
#![allow(unsafe_code)]

/// Starts to load an item, if there is one at `index`.
#[inline(always)]
pub(super) fn prefetch<T>(items: &[T], index: usize) {
    let address = items.as_ptr().wrapping_add(index);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: SSE is present, and a prefetch neither reads nor faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
