//! Gives an agent's components the life cycle that `flecs_ecs` 0.2 gets wrong for types that own
//! something.
//!
//! - It overwrites values without dropping them when rows move or commands merge. A drop is how
//!   these components report their end, so they bring hooks of their own.
//! - A deferred `set` of a component that the entity has queues no `add`, so it loses to an earlier
//!   `remove`. All that it does is drop the old value, and so that drop queues the `add`.
#![allow(
    unsafe_code,
    reason = "the safe API has no hooks for moves, and its others see one entity of a batch"
)]

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::{fmt, mem, ptr, slice};

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

use super::{Agent, Destination};
use crate::raw::Host;

/// One world's registration of a component.
struct Registration {
    /// Null once the world or the component is gone.
    world: AtomicPtr<sys::ecs_world_t>,
    id: u64,
    size: usize,
    /// The game's own `on_set` hook, once ours has taken its place.
    other_on_set: OnceLock<sys::ecs_iter_action_t>,
}

/// Where a value was set, if it was.
#[derive(Default)]
pub(super) struct Home(Option<(Arc<Registration>, u64, usize)>);

impl Home {
    pub const NONE: Self = Self(None);

    /// # Safety
    /// `context` is that of the hooks of the component that holds `self`, which is stored on `entity`.
    unsafe fn settle(&mut self, context: *mut c_void, entity: u64) {
        let registration = context.cast_const().cast::<Registration>();
        match &mut self.0 {
            Some(home) if Arc::as_ptr(&home.0) == registration => {
                (home.1, home.2) = (entity, this_thread());
            }
            // SAFETY: `install` made the context from an `Arc`, and flecs still has that share.
            home => unsafe {
                Arc::increment_strong_count(registration);
                *home = Some((Arc::from_raw(registration), entity, this_thread()));
            },
        }
    }

    /// Does for a value that was added or assigned in place what the `on_set` hook does for others.
    ///
    /// # Safety
    /// `self` is part of the component `id` of `entity`, which is an `Agent` or a `Destination`.
    pub unsafe fn adopt(&mut self, host: Host<'_>, id: u64, entity: u64) {
        // SAFETY: the world is live, and the context of these components is `install`'s or null.
        unsafe {
            let info = sys::ecs_get_type_info(host.ptr, id).as_ref();
            if let Some(context) = info.map(|it| it.hooks.ctx).filter(|it| !it.is_null()) {
                self.settle(context, entity);
            }
        }
    }
}

/// A number that no other running thread has.
fn this_thread() -> usize {
    thread_local!(static PLACE: u8 = const { 0 });
    PLACE.with(|place| ptr::from_ref(place).addr())
}

impl Drop for Home {
    fn drop(&mut self) {
        // On another thread, the queue of commands may be in use.
        let Some((registration, entity, _)) = self.0.take().filter(|it| it.2 == this_thread())
        else {
            return;
        };
        let world = registration.world.load(Relaxed);
        if world.is_null() {
            return;
        }
        // SAFETY: the world is live, and is used on this thread.
        let host = unsafe { Host::from_ptr(world) };
        if host.is_deferred() && !host.has_flag(sys::EcsWorldMultiThreaded) {
            let stored = host.get::<u8>(entity, registration.id).addr();
            if (stored..stored + registration.size).contains(&ptr::from_ref(self).addr()) {
                host.add(entity, registration.id);
            }
        }
    }
}

impl Clone for Home {
    fn clone(&self) -> Self {
        Self::NONE
    }
}

impl fmt::Debug for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// A component whose default owns no memory, since flecs overwrites that without a drop.
trait Order: ComponentId + Default {
    fn home(&mut self) -> &mut Home;

    /// Replaces the value on flecs's behalf, which is no reason to queue an `add`.
    fn supplant(&mut self, new: Self) {
        self.home().0 = None;
        *self = new;
    }
}

macro_rules! orders {
    ($($order:ty),*) => {$(
        impl Order for $order {
            fn home(&mut self) -> &mut Home {
                &mut self.1
            }
        }

        impl OnComponentRegistration for $order {
            fn on_component_registration(world: WorldRef<'_>, id: Entity) {
                install::<Self>(&world, id);
            }
        }
    )*};
}

orders!(Agent, Destination);

fn install<T: Order>(world: &World, Entity(id): Entity) {
    let world = Host::of(world).ptr;
    // SAFETY: the world is live. The hooks are set only on a component that is new and has the
    // size of `T`, whose id this is.
    unsafe {
        if let Some(&info) = sys::ecs_get_type_info(world, id).as_ref()
            && info.size as usize == size_of::<T>()
            && info.hooks.ctx.is_null()
            && !sys::ecs_id_in_use(world, id)
        {
            let registration = Arc::new(Registration {
                world: AtomicPtr::new(world),
                id,
                size: size_of::<T>(),
                other_on_set: OnceLock::new(),
            });
            let mut hooks = info.hooks;
            hooks.ctor = Some(create::<T>);
            hooks.on_remove = Some(on_remove::<T>);
            hooks.move_ = Some(assign::<T>);
            hooks.move_dtor = Some(assign::<T>);
            hooks.move_ctor = Some(construct::<T>);
            hooks.ctx = Arc::into_raw(registration).cast_mut().cast();
            hooks.ctx_free = Some(unregister);
            sys::ecs_set_hooks_id(world, id, &hooks);
        }
    }
}

unsafe extern "C-unwind" fn unregister(registration: *mut c_void) {
    // SAFETY: flecs hands back the share that it was given, once.
    let registration = unsafe { Arc::from_raw(registration.cast::<Registration>()) };
    registration.world.store(ptr::null_mut(), Relaxed);
}

/// # Safety
/// `it` is what flecs passes to a hook of `T`.
unsafe fn values<'a, T>(it: *mut sys::ecs_iter_t) -> &'a mut [T] {
    // SAFETY: a hook's one field is its component, with a live value for each entity.
    unsafe {
        match (*it).count {
            ..=0 => &mut [],
            count => {
                let first = sys::ecs_field_w_size(it, size_of::<T>(), 0);
                slice::from_raw_parts_mut(first.cast(), count as usize)
            }
        }
    }
}

unsafe extern "C-unwind" fn on_set<T: Order>(it: *mut sys::ecs_iter_t) {
    // SAFETY: this is a hook of `T`, with the context that `install` gave it.
    unsafe {
        for (row, value) in values::<T>(it).iter_mut().enumerate() {
            value.home().settle((*it).ctx, *(*it).entities.add(row));
        }
        if let Some(Some(other)) = (*(*it).ctx.cast::<Registration>()).other_on_set.get() {
            other(it);
        }
    }
}

unsafe extern "C-unwind" fn on_remove<T: Order>(it: *mut sys::ecs_iter_t) {
    // SAFETY: this is a hook of `T`.
    for value in unsafe { values::<T>(it) } {
        value.supplant(T::default());
    }
}

type TypeInfo = *const sys::ecs_type_info_t;

/// Writes defaults. A game can set hooks only until the component's first use, so this is also
/// when ours goes in front of its `on_set`.
unsafe extern "C-unwind" fn create<T: Order>(to: *mut c_void, count: i32, info: TypeInfo) {
    // SAFETY: flecs passes room for `count` values, and its own record of the type, whose context
    // is `install`'s.
    unsafe {
        let hook = &raw mut (*info.cast_mut()).hooks.on_set;
        let registration = &*(*info).hooks.ctx.cast::<Registration>();
        (registration.other_on_set).get_or_init(|| hook.replace(Some(on_set::<T>)));
        for row in 0..count as usize {
            to.cast::<T>().add(row).write(T::default());
        }
    }
}

/// Moves values over others, and leaves defaults behind.
unsafe extern "C-unwind" fn assign<T: Order>(
    to: *mut c_void,
    from: *mut c_void,
    count: i32,
    _: TypeInfo,
) {
    for row in 0..count as usize {
        // SAFETY: flecs passes two arrays of `count` live values.
        unsafe {
            let value = mem::take(&mut *from.cast::<T>().add(row));
            (*to.cast::<T>().add(row)).supplant(value);
        }
    }
}

/// Moves values into fresh memory, and leaves defaults behind.
unsafe extern "C-unwind" fn construct<T: Order>(
    to: *mut c_void,
    from: *mut c_void,
    count: i32,
    _: TypeInfo,
) {
    for row in 0..count as usize {
        // SAFETY: flecs passes `count` live values, and room for as many.
        unsafe {
            let value = mem::take(&mut *from.cast::<T>().add(row));
            to.cast::<T>().add(row).write(value);
        }
    }
}
