//! Random access to flecs components at the speed of its C API.
//!
//! The quickest safe calls of `flecs_ecs` take two to three times as long, which would charge the
//! binding's cost to every design that looks entities up.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use flecs_ecs::prelude::*;
use flecs_ecs::sys;

/// Copies one component out of, and into, entities of one world.
///
/// Callers in this crate keep to one rule, which the types cannot check: a running query never
/// holds `&mut T` during a `get`, nor any reference to `T` during a `set` or `update`.
pub struct Access<'w, T> {
    world: &'w World,
    id: u64,
    component: PhantomData<T>,
}

impl<'w, T: ComponentId + DataComponent + Copy> Access<'w, T> {
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            id: *world.component_id::<T>(),
            component: PhantomData,
        }
    }

    /// `None` if the entity is dead or lacks the component.
    #[inline]
    pub fn get(&self, entity: Entity) -> Option<T> {
        let world = self.world.ptr_mut();
        // SAFETY: the entity is alive, so the pointer is null or points to its `T`.
        self.world.is_alive(entity).then(|| unsafe {
            sys::ecs_get_id(world, *entity, self.id)
                .cast::<T>()
                .as_ref()
                .copied()
        })?
    }

    /// Overwrites a component that the entity has, without notifying observers.
    #[inline]
    pub fn set(&self, entity: Entity, value: T) {
        self.update(entity, |old| *old = value);
    }

    /// As [`set`](Self::set), in place. `change` must not use the world.
    #[inline]
    pub fn update<R>(&self, entity: Entity, change: impl FnOnce(&mut T) -> R) -> R {
        assert!(self.world.is_alive(entity));
        // SAFETY: the entity is alive, so the pointer is null or points to its own `T`.
        let slot = unsafe {
            sys::ecs_get_mut_id(self.world.ptr_mut(), *entity, self.id)
                .cast::<T>()
                .as_mut()
        };
        change(slot.expect("the entity has the component"))
    }
}
