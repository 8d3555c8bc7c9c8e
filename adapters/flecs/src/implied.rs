//! Tells a `Track` that the game asked for from one that flecs's `With` trait brought along.
//!
//! The second kind must not send an entity that is tracked already back to the main realm. A hook
//! marks its value, which a later `set` overwrites.
#![allow(
    unsafe_code,
    reason = "the safe API's hooks do not say which table is entered"
)]

use flecs_ecs::core::ecs_pair;
use flecs_ecs::prelude::*;
use flecs_ecs::sys;
use tierra_core::sim::Tracking;

use crate::raw::{Host, Table};
use crate::{Track, Tracked};

/// The value of a `Track` that nobody asked for. Should the entity stop being tracked before the
/// next tick, it is an ordinary request.
pub(crate) const IMPLIED: Tracking = Tracking::new().key(u64::MAX);

impl OnComponentRegistration for Track {
    fn on_component_registration(world: WorldRef<'_>, Entity(id): Entity) {
        let world = Host::of(&world).ptr;
        // SAFETY: the world is live. The hook is set only on a component that is new and has the
        // size of `Track`, whose id this is.
        unsafe {
            if let Some(&info) = sys::ecs_get_type_info(world, id).as_ref()
                && info.size as usize == size_of::<Self>()
                && !sys::ecs_id_in_use(world, id)
            {
                let mut hooks = info.hooks;
                hooks.on_add = Some(on_add);
                sys::ecs_set_hooks_id(world, id, &hooks);
            }
        }
    }
}

unsafe extern "C-unwind" fn on_add(it: *mut sys::ecs_iter_t) {
    // SAFETY: flecs passes its world, the table that is entered, and `count` entities and values.
    unsafe {
        let (world, table) = ((*it).real_world, Table((*it).table));
        let host = Host::from_ptr(world);
        let Some(tracked) = WorldRef::from_ptr(world).get_component_id::<Tracked>() else {
            return;
        };
        // An entity that exists already changes table alone, and is still in the old one.
        let old = ((*it).count == 1).then(|| host.locate(*(*it).entities));
        let Some((old, _)) = old.flatten().filter(|old| host.table_has(old.0, *tracked)) else {
            return;
        };
        let with_track = ecs_pair(flecs::With::ID, (*it).event_id);
        let brought_it = |&id: &u64| !host.table_has(old, id) && host.owns(id, with_track);
        let ids = &*sys::ecs_table_get_type(table.0);
        let ids = std::slice::from_raw_parts(ids.array, ids.count as usize);
        let mut plain_ids = ids.iter().filter(|&&id| !sys::ecs_id_is_pair(id));
        if plain_ids.any(brought_it) {
            *sys::ecs_field_w_size(it, size_of::<Track>(), 0).cast::<Track>() = Track(IMPLIED);
        }
    }
}
