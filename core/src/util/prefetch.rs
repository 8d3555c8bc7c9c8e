//! Asks the processor for memory before it is needed.
//!
//! Searches on large maps, and turns among many agents, otherwise wait on memory for much of their
//! time. `path.weighted` and `agent.million` are the benchmarks that this earns its place in.
#![allow(unsafe_code)]

/// Starts to load an item, if there is one at `index`.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    prefetch_at(items.as_ptr().wrapping_add(index).cast());
}

/// Starts to load the cache line where `value` begins.
#[inline(always)]
pub(crate) fn prefetch_start<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).cast());
}

/// Starts to load the cache line of any address.
#[inline(always)]
pub(crate) fn prefetch_at(address: *const u8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    // SAFETY: SSE is present, and a prefetch neither reads nor faults, whatever the address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// Starts to load all of a few items.
#[inline(always)]
pub(crate) fn prefetch_all<T>(items: &[T]) {
    const CACHE_LINE: usize = 64;
    for offset in (0..size_of_val(items)).step_by(CACHE_LINE) {
        prefetch_at(items.as_ptr().cast::<u8>().wrapping_add(offset));
    }
}
