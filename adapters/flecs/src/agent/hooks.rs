//! Makes sure that an agent's components are dropped, since that is how they report their end.
//!
//! When an entity is deleted or cleared, `flecs_ecs` 0.2 moves the table's last row over its
//! components without dropping them. So a hook swaps each for a value that owns nothing.
#![allow(unsafe_code, reason = "the safe API's hooks see one entity of a batch")]

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::{Agent, Destination};

trait Hollow {
    /// A value that holds no heap memory.
    fn hollow() -> Self;
}

impl Hollow for Agent {
    fn hollow() -> Self {
        Self::new()
    }
}

impl Hollow for Destination {
    fn hollow() -> Self {
        Self::new([0, 0])
    }
}

impl OnComponentRegistration for Agent {
    fn on_component_registration(world: WorldRef<'_>, id: Entity) {
        install::<Self>(&world, id);
    }
}

impl OnComponentRegistration for Destination {
    fn on_component_registration(world: WorldRef<'_>, id: Entity) {
        install::<Self>(&world, id);
    }
}

fn install<T: Hollow + ComponentId>(world: &World, Entity(id): Entity) {
    let world = crate::raw::Host::of(world).ptr;
    // SAFETY: the world is live. The hook is set only on a component that is new and has the size
    // of `T`, whose id this is.
    unsafe {
        if let Some(&info) = sys::ecs_get_type_info(world, id).as_ref()
            && info.size as usize == size_of::<T>()
            && !sys::ecs_id_in_use(world, id)
        {
            let mut hooks = info.hooks;
            hooks.on_remove = Some(on_remove::<T>);
            sys::ecs_set_hooks_id(world, id, &hooks);
        }
    }
}

unsafe extern "C-unwind" fn on_remove<T: Hollow>(it: *mut sys::ecs_iter_t) {
    // SAFETY: a hook's one field is its component, with a live value for each entity.
    unsafe {
        let values = sys::ecs_field_w_size(it, size_of::<T>(), 0).cast::<T>();
        for row in 0..(*it).count as usize {
            *values.add(row) = T::hollow();
        }
    }
}
