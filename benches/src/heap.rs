//! Counts what a piece of work asks of Rust's allocator.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize, Ordering::Relaxed};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// Counting is off outside `measure`, so that timed code pays one predictable branch.
static ON: AtomicBool = AtomicBool::new(false);
static LIVE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);
static CALLS: AtomicUsize = AtomicUsize::new(0);

/// Heap use during one call of [`measure`], on all threads.
#[derive(Clone, Copy, Debug)]
pub struct HeapUse {
    /// Bytes allocated minus bytes freed.
    pub net_bytes: isize,
    /// The highest value that `net_bytes` reached.
    pub peak_bytes: isize,
    /// Allocations and reallocations.
    pub allocations: usize,
}

/// Runs `work` and reports its heap use. Calls must not overlap.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, HeapUse) {
    LIVE.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    CALLS.store(0, Relaxed);
    ON.store(true, Relaxed);
    let result = work();
    ON.store(false, Relaxed);
    let used = HeapUse {
        net_bytes: LIVE.load(Relaxed),
        peak_bytes: PEAK.load(Relaxed),
        allocations: CALLS.load(Relaxed),
    };
    (result, used)
}

/// Inside [`measure`], its `net_bytes` so far.
pub fn live_bytes() -> isize {
    LIVE.load(Relaxed)
}

fn record(bytes: isize, calls: usize) {
    if ON.load(Relaxed) {
        PEAK.fetch_max(LIVE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        CALLS.fetch_add(calls, Relaxed);
    }
}

struct Counting;

// SAFETY: every method passes its arguments on to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize, 1);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size() as isize, 1);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record(size as isize - layout.size() as isize, 1);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        record(-(layout.size() as isize), 0);
        // SAFETY: the caller upholds the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}
