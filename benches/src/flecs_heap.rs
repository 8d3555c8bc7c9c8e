//! Counts what a piece of work asks of flecs's allocator, which [`heap`](crate::heap) cannot see.
//!
//! The blocks still come from the C allocator, unchanged: `flecs_ecs` frees some of them itself.
#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::Once;

use flecs_ecs::core::ecs_os_api;

mod c {
    use std::ffi::c_void;

    // SAFETY: these are the signatures of the C standard.
    unsafe extern "C" {
        pub safe fn malloc(size: usize) -> *mut c_void;
        pub safe fn calloc(count: usize, size: usize) -> *mut c_void;
        pub fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
        pub fn free(block: *mut c_void);
    }
}

thread_local! {
    /// While counting: the size of each live block, by address.
    static BLOCKS: RefCell<Option<HashMap<usize, usize>>> = const { RefCell::new(None) };
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Hooks flecs's allocator. The first call must come before the process creates a flecs world.
pub fn install() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        ecs_os_api::add_init_hook(Box::new(|api| {
            api.malloc_ = Some(malloc);
            api.calloc_ = Some(calloc);
            api.realloc_ = Some(realloc);
            api.free_ = Some(free);
        }));
        ecs_os_api::ensure_initialized();
    });
}

/// The allocations and reallocations that the latest [`measure`] on this thread saw.
pub fn allocations() -> usize {
    CALLS.get()
}

/// Runs `work`, and returns the bytes that flecs allocated on this thread and has not freed.
///
/// It calls [`install`].
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, usize) {
    install();
    CALLS.set(0);
    // With this much room, the map stays out of a count of Rust's heap within `work`.
    BLOCKS.set(Some(HashMap::with_capacity(1 << 17)));
    let result = work();
    (result, BLOCKS.take().unwrap_or_default().values().sum())
}

/// Inside [`measure`], the bytes that it would return now.
pub fn live_bytes() -> usize {
    BLOCKS.with_borrow(|blocks| blocks.iter().flat_map(HashMap::values).sum())
}

fn record(freed: *mut c_void, block: *mut c_void, size: i32) -> *mut c_void {
    BLOCKS.with_borrow_mut(|blocks| {
        if let Some(blocks) = blocks {
            blocks.remove(&freed.addr());
            if !block.is_null() {
                CALLS.set(CALLS.get() + 1);
                blocks.insert(block.addr(), size as usize);
            }
        }
    });
    block
}

const NONE: *mut c_void = std::ptr::null_mut();

extern "C-unwind" fn malloc(size: i32) -> *mut c_void {
    record(NONE, c::malloc(size as usize), size)
}

extern "C-unwind" fn calloc(size: i32) -> *mut c_void {
    record(NONE, c::calloc(1, size as usize), size)
}

unsafe extern "C-unwind" fn realloc(block: *mut c_void, size: i32) -> *mut c_void {
    // SAFETY: flecs upholds the contract of `realloc`.
    record(block, unsafe { c::realloc(block, size as usize) }, size)
}

unsafe extern "C-unwind" fn free(block: *mut c_void) {
    record(block, NONE, 0);
    // SAFETY: flecs upholds the contract of `free`.
    unsafe { c::free(block) }
}
