//! Notes the tier markers that a game adds itself.
//!
//! The simulation finds a lost marker by counting. One that the game has added elsewhere would make
//! up the number, so it is taken off first.
#![allow(unsafe_code, reason = "the safe API's observers skip what is disabled")]

use std::ffi::c_void;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use crate::binding::{Link, batch, lock};
use crate::raw::Host;

/// The markers that Tierra did not add.
#[derive(Debug, Default)]
pub(crate) struct Forgeries {
    /// The entity that Tierra is adding a marker to, or zero.
    expected: AtomicU64,
    /// Each entity with its marker.
    found: Mutex<Vec<(u64, u64)>>,
}

impl Forgeries {
    pub fn add_genuine(&self, host: Host<'_>, entity: u64, marker: u64) {
        self.expected.store(entity, Relaxed);
        host.add(entity, marker);
        self.expected.store(0, Relaxed);
    }

    pub fn remove_all(&self, host: Host<'_>) {
        let found = std::mem::take(&mut *lock(&self.found));
        for (entity, marker) in found {
            host.remove(entity, marker);
        }
    }
}

/// Makes the observer of one marker, which lives as long as that marker.
///
/// # Safety
/// `link` is a share of the world's [`Link`], which `free` gives up.
pub(crate) unsafe fn observe(
    host: Host<'_>,
    marker: u64,
    link: *mut c_void,
    free: sys::ecs_ctx_free_t,
) {
    // SAFETY: the world is live, and all zeroes are an empty description.
    unsafe {
        let mut desc: sys::ecs_observer_desc_t = std::mem::zeroed();
        // flecs aborts if a game deletes a component that a query still names, and deletes children first.
        desc.entity = sys::ecs_new_w_id(host.ptr, sys::ecs_make_pair(flecs::ChildOf::ID, marker));
        desc.query.terms[0].id = marker;
        desc.query.flags = sys::EcsQueryMatchDisabled;
        desc.events[0] = flecs::OnAdd::ID;
        desc.callback = Some(on_add);
        (desc.ctx, desc.ctx_free) = (link, free);
        sys::ecs_observer_init(host.ptr, &desc);
    }
}

unsafe extern "C-unwind" fn on_add(it: *mut sys::ecs_iter_t) {
    // SAFETY: the observer's context is the link.
    let ((_, link, entities), marker): ((_, &Link, _), _) = unsafe { (batch(it), (*it).event_id) };
    if link.is_taken() && entities != [link.forgeries.expected.load(Relaxed)] {
        lock(&link.forgeries.found).extend(entities.iter().map(|&entity| (entity, marker)));
    }
}
