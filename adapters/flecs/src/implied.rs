//! Tells a `Track` that the game asked for from one that flecs's `With` trait brought along.
//!
//! The second kind must not send an entity that is tracked already back to the main realm. An
//! observer marks its value, which a later `set` overwrites.
#![allow(unsafe_code, reason = "it compares two tables by their ids")]

use flecs_ecs::core::ecs_pair;
use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use tierra_core::sim::Tracking;

use crate::raw::{Host, Table};
use crate::{Track, Tracked};

/// The value of a `Track` that nobody asked for. Should the entity stop being tracked before the
/// next tick, it is an ordinary request.
pub(crate) const IMPLIED: Tracking = Tracking::new().key(u64::MAX);

/// Makes the observer, which lives as long as its world.
pub(crate) fn observe(host: Host<'_>, track: u64) {
    // SAFETY: the world is live, and all zeroes are an empty description.
    unsafe {
        let mut desc: sys::ecs_observer_desc_t = std::mem::zeroed();
        desc.query.terms[0].id = track;
        desc.query.flags = sys::EcsQueryMatchDisabled;
        desc.events[0] = flecs::OnAdd::ID;
        desc.callback = Some(on_add);
        sys::ecs_observer_init(host.ptr, &desc);
    }
}

unsafe extern "C-unwind" fn on_add(it: *mut sys::ecs_iter_t) {
    // SAFETY: flecs passes its world, the tables that were left and entered, and `count` entities.
    unsafe {
        let (it, world) = (&*it, (*it).real_world);
        let (host, old) = (Host::from_ptr(world), Table(it.other_table));
        let tracked = WorldRef::from_ptr(world).get_component_id::<Tracked>();
        // An entity that exists already changes table alone.
        if it.count != 1 || old.0.is_null() || !tracked.is_some_and(|id| host.table_has(old, *id)) {
            return;
        }
        let with_track = ecs_pair(flecs::With::ID, it.event_id);
        let brought_it = |&id: &u64| !host.table_has(old, id) && host.owns(id, with_track);
        let ids = &*sys::ecs_table_get_type(it.table);
        let ids = std::slice::from_raw_parts(ids.array, ids.count as usize);
        let mut plain_ids = ids.iter().filter(|&&id| !sys::ecs_id_is_pair(id));
        if plain_ids.any(brought_it)
            && let Some(track) = host.get_own::<Track>(*it.entities, it.event_id).as_mut()
            && track.0 == Tracking::new()
        {
            track.0 = IMPLIED;
        }
    }
}
